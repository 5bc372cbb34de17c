"""Asks the judge's server: each distinct question once, within a bound on calls in flight, with retries."""

import asyncio
import json
import random
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from enum import Enum
from functools import cache
from hashlib import sha256
from itertools import count
from typing import Any

import httpx
from cachetools import LRUCache

from reward_service.core.loopback import is_loopback
from reward_service.core.measures import measure
from reward_service.core.settings import Settings
from reward_service.rewards.llm_judge.prompts import JudgeQuestion
from reward_service.sandbox.interface import ProviderError

_CONNECT_SECONDS = 10
_LEAST_ATTEMPTS = 3
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 5.0
_SHOWN_CHARS = 200
_VERDICT_TOKENS = 16
# This much white space at the end of a response that was cut off is a loop.
_LOOP_CHARS = 64
_TOO_LONG = re.compile(
    r"(?:maximum|model's) context length|maximum (?:model|allowed|allowed input) len"
    r"|exceed_context_size|context_length_exceeded"
)
_FILTERED = re.compile(r'"code":\s*"(?:content_filter|content_policy_violation|invalid_prompt)"')
# llama.cpp may put a fence around constrained output.
_FENCED = re.compile(r"\s*```(?:json)?(.*?)(?:```)?\s*", re.DOTALL)


class JudgeVerdict(Enum):
    YES = "yes"
    NO = "no"
    TOO_LONG = "too_long"
    FILTERED = "filtered"


class _FailedCallError(ProviderError):
    def __init__(self, outcome: str, cause: str, retry_after: float = 0.0) -> None:
        """`outcome` is `busy` or `outage`, which may pass, or else `refused` or `unreadable`."""
        super().__init__(cause)
        self.outcome, self.retry_after = outcome, retry_after


class _OutOfTokensError(_FailedCallError):
    def __init__(self, cause: str, field: str) -> None:
        """`field` is the part of the request that is to blame."""
        super().__init__("unreadable", cause)
        self.field = field


