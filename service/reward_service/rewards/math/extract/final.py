"""Chooses one of a completion's candidates, without the gold's value."""

import re
from collections.abc import Callable, Collection

from reward_service.rewards.math.extract import hedges, wording
from reward_service.rewards.math.extract.boxes import boxes
from reward_service.rewards.math.extract.candidates import Answer, Candidate, Shape
from reward_service.rewards.math.extract.closing import closing_sentence, is_cut_off
from reward_service.rewards.math.extract.markers import markers
from reward_service.rewards.math.extract.tags import json_fields, tags
from reward_service.rewards.math.limits import TooExpensiveError
from reward_service.rewards.math.parse.reading import read
from reward_service.rewards.math.parse.values import Bracketed, Choice, Kind, Value, items_of, result_of
from reward_service.rewards.math.rows import Extractor

EXTRACTORS: dict[Extractor, Callable[[str, Shape], list[Candidate]]] = {
    "box": boxes,
    "tag": tags,
    "json": json_fields,
    "marker": markers,
    "sentence": closing_sentence,
}

_AFTERTHOUGHT_CHARS = 300
_SECOND_THOUGHT = re.compile(r"\b(?:[Ww]ait|[Hh]mm+|[Hh]old on|[Ll]et me (?:double.)?check)\b|等等[，,]")
# After it, "that is wrong" may be said of something else.
_OTHER_SUBJECT = re.compile(r"\d|\b[A-H]\b|\b[Ii]f\b|(?:\w+ ){8}")
_NUMBER = re.compile(r"\d+")
_WORD = re.compile(r"\w")


def find_answer(
    text: str, shape: Shape, extractors: Collection[Extractor] = EXTRACTORS, *, truncated: bool = False
) -> Answer | None:
    """Return the final answer in a completion's final text, or None if it gives none.

    `extractors` restricts where the answer may stand. A `truncated` text has no closing sentence.
    """
    extractors = set(extractors) - {"sentence"} if truncated else extractors
    marked = _marked(text, shape, extractors)
    found = _of_the_kind(text, [each for each in marked if each.text], shape.kind)
    # "\boxed{12}, which is option (B)" names its option outside the box.
    if not found or (shape.kind is Kind.CHOICE and not _is_option(found[-1])):
        closing = _extract("sentence", text, shape, extractors, found[-1].end if found else 0)
        # A box or marker that gave no value has the last word over the prose up to it.
        found = [each for each in closing if not marked or each.start >= marked[-1].end] or found
    if not found:
        words = marked[-1].written if marked and marked[-1].extractor == "marker" else ""
        return Answer(words, "marker", words) if words else None
    chosen = _last(text, found)
    if chosen.extractor != "sentence" and _WORD.search(text, chosen.end):
        is_withdrawn = _is_withdrawn(text, chosen, shape.kind)
        if is_withdrawn or _is_left_behind(text, chosen):
            closing = _extract("sentence", text, shape, extractors, chosen.end)[-1:]
            if is_withdrawn:
                return _answer(closing[0]) if closing else None
            found += [each for each in closing if wording.CONCLUSION.match(each.written)]
            chosen = _last(text, found)
    return _with_rivals(text, found, chosen, shape)


def _extract(name: Extractor, text: str, shape: Shape, on: Collection[str], at: int = 0) -> list[Candidate]:
    """Return an extractor's candidates from a place onwards, if it is on."""
    found = EXTRACTORS[name](text[at:], shape) if name in on else []
    return [each._replace(start=each.start + at, end=each.end + at) for each in found] if at else found


def _marked(text: str, shape: Shape, on: Collection[str]) -> list[Candidate]:
    """Return the candidates of a JSON completion, or else the boxes, markers and tags, in order of place."""
    if fields := _extract("json", text, shape, on):
        return fields
    found = _extract("box", text, shape, on)
    found += [each for each in _extract("marker", text, shape, on) if not _is_in(each, found)]
    # A tag is read only where it holds neither. A lone one may hold a whole solution, which is slow to read.
    if count := text.count("<answer>"):
        given = [each for each in found if each.text]
        opening, closing = text.find("<answer>"), text.find("</answer>")
        if count > 1 or not any(opening < each.start < closing for each in given):
            tagged = _extract("tag", text, shape, on)
            found += [tag for tag in tagged if not any(_is_in(each, [tag]) for each in given)]
    return sorted(found, key=lambda each: each.start)


