"""Programming problems on a list of numbers. Each answer is taken modulo a number that the problem draws.

A wrong program has another modulus, which changes an expected output.
"""

import json
import random
from collections.abc import Callable
from itertools import accumulate, combinations
from textwrap import indent
from typing import Any, NamedTuple

from loadtest.generated.rollouts import Case, after_thinking, case, invented_name


class Task(NamedTuple):
    # The slow and plain way, which gives the expected outputs.
    reference: Callable[[list[int]], int]
    # Python that sets `result` from `nums`.
    body: str


_TASKS = (
    Task(
        lambda nums: sum(abs(x - y) for x, y in combinations(nums, 2)),
        "nums = sorted(nums)\nresult = 0\nfor i, x in enumerate(nums):\n"
        "    result += x * (2 * i - len(nums) + 1)",
    ),
    Task(
        lambda nums: sum(x * nums.count(x) for x in nums),
        "from collections import Counter\nresult = sum(x * c * c for x, c in Counter(nums).items())",
    ),
    Task(
        lambda nums: sum(sorted(nums)[-3:]),
        "import heapq\nresult = sum(heapq.nlargest(3, nums))",
    ),
    Task(
        lambda nums: sum(y for x, y in combinations(nums, 2) if x > y),
        "import bisect\nseen, result = [], 0\nfor x in nums:\n"
        "    result += x * (len(seen) - bisect.bisect_right(seen, x))\n    bisect.insort(seen, x)",
    ),
    Task(
        lambda nums: sum(max(nums[: at + 1]) for at in range(len(nums))),
        "best = result = 0\nfor x in nums:\n    best = max(best, x)\n    result += best",
    ),
)
_READERS = (
    "n = int(input())\nnums = list(map(int, input().split()))",
    "import sys\ndata = sys.stdin.read().split()\nnums = [int(x) for x in data[1:]]",
    "import sys\ninput = sys.stdin.readline\ninput()\nnums = [*map(int, input().split())]",
)
# Each prints the sum of the running maxima. NAME and MODULUS are filled in.
_SOURCES = {
    "c": """#include <stdio.h>
int main(void) {
    long long n, x, best = 0, NAME = 0;
    scanf("%lld", &n);
    while (n-- && scanf("%lld", &x) == 1) { if (x > best) best = x; NAME += best; }
    printf("%lld\\n", NAME % MODULUS);
}""",
    "cpp": """#include <bits/stdc++.h>
using namespace std;
int main() {
    int n; cin >> n;
    vector<long long> nums(n);
    for (auto &x : nums) cin >> x;
    long long best = 0, NAME = 0;
    for (auto x : nums) NAME += best = max(best, x);
    cout << NAME % MODULUS << endl;
}""",
    "rust": """use std::io::{self, Read};
fn main() {
    let mut text = String::new();
    io::stdin().read_to_string(&mut text).unwrap();
    let nums: Vec<i64> = text.split_whitespace().skip(1).map(|x| x.parse().unwrap()).collect();
    let (mut best, mut NAME) = (0, 0);
    for x in nums { best = x.max(best); NAME += best; }
    println!("{}", NAME % MODULUS);
}""",
    "go": """package main
import ("bufio"; "fmt"; "os")
func main() {
    reader := bufio.NewReader(os.Stdin)
    var n, x, best, NAME int64
    for fmt.Fscan(reader, &n); n > 0; n-- {
        fmt.Fscan(reader, &x)
        if x > best { best = x }
        NAME += best
    }
    fmt.Println(NAME % MODULUS)
}""",
    "java": """import java.util.*;
public class Main {
    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        long best = 0, NAME = 0;
        for (int n = in.nextInt(); n > 0; n--) { best = Math.max(best, in.nextLong()); NAME += best; }
        System.out.println(NAME % MODULUS);
    }
}""",
    "javascript": """const text = require("fs").readFileSync(0, "utf8");
const nums = text.trim().split(/\\s+/).slice(1).map(Number);
let best = 0, NAME = 0;
for (const x of nums) { best = Math.max(best, x); NAME += best; }
console.log(NAME % MODULUS);""",
}
_GRADER = """#include <cstdio>
#include "peaks.h"
int main() {
    int n;
    scanf("%d", &n);
    std::vector<int> nums(n);
    for (int &x : nums) scanf("%d", &x);
    printf("%lld\\n", peaks(nums));
}"""
_SUBMISSION = """#include "peaks.h"
long long peaks(std::vector<int> nums) {
    long long best = 0, NAME = 0;
    for (int x : nums) NAME += best = x > best ? x : best;
    return NAME % MODULUS;
}"""
_RUNNING_MAXIMA = Task(lambda nums: sum(accumulate(nums, max)), "")
_TEST_SIZES = (3, 1, 2, 5, 8, 10, 20, 30, 50, 100)


