"""A row's aliases, and the score of a completion against them."""

import re
from collections import Counter

from reward_service.core.completion import Completion
from reward_service.core.contract import Score
from reward_service.core.reasons import Reason
from reward_service.rewards.math.limits import TooExpensiveError
from reward_service.rewards.short_answer.finding import ShortAnswer, find_short_answer
from reward_service.rewards.short_answer.lead_in import without_lead_in
from reward_service.rewards.short_answer.normalization import (
    answer_key,
    normal_words,
    other_dates,
    sure_ending,
)

_SHOWN_CHARS = 300
# How much longer than twice an alias its other spellings may be, as 1984 is in words.
_SPELLING_CHARS = 60
_BETWEEN_GUESSES = re.compile(r"(?<!\d)[,/]|[,/](?!\d)|[;|\n，、；或]|\b(?:or|and)\b", re.IGNORECASE)
# A number, an option's letter, yes or no.
_PLAIN_VALUE = re.compile(r"-?[\d.]+|[a-z]|yes|no")
_ALL_OR_NOTHING = frozenset({"yes", "no", "noanswer"})


class AliasProblem:
    def __init__(self, aliases: list[str], prompt: str, *, pays_overlap: bool) -> None:
        self.aliases, self.prompt = aliases, prompt
        self._words = list(map(normal_words, aliases))
        keys = list(map(answer_key, self._words))
        self._keys = (*keys, *other_dates(keys))
        # One search of this tells whether any key has a given ending.
        self._key_lines = "\n".join((*self._keys, ""))
        self._longest_spelling = max(map(len, aliases)) * 2 + _SPELLING_CHARS
        self._pays_overlap = pays_overlap

    def score(self, completion: Completion) -> Score:
        text = completion.final_text
        if not text and completion.unfinished_reasoning:
            return Score(0.0, Reason.UNFINISHED_REASONING)
        try:
            answer = find_short_answer(text, truncated=bool(completion.truncated))
        except TooExpensiveError:
            return Score(0.0, Reason.TOO_EXPENSIVE)
        if answer is None:
            return Score(0.0, Reason.NO_ANSWER)
        details = {"answer": answer.text[:_SHOWN_CHARS]}
        if answer.rivals and self._is_hedged(answer):
            return Score(0.0, Reason.HEDGED, details)
        if self._is_alias(answer.text) or (
            answer.uncut and not set(map(_key, answer.uncut)).isdisjoint(self._keys)
        ):
            return Score(1.0, Reason.CORRECT, details)
        reason = Reason.HEDGED if " or " in answer.text else Reason.WRONG_ANSWER
        return Score(
            self._f1(without_lead_in(answer.text)[0]) if self._pays_overlap else 0.0, reason, details
        )

    def doubtful_answer(self, completion: Completion) -> str | None:
        """Return the answer of a completion that was scored wrong, unless the rules are sure of that."""
        answer = find_short_answer(completion.final_text, truncated=bool(completion.truncated))
        assert answer
        shown = answer.sentence or answer.text
        # "Paris, France" has one part more than its alias, and a list of guesses has several.
        most_parts = 1 + max(len(_BETWEEN_GUESSES.split(alias)) for alias in self.aliases)
        lists_guesses = len(_BETWEEN_GUESSES.split(shown)) > most_parts
        both_are_plain = all(_PLAIN_VALUE.fullmatch(key) for key in (_key(answer.text), *self._keys))
        return None if lists_guesses or both_are_plain else shown

    def _is_alias(self, text: str) -> bool:
        if text in self.aliases:
            return True
        if f"{sure_ending(text)}\n" not in self._key_lines:
            return False
        stated, bare = without_lead_in(text)
        return (
            self._spells(bare)
            or (stated != bare and self._spells(stated))
            or (text != stated and self._spells(text))
        )

    def _spells(self, text: str) -> bool:
        return len(text) <= self._longest_spelling and answer_key(normal_words(text)) in self._keys

    def _is_hedged(self, answer: ShortAnswer) -> bool:
        texts = (answer.text, *answer.rivals)
        differ = len({_key(text) for text in texts}) > 1
        return differ and not all(map(self._is_alias, texts))

    def _f1(self, text: str) -> float:
        """Return the best alias's F1. A list of guesses gets no more than the mean of their own scores."""
        words = normal_words(text)
        guesses = [normal_words(guess) for guess in _BETWEEN_GUESSES.split(text) if guess.strip()]
        best = 0.0
        for alias in self._words:
            score = _word_f1(words, alias)
            # "January 4, 2011" is no list if the alias has all its words.
            if score > best and len(guesses) > 1 and not set(words) <= set(alias):
                score = min(score, sum(_word_f1(guess, alias) for guess in guesses) / len(guesses))
            best = max(best, score)
        return best


def _key(text: str) -> str:
    return answer_key(normal_words(text))


def _word_f1(words: list[str], alias: list[str]) -> float:
    if set(alias).isdisjoint(words) or any(
        len(each) == 1 and each[0] in _ALL_OR_NOTHING for each in (words, alias)
    ):
        return 0.0
    shared = (Counter(words) & Counter(alias)).total()
    # An answer twice the alias's length has room for two guesses, and F1 would pay each more than a half.
    if len(words) >= 2 * len(alias):
        return shared / len(words)
    return 2 * shared / (len(words) + len(alias))
