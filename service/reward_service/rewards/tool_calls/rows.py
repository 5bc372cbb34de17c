"""Reads the expected calls and the tools of a row, in BFCL's, xLAM's, NeMo Gym's and ToolRL's spellings."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from reward_service.core.calls import ToolCall, call_of
from reward_service.core.columns import column_value, is_missing
from reward_service.core.completion import Completion
from reward_service.core.errors import BadReferenceError
from reward_service.core.literals import read_value
from reward_service.rewards.tool_calls.values import OPTIONAL, ValueTest, same, same_as_action, same_as_bfcl

# These hold other kinds of gold just as well.
_SHARED_COLUMNS = ("answers", "ground_truth", "reward_model.ground_truth", "label")
COLUMNS = ("expected_action", "expected_answers", *_SHARED_COLUMNS)
TOOL_COLUMNS = ("function", "tools", "responses_create_params.tools", "extra_info.tools", "metadata.tools")
# Each call is tried against each, so this bounds the time.
MAX_CALLS = 256

_ACTIONS = ("function_call", "function_call_batch", "message")
_CALLS_IN_TEXT = re.compile(
    r"""\s*+(?:<think>.*?</think>\s*+)?+(?:<tool_call>|<response>)"""
    r"""|\s*+\[\s*+\{\s*+["'](?!inputs?\b)[\w.-]++["']:\s*+\{|\s*+[\[{].{0,200}?["']arguments["']:""",
    re.DOTALL,
)

Schema = Mapping[str, Any]


class ExpectedCall(NamedTuple):
    name: str
    # By argument, the values that are right.
    accepted: Mapping[str, list[Any]]
    required: frozenset[str]
    # By argument, the tool's schema for it.
    schemas: Mapping[str, Any]
    is_same: ValueTest


class CallProblem(NamedTuple):
    column: str
    calls: list[ExpectedCall]
    tool_names: tuple[str, ...]


def has_calls(columns: Mapping[str, Any]) -> bool:
    """Return whether a row's gold has the shape of tool calls."""
    golds = [gold for name in COLUMNS if (gold := column_value(columns, name)) is not None]
    if any(map(_looks_like_calls, golds)):
        return True
    return any(gold in ([], "[]") for gold in golds) and bool(_tools_cell(columns))


def _looks_like_calls(gold: Any) -> bool:
    if isinstance(gold, str):
        return _CALLS_IN_TEXT.match(gold) is not None
    first = gold[0] if isinstance(gold, list) and gold else gold
    if not isinstance(first, dict):
        return False
    if first.get("type") in _ACTIONS or isinstance(first.get("function"), dict):
        return True
    return _names_its_tool(first) or (first is not gold and _bfcl_call(first) is not None)


def read_problem(columns: Mapping[str, Any], column: str | None) -> CallProblem | None:
    """Return the row's problem, or None if it has no gold, or one of another kind."""
    names = (column,) if column else COLUMNS
    cells = [(name, gold) for name in names if not is_missing(gold := column_value(columns, name))]
    if not cells:
        return None
    name, gold = cells[0]
    if len(cells) > 1:
        name, gold = next((cell for cell in cells if _looks_like_calls(cell[1])), cells[0])
    tools = _tools(columns)
    try:
        items = _gold_items(gold)
        if len(items) > MAX_CALLS:
            raise ValueError(f"it has over {MAX_CALLS} calls")
        return CallProblem(name, [_expected(item, tools) for item in items], tuple(tools))
    except ValueError as error:
        if not column and name in _SHARED_COLUMNS and not tools and not _looks_like_calls(gold):
            return None
        raise BadReferenceError(f"The expected calls cannot be read: {error}.", column=name) from None


def _gold_items(gold: Any) -> list[Any]:
    """Return one ToolCall or object for each call."""
    if isinstance(gold, str):
        try:
            decoded = read_value(gold)
        except ValueError:
            return _written_calls(gold)
        gold = decoded
    if isinstance(gold, dict):
        if gold.get("type") == "message":
            return []
        gold = gold.get("calls") or gold.get("tool_calls") or [gold]
    if not isinstance(gold, list):
        raise ValueError("it is neither a call nor a list of calls")
    return [each for item in gold for each in (_gold_items(item) if isinstance(item, str) else [item])]


def _written_calls(gold: str) -> list[ToolCall]:
    """Return the calls of a gold that is written as a model would write it."""
    completion = Completion(gold)
    calls = completion.tool_calls
    if not calls and "<response>" not in completion.final_text:
        raise ValueError("the text holds no call; write [] where none is right")
    return calls


def _names_its_tool(item: Mapping[str, Any]) -> bool:
    return isinstance(item.get("name"), str) and ("arguments" in item or "parameters" in item)


def _bfcl_call(item: Any) -> tuple[str, dict[str, list[Any]]] | None:
    """Return the name and accepted values, less the nulls that Parquet adds for other rows' keys."""
    if not isinstance(item, dict):
        return None
    named = [pair for pair in item.items() if pair[1] is not None]
    if len(named) != 1 or not isinstance(named[0][1], dict):
        return None
    accepted = {key: values for key, values in named[0][1].items() if values is not None}
    return (named[0][0], accepted) if all(type(values) is list for values in accepted.values()) else None


def _expected(item: Any, tools: Mapping[str, Schema]) -> ExpectedCall:
    if bfcl := _bfcl_call(item):
        name, accepted = bfcl
        schemas, needed = _arguments_of(tools.get(name))
        for key, values in accepted.items():
            if not values:
                raise ValueError(f'no value of "{key}" is accepted')
        required = [key for key, values in accepted.items() if OPTIONAL not in values or key in needed]
        return ExpectedCall(name, accepted, frozenset(required), schemas, same_as_bfcl)
    name, arguments = item if isinstance(item, ToolCall) else call_of(item)
    if arguments is None:
        raise ValueError("a call lacks a name, or its arguments are not an object")
    schemas, _ = _arguments_of(tools.get(name))
    # To pass an argument's default is to make the same call.
    accepted = {
        key: [schema["default"]]
        for key, schema in schemas.items()
        if type(schema) is dict and "default" in schema
    }
    accepted |= {key: [value] for key, value in arguments.items()}
    required = [key for key, value in arguments.items() if value is not None]
    is_action = isinstance(item, dict) and item.get("type") == "function_call"
    return ExpectedCall(name, accepted, frozenset(required), schemas, same_as_action if is_action else same)


def _arguments_of(parameters: Any) -> tuple[Mapping[str, Any], list[Any]]:
    """Return each argument's schema, and the names of those required."""
    if not isinstance(parameters, dict):
        return {}, []
    properties, required = parameters.get("properties"), parameters.get("required")
    # xLAM lists the arguments with no object round them.
    return properties if isinstance(properties, dict) else parameters, required if type(
        required
    ) is list else []


def _tools_cell(columns: Mapping[str, Any]) -> Any:
    return next(filter(None, (column_value(columns, name) for name in TOOL_COLUMNS)), None)


def _tools(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Return each tool's parameters, by its name."""
    cell = _tools_cell(columns)
    if is_missing(cell):
        return {}
    try:
        listed = read_value(cell) if isinstance(cell, str) else cell
        listed = listed if isinstance(listed, list) else [listed]
        tools = [read_value(tool) if isinstance(tool, str) else tool for tool in listed]
        functions = [tool.get("function") or tool for tool in tools]
        return {
            str(function["name"]): function.get("parameters") or function.get("input_schema")
            for function in functions
            if "name" in function
        }
    except (ValueError, AttributeError, TypeError):
        raise BadReferenceError("The tools cannot be read: they should be a list of objects.") from None
