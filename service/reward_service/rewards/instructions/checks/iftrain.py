"""IFTrain's constraints, which open-instruct and NeMo Gym train on beside IFEval's."""

import re
from collections.abc import Sequence
from itertools import pairwise

from reward_service.rewards.instructions.arguments import (
    Count,
    CountRelation,
    CountTest,
    Keyword,
    Position,
    Verbatim,
)
from reward_service.rewards.instructions.checks.ifeval import upper_bound
from reward_service.rewards.instructions.constraints import check, dictated
from reward_service.rewards.instructions.sentences import split_sentences
from reward_service.rewards.instructions.text import CheckedText, words_of

_LOWER_CASE_WORD = re.compile(r"\b[a-z]++\b")
_ASCII_LETTER = re.compile(r"[A-Za-z]")
_DIVIDER = re.compile(r"\* ?\* ?\*")
_JOINING_HYPHEN = re.compile(r"""(?:(?<=[.?!])|(?<=[.?!]["”)]))-""")
_SPACED_HYPHEN = re.compile(r"\s-|-\s")
_LETTERS_PER_WORD = 5
_SHORTEST_PALINDROME = 3


def span_word_limit(source: Sequence[str], start: int, end: int) -> float:
    """Return 0, as a span dictates the answer. Raise ValueError if there is no such span to copy."""
    if not "".join(source[start : end + 1]).strip():
        raise ValueError(f"the text to copy has nothing from index {start} to {end}")
    return 0


def _letter_word_limit(letters: int, relation: CountTest) -> float:
    return upper_bound(letters, relation) / _LETTERS_PER_WORD


def _starts_with(words: list[str], phrase: str) -> bool:
    wanted = words_of(phrase)
    return bool(wanted) and words[: len(wanted)] == wanted


def _ends_with(words: list[str], phrase: str) -> bool:
    wanted = words_of(phrase)
    return bool(wanted) and words[-len(wanted) :] == wanted


@check("copy:repeat_phrase")
def varies_phrase(text: CheckedText, phrase: Keyword, small_n: Count) -> bool:
    wanted, words = words_of(phrase), text.words
    changes, start = [], 0
    while wanted and start + len(wanted) <= len(words):
        if words[start] == wanted[0] and words[start + len(wanted) - 1] == wanted[-1]:
            changes.append(sum(map(str.__ne__, wanted, words[start : start + len(wanted)])))
            start += len(wanted)
        else:
            start += 1
    return len(changes) == changes.count(1) == small_n


@check("copy:copy", "copy:copying_simple", word_limit=dictated)
def is_copy(text: CheckedText, prompt_to_repeat: Keyword) -> bool:
    return text.lower == prompt_to_repeat


@check("copy:copying_multiple", word_limit=dictated)
def is_several_copies(text: CheckedText, prompt_to_repeat: Keyword, N: Position) -> bool:
    # The request may hold the divider itself.
    request = [part.strip() for part in prompt_to_repeat.split("******")]
    parts = [part.strip() for part in text.lower.split("******")]
    return len(parts) == N * len(request) and parts == request * N


@check("new:copy_span_idx", word_limit=span_word_limit)
def copies_characters(text: CheckedText, prompt_to_repeat: Verbatim, n_start: Count, n_end: Count) -> bool:
    return text.lower == prompt_to_repeat[n_start : n_end + 1].strip().lower()


@check("detectable_format:sentence_hyphens")
def sentences_joined_by_hyphens(text: CheckedText) -> bool:
    sentences = [sentence for part in _JOINING_HYPHEN.split(text.whole) for sentence in split_sentences(part)]
    joins = len(_JOINING_HYPHEN.findall(text.whole))
    return len(sentences) == joins + 1 and "-" in text.whole and not _SPACED_HYPHEN.search(text.whole)


@check("detectable_format:square_brackets")
def words_in_brackets(text: CheckedText) -> bool:
    return all(piece.startswith("[") and piece.endswith("]") for piece in text.pieces)


@check("detectable_format:bigram_wrapping")
def bigrams_in_brackets(text: CheckedText) -> bool:
    pairs = list(zip(text.pieces[::2], text.pieces[1::2], strict=False))
    return bool(pairs) and all(first.startswith("<<") and second.endswith(">>") for first, second in pairs)


