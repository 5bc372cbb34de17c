"""Reads a dataset's gold, whole or not at all."""

import re
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, starmap
from typing import NamedTuple

from reward_service.rewards.math.equal.equality import equal, restates
from reward_service.rewards.math.equal.formulas import has_value
from reward_service.rewards.math.gold_cell import gold_items
from reward_service.rewards.math.limits import CACHE_ENTRIES, TooExpensiveError, budget
from reward_service.rewards.math.parse.notation import HAN, normalize, words_in
from reward_service.rewards.math.parse.number_words import spelled_value
from reward_service.rewards.math.parse.plain_text import looks_like_math_only, same_text, unwrapped
from reward_service.rewards.math.parse.reading import readings
from reward_service.rewards.math.parse.values import (
    NO,
    NOTHING,
    YES,
    Bracketed,
    Choice,
    Kind,
    Listing,
    Matrix,
    Piecewise,
    Quantity,
    Relation,
    Text,
    Value,
    formulas_in,
    items_of,
    with_tolerance,
)
from reward_service.rewards.math.rows import GoldList

_MAX_WORDS = 5
_MAX_HAN_CHARS = 12
# What datasets put where they have no answer.
_MISSING = re.compile(
    r"n/a|N/A|NA|nan|NaN|null|NULL|None|略|证明见.*|见解析|[\s?$#.]*"
    r"|(?i:proof|not ?found|unknown|tbd|todo|see (?:the )?(?:above|below|proof|solution|explanation).*)"
)
_CUT_OFF = re.compile(
    r"(?:[=+*/^_\\(\[]|\\(?:frac|sqrt|boxed)|\\frac ?\{[^{}]*\})$|\{ *\}\{|\}\{ *\}|^[=*/^]"
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]|\t(?:ext|imes|heta|an)")
_LATEX = re.compile(r"\\[a-zA-Z(\[{]|\$.*\$|ext\{")
_MATH_SIGN = re.compile(r"[\\^=|<>]")
_SIMPLE_WORDS = re.compile(r"[a-zA-Z ,.'-]+")
# A gold that restates its question: "There exists such an n", "It is impossible to tile the board".
_VERDICT_AS_A_CLAIM = re.compile(
    r"(?!.*=|.*\b(?:not?|only|unique|exactly|if|when|unless|or|but|determine|tell|know)\b)"
    r"(?:(?P<no>It is impossible to .+)|It is possible to .+|There exists? .+|(?:Such|An?) .+ exists?\.?)"
)
_ENDS_A_SENTENCE = re.compile(r"(?:[a-z]{3}|[\d)])[.!?](?: [A-Z]|$)")


class GoldOptions(NamedTuple):
    gold_list: GoldList | None = None
    tolerance: float = 0.0
    # Whether the column may hold a worked solution, so that a sentence in it is no answer.
    is_solution: bool = False


class Gold(NamedTuple):
    text: str
    # Its readings, the likeliest first.
    values: tuple[Value, ...]
    kind: Kind
    # How many values a completion may box one by one.
    parts: int = 1
    # The items of a list, and how an answer is matched with them.
    items: tuple["Gold", ...] = ()
    gold_list: GoldList | None = None


class BadGoldError(Exception):
    """The message says what is wrong with the gold."""


def read_gold(cell: object, options: GoldOptions = GoldOptions()) -> Gold:  # noqa: B008
    """Return the gold in a dataset's cell. Raises BadGoldError if it cannot be read for sure."""
    texts = gold_items(cell)
    if not texts:
        raise BadGoldError("it holds no answer")
    try:
        return _read(texts[0], options) if len(texts) == 1 else _read_list(texts, options)
    except (TooExpensiveError, RecursionError):
        raise BadGoldError("it is too long or too expensive to compute") from None


def _read_list(texts: list[str], options: GoldOptions) -> Gold:
    if options.gold_list == "any":
        return _alternatives([_alternative(text, options) for text in dict.fromkeys(texts)])
    items = tuple(_read(text, options) for text in texts)
    with budget:
        is_one_value = all(starmap(_is_same, combinations(items, 2)))
    if options.gold_list is None:
        if is_one_value:
            return items[0]
        raise BadGoldError("it is a list of different items. Set `gold_list` to parts, any or ordered")
    text, is_math = ", ".join(texts), all(item.kind is not Kind.WORDS for item in items)
    if options.gold_list == "parts" and is_math:
        whole = _read(text, options)
    else:
        value = Bracketed(tuple(item.values[0] for item in items), "list")
        whole = Gold(
            text, (value,), Kind.MATH if is_math else Kind.WORDS, len(items), items, options.gold_list
        )
    return _alternatives([whole, items[0]]) if is_one_value and options.gold_list == "parts" else whole


def _is_same(one: Gold, other: Gold) -> bool:
    return (one.kind is Kind.WORDS and same_text(one.text, other.text)) or equal(
        one.values[0], other.values[0]
    )


def _alternative(text: str, options: GoldOptions) -> Gold:
    """Return one of several aliases. An odd one matches its own spelling, and does not spoil the others."""
    try:
        return _read(text, options)
    except BadGoldError:
        return _as_text(text)


