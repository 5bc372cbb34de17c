"""A penalty for completions that go round in circles."""

import re
from itertools import islice
from typing import Literal

from pydantic import Field

from reward_service.core.completion import Completion
from reward_service.core.contract import Group, Params, Score
from reward_service.core.registry import reward

# jieba-rs is 30 times as fast as jieba, which open-r1 uses, and cuts otherwise in these two places only.
_RARE_CHARACTER = re.compile("([\u3400-\u4dbf\u9fd6-\u9fff\uf900-\ufaff\U00020000-\U0003ffff])")
_ASCII_WORD = re.compile(r"[a-zA-Z0-9]+(?:\.\d+)?%?|[^a-zA-Z0-9]+")


class RepetitionParams(Params):
    ngram_size: int = Field(3, ge=1, le=128, description="In words.")
    max_penalty: float = Field(-1.0, ge=-1e9, le=0, description="For a completion that is all repeats.")
    language: Literal["en", "zh"] = Field("en", description="en splits on spaces; zh as jieba does.")


@reward("repetition_penalty", params=RepetitionParams)
def repetition_penalty(completion: Completion, group: Group, params: RepetitionParams) -> Score:
    """max_penalty times the share of word n-grams that are repeats."""
    words = chinese_words(completion.text) if params.language == "zh" else completion.text.lower().split()
    count = len(words) - params.ngram_size + 1
    if count < 1:
        return Score(0.0)
    ngrams = zip(*(islice(words, offset, None) for offset in range(params.ngram_size)), strict=False)
    # Hashes, not tuples, so that memory does not grow with ngram_size.
    repeats = count - len(set(map(hash, ngrams)))
    return Score(params.max_penalty * repeats / count if repeats else 0.0)


def chinese_words(text: str) -> list[str]:
    """Return the pieces that `jieba.cut` gives."""
    import rjieba

    words = []
    for part in _RARE_CHARACTER.split(text):
        for word in rjieba.cut(part):
            if word.isascii() and ("." in word or "-" in word or "_" in word):
                words += _ASCII_WORD.findall(word)
            else:
                words.append(word)
    return words