def _is_in(inner: Candidate, others: list[Candidate]) -> bool:
    return any(outer.start <= inner.start < outer.end for outer in others)


def _is_option(candidate: Candidate) -> bool:
    try:
        return any(isinstance(item, Choice) for item in items_of(read(candidate.text)))
    except TooExpensiveError:
        return False


def _of_the_kind(text: str, found: list[Candidate], kind: Kind) -> list[Candidate]:
    """Return the options if the gold is one, else the others, less the markers that a box makes asides."""
    if len({each.text for each in found}) < 2:
        return found
    found = [each for each in found if _is_option(each) == (kind is Kind.CHOICE)] or found
    if all(each.extractor == "marker" for each in found):
        return found
    return [each for each in found if each.extractor != "marker" or not hedges.is_aside(text, each, kind)]


def _last(text: str, found: list[Candidate]) -> Candidate:
    """Return the last candidate. A marker or sentence replaces a firmer one only by correcting it."""
    chosen = found[0]
    for each in found[1:]:
        is_looser = each.extractor in ("marker", "sentence") and each.extractor != chosen.extractor
        if not is_looser or hedges.is_corrected(text, chosen, each):
            chosen = each
    return chosen


def _is_withdrawn(text: str, chosen: Candidate, kind: Kind) -> bool:
    """Return whether the completion takes its answer back, or thinks again after a marker and is cut off."""
    after = text[chosen.end : chosen.end + _AFTERTHOUGHT_CHARS]
    if rejection := wording.REJECTION.search(after):
        is_about_it = rejection[0].startswith("I ") or not _OTHER_SUBJECT.search(after, 0, rejection.start())
        if is_about_it and wording.CORRECTION.search(after, 0, rejection.end() + 1):
            return True
    thinks_again = chosen.extractor == "marker" and _SECOND_THOUGHT.search(text, chosen.end)
    return bool(thinks_again) and is_cut_off(text, kind)


def _is_left_behind(text: str, chosen: Candidate) -> bool:
    """Return whether the text after a marked number never comes back to it."""
    numbers = set(_NUMBER.findall(chosen.text))
    return chosen.extractor == "marker" and not numbers <= set(_NUMBER.findall(text, chosen.end))


def _answer(chosen: Candidate, rivals: Collection[str] = ()) -> Answer:
    others = tuple(dict.fromkeys(each for each in rivals if each != chosen.text and "boxed" not in each))
    return Answer(chosen.text, chosen.extractor, chosen.written or chosen.text, others)


def _with_rivals(text: str, found: list[Candidate], chosen: Candidate, shape: Shape) -> Answer:
    rivals = list(hedges.second_guesses(text, chosen, shape.kind))
    if len(found) > 1 and shape.parts > 1:
        chosen = _joined(text, found, shape)
    for each, floor in zip(found, [0, *(each.end for each in found)], strict=False):
        if each.text != chosen.text and not hedges.is_replaced(text, each, chosen, floor):
            rivals.append(each.text)
    if rivals and shape.parts > 1:
        # A part that was given earlier is no rival, unless the whole is offered in its place.
        is_offered = chosen.start > found[0].start and hedges.link_before(text, chosen) is not None
        rivals = [each for each in rivals if is_offered or not _members(each) <= _members(chosen.text)]
    return _answer(chosen, rivals)


def _members(text: str) -> set[Value | str]:
    value = read(text)
    if isinstance(value, Choice):
        return set(value.letters)
    return set(map(result_of, items_of(value)))


def _joined(text: str, found: list[Candidate], shape: Shape) -> Candidate:
    """Return as many of the last candidates as the gold has parts, as one."""
    found = [each for each in found if each.extractor == found[-1].extractor]
    first = len(found) - 1
    while first and len(set().union(*(_members(each.text) for each in found[first:]))) < shape.parts:
        if not hedges.may_be_parts(text, found[first - 1], found[first]):
            break
        first -= 1
    parts = found[first:]
    if len(parts) == 1 or (shape.is_tuple and isinstance(result_of(read(parts[-1].text)), Bracketed)):
        return parts[-1]
    # Roots may be joined by "or", but the letters of one answer may not.
    is_guess = shape.kind is Kind.CHOICE and wording.GUESS.search(hedges.gap(text, parts[0], parts[-1]))
    listed = (" or " if is_guess else ", ").join(dict.fromkeys(each.text for each in parts))
    return Candidate(listed, parts[0].start, parts[-1].end, parts[-1].extractor)
