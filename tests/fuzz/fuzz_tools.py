"""Fuzzes `tool_calls` and `json_schema`: python -m tests.fuzz.fuzz_tools -max_total_time=60

An input is a gold, a line break, and a completion. A finding is any exception, ten seconds on one input,
a null that the completion causes, or a Python call that is read otherwise than Python reads it.
"""

import ast
import json
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["reward_service"]):
    from reward_service.core.literals import python_calls
    from reward_service.core.settings import read_settings, use_settings
    from reward_service.rewards.json_schema import validation  # noqa: F401
    from reward_service.rewards.json_schema.documents import READERS
    from reward_service.rewards.tool_calls import scoring  # noqa: F401

from tests.rewards.scoring import score_row
from tests.rewards.test_json_schema import ADA, DOCUMENTS, PERSON
from tests.rewards.test_tool_calls import ACTION, GOLD, TOOL, VALUES, call


def check(data: bytes) -> None:
    gold, _, text = data.decode(errors="replace").partition("\n")
    columns = {"ground_truth": gold, "function": [TOOL]}
    whole, partial = (score_row("tool_calls", columns, text, {"mode": mode}) for mode in ("all", "partial"))
    assert whole.value is None or (0 <= partial.value <= 1 and whole.value == (partial.value == 1))
    for schema_type in READERS:
        score_row("json_schema", {"schema_str": gold, "schema_type": schema_type}, text)
        # A mutated gold is seldom readable, and then no completion is read at all.
        assert score_row("json_schema", {"schema": PERSON, "schema_type": schema_type}, text).value in (0, 1)
    assert score_row("json_schema", {"schema": PERSON, "response_mode": "tool_call"}, text).value in (0, 1)
    assert score_row("tool_calls", {**columns, "ground_truth": [GOLD]}, text).value in (0, 1)
    check_against_python(text)


def check_against_python(value: str) -> None:
    with (
        suppress(ValueError, TypeError, SyntaxError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        ((_, arguments),) = python_calls(f"f(x=[{value}])", names_are_text=False)
        assert as_json(arguments["x"]) == as_json(ast.literal_eval(f"[{value}]"))


def as_json(value: object) -> object:
    return json.loads(json.dumps(value))


def main() -> None:
    pairs = [
        *(([{"geo.area": accepted}], text) for accepted, text, _ in VALUES.values()),
        *((gold, call(side=5, unit="cm")) for gold in ([GOLD], ACTION)),
        *((schema, text) for _, schema, text in DOCUMENTS.values()),
        (PERSON, ADA),
        ([GOLD], r"""[(1, -2.5e3), {'a': None, "b": '''c\n\x41\u00e9'''}, True]"""),
    ]
    with tempfile.TemporaryDirectory() as corpus, use_settings(read_settings()):
        for number, (gold, text) in enumerate(pairs):
            Path(corpus, str(number)).write_text(f"{json.dumps(gold)}\n{text}", encoding="utf-8")
        atheris.Setup([*sys.argv, "-max_len=800", "-timeout=10", corpus], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
