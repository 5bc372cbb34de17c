"""Tool calls in BFCL's columns, and documents for a JSON Schema."""

import json
import random
from collections.abc import Callable
from typing import Any, NamedTuple

from loadtest.generated.rollouts import Case, after_thinking, case, invented_name

_VERBS = ("get", "find", "book", "update", "estimate", "cancel")
_NOUNS = ("weather", "flight", "invoice", "route", "playlist", "loan", "recipe")
_UNITS = ["metric", "imperial"]
_FIELDS: dict[str, tuple[dict[str, Any], Callable[[random.Random], Any]]] = {
    "city": ({"type": "string"}, lambda rng: f"{invented_name(rng)}, {invented_name(rng)}"),
    "query": ({"type": "string"}, lambda rng: f'{invented_name(rng)}\'s "café" (open now)'),
    "date": (
        {"type": "string", "pattern": r"^\d{4}-\d{2}-\d{2}$"},
        lambda rng: f"20{rng.randint(10, 30)}-0{rng.randint(1, 9)}-{rng.randint(10, 28)}",
    ),
    "unit": ({"type": "string", "enum": _UNITS}, lambda rng: rng.choice(_UNITS)),
    "count": ({"type": "integer", "minimum": 0}, lambda rng: rng.randrange(500)),
    "rate": ({"type": "number"}, lambda rng: rng.randrange(-999, 999) / 8),
    "urgent": ({"type": "boolean"}, lambda rng: rng.random() < 0.5),
    "ids": ({"type": "array", "items": {"type": "integer"}}, lambda rng: rng.sample(range(999), 3)),
}  # fmt: skip


class Call(NamedTuple):
    name: str
    arguments: dict[str, Any]


def _hermes(calls: list[Call]) -> str:
    return "\n".join(f"<tool_call>\n{json.dumps(call._asdict())}\n</tool_call>" for call in calls)


def _python_list(calls: list[Call]) -> str:
    spelled = (
        f"{name}({', '.join(f'{key}={value!r}' for key, value in arguments.items())})"
        for name, arguments in calls
    )
    return f"[{', '.join(spelled)}]"


def _qwen_xml(calls: list[Call]) -> str:
    def parameter(key: str, value: Any) -> str:
        return f"<parameter={key}>\n{value if isinstance(value, str) else json.dumps(value)}\n</parameter>\n"

    return "\n".join(
        f"<tool_call>\n<function={name}>\n{''.join(parameter(*pair) for pair in arguments.items())}"
        "</function>\n</tool_call>"
        for name, arguments in calls
    )


def _mistral(calls: list[Call]) -> str:
    return "[TOOL_CALLS]" + json.dumps([call._asdict() for call in calls], ensure_ascii=False)


def _message(calls: list[Call]) -> list[dict[str, Any]]:
    functions = ({"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls)
    tool_calls = [{"type": "function", "function": function} for function in functions]
    return [{"role": "assistant", "content": None, "tool_calls": tool_calls}]


def _object_schema(fields: list[str]) -> dict[str, Any]:
    return {"type": "object", "properties": {key: _FIELDS[key][0] for key in fields}, "required": fields}


def _values(rng: random.Random, fields: list[str]) -> dict[str, Any]:
    return {key: _FIELDS[key][1](rng) for key in fields}


def _spoiled(rng: random.Random, calls: list[Call]) -> list[Call]:
    """Return the calls with one fault: a wrong name or value, an argument missing, or a call too many."""
    (name, arguments), *rest = calls
    key = rng.choice(list(arguments))
    while (value := _FIELDS[key][1](rng)) == arguments[key]:
        pass
    return rng.choice((
        [Call(f"{name}_details", arguments), *rest],
        [Call(name, arguments | {key: value}), *rest],
        [Call(name, {other: arguments[other] for other in arguments if other != key}), *rest],
        [*calls, Call(name, arguments | {key: value})],
    ))  # fmt: skip


def tool_calls_case(rng: random.Random, completions: int, chars: int, *, as_messages: bool = False) -> Case:
    names = [f"{verb}_{rng.choice(_NOUNS)}" for verb in rng.sample(_VERBS, rng.randint(1, 4))]
    tools = {name: rng.sample(list(_FIELDS), rng.randint(2, 5)) for name in names}
    gold = [Call(name, _values(rng, tools[name])) for name in names[: rng.choice((1, 1, 1, 2, 3))]]
    rows = []
    for _ in range(completions):
        calls, label = rng.sample(gold, len(gold)), int(rng.random() < 0.6)
        calls = calls if label else _spoiled(rng, calls)
        text = rng.choice((_hermes, _hermes, _python_list, _qwen_xml, _mistral))(calls)
        rows.append((_message(calls) if as_messages else after_thinking(rng, text, chars), label))
    columns = {
        "function": [
            {"name": name, "description": name.replace("_", " "), "parameters": _object_schema(fields)}
            for name, fields in tools.items()
        ],
        "ground_truth": [{name: {key: [value] for key, value in values.items()}} for name, values in gold],
    }
    return case("tool_calls", columns, rows, "calls")


def json_schema_case(rng: random.Random, completions: int, chars: int) -> Case:
    """Here `chars` is the length of the document, and there is no reasoning."""
    key, fields = invented_name(rng).lower(), rng.sample(list(_FIELDS), rng.randint(3, 6))
    records = {"type": "array", "items": _object_schema(fields) | {"additionalProperties": False}}
    rows = []
    for _ in range(completions):
        items = [_values(rng, fields) for _ in range(1 + chars // (30 * len(fields)))]
        fault = rng.choice((None, None, None, None, "missing", "extra", "type", "cut"))
        if fault == "missing":
            del items[-1][fields[0]]
        elif fault in ("extra", "type"):
            items[-1]["note" if fault == "extra" else fields[0]] = None
        text = json.dumps({key: items}, indent=rng.choice((None, 2)))
        rows.append((text[:-2] if fault == "cut" else text, int(fault is None)))
    schema = {"type": "object", "properties": {key: records}, "required": [key]}
    return case("json_schema", {"json_schema": schema}, rows, "records")
