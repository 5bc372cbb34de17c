"""The service as a library: scores in worker processes of its own, with no server."""

import asyncio
import json
import math
import pickle
import sys
import threading
from collections.abc import AsyncIterator, Coroutine, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from reward_service.core.built_in_recipes import DEFAULT_RECIPE
from reward_service.core.errors import BadRequestError, SetupError
from reward_service.core.registry import Reward, registered_rewards
from reward_service.core.schema import RecipeDescription
from reward_service.core.settings import Settings, read_settings
from reward_service.engine.admission import when_not_busy
from reward_service.engine.body import plain_value
from reward_service.engine.describe import describe_catalog, describe_recipe
from reward_service.engine.engine import Engine
from reward_service.engine.executors.zygote import Zygote
from reward_service.engine.trainer_label import TRAINER_LABEL

T = TypeVar("T")


@dataclass
class ScoreResult:
    """Every list has one entry per completion, in the groups' order. Dicts are keyed by label."""

    scores: dict[str, list[float | None]]
    reasons: dict[str, list[str]]
    total: list[float | None]
    summary: dict[str, Any]
    details: dict[str, list[dict[str, Any] | None]] | None = None
    routes: list[str] | None = None
    weights: dict[str, list[float]] | None = None


class AsyncScorer:
    """`Scorer` for asyncio. Use it on one event loop."""

    def __init__(self, settings: Settings | None = None, **overrides: Any) -> None:
        """`overrides` are settings by their lower-case names: `workers=4` stands for REWARD_WORKERS=4."""
        self.settings = read_settings(**{**dict(settings or ()), **overrides})
        self._engine: Engine | None = None
        self._engines_rewards: list[Reward] = []
        self._descriptions: dict[str, RecipeDescription] = {}
        self._starting = asyncio.Lock()
        self._calls = 0

    async def score(
        self,
        groups: Iterable[Mapping[str, Any]],
        rewards: Any = DEFAULT_RECIPE,
        *,
        prefill: str | None = None,
        details: bool = False,
        breakdown: bool = False,
    ) -> ScoreResult:
        """Score groups, each a dict of dataset columns with its `completions`."""
        description = await self.describe(rewards)
        read = {"completions", "prefill", TRAINER_LABEL, *description["columns"]}
        read |= {column.partition(".")[0] for column in read}
        request = {
            "rewards": description["rewards"],
            "prefill": prefill,
            "details": details,
            "breakdown": breakdown,
            "groups": [_with_only(read, group, index) for index, group in enumerate(groups)],
        }
        async with self._running_engine() as engine:
            return ScoreResult(**await when_not_busy(lambda: engine.score(request), math.inf))

    async def describe(self, rewards: Any = DEFAULT_RECIPE) -> RecipeDescription:
        """Return a recipe's labels, routes and columns, as POST /rewards does."""
        async with self._running_engine() as engine:
            if (key := repr(rewards)) not in self._descriptions:
                self._descriptions[key] = await engine.call("cpu", describe_recipe, _plain_field(rewards))
            return self._descriptions[key]

    async def catalog(self) -> dict[str, Any]:
        """Return the rewards, recipes and limits, as GET /rewards does."""
        async with self._running_engine() as engine:
            return await engine.call("cpu", describe_catalog)

    async def aclose(self) -> None:
        """End the workers, once the calls under way have ended."""
        async with self._starting:
            await self._stop_engine()

    async def __aenter__(self) -> Self:
        async with self._running_engine():
            return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    @asynccontextmanager
    async def _running_engine(self) -> AsyncIterator[Engine]:
        """Yield the engine, started anew if the caller has defined a reward since, as a notebook may."""
        async with self._starting:
            own = [reward for reward in registered_rewards().values() if not _is_built_in(reward)]
            if self._engine is None or own != self._engines_rewards:
                await self._stop_engine()
                zygote = Zygote(self.settings.as_variables(), _pickled(own))
                self._engine, self._engines_rewards = await Engine(self.settings, zygote).__aenter__(), own
        self._calls += 1
        try:
            yield self._engine
        finally:
            self._calls -= 1

    async def _stop_engine(self) -> None:
        while self._calls:
            await asyncio.sleep(0.01)
        engine, self._engine = self._engine, None
        self._descriptions.clear()
        if engine:
            await engine.__aexit__()


class Scorer:
    """Scores batches as the server does. Threads may share one. Use it in `with`, or call `close`."""

    def __init__(self, settings: Settings | None = None, **overrides: Any) -> None:
        """`overrides` are settings by their lower-case names: `workers=4` stands for REWARD_WORKERS=4."""
        self._scorer = AsyncScorer(settings, **overrides)
        # A loop of its own, since the caller's thread may be running one, as a notebook's is.
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="reward-scorer", daemon=True)
        self._thread.start()
        self._changed = threading.Condition()
        self._calls, self._is_closed = 0, False

    def score(
        self,
        groups: Iterable[Mapping[str, Any]],
        rewards: Any = DEFAULT_RECIPE,
        *,
        prefill: str | None = None,
        details: bool = False,
        breakdown: bool = False,
    ) -> ScoreResult:
        """Score groups, each a dict of dataset columns with its `completions`."""
        options: dict[str, Any] = {"prefill": prefill, "details": details, "breakdown": breakdown}
        return self._run(self._scorer.score(list(groups), rewards, **options))

    def describe(self, rewards: Any = DEFAULT_RECIPE) -> RecipeDescription:
        return self._run(self._scorer.describe(rewards))

    def catalog(self) -> dict[str, Any]:
        return self._run(self._scorer.catalog())

    def close(self) -> None:
        """End the workers, once other threads' calls have ended."""
        with self._changed:
            if self._is_closed or not self._thread.is_alive():
                return
            self._is_closed = True
            self._changed.wait_for(lambda: not self._calls)
        for step in self._scorer.aclose, self._loop.shutdown_default_executor:
            asyncio.run_coroutine_threadsafe(step(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def __enter__(self) -> Self:
        try:
            self._run(self._scorer.__aenter__())
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        with self._changed:
            if self._is_closed or not self._thread.is_alive():
                work.close()
                raise SetupError("This Scorer is closed, or was made before a fork. Make a new one.")
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
            self._calls += 1
        try:
            return future.result()
        finally:
            # Ctrl-C stops the work too.
            future.cancel()
            with self._changed:
                self._calls -= 1
                self._changed.notify()


def _is_built_in(reward: Reward) -> bool:
    return reward.function.__module__.startswith("reward_service.rewards.")


def _pickled(rewards: list[Reward]) -> bytes:
    """Return the caller's rewards for the workers: by value from a script or notebook, else by import."""
    if not rewards:
        return b""
    import cloudpickle

    try:
        return pickle.dumps((sys.path, cloudpickle.dumps(rewards)))
    except (pickle.PicklingError, TypeError) as error:
        raise SetupError(
            f"A reward of yours uses something that cannot be sent to a worker ({error}). "
            "Make that object inside the function, or move the reward to a plug-in file."
        ) from None


def _plain_field(rewards: Any) -> Any:
    """Return a `rewards` field as JSON's types, whatever sequences and mappings the caller used."""
    return json.loads(json.dumps(rewards, default=plain_value))


def _with_only(columns: set[str], group: Mapping[str, Any], index: int) -> dict[str, Any]:
    """Return the group with its other columns emptied. Their names stay, for an error to list."""
    if not isinstance(group, Mapping):
        raise BadRequestError(f'groups[{index}]: should be a dict of columns with a list "completions".')
    return {str(name): value if name in columns else None for name, value in group.items()}
