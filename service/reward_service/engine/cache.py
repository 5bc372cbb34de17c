"""The verdict cache: this process's memory first, then Redis if there is one; and the verdicts under way."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from reward_service.core.settings import Settings
from reward_service.engine.execute import CachedVerdict
from reward_service.engine.metrics import count_lookups

if TYPE_CHECKING:
    from reward_service.engine.redis_cache import RedisCache


class Computation:
    """A job under way, which a retry or another rank's request can join."""

    def __init__(self) -> None:
        self.verdicts: dict[bytes, CachedVerdict] = {}
        self.joiners = 0
        self.ended = asyncio.Event()

    async def join(self) -> dict[bytes, CachedVerdict]:
        """Return its verdicts once it ends. They are missing if it was stopped, or gave nulls."""
        self.joiners += 1
        try:
            await self.ended.wait()
        finally:
            self.joiners -= 1
        return self.verdicts


class VerdictCache:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # Two generations, the older dropped whole: an LRU's bookkeeping costs the front process too much.
        self._newer: dict[bytes, CachedVerdict] = {}
        self._older: dict[bytes, CachedVerdict] = {}
        self._under_way: dict[bytes, Computation] = {}
        self._redis: RedisCache | None = None

    async def open(self) -> None:
        count_lookups("memory", 0, 0)
        if self._settings.redis_url:
            from reward_service.engine.redis_cache import RedisCache

            self._redis = RedisCache(self._settings)
            await self._redis.open()

    async def close(self) -> None:
        if self._redis:
            await self._redis.close()

    async def get_many(self, keys: Sequence[bytes]) -> dict[bytes, CachedVerdict]:
        if not keys:
            return {}
        found = self.get_from_memory(keys)
        count_lookups("memory", len(keys), len(found))
        if self._redis and len(found) < len(keys):
            shared = await self._redis.get_many([key for key in keys if key not in found])
            self._remember(shared)
            found |= shared
        return found

    def get_from_memory(self, keys: Sequence[bytes]) -> dict[bytes, CachedVerdict]:
        return {key: kept[key] for kept in (self._older, self._newer) for key in kept.keys() & keys}

    def being_computed(self, keys: Sequence[bytes]) -> Computation | None:
        return next(filter(None, map(self._under_way.get, keys)), None)

    @contextmanager
    def computing(self, keys: Sequence[bytes]) -> Iterator[Computation]:
        """Let others join the work on these keys. The verdicts that it has at its end are cached."""
        computation = Computation()
        own = [key for key in keys if self._under_way.setdefault(key, computation) is computation]
        try:
            yield computation
        finally:
            for key in own:
                del self._under_way[key]
            computation.ended.set()
            self._remember(computation.verdicts)
            if self._redis and computation.verdicts:
                self._redis.put_later(computation.verdicts)

    def _remember(self, verdicts: Mapping[bytes, CachedVerdict]) -> None:
        if self._settings.cache_entries:
            self._newer.update(verdicts)
            if 2 * len(self._newer) >= self._settings.cache_entries:
                self._older, self._newer = self._newer, {}
