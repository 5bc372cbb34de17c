"""Cuts text into sentences, and a sentence into words and values."""

import re
from functools import lru_cache
from typing import NamedTuple

from reward_service.rewards.math.parse.notation import FUNCTIONS, HAN, OTHER_OR, braced, is_word
from reward_service.rewards.math.parse.number_words import SPELLED_NUMBER
from reward_service.rewards.math.parse.values import Kind

EDGE = " \t\r\n,，.。;:!?*_`\"'“”>#•|✅✓"
OR = rf"(?<![a-zA-Z])(?:and/or|[Oo]r|OR|vs\.?|versus)(?![a-z])|或者?|{OTHER_OR}"

# A dollar sign before a price opens no formula: "$5 and $6".
_FORMULA = (
    r"\\begin\{(?:[^\\]++|\\(?!end|begin))*+\\end\{[\w*]++\}|"
    r"\$\$[^$]++\$\$|\\\[(?:[^\\]++|\\[^\[\]])*+\\\]|\\\((?:[^\\]++|\\[^()])*+\\\)"
    r"|(?<!\\)\$(?![\d,.]+\**\s+[a-z]{2,}\s)(?:[^$\\\n]++|\\.)++\$(?!\d)"
)
# An exclamation mark after which the sentence goes on, or ends once more.
_FACTORIAL = re.compile(r"(?<=\d)!(?= [-×·*÷a-z]|\.(?!\.))")
# No sentence ends in a formula, between "is:" and its value, or at the stop of "p.m.", "Mr." or "C. 12".
_SENTENCE_END = re.compile(
    rf"(?=[$\\.!?。！？\n<ia:是为：])(?![ia](?!(?:s|re)[* \r]*+\n))(?:{_FORMULA}"
    r"|(?:\bis|\bare|[:是为：])[* ]*+\r?\n\s*+(?=\\\[|\$|\*\*-?\d|-?\d\S*+ *+(?:\n|$))|(?P<end>"
    r"(?<![ .][a-z])(?<!approx)(?<!Mrs)(?<![MDR][rs])(?!(?<=\b[A-E])\. (?:[$\\]|\(?-?\d))"
    rf"(?!{_FACTORIAL.pattern})[.!?]++\**+(?=\s++(?![+=/])|$)|(?<=[ .][a-z])\.(?= +[A-Z]|\s*$)"
    r"|[。！？\n]|<eo[ae]>|</?answer>|<\|))"
)
_UP_TO_LAST_STOP = re.compile(r"(?s:.*)(?:[.!?][\s*$]*\s|[。！？])")
_LEAD_IN_CHARS = 120
_RECENT_SENTENCES = 64

