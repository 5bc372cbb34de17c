"""Runs assert tests against a program: each in a box of its own, joined to the program's by two pipes."""

import re
import secrets
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

from reward_service.core.reasons import Reason
from reward_service.rewards.code.harness.bundling import job_text, with_harness
from reward_service.rewards.code.harness.prelude import prelude_for
from reward_service.rewards.code.problem import AssertTest, Preamble
from reward_service.rewards.code.verdicts import (
    Verdict,
    failure_of,
    seconds_of,
    with_room_for,
    within_ceilings,
)
from reward_service.sandbox.interface import Ending, Executable, Input, Limits, Party, Pipe, Run, Sandbox

# A test's time limits hold for this many checks, and grow in step with more.
_CHECKS_PER_LIMIT = 25
# Deep enough for a recursion over any contest input, and Python's own for a test that expects to hit it.
_RECURSION_LIMIT, _USUAL_RECURSION_LIMIT = 200_000, 1000
_STARTS_INDENTED = re.compile(r"(?:[ \t\r]*+(?:#.*+)?\n)*+[ \t]")
_REQUESTS, _ANSWERS = Pipe("requests", writer=1), Pipe("answers", writer=0)


@contextmanager
def assert_judge(
    sandbox: Sandbox, preamble: Preamble, code: str, limits: Limits
) -> Iterator[Callable[[AssertTest], Verdict]]:
    """Yield the function that judges one test. Raises CompileError."""
    if _STARTS_INDENTED.match(code):
        # Only the body of the function that the prompt began.
        code = f"{preamble.prompt}\n{code}"
    with ExitStack() as loaded:
        yield _Judge(sandbox, loaded, preamble, code, limits).verdict


class _Judge:
    def __init__(
        self, sandbox: Sandbox, loaded: ExitStack, preamble: Preamble, code: str, limits: Limits
    ) -> None:
        self._sandbox, self._loaded = sandbox, loaded
        self._preamble, self._code = preamble, code
        self._limits = with_room_for(limits, 0)
        self._prelude = prelude_for(code)
        self._program_modules = {home for _, home, _ in self._prelude}
        # At once, so that a syntax error is told before any test.
        _ = self._program if sandbox.joins_programs else self._both

    def _load(self, code: str | None, preload: set[str] | frozenset[str]) -> Executable:
        return self._loaded.enter_context(self._sandbox.load(with_harness("checks", code, preload)))

    @cached_property
    def _program(self) -> Executable:
        # The prompt's imports are as good as the program's own.
        in_prompt = {name for name in ("numpy", "pandas") if name in self._preamble.prompt}
        # A mock's class crosses by name, so the program's process imports it.
        for_mocks = self._preamble.modules & {"unittest"}
        return self._load(self._code, self._program_modules | in_prompt | for_mocks)

    @cached_property
    def _tester(self) -> Executable:
        return self._load(None, self._preamble.modules)

    @cached_property
    def _both(self) -> Executable:
        return self._load(self._code, self._program_modules | self._preamble.modules)

    def verdict(self, test: AssertTest) -> Verdict:
        limits = _grown(self._limits, test.checks / _CHECKS_PER_LIMIT)
        # Where the two share a box, the program can write to the test's output, but cannot know this.
        seal = secrets.token_hex(16).encode()
        job = job_text(self._job(test, seal, is_grown=limits is not self._limits))
        if test.shared_process or not self._sandbox.joins_programs:
            role = "shared" if test.shared_process else "both"
            return _verdict(seal, self._both.run(Input(job, (role,)), limits))
        # The program first: it gets the box that has just compiled it.
        program, tester = self._sandbox.run_together([
            Party(self._program, Input(args=("program", _REQUESTS, _ANSWERS)), limits),
            Party(self._tester, Input(job, ("test", _ANSWERS, _REQUESTS)), limits),
        ])  # fmt: skip
        return _verdict(seal, tester, program)

    def _job(self, test: AssertTest, seal: bytes, *, is_grown: bool) -> dict[str, Any]:
        preamble = self._preamble
        is_deep = "RecursionError" not in test.expected_errors
        # All that the program's process is told.
        for_program = {
            "prelude": self._prelude,
            "prompt": preamble.prompt,
            "names": test.names,
            "shared_classes": preamble.shared_classes,
            "reads_output": test.reads_output,
            "recursion_limit": _RECURSION_LIMIT if is_deep else _USUAL_RECURSION_LIMIT,
            "call_seconds": self._limits.cpu_seconds if is_grown else 0,
        }
        return {
            "program": for_program,
            "seal": seal,
            "helpers": preamble.helpers,
            "preamble": preamble.source,
            "source": test.source,
            "subjects": test.subjects,
            "given": [name for name in preamble.given if name in self._code],
            "wrapped_modules": preamble.wrapped_modules,
            "patched": test.patched,
            "needs_pytest": test.needs_pytest,
            "uses_files": test.uses_files,
            "expects_stop_iteration": "StopIteration" in test.expected_errors,
        }


def _grown(limits: Limits, factor: float) -> Limits:
    """Return the limits with more time to compute, but no more to sleep."""
    if factor <= 1:
        return limits
    most = within_ceilings(limits.cpu_seconds * factor, limits.wall_seconds * factor, limits.memory_bytes)
    return replace(
        limits,
        cpu_seconds=most.cpu_seconds,
        wall_seconds=most.wall_seconds,
        sleep_seconds=limits.wall_seconds,
    )


def _verdict(seal: bytes, tester: Run, *program: Run) -> Verdict:
    seconds = seconds_of(tester, *program)
    for run in (*program, tester):
        if run.exit_code == -signal.SIGPROF:
            return Verdict(Reason.TIME_LIMIT, seconds=seconds)
        if run.ending is not Ending.EXITED:
            return Verdict(Reason(run.ending.value), seconds=seconds)
    if tester.output == seal and not tester.exit_code:
        return Verdict(Reason.CORRECT, 1.0, seconds)
    if tester.output == b"failed":
        return Verdict(Reason.WRONG_ANSWER, 0.0, seconds, "an assert failed")
    if failure := next(filter(None, map(failure_of, (tester, *program))), None):
        return failure._replace(seconds=seconds)
    return Verdict(Reason.RUNTIME_ERROR, 0.0, seconds, "the program ended before the test did")
