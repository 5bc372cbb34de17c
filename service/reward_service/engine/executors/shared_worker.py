"""A worker that serves many slots at once: async calls on its event loop, and others in threads."""

import asyncio
import contextvars
import inspect
import math
import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from reward_service.core.settings import current_settings
from reward_service.engine.executors.wire import WorkerCall, frame, receive_call
from reward_service.sandbox.interface import cancelled

_HEARTBEAT_SECONDS = 1


def serve_shared(control: socket.socket) -> None:
    """Serve each connection that arrives on `control`, until the front process closes that."""
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(current_settings().network_slots))
    threads = ThreadPoolExecutor(current_settings().provider_slots)
    # Not `asyncio.run`, which would wait for calls that ignore their cancellation.
    loop.run_until_complete(_accept(control, threads))
    signal.alarm(0)


async def _accept(control: socket.socket, threads: ThreadPoolExecutor) -> None:
    tasks = {asyncio.create_task(_die_if_blocked())}
    while True:
        await _readable(control)
        descriptors = socket.recv_fds(control, 1, 1)[1]
        if not descriptors:
            return
        os.set_inheritable(descriptors[0], False)
        task = asyncio.create_task(_serve(socket.socket(fileno=descriptors[0]), threads))
        tasks.add(task)
        task.add_done_callback(tasks.discard)


async def _die_if_blocked() -> None:
    """Have an alarm kill this worker if its event loop is blocked, since no hang-up could reach it."""
    while True:
        signal.alarm(math.ceil(current_settings().task_seconds) + _HEARTBEAT_SECONDS)
        await asyncio.sleep(_HEARTBEAT_SECONDS)


async def _serve(front: socket.socket, threads: ThreadPoolExecutor) -> None:
    with front, suppress(ConnectionError):
        front.setblocking(True)
        front.sendall(frame((None, None)))
        while True:
            await _readable(front)
            if not (call := receive_call(front)):
                return
            stop = threading.Event()
            cancelled.set(stop)
            work: asyncio.Future[Any] = _start(call, threads)
            # The front process sends nothing during a call, so this is its hang-up.
            hang_up = asyncio.create_task(_readable(front))
            await asyncio.wait([work, hang_up], return_when=asyncio.FIRST_COMPLETED)
            hang_up.cancel()
            await asyncio.wait([hang_up])
            if not work.done():
                stop.set()
                if isinstance(work, asyncio.Task):
                    work.cancel()
                return
            front.sendall(work.result())


def _start(call: WorkerCall, threads: ThreadPoolExecutor) -> "asyncio.Future[bytes]":
    if inspect.iscoroutinefunction(call.function):
        return asyncio.create_task(call.run_async())
    return asyncio.wrap_future(threads.submit(contextvars.copy_context().run, call.run))


async def _readable(connection: socket.socket) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(connection)
