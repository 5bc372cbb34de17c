"""Running totals over scored groups: the closing summary of `score`, and the base of `inspect`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from reward_service.core.reasons import NULL_REASONS, Reason
from reward_service.datasets.batches import ScoredGroup
from reward_service.datasets.recipe import ChosenReward
from reward_service.engine.summary import Summary


@dataclass(frozen=True)
class RewardFigures:
    # None where routes give it different weights.
    weight: float | None
    mean: float | None
    reasons: dict[str, int]


class Tally:
    def __init__(self, recipe: Sequence[ChosenReward]) -> None:
        self.summary = Summary()
        self._listed = {choice.label: choice.weight for choice in recipe}
        self._weights: dict[str, set[float]] = {label: set() for label in self._listed}
        self._sums = dict.fromkeys(self._weights, 0.0)
        self._routed = False
        self._graders = [choice.label for choice in recipe if choice.correctness]
        self._nulls: Counter[str] = Counter()
        self._reasons: dict[str, Counter[str]] = {label: Counter() for label in self._weights}

    def add(self, scored: ScoredGroup) -> bool:
        """Count a group, and say whether it is dead."""
        if None in scored.total:
            causes = zip(scored.deciding_reasons(self._graders), scored.total, strict=True)
            self._nulls.update(reason for reason, total in causes if total is None)
        for label, reasons in self._reasons.items():
            if (
                scored.route
                and scored.reasons[label][0] == Reason.NOT_APPLICABLE
                and not any(scored.weights[label])
            ):
                # It belongs to other routes.
                continue
            self._sums[label] += sum(filter(None, scored.scores[label]))
            reasons.update(scored.reasons[label])
            self._weights[label].update(scored.weights[label])
        self._routed |= bool(scored.route)
        return self.summary.add_group(scored.total)

    def null_rates(self) -> dict[str, float]:
        """Return the share of the completions that have no total, for each reason."""
        return {reason: count / self.summary.completions for reason, count in self._nulls.most_common()}

    def rewards(self) -> dict[str, RewardFigures]:
        """Return the figures of each label, but for those of routes that no row took."""
        figures = {}
        for label, reasons in self._reasons.items():
            if self._routed and reasons.keys() <= {Reason.NOT_APPLICABLE}:
                continue
            weight, *others = self._weights[label] - {0} or [self._listed[label]]
            scored = sum(count for reason, count in reasons.items() if reason not in NULL_REASONS)
            mean = self._sums[label] / scored if scored else None
            figures[label] = RewardFigures(None if others else weight, mean, dict(reasons.most_common()))
        return figures
