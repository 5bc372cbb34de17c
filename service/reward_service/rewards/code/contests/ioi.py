"""Judges a solution of an IOI subtask."""

from contextlib import ExitStack
from functools import partial

from reward_service.core.reasons import Reason
from reward_service.rewards.code.building import built
from reward_service.rewards.code.contests.checkers import JUDGE_LIMITS, Grade, grading, limits_for
from reward_service.rewards.code.contests.ioi_rows import FLAGS, Communication, Subtask, printed_score
from reward_service.rewards.code.formats.decoding import as_bytes
from reward_service.rewards.code.outputs import same_but_for_spacing
from reward_service.rewards.code.problem import BadTestsError, StdinTest
from reward_service.rewards.code.programs import run_program
from reward_service.rewards.code.verdicts import (
    Outcome,
    Verdict,
    failure_of,
    longest_run_seconds,
    seconds_of,
    verdict_on,
    with_room_for,
    within_ceilings,
)
from reward_service.sandbox.interface import CompileError, Ending, Executable, Input, Party, Pipe, Program
from reward_service.sandbox.languages import Fallback
from reward_service.sandbox.selection import local_sandbox, program_sandbox

_SOLUTION = "graders/submission.cpp"
_LINK_WITHOUT_SOLUTION = "-Wl,--unresolved-symbols=ignore-all"
# How the lines that are added to a solution can break it: by taking its names, or repeating its header.
_CLASH = r"is ambiguous|redeclared as|conflicting declaration|redefinition of|ambiguating new"


def judge_subtask(subtask: Subtask, code: str) -> Outcome:
    """Return the verdicts up to the first 0, since the subtask is worth its lowest score."""
    with ExitStack() as loaded:
        grade = loaded.enter_context(grading(subtask.checker, same_but_for_spacing))
        judge = partial(_judge_batch, subtask, grade)
        if subtask.communication:
            manager = loaded.enter_context(built(program_sandbox(), subtask.communication.manager))
            judge = partial(_judge_communication, subtask, subtask.communication, grade, manager)
        return run_program(
            _solution(subtask, code),
            subtask.tests,
            judge,
            stop_at_zero=True,
            seconds=longest_run_seconds(),
            fallbacks=[Fallback(_CLASH, files={_SOLUTION: as_bytes(code)})],
        )


def check_manager(subtask: Subtask) -> None:
    """Raises BadTestsError if the task has a manager that does not compile."""
    if subtask.communication:
        _check_builds("manager", subtask.communication.manager)


def check_grader(subtask: Subtask) -> None:
    """Raises BadTestsError if the grader does not compile even on its own, so that no solution could."""
    if subtask.grader:
        flags = (*FLAGS, _LINK_WITHOUT_SOLUTION)
        _check_builds(
            "grader", Program("cpp", subtask.files, (subtask.grader,), flags, frozenset(subtask.files))
        )


def _check_builds(role: str, program: Program) -> None:
    try:
        with built(local_sandbox(), program):
            pass
    except CompileError as error:
        raise BadTestsError(f"the {role} does not compile: {str(error)[:500]}") from None


def _solution(subtask: Subtask, code: str) -> Program:
    """Return the program with the lines that open-r1 adds, since models often leave them out."""
    head = ["#include <bits/stdc++.h>"]
    if subtask.header and f'#include "{subtask.header}"' not in code:
        head.append(f'#include "{subtask.header}"')
    if "using namespace std;" not in code and "std::" not in code:
        head.append("using namespace std;")
    given = {path: text for path, text in subtask.files.items() if path != _SOLUTION}
    files = {**given, _SOLUTION: as_bytes("\n".join([*head, code]))}
    sources = (subtask.grader, _SOLUTION) if subtask.grader else (_SOLUTION,)
    return Program("cpp", files, sources, FLAGS, reusable=frozenset(given))


def _judge_batch(subtask: Subtask, grade: Grade, solution: Executable, test: StdinTest) -> Verdict:
    limits = limits_for(test, subtask.limits, subtask.checker)
    run = solution.run(Input(test.input), limits)
    return failure_of(run) or grade(test, run)


def _judge_communication(
    subtask: Subtask,
    task: Communication,
    grade: Grade,
    manager: Executable,
    solution: Executable,
    test: StdinTest,
) -> Verdict:
    cpu_seconds = subtask.limits.cpu_seconds
    # Each party also waits while the others work.
    wall_seconds = subtask.limits.wall_seconds * (task.processes + 1)
    limits = within_ceilings(cpu_seconds, wall_seconds, subtask.limits.memory_bytes)
    solutions, pipes = [], []
    for index in range(task.processes):
        to_it, from_it = Pipe(f"to{index}"), Pipe(f"from{index}")
        last = (str(index),) if task.processes > 1 else ()
        given = (
            Input(args=(to_it, from_it, *last)) if task.pipes_as_args else Input(to_it, last, output=from_it)
        )
        solutions.append(Party(solution, given, limits))
        pipes += [from_it, to_it]
    generous = within_ceilings(
        JUDGE_LIMITS.cpu_seconds + cpu_seconds,
        JUDGE_LIMITS.wall_seconds + wall_seconds,
        JUDGE_LIMITS.memory_bytes,
    )
    # CMS gives a manager its input both ways.
    for_manager = Input(test.input, (*pipes, *task.manager_args), files={"input.txt": test.input})
    managing = Party(manager, for_manager, with_room_for(generous, len(test.input) + len(test.output)))
    managed, *runs = program_sandbox().run_together([managing, *solutions])
    seconds = seconds_of(managed, *runs)
    if failure := next(filter(None, map(failure_of, runs)), None):
        return failure._replace(seconds=seconds)
    # As in CMS, the limit is on the solution's processes together.
    if sum(run.cpu_seconds for run in runs) > cpu_seconds:
        return Verdict(Reason.TIME_LIMIT, seconds=seconds)
    if managed.ending is not Ending.EXITED:
        return Verdict(Reason.WRONG_ANSWER, 0.0, seconds, "the manager hit a limit")
    managed = managed._replace(wall_seconds=seconds)
    score = printed_score(managed)
    # As in open-r1, a checker with no reference to go by does not overrule a manager that prints a score.
    is_final = score is not None and not test.output.strip() and len(managed.output.split()) == 1
    if subtask.checker and not is_final:
        return grade(test, managed)
    return verdict_on(managed, score or 0.0)
