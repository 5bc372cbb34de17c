"""The files that a command is given, and their records, one at a time."""

import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from reward_service.datasets.json_records import read_json, read_json_lines
from reward_service.datasets.parquet import read_parquet
from reward_service.datasets.records import (
    FORMATS,
    BadLine,
    FileError,
    Record,
    format_of,
    open_data,
)
from reward_service.datasets.tables import read_table

_NOT_READ = (".xlsx", ".xls", ".ods", ".arrow", ".feather", ".pkl", ".zip", ".gzip", ".zst", ".bz2", ".xz")


def find_files(paths: Iterable[Path]) -> list[Path]:
    """Return each file once, with a folder's data files in its place."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise FileError(f"{path}: no such file.")
        for file in _files_in(path) if path.is_dir() else [path]:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def _files_in(folder: Path) -> list[Path]:
    # TRL's `output_dir` also holds checkpoints, whose JSON files are no rollouts.
    if (logged := folder / "completions").is_dir():
        folder = logged
    files = [
        file
        for file in folder.rglob("*")
        if format_of(file) and file.is_file() and not _is_hidden(file.relative_to(folder))
    ]
    if not files:
        raise FileError(f"{folder}: holds no file that ends in {', '.join(FORMATS)}, with or without .gz.")
    # So that 9.jsonl comes before 10.jsonl.
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def read_records(
    path: Path, known_columns: Collection[str], gold_columns: Collection[str]
) -> Iterator[Record | BadLine]:
    """Yield the records, as JSONL if the name tells no format. `known_columns` show a table's header."""
    format_ = format_of(path)
    try:
        if path.suffix.lower() in _NOT_READ:
            raise FileError(
                f"{path.suffix} is not read. Save it as one of {', '.join(FORMATS)}, or with .gz."
            )
        if format_ == "parquet":
            yield from read_parquet(path)
            return
        with open_data(path, "rt", encoding="utf-8-sig", errors="surrogateescape", newline="") as text:
            if format_ in ("csv", "tsv"):
                yield from read_table(text, known_columns, gold_columns)
            else:
                yield from read_json(text) if format_ == "json" else read_json_lines(text)
    except (OSError, EOFError, zlib.error, FileError) as error:
        raise FileError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
