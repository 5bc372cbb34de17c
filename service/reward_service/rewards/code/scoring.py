"""Rewards that run a program against the tests of its problem."""

from dataclasses import replace
from functools import partial

from pydantic import Field, ValidationInfo, field_validator

from reward_service.core.completion import Completion
from reward_service.core.contract import Group, Params, Score
from reward_service.core.reasons import Reason
from reward_service.core.settings import MIB, current_settings
from reward_service.rewards.code.fences import canonical_language, is_programming_language
from reward_service.rewards.code.formats.columns import (
    CODE_COLUMNS,
    CODE_HELPER_COLUMNS,
    FURTHER_TEST_COLUMNS,
)
from reward_service.rewards.code.formats.suites import read_problem
from reward_service.rewards.code.free_tests import require_a_test_that_can_fail, share_earned
from reward_service.rewards.code.libraries import require_libraries
from reward_service.rewards.code.problem import BadTestsError, Problem, StdinTest
from reward_service.rewards.code.programs import judge_program
from reward_service.rewards.code.submission import program_in, program_reward
from reward_service.rewards.code.verdicts import Outcome, longest_run_seconds, within_ceilings
from reward_service.sandbox.availability import require_language
from reward_service.sandbox.interface import Limits
from reward_service.sandbox.languages import LANGUAGES

_LEAST_TOTAL_SECONDS, _SECONDS_PER_TEST = 60, 1


class CodeParams(Params):
    column: str | None = Field(None, min_length=1, description="The tests' column; dots reach into objects.")
    language: str = Field("python", description="For problems that name none.")
    cpu_seconds: float = Field(5, gt=0, description="CPU time for each test.")
    wall_seconds: float | None = Field(
        None, gt=0, description="Time for each test, sleep included. By default twice the CPU time."
    )
    memory_mb: int = Field(1024, gt=0, description="Peak resident memory for each test, in MiB.")
    total_seconds: float | None = Field(
        None,
        gt=0,
        description="Time for all tests; those left then fail. By default 60, or 1 a test if more.",
    )

    @field_validator("cpu_seconds", "wall_seconds", "memory_mb")
    @classmethod
    def _under_ceiling(cls, value: float | None, field: ValidationInfo) -> float | None:
        setting = f"max_test_{field.field_name}"
        ceiling = getattr(current_settings(), setting)
        if value is not None and value > ceiling:
            raise ValueError(f"this server allows {ceiling:g} at most (REWARD_{setting.upper()})")
        return value

    @field_validator("total_seconds")
    @classmethod
    def _within_task(cls, value: float | None) -> float | None:
        if value and value > longest_run_seconds():
            raise ValueError(f"this server allows {longest_run_seconds():g} at most (REWARD_TASK_SECONDS)")
        return value

    @field_validator("language")
    @classmethod
    def _known(cls, value: str) -> str:
        if canonical_language(value) not in LANGUAGES:
            raise ValueError(f"choose from {', '.join(LANGUAGES)}")
        return canonical_language(value)

    @property
    def limits(self) -> Limits:
        wall_seconds = self.wall_seconds or 2 * self.cpu_seconds
        return within_ceilings(self.cpu_seconds, wall_seconds, self.memory_mb * MIB)


def _prepare(group: Group, params: CodeParams) -> Problem | None:
    problem = read_problem(group.columns, params.column)
    if problem is None:
        return None
    is_stdin = isinstance(problem.tests[0], StdinTest)
    # A column called `language` may as well hold "en".
    of_row = canonical_language(str(group.get("language")))
    usual = params.language if is_stdin else "python"
    language = canonical_language(problem.language or (of_row if is_programming_language(of_row) else usual))
    if language not in LANGUAGES or not (is_stdin or language == "python"):
        raise BadTestsError(f"{problem.column}: these tests cannot be run in {language[:40]!r}")
    require_language(language)
    if language == "python":
        require_libraries(problem.libraries)
    require_a_test_that_can_fail(problem, params.limits)
    return replace(problem, language=language)


_code_reward = partial(
    program_reward,
    params=CodeParams,
    columns=CODE_COLUMNS,
    also_reads=(*CODE_HELPER_COLUMNS, *FURTHER_TEST_COLUMNS),
    prepare=_prepare,
    gold_type="code",
)


@_code_reward("code")
def code(completion: Completion, problem: Problem, params: CodeParams) -> Score:
    """The share of the problem's tests that the completion's last program passes."""
    return _score(completion, problem, params, needs_all=False)


@_code_reward("binary_code")
def binary_code(completion: Completion, problem: Problem, params: CodeParams) -> Score:
    """1 if the completion's last program passes every test of the problem, else 0."""
    return _score(completion, problem, params, needs_all=True)


def _score(completion: Completion, problem: Problem, params: CodeParams, needs_all: bool) -> Score:
    language = problem.language
    assert language
    details = {"column": problem.column, "language": language}
    if reason := problem.shared_process:
        details["shared_process"] = reason
    program = program_in(completion, language)
    if isinstance(program, Reason):
        return Score(0.0, program, details)

    limits = params.limits

    def judge(stop_at_zero: bool) -> Outcome:
        usual_seconds = max(_LEAST_TOTAL_SECONDS, _SECONDS_PER_TEST * len(problem.tests))
        seconds = min(params.total_seconds or usual_seconds, longest_run_seconds())
        return judge_program(problem, program, language, limits, stop_at_zero=stop_at_zero, seconds=seconds)

    # `code` is registered first, so where both are asked for, its whole run is already there.
    runs: dict[bool, Outcome] = completion.memoize(("runs", params), dict)
    outcome = runs.get(False) or runs.setdefault(needs_all, judge(stop_at_zero=needs_all))
    passed_all = outcome.passed == outcome.test_count
    value = float(passed_all) if needs_all or passed_all else share_earned(problem, outcome, limits)
    return Score(value, outcome.reason, {**details, "program": program, **outcome.details()})
