"""A question's options, and which of them a gold or an answer names."""

import re
from functools import cached_property
from string import ascii_uppercase
from typing import Any

from reward_service.core.errors import BadReferenceError

_LETTERS = frozenset(ascii_uppercase)
_LONGEST_ANSWER = 4000
_MARKUP = re.compile(r"\\(?:text|math)(?:bf|rm|it|sf)?\{([^{}]*+)\}|\*\*|\\?[$`]|\\[()\[\]]")
_LATEX_SPACE = re.compile(r"\\[ ,;!]|\\q?quad|~")
_OPTION_WORD = r"(?:(?i:option|choice) |选项)?"
_LONE_LETTER = re.compile(rf"{_OPTION_WORD}[(\[（]?([A-Za-z])[)\]）:]?")
_LETTER_AND_TEXT = re.compile(
    rf"{_OPTION_WORD}[(\[（]?([A-Z])(?:[)\]）.:：、]| [-–—:] | (?=\())(.+)", re.DOTALL
)
_LETTER_LAST = re.compile(rf" \({_OPTION_WORD}([A-Z])\)\Z")
# The article "A" and the pronoun "I" are no letters.
_LETTER_IN_TEXT = re.compile(r"(?<![\w'’-])(?![AI] (?!or\b|and\b)[a-z])[A-Z](?![\w'’-])|(?<!\w)[a-z](?=\))")
_ONLY_LETTERS = re.compile(r"(?:[A-Z]|[\W或和]|\b(?:or|and|[a-z])\b)++")
_BETWEEN_ITEMS = re.compile(r"\b(?:or|and|as well as)\b|[,;或]")


class OptionList:
    def __init__(self, by_label: dict[str, str]) -> None:
        """Labels other than letters give way to letters. With no options, any letter may be one."""
        self._labels = list(by_label)
        has_letters = _LETTERS.issuperset(by_label)
        self.texts = by_label if has_letters else dict(zip(ascii_uppercase, by_label.values(), strict=False))
        self.letters = "".join(self.texts) or ascii_uppercase

    def gold_letter(self, gold: Any, column: str) -> str:
        """Return the letter that a gold means: itself, or that of its option's text, label or index."""
        if isinstance(gold, str) and len(gold) == 1 and gold in self.letters:
            return gold
        if isinstance(gold, list) and len(gold) == 1:
            gold = gold[0]
        if isinstance(gold, float) and gold.is_integer():
            gold = int(gold)
        if type(gold) is int and self._labels == list(self.letters) and 0 <= gold < len(self.letters):
            return self.letters[gold]
        text = _bare(str(gold)) if isinstance(gold, str | int | float) else ""
        letters = self._named_exactly(text)
        if not letters and self.texts and text in map(str, range(len(self.letters))):
            return self.letters[int(text)]
        if not letters and (parts := _LETTER_AND_TEXT.fullmatch(text)):
            letters = self.with_text(parts[2]) & {parts[1]}
        if len(letters) != 1:
            count = "several" if letters else "none"
            raise BadReferenceError(f"The gold {gold!r:.100} names {count} of the options.", column=column)
        return min(letters)

    def named(self, answer: str, gold: str) -> set[str]:
        """Return the options that an answer names. Of options with one text, the gold stands for all."""
        text = _bare(answer) if len(answer) <= _LONGEST_ANSWER else ""
        if letters := self._named_exactly(text):
            return {gold if gold in letters else min(letters)}
        if _ONLY_LETTERS.fullmatch(text):
            letters = set(_BETWEEN_ITEMS.sub("", text).upper()).intersection(self.letters)
            return letters if len(letters) > 1 else set()
        if last := _LETTER_LAST.search(text):
            text = f"({last[1]}){text[: last.start()]}"  # "Paris (B)" is read as "(B)Paris".
        parts = _LETTER_AND_TEXT.fullmatch(text)
        if not parts or parts[1] not in self.letters:
            return self._listed(text)
        return {parts[1]} | self._contradicting(parts[1], parts[2].strip())

    def _contradicting(self, letter: str, rest: str) -> set[str]:
        """Return the other options that the words after a letter name. They may also just describe it."""
        if described := self.with_text(rest) or self.with_text(rest.removeprefix("(").removesuffix(")")):
            return set() if letter in described else described
        own = _LETTER_IN_TEXT.findall(self.texts.get(letter, ""))
        others = {each.upper() for each in _LETTER_IN_TEXT.findall(rest) if each not in own}
        return others.intersection(self.letters) | self._listed(rest)

    def with_text(self, text: str) -> set[str]:
        """Return the options that have this text. Case counts only if it tells two apart: "Aa", "aa"."""
        key = _key(text)
        same = {letter for letter, own in self._keys.items() if own == key}
        folded = key.casefold()
        return same or {letter for letter, own in self._keys.items() if own.casefold() == folded}

    def mentions(self, letter: str) -> bool:
        """Return whether the letter is a word in an option's text, as in "vitamin C"."""
        return any(letter in text and letter in re.findall(r"\w+", text) for text in self.texts.values())

    def _listed(self, text: str) -> set[str]:
        """Return the options of a list of letters and texts, such as "B, Rome", if it names several."""
        items = set(map(str.strip, _BETWEEN_ITEMS.split(text)))
        lone = {item for item in items.intersection(self.letters) if not self.mentions(item)}
        letters = lone.union(*map(self.with_text, items))
        return letters if len(letters) > 1 else set()

    def _named_exactly(self, text: str) -> set[str]:
        lone = _LONE_LETTER.fullmatch(text)
        if lone and lone[1] in self.letters:
            return {lone[1]}
        if letters := self.with_text(text):
            return letters
        if lone and lone[1].upper() in self.letters:
            return {lone[1].upper()}
        return {self.letters[self._labels.index(text)]} if text in self._labels else set()

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {letter: key for letter, text in self.texts.items() if (key := _key(text))}


def _bare(text: str) -> str:
    """Return the text without Markdown, LaTeX's wrappers and a closing full stop."""
    if text.isalnum():
        return text
    text = _MARKUP.sub(lambda markup: markup[1] or "", _LATEX_SPACE.sub(" ", text))
    return text.strip().strip('"').rstrip(".。").strip()


def _key(text: str) -> str:
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(_bare(text).split()))
