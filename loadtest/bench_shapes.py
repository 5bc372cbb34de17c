"""Ways in: every reward through each, on batches that are small, many or long.
Inputs: always generated.

first    ms of the reward's first request, which pays for what is loaded late
new      ms through HTTP on rows that the server has not seen; then that against `format` on the same rows
again    ms through HTTP on the same rows once more, with the verdict cache off
client   and the columns after it: time on those rows, against `again`; - where a way cannot carry them
command  seconds of `reward-service score`, with its start
"""

import argparse
import json
import os
import random
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from loadtest.generated.instructions import instructions_case
from loadtest.generated.math_problems import math_case, numeric_case
from loadtest.generated.programs import codeforces_case, function_case, ioi_case, stdin_case
from loadtest.generated.questions import judged_case, multiple_choice_case, short_answer_case
from loadtest.generated.rollouts import Case, Generator, after_tool_messages, after_tool_text
from loadtest.generated.structured import json_schema_case, tool_calls_case
from loadtest.harness import running_server
from loadtest.judge_stand_in import JudgeStandIn
from loadtest.measure import timed
from loadtest.shapes import Group, code_groups, with_counts
from loadtest.ways import Entrances, command_seconds, entrances_to

WAYS = ("client", "async", "Scorer", "TRL", "verl", "verl batch", "/slime", "/openrlhf", "/run_code")
HEADINGS = ("first", "new", "/format", "again", *WAYS, "command")
ONE_AT_A_TIME = ("verl", "/slime", "/openrlhf")
TEXT_ONLY = ("verl batch", *ONE_AT_A_TIME)


class Shape(NamedTuple):
    groups: int
    completions: int
    chars: int
    rounds: int

    def __str__(self) -> str:
        return f"{self.groups * self.completions} x {self.chars / 1000:g} kB"


TEXT = (Shape(1, 8, 300, rounds=7), Shape(32, 8, 300, rounds=2), Shape(4, 4, 60_000, rounds=2))
CHINESE = (TEXT[0], Shape(8, 8, 1000, rounds=2))
PYTHON = (Shape(1, 1, 300, rounds=3), Shape(4, 4, 60_000, rounds=1))
COMPILED = (Shape(1, 1, 300, rounds=1),)


class Workload(NamedTuple):
    name: str
    recipe: Any
    generate: Generator = math_case
    shapes: tuple[Shape, ...] = TEXT
    without: tuple[str, ...] = ()
    # Whether /run_code can stand in for the reward.
    runs_on_stdin: bool = False


def after_tools(wrap: Callable[[random.Random, str, int], Any]) -> Generator:
    def generate(rng: random.Random, completions: int, chars: int) -> Case:
        case = math_case(rng, completions, 100)
        case["group"]["completions"] = [wrap(rng, each, chars) for each in case["group"]["completions"]]
        return case

    return generate


def mixed_case(rng: random.Random, completions: int, chars: int) -> Case:
    kinds = math_case, instructions_case, tool_calls_case, json_schema_case, short_answer_case
    return rng.choice((*kinds, multiple_choice_case))(rng, completions, chars)


def large_tests_case(rng: random.Random, completions: int, _: int) -> Case:
    (group,) = code_groups(rng.getrandbits(32), 1, completions, tests=4, test_chars=450_000)
    return {"group": group | {"completions": [each["text"] for each in group["completions"]]}}


def plain(name: str, *arguments: Any, **options: Any) -> Workload:
    return Workload(name, [name], *arguments, **options)


