"""`reward-service filter`."""

from pathlib import Path
from typing import Annotated

import typer

from reward_service.cli import options


def filter_rows(
    files: options.Files,
    out: Annotated[Path, typer.Option(help="Where the rows go: .jsonl, .json, .csv or .parquet.")],
    rewards: options.Rewards = "math",
    min_pass_rate: Annotated[
        float | None, typer.Option(min=0, max=1, help="Keep a problem with at least this share right.")
    ] = None,
    max_pass_rate: Annotated[
        float | None, typer.Option(min=0, max=1, help="Keep a problem with at most this share right.")
    ] = None,
    best: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Keep only each problem's N best right completions."),
    ] = None,
    url: options.Url = None,
    plugin: options.Plugin = None,
    completion_column: options.CompletionColumn = None,
    gold_column: options.GoldColumn = None,
    prompt_column: options.PromptColumn = None,
) -> None:
    """Keep the problems of the right difficulty: by default, those with both right and wrong completions."""
    from reward_service.cli.reports import warn_of_nulls
    from reward_service.cli.session import open_file, scored_groups
    from reward_service.cli.terminal import print_line
    from reward_service.datasets.selection import Selection
    from reward_service.datasets.tally import Tally
    from reward_service.datasets.writers import check_records_target, write_records
    from reward_service.inspect.wording import count_of

    if not 0 <= (min_pass_rate or 0) <= (1 if max_pass_rate is None else max_pass_rate):
        raise typer.BadParameter("it must not be above --max-pass-rate.", param_hint="--min-pass-rate")
    check_records_target(out, files)
    with open_file(files, rewards, url, gold_column, prompt_column, completion_column) as (scorer, store):
        if not scorer.graders:
            raise typer.BadParameter("none of them tells right from wrong.", param_hint="--rewards")
        selection = Selection(store, scorer.graders, min_pass_rate, max_pass_rate, best)
        tally = Tally(scorer.recipe)
        for scored in scored_groups(scorer, store):
            tally.add(scored)
            selection.add(scored)
        write_records(out, lambda: selection.records(completion_column), list(store.file_columns), files)
    problems = count_of(selection.kept_problems + selection.dropped.total(), "problem")
    completions = count_of(selection.kept_completions, "completion")
    print_line(f"Kept {selection.kept_problems:,} of {problems}, with {completions}.")
    if selection.dropped:
        print_line(
            f"Left out: {', '.join(f'{count:,} {cause}' for cause, count in selection.dropped.items())}."
        )
    warn_of_nulls(tally)
    if store.bad_line_count:
        print_line(f"Skipped {count_of(store.bad_line_count, 'bad line')}.")
    print_line(f"Wrote {out}.")
