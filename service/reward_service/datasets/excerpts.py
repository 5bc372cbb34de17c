"""Short pieces of a file's text, for a report to quote."""

from collections.abc import Mapping
from typing import Any


def clip(text: str, chars: int) -> str:
    """Return the start and the end of a long text. A completion's answer stands at the end."""
    if len(text) <= chars:
        return text
    return f"{text[: chars // 3]} [...] {text[-2 * chars // 3 :]}"


def text_of(prompt: Any) -> str:
    """Return a prompt's text; of a chat, the user's last message."""
    if isinstance(prompt, list) and all(isinstance(part, Mapping) for part in prompt):
        asked = [part for part in prompt if part.get("role") == "user"][-1:] or prompt
        return "\n".join(text_of(part.get("content") or part.get("text")) for part in asked)
    return "" if prompt is None else str(prompt)
