"""From the judge's verdicts to a score, and the parameter with which other rewards fall back on it."""

import asyncio
from collections.abc import Sequence
from typing import Literal

from pydantic import Field, field_validator

from reward_service.core.contract import Params, Referral, Score
from reward_service.core.errors import BadReferenceError
from reward_service.core.measures import measure
from reward_service.core.reasons import Reason
from reward_service.core.settings import current_settings
from reward_service.rewards.llm_judge.prompts import JudgeQuestion, has_content, reference_question
from reward_service.rewards.llm_judge.rows import PROMPT_COLUMNS

# The reasons of a completion that the judge will not read. It scores 0, since a model could aim for a null.
DECLINED = {"too_long": "is too long for the judge", "filtered": "is refused by the judge's content filter"}


def why_no_judge() -> str | None:
    settings = current_settings()
    missing = [name for name in ("judge_url", "judge_model") if not getattr(settings, name)]
    return (
        f"No judge is set: set {' and '.join(f'REWARD_{name.upper()}' for name in missing)}."
        if missing
        else None
    )


class FallbackParams(Params):
    fallback: Literal["judge"] | None = Field(
        None, description="Ask the judge about an answer that the rules reject without being sure."
    )

    @field_validator("fallback")
    @classmethod
    def _judge_is_set(cls, fallback: str | None) -> str | None:
        if fallback and (cause := why_no_judge()):
            raise ValueError(cause)
        return fallback

    def further_columns(self) -> Sequence[str]:
        return PROMPT_COLUMNS if self.fallback else ()


async def verdicts_on(questions: Sequence[JudgeQuestion]) -> list[bool] | str:
    """Return the judge's verdicts, or the key in `DECLINED` for why it would not read the completion.

    Raises BadReferenceError if it declines a question even without the completion.
    """
    from reward_service.rewards.llm_judge.client import JudgeVerdict, judge_for

    judge = judge_for(current_settings())
    verdicts = await asyncio.gather(*map(judge.ask, questions))
    declined = [verdict.value for verdict in verdicts if verdict.value in DECLINED]
    if not declined:
        return [verdict is JudgeVerdict.YES for verdict in verdicts]
    for bare in await asyncio.gather(*(judge.ask(question._replace(response="")) for question in questions)):
        if bare.value in DECLINED:
            raise BadReferenceError(f"The prompt with its reference or rubric {DECLINED[bare.value]}.")
    return declined[0]


def second_opinion(rejected: Score, prompt: str, golds: Sequence[str], answer: str) -> Score | Referral:
    """Return the referral of an answer that the rules rejected. The judge sees no more of the rollout."""
    if not has_content(answer):
        return rejected
    return Referral(_overrule, (rejected, reference_question(prompt, tuple(golds), answer)))


async def _overrule(rejected: Score, question: JudgeQuestion) -> Score:
    verdicts = await verdicts_on([question])
    overturned = verdicts == [True]
    measure("judge_fallbacks", "overturned" if overturned else "upheld")
    details = {**(rejected.details or {}), "judge": verdicts if isinstance(verdicts, str) else verdicts[0]}
    return Score(1.0, Reason.CORRECT, details) if overturned else rejected._replace(details=details)
