"""The smallest real GRPO run. As a script, it is one rank of two."""

import json
import sys
from pathlib import Path

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from reward_client import remote_rewards
from reward_client.session import Session

MODEL = "distilbert/distilgpt2"
# `cosine` varies with a reply's length, so that even this model's groups have a gradient.
REWARDS = ["accuracy", {"name": "cosine", "params": {"max_len": 60}}]
ROUTES = {"by": "answer", "routes": {"0": ["accuracy"], "2": REWARDS, "unused": ["format"]}}
PROBLEMS = [{"prompt": f"{n} + {n} =", "answer": str(2 * n)} for n in range(8)]


def make_trainer(folder, problems=PROBLEMS, callbacks=None, url=None, rewards=REWARDS, **options):
    config = {
        "max_steps": 2, "per_device_train_batch_size": 4, "num_generations": 4, "max_completion_length": 6,
        "use_cpu": True, "bf16": False, "logging_steps": 1, "save_strategy": "no", "shuffle_dataset": False,
        "log_completions": True, **options,
    }  # fmt: skip
    return GRPOTrainer(
        model=MODEL,
        reward_funcs=remote_rewards(rewards, url),
        train_dataset=Dataset.from_list(problems),
        args=GRPOConfig(output_dir=str(folder), **config),
        callbacks=callbacks,
    )


def stall_on_the_second_step():
    """A stand-in for a server that keeps missing its deadline on one row."""
    real, calls = Session._score_once, []

    def score(*args, **kwargs):
        result = yield from real(*args, **kwargs)
        calls.append(result)
        if len(calls) > 1:
            result.total[0], result.reasons["accuracy"][0] = None, "deadline"
        return result

    Session._score_once = score


if __name__ == "__main__":
    if sys.argv[2] == "routes":
        trainer = make_trainer(sys.argv[1], rewards=ROUTES, max_steps=1)
    else:
        trainer = make_trainer(sys.argv[1], per_device_train_batch_size=2)
        if trainer.accelerator.process_index == 1:
            stall_on_the_second_step()
    trainer.train()
    if trainer.is_world_process_zero():
        run = {"ranks": trainer.accelerator.num_processes, "log": trainer.state.log_history}
        Path(sys.argv[1], "run.json").write_text(json.dumps(run))
