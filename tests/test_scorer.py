"""The library."""

import asyncio
import dataclasses
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

from reward_service import AsyncScorer, Scorer
from reward_service.core.errors import BadRequestError, SetupError, TooLargeError
from tests.core.test_routes import CODE, MATH, ROUTES
from tests.plugin import wait_until

# No main guard, a running loop and a reward defined after the start, as in a notebook.
SCRIPT = """
import asyncio, gc, logging, os, resource, signal, sys
import prometheus_client

def state():
    return (
        sys.get_int_max_str_digits(), gc.get_threshold(), gc.get_freeze_count(), dict(os.environ),
        list(sys.path),
        resource.getrlimit(resource.RLIMIT_NOFILE), list(logging.root.handlers),
        [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD)],
        [family.name for family in prometheus_client.REGISTRY.collect()],
    )

before = state()
from reward_service import Scorer
from reward_service.rewards import Params, reward

async def cells():
    with Scorer(workers=1) as scorer:
        for factor in 2, 3:
            class Scale(Params):
                by: float = factor

            @reward("scaled", params=Scale)
            def scaled(completion, group, params):
                return params.by * len(completion.text)

            print(scorer.score([{"completions": ["ab"]}], ["scaled"]).total)

asyncio.run(cells())
assert state() == before
print(Scorer(workers=1).score([{"answer": 1, "completions": ["\\\\boxed{1}"]}], "accuracy").total)
"""
SLOW_PLUGIN = """
import pathlib, time
from reward_service.rewards import reward

@reward("slow")
def slow(completion, group, params):
    pathlib.Path(completion.text).touch()
    time.sleep(0.3)
    return 1
"""


@pytest.fixture(scope="module")
def scorer():
    with Scorer(workers=2, max_completions=100) as opened:
        yield opened


def test_it_scores_a_routed_mix_as_the_server_does(scorer, server):
    result = scorer.score([MATH, CODE], ROUTES, details=True, breakdown=True)
    assert dataclasses.asdict(result) == server.score(ROUTES, [MATH, CODE], details=True, breakdown=True)


def test_it_takes_what_a_dataset_holds(scorer):
    tests = {"fn_name": "f", "inputs": [[10**5000]], "outputs": [1]}
    groups = [
        {"answer": numpy.int64(2), "image": object(), "completions": numpy.array(["\\boxed{2}", "\ud800"])},
        {"input_output": tests, "completions": ("```python\ndef f(n): return n // 10**5000\n```",)},
    ]
    assert scorer.score(iter(groups), ("accuracy", "code")).total == [1, 0, 1]


def test_it_reads_a_trainers_label(scorer):
    assert scorer.score([{"trainer_label": "2", "completions": ["\\boxed{2}"]}], ["accuracy"]).total == [1]


def test_closing_lets_another_threads_call_finish(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_PLUGIN)
    group = {"completions": [str(tmp_path / "started")]}
    with ThreadPoolExecutor(1) as threads:
        with Scorer(workers=1, plugins=str(tmp_path / "slow.py")) as scorer:
            call = threads.submit(scorer.score, [group], ["slow"])
            wait_until((tmp_path / "started").exists)
        assert call.result(timeout=30).total == [1]
    with pytest.raises(SetupError, match="closed"):
        scorer.score([group], ["slow"])


def test_threads_share_one(scorer):
    def total(gold):
        return scorer.score([{"answer": gold, "completions": ["\\boxed{3}"]}], ["accuracy"]).total[0]

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(total, range(8))) == [gold == 3 for gold in range(8)]


def test_its_own_settings_hold_and_errors_name_the_cause(scorer):
    with pytest.raises(TooLargeError, match="limit of 100"):
        scorer.score([{"answer": 1, "completions": ["a"] * 101}])
    with pytest.raises(BadRequestError, match="The first group has gold"):
        scorer.score([{"gold": 1, "completions": ["a"]}])


def test_the_async_form(monkeypatch):
    # Even a turn that is over before it starts, as in a stalled process, must leave no row behind.
    monkeypatch.setattr("reward_service.engine.dispatch.TIME_SLICE_SECONDS", 0)

    async def totals():
        async with AsyncScorer(workers=1) as scorer:
            results = await asyncio.gather(*(scorer.score([MATH], name) for name in ("accuracy", "format")))
        return [result.total for result in results]

    assert asyncio.run(totals()) == [[1, 0], [1, 1]]


def test_a_script_defines_rewards_and_keeps_its_process_as_it_was(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    ran = subprocess.run(
        [sys.executable, tmp_path / "script.py"], capture_output=True, text=True, timeout=120
    )
    assert (ran.stdout, ran.stderr) == ("[4.0]\n[6.0]\n[1.0]\n", "")


def test_the_version_is_the_same_everywhere(scorer, server):
    printed = subprocess.check_output([sys.executable, "-m", "reward_service", "--version"], text=True)
    version = scorer.catalog()["version"]
    assert printed == f"reward-service {version}\n"
    assert server.http.get("/rewards").json()["version"] == version
    assert server.post({}).headers["X-Reward-Version"] == version
