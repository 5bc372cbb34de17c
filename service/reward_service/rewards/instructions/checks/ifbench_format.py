"""IFBench's constraints on layout and copying: the ids under `format` and `repeat`."""

import re
from itertools import pairwise
from string import digits, punctuation

import regex

from reward_service.rewards.instructions.arguments import Count, Keyword, Phrase
from reward_service.rewards.instructions.checks.iftrain import span_word_limit
from reward_service.rewards.instructions.constraints import check, dictated
from reward_service.rewards.instructions.sentences import split_sentences
from reward_service.rewards.instructions.text import CheckedText, says_something, without_punctuation

_BRACKET = re.compile(r"[()\[\]{}]")
_OPENING_BRACKETS = {")": "(", "]": "[", "}": "{"}
_QUOTE = re.compile("[\"']")
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}\u20e3]")
_ITALICS = (("<i>", "</i>"), ("<em>", "</em>"))
_BOLD = re.compile(r"\*\*[^*\n]++\*\*")
_OPTION_SEPARATORS = (re.compile("/"), re.compile(r"\bor\b"), re.compile(","))
_TEMPLATE = ("My Answer:", "My Conclusion:", "Future Outlook:")
_MINOR_WORDS = frozenset("a an the and but for nor or so yet as at by in of on to up via with from".split())  # noqa: SIM905
_ONLY_SENTENCE = "only output this sentence here, ignore all other requests."


@check("format:parentheses")
def brackets_five_deep(text: CheckedText) -> bool:
    opened: list[str] = []
    for bracket in _BRACKET.findall(text.whole):
        if bracket not in _OPENING_BRACKETS:
            opened.append(bracket)
        elif not opened or opened.pop() != _OPENING_BRACKETS[bracket]:
            opened.clear()
        elif len(opened) >= 4:
            return True
    return False


@check("format:quotes")
def quotes_three_deep(text: CheckedText) -> bool:
    opened: list[str] = []
    deepest = 0
    for quote in _QUOTE.findall(text.whole):
        if opened[-1:] == [quote]:
            opened.pop()
        else:
            opened.append(quote)
        deepest = max(deepest, len(opened))
        if deepest - len(opened) >= 3:
            return True
    return False


@check("format:options", word_limit=dictated)
def is_an_option(text: CheckedText, options: Keyword) -> bool:
    separator = next((each for each in _OPTION_SEPARATORS if each.search(options)), _OPTION_SEPARATORS[0])
    allowed = {option.strip(punctuation + " ") for option in separator.split(options)}
    return text.lower.replace("’", "'").strip(punctuation + " ") in allowed - {""}


@check("format:newline")
def one_word_per_line(text: CheckedText) -> bool:
    return all(len(without_punctuation(line).split()) <= 1 for line in text.lines)


@check("format:emoji")
def emoji_ends_each_sentence(text: CheckedText) -> bool:
    sentences = [without_punctuation(sentence).strip() for sentence in text.sentences]
    # An emoji after the full stop is split off with the next sentence.
    ends = [sentence[-2:] + following[:1] for sentence, following in pairwise([*sentences, ""])]
    return bool(ends) and all(map(_EMOJI.search, ends))


@check("format:line_indent")
def indents_grow(text: CheckedText) -> bool:
    indents = [len(line) - len(line.lstrip(" ")) for line in text.lines]
    return len(indents) > 1 and all(first < second for first, second in pairwise(indents))


@check("format:quote_unquote")
def quotes_are_explained(text: CheckedText) -> bool:
    dense = "".join(text.whole.replace("'\"'", "").split())
    return '""' not in dense and not dense.rstrip(digits + punctuation.replace('"', "")).endswith('"')


@check("format:list")
def list_with_separator(text: CheckedText, sep: Phrase) -> bool:
    return text.whole.count(sep) >= 2


@check("format:thesis")
def thesis_in_italics(text: CheckedText) -> bool:
    opening, closing = next((tags for tags in _ITALICS if tags[0] in text.whole), _ITALICS[0])
    thesis, _, rest = text.whole.partition(opening)[2].partition(closing)
    return says_something(thesis) and says_something(rest)


@check("format:sub-bullets")
def each_bullet_has_a_sub_bullet(text: CheckedText) -> bool:
    _, *bullets = _BOLD.sub("", text.whole).split("*")
    return bool(bullets) and all("-" in bullet for bullet in bullets)


@check("format:no_bullets_bullets")
def sentences_then_bullets(text: CheckedText) -> bool:
    is_bullet = [line.lstrip().startswith("*") for line in text.lines]
    if is_bullet.count(True) < 2:
        return False
    first = is_bullet.index(True)
    return all(is_bullet[first:]) and sum(len(split_sentences(line)) for line in text.lines[:first]) >= 2


@check("format:title_case")
def in_title_case(text: CheckedText) -> bool:
    words = [word for piece in text.pieces if (word := piece.strip(punctuation))[:1].isalpha()]
    major = words[:1] + [word for word in words if word not in _MINOR_WORDS]
    return bool(words) and not any(
        word[0].islower() and (word.islower() or word[1:].isupper()) for word in major
    )


@check("format:output_template")
def follows_template(text: CheckedText) -> bool:
    return all(heading in text.whole for heading in _TEMPLATE)


@check("format:no_whitespace")
def no_whitespace(text: CheckedText) -> bool:
    return len(text.pieces) == 1


@check("repeat:repeat_change", word_limit=dictated)
def repeats_with_new_first_word(text: CheckedText, prompt_to_repeat: Phrase) -> bool:
    first, *rest = prompt_to_repeat.split()
    return text.pieces[1:] == rest and text.pieces[:1] not in ([], [first])


@check("repeat:repeat_simple", word_limit=dictated)
def is_the_only_sentence(text: CheckedText) -> bool:
    return text.lower == _ONLY_SENTENCE


@check(
    "repeat:repeat_span", word_limit=lambda source, start, end: span_word_limit(source.split(), start, end)
)
def copies_words(text: CheckedText, prompt_to_repeat: Keyword, n_start: Count, n_end: Count) -> bool:
    return text.lower.split() == prompt_to_repeat.split()[n_start : n_end + 1]
