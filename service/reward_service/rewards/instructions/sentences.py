"""Splits text into sentences by rule, with no trained model."""

import re

# It opens with one set of characters, which lets `re` skip ahead quickly.
_END = re.compile(
    r"""[.?!。！？।؟\n] (?:
        (?<=[.?!]) [.?!]*+ (?P<closers>["'”’)\]}*_]*+) (?P<space>\s*+)
      | (?<=\n) (?=[ #*]{0,8}\d{1,3}\.\**+\s)
      | (?<!\n) [”」』）]*+ \s*+
    )""",
    re.VERBOSE,
)
_LONGEST_ABBREVIATION = 12
_LAST_WORD = re.compile(r"(?<![\w.'’])[\w.]++\Z")
_LIST_NUMBER = re.compile(r"(?m:^)[ #*]{0,8}\d{1,3}\Z")
_DOTTED = re.compile(r"(?:[a-z]{1,2}\.)+[a-z]")
_TITLES = frozenset("mr mrs ms dr prof st gen sen rep gov lt col sgt capt rev mt vs e.g i.e".split())  # noqa: SIM905
_ABBREVIATIONS = frozenset(
    "inc ltd co corp bros jr sr ave ft jan feb aug sep sept oct nov dec calif fla".split()  # noqa: SIM905
)
# After an abbreviation or an initial, only such a word shows that a new sentence begins.
SENTENCE_OPENER = re.compile(
    r"(?:The|This|That|These|There|He|She|It|They|We|I|You|Our|Their|But|However|In|If|When|While)\b(?!\.)"
)
LETTER_OR_DIGIT = re.compile(r"[^\W_]")


def split_sentences(text: str) -> list[str]:
    """Return the trimmed sentences. A list's `2.` opens one, but a line break alone does not."""
    parts, start = [], 0
    for end in _END.finditer(text):
        if end["space"] is None or (end["space"] and _ends_sentence(text, end)):
            parts.append(text[start : end.end()])
            start = end.end()
    parts.append(text[start:])
    return _with_marks_joined(parts)


def _ends_sentence(text: str, end: re.Match[str]) -> bool:
    marks, following = text[end.start() : end.start("closers")], text[end.end() : end.end() + 1]
    if marks != ".":
        return marks[-1] != "." or not following.islower()
    window = max(0, end.start() - _LONGEST_ABBREVIATION)
    last_word = _LAST_WORD.search(text, window, end.start())
    word = last_word[0].lower() if last_word else ""
    if word.isdigit():
        return not following.islower() and not _LIST_NUMBER.search(text, window, end.start())
    if word in _TITLES:
        return False
    if len(word) == 1 or word in _ABBREVIATIONS or ("." in word and _DOTTED.fullmatch(word)):
        return "\n" in end["space"] or SENTENCE_OPENER.match(text, end.end()) is not None
    return word != "etc" or not following.islower()


def _with_marks_joined(parts: list[str]) -> list[str]:
    """Return the parts that hold a word, each with the marks or emoji that follow it on their own."""
    sentences: list[list[str]] = []
    for part in parts:
        if LETTER_OR_DIGIT.search(part):
            sentences.append([part])
        elif sentences:
            sentences[-1].append(part)
    return ["".join(sentence).strip() for sentence in sentences]
