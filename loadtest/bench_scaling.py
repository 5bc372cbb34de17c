"""Scaling: the front process's share of the work, and time and memory as a request grows."""

from collections.abc import Callable
from functools import partial

from loadtest.harness import Server, running_server
from loadtest.inputs import begin
from loadtest.light_client import connected, post
from loadtest.measure import (
    cpu_seconds,
    memory_samples,
    own_cpu_seconds,
    process_tree,
    report,
    report_time,
    timed,
)
from loadtest.shapes import Group, code_groups, math_groups

SIX_TEXT_REWARDS = ["accuracy", "format", "tag_count", "reasoning_steps", "cosine", "repetition_penalty"]

# Each seed gives groups that the server has not seen.
Batches = Callable[[int], list[Group]]


def request(rewards: object, groups: list[Group]) -> list[bytes]:
    return [post("/score", {"rewards": rewards, "groups": groups})]


def report_front_share(server: Server, name: str, rewards: object, batch: Batches) -> None:
    everyone, front = cpu_seconds(process_tree(server.pid)), own_cpu_seconds(server.pid)
    with connected(server.url) as send:
        for seed in range(3):
            send(request(rewards, batch(seed)))
    everyone, front = cpu_seconds(process_tree(server.pid)) - everyone, own_cpu_seconds(server.pid) - front
    report(f"the front process's share of CPU, {name}", 100 * front / everyone, "%", f"of {everyone:.1f} s")


def cost(rewards: object, batch: Batches) -> tuple[float, int]:
    """Return the best time of two, and the peak memory of all processes."""
    with running_server() as server, connected(server.url) as send:
        with memory_samples(server.pid) as samples:
            send(request(rewards, batch(0)))
        return min(timed(partial(send, request(rewards, batch(seed)))) for seed in (1, 2)), max(samples)


def report_axes() -> None:
    axes: dict[str, tuple[object, Callable[[int, int], list[Group]]]] = {
        "completions": (SIX_TEXT_REWARDS, lambda size, seed: math_groups(seed, 200 * size, 8, 1000)),
        "completions' length": (SIX_TEXT_REWARDS, lambda size, seed: math_groups(seed, 8, 8, 30_000 * size)),
        "tests": ("code", lambda size, seed: code_groups(seed, 1, 4, 40 * size, 20)),
        "tests' size": ("code", lambda size, seed: code_groups(seed, 1, 4, 4, 300_000 * size)),
    }
    for name, (rewards, batch) in axes.items():
        (short, little), (long, much) = (cost(rewards, partial(batch, size)) for size in (1, 10))
        report_time(f"ten times the {name}: time", long, short)
        report(f"ten times the {name}: memory", much / little, "x", f"{much / 1e6:.0f} MB")
    _, peak = cost("math", lambda seed: math_groups(seed, 256, 16, 30_000))
    report("4,096 completions of 30 kB in one request, all processes", peak / 1e9, " GB")


def main() -> None:
    begin(__doc__, reads_cases=False)
    texts = partial(math_groups, groups=512, completions=16, chars=3000)
    with running_server() as server:
        report_front_share(server, "six text rewards", SIX_TEXT_REWARDS, texts)
        report_front_share(server, "recipe math", "math", lambda seed: texts(seed + 3))
        report_front_share(server, "recipe code", "code", lambda seed: code_groups(seed, 8, 16, 10, 20))
    report_axes()


if __name__ == "__main__":
    main()
