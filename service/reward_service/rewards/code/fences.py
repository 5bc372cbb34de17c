"""Finds the program among a completion's Markdown fences, in linear time."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reward_service.rewards.code.usage_examples import Block
from reward_service.sandbox.languages import language_named

_MARK_TO_LINE_END = re.compile(r"(?P<mark>(?<!`)`{3,}+|(?<!~)~{3,}+)(?P<rest>[^`~\n]*+)(?=\n|\Z)")
_LABEL = re.compile(r"[ \t]*\{?\.?([A-Za-z][\w+#-]*)?")
_ONLY_CLOSING_TAGS = re.compile(r"(?:\s|</\w+>|<\|\w+\|>)*+")
_TRAILING_TAG = re.compile(r"</answer>\s*+\Z")
# No program passes a test without one of these, while sample output and formulas have none.
_DEFINITION_OR_IO = re.compile(
    r"\b(?:print|input|open|main|console\.log) ?\(|= ?lambda\b"
    r"|^[ \t]*+(?:def |class |import |from \S+ import|#include)",
    re.MULTILINE,
)
_OTHER_LANGUAGES = re.compile(
    r"(?:(?:ms |mono )?c#|csharp|kotlin|scala|ruby|php|perl|haskell|ocaml|swift|typescript|ts|lua|julia"
    r"|racket|d|dart|elixir|erlang|bash|sql|r|pascal|delphi|(?:python|pypy) ?2)[\d. ]*"
)
_PROMPTS = ("$ ", ">>> ")
# As in CommonMark, a mark indented this much further than its fence is part of the code.
_NESTED_INDENT = 4
# Telling an example means parsing it, so only this many are looked past.
_MOST_EXAMPLES = 64


class _Mark(NamedTuple):
    """A run of backticks or tildes, with what shares its line."""

    signs: str
    before: str
    rest: str
    start: int
    line_end: int

    @property
    def label(self) -> str:
        found = _LABEL.match(self.rest)
        return canonical_language(found[1] or "") if found else ""

    @property
    def starts_line(self) -> bool:
        return not self.before.strip()

    @property
    def indent(self) -> int:
        return len(self.before) - len(self.before.lstrip())

    @property
    def can_open(self) -> bool:
        if self.starts_line:
            return True
        # After prose, as in "Here it is: ```python", but not the end of an inline span.
        if self.signs[0] != "`" or "```" in self.before or len(self.rest.split()) > 1:
            return False
        return bool(self.label) or self.before.rstrip().endswith((":", ">"))


def canonical_language(label: str) -> str:
    """One name for each language: "Python3" is "python", and "C++" is "cpp"."""
    label = label.strip().lower()
    return language_named(label) or label


def is_programming_language(name: str) -> bool:
    """Return whether a canonical name is that of a programming language, one that we run or not."""
    return language_named(name) is not None or _OTHER_LANGUAGES.fullmatch(name) is not None


def last_program(text: str, language: str) -> str | None:
    return last_program_among(fences_in(text), canonical_language(language))


def last_program_among(fences: Iterable[tuple[str, str]], language: str) -> str | None:
    """Return the code of the last fence in this language that is no example of use, closed or left open.

    An unlabelled fence counts too, but displaces an earlier program only if it looks like code.
    """
    blocks: deque[str] = deque(maxlen=1 + _MOST_EXAMPLES)
    for label, code in fences:
        if code.strip() and (label == language or (not label and (not blocks or looks_like_code(code)))):
            blocks.append(code)
    program: Block | None = None
    for block in (Block(code, language) for code in blocks):
        if program is None or not block.is_example_of(program):
            program = block
    return program.code if program else None


def looks_like_code(code: str) -> bool:
    return not code.lstrip().startswith(_PROMPTS) and _DEFINITION_OR_IO.search(code) is not None


def fences_in(text: str) -> Iterator[tuple[str, str]]:
    """Yield each fence's label and code."""
    opener: _Mark | None = None
    # A misplaced closing mark, as in "print(x)```". It counts unless a proper one follows.
    sloppy_end: int | None = None
    for mark in _marks(text):
        if opener is None:
            opener, sloppy_end = (mark if mark.can_open else None), None
        elif mark.signs.startswith(opener.signs):
            if mark.starts_line and mark.indent < opener.indent + _NESTED_INDENT:
                starts_anew = bool(mark.label) and not mark.rest[0].isspace()
                end = sloppy_end if starts_anew and sloppy_end else mark.start
                yield opener.label, _code(text, opener, end)
                opener, sloppy_end = (mark if starts_anew else None), None
            elif sloppy_end is None and _ONLY_CLOSING_TAGS.fullmatch(mark.rest):
                sloppy_end = mark.start
    if opener is not None:
        yield opener.label, _TRAILING_TAG.sub("", _code(text, opener, sloppy_end or len(text)))


def _marks(text: str) -> Iterator[_Mark]:
    for found in _MARK_TO_LINE_END.finditer(text):
        before = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
        yield _Mark(found["mark"], before, found["rest"], found.start(), found.end())


def _code(text: str, opener: _Mark, end: int) -> str:
    code = text[opener.line_end + 1 : end].rstrip(" \t")
    if not opener.indent:
        return code
    # A fence inside a list item is indented as a whole.
    margin = opener.before[: opener.indent]
    lines = code.split("\n")
    if all(line.startswith(margin) or not line.strip() for line in lines):
        return "\n".join(line.removeprefix(margin) for line in lines)
    return code
