"""Sends idle slots to help with the tests of programs that are still running."""

import asyncio
import os
import time
from collections.abc import Callable, Container
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field

from reward_service.core.scheduling import use_scheduler
from reward_service.engine.execute import Progress, Share, execute_job
from reward_service.engine.executors.board import Board, BoardScheduler, HelpEnded
from reward_service.engine.executors.cores import Cores
from reward_service.engine.executors.slot import Slot, WorkerDiedError, WorkerStartError
from reward_service.engine.plan import RequestOptions
from reward_service.engine.spool import Spool

_TICK_SECONDS = 0.02
# A helper builds the program again, so it must save more than this and the owner's build took.
_LEAST_SAVING_SECONDS = 0.05
# After this a helper whose step no longer matters is killed, which costs its worker's warm state.
_GRACE_SECONDS = 0.2


@dataclass(eq=False)
class _RunningJob:
    spool: Spool
    board: Board
    arguments: tuple[RequestOptions, Share, Container[bytes]]
    started_at: float = field(default_factory=time.monotonic)
    helpers: set[asyncio.Task[None]] = field(default_factory=set)

    def saving(self) -> float:
        """Return the seconds of work that one more helper would take over, less its build."""
        claimed, total, began_at = self.board.progress()
        if not 0 < claimed < total or len(self.helpers) >= total - 1:
            return 0.0
        left = (total - claimed) * (time.monotonic() - began_at) * (len(self.helpers) + 1) / claimed
        return left / (len(self.helpers) + 2) - (began_at - self.started_at)


class Helpers:
    def __init__(
        self, cores: Cores, size: int, slot: Callable[[], AbstractAsyncContextManager[Slot]]
    ) -> None:
        self._cores, self._size, self._slot = cores, size, slot
        self._jobs: set[_RunningJob] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None

    async def execute(
        self, slot: Slot, spool: Spool, options: RequestOptions, share: Share, known: Container[bytes]
    ) -> Progress:
        """Run a job in this slot, with the help of any that fall idle meanwhile."""
        job = _RunningJob(spool, Board.create(), (options, share, known))
        with job.board.file:
            self._jobs.add(job)
            self._tick_later()
            try:
                return await slot.call(_execute_as_owner, spool, job.board.file, *job.arguments)
            finally:
                self._jobs.remove(job)
                for helper in job.helpers:
                    job.board.ask_helpers_to_leave()
                    asyncio.get_running_loop().call_later(_GRACE_SECONDS, helper.cancel)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _tick_later(self) -> None:
        if self._jobs and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)

    def _tick(self) -> None:
        self._timer = None
        self._tick_later()
        if self._cores.wanted:
            for helped in self._jobs:
                if helped.helpers:
                    helped.board.ask_helpers_to_leave()
            return
        for _ in range(self._cores.idle):
            jobs = [job for job in self._jobs if len(job.helpers) < self._size - 1]
            job = max(jobs, key=_RunningJob.saving, default=None)
            if job is None or job.saving() < _LEAST_SAVING_SECONDS:
                return
            helper = asyncio.create_task(self._help(job))
            for tasks in job.helpers, self._tasks:
                tasks.add(helper)
                helper.add_done_callback(tasks.discard)

    async def _help(self, job: _RunningJob) -> None:
        async with self._slot() as slot:
            if job not in self._jobs:
                return
            job.board.ask_helpers_to_leave(False)
            # The helper may outlast the job, whose descriptors could by then belong to another.
            with (
                suppress(OSError),
                Spool(os.dup(job.spool.descriptor)) as spool,
                Spool(os.dup(job.board.file.descriptor)) as board,
            ):
                try:
                    await slot.call(_execute_as_helper, spool, board, *job.arguments)
                except (WorkerDiedError, WorkerStartError):
                    Board(board).report_lost_helper()


def _execute_as_owner(
    spool: Spool, board: Spool, options: RequestOptions, share: Share, known: Container[bytes]
) -> Progress:
    with use_scheduler(BoardScheduler(Board(board), is_helper=False)):
        return execute_job(spool, options, share, known)


def _execute_as_helper(
    spool: Spool, board: Spool, options: RequestOptions, share: Share, known: Container[bytes]
) -> None:
    # The spool is emptied when its request ends, which a late helper meets as the end of the data.
    with suppress(HelpEnded, EOFError), use_scheduler(BoardScheduler(Board(board), is_helper=True)):
        execute_job(spool, options, share, known)
