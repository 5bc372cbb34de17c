"""CSV and TSV. Every cell stays text, so a gold such as `025` or `1,200` is never mangled."""

import ast
import csv
import json
import re
import warnings
from collections import Counter, deque
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any

from reward_service.datasets.records import NOT_UTF8, BadLine, FileError, Record, folded, has_stray_bytes

_SEPARATORS = ",\t;|"
_TITLE_LINES = 20
_MAX_CELL_CHARS = 1 << 28
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")
# Spreadsheets separate with ";" where they write decimals with a comma, and thousands with a point.
COMMA_IN_A_NUMBER = re.compile(r"-?(?:0,\d+|\d+,(?!\d{3}$)\d+)")
_POINTS_IN_A_NUMBER = re.compile(r"-?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")
_SPACE_IN_A_NUMBER = re.compile(r"(?<=\d)[\s'](?=\d{3})")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NAME\?|(?:DIV/0|NULL|NUM|REF|VALUE)!)")
_STRING = re.compile(r"""'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+\"""")
_NUMPY_STRINGS = re.compile(rf"\[(?:(?:{_STRING.pattern})\s*+)++\]")
# Leading apostrophes count, so that escaping can be undone.
_FORMULA = re.compile(r"'*([\t\r]|\s*[=+\-@])")


def escape_cell(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def _unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def decode_cell(text: str) -> Any:
    """Return the list or object that a cell spells, in JSON or as pandas writes one; else the text."""
    if not text.lstrip().startswith(("[", "{")):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            # Without its commas, Python would read such a list as one joined string.
            if _NUMPY_STRINGS.fullmatch(text.strip()):
                return list(map(ast.literal_eval, _STRING.findall(text)))
            value = ast.literal_eval(text.strip())
        return value if isinstance(value, list | dict) and repr(value) == text.strip() else text
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return text


def read_table(
    lines: Iterator[str], known_columns: Collection[str], gold_columns: Collection[str] = ()
) -> Iterator[Record | BadLine]:
    csv.field_size_limit(_MAX_CELL_CHARS)
    head = list(islice(lines, _TITLE_LINES))
    index, separator, header = _find_header(head, known_columns)
    last_known = max(place for place, name in enumerate(header) if folded(name) in known_columns)
    names = _distinct(header)
    golds = [place for place, name in enumerate(header) if folded(name) in gold_columns]
    # After ", " a quote opens a cell, but a space of the completion's own must stay.
    spaced = all(name.startswith(" ") for name in header[1:]) and len(header) > 1
    for row in _rows(chain(head[index + 1 :], lines), index + 2, separator, spaced):
        if isinstance(row, BadLine):
            yield row
            continue
        line, cells = row
        text = "".join(cells)
        if not text.strip() or cells == header:
            continue
        if has_stray_bytes(text):
            yield BadLine(line, NOT_UTF8)
        elif len(cells) <= last_known or any(cells[len(names) :]):
            yield BadLine(line, f"{len(cells)} cells, but the header has {len(names)}. Check its quotes.")
        elif doubt := next(filter(None, (_doubt_about(cells[place], separator) for place in golds)), None):
            yield BadLine(line, doubt)
        else:
            yield Record(line, dict(zip(names, map(_unescape_cell, cells), strict=False)))


def _doubt_about(cell: str, separator: str) -> str | None:
    """Return how a spreadsheet may have changed this gold's meaning, if it may have."""
    if _SPREADSHEET_ERROR.fullmatch(gold := cell.strip()):
        return f"the gold is {gold}, which a spreadsheet wrote in its place. Write the gold again."
    if separator != ";":
        return None
    if COMMA_IN_A_NUMBER.fullmatch(joined := _SPACE_IN_A_NUMBER.sub("", gold)):
        decimal, listed = (joined[:40].replace(",", sign) for sign in (".", ", "))
        return f'the gold may be a decimal or a list. Write "{decimal}" or "{listed}".'
    if _POINTS_IN_A_NUMBER.fullmatch(gold):
        plain = gold[:40].replace(".", "").replace(",", ".")
        return (
            f'the gold "{gold[:40]}" may mean {plain}. Write that, or save the file with "," between cells.'
        )
    return None


def _find_header(head: list[str], known_columns: Collection[str]) -> tuple[int, str, list[str]]:
    """Return the line, separator and cells that give the most known column names; of equals, the first."""

    def known(cells: list[str]) -> int:
        return len({folded(cell) for cell in cells if folded(cell) in known_columns})

    candidates = [
        (index, separator, next(csv.reader([line], delimiter=separator), []))
        for index, line in enumerate(head)
        for separator in _SEPARATORS
    ]
    best = max(candidates, key=lambda candidate: known(_unquoted(candidate[2])), default=None)
    if best and known(_unquoted(best[2])):
        return best[0], best[1], _unquoted(best[2])
    first = next((line.strip() for line in head if line.strip()), None)
    if first is None:
        raise FileError("the file is empty.")
    if has_stray_bytes(first) or "\0" in first:
        raise FileError(NOT_UTF8)
    raise FileError(
        f'no header names a column of completions or golds. The file starts "{first[:100]}". '
        "Add a header, or name the columns with --completion-column and --gold-column."
    )


def _unquoted(header: list[str]) -> list[str]:
    return [name.replace('"', "") if name.startswith(' "') else name for name in header]


def _distinct(header: list[str]) -> list[str]:
    """Return the names with their repeats numbered as pandas does, so that no column is lost."""
    seen: Counter[str] = Counter()
    names = []
    for name in (_unescape_cell(name.strip()) for name in header):
        names.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return names


def _rows(
    lines: Iterator[str], line: int, separator: str, spaced: bool
) -> Iterator[tuple[int, list[str]] | BadLine]:
    """Yield each row with its line. After an error, the lines that an open quote swallowed are read again."""
    again: deque[str] = deque()
    taken: list[str] = []

    def take() -> str:
        taken.append(again.popleft() if again else next(lines, ""))
        return taken[-1]

    while True:
        try:
            for cells in csv.reader(
                iter(take, ""), delimiter=separator, strict=True, skipinitialspace=spaced
            ):
                yield line, cells
                line += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            yield BadLine(line, f"not valid CSV ({error}). Check its quotes.")
            again.extendleft(filter(None, reversed(taken[1:])))
            taken.clear()
            line += 1
