"""Rewards from a reward-service server, for TRL, verl and your own training loop."""

from reward_client.client import AsyncRewardClient, RewardClient
from reward_client.errors import OutageError, RejectedError, RewardClientError
from reward_client.result import ScoreResult
from reward_client.trl.functions import NamedReward, named_reward, remote_rewards
from reward_client.verl import RewardManager, compute_score, compute_score_async, compute_score_batch

__all__ = [
    "AsyncRewardClient",
    "OutageError",
    "RejectedError",
    "RewardClient",
    "RewardClientError",
    "RewardManager",
    "ScoreResult",
    "compute_score",
    "compute_score_async",
    "compute_score_batch",
    "remote_rewards",
]


def __getattr__(name: str) -> NamedReward:
    """Return the server's reward or recipe of this name, for `trl grpo --reward_funcs reward_client.NAME`."""
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return named_reward(name)
