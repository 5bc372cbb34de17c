"""`reward-service score`."""

from pathlib import Path
from typing import Annotated

import typer

from reward_service.cli import options


def score(
    files: options.Files,
    rewards: options.Rewards = "math",
    url: options.Url = None,
    plugin: options.Plugin = None,
    out: Annotated[
        Path | None, typer.Option(help="Write every row with its scores: .jsonl, .json, .csv or .parquet.")
    ] = None,
    details: Annotated[
        bool, typer.Option("--details", help="Also write what each reward extracted, and why. Needs --out.")
    ] = False,
    completion_column: options.CompletionColumn = None,
    gold_column: options.GoldColumn = None,
    prompt_column: options.PromptColumn = None,
) -> None:
    """Score files of rollouts."""
    from reward_service.cli.reports import print_summary
    from reward_service.cli.session import open_file, scored_groups
    from reward_service.cli.terminal import print_line
    from reward_service.datasets.results import keep_scores, write_scores
    from reward_service.datasets.tally import Tally
    from reward_service.datasets.writers import check_records_target

    if details and not out:
        raise typer.BadParameter("it adds a column to the output, so give --out too.", param_hint="--details")
    if out:
        check_records_target(out, files)
    with open_file(files, rewards, url, gold_column, prompt_column, completion_column) as (scorer, store):
        tally = Tally(scorer.recipe)
        for scored in scored_groups(scorer, store, details):
            tally.add(scored)
            if out:
                keep_scores(store, scored)
        if out:
            write_scores(out, store, scorer.description, ["details"] if details else [])
    print_summary(tally, store.bad_line_count)
    for warning in scorer.routes.warnings(store.read_columns):
        print_line(f"Warning: {warning}", "yellow")
    if out:
        print_line(f"Wrote {out}.")
