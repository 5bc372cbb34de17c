"""`reward-service compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from reward_service.cli import options


def compare(
    files: options.Files,
    rewards: options.Rewards = "math",
    against: Annotated[str | None, typer.Option(help="The other recipe, in any form of --rewards.")] = None,
    against_column: Annotated[
        str | None, typer.Option(help="The column of stored scores or labels; dots reach into objects.")
    ] = None,
    as_json: options.AsJson = False,
    out: Annotated[Path | None, typer.Option(help="Write the rows that differ, with both scores.")] = None,
    url: options.Url = None,
    plugin: options.Plugin = None,
    completion_column: options.CompletionColumn = None,
    gold_column: options.GoldColumn = None,
    prompt_column: options.PromptColumn = None,
) -> None:
    """Show where a recipe differs from another, or from the scores stored in the files."""
    from reward_service.cli import session
    from reward_service.cli.reports import print_comparison
    from reward_service.cli.terminal import print_json, print_line
    from reward_service.datasets.layout import Row
    from reward_service.datasets.records import Record
    from reward_service.datasets.results import keep_scores, write_scores
    from reward_service.datasets.writers import check_records_target
    from reward_service.inspect.comparison import Comparison, stored_scores

    if bool(against) == bool(against_column):
        raise typer.BadParameter("give one of the two.", param_hint="--against or --against-column")
    if out:
        check_records_target(out, files)
    recipes, column = [rewards, against] if against else [rewards], against_column or ""
    with session.open_session(recipes, url, gold_column) as (scorers, store):
        layout = session.layout_for(scorers, prompt_column, completion_column, unread=against_column)

        def read(file: Path, record: Record) -> tuple[Row, Any]:
            row, problem = layout.read(file, record, with_completions=True)
            if column:
                stored_scores(row, column)
            return row, problem

        session.load(store, files, layout, read)
        for scorer in scorers:
            session.check_gold_column(scorer, store, gold_column)
        comparison, others = Comparison(scorers[0].graders), scorers[-1].score(store)
        for scored in session.scored_groups(scorers[0], store, "brief"):
            stored = (score for row in scored.group.rows for score in stored_scores(row, column))
            totals = next(others).total if against else list(stored)
            differing = comparison.add(scored, totals)
            if out and differing:
                keep_scores(store, scored, differing, against=totals)
        if out:
            write_scores(out, store, scorers[0].description, ["details", "against"])
    report = comparison.report(store.bad_line_count)
    if as_json:
        print_json(report)
        return
    print_comparison(report, rewards, against or f'the column "{column}"')
    if out:
        print_line(f"Wrote {out}.")
