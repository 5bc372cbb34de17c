"""Runs tests in order, within the time that one completion may take, and keeps their verdicts."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from reward_service.core.reasons import Reason
from reward_service.core.scheduling import current_scheduler
from reward_service.core.settings import MIB, current_settings
from reward_service.sandbox.interface import Ending, Limits, Run

Test = TypeVar("Test")

MAX_TIMEOUTS = 3
_SHOWN_CHARS = 200
# The rest of a task's time is for compiling, and for waiting on a busy machine.
_SHARE_OF_TASK = 0.75


class Verdict(NamedTuple):
    reason: Reason
    score: float = 0.0
    seconds: float = 0.0
    # The start of what went wrong, for `details`.
    note: str = ""


@dataclass(frozen=True)
class Outcome:
    """One program's verdicts. Those of tests that were not reached are missing, and count as failed."""

    verdicts: Sequence[Verdict]
    test_count: int
    compile_error: str | None = None

    @property
    def passed(self) -> int:
        return sum(verdict.reason is Reason.CORRECT for verdict in self.verdicts)

    @property
    def reason(self) -> Reason:
        """That of the first failure."""
        if self.compile_error is not None:
            return Reason.COMPILE_ERROR
        # Only a lack of time ends a run in which nothing has failed.
        otherwise = Reason.CORRECT if len(self.verdicts) == self.test_count else Reason.TIME_LIMIT
        return next((v.reason for v in self.verdicts if v.reason is not Reason.CORRECT), otherwise)

    def details(self) -> dict[str, Any]:
        tests = [str(v.reason) for v in self.verdicts] + ["not_run"] * (self.test_count - len(self.verdicts))
        note = self.compile_error or next(
            (v.note for v in self.verdicts if v.reason is not Reason.CORRECT), ""
        )
        return {"passed": self.passed, "tests": tests, "first_failure": note or None}


def run_tests(
    tests: Sequence[Test], judge: Callable[[Test], Verdict], *, stop_at_zero: bool, seconds: float
) -> Outcome:
    """Return the verdicts of a serial run, though idle workers may take some of the tests."""

    def timed(index: int) -> Verdict:
        began = time.thread_time()
        verdict = judge(tests[index])
        # Comparing is charged too, or output made to be slow to read could run the task into its deadline.
        return verdict._replace(seconds=verdict.seconds + time.thread_time() - began)

    verdicts = current_scheduler().run_steps(len(tests), timed, lambda: _RunBudget(stop_at_zero, seconds))
    return Outcome(verdicts, len(tests))


@dataclass
class _RunBudget:
    """Takes a run's verdicts, and says when they end it."""

    stop_at_zero: bool
    seconds_left: float
    timeouts: int = 0

    def __call__(self, verdict: Verdict) -> bool:
        self.timeouts += verdict.reason is Reason.TIME_LIMIT
        self.seconds_left -= verdict.seconds
        failed = self.stop_at_zero and not verdict.score
        return failed or self.timeouts >= MAX_TIMEOUTS or self.seconds_left <= 0


def longest_run_seconds() -> float:
    """What one completion's tests may take at most. Past the task's own limit it would earn a null."""
    settings = current_settings()
    return _SHARE_OF_TASK * (settings.task_seconds - settings.max_test_wall_seconds)


def within_ceilings(cpu_seconds: float, wall_seconds: float, memory_bytes: float) -> Limits:
    settings = current_settings()
    return Limits(
        cpu_seconds=min(cpu_seconds, settings.max_test_cpu_seconds),
        wall_seconds=min(wall_seconds, settings.max_test_wall_seconds),
        memory_bytes=int(min(memory_bytes, settings.max_test_memory_mb * MIB)),
    )


def with_room_for(limits: Limits, expected_bytes: int, spare_mib: int = 2) -> Limits:
    """Return the limits with an output limit that fits the test, since a flood has to be read too."""
    room = (spare_mib + 4 * round(expected_bytes / MIB)) * MIB
    return replace(limits, output_bytes=room, scratch_bytes=max(limits.scratch_bytes, 2 * room))


def seconds_of(*runs: Run) -> float:
    """How long these runs hold one core: they take turns to compute, and sleep at the same time."""
    asleep = max(0, *(run.wall_seconds - run.cpu_seconds for run in runs))
    return asleep + sum(run.cpu_seconds for run in runs)


def failure_of(run: Run) -> Verdict | None:
    """The verdict of a run that did not end well, whatever it printed."""
    if run.ending is not Ending.EXITED:
        return Verdict(Reason(run.ending.value), seconds=seconds_of(run))
    if run.exit_code:
        message = run.stderr[-_SHOWN_CHARS:].decode(errors="replace").strip()
        return Verdict(Reason.RUNTIME_ERROR, 0.0, seconds_of(run), f"exit {run.exit_code}: {message}")
    return None


def verdict_on(run: Run, score: float) -> Verdict:
    """The verdict of a run that ended well and whose output earned this score."""
    if score == 1:
        return Verdict(Reason.CORRECT, 1.0, seconds_of(run))
    shown = run.output[:_SHOWN_CHARS].decode(errors="replace")
    return Verdict(Reason.WRONG_ANSWER, score, seconds_of(run), f"got {shown!r}")
