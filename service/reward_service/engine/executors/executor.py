"""The table of executors. An executor is a set of slots, which requests get in the order they asked."""

import asyncio
from collections.abc import AsyncIterator, Callable, Container
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from reward_service.core.contract import Score
from reward_service.core.reasons import Reason
from reward_service.core.registry import ExecutorName
from reward_service.core.settings import Settings
from reward_service.engine.execute import Progress, Share, execute_async_job, execute_job
from reward_service.engine.executors.capacity import code_slots, open_file_limit, usable_cores, usable_memory
from reward_service.engine.executors.cores import Cores, Lease
from reward_service.engine.executors.slot import Slot
from reward_service.engine.executors.work_sharing import Helpers
from reward_service.engine.executors.zygote import SharedWorker, Zygote
from reward_service.engine.metrics import SLOT_BUSY_SECONDS, SLOTS, SLOTS_BUSY, WORKER_RESTARTS
from reward_service.engine.plan import RequestOptions
from reward_service.engine.spool import Spool
from reward_service.sandbox.interface import Limits

# Sleepers may use this share of the memory that running programs leave. Each has a worker of its own.
_SLEEPERS_SHARE_OF_MEMORY = 0.5
_MAX_SLEEPERS = 256
_OPEN_FILES_PER_SLEEPER = 16
_KEEP_SPARE_SLOTS_SECONDS = 30


class ExecutorSpec(NamedTuple):
    # Its label in metrics and logs.
    lane: str
    slots: int
    max_pending_rows: int
    # What the rows are called when the queue is full.
    rows_are: str
    # The score of a row whose worker died under it twice.
    second_death: Score
    execute: Callable[..., Any] = execute_job
    # Whether all slots share one worker, as they can where the work is waiting.
    shared: bool = False
    # Whether its jobs take help from idle slots, and lend out their core while they sleep.
    runs_programs: bool = False


def executor_specs(settings: Settings) -> dict[ExecutorName, ExecutorSpec]:
    is_remote = settings.sandbox != "local"
    sandbox_slots = settings.provider_slots if is_remote else settings.code_slots or code_slots()
    # No program can reach its worker, and any row in a shared worker may have killed it.
    our_fault = Score.null(Reason.INTERNAL_ERROR)
    return {
        "cpu": ExecutorSpec(
            lane="text",
            slots=settings.workers or usable_cores(),
            max_pending_rows=settings.max_pending_completions,
            rows_are="completions",
            second_death=Score(0.0, Reason.TOO_EXPENSIVE),
        ),
        "sandbox": ExecutorSpec(
            lane="code",
            slots=sandbox_slots,
            max_pending_rows=settings.max_pending_programs_per_slot * sandbox_slots,
            rows_are="programs",
            second_death=our_fault,
            shared=is_remote,
            runs_programs=not is_remote,
        ),
        "network": ExecutorSpec(
            lane="network",
            slots=settings.network_slots,
            max_pending_rows=settings.max_pending_completions,
            rows_are="completions that wait for the network",
            second_death=our_fault,
            execute=execute_async_job,
            shared=True,
        ),
    }


class Executor:
    def __init__(self, spec: ExecutorSpec, zygote: Zygote) -> None:
        self.spec, self.lane, self.size = spec, spec.lane, spec.slots
        self._shared_worker = SharedWorker(zygote) if spec.shared else None
        self._connect = self._shared_worker.connect if self._shared_worker else zygote.fork_worker
        self._cores = _cores_for_programs(self.size) if spec.runs_programs else Cores(self.size)
        self._helpers = (
            Helpers(self._cores, self.size, self.slot) if spec.runs_programs and self.size > 1 else None
        )
        self._idle = [Slot(self._connect, self.lane) for _ in range(self.size)]
        self._taken: set[Slot] = set()
        self._trim_timer: asyncio.TimerHandle | None = None
        SLOTS.labels(self.lane).set(self.size)
        SLOTS_BUSY.labels(self.lane).set_function(lambda: self.size - self._cores.idle)
        self._busy_seconds = SLOT_BUSY_SECONDS.labels(self.lane)
        self._counted_seconds = 0.0
        WORKER_RESTARTS.labels(self.lane)

    async def open(self) -> None:
        """Start the workers. A shared one starts with its first call, since many servers never need it."""
        if not self._shared_worker:
            await asyncio.gather(*(slot.open() for slot in self._idle))

    async def close(self) -> None:
        if self._helpers:
            await self._helpers.close()
        for slot in (*self._idle, *self._taken):
            slot.close()
        if self._shared_worker:
            await asyncio.to_thread(self._shared_worker.close)

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[Slot]:
        await self._cores.take()
        # The last one used, whose caches are warmest. There is none only while others sleep.
        slot = self._idle.pop() if self._idle else Slot(self._connect, self.lane)
        slot.lease = Lease(self._cores)
        self._taken.add(slot)
        try:
            yield slot
        finally:
            self._taken.remove(slot)
            self._idle.append(slot)
            slot.lease.end()
            self.count_busy_time()
            if len(self._idle) > self.size:
                if self._trim_timer:
                    self._trim_timer.cancel()
                self._trim_timer = asyncio.get_running_loop().call_later(
                    _KEEP_SPARE_SLOTS_SECONDS, self._trim
                )

    async def execute(
        self, slot: Slot, spool: Spool, options: RequestOptions, share: Share, known: Container[bytes]
    ) -> Progress:
        if self._helpers:
            return await self._helpers.execute(slot, spool, options, share, known)
        progress: Progress = await slot.call(self.spec.execute, spool, options, share, known)
        return progress

    def count_busy_time(self) -> None:
        """Update the metric of busy time. Call it before a scrape too, or a long task shows as a spike."""
        before, self._counted_seconds = self._counted_seconds, self._cores.busy_seconds()
        self._busy_seconds.inc(self._counted_seconds - before)

    def _trim(self) -> None:
        while len(self._idle) > self.size:
            self._idle.pop(0).close()


def _cores_for_programs(count: int) -> Cores:
    spare_bytes = int(_SLEEPERS_SHARE_OF_MEMORY * (usable_memory() - count * Limits().memory_bytes))
    return Cores(count, spare_bytes, min(_MAX_SLEEPERS, open_file_limit() // _OPEN_FILES_PER_SLEEPER))
