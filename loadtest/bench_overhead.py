"""Overheads: starting up, small requests, and Chinese text, beside release 0.1.0."""

import random
import subprocess
import sys
import time
from functools import partial

from loadtest.generated.math_problems import math_case
from loadtest.harness import Server, running_server
from loadtest.inputs import begin
from loadtest.light_client import connected, get, post
from loadtest.measure import duration, medians, own_cpu_seconds, report, report_speed, report_time, timed
from loadtest.release import release_variables
from loadtest.shapes import Group
from loadtest.ways import END, PROMPT, command_seconds

ROUNDS = 3
REQUESTS = 2000
CONNECTIONS = 32
ROUTES = ("/healthz", "/score", "/slime")
SEGMENTED = {"name": "repetition_penalty", "params": {"language": "zh"}}


def new_groups(
    rng: random.Random, groups: int, completions: int, chars: int, chinese: bool = False
) -> list[Group]:
    return [math_case(rng, completions, chars, chinese=chinese)["group"] for _ in range(groups)]


def python_seconds(*arguments: str) -> float:
    return timed(partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True))


def seconds_until_ready() -> float:
    started = time.perf_counter()
    with running_server():
        return time.perf_counter() - started


def report_starts(rng: random.Random, release: dict[str, str]) -> None:
    rows = new_groups(rng, 1, 8, 1000)
    clocks = (
        partial(python_seconds, "-c", "pass"),
        partial(python_seconds, "-m", "reward_service", "--help"),
        partial(command_seconds, "math", rows),
        partial(command_seconds, "math", rows, **release),
        partial(python_seconds, "-c", "import math_verify"),
        seconds_until_ready,
    )
    bare, helped, scored, scored_before, imported, ready = medians(
        [clock() for clock in clocks] for _ in range(5)
    )
    report_time("--help, against a bare interpreter", helped, bare)
    report_time("score on 8 rows, against a bare interpreter", scored, bare)
    report_time("score on 8 rows, against 0.1.0", scored, scored_before)
    report_time("serve until ready, against import math_verify", ready, imported)


def one_sample_requests(rng: random.Random, route: str) -> list[bytes]:
    samples = [
        (group["solution"], text)
        for group in new_groups(rng, REQUESTS // 8, 8, 1000)
        for text in group["completions"]
    ]
    if route == "/score":
        return [
            post(route, {"groups": [{"solution": gold, "completions": [text]}]}) for gold, text in samples
        ]
    if route == "/slime":
        return [
            post(route, {"prompt": PROMPT, "response": text + END, "label": gold}) for gold, text in samples
        ]
    return [get(route)] * len(samples)


def request_costs(server: Server, rng: random.Random, route: str) -> list[float]:
    """Return the wall time of a request, and its CPU time in the front process and in this one."""

    def clocks() -> tuple[float, ...]:
        return time.perf_counter(), own_cpu_seconds(server.pid), time.process_time()

    def costs(requests: list[bytes]) -> list[float]:
        before = clocks()
        send(requests)
        return [(end - start) / len(requests) for start, end in zip(before, clocks(), strict=True)]

    with connected(server.url, CONNECTIONS) as send:
        return medians(costs(one_sample_requests(rng, route)) for _ in range(ROUNDS))


def report_requests(seed: int, release: dict[str, str]) -> None:
    def measured(variables: dict[str, str]) -> dict[str, list[float]]:
        with running_server(**variables) as server:
            return {route: request_costs(server, random.Random(f"{route} {seed}"), route) for route in ROUTES}

    now, before = measured({}), measured(release)
    for route, (seconds, front, sender) in now.items():
        report(f"{route}: requests a second", 1 / seconds, note=f"the sender's CPU: {duration(sender)} each")
        if route != "/healthz":
            report_time(f"{route}: time of a request, against /healthz", seconds, now["/healthz"][0])
        report_speed(f"{route}: against 0.1.0", seconds, before[route][0])
        report_time(f"{route}: the front process's CPU for a request, against 0.1.0", front, before[route][1])


def report_chinese(rng: random.Random) -> None:
    def seconds() -> list[float]:
        groups = new_groups(rng, 64, 8, 1000, chinese=True)
        return [
            timed(partial(send, [post("/score", {"rewards": [each], "groups": groups})]))
            for each in (SEGMENTED, "accuracy")
        ]

    with running_server(cores=1) as server, connected(server.url) as send:
        report_time(
            "repetition_penalty on 512 Chinese completions, against accuracy",
            *medians(seconds() for _ in range(5)),
        )


def main() -> None:
    seed = begin(__doc__, reads_cases=False).seed
    with release_variables() as release:
        report_starts(random.Random(seed), release)
        report_requests(seed, release)
    report_chinese(random.Random(seed))


if __name__ == "__main__":
    main()