chinese_case = partial(math_case, chinese=True)
segmented = [{"name": "repetition_penalty", "params": {"language": "zh"}}]
WORKLOADS = (
    *map(plain, ("format", "tag_count", "graded_format", "reasoning_steps", "repetition_penalty")),
    Workload("repetition_penalty, Chinese", segmented, chinese_case, CHINESE),
    plain("code_format", stdin_case),
    plain("soft_overlong_punishment", without=TEXT_ONLY),
    plain("truncation_penalty", without=("TRL", "verl", "verl batch")),
    plain("accuracy"),
    Workload("accuracy, Chinese", ["accuracy"], chinese_case, CHINESE),
    Workload("accuracy, turns as text", ["accuracy"], after_tools(after_tool_text)),
    Workload(
        "accuracy, turns as messages", ["accuracy"], after_tools(after_tool_messages), without=TEXT_ONLY
    ),
    plain("numeric_answer", numeric_case),
    plain("cosine"),
    plain("length", without=ONE_AT_A_TIME),
    plain("instructions", instructions_case),
    plain("tool_calls", tool_calls_case),
    plain("json_schema", json_schema_case),
    plain("short_answer", short_answer_case),
    plain("multiple_choice", multiple_choice_case),
    Workload("llm_judge, a stand-in", ["llm_judge"], judged_case, TEXT[::2]),
    Workload("auto", "auto", mixed_case),
    plain("code", stdin_case, PYTHON, runs_on_stdin=True),
    Workload("code, 4 MB of tests", ["code"], large_tests_case, (Shape(1, 4, 100, 1),), runs_on_stdin=True),
    plain("binary_code", function_case, PYTHON),
    plain("cf_code", codeforces_case, COMPILED),
    plain("ioi_code", ioi_case, COMPILED),
)


def batch(workload: Workload, shape: Shape, number: int) -> list[Group]:
    rng = random.Random(f"{workload.name} {shape} {number}")
    groups = [workload.generate(rng, shape.completions, shape.chars)["group"] for _ in range(shape.groups)]
    for group in groups:
        group["completions"] = list(map(with_counts, group["completions"]))
    return groups


def row_cells(entrances: Entrances, workload: Workload, recipe: str, shape: Shape) -> list[str]:
    def http_seconds(rewards: Any, groups: list[Group]) -> float:
        return timed(partial(entrances.http, rewards, groups))

    groups, *others = (batch(workload, shape, number) for number in range(1 + shape.rounds))
    first = http_seconds(recipe, groups)
    new, baseline = (median(http_seconds(each, rows) for rows in others) for each in (recipe, ["format"]))

    ways = {"again": partial(entrances.http, recipe, groups)} | {
        name: way
        for name, way in entrances.ways(recipe, groups).items()
        if name not in workload.without and (name != "/run_code" or workload.runs_on_stdin)
    }
    expected = ways["again"]()
    for name, way in ways.items():
        assert way() == expected, f"{name} and /score differ on {workload.name}"
    rounds = [{name: timed(way) for name, way in ways.items()} for _ in range(shape.rounds)]
    best = {name: min(times[name] for times in rounds) for name in ways}
    return [
        f"{1000 * first:.0f}" if shape == workload.shapes[0] else "",
        f"{1000 * new:.1f}",
        f"{new / baseline:.1f}",
        f"{1000 * best['again']:.1f}",
        *(f"{best[name] / best['again']:.1f}" if name in best else "-" for name in WAYS),
        f"{command_seconds(recipe, groups):.2f}",
    ]


def print_row(name: str, shape: str, cells: Sequence[str]) -> None:
    columns = (cell.rjust(max(len(title), 6) + 1) for cell, title in zip(cells, HEADINGS, strict=True))
    print(f"{name:<28}{shape:<13}{''.join(columns)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", help="time only the rows whose name holds one of these")
    parser.add_argument("--data", help="not read: these inputs are always generated")
    words = parser.parse_args().words or [""]
    chosen = [each for each in WORKLOADS if any(word in each.name for word in words)]
    # A URL cannot hold a reward's parameters, so each list of rewards becomes a recipe.
    recipes = {f"row{at}": each.recipe for at, each in enumerate(chosen) if isinstance(each.recipe, list)}
    print(f"\n{__doc__}")
    with tempfile.NamedTemporaryFile(suffix=".yaml") as file, JudgeStandIn() as judge:
        Path(file.name).write_text(json.dumps(recipes))
        settings = judge.environment | {"REWARD_RECIPES": file.name, "REWARD_CACHE_ENTRIES": "0"}
        # `Scorer` and the command read them from here.
        os.environ.update(settings)
        with running_server(**settings) as server, entrances_to(server.url) as entrances:
            print_row("", "", HEADINGS)
            for at, workload in enumerate(chosen):
                recipe = f"row{at}" if f"row{at}" in recipes else workload.recipe
                for shape in workload.shapes:
                    print_row(workload.name, str(shape), row_cells(entrances, workload, recipe, shape))


if __name__ == "__main__":
    main()
