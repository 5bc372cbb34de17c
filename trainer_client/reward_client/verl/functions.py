"""The functions that verl calls. Their keyword arguments are its `reward_kwargs`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from reward_client.encoding import encode
from reward_client.verl.scoring import VerlReward, VerlSample
from reward_client.verl.setup import VerlSetup

_PLAIN_ARGUMENTS = ("url", "token", "retry_seconds", "prefill", "max_response_length")
_VARIABLES = ("REWARD_URL", "REWARD_TOKEN", "REWARD_RETRY_SECONDS", "REWARD_TOKENIZER")


def compute_score(
    data_source: Any = None,
    solution_str: str = "",
    ground_truth: Any = None,
    extra_info: Any = None,
    **kwargs: Any,
) -> VerlReward:
    """Return `score`, the recipe's total, and `acc`, 1 for a right answer. Threads' calls share requests."""
    return _setup_for(kwargs).threads.submit(VerlSample(data_source, solution_str, ground_truth, extra_info))


async def compute_score_async(
    data_source: Any = None,
    solution_str: str = "",
    ground_truth: Any = None,
    extra_info: Any = None,
    **kwargs: Any,
) -> VerlReward:
    """Return what `compute_score` does, for verl's reward loop. Concurrent calls share requests."""
    sample = VerlSample(data_source, solution_str, ground_truth, extra_info)
    return await _setup_for(kwargs).tasks.submit(sample)


def compute_score_batch(
    data_sources: Sequence[Any] | None = None,
    solution_strs: Sequence[str] = (),
    ground_truths: Sequence[Any] = (),
    extra_infos: Sequence[Any] | None = None,
    **kwargs: Any,
) -> list[VerlReward]:
    """Return what `compute_score` does for each sample of a whole batch, for a reward manager of your own."""
    nothing = [None] * len(solution_strs)
    sources, extras = (nothing if given is None else given for given in (data_sources, extra_infos))
    samples = [VerlSample(*row) for row in zip(sources, solution_strs, ground_truths, extras, strict=True)]
    setup = _setup_for(kwargs)
    return setup.client.run(setup.scorer.score_batch(samples))


_setups: dict[tuple[Any, ...], VerlSetup] = {}
# A child would wait for batches that only its parent's threads are running.
os.register_at_fork(after_in_child=_setups.clear)


def _setup_for(kwargs: Mapping[str, Any]) -> VerlSetup:
    rewards, tokenizer = kwargs.get("rewards"), kwargs.get("tokenizer")
    key = (
        rewards and encode(rewards),
        tokenizer if isinstance(tokenizer, str | os.PathLike) else id(tokenizer),
        *map(kwargs.get, _PLAIN_ARGUMENTS),
        *map(os.environ.get, _VARIABLES),
    )
    return _setups.get(key) or _setups.setdefault(key, VerlSetup(kwargs))
