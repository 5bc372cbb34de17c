"""From verl's `reward_kwargs` to the clients that score its samples."""

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs

from reward_client.client import AsyncRewardClient, RewardClient
from reward_client.errors import RejectedError
from reward_client.recipe import DEFAULT_RECIPE
from reward_client.tokenizer import given_or_named
from reward_client.verl.gathering import TaskGatherer, ThreadGatherer
from reward_client.verl.scoring import SampleScorer, VerlReward, VerlSample


class VerlSetup:
    """What all calls with the same `reward_kwargs` share."""

    def __init__(self, kwargs: Mapping[str, Any], *, by_label: bool = False) -> None:
        # The rewards and the prefill may stand in the URL, as they do for the other trainers.
        url, _, query = (kwargs.get("url") or os.environ.get("REWARD_URL", "")).partition("?")
        in_url = parse_qs(query, keep_blank_values=True)
        if unknown := in_url.keys() - {"rewards", "prefill"}:
            raise RejectedError(f'The URL takes "rewards" and "prefill", not "{min(unknown)}".')
        token, retry_seconds = kwargs.get("token"), kwargs.get("retry_seconds")
        self.client = client = RewardClient(url, token, retry_seconds=retry_seconds)
        async_client = AsyncRewardClient(url, token, retry_seconds=retry_seconds)
        self.scorer = scorer = SampleScorer(
            client.session,
            rewards=kwargs.get("rewards") or ",".join(in_url.get("rewards", [DEFAULT_RECIPE])),
            prefill=kwargs.get("prefill", in_url.get("prefill", [None])[-1]),
            tokenizer=given_or_named(kwargs.get("tokenizer")),
            max_response_length=kwargs.get("max_response_length"),
            by_label=by_label,
        )
        self.threads = ThreadGatherer[VerlSample, VerlReward](
            lambda each: client.run(scorer.score_each(each))
        )
        self.tasks = TaskGatherer[VerlSample, VerlReward](
            lambda each: async_client.run(scorer.score_each(each))
        )
