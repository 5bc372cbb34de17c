"""Each way to have a batch scored. A way returns the totals, and its time includes encoding the batch."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from loadtest.light_client import Send, connected, post
from loadtest.measure import timed
from loadtest.shapes import Group
from reward_client import (
    AsyncRewardClient,
    RewardClient,
    compute_score_async,
    compute_score_batch,
    remote_rewards,
)
from reward_service import Scorer
from reward_service.rewards.code.fences import last_program

Totals = list[float | None]
Way = Callable[[], Totals]

CONNECTIONS = 16
PROMPT = "<|im_start|>user\nSolve problem {}.<|im_end|>\n<|im_start|>assistant\n"
END = "<|im_end|>"


@dataclass
class Entrances:
    """One server's clients, and a `Scorer` with the same settings."""

    url: str
    send: Send
    client: RewardClient
    async_client: AsyncRewardClient
    scorer: Scorer
    runner: asyncio.Runner

    def http(self, recipe: Any, groups: list[Group]) -> Totals:
        return self.send([post("/score", {"rewards": recipe, "groups": groups})])[0]["total"]

    def ways(self, recipe: str, groups: list[Group]) -> dict[str, Way]:
        samples = [
            (PROMPT.format(number), completion["text"], _columns(group))
            for number, group in enumerate(groups)
            for completion in group["completions"]
        ]
        prompts, texts, labels = map(list, zip(*samples, strict=True))
        options = {"url": self.url, "rewards": recipe, "prefill": ""}
        trl_functions = remote_rewards(**options)
        trl_batch = {key: [label.get(key) for label in labels] for key in set().union(*labels)} | {
            "completion_ids": [[0] * each["tokens"] for group in groups for each in group["completions"]]
        }

        def trl() -> Totals:
            batch = {"prompts": prompts, "completions": list(texts), **trl_batch}
            scores = [function(**batch) for function in trl_functions]
            return [sum(filter(None, row)) for row in zip(*scores, strict=True)]

        async def verl_calls() -> Totals:
            calls = (compute_score_async(None, text, label, **options) for _, text, label in samples)
            return [each["score"] for each in await asyncio.gather(*calls)]

        def slime() -> Totals:
            bodies = (
                {"prompt": prompt, "response": text + END, "label": row} for prompt, text, row in samples
            )
            return self.send([post(f"/slime?rewards={recipe}", body) for body in bodies])

        def openrlhf() -> Totals:
            bodies = (
                {"query": [prompt + text + END], "prompts": [prompt], "labels": [row]}
                for prompt, text, row in samples
            )
            responses = self.send([post(f"/openrlhf?rewards={recipe}", body) for body in bodies])
            return [response["rewards"] for response in responses]

        def run_code() -> Totals:
            """As verl's own judge does: a request for each test."""
            return [self._share_passed(text, label["verification_info"]) for _, text, label in samples]

        return {
            "client": lambda: self.client.score(groups, recipe).total,
            "async": lambda: self.runner.run(self.async_client.score(groups, recipe)).total,
            "Scorer": lambda: self.scorer.score(groups, recipe).total,
            "TRL": trl,
            "verl": lambda: self.runner.run(verl_calls()),
            "verl batch": lambda: [
                row["score"] for row in compute_score_batch(None, texts, labels, **options)
            ],
            "/slime": slime,
            "/openrlhf": openrlhf,
            "/run_code": run_code,
        }

    def _share_passed(self, completion: str, problem: dict[str, Any]) -> float:
        tests, program = problem["test_cases"], last_program(completion, "python")
        bodies = ({"code": program, "language": "python", "stdin": test["input"]} for test in tests)
        runs = self.send([post("/run_code", body) for body in bodies])
        outputs = (run["run_result"]["stdout"] for run in runs)
        return sum(output == test["output"] for output, test in zip(outputs, tests, strict=True)) / len(tests)


@contextmanager
def entrances_to(url: str) -> Iterator[Entrances]:
    with (
        connected(url, CONNECTIONS) as send,
        RewardClient(url) as client,
        Scorer() as scorer,
        asyncio.Runner() as runner,
    ):
        yield Entrances(url, send, client, AsyncRewardClient(url), scorer, runner)


def _columns(group: Group) -> dict[str, Any]:
    return {key: value for key, value in group.items() if key != "completions"}


def command_seconds(recipe: str, groups: list[Group], **variables: str) -> float:
    """Return the time of `reward-service score`, which starts workers of its own."""
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as file:
        Path(file.name).write_text("".join(f"{json.dumps(group)}\n" for group in groups))
        command = [sys.executable, "-m", "reward_service", "score", file.name, "--rewards", recipe]
        return timed(
            lambda: subprocess.run(command, check=True, capture_output=True, env=os.environ | variables)
        )
