"""Folds the spellings of one answer together, and keeps apart the marks that change its meaning."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from reward_service.rewards.math.parse.number_words import NUMBER_WORDS

# What Unicode does not take apart by itself.
_SPELLED_OUT = {
    "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th",
    "’": "'", "‘": "'", "ʻ": "'", "´": "'", "−": "-", "⁄": "/", "♯": "#", "°": " ", "™": " ", "®": " ",
}  # fmt: skip
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_ACCENTS = range(0x300, 0x370)
_OPENING_ARTICLE = re.compile(r"""[\s"'*]*+an?\s++(?=\W*+\w)""")
_TEXT_COMMAND = re.compile(r"\\(?:text[a-z]*+|math[a-z]++|mbox)(?=\{)")
# An apostrophe, a comma between thousands, and the inner dots of "U.S.A".
_JOINING_MARK = re.compile(r"[',.](?:(?<=')|(?<=\d,)(?=\d{3}(?!\d))|(?<=[a-z]\.)(?=[a-z]))")
_SEPARATING_MARK = re.compile(
    r"""[!-/:-@\[-`{-~] (?!
        (?<=\.)(?<![a-z.]\.)\d          # 1.5 and .5
      | (?<=\d[/:,^])\d                 # 1/2, 10:30, 1,5 and 10^2
      | (?<=-)(?<![\w%)]-)\$?\.?\d      # -5
      | (?<=[\w+][+#])(?!\w)            # C++ and F#
      | (?<=\b[abo]-)(?!\w)|(?<=\bab-)(?!\w)  # the blood group O-
      | (?<=[<>])\ ?\d                  # <5
    )""",
    re.VERBOSE,
)
_IDLE_MARKS = ' .!?"*()[]'
_SPACE_BETWEEN_DIGITS = re.compile(r" (?<=\d )(?=[\d.])")

_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_ORDINALS = {
    "first": "1st", "second": "2nd", "third": "3rd", "fifth": "5th", "eighth": "8th", "ninth": "9th",
    "twelfth": "12th",
}  # fmt: skip
_ORDINALS |= {
    f"{word.replace('ty', 'tie')}th": f"{value}th"
    for word, value in NUMBER_WORDS.items()
    if value not in (0, 1, 2, 3, 5, 8, 9, 12)
}
_REWRITTEN = frozenset({*NUMBER_WORDS, *_ORDINALS, *_SCALES, "hundred", "percent", "the"})

_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_DATE_KEY = re.compile(rf"(?:({_MONTH}){_DAY}\|?|{_DAY}(?:of)?({_MONTH}))((?<!\d)\d{{3,4}}|)")


def normal_words(text: str) -> list[str]:
    """Return the answer's words, without case, accents, articles and idle punctuation, numbers in digits.

    The list is empty only for a blank text: "The The", "A" and "!!!" are answers too.
    """
    folded = (text if text.isascii() else _NOT_ASCII.sub(lambda found: _folded(found[0]), text)).lower()
    words = folded.rstrip(". ").split()
    if "".join(words).isalnum():
        if len(words) > 1 and words[0] in ("a", "an"):
            del words[0]
    else:
        if article := _OPENING_ARTICLE.match(folded):
            folded = folded[article.end() :]
        joined = _JOINING_MARK.sub("", _TEXT_COMMAND.sub(" ", folded).replace("&", " and "))
        words = _SEPARATING_MARK.sub(" ", joined).split()
    if not _REWRITTEN.isdisjoint(words):
        words = _with_digits([word for word in words if word != "the"] or words)
    return words or text.split()


def answer_key(words: list[str]) -> str:
    """Return what two spellings of one answer share. "Spider-Man" is "Spiderman", but "1 5" is not "15"."""
    key = "".join(words)
    if len(words) == 1 or key.isalpha():
        return key
    return _SPACE_BETWEEN_DIGITS.sub("|", " ".join(words)).replace(" ", "")


def other_dates(keys: list[str]) -> Iterator[str]:
    """Yield the keys of each date's spellings: "July 4, 1776", "July 4th, 1776", "the 4th of July 1776"."""
    for date in filter(None, map(_DATE_KEY.fullmatch, keys)):
        month, day, year = date[1] or date[4], date[2] or date[3], date[5]
        rank = day + ("th" if day[:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(day[-1], "th"))
        for words in ((month, day), (month, rank), (day, month), (rank, month), (rank, "of", month)):
            yield answer_key([*words, year] if year else [*words])


def sure_ending(text: str) -> str:
    """Return what the text's key is sure to end with, if anything. This costs far less than the key."""
    last = text.rstrip(_IDLE_MARKS).rpartition(" ")[2].lstrip(_IDLE_MARKS).lower()
    return last if last.isascii() and last.isalnum() and last not in _REWRITTEN else ""


@lru_cache(maxsize=4096)
def _folded(character: str) -> str:
    if spelled := _SPELLED_OUT.get(character.lower()):
        return spelled
    category, parts = unicodedata.category(character), unicodedata.normalize("NFKD", character)
    if category == "No":
        # Neither 1½ nor 10² may run into the digits before it.
        mark = " " if len(parts) > 1 else "^" if "super" in unicodedata.decomposition(character) else ""
        return mark + parts.replace("⁄", "/")
    if category == "Sc":
        return f" {parts} "
    if category[0] == "P" and not parts.isascii():
        return "-" if category == "Pd" else " "
    return "" if category == "Cf" else "".join(part for part in parts.casefold() if ord(part) not in _ACCENTS)


def _with_digits(words: list[str]) -> list[str]:
    if _REWRITTEN.isdisjoint(words):
        return words
    rewritten: list[str] = []
    position = 0
    while position < len(words):
        word, end = words[position], position + 1
        if word in NUMBER_WORDS or (end < len(words) and word.isdecimal() and words[end] in _SCALES):
            word, end = _number_at(words, position)
        if word != "percent" or not rewritten:
            rewritten.append(_ORDINALS.get(word, word))
        position = end
    return rewritten


def _number_at(words: list[str], start: int) -> tuple[str, int]:
    """Return the number that begins at a word, in digits, and where it ends. "One two" is two numbers."""
    first = words[start]
    if len(first) > 20:
        return first, start + 1
    total, group = 0, NUMBER_WORDS[first] if first in NUMBER_WORDS else int(first)
    # What the next word may add, and the scale that it must stay below.
    room, last_scale = 10 if first.endswith("ty") else 0, 10**15
    for position in range(start + 1, len(words)):
        word = words[position]
        if 0 < NUMBER_WORDS.get(word, 0) < room:
            group, room = group + NUMBER_WORDS[word], 10 if word.endswith("ty") else 0
        elif word == "hundred" and 0 < group < 100:
            group, room = group * 100, 100
        elif group and _SCALES.get(word, last_scale) < last_scale:
            last_scale = _SCALES[word]
            total, group, room = total + group * last_scale, 0, 100
        elif word in _ORDINALS and 0 < (rank := int(_ORDINALS[word][:-2])) < room:
            return f"{total + group + rank}{_ORDINALS[word][-2:]}", position + 1
        elif not (
            word == "and" and room == 100 and "".join(words[position + 1 : position + 2]) in NUMBER_WORDS
        ):
            return str(total + group), position
    return str(total + group), len(words)
