"""GRPO with rewards from the server at REWARD_URL. Any key of the config can also be given as an option.

accelerate launch examples/train_grpo.py --config examples/configs/math.yaml
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from datasets import Dataset, load_dataset
from transformers import AutoTokenizer, PreTrainedTokenizerBase
from trl import (
    GRPOConfig,
    GRPOTrainer,
    ModelConfig,
    ScriptArguments,
    TrlParser,
    get_peft_config,
    get_quantization_config,
)

from reward_client import remote_rewards

# Says in words what the `format` reward checks.
SYSTEM_PROMPT = (
    "Work the problem out first, then give your final answer. "
    "Reply in exactly this layout, with each tag on a line of its own:\n"
    "<think>\nyour reasoning\n</think>\n<answer>\nyour final answer\n</answer>"
)


@dataclass
class RecipeArguments(ScriptArguments):
    rewards: str = field(default="math", metadata={"help": "A recipe of the server, or NAME,NAME:WEIGHT."})
    dataset_prompt_column: str = field(
        default="prompt", metadata={"help": "The column that holds the problem."}
    )
    system_prompt: str = field(default=SYSTEM_PROMPT, metadata={"help": "Empty for no system message."})
    chat_template_file: str | None = field(default=None, metadata={"help": "Replaces the model's template."})
    max_prompt_tokens: int | None = field(default=None, metadata={"help": "Longer problems are left out."})


def make_parser() -> TrlParser:
    return TrlParser((RecipeArguments, GRPOConfig, ModelConfig))


def load_tokenizer(recipe: RecipeArguments, model: ModelConfig) -> PreTrainedTokenizerBase:
    tokenizer = AutoTokenizer.from_pretrained(model.model_name_or_path, revision=model.model_revision)
    if recipe.chat_template_file:
        tokenizer.chat_template = Path(recipe.chat_template_file).read_text(encoding="utf-8")
    return tokenizer


def load_problems(recipe: RecipeArguments, split: str, tokenizer: PreTrainedTokenizerBase) -> Dataset:
    dataset = load_dataset(recipe.dataset_name, name=recipe.dataset_config, split=split)
    if recipe.dataset_prompt_column not in dataset.column_names:
        raise SystemExit(f"dataset_prompt_column must be one of: {', '.join(dataset.column_names)}.")
    system = [{"role": "system", "content": recipe.system_prompt}] if recipe.system_prompt else []

    def as_messages(problem: str) -> dict[str, Any]:
        return {"prompt": [*system, {"role": "user", "content": problem}]}

    def fits(prompt: list[dict[str, str]]) -> bool:
        tokens = tokenizer.apply_chat_template(prompt, add_generation_prompt=True, return_dict=False)
        return len(tokens) <= recipe.max_prompt_tokens

    # `messages` holds a worked solution, which TRL would take for the conversation.
    dropped = [name for name in ("messages", "prompt") if name in dataset.column_names]
    dataset = dataset.map(as_messages, input_columns=recipe.dataset_prompt_column, remove_columns=dropped)
    # A problem with its start cut off cannot be solved, so it is dropped rather than shortened.
    return dataset.filter(fits, input_columns="prompt") if recipe.max_prompt_tokens else dataset


def main(recipe: RecipeArguments, training: GRPOConfig, model: ModelConfig) -> None:
    tokenizer = load_tokenizer(recipe, model)
    # Before the model loads, so that a wrong URL or recipe fails at once.
    reward_funcs = remote_rewards(recipe.rewards, weighted=not training.reward_weights)
    training.model_init_kwargs = {
        "revision": model.model_revision,
        "attn_implementation": model.attn_implementation,
        "dtype": model.dtype,
        **(training.model_init_kwargs or {}),
    }
    evaluates = training.eval_strategy != "no"
    with training.main_process_first(desc="dataset"):
        train_dataset = load_problems(recipe, recipe.dataset_train_split, tokenizer)
        eval_dataset = load_problems(recipe, recipe.dataset_test_split, tokenizer) if evaluates else None
    trainer = GRPOTrainer(
        model=model.model_name_or_path,
        processing_class=tokenizer,
        reward_funcs=reward_funcs,
        args=training,
        train_dataset=train_dataset,
        eval_dataset=eval_dataset,
        peft_config=get_peft_config(model),
        quantization_config=get_quantization_config(model),
    )
    trainer.train(resume_from_checkpoint=training.resume_from_checkpoint)
    trainer.save_model()


if __name__ == "__main__":
    main(*make_parser().parse_args_and_config())
