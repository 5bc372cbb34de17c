"""Which other values stand beside the chosen one as answers.

The choice is blind, so a hedge that slips through earns no more than one honest guess.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from reward_service.rewards.math.extract import wording
from reward_service.rewards.math.extract.candidates import Candidate
from reward_service.rewards.math.extract.spans import NO_NUMBER, first_sentence, lead_in, values_in
from reward_service.rewards.math.extract.statements import leading_value, stated_value
from reward_service.rewards.math.limits import CACHE_ENTRIES
from reward_service.rewards.math.parse.values import Kind

# So much text between two answers is work. Of a longer stretch, only the ends are read.
_WORK_CHARS = 80
_GAP_END_CHARS = 1000
_FEW_WORDS = 3
_LINK_CHARS = 24

_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"(?<![\\a-zA-Z])(?:[a-zA-Z]++|[^\W\d_])")
_DECLARES = re.compile(r"(?i)answers?(?: (?:is|are|\w+ be)\b|\**\s*[:\n])|答案")
_FOLLOWS = re.compile(r"(?i)=|\b(?:we (?:get|have|find|obtain)|that is)\b")
_SPECIAL_CASE = re.compile(r"(?i)\W*+(?:note\W++)?(?:(?:for|when) \W{0,3}[a-z] ?=|if\b|assuming\b|如果|若)")
_NEXT_PART = re.compile(
    r"[Pp]roblem \d|(?:[Ss]tep|[Pp]art) \(?\w\b|(?<![\w\\}])(?<!is )\((?:[b-e2-5]|ii)\)|第.问"
)
_NEW_PROBLEM = re.compile(r"(?:\n[ #*]*+(?:Question|Problem|Q)|Human|User)\**+:")
_UNKNOWN = re.compile(r"(?<![-+*/^\w])(?<![-+*/] )[a-z](?:_\S++)? ?=")
# These tell the items of a list apart, and name nothing.
_ENUMERATING = frozenset("and also while the one other another first second third last is".split())  # noqa: SIM905
# The 5 of "\boxed{4}, 5" and of "4 (5)".
_ADJACENT = re.compile(r"(?m)[ $*]*+[,(\n](?:[-*•] )?[ $]*+(-?\d+(?:\.\d+)?)[$)]*+(?:,(?!\d)|\.?$)")


def gap(text: str, earlier: Candidate, later: Candidate) -> str:
    """Return the text between two candidates, without the middle of a long one."""
    head = text[earlier.end : min(later.start, earlier.end + _GAP_END_CHARS)]
    return head + text[max(earlier.end + _GAP_END_CHARS, later.start - _GAP_END_CHARS) : later.start]


def is_aside(text: str, marked: Candidate, kind: Kind) -> bool:
    """Return whether a marker gives a special case, or says how the answer is formed: "it is m + n"."""
    is_recipe = kind is Kind.MATH and not (_DIGIT.search(marked.text) or NO_NUMBER.fullmatch(marked.text))
    return is_recipe or _SPECIAL_CASE.match(lead_in(text, marked.start)) is not None


def is_replaced(text: str, earlier: Candidate, later: Candidate, floor: int) -> bool:
    """Return whether the earlier was corrected, or was a step. `floor` is the end of the one before it."""
    between = gap(text, earlier, later)
    lead, later_lead = lead_in(text, earlier.start, floor), lead_in(text, later.start, earlier.end)
    if not between or wording.GUESS.search(later_lead[-40:]) or later_lead.strip().startswith("If "):
        return False
    is_same_problem = later.extractor != "sentence" and not _NEW_PROBLEM.search(between)
    if is_same_problem and (_is_step(text, earlier, later, lead, later_lead) or _NEXT_PART.search(between)):
        return True
    return is_corrected(text, earlier, later)


def is_corrected(text: str, earlier: Candidate, later: Candidate) -> bool:
    return wording.CORRECTION.search(gap(text, earlier, later)) is not None


def may_be_parts(text: str, earlier: Candidate, later: Candidate) -> bool:
    """Return False if the later only corrects the earlier. As parts, one completion would fit two golds."""
    return bool(_NEXT_PART.search(gap(text, earlier, later))) or not is_corrected(text, earlier, later)


def _is_step(text: str, earlier: Candidate, later: Candidate, lead: str, later_lead: str) -> bool:
    between = gap(text, earlier, later)
    is_work = len(between + earlier.written) > _WORK_CHARS
    concludes = not is_work and bool(wording.CONCLUSION.search(between) or _FOLLOWS.search(later_lead))
    if (earlier.extractor, later.extractor) == ("marker", "box"):
        # A completion may call a result "the answer" on the way. Its box must then be plainly stated.
        sentence = f"{later_lead}0{first_sentence(text[later.end : later.end + _WORK_CHARS])}"
        moves_on = is_work or (concludes and not _DECLARES.search(later_lead))
        return moves_on and stated_value(sentence, Kind.MATH) is not None
    if earlier.extractor != "box" or _DECLARES.search(lead):
        return False
    # A step has another name than the answer, or other words around it.
    frame, later_frame = _frame(lead, earlier), _frame(later_lead, later)
    # Two items of a list stand side by side, and so do two values of one unknown.
    goes_on_listing = not (is_work or wording.CONCLUSION.search(between))
    is_alike = frame == later_frame or (goes_on_listing and set(later_frame) <= _ENUMERATING.union(frame))
    named = later_lead + later.text
    if is_alike and (_UNKNOWN.search(named) if "=" in named else goes_on_listing):
        return False
    if "=" in lead + earlier.text or not frame:
        return is_work or (frame != later_frame and bool(frame or concludes))
    return frame != later_frame and len(_WORD.findall(between)) >= _FEW_WORDS


def _frame(lead: str, candidate: Candidate) -> list[str]:
    return _WORD.findall(lead.lower() + candidate.text.rpartition("=")[0])


def link_before(text: str, candidate: Candidate) -> re.Match[str] | None:
    """Return the "or" or "maybe" that stands right before the candidate, as a match in its line."""
    before = text[max(0, candidate.start - _WORK_CHARS) : candidate.start].rpartition("\n")[2]
    if not before.strip("$\\[( "):
        return None
    links = wording.GUESS.finditer(before, max(0, len(before) - _LINK_CHARS))
    return next((link for link in links if wording.NO_WORDS.match(before, link.end())), None)


def second_guesses(text: str, chosen: Candidate, kind: Kind) -> Iterator[str]:
    """Yield the unmarked values that "or" and its kin join to the chosen one: "3 or \\boxed{4}, maybe 5"."""
    if kind is not Kind.WORDS and (link := link_before(text, chosen)) and link["or"]:
        yield from (value.text for value in values_in(link.string[: link.start()], kind)[-1:])
    yield from _guesses_after(text[chosen.end : chosen.end + 2 * _WORK_CHARS], kind)


# Completions end in the same few ways.
@lru_cache(CACHE_ENTRIES)
def _guesses_after(after: str, kind: Kind) -> tuple[str, ...]:
    guesses = [adjacent[1]] if kind is Kind.MATH and (adjacent := _ADJACENT.match(after)) else []
    for link in wording.GUESS.finditer(after):
        passed = after[: link.start()]
        has_moved_on = len(_WORD.findall(passed)) > _FEW_WORDS or (
            kind is Kind.MATH and _DIGIT.search(passed)
        )
        value = leading_value(first_sentence(after[link.end() :].lstrip("}")), kind)
        # A plain "or" further on belongs to other talk, and "42 minutes, or 0.7 hours" only converts.
        if value and not (link["or"] and has_moved_on) and not _has_other_words(value.text, after, kind):
            guesses.append(value.text)
    return tuple(guesses)


def _has_other_words(guess: str, after: str, kind: Kind) -> bool:
    unit = wording.LABEL.match(after) if kind is Kind.MATH and guess[-1].isalpha() else None
    return guess.split()[1:2] != unit[1].split()[:1] if unit else kind is Kind.WORDS and " " in guess
