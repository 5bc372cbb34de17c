"""A scored completion, cut short for a report to quote."""

from dataclasses import dataclass

from reward_service.core.reasons import Reason
from reward_service.datasets.batches import ScoredGroup
from reward_service.datasets.excerpts import clip, text_of

_QUOTED_CHARS = 900


@dataclass(frozen=True)
class Example:
    # Empty where only one file is read.
    file: str
    line: int
    prompt: str
    completion: str
    total: float | None
    reason: str
    scores: dict[str, float | None]


def example_of(scored: ScoredGroup, index: int, reason: str) -> Example:
    row = scored.group.row_of(index)
    return Example(
        file=row.file,
        line=row.line,
        prompt=clip(text_of(row.prompt), _QUOTED_CHARS),
        completion=clip(scored.group.completions[index].text, _QUOTED_CHARS),
        total=scored.total[index],
        reason=reason,
        scores={
            label: scores[index]
            for label, scores in scored.scores.items()
            if not scored.route or scored.reasons[label][index] != Reason.NOT_APPLICABLE
        },
    )