_TOKEN = re.compile(
    rf"""{_FORMULA} | (?:\\[a-zA-Z]+|[_^])(?:\{{{braced(4)}\}})*+ | 根号
    | (?:{FUNCTIONS}|sqrt|pi)(?![a-z])(?<!sec)
    | (?<=\d)(?:st|nd|rd|th|\ and\ a\ half)\b | (?:plus|minus|negative|times|divided\ by)(?=\ \d)
    | (?:(?<=[-+(,])|(?<=,\ )|(?<=is\ ))inf(?:inity)?\b
    | (?:(?<![^ ])\d++-(?=[a-z]{{3}})(?!sqrt|{FUNCTIONS}))?  # The 3 of "a 3-day pass" is part of its word.
      (?P<letters>[a-zA-ZÀ-ÖØ-öø-ÿ]+(?:['’][a-z]{{1,2}}\b)?)
    | (?P<stop>(?:(?!根号)[{HAN}\u0400-\u06ff\u3040-\u30ff\uac00-\ud7af])+ | </?(?:[a-zA-Z_]{{3,}}|b)>
      | [：；。\n—→⇒] | (?!(?<=\d\ ):\ \d)(?::(?!\S)|(?<=\D):)
      | (?:(?<=[\d$%])|(?<=\*\*))\ (?=\((?![^()]*[a-z]\))))
    """,
    re.VERBOSE,
)
# Letters that would be a product in a formula, but are a word here: "so", "a day", "is 5".
_SHORT_WORD = re.compile(
    r"(?i:as|at|be|by|do|go|he|it|me|my|on|so|to|up|us|we|try|why|rs)\b|[a-zA-Z]{2,3} \d"
    r"|(?<![-+=/] )(?<![-+=/\d])(?:an?|A|I) (?:[a-z]{2}|[\d*])"
)
_LEADING_EDGE = re.compile(r"(?:[\s,，;:!?*_`\"'“”>#•|✅✓]|\.(?!\d)|(?<![\w)] )- )*+")
_IS_MATH = re.compile(r"[\dπ∞√∅½⅓⅔¼¾]|[$\\][\W\s]*\w|\w ?[-+=/^<>≤≥] ?\w|\w[_^][{(-]|infinity")
# Outside a formula, 6m is a length.
_SHORT_UNIT = re.compile(r"((?:^|= ?)[\d.,]+)([mgshL][²³]?)$")
# What a problem that asks for a number may have for an answer instead.
NO_NUMBER = re.compile(
    r"(?i)(?:\b(?:no (?:(?:real |integer )?(?:solution|root)s?|such \w+)(?: exists?)?|does not exist|DNE"
    r"|none|undefined|impossible|diverges|infinitely many(?: solutions)?|all real numbers|the empty set)"
    r"|无解|不存在)(?=[\s*.!。]*+\Z|\**+,? (?:since|because)\b)"
)
_NUMBER_WORD = re.compile(rf"(?:^|\b(?:is|are|be) )[\s*]*({SPELLED_NUMBER})\W*$", re.IGNORECASE)
# "A" and "I" are options only where they open no phrase. The C of "20 °C" or of "x + C" is none.
_LETTER = re.compile(
    r"(?<![a-zA-Z\\\d'_^°+])(?<!\+ )(?:\([a-j]\)|(?:[A-F]{2,4}|[B-HJ]"
    r"|[AI](?!['’]| (?!(?:or|and|is|because|since)\b)[a-z]{2}|,? (?:and |or )?II))(?![a-zA-Z\d_^(]| ?=))"
)
# What joins two values: "3 apples, or maybe 4"; "(A) 12 and (C) 15"; "2 hours 30 minutes".
_LINK = re.compile(
    rf"(?:[\s*$)}}]*(?P<label>(?:[a-z]+ ){{0,2}}?(?:[a-z]+|[{HAN}]{{1,2}})??)|\) [^,;()]{{1,20}}?)[\s,，(*]*"
    rf"(?:(?<![a-z])and|和|(?P<or>{OR})|(?<=hours )|(?<=hour )|(?<=minutes )|(?<=feet ))"
    r"(?:[ ,]*(?:maybe|perhaps|possibly|even|else|also|option|approximately|about|是))*[\s*($]*"
)
_LINK_CHARS = 40
# The unit between two terms of "7 feet + 8 feet = 15 feet".
_UNIT_IN_A_SUM = re.compile(r"((?:[ */$]*+[a-zA-Z]++){1,3}?) *+(?:[-–+*/x×÷] ++(?!=)|(?=[=≈)]))")


class TextSpan(NamedTuple):
    text: str
    start: int
    end: int

    def shifted(self, offset: int) -> "TextSpan":
        return TextSpan(self.text, self.start + offset, self.end + offset)


def sentences(text: str) -> list[TextSpan]:
    """Return the sentences that are not blank, each with its closing punctuation."""
    ends = [token.end() for token in _SENTENCE_END.finditer(text) if token.lastgroup]
    places = zip([0, *ends], [*ends, len(text)], strict=True)
    return [TextSpan(text[start:end], start, end) for start, end in places if text[start:end].strip()]


