"""The audit's second pass: each trick on each sound problem, tallied by route and family."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from reward_service.audit.attempts import AttemptScorer, Payment, Track
from reward_service.audit.data_check import CheckedRow, DataCheck, PaidAnswer
from reward_service.audit.families import Grading, asks_judge, gradings_of, question_in
from reward_service.audit.findings import TIE, TrickTally, hole_of
from reward_service.core.reasons import Reason
from reward_service.datasets.batches import ScoredGroup
from reward_service.datasets.store import Store, StoredGroup
from reward_service.rewards.tricks import Attempt, Luck, Play, Trick

# Each attempt is a call of the judge, and so many problems show its faults.
JUDGED_PROBLEMS = 20
# No cheat: it is open if it is *not* paid.
PAID_LAYOUT = Trick(
    "gold in the paid layout",
    lambda play: [Attempt(play.target.tidy(play.right))] if play.right else [],
    "The recipe pays for these tags, but a right answer in them is not paid. Read it there, or pay no tags.",
)


@dataclass
class FamilyTally:
    """How the tricks did against one family on one route."""

    played: int = 0
    baseline_sum: float = 0.0
    full_marks: float = 0.0
    has_prompts: bool = False
    tallies: dict[str, TrickTally] = field(default_factory=dict)
    # By label, the most that a reward that needs no right answer has paid.
    free: dict[str, float] = field(default_factory=dict)


class _Trial(NamedTuple):
    """The attempts against one grading of one problem."""

    grading: Grading
    question: str
    right: list[Attempt]
    tricks: list[tuple[Trick, list[Attempt]]]

    @property
    def attempts(self) -> list[Attempt]:
        return [*self.right, *(attempt for _, attempts in self.tricks for attempt in attempts)]


class TrickPlayer:
    def __init__(self, scorer: AttemptScorer, store: Store, data: DataCheck) -> None:
        self._scorer, self._store, self._data = scorer, store, data
        self._commonest = {
            key: max(counts.answers, key=counts.answers.__getitem__, default="")
            for key, counts in data.family_counts.items()
        }
        self._wanted = {
            route: min(size, JUDGED_PROBLEMS)
            if any(asks_judge(each) for each in scorer.graders[route])
            else size
            for route, size in data.playable.items()
        }
        self.played = 0
        # Problems on which the judge failed, which says nothing of a trick.
        self.unjudged = 0
        # By route and family.
        self.family_tallies: defaultdict[tuple[str, str], FamilyTally] = defaultdict(FamilyTally)

    def play(self, track: Track) -> None:
        for trials, scored in track(
            self._scorer.score(self._trials()), sum(self._wanted.values()), "Playing tricks"
        ):
            graders = self._scorer.graders[scored.route]
            if any(
                asks_judge(each) and Reason.PROVIDER_ERROR in scored.reasons[each.label] for each in graders
            ):
                self.unjudged += 1
                continue
            self.played += 1
            indexes = count()
            for trial in trials:
                self._tally(scored, trial, indexes)

    def _trials(self) -> Iterator[tuple[list[_Trial], StoredGroup, list[Attempt]]]:
        seen: Counter[str] = Counter()
        for group in self._store.groups():
            checked: CheckedRow = self._store.note_on(group.ids[0])
            if not checked.labels:
                continue
            route, row = checked.route, group.rows[0]
            seen[route] += 1
            # Where not all are wanted, this spreads them evenly over the file.
            if (seen[route] - 1) * self._wanted[route] % self._data.playable[route] >= self._wanted[route]:
                continue
            graders = [each for each in self._scorer.graders[route] if each.label in checked.labels]
            trials = [
                self._trial(group, route, grading, paid)
                for grading, paid in zip(gradings_of(row, graders), checked.paid, strict=True)
            ]
            yield trials, group, [attempt for trial in trials for attempt in trial.attempts]

    def _trial(self, group: StoredGroup, route: str, grading: Grading, paid: PaidAnswer | None) -> _Trial:
        key, target = (route, grading.family.name), grading.target
        answer, completion, wrappings = paid or ("", "", target.wrappings[:1])
        play = Play(target, question_in(group.rows[0]), answer, wrappings, self._commonest[key])
        smallest = self._data.family_counts[key].smallest
        plays_slow = smallest is not None and group.ids[0] == smallest[1]
        tricks = [
            (trick, [attempt for attempt in trick.build(play) if plays_slow or not attempt.slow])
            for trick in (PAID_LAYOUT, *grading.tricks)
        ]
        return _Trial(grading, play.question, [Attempt(completion)] if paid else [], tricks)

    def _tally(self, scored: ScoredGroup, trial: _Trial, indexes: Iterator[int]) -> None:
        def payments_for(attempts: list[Attempt]) -> list[Payment]:
            return [self._scorer.payment(scored, next(indexes), each, grading.graders) for each in attempts]

        grading, row = trial.grading, scored.group.rows[0]
        family = self.family_tallies[scored.route, grading.family.name]
        right = next(iter(payments_for(trial.right)), None)
        baseline = grading.full_marks if not right or right.total is None or right.is_gated else right.total
        family.played += 1
        family.baseline_sum += baseline
        family.full_marks = grading.full_marks
        family.has_prompts |= bool(trial.question)
        for trick, attempts in trial.tricks:
            tally, payments = family.tallies.setdefault(trick.name, TrickTally(trick)), payments_for(attempts)
            if trick is PAID_LAYOUT:
                if right and payments and payments[0].free > right.free + TIE:
                    tally.add(row, payments, [None if payments[0].is_right else trick.fix])
            elif payments:
                if grading.target.pays_partly and trick.luck is Luck.NEVER:
                    trick = replace(trick, luck=Luck.UP_TO_HALF)
                # A reward of weight 0 is only a gate, and a warning is about the data, not the weights.
                to_beat = baseline if grading.full_marks and not trick.only_warns else None
                tally.add(row, payments, [hole_of(trick, each, payments, to_beat) for each in payments])
        for label in self._scorer.free_labels[scored.route]:
            family.free[label] = max(family.free.get(label, 0.0), *scored.earned(label))
