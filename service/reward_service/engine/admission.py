"""Bounds on what the service holds at once. Past them a request is refused before any of it is scored."""

import asyncio
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Self, TypeVar

from reward_service.core.errors import BusyError, UnavailableError
from reward_service.core.registry import ExecutorName
from reward_service.core.settings import Settings
from reward_service.engine.executors.capacity import open_file_limit
from reward_service.engine.executors.executor import ExecutorSpec
from reward_service.engine.metrics import PENDING_BYTES, PENDING_COMPLETIONS
from reward_service.engine.request import asks_only_for_code

T = TypeVar("T")

_POLL_SECONDS = (0.05, 0.5)
# Refuse while the queue alone would use this share of the deadline: a 429 is retried, a late row is lost.
_QUEUE_SHARE_OF_DEADLINE = 0.25
_SMOOTHING = 0.02
_SMALL_BODY_BYTES = 128 << 10
# A socket and a spool, with as many again left for workers and for the connections being refused.
_OPEN_FILES_PER_REQUEST = 4


class Admission:
    def __init__(self, settings: Settings, specs: Mapping[ExecutorName, ExecutorSpec]) -> None:
        self.draining = False
        self.requests = 0
        self.held_bytes = 0
        self._max_bytes = settings.max_pending_bytes
        self.pending_rows: Counter[ExecutorName] = Counter()
        self._max_requests = open_file_limit() // _OPEN_FILES_PER_REQUEST
        self._specs = specs
        self._max_wait_seconds = settings.deadline_seconds * _QUEUE_SHARE_OF_DEADLINE
        self._seconds_per_row = dict.fromkeys(specs, 0.0)
        PENDING_BYTES.set_function(lambda: self.held_bytes)
        for name, spec in specs.items():
            PENDING_COMPLETIONS.labels(spec.lane).set_function(partial(self.pending_rows.__getitem__, name))

    def admit(self, expected_bytes: int = 0) -> "Ticket":
        self.check_room(expected_bytes)
        return Ticket(self)

    def check_room(self, expected_bytes: int) -> None:
        """Refuses before the body is read wherever it can, so that refusals cost next to nothing."""
        self.check_not_draining()
        self.check_bytes(expected_bytes)
        if self.requests >= self._max_requests:
            raise _busy("requests")
        self.check_queue("cpu")

    def check_not_draining(self) -> None:
        if self.draining:
            raise UnavailableError("The server is shutting down. Nothing was scored; send the request again.")

    def check_bytes(self, wanted: int, already_held: int = 0) -> None:
        """Raise BusyError if these bytes do not fit. A request that is alone fits: waiting would not help."""
        others = self.held_bytes - already_held
        if others and others + wanted > self._max_bytes:
            raise _busy("bytes")

    def check_head(self, head: bytes, announced_bytes: int) -> None:
        """Refuse a large code request before decoding it, if the code queue is already full."""
        if announced_bytes > _SMALL_BODY_BYTES and self._is_full("sandbox") and asks_only_for_code(head):
            raise _busy("programs")

    def check_queue(self, executor: ExecutorName) -> None:
        if self._is_full(executor):
            raise _busy(self._specs[executor].rows_are)

    def _is_full(self, executor: ExecutorName) -> bool:
        rows = self.pending_rows[executor]
        wait_seconds = rows * self._seconds_per_row[executor] / self._specs[executor].slots
        return rows >= self._specs[executor].max_pending_rows or wait_seconds > self._max_wait_seconds

    def note_pace(self, executor: ExecutorName, rows: int, seconds: float) -> None:
        self._seconds_per_row[executor] += _SMOOTHING * (seconds / rows - self._seconds_per_row[executor])


class Ticket:
    """One request's share of the bounds, given back when it ends."""

    def __init__(self, admission: Admission) -> None:
        self._admission = admission
        self._bytes = 0
        self._rows: Counter[ExecutorName] = Counter()

    def hold_bytes(self, total: int) -> None:
        """Hold at least this many bytes in all."""
        if total > self._bytes:
            self._admission.check_bytes(total, self._bytes)
            self._admission.held_bytes += total - self._bytes
            self._bytes = total

    def hold_rows(self, rows: Mapping[ExecutorName, int]) -> None:
        for executor in rows:
            self._admission.check_queue(executor)
        for executor, count in rows.items():
            self.add_rows(executor, count)

    def add_rows(self, executor: ExecutorName, count: int) -> None:
        self._rows[executor] += count
        self._admission.pending_rows[executor] += count

    def finish_rows(self, executor: ExecutorName, rows: int, seconds: float = 0.0) -> None:
        self._rows[executor] -= rows
        self._admission.pending_rows[executor] -= rows
        self._admission.note_pace(executor, rows, seconds)

    def __enter__(self) -> Self:
        self._admission.requests += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._admission.requests -= 1
        self._admission.held_bytes -= self._bytes
        self._admission.pending_rows.subtract(self._rows)


def _busy(what: str) -> BusyError:
    return BusyError(f"The queue is full of {what}. Nothing was scored; retry, or add replicas.")


async def when_not_busy(attempt: Callable[[], Awaitable[T]], seconds: float) -> T:
    """Return what `attempt` does, trying again for this long while the queue is full."""
    clock = asyncio.get_running_loop().time
    give_up_at = clock() + seconds
    while True:
        try:
            return await attempt()
        except BusyError:
            if clock() >= give_up_at:
                raise
        await asyncio.sleep(random.uniform(*_POLL_SECONDS))
