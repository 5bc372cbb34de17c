"""Golds: each is paid against itself, a near miss is not, and order changes no verdict."""

import random
import re
from collections.abc import Iterator
from typing import Any

from loadtest.inputs import Inputs, begin
from loadtest.measure import report
from reward_service import Scorer
from reward_service.rewards.math.gold import BadGoldError, Gold, read_gold
from reward_service.rewards.math.parse.values import NO, NOTHING, YES, Kind

# These hold made-up golds, many of them broken on purpose.
EDGE_CASES = ("math/edge", "math/faults")
TEXT_GOLDS = 2000
PLACES = {"box": "\\boxed{{{}}}", "tag": "<answer>{}</answer>"}
SHOWN = 5
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"(?<![\\\w])[^\W\d_]{3,}")


def usable_golds(inputs: Inputs, math: list[dict[str, Any]]) -> list[Gold]:
    cells = [group["solution"] for group in math]
    questions = inputs.groups("mix/short_answer")
    aliases = sorted(
        {alias for group in questions for alias in group["reward_model"]["ground_truth"]["target"]}
    )
    golds = {}
    for cell in cells + random.Random(0).sample(aliases, min(len(aliases), TEXT_GOLDS)):
        try:
            gold = read_gold(cell)
        except BadGoldError:
            continue
        golds[gold.text] = gold
    return list(golds.values())


def near_misses(read: Gold) -> Iterator[tuple[str, str]]:
    """Yield the name of each change that the gold allows, with the changed text.

    The clause after Yes or No and the subject of a sentence are skipped by design, so they are not changed.
    """
    gold, kind = read.text, read.kind
    if read.values[0] in (YES, NO, NOTHING):
        return
    if digit := _DIGIT.search(gold, max(0, gold.rfind(" are "), gold.rfind(" is "))):
        yield "a changed digit", f"{gold[: digit.start()]}{int(digit[0]) % 9 + 1}{gold[digit.end() :]}"
    if kind is Kind.WORDS and (words := list(_WORD.finditer(gold))):
        first, last = words[0], words[-1]
        yield "a changed word", gold[: first.start()] + "zebra" + gold[first.end() :]
        if first[0].casefold() != last[0].casefold():
            middle = gold[first.end() : last.start()]
            yield (
                "two words swapped",
                gold[: first.start()] + last[0] + middle + first[0] + gold[last.end() :],
            )


def scores(groups: list[dict[str, Any]]) -> list[float | None]:
    """Return the scores from workers that have seen nothing else."""
    with Scorer() as scorer:
        return scorer.score(groups, rewards=["accuracy"]).scores["accuracy"]


def main() -> None:
    inputs = begin(__doc__)
    math = [group for name in inputs.names("math") if name not in EDGE_CASES for group in inputs.groups(name)]
    golds = usable_golds(inputs, math)
    rows = []
    for gold in golds:
        rows += [
            (f"itself in a {name}", gold.text, place.format(gold.text), 1) for name, place in PLACES.items()
        ]
        rows += [(change, gold.text, PLACES["box"].format(wrong), 0) for change, wrong in near_misses(gold)]
    verdicts = scores([{"answer": gold, "completions": [completion]} for _, gold, completion, _ in rows])
    for check in dict.fromkeys(row[0] for row in rows):
        outcomes = [(row, verdict) for row, verdict in zip(rows, verdicts, strict=True) if row[0] == check]
        wrong = [completion for (_, _, completion, label), verdict in outcomes if verdict != label]
        report(f"{check}: wrong verdicts", len(wrong), note=f"of {len(outcomes):,} {wrong[:SHOWN] or ''}")

    groups = [group | {"completions": [completion]} for group in math for completion in group["completions"]]
    order = random.Random(0).sample(range(len(groups)), len(groups))
    in_order, shuffled = scores(groups), scores([groups[at] for at in order])
    changed = sum(in_order[at] != verdict for at, verdict in zip(order, shuffled, strict=True))
    report("verdicts that a shuffle changes", changed, note=f"of {len(groups):,}")


if __name__ == "__main__":
    main()
