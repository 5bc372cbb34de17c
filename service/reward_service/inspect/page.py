"""The `inspect` report as one HTML page that loads nothing. Built as a tree, so all text is escaped."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import zip_longest
from xml.etree.ElementTree import Element, tostring

from reward_service.inspect import wording
from reward_service.inspect.breakdown import Jump, SplitReport, numeric_values
from reward_service.inspect.charts import bar_chart, line_chart
from reward_service.inspect.examples import Example
from reward_service.inspect.inspection import InspectReport
from reward_service.inspect.markup import tag

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_PLOTTED_LINES = 5


def render_page(report: InspectReport, name: str) -> bytes:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{name}: {report.verdict}"),
        tag("style", files(__package__).joinpath("page.css").read_text(encoding="utf-8")),
    )
    figures = wording.headline_figures(report).items()
    examples = tag("div", *map(_example, report.examples), class_="pair")
    body = tag(
        "body",
        tag("h1", name),
        tag("p", wording.scope(report.completions, report.groups, report.skipped_lines), class_="faint"),
        _verdict(report),
        *(_breakdown(report) if isinstance(report, SplitReport) else ()),
        tag(
            "section",
            tag("dl", *(tag("div", tag("dt", key), tag("dd", value)) for key, value in figures)),
        ),
        _charts(report),
        _grid(wording.rewards_grid(report.rewards, report.variance_share)),
        *_inversions(report),
        _section("One completion for each reason", examples),
    )
    page = tostring(tag("html", head, body, lang="en"), encoding="unicode", method="html")
    return f"<!doctype html>\n{page}\n".replace("\0", "\ufffd").encode("utf-8", "backslashreplace")


def _section(title: str, *children: Element, **attributes: str) -> Element:
    return tag("section", tag("h2", title), *children, **attributes)


def _verdict(report: InspectReport) -> Element:
    findings = [tag("p", f"{one.evidence} ", tag("b", one.advice)) for one in report.findings]
    style = "verdict" if findings else "verdict healthy"
    return _section(f"Verdict: {report.verdict}", *findings, tag("p", wording.caution(report)), class_=style)


def _charts(report: InspectReport) -> Element:
    totals = [(wording.bar_label(bar), bar.completions, f"{bar.completions:,}") for bar in report.histogram]
    lengths = [
        (wording.band_label(band), band.mean, f"{band.mean:.2f} (n = {band.completions:,})")
        for band in report.by_length
    ]
    return tag(
        "div",
        _section("Completions by total", bar_chart(totals)),
        _section(
            wording.length_title(report),
            bar_chart(lengths),
            tag("p", "Length in characters.", class_="faint"),
        ),
        class_="pair",
    )


def _breakdown(report: SplitReport) -> list[Element]:
    parts = _plots(report)
    if report.jump:
        parts.append(_jump(report.jump, report.column))
    return [*parts, _grid(wording.sections_grid(report))]


def _plots(report: SplitReport) -> list[Element]:
    steps = numeric_values(list(report.by))
    if len(steps) < 2:
        return []
    sections = [report.by[value] for value in steps]
    rewards = {"weighted total": [each.mean for each in sections]} | {
        label: [each.rewards[label].mean if label in each.rewards else None for each in sections]
        for label in _plotted_labels(report)
    }
    reasons = {
        reason: [each.reasons.get(reason, 0) / each.completions for each in sections]
        for reason in list(report.reasons)[: _PLOTTED_LINES + 1]
    }
    plots: list[tuple[str, Mapping[str, Sequence[float | None]], str]] = [
        ("Mean reward", rewards, ".2f"),
        ("Accuracy", {"accuracy": [each.accuracy for each in sections]}, ".0%"),
        ("Mean length", {"characters": [each.mean_chars for each in sections]}, ",.0f"),
        ("Reasons", reasons, ".0%"),
    ]
    mark = steps[report.jump.at] if report.jump else None
    charts = (
        _section(f"{title} by {report.column}", *line_chart(list(steps.values()), lines, style, mark))
        for title, lines, style in plots
    )
    return [tag("div", *charts, class_="pair plots")]


def _plotted_labels(report: SplitReport) -> list[str]:
    """Return the few labels that fit a plot, the one behind the jump first."""
    cause = report.jump.reward if report.jump else None
    return sorted(report.rewards, key=lambda label: label != cause)[:_PLOTTED_LINES]


def _jump(jump: Jump, column: str) -> Element:
    titles = f"Before: {column} {jump.before.last}", f"After: {column} {jump.after.first}"
    rows = zip_longest(jump.before.examples, jump.after.examples)
    return _section(
        wording.jump_title(jump, column),
        tag("p", wording.jump_story(jump, column)),
        tag("div", *(tag("h3", title) for title in titles), class_="pair"),
        *(tag("div", *(_example(one) if one else tag("div") for one in row), class_="pair") for row in rows),
    )


def _grid(grid: wording.Grid) -> Element:
    def row(name: str, cells: Sequence[str]) -> Element:
        kinds = ("number" if header.startswith(">") else "text" for header in grid.headers)
        return tag("tr", *(tag(name, cell, class_=kind) for cell, kind in zip(cells, kinds, strict=True)))

    header = row("th", [header.removeprefix(">") for header in grid.headers])
    return _section(grid.title, tag("table", header, *(row("td", cells) for cells in grid.rows)))


def _inversions(report: InspectReport) -> list[Element]:
    pairs = [tag("div", _example(one.wrong), _example(one.right), class_="pair") for one in report.inversions]
    return [_section(wording.INVERSIONS_TITLE, *pairs)] if pairs else []


def _example(example: Example) -> Element:
    scores = ", ".join(f"{label} {wording.number(score)}" for label, score in example.scores.items())
    return tag(
        "article",
        tag(
            "p",
            tag("b", example.reason),
            f" · total {wording.number(example.total)} · line {wording.place(example)}",
        ),
        tag("p", example.prompt, class_="faint"),
        tag("pre", example.completion),
        tag("p", tag("small", scores), class_="faint"),
    )
