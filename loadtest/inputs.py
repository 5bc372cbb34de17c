"""The labelled cases that the benchmarks read: files under `--data`, or else generated ones."""

import argparse
import gzip
import json
import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from loadtest.generated.instructions import instructions_case
from loadtest.generated.math_problems import math_case
from loadtest.generated.programs import function_case, stdin_case
from loadtest.generated.questions import multiple_choice_case, short_answer_case
from loadtest.generated.rollouts import Case, Generator
from loadtest.generated.structured import json_schema_case, tool_calls_case

OTHER_LANGUAGES = ("c", "rust", "go", "java", "javascript")


class Batch(NamedTuple):
    generate: Generator
    cases: int
    completions: int
    chars: int


# What takes the place of each file.
GENERATED = {
    "math/rollouts": [
        Batch(math_case, 300, 8, 1500),
        Batch(math_case, 20, 8, 15_000),
        Batch(partial(math_case, chinese=True), 30, 8, 600),
    ],
    "mix/instructions": [Batch(instructions_case, 100, 8, chars) for chars in (300, 1000, 2500)],
    "mix/short_answer": [Batch(short_answer_case, 500, 5, chars) for chars in (0, 500)],
    "mix/multiple_choice": [Batch(multiple_choice_case, 250, 8, chars) for chars in (0, 1000)],
    "mix/tool_calls": [
        *(Batch(tool_calls_case, 300, 5, chars) for chars in (0, 500)),
        Batch(partial(tool_calls_case, as_messages=True), 200, 5, 0),
    ],
    "mix/json_schema": [Batch(json_schema_case, 100, 8, chars) for chars in (200, 2000)],
    "code/stdio": [Batch(stdin_case, 25, 4, 500)],
    "code/function": [Batch(function_case, 50, 4, 500)],
    "code/languages": [Batch(partial(stdin_case, language=each), 6, 2, 0) for each in OTHER_LANGUAGES],
}


class Inputs(NamedTuple):
    folder: Path | None
    seed: int

    def cases(self, name: str) -> list[Case]:
        """Return the cases of a set such as `math/rollouts`."""
        if self.folder is None:
            rng = random.Random(f"{name} {self.seed}")
            batches = (batch for batch in GENERATED[name] for _ in range(batch.cases))
            return [batch.generate(rng, batch.completions, batch.chars) for batch in batches]
        packed = self.folder / f"{name}.jsonl.gz"
        with gzip.open(packed) if packed.exists() else packed.with_suffix("").open("rb") as lines:
            return [json.loads(line) for line in lines]

    def groups(self, name: str) -> list[dict]:
        return [case["group"] for case in self.cases(name)]

    def names(self, family: str) -> Sequence[str]:
        """Return the sets of `math`, `mix` or `code`."""
        if self.folder is None:
            return [name for name in GENERATED if name.startswith(f"{family}/")]
        files = sorted((self.folder / family).glob("*.jsonl*"))
        return [f"{family}/{file.name.partition('.')[0]}" for file in files]


def begin(description: str, *, reads_cases: bool = True) -> Inputs:
    """Return the inputs that the command line names, and print them under the benchmark's title."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="a folder of labelled cases; default: generated ones")
    parser.add_argument("--seed", type=int, default=0, help="of the generated cases")
    options = parser.parse_args()
    if options.data and not options.data.is_dir():
        parser.error(f"--data: {options.data} is not a folder")
    source = f"the cases in {options.data}" if options.data else f"generated, seed {options.seed}"
    print(
        f"\n{description.splitlines()[0]}\nInputs: {source if reads_cases else 'always generated'}.",
        flush=True,
    )
    return Inputs(options.data, options.seed)
