"""Fuzzes the judge's parsers: `python -m tests.fuzz.fuzz_judge -max_total_time=60`.

The first byte of an input picks the parser. Each may refuse its input, but only in its own way.
"""

import ast
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["reward_service.rewards.code"]):
    from reward_service.rewards.code import outputs
    from reward_service.rewards.code.contests.codeforces import read_codeforces
    from reward_service.rewards.code.contests.ioi_rows import read_subtask
    from reward_service.rewards.code.fences import last_program
    from reward_service.rewards.code.formats.columns import holds_tests
    from reward_service.rewards.code.formats.decoding import parse_value
    from reward_service.rewards.code.formats.suites import read_problem
    from reward_service.rewards.code.harness.prelude import prelude_for
    from reward_service.rewards.code.harness.values import GarbledError, read_report, same_result
    from reward_service.rewards.code.problem import AssertTest, BadTestsError

TEST_FILE = """import pytest, unittest
@pytest.mark.parametrize("a, b", [(1, 2), pytest.param(2, [4] * 2, id="x")])
def test_a(a, b):
    assert f(a) == b and not g(a)
class T(unittest.TestCase):
    def test_b(self):
        self.assertEqual(f(1), {1: (2, -3)})
def check(f):
    cases = [(1, 2.5), (2, 1 / 3)]
    for a, b in cases:
        assert abs(f(a) - b) < 1e-6, f"{a}"
"""
PATCHING_FILE = """import os, solution
from unittest.mock import patch
@patch("builtins.input", return_value="1")
def test_a(typed, monkeypatch):
    monkeypatch.setenv("A", "1")
    solution.K = os.environ["B"] = "2"
    with patch.object(os.path, "exists"), patch.dict(os.environ, {}):
        got = f(xs)
    assert len(got) == len(xs) and got == sorted(xs)
    assert all(a == b for a, b in zip(got, [1]))
"""


def fences(text):
    for language in "python", "cpp":
        program = last_program(text, language)
        assert program is None or program.strip()
        # Nothing runs that the model did not write.
        assert all(line in text for line in (program or "").split("\n"))
    prelude_for(text)


def column(text):
    holds_tests({"tests": text})
    read_problem({"tests": text})


def row(text):
    columns = parse_value(text)
    # Checkers are run, not parsed.
    if isinstance(columns, dict) and all(isinstance(name, str) for name in columns) and "checker" not in text:
        for read in (holds_tests, read_problem, read_subtask, lambda row: read_codeforces(row, "cpp")):
            with suppress(BadTestsError):
                read(columns)


def test_file(text):
    problem = read_problem({"test": text, "entry_point": "f"})
    for test in problem.tests if problem else ():
        if isinstance(test, AssertTest):
            ast.parse(f"{problem.preamble.source}\n{test.source}")
            # What crosses is a module's attribute, and the module is known to be needed.
            assert {name.partition(".")[0] for name in test.patched} <= {"builtins", *problem.libraries}


def report(text):
    value = read_report(text.encode(), max_keys=100)
    golds = (1, 2, 0.5, "1", None, [], [1, [2.5]], [1, [3.5]], {"1": [2]}, {"2": [2]})
    assert sum(same_result(expected, value) for expected in golds) <= 1


def output(text):
    expected, _, printed = text.encode().partition(b"|")
    for same in (outputs.same_lines, outputs.same_tokens, outputs.same_but_for_spacing):
        assert not same(expected, printed) or len(expected.split()) == len(printed.split())
        assert not same(expected, expected + b"\nmore")
        assert same(expected, expected + b" \r\n\n")


SEEDS = {
    fences: ["Code: ```python\nprint(1)```\n  ~~~py\n  x\n  ~~~\n```\nf()\n</answer>"],
    column: [
        '{"fn_name": "f", "inputs": [[{"1": 2}], "1\\n[2]"], "outputs": [[3], "4"]}',
        "{'language': 'python', 'test_cases': [{'input': [['1', 2]], 'output': '3', 'fn_name': None}]}",
        '[{"input": "1", "output": "2", "testtype": "functional", "metadata": {"func_name": "f"}}]',
        "eJxrYJmqzgABPcrR1UqZeQWlJUpWCkqGSjoKSvmlJVCukVJt7BQ9AN0eCxM=",
    ],
    row: [
        '{"official_tests": [{"input": "1", "output": "2"}], "time_limit": 1, "memory_limit": 9}',
        '{"id": "a", "test_names": ["x"], "test_cases": {"x": ["1", "2"]}, "score_precision": 2,'
        ' "grader_files": [["graders/a.h", "x"],'
        ' ["graders/grader_config.json", "{\'task_type\': \'Batch\'}"]]}',
        '{"test_list": ["assert f(1) == 2"], "test_setup_code": "x = 1", "test_imports": ["import re"]}',
        '{"test": "def check(f): assert f()", "entry_point": "f", "prompt": "import re\\ndef f():"}',
    ],
    test_file: [
        TEST_FILE, PATCHING_FILE, TEST_FILE[TEST_FILE.index("def check") :], "x = 2 ** 9\nassert f() == x",
    ],
    report: [
        '{"dict":[[1,{"set":[{"tuple":[2]}]}]]}', '{"dict":[[1,2.0]]}', '[{"ratio":[1,3]}]', "1e999",
        '{"complex":[1.0,2.0]}', '{"bytes":"61"}', '{"object":"A"}',
    ],
    output: ["1.5 yes\n2|1.5000001  YES\r\n2"],
}  # fmt: skip
PARSERS = list(SEEDS)


def try_input(data):
    if data:
        with suppress(BadTestsError, GarbledError):
            PARSERS[data[0] % len(PARSERS)](data[1:].decode(errors="ignore"))


def main():
    with tempfile.TemporaryDirectory() as corpus:
        for index, seeds in enumerate(SEEDS.values()):
            for number, seed in enumerate(seeds):
                Path(corpus, f"{index}-{number}").write_bytes(bytes([index]) + seed.encode())
        atheris.Setup([sys.argv[0], corpus, "-timeout=10", *sys.argv[1:]], try_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
