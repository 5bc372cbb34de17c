"""GRPO on a laptop's CPU, scored at REWARD_URL: a 135M model learns to give a sum and stop."""

import argparse
import json
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from datasets import Dataset
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    PreTrainedModel,
    PrinterCallback,
    TrainerCallback,
    set_seed,
)
from trl import GRPOConfig, GRPOTrainer

from reward_client import remote_rewards

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REWARDS = ["accuracy", "truncation_penalty"]
TRAINED_LAYERS = 6
STEPS_PER_LINE = 5


class OneLinePerStep(TrainerCallback):
    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        if state.is_world_process_zero and "reward" in logs:
            print(f"step {state.global_step}/{state.max_steps}: reward {logs['reward']:.2f}", flush=True)


def sums() -> Dataset:
    # The empty system message stands in for the template's long default one.
    return Dataset.from_list(
        [
            {
                "prompt": [
                    {"role": "system", "content": ""},
                    {"role": "user", "content": f"What is {a}+{b}?"},
                ],
                "answer": str(a + b),
            }
            for a, b in product(range(1, 10), repeat=2)
        ]
    )


def small_model() -> PreTrainedModel:
    """Training only the top layers skips most of the backward pass."""
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    model.requires_grad_(False)
    model.model.layers[-TRAINED_LAYERS:].requires_grad_(True)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output-dir", type=Path, default=Path("outputs/demo"))
    arguments = parser.parse_args()

    set_seed(arguments.seed)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    trainer = GRPOTrainer(
        model=small_model(),
        processing_class=tokenizer,
        reward_funcs=remote_rewards(REWARDS),
        train_dataset=sums(),
        args=GRPOConfig(
            output_dir=str(arguments.output_dir),
            seed=arguments.seed,
            max_steps=arguments.steps,
            per_device_train_batch_size=16,
            num_generations=8,
            max_completion_length=12,
            learning_rate=2e-4,
            use_cpu=True,
            bf16=False,
            activation_checkpointing=False,
            logging_steps=1,
            save_strategy="no",
            disable_tqdm=True,
        ),
        callbacks=[OneLinePerStep()],
    )
    trainer.remove_callback(PrinterCallback)
    trainer.train()
    if trainer.is_world_process_zero():
        report([entry for entry in trainer.state.log_history if "reward" in entry], arguments.output_dir)


def report(steps: list[dict[str, float]], folder: Path) -> None:
    (folder / "curve.json").write_text(json.dumps(steps))
    print("\nsteps   reward  accuracy")
    for start in range(0, len(steps), STEPS_PER_LINE):
        window = steps[start : start + STEPS_PER_LINE]
        reward, accuracy = (
            fmean(step[key] for step in window) for key in ("reward", "rewards/accuracy/mean")
        )
        print(f"{start + 1:>2}-{start + len(window):<2} {reward:8.2f} {accuracy:9.2f}")


if __name__ == "__main__":
    main()
