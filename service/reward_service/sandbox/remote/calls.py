"""Calls to a provider: bounded in time, backed off on rate limits, and dropped once nobody waits."""

import asyncio
import concurrent.futures
import threading
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

import tenacity

from reward_service.core.settings import current_settings
from reward_service.sandbox.interface import ProviderError, cancelled

T = TypeVar("T")

BACKOFF = tenacity.wait_random_exponential(multiplier=0.25, max=8)
_ATTEMPTS = 3
_RATE_LIMITED = (429, 503)
_POLL_SECONDS = 0.05
_MESSAGE_CHARS = 400


class AbandonedError(ProviderError):
    """The request was cancelled or the service is stopping, so there is no point in trying again."""


class StatusError(Exception):
    """An HTTP error, spelled as both SDKs spell theirs."""

    def __init__(self, status_code: int, message: str) -> None:
        super().__init__(f"{status_code} {message}")
        self.status_code = status_code


def status_of(error: BaseException | None) -> int | None:
    return getattr(error, "status_code", None)


def error_text(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")[:_MESSAGE_CHARS]


def provider_timeout_seconds() -> float:
    """Return when a provider stops a program: after any test's limit, and before the call's."""
    settings = current_settings()
    return (settings.max_test_wall_seconds + settings.provider_call_seconds) / 2


async def bounded(call: Awaitable[T], extra_seconds: float = 0) -> T:
    # The clients' own timeouts are per read, which a trickle of bytes never meets.
    return await asyncio.wait_for(call, current_settings().provider_call_seconds + extra_seconds)


async def with_retries(call: Callable[[], Awaitable[T]]) -> T:
    """Wait out rate limits. Anything else is a ProviderError: on a garbled response, SDKs raise any type."""

    @tenacity.retry(
        retry=tenacity.retry_if_exception(lambda error: status_of(error) in _RATE_LIMITED),
        wait=BACKOFF,
        stop=tenacity.stop_after_delay(current_settings().provider_call_seconds),
        reraise=True,
    )
    async def attempt() -> T:
        return await call()

    try:
        return await attempt()
    except Exception as error:
        raise ProviderError(error_text(error)) from error


def retried(work: Callable[[], T], extra_attempts: int = 0) -> T:
    """Do `work` again after a provider's fault. A run starts from a clean state, so a repeat is harmless."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(ProviderError)
        & tenacity.retry_if_not_exception_type(AbandonedError),
        wait=BACKOFF,
        stop=tenacity.stop_after_attempt(_ATTEMPTS + extra_attempts),
        reraise=True,
    )(work)


class CallLoop:
    """An event loop on a thread of its own. Unlike a blocking call, a coroutine can be stopped halfway."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._closing = False
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._loop.run_forever, name="provider-calls", daemon=True)
        self._thread.start()

    def wait(self, call: Coroutine[Any, Any, T]) -> T:
        with self._lock:
            if self._abandoned():
                call.close()
                raise AbandonedError("cancelled")
            future = asyncio.run_coroutine_threadsafe(call, self._loop)
        try:
            while not future.done() and not self._abandoned():
                concurrent.futures.wait([future], _POLL_SECONDS)
        finally:
            with self._lock:
                gave_up = self._closing or future.cancel()
        if gave_up:
            raise AbandonedError("cancelled")
        return future.result()

    def soon(self, callback: Callable[[], None]) -> None:
        with self._lock:
            if not self._closing:
                self._loop.call_soon_threadsafe(callback)

    def close(self, clean_up: Callable[[], Coroutine[Any, Any, None]]) -> None:
        with self._lock:
            if self._closing:
                return
            self._closing = True
        try:
            asyncio.run_coroutine_threadsafe(clean_up(), self._loop).result()
        finally:
            asyncio.run_coroutine_threadsafe(_cancel_other_tasks(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _abandoned(self) -> bool:
        event = cancelled.get()
        return self._closing or (event is not None and event.is_set())


async def _cancel_other_tasks() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
