"""Takes a request's body into a spool, under the size limit and the admission bounds."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any, NamedTuple, TypeVar

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect
from starlette.types import Scope

from reward_service.core.errors import BadRequestError
from reward_service.core.settings import current_settings
from reward_service.engine.admission import Ticket, when_not_busy
from reward_service.engine.body import body_too_large, inflate
from reward_service.engine.engine import HUNG_UP, Engine
from reward_service.engine.spool import Span, Spool, length_of

T = TypeVar("T")

# A slow upload must not keep its share of the queue. It may stall this long, or fall this far behind...
_UPLOAD_SLACK_SECONDS = 60
# ... this pace.
_UPLOAD_BYTES_PER_SECOND = 16 << 10
_WATCH_SECONDS = 1
# Most requests are answered sooner, and are spared a task that watches for a hang-up.
_UNWATCHED_SECONDS = 0.1
# A spool holds the body, and then the same again as jobs and columns.
_SPOOLED_BYTES_PER_BYTE = 2


class Upload(NamedTuple):
    spool: Spool
    # Where the body stands in the spool, unzipped.
    body: Span
    ticket: Ticket


def headers_of(scope: Scope) -> dict[str, str]:
    """Return the first value of each header. Starlette's own would search the list at each look-up."""
    if "header_values" not in scope:
        pairs = reversed(scope["headers"])
        scope["header_values"] = {name.decode("latin-1"): value.decode("latin-1") for name, value in pairs}
    headers: dict[str, str] = scope["header_values"]
    return headers


def engine_of(request: Request) -> Engine:
    engine: Engine = request.app.state.engine
    return engine


@asynccontextmanager
async def upload_of(request: Request, wait_seconds: float = 0) -> AsyncIterator[Upload]:
    """Yield the request's body, not yet decoded. A full queue is waited out for `wait_seconds`."""
    engine, gzipped = engine_of(request), _is_gzipped(request)
    announced = int(headers_of(request.scope).get("content-length", 0))
    if announced > current_settings().max_body_bytes:
        raise body_too_large()
    give_up_at = time.monotonic() + wait_seconds

    async def with_room(step: Callable[[int], T], size: int) -> T:
        async def attempt() -> T:
            return step(size)

        return await when_not_busy(attempt, give_up_at - time.monotonic())

    # Requests that wait take all their room at once. Else each could hold a part, and wait for the rest.
    reserved = _SPOOLED_BYTES_PER_BYTE * announced if wait_seconds else 0
    with await with_room(engine.admission.admit, reserved or announced) as ticket, Spool() as spool:
        ticket.hold_bytes(reserved)
        size = 0
        async with _watched_upload(engine, lambda: size):
            async for chunk in request.stream():
                if not size:
                    engine.admission.check_head(chunk, announced)
                size += len(chunk)
                if size > current_settings().max_body_bytes:
                    raise body_too_large()
                await with_room(ticket.hold_bytes, size)
                spool.append(chunk)
        body = (0, size)
        if gzipped:
            body = await engine.call("cpu", inflate, spool, body)
            await with_room(ticket.hold_bytes, length_of(body))
        yield Upload(spool, body, ticket)


def _is_gzipped(request: Request) -> bool:
    encoding = headers_of(request.scope).get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "gzip"):
        raise BadRequestError("Content-Encoding: only gzip is understood.")
    return encoding == "gzip"


@asynccontextmanager
async def _watched_upload(engine: Engine, received_bytes: Callable[[], int]) -> AsyncIterator[None]:
    """End the block with 408 if the upload is too slow, and with 503 if the server is shutting down."""
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def watch(seen_bytes: int, slack_seconds: float) -> None:
        nonlocal timer
        earned_seconds = (received_bytes() - seen_bytes) / _UPLOAD_BYTES_PER_SECOND
        slack_seconds = min(slack_seconds + earned_seconds, _UPLOAD_SLACK_SECONDS) - _WATCH_SECONDS
        if slack_seconds <= 0 or engine.admission.draining:
            limit.reschedule(loop.time())
        else:
            timer = loop.call_later(_WATCH_SECONDS, watch, received_bytes(), slack_seconds)

    timer = loop.call_later(_WATCH_SECONDS, watch, 0, _UPLOAD_SLACK_SECONDS)
    try:
        async with asyncio.timeout(None) as limit:
            yield
    except TimeoutError:
        engine.admission.check_not_draining()
        pace = f"{_UPLOAD_BYTES_PER_SECOND >> 10} KiB a second"
        raise HTTPException(408, f"body: the upload fell {_UPLOAD_SLACK_SECONDS} s behind {pace}.") from None
    finally:
        timer.cancel()


async def until_hang_up(request: Request, work: Coroutine[Any, Any, T]) -> T:
    """Return what `work` does, or cancel it if the client leaves. Read the body first."""
    scoring = asyncio.current_task()
    assert scoring
    watcher: asyncio.Task[None] | None = None

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        scoring.cancel(HUNG_UP)

    def start_watching() -> None:
        nonlocal watcher
        watcher = asyncio.create_task(watch())

    timer = asyncio.get_running_loop().call_later(_UNWATCHED_SECONDS, start_watching)
    try:
        return await work
    except asyncio.CancelledError:
        if watcher and watcher.done() and not scoring.uncancel():
            raise ClientDisconnect from None
        raise
    finally:
        (watcher or timer).cancel()