def first_sentence(text: str) -> str:
    """Return the first sentence without its full stop. A question mark or a factorial stays."""
    for end in _SENTENCE_END.finditer(text):
        if end.lastgroup:
            return text[: end.end() if "?" in end[0] or text.endswith("!", 0, end.start()) else end.start()]
    return text


def lead_in(text: str, position: int, floor: int = 0) -> str:
    """Return the part of a sentence that comes before a position in it, and after `floor`."""
    start = max(floor, position - _LEAD_IN_CHARS)
    stop = _UP_TO_LAST_STOP.match(text, start, position)
    return text[stop.end() if stop else start : position]


@lru_cache(_RECENT_SENTENCES)
def values_in(sentence: str, kind: Kind) -> tuple[TextSpan, ...]:
    """Return a sentence's formulas or option letters. Those joined by "and", "or" or an operator make one."""
    letters = (TextSpan(letter[0], *letter.span()) for letter in _LETTER.finditer(sentence))
    values: list[TextSpan] = []
    for span in letters if kind is Kind.CHOICE else _formulas(sentence):
        if values and (joined := _joined(sentence, values[-1], span, kind)):
            values[-1] = TextSpan(joined, values[-1].start, span.end)
        else:
            values.append(span)
    return tuple(values)


def _joined(sentence: str, first: TextSpan, second: TextSpan, kind: Kind) -> str | None:
    between = sentence[first.end : second.start]
    link = _LINK.fullmatch(between) if len(between) < _LINK_CHARS else None
    word = "or" if link and link["or"] else "and"
    if kind is Kind.CHOICE:
        return f"{first.text} {word} {second.text}" if link or not between.strip(" ,，、/()*$") else None
    if (unit := _UNIT_IN_A_SUM.match(sentence, first.end)) and unit.end(1) <= second.start <= unit.end():
        whole = sentence[first.start : second.end]
        return whole[whole.rindex("=") :] if "=" in second.text else whole
    return " ".join(filter(None, (first.text, link["label"], word, second.text))) if link else None


def _formulas(sentence: str) -> list[TextSpan]:
    words = [token.span() for token in _TOKEN.finditer(sentence) if _is_language(token)]
    gaps = zip([0, *(end for _, end in words)], [*(start for start, _ in words), len(sentence)], strict=True)
    found = [_trimmed(sentence, start, end) for start, end in gaps if _IS_MATH.search(sentence[start:end])]
    if not found and (word := _NUMBER_WORD.search(sentence)):
        return [TextSpan(word[1], *word.span(1))]
    if phrase := NO_NUMBER.search(sentence):
        found = [*(span for span in found if span.end <= phrase.start()), TextSpan(phrase[0], *phrase.span())]
    return [span for span in found if span.text]


def _is_language(token: re.Match[str]) -> bool:
    if not (letters := token["letters"]):
        return bool(token["stop"])
    return is_word(letters) or not letters.isalpha() or bool(_SHORT_WORD.match(token.string, token.start()))


def _trimmed(sentence: str, start: int, end: int) -> TextSpan:
    """Return the value between two words, without the punctuation, emphasis and stray brackets around it."""
    text = _LEADING_EDGE.sub("", sentence[start:end], count=1)
    start, text = end - len(text), text.rstrip(EDGE)
    surplus = sum(map(text.count, "([{（")) - sum(map(text.count, ")]}）"))
    if surplus and text[-1] in ("(" if surplus > 0 else ")}）"):
        text = text[:-1].rstrip(EDGE)
    text += "!" * bool(_FACTORIAL.match(sentence, start + len(text)))
    value = (
        text.removeprefix("(")
        if surplus > 0 and text.count("(") > text.count(")") + text.count("]")
        else text
    )
    return TextSpan(_SHORT_UNIT.sub(r"\1 \2", value), start, start + len(text))
