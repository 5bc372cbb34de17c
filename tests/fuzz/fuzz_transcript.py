"""Fuzzes the splitting of rollouts and the parser of calls: python -m tests.fuzz.fuzz_transcript

A finding is any exception, ten seconds on one input, a tool's output in the final text, a shortcut that
differs from the splitter, or a string that changes the reading of the JSON or the call that holds it.
"""

import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["reward_service"]):
    from reward_service.core import transcript
    from reward_service.core.completion import Completion
    from reward_service.core.marks import current_marks
    from reward_service.core.settings import read_settings, use_settings

from tests.core.test_transcript import CALLS, FINAL_TEXTS, QWEN, WHOLE_ROUNDS, holding, pieces


def check(data: bytes) -> None:
    text = data.decode(errors="replace")
    completion = Completion(text)
    assert len(completion.final_text) <= len(text)
    assert all(isinstance(call.arguments, dict | None) for call in completion.tool_calls)
    assert completion.messages[0]["role"] == "assistant"
    if "</tool_response>" not in text:
        assert Completion(QWEN.replace("OUT", text) + "42").final_text == "42"
    table = current_marks()
    assert transcript.split_turns(text) == transcript._Splitter(text, table.find(text), table).split()
    document = json.dumps({"a": text}, ensure_ascii=False)
    assert Completion(document).whole_answer == document
    for call in holding(text):
        assert Completion(call).tool_calls == [("f", {"a": text})], call


def main() -> None:
    seeds = [*WHOLE_ROUNDS.values(), *(row[0] for row in (*FINAL_TEXTS.values(), *CALLS.values()))]
    with tempfile.TemporaryDirectory() as corpus, use_settings(read_settings()):
        for number, text in enumerate([*seeds, *pieces()]):
            Path(corpus, str(number)).write_text(text, encoding="utf-8")
        atheris.Setup([*sys.argv, "-max_len=600", "-timeout=10", corpus], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
