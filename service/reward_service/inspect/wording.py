"""A report's figures as words and tables, which the terminal and the HTML page both show."""

from collections.abc import Mapping
from typing import NamedTuple

from reward_service.datasets.records import place_of
from reward_service.datasets.tally import RewardFigures
from reward_service.inspect.breakdown import Jump, Side, SplitReport
from reward_service.inspect.distribution import Bar, LengthBand
from reward_service.inspect.examples import Example
from reward_service.inspect.inspection import InspectReport

INVERSIONS_TITLE = "Where a wrong completion outranks a right one"


class Grid(NamedTuple):
    title: str
    # One that starts with ">" heads a column of numbers.
    headers: list[str]
    rows: list[list[str]]


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def bar_label(bar: Bar) -> str:
    return f"{bar.low:g}" if bar.low == bar.high else f"{bar.low:z.2f} to {bar.high:z.2f}"


def band_label(band: LengthBand) -> str:
    return f"{band.min_chars:,} to {band.max_chars:,}"


def scope(completions: int, groups: int, skipped_lines: int) -> str:
    skipped = f"; {count_of(skipped_lines, 'bad line')} skipped" if skipped_lines else ""
    return f"{count_of(completions, 'completion')} in {count_of(groups, 'group')}{skipped}"


def caution(report: InspectReport) -> str:
    """Return a note on inversions that are too few for a finding, if there are any."""
    if not report.inverted_groups or "wrong outranks right" in report.verdict:
        return ""
    groups = count_of(report.inverted_groups, "group")
    return (
        f"In {groups} a wrong completion outranks a right one: check the weights with reward-service audit."
    )


def headline_figures(report: InspectReport) -> dict[str, str]:
    def of_groups(count: int) -> str:
        return f"{count:,} ({count / report.groups:.0%})"

    return {
        "Mean total": number(report.mean),
        "Standard deviation": number(report.std),
        "Accuracy": percent(report.accuracy),
        **{f"pass@{k}": percent(share) for k, share in report.pass_at_k.items()},
        "All-right groups": of_groups(report.all_right_groups),
        "All-wrong groups": of_groups(report.all_wrong_groups),
        "Dead groups": of_groups(report.dead_groups),
        "Wrong outranks right": of_groups(report.inverted_groups),
        "Truncated": percent(report.truncated_rate),
        "Orphan </think>": percent(report.orphan_think_rate),
        "Null": percent(report.null_rate),
        **{f"Null: {reason}": percent(share) for reason, share in report.null_rate_by_reason.items()},
    }


def rewards_grid(
    rewards: Mapping[str, RewardFigures], variance_share: Mapping[str, float | None] | None = None
) -> Grid:
    headers = ["Reward", ">Weight", ">Mean", *([">Share of variance"] if variance_share else []), "Reasons"]
    rows = [
        [
            label,
            "by route" if reward.weight is None else f"{reward.weight:g}",
            number(reward.mean),
            *([percent(variance_share[label])] if variance_share else []),
            ", ".join(f"{reason} {count:,}" for reason, count in reward.reasons.items()),
        ]
        for label, reward in rewards.items()
    ]
    return Grid("Rewards", headers, rows)


def place(example: Example) -> str:
    return place_of(example.file, example.line)


def sections_grid(report: SplitReport) -> Grid:
    headers = [">Completions", ">Mean total", ">Accuracy", ">Characters", ">Dead groups", ">Null", "Verdict"]
    rows = [
        [
            value,
            f"{section.completions:,}",
            number(section.mean),
            percent(section.accuracy),
            f"{section.mean_chars:,.0f}",
            f"{section.dead_groups / section.groups:.0%}",
            percent(section.null_rate),
            section.verdict,
        ]
        for value, section in report.by.items()
    ]
    return Grid(f"By {report.column}", ["Value", *headers], rows)


def jump_title(jump: Jump, column: str) -> str:
    return f"Largest jump: {jump.change:+.3f} at {column} {jump.at}"


def jump_story(jump: Jump, column: str) -> str:
    def mean_at(side: Side) -> str:
        values = side.first if side.first == side.last else f"{side.first} to {side.last}"
        return f"{number(side.mean)} ({column} {values})"

    cause = f"{jump.reward} on {jump.source}" if jump.source else jump.reward
    doubt = "" if jump.sudden else " Chance or a steady trend could explain it."
    return (
        f"The mean total goes from {mean_at(jump.before)} to {mean_at(jump.after)}. "
        f"{jump.share:.0%} of the change is from {cause}.{doubt}"
    )


def length_title(report: InspectReport) -> str:
    correlation = report.length_correlation
    return "Total by length" + ("" if correlation is None else f" (r = {correlation:+.2f} within groups)")


def length_grid(report: InspectReport) -> Grid:
    rows = [
        [
            band_label(band),
            f"{band.completions:,}",
            number(band.mean),
            percent(None if report.accuracy is None else band.accuracy),
        ]
        for band in report.by_length
    ]
    return Grid(length_title(report), [">Characters", ">Completions", ">Mean total", ">Accuracy"], rows)