def _alternatives(items: list[Gold]) -> Gold:
    kind = items[0].kind if len({item.kind for item in items}) == 1 else Kind.WORDS
    return Gold(items[0].text, items[0].values, kind, max(item.parts for item in items), tuple(items), "any")


def _as_text(text: str) -> Gold:
    """Return a gold that matches only its own spelling. No reading of an answer has the value it is given."""
    return Gold(text, (Text(f"'{text}'", is_words=True),), Kind.WORDS)


@lru_cache(CACHE_ENTRIES)
def _read(text: str, options: GoldOptions) -> Gold:
    with budget:
        values = readings(text, natural_log=True) if "log" in text else readings(text)
        if not (text.isdecimal() and text[0] != "0"):
            plain = normalize(text)
            _check_is_an_answer(text, plain, values[0], options)
            if claim := _VERDICT_AS_A_CLAIM.fullmatch(unwrapped(text)):
                return Gold(text, (*_as_text(text).values, NO if claim["no"] else YES), Kind.WORDS)
            if not (values := _without_false_readings(text, plain, values)):
                return _as_text(text)
            if not all(map(has_value, formulas_in(values[0]))):
                raise BadGoldError("it is undefined")
            values = tuple(map(_without_repeats, values))
    if options.tolerance:
        values = tuple(with_tolerance(value, Fraction(str(options.tolerance))) for value in values)
    value = values[0]
    if isinstance(value, Choice):
        return Gold(text, values, Kind.CHOICE, len(value.letters))
    parts = len(value.items) if isinstance(value, Listing | Bracketed) else 1
    return Gold(text, values, Kind.WORDS if all(map(_is_words, items_of(value))) else Kind.MATH, parts)


def _without_repeats(value: Value) -> Value:
    """Return the first form of a value that is given in several, joined by "or"."""
    if isinstance(value, Listing) and value.joined_by_or:
        first, *others = value.items
        if all(equal(first, other) or restates(first, other) for other in others):
            return first
    return value


def _without_false_readings(text: str, plain: str, values: tuple[Value, ...]) -> tuple[Value, ...]:
    """Return the readings that can be trusted, which are none if the gold is not plainly math or words."""
    value = values[0]
    if value in (YES, NO, NOTHING) or isinstance(value, Choice) or spelled_value(plain) is not None:
        return values
    if any(formulas_in(value)) and looks_like_math_only(plain):
        # 12 500 is a number still.
        return tuple(other for other in values[1:] if isinstance(other, Quantity) and other.is_bare_integer)
    if _LATEX.search(text):
        return values
    if _SIMPLE_WORDS.fullmatch(text) and all(map(_is_words, items_of(value))):
        return values
    has_names = "=" in text or text.startswith("(a) ")
    is_grid = "\n" in text and not has_names and not isinstance(value, Bracketed | Matrix)
    is_json = text.startswith(('{"', "{'", '["', "[{"))
    return values if _is_math(value) and not (is_grid or is_json) and not _is_garbled(plain) else ()


def _is_words(value: Value) -> bool:
    return isinstance(value, Text) and value.is_words


def _is_math(value: Value) -> bool:
    match value:
        case Text():
            return not value.is_words
        case Quantity(formula):
            return formula.tree is not None or _MATH_SIGN.search(formula.text) is not None
        case Choice() | Piecewise():
            return True
        case Relation(items):
            return _is_math(items[-1])
    return bool(value.items) and all(map(_is_math, value.items))


def _check_is_an_answer(text: str, plain: str, value: Value, options: GoldOptions) -> None:
    if _MISSING.fullmatch(text) or not plain.strip("{} "):
        raise BadGoldError("it holds no answer")
    words = len(words_in(plain))
    # C++ and a row of closing brackets are whole, as text.
    is_formula = _LATEX.search(text) or (not words and "\n" not in text and re.search(r"[\d=]", text))
    if _CONTROL.search(text) or (is_formula and _is_garbled(plain)):
        raise BadGoldError("it is cut off or garbled")
    if value in (YES, NO, NOTHING) or all(map(_is_math, items_of(value))):
        return
    if len(re.findall(f"[{HAN}]", plain)) > _MAX_HAN_CHARS or (
        words > _MAX_WORDS and _is_prose(text, options)
    ):
        raise BadGoldError("it is prose with no boxed or marked answer")


def _is_prose(text: str, options: GoldOptions) -> bool:
    """Return whether many words are talk about a problem, rather than a title or a sentence to be matched."""
    if _LATEX.search(text) or " = " in text:
        return True
    return bool(_ENDS_A_SENTENCE.search(text)) and (options.is_solution or any(map(str.isdigit, text)))


def _is_garbled(plain: str) -> bool:
    """Return whether a formula breaks off. An interval may mix its brackets, and a system open one brace."""
    grouping = plain.replace(r"\{", "").replace(r"\}", "")
    opened, closed = (sum(map(plain.count, brackets)) for brackets in ("([", ")]"))
    is_unbalanced = grouping.count("{") != grouping.count("}") or opened > closed
    return is_unbalanced or _CUT_OFF.search(plain.replace("^*", "")) is not None
