"""Rows of open-r1/codeforces."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from reward_service.core.settings import MIB
from reward_service.rewards.code.contests.checkers import Checker, grading, limits_for
from reward_service.rewards.code.contests.rows import contest_limits, number, require_tests
from reward_service.rewards.code.contests.stored_tests import codeforces_files, rows_of
from reward_service.rewards.code.fences import canonical_language
from reward_service.rewards.code.formats.decoding import as_bytes, decoded, stream_text
from reward_service.rewards.code.outputs import same_tokens
from reward_service.rewards.code.problem import BadTestsError, StdinTest, bytes_in
from reward_service.rewards.code.programs import run_program, whole_program
from reward_service.rewards.code.verdicts import Outcome, Verdict, failure_of, longest_run_seconds
from reward_service.sandbox.availability import require_language
from reward_service.sandbox.interface import Executable, Input, Limits, Program, Run
from reward_service.sandbox.languages import LANGUAGES

_CHECKER_FILE = "checker.py"
_ACCEPTED = (b"1", b"100")


@dataclass(frozen=True)
class CodeforcesProblem:
    language: str
    tests: list[StdinTest]
    limits: Limits
    uses_files: bool
    checker: Checker | None

    def __sizeof__(self) -> int:
        return bytes_in(self.tests)


def read_codeforces(row: Mapping[str, Any], default_language: str | None) -> CodeforcesProblem | None:
    """Return the row's problem, or None if it has none or names no language. Raises BadTestsError."""
    label = row.get("language") or default_language
    if not label or (row.get("official_tests") is None and not row.get("generated_tests")):
        return None
    language = canonical_language(str(label))
    if language not in LANGUAGES:
        raise BadTestsError(f"language must be one of {', '.join(LANGUAGES)}")
    require_language(language)
    tests = _listed(row.get("official_tests")) + _generated(row)
    checker = _checker(row.get("generated_checker"))
    require_tests(tests, has_judge=checker is not None)
    memory_mb = number("memory_limit", row.get("memory_limit"), Limits().memory_bytes / MIB)
    limits = contest_limits(row.get("time_limit"), memory_mb * MIB)
    uses_files = row.get("input_mode") == "file"
    return CodeforcesProblem(language, tests, limits, uses_files, checker and checker.tried_on(tests))


def _listed(value: Any) -> list[StdinTest]:
    cases = decoded(value or [])
    if not (isinstance(cases, list) and all(isinstance(case, Mapping) for case in cases)):
        raise BadTestsError("official_tests must be a list of objects with an `input` and an `output`")
    return [_test(case.get("input"), case.get("output")) for case in cases]


def _test(given: Any, expected: Any) -> StdinTest:
    return StdinTest(
        stream_text(given).removesuffix(b"\r"), stream_text("" if expected is None else expected)
    )


def _generated(row: Mapping[str, Any]) -> list[StdinTest]:
    promised = row.get("generated_tests")
    if isinstance(promised, list):
        return _listed(promised)
    problem_id = str(row.get("id"))
    stored = rows_of(codeforces_files(problem_id), ("input", "output"), problem_id=[problem_id])
    tests = [_test(*pair) for pair in stored]
    if not tests and (promised or (promised is None and row.get("official_tests_complete") is False)):
        raise BadTestsError("the row's generated tests are not in REWARD_TESTS_DIR")
    return tests


def _checker(source: Any) -> Checker | None:
    if source is not None and not isinstance(source, str):
        raise BadTestsError("generated_checker must be Python source")
    if not source or source.isspace():
        return None
    files = {_CHECKER_FILE: as_bytes(source)}
    return Checker(
        Program("python", files, (_CHECKER_FILE,), reusable=frozenset(files)), _accepts, _without_blanks
    )


def _accepts(run: Run) -> float:
    return float(run.exit_code == 0 and run.output.strip() in _ACCEPTED)


def _without_blanks(output: bytes) -> bytes:
    """Return the output without its empty lines.

    A line of spaces stays: it may be a row of a picture, and the checkers were written to expect it.
    """
    return b"".join(line + b"\n" for line in output.splitlines() if line)


def judge_codeforces(problem: CodeforcesProblem, code: str, *, stop_at_zero: bool) -> Outcome:
    with grading(problem.checker, same_tokens) as grade:

        def judge(executable: Executable, test: StdinTest) -> Verdict:
            limits = limits_for(test, problem.limits, problem.checker)
            given = Input(test.input)
            if problem.uses_files:
                given = Input(files={"input.txt": test.input}, output="output.txt")
                limits = replace(limits, scratch_bytes=limits.scratch_bytes + len(test.input))
            run = executable.run(given, limits)
            return failure_of(run) or grade(test, run)

        program = whole_program(problem.language, code)
        return run_program(
            program, problem.tests, judge, stop_at_zero=stop_at_zero, seconds=longest_run_seconds()
        )
