"""From verl's samples to groups, and from the server's result to the dicts that verl takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reward_client.batches import TRAINER_LABEL
from reward_client.encoding import same
from reward_client.errors import OutageError, RejectedError, RewardClientError
from reward_client.exchange import Steps
from reward_client.reasoning import UNOPENED_SHARE
from reward_client.recipe import RemoteRecipe, Rewards
from reward_client.result import ScoreResult, faults, rows_of
from reward_client.session import Session
from reward_client.tokenizer import loaded
from reward_client.verl.logs import RouteLog, warn_rarely

VerlReward = dict[str, Any]

# verl takes no null. Every completion of such a problem gets this, so none is preferred.
UNSCORABLE_REWARD = 0.0
# A hidden prefill shows in this many samples. Later ones may be what the model has learned.
FIRST_SAMPLES = 64


class Rollout(NamedTuple):
    """What only a reward manager knows of a sample."""

    prompt: Any
    # As the chat template rendered it.
    prompt_end: str
    tokens: int
    truncated: bool


class VerlSample(NamedTuple):
    data_source: Any
    completion: str
    ground_truth: Any
    extra_info: Any
    rollout: Rollout | None = None

    def extra(self, key: str) -> Any:
        return self.extra_info.get(key) if isinstance(self.extra_info, Mapping) else None


@dataclass
class SampleScorer:
    session: Session
    rewards: Rewards
    prefill: str | None
    # The policy's tokenizer or its name, and verl's `data.max_response_length`.
    tokenizer: Any
    max_response_length: int | None
    # Whether a reward holds each label's score. One trainer's rewards must all have the same keys.
    by_label: bool = False
    _route_log: RouteLog = field(default_factory=RouteLog)
    # For each of the first samples, whether it closes reasoning that it never opened.
    _first_unopened: list[bool] = field(default_factory=list)

    def score_each(self, samples: Sequence[VerlSample]) -> Steps[list[VerlReward | BaseException]]:
        """Return each sample's reward or error, as if it had been sent alone."""
        recipe = yield from self._recipe()
        if recipe.whole_request:
            raise RejectedError(
                "A reward that compares completions, such as length, cannot be used where verl scores "
                "one sample at a time. Drop it, or use cosine."
            )
        try:
            return (yield from self._score(samples, recipe))
        except RejectedError as error:
            if len(samples) == 1:
                return [error]
        middle = len(samples) // 2
        return (yield from self.score_each(samples[:middle])) + (yield from self.score_each(samples[middle:]))

    def score_batch(self, samples: Sequence[VerlSample]) -> Steps[list[VerlReward]]:
        """Return every sample's reward, or raise."""
        rewards = []
        for outcome in (yield from self._score(samples, (yield from self._recipe()))):
            if isinstance(outcome, BaseException):
                raise outcome
            rewards.append(outcome)
        return rewards

    def _recipe(self) -> Steps[RemoteRecipe]:
        recipe = yield from self.session.describe(self.rewards)
        if recipe.needs and self.tokenizer is None:
            raise RejectedError(
                "A reward needs each completion's length in tokens, which verl does not pass. "
                "Put the model's name or folder in reward_kwargs as tokenizer, or in REWARD_TOKENIZER."
            )
        if "truncated" in recipe.needs and not self.max_response_length:
            raise RejectedError(
                "A reward needs to know which completions were cut off, which verl does not pass. "
                "Put max_response_length: ${data.max_response_length} in reward_kwargs."
            )
        return recipe

    def _score(
        self, samples: Sequence[VerlSample], recipe: RemoteRecipe
    ) -> Steps[list[VerlReward | BaseException]]:
        if self.prefill is None:
            self._refuse_hidden_prefill(samples, recipe)
        groups = self._groups(samples, recipe)
        result = yield from self.session.score(
            groups, recipe.rewards, prefill=self.prefill, breakdown=recipe.is_routed or self.by_label
        )
        routes = result.routes or [""] * len(samples)
        outcomes: list[VerlReward | BaseException] = list(_rewards(recipe, result, routes, self.by_label))
        if failed := dict(faults(result)):
            causes = ", ".join(sorted(set(failed.values())))
            error = OutageError(
                f"{self.session.endpoint.url} kept failing on {len(failed)} samples: {causes}."
            )
            for rows in rows_of(groups):
                if not failed.keys().isdisjoint(rows):
                    outcomes[rows.start : rows.stop] = [error] * len(rows)
        for sample, total, outcome in zip(samples, result.total, outcomes, strict=True):
            if total is None and isinstance(outcome, dict):
                source = f'samples of the data source "{sample.data_source}"'
                warn_rarely(f"{source} got 0, since their ground_truth is missing or unreadable")
        if recipe.is_routed:
            self._route_log.add(zip(routes, map(_problem_key, samples), result.total, strict=True))
        return outcomes

    def _refuse_hidden_prefill(self, samples: Sequence[VerlSample], recipe: RemoteRecipe) -> None:
        unopened = [recipe.marks.closes_unopened(each.completion) for each in samples if not each.rollout]
        self._first_unopened += unopened[: max(0, FIRST_SAMPLES - len(self._first_unopened))]
        if (count := sum(self._first_unopened)) >= UNOPENED_SHARE * FIRST_SAMPLES:
            raise RewardClientError(
                f"{count} of the first {len(self._first_unopened)} completions close reasoning that they "
                "never opened, so the chat template probably ends the prompt with <think>. Unfinished "
                "reasoning would be paid. Use reward_client's RewardManager, or put "
                'prefill: "<think>\\n" in reward_kwargs; or prefill: "" if the template writes no such tag.'
            )
        if count := sum(unopened):
            warn_rarely(
                "completions close reasoning that they never opened. If the chat template writes <think>, "
                "set prefill",
                count,
            )

    def _groups(self, samples: Sequence[VerlSample], recipe: RemoteRecipe) -> list[dict[str, Any]]:
        """Return one group for each run of samples that have the same columns."""
        groups: list[dict[str, Any]] = []
        read, previous = recipe.top_level_columns, None
        for sample in samples:
            columns = {TRAINER_LABEL: sample.ground_truth}
            if "data_source" in read:
                columns["data_source"] = sample.data_source
            if "extra_info" in read:
                columns["extra_info"] = sample.extra_info
            # verl passes a function no prompt, but a dataset may keep one there.
            if "prompt" in read:
                own = sample.extra("prompt")
                columns["prompt"] = sample.rollout.prompt if own is None and sample.rollout else own
            if sample.rollout and self.prefill is None:
                columns["prefill"] = recipe.marks.prefill_of(sample.rollout.prompt_end)
            if not same(columns, previous):
                groups.append({**columns, "completions": []})
            is_counted = recipe.needs or sample.rollout
            groups[-1]["completions"].append(self._counted(sample) if is_counted else sample.completion)
            previous = columns
        return groups

    def _counted(self, sample: VerlSample) -> dict[str, Any]:
        if rollout := sample.rollout:
            return {"text": sample.completion, "tokens": rollout.tokens, "truncated": rollout.truncated}
        # verl has dropped the end token, which a completion that was cut off never had.
        tokens = len(loaded(self.tokenizer).encode(sample.completion, add_special_tokens=False)) + 1
        if not self.max_response_length:
            return {"text": sample.completion, "tokens": tokens}
        limit = int(self.max_response_length)
        return {"text": sample.completion, "tokens": min(tokens, limit), "truncated": tokens > limit}