class Judge:
    """Use it on one event loop."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._url = httpx.URL(f"{(settings.judge_url or '').rstrip('/')}/chat/completions")
        self._key = settings.judge_api_key.get_secret_value() if settings.judge_api_key else ""
        self._options: dict[str, Any] = json.loads(settings.judge_options)
        self._tls = httpx.create_ssl_context() if self._url.scheme == "https" else False
        # A client for each call in flight: httpx's own pool takes quadratic time in its connections.
        self._idle_clients: list[httpx.AsyncClient] = []
        self._bound = _AdaptiveBound(settings.judge_calls)
        self._verdicts: LRUCache[bytes, JudgeVerdict] = LRUCache(max(settings.cache_entries, 1))
        self._under_way: dict[bytes, asyncio.Task[JudgeVerdict]] = {}
        self._askers: Counter[bytes] = Counter()
        self._failing_since: float | None = None

    async def ask(self, question: JudgeQuestion) -> JudgeVerdict:
        """Return the verdict. Raises ProviderError once the retries are used up."""
        request = self._request(question)
        key = sha256(json.dumps(request).encode()).digest()
        if verdict := self._verdicts.get(key):
            return verdict
        if key not in self._under_way:
            self._under_way[key] = asyncio.create_task(self._ask_and_retry(request, question.verdict_key))
        self._askers[key] += 1
        try:
            verdict = await asyncio.shield(self._under_way[key])
        finally:
            self._askers[key] -= 1
            # A question that no row waits for any more must not hold up those of later requests.
            if not self._askers[key]:
                del self._askers[key]
                self._under_way.pop(key).cancel()
        if self._settings.cache_entries:
            self._verdicts[key] = verdict
        return verdict

    async def aclose(self) -> None:
        while self._idle_clients:
            await self._idle_clients.pop().aclose()

    def _request(self, question: JudgeQuestion) -> dict[str, Any]:
        schema = {
            "type": "object",
            "properties": {question.verdict_key: {"type": "boolean"}},
            "required": [question.verdict_key],
            "additionalProperties": False,
        }
        request = {
            "model": self._settings.judge_model,
            "messages": question.messages(),
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "verdict", "schema": schema, "strict": True},
            },
            "temperature": 0,
            "max_tokens": 1024,
            **self._options,
        }
        return {name: value for name, value in request.items() if value is not None}

    async def _ask_and_retry(self, request: dict[str, Any], verdict_key: str) -> JudgeVerdict:
        first_failed_at = None
        for attempt in count(1):
            try:
                verdict = await self._call(request, verdict_key)
            except _FailedCallError as failure:
                measure("judge_calls", failure.outcome)
                # At temperature 0 the same request would fail again. What the user set stays.
                if isinstance(failure, _OutOfTokensError) and failure.field not in self._options:
                    request.pop(failure.field, None)
                now = time.monotonic()
                first_failed_at = first_failed_at or now
                may_pass = failure.outcome in ("busy", "outage")
                if may_pass:
                    self._failing_since = self._failing_since or now
                # Rows that come late to a long outage do not each wait it out again.
                waited = now - min(first_failed_at, self._failing_since or now)
                if attempt >= _LEAST_ATTEMPTS and not (
                    may_pass and waited < self._settings.judge_retry_seconds
                ):
                    raise ProviderError(f"The judge {failure}") from None
                pause = max(
                    failure.retry_after, _FIRST_PAUSE_SECONDS * 2 ** min(attempt, 10) * random.random()
                )
                await asyncio.sleep(min(pause, _LONGEST_PAUSE_SECONDS))
            else:
                self._failing_since = None
                measure("judge_calls", verdict.value)
                return verdict
        raise AssertionError

    async def _call(self, request: dict[str, Any], verdict_key: str) -> JudgeVerdict:
        async with self._bound.turn() as back_off:
            started = time.perf_counter()
            response = await self._post(json.dumps(request).encode())
            measure("judge_seconds", value=time.perf_counter() - started)
            status = response.status_code
            if status == httpx.codes.TOO_MANY_REQUESTS:
                back_off()
        if response.is_success:
            return self._read_verdict(response, verdict_key, request.get("max_tokens", _VERDICT_TOKENS))
        if status == httpx.codes.REQUEST_ENTITY_TOO_LARGE or (
            status != 429 and _TOO_LONG.search(response.text)
        ):
            return JudgeVerdict.TOO_LONG
        if status == httpx.codes.BAD_REQUEST and _FILTERED.search(response.text):
            return JudgeVerdict.FILTERED
        cause = f"answered {status}: {self._shown(response.text)}"
        if status == httpx.codes.TOO_MANY_REQUESTS:
            retry_after = response.headers.get("retry-after", "")
            raise _FailedCallError("busy", cause, float(retry_after) if retry_after.isdecimal() else 0.0)
        raise _FailedCallError("outage" if response.is_server_error or status == 408 else "refused", cause)

    async def _post(self, body: bytes) -> httpx.Response:
        client = self._idle_clients.pop() if self._idle_clients else self._new_client()
        try:
            async with asyncio.timeout(self._settings.provider_call_seconds):
                return await client.post(self._url, content=body)
        except (httpx.HTTPError, TimeoutError) as error:
            # The message of such an error may quote a header.
            raise _FailedCallError("outage", f"gave no answer ({type(error).__name__}).") from None
        finally:
            self._idle_clients.append(client)

    def _new_client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            headers={"Content-Type": "application/json"}
            | ({"Authorization": f"Bearer {self._key}"} if self._key else {}),
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            verify=self._tls,
            trust_env=not is_loopback(self._url.host),
        )

    def _read_verdict(self, response: httpx.Response, verdict_key: str, max_tokens: int) -> JudgeVerdict:
        try:
            answer = response.json()
            choice, usage = answer["choices"][0], answer.get("usage") or {}
            for kind in "prompt", "completion":
                measure("judge_tokens", kind, max(0, int(usage.get(f"{kind}_tokens") or 0)))
            if choice.get("finish_reason") == "length":
                # llama.cpp takes a prompt that only just fits, and then runs out of room for the verdict.
                if usage.get("completion_tokens", max_tokens) < min(max_tokens, _VERDICT_TOKENS):
                    return JudgeVerdict.TOO_LONG
                # A schema allows any amount of white space, and vLLM lets a model write it for ever.
                written = choice["message"].get("content") or ""
                if len(written) - len(written.rstrip()) >= _LOOP_CHARS:
                    raise _OutOfTokensError("wrote white space in place of a verdict.", "response_format")
                raise _OutOfTokensError(
                    "ran out of tokens. Give it more, or turn its thinking off in REWARD_JUDGE_OPTIONS.",
                    "max_tokens",
                )
            if choice.get("finish_reason") == "abort":
                raise _FailedCallError("outage", "dropped the request, as it does when it pauses or stops.")
            if choice.get("finish_reason") == "content_filter" or choice["message"].get("refusal"):
                return JudgeVerdict.FILTERED
            text = choice["message"]["content"]
            fenced = _FENCED.fullmatch(text)
            ((key, verdict),) = json.loads(fenced[1] if fenced else text, object_pairs_hook=tuple)
            if key == verdict_key and isinstance(verdict, bool):
                return JudgeVerdict.YES if verdict else JudgeVerdict.NO
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
            pass
        raise _FailedCallError(
            "unreadable", f"gave no verdict that can be read: {self._shown(response.text)}"
        )

    def _shown(self, text: str) -> str:
        """Return the start of an error without the API key, which some servers repeat."""
        return (text.replace(self._key, "[key]") if self._key else text)[:_SHOWN_CHARS]


class _AdaptiveBound:
    """A bound on calls in flight that halves when the server is busy, and then grows back."""

    def __init__(self, most: int) -> None:
        self._most, self._bound, self._in_flight = most, float(most), 0
        self._halvings = 0
        self._changed = asyncio.Condition()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[Callable[[], None]]:
        """Yield the function to call if the server says that it is busy."""
        async with self._changed:
            try:
                await self._changed.wait_for(lambda: self._in_flight < int(self._bound))
            except asyncio.CancelledError:
                # Before Python 3.13, a waiter that is woken and cancelled does not pass its turn on.
                self._changed.notify()
                raise
            self._in_flight += 1
        halvings = self._halvings

        def back_off() -> None:
            # Calls that were in flight together are refused together, which counts once.
            if halvings == self._halvings:
                self._bound, self._halvings = max(1.0, min(self._bound, self._in_flight) / 2), halvings + 1

        try:
            yield back_off
        finally:
            self._in_flight -= 1
            if halvings == self._halvings:
                self._bound = min(self._most, self._bound + 1 / self._bound)
            async with self._changed:
                self._changed.notify(max(0, int(self._bound) - self._in_flight))


@cache
def judge_for(settings: Settings) -> Judge:
    """Return the worker's one judge, so that all its rows share the bound and the verdicts."""
    return Judge(settings)
