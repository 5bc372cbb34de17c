"""Measure the CPU that a completion costs, and rewrite the table in docs/sizing.md from it."""

import math
import platform
import re
from pathlib import Path

from loadtest.contests import contest_groups
from loadtest.harness import Server, running_server
from loadtest.inputs import Inputs, begin
from loadtest.measure import cpu_seconds, process_tree
from loadtest.shapes import Group

PAGE = Path(__file__).parents[1] / "docs/sizing.md"
TABLE = re.compile(r"(?<=<!-- make sizing -->\n).*(?=<!-- end -->)", re.DOTALL)

# The page explains these.
COMPLETIONS_PER_GPU_SECOND = 2
IDLE_SHARE = 0.05
LOOPING_SHARE, LOOP_SECONDS = 0.01, 5
GPUS = (8, 64, 256, 1000)


def cost(server: Server, recipe: str, groups: list[Group]) -> float:
    """CPU seconds a completion, over all of the server's processes. The first group only warms it up."""
    server.score(recipe, groups[:1])
    before = cpu_seconds(process_tree(server.pid))
    rows = len(server.score(recipe, groups[1:])["total"])
    if server.metric("reward_worker_restarts_total"):
        raise RuntimeError("A worker was killed, and its CPU time with it, so the figure would be too low.")
    return (cpu_seconds(process_tree(server.pid)) - before) / rows


def measure_costs(inputs: Inputs) -> dict[str, float]:
    completions, programs = inputs.groups("math/rollouts"), inputs.groups("code/stdio")
    contests = contest_groups(all_headers=True)
    with running_server(cores=1, REWARD_CACHE_ENTRIES=0) as server:
        python = cost(server, "code", programs)
        return {
            "Math": cost(server, "math", completions),
            "Python": python,
            f"Python, if {LOOPING_SHARE:.0%} of programs use up {LOOP_SECONDS} s": python
            + LOOPING_SHARE * LOOP_SECONDS,
            "C++": cost(server, "codeforces", contests),
        }


def table(costs: dict[str, float]) -> str:
    header = ["Workload", "CPU ms a completion", "Cores a GPU", *(f"{gpus:,} GPUs" for gpus in GPUS)]
    rows = [header, ["---", *["--:"] * (len(header) - 1)]]
    for name, seconds in costs.items():
        cores = seconds * COMPLETIONS_PER_GPU_SECOND / IDLE_SHARE
        totals = (f"{math.ceil(cores * gpus):,}" for gpus in GPUS)
        rows.append([name, f"{1000 * seconds:.1f}", f"{cores:.2f}", *totals])
    return (
        "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\nMeasured on one core of: {processor()}.\n"
    )


def processor() -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()


def main() -> None:
    text = table(measure_costs(begin(__doc__)))
    PAGE.write_text(TABLE.sub(lambda _: text, PAGE.read_text()))
    print(text)


if __name__ == "__main__":
    main()
