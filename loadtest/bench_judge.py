"""Rewards that wait: a stand-in judge and an async plug-in, each 0.5 s a verdict."""

import tempfile
from functools import partial
from itertools import count
from pathlib import Path

from loadtest.harness import Server, running_server
from loadtest.inputs import begin
from loadtest.judge_stand_in import JudgeStandIn
from loadtest.measure import in_turns, meanwhile, report, report_time, timed
from loadtest.shapes import math_groups

WAITING_REWARD = """
import asyncio
from reward_service.rewards import reward

@reward("async_plugin")
async def waits(completion, group, params):
    await asyncio.sleep(0.5)
    return 1
"""


def report_waiting(server: Server, reward: str, rows: int) -> None:
    numbers = count()

    def ask() -> None:
        completions = [f"indeed {next(numbers)}" for _ in range(rows)]
        assert set(server.score([reward], [{"answer": "a", "completions": completions}])["total"]) == {1}

    report(f"{reward}: {rows} distinct verdicts", timed(ask), " s")
    math = partial(server.score, "math", math_groups(seed=0, groups=512, completions=8, chars=2000))
    (alone,) = in_turns(math, rounds=5)
    with meanwhile(ask):
        (beside,) = in_turns(math, rounds=5)
    report_time(f"{reward}: a math batch meanwhile, against its time alone", beside, alone)


def main() -> None:
    groups = begin(__doc__).groups("math/rollouts")
    with tempfile.TemporaryDirectory() as plugins, JudgeStandIn(0.5) as judge:
        Path(plugins, "waits.py").write_text(WAITING_REWARD)
        with running_server(REWARD_PLUGINS=plugins, REWARD_CACHE_ENTRIES=0, **judge.environment) as server:
            report_waiting(server, "llm_judge", 256)
            report_waiting(server, "async_plugin", 128)
            judge.seconds = 0
            rows = len(server.score([{"name": "accuracy", "params": {"fallback": "judge"}}], groups)["total"])
            share = server.metric("reward_judge_fallbacks_total") / rows
            report("math/rollouts that reach the judge under `fallback`", 100 * share, "%")


if __name__ == "__main__":
    main()
