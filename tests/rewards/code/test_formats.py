"""Every spelling of one problem gives the same verdicts, and a broken one is null."""

import base64
import json
import pickle
import zlib

import pytest

from reward_service.rewards.code.formats import decoding
from reward_service.rewards.code.formats.columns import holds_tests
from reward_service.rewards.code.formats.suites import read_problem
from reward_service.rewards.code.problem import BadTestsError
from tests.rewards.code.support import fenced, judged, scores

STDIN = [{"input": "1 2\n", "output": "3\n"}, {"input": "2 2\n", "output": "4\n"}]
PARALLEL = {"inputs": ["1 2\n", "2 2\n"], "outputs": ["3\n", "4\n"]}
CALLS = [
    {"fn_name": "add", "input": [1, 2], "output": [3]},
    {"fn_name": "add", "input": [2, 2], "output": [4]},
]
FUNCTIONAL = [
    {"input": "1\n2", "output": "3", "testtype": "functional"},
    {"input": "2\n2", "output": "4", "testtype": "functional"},
]
ASSERTS = ["assert add(1, 2) == 3", "assert add(2, 2) == 4"]
PYTEST = "from solution import add\ndef test_a():\n    {}\ndef test_b():\n    {}\n".format(*ASSERTS)


def packed(value):
    return base64.b64encode(zlib.compress(pickle.dumps(value))).decode()


