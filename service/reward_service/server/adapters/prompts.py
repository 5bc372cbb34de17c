"""Gets the model's own words out of text that was decoded with its prompt."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable

# Fewer characters than this may match by chance.
_CONVINCING_CHARS = 8
_WORD = re.compile(r"\S+")


def without_prompt(query: str, prompt: str) -> str | None:
    """Return what follows the prompt in `query`, or None if the prompt's end is not there.

    The query was decoded from tokens: a long prompt has lost its start, and spacing and accents may differ.
    """
    if query.startswith(prompt):
        return query[len(prompt) :]
    # A cut in the middle of a character decodes to U+FFFD.
    query = query.lstrip("\ufffd")
    if unicodedata.is_normalized("NFC", query):
        prompt = unicodedata.normalize("NFC", prompt)
    visible = _prompt_length("".join(query.split()), "".join(prompt.split()))
    if not visible:
        return None
    for word in _WORD.finditer(query):
        if visible <= len(word[0]):
            break
        visible -= len(word[0])
    return query[word.start() + visible :].removeprefix(prompt[len(prompt.rstrip()) :])


def _prompt_length(query: str, prompt: str) -> int:
    """Return the prompt's length in the query, or 0 if unknown, even where the completion repeats it."""
    most = min(len(query), len(prompt))
    head = _longest(most, lambda size: query[:size] in prompt)
    overlap = head if prompt.endswith(query[:head]) else 0
    if overlap >= _CONVINCING_CHARS:
        return overlap
    tail = _longest(most, lambda size: prompt[-size:] in query)
    return (
        query.find(prompt[-tail:]) + tail if tail >= max(1, min(_CONVINCING_CHARS, len(prompt))) else overlap
    )


def _longest(most: int, holds: Callable[[int], bool]) -> int:
    """Return the largest size up to `most` that holds, given that all smaller ones do."""
    return bisect_left(range(1, most + 1), True, key=lambda size: not holds(size))
