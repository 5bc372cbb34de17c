"""Scores a store's groups in batches, with the results that one request for all of them would give."""

import asyncio
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from reward_service.core.completion import Completion
from reward_service.core.reasons import NULL_REASONS, Reason
from reward_service.core.recipes import needs_every_grader
from reward_service.core.schema import RecipeDescription
from reward_service.datasets.backends import Backend, local_backend, remote_backend
from reward_service.datasets.recipe import ChosenReward, read_rewards_option, with_param
from reward_service.datasets.routes import RouteTable
from reward_service.datasets.store import Store, StoredGroup
from reward_service.engine.executors.capacity import usable_cores
from reward_service.rewards.code.formats.columns import holds_tests

_BATCH_COMPLETIONS = 512
# A program can take a minute, and every batch in flight must end within the request deadline.
_BATCH_PROGRAMS = 8
_BATCH_CHARS = 2 << 20
_MIN_BATCHES_IN_FLIGHT = 6
_MAX_BATCHES_IN_FLIGHT = 32

Details = bool | Literal["brief"]


@dataclass
class ScoredGroup:
    """Every list has one entry per completion. The dicts are by label."""

    group: StoredGroup
    route: str = ""
    total: list[float | None] = field(default_factory=list)
    scores: dict[str, list[float | None]] = field(default_factory=dict)
    reasons: dict[str, list[str]] = field(default_factory=dict)
    # What each score counts for in its total: 0 off the route, or behind a closed `only_if`.
    weights: dict[str, list[float]] = field(default_factory=dict)
    details: dict[str, list[Any]] = field(default_factory=dict)

    def extend(self, response: dict[str, Any], part: slice) -> None:
        self.total += response["total"][part]
        if part.stop > part.start:
            self.route = response["routes"][part.start]
        for name in "scores", "reasons", "weights", "details":
            for label, values in response.get(name, {}).items():
                getattr(self, name).setdefault(label, []).extend(values[part])

    def right(self, graders: Sequence[str]) -> list[bool]:
        """Return, per completion, whether one of these correctness rewards calls it correct.

        A row that asks for several things, as `auto` may find, is right only if each of them is.
        """
        rows = zip(*[self.reasons[label] for label in graders] or [[""] * len(self.total)], strict=True)
        if needs_every_grader(self.route):
            return [set(row) - {Reason.NOT_APPLICABLE} == {Reason.CORRECT} for row in rows]
        return [Reason.CORRECT in row for row in rows]

    def deciding_reasons(self, graders: Sequence[str]) -> list[str]:
        """Return, per completion, why it has no total, or else the first correctness reward's verdict."""
        first = self.reasons[next(iter(graders or self.reasons))]
        if None not in self.total and Reason.NOT_APPLICABLE not in first:
            return first
        rows = zip(*(self.reasons[label] for label in (*graders, *self.reasons)), strict=True)
        deciding = []
        for total, row in zip(self.total, rows, strict=True):
            given = (reason for reason in row if reason != Reason.NOT_APPLICABLE)
            fitting = (reason for reason in given if (reason in NULL_REASONS) == (total is None))
            deciding.append(next(fitting, Reason.NOT_APPLICABLE.value))
        return deciding

    def earned(self, label: str) -> list[float]:
        """Return what this label adds to each total, or 0 where there is none."""
        cells = zip(self.scores[label], self.weights[label], self.total, strict=True)
        return [0.0 if total is None else (score or 0.0) * weight for score, weight, total in cells]


class _Piece(NamedTuple):
    """A group, or as much of a large one as fits a batch."""

    of: ScoredGroup
    completions: list[Completion]


