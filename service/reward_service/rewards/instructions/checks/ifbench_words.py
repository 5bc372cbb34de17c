"""IFBench's constraints on words and sentences: the ids under `count`, `ratio`, `words` and `sentence`."""

import re
from collections import Counter
from itertools import pairwise
from string import ascii_lowercase, punctuation

from reward_service.rewards.instructions.arguments import Amount, Count, Keyword, Position, Verbatim
from reward_service.rewards.instructions.checks import word_lists
from reward_service.rewards.instructions.checks.ifeval import WORDS_IN_A_RUN
from reward_service.rewards.instructions.constraints import check
from reward_service.rewards.instructions.text import (
    CheckedText,
    has_word,
    is_padded,
    without_punctuation,
    words_of,
)

_DIGITS = re.compile(r"\d+")
_JAPANESE = re.compile("[\u3040-\u30ff\u4e00-\u9fff]")
_CONSONANT_CLUSTER = re.compile(r"[b-df-hj-np-tv-z]{2}")
_PRIMES = frozenset(n for n in range(2, 100) if all(n % divisor for divisor in range(2, n)))
_CLOSERS = "\"'”’)]}*_"
_OVERLAP_TOLERANCE = 2


def _end_marks(text: CheckedText) -> Counter[str]:
    return Counter(sentence.rstrip(_CLOSERS)[-1:] for sentence in text.sentences)


def _trigrams(text: str) -> set[tuple[str, str, str]]:
    return set(zip(text, text[1:], text[2:], strict=False))


def _alliterating_words(sentence: str) -> int:
    initials = ["", *(word[0] for word in without_punctuation(sentence.lower()).split()), ""]
    neighbours = zip(initials, initials[1:], initials[2:], strict=False)
    return sum(initial in (before, after) for before, initial, after in neighbours)


@check("count:word_count_range", word_limit=lambda min_words, max_words: max_words)
def word_count_in_range(text: CheckedText, min_words: Count, max_words: Count) -> bool:
    return min_words <= len(text.runs) <= max_words and not is_padded(text.runs, min_words, WORDS_IN_A_RUN)


@check("count:unique_word_count")
def different_words(text: CheckedText, N: Count) -> bool:
    return len({piece.strip(punctuation) for piece in text.lower.split()} - {""}) >= N


@check("count:conjunctions")
def different_conjunctions(text: CheckedText, small_n: Count) -> bool:
    return len(word_lists.CONJUNCTIONS.intersection(text.words)) >= small_n


@check("count:person_names")
def different_names(text: CheckedText, N: Count) -> bool:
    return sum(has_word(text.whole, name) for name in word_lists.NAMES) >= N


@check("count:numbers")
def number_count(text: CheckedText, N: Count) -> bool:
    return len(_DIGITS.findall(without_punctuation(text.whole))) == N


@check("count:punctuation")
def every_punctuation_mark(text: CheckedText) -> bool:
    interrobang = next((mark for mark in ("?!", "!?", "‽") if mark in text.whole), None)
    return interrobang is not None and set(".,!?;:") <= set(text.whole.replace(interrobang, "", 1))


@check("count:words_japanese")
def every_nth_word_japanese(text: CheckedText, N: Position) -> bool:
    pieces = [piece.strip(punctuation) for piece in text.pieces[N - 1 :: N]]
    words = [piece for piece in pieces if piece and not piece.isdigit()]
    return bool(words) and all(map(_JAPANESE.search, words))


@check("count:pronouns")
def pronoun_count(text: CheckedText, N: Count) -> bool:
    return sum(token.lower() in word_lists.PRONOUNS for token in text.tokens) >= N


@check("count:keywords_multiple")
def five_keyword_counts(
    text: CheckedText,
    keyword1: Keyword,
    keyword2: Keyword,
    keyword3: Keyword,
    keyword4: Keyword,
    keyword5: Keyword,
) -> bool:
    return list(map(text.keyword_count, (keyword1, keyword2, keyword3, keyword4, keyword5))) == [
        1,
        2,
        3,
        5,
        7,
    ]


@check("ratio:stop_words")
def few_stop_words(text: CheckedText, percentage: Amount) -> bool:
    stop_words = sum(map(word_lists.STOP_WORDS.__contains__, text.runs))
    return bool(text.runs) and 100 * stop_words <= percentage * len(text.runs)


@check("ratio:sentence_type")
def two_statements_per_question(text: CheckedText) -> bool:
    marks = _end_marks(text)
    return marks["."] == 2 * marks["?"] > 0


