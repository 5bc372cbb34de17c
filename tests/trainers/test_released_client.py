"""The client of release 0.1.0, taken from the history, against today's server."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

RELEASE = "59969ad"
PROGRAM = r"""
import asyncio, json, reward_client
from reward_client import *

tidy = "<think>\nSo.\n</think>\n<answer>\n2\n</answer>"
groups = [{"solution": "2", "completions": [tidy, "\\boxed{3}"]}, {"solution": "", "completions": ["1"]}]
tests = {"inputs": ["4\n"], "outputs": ["8\n"]}
program = "```python\nprint(2 * int(input()))\n```"
batch = {"prompts": ["?"] * 2, "completions": [tidy, "3"], "answer": ["2"] * 2}
table = {}
try:
    RewardClient().score(groups, ["acuracy"])
except RejectedError as error:
    refusal = str(error)
print(json.dumps({
    "file": reward_client.__file__,
    "client": RewardClient().score(groups, "open-r1-math").total,
    "async": asyncio.run(AsyncRewardClient().score(groups, [{"name": "accuracy", "weight": 2}])).total,
    "code": RewardClient().score([{"input_output": tests, "completions": [program]}], "code").total,
    "trl": {f.__name__: f(**batch, log_extra=table.__setitem__) for f in remote_rewards("math")},
    "table": table,
    "trl grpo": reward_client.accuracy(**batch),
    "verl": compute_score("d", tidy, "2", rewards="open-r1-math"),
    "verl, code": asyncio.run(compute_score_async("d", program, tests, rewards="code")),
    "refusal": 'Did you mean "accuracy"' in refusal,
}))
"""


def test_the_released_client_works(server, tmp_path):
    archive = subprocess.run(
        ["git", "archive", RELEASE, "trainer_client"], cwd=Path(__file__).parents[2], capture_output=True
    )
    if archive.returncode:
        pytest.skip("needs git-history")
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive.stdout, check=True)
    released = tmp_path / "trainer_client"
    output = subprocess.check_output(
        [sys.executable, "-c", PROGRAM], cwd=released, env={"REWARD_URL": server.url}
    )
    assert json.loads(output) == {
        "file": str(released / "reward_client" / "__init__.py"),
        "client": [3, 0, None],
        "async": [2, 0, None],
        "code": [1],
        "trl": {"accuracy": [1, 0], "format": [0.1, 0], "tag_count": [0.1, 0]},
        "table": {"gold": ["2", "2"], "extracted_answer": ["2", "3"]},
        "trl grpo": [1, 0],
        "verl": {"score": 3, "acc": 1},
        "verl, code": {"score": 1, "acc": 1},
        "refusal": True,
    }
