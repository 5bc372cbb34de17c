"""Runs the app under uvicorn: bind, warm up, announce, serve, drain."""

import asyncio
import json
import socket
import time
from functools import partial
from types import FrameType

import uvicorn
import uvloop
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from reward_service.core.errors import SetupError
from reward_service.core.heap import settle_heap
from reward_service.core.logs import log
from reward_service.core.settings import current_settings, use_settings
from reward_service.core.version import version
from reward_service.engine.admission import Admission
from reward_service.engine.engine import Engine
from reward_service.engine.executors.capacity import open_file_limit
from reward_service.engine.executors.zygote import Zygote
from reward_service.sandbox.selection import why_code_cannot_run
from reward_service.server.access import token_in_force
from reward_service.server.app import create_app, server_engine
from reward_service.server.middleware import SINGLE_USE

# Longer than any client's or proxy's idle time, so that it is never we who close a connection being reused.
_KEEP_ALIVE_SECONDS = 650
_LAST_RESPONSES_SECONDS = 10
_BACKLOG = 4096
_FULL_PAUSE_SECONDS = 0.01


class _DrainingServer(uvicorn.Server):
    """uvicorn stops listening on a signal. This one keeps answering, with 503, until its work is done."""

    def __init__(self, config: uvicorn.Config, listener: socket.socket, admission: Admission) -> None:
        super().__init__(config)
        self._listener, self._admission = listener, admission
        self._leave_after = 0.0

    async def main_loop(self) -> None:
        accepting = asyncio.create_task(self._accept())
        try:
            await super().main_loop()
        finally:
            accepting.cancel()
            await asyncio.wait([accepting])
            self._listener.close()

    async def _accept(self) -> None:
        """Accept connections up to half the limit on open files. Further ones wait in the kernel's backlog.

        The event loop's own server accepts until no file is left, and then drops the connections.
        """
        loop, most = asyncio.get_running_loop(), open_file_limit() // 2
        self._listener.setblocking(False)
        opening: set[asyncio.Task[None]] = set()
        while True:
            while (count := len(self.server_state.connections) + len(opening)) >= most:
                await asyncio.sleep(_FULL_PAUSE_SECONDS)
            try:
                connection, _ = await loop.sock_accept(self._listener)
            except OSError:
                await asyncio.sleep(_FULL_PAUSE_SECONDS)
                continue
            # Idle connections that are kept alive must never fill the limit.
            task = asyncio.create_task(self._open(connection, single_use=count >= most // 2))
            opening.add(task)
            task.add_done_callback(opening.discard)

    async def _open(self, connection: socket.socket, single_use: bool) -> None:
        protocol = partial(HttpToolsProtocol, self.config, self.server_state, {SINGLE_USE: single_use})
        try:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await asyncio.get_running_loop().connect_accepted_socket(protocol, connection)
        except OSError:
            connection.close()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if self._admission.draining:
            self.config.timeout_graceful_shutdown = 0
            self.should_exit = True
        self._admission.draining = True
        self._leave_after = time.monotonic() + current_settings().drain_grace_seconds

    async def on_tick(self, counter: int) -> bool:
        drained = self._admission.draining and not self._admission.requests
        return await super().on_tick(counter) or (drained and time.monotonic() >= self._leave_after)


def run_server(host: str, port: int, zygote: Zygote) -> None:
    with use_settings(current_settings()):
        uvloop.run(_serve(host, port, zygote))


async def _serve(host: str, port: int, zygote: Zygote) -> None:
    engine = server_engine(current_settings(), zygote)
    config = uvicorn.Config(
        create_app(host, engine),
        http="httptools",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_LAST_RESPONSES_SECONDS,
    )
    with _listen(host, port) as listener:
        async with engine:
            settle_heap()
            _announce(host, listener.getsockname()[1], engine)
            await _DrainingServer(config, listener, engine.admission).serve(sockets=[])
    log.info("stopped")


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=_BACKLOG
        )
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Change --host or --port."
        ) from None


def _announce(host: str, port: int, engine: Engine) -> None:
    settings = current_settings()
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
    slots = {f"{executor.lane}_slots": executor.size for executor in engine.executors.values()}
    if cause := why_code_cannot_run():
        log.warning("this server cannot run code, and refuses code rewards", cause=cause)
    log.info("ready", url=url, version=version(), sandbox=settings.sandbox, **slots)
    # Only a generated token is shown, since nobody else knows it; and on stdout, apart from the log.
    if not settings.token and (token := token_in_force(settings, host)):
        body = json.dumps({"groups": [{"solution": "1/2", "completions": ["The answer is 0.5."]}]})
        print(f"This server needs the token kept in {settings.token_file}. Try:")
        print(f"  curl {url}/score -H 'Authorization: Bearer {token}' -d '{body}'", flush=True)