STDIN_SPELLINGS = {
    "dict": {"verification_info": {"language": "Python", "test_cases": STDIN}},
    "json": {"verification_info": json.dumps({"test_cases": STDIN})},
    "literal": {"verification_info": repr({"test_cases": [{**case, "fn_name": None} for case in STDIN]})},
    "encoded-twice": {"input_output": json.dumps(json.dumps(PARALLEL))},
    "apps": {"input_output": json.dumps({**PARALLEL, "fn_name": ""})},
    "lists-of-lines": {"input_output": {"inputs": [["1 2"], ["2 2"]], "outputs": [["3"], [4]]}},
    "livecodebench": {
        "public_test_cases": json.dumps(STDIN[:1]),
        "private_test_cases": packed(json.dumps(STDIN[1:])),
        "metadata": "{}",
    },
    "deepcoder-list": {"tests": json.dumps(STDIN)},
    "deepcoder-object": {"tests": json.dumps(PARALLEL)},
    "verl": {"reward_model": {"ground_truth": json.dumps(PARALLEL)}},
    "verl-packed": {"ground_truth": packed(json.dumps(PARALLEL))},
    "open-instruct": {"ground_truth": [json.dumps(STDIN)]},
    "open-instruct-packed": {"ground_truth": [packed(json.dumps(STDIN))]},
    "open-instruct-as-text": {"reward_model": {"ground_truth": json.dumps([json.dumps(STDIN)])}},
    "each-case-as-text": {"tests": [json.dumps(case) for case in STDIN]},
    "object-in-a-list": {"ground_truth": [json.dumps(PARALLEL)]},
    "blank-assert-case": {"ground_truth": json.dumps({**PARALLEL, "assert_case": ["", ""]})},
    "code-contests": {
        "public_tests": {"input": ["1 2\n"], "output": ["3\n"]},
        "private_tests": {"input": [], "output": []},
        "generated_tests": {"input": ["2 2\n"], "output": ["4\n"]},
    },
    "code-contests-in-a-label": {
        "ground_truth": json.dumps({"public_tests": STDIN[:1], "private_tests": STDIN[1:]})
    },
    "nemo-gym": {"verifier_metadata": {"unit_tests": {**PARALLEL, "fn_name": None}}},
    "test-cases-column": {"test_cases": STDIN, "generated_tests": 0},
    "fullest-suite": {"verification_info": {"test_cases": STDIN[:1]}, "input_output": PARALLEL},
    "beside-a-flag-and-a-word": {"input_output": PARALLEL, "test": True, "tests": "hidden"},
    "harmless-keys": {
        "input_output": {
            **PARALLEL,
            "num_tests": 2,
            "test_type": "stdin",
            "checker": None,
            "input_format": "Two numbers (a, b)",
            "tags": ["math"],
            "question": "assert add(1, 2) == 3",
        }
    },
    "beside-empty-columns": {"verification_info": None, "input_output": "", "tests": STDIN},
}
FUNCTION_SPELLINGS = {
    "wrapped": {"verification_info": {"test_cases": CALLS}},
    "unwrapped": {"input_output": {"fn_name": "add", "inputs": [[1, 2], [2, 2]], "outputs": [3, 4]}},
    "json-lines": {"input_output": {"fn_name": "add", "inputs": ["1\n2", "2\n2"], "outputs": ["3", "4"]}},
    "livecodebench": {"public_test_cases": json.dumps(FUNCTIONAL), "metadata": '{"func_name": "add"}'},
    "name-in-each-test": {"tests": [{**case, "metadata": {"func_name": "add"}} for case in FUNCTIONAL]},
    "name-in-starter-code": {
        "tests": FUNCTIONAL,
        "starter_code": "class Solution:\n    def add(self, a, b):",
    },
    "mbpp": {"test_list": ASSERTS, "test_setup_code": "", "challenge_test_list": []},
    "mbpp-as-text": {"test_list": repr(ASSERTS)},
    "mbpp-challenge": {"test_list": ASSERTS[:1], "challenge_test_list": ASSERTS[1:]},
    "kodcode": {"test": PYTEST},
    "skips-that-are-known": {
        "test": "import pytest\n"
        + PYTEST.replace("def test_a", "@pytest.mark.skipif(False, reason='')\ndef test_a")
        + "@pytest.mark.skipif(True, reason='')\ndef test_c():\n    assert False\n"
    },
    "open-instruct": {"ground_truth": [json.dumps(ASSERTS)]},
    "open-instruct-two-verifiers": {"ground_truth": [json.dumps(ASSERTS), "be brief, please"]},
    "list-in-a-list": {"ground_truth": [["import math", *ASSERTS]]},
    "assert-case": {"ground_truth": {"inputs": ["", ""], "outputs": [None, None], "assert_case": ASSERTS}},
    "assert-case-alone": {"ground_truth": json.dumps({"assert_case": ASSERTS, "fn_name": "add"})},
    "pytest-in-a-label": {"reward_model": {"ground_truth": {"pytest": PYTEST}}},
    "pytest-in-a-list": {"ground_truth": [PYTEST]},
    "acecode": {"test_cases": ASSERTS},
    "opencodeinstruct": {"unit_tests": json.dumps([f"\n{line}\n" for line in ASSERTS])},
    "kodcode-files": {"test_code": PYTEST},
    "name-beside-the-cases": {
        "verification_info": {
            "fn_name": "add",
            "test_cases": [{"input": [1, 2], "output": 3}, {"input": [2, 2], "output": 4}],
        }
    },
    "fuller-list": {"test": ASSERTS[1], "test_list": ASSERTS},
    "fuller-file": {"test_list": ASSERTS[1:], "test": PYTEST},
    "row-as-text": {"ground_truth": json.dumps({"test_list": ASSERTS})},
    "beside-fillers": {"verification_info": float("nan"), "tests": {"inputs": None}, "test_list": ASSERTS},
}
CHECK = "def check(candidate):\n    assert candidate(1, 2) == 3\n    assert candidate(2, 2) == 4\n"
ONE_TEST_SPELLINGS = {
    "skywork": {
        "ground_truth": json.dumps(
            {"import_prefix": "import math\n", "test_code": CHECK, "entry_point": "add"}
        )
    },
    "code-r1": {"reward_model": {"ground_truth": json.dumps({"functional": CHECK + "check(add)"})}},
    "entry-point-outside-the-label": {"ground_truth": json.dumps({"test": CHECK}), "entry_point": "add"},
    "leetcode": {
        "test": CHECK,
        "entry_point": "add",
        "input_output": [{"input": "a = 1, b = 2", "output": "3"}] * 3,
    },
    "generated-suite": {
        "test_list": [ASSERTS[1]] * 3,
        "test_setup_code": "COUNT = 9",
        "test": "for n in range(COUNT): assert add(n, 2) == n + 2",
    },
    "mbpp-plus": {
        "test_list": [ASSERTS[1]] * 3,
        "test": "def same(a, b): assert a == b\nfor n in range(9): same(add(n, 2), n + 2)",
    },
}
BROKEN = {
    "only-empty-outputs": {"input_output": {"inputs": ["1", "2"], "outputs": ["", "\n"]}},
    "only-set-up": {"test_list": ["import math", "x = add(1, 2)"]},
    "nothing-can-fail": {"test_list": ["assert True", "assert len([1]) == 1"]},
    "only-an-import": {"test": "from solution import add\ndef test_a():\n    assert 1 + 2 == 3"},
    "failures-swallowed": {"test": "try:\n    assert add(1, 2) == 3\nexcept Exception:\n    pass"},
    "broken-suite-beside-a-sound-one": {"test_list": ASSERTS, "test": "assert add(1, 2 == 3"},
    "asserts-beside-real-streams": {"ground_truth": {**PARALLEL, "assert_case": ASSERTS}},
    "no-tests": {"input_output": '{"inputs": [], "outputs": []}'},
    "blank": {"verification_info": ""},
    "cut-short": {"input_output": json.dumps(PARALLEL)[:-9]},
    "uneven": {"input_output": {"inputs": ["1"], "outputs": []}},
    "no-output": {"tests": [{"input": "1", "output": None}]},
    "code-in-a-literal": {"verification_info": "{'test_cases': __import__('os').getcwd()}"},
    "pickled-object": {"private_test_cases": packed(ValueError("x"))},
    "deep": {"tests": "[" * 100_000},
    "long-source": {"test_list": ["assert f(" + "1," * 2_100_000 + ")"]},
    "endless-integer": {"input_output": '{"inputs": [1], "outputs": [' + "1" * 200_000 + "]}"},
    "nameless-function": {"tests": FUNCTIONAL},
    "unknown-language": {"verification_info": {"language": "cobol", "test_cases": STDIN}},
    "assert-with-a-syntax-error": {"test_list": ["assert add(1, 2 == 3"]},
    "pytest-collects-none": {"test": "from solution import add\ndef helper():\n    assert add(1, 2) == 3"},
    "all-skipped": {"test": "import pytest\n@pytest.mark.skip\ndef test_a():\n    assert add(1, 2) == 3"},
    "async-test": {"test": PYTEST + "async def test_c():\n    assert await add(1, 2) == 3"},
    "nested-class": {"test": PYTEST + "class TestA:\n  class TestB:\n    def test_c(self): assert 0"},
    "test-under-an-if": {"test": PYTEST + "if add:\n    def test_c(): assert 0"},
    "starts-a-process": {"test_list": ["assert subprocess.check_output(['echo', add(1, 2)])"]},
    "unknown-skip": {"test": PYTEST + "@pytest.mark.skipif(not add, reason='')\ndef test_c(): assert 0"},
    "plugin-fixture": {"test": PYTEST + "def test_c(mocker): assert add(1, 2) == 3"},
    "skipped-import": {"test": PYTEST + "def test_c(): __import__('pytest').importorskip('no_such_library')"},
    "check-without-entry-point": {"test": "def check(f):\n    assert f(1, 2) == 3"},
    "check-of-nothing": {"test": "def check(f):\n    pass", "entry_point": "add"},
    "missing-library": {"test": "import no_such_library\n" + PYTEST},
}


