"""The callables that TRL takes as `reward_funcs`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache
from typing import Any

from reward_client.client import RewardClient
from reward_client.endpoint import Endpoint
from reward_client.errors import OutageError, RewardClientError
from reward_client.recipe import DEFAULT_RECIPE, Rewards
from reward_client.tokenizer import given_or_named
from reward_client.trl.completions import CompletionReader
from reward_client.trl.scoring import SharedScorer
from reward_client.trl.trainer import calling_trainer, check_weights_apply_once


class RemoteReward:
    """Gives one float or None for each completion. TRL logs it under `__name__`."""

    def __init__(self, label: str, scorer: SharedScorer, weighted: bool) -> None:
        self.__name__, self._scorer, self._weighted = label, scorer, weighted

    def __call__(self, prompts: Any = None, completions: Any = (), **kwargs: Any) -> list[float | None]:
        label, recipe = self.__name__, self._scorer.recipe
        if self._weighted and any(entry["weight"] != 1 for entry in recipe.entries(label)):
            check_weights_apply_once(calling_trainer(kwargs), self)
        result = self._scorer.score(self, {"prompts": prompts, "completions": completions, **kwargs})
        return recipe.earned(result, label, weighted=self._weighted)

    def __repr__(self) -> str:
        return f"RemoteReward({self.__name__!r}, weighted={self._weighted})"


def remote_rewards(
    rewards: Rewards = DEFAULT_RECIPE,
    url: str | None = None,
    token: str | None = None,
    *,
    tokenizer: Any = None,
    prefill: str | None = None,
    chat_template_kwargs: Mapping[str, Any] | None = None,
    weighted: bool = True,
    retry_seconds: float | None = None,
) -> list[RemoteReward]:
    """Return one function for each label of a recipe, a list or routes. Their sum is the server's total.

    They share one request per batch. Rewards that the server cannot score raise RejectedError here.

    tokenizer:            a tokenizer or its name (default REWARD_TOKENIZER), for `AsyncGRPOTrainer` or a
                          `rollout_func`. Otherwise the trainer's own is used.
    prefill:              what the chat template puts before every completion, if you would rather say it.
    chat_template_kwargs: for `AsyncGRPOTrainer`. Other trainers' own are used.
    weighted:             False returns bare scores, for use with TRL's `reward_weights`.
    """
    client = RewardClient(url, token, retry_seconds=retry_seconds)
    recipe = client.describe(rewards)
    reader = CompletionReader(given_or_named(tokenizer), prefill, dict(chat_template_kwargs or {}))
    scorer = SharedScorer(client, recipe, recipe.labels, reader)
    return [RemoteReward(label, scorer, weighted) for label in recipe.labels]


@dataclass(unsafe_hash=True)
class NamedReward:
    """A reward with its defaults, or a recipe's total, set up from the environment as `trl grpo` needs it."""

    name: str

    def __post_init__(self) -> None:
        self.__name__ = self.name

    def __call__(self, prompts: Any = None, completions: Any = (), **kwargs: Any) -> list[float | None]:
        endpoint, batch = Endpoint.resolve(), {"prompts": prompts, "completions": completions, **kwargs}
        client, tokenizer = _client_for(endpoint), given_or_named(None)
        rewards = client.run(client.session.catalog())["rewards"]
        if self.name not in rewards:
            return list(_scorer_for(self.name, endpoint, tokenizer).score(self, batch).total)
        # The rewards that one trainer was given act as one recipe: they share a request, and their Nones.
        functions = getattr(calling_trainer(kwargs), "reward_funcs", [])
        together = [each.name for each in functions if isinstance(each, NamedReward) and each.name in rewards]
        names = tuple(dict.fromkeys(together)) if self.name in together else (self.name,)
        result = _scorer_for(names, endpoint, tokenizer).score(self, batch)
        rows = zip(result.total, result.scores[self.name], strict=True)
        return [None if total is None else score for total, score in rows]


def named_reward(name: str) -> NamedReward:
    """Return the function of this name. If the server answers now, a name that it lacks fails here."""
    try:
        client = _client_for(replace(Endpoint.resolve(), retry_seconds=0))
        catalog = client.run(client.session.catalog())
    except RewardClientError:
        # A script may import its rewards before it names the server. The first call checks them then.
        return NamedReward(name)
    known = [*catalog["rewards"], *catalog["recipes"]]
    if name not in known:
        nearest = "".join(f' Did you mean "{match}"?' for match in get_close_matches(name, known, n=1))
        raise AttributeError(f'{client.session.endpoint.url} has no reward or recipe "{name}".{nearest}')
    with suppress(OutageError):
        client.describe([name] if name in catalog["rewards"] else name)
    return NamedReward(name)


@cache
def _client_for(endpoint: Endpoint) -> RewardClient:
    return RewardClient(endpoint.url, endpoint.token, retry_seconds=endpoint.retry_seconds)


@cache
def _scorer_for(rewards: str | tuple[str, ...], endpoint: Endpoint, tokenizer: str | None) -> SharedScorer:
    client = _client_for(endpoint)
    functions = [rewards] if isinstance(rewards, str) else rewards
    return SharedScorer(client, client.describe(rewards), functions, CompletionReader(tokenizer, None, {}))