def _rewards(
    recipe: RemoteRecipe, result: ScoreResult, routes: Sequence[str], by_label: bool
) -> list[VerlReward]:
    """Return dicts that all have the same keys, since verl reads the first sample's keys from every other."""
    verdicts = {
        route: [result.reasons[label] for label in recipe.correctness_labels(route)] for route in set(routes)
    }
    rewards: list[VerlReward] = []
    for row, (route, total) in enumerate(zip(routes, result.total, strict=True)):
        is_right = total is not None and _is_right(route, {reasons[row] for reasons in verdicts[route]})
        rewards.append({"score": UNSCORABLE_REWARD if total is None else total, "acc": float(is_right)})
        if route:
            rewards[-1]["route"] = route
        if route or by_label:
            rewards[-1]["unscorable"] = float(total is None)
    for label in recipe.labels if by_label else ():
        for reward, score in zip(rewards, recipe.earned(result, label, weighted=False), strict=True):
            reward[f"reward_{label}"] = float(score or 0)
    return rewards


def _is_right(route: str, verdicts: set[str]) -> bool:
    """On `auto`'s route for a row that asks for several things, each of them must be right."""
    if route.rpartition("/")[2] == "several":
        return verdicts - {"not_applicable"} == {"correct"}
    return "correct" in verdicts


def _problem_key(sample: VerlSample) -> int:
    """Return a number that a problem's samples share, since verl passes no group id."""
    truth = sample.ground_truth if isinstance(sample.ground_truth, str | int | float) else None
    return hash((str(sample.data_source), str(sample.extra("index")), truth))
