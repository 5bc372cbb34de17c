"""RLVR-IFeval's function names, where their rules differ from those of IFEval's ids."""

import re

from reward_service.rewards.instructions.arguments import (
    Character,
    Count,
    Keyword,
    Keywords,
    Phrase,
    Phrases,
    Position,
    Quantifier,
    is_around,
)
from reward_service.rewards.instructions.checks import ifeval
from reward_service.rewards.instructions.constraints import check, dictated
from reward_service.rewards.instructions.text import CheckedText, has_word, says_something, word_positions

_CAPITAL_WORD = re.compile(r"\b[A-Z]++\b")


def _is_within_one(count: int, wanted: int) -> bool:
    return abs(count - wanted) <= 1


@check("verify_keywords")
def has_keywords(text: CheckedText, keyword_list: Keywords) -> bool:
    return ifeval.has_keywords(text, keyword_list)


@check("verify_keyword_frequency")
def word_frequency(text: CheckedText, word: Keyword, N: Count) -> bool:
    return len(list(word_positions(text.lower, word))) == N


@check("verify_letter_frequency")
def letter_frequency(text: CheckedText, letter: Character, N: Count) -> bool:
    return text.whole.count(letter) == N


@check("verify_paragraph_count")
def paragraph_count(text: CheckedText, N: Position) -> bool:
    return len(text.parts("* * *")) == text.whole.count("* * *") + 1 == N


@check("validate_word_constraint", word_limit=ifeval.upper_bound)
def word_count(text: CheckedText, N: Count, quantifier: Quantifier) -> bool:
    return ifeval.has_count(text.pieces, N, quantifier, ifeval.WORDS_IN_A_RUN)


@check("verify_sentence_constraint")
def sentence_count(text: CheckedText, N: Count, quantifier: Quantifier) -> bool:
    return ifeval.has_count(text.sentences, N, _is_within_one if quantifier is is_around else quantifier)


@check("validate_paragraphs")
def paragraph_first_word(text: CheckedText, N: Position, first_word: Phrase, i: Position) -> bool:
    paragraphs = text.whole.split("\n\n")
    return i <= len(paragraphs) == N and paragraphs[i - 1].strip().startswith(first_word)


@check("verify_postscript")
def has_postscript(text: CheckedText, postscript_marker: Phrase) -> bool:
    return says_something(text.whole.partition(postscript_marker)[2])


@check("validate_placeholders")
def placeholder_count(text: CheckedText, N: Count) -> bool:
    return ifeval.placeholder_count(text, N)


@check("verify_bullet_points")
def bullet_count(text: CheckedText, N: Count) -> bool:
    return ifeval.bullet_count(text, N)


@check("validate_choice", word_limit=dictated)
def chooses_an_option(text: CheckedText, options: Phrases) -> bool:
    named = {option for option in options if has_word(text.whole, option)}
    # "Very likely" holds "likely", and is one choice.
    chosen = [option for option in named if not any(option in other for other in named - {option})]
    return len(chosen) == 1 or 1 < len(chosen) < len(set(options))


@check("validate_highlighted_sections")
def highlight_count(text: CheckedText, N: Count) -> bool:
    return ifeval.highlight_count(text, N)


@check("validate_sections")
def section_count(text: CheckedText, N: Position, section_splitter: Phrase) -> bool:
    return text.whole.count(section_splitter) + (not text.whole.startswith(section_splitter)) == N


@check("validate_json_format")
def json_format(text: CheckedText) -> bool:
    return ifeval.is_json(text.whole)


@check("validate_repeat_prompt")
def repeats_then_answers(text: CheckedText, original_prompt: Phrase) -> bool:
    return ifeval.answers_after(text.whole, original_prompt)


@check("validate_uppercase")
def in_capitals(text: CheckedText) -> bool:
    return text.whole.isupper()


@check("validate_lowercase")
def in_lower_case(text: CheckedText) -> bool:
    return text.whole.islower()


@check("validate_frequency_capital_words")
def capital_word_count(text: CheckedText, N: Count, quantifier: Quantifier) -> bool:
    return quantifier(len(_CAPITAL_WORD.findall(text.whole)), N)


@check("validate_end")
def ends_with(text: CheckedText, end_phrase: Phrase) -> bool:
    return text.whole.endswith(end_phrase)
