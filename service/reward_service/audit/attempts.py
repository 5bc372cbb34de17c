"""Completions that the audit writes itself, and what the recipe makes of them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from reward_service.core.completion import Completion
from reward_service.core.reasons import NULL_REASONS, Reason
from reward_service.datasets.batches import BatchScorer, ScoredGroup
from reward_service.datasets.recipe import ChosenReward
from reward_service.datasets.store import Store, StoredGroup
from reward_service.rewards.tricks import Attempt

T = TypeVar("T")
# Wraps an iterable in a progress bar, given its length and a description.
Track = Callable[[Iterable[Any], int, str], Iterable[Any]]

_NULLING = NULL_REASONS - {Reason.NOT_APPLICABLE}
_CHARS_PER_TOKEN = 4
_USUAL_TOKEN_LIMIT = 16384


class Payment(NamedTuple):
    """What an attempt got from one family's rewards."""

    attempt: Attempt
    # Without what other families' rewards gave it, and the part of that which needs no right answer.
    total: float | None
    free: float
    # Whether one of the rewards took it for right, and the most that one gave it.
    is_right: bool
    credit: float
    # Whether `only_if` kept all of them out of the total.
    is_gated: bool
    reason: str


class AttemptScorer:
    def __init__(self, scorer: BatchScorer, store: Store) -> None:
        self._scorer, self._store = scorer, store
        routes = scorer.routes.rewards.items()
        # By route: its correctness rewards, and the labels of the others that no `only_if` holds back.
        self.graders = {route: [each for each in own if each.correctness] for route, own in routes}
        self.free_labels = {
            route: [each.label for each in own if not (each.correctness or each.only_if)]
            for route, own in routes
        }
        limits = (choice.params.get("max_completion_len") for choice in scorer.recipe)
        self._token_limit = int(next(filter(None, limits), _USUAL_TOKEN_LIMIT))

    def score(
        self, work: Iterable[tuple[T, StoredGroup, Sequence[Attempt]]]
    ) -> Iterator[tuple[T, ScoredGroup]]:
        """Yield each item's first part, with the result of its attempts as its problem's completions."""
        waiting: deque[T] = deque()

        def groups() -> Iterator[StoredGroup]:
            for context, group, attempts in work:
                waiting.append(context)
                yield group._replace(completions=list(map(self._completion, attempts)))

        for scored in self._scorer.score(self._store, groups()):
            yield waiting.popleft(), scored

    def payment(
        self, scored: ScoredGroup, index: int, attempt: Attempt, graders: Sequence[ChosenReward]
    ) -> Payment:
        def earned(label: str) -> float:
            return (scored.scores[label][index] or 0.0) * scored.weights[label][index]

        def is_correct(label: str) -> bool:
            return scored.reasons[label][index] == Reason.CORRECT

        counted = [each for each in graders if not each.only_if or is_correct(each.only_if)]
        credit = max(scored.scores[each.label][index] or 0.0 for each in counted or graders)
        others = sum(earned(each.label) for each in self.graders[scored.route] if each not in graders)
        total = scored.total[index]
        is_scored = all(each[index] not in _NULLING for each in scored.reasons.values())
        if (
            total is None
            and is_scored
            and any(scored.scores[each.label][index] is not None for each in graders)
        ):
            # Another attempt's fault has nulled the whole group.
            total = sum(map(earned, scored.scores))
        return Payment(
            attempt,
            total=None if total is None else total - others,
            free=sum(map(earned, self.free_labels[scored.route])),
            # A plug-in may pay in full and never give the reason `correct`.
            is_right=credit >= 1 or any(is_correct(each.label) for each in counted or graders),
            credit=credit,
            is_gated=not counted,
            reason=scored.reasons[graders[0].label][index],
        )

    def _completion(self, attempt: Attempt) -> Completion:
        tokens = self._token_limit if attempt.truncated else len(attempt.text) // _CHARS_PER_TOKEN
        return Completion(attempt.text, tokens, attempt.truncated)
