"""Verdicts shared between replicas. A dead, frozen, full or corrupt Redis costs speed, never a verdict."""

import asyncio
import json
import struct
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import blake2b
from itertools import islice
from typing import Any

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import ResponseError

from reward_service.core.errors import SetupError
from reward_service.core.logs import log
from reward_service.core.settings import Settings
from reward_service.engine.execute import CachedVerdict
from reward_service.engine.metrics import REDIS_ERRORS, count_lookups

_PREFIX = b"reward:1:"
_KEYS_PER_TRIP = 2048
_MAX_UNWRITTEN = 100_000
_MAX_CONNECTIONS = 16
_PROBE_SECONDS = 1.0
_SEAL_BYTES = 8
_SCORE = struct.Struct("<d")
# One command for the whole batch: a pipeline of SETs costs the front process ten times as much.
_SET_ALL = "for i, key in ipairs(KEYS) do redis.call('SET', key, ARGV[i + 1], 'EX', ARGV[1]) end"


class RedisCache:
    def __init__(self, settings: Settings) -> None:
        assert settings.redis_url
        try:
            self._redis = Redis.from_url(settings.redis_url.get_secret_value(), retry=Retry(NoBackoff(), 0))
        except ValueError as error:
            raise SetupError(f"REWARD_REDIS_URL: {error}") from None
        self._timeout = settings.redis_timeout_seconds
        self._ttl = settings.redis_ttl_seconds
        # While it is down no request waits for it; only the background task tries it. None: not tried yet.
        self._up: bool | None = None
        self._unwritten: dict[bytes, CachedVerdict] = {}
        self._wake = asyncio.Event()
        # redis-py's pool raises when it is used up, which would look like an outage.
        self._connections = asyncio.Semaphore(_MAX_CONNECTIONS)

    async def open(self) -> None:
        count_lookups("redis", 0, 0)
        await self._send("PING")
        self._background = asyncio.create_task(self._write_and_probe())

    async def close(self) -> None:
        self._background.cancel()
        await asyncio.wait([self._background])
        await self._write()
        with suppress(Exception):
            await asyncio.wait_for(self._redis.aclose(), self._timeout)

    async def get_many(self, keys: Sequence[bytes]) -> dict[bytes, CachedVerdict]:
        found: dict[bytes, CachedVerdict] = {}
        for start in range(0, len(keys), _KEYS_PER_TRIP):
            asked = keys[start : start + _KEYS_PER_TRIP]
            async with self._connections:
                entries = self._up and await self._send("MGET", *(_PREFIX + key for key in asked))
            for key, entry in zip(asked, entries if isinstance(entries, list) else (), strict=False):
                if entry is not None and (verdict := _unseal(key, entry)):
                    found[key] = verdict
        count_lookups("redis", len(keys), len(found))
        return found

    def put_later(self, verdicts: Mapping[bytes, CachedVerdict]) -> None:
        if self._up and len(self._unwritten) < _MAX_UNWRITTEN:
            self._unwritten.update(verdicts)
            self._wake.set()

    async def _write_and_probe(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_PROBE_SECONDS):
                    await self._wake.wait()
            self._wake.clear()
            if not self._up:
                await self._send("PING")
            await self._write()

    async def _write(self) -> None:
        unwritten, self._unwritten = iter(self._unwritten.items()), {}
        while self._up and (batch := list(islice(unwritten, _KEYS_PER_TRIP))):
            keys = [_PREFIX + key for key, _ in batch]
            await self._send(
                "EVAL", _SET_ALL, len(keys), *keys, self._ttl, *(_seal(*entry) for entry in batch)
            )

    async def _send(self, *command: Any) -> Any:
        """Return Redis's response, or None."""
        try:
            async with asyncio.timeout(self._timeout):
                response = await self._redis.execute_command(*command)  # type: ignore[no-untyped-call]
        except ResponseError:
            # It answered: a full or read-only Redis still serves reads.
            REDIS_ERRORS.inc()
            return None
        except Exception as error:  # Garbage on the wire raises more than RedisError.
            REDIS_ERRORS.inc()
            if self._up is not False:
                log.warning("redis is unreachable; scoring without it", error=type(error).__name__)
            self._up = False
            return None
        if not self._up:
            log.info("redis is in use")
        self._up = True
        return response


def _checksum(key: bytes, payload: bytes) -> bytes:
    """Return a checksum that covers the key too, so that a sound entry under another key is refused."""
    return blake2b(key + payload, digest_size=_SEAL_BYTES).digest()


def _seal(key: bytes, verdict: CachedVerdict) -> bytes:
    payload = _SCORE.pack(verdict[0]) + json.dumps(verdict[1:]).encode()
    return _checksum(key, payload) + payload


def _unseal(key: bytes, entry: object) -> CachedVerdict | None:
    if isinstance(entry, bytes) and entry[:_SEAL_BYTES] == _checksum(key, payload := entry[_SEAL_BYTES:]):
        reason, brief = json.loads(payload[_SCORE.size :])
        return _SCORE.unpack_from(payload)[0], reason, brief and tuple(brief)
    REDIS_ERRORS.inc()
    return None
