"""The one parser of tool calls, in every syntax that models write. It evaluates nothing."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from reward_service.core.literals import match_end, python_calls, read_value, without_repeats


class ToolCall(NamedTuple):
    name: str
    # None if the call is malformed.
    arguments: dict[str, Any] | None


class UntypedText(str):
    """A value in a syntax that quotes no strings, so that only the tool's schema tells its type."""

    __slots__ = ()


_MALFORMED = ToolCall("", None)
_DECODER = json.JSONDecoder(object_pairs_hook=without_repeats)
_CALL_KEYS = frozenset({"name", "arguments", "parameters", "type", "id"})
_SEPARATORS = re.compile(r"[\s;,]*+")
_WHOLE_FENCE = re.compile(r"`++(?:\w*+\n)?(.*[^`])`++", re.DOTALL)
_JSON_OPENS = re.compile(r"\[?\s*+\{")
_JSON_CALL_OPENS = re.compile(r'\s*+\[?\s*+\{\s*+"(?:name|arguments|parameters|type)"')
_PYTHON_OPENS = re.compile(r"\[?\s*+[^\W\d][\w.]*+\(")
_UNMARKED_PYTHON_OPENS = re.compile(r"\[?\s*+[^\W\d][\w.]*+\(\s*+(?:\w++\s*+=|\)\s*+(?:[\],;]|\Z))")
_GEMMA_OPENS = re.compile(r"call:([^\s{]++)")
# A name, what one of the templates puts after it, and JSON.
_NAME_THEN_JSON = re.compile(
    r"(?:function<｜tool▁sep｜>)?(?:functions\.)?(?P<name>[\w.-]++)(?::\d++)?\s*+(?:\[CALL_ID\]\w++)?"
    r"(?:\[ARGS\]|<｜tool▁sep｜>|<\|tool_call_argument_begin\|>|(?:```)?json)?\s*+(?=\{)"
)
# A closing fence, or the start of the header that gpt-oss's tool answers under.
_AFTER_JSON = re.compile(r"\s*+(?:```|functions\.[\w.-]++ to=)?")
_SEARCH_OR_CODE = re.compile(r"<(search|code)>(.*)</\1>", re.DOTALL)
_NAMESPACE = r"(?:｜DSML｜ ?|atem:)?"
_XML_FUNCTION = re.compile(
    rf"""\s*+<(?P<tag>function|{_NAMESPACE}invoke)(?:=| name=)["']?(?P<name>[^"'<>]++)["']?>"""
)
_XML_PARAMETER = re.compile(
    rf"""\s*+<(?P<tag>{_NAMESPACE}param(?:eter)?)(?:=| name=)["']?(?P<key>[^"'<>]++)["']?"""
    r'(?: string="(?P<string>\w++)")?>\n?(?P<value>.*?)\n?</(?P=tag)>',
    re.DOTALL,
)
_MUSE_LIST = ("<atem:function_calls>", "</atem:function_calls>")
# Kimi K3 writes the same elements in brackets of its own. These are compiled at first use.
_KIMI_AS_XML = {
    r'<\|open\|>call tool=("[^"]*+")[^<]*+<\|sep\|>': r"<invoke name=\1>",
    r'<\|open\|>argument key=("[^"]*+") type="string"<\|sep\|>': r'<parameter name=\1 string="true">\n',
    r'<\|open\|>argument key=("[^"]*+") type="\w++"<\|sep\|>': r'<parameter name=\1 string="false">',
    r"<\|close\|>argument<\|sep\|>": r"\n</parameter>",
    r"<\|close\|>call<\|sep\|>": "</invoke>",
}
_GLM_NAME = re.compile(r"[\w.-]++(?=\s*+(?:<arg_key>|\Z))")
_GLM_ARGUMENT = re.compile(
    r"\s*+<arg_key>(?P<key>[^<>]++)</arg_key>\s*+<arg_value>(?P<value>.*?)</arg_value>", re.DOTALL
)


def marked_calls(body: str, names_are_text: bool = False) -> list[ToolCall]:
    """Return the calls between a pair of marks. A body that is not all readable is one malformed call."""
    try:
        return list(_calls(body.strip(), names_are_text)) or [_MALFORMED]
    except (ValueError, RecursionError):
        return [_MALFORMED]


def unmarked_calls(text: str) -> list[ToolCall]:
    """Return the calls of a turn that is nothing else, as Llama and BFCL write them, with no marks."""
    text = text.strip()
    if text.startswith("`") and (fenced := _WHOLE_FENCE.fullmatch(text)):
        text = fenced[1].strip()
    if _UNMARKED_PYTHON_OPENS.match(text) or text.startswith(("<function=", "<function name=")):
        return marked_calls(text, names_are_text=True)
    # Phi-4-mini puts a word before its list.
    return unmarked_json_calls(text.removeprefix("functools"))


