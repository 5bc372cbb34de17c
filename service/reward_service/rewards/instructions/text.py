"""The parts of a completion that constraints count: pieces, words, lines and sentences.

Every scan here takes linear time.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from string import ascii_letters, punctuation

from reward_service.core.completion import without_answer_tags
from reward_service.rewards.instructions.sentences import LETTER_OR_DIGIT, split_sentences

_RUN = re.compile(r"\w+")
_ASCII_RUNS = bytes(code if _RUN.match(chr(code)) else ord(" ") for code in range(256))
_WORD = re.compile(r"[^\W_]++(?:[-.'’][^\W_]++)*+")
_TOKEN = re.compile(r"\w++(?:[-.]\w++)*+")
_NO_PUNCTUATION = str.maketrans("", "", punctuation)
# They would hide a forbidden word, or split one word into two.
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
# Unicode's other characters that show as nothing. Some scripts and emoji need them, so only bans ignore them.
_IGNORABLE = re.compile(
    "[\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200c-\u200f\u202a-\u202e\u2061-\u206f\u3164"
    "\ufe00-\ufe0f\uffa0\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
# Cyrillic and Greek letters that pass for Latin ones, then the commas and full stops of other scripts.
_LOOK_ALIKES = str.maketrans(
    "авекмнорстухіјѕԁһԛԝ" "αβεζηικμνορτυχ" "、،፣՝" "。ǃ",
    "abekmhopctyxijsdhqw" "abezhikmnoptyx" ",,,," ".!",
)  # fmt: skip
# Thai, Lao, Burmese, Khmer, kana and Han are written without spaces.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_SPACED_LETTER = re.compile(rf"[^\W_{_UNSPACED}]")
# Accents and vowel signs, which `\w` leaves out.
_COMBINING = "\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
# In a text without spaces, a stretch of about one word's length stands for a word.
_SAID_WORD = re.compile(
    rf"[{_UNSPACED}]{{1,2}}|\d++(?:[.,]\d++)*+|(?:{_SPACED_LETTER.pattern}|[{_COMBINING}]|\b['’]\b){{1,24}}"
)
_LONE_LETTERS = frozenset(ascii_letters)


class CheckedText:
    """A completion's final text. Each view of it is made once, when a check first asks for it."""

    def __init__(self, final_text: str) -> None:
        if not final_text.isascii():
            final_text = _INVISIBLE.sub("", final_text)
        self._untrimmed = without_answer_tags(final_text)
        self.whole = self._untrimmed.strip()

    @cached_property
    def lower(self) -> str:
        return self.whole.lower()

    @cached_property
    def undisguised(self) -> str:
        """The lower-cased text as it looks to a reader, in which to search for what is banned."""
        return _undisguised(self.lower)

    @cached_property
    def pieces(self) -> list[str]:
        """What stands between whitespace."""
        return self.whole.split()

    @cached_property
    def bare_words(self) -> list[str]:
        """The lower-cased pieces, without ASCII punctuation."""
        return without_punctuation(self.lower).split()

    @cached_property
    def words(self) -> list[str]:
        """The lower-cased words as a reader counts them: `don't` and `well-known` are one each."""
        return words_of(self.lower)

    @cached_property
    def tokens(self) -> list[str]:
        """The words in their own case, cut at apostrophes, so that `I'm` holds `I`."""
        return _TOKEN.findall(self.whole)

    @cached_property
    def runs(self) -> list[str]:
        """The lower-cased runs of letters and digits: `don't` and `well-known` are two each."""
        if self.whole.isascii():
            return self.lower.encode().translate(_ASCII_RUNS).decode().split()
        return _RUN.findall(self.lower)

    @cached_property
    def lines(self) -> list[str]:
        """The lines that are not blank, with their indents."""
        return [line for line in self._untrimmed.split("\n") if line.strip()]

    @cached_property
    def sentences(self) -> list[str]:
        return split_sentences(self.whole)

    def has_banned_word(self, word: str) -> bool:
        """Return whether the lower-cased word or phrase shows, other than inside a longer word."""
        return has_word(self.undisguised, _undisguised(word))

    def keyword_count(self, keyword: str) -> int:
        """Return how many words start with the lower-cased keyword: `cats` holds `cat`, `education` not."""
        # Scripts without case write no spaces, or join an article to its word.
        if not keyword[0].islower():
            return self.lower.count(keyword)
        return sum(1 for _ in _word_starts(self.lower, keyword))

    def parts(self, divider: str) -> list[str]:
        """Return the trimmed parts between dividers, or none if one of them says nothing."""
        parts = [part.strip() for part in self.whole.split(divider)]
        written = list(filter(None, parts))
        return written if all(parts[1:-1]) and all(map(says_something, written)) else []


def says_something(text: str) -> bool:
    """Return whether it has a letter or a digit. Marks alone make no title, bullet or paragraph."""
    return LETTER_OR_DIGIT.search(text) is not None


def is_padded(items: list[str], wanted: int, run_length: int) -> bool:
    """Return whether words or sentences reach a wanted number only by saying the same over and over."""
    if len(items) < wanted or 2 * len(set(items)) >= wanted:
        return False
    runs = zip(*(items[start:] for start in range(run_length)), strict=False)
    return 2 * len(set(runs)) < wanted


def _undisguised(lower: str) -> str:
    if lower.isascii():
        return lower
    # One by one, since normalizing a long run of accents takes quadratic time.
    plain = {ord(each): unicodedata.normalize("NFKC", each).lower() for each in set(lower)}
    return _IGNORABLE.sub("", lower).translate(plain).translate(_LOOK_ALIKES)


def says_at_least(text: str, words: int) -> bool:
    """Return whether the text has this many different words. All its lone letters count as one."""
    said: set[str] = set()
    for match in _SAID_WORD.finditer(text):
        said.add("a" if match[0] in _LONE_LETTERS else match[0].lower())
        if len(said) >= words:
            return True
    return False


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def without_punctuation(text: str) -> str:
    return text.translate(_NO_PUNCTUATION)


def has_word(text: str, word: str) -> bool:
    return next(word_positions(text, word), None) is not None


def word_positions(text: str, word: str) -> Iterator[int]:
    """Yield where the word stands on its own. An end that is no letter, as in `C++`, needs no boundary."""
    is_letter = _SPACED_LETTER.match
    for start in _word_starts(text, word):
        if not (is_letter(text, start + len(word)) and is_letter(word[-1])):
            yield start


def _word_starts(text: str, word: str) -> Iterator[int]:
    is_letter = _SPACED_LETTER.match
    start = text.find(word) if word else -1
    while start >= 0:
        # JSON writes a line break as `\n`.
        follows_letter = start and is_letter(text, start - 1) and not text.endswith("\\n", 0, start)
        if not (follows_letter and is_letter(word[0])):
            yield start
        start = text.find(word, start + 1)
