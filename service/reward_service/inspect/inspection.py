"""Whether a batch of rollouts carries a learning signal. Takes a group at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

from reward_service.core.completion import Completion
from reward_service.core.reasons import Reason
from reward_service.datasets.batches import ScoredGroup
from reward_service.datasets.recipe import ChosenReward
from reward_service.datasets.tally import RewardFigures, Tally
from reward_service.inspect import distribution
from reward_service.inspect.advice import Finding, find_problems
from reward_service.inspect.distribution import Bar, LengthBand, LengthTrend, centred, dot
from reward_service.inspect.examples import Example, example_of

_SHOWN_INVERSIONS = 5


@dataclass(frozen=True)
class Inversion:
    """A group in which a wrong completion outranks a right one."""

    gap: float
    wrong: Example
    right: Example


@dataclass(frozen=True)
class InspectReport:
    verdict: str
    findings: list[Finding]
    completions: int
    groups: int
    mean: float | None
    std: float | None
    accuracy: float | None
    mean_chars: float
    # Why each completion has no total, or else its correctness reward's verdict.
    reasons: dict[str, int]
    pass_at_k: dict[int, float]
    all_right_groups: int
    all_wrong_groups: int
    dead_groups: int
    inverted_groups: int
    null_rate: float
    null_rate_by_reason: dict[str, float]
    truncated_rate: float
    orphan_think_rate: float
    rewards: dict[str, RewardFigures]
    variance_share: dict[str, float | None]
    histogram: list[Bar]
    length_correlation: float | None
    by_length: list[LengthBand]
    inversions: list[Inversion]
    examples: list[Example]
    skipped_lines: int

    def with_findings(self, more: list[Finding]) -> "InspectReport":
        findings = self.findings + more
        return replace(self, findings=findings, verdict=", ".join(one.name for one in findings) or "healthy")


class Inspection:
    def __init__(self, recipe: Sequence[ChosenReward]) -> None:
        self._tally = Tally(recipe)
        self._graders = [choice.label for choice in recipe if choice.correctness]
        self._totals: Counter[float] = Counter()
        # Groups by their count of completions that have a total, and by that with their count of right ones.
        self._sizes: Counter[int] = Counter()
        self._graded: Counter[tuple[int, int]] = Counter()
        self._covariance = {choice.label: 0.0 for choice in recipe}
        self._length = LengthTrend()
        self._truncated = self._orphans = self._inverted = self._chars = 0
        self._reasons: Counter[str] = Counter()
        self._inversions: list[Inversion] = []
        self._examples: dict[str, Example] = {}

    def add(self, scored: ScoredGroup) -> None:
        dead = self._tally.add(scored)
        completions = scored.group.completions
        reasons = scored.deciding_reasons(self._graders)
        self._count_faults(completions, reasons)
        self._reasons.update(reasons)
        self._chars += sum(len(completion.text) for completion in completions)
        for reason in set(reasons) - self._examples.keys():
            self._examples[reason] = example_of(scored, reasons.index(reason), reason)

        has_total = [total is not None for total in scored.total]
        totals = [total for total in scored.total if total is not None]
        if not totals:
            return
        right = list(compress(scored.right(self._graders), has_total))
        self._sizes[len(totals)] += 1
        # A route may have no correctness reward, and its rows are then neither right nor wrong.
        if any(scored.reasons[label][0] != Reason.NOT_APPLICABLE for label in self._graders):
            self._graded[len(totals), sum(right)] += 1
        self._totals.update(map(distribution.coarse, totals))
        self._length.add_group(
            [len(completion.text) for completion in compress(completions, has_total)], totals, right
        )
        if not dead:
            self._add_covariance(scored, has_total, centred(totals))
            self._find_inversion(scored, reasons, has_total, right)

    def report(self, skipped_lines: int) -> InspectReport:
        summary = self._tally.summary
        graded = self._graded
        right = sum(right * count for (_, right), count in graded.items())
        accuracy = right / sum(size * count for (size, _), count in graded.items()) if graded else None
        nulls = self._tally.null_rates()
        truncated_rate, orphan_rate = (
            self._truncated / summary.completions,
            self._orphans / summary.completions,
        )
        scored_groups = self._sizes.total() or 1
        mixed_groups = sum(count for (size, right), count in graded.items() if 0 < right < size)
        findings = list(
            find_problems(
                accuracy=accuracy,
                dead_share=summary.dead_groups / scored_groups,
                single_share=self._sizes[1] / scored_groups,
                has_grader=bool(self._graders),
                inverted_share=self._inverted / (mixed_groups or 1),
                nulls=nulls,
                truncated_rate=truncated_rate,
                orphan_rate=orphan_rate,
            )
        )
        rewards, variance = self._tally.rewards(), sum(self._covariance.values())
        return InspectReport(
            verdict="",
            findings=[],
            **summary.as_dict(),
            accuracy=accuracy,
            mean_chars=self._chars / summary.completions,
            reasons=dict(self._reasons.most_common()),
            pass_at_k=distribution.pass_at_k(graded),
            all_right_groups=sum(count for (size, right), count in graded.items() if right == size),
            all_wrong_groups=sum(count for (_, right), count in graded.items() if not right),
            inverted_groups=self._inverted,
            null_rate_by_reason=nulls,
            truncated_rate=truncated_rate,
            orphan_think_rate=orphan_rate,
            rewards=rewards,
            variance_share={
                label: self._covariance[label] / variance if variance else None for label in rewards
            },
            histogram=distribution.histogram(self._totals),
            length_correlation=self._length.correlation,
            by_length=self._length.bands(),
            inversions=self._inversions,
            examples=[self._examples[reason] for reason, _ in self._reasons.most_common()],
            skipped_lines=skipped_lines,
        ).with_findings(findings)

    def _count_faults(self, completions: Sequence[Completion], reasons: Sequence[str]) -> None:
        for completion, reason in zip(completions, reasons, strict=True):
            self._truncated += bool(completion.truncated) or reason == Reason.UNFINISHED_REASONING
            self._orphans += "<think>" not in completion.text and "</think>" in completion.text

    def _add_covariance(self, scored: ScoredGroup, has_total: list[bool], advantages: list[float]) -> None:
        """Add each reward's covariance with the total. Together they make the total's variance."""
        for label in self._covariance:
            earned = list(compress(scored.earned(label), has_total))
            if min(earned) < max(earned):
                self._covariance[label] += dot(earned, advantages)

    def _find_inversion(
        self, scored: ScoredGroup, reasons: list[str], has_total: list[bool], right: list[bool]
    ) -> None:
        if all(right) or not any(right):
            return
        ranked = [(total or 0.0, index) for index, total in enumerate(scored.total) if has_total[index]]
        lowest, right_index = min(compress(ranked, right))
        highest, wrong_index = max(
            entry for entry, is_right in zip(ranked, right, strict=True) if not is_right
        )
        gap = round(highest - lowest, 9)
        if gap <= 0:
            return
        self._inverted += 1
        if len(self._inversions) < _SHOWN_INVERSIONS or gap > self._inversions[-1].gap:
            found = Inversion(
                gap, *(example_of(scored, index, reasons[index]) for index in (wrong_index, right_index))
            )
            self._inversions = sorted([*self._inversions, found], key=lambda one: -one.gap)[
                :_SHOWN_INVERSIONS
            ]
