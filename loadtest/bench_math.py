"""Math: the verdicts and speed of `accuracy` through HTTP, beside plain math-verify."""

import logging
import os
import re
import time

from math_verify import parse, verify

from loadtest.generated.rollouts import Case
from loadtest.harness import Server, running_server
from loadtest.inputs import begin
from loadtest.light_client import connected
from loadtest.measure import report, report_speed, timed
from loadtest.shapes import Group
from loadtest.verdicts import UNLABELLED, Verdict, report_verdicts, requests_for, totals, verdicts

ROUNDS = 2
# A completion with so many boxes loops. Those, and any other that is so slow, would flatter our speed.
LOOPING_BOXES = 100
SLOW_SECONDS = 2
INTEGER = re.compile(r"(?<![\d.])[1-9]\d{0,8}")
GOLDS_PER_COMPLETION = 3
HOSTILE_ANSWERS = [
    "9^{9^{9^{9}}}",
    r"\frac{7^{7^{7^{7}}} - 1}{6}",
    "(10^{10})!",
    "((20!)!)!",
    "{" * 2**20,
    "<answer>" * 2**17,
    # Small enough to be handed to math-verify.
    *(rf"\sum_{{j=1}}^{{{last}}} \sum_{{k=1}}^{{{last}}} \frac{{j^k}}{{j+k}}" for last in range(9000, 9006)),
]


def math_verify(gold: str, completion: str) -> bool:
    if not any(delimiter in gold for delimiter in ("$", r"\(", r"\[", r"\boxed")):
        gold = f"${gold}$"
    return verify(parse(gold), parse(completion))


def seconds_on_new_server(groups: list[Group], cores: int, at_once: int = 1) -> float:
    requests = requests_for(["accuracy"], groups)
    with running_server(cores=cores) as server, connected(server.url, at_once) as send:
        return timed(lambda: send(requests))


def report_against_math_verify(cases: list[Case]) -> None:
    logging.getLogger("math_verify").setLevel(logging.CRITICAL)
    math_verify("1", r"\boxed{\sqrt{1}}")  # Its imports are not counted.
    baseline, theirs, groups = 0.0, [], []
    for case in cases:
        group, quick = case["group"], []
        for completion, label in zip(group["completions"], case["expect"], strict=True):
            if completion.count("boxed") >= LOOPING_BOXES:
                continue
            started = time.perf_counter()
            score = math_verify(group["solution"], completion)
            if (seconds := time.perf_counter() - started) < SLOW_SECONDS:
                baseline += seconds
                quick.append(completion)
            if label != UNLABELLED:
                theirs.append(Verdict(label, float(score)))
        if quick:
            groups.append(group | {"completions": quick})
    report_verdicts("math-verify on math/rollouts, loops aside", theirs)
    one = min(seconds_on_new_server(groups, cores=1) for _ in range(ROUNDS))
    count = sum(len(group["completions"]) for group in groups)
    report_speed(f"{count:,} completions on one core, against math-verify", one, baseline)
    if len(os.sched_getaffinity(0)) > 1:
        two = min(seconds_on_new_server(groups, cores=2, at_once=4) for _ in range(ROUNDS))
        report_speed("two cores, four requests at once, against one", two, one)


def report_two_golds(server: Server, groups: list[Group]) -> None:
    """Try each completion against the last few integers in it. 100% is both 100 and 1, as documented."""
    rows = [
        {"solution": gold, "completions": [completion]}
        for completion in dict.fromkeys(each for group in groups for each in group["completions"])
        for gold in list(dict.fromkeys(reversed(INTEGER.findall(completion[-500:]))))[:GOLDS_PER_COMPLETION]
    ]
    paid: dict[str, list[int]] = {}
    for row, score in zip(rows, totals(server, ["accuracy"], rows), strict=True):
        if score:
            paid.setdefault(row["completions"][0], []).append(int(row["solution"]))
    twice = sum(len(golds) > 1 and max(golds) != 100 * min(golds) for golds in paid.values())
    report("completions paid for two different integers", twice, note=f"of {len(paid):,} paid for one")


def main() -> None:
    inputs = begin(__doc__)
    with running_server() as server:
        for name in inputs.names("math"):
            report_verdicts(name, verdicts(server, inputs.cases(name)))
        report_two_golds(server, inputs.groups("math/rollouts"))
        hostile = [{"solution": "7", "completions": [rf"\boxed{{{answer}}}" for answer in HOSTILE_ANSWERS]}]
        report("a dozen hostile completions", timed(lambda: server.score(["accuracy"], hostile)), " s")
    report_against_math_verify(inputs.cases("math/rollouts"))


if __name__ == "__main__":
    main()
