"""The final number of a completion, by the fixed order of places that `numeric_answer` has."""

import re

from reward_service.rewards.math.extract import wording
from reward_service.rewards.math.extract.candidates import Answer, Shape
from reward_service.rewards.math.extract.final import find_answer
from reward_service.rewards.math.extract.spans import lead_in
from reward_service.rewards.math.extract.tags import TAG

_ENDING_CHARS = 1200
_SIGN = r"(?<![0-9a-zA-Z)%])[-−]\$?"
# Commas of any sort stay in the match, so that "1,0" is seen to be no number.
_DIGITS = r"\.?\d++(?:(?:[.,/]|\{,\})\d++)*+(?:[eE][-+]?\d++)?"
_NUMBER = re.compile(rf"(?:{_SIGN})?(?:\\d?frac\{{\d++\}}\{{\d++\}}|{_DIGITS})%?")
_UP_TO_LAST_DIGIT = re.compile(r"(?s:.*)\d")
_LIST_GAP = re.compile(rf"(?:[\s,，、;；*.]|(?i:{wording.GUESS.pattern})|也)++")
_DENIED = re.compile(
    r"(?:\bnot|n't|\bcannot|\bnever|\bthan|不是|不等于|\\neq?|≠)(?: be| equal(?: to)?)?[\s$*]*+\Z"
)


def tagged_number(text: str, shape: Shape) -> Answer | None:
    """Return what the first answer tag holds, if it is closed."""
    tag = TAG.search(text)
    return find_answer(tag[0], shape, ("tag", "box", "marker")) if tag and tag[2] else None


def final_number(text: str, shape: Shape) -> Answer | None:
    """Return the first tag's number, else a box's, else a marker's, else the last number."""
    if (tag := TAG.search(text)) and tag[2]:
        return tagged_number(text, shape)
    return find_answer(text, shape, ["box"]) or find_answer(text, shape, ["marker"]) or _last_number(text)


def _last_number(text: str) -> Answer | None:
    if not (head := _UP_TO_LAST_DIGIT.match(text)):
        return None
    ending = text[max(0, head.end() - _ENDING_CHARS) : head.end() + 40]
    numbers = list(_NUMBER.finditer(ending))
    last = numbers[-1]
    if len(last[0]) >= _ENDING_CHARS or _DENIED.search(lead_in(ending, last.start())):
        return None
    return Answer(last[0], "sentence", last[0], tuple(_listed_last(ending, numbers)[:-1]))


def _listed_last(text: str, numbers: list[re.Match[str]]) -> list[str]:
    """Return the numbers that end the text with at most an "or" between them, bar a calculation's result."""
    first = len(numbers) - 1
    while first and _LIST_GAP.fullmatch(text, numbers[first - 1].end(), numbers[first].start()):
        first -= 1
    first += text[: numbers[first].start()].rstrip().endswith("=")
    # "On day 3, 10 were left" goes on as a sentence.
    goes_on = len(numbers) - first == 2 and any(
        map(str.isalpha, text[numbers[-1].end() :].partition("\n")[0])
    )
    return [] if goes_on else [number[0] for number in numbers[first:]]
