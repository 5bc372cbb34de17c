"""Who may compute now. Work that sleeps lends out its core, as far as spare memory allows."""

import asyncio
import time
from collections import deque

from reward_service.sandbox.interface import Limits

# What one more running program may come to hold, and what a sleeper's worker holds beside its program.
_RUNNING_BYTES = Limits().memory_bytes
_WORKER_BYTES = 96 << 20


class Cores:
    def __init__(self, count: int, spare_bytes: int = 0, max_sleepers: int = 0) -> None:
        """`spare_bytes` is the memory beyond what `count` running programs may take."""
        self._running = 0
        self._count, self._spare_bytes, self._max_sleepers = count, spare_bytes, max_sleepers
        self._sleepers = 0
        self._busy_seconds, self._counted_until = 0.0, time.perf_counter()
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._waking: deque[asyncio.Future[None]] = deque()

    @property
    def idle(self) -> int:
        return max(0, self._count - self._running)

    @property
    def wanted(self) -> bool:
        return any(not waiter.done() for waiter in (*self._waking, *self._waiting))

    def busy_seconds(self) -> float:
        """Return how long cores have been in use so far, summed over them."""
        self._add_running(0)
        return self._busy_seconds

    async def take(self) -> None:
        """Return once a core is the caller's. Callers get one in the order they asked."""
        if self.idle:
            self._add_running(1)
        else:
            await self._wait(self._waiting)

    def release(self) -> None:
        self._add_running(-1)
        self._grant()

    def fall_asleep(self, held_bytes: int) -> bool:
        """Release the caller's core if its memory fits beside another program's. Return whether it does."""
        if self._sleepers >= self._max_sleepers or held_bytes + _WORKER_BYTES > self._free_bytes():
            return False
        self._sleepers += 1
        self._spare_bytes -= held_bytes + _WORKER_BYTES
        self.release()
        return True

    def wake_if_room(self) -> bool:
        """Wake a sleeper if there is memory for it, and return whether there is.

        It does not wait for a core, which could hold it past its task's limit.
        """
        if has_room := self._has_room():
            self._add_running(1)
        return has_room

    async def wake(self) -> None:
        if not self.wake_if_room():
            await self._wait(self._waking)

    def forget_sleeper(self, held_bytes: int) -> None:
        self._sleepers -= 1
        self._spare_bytes += held_bytes + _WORKER_BYTES
        self._grant()

    def _add_running(self, change: int) -> None:
        before, self._counted_until = self._counted_until, time.perf_counter()
        self._busy_seconds += (self._count - self.idle) * (self._counted_until - before)
        self._running += change

    def _free_bytes(self) -> int:
        return self._spare_bytes - max(0, self._running - self._count) * _RUNNING_BYTES

    def _has_room(self) -> bool:
        return self.idle > 0 or self._free_bytes() >= _RUNNING_BYTES

    async def _wait(self, queue: deque[asyncio.Future[None]]) -> None:
        queue.append(turn := asyncio.get_running_loop().create_future())
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()
            raise

    def _grant(self) -> None:
        while (self._waking and self._has_room()) or (self._waiting and self.idle):
            turn = (self._waking or self._waiting).popleft()
            if not turn.done():
                self._add_running(1)
                turn.set_result(None)


class Lease:
    """One slot's hold on a core, which the slot gives up while its work sleeps."""

    def __init__(self, cores: Cores) -> None:
        self._cores = cores
        self._asleep_with: int | None = None
        self._fell_asleep_at = 0.0
        self.asleep_seconds = 0.0

    def fall_asleep(self, held_bytes: int) -> None:
        if self._asleep_with is None and self._cores.fall_asleep(held_bytes):
            self._asleep_with, self._fell_asleep_at = held_bytes, time.perf_counter()

    def wake_if_room(self) -> bool:
        if self._asleep_with is not None and self._cores.wake_if_room():
            self._end_sleep()
        return self._asleep_with is None

    async def wake(self) -> None:
        if self._asleep_with is not None:
            await self._cores.wake()
            self._end_sleep()

    def end(self) -> None:
        if self._asleep_with is None:
            self._cores.release()
        else:
            self._end_sleep()

    def _end_sleep(self) -> None:
        assert self._asleep_with is not None
        self._cores.forget_sleeper(self._asleep_with)
        self._asleep_with = None
        self.asleep_seconds += time.perf_counter() - self._fell_asleep_at
