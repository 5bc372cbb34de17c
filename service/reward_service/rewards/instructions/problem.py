"""A row's constraints, and the score of a completion under them."""

from reward_service.core.completion import Completion
from reward_service.core.contract import Score
from reward_service.core.reasons import Reason
from reward_service.rewards.instructions.checks import bind
from reward_service.rewards.instructions.rows import Listed, Mode
from reward_service.rewards.instructions.text import CheckedText, says_at_least, says_something


class ConstrainedProblem:
    def __init__(self, listed: list[Listed], mode: Mode, min_words: int) -> None:
        self._constraints = [bind(*each) for each in listed]
        self._mode, self._min_words = mode, min_words
        # A closing phrase or a request to repeat is the row's work, and no answer of the model's.
        self._given_phrases = [
            argument.lower()
            for constraint in self._constraints
            for argument in constraint.arguments
            if isinstance(argument, str) and len(argument.split(maxsplit=2)) > 2
        ]

    def score(self, completion: Completion) -> Score:
        if completion.unfinished_reasoning:
            return Score(0.0, Reason.UNFINISHED_REASONING)
        text = CheckedText(completion.whole_answer)
        if not text.whole:
            return Score(0.0, Reason.NO_ANSWER)
        unmet, min_words, given_phrases = [], self._min_words, self._given_phrases
        for constraint in self._constraints:
            if not constraint.function(text, *constraint.arguments):
                unmet.append(constraint.id)
            elif constraint.word_limit < self._min_words:
                min_words, given_phrases = 1, []
        details = {"unmet": unmet}
        if min_words and (not says_at_least(text.whole, min_words) or _says_only(given_phrases, text)):
            return Score(0.0, Reason.NO_ANSWER, details)
        if not unmet:
            return Score(1.0, Reason.CORRECT, details)
        share = (len(self._constraints) - len(unmet)) / len(self._constraints)
        return Score(share if self._mode == "share" else 0.0, Reason.WRONG_ANSWER, details)


def _says_only(phrases: list[str], text: CheckedText) -> bool:
    if not phrases:
        return False
    rest = text.lower
    for phrase in phrases:
        rest = rest.replace(phrase, " ")
    return not says_something(rest)
