"""Rewards that depend on how long a completion is."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from reward_service.core.completion import Completion
from reward_service.core.contract import Group, Params, Score
from reward_service.core.reasons import Reason
from reward_service.core.registry import reward
from reward_service.rewards.math.scoring import AnswerParams, gold_reward, verdict_by_rules

if TYPE_CHECKING:
    from reward_service.rewards.math.problem import MathProblem

# Bounded, so that no total can overflow.
ScoreValue = Annotated[float, Field(ge=-1e9, le=1e9)]
Length = Annotated[int, Field(ge=0, le=10**9)]


class LengthParams(AnswerParams):
    scope: Literal["request", "group"] = Field("request", description="Which completions are compared.")


def _rank_by_length(
    verdicts: Sequence[Score], lengths: Sequence[int], group_sizes: Sequence[int], params: LengthParams
) -> list[Score]:
    sizes = group_sizes if params.scope == "group" else [len(lengths)]
    scores = []
    for start, stop in pairwise(accumulate(sizes, initial=0)):
        shortest, longest = min(lengths[start:stop], default=0), max(lengths[start:stop], default=0)
        for verdict, size in zip(verdicts[start:stop], lengths[start:stop], strict=True):
            bonus = 0.5 - (size - shortest) / (longest - shortest) if longest > shortest else 0.0
            value = bonus if verdict.reason == Reason.CORRECT else min(0.0, bonus)
            scores.append(verdict if verdict.value is None else verdict._replace(value=value))
    return scores


@gold_reward("length", params=LengthParams, compare=_rank_by_length)
def length(completion: Completion, problem: "MathProblem", params: LengthParams) -> Score:
    """From 0.5 for the shortest completion to -0.5 for the longest; a wrong answer gets at most 0."""
    return verdict_by_rules(completion, problem, params)


class CosineParams(AnswerParams):
    min_value_wrong: ScoreValue = Field(-1.0, description="For an empty wrong completion.")
    max_value_wrong: ScoreValue = Field(-0.5, description="For a wrong completion of max_len or more.")
    min_value_correct: ScoreValue = Field(0.5, description="For a right completion of max_len or more.")
    max_value_correct: ScoreValue = Field(1.0, description="For the shortest right completion.")
    max_len: Length = Field(1000, gt=0, description="In characters.")


@gold_reward("cosine", params=CosineParams)
def cosine(completion: Completion, problem: "MathProblem", params: CosineParams) -> Score:
    """Pays short right answers most and punishes short wrong ones most, along a cosine; flat past max_len."""
    verdict = verdict_by_rules(completion, problem, params)
    shortness = (1 + math.cos(math.pi * min(1.0, len(completion.text) / params.max_len))) / 2
    if verdict.reason == Reason.CORRECT:
        long, short = params.min_value_correct, params.max_value_correct
    else:
        long, short = params.max_value_wrong, params.min_value_wrong
    return verdict._replace(value=long + shortness * (short - long))


class OverlongParams(Params):
    max_completion_len: Length = Field(16384, gt=0, description="In tokens.")
    soft_punish_cache: Length = Field(4096, description="The ramp's width, in tokens.")

    @model_validator(mode="after")
    def _ramp_fits(self) -> Self:
        if self.soft_punish_cache > self.max_completion_len:
            raise ValueError(
                f"soft_punish_cache ({self.soft_punish_cache}) is over max_completion_len "
                f"({self.max_completion_len}), which would punish every completion. Lower it."
            )
        return self


@reward("soft_overlong_punishment", params=OverlongParams, needs=["tokens"])
def soft_overlong_punishment(completion: Completion, group: Group, params: OverlongParams) -> Score:
    """0, then down to -1 over the last soft_punish_cache tokens before max_completion_len."""
    assert completion.tokens is not None
    if completion.tokens > params.max_completion_len:
        return Score(-1.0)
    spare = params.max_completion_len - params.soft_punish_cache - completion.tokens
    return Score(spare / params.soft_punish_cache if spare < 0 else 0.0)


@reward("truncation_penalty", needs=["truncated"])
def truncation_penalty(completion: Completion, group: Group, params: Params) -> Score:
    """-0.5 if the completion was cut off at the token limit, else 0."""
    return Score(-0.5 if completion.truncated else 0.0)