class _Problem:
    def __init__(self, rng: random.Random, task: Task) -> None:
        self.rng, self.modulus = rng, rng.randrange(1000, 9999)
        lists = [[rng.randrange(10**4, 10**6) for _ in range(size)] for size in _TEST_SIZES]
        self.results = [task.reference(nums) for nums in lists]
        self.tests = list(zip(lists, self._answers(self.modulus), strict=True))

    def _answers(self, modulus: int) -> list[int]:
        return [result % modulus for result in self.results]

    def stdin_tests(self) -> list[dict[str, str]]:
        return [
            {"input": f"{len(nums)}\n{' '.join(map(str, nums))}\n", "output": f"{answer}\n"}
            for nums, answer in self.tests
        ]

    def rows(self, sources: list[str], language: str, chars: int) -> list[tuple[str, int]]:
        """Return a labelled completion for each source. The first is right."""
        rows = []
        for source in sources:
            modulus = self.modulus + (self.rng.choice((0, 1)) if rows else 0)
            name = f"{invented_name(self.rng).lower()}_{self.rng.randrange(99)}"
            program = source.replace("NAME", name).replace("MODULUS", str(modulus))
            final = f"Here is my solution.\n\n```{language}\n{program}\n```\n\nIt reads the list once."
            label = int(self._answers(modulus) == self._answers(self.modulus))
            rows.append((after_thinking(self.rng, final, chars), label))
        return rows


def stdin_case(rng: random.Random, completions: int, chars: int, *, language: str = "python") -> Case:
    if language == "python":
        task = rng.choice(_TASKS)
        readers = rng.choices(_READERS, k=completions)
        sources = [f"{reader}\n{task.body}\nNAME = result % MODULUS\nprint(NAME)" for reader in readers]
    else:
        task, sources = _RUNNING_MAXIMA, [_SOURCES[language]] * completions
    problem = _Problem(rng, task)
    columns = {"verification_info": {"language": language, "test_cases": problem.stdin_tests()}}
    return case("binary_code", columns, problem.rows(sources, language, chars), language)


def function_case(rng: random.Random, completions: int, chars: int) -> Case:
    """The tests are spelled as in HumanEval, MBPP or APPS."""
    task = rng.choice(_TASKS)
    problem = _Problem(rng, task)
    source = "def solve(nums):\n" + indent(f"{task.body}\nNAME = result % MODULUS\nreturn NAME", "    ")
    asserts = [f"assert solve({nums}) == {answer}" for nums, answer in problem.tests]
    inputs, outputs = [[nums] for nums, _ in problem.tests], [answer for _, answer in problem.tests]
    spellings: list[dict[str, Any]] = [
        {"entry_point": "solve", "test": "def check(solve):\n" + indent("\n".join(asserts), "    ")},
        {"test_list": asserts},
        {"input_output": json.dumps({"fn_name": "solve", "inputs": inputs, "outputs": outputs})},
    ]
    rows = problem.rows([source] * completions, "python", chars)
    return case("binary_code", rng.choice(spellings), rows, "function")


def codeforces_case(rng: random.Random, completions: int, chars: int) -> Case:
    """The labels say whether a program is right, which is not `cf_code`'s scale."""
    problem = _Problem(rng, _RUNNING_MAXIMA)
    columns = {"language": "cpp", "time_limit": 2, "official_tests": problem.stdin_tests()}
    return case("cf_code", columns, problem.rows([_SOURCES["cpp"]] * completions, "cpp", chars), "cpp")


def ioi_case(rng: random.Random, completions: int, chars: int) -> Case:
    problem = _Problem(rng, _RUNNING_MAXIMA)
    files = {
        "graders/peaks.h": "#include <vector>\nlong long peaks(std::vector<int> nums);",
        "graders/grader.cpp": _GRADER,
        "graders/grader_config.json": json.dumps({"task_type": "Batch", "code": "peaks"}),
    }
    columns = {
        "id": "peaks",
        "time_limit": 2,
        "memory_limit": 256,
        "grader_files": list(map(list, files.items())),
        "test_names": list(map(str, _TEST_SIZES)),
        "test_cases": [[test["input"], test["output"]] for test in problem.stdin_tests()],
    }
    return case("ioi_code", columns, problem.rows([_SUBMISSION] * completions, "cpp", chars), "subtask")
