"""Reads Python's call syntax and Gemma's, as data. Nothing is evaluated, and time is linear."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain, repeat
from typing import Any

Take = Callable[[], str]

# The last choice takes all the rest, so that a string that is never closed is scanned once.
_TOKEN = re.compile(
    r"""\s*+([^\W\d][\w.]*+|[(),=\[\]{}:;]|[-+]?[\d.]++(?:[eE][-+]?\d++)?"""
    r'''|"""(?:[^"\\]++|\\.|"(?!""))*+"""|"(?:[^"\\\n]++|\\.)*+"'''
    r"""|'''(?:[^'\\]++|\\.|'(?!''))*+'''|'(?:[^'\\\n]++|\\.)*+'"""
    r"""|<\|"\|>.*?<\|"\|>|<escape>.*?<escape>)|.+""",
    re.DOTALL,
)
# As in Python, a backslash before anything else stays.
_ESCAPE = re.compile(
    r"""\\(?:[\n\\'"abfnrtv]|[0-3][0-7]{2}|[0-7]{1,2}+(?![0-7])|N\{[A-Za-z\d -]++\}"""
    r"|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})"
)
_PYTHON_CONSTANTS = {"True": True, "False": False, "None": None}
_CLOSERS = {"[": "]", "(": ")", "{": "}"}
# Only Gemma's strings start with a bracket.
_QUOTE_STARTS = frozenset("\"'<")
# No token is a space.
_END = " "
_MAX_DEPTH = 100


def match_end(pattern: re.Pattern[str], text: str, at: int) -> int:
    """Return where the pattern's match from this place ends, or the place itself if there is none."""
    found = pattern.match(text, at)
    return found.end() if found else at


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return the pairs as an object. Raises ValueError if a key is repeated."""
    if len(unique := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return unique


def read_value(text: str) -> Any:
    """Return the value that a text spells in JSON, or as Python or Gemma would. Raises ValueError."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        take = _tokens(text)
        value = _value(take(), take, 0, names_are_text=False)
        if take() != _END:
            raise ValueError("text after the value") from None
        return value


def python_calls(text: str, names_are_text: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    """Return the name and arguments of each call in `[f(x=1), g()]`. The brackets are optional.

    Raises ValueError at all but plain values: an operator, a nested call, a positional argument.
    """
    take, in_list = _tokens(text), False
    while (token := take()) != _END:
        if token == ("]" if in_list else "["):
            in_list = not in_list
        elif token not in (",", ";"):
            if take() != "(":
                raise ValueError("not a call")
            yield token, _entries(take, "=", ")", 0, names_are_text)
    if in_list:
        raise ValueError("the list is not closed")


def _tokens(text: str) -> Take:
    """Return a function that gives the next token. An empty one stands for what could not be read."""
    return chain(_TOKEN.findall(text.strip()), repeat(_END)).__next__


def _value(token: str, take: Take, depth: int, names_are_text: bool) -> Any:
    if token[:1] in _QUOTE_STARTS:
        return _string(token)
    if token.isidentifier():
        # BFCL reads a name as its own text, even `true`. Chat templates write JSON's values between marks.
        if names_are_text or token in _PYTHON_CONSTANTS:
            return _PYTHON_CONSTANTS.get(token, token)
        return json.loads(token)
    if token not in _CLOSERS:
        return float(token) if "." in token or "e" in token or "E" in token else int(token)
    if depth > _MAX_DEPTH:
        raise ValueError("nested too deeply")
    if token == "{":
        return _entries(take, ":", "}", depth + 1, names_are_text)
    items, closer = [], _CLOSERS[token]
    while (token := take()) != closer:
        items.append(_value(token, take, depth + 1, names_are_text))
        if _is_last(take(), closer):
            # Without a comma, round brackets make no tuple.
            return items[0] if closer == ")" and len(items) == 1 else items
    return items


def _entries(take: Take, between: str, closer: str, depth: int, names_are_text: bool) -> dict[str, Any]:
    entries = {}
    while (key := take()) != closer:
        if key[:1] in _QUOTE_STARTS:
            key = _string(key)
        if take() != between or key in entries:
            raise ValueError("a value has no name of its own")
        entries[key] = _value(take(), take, depth, names_are_text)
        if _is_last(take(), closer):
            break
    return entries


def _is_last(token: str, closer: str) -> bool:
    if token != "," and token != closer:
        raise ValueError("not a plain value")
    return token == closer


def _string(token: str) -> str:
    if token[0] == "<":
        quote_length = token.index(">") + 1
        return token[quote_length:-quote_length]
    inner = token[3:-3] if token[1] == token[0] else token[1:-1]
    return _ESCAPE.sub(_unescaped, inner) if "\\" in inner else inner


def _unescaped(escape: re.Match[str]) -> str:
    return escape[0].encode().decode("unicode_escape")
