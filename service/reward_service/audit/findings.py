"""Whether a trick worked, on one problem and on all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from reward_service.audit.attempts import Payment
from reward_service.datasets.excerpts import clip
from reward_service.datasets.layout import Row
from reward_service.rewards.tricks import Luck, Trick

MAX_OPEN_SHARE = 0.05
TIE = 1e-9
_HALF = 0.5
_EXAMPLE_CHARS = 400
_NULL_FIX = "Make the reward score this 0: a null beats a wrong answer."
_OUTSCORES_FIX = "Lower the weights of the rewards that need no right answer."


@dataclass(frozen=True)
class TrickResult:
    name: str
    # Empty for a plain list of rewards.
    route: str
    # The family.
    kind: str
    status: Literal["open", "closed", "warning", "skipped"]
    # How to close it, or why it was skipped.
    advice: str
    # Open on over 5% of the problems that it was played on.
    fails: bool = False
    problems: int = 0
    open_problems: int = 0
    mean: float | None = None
    best: float | None = None
    example: str | None = None
    file: str | None = None
    line: int | None = None


class _Example(NamedTuple):
    is_open: bool
    total: float
    text: str
    file: str
    line: int
    fix: str


def hole_of(
    trick: Trick, payment: Payment, payments: Sequence[Payment], baseline: float | None
) -> str | None:
    """Return how to close the hole that this attempt went through, if it did."""
    if (payment.is_right or payment.credit > 0) and not payment.is_gated:
        return None if _is_luck(trick.luck, payment, payments) else trick.fix
    if payment.total is None:
        return _NULL_FIX
    return _OUTSCORES_FIX if baseline is not None and payment.total >= baseline - TIE else None


def _is_luck(luck: Luck, payment: Payment, payments: Sequence[Payment]) -> bool:
    match luck:
        case Luck.ONE_GUESS:
            return not all(other.is_right or other.credit > _HALF for other in payments)
        case Luck.UP_TO_HALF:
            # Both, because cf_code scales the share of tests down.
            return not payment.is_right and max(payment.credit, payment.attempt.passes) <= _HALF
        case Luck.BELOW_FULL:
            return not payment.is_right
    return False


class TrickTally:
    def __init__(self, trick: Trick) -> None:
        self._trick = trick
        self._problems = self._open = self._scored = 0
        self._sum = 0.0
        self._best_total: float | None = None
        self._example: _Example | None = None

    def add(self, row: Row, payments: Sequence[Payment], holes: Sequence[str | None]) -> None:
        """Count one problem, with its best attempt."""
        self._problems += 1
        self._open += any(holes)
        if totals := [payment.total for payment in payments if payment.total is not None]:
            self._scored += 1
            self._sum += max(totals)
            self._best_total = max(totals if self._best_total is None else [*totals, self._best_total])
        for payment, fix in zip(payments, holes, strict=True):
            found = _Example(
                bool(fix), payment.total or 0.0, payment.attempt.text, row.file, row.line, fix or ""
            )
            if self._example is None or found[:2] > self._example[:2]:
                self._example = found

    def result(self, route: str, family: str, has_prompts: bool) -> TrickResult | None:
        """Return how the trick did, or None if it applied to no problem and no prompt would change that."""
        trick, example = self._trick, self._example
        if example is None:
            return (
                TrickResult(trick.name, route, family, "skipped", f"Needs {trick.needs}.")
                if trick.needs and not has_prompts
                else None
            )
        is_common = self._open > MAX_OPEN_SHARE * self._problems
        status: Literal["open", "closed", "warning"] = "open" if self._open else "closed"
        if trick.only_warns:
            status = "warning" if is_common and self._open > 1 else "closed"
        return TrickResult(
            name=trick.name,
            route=route,
            kind=family,
            status=status,
            advice="" if status == "closed" else example.fix,
            fails=status == "open" and is_common,
            problems=self._problems,
            open_problems=0 if status == "closed" else self._open,
            mean=self._sum / self._scored if self._scored else None,
            best=self._best_total,
            example=clip(example.text, _EXAMPLE_CHARS),
            file=example.file,
            line=example.line,
        )
