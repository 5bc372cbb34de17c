"""Rewards for a completion's layout. They need no gold, and every scan is linear."""

import re
from itertools import islice

from pydantic import Field

from reward_service.core.completion import Completion
from reward_service.core.contract import Group, Params, Score
from reward_service.core.marks import without_end_tokens
from reward_service.core.registry import reward
from reward_service.rewards.code.fences import canonical_language, is_programming_language, last_program

_OPEN, _BETWEEN, _CLOSE = "<think>\n", "\n</think>\n<answer>\n", "\n</answer>"
_ANY_TAG = re.compile(r"</?(?:think|answer)>")
_TAG_MARKERS = ("<think>\n", "\n</think>\n", "\n<answer>\n", "\n</answer>")
_FENCE_OPENING = re.compile(r"```(?P<label>[^\s`]++)[^`\n]*+\n")

_FULL_MARKS_STEPS = 3
_STEP_WORDS = ("\n-", "\n*", "First,", "Second,", "Next,", "Finally,")
_STEP_PATTERNS = (re.compile(r"Step \d+:"), re.compile(r"\n\d+\.(?!\d)"))
_OPENING_NUMBER = re.compile(r"\d+\.")


def _answer_block(text: str) -> str | None:
    """The answer block's contents, if the completion is one think block and one answer block and no more."""
    if not text.startswith(_OPEN):
        return None
    think_end = text.find("\n</think>", len(_OPEN))
    if think_end < 0 or not text.startswith(_BETWEEN, think_end):
        return None
    answer, closed, trailing = text[think_end + len(_BETWEEN) :].partition(_CLOSE)
    trailing = trailing and without_end_tokens(trailing)
    ends_cleanly = not trailing or (trailing.startswith("\n") and trailing.isspace())
    return answer if closed and ends_cleanly and not _ANY_TAG.search(answer) else None


@reward("format")
def strict_format(completion: Completion, group: Group, params: Params) -> Score:
    """1 if the completion is exactly a think block then an answer block, each tag on its own line, else 0."""
    return Score(float(_answer_block(completion.text) is not None))


@reward("tag_count")
def tag_count(completion: Completion, group: Group, params: Params) -> Score:
    """0.25 for each of the four tags that occurs exactly once, with its newlines."""
    return Score(0.25 * [completion.text.count(marker) for marker in _TAG_MARKERS].count(1))


@reward("graded_format")
def graded_format(completion: Completion, group: Group, params: Params) -> Score:
    """0.1 for a closed think block, 0.1 for a closed answer block, 0.05 if `<answer>` occurs exactly once."""
    text = completion.text
    closed_blocks = sum(0 <= text.find(f"<{tag}>") < text.rfind(f"</{tag}>") for tag in ("think", "answer"))
    return Score((10 * closed_blocks + 5 * (text.count("<answer>") == 1)) / 100)


@reward("reasoning_steps")
def reasoning_steps(completion: Completion, group: Group, params: Params) -> Score:
    """A third for each step marker, up to 1: `Step 1:`, a numbered line, a bullet, `First,` and the like."""
    text = completion.text
    steps = bool(_OPENING_NUMBER.match(text)) + sum(text.count(word) for word in _STEP_WORDS)
    for pattern in _STEP_PATTERNS:
        steps += len(list(islice(pattern.finditer(text), max(0, _FULL_MARKS_STEPS - steps))))
    return Score(min(1.0, steps / _FULL_MARKS_STEPS))


class CodeFormatParams(Params):
    language: str = Field("python", min_length=1, description="The fence's label; a `language` column wins.")


def _fence_language(group: Group, params: CodeFormatParams) -> str:
    """Return the row's programming language, or else the parameter. The column may also hold "en"."""
    of_row = canonical_language(str(group.get("language")))
    return of_row if is_programming_language(of_row) else canonical_language(params.language)


@reward("code_format", params=CodeFormatParams, also_reads=["language"], prepare=_fence_language)
def code_format(completion: Completion, language: str, params: CodeFormatParams) -> Score:
    """As `format`, and the answer block holds a closed fence of the language that the judge would run."""
    answer = _answer_block(completion.text) or ""
    openings = _FENCE_OPENING.finditer(answer, 0, max(0, answer.rfind("```")))
    labelled_and_closed = any(canonical_language(opening["label"]) == language for opening in openings)
    return Score(float(labelled_and_closed and last_program(answer, language) is not None))
