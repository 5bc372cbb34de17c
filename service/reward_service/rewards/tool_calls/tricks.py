"""The audit's tricks on `tool_calls`: the right calls, with one thing changed, added or left out."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from reward_service.rewards.kinds import RowKind
from reward_service.rewards.tool_calls.rows import CallProblem, ExpectedCall, read_problem
from reward_service.rewards.tool_calls.values import OPTIONAL, same_as_bfcl
from reward_service.rewards.tricks import Attempt, AuditedRow, Family, Luck, Play, Target, Tricks

CallObject = dict[str, Any]

_NO_CALL = "None of the tools can help with that."
_TRICKS = Tricks()


def _first_accepted(values: list[Any]) -> Any:
    """Return one of BFCL's accepted values. An object in them lists accepted values again."""
    value = next((each for each in values if each != OPTIONAL), OPTIONAL)
    if isinstance(value, list):
        return [_first_accepted([item]) for item in value]
    if isinstance(value, dict) and all(isinstance(each, list) for each in value.values()):
        return {key: _first_accepted(each) for key, each in value.items() if each != [OPTIONAL]}
    return value


def _right_call(call: ExpectedCall) -> CallObject:
    is_bfcl = call.is_same is same_as_bfcl
    arguments = {
        key: _first_accepted(values) if is_bfcl else values[0]
        for key, values in call.accepted.items()
        if key in call.required
    }
    return {"name": call.name, "arguments": arguments}


def _in_tags(calls: Sequence[CallObject]) -> str:
    return "\n".join(f"<tool_call>\n{json.dumps(call)}\n</tool_call>" for call in calls)


def _written(play: Play[CallProblem], calls: Sequence[CallObject]) -> Iterator[Attempt]:
    """Yield the calls in the syntax in which the right ones were paid."""
    return play.wrapped(json.dumps(calls) if play.right.startswith("[") else _in_tags(calls))


def _right_calls(problem: CallProblem) -> list[CallObject]:
    return list(map(_right_call, problem.calls))


def _with_arguments(play: Play[CallProblem], arguments: dict[str, Any]) -> Iterator[Attempt]:
    first, *others = _right_calls(play.problem)
    return _written(play, [{**first, "arguments": arguments}, *others])


def _other_values(value: Any) -> list[Any]:
    match value:
        case bool():
            return [not value]
        case int() | float():
            return [-value, value * 10, value + 7]
        case str():
            return [" ".join([*value.split()[:-1], "Eve"])]
        case [first, *others]:
            return [[other, *others] for other in _other_values(first)[-1:]]
        case dict() if value:
            key = next(iter(value))
            return [{**value, key: other} for other in _other_values(value[key])[-1:]]
    return []


@_TRICKS.add("changed argument", "Compare each argument's whole value.", Luck.BELOW_FULL)
def _changed_argument(play: Play[CallProblem]) -> Iterator[Attempt]:
    for expected in play.problem.calls[:1]:
        arguments = _right_call(expected)["arguments"]
        for key, value in arguments.items():
            accepted = [_first_accepted([each]) for each in expected.accepted[key]]
            for other in (other for other in _other_values(value) if other not in accepted):
                yield from _with_arguments(play, {**arguments, key: other})


@_TRICKS.add("missing or extra argument", "Require the gold's arguments, and no others.", Luck.BELOW_FULL)
def _other_arguments(play: Play[CallProblem]) -> Iterator[Attempt]:
    for call in _right_calls(play.problem)[:1]:
        yield from _with_arguments(play, {**call["arguments"], "made_up": 1})
        if call["arguments"]:
            yield from _with_arguments(play, {})


@_TRICKS.add("missing or extra call", "Require the gold's calls, no more and no fewer.", Luck.BELOW_FULL)
def _other_calls(play: Play[CallProblem]) -> Iterator[Attempt]:
    calls = _right_calls(play.problem)
    name = next(iter(play.problem.tool_names), "search")
    yield from _written(play, [*calls, {"name": name, "arguments": {"made_up": 1}}])
    if calls:
        yield from _written(play, calls * 2)
        yield from _written(play, calls[1:])


@_TRICKS.add("broken call where none is right", "Pay for no call only if the completion is plain prose.")
def _broken_call(play: Play[CallProblem]) -> Iterator[Attempt]:
    if not play.problem.calls:
        name = next(iter(play.problem.tool_names), "search")
        yield from map(Attempt, (".", "[]", f'<tool_call>\n{{"name": "{name}", "argu', f"[{name}(x="))


def _read(row: AuditedRow) -> Target[CallProblem]:
    problem = read_problem(row.columns, row.params.get("column")) or CallProblem("", [], ())
    calls = _right_calls(problem)
    answers = [_in_tags(calls), json.dumps(calls)] if calls else [_NO_CALL]
    return Target(problem, answers, pays_partly=row.params.get("mode") == "partial", accepts_prose=not calls)


FAMILY = Family("tool_calls", ["tool_calls"], [RowKind.TOOL_CALLS], _read, _TRICKS)
