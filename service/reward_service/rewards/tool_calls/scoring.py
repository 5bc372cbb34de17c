"""The `tool_calls` reward."""

import re
from typing import Literal

from pydantic import Field

from reward_service.core.completion import Completion
from reward_service.core.contract import Group, Params, Score
from reward_service.core.reasons import Reason
from reward_service.core.registry import reward
from reward_service.rewards.tool_calls.matching import all_match, partial_credit
from reward_service.rewards.tool_calls.rows import COLUMNS, TOOL_COLUMNS, CallProblem, read_problem

MALFORMED_CALL = "malformed_call"

_TAG = re.compile(r"</?\w++>")
_SAYS_SOMETHING = re.compile(r"[^\W_]")
# What is left in the text of a call that no parser would run.
_ATTEMPT = re.compile(
    r"""<[/|｜]?(?:tool.?call|function[=>_]|arg_key|parameter=|invoke )|\[TOOL_CALLS\]|\[ARGS\]"""
    r"""|\[\s*+[^\W\d][\w.]*+\(|\A\s*+\[?\s*+\{\s*+["']name["']|["']arguments["']\s*+:"""
)


class ToolCallParams(Params):
    column: str | None = Field(None, min_length=1, description="The gold's column; dots reach into objects.")
    mode: Literal["all", "partial"] = Field("all", description="`partial` pays the share of right arguments.")


def _prepare(group: Group, params: ToolCallParams) -> CallProblem | None:
    return read_problem(group.columns, params.column)


# It has no version, and so no cache: a look-up would cost a third of the check.
@reward(
    "tool_calls",
    params=ToolCallParams,
    columns=COLUMNS,
    also_reads=TOOL_COLUMNS,
    prepare=_prepare,
    correctness=True,
    reasons=[MALFORMED_CALL],
)
def tool_calls(completion: Completion, problem: CallProblem, params: ToolCallParams) -> Score:
    """1 if the tool calls are the gold's, in any order, no more and no fewer; else 0."""
    calls = completion.tool_calls
    if not calls:
        reason = _reason_without_calls(completion, problem)
        return Score(float(reason == Reason.CORRECT), reason, {"column": problem.column, "calls": 0})
    details = {"column": problem.column, "calls": len(calls)}
    if all_match(calls, problem.calls):
        return Score(1.0, Reason.CORRECT, details)
    credit = partial_credit(calls, problem.calls) if params.mode == "partial" else 0.0
    is_malformed = any(call.arguments is None for call in calls)
    return Score(credit, MALFORMED_CALL if is_malformed else Reason.WRONG_ANSWER, details)


def _reason_without_calls(completion: Completion, problem: CallProblem) -> str:
    if completion.unfinished_reasoning:
        return Reason.UNFINISHED_REASONING
    text = completion.final_text
    if _ATTEMPT.search(text) or any(_is_called(name, text) for name in problem.tool_names if name in text):
        return MALFORMED_CALL
    return (
        Reason.CORRECT
        if not problem.calls and _SAYS_SOMETHING.search(_TAG.sub("", text))
        else Reason.NO_ANSWER
    )


def _is_called(name: str, text: str) -> bool:
    """Return whether the text tries to call the tool. To name it, even as `area()`, is no attempt."""
    return text.count(f"{name}(") > text.count(f"{name}()") or f"{name}{{" in text or f"{name}](" in text
