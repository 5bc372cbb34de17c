"""The `llm_judge` reward."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import ConfigDict, Field, field_validator

from reward_service.core.columns import is_missing
from reward_service.core.completion import Completion, without_answer_tags
from reward_service.core.contract import Group, Params, Score
from reward_service.core.errors import BadReferenceError, BadRequestError
from reward_service.core.reasons import Reason
from reward_service.core.registry import BUILT_IN, reward
from reward_service.rewards.llm_judge.asking import DECLINED, verdicts_on, why_no_judge
from reward_service.rewards.llm_judge.prompts import criterion_question, has_content, reference_question
from reward_service.rewards.llm_judge.rows import (
    PROMPT_COLUMNS,
    REFERENCE_COLUMNS,
    RUBRIC_COLUMNS,
    Criterion,
    prompt_of,
    read_references,
    read_rubric,
    rubric_in,
)

_COLUMNS = (*RUBRIC_COLUMNS, *REFERENCE_COLUMNS)


class JudgeParams(Params):
    model_config = ConfigDict(str_max_length=10_000)

    criteria: str | list[str | dict[str, Any]] | None = Field(
        None, description='A rubric for rows that have none: texts, or {"criterion", "points"}.'
    )
    column: str | None = Field(None, min_length=1, description="The column of the reference or rubric.")

    @field_validator("criteria")
    @classmethod
    def _is_a_rubric(cls, criteria: Any) -> Any:
        try:
            if criteria is not None:
                read_rubric(criteria)
        except BadReferenceError as error:
            raise ValueError(str(error)) from None
        return criteria

    def needs_reference(self) -> bool:
        return self.criteria is None

    def further_columns(self) -> Sequence[str]:
        return (self.column,) if self.column else _COLUMNS


class JudgedProblem(NamedTuple):
    prompt: str
    # One of the two.
    rubric: tuple[Criterion, ...] = ()
    references: tuple[str, ...] = ()


def prepare_judged(group: Group, params: JudgeParams) -> JudgedProblem | None:
    if cause := why_no_judge():
        raise BadRequestError(f'rewards: "llm_judge" cannot be scored here. {cause}')
    return read_judged(group, params)


def read_judged(group: Group, params: JudgeParams) -> JudgedProblem | None:
    prompt = prompt_of(group.columns)
    cells = {name: group.get(name) for name in ((params.column,) if params.column else _COLUMNS)}
    cells = {name: cell for name, cell in cells.items() if not is_missing(cell)}
    filled = {name: cell for name, cell in cells.items() if cell not in ("", [])}
    for name, cell in filled.items():
        if packed := rubric_in(cell):
            return JudgedProblem(prompt or str(packed.get("query") or ""), read_rubric(packed["rubrics"]))
        if name.rpartition(".")[2] in RUBRIC_COLUMNS or _lists_criteria(cell):
            return JudgedProblem(prompt, read_rubric(cell))
    if params.criteria:
        return JudgedProblem(prompt, read_rubric(params.criteria))
    if not cells:
        return None
    return JudgedProblem(prompt, references=read_references(next(iter(filled.values()), "")))


def _lists_criteria(cell: Any) -> bool:
    return (
        isinstance(cell, list) and isinstance(cell[0], dict) and bool({"criterion", "weight"} & set(cell[0]))
    )


@reward(
    "llm_judge",
    params=JudgeParams,
    columns=_COLUMNS,
    also_reads=PROMPT_COLUMNS,
    prepare=prepare_judged,
    correctness=True,
    reasons=list(DECLINED),
    version=BUILT_IN,
    why_unavailable=why_no_judge,
)
async def llm_judge(completion: Completion, problem: JudgedProblem, params: JudgeParams) -> Score:
    """1 if a model finds the answer equal to the reference; with a rubric, the share of its points."""
    if completion.unfinished_reasoning:
        return Score(0.0, Reason.UNFINISHED_REASONING)
    prompt, rubric, references = problem
    response = without_answer_tags(completion.final_text).strip()
    if response in references:
        return Score(1.0, Reason.CORRECT)
    if not has_content(response):
        return Score(0.0, Reason.NO_ANSWER)
    questions = [
        criterion_question(prompt, response, text, is_fault=points < 0) for text, points, _ in rubric
    ]
    verdicts = await verdicts_on(questions or [reference_question(prompt, references, response)])
    if isinstance(verdicts, str):
        return Score(0.0, verdicts)
    share = _share_of_points(rubric, verdicts) if rubric else float(verdicts[0])
    return Score(share, Reason.CORRECT if share == 1 else Reason.WRONG_ANSWER, {"verdicts": verdicts})


def _share_of_points(rubric: Sequence[Criterion], verdicts: Sequence[bool]) -> float:
    earned = sum(
        each.points for each, verdict in zip(rubric, verdicts, strict=True) if verdict == each.earned_by
    )
    return max(0.0, earned / sum(each.points for each in rubric if each.points > 0))
