"""Starts VMs within a provider's quota and pace, and sees that each is stopped."""

import asyncio
import math
import os
import time
import uuid
from dataclasses import dataclass, field
from typing import Protocol

import tenacity

from reward_service.core.errors import SetupError
from reward_service.core.logs import log
from reward_service.core.settings import current_settings
from reward_service.sandbox.remote.calls import BACKOFF, bounded, error_text, status_of, with_retries

LABEL_KEY = "reward-service"
# The longest that E2B's smallest plan allows. A VM that expires while in use is replaced.
_MAX_LIFETIME_SECONDS = 3600
_STOP_CALL_SECONDS = 5
_STOP_SECONDS = 20
_START_GRACE_SECONDS = 5


class Vm(Protocol):
    async def execute(self, command: str) -> str:
        """The stdout of a shell command, run as root. Raises unless it exits 0. It may run twice."""

    async def upload(self, path: str, content: bytes) -> None: ...

    async def stop(self) -> None:
        """Succeeds if the VM is already gone."""


class Cloud(Protocol):
    """All that a new VM provider has to supply."""

    name: str
    key_variable: str
    image_variable: str

    async def start(self, label: str, lifetime_seconds: int) -> Vm: ...

    async def stop_labelled(self, label: str) -> None: ...


def read_key(cloud: Cloud) -> str:
    key = os.environ.get(cloud.key_variable, "").strip()
    # Checked here, because an HTTP client's complaint about the header would quote the key.
    if not (key and key.isascii() and key.isprintable()):
        raise SetupError(f"{cloud.name} needs a key: set {cloud.key_variable} to it, and to nothing else.")
    return key


@dataclass(eq=False)
class VmLease:
    """A claim on one VM. It is made before the VM is asked for, so that no VM is ever without an owner."""

    label: str = field(default_factory=lambda: str(uuid.uuid4()))
    starts: list[asyncio.Task[Vm]] = field(default_factory=list)


class Fleet:
    """Used only on the call loop's thread."""

    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._quota = asyncio.Semaphore(current_settings().provider_slots)
        self._turn = asyncio.Lock()
        self._next_start = 0.0
        self._leases: set[VmLease] = set()
        self._stops: set[asyncio.Task[None]] = set()
        self._starts: set[asyncio.Task[Vm]] = set()
        self._closed = False

    async def start(self, lease: VmLease) -> Vm:
        await self._quota.acquire()
        self._leases.add(lease)
        return await with_retries(lambda: self._start_in_turn(lease))

    def release(self, lease: VmLease) -> None:
        """Stop the VM in the background. It counts against the quota until it is gone."""
        if lease in self._leases:
            self._leases.remove(lease)
            stop = asyncio.create_task(self._stop(lease))
            self._stops.add(stop)
            stop.add_done_callback(self._stops.discard)

    async def close(self) -> None:
        self._closed = True
        for lease in list(self._leases):
            self.release(lease)
        if self._starts:
            for hung in (await asyncio.wait(self._starts, timeout=_START_GRACE_SECONDS))[1]:
                hung.cancel()
        await asyncio.gather(*self._stops)

    async def _start_in_turn(self, lease: VmLease) -> Vm:
        settings = current_settings()
        async with self._turn:
            await asyncio.sleep(self._next_start - time.monotonic())
            self._next_start = time.monotonic() + 1 / settings.provider_starts_per_second
        if self._closed:
            raise asyncio.CancelledError
        lifetime_seconds = min(math.ceil(settings.deadline_seconds), _MAX_LIFETIME_SECONDS)
        start = asyncio.create_task(bounded(self._cloud.start(lease.label, lifetime_seconds)))
        lease.starts.append(start)
        self._starts.add(start)
        start.add_done_callback(self._starts.discard)
        # The provider goes on starting the VM even if we hang up, and only its response says what to stop.
        return await asyncio.shield(start)

    async def _stop(self, lease: VmLease) -> None:
        try:
            outcomes = await asyncio.gather(*lease.starts, return_exceptions=True)
            again = tenacity.AsyncRetrying(
                wait=BACKOFF, stop=tenacity.stop_before_delay(_STOP_SECONDS), reraise=True
            )
            await again(self._stop_once, lease.label, outcomes)
        except Exception as error:
            log.warning(
                "vm_left_to_expire", provider=self._cloud.name, label=lease.label, error=error_text(error)
            )
        finally:
            self._quota.release()

    async def _stop_once(self, label: str, outcomes: list[Vm | BaseException]) -> None:
        async with asyncio.timeout(_STOP_CALL_SECONDS):
            for outcome in reversed(outcomes):
                if not isinstance(outcome, BaseException):
                    await outcome.stop()
                elif not 400 <= (status_of(outcome) or 0) < 500:
                    # Not a refusal: the VM may have started although its response was lost.
                    await self._cloud.stop_labelled(label)
                    return