@pytest.mark.parametrize("columns", STDIN_SPELLINGS.values(), ids=STDIN_SPELLINGS)
def test_stdin_spellings(server, columns):
    program = "a, b = map(int, input().split())\nprint(a {} b)"
    assert scores(server, columns, *map(program.format, "+*-")) == [1, 0.5, 0]
    assert holds_tests(columns)


@pytest.mark.parametrize("columns", FUNCTION_SPELLINGS.values(), ids=FUNCTION_SPELLINGS)
def test_function_spellings(server, columns):
    assert scores(server, columns, *map("def add(a, b): return a {} b".format, "+*-")) == [1, 0.5, 0]
    assert holds_tests(columns)


@pytest.mark.parametrize("columns", ONE_TEST_SPELLINGS.values(), ids=ONE_TEST_SPELLINGS)
def test_spellings_of_one_test(server, columns):
    programs = *map("def add(a, b): return a {} b".format, "+*"), "pass"
    assert scores(server, columns, *programs) == [1, 0, 0]
    assert holds_tests(columns)


@pytest.mark.parametrize(
    ("key", "label"),
    [
        ("hidden_tests", {**PARALLEL, "hidden_tests": [[1, 2, 3]]}),
        ("plus_inputs", {**PARALLEL, "plus_inputs": ["5 5"]}),
        ("more", {**PARALLEL, "more": json.dumps(STDIN)}),
        ("script", {"test_list": ASSERTS, "script": ASSERTS[0]}),
        ("checker", {**PARALLEL, "checker": "print(1)"}),
        ("solution_file", {"solution_file": PYTEST}),
        ("then", [{**STDIN[0], "then": ASSERTS[0]}]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unknown_key_that_may_hold_tests_is_named(key, label):
    with pytest.raises(BadTestsError, match=f"^ground_truth: the key '{key}'"):
        read_problem({"ground_truth": json.dumps(label)})


def test_a_row_is_not_judged_without_its_hidden_tests(server):
    columns = {"test_list": ASSERTS, "hidden_tests": ["assert add(5, 5) == 10"]}
    program = fenced("def add(a, b): return a + b")
    assert judged(server, columns, program) == [(None, "bad_reference")]
    assert scores(server, columns | {"hidden_tests": []}, "def add(a, b): return a + b") == [1]
    assert judged(server, columns, program, column="hidden_tests") == [(1, "correct")]


def test_one_empty_output_is_a_test(server):
    columns = {"input_output": {"inputs": ["abc", "ab"], "outputs": ["b", ""]}}
    assert scores(server, columns, "print(input()[1:-1])", "print('b')") == [1, 0.5]


def test_think_tags_in_a_programs_strings_are_no_reasoning(server):
    program = fenced("def add(a, b): return a + b + len('</think>') - len('<think>') - 1")
    assert judged(server, {"test_list": ASSERTS}, f"<think>Add.</think>{program}") == [(1, "correct")]


@pytest.mark.parametrize("columns", BROKEN.values(), ids=BROKEN)
def test_broken_tests_are_null_whatever_the_reply(server, columns):
    assert judged(server, columns, fenced("def add(a, b): return a + b"), "") == [(None, "bad_reference")] * 2


@pytest.mark.parametrize(
    "columns",
    [
        {"reward_model": {"ground_truth": "[1, 2]"}},
        {"ground_truth": r"We assert that it is \boxed{4}."},
        {"answer": 1, "verification_info": {"language": None, "test_cases": None}},
        {"ground_truth": 7},
        {"ground_truth": ["[1, 2]", "Paris"]},
        {"ground_truth": [{"name": "run", "arguments": {"input": "1"}}]},
        {"verification_info": "{'ground_truth': '7'}"},
        {"verification_info": None},
    ],
)
def test_a_math_row_holds_no_tests(server, columns):
    assert judged(server, columns, fenced("print(7)")) == [(None, "not_applicable")]
    assert not holds_tests(columns)


def test_a_literal_of_megabytes_is_read(server):
    columns = {
        "verification_info": repr({"test_cases": [{"input": "'1', " * 1_000_000, "output": "5000000"}]})
    }
    assert scores(server, columns, "print(len(input()))") == [1]


def test_packed_tests_inflate_only_so_far(monkeypatch):
    monkeypatch.setattr(decoding, "MAX_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(BadTestsError, match="over 1 MiB"):
        read_problem({"private_test_cases": packed(" " * (2 << 20))})


def test_another_column_can_be_named(server):
    assert scores(server, {"extra": {"cases": STDIN[:1]}}, "print(3)", column="extra.cases") == [1]
