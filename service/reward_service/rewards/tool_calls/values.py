"""Tells whether an argument's value is one that the gold accepts."""

import re
from collections.abc import Callable
from typing import Any

from reward_service.core.calls import UntypedText
from reward_service.core.literals import read_value

# Takes a value, the gold's value, and the tool's schema for it.
ValueTest = Callable[[Any, Any, Any], bool]
# Among BFCL's accepted values, it says that the argument may be left out.
OPTIONAL = ""

_TOLERANCE = 1e-6
_SCALARS = (str, int, bool)
_INTEGER_TYPES = ("integer", "int")
# In a formula every operator counts. A lone letter beside one is a variable.
_FORMULA = re.compile(
    r"[\^+=]|[\w)] ?\*++ ?[\w(]|(?<![a-z])[a-z] ?[-/] ?(?:[a-z](?![a-z])|\d|\()|\d ?[-/] ?[a-z](?![a-z])"
)
_UNWRITTEN_IN_FORMULA = re.compile(r"_|(?<!\d)\*|\*(?!\d)")
_DATE = re.compile(r"(?<!\d)(\d{1,4})[-/](\d{1,2})[-/](\d{1,4})(?!\d)")
# What is kept is a sign, a decimal point, or whatever keeps two numbers apart.
_PUNCTUATION = re.compile(r"((?<![^\W_])-(?=\.?\d)|\.(?=\d)|(?<=\d)[-/*^,](?=\d))|[,./\-_*^]")
_NO_MARKS = str.maketrans("", "", " ,./-_*^")
_SPACE_BESIDE_MARK = re.compile(r"(?<=\d[,/]) (?=\d)")


def is_accepted(value: Any, accepted: list[Any], schema: Any, is_same: ValueTest) -> bool:
    kind = type(value)
    if kind is UntypedText:
        return _is_accepted_as_read(str(value), accepted, schema, is_same)
    for gold in accepted:
        if (kind is type(gold) and kind in _SCALARS and value == gold) or is_same(value, gold, schema):
            return True
    return False


def _is_accepted_as_read(text: str, accepted: list[Any], schema: Any, is_same: ValueTest) -> bool:
    """Unquoted text stands for itself or the value it spells; only for null, where a string is asked for."""
    if is_accepted(text, accepted, schema, is_same):
        return True
    if _part(schema, "type") in ("string", "str") and text != "null":
        return False
    try:
        return is_accepted(read_value(text), accepted, schema, is_same)
    except ValueError:
        return False


def _part(schema: Any, keyword: str) -> Any:
    return schema.get(keyword) if isinstance(schema, dict) else None


def same(value: Any, gold: Any, schema: Any) -> bool:
    kind, gold_kind = type(value), type(gold)
    if gold_kind is list:
        items = _part(schema, "items")
        return kind is list and len(value) == len(gold) and all(map(same, value, gold, [items] * len(gold)))
    if gold_kind is dict:
        if kind is not dict or value.keys() != gold.keys():
            return False
        return all(same(value[key], gold[key], _part(_part(schema, "properties"), key)) for key in gold)
    if kind is float and gold_kind is float:
        return bool(abs(value - gold) <= _TOLERANCE * min(1.0, abs(gold)))
    if kind is float and gold_kind is int:
        return value == gold and _part(schema, "type") not in _INTEGER_TYPES
    return bool(value == gold) and (kind is bool) == (gold_kind is bool)


def same_as_action(value: Any, gold: Any, schema: Any) -> bool:
    """NeMo Gym's actions hold free text. One word may be an id, so only several are read loosely."""
    if type(value) is str and type(gold) is str and " " in gold.strip():
        return same_text(value, gold)
    return same(value, gold, schema)


def same_as_bfcl(value: Any, gold: Any, schema: Any) -> bool:
    """BFCL reads text loosely, and an object holds each key's accepted values."""
    kind, gold_kind = type(value), type(gold)
    if kind is str and gold_kind is str:
        return same_text(value, gold)
    if kind is list and gold_kind is list:
        items = [_part(schema, "items")] * len(gold)
        return len(value) == len(gold) and all(map(same_as_bfcl, value, gold, items))
    if kind is dict and gold_kind is dict and all(type(values) is list for values in gold.values()):
        schemas = _part(schema, "properties")
        return all(key in value or OPTIONAL in values for key, values in gold.items()) and all(
            is_accepted(each, gold.get(key, []), _part(schemas, key), same_as_bfcl)
            for key, each in value.items()
        )
    return same(value, gold, schema) or (value == [] and gold == OPTIONAL)


def same_text(text: str, gold: str) -> bool:
    """Return whether two texts differ only in case, spacing and marks that change no number or formula."""
    text, gold = text.lower().replace("'", '"'), gold.lower().replace("'", '"')
    if text == gold:
        return True
    if text.translate(_NO_MARKS) != gold.translate(_NO_MARKS):
        return False
    bare = _bare_formula if _FORMULA.search(gold) or _FORMULA.search(text) else _bare_words
    return bare(text) == bare(gold)


def _bare_formula(text: str) -> str:
    return _UNWRITTEN_IN_FORMULA.sub("", text.replace(" ", "").replace("**", "^"))


def _bare_words(text: str) -> str:
    text = _SPACE_BESIDE_MARK.sub("", _DATE.sub(r"\1-\2-\3", text))
    return _PUNCTUATION.sub(lambda found: found[1] or "", text).replace(" ", "")
