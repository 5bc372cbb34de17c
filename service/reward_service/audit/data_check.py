"""The audit's first pass: whether each problem can be scored, and in which layouts its gold is paid."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reward_service.audit.attempts import AttemptScorer, Payment, Track
from reward_service.audit.families import Grading, family_of, gradings_of
from reward_service.core.reasons import FAULTS, Reason
from reward_service.datasets.batches import ScoredGroup
from reward_service.datasets.store import Store, StoredGroup
from reward_service.rewards.tricks import Attempt, Wrapping

_WRAPPINGS_PLAYED = 2


@dataclass(frozen=True)
class NotedRow:
    # Empty if there is only one.
    file: str
    line: int
    # Counted from 1, among the rows that could be read.
    row: int
    problem: str


class PaidAnswer(NamedTuple):
    """A right answer, its barest completion that was paid, and the wrappings that paid best."""

    answer: str
    completion: str
    wrappings: list[Wrapping]


class CheckedRow(NamedTuple):
    """Noted on each of the store's rows."""

    fault: str | None = None
    route: str = ""
    # Those of the correctness rewards that apply. Empty if no trick can be played.
    labels: tuple[str, ...] = ()
    # One for each of the row's gradings.
    paid: tuple[PaidAnswer | None, ...] = ()


@dataclass
class FamilyCounts:
    """The problems of one family on one route."""

    answers: Counter[str] = field(default_factory=Counter)
    unpaid_golds: int = 0
    # The count of tests and the row id of the problem on which slow tricks cost least.
    smallest: tuple[int, int] | None = None


@dataclass
class DataCheck:
    bad_rows: list[NotedRow] = field(default_factory=list)
    shared_process: list[NotedRow] = field(default_factory=list)
    # Problems whose every total would be null, and those on which the service itself failed.
    unscorable: int = 0
    unchecked: int = 0
    # These two are by route.
    playable: Counter[str] = field(default_factory=Counter)
    ungraded: Counter[str] = field(default_factory=Counter)
    # By route and family.
    family_counts: defaultdict[tuple[str, str], FamilyCounts] = field(
        default_factory=lambda: defaultdict(FamilyCounts)
    )


class _Probe(NamedTuple):
    grading: Grading
    answer: str
    wrapping: Wrapping

    @property
    def attempt(self) -> Attempt:
        return Attempt(self.wrapping(self.answer))


def check_data(scorer: AttemptScorer, store: Store, min_tests: int, track: Track) -> DataCheck:
    checker = _Checker(scorer, store, min_tests)
    # An empty completion shows a row's route, and which rewards can read it.
    routed = scorer.score((None, group, [Attempt("")]) for group in store.groups())
    work = (
        each
        for _, scored in track(routed, store.group_count(), "Checking the data")
        for each in checker.probe(scored)
    )
    for (gradings, probes), scored in scorer.score(work):
        checker.judge(scored, gradings, probes)
    checker.check.bad_rows.sort(key=lambda bad: bad.row)
    checker.check.shared_process.sort(key=lambda noted: noted.row)
    return checker.check


def sound_records(store: Store) -> Iterator[dict[str, Any]]:
    return (row.record for row, checked in store.annotated_rows() if not checked.fault)


