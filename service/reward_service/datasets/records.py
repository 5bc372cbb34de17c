"""What the readers and writers of every format share: records, their errors, and the formats' names."""

import gzip
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from reward_service.core.errors import RewardServiceError

Format = Literal["jsonl", "json", "csv", "tsv", "parquet"]
FORMATS: dict[str, Format] = {
    ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json",
    ".csv": "csv", ".tsv": "tsv", ".parquet": "parquet", ".pq": "parquet",
}  # fmt: skip
# Called once for each pass that a format needs.
Records = Callable[[], Iterable[dict[str, Any]]]
NOT_UTF8 = "not UTF-8 text. Save the file as UTF-8."


class FileError(RewardServiceError):
    """A file as a whole cannot be read or written."""


class BadRecordError(Exception):
    """This record cannot be scored; the others can."""


class Record(NamedTuple):
    # The line where it starts; in Parquet, the row.
    line: int
    columns: dict[str, Any]


class BadLine(NamedTuple):
    line: int
    problem: str


def place_of(file: str, line: int) -> str:
    """Return where a row stands, for a report. `file` is empty where only one is read."""
    return f"{file}:{line}" if file else str(line)


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_of(path: Path) -> Format | None:
    return FORMATS.get((path.with_suffix("") if is_gzipped(path) else path).suffix.lower())


def is_table(path: Path) -> bool:
    return format_of(path) in ("csv", "tsv")


def folded(name: str) -> str:
    """Return a column's name, whatever its letter case and spacing."""
    return "_".join(name.casefold().replace("-", " ").split())


def has_stray_bytes(text: str) -> bool:
    """Whether text that was decoded with `surrogateescape` held bytes that are not UTF-8."""
    try:
        return not text.isascii() and not text.encode()
    except UnicodeEncodeError:
        return True


def open_data(path: Path, mode: str, **text_options: str) -> IO[Any]:
    opener: Any = gzip.open if is_gzipped(path) else open
    stream: IO[Any] = opener(path, mode, **text_options)
    return stream


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def as_text(value: Any) -> str:
    """Return a cell's value as text, with JSON for a list, an object or a boolean."""
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    return as_json(value) if isinstance(value, list | dict | bool) else str(value)
