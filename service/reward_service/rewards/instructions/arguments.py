"""The types of a check's arguments. Each carries the function that reads it from a row's `kwargs`."""

import operator
from collections.abc import Callable
from typing import Annotated

from reward_service.rewards.instructions.language import is_known_language

CountTest = Callable[[int, int], bool]


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 2**53:
        raise ValueError("a number, 0 or more")
    return value


def _count(value: object) -> int:
    if (number := _number(value)) % 1:
        raise ValueError("a whole number")
    return int(number)


def _position(value: object) -> int:
    if (position := _count(value)) < 1:
        raise ValueError("1 or more")
    return position


def _phrase(value: object) -> str:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, str) or not value.strip():
        raise ValueError("text that is not blank")
    return value.strip()


def _verbatim(value: object) -> str:
    trimmed = _phrase(value)
    return value if isinstance(value, str) else trimmed


def _keyword(value: object) -> str:
    return _phrase(value).lower()


def _phrases(value: object) -> list[str]:
    if isinstance(value, list) and value and all(isinstance(each, str) and each.strip() for each in value):
        return [each.strip() for each in value]
    raise ValueError("a list of one or more texts, none blank")


def _keywords(value: object) -> list[str]:
    return [phrase.lower() for phrase in _phrases(value)]


def _character(value: object) -> str:
    if len(character := _phrase(value)) != 1:
        raise ValueError("one character")
    return character


def _language(value: object) -> str:
    code = _keyword(value).removesuffix("-cn").removesuffix("-tw")
    if not is_known_language(code):
        raise ValueError("the ISO 639-1 code of a language that we can detect")
    return code


def is_around(count: int, wanted: int) -> bool:
    return abs(count - wanted) <= max(1, round(wanted / 10))


def _one_of(comparisons: dict[str, CountTest]) -> Callable[[object], CountTest]:
    def read(value: object) -> CountTest:
        if not isinstance(value, str) or value not in comparisons:
            raise ValueError(" or ".join(map(repr, comparisons)))
        return comparisons[value]

    return read


Amount = Annotated[float, _number]
Count = Annotated[int, _count]
# Counted from 1.
Position = Annotated[int, _position]
Verbatim = Annotated[str, _verbatim]
# Trimmed.
Phrase = Annotated[str, _phrase]
Phrases = Annotated[list[str], _phrases]
# Trimmed and lower-cased.
Keyword = Annotated[str, _keyword]
Keywords = Annotated[list[str], _keywords]
Character = Annotated[str, _character]
LanguageCode = Annotated[str, _language]
CountRelation = Annotated[CountTest, _one_of({"less than": operator.lt, "at least": operator.ge})]
Quantifier = Annotated[
    CountTest, _one_of({"at least": operator.ge, "at most": operator.le, "around": is_around})
]
