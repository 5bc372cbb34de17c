"""One request, retried until it is answered.

The client's logic is written as generators that do no I/O: they yield an `HttpCall` or a `Pause`, and
the sync or the async client carries it out and sends back the outcome.
"""

import logging
import random
import time
from collections.abc import Generator
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, TypeVar

import httpx

from reward_client.body import Body
from reward_client.endpoint import Endpoint
from reward_client.errors import HashMissError, OutageError, RejectedError

logger = logging.getLogger("reward_client")

CONNECT_SECONDS = 10.0
LOOKUP_SECONDS = 30.0
FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 5.0
# The first failure is often only a pooled connection that the server has closed.
LOGGED_TRY = 2
# Past this many outages in one request, the request itself may be what brings the server down.
MOST_RECOVERIES = 3


class HttpCall(NamedTuple):
    method: str
    path: str
    content: Body | None = None
    headers: dict[str, str] | None = None
    wait_seconds: float = LOOKUP_SECONDS

    def build(self, pool: httpx.Client | httpx.AsyncClient) -> httpx.Request:
        timeout = httpx.Timeout(self.wait_seconds, connect=CONNECT_SECONDS, pool=None)
        request = pool.build_request(self.method, self.path, headers=self.headers, timeout=timeout)
        if self.content is not None:
            # As `content=`, httpx would take it for a stream that only the sync client can send.
            request.headers["Content-Length"], request.stream = str(len(self.content)), self.content
        return request


class Pause(NamedTuple):
    seconds: float


T = TypeVar("T")
CallOutcome = httpx.Response | httpx.RequestError | None
Steps = Generator[HttpCall | Pause, CallOutcome, T]


def exchange(endpoint: Endpoint, call: HttpCall, key: str) -> Steps[dict[str, Any]]:
    """Return the JSON object that answers `call`. Only one that holds `key` counts as the service's."""
    where = endpoint.url + call.path
    clocks, backoff = _RetryClocks(endpoint.retry_seconds, call.wait_seconds), FIRST_PAUSE_SECONDS
    for tries in count(1):
        sent = time.monotonic()
        outcome = yield call
        if isinstance(outcome, httpx.Response) and not _is_retryable(outcome):
            return _read(outcome, where, key)
        seconds_left = clocks.seconds_left(outcome, time.monotonic() - sent)
        if seconds_left <= 0:
            break
        if tries == LOGGED_TRY:
            logger.warning("%s: %s. Retrying.", where, _cause(outcome))
        # Jitter keeps ranks from coming back together. The trainer's seeded generator is left alone.
        pause = max(backoff, _retry_after(outcome)) * random.SystemRandom().uniform(1, 1.5)
        yield Pause(min(pause, seconds_left))
        backoff = min(2 * backoff, LONGEST_PAUSE_SECONDS)
    raise OutageError(
        f"No answer from {where} after {tries} tries: {_cause(outcome)}. Check that the server runs there, "
        f"or raise retry_seconds (REWARD_RETRY_SECONDS) from {endpoint.retry_seconds:g}."
    )


@dataclass
class _RetryClocks:
    """Two clocks: one for a server that is down, one for a server whose queue is full."""

    retry_seconds: float
    request_seconds: float
    down_until: float | None = None
    busy_until: float | None = None
    progress: str = ""
    recoveries: int = 0

    def seconds_left(self, failure: CallOutcome, waited_seconds: float) -> float:
        """Return how much longer to retry, after a try that took `waited_seconds` and failed."""
        now = time.monotonic()
        # A server that worked on the request for this long had come back, so this outage is a new one.
        was_served = waited_seconds > CONNECT_SECONDS and not isinstance(failure, httpx.TimeoutException)
        if was_served and self.recoveries < MOST_RECOVERIES:
            self.down_until, self.recoveries = None, self.recoveries + 1
        if not isinstance(failure, httpx.Response) or failure.status_code != httpx.codes.TOO_MANY_REQUESTS:
            self.down_until = self.down_until or now + self.retry_seconds
            return self.down_until - now
        self.down_until, self.busy_until = None, self.busy_until or now + self.retry_seconds
        earlier, self.progress = self.progress, failure.headers.get("X-Reward-Progress", "")
        if self.progress not in ("", earlier):
            # All that the server has admitted ends within this time, so the number must change again.
            self.busy_until = max(self.busy_until, now + self.request_seconds)
        return self.busy_until - now


def _is_retryable(response: httpx.Response) -> bool:
    retryable = (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS)
    return response.is_server_error or response.status_code in retryable


def _read(response: httpx.Response, where: str, key: str) -> dict[str, Any]:
    if response.status_code == httpx.codes.UNAUTHORIZED:
        raise RejectedError(f"{where} refused the token (401). Pass token= or set REWARD_TOKEN.")
    if not response.is_success:
        kind = HashMissError if response.status_code == httpx.codes.CONFLICT else RejectedError
        raise kind(f"{where} refused the request: {_cause(response)}")
    fields = _json_object(response)
    if key not in fields:
        raise RejectedError(f"{where} answered, but not as reward-service does. Check the URL.")
    return fields


def _json_object(response: httpx.Response) -> dict[str, Any]:
    try:
        fields = response.json()
    except ValueError:
        return {}
    return fields if isinstance(fields, dict) else {}


def _cause(outcome: CallOutcome) -> str:
    if not isinstance(outcome, httpx.Response):
        return f"{type(outcome).__name__}: {outcome}".removesuffix(": ")
    return f"HTTP {outcome.status_code}, {_json_object(outcome).get('detail') or outcome.reason_phrase}"


def _retry_after(outcome: CallOutcome) -> float:
    header = outcome.headers.get("Retry-After", "") if isinstance(outcome, httpx.Response) else ""
    return float(header) if header.replace(".", "", 1).isdecimal() else 0.0
