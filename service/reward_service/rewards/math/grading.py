"""Grades a completion against a gold that has been read."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from reward_service.core.reasons import Reason
from reward_service.rewards.math.equal.answers import is_correct, is_surely_wrong, lists_guesses, same_answer
from reward_service.rewards.math.extract import Answer, Kind, Shape
from reward_service.rewards.math.extract.spans import NO_NUMBER
from reward_service.rewards.math.gold import Gold
from reward_service.rewards.math.limits import CACHE_ENTRIES, TooExpensiveError, budget
from reward_service.rewards.math.parse.plain_text import unwrapped
from reward_service.rewards.math.parse.values import NOTHING, Bracketed, Quantity, result_of

# Takes the final answer from a completion's final text.
Finder = Callable[[str, Shape], Answer | None]

# A group's completions often give the same answer.
_is_correct_cached = lru_cache(CACHE_ENTRIES)(is_correct)


class GradedAnswer(NamedTuple):
    reason: Reason
    # Exactly one answer was given if the reason is `correct` or `wrong_answer`.
    answer: Answer | None = None


def grade(final_text: str | None, gold: Gold, find: Finder) -> GradedAnswer:
    try:
        return grade_or_raise(final_text, gold, find)
    except OSError:
        raise  # No process could be forked, which is our fault.
    except Exception:
        # A null would beat a wrong answer, so no text may earn one. The log keeps the bug in sight.
        logging.getLogger(__name__).exception("A completion could not be read, and scores 0.")
        return GradedAnswer(Reason.NO_ANSWER)


def grade_or_raise(final_text: str | None, gold: Gold, find: Finder) -> GradedAnswer:
    """Return the answer and its reason. `final_text` is None where the reasoning never closed."""
    if final_text is None:
        return GradedAnswer(Reason.UNFINISHED_REASONING)
    answer = None
    try:
        with budget:
            answer = find(final_text, _shape(gold))
            return GradedAnswer(Reason.NO_ANSWER if answer is None else _reason(gold, answer), answer)
    except (TooExpensiveError, RecursionError, MemoryError):
        return GradedAnswer(Reason.TOO_EXPENSIVE, answer)


def doubtful_answer(final_text: str, gold: Gold, find: Finder) -> str | None:
    """Return the one answer of a completion that was graded wrong, unless the rules are sure of that."""
    with suppress(TooExpensiveError, RecursionError, MemoryError), budget:
        answer = find(final_text, _shape(gold))
        if answer and not is_surely_wrong(gold, answer.text):
            return answer.text
    return None


def _shape(gold: Gold) -> Shape:
    value = result_of(gold.values[0])
    has_unit = isinstance(value, Quantity) and value.unit is not None
    # Were "no solution" sought in another way than a number, one completion could be paid for both.
    is_math = gold.kind is Kind.WORDS and (value == NOTHING or NO_NUMBER.fullmatch(unwrapped(gold.text)))
    kind = Kind.MATH if is_math else gold.kind
    return Shape(kind, gold.parts, has_unit, is_tuple=isinstance(value, Bracketed))


def _reason(gold: Gold, answer: Answer) -> Reason:
    if not all(same_answer(answer.text, rival) for rival in answer.rivals):
        return Reason.HEDGED
    # Rivals have spent steps, so with them a cached result could pass an answer that is over the limit.
    check = is_correct if answer.rivals else _is_correct_cached
    if check(gold, answer.text) or (answer.written != answer.text and _spells(gold, answer.written)):
        return Reason.CORRECT
    return Reason.HEDGED if gold.parts == 1 and lists_guesses(answer.text) else Reason.WRONG_ANSWER


def _spells(gold: Gold, written: str) -> bool:
    """Return whether the whole of a tag or sentence is the gold, as "Paris, France" is."""
    if gold.kind is Kind.WORDS:
        return is_correct(gold, written)
    return written.split() == gold.text.split()
