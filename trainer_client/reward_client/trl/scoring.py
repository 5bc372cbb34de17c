"""One request per batch, shared by the reward functions of a recipe."""

import time
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, NamedTuple

from reward_client.client import RewardClient
from reward_client.encoding import same
from reward_client.exchange import logger
from reward_client.recipe import RemoteRecipe
from reward_client.result import ScoreResult, faults, figures_by_route
from reward_client.trl.batch import TrainerBatch, read_batch
from reward_client.trl.completions import CompletionReader
from reward_client.trl.trainer import calling_trainer, calls_directly, gather_rows, group_size, rank_count

# Batches whose scores some function has yet to collect. `AsyncGRPOTrainer` scores several at once.
WAITING_BATCHES = 16
# Columns of TRL's completions table, from these keys of a correctness reward's details.
TABLE_COLUMNS = {"gold": "gold", "extracted_answer": "answer"}


@dataclass(eq=False)
class _SharedBatch:
    batch: TrainerBatch
    # The names of the functions that have yet to bring it.
    waiting: set[str]
    result: "Future[ScoreResult]" = field(default_factory=Future)


class _ScoredRow(NamedTuple):
    route: str
    total: float | None
    has_fault: bool


class SharedScorer:
    def __init__(
        self, client: RewardClient, recipe: RemoteRecipe, functions: Sequence[str], reader: CompletionReader
    ) -> None:
        """`functions` are the names of those that share each request."""
        self.recipe, self._client, self._functions, self._reader = recipe, client, functions, reader
        self._lock = Lock()
        self._shared: deque[_SharedBatch] = deque(maxlen=WAITING_BATCHES)

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedScorer, (self._client, self.recipe, self._functions, self._reader)

    def score(self, function: Any, kwargs: Mapping[str, Any]) -> ScoreResult:
        """Return the batch's result. The first function to bring a batch sends it for all."""
        shared, is_first = self._claim(function.__name__, read_batch(kwargs, self.recipe.top_level_columns))
        if is_first:
            try:
                shared.result.set_result(self._score(shared.batch, function, kwargs))
            except BaseException as error:
                shared.waiting.clear()
                shared.result.set_exception(error)
        return shared.result.result()

    def _claim(self, name: str, batch: TrainerBatch) -> tuple[_SharedBatch, bool]:
        with self._lock:
            awaited = (shared for shared in self._shared if name in shared.waiting)
            found = next((shared for shared in awaited if same(shared.batch, batch)), None)
            shared = found or _SharedBatch(batch, set(self._functions))
            if not found:
                self._shared.append(shared)
            shared.waiting.discard(name)
            if not shared.waiting:
                self._shared.remove(shared)
            return shared, not found

    def _score(self, batch: TrainerBatch, function: Any, kwargs: Mapping[str, Any]) -> ScoreResult:
        trainer = calling_trainer(kwargs)
        log_metric, log_extra = kwargs.get("log_metric"), kwargs.get("log_extra")
        keeps_table = bool(log_extra and getattr(trainer, "log_completions", True))
        problems = batch.problems()
        groups = self._reader.groups(batch, problems, self.recipe, trainer, function)
        started = time.perf_counter()
        result = self._client.score(
            groups, self.recipe.rewards, details="brief" if keeps_table else False, breakdown=True
        )
        seconds = time.perf_counter() - started

        # Behind a user's own function, other ranks may not get here, and waiting for them would hang.
        ranks_meet = calls_directly(trainer, function)
        figures = self._settle_groups(result, problems, trainer if ranks_meet else None)
        if log_metric and result.total:
            log_metric("reward_service/none_rate", result.total.count(None) / len(result.total))
            log_metric("reward_service/latency_seconds", seconds)
            # TRL waits for every rank to log each name, so none may log a route that only it has seen.
            if ranks_meet or rank_count(trainer) == 1:
                for route, own in figures.items():
                    for name, value in own.items():
                        log_metric(f"reward_service/{route}/{name}", value)
        if log_extra and keeps_table:
            for column, cells in self._table(result, trainer).items():
                log_extra(column, cells)
        return result

    def _settle_groups(
        self, result: ScoreResult, problems: list[range], trainer: Any
    ) -> dict[str, dict[str, float]]:
        """Null the totals of each group that a fault struck on any rank. Return the figures of each route.

        A null row has advantage 0, which beats a wrong answer, so no row may be null alone.
        """
        failed, size = faults(result), len(result.total)
        if failed:
            reasons = dict(Counter(reason for _, reason in failed))
            logger.warning("The service kept failing on some rows (%s). Their groups get no reward.", reasons)
        gathers = rank_count(trainer) > 1 and (self.recipe.is_routed or size % group_size(trainer) > 0)
        if not (failed or gathers or self.recipe.is_routed):
            return {}
        failed_rows, first = {row for row, _ in failed}, 0
        rows = [
            _ScoredRow(route, total, row in failed_rows)
            for row, (route, total) in enumerate(zip(result.routes or (), result.total, strict=True))
        ]
        if gathers:
            rows, first = gather_rows(trainer, rows)
        if trainer is not None:
            step = group_size(trainer)
            problems = [range(start, min(start + step, len(rows))) for start in range(0, len(rows), step)]
        totals: list[float | None] = []
        for problem in problems:
            group = rows[problem.start : problem.stop]
            has_fault = any(row.has_fault for row in group)
            totals += [None if has_fault else row.total for row in group]
        result.total = totals[first : first + size]
        if not self.recipe.is_routed:
            return {}
        return figures_by_route((rows[each.start].route, totals[each.start : each.stop]) for each in problems)

    def _table(self, result: ScoreResult, trainer: Any) -> dict[str, list[str]]:
        graders = (label for route in self.recipe.routes for label in self.recipe.correctness_labels(route))
        labels = list(dict.fromkeys(graders))
        if not labels or not result.details:
            return {}
        # TRL appends to a column that is logged twice, which would make it longer than the table.
        taken = getattr(trainer, "_pending_extra_logs", ())
        prefix = f"{labels[0]}/" if any(column in taken for column in TABLE_COLUMNS) else ""
        rows = list(zip(*(result.details[label] for label in labels), strict=True))
        return {prefix + column: [_cell(row, key) for row in rows] for column, key in TABLE_COLUMNS.items()}


def _cell(details: tuple[dict[str, Any] | None, ...], key: str) -> str:
    return next((str(found[key]) for found in details if found and found[key] is not None), "")
