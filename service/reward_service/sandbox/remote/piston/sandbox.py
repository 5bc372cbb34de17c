"""Spreads runs over the Piston servers, and around those that fail."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import httpx

from reward_service.core.errors import SetupError
from reward_service.core.logs import log
from reward_service.core.settings import current_settings
from reward_service.sandbox.interface import (
    Ending,
    Executable,
    Input,
    Limits,
    Party,
    Program,
    ProviderError,
    Run,
    UnsupportedError,
)
from reward_service.sandbox.languages import LANGUAGES
from reward_service.sandbox.remote.calls import AbandonedError, CallLoop, retried
from reward_service.sandbox.remote.piston.server import PistonServer, RemoteBuild
from reward_service.sandbox.remote.piston.wire import PistonRun, TamperedError
from reward_service.sandbox.remote.toolchain import with_cause

T = TypeVar("T")

_CONNECT_SECONDS = 10
_REST_SECONDS = 30
# A program can pass its sleep off as waits for a core. Past this share of a task they are charged after all,
# or it could outlast the task and earn a null.
_FREE_WAIT_SHARE_OF_TASK = 0.15


@dataclass
class _Place:
    server: PistonServer
    running: int = 0
    last_used: float = 0
    rests_until: float = 0


@dataclass
class _PistonExecutable:
    sandbox: "PistonSandbox"
    built: RemoteBuild
    free_wait_seconds: float

    def run(self, given: Input, limits: Limits) -> Run:
        run, waited_seconds, _ = self.sandbox.run(self.built, given, limits)
        charged_seconds = max(waited_seconds - self.free_wait_seconds, 0)
        self.free_wait_seconds -= waited_seconds - charged_seconds
        return with_cause(run._replace(wall_seconds=run.wall_seconds + charged_seconds), self.built.program)


def parse_endpoints(text: str | None) -> list[httpx.URL]:
    try:
        urls = [httpx.URL(word) for word in (text or "").replace(",", " ").split()]
    except httpx.InvalidURL:
        urls = []
    if not urls or not all(url.scheme in ("http", "https") and url.host for url in urls):
        raise SetupError(
            "Set REWARD_PISTON_ENDPOINTS to the URLs of your Piston servers, such as "
            "http://piston-1:2000,http://piston-2:2000."
        )
    return urls


class PistonSandbox:
    """For any number of threads."""

    joins_programs = False

    def __init__(self, urls: Sequence[httpx.URL]) -> None:
        self._loop = CallLoop()
        self._client = httpx.AsyncClient(
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS), limits=httpx.Limits(max_connections=None)
        )
        self._places = [_Place(PistonServer(url, self._loop, self._client)) for url in urls]
        self._lock = threading.Lock()

    @contextmanager
    def load(self, program: Program) -> Iterator[Executable]:
        LANGUAGES[program.language].require_on("Piston")
        built = self._on_any(lambda server: server.build(program))
        yield _PistonExecutable(self, built, _FREE_WAIT_SHARE_OF_TASK * current_settings().task_seconds)

    def run(self, built: RemoteBuild, given: Input, limits: Limits) -> PistonRun:
        began = time.monotonic()
        try:
            return self._on_any(lambda server: server.run(built, given, limits))
        except TamperedError:
            # Piston can lose the end of an output once, but only the program breaks the report every time.
            seconds = time.monotonic() - began
            run = Run(Ending.EXITED, -signal.SIGKILL, b"", b"The program broke its launcher.", 0, seconds)
            return PistonRun(run, 0)

    def run_together(self, parties: Sequence[Party]) -> list[Run]:
        raise UnsupportedError(
            "Piston runs one program at a time, so it cannot judge Communication tasks. "
            "Set REWARD_SANDBOX to local, e2b or morph."
        )

    def check(self) -> None:
        """One server is enough to start with. The others are tried again when they have rested."""
        faults = []
        for place in self._places:
            try:
                retried(partial(self._on, place, PistonServer.check))
            except UnsupportedError as error:
                raise SetupError(str(error)) from None
            except ProviderError as error:
                faults.append(str(error))
        if len(faults) == len(self._places):
            raise SetupError(f"{'; '.join(faults)}. Check REWARD_PISTON_ENDPOINTS.")
        for fault in faults:
            log.warning("piston_server_down", error=fault)

    def close(self) -> None:
        self._loop.close(self._client.aclose)

    def _on_any(self, work: Callable[[PistonServer], T]) -> T:
        # Enough attempts to get past every server that is down.
        return retried(lambda: self._on(self._choose(), work), extra_attempts=len(self._places) - 1)

    def _choose(self) -> _Place:
        with self._lock:
            now = time.monotonic()
            place = min(self._places, key=lambda it: (max(it.rests_until, now), it.running, it.last_used))
            place.last_used = now
            return place

    def _on(self, place: _Place, work: Callable[[PistonServer], T]) -> T:
        with self._lock:
            place.running += 1
        try:
            return work(place.server)
        except (AbandonedError, TamperedError):
            raise
        except ProviderError as error:
            place.rests_until = time.monotonic() + _REST_SECONDS
            raise ProviderError(f"{place.server.name}: {error}") from error
        finally:
            with self._lock:
                place.running -= 1
