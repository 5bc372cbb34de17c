"""Instructions: the verdicts and speed of `instructions` through HTTP, beside Google's IFEval checkers.

The checkers come from lm-eval, which `make bench` installs.
"""

import os
import sys
from collections.abc import Callable
from importlib.metadata import distribution
from types import ModuleType

from loadtest.generated.rollouts import Case
from loadtest.harness import Server, running_server
from loadtest.inputs import begin
from loadtest.measure import report, report_speed, timed
from loadtest.shapes import Group
from loadtest.verdicts import UNLABELLED, Verdict, best_seconds, report_verdicts, totals, verdicts

THINK_BLOCK = "<think>\nLet me plan, step by step. NO *markdown* yet!\n</think>\n\n"
# Google's checks of these need NLTK's data, which is a download.
NEED_NLTK = {"length_constraints:number_sentences", "change_case:capital_word_frequency"}
# `instructions` pays nothing for fewer, by design.
LEAST_WORDS = 3
EMPTY_TALK = ["1", "ok", ".", ""]


def with_prefix(case: Case, prefix: str) -> Case:
    """Return the case with a prefix on each completion, and no label on those of a word or two."""
    texts = case["group"]["completions"]
    labels = zip(texts, case["expect"], strict=True)
    return case | {
        "group": case["group"] | {"completions": [prefix + text for text in texts]},
        "expect": [label if len(text.split()) >= LEAST_WORDS else UNLABELLED for text, label in labels],
    }


def report_agreement(server: Server, name: str, cases: list[Case]) -> None:
    for place, prefix in ("", ""), (" behind a think block", THINK_BLOCK):
        report_verdicts(name + place, verdicts(server, [with_prefix(case, prefix) for case in cases]))
    scores = totals(server, ["instructions"], [case["group"] | {"completions": EMPTY_TALK} for case in cases])
    report(
        f"{name}: times that 1, ok, . or nothing is paid", sum(map(bool, scores)), note=f"of {len(scores):,}"
    )


def google_checkers() -> Callable[[list[Group]], list[float]]:
    # Any other rank than 0 keeps lm-eval from downloading NLTK's data on import.
    os.environ["LOCAL_RANK"] = "1"
    # The package `lm_eval.tasks` imports the whole harness, so an empty one takes its place.
    tasks = sys.modules["lm_eval.tasks"] = ModuleType("lm_eval.tasks")
    tasks.__path__ = [str(distribution("lm-eval").locate_file("lm_eval/tasks"))]
    from lm_eval.tasks.ifeval import utils

    def shares_met(groups: list[Group]) -> list[float]:
        shares = []
        for group in groups:
            example = utils.InputExample(0, group["instruction_id_list"], group["prompt"], group["kwargs"])
            for completion in group["completions"]:
                met = utils.test_instruction_following_strict(example, completion).follow_instruction_list
                shares.append(sum(met) / len(met))
        return shares

    return shares_met


def report_against_google(server: Server, cases: list[Case]) -> None:
    cases = [case for case in cases if NEED_NLTK.isdisjoint(case["group"]["instruction_id_list"])]
    groups, check = [case["group"] for case in cases], google_checkers()
    pairs = zip((label for case in cases for label in case["expect"]), check(groups), strict=True)
    report_verdicts(
        "Google's checkers on ifeval", (Verdict(*pair) for pair in pairs if pair[0] != UNLABELLED)
    )
    theirs = min(timed(lambda: check(groups)) for _ in range(3))
    report_speed("one core, against Google's checkers", best_seconds(server, "instructions", groups), theirs)


def main() -> None:
    cases = begin(__doc__).cases("mix/instructions")
    ifeval, ifbench = (
        [case for case in cases if case["id"].startswith(name)] for name in ("ifeval/", "ifbench/")
    )
    with running_server(cores=1, REWARD_CACHE_ENTRIES=0) as server:
        report_agreement(server, "ifeval", ifeval)
        if ifbench:
            report_agreement(server, "ifbench", ifbench)
        report_against_google(server, ifeval)


if __name__ == "__main__":
    main()
