"""The policy's tokenizer, which tells what a completion's text does not."""

import os
from collections.abc import Container, Sequence
from functools import cache
from typing import Any


def given_or_named(tokenizer: Any) -> Any:
    """Return the tokenizer that was given, or else the name in REWARD_TOKENIZER, or None."""
    return (os.environ.get("REWARD_TOKENIZER") or None) if tokenizer is None else tokenizer


def loaded(tokenizer: Any) -> Any:
    """Return a tokenizer or a processor as it is, and load one from its name or folder."""
    return _load(os.fspath(tokenizer)) if isinstance(tokenizer, str | os.PathLike) else tokenizer


def special_tokens(tokenizer: Any) -> dict[str, int]:
    """Return the id of each token that trainers drop when they decode."""
    added = getattr(tokenizer, "added_tokens_decoder", {})
    return {token.content: token_id for token_id, token in added.items() if token.special}


def as_written(tokenizer: Any, ids: Sequence[int], end_ids: Container[int]) -> str:
    """Return the text with its special tokens, except the one that ended it."""
    has_ended = len(ids) > 0 and int(ids[-1]) in end_ids
    return str(tokenizer.decode(ids[:-1] if has_ended else ids, skip_special_tokens=False))


@cache
def _load(name: str) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(name)
