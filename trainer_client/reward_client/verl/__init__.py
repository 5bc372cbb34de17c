"""A reward manager for verl, and functions for its `custom_reward_function`. Importing them needs no verl."""

from reward_client.verl.functions import compute_score, compute_score_async, compute_score_batch
from reward_client.verl.manager import RewardManager

__all__ = ["RewardManager", "compute_score", "compute_score_async", "compute_score_batch"]
