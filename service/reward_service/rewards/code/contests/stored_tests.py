"""Reads the large test sets that open-r1's rows leave out, from REWARD_TESTS_DIR."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from reward_service.core.settings import current_settings
from reward_service.rewards.code.problem import BadTestsError

# Only a number from a request ever becomes part of a path.
_NUMBER = re.compile(r"[0-9]{1,9}")
# A row may hold a hundred megabytes.
_ROWS_AT_ONCE = 16


def codeforces_files(problem_id: object) -> list[Path]:
    return _first_found(str(problem_id).partition("/")[0], "{}test_cases_{:04d}.parquet", "generated_tests/")


def ioi_files(year: object) -> list[Path]:
    return _first_found(str(year), "{}{}/*.parquet", "ioi-test-cases/")


def _first_found(number: str, pattern: str, dataset_folder: str) -> list[Path]:
    """Return the matching files in REWARD_TESTS_DIR, or else in the sub-folder that a download makes."""
    root = current_settings().tests_dir
    if root is None or not _NUMBER.fullmatch(number):
        return []
    found = (sorted(root.glob(pattern.format(folder, int(number)))) for folder in ("", dataset_folder))
    return next(filter(None, found), [])


def fingerprint(files: Sequence[Path]) -> str:
    """Return a text that changes when the files do, so that no cached verdict outlives its tests."""
    stats = ((file.name, file.stat()) for file in files if file.exists())
    return repr([(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats])


def rows_of(
    files: Sequence[Path], columns: Sequence[str], **wanted: Sequence[str]
) -> Iterator[tuple[Any, ...]]:
    """These columns of the rows whose other columns have one of the `wanted` values, in file order."""
    if not files:
        return
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise BadTestsError("reading REWARD_TESTS_DIR needs `pip install reward-service[parquet]`") from None
    allowed = [set(values) for values in wanted.values()]
    for path in files:
        try:
            with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
                for group in range(file.num_row_groups):
                    yield from _matching(file, group, columns, list(wanted), allowed)
        except (OSError, KeyError, pyarrow.ArrowException) as error:
            raise BadTestsError(f"{path.name} in REWARD_TESTS_DIR is unreadable: {error}") from None


def _matching(
    file: Any, group: int, columns: Sequence[str], keys: list[str], allowed: list[set[str]]
) -> Iterator[tuple[Any, ...]]:
    """Yield a row group's matching rows. The keys are read first, so that other tests stay on disk."""
    table = file.read_row_group(group, keys, use_threads=False)
    rows = zip(*(table[key].to_pylist() for key in keys), strict=True)
    matches = [all(value in values for value, values in zip(row, allowed, strict=True)) for row in rows]
    if not any(matches):
        return
    is_match = iter(matches)
    for batch in file.iter_batches(_ROWS_AT_ONCE, [group], list(columns), use_threads=False):
        for row in range(batch.num_rows):
            if next(is_match):
                yield tuple(batch[column][row].as_py() for column in columns)
