"""Spots a mark that the chat template wrote to open the reasoning, so that the completion lacks it."""

import re
from collections.abc import Iterable

# From this share of completions that close reasoning which they never opened, the template opened it.
UNOPENED_SHARE = 0.25


class ReasoningMarks:
    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        """`pairs` are the marks that open and close reasoning, as the server lists them."""
        self.closers = dict(pairs)
        marks = sorted({*self.closers, *self.closers.values()}, key=len, reverse=True)
        # One pattern for each first character, which is then found many times faster.
        self._patterns = [
            re.compile(re.escape(first) + f"(?:{'|'.join(re.escape(m[1:]) for m in marks if m[0] == first)})")
            for first in {mark[0] for mark in marks}
        ]

    def prefill_of(self, prompt: str) -> str:
        """Return the opening mark that ends a rendered prompt, with the white space after it, or ""."""
        visible = prompt.rstrip()
        opener = next((opener for opener in self.closers if visible.endswith(opener)), None)
        return prompt[len(visible) - len(opener) :] if opener else ""

    def closes_unopened(self, completion: str) -> bool:
        found = [mark for pattern in self._patterns if (mark := pattern.search(completion))]
        return bool(found) and min(found, key=re.Match.start)[0] not in self.closers
