"""Writes records in the format that a file's name asks for: the whole file, or nothing."""

import csv
import gzip
import io
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from hashlib import sha256
from pathlib import Path
from typing import IO, Any

from reward_service.datasets.parquet import import_parquet, write_parquet
from reward_service.datasets.records import (
    FORMATS,
    FileError,
    Records,
    as_json,
    as_text,
    format_of,
    is_gzipped,
)
from reward_service.datasets.tables import escape_cell


def check_target(path: Path, sources: Sequence[Path]) -> None:
    """Refuse now what would otherwise fail only after everything has been scored."""
    if not path.parent.is_dir():
        raise FileError(f"{path}: there is no folder {path.parent}.")
    if path.exists() and not path.is_file():
        raise FileError(f"{path}: not a regular file.")
    if path.exists() and any(map(path.samefile, sources)):
        raise FileError(f"{path}: this is the input, whose bad lines would be lost. Choose another name.")
    if not os.access(path.resolve().parent, os.W_OK):
        raise FileError(f"{path}: its folder cannot be written to.")


def check_records_target(path: Path, sources: Sequence[Path]) -> None:
    if format_of(path) is None:
        raise FileError(f"{path}: the name must end in one of {', '.join(FORMATS)}, with or without .gz.")
    if format_of(path) == "parquet":
        import_parquet()
    check_target(path, sources)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a stream that takes the path's place once it is complete."""
    target = path.resolve()
    # The same name in every run, so that the next one removes what a kill has left.
    partial = target.with_name(f".{sha256(os.fsencode(target.name)).hexdigest()[:12]}.part")
    try:
        partial.unlink(missing_ok=True)
        nameless = _open_nameless(target.parent)
        with open(partial, "xb") if nameless is None else open(nameless, "wb") as stream:
            if target.exists():
                os.fchmod(stream.fileno(), stat.S_IMODE(target.stat().st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            if nameless is not None:
                # A directory descriptor makes this `linkat`, which follows the link in /proc.
                os.link(f"/proc/self/fd/{nameless}", partial, src_dir_fd=nameless)
            elif not os.path.samestat(os.fstat(stream.fileno()), partial.stat()):
                raise FileError(f"{path}: another command is writing it.")
        partial.replace(target)
    except OSError as error:
        raise FileError(f"{path}: {error.strerror or error}") from None
    finally:
        partial.unlink(missing_ok=True)


def _open_nameless(folder: Path) -> int | None:
    """Return a file that vanishes however the process ends, or None where there is no such thing (NFS)."""
    with suppress(OSError, AttributeError):
        return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def write_records(path: Path, records: Records, columns: list[str], sources: Sequence[Path]) -> None:
    """Write the records in the format that the name asks for. Parquet `sources` lend it their types."""
    format_ = format_of(path)
    with replacing(path) as file:
        stream: Any = gzip.GzipFile("", "wb", 6, file) if is_gzipped(path) else nullcontext(file)
        with stream as binary:
            if format_ == "parquet":
                write_parquet(binary, records, columns, sources)
                return
            # A lone surrogate becomes its \u escape, which inside a JSON string is the same value.
            text = io.TextIOWrapper(binary, "utf-8", "backslashreplace", newline="")
            if format_ == "jsonl":
                text.writelines(f"{as_json(record)}\n" for record in records())
            elif format_ == "json":
                text.write("[")
                for index, record in enumerate(records()):
                    text.write(f"{',' if index else ''}\n{as_json(record)}")
                text.write("\n]\n")
            else:
                table = csv.writer(text, delimiter="\t" if format_ == "tsv" else ",", quoting=csv.QUOTE_ALL)
                table.writerow(map(escape_cell, columns))
                table.writerows([_as_cell(record.get(name)) for name in columns] for record in records())
            text.detach()


def _as_cell(value: Any) -> str:
    return "" if value is None else escape_cell(as_text(value))