class BatchScorer:
    """Scores under one recipe. Its event loop runs only while a batch is awaited, so callers stay plain."""

    def __init__(self, runner: asyncio.Runner, backend: Backend, description: RecipeDescription) -> None:
        self._runner, self._backend = runner, backend
        self._pending: set[asyncio.Future[dict[str, Any]]] = set()
        self.description = description
        self.routes = RouteTable(description, backend.catalog)
        every = [choice for own in self.routes.rewards.values() for choice in own]
        by_label: dict[str, ChosenReward] = {}
        for choice in every:
            by_label.setdefault(choice.label, choice)
        # Each label's first entry.
        self.recipe = list(by_label.values())
        self.graders = [choice.label for choice in self.recipe if choice.correctness]
        self.limits = backend.catalog["limits"]
        # The rewards that rank a request's completions against each other.
        self._compares = {
            each.name for each in every if backend.catalog["rewards"][each.name]["whole_request"]
        }
        self._batch_completions = min(_BATCH_COMPLETIONS, max(1, self.limits["completions"] // 2))
        self._batch_chars = min(_BATCH_CHARS, self.limits["body_bytes"] // 16)

    def set_param(self, reward: str, name: str, value: str) -> None:
        """Give a parameter to this reward, on every route."""
        field = self.description["rewards"]
        self.description["rewards"] = with_param(field, name, value, self._backend.catalog, only=reward)

    def score(
        self, store: Store, groups: Iterable[StoredGroup] | None = None, details: Details = False
    ) -> Iterator[ScoredGroup]:
        """Yield in order the results of the store's groups, or of others made from its problems."""
        # Its null columns keep a batch of rows that lack a gold from being refused as misnamed.
        frame = [{**dict.fromkeys(self.description["columns"]), "completions": []}, *self._extremes(store)]
        window = min(max(usable_cores(), _MIN_BATCHES_IN_FLIGHT), _MAX_BATCHES_IN_FLIGHT)
        in_flight: deque[tuple[list[_Piece], asyncio.Future[dict[str, Any]]]] = deque()
        for batch in self._batches(store.groups() if groups is None else groups):
            in_flight.append((batch, self._start([*map(_as_request_group, batch), *frame], details)))
            if len(in_flight) >= window:
                yield from self._finish(*in_flight.popleft())
        while in_flight:
            yield from self._finish(*in_flight.popleft())

    async def cancel(self) -> None:
        for response in self._pending:
            response.cancel()
        await asyncio.gather(*self._pending, return_exceptions=True)

    def _extremes(self, store: Store) -> list[dict[str, Any]]:
        """Return stand-ins as long as each route's shortest and longest completion, for `length`."""
        found: dict[str, tuple[Any, ...]] = {}
        for group in store.groups() if self._compares and store.completions else ():
            route = self.routes.route_of(group.rows[0].columns).name
            sizes = [len(each.text) for each in group.completions]
            if self._compares.intersection(each.name for each in self.routes.rewards[route]):
                columns, *so_far = found.get(route, (group.rows[0].columns if route else {},))
                found[route] = columns, min(sizes + so_far), max(sizes + so_far)
        return [
            {
                **columns,
                "completions": [{"text": " " * size, "tokens": 0, "truncated": False} for size in sizes],
            }
            for columns, *sizes in found.values()
        ]

    def _batches(self, groups: Iterable[StoredGroup]) -> Iterator[list[_Piece]]:
        batch: list[_Piece] = []
        fullness = 0.0
        for group in groups:
            columns = group.rows[0].columns
            room = (
                min(_BATCH_PROGRAMS, self._batch_completions)
                if holds_tests(columns)
                else self._batch_completions
            )
            for piece, share in self._pieces(ScoredGroup(group), room, len(str(columns))):
                if batch and fullness + share > 1:
                    yield batch
                    batch, fullness = [], 0.0
                batch.append(piece)
                fullness += share
        if batch:
            yield batch

    def _pieces(self, scored: ScoredGroup, room: int, column_chars: int) -> Iterator[tuple[_Piece, float]]:
        """Yield the group's pieces, each with its share of a batch. Compared completions stay together."""
        taken: list[Completion] = []
        chars = 0
        for count, completion in enumerate(scored.group.completions, 1):
            taken.append(completion)
            chars += completion.size
            share = max(len(taken) / room, chars / self._batch_chars)
            if count == len(scored.group.completions) or (share >= 1 and not self._compares):
                yield _Piece(scored, taken), max(share, column_chars / self._batch_chars)
                taken, chars = [], 0

    def _start(self, groups: list[dict[str, Any]], details: Details) -> asyncio.Future[dict[str, Any]]:
        request = {
            "rewards": self.description["rewards"],
            "groups": groups,
            "details": details,
            "breakdown": True,
        }
        response = asyncio.ensure_future(self._backend.score(request), loop=self._runner.get_loop())
        self._pending.add(response)
        return response

    def _wait(self, response: asyncio.Future[dict[str, Any]]) -> dict[str, Any]:
        self._runner.run(asyncio.wait([response]))
        self._pending.remove(response)
        return response.result()

    def _finish(self, batch: list[_Piece], pending: asyncio.Future[dict[str, Any]]) -> Iterator[ScoredGroup]:
        response, start = self._wait(pending), 0
        for scored, completions in batch:
            scored.extend(response, slice(start, start + len(completions)))
            start += len(completions)
            if len(scored.total) == len(scored.group.completions):
                yield scored


def _as_request_group(piece: _Piece) -> dict[str, Any]:
    completions = [completion.for_request() for completion in piece.completions]
    # The prefill is part of each completion by now.
    return {**piece.of.group.rows[0].columns, "prefill": None, "completions": completions}


async def _describe(backend: Backend, option: str, gold_column: str | None) -> RecipeDescription:
    """Return what the backend makes of `--rewards`, so that a wrong one is refused before a file is read."""
    description: RecipeDescription = await backend.describe(
        {"rewards": read_rewards_option(option, backend.catalog)}
    )
    if gold_column:
        field = with_param(description["rewards"], "column", gold_column, backend.catalog)
        description = await backend.describe({"rewards": field})
    return description


@contextmanager
def open_scorers(
    recipes: Sequence[str], url: str | None, gold_column: str | None
) -> Iterator[list[BatchScorer]]:
    """Yield a scorer for each `--rewards` option. They share the workers, or the server."""
    stack = AsyncExitStack()
    with asyncio.Runner() as runner:
        try:
            backend = runner.run(stack.enter_async_context(remote_backend(url) if url else local_backend()))
            scorers = [
                BatchScorer(runner, backend, runner.run(_describe(backend, rewards, gold_column)))
                for rewards in recipes
            ]
            for scorer in scorers:
                stack.push_async_callback(scorer.cancel)
            yield scorers
        finally:
            runner.run(stack.aclose())
