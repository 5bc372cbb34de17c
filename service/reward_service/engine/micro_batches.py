"""Scores small requests that arrive together as one batch, which costs the front process far less.

Nothing waits for company: a micro-batch holds what came in during one turn of the event loop.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import lru_cache

from reward_service.core.logs import request_id
from reward_service.core.recipes import Route
from reward_service.engine.request import Batch

# A request waits for the others in its micro-batch, so together they should take a worker no longer.
_MAX_SECONDS = 0.02
_MAX_ROWS = 128
_MAX_CHARS_PER_REQUEST = 32 << 10
_SMOOTHING = 0.05

# Scores batches of the same options as one, and returns each one's response.
ScoreTogether = Callable[[list[Batch]], Awaitable[list[bytes]]]


@dataclass
class _Pace:
    """What a row of one route costs, the judge's time included. It counts as slow until seen otherwise."""

    seconds_per_row: float = _MAX_SECONDS


@lru_cache(maxsize=256)
def _pace_of(route: Route) -> _Pace | None:
    """Return None where rows wait for something but a core, or are ranked within their request."""
    may_share = all(entry.reward.executor == "cpu" and not entry.reward.compare for entry in route.entries)
    return _Pace() if may_share else None


def note_pace(batch: Batch, seconds: float) -> None:
    """Record that the rewards spent this long on the batch."""
    if rows := batch.rows:
        for pace in filter(None, map(_pace_of, {group.route for group in batch.groups})):
            pace.seconds_per_row += _SMOOTHING * (seconds / rows - pace.seconds_per_row)


@dataclass
class _MicroBatch:
    batches: list[Batch] = field(default_factory=list)
    responses: list[asyncio.Future[bytes | None]] = field(default_factory=list)
    request_ids: list[str | None] = field(default_factory=list)
    # How much of a micro-batch's room is taken, from 0 to 1.
    fullness: float = 0.0
    task: asyncio.Task[None] | None = None


class MicroBatcher:
    def __init__(self, score_together: ScoreTogether) -> None:
        self._score_together = score_together
        # By the options that their requests share.
        self._filling: dict[object, _MicroBatch] = {}

    async def score(self, batch: Batch) -> bytes | None:
        """Return the batch's response, or None if the caller has to score it alone."""
        if (share := _share_of_room(batch)) > 0.5:
            return None
        options = batch.recipe, batch.details, batch.breakdown
        micro = self._filling.get(options)
        if micro is None or micro.fullness + share > 1:
            micro = self._filling[options] = _MicroBatch()
            micro.task = asyncio.create_task(self._run(options, micro))
        micro.fullness += share
        micro.batches.append(batch)
        micro.request_ids.append(request_id.get())
        response: asyncio.Future[bytes | None] = asyncio.get_running_loop().create_future()
        micro.responses.append(response)
        try:
            return await response
        except asyncio.CancelledError:
            is_running = self._filling.get(options) is not micro
            if micro.task and is_running and all(each.done() for each in micro.responses):
                micro.task.cancel()
            raise

    async def _run(self, options: object, micro: _MicroBatch) -> None:
        if self._filling.get(options) is micro:
            del self._filling[options]
        scored: list[bytes] = []
        try:
            if len(micro.batches) > 1:
                request_id.set(",".join(filter(None, micro.request_ids)))
                scored = await self._score_together(micro.batches)
        except Exception:
            # A refusal may be one request's own. Alone, each gets the answer that is due to it.
            pass
        finally:
            for index, response in enumerate(micro.responses):
                if not response.done():
                    response.set_result(scored[index] if scored else None)


def _share_of_room(batch: Batch) -> float:
    seconds, chars = 0.0, 0
    for group in batch.groups:
        if (pace := _pace_of(group.route)) is None:
            return 1.0
        seconds += pace.seconds_per_row * len(group.completions)
        chars += sum(completion.size for completion in group.completions)
    # A prefill can make much text of a small body, and only a request alone holds room for that.
    if chars > _MAX_CHARS_PER_REQUEST:
        return 1.0
    return max(seconds / _MAX_SECONDS, max(batch.rows, len(batch.groups), 1) / _MAX_ROWS)
