"""A slot: the front process's connection to a worker, which runs one call at a time."""

import asyncio
import os
import pickle
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from reward_service.core.errors import SetupError
from reward_service.core.logs import request_id
from reward_service.engine.executors.cores import Lease
from reward_service.engine.executors.wire import AWAKE, GO_ON, LENGTH, WAIT, Asleep, frame, leading_spools
from reward_service.engine.metrics import WORKER_RESTARTS

T = TypeVar("T")

_START_ATTEMPTS = 3
_START_PAUSE_SECONDS = 0.05


class WorkerDiedError(Exception):
    """The worker died during a call, so the call may be to blame."""


class WorkerStartError(SetupError):
    """No worker could be started, so the call is not to blame."""


class _Connection(asyncio.Protocol):
    def __init__(self, raw: socket.socket) -> None:
        self._raw = raw
        self._received = bytearray()
        self._changed = asyncio.Event()
        self.alive = True

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._received += data
        if self._has_message():
            self._changed.set()

    def connection_lost(self, error: Exception | None) -> None:
        self.alive = False
        self._changed.set()

    def send(self, message: object, descriptors: list[int]) -> None:
        data = frame(message)
        # A transport cannot carry a descriptor. Between calls its buffer is empty, so this overtakes nothing.
        sent = socket.send_fds(self._raw, [data], descriptors) if descriptors else 0
        if sent < len(data):
            self.transport.write(data[sent:])

    async def receive(self) -> Any:
        while not self._has_message():
            if not self.alive:
                raise ConnectionResetError
            self._changed.clear()
            await self._changed.wait()
        end = LENGTH.size + LENGTH.unpack_from(self._received)[0]
        message, self._received = self._received, self._received[end:]
        return pickle.loads(memoryview(message)[LENGTH.size : end])

    def _has_message(self) -> bool:
        size = len(self._received) - LENGTH.size
        return size >= 0 and size >= LENGTH.unpack_from(self._received)[0]


class Slot:
    """Cancelling a call stops its work: a worker of the slot's own is killed, and a shared one hung up on."""

    # Set by the executor for as long as the slot is taken.
    lease: Lease

    def __init__(self, connect: Callable[[], socket.socket], lane: str) -> None:
        self._connect, self._lane = connect, lane
        self._worker: _Connection | None = None
        # None for a shared worker.
        self._pid: int | None = None

    async def open(self) -> None:
        for _ in range(_START_ATTEMPTS):
            with suppress(OSError):
                return await self._start()
            await asyncio.sleep(_START_PAUSE_SECONDS)
        raise WorkerStartError("A worker could not start. The lines above in the log say why.")

    async def _start(self) -> None:
        while True:
            try:
                raw = self._connect()
                break
            except BlockingIOError:
                # A shared worker has yet to take the connections before ours. If it never does, it dies.
                await asyncio.sleep(_START_PAUSE_SECONDS)
        raw.setblocking(False)
        _, worker = await asyncio.get_running_loop().create_unix_connection(
            lambda: _Connection(raw), sock=raw
        )
        try:
            self._pid, setup_error = await worker.receive()
            if setup_error:
                raise WorkerStartError(setup_error)
        except BaseException:
            worker.transport.abort()
            raise
        self._worker = worker

    async def call(self, function: Callable[..., T], *args: Any) -> T:
        """Return the worker's `function(*args)`. Spools must come first."""
        # The last call may have died in its sleep.
        await self.lease.wake()
        if self._worker and not self._worker.alive:
            self._note_death()
        if not self._worker:
            await self.open()
        assert self._worker
        descriptors = [spool.descriptor for spool in leading_spools(args)]
        try:
            self._worker.send((function, args[len(descriptors) :], request_id.get()), descriptors)
            result, error = await self._answer(self._worker)
        except OSError:
            self._note_death()
            raise WorkerDiedError from None
        except asyncio.CancelledError:
            if self._pid and self._worker and self._worker.alive:
                with suppress(ProcessLookupError):
                    os.kill(self._pid, signal.SIGKILL)
            self.close()
            raise
        if error:
            raise error
        return cast(T, result)

    async def _answer(self, worker: _Connection) -> Any:
        while True:
            message = await worker.receive()
            if isinstance(message, Asleep):
                self.lease.fall_asleep(message.held_bytes)
            elif message == AWAKE:
                if not self.lease.wake_if_room():
                    worker.transport.write(WAIT)
                    await self.lease.wake()
                worker.transport.write(GO_ON)
            else:
                return message

    def close(self) -> None:
        if self._worker:
            self._worker.transport.abort()
            self._worker = None

    def _note_death(self) -> None:
        WORKER_RESTARTS.labels(self._lane).inc()
        self.close()