@check("keywords:no_adjacent_consecutive")
def no_consecutive_initials(text: CheckedText) -> bool:
    return all(ord(second[0]) - ord(first[0]) != 1 for first, second in pairwise(text.lower.split()))


@check("keywords:word_once")
def has_keyword(text: CheckedText, keyword: Keyword) -> bool:
    return text.keyword_count(keyword) > 0


@check("keywords:word_count_different_numbers")
def keyword_count(text: CheckedText, keyword: Keyword, frequency: Count) -> bool:
    return text.keyword_count(keyword) == frequency


@check("keywords:exclude_word_harder")
def lacks_keyword(text: CheckedText, keyword: Keyword) -> bool:
    return not text.has_banned_word(keyword)


@check("keywords:palindrome")
def has_palindrome(text: CheckedText) -> bool:
    return any(len(word) >= _SHORTEST_PALINDROME and word == word[::-1] for word in text.words)


@check("keywords:keyword_specific_position", "words:keywords_specific_position")
def keyword_at_position(text: CheckedText, keyword: Keyword, n: Position, m: Position) -> bool:
    return n <= len(text.sentences) and _starts_with(
        words_of(text.sentences[n - 1].lower())[m - 1 :], keyword
    )


@check("keywords:start_end")
def ends_as_it_starts(text: CheckedText) -> bool:
    return len(text.words) > 1 and text.words[0] == text.words[-1] and text.lower.endswith(text.words[0])


@check("paragraphs:paragraphs")
def two_paragraphs_by_divider(text: CheckedText) -> bool:
    return len(text.parts("***")) == 2


@check("paragraphs:paragraphs2")
def two_paragraphs_by_blank_line(text: CheckedText) -> bool:
    return len(text.parts("\n\n")) == 2


@check("first_word:first_word_sent")
def sentences_start_with(text: CheckedText, first_word: Keyword) -> bool:
    sentences = text.sentences
    return bool(sentences) and all(_starts_with(words_of(each.lower()), first_word) for each in sentences)


@check("first_word:first_word_answer")
def starts_with_word(text: CheckedText, first_word: Keyword) -> bool:
    return _starts_with(text.words, first_word)


@check("last_word:last_word_sent")
def sentences_end_with(text: CheckedText, last_word: Keyword) -> bool:
    sentences = text.sentences
    return bool(sentences) and all(_ends_with(words_of(each.lower()), last_word) for each in sentences)


@check("last_word:last_word_answer")
def ends_with_word(text: CheckedText, last_word: Keyword) -> bool:
    return _ends_with(text.words, last_word)


@check("punctuation:punctuation_dot")
def no_dot(text: CheckedText) -> bool:
    return "." not in text.undisguised


@check("punctuation:punctuation_exclamation")
def no_exclamation_mark(text: CheckedText) -> bool:
    return "!" not in text.undisguised


@check("count:lowercase_counting")
def few_lower_case_words(text: CheckedText, N: Count) -> bool:
    return len(_LOWER_CASE_WORD.findall(text.whole)) <= N


@check("count:counting_composition")
def three_even_paragraphs(text: CheckedText, n_sent: Position, n_words: Position) -> bool:
    paragraphs = [split_sentences(part) for part in _DIVIDER.split(text.whole, maxsplit=3)]
    return len(paragraphs) == 3 and all(
        len(sentences) == n_sent and all(len(words_of(each)) == n_words for each in sentences)
        for sentences in paragraphs
    )


@check("count:count_unique")
def no_word_twice(text: CheckedText) -> bool:
    return len(set(text.words)) == len(text.words)


@check("count:count_increment_word")
def keywords_once_and_twice(text: CheckedText, keyword1: Keyword, keyword2: Keyword) -> bool:
    return text.keyword_count(keyword1) == 1 and text.keyword_count(keyword2) == 2


@check("letters:letter_counting", word_limit=_letter_word_limit)
def letter_count(text: CheckedText, N: Count, relation: CountRelation) -> bool:
    return relation(len(_ASCII_LETTER.findall(text.whole)), N)
