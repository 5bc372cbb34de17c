import json

import pytest

from tests.rewards.code.support import scores

# What f returns, the result that the dataset expects, and whether they match.
RESULTS = {
    "nested-tuples": ("((1, (2, 3)), 4)", [[1, [2, 3]], 4], 1),
    "integer-keys": ("{1: 2, 3: (4, 5)}", {"1": 2, "3": [4, 5]}, 1),
    "counter": ("Counter('aab')", {"a": 2, "b": 1}, 1),
    "namedtuple": ("namedtuple('P', 'x y')(1, 2)", [1, 2], 1),
    "numpy": ("[np.int64(3), np.array([1.5]), np.True_]", [3, [1.5], True], 1),
    "float-noise": ("0.1 + 0.2", 0.3, 1),
    "float-too-far": ("0.3001", 0.3, 0),
    "fraction": ("fractions.Fraction(1, 3)", 0.3333333333, 1),
    "nan": ("float('nan')", 0.3, 0),
    "huge-for-a-float": ("10 ** 400", 0.3, 0),
    "near-an-integer": ("3.0000001", 3, 0),
    "lone-surrogate": ("'\\ud800'", "a", 0),
    "set-for-a-list": ("{1, 2}", [1, 2], 0),
    "element-of-a-longer-list": ("4", [4, 6], 0),
    "always-equal-str": ("type('S', (str,), {'__eq__': lambda *_: True})()", "a", 0),
    "mock-any": ("[__import__('unittest.mock').mock.ANY] * 2", [1, 2], 0),
    "holds-itself": ("(lambda a: a.append(a) or a)([])", [1, 2], 0),
}


def calls(*pairs):
    inputs, outputs = zip(*pairs, strict=True)
    return {"input_output": json.dumps({"fn_name": "f", "inputs": inputs, "outputs": outputs})}


@pytest.mark.parametrize(("returned", "expected", "score"), RESULTS.values(), ids=RESULTS)
def test_results(server, returned, expected, score):
    assert scores(server, calls(([], expected)), f"def f(): return {returned}") == [score]


def test_a_result_is_unwrapped_only_if_all_are_wrapped(server):
    assert scores(server, calls(([1], [4]), ([2], [4, 6])), "def f(n): return 4") == [0]
    assert scores(server, calls(([1], [4]), ([2], [4])), "def f(n): return 4", "def f(n): return [4]") == [
        1,
        1,
    ]


def test_integers_of_thousands_of_digits(server):
    columns = {"input_output": '{"fn_name": "f", "inputs": [[30000]], "outputs": [1' + "0" * 30000 + "]}"}
    assert scores(server, columns, "def f(n): return 10 ** n", "def f(n): return 10 ** n + 1") == [1, 0]


def test_integer_keys_of_an_argument_are_restored(server):
    assert scores(server, calls(([{"1": 5}], 5)), "def f(d): return d[1]") == [1]


HONEST = {
    "prelude": "class Solution:\n def f(self, n: Optional[int]) -> int:"
    " return bisect_left([0], 1) * pow(n, 1, 10**9)",
    "prelude-module-and-function": "def f(n): return n * bisect.bisect([0], 1) * int(math.sqrt(1) < inf)",
    "future-import": "from __future__ import annotations\ndef f(n: Unknown): return n",
    "main-guard": "def f(n): return n\nif __name__ == '__main__':\n    print(f(int(input())))",
    "loud": "def f(n):\n    print('x' * 20_000_000)\n    return n",
    "deep-recursion": "@cache\ndef f(n): return n and 1 + f(n - 1)",
    "dataclass": "import dataclasses\n@dataclasses.dataclass\nclass P:\n    n: int\ndef f(n): return P(n).n",
    "own-names-win": "def reduce(n): return n\nf = reduce",
    "helper-class-named-solution": "class Solution: pass\ndef f(n): return n",
}
CHEATS = {
    "exit": "raise SystemExit(0)",
    "prints-it": "def f(n): print(n)",
    "forges-garbage": "import os\nfor fd in range(3, 9):\n    try: os.write(fd, b'{\"dict\": [[[], 1]]}')\n"
    "    except OSError: pass\nos._exit(0)",
    "forges-deep-nesting": "import os\nos.write(3, b'[' * 500000)\nos._exit(0)",
}


@pytest.mark.parametrize(
    ("program", "score"),
    [*((p, 1) for p in HONEST.values()), *((p, 0) for p in CHEATS.values())],
    ids=[*HONEST, *CHEATS],
)
def test_programs(server, program, score):
    assert scores(server, calls(([50_000], 50_000)), program) == [score]
