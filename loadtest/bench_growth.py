"""Growth: the CPU time for ten times a text that is made to slow a careless parser, in process."""

import gc
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from loadtest.inputs import begin
from loadtest.measure import report
from reward_service.core.completion import Completion
from reward_service.core.settings import read_settings, use_settings
from reward_service.rewards.instructions.text import CheckedText
from tests.rewards.instructions.examples import EXAMPLES, HOSTILE_UNITS, constraint
from tests.rewards.scoring import score_row

# A start, a piece that repeats, and an end.
Hostile = tuple[str, str, str]

CALL = '<tool_call>{"name": "f", "arguments": {"x": "a"}}</tool_call>'
PROSE = [("a ", unit, " a") for unit in HOSTILE_UNITS]
MARKUP = [
    *(("", unit, "") for unit in ("<", "[", "f(", CALL, "<tool_call>\n", '<tool_call>{"', "[TOOL_CALLS]")),
    *(("", unit, "") for unit in ("<search>", "<|channel|>", "```\n'</think>", "<|im_end|>")),
    ("", f"{CALL}\nuser\n<tool_response>1</tool_response>\nassistant\n", ""),
    ("[", "f(x='a'), ", "]"),
    ("[f(x='", "A-1 ", "')]"),
    ("<tool_call><function=f>", "<parameter=x>", ""),
    ("[", '"a", ', '"a"]'),
    ('["', "a", '!"]'),
]
GOLD_CALL = {"ground_truth": [{"f": {"x": ["a"]}}]}
SCHEMA = {"schema": {"type": "array", "items": {"type": "string", "pattern": "^(a+)+$"}}}


def report_growth(name: str, action: Callable[[str], object], texts: list[Hostile], chars: int) -> None:
    def cpu_seconds(text: str) -> float:
        started = time.process_time()
        action(text)
        return time.process_time() - started

    growth = {}
    for start, unit, end in texts:
        sized = (start + unit * (size * chars // len(unit)) + end for size in (1, 10))
        short, long = (min(cpu_seconds(text) for _ in range(3)) for text in sized)
        growth[unit] = long / short
    worst = max(growth, key=growth.__getitem__)
    report(f"{name}, at worst", growth[worst], "x", ascii(worst))


def bare_and_tagged(reward: str, columns: dict[str, Any], **params: Any) -> Callable[[str], object]:
    return lambda text: [
        score_row(reward, columns, each, params) for each in (text, f"<answer>{text}</answer>")
    ]


def main() -> None:
    begin(__doc__, reads_cases=False)
    gc.disable()
    with use_settings(read_settings()):
        constraints = [constraint(name) for name in EXAMPLES]

        def check_all(text: str) -> None:
            views = CheckedText(text)
            for each in constraints:
                each.function(views, *each.arguments)

        for name, action in {
            "instructions": check_all,
            "short_answer": bare_and_tagged("short_answer", {"answer": "a b"}, metric="f1"),
            "multiple_choice": bare_and_tagged("multiple_choice", {"answer": "A", "options": ["a b", "c"]}),
        }.items():
            report_growth(name, action, PROSE, chars=4000)
        for name, action in {
            "the final text": lambda text: Completion(text).final_text,
            "tool_calls": partial(score_row, "tool_calls", GOLD_CALL, params={"mode": "partial"}),
            "json_schema": partial(score_row, "json_schema", SCHEMA),
        }.items():
            report_growth(name, action, MARKUP, chars=10_000)


if __name__ == "__main__":
    main()
