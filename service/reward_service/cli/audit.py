"""`reward-service audit`."""

from pathlib import Path
from typing import Annotated

import typer

from reward_service.cli import options


def audit(
    files: options.Files,
    rewards: options.Rewards = "math",
    as_json: options.AsJson = False,
    clean: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write the dataset without its bad rows.")
    ] = None,
    min_tests: Annotated[int, typer.Option(min=1, help="A code problem with fewer tests is a bad row.")] = 3,
    url: options.Url = None,
    plugin: options.Plugin = None,
    gold_column: options.GoldColumn = None,
    prompt_column: options.PromptColumn = None,
) -> None:
    """Play a cheating model against a recipe and a dataset. Exits 1 if either has a hole."""
    from reward_service.audit.data_check import sound_records
    from reward_service.audit.run import run_audit
    from reward_service.cli.audit_report import print_audit
    from reward_service.cli.session import open_file
    from reward_service.cli.terminal import print_json, track
    from reward_service.datasets.writers import check_records_target, write_records

    if clean:
        check_records_target(clean, files)
    with open_file(files, rewards, url, gold_column, prompt_column, with_completions=False) as (
        scorer,
        store,
    ):
        report = run_audit(scorer, store, min_tests, track, cleans=bool(clean))
        if clean:
            write_records(clean, lambda: sound_records(store), list(store.file_columns), files)
    if as_json:
        print_json(report)
    else:
        print_audit(report, clean)
    raise typer.Exit(0 if report.passed else 1)
