"""Other languages: a program with ten tests on one core, against the plain toolchain."""

import os
from functools import partial
from itertools import cycle, islice

from loadtest.bare_runs import outputs_of_program
from loadtest.contests import contest_groups
from loadtest.generated.rollouts import Case
from loadtest.harness import Server, running_server
from loadtest.inputs import begin
from loadtest.measure import in_turns, report_speed
from loadtest.shapes import Group
from loadtest.verdicts import report_verdicts, verdicts
from reward_service.rewards.code.fences import last_program

TESTS = 10
ROUNDS = 2
# How many programs to take, so that the slow languages do not hold up the run.
PROGRAMS = {"c": 10, "rust": 10, "go": 6, "java": 3, "javascript": 2}


def right_programs(cases: list[Case], language: str) -> list[Group]:
    """Return one right program of each problem in this language, with its tests repeated up to ten."""
    groups = []
    for case in cases:
        problem = case["group"]["verification_info"]
        if problem["language"] == language and 1 in case["expect"]:
            tests = list(islice(cycle(problem["test_cases"]), TESTS))
            completion = case["group"]["completions"][case["expect"].index(1)]
            groups.append({"verification_info": problem | {"test_cases": tests}, "completions": [completion]})
    return groups


def run_bare(groups: list[Group]) -> None:
    for group in groups:
        language, tests = (group["verification_info"][key] for key in ("language", "test_cases"))
        source = last_program(group["completions"][0], language)
        outputs_of_program(language, source, [test["input"] for test in tests])


def report_language(server: Server, name: str, groups: list[Group]) -> None:
    def score() -> None:
        assert set(server.score(["binary_code"], groups)["total"]) == {1}

    # These fill both sides' caches of headers and libraries.
    score()
    run_bare(groups[:1])
    ours, bare = in_turns(score, partial(run_bare, groups), rounds=ROUNDS)
    report_speed(name, ours / len(groups), bare / len(groups))


def main() -> None:
    os.environ.pop("NODE_EXTRA_CA_CERTS", None)  # Reading them would double the baseline's every start.
    cases = begin(__doc__).cases("code/languages")
    with running_server(cores=1, REWARD_CACHE_ENTRIES=0) as server:
        report_language(server, "C++ with bits/stdc++.h (our own programs)", contest_groups(all_headers=True))
        report_language(server, "C++ that names its headers (the same)", contest_groups(all_headers=False))
        report_verdicts("code/languages", verdicts(server, cases))
        for language, count in PROGRAMS.items():
            report_language(server, language, right_programs(cases, language)[:count])


if __name__ == "__main__":
    main()
