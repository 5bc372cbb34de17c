"""Where a recipe's totals differ from another recipe's, or from the scores stored in a file."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from reward_service.core.columns import is_missing
from reward_service.datasets.batches import ScoredGroup
from reward_service.datasets.columns import columns_of, find_column
from reward_service.datasets.layout import Row
from reward_service.datasets.records import BadRecordError
from reward_service.datasets.tables import COMMA_IN_A_NUMBER, decode_cell
from reward_service.inspect.examples import Example, example_of

# Trainers keep their scores in 32 bits.
_TOLERANCE = 1e-6
_SHOWN_ROWS = 3
_SHOWN_GROUPS = 5
_TRUTH_VALUES = {"true": 1.0, "false": 0.0}

Totals = Sequence[float | None]


@dataclass(frozen=True)
class DifferingRow(Example):
    against: float | None
    # As the recipe's correctness reward read them.
    gold: str | None
    answer: str | None


@dataclass
class Difference:
    """The completions that differ in one way, and to which the recipe gives one reason."""

    kind: str
    reason: str
    rows: int = 0
    examples: list[DifferingRow] = field(default_factory=list)


@dataclass(frozen=True)
class RerankedGroup:
    file: str
    line: int
    totals: list[float | None]
    against: list[float | None]


@dataclass(frozen=True)
class ComparisonReport:
    # The completions that both sides score. `higher` and `lower` are the recipe's against the other side's.
    rows: int
    equal: int
    higher: int
    lower: int
    agreement: float | None
    # Of `higher` and of `lower`, those where just one side is above 0.
    paid_only_here: int
    paid_only_there: int
    null_only_here: int
    null_only_there: int
    null_on_both: int
    differences: list[Difference]
    groups: int
    reranked_groups: int
    # Of those, the groups in which two completions swap places, where the others only make or break a tie.
    reversed_groups: int
    reranked_examples: list[RerankedGroup]
    skipped_lines: int


# In the order of the report.
KINDS = ("paid_only_here", "paid_only_there", "higher", "lower", "null_only_here", "null_only_there")


class Comparison:
    def __init__(self, graders: Sequence[str]) -> None:
        self._graders = graders
        self._kinds: Counter[str] = Counter()
        self._differences: dict[tuple[str, str], Difference] = {}
        self._groups = self._reranked = self._reversed = 0
        # By whether the group is reversed.
        self._shown: dict[bool, list[RerankedGroup]] = {True: [], False: []}

    def add(self, scored: ScoredGroup, against: Totals) -> list[int]:
        """Count a group, and return the indices of its completions that differ."""
        kinds = list(map(_kind_of, scored.total, against))
        self._kinds.update(kinds)
        self._groups += 1
        differing = [index for index, kind in enumerate(kinds) if kind in KINDS]
        if differing:
            reasons = scored.deciding_reasons(self._graders)
            alike: dict[tuple[str, str], list[int]] = {}
            for index in differing:
                alike.setdefault((kinds[index], reasons[index]), []).append(index)
            for key, (first, *others) in alike.items():
                difference = self._differences.setdefault(key, Difference(*key))
                difference.rows += 1 + len(others)
                if len(difference.examples) < _SHOWN_ROWS:
                    difference.examples.append(self._example(scored, first, reasons[first], against[first]))
            self._compare_rankings(scored, against)
        return differing

    def report(self, skipped_lines: int) -> ComparisonReport:
        kinds = self._kinds
        higher, lower = kinds["higher"] + kinds["paid_only_here"], kinds["lower"] + kinds["paid_only_there"]
        rows = kinds["equal"] + higher + lower
        return ComparisonReport(
            rows=rows,
            equal=kinds["equal"],
            higher=higher,
            lower=lower,
            agreement=kinds["equal"] / rows if rows else None,
            paid_only_here=kinds["paid_only_here"],
            paid_only_there=kinds["paid_only_there"],
            null_only_here=kinds["null_only_here"],
            null_only_there=kinds["null_only_there"],
            null_on_both=kinds["null_on_both"],
            differences=sorted(
                self._differences.values(), key=lambda each: (KINDS.index(each.kind), -each.rows)
            ),
            groups=self._groups,
            reranked_groups=self._reranked,
            reversed_groups=self._reversed,
            reranked_examples=(self._shown[True] + self._shown[False])[:_SHOWN_GROUPS],
            skipped_lines=skipped_lines,
        )

    def _example(self, scored: ScoredGroup, index: int, reason: str, against: float | None) -> DifferingRow:
        read: dict[str, Any] = next(
            filter(None, (scored.details[label][index] for label in self._graders)), {}
        )
        example = vars(example_of(scored, index, reason))
        return DifferingRow(**example, against=against, gold=read.get("gold"), answer=read.get("answer"))

    def _compare_rankings(self, scored: ScoredGroup, against: Totals) -> None:
        pairs = [
            (here, there)
            for here, there in zip(scored.total, against, strict=True)
            if here is not None and there is not None
        ]
        ranks = sorted(
            zip(_ranks([here for here, _ in pairs]), _ranks([there for _, there in pairs]), strict=True)
        )
        if all(here == there for here, there in ranks):
            return
        is_reversed = any(later < earlier for (_, earlier), (_, later) in pairwise(ranks))
        self._reranked += 1
        self._reversed += is_reversed
        if len(shown := self._shown[is_reversed]) < _SHOWN_GROUPS:
            row = scored.group.rows[0]
            shown.append(RerankedGroup(row.file, row.line, scored.total, list(against)))


def stored_scores(row: Row, column: str) -> list[float | None]:
    """Return the row's score for each of its completions. Raises BadRecordError where there is doubt."""
    name, cell = find_column(row.record, (column,))
    if name is None:
        raise BadRecordError(f'no column "{column}". {columns_of(row.record)}')
    cell = decode_cell(cell) if isinstance(cell, str) else cell
    values = cell if isinstance(cell, list) else [cell]
    if len(values) != len(row.completions):
        raise BadRecordError(
            f'"{column}" should list one score for each of {len(row.completions)} completions.'
        )
    return [_stored_score(value, column) for value in values]


def _stored_score(value: Any, column: str) -> float | None:
    text = str(value).strip().lower()
    if is_missing(value) or text in ("", "nan", "null", "none"):
        return None
    # Unlike a gold, a score cannot be a list.
    if COMMA_IN_A_NUMBER.fullmatch(text):
        text = text.replace(",", ".")
    try:
        if math.isfinite(score := _TRUTH_VALUES[text] if text in _TRUTH_VALUES else float(text)):
            return score
    except ValueError:
        pass
    hint = " Name one of its keys after a dot." if isinstance(value, Mapping) else ""
    raise BadRecordError(f'"{column}" holds {str(value)[:40]!r}, which is not a score.{hint}')


def _are_equal(left: float, right: float) -> bool:
    return math.isclose(left, right, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)


def _kind_of(here: float | None, there: float | None) -> str:
    if here is None:
        return "null_on_both" if there is None else "null_only_here"
    if there is None:
        return "null_only_there"
    if _are_equal(here, there):
        return "equal"
    if (here > _TOLERANCE) != (there > _TOLERANCE):
        return "paid_only_here" if here > there else "paid_only_there"
    return "higher" if here > there else "lower"


def _ranks(values: Sequence[float]) -> list[int]:
    """Return each value's place from the lowest. Equal ones share a place."""
    ordered = sorted(set(values))
    places = dict.fromkeys(ordered[:1], 0)
    for lower, higher in pairwise(ordered):
        places[higher] = places[lower] + (not _are_equal(lower, higher))
    return [places[value] for value in values]
