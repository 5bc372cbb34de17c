"""From a record, in any of the layouts, to a row: its problem, its completions and its group."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from reward_service.core.columns import is_missing
from reward_service.core.completion import Completion
from reward_service.datasets.columns import (
    ABSENT,
    PROMPT_COLUMNS,
    cell_named,
    columns_among,
    columns_of,
    find_column,
)
from reward_service.datasets.completions import SINGLE_COLUMNS, CompletionCells, check_needs
from reward_service.datasets.records import BadRecordError, Record, as_text, folded, is_table
from reward_service.datasets.routes import RouteTable
from reward_service.datasets.tables import decode_cell
from reward_service.rewards.math.rows import GOLD_COLUMNS

# Where a file has no prompts, these tell its problems apart: ids, then NeMo Gym's and open-instruct's chats.
_PROBLEM_KEYS = (
    "prompt_id", "problem_id", "question_id", "task_id", "group_id", "uid",
    "responses_create_params.input", "messages",
)  # fmt: skip
FILE_COLUMN = "source_file"
NO_SECTION = "(none)"
# Rows that differ in one of these were sampled apart, and never form a group.
_STEP_COLUMNS = ("step", "global_step", "global_steps", "training_step", "iteration", "epoch", FILE_COLUMN)
_LAST_NUMBER = re.compile(r"(\d+)\D*$")
_WHOLE_COLUMNS = 'it seems to hold whole columns. Save a record for each row (in pandas, orient="records").'


class Row(NamedTuple):
    line: int
    # As the file has it.
    record: dict[str, Any]
    prompt: Any
    # What the rewards read, under the names that they know.
    columns: dict[str, Any]
    completions: list[Completion]
    # Whether the record is a whole group, rather than one completion of a group.
    is_group: bool
    # Empty where only one file is read.
    file: str = ""
    # Its value for `inspect --by`.
    section: str = ""


class RecordLayout:
    """How the records of a command's files are read."""

    def __init__(
        self,
        route_tables: Sequence[RouteTable],
        *,
        columns: Iterable[str],
        gold_columns: Iterable[str],
        max_completion_bytes: int,
        completion_column: str | None = None,
        prompt_column: str | None = None,
        by: str | None = None,
    ) -> None:
        self._route_tables = route_tables
        self._completions = CompletionCells(completion_column, max_completion_bytes)
        self._prompt_column = prompt_column
        self._by = by
        self._read_columns = tuple(name for name in dict.fromkeys(columns) if name != completion_column)
        self._gold_columns = {*GOLD_COLUMNS, *gold_columns}
        self._by_columns = {column for table in route_tables for column in table.by_columns}

    @property
    def known_columns(self) -> set[str]:
        names = [*self._completions.columns, *self._read_columns, *PROMPT_COLUMNS, "gts"]
        return {folded(name) for name in names} | {folded(name.partition(".")[0]) for name in names}

    @property
    def gold_columns(self) -> set[str]:
        read = self._gold_columns.intersection(self._read_columns)
        return {*map(folded, read), *(["gts", "gold"] if "ground_truth" in read else [])}

    def read(self, file: Path, record: Record, *, with_completions: bool) -> tuple[Row, Any]:
        """Return the record's row, and a value that the rows of one group share: None if it has no peers."""
        cells, text_cells = record.columns, is_table(file)
        row = self._problem(record, text_cells)
        routes = [table.route_of(row.columns) for table in self._route_tables]
        if with_completions:
            completions, is_group = self._completions.read(cells, text_cells)
            row = row._replace(completions=completions, is_group=is_group)
            for route in routes:
                check_needs(completions, route.needs)
        if self._by:
            row = row._replace(section=self._section(self._by, cells, file, routes[0].name))
        if row.is_group or row.prompt is None:
            return row, None
        # The columns count too: under one prompt, say with two images, each row still gets its own gold.
        read = [sorted(item for item in route.columns.items() if item[1] is not None) for route in routes]
        steps = [cell_named(cells, name) for name in columns_among(tuple(cells), _STEP_COLUMNS)]
        return row, [row.prompt, read, steps, row.section]

    def _section(self, by: str, cells: Mapping[str, Any], file: Path, route: str) -> str:
        name, value = find_column(cells, (by,))
        if name is not None:
            return section_name(value)
        if by == "file":
            return str(file)
        if by == "route":
            return route or section_name(None)
        if by == "step" and (number := _LAST_NUMBER.search(file.name)):
            return str(int(number[1]))
        return section_name(None)

    def _problem(self, record: Record, text_cells: bool) -> Row:
        cells = record.columns
        if _holds_whole_columns(cells):
            raise BadRecordError(_WHOLE_COLUMNS)
        prompts = (self._prompt_column,) if self._prompt_column else PROMPT_COLUMNS + _PROBLEM_KEYS
        name, prompt = find_column(cells, prompts)
        if self._prompt_column and name is None:
            raise BadRecordError(f'no column "{self._prompt_column}". {columns_of(cells)}')
        columns = {
            name: self._typed(name, value, text_cells)
            for name in columns_among(tuple(cells), self._read_columns)
            if (value := cell_named(cells, name)) is not ABSENT
        }
        # open-instruct's parallel lists.
        if text_cells and isinstance(columns.get("dataset"), list) and columns.get("ground_truth"):
            columns["ground_truth"] = decode_cell(columns["ground_truth"])
        return Row(
            record.line, cells, None if is_missing(prompt) or prompt == "" else prompt, columns, [], False
        )

    def _typed(self, name: str, value: Any, text_cells: bool) -> Any:
        if text_cells and isinstance(value, str):
            # A table cannot say null. And a gold such as `[1, 2]` is an interval, not a list.
            if not value or name in self._gold_columns:
                return value or None
            decoded = decode_cell(value)
            names_sources = isinstance(decoded, list) and all(isinstance(item, str) for item in decoded)
            return value if name in self._by_columns and not names_sources else decoded
        if is_missing(value):
            return None
        return value if isinstance(value, str | int | float | list | dict | None) else as_text(value)


def section_name(value: Any) -> str:
    """Return a cell as the name of a report's section. 3, 3.0 and "3" are one."""
    if isinstance(value, list):
        return ", ".join(map(section_name, value))
    if is_missing(value) or value == "":
        return NO_SECTION
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _holds_whole_columns(cells: Mapping[str, Any]) -> bool:
    """Return whether the record is a whole data frame, as `to_json()` or `to_dict("list")` writes one."""
    columns = cells.values()
    if len(columns) < 2 or not all(isinstance(column, list | dict) and column for column in columns):
        return False
    if all(isinstance(column, dict) and all(map(str.isdecimal, map(str, column))) for column in columns):
        return True
    if not all(isinstance(column, list) for column in columns) or len(set(map(len, columns))) > 1:
        return False
    # A group's one gold may be a list too, but a prompt or a single completion is not.
    one_per_row = (find_column(cells, names)[1] for names in (PROMPT_COLUMNS, SINGLE_COLUMNS))
    return any(column and len(column) > 1 and isinstance(column[0], str) for column in one_per_row)
