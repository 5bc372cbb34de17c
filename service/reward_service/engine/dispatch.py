"""Hands one request's jobs to the executors, and collects what comes back."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Mapping

from reward_service.core.contract import Score
from reward_service.core.errors import RewardServiceError
from reward_service.core.logs import error_fields, log
from reward_service.core.reasons import Reason
from reward_service.core.registry import ExecutorName
from reward_service.core.settings import current_settings
from reward_service.engine.admission import Ticket
from reward_service.engine.cache import Computation, VerdictCache
from reward_service.engine.execute import TIME_SLICE_SECONDS, CachedVerdict, Share, fill_job
from reward_service.engine.executors.executor import Executor
from reward_service.engine.executors.slot import Slot, WorkerDiedError, WorkerStartError
from reward_service.engine.metrics import count_measures
from reward_service.engine.plan import Job, Plan
from reward_service.engine.spool import Spool


class Dispatch:
    def __init__(
        self,
        executors: Mapping[ExecutorName, Executor],
        spool: Spool,
        plan: Plan,
        cache: VerdictCache,
        ticket: Ticket,
    ) -> None:
        self._executors = executors
        self._spool, self._plan, self._cache, self._ticket = spool, plan, cache, ticket
        # The cache keeps only brief details.
        self._reads_cache = plan.options.details is not True
        self._tasks = asyncio.TaskGroup()
        self._queues: dict[Executor, deque[Job]] = {}
        # At most one task of a request waits for each executor, so that requests take turns.
        self._waiters: dict[Executor, asyncio.Task[None]] = {}
        self._computations: set[Computation] = set()
        # The verdicts that no job of this request gave.
        self.known: dict[bytes, CachedVerdict] = {}
        self.results: list[list[bytes]] = [[] for _ in plan.layouts]
        self.seconds_by_reward: dict[str, float] = {}

    @property
    def is_worth_finishing(self) -> bool:
        """Whether it has slow work whose verdicts a retry would find."""
        return self._reads_cache and any(job.keys and job.executor != "cpu" for job in self._plan.jobs)

    @property
    def is_joined(self) -> bool:
        """Whether another request waits for one of its jobs."""
        return any(computation.joiners for computation in self._computations)

    async def run(self) -> None:
        """Run the jobs. It may be cancelled at any time: what is in `results` by then stands."""
        if self._reads_cache:
            self.known = await self._cache.get_many([key for job in self._plan.jobs for key in job.keys])
        rows: Counter[ExecutorName] = Counter()
        # The longest first, so that no long job starts when the other slots are about to fall idle.
        for job in sorted(self._plan.jobs, key=lambda job: -job.size):
            if not self._is_known(job):
                self._queues.setdefault(self._executors[job.executor], deque()).append(job)
                rows[job.executor] += len(job.todo)
        self._ticket.hold_rows(rows)
        try:
            async with self._tasks:
                for executor in self._queues:
                    self._update_waiter(executor)
        except* RewardServiceError as refusals:
            raise refusals.exceptions[0] from None

    def drop_queued_jobs(self) -> None:
        for executor, queue in self._queues.items():
            queue.clear()
            self._update_waiter(executor)

    def _is_known(self, job: Job) -> bool:
        return job.all_keyed and all(key in self.known for key in job.keys)

    def _update_waiter(self, executor: Executor) -> None:
        """Have a task wait for a slot while there is a job for it, and none otherwise."""
        if self._queues[executor] and executor not in self._waiters:
            self._waiters[executor] = self._tasks.create_task(self._take_turn(executor))
        elif not self._queues[executor] and executor in self._waiters:
            self._waiters.pop(executor).cancel()

    async def _take_turn(self, executor: Executor) -> None:
        queue = self._queues[executor]
        async with executor.slot() as slot:
            del self._waiters[executor]
            # Quick jobs follow each other in one turn, since this worker has their problem prepared.
            turn_ends = time.perf_counter() + TIME_SLICE_SECONDS
            while queue:
                job = queue.popleft()
                self._update_waiter(executor)
                if not self._share_with_others(executor, job):
                    await self._run_timed(executor, slot, job)
                # Only after a job, which has left a waiter for the rest of the queue.
                if time.perf_counter() >= turn_ends:
                    break

    def _share_with_others(self, executor: Executor, job: Job) -> bool:
        """Return whether another request has done this slow job since we asked the cache, or is doing it."""
        if job.executor == "cpu" or not (self._reads_cache and job.all_keyed):
            return False
        self.known |= self._cache.get_from_memory(job.keys)
        if self._is_known(job):
            self._ticket.finish_rows(job.executor, len(job.todo))
            return True
        if other := self._cache.being_computed([key for key in job.keys if key not in self.known]):
            self._tasks.create_task(self._join(executor, job, other))
        return other is not None

    async def _join(self, executor: Executor, job: Job, other: Computation) -> None:
        self.known |= await other.join()
        if self._is_known(job):
            self._ticket.finish_rows(job.executor, len(job.todo))
        else:
            self._queues[executor].appendleft(job)
            self._update_waiter(executor)

    async def _run_timed(self, executor: Executor, slot: Slot, job: Job) -> None:
        started = time.perf_counter() - slot.lease.asleep_seconds
        with self._cache.computing(job.keys if job.executor != "cpu" else ()) as computation:
            self._computations.add(computation)
            done = await self._run_job(executor, slot, job, computation.verdicts)
            self._computations.remove(computation)
        self._ticket.finish_rows(
            job.executor, done, time.perf_counter() - slot.lease.asleep_seconds - started
        )
        if rest := job.todo[done:]:
            # It outlasted its time slice, so its halves go to more workers.
            halves = rest[len(rest) // 2 :], rest[: len(rest) // 2]
            self._queues[executor].extendleft(job._replace(todo=half) for half in halves if half)
            self._update_waiter(executor)

    async def _run_job(
        self, executor: Executor, slot: Slot, job: Job, verdicts: dict[bytes, CachedVerdict]
    ) -> int:
        """Return how many of the job's rows are settled, and add their verdicts to `verdicts`."""
        known = self.known.keys() & job.keys

        async def attempt(share: Share) -> int:
            try:
                async with asyncio.timeout(current_settings().task_seconds):
                    progress = await executor.execute(slot, self._spool, self._plan.options, share, known)
            except TimeoutError:
                log.error("a job outlasted REWARD_TASK_SECONDS", lane=executor.lane)
                return len(share.rows)
            except (WorkerStartError, OSError) as error:
                log.error("a job found no worker", lane=executor.lane, **error_fields(error))
                self._fill(job, share, Score.null(Reason.INTERNAL_ERROR))
                return len(share.rows)
            self.results[job.part].append(progress.cells)
            verdicts.update(progress.verdicts)
            for reward, seconds in progress.seconds_by_reward.items():
                self.seconds_by_reward[reward] = self.seconds_by_reward.get(reward, 0.0) + seconds
            count_measures(progress.measures)
            for rows, keys in progress.referrals:
                self._refer(Job("network", rows, range(1), keys, bool(keys), job.part, 0))
            return progress.rows_done

        whole = Share(job.rows, job.todo)
        try:
            return await attempt(whole)
        except WorkerDiedError:
            log.warning("a worker died; retrying its rows one by one", lane=executor.lane)
        # A reward at a time too, so that one which kills its worker costs the row no other verdict.
        for alone in whole.cell_by_cell(self._spool):
            try:
                # The same slot, whose worker is new: another's might have been killed with the first.
                await attempt(alone)
            except WorkerDiedError:
                self._fill(job, alone, executor.spec.second_death)
        return len(job.todo)

    def _refer(self, job: Job) -> None:
        executor = self._executors[job.executor]
        self._ticket.add_rows(job.executor, 1)
        self._queues.setdefault(executor, deque()).append(job)
        self._update_waiter(executor)

    def _fill(self, job: Job, share: Share, score: Score) -> None:
        self.results[job.part].append(fill_job(self._spool, share, score))