@check("ratio:sentence_balance")
def balanced_sentence_types(text: CheckedText) -> bool:
    marks = _end_marks(text)
    return marks["."] == marks["?"] == marks["!"] > 0


@check("ratio:sentence_words")
def three_sentences_of_one_length(text: CheckedText) -> bool:
    sentences = text.sentences
    return len(sentences) == len(set(sentences)) == 3 and len(set(map(len, sentences))) == 1


@check("ratio:overlap")
def trigram_overlap(text: CheckedText, reference_text: Verbatim, percentage: Amount) -> bool:
    own = _trigrams(text.whole)
    shared = len(own & _trigrams(reference_text))
    return bool(own) and abs(100 * shared - percentage * len(own)) <= _OVERLAP_TOLERANCE * len(own)


@check("words:alphabet")
def initials_follow_alphabet(text: CheckedText) -> bool:
    places = [ascii_lowercase.find(word[0]) for word in text.bare_words]
    return bool(places) and -1 not in places and all((b - a) % 26 == 1 for a, b in pairwise(places))


@check("words:vowel")
def three_vowels_at_most(text: CheckedText) -> bool:
    return len(text.lines) == 1 and sum(vowel in text.lower for vowel in "aeiou") <= 3


@check("words:consonants")
def consonant_cluster_in_each_word(text: CheckedText) -> bool:
    return all(map(_CONSONANT_CLUSTER.search, text.lower.split()))


@check("words:palindrome")
def ten_palindromes(text: CheckedText) -> bool:
    return sum(len(word) >= 5 and word == word[::-1] for word in text.bare_words) >= 10


@check("words:prime_lengths")
def prime_word_lengths(text: CheckedText) -> bool:
    return _PRIMES.issuperset(map(len, text.bare_words))


@check("words:start_verb")
def starts_with_verb(text: CheckedText) -> bool:
    from lemminflect import getAllLemmas

    first, second, *_ = [*text.words[:2], "", ""]
    parts_of_speech = getAllLemmas(first).keys()
    if not parts_of_speech & {"VERB", "AUX"}:
        return False
    # "Water the plants" opens with a verb, but neither "Water is wet" nor "Well, no" does.
    is_subject = "NOUN" in parts_of_speech and second in word_lists.AFTER_A_SUBJECT
    return not is_subject and first not in word_lists.SELDOM_VERBS


@check("words:repeats")
def few_repeats(text: CheckedText, small_n: Count) -> bool:
    return max(Counter(text.bare_words).values(), default=0) <= small_n


@check("words:odd_even_syllables")
def syllable_parity_alternates(text: CheckedText) -> bool:
    from syllapy import count

    return all((first - second) % 2 for first, second in pairwise(map(count, text.bare_words)))


@check("words:last_first")
def sentences_chain(text: CheckedText) -> bool:
    sentences = [words_of(sentence.lower()) for sentence in text.sentences]
    return len(sentences) > 1 and all(first[-1:] == second[:1] for first, second in pairwise(sentences))


@check("words:paragraph_last_first")
def lines_end_as_they_start(text: CheckedText) -> bool:
    lines = [words for line in text.lines if (words := words_of(line.lower()))]
    return any(len(words) > 1 for words in lines) and all(words[0] == words[-1] for words in lines)


@check("words:no_consecutive")
def no_shared_initials(text: CheckedText) -> bool:
    return all(first[0] != second[0] for first, second in pairwise(text.bare_words))


@check("words:words_position")
def keyword_second_from_each_end(text: CheckedText, keyword: Keyword) -> bool:
    return len(text.words) > 1 and text.words[1] == text.words[-2] == keyword


@check("sentence:alliteration_increment")
def alliteration_grows(text: CheckedText) -> bool:
    counts = list(map(_alliterating_words, text.sentences))
    return len(counts) > 1 and all(first < second for first, second in pairwise(counts))


@check("sentence:keyword")
def keyword_in_sentence(text: CheckedText, word: Keyword, N: Position) -> bool:
    return len(text.sentences) >= N and has_word(text.sentences[N - 1].lower(), word)


@check("sentence:increment")
def sentences_grow(text: CheckedText, small_n: Count) -> bool:
    counts = [len(without_punctuation(sentence).split()) for sentence in text.sentences]
    return len(counts) > 1 and all(second - first == small_n for first, second in pairwise(counts))
