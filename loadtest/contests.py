"""The C++ programs of `cpp_problems`, with tests."""

import random
import re
from pathlib import Path

from loadtest.bare_runs import outputs_of_program
from loadtest.shapes import Group

# Each reads a count, then that many numbers.
PROGRAMS = sorted(Path(__file__).with_name("cpp_problems").glob("*.cpp"))
INPUT_SIZES = (1, 2, 5, 10, 20, 50, 100, 500, 1000, 5000)
INCLUDES = re.compile(r"(?:#include <\w+>\n)+")


def contest_groups(*, all_headers: bool) -> list[Group]:
    """Return a group for each program, spelled for `code` and `cf_code`. A plain run gives the outputs."""
    rng = random.Random(0)
    inputs = [f"{n}\n{' '.join(str(rng.randrange(1, 10**6)) for _ in range(n))}\n" for n in INPUT_SIZES]
    groups = []
    for source in map(Path.read_text, PROGRAMS):
        outputs = outputs_of_program("cpp", source, inputs)
        tests = [{"input": given, "output": output} for given, output in zip(inputs, outputs, strict=True)]
        program = INCLUDES.sub("#include <bits/stdc++.h>\n", source) if all_headers else source
        groups.append({
            "language": "cpp", "time_limit": 2, "official_tests": tests,
            "verification_info": {"language": "cpp", "test_cases": tests},
            "completions": [f"```cpp\n{program}```"],
        })  # fmt: skip
    return groups
