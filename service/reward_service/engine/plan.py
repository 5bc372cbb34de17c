"""Step 1 of 3: cut a batch into jobs, with each distinct verdict asked for once.

A cell is one label for one row, numbered `row * len(labels) + label`.
"""

import marshal
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from reward_service.core.catalog import current_catalog
from reward_service.core.columns import column_value
from reward_service.core.contract import Group
from reward_service.core.recipes import Entry, Recipe, Route
from reward_service.core.registry import ExecutorName
from reward_service.engine.keys import entry_digest, verdict_key
from reward_service.engine.request import Batch, RoutedGroup, pack, read_batch
from reward_service.engine.slices import Slice, Whole
from reward_service.engine.spool import Span, Spool
from reward_service.rewards.kinds import gold_types_of

# Enough jobs that workers finish together; few enough that messages cost nothing.
_JOBS_PER_WORKER = 6
_MIN_JOB_ROWS = 16
_MAX_JOB_ROWS = 512
_MAX_JOB_CHARS = 1 << 20
_INLINE_COLUMNS_BYTES = 2048

# Small ones travel with their job, and for others it says where they stand in the spool.
PackedColumns = bytes | Span

# These are plain tuples, since there are many.
# A problem: the index of its entry in `Recipe.entries`, its packed columns, and a digest of them.
ProblemRef = tuple[int, PackedColumns, bytes]
# A cell, its cache key if it has one, and its problem.
Ask = tuple[int, bytes | None, ProblemRef]
# The completion's fields, and what is asked of it.
JobRow = tuple[tuple[Any, ...], list[Ask]]


class Job(NamedTuple):
    executor: ExecutorName
    rows: Span
    # Which of those rows are still to do.
    todo: range
    keys: list[bytes]
    # Whether the cache could answer all of it.
    all_keyed: bool
    # The slice of the body that it came from. Each numbers its own cells.
    part: int
    # A guess at how long it takes, beside the other jobs of its executor: its bytes of text, or of tests.
    size: int


@dataclass
class CellMap:
    """What is needed to put the jobs' results back in request order."""

    group_sizes: list[int] = field(default_factory=list)
    # For each group, an index into `Recipe.routes`.
    group_routes: list[int] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    not_applicable: list[int] = field(default_factory=list)
    cell_by_key: dict[bytes, int] = field(default_factory=dict)
    # A cell, and the earlier one whose verdict it shares.
    copies: list[tuple[int, int]] = field(default_factory=list)


class RequestOptions(NamedTuple):
    """What a request says beside its groups."""

    recipe: Span
    details: bool | Literal["brief"]
    breakdown: bool


class Plan(NamedTuple):
    options: RequestOptions
    # One for each slice of the body.
    layouts: list[Span]
    jobs: list[Job]
    groups: int
    rows: int
    chars: int

    def followed_by(self, other: "Plan") -> "Plan":
        return self._replace(
            layouts=self.layouts + other.layouts,
            jobs=self.jobs + other.jobs,
            groups=self.groups + other.groups,
            rows=self.rows + other.rows,
            chars=self.chars + other.chars,
        )


def size_of(columns: PackedColumns) -> int:
    return len(columns) if isinstance(columns, bytes) else columns[1]


def plan_request(spool: Spool, source: Whole | Slice, part: int, workers: int) -> Plan:
    return plan_batch(spool, read_batch(source.decode(spool)), part, workers)


