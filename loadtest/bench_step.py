"""A training step: how long it waits for programs, against its work divided by the slots."""

import os
import random
from typing import Any

from loadtest.bench_code import passing_groups
from loadtest.harness import Server, running_server
from loadtest.inputs import begin
from loadtest.measure import cpu_seconds, process_tree, report, report_time, timed
from loadtest.shapes import Group

ODD_SHARE = 0.05


def fenced(program: str) -> str:
    return f"```python\n{program}\n```"


def echo_group(tests: int, programs: list[str]) -> Group:
    cases = [{"input": str(number), "output": str(number)} for number in range(tests)]
    return {"tests": cases, "completions": list(map(fenced, programs))}


def timed_totals(server: Server, groups: list[Group], **params: Any) -> tuple[float, list[float | None]]:
    totals: list[float | None] = []
    rewards = [{"name": "code", "params": params}]
    return timed(lambda: totals.extend(server.score(rewards, groups)["total"])), totals


def report_one_long_program() -> None:
    """Sleeps stand in for CPU, since there may be fewer cores than slots."""
    with running_server(REWARD_CODE_SLOTS=8, REWARD_CACHE_ENTRIES=0) as server:
        for _ in range(2):
            group = echo_group(100, ["import time; time.sleep(0.2); print(input())"])
            seconds, totals = timed_totals(server, [group])
    assert totals == [1]
    report_time("one program, 100 tests of 0.2 s, 8 slots, against the ideal", seconds, 2.5)


def report_sleepers() -> None:
    rng = random.Random(0)
    asleep = set(rng.sample(range(1024), round(1024 * ODD_SHARE)))
    sleeper, quick = "import time; time.sleep(999) # {}", "print(input()) # {}"

    def batch(odd_program: str) -> list[Group]:
        programs = [(odd_program if row in asleep else quick).format(row) for row in range(1024)]
        return [echo_group(10, programs[start : start + 8]) for start in range(0, 1024, 8)]

    with running_server(REWARD_CODE_SLOTS=2, REWARD_CACHE_ENTRIES=0) as server:
        others, _ = timed_totals(server, batch(quick))
        seconds, totals = timed_totals(server, batch(sleeper))
    # Three timeouts of 10 s end a run.
    report_time("1,024 programs, 5% asleep, against one sleeper and the rest", seconds, 30 + others)
    report("nulls among them", totals.count(None))


def report_endless(groups: list[Group]) -> None:
    rng = random.Random(0)
    rows = [(group, row) for group in groups for row in range(len(group["completions"]))]
    for group, row in rng.sample(rows, round(len(rows) * ODD_SHARE)):
        group["completions"][row] = fenced(f"while True: pass # {row}")
    cores = min(len(os.sched_getaffinity(0)), 2)
    with running_server(cores=cores, REWARD_CACHE_ENTRIES=0) as server:
        timed_totals(server, [echo_group(10, [f"print(input()) # {row}" for row in range(16)])])
        before = cpu_seconds(process_tree(server.pid))
        seconds, _ = timed_totals(server, groups, cpu_seconds=2)
        ideal = (cpu_seconds(process_tree(server.pid)) - before) / cores
    report_time("code/stdio, 5% endless, against CPU time over cores", seconds, ideal)


def main() -> None:
    cases = begin(__doc__).cases("code/stdio")
    report_one_long_program()
    report_sleepers()
    report_endless(passing_groups(cases))


if __name__ == "__main__":
    main()
