"""Fuzzes the reading of golds and replies: python -m tests.fuzz.fuzz_answers -max_total_time=60

An input is a gold, a line break, and a reply. A finding is any exception, or ten seconds on one input.
"""

import re
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["reward_service"]):
    from reward_service.rewards.math import build_parser
    from reward_service.rewards.math.extract import find_answer
    from reward_service.rewards.math.extract.numeric import final_number
    from reward_service.rewards.math.gold import BadGoldError, read_gold
    from reward_service.rewards.math.grading import grade_or_raise

from tests.rewards.math.extract.completions import sections
from tests.rewards.math.extract.test_shapes import OTHER_GOLDS
from tests.rewards.math.test_notation import pairs


def check(data: bytes) -> None:
    cell, _, reply = data.decode(errors="replace").partition("\n")
    try:
        gold = read_gold(cell)
    except BadGoldError:
        return
    for text in (reply, rf"\boxed{{{reply}}}"):
        grade_or_raise(text, gold, find_answer)
        grade_or_raise(text, gold, final_number)


def seeds() -> list[str]:
    written = [(each.gold, completion, None) for each in sections() for completion in each.completions]
    cases = [*pairs("notation.txt"), *OTHER_GOLDS, *written]
    return [f"{gold}\n{reply[:500]}" for gold, reply, _ in cases]


def main() -> None:
    build_parser()
    texts = seeds()
    tokens = sorted(
        {token for text in texts for token in re.findall(r"\\[a-zA-Z]+|</?\w+>|[^\x00-\x7f]", text)}
    )
    with tempfile.TemporaryDirectory() as folder:
        corpus, dictionary = Path(folder, "corpus"), Path(folder, "dictionary")
        corpus.mkdir()
        for number, text in enumerate(texts):
            (corpus / str(number)).write_text(text, encoding="utf-8")
        escaped = ("".join(f"\\x{byte:02x}" for byte in token.encode()) for token in tokens)
        dictionary.write_text("".join(f'"{token}"\n' for token in escaped))
        atheris.Setup([*sys.argv, f"-dict={dictionary}", "-max_len=400", "-timeout=10", str(corpus)], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
