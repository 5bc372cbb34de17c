"""Terminal output in which users' text stays text."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any, TypeVar

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

from reward_service.inspect.wording import Grid

T = TypeVar("T")

# Reports in a pipe or a log are not squeezed into 80 columns.
_PIPE_WIDTH = 130
# Control codes, and marks that reorder text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def _console(*, to_stderr: bool) -> Console:
    console = Console(stderr=to_stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, _PIPE_WIDTH)
    return console


stdout, stderr = _console(to_stderr=False), _console(to_stderr=True)


def plain(text: str) -> str:
    """Return the text on one line, with escapes for whatever a terminal would act on or cannot show."""
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
    return text.encode(stdout.encoding, "backslashreplace").decode(stdout.encoding)


def print_grid(grid: Grid) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(grid.headers))
    for header in grid.headers:
        is_numeric = header.startswith(">")
        table.add_column(header.removeprefix(">"), justify="right" if is_numeric else "left", overflow="fold")
    for row in grid.rows:
        table.add_row(*map(plain, row))
    stdout.print(f"\n{plain(grid.title)}", style="bold")
    stdout.print(table)


def print_line(text: str, style: str | None = None) -> None:
    stdout.print(plain(text), style=style, soft_wrap=True)


def print_json(report: Any) -> None:
    print(json.dumps(asdict(report), indent=2))


def track(items: Iterable[T], total: int | None, description: str) -> Iterator[T]:
    with progress() as bar:
        yield from bar.track(items, total, description=description)


def progress() -> Progress:
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    return Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal)
