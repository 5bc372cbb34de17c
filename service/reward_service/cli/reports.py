"""What `score`, `inspect` and `compare` print."""

from reward_service.cli.terminal import print_grid, print_line, stdout
from reward_service.datasets.excerpts import clip
from reward_service.datasets.records import place_of
from reward_service.datasets.tally import Tally
from reward_service.inspect import wording
from reward_service.inspect.advice import many_nulls
from reward_service.inspect.breakdown import SplitReport
from reward_service.inspect.comparison import ComparisonReport
from reward_service.inspect.examples import Example
from reward_service.inspect.inspection import InspectReport
from reward_service.inspect.wording import Grid, number

_BAR_CELLS = 40
_QUOTED_CHARS = 90
_QUOTED_ANSWER_CHARS = 30
_SHOWN_TOTALS = 16
_DIFFERENCE_TITLES = {
    "paid_only_here": "Paid only by {here}",
    "paid_only_there": "Paid only by {there}",
    "higher": "Higher by {here}",
    "lower": "Higher by {there}",
    "null_only_here": "Null only by {here}",
    "null_only_there": "Null only by {there}",
}


def print_summary(tally: Tally, skipped_lines: int) -> None:
    summary = tally.summary.as_dict()
    print_line(f"Scored {wording.scope(summary['completions'], summary['groups'], skipped_lines)}.")
    print_line(
        f"Total: mean {number(summary['mean'])}, standard deviation {number(summary['std'])}, "
        f"{wording.percent(summary['null_rate'])} null, "
        f"{wording.count_of(summary['dead_groups'], 'dead group')}."
    )
    print_grid(wording.rewards_grid(tally.rewards()))
    warn_of_nulls(tally)


def warn_of_nulls(tally: Tally) -> None:
    for finding in many_nulls(tally.null_rates()):
        print_line(f"Warning: {finding.evidence} {finding.advice}", "yellow")


def print_inspection(report: InspectReport) -> None:
    figures = [[name, value] for name, value in wording.headline_figures(report).items()]
    print_grid(
        Grid(wording.scope(report.completions, report.groups, report.skipped_lines), ["", ""], figures)
    )
    print_grid(wording.rewards_grid(report.rewards, report.variance_share))
    if report.histogram:
        print_grid(_histogram(report))
        print_grid(wording.length_grid(report))
    if report.inversions:
        pairs = [example for inversion in report.inversions for example in (inversion.wrong, inversion.right)]
        print_grid(_examples_grid(wording.INVERSIONS_TITLE, pairs))
    if isinstance(report, SplitReport):
        _print_breakdown(report)
    print_line("")
    print_line(f"Verdict: {report.verdict}", "bold yellow" if report.findings else "bold green")
    for finding in report.findings:
        print_line(f"- {finding.evidence} {finding.advice}")
    if caution := wording.caution(report):
        print_line(f"- {caution}")


def print_comparison(report: ComparisonReport, here: str, there: str) -> None:
    """`here` and `there` name the two sides."""
    print_line(
        f"{here} against {there}: {wording.scope(report.rows, report.groups, report.skipped_lines)}.", "bold"
    )
    print_line(
        f"They agree on {report.equal:,} ({wording.percent(report.agreement)}). "
        f"{here} is higher on {report.higher:,} and lower on {report.lower:,}."
    )
    if nulls := report.null_only_here + report.null_only_there + report.null_on_both:
        print_line(
            f"Not compared: {nulls:,} more that are null, {report.null_on_both:,} of them on both sides."
        )
    print_line(
        f"The ranking changes in {report.reranked_groups:,} of {wording.count_of(report.groups, 'group')}. "
        f"In {report.reversed_groups:,} of those, two completions swap places."
    )
    for difference in report.differences:
        title = _DIFFERENCE_TITLES[difference.kind].format(here=here, there=there)
        rows = [
            [
                wording.place(row),
                number(row.total),
                number(row.against),
                *(clip(text or "", _QUOTED_ANSWER_CHARS) for text in (row.gold, row.answer)),
                clip(row.completion, _QUOTED_CHARS),
            ]
            for row in difference.examples
        ]
        headers = ["Line", ">Total", ">Against", "Gold", "Answer", "Completion"]
        print_grid(Grid(f"{title}: {difference.rows:,} with the reason {difference.reason}", headers, rows))
    if report.reranked_examples:
        rows = [
            [place_of(group.file, group.line), _listed(group.totals), _listed(group.against)]
            for group in report.reranked_examples
        ]
        print_grid(Grid("Groups whose ranking changes", ["Line", "Totals", "Against"], rows))


def _listed(totals: list[float | None]) -> str:
    shown = " ".join("-" if total is None else f"{total:.3g}" for total in totals[:_SHOWN_TOTALS])
    return shown + " ..." * (len(totals) > _SHOWN_TOTALS)


def _print_breakdown(report: SplitReport) -> None:
    print_grid(wording.sections_grid(report))
    if jump := report.jump:
        print_line("")
        print_line(wording.jump_title(jump, report.column), "bold")
        print_line(wording.jump_story(jump, report.column))
        print_grid(_examples_grid(f"Before: {report.column} {jump.before.last}", jump.before.examples))
        print_grid(_examples_grid(f"After: {report.column} {jump.after.first}", jump.after.examples))


def _examples_grid(title: str, examples: list[Example]) -> Grid:
    rows = [
        [wording.place(one), one.reason, number(one.total), clip(one.completion, _QUOTED_CHARS)]
        for one in examples
    ]
    return Grid(title, ["Line", "Reason", ">Total", "Completion"], rows)


def _histogram(report: InspectReport) -> Grid:
    cell = "#" if stdout.options.ascii_only else "█"
    tallest = max(bar.completions for bar in report.histogram)
    rows = [
        [wording.bar_label(bar), f"{bar.completions:,}", cell * -(-_BAR_CELLS * bar.completions // tallest)]
        for bar in report.histogram
    ]
    return Grid("Completions by total", [">Total", ">Completions", ""], rows)
