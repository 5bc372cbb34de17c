"""What the calling trainer knows and does not pass: its tokenizer, its weights and its other ranks.

All of it is optional. `AsyncGRPOTrainer` passes no hooks, and then there is no trainer to ask.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

from reward_client.errors import RewardClientError

T = TypeVar("T")


def calling_trainer(kwargs: Mapping[str, Any]) -> Any:
    """Return the trainer, whose own methods the log hooks are, or None."""
    trainer = getattr(kwargs.get("log_metric"), "__self__", None)
    return trainer if hasattr(trainer, "reward_funcs") else None


def calls_directly(trainer: Any, function: Any) -> bool:
    """Return whether the trainer calls this function itself, with no function of the user's in between."""
    return trainer is not None and function in trainer.reward_funcs


def processor_of(trainer: Any) -> Any:
    """Return what rendered the prompts, or None. A `rollout_func` may render them in a way of its own."""
    return None if getattr(trainer, "rollout_func", None) else getattr(trainer, "processing_class", None)


def template_options(trainer: Any) -> dict[str, Any]:
    return {
        "chat_template": getattr(trainer, "chat_template", None),
        **(getattr(trainer, "chat_template_kwargs", None) or {}),
    }


def check_weights_apply_once(trainer: Any, function: Any) -> None:
    """Raise if the trainer would weight a function's weighted scores again, or would undo their weight."""
    if not calls_directly(trainer, function):
        return
    weights = getattr(trainer, "reward_weights", None)
    is_weighted_again = weights is not None and weights[trainer.reward_funcs.index(function)] != 1
    # This mode scales each function's scores to the same spread, so only `reward_weights` count.
    is_undone = getattr(trainer, "multi_objective_aggregation", None) == "normalize_then_sum"
    if is_weighted_again and not is_undone:
        raise RewardClientError(
            f'"{function.__name__}" has a weight in the recipe and another in reward_weights, so both would '
            "apply. Drop reward_weights, or pass weighted=False to remote_rewards."
        )
    if is_undone and not is_weighted_again:
        raise RewardClientError(
            f'normalize_then_sum would undo the recipe\'s weight for "{function.__name__}". '
            "Put the weights in reward_weights, and pass weighted=False to remote_rewards."
        )


def rank_count(trainer: Any) -> int:
    return 1 if trainer is None else int(trainer.accelerator.num_processes)


def group_size(trainer: Any) -> int:
    size = trainer.num_generations
    return int(size if trainer.model.training else getattr(trainer, "num_generations_eval", size))


def gather_rows(trainer: Any, rows: list[T]) -> tuple[list[T], int]:
    """Return the rows of all ranks, and where this rank's start among them. Every rank must call this."""
    from accelerate.utils import gather_object  # type: ignore[import-not-found, unused-ignore]

    return gather_object(rows), trainer.accelerator.process_index * len(rows)
