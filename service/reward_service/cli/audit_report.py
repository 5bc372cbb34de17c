"""What `audit` prints."""

import re
from pathlib import Path

from reward_service.audit.data_check import NotedRow
from reward_service.audit.findings import TrickResult
from reward_service.audit.run import AuditReport
from reward_service.cli.terminal import plain, print_grid, print_line
from reward_service.inspect.wording import Grid, count_of, number

_QUOTED_CHARS = 40
_SHOWN_ROWS = 20
# Nearly every trick wears these, so a short quotation leaves them out.
_DRESSING = re.compile(
    r"\A<think>\nLet me think\.\n</think>\n<answer>\n(?:```\w+\n)?(.*?)(?:\n```)?\n</answer>\Z", re.S
)


def print_audit(report: AuditReport, cleaned: Path | None) -> None:
    headers = ["Trick", ">Mean", ">Best", "Status", "Example", "To close it"]
    for section in report.sections:
        title = (
            f"{f'Route {plain(section.route)}, ' if section.route else ''}{section.kind} tricks: played on "
            f"{count_of(section.played, 'problem')}; a bare right answer scores {number(section.baseline)}"
        )
        own = (each for each in report.tricks if (each.route, each.kind) == (section.route, section.kind))
        print_grid(Grid(title, headers, list(map(_row, own))))
    print_line("")
    print_line(f"Played on {report.played:,} of {count_of(report.problems, 'problem')}", "bold")
    title = count_of(len(report.bad_rows), "bad row") + (f" dropped from {cleaned}" if cleaned else "")
    _print_rows(title, report.bad_rows, None if cleaned else _SHOWN_ROWS)
    if shared := report.shared_process:
        _print_rows(
            f"{count_of(len(shared), 'row')} with a test in the program's process", shared, _SHOWN_ROWS
        )
    print_line("")
    for warning in report.warnings:
        print_line(f"Warning: {warning}", "yellow")
    print_line("Passed." if report.passed else "Failed:", "bold green" if report.passed else "bold red")
    for failure in report.failures:
        print_line(f"- {failure}")


def _print_rows(title: str, rows: list[NotedRow], limit: int | None) -> None:
    print_line(title, "bold")
    for row in rows[:limit]:
        which = "" if row.file or row.row == row.line else f" (row {row.row})"
        print_line(f"  {row.file and f'{row.file}, '}line {row.line}{which}: {row.problem}")
    if limit and limit < len(rows):
        print_line("  --json lists them all.")


def _row(trick: TrickResult) -> list[str]:
    share = f" {trick.open_problems:,}/{trick.problems:,}" if trick.open_problems else ""
    example = " ".join(_DRESSING.sub(r"\1", trick.example or "").split())
    example = example if len(example) <= _QUOTED_CHARS else f"{example[: _QUOTED_CHARS - 3]}..."
    return [trick.name, number(trick.mean), number(trick.best), trick.status + share, example, trick.advice]
