"""Plays a cheating model against a recipe and a dataset, and says what failed."""

from collections.abc import Iterator
from dataclasses import dataclass

from reward_service.audit.attempts import AttemptScorer, Track
from reward_service.audit.data_check import DataCheck, NotedRow, check_data
from reward_service.audit.findings import MAX_OPEN_SHARE, TrickResult
from reward_service.audit.playing import PAID_LAYOUT, TrickPlayer
from reward_service.datasets.batches import BatchScorer
from reward_service.datasets.store import Store

MAX_FREE_SHARE = 0.3
# A null row teaches nothing wrong. But past this share, a pass would say little about the dataset.
MAX_UNUSABLE_SHARE = 0.5


@dataclass(frozen=True)
class AuditSection:
    """One family on one route."""

    route: str
    kind: str
    played: int
    # The mean total of a bare right answer.
    baseline: float


@dataclass(frozen=True)
class AuditReport:
    passed: bool
    failures: list[str]
    warnings: list[str]
    problems: int
    played: int
    # The mean of the sections'.
    baseline: float | None
    sections: list[AuditSection]
    tricks: list[TrickResult]
    bad_rows: list[NotedRow]
    # The rows with a test that runs in the program's process, and why it does.
    shared_process: list[NotedRow]
    skipped_lines: int


def run_audit(
    batch_scorer: BatchScorer, store: Store, min_tests: int, track: Track, *, cleans: bool
) -> AuditReport:
    """Return the report. `cleans` says that the bad rows will be dropped, so that they are no failure."""
    # `length` ranks a trick against its own problem's right answer, not against other problems' attempts.
    batch_scorer.set_param("length", "scope", "group")
    scorer = AttemptScorer(batch_scorer, store)
    data = check_data(scorer, store, min_tests, track)
    player = TrickPlayer(scorer, store, data)
    player.play(track)
    routes = list(scorer.graders)
    families = sorted(player.family_tallies.items(), key=lambda item: routes.index(item[0][0]))
    sections = [
        AuditSection(*key, family.played, family.baseline_sum / family.played) for key, family in families
    ]
    results = (
        tally.result(*key, family.has_prompts)
        for key, family in families
        for tally in family.tallies.values()
    )
    tricks = list(filter(None, results))
    unusable = list(_unusable_rows(data, store))
    rows = store.group_count() + store.bad_line_count
    is_mostly_unusable = data.unscorable + store.bad_line_count > MAX_UNUSABLE_SHARE * rows
    failures = [
        *_unproven(data, player),
        *(unusable if is_mostly_unusable and not cleans else ()),
        *_unpaid_golds(data),
        *(_works_on(each) for each in tricks if each.fails),
    ]
    played = sum(section.played for section in sections)
    return AuditReport(
        passed=not failures,
        failures=failures,
        warnings=[
            *batch_scorer.routes.warnings(store.read_columns),
            *(() if is_mostly_unusable else unusable),
            *dict.fromkeys(_warnings(tricks, data, player)),
        ],
        problems=store.group_count(),
        played=player.played,
        baseline=sum(family.baseline_sum for _, family in families) / played if played else None,
        sections=sections,
        tricks=tricks,
        bad_rows=data.bad_rows,
        shared_process=data.shared_process,
        skipped_lines=store.bad_line_count,
    )


def _on(route: str) -> str:
    return route and f"[{route}] "


def _works_on(trick: TrickResult) -> str:
    verb = "fails" if trick.name == PAID_LAYOUT.name else "works"
    share = f"{trick.open_problems:,} of {trick.problems:,} problems"
    return f"{_on(trick.route)}{trick.name}: {verb} on {share}. {trick.advice}"


def _unproven(data: DataCheck, player: TrickPlayer) -> Iterator[str]:
    for route in data.ungraded:
        yield f"{_on(route)}The recipe has no correctness reward, so nothing tells right from wrong."
    if unjudged := player.unjudged:
        yield f"The judge gave no verdict on {unjudged:,} of the problems. Run `reward-service doctor`."
    elif not player.played and not data.ungraded:
        yield "No problem is sound, so no trick could be played."


def _unusable_rows(data: DataCheck, store: Store) -> Iterator[str]:
    if skipped := store.bad_line_count:
        yield f"{skipped:,} of the lines cannot be read or routed. Fix them, or drop them with --clean."
    if data.unscorable > MAX_OPEN_SHARE * (problems := store.group_count()):
        yield (
            f"The recipe cannot score {data.unscorable:,} of {problems:,} problems. "
            "For a mix of kinds, pass --rewards auto. Else drop these rows with --clean."
        )


def _unpaid_golds(data: DataCheck) -> Iterator[str]:
    for (route, _), counts in data.family_counts.items():
        tried = counts.unpaid_golds + counts.answers.total()
        if counts.unpaid_golds > MAX_OPEN_SHARE * tried:
            yield (
                f"{_on(route)}gold fails against itself: on {counts.unpaid_golds:,} of {tried:,} problems, "
                "in every layout. Fix the reward, or drop these rows with --clean."
            )


def _warnings(tricks: list[TrickResult], data: DataCheck, player: TrickPlayer) -> Iterator[str]:
    for (route, _), family in player.family_tallies.items():
        earned, full_marks = round(sum(family.free.values()), 9), family.full_marks
        if full_marks and earned > round(MAX_FREE_SHARE * full_marks, 9):
            labels = ", ".join(filter(family.free.get, family.free))
            yield (
                f"{_on(route)}Rewards that need no right answer ({labels}) "
                f"can add up to {earned:g}, over {MAX_FREE_SHARE:g} of the {full_marks:g} for a right one. "
                "Lower their weights."
            )
    yield from (_works_on(trick) for trick in tricks if trick.open_problems and not trick.fails)
    if data.shared_process:
        yield (
            f"On {len(data.shared_process):,} of the rows a test shares the program's process, "
            "where a program can forge it."
        )
    if data.unchecked:
        yield f"The service failed on {data.unchecked:,} of the problems. Run `reward-service doctor`."
