"""One program's steps, in a file that its worker shares with helpers: who runs which, and what came of it.

The worker that owns the job and each helper claim the next step from a counter, and helpers post their
results. The owner then folds all results in step order, so the verdict is that of a serial run.
"""

import os
import pickle
import struct
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, TypeVar

from reward_service.core.scheduling import Scheduler, StopRule, current_scheduler
from reward_service.engine.executors.wire import LENGTH, frame
from reward_service.engine.spool import Spool

T = TypeVar("T")

# The workers write the first part under the file's lock, and the front process the two flags after it.
_PROGRESS = struct.Struct("<IId")
_HELPERS_LEAVE, _HELPER_LOST = _PROGRESS.size, _PROGRESS.size + 1
_HEADER_BYTES = _PROGRESS.size + 2
_POLL_SECONDS = 0.002
_POLLS_BEFORE_SLEEP = 10


class StepProgress(NamedTuple):
    claimed: int
    # 0 until the steps begin.
    total: int
    # By the monotonic clock, which all processes share.
    began_at: float


class Board:
    def __init__(self, file: Spool) -> None:
        self.file = file
        self._read_to = _HEADER_BYTES

    @classmethod
    def create(cls) -> "Board":
        board = cls(Spool())
        os.ftruncate(board.file.descriptor, _HEADER_BYTES)
        return board

    def progress(self) -> StepProgress:
        return StepProgress(*_PROGRESS.unpack(self.file.read((0, _PROGRESS.size))))

    def ask_helpers_to_leave(self, leave: bool = True) -> None:
        os.pwrite(self.file.descriptor, bytes([leave]), _HELPERS_LEAVE)

    def report_lost_helper(self) -> None:
        os.pwrite(self.file.descriptor, b"\1", _HELPER_LOST)

    def is_set(self, flag: int) -> bool:
        return self.file.read((flag, 1)) != b"\0"

    def begin(self, count: int) -> None:
        os.pwrite(self.file.descriptor, _PROGRESS.pack(0, count, time.monotonic()), 0)

    def claim(self, all_that_are_left: bool = False) -> int | None:
        """Return the index of the next step, which is then the caller's to run, or None if none is left."""
        with self.file.locked():
            claimed, total, began_at = self.progress()
            after = total if all_that_are_left else min(claimed + 1, total)
            os.pwrite(self.file.descriptor, _PROGRESS.pack(after, total, began_at), 0)
        return claimed if claimed < total else None

    def post(self, index: int, result: object) -> None:
        self.file.append(frame((index, result)))

    def new_results(self) -> dict[int, Any]:
        """Return what has been posted since the last call, by step."""
        if not (unread := self.file.size - self._read_to):
            return {}
        posted = memoryview(self.file.read((self._read_to, unread)))
        results = {}
        while len(posted) >= LENGTH.size and (end := LENGTH.size + LENGTH.unpack_from(posted)[0]) <= len(
            posted
        ):
            index, results[index] = pickle.loads(posted[LENGTH.size : end])
            posted = posted[end:]
            self._read_to += end
        return results


class HelpEnded(BaseException):
    """Unwinds a helper's reward function, whose score only the owner can give."""


class BoardScheduler(Scheduler):
    """Runs a job's first series of steps from a board. Owner and helpers get there by the same calls."""

    def __init__(self, board: Board, *, is_helper: bool) -> None:
        self._board, self._is_helper = board, is_helper
        self._worker = current_scheduler()
        self._used = False

    def give_up_core(self, held_bytes: int) -> None:
        self._worker.give_up_core(held_bytes)

    def take_back_core(self, paused: Callable[[], AbstractContextManager[object]] = nullcontext) -> None:
        self._worker.take_back_core(paused)

    def run_steps(self, count: int, step: Callable[[int], T], new_rule: Callable[[], StopRule[T]]) -> list[T]:
        if self._used or count == 1:
            return super().run_steps(count, step, new_rule)
        self._used = True
        if self._is_helper:
            try:
                self._work(step, new_rule())
            except Exception:
                self._board.report_lost_helper()
            raise HelpEnded
        self._board.begin(count)
        results = self._work(step, new_rule())
        return super().run_steps(count, lambda index: self._result(index, results, step), new_rule)

    def _work(self, step: Callable[[int], T], ends_run: StopRule[T]) -> dict[int, T]:
        """Run steps until none is left that could matter. Return the results seen so far, whoever's."""
        results: dict[int, T] = {}
        own: dict[int, T] = {}
        while not (self._is_helper and self._board.is_set(_HELPERS_LEAVE)):
            results |= (new := own | self._board.new_results())
            # A serial run would end at these steps or before, and all unclaimed ones come after them.
            if any(map(ends_run, new.values())):
                self._board.claim(all_that_are_left=True)
            if (index := self._board.claim()) is None:
                break
            if self._is_helper:
                self._board.post(index, step(index))
            else:
                own = {index: step(index)}
        return results

    def _result(self, index: int, results: dict[int, T], step: Callable[[int], T]) -> T:
        """Return a step's result: a helper's once it is there, or our own if a helper was lost."""
        polls = 0
        while index not in results and not self._board.is_set(_HELPER_LOST):
            if new := self._board.new_results():
                results |= new
                continue
            if (polls := polls + 1) == _POLLS_BEFORE_SLEEP:
                self.give_up_core(0)
            time.sleep(_POLL_SECONDS)
        self.take_back_core()
        return results[index] if index in results else step(index)
