"""The files' rows in a temporary database: grouped by problem, or in their own order, in bounded memory."""

import json
import pickle
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple, Self

from reward_service.core.completion import Completion
from reward_service.datasets.layout import Row
from reward_service.datasets.records import BadLine, BadRecordError, FileError, Record


class StoredGroup(NamedTuple):
    """The rows of one problem."""

    ids: list[int]
    rows: list[Row]
    completions: list[Completion]

    def row_of(self, index: int) -> Row:
        """Return the row that holds this completion."""
        return self.rows[0 if self.rows[0].is_group else index]


class Store:
    def __init__(self) -> None:
        # SQLite keeps a nameless database on disk, and removes it however the process ends.
        self._db = sqlite3.connect("")
        self._db.executescript("""
            PRAGMA journal_mode = OFF;
            CREATE TABLE rows (id INTEGER PRIMARY KEY, problem BLOB, section BLOB, row BLOB);
            CREATE INDEX by_problem ON rows (problem);
            CREATE TABLE notes (id INTEGER PRIMARY KEY, note BLOB);
            CREATE TABLE bad_lines (line INTEGER, problem BLOB);
        """)
        self.rows = 0
        self.bad_line_count = 0
        self.completions = 0
        self.files: list[Path] = []
        self.sections: set[str] = set()
        # Both in order of appearance: every column of the file, and those that the rewards read.
        self.file_columns: dict[str, None] = {}
        self.read_columns: dict[str, None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._db.close()
        if isinstance(error, sqlite3.OperationalError):
            raise FileError(f"Cannot keep the rows on disk: {error}. Point TMPDIR at a folder with room.")

    def load(
        self,
        file: Path,
        name: str,
        records: Iterable[Record | BadLine],
        read: Callable[[Record], tuple[Row, Any]],
    ) -> None:
        """Add a file, which its rows will call `name`. `read` is `RecordLayout.read`, for this file."""
        self.files.append(file)
        last_line = None
        for number, record in enumerate(records, 1):
            problem = record.problem if isinstance(record, BadLine) else self._try_to_add(record, name, read)
            if problem:
                # A JSON array is often all on one line.
                which = f"record {number}: " if record.line == last_line else ""
                self.bad_line_count += 1
                bad = pickle.dumps((file, which + problem))
                self._db.execute("INSERT INTO bad_lines VALUES (?, ?)", (record.line, bad))
            last_line = record.line

    def groups(self, section: str | None = None) -> Iterator[StoredGroup]:
        """Yield all groups, or one section's, in order of first appearance."""
        where, values = ("", ()) if section is None else ("WHERE section = ?", (_digest(section),))
        query = f"SELECT problem FROM rows {where} GROUP BY problem ORDER BY min(id)"
        for problem in self._db.execute(query, values):
            found = self._db.execute("SELECT id, row FROM rows WHERE problem = ? ORDER BY id", problem)
            rows = {id_: _unpack(row) for id_, row in found}
            completions = [completion for row in rows.values() for completion in row.completions]
            yield StoredGroup(list(rows), list(rows.values()), completions)

    def group_count(self) -> int:
        return int(self._db.execute("SELECT count(DISTINCT problem) FROM rows").fetchone()[0])

    def note_on(self, id_: int) -> Any:
        found = self._db.execute("SELECT note FROM notes WHERE id = ?", (id_,)).fetchone()
        return found and pickle.loads(found[0])

    def annotate(self, id_: int, note: object) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", (id_, pickle.dumps(note)))

    def annotated_rows(self) -> Iterator[tuple[Row, Any]]:
        """Yield the rows that have a note, in the files' order, each with its note."""
        for row, note in self._db.execute("SELECT row, note FROM notes JOIN rows USING (id) ORDER BY id"):
            yield _unpack(row), pickle.loads(note)

    def bad_lines(self) -> Iterator[tuple[Path, BadLine]]:
        for line, bad in self._db.execute("SELECT line, problem FROM bad_lines ORDER BY rowid"):
            file, problem = pickle.loads(bad)
            yield file, BadLine(line, problem)

    def _try_to_add(self, record: Record, name: str, read: Callable[[Record], tuple[Row, Any]]) -> str | None:
        """Return what is wrong with the record, if anything."""
        try:
            self._add(name, *read(record))
        except BadRecordError as error:
            return str(error)
        except RecursionError:
            return "nested too deeply."
        return None

    def _add(self, name: str, row: Row, problem: Any) -> None:
        key = self.rows if problem is None else _digest([name, problem])
        section = row.section and _digest(row.section)
        self._db.execute("INSERT INTO rows VALUES (?, ?, ?, ?)", (self.rows, key, section, _pack(row, name)))
        self.rows += 1
        self.completions += len(row.completions)
        self.file_columns.update(dict.fromkeys(row.record))
        self.read_columns.update(dict.fromkeys(row.columns))
        self.sections.add(row.section)


def _digest(value: Any) -> bytes:
    return blake2b(json.dumps(value, default=str).encode(), digest_size=16).digest()


def _pack(row: Row, file: str) -> bytes:
    """Return the row as plain tuples, which pickle several times faster than classes."""
    completions = [completion.fields() for completion in row.completions]
    return pickle.dumps((*row[:4], completions, row.is_group, file, row.section))


def _unpack(packed: bytes) -> Row:
    line, record, prompt, columns, completions, *rest = pickle.loads(packed)
    return Row(line, record, prompt, columns, [Completion(*fields) for fields in completions], *rest)
