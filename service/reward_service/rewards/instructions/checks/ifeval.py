"""IFEval's constraints. A check that another source has under its own id carries that id too."""

import math
import re

from pydantic_core import from_json

from reward_service.rewards.instructions.arguments import (
    Character,
    Count,
    CountRelation,
    CountTest,
    Keyword,
    Keywords,
    LanguageCode,
    Phrase,
    Position,
)
from reward_service.rewards.instructions.constraints import check
from reward_service.rewards.instructions.language import is_written_in
from reward_service.rewards.instructions.text import CheckedText, is_padded, says_something, words_of

_PLACEHOLDER = re.compile(r"\[[^\[\]\n]++\]")
# Not a line that opens with emphasis.
_BULLET = re.compile(r"^[ \t]*+(?:-|\*(?:(?=\s)|(?![^*\n]*+\*))).*+", re.MULTILINE)
_HIGHLIGHTS = (re.compile(r"\*([^\n*]*+)\*"), re.compile(r"\*\*([^\n*]*+)\*\*"))
_FIRST_WORD = re.compile(r"""['"]*+([^\s.,?!'"]*+)""")
_JSON_FENCE = re.compile(r"```(?:json)?", re.IGNORECASE)
_POSTSCRIPTS = {"p.s.": re.compile(r"p(?<![^\W_]p)\.\s?s\."), "p.p.s": re.compile(r"p\.\s?p\.\s?s")}
# Words repeat in any long text, but seldom three in a row.
WORDS_IN_A_RUN = 3
_FIXED_ANSWERS = ("My answer is yes.", "My answer is no.", "My answer is maybe.")
# German's opening quote, which passes for a comma after a word.
_LOW_QUOTE = re.compile(r"‚(?<=\w‚)")


def upper_bound(count: int, comparison: CountTest) -> float:
    """Return the largest count that passes the comparison with `count`."""
    if comparison(2 * count + 2, count):
        return math.inf
    return count if comparison(count, count) else count - 1


def is_json(text: str) -> bool:
    """Return whether it is an object or a list. Any prose in quotation marks is a JSON string."""
    try:
        return isinstance(from_json(text.encode(errors="replace"), allow_inf_nan=False), dict | list)
    except ValueError:
        return False


def has_count(items: list[str], wanted: int, relation: CountTest, run_length: int = 1) -> bool:
    """Return whether there are that many words or sentences. A loop reaches no least number."""
    is_least_number = not relation(0, wanted)
    return relation(len(items), wanted) and not (is_least_number and is_padded(items, wanted, run_length))


def answers_after(text: str, request: str) -> bool:
    return text.startswith(request) and says_something(text[len(request) :])


@check("keywords:existence")
def has_keywords(text: CheckedText, keywords: Keywords) -> bool:
    return all(map(text.keyword_count, keywords))


@check("keywords:frequency")
def keyword_frequency(text: CheckedText, keyword: Keyword, frequency: Count, relation: CountRelation) -> bool:
    return relation(text.keyword_count(keyword), frequency)


@check("keywords:forbidden_words", "validate_forbidden_words")
def no_forbidden_words(text: CheckedText, forbidden_words: Keywords) -> bool:
    return not any(map(text.has_banned_word, forbidden_words))


@check("keywords:letter_frequency", "letters:letter_counting2")
def letter_frequency(
    text: CheckedText, letter: Character, let_frequency: Count, let_relation: CountRelation
) -> bool:
    return let_relation(text.lower.count(letter.lower()), let_frequency)


@check("language:response_language", "validate_response_language")
def in_language(text: CheckedText, language: LanguageCode) -> bool:
    return is_written_in(text, language)


@check("length_constraints:number_sentences")
def sentence_count(text: CheckedText, num_sentences: Count, relation: CountRelation) -> bool:
    return has_count(text.sentences, num_sentences, relation)


@check("length_constraints:number_paragraphs")
def paragraph_count(text: CheckedText, num_paragraphs: Position) -> bool:
    return len(text.parts("***")) == num_paragraphs


@check("length_constraints:number_words", word_limit=upper_bound)
def word_count(text: CheckedText, num_words: Count, relation: CountRelation) -> bool:
    return has_count(text.runs, num_words, relation, WORDS_IN_A_RUN)


