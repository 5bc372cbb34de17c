"""Reads tests that are pairs of an input and an output: for stdin, or for a call of one function."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from reward_service.rewards.code.formats.decoding import decoded, parse_value, stream_text
from reward_service.rewards.code.formats.unknown_keys import is_blank, refuse_unknown_tests
from reward_service.rewards.code.problem import BadTestsError, CallTest, StdinTest

_CALL_TYPES = ("function_call", "functional")
_CASE_KEYS = frozenset({"input", "output", "fn_name", "type", "testtype", "metadata", "explanation"})
_FIRST_DEFINITION = re.compile(r"^[ \t]*def (?!__)(\w+)", re.MULTILINE)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")


class Pair(NamedTuple):
    # None for stdin.
    function: str | None
    input: Any
    output: Any


def listed_pairs(cases: Sequence[Any], row: Mapping[str, Any]) -> list[Pair]:
    """Return the pairs of a list of objects, each with an `input` and an `output`."""
    pairs = []
    for case in cases:
        if not (isinstance(case, Mapping) and "input" in case and "output" in case):
            raise BadTestsError("each test needs an `input` and an `output`")
        refuse_unknown_tests(case, _CASE_KEYS)
        kind = case.get("type") or case.get("testtype")
        function = _function_name(case.get("fn_name") or (None if kind else row.get("fn_name")))
        if function is None and kind in _CALL_TYPES:
            function = _named_in(case.get("metadata")) or _function_of_row(row)
        pairs.append(Pair(function, case["input"], case["output"]))
    return pairs


def parallel_pairs(inputs: Any, outputs: Any, row: Mapping[str, Any]) -> list[Pair]:
    if not (isinstance(inputs, list) and isinstance(outputs, list) and len(inputs) == len(outputs)):
        raise BadTestsError("the inputs and the outputs must be lists of one length")
    function = _function_name(row.get("fn_name"))
    return [Pair(function, *pair) for pair in zip(inputs, outputs, strict=True)]


def tests_of(pairs: Sequence[Pair]) -> list[StdinTest] | list[CallTest]:
    if not any(pair.function for pair in pairs):
        tests = [StdinTest(stream_text(pair.input), stream_text(pair.output)) for pair in pairs]
        if not any(test.output.strip() for test in tests):
            raise BadTestsError("every expected output is empty, so a program that does nothing would pass")
        return tests
    # Nothing marks a wrapped result, but a dataset that wraps one wraps them all.
    wrapped = all(isinstance(pair.output, list) and len(pair.output) == 1 for pair in pairs)
    return [_call_test(pair, wrapped) for pair in pairs]


def _function_of_row(row: Mapping[str, Any]) -> str:
    if function := _named_in(row) or _named_in(row.get("metadata")):
        return function
    starter = row.get("starter_code")
    if isinstance(starter, str) and (found := _FIRST_DEFINITION.search(starter)):
        return found[1]
    raise BadTestsError("a function test needs `fn_name`, or `func_name` in `metadata`")


def _named_in(metadata: Any) -> str | None:
    metadata = None if is_blank(metadata) else decoded(metadata)
    if not isinstance(metadata, Mapping):
        return None
    return _function_name(metadata.get("func_name") or metadata.get("fn_name"))


def _function_name(name: Any) -> str | None:
    if not name or is_blank(name):
        return None
    if not (isinstance(name, str) and name.strip().isidentifier()):
        raise BadTestsError("the function's name is not a Python name")
    return name.strip()


def _call_test(pair: Pair, wrapped: bool) -> CallTest:
    function, given, expected = pair
    if function is None:
        raise BadTestsError("function tests and stdin tests are mixed")
    if isinstance(given, str):
        arguments = [parse_value(line) for line in given.split("\n") if line.strip()]
        expected = parse_value(expected) if isinstance(expected, str) else expected
    else:
        arguments = [
            _with_integer_keys(one) for one in (given if isinstance(given, list | tuple) else [given])
        ]
    return CallTest(function, arguments, (expected, expected[0]) if wrapped else (expected,))


def _with_integer_keys(argument: Any) -> Any:
    """Return the argument with the integer keys that JSON turned into strings."""
    if isinstance(argument, dict) and all(
        isinstance(key, str) and _INTEGER.fullmatch(key) for key in argument
    ):
        return {int(key): value for key, value in argument.items()}
    return argument