def unmarked_json_calls(text: str) -> list[ToolCall]:
    """Return the calls of a turn that is JSON with the keys of a call and no others."""
    if not _JSON_CALL_OPENS.match(text):
        return []
    try:
        values = list(_json_values(text.strip()))
    except (ValueError, RecursionError):
        return []
    are_calls = all(
        isinstance(value, dict) and value.keys() <= _CALL_KEYS and value.keys() & {"arguments", "parameters"}
        for value in values
    )
    calls = list(map(call_of, values)) if are_calls else []
    return calls if all(call.arguments is not None for call in calls) else []


def call_of(value: Any) -> ToolCall:
    """Return the call in an object of OpenAI's, Anthropic's, Hermes', Llama's or Cohere's."""
    if not isinstance(value, dict):
        return _MALFORMED
    inner = value.get("function")
    fields: Mapping[str, Any] = inner if isinstance(inner, dict) else value
    name = fields.get("name") or fields.get("tool_name")
    if not isinstance(name, str):
        return _MALFORMED
    arguments = fields.get("arguments")
    if arguments is None:
        arguments = fields.get("parameters") or fields.get("input") or {}
    if isinstance(arguments, str):
        try:
            arguments = _DECODER.decode(arguments or "{}")
        except (ValueError, RecursionError):
            arguments = None
    return ToolCall(name, arguments if isinstance(arguments, dict) else None)


def _marked_call_of(value: Any) -> ToolCall:
    """As `call_of`, and Apertus's object, whose one key is the tool's name."""
    call = call_of(value)
    if call is _MALFORMED and isinstance(value, dict) and len(value) == 1:
        ((name, arguments),) = value.items()
        return ToolCall(name, arguments) if isinstance(arguments, dict) else call
    return call


def _calls(body: str, names_are_text: bool) -> Iterator[ToolCall]:
    if _JSON_OPENS.match(body):
        yield from map(_marked_call_of if body[0] == "[" else call_of, _json_values(body))
    elif _PYTHON_OPENS.match(body):
        yield from map(ToolCall._make, python_calls(body, names_are_text))
    elif found := _SEARCH_OR_CODE.fullmatch(body):
        yield ToolCall(found[1], {"query" if found[1] == "search" else "code": found[2].strip()})
    elif body.startswith("<"):
        yield from _xml_calls(body)
    elif found := _GEMMA_OPENS.match(body):
        yield call_of({"name": found[1], "arguments": read_value(body[found.end() :])})
    elif found := _NAME_THEN_JSON.match(body):
        arguments, end = _DECODER.raw_decode(body, found.end())
        yield ToolCall(found["name"], arguments if _AFTER_JSON.fullmatch(body, end) else None)
    elif found := _GLM_NAME.match(body):
        arguments, end = _xml_arguments(_GLM_ARGUMENT, body, found.end())
        yield ToolCall(found[0], arguments if end == len(body) else None)


def _json_values(text: str) -> Iterator[Any]:
    """Return the values that follow each other, with those of a list one by one."""
    at = 0
    while at < len(text):
        value, at = _DECODER.raw_decode(text, at)
        yield from value if isinstance(value, list) else [value]
        if at < len(text):
            at = match_end(_SEPARATORS, text, at)


def _xml_calls(body: str) -> Iterator[ToolCall]:
    if body.startswith("<|open|>"):
        for pattern, element in _KIMI_AS_XML.items():
            body = re.sub(pattern, element, body)
    elif body.startswith(_MUSE_LIST[0]):
        body = body.removeprefix(_MUSE_LIST[0]).removesuffix(_MUSE_LIST[1]).rstrip()
    at = 0
    while at < len(body):
        if not (opening := _XML_FUNCTION.match(body, at)):
            raise ValueError("no function")
        if body.startswith("{", opening.end()):
            arguments, at = _DECODER.raw_decode(body, opening.end())
        else:
            arguments, at = _xml_arguments(_XML_PARAMETER, body, opening.end())
        at, closer = match_end(_SEPARATORS, body, at), f"</{opening['tag']}>"
        if not body.startswith(closer, at):
            raise ValueError("the function is not closed")
        at += len(closer)
        yield ToolCall(opening["name"], arguments)


def _xml_arguments(pattern: re.Pattern[str], body: str, at: int) -> tuple[dict[str, Any], int]:
    """Return the arguments that start here, and where they end."""
    arguments: dict[str, Any] = {}
    while found := pattern.match(body, at):
        key, value, at = found["key"], found["value"], found.end()
        if key in arguments:
            raise ValueError("an argument is repeated")
        # DeepSeek says of each value whether it is a string.
        is_string = found["string"] if "string" in pattern.groupindex else None
        if is_string is None:
            arguments[key] = UntypedText(value)
        else:
            arguments[key] = value if is_string == "true" else _DECODER.decode(value)
    return arguments, at
