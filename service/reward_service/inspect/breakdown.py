"""The report for each value of a column, and for a numeric one its largest jump."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from reward_service.datasets.batches import ScoredGroup
from reward_service.datasets.columns import columns_of, find_column
from reward_service.datasets.layout import NO_SECTION, section_name
from reward_service.datasets.recipe import ChosenReward
from reward_service.datasets.records import FileError
from reward_service.datasets.store import Store
from reward_service.inspect.advice import Finding
from reward_service.inspect.examples import Example, example_of
from reward_service.inspect.inspection import Inspection, InspectReport
from reward_service.inspect.jump import Change, Sums, largest_change
from reward_service.rewards.kinds import DOMAIN_COLUMNS

# Each value's report, with its examples, is held in memory.
MAX_VALUES = 5000
_MAX_SOURCES = 200
_SOURCE_COLUMNS = (*DOMAIN_COLUMNS, "source")
_SHOWN_ROWS = 3


@dataclass(frozen=True)
class Side:
    """The values on one side of a jump, from `first` to `last`, and completions from the nearest."""

    first: str
    last: str
    mean: float
    examples: list[Example]


@dataclass(frozen=True)
class Jump:
    # The first value after it.
    at: str
    change: float
    # Whether neither a steady trend nor chance explains it.
    sudden: bool
    reward: str
    # Empty where the rows name no source and take no route.
    source: str
    # The part of the change that this reward on this source explains.
    share: float
    before: Side
    after: Side


@dataclass(frozen=True, kw_only=True)
class SplitReport(InspectReport):
    """The report on all rows, with one for each value."""

    column: str
    by: dict[str, InspectReport]
    jump: Jump | None


def numeric_values(values: Sequence[str]) -> dict[str, float]:
    """Return the values as numbers, in order, or nothing if one is not a number. Rows may lack a value."""
    try:
        numbers = {value: float(value) for value in values if value != NO_SECTION}
    except ValueError:
        return {}
    return (
        dict(sorted(numbers.items(), key=lambda item: item[1]))
        if all(map(math.isfinite, numbers.values()))
        else {}
    )


class Breakdown:
    """Takes a group at a time, like `Inspection`. It notes the scores in the store, to quote rows later."""

    def __init__(self, recipe: Sequence[ChosenReward], store: Store, column: str) -> None:
        if store.sections == {NO_SECTION}:
            raise FileError(f'--by: the data has no value for "{column}". {columns_of(store.file_columns)}')
        if len(store.sections) > MAX_VALUES:
            raise FileError(
                f'--by: "{column}" has {len(store.sections):,} values, over the limit of {MAX_VALUES:,}. '
                "Give fewer files, or a coarser column."
            )
        self._store, self._column = store, column
        self._graders = [choice.label for choice in recipe if choice.correctness]
        self._whole = Inspection(recipe)
        self._steps = {value: Sums() for value in numeric_values(list(store.sections))}
        self._recipe = recipe
        # Numbers come first and in order; other values follow as they are met.
        self._sections = {value: Inspection(recipe) for value in self._steps}
        self._sources: set[str] = set()

    def add(self, scored: ScoredGroup) -> None:
        value = scored.group.rows[0].section
        if value not in self._sections:
            self._sections[value] = Inspection(self._recipe)
        self._whole.add(scored)
        self._sections[value].add(scored)
        if value in self._steps and scored.total.count(None) < len(scored.total):
            self._add_to_step(self._steps[value], scored)

    def report(self, skipped_lines: int) -> SplitReport:
        whole, jump = self._whole.report(skipped_lines), self._jump()
        by = {value: inspection.report(0) for value, inspection in self._sections.items()}
        whole = whole.with_findings(list(self._findings(whole, by, jump)))
        return SplitReport(**vars(whole), column=self._column, by=by, jump=jump)

    def _findings(
        self, whole: InspectReport, by: dict[str, InspectReport], jump: Jump | None
    ) -> Iterator[Finding]:
        if jump and jump.sudden:
            evidence = f"At {self._column} {jump.at} the mean total moves by {jump.change:+.3f}."
            advice = "Read the rows from both sides: the policy may have found a hole."
            yield Finding("sudden jump", evidence, advice)
        # One step of many may have a finding by chance. A data source keeps its own for the whole run.
        ailing = [value for value, report in by.items() if report.findings]
        if not whole.findings and len(ailing) > (len(by) // 2 if self._steps else 0):
            evidence = (
                f"The whole hides findings on {len(ailing):,} of the {len(by):,} values of {self._column}."
            )
            yield Finding("uneven", evidence, "See the verdict on each.")

    def _add_to_step(self, sums: Sums, scored: ScoredGroup) -> None:
        has_total = [total is not None for total in scored.total]
        count, total, source = sum(has_total), sum(filter(None, scored.total)), self._source_of(scored)
        sums.completions += count
        sums.groups += 1
        sums.total += total
        sums.squares += total * total / count
        sums.chars += sum(len(each.text) for each in compress(scored.group.completions, has_total))
        sums.by_source[source] += count
        for label, weights in scored.weights.items():
            if any(weights):
                sums.earned[source, label] += sum(scored.earned(label))
        results = scored.route, scored.total, scored.scores, scored.reasons, scored.weights
        self._store.annotate(scored.group.ids[0], (source, results))

    def _source_of(self, scored: ScoredGroup) -> str:
        cell = find_column(scored.group.rows[0].record, _SOURCE_COLUMNS)[1]
        source = scored.route if cell is None else section_name(cell)
        if source not in self._sources and len(self._sources) >= _MAX_SOURCES:
            return "(others)"
        self._sources.add(source)
        return source

    def _jump(self) -> Jump | None:
        values = [value for value, sums in self._steps.items() if sums.completions]
        change = largest_change([self._steps[value] for value in values])
        if change is None:
            return None
        source, label, share = change.cause()
        at = change.after.start
        before, after = (
            Side(values[window[0]], values[window[-1]], sums.mean, [])
            for window, sums in ((change.before, change.sums_before), (change.after, change.sums_after))
        )
        return Jump(
            at=values[at],
            change=change.size,
            sudden=change.is_sudden,
            reward=label,
            source=source,
            share=share,
            before=replace(before, examples=self._telling_rows(before.last, change, source, label, -1)),
            after=replace(after, examples=self._telling_rows(after.first, change, source, label, 1)),
        )

    def _telling_rows(self, value: str, change: Change, source: str, label: str, side: int) -> list[Example]:
        """Return the completions that show a side best, one a group. `side` is -1 for before, 1 for after.

        They are the source's, at that side's extreme of the label. Among equals, length tells what is new.
        """
        direction = side * math.copysign(1, change.size)
        usual_chars = change.sums_before.chars / change.sums_before.completions

        def candidates() -> Iterator[tuple[tuple[bool, float, float], ScoredGroup, int]]:
            for group in self._store.groups(value):
                if note := self._store.note_on(group.ids[0]):
                    scored = ScoredGroup(group, *note[1])
                    ranks = [
                        (
                            note[0] == source,
                            direction * earned,
                            side * abs(len(completion.text) - usual_chars),
                        )
                        for earned, completion in zip(scored.earned(label), group.completions, strict=True)
                    ]
                    with_total = (index for index, total in enumerate(scored.total) if total is not None)
                    best = max(with_total, key=ranks.__getitem__)
                    yield ranks[best], scored, best

        return [
            example_of(scored, index, scored.deciding_reasons(self._graders)[index])
            for _, scored, index in heapq.nlargest(_SHOWN_ROWS, candidates(), key=lambda each: each[0])
        ]
