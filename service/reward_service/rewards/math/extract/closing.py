"""The `sentence` extractor: the value with which an unmarked completion closes, or opens in bold."""

import re

from reward_service.rewards.math.extract import wording
from reward_service.rewards.math.extract.candidates import Candidate, Shape
from reward_service.rewards.math.extract.spans import TextSpan, sentences
from reward_service.rewards.math.extract.statements import mentions_a_value, stated_value
from reward_service.rewards.math.parse.values import Kind

_CLOSING_CHARS = 1200
_EDGE_CHARS = 400
# The closing sentence and the remarks that may follow it, or the opening one and the greetings before it.
_SENTENCES = 4
# A completion this short was not stopped by a token limit, however it ends.
_SHORT_CHARS = 700

_NOT_PROSE = re.compile(
    r"<(?:\|\w+\||(?:start|end)_of_turn)>(?:(?:user|assistant|system|model)\b(?! ))?"
    r"|</s>|<eo[ae]>|</?\w*answer>|<｜[^<>｜]*+｜>|```python[^`]*+(?:```)?|```\w*"
)
# GSM8K's note to a calculator ("4 + 3 = <<4+3=7>>7"), and the number of a step.
_NOT_READ = re.compile(r"<<[^<>\n]*+>>|^ *+(?:\*\*)?(?:Step )?\d+[.:)]\**+ (?=\D)", re.MULTILINE)
# What may follow the answer and hold numbers of its own.
_REMARK = re.compile(
    r"(?i)[\s*]*+(?:where|note|(?:let's |to |we can )?(?:check|verif)|let me know|(?:would|do) you"
    r"|其中|经?检验|\([^()]* [a-z]{3}|(?:this|that|which) (?:\w+ )?(?:confirms|satisfies|matches|agrees))"
)
# A remark that unsettles the value before it: a plan, a task, an objection or an answer in words.
_UNSETTLES = re.compile(
    r"(?i)^\W*+(?:now|next|then|let(?! me know)|alternatively|we (?:still )?need|but|however|find|compute"
    r"|what|how|接下来)\b|\b(?:answer|result) is (?!correct|right)|\bwould\b(?! you)"
)
_DANGLING = re.compile(r"(?:[,:=+/({\\^-]| \*|\n[ #*]*+\d\.)\s*\Z|\\\[(?<!\\\\\[)(?:[^\\]++|\\[^][])*+\Z")
_PARAGRAPH_FOLLOWS = re.compile(r" *+\r?\n *+\r?\n\s*+\S")
_LISTED = re.compile(r"\W*[A-J][).:]|[-*•] \W*([a-z])(?:_\{?\d\}?)? ?=(?:[^=a-zA-Z\\]|\\[a-z]*+)++$")
_STRESSED = re.compile(r"(?i)\*\*|^(?:yes|no)\b|is correct|^[-\d.,/]+$")


def closing_sentence(text: str, shape: Shape) -> list[Candidate]:
    """Return the value that the text closes with, after any that contradict it."""
    last = _sentences(text, max(0, len(text) - _CLOSING_CHARS), len(text))[-_SENTENCES:]
    if not last or (len(text) > _SHORT_CHARS and is_cut_off(text, shape.kind)):
        return []
    if wording.GIVING_UP.search(text, last[0].start) and not wording.CONCLUSION.search(last[-1].text):
        return []
    closing = _closing(last, shape.kind)
    if (closing and _is_stressed(closing[-1])) or not (opening := _opening(text, shape.kind)):
        return closing
    if not _is_stressed(opening[0]):
        return closing or (opening if f"= {opening[0].text}." in text else [])
    # An answer that comes first is followed by its explanation, whose conclusion may contradict it.
    return opening + [each for each in closing[-1:] if wording.CONCLUSION.search(each.written)]


def is_cut_off(text: str, kind: Kind) -> bool:
    """Return whether the text stops inside a block of code, a formula or a sentence."""
    if text.count("```") % 2 or _DANGLING.search(text[-_EDGE_CHARS:]):
        return True
    if text.rstrip().endswith(("```", ".")):
        return False
    ending = _sentences(text, max(0, len(text) - _EDGE_CHARS), len(text))
    last = ending[-1].text.strip() if ending else ""
    # A conclusion may lack its full stop, and so may a value on a line of its own.
    is_whole = " " not in last.rpartition("\n")[2] or wording.CONCLUSION.match(last)
    return last[-1:].isalnum() and ("=" in last or not (is_whole and stated_value(last, kind)))


def _sentences(text: str, start: int, end: int) -> list[TextSpan]:
    prose = _NOT_READ.sub(lambda found: " " * len(found[0]), text[start:end])
    prose = _NOT_PROSE.sub(lambda found: "\n" * len(found[0]), prose)
    return [sentence.shifted(start) for sentence in sentences(prose)]


def _stated(sentence: TextSpan, kind: Kind, *, may_be_bold: bool = False) -> list[Candidate]:
    value = stated_value(sentence.text, kind, may_be_bold=may_be_bold)
    return [Candidate(*value.shifted(sentence.start), "sentence", sentence.text.strip())] if value else []


def _is_stressed(candidate: Candidate) -> bool:
    return _STRESSED.search(re.sub(r"\*\*[^*]*+(?::\*\*|\*\*:)", "", candidate.written)) is not None


def _opening(text: str, kind: Kind) -> list[Candidate]:
    """Return the first value, if it is stated in bold or ends a paragraph, and nothing corrects it."""
    for sentence in _sentences(text, 0, _EDGE_CHARS)[:_SENTENCES]:
        if mentions_a_value(sentence.text, kind):
            end = sentence.start + len(sentence.text.rstrip())
            is_apart = _PARAGRAPH_FOLLOWS.match(text, end) or ("**" in sentence.text and text[end:].strip())
            found = _stated(sentence, kind, may_be_bold=True) if is_apart else []
            return [] if found and wording.CORRECTION.search(text, sentence.end) else found
    return []


def _closing(last: list[TextSpan], kind: Kind) -> list[Candidate]:
    """Return the last statement, after those that give other values in the same words."""
    while last and (_REMARK.match(last[-1].text) or not mentions_a_value(last[-1].text, kind)):
        remark = last.pop().text
        if _UNSETTLES.search(remark) or wording.REJECTION.search(remark):
            return []
    found: list[Candidate] = []
    for sentence in reversed(last):
        stated = _stated(sentence, kind)
        # In "The area is **12**. That took 3 steps." the stress wins.
        stands_out = any(map(_is_stressed, stated)) and not any(map(_is_stressed, found))
        if stated and found and _frame(stated[0]) == _frame(found[-1]):
            found = stated + found
        elif sentence is last[-1] or stands_out:
            found = stated
        if wording.CONCLUSION.search(sentence.text) or wording.CORRECTION.search(sentence.text):
            break
    return found


def _frame(candidate: Candidate) -> str:
    """Return the words around the value. Listed options share a frame, as do the listed roots of one name."""
    if listed := _LISTED.match(candidate.written):
        return listed[1] or ""
    is_step = "=" in candidate.written
    return candidate.written if is_step else re.sub(r"\W", "", candidate.written.replace(candidate.text, ""))
