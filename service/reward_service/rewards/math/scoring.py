"""The rewards `accuracy` and `numeric_answer`."""

from functools import partial
from typing import TYPE_CHECKING, get_args

from pydantic import Field

from reward_service.core.completion import Completion
from reward_service.core.contract import Group, Params, Referral, Score
from reward_service.core.reasons import Reason
from reward_service.core.registry import BUILT_IN, reward
from reward_service.rewards.llm_judge.asking import FallbackParams, second_opinion
from reward_service.rewards.llm_judge.rows import prompt_of
from reward_service.rewards.math.rows import GOLD_COLUMNS, Extractor, GoldList, gold_of

if TYPE_CHECKING:
    from reward_service.rewards.math.problem import MathProblem


class GoldParams(Params):
    column: str | None = Field(None, min_length=1, description="The gold's column; dots reach into objects.")
    gold_list: GoldList | None = Field(
        None, description="What a list gold holds: parts in any order, alternatives, or a sequence."
    )
    tolerance: float = Field(0.0, ge=0, lt=1, description="The relative error allowed in a number.")


class AnswerParams(GoldParams):
    extract: tuple[Extractor, ...] = Field(
        get_args(Extractor), min_length=1, description="Where the final answer may stand."
    )


class AccuracyParams(AnswerParams, FallbackParams):
    pass


class NumericParams(GoldParams):
    strict: bool = Field(False, description="Read the answer tag alone.")


def prepare_gold(group: Group, params: GoldParams) -> "MathProblem | None":
    from reward_service.rewards.math.problem import MathProblem

    cell = gold_of(group, params.column)
    if cell is None:
        return None
    problem = MathProblem(cell, params.gold_list, params.tolerance, numeric=isinstance(params, NumericParams))
    if isinstance(params, AccuracyParams) and params.fallback:
        problem.prompt = prompt_of(group.columns)
    return problem


gold_reward = partial(
    reward, columns=GOLD_COLUMNS, prepare=prepare_gold, gold_type="answer", correctness=True, version=BUILT_IN
)


def verdict_by_rules(completion: Completion, problem: "MathProblem", params: AnswerParams) -> Score:
    # `length` and `cosine` ask for the same verdict.
    key = ("accuracy", params.column, params.gold_list, params.tolerance, params.extract)
    return completion.memoize(key, lambda: problem.score_answer(completion, params.extract))


@gold_reward("accuracy", params=AccuracyParams)
def accuracy(completion: Completion, problem: "MathProblem", params: AccuracyParams) -> Score | Referral:
    """1 if the final answer, stated after the reasoning, equals the gold in any notation; else 0."""
    score = verdict_by_rules(completion, problem, params)
    may_be_right = params.fallback and score.reason is Reason.WRONG_ANSWER
    if may_be_right and (answer := problem.doubtful_answer(completion, params.extract)):
        return second_opinion(score, problem.prompt, problem.accepted_golds, answer)
    return score


@gold_reward("numeric_answer", params=NumericParams)
def numeric_answer(completion: Completion, problem: "MathProblem", params: NumericParams) -> Score:
    """1 if the final number equals the gold: the first answer tag's, else a box's, a marker's or the last."""
    return problem.score_number(completion, only_tag=params.strict)