def plan_batch(spool: Spool, batch: Batch, part: int, workers: int) -> Plan:
    rows = batch.rows
    cpu_job_rows = min(max(rows // (workers * _JOBS_PER_WORKER), _MIN_JOB_ROWS), _MAX_JOB_ROWS)
    planner = _Planner(batch.recipe, spool, part, cpu_job_rows)
    for group in batch.groups:
        planner.add(group)
    jobs = planner.finish()
    options = RequestOptions(spool.append(batch.packed_recipe), batch.details, batch.breakdown)
    layout = spool.append(pickle.dumps(planner.layout))
    return Plan(options, [layout], jobs, len(batch.groups), rows, sum(planner.layout.lengths))


class _PlannedEntry(NamedTuple):
    """An entry, with what is the same for each of its groups."""

    entry: Entry
    number: int
    position: int
    references: Sequence[str]
    top_level_columns: tuple[str, ...]
    # The type of gold that a row's columns must allow, if they are to be asked.
    gold_type: str | None
    digest: bytes | None


class _PlannedRoute(NamedTuple):
    number: int
    entries: list[_PlannedEntry]
    # The positions of the labels that only other routes have.
    lacking: list[int]


@lru_cache(maxsize=32)
def _planned_routes(recipe: Recipe) -> dict[Route, _PlannedRoute]:
    # Registration order, whatever the request's: `binary_code` reuses the run that `code` has made.
    order = list(current_catalog().rewards)
    planned: dict[Route, _PlannedRoute] = {}
    first_number = 0
    for route in recipe.routes:
        entries = [
            _planned_entry(entry, number, recipe.labels.index(entry.label), route)
            for number, entry in enumerate(route.entries, first_number)
        ]
        entries.sort(key=lambda each: order.index(each.entry.reward.name))
        lacking = [at for at, label in enumerate(recipe.labels) if label not in route.labels]
        planned[route] = _PlannedRoute(len(planned), entries, lacking)
        first_number += len(entries)
    return planned


def _planned_entry(entry: Entry, number: int, position: int, route: Route) -> _PlannedEntry:
    reward = entry.reward
    references = reward.reference_columns(entry.params)
    read = reward.read_columns(entry.params)
    top_level = tuple(sorted({*read, *(column.partition(".")[0] for column in read)}))
    kind_is_said = route.says_kind or getattr(entry.params, "column", None)
    gold_type = None if kind_is_said else reward.gold_type
    digest = entry_digest(entry) if reward.version else None
    return _PlannedEntry(entry, number, position, references, top_level, gold_type, digest)


class _Planner:
    def __init__(self, recipe: Recipe, spool: Spool, part: int, cpu_job_rows: int) -> None:
        self.layout = CellMap()
        self._routes, self._width, self._spool = _planned_routes(recipe), len(recipe.labels), spool
        # A row that waits takes from milliseconds to minutes, so each travels alone and holds up no other.
        job_rows: dict[ExecutorName, int] = {"cpu": cpu_job_rows, "sandbox": 1, "network": 1}
        self._cutters = {name: _JobCutter(name, most, spool, part) for name, most in job_rows.items()}
        # By the digest of a problem's columns, so that groups which share them store them once.
        self._stored: dict[bytes, Span] = {}

    def add(self, group: RoutedGroup) -> None:
        layout, route = self.layout, self._routes[group.route]
        first_cell = len(layout.lengths) * self._width
        row_cells = range(first_cell, first_cell + len(group.completions) * self._width, self._width)
        layout.group_sizes.append(len(group.completions))
        layout.group_routes.append(route.number)
        layout.lengths += [len(completion.text) for completion in group.completions]
        if not group.completions:
            return
        skipped = list(route.lacking)
        by_executor: dict[ExecutorName, list[tuple[_PlannedEntry, ProblemRef]]] = {}
        for planned, problem in self._problems(group, route.entries):
            if problem is None:
                skipped.append(planned.position)
            else:
                by_executor.setdefault(planned.entry.reward.executor, []).append((planned, problem))
        layout.not_applicable += [cell + position for position in skipped for cell in row_cells]
        for executor, problems in by_executor.items():
            self._ask(self._cutters[executor], group, row_cells, problems)

    def finish(self) -> list[Job]:
        return [job for cutter in self._cutters.values() for job in cutter.finish()]

    def _problems(
        self, group: RoutedGroup, entries: list[_PlannedEntry]
    ) -> Iterator[tuple[_PlannedEntry, ProblemRef | None]]:
        """Yield each entry with its problem, or with None if it does not apply.

        That is settled here, so that no math row queues behind programs.
        """
        columns, by_label = group.columns, group.columns_by_label
        gold_types = gold_types_of(columns) if any(planned.gold_type for planned in entries) else ()
        stored: dict[tuple[str, ...], tuple[PackedColumns, bytes]] = {}
        for planned in entries:
            if by_label is not None:
                if planned.entry.label not in by_label:
                    yield planned, None
                    continue
                columns, stored = by_label[planned.entry.label], {}
            lacks_reference = planned.references and all(
                column_value(columns, name) is None for name in planned.references
            )
            if lacks_reference or (planned.gold_type and planned.gold_type not in gold_types):
                yield planned, None
                continue
            names = planned.top_level_columns
            if names not in stored:
                stored[names] = self._store({name: columns[name] for name in names if name in columns})
            packed, digest = stored[names]
            if depends_on := planned.entry.reward.depends_on:
                digest = sha256(digest + depends_on(Group(columns)).encode()).digest()
            yield planned, (planned.number, packed, digest)

    def _store(self, columns: dict[str, Any]) -> tuple[PackedColumns, bytes]:
        packed = pack(columns)
        digest = sha256(packed).digest()
        if len(packed) <= _INLINE_COLUMNS_BYTES:
            return packed, digest
        if digest not in self._stored:
            self._stored[digest] = self._spool.append(packed)
        return self._stored[digest], digest

    def _ask(
        self,
        cutter: "_JobCutter",
        group: RoutedGroup,
        row_cells: range,
        problems: list[tuple[_PlannedEntry, ProblemRef]],
    ) -> None:
        layout = self.layout
        cutter.make_room(len(group.completions))
        for row_cell, completion in zip(row_cells, group.completions, strict=True):
            asks: list[Ask] = []
            for planned, problem in problems:
                cell = row_cell + planned.position
                key = planned.digest and verdict_key(
                    planned.entry.reward, planned.digest + problem[2], completion
                )
                if key and (first := layout.cell_by_key.setdefault(key, cell)) != cell:
                    layout.copies.append((cell, first))
                else:
                    asks.append((cell, key, problem))
            if asks:
                cutter.add((completion.fields(), asks), completion.size)


class _JobCutter:
    """Collects one executor's rows into jobs."""

    def __init__(self, executor: ExecutorName, job_rows: int, spool: Spool, part: int) -> None:
        self._executor, self._job_rows, self._spool, self._part = executor, job_rows, spool, part
        self._rows: list[JobRow] = []
        self._chars = 0
        self._jobs: list[Job] = []

    def make_room(self, rows: int) -> None:
        """Keep a group in one job where it fits, so that its problem is prepared once."""
        if len(self._rows) + rows > self._job_rows:
            self._cut()

    def add(self, row: JobRow, chars: int) -> None:
        self._rows.append(row)
        self._chars += chars
        if len(self._rows) >= self._job_rows or self._chars >= _MAX_JOB_CHARS:
            self._cut()

    def finish(self) -> list[Job]:
        self._cut()
        return self._jobs

    def _cut(self) -> None:
        if not self._rows:
            return
        keys = [key for _, asks in self._rows for _, key, _ in asks]
        span = self._spool.append(marshal.dumps(self._rows))
        todo = range(len(self._rows))
        size = self._chars if self._executor == "cpu" else max(size_of(ask[2][1]) for ask in self._rows[0][1])
        self._jobs.append(
            Job(self._executor, span, todo, list(filter(None, keys)), all(keys), self._part, size)
        )
        self._rows, self._chars = [], 0
