"""Finds a completion's short answer with `accuracy`'s extractors, without the gold."""

import re
from typing import NamedTuple

from reward_service.rewards.instructions.sentences import SENTENCE_OPENER
from reward_service.rewards.math.extract import Answer, Kind, Shape, find_answer
from reward_service.rewards.math.limits import TooExpensiveError, budget
from reward_service.rewards.short_answer.lead_in import without_lead_in

# Whatever else follows an answer in its sentence may be a second guess, and is not cut off.
_REMARK = re.compile(r"\W*+(?:\Z|(?:because|since|as|which|who|whose|where|it|an?|the|is|was|has|had)\b)")
# A line that holds only a name or a number, right below a marked answer, goes on with a list.
_NAME_BELOW = re.compile(
    r"[ *,]*+\r?\n[-*• ]*+(\w[\w'-]*+(?: [A-Z\d][\w'-]*+){0,3})[ *,]*+\r?$", re.MULTILINE
)
# The extractors would end a sentence inside "St. Louis" or "George W. Bush", so that space is hidden.
_SPACE_IN_A_NAME = re.compile(
    rf"\. (?:(?<=\b[A-Z]\. )|(?<=\b[a-z]\. )(?=[a-z])|(?<=\b(?:St|Mt|Ft|vs)\. ))(?!{SENTENCE_OPENER.pattern})"
)
# The extractors take a short sentence such as "Let me think." for a bare answer. It is no second guess.
_PROSE = re.compile(r"[A-Z][\w']*+(?: [a-z']++){2,}")
_HELD_SPACE = "\u2060"
_YES_OR_NO = ("yes", "no", "true", "false")


class ShortAnswer(NamedTuple):
    text: str
    # What the text was cut from, which golds such as "Love Is Blind" and "St. Louis" need.
    uncut: tuple[str, ...] = ()
    # Other answers that the completion puts forward.
    rivals: tuple[str, ...] = ()
    # Its sentence, where nothing marks it: the answer may be the subject, as in "Paris is the capital".
    sentence: str = ""


def sole_tag(text: str) -> str | None:
    """Return what the closing answer tag holds, if nothing else in the text marks an answer."""
    before, _, rest = text.partition("<answer>")
    content, closed, after = rest.partition("</answer>")
    if not closed or after.strip() or "\\boxed" in text or "nswer" in before or "nswer" in content:
        return None
    return content.strip()


def extracted(text: str, kind: Kind, *, truncated: bool) -> Answer | None:
    """Return what the extractors find. Raises TooExpensiveError past `accuracy`'s limits."""
    try:
        with budget:
            return find_answer(text, Shape(kind), truncated=truncated)
    except (RecursionError, MemoryError):
        raise TooExpensiveError from None


def find_short_answer(text: str, *, truncated: bool) -> ShortAnswer | None:
    if "<finish>" in text:
        text = text.replace("<finish>", "<answer>").replace("</finish>", "</answer>")
    if (content := sole_tag(text)) is not None:
        return ShortAnswer(content) if content else None
    found = extracted(_SPACE_IN_A_NAME.sub("." + _HELD_SPACE, text), Kind.WORDS, truncated=truncated)
    line = "" if truncated or "\n" in text.strip() else text.strip()
    if found is None:
        return ShortAnswer(line) if line else None
    value, written, *rivals = (
        each.replace(_HELD_SPACE, " ") for each in (found.text, found.written, *found.rivals)
    )
    if found.extractor == "sentence":
        rivals = [each for each in rivals if not (_PROSE.fullmatch(each) and f"{each}." in text)]
    if found.extractor == "marker" and (listed := _NAME_BELOW.match(text.rpartition(value)[2])):
        rivals.append(listed[1])
    lead, is_cut_from_it, rest = written.rpartition(value)
    to_the_end = value + rest if is_cut_from_it else value
    answer = value if value.lower() in _YES_OR_NO or _REMARK.match(rest) else to_the_end
    if found.extractor != "sentence":
        return ShortAnswer(answer, (to_the_end, written, line), tuple(rivals))
    # The extractor cuts at any "is". Only a known lead-in may be skipped.
    stated, bare = without_lead_in(lead + answer)
    return ShortAnswer(bare, (stated, without_lead_in(written)[0], written, line), tuple(rivals), written)