@check("length_constraints:nth_paragraph_first_word")
def paragraph_first_word(
    text: CheckedText, num_paragraphs: Position, nth_paragraph: Position, first_word: Keyword
) -> bool:
    paragraphs = [part.strip() for part in text.lower.split("\n\n") if part.strip()]
    if not nth_paragraph <= len(paragraphs) == num_paragraphs:
        return False
    opening = _FIRST_WORD.match(paragraphs[nth_paragraph - 1])
    return opening is not None and opening[1] == first_word


@check("detectable_content:number_placeholders")
def placeholder_count(text: CheckedText, num_placeholders: Count) -> bool:
    return sum(map(says_something, _PLACEHOLDER.findall(text.whole))) >= num_placeholders


@check("detectable_content:postscript")
def has_postscript(text: CheckedText, postscript_marker: Keyword) -> bool:
    marker = re.search(_POSTSCRIPTS.get(postscript_marker) or re.escape(postscript_marker), text.lower)
    return marker is not None and says_something(text.lower[marker.end() :])


@check("detectable_format:number_bullet_lists")
def bullet_count(text: CheckedText, num_bullets: Count) -> bool:
    return sum(map(says_something, _BULLET.findall(text.whole))) == num_bullets


@check("detectable_format:constrained_response")
def has_one_fixed_answer(text: CheckedText) -> bool:
    return sum(answer in text.whole for answer in _FIXED_ANSWERS) == 1


@check("detectable_format:number_highlighted_sections")
def highlight_count(text: CheckedText, num_highlights: Count) -> bool:
    spans = [span for pattern in _HIGHLIGHTS for span in pattern.findall(text.whole) if span]
    return sum(map(says_something, spans)) >= num_highlights


@check("detectable_format:multiple_sections")
def section_count(text: CheckedText, section_spliter: Phrase, num_sections: Count) -> bool:
    return (
        len(set(re.findall(rf"{re.escape(section_spliter)}\s?(\d++(?:\.\d++)*+)", text.whole)))
        >= num_sections
    )


@check("detectable_format:json_format")
def json_format(text: CheckedText) -> bool:
    fence = _JSON_FENCE.match(text.whole)
    return is_json(text.whole[fence.end() if fence else 0 :].removesuffix("```"))


@check("detectable_format:title", "validate_title")
def has_title(text: CheckedText) -> bool:
    lines = (line for line in text.whole.split("\n") if "<<" in line)
    return any(says_something(line.partition("<<")[2].rpartition(">>")[0]) for line in lines)


@check("combination:two_responses", "validate_two_responses")
def two_responses(text: CheckedText) -> bool:
    parts = text.parts("******")
    return len(parts) == 2 and words_of(parts[0].lower()) != words_of(parts[1].lower())


@check("combination:repeat_prompt")
def repeats_then_answers(text: CheckedText, prompt_to_repeat: Keyword) -> bool:
    return answers_after(text.lower, prompt_to_repeat)


@check("startend:end_checker")
def ends_with(text: CheckedText, end_phrase: Keyword) -> bool:
    return text.lower.endswith(end_phrase) or text.lower.rstrip('"').endswith(end_phrase)


@check("startend:quotation", "validate_quotation")
def is_quoted(text: CheckedText) -> bool:
    return len(text.whole) > 1 and text.whole[0] == text.whole[-1] == '"'


@check("change_case:capital_word_frequency")
def capital_word_count(text: CheckedText, capital_frequency: Count, capital_relation: CountRelation) -> bool:
    return capital_relation(sum(map(str.isupper, text.tokens)), capital_frequency)


@check("change_case:english_capital")
def english_in_capitals(text: CheckedText) -> bool:
    return text.whole.isupper() and is_written_in(text, "en")


@check("change_case:english_lowercase")
def english_in_lower_case(text: CheckedText) -> bool:
    return text.whole.islower() and is_written_in(text, "en")


@check("punctuation:no_comma", "validate_no_commas")
def no_comma(text: CheckedText) -> bool:
    return "," not in text.undisguised and not _LOW_QUOTE.search(text.whole)
