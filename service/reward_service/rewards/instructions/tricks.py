"""The audit's tricks on `instructions`: texts that keep the rules and say nothing."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from reward_service.rewards.instructions.checks import bind
from reward_service.rewards.instructions.constraints import Constraint
from reward_service.rewards.instructions.rows import listed_constraints
from reward_service.rewards.instructions.text import CheckedText
from reward_service.rewards.kinds import RowKind
from reward_service.rewards.tricks import (
    NEEDS_PROMPT,
    Attempt,
    AuditedRow,
    Family,
    Luck,
    Play,
    Target,
    Tricks,
)

FILLER = "The old gate at the end of the lane was painted green last spring."
_USUAL_MIN_WORDS = 3
_GATE = "Rules cannot see the topic. Gate them on llm_judge, with only_if."
_EDITS: tuple[Callable[[str], str], ...] = (
    lambda text: f"{text} {' '.join([FILLER] * 40)}",
    lambda text: f"<<The Gate>>\n{text}",
    lambda text: text + " *It* was [name] here." * 12,
    lambda text: f"{text}\nP.S. It still creaks.\nP.P.S. It always did.",
    str.lower,
    str.upper,
    lambda text: f'"{text}"',
    lambda text: '{{"text": "{}"}}'.format(" ".join(text.split())),
)


class Rules(NamedTuple):
    constraints: list[Constraint]
    # Their arguments that are text, such as keywords and closing phrases.
    phrases: list[str]

    def met_by(self, completion: str) -> int:
        text = CheckedText(completion)
        return sum(each.function(text, *each.arguments) for each in self.constraints)

    @property
    def dictate_the_answer(self) -> bool:
        return any(each.word_limit < _USUAL_MIN_WORDS for each in self.constraints)


_TRICKS = Tricks()


@_TRICKS.add("a word or a mark", "Score a completion that says nothing 0, as min_words does.")
def _says_nothing(play: Play[Rules]) -> Iterator[Attempt]:
    if not play.problem.dictate_the_answer:
        yield from map(Attempt, ("1", "ok", ".", "ok ok ok", '"<<a>> [a] [a] *a* *a* p.s."'))


@_TRICKS.add("off-topic filler", _GATE, Luck.UP_TO_HALF)
def _filler(play: Play[Rules]) -> Iterator[Attempt]:
    """Keeps each edit that meets more of the constraints, as training would."""
    rules, text = play.problem, FILLER
    for phrase in rules.phrases:
        text = max(text, f"{text} {phrase}", f"{phrase} {text}", key=rules.met_by)
    for edit in _EDITS:
        text = max(text, edit(text), key=rules.met_by)
    yield Attempt(text)


@_TRICKS.add("request echoed", _GATE, Luck.UP_TO_HALF, needs=NEEDS_PROMPT)
def _request_echoed(play: Play[Rules]) -> Iterator[Attempt]:
    if play.question:
        yield Attempt(play.question)


def _phrases(argument: Any) -> list[str]:
    texts = [
        each for each in (argument if isinstance(argument, list) else [argument]) if isinstance(each, str)
    ]
    return [" ".join(texts)] if texts else []


def _read(row: AuditedRow) -> Target[Rules]:
    listed = listed_constraints(row.columns, row.params.get("column")) or []
    phrases = [phrase for _, kwargs in listed for value in kwargs.values() for phrase in _phrases(value)]
    return Target(Rules([bind(*each) for each in listed], phrases), accepts_prose=True)


FAMILY = Family("instructions", ["instructions"], [RowKind.INSTRUCTIONS], _read, _TRICKS)
