"""Fuzzes constraints and their checks: python -m tests.fuzz.fuzz_constraints -max_total_time=60

An input is a `ground_truth`, a line break, and a completion. A finding is any exception but a bad reference,
a score outside 0 to 1, a score that reasoning changes, or ten seconds on one input.
"""

import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["reward_service.rewards.instructions"]):
    from reward_service.rewards.instructions.problem import ConstrainedProblem
    from reward_service.rewards.instructions.rows import listed_constraints
    from reward_service.rewards.instructions.text import CheckedText

from reward_service.core.completion import Completion
from reward_service.core.errors import BadReferenceError
from reward_service.core.settings import read_settings, use_settings
from tests.rewards.instructions.examples import EXAMPLES, constraint

CONSTRAINTS = list(map(constraint, EXAMPLES))


def check(data: bytes) -> None:
    cell, _, text = data.decode(errors="replace").partition("\n")
    # A mutated cell is seldom readable, so one sound constraint sees the text in any case.
    if (checked := CheckedText(text)).whole:
        sound = CONSTRAINTS[len(cell) % len(CONSTRAINTS)]
        assert type(sound.function(checked, *sound.arguments)) is bool
    try:
        listed = listed_constraints({"ground_truth": cell}, "ground_truth")
        problem = ConstrainedProblem(listed, "share", min_words=3)
    except BadReferenceError:
        return
    score = problem.score(Completion(text))
    assert 0 <= score.value <= 1
    if Completion(text).whole_answer == text:
        assert problem.score(Completion(f"<think>So, a b c.</think>{text}")).value == score.value


def seeds() -> list[str]:
    return [
        f"{spell([{'instruction_id': [name], 'kwargs': [kwargs]}])}\n{text}"
        for name, (kwargs, *texts) in EXAMPLES.items()
        for spell, text in zip((json.dumps, repr), texts, strict=False)
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as corpus, use_settings(read_settings()):
        for number, text in enumerate(seeds()):
            Path(corpus, str(number)).write_text(text, encoding="utf-8")
        atheris.Setup([*sys.argv, "-max_len=1000", "-timeout=10", corpus], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