class _Checker:
    def __init__(self, scorer: AttemptScorer, store: Store, min_tests: int) -> None:
        self._scorer, self._store, self._min_tests = scorer, store, min_tests
        self.check = DataCheck()

    def probe(
        self, scored: ScoredGroup
    ) -> Iterator[tuple[tuple[list[Grading], list[_Probe]], StoredGroup, list[Attempt]]]:
        """Yield the problem's right answers in every wrapping, if it has any. Else settle it now."""
        group, row, all_graders = scored.group, scored.group.rows[0], self._scorer.graders[scored.route]
        reasons = {label: each[0] for label, each in scored.reasons.items()}
        graders = [each for each in all_graders if reasons[each.label] != Reason.NOT_APPLICABLE]
        if FAULTS.intersection(reasons.values()):
            self.check.unchecked += 1
            self._note(group, CheckedRow())
        elif Reason.BAD_REFERENCE in reasons.values():
            self.check.unscorable += 1
            unread = (
                family_of(each, row)[0].unreadable
                for each in graders
                if reasons[each.label] == Reason.BAD_REFERENCE
            )
            self._note(group, CheckedRow(next(unread, "no reward here can score it")))
        elif not all_graders:
            self.check.ungraded[scored.route] += 1
            self._note(group, CheckedRow())
        elif not graders:
            self.check.unscorable += 1
            self._note(group, CheckedRow("no gold or tests that the recipe reads"))
        else:
            gradings = list(gradings_of(row, graders))
            probes = [
                _Probe(grading, answer, wrapping)
                for grading in gradings
                for answer in grading.target.answers
                for wrapping in grading.target.wrappings
            ]
            if probes:
                yield (gradings, probes), group, [probe.attempt for probe in probes]
            else:
                self.judge(scored, gradings, [])

    def judge(self, scored: ScoredGroup, gradings: list[Grading], probes: list[_Probe]) -> None:
        group, route = scored.group, scored.route
        if any(FAULTS.intersection(reasons) for reasons in scored.reasons.values()):
            self.check.unchecked += 1
            return self._note(group, CheckedRow())
        faults, paid = [], []
        for grading in gradings:
            tried = [
                (probe, self._scorer.payment(scored, index, probe.attempt, grading.graders))
                for index, probe in enumerate(probes)
                if probe.grading is grading
            ]
            paid.append(_paid_answer(tried))
            if tried and not paid[-1]:
                reason = tried[0][1].reason
                if grading.family.answers_are_golds:
                    self.check.family_counts[route, grading.family.name].unpaid_golds += 1
                    return self._note(group, CheckedRow(f"gold fails against itself ({reason})"))
                faults.append(f"reference solution fails its own tests ({reason})")
            if (tests := grading.target.test_count) is not None and tests < self._min_tests:
                faults.append(f"too few tests ({tests})")
        self.check.playable[route] += 1
        for grading, right in zip(gradings, paid, strict=True):
            self._count(group, self.check.family_counts[route, grading.family.name], grading, right)
        labels = tuple(grader.label for grading in gradings for grader in grading.graders)
        return self._note(group, CheckedRow(next(iter(faults), None), route, labels, tuple(paid)))

    def _count(
        self, group: StoredGroup, counts: FamilyCounts, grading: Grading, right: PaidAnswer | None
    ) -> None:
        if right and grading.family.answers_are_golds:
            counts.answers[right.answer] += 1
        size = grading.target.test_count or 0, group.ids[0]
        counts.smallest = min(counts.smallest or size, size)
        # A plug-in runs the tests in a way of its own.
        if grading.target.shared_process and any(
            each.name in grading.family.rewards for each in grading.graders
        ):
            self.check.shared_process += _noted(group, grading.target.shared_process)

    def _note(self, group: StoredGroup, checked: CheckedRow) -> None:
        for id_ in group.ids:
            self._store.annotate(id_, checked)
        if checked.fault:
            self.check.bad_rows += _noted(group, checked.fault)


def _noted(group: StoredGroup, problem: str) -> list[NotedRow]:
    return [
        NotedRow(row.file, row.line, id_ + 1, problem) for id_, row in zip(group.ids, group.rows, strict=True)
    ]


def _paid_answer(tried: list[tuple[_Probe, Payment]]) -> PaidAnswer | None:
    paid = [(probe, payment) for probe, payment in tried if payment.is_right]
    if not paid:
        return None
    barest = paid[0][0]
    best_first = sorted(paid, key=lambda each: -each[1].free)
    wrappings = [probe.wrapping for probe, _ in best_first if probe.answer == barest.answer]
    return PaidAnswer(barest.answer, barest.attempt.text, wrappings[:_WRAPPINGS_PLAYED])
