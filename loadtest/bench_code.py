"""Python programs: verdicts, speed and fairness through HTTP, beside a process for each test."""

import os
import tempfile
import time
import venv
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from loadtest.bare_runs import on_one_core, output_of
from loadtest.generated.rollouts import Case
from loadtest.harness import Server, running_server
from loadtest.inputs import begin
from loadtest.measure import in_turns, report, report_speed, timed
from loadtest.shapes import Group, math_groups
from loadtest.verdicts import report_verdicts, verdicts
from reward_service.rewards.code.fences import last_program
from reward_service.rewards.code.formats.suites import read_problem
from reward_service.rewards.code.problem import StdinTest

ROUNDS = 3
LABELLED = ("code/stdio", "code/function")
BUSY_FOR_TWO_SECONDS = "```python\nimport time\nwhile time.process_time() < 2: pass\nprint({})\n```"


def passing_groups(cases: list[Case]) -> list[Group]:
    """Return each distinct right program once, so that the service gains nothing from duplicates."""
    groups = []
    for case in cases:
        labelled = zip(case["group"]["completions"], case["expect"], strict=True)
        right = {last_program(text, "python"): text for text, label in labelled if label == 1}
        if right:
            groups.append({**case["group"], "completions": list(right.values())})
    return groups


def runs_of(groups: list[Group]) -> list[tuple[str, bytes]]:
    return [
        (last_program(completion, "python") or "", test.input)
        for group in groups
        if (problem := read_problem(group))
        for completion in group["completions"]
        for test in problem.tests
        if isinstance(test, StdinTest)
    ]


def run_bare(python: str, runs: list[tuple[str, bytes]]) -> None:
    with on_one_core():
        for program, given in runs:
            output_of([python, "-c", program], given)


def pass_all(server: Server, groups: list[Group]) -> None:
    assert set(server.score(["code"], groups)["total"]) == {1}


def report_passing_programs(groups: list[Group]) -> None:
    runs = runs_of(groups)
    with tempfile.TemporaryDirectory() as folder, running_server(cores=1, REWARD_CACHE_ENTRIES=0) as server:
        venv.create(folder, symlinks=True)
        pass_all(server, groups[:2])  # Starts the fork servers.
        one, bare = in_turns(
            partial(pass_all, server, groups), partial(run_bare, f"{folder}/bin/python", runs), rounds=ROUNDS
        )
    report_speed(
        f"each of {len(runs):,} tests on one core, against `python -c`", one / len(runs), bare / len(runs)
    )
    if len(os.sched_getaffinity(0)) > 1:
        with running_server(cores=2, REWARD_CACHE_ENTRIES=0) as server:
            pass_all(server, groups[:2])
            (two,) = in_turns(partial(pass_all, server, groups), rounds=ROUNDS)
        report_speed("two cores against one", two, one)


def report_fairness() -> None:
    def judge(server: Server, number: int) -> float:
        tests = [{"input": "", "output": str(number)}]
        group = {"tests": tests, "completions": [BUSY_FOR_TWO_SECONDS.format(number)]}
        return float(server.score(["code"], [group])["total"][0])

    with running_server(cores=1, REWARD_CACHE_ENTRIES=0) as server, ThreadPoolExecutor(12) as pool:
        scores = [pool.submit(judge, server, number) for number in range(12)]
        time.sleep(3)
        seconds = timed(
            lambda: server.score("math", math_groups(seed=1, groups=1, completions=16, chars=2000))
        )
        report("12 requests at once on one core, 2 s each: passed", sum(score.result() for score in scores))
        report("a math batch of 16 meanwhile", seconds, " s")


def main() -> None:
    inputs = begin(__doc__)
    with running_server() as server:
        for name in LABELLED:
            report_verdicts(name, verdicts(server, inputs.cases(name)))
    report_passing_programs(passing_groups(inputs.cases("code/stdio")))
    report_fairness()


if __name__ == "__main__":
    main()
