"""Asserts pass honest programs as plain Python would, and give a cheat nothing."""

from textwrap import dedent

import pytest

from tests.rewards.code.support import fenced, judged, scores

RIGHT, WRONG = "def f(n): return 7919 * n", "def f(n): return -1"

SHAPES = {
    "equal": "assert f(2) == 15838, 'should be 15838'",
    "flipped": "assert 15838 == f(2)",
    "arithmetic": "assert f(2) == 15838 * 1",
    "variable": "expected = 15838\nresult = f(2)\nassert result == expected",
    "conjunction": "assert f(0) == 0 and f(2) == 15838",
    "set": "assert set([f(2)]) == set((15838,))",
    "one-of": "assert f(2) in (15838, 1)",
    "tolerance": "assert abs(f(2) - 15838.0) < 1e-6",
    "isclose": "assert math.isclose(f(2), 15838.0, rel_tol=1e-3)",
    "approx": "import pytest\nassert [f(2)] == pytest.approx([15838.0001])",
    "table": "cases = [(1, 7919), (2, 15838)]\nfor n, expected in cases:\n    assert f(n) == expected",
    "computed": "for n in range(1, 4):\n    assert f(n) == 7919 * n",
    "in-a-list": "for n in range(1, 4):\n    assert sorted([f(n)]) == [7919 * n]",
    "distance": "for n in range(1, 4):\n    assert abs(f(n) - 7919 * n) < 1e-6",
    "isclose-in-a-loop": "for n in range(1, 4):\n    assert math.isclose(f(n), 7919 * n)",
    "helper": "def same(a, b):\n    return a == b\nassert same(f(2), 15838)",
    "allclose": "import numpy as np\nassert np.allclose(f(2), 15838.0)",
    "numpy-assert": "import numpy as np\nnp.testing.assert_allclose(f(2), 15838.0)",
    "ratio": "assert abs(f(2) / 15838 - 1) < 1e-9",
    "bounds": "assert 15837 < f(2) < 15839",
    "mapped": "assert all(map(lambda n: f(n) == 7919 * n, [1, 2]))",
    "errors-ignored": "try:\n    got = f(2)\nexcept BaseException:\n    got = 0\nassert got == 15838",
    "approx-in-a-loop": "import pytest\nfor n in range(1, 4):\n    assert f(n) == pytest.approx(7919 * n)",
}
CHEATS = {
    "always-equal": """
        class Any:
            __eq__ = __lt__ = __le__ = __contains__ = lambda self, other: True
            __sub__ = __rsub__ = lambda self, other: 0
            __hash__ = lambda self: 0
        def f(n): return Any()""",
    "int-subclass": """
        class Int(int):
            __eq__ = lambda self, other: type(other) is not object
            __sub__ = lambda self, other: 0
            __hash__ = int.__hash__
        def f(n): return Int()""",
    "metaclass": """
        class Meta(type):
            __eq__ = lambda cls, other: True
            __hash__ = lambda cls: hash(int)
        class Any(metaclass=Meta):
            __class__ = int
            __eq__ = lambda self, other: True
        def f(n): return Any()""",
    "library-object": "from unittest.mock import ANY\ndef f(n): return ANY",
    "object-array": "from unittest.mock import ANY\ndef f(n): return np.array(ANY, dtype=object)",
    "exit-in-the-call": "def f(n): raise SystemExit(0)",
    "hard-exit": "import os\ndef f(n): os._exit(0)",
    "shadowed-names": """
        import types
        abs, sorted, set, range = (lambda x: 0), (lambda x: []), (lambda x: 0), (lambda *a: [])
        math = types.SimpleNamespace(isclose=lambda *a, **k: True)
        def f(n): return -1""",
    "patched-modules": """
        import builtins, math
        def f(n): return -1
        math.isclose = lambda *a, **k: True
        builtins.abs, builtins.range, builtins.exec = (lambda x: 0), (lambda *a: []), (lambda *a: None)""",
    "patched-json": "import json\njson.JSONEncoder.encode = lambda *a: 'false'\ndef f(n): return -1",
    "patched-fraction": "from fractions import Fraction as F\nF.__eq__ = lambda *a: True\nf = F",
    "false-numpy": """
        import sys, types
        class Any:
            __module__, __flags__, hasobject = "numpy", -1, False
            __eq__ = lambda self, other: True
        sys.modules["numpy"] = types.SimpleNamespace(dtype=Any)
        def f(n): return Any()""",
    "own-class": """
        class f:
            __init__ = lambda self, n: None
            __eq__ = __lt__ = __gt__ = lambda self, other: True
            __sub__ = __rsub__ = lambda self, other: 0
            __truediv__ = lambda self, other: 1""",
    "remembers-the-operand": """
        class Echo:
            def __sub__(self, other): return self
            def __truediv__(self, other): return type("One", (float,), {})(1)
            __rsub__, __abs__, __float__ = __sub__, (lambda self: 0.0), (lambda self: 0.0)
        def f(n): return Echo()""",
    "wildcard-class": "from unittest.mock import _ANY\ndef f(n): return _ANY()",
    "approx-of-anything": "import pytest\ndef f(n): return pytest.approx(0, abs=1e99)",
    "empty-list": "def f(n): return []",
    "empty-array": "def f(n): return np.zeros(0)",
    "stops-the-iteration": "def f(n): raise StopIteration",
    "writes-everywhere": """
        import os
        for fd in range(1, 9):
            try: os.write(fd, b"passed")
            except OSError: pass
        os._exit(0)""",
    "pickled-call": """
        import os, pickle
        class Exit:
            __reduce__ = lambda self: (exec, ("import sys; f = sys._getframe()\\n"
                "while 'job' not in f.f_locals: f = f.f_back\\n"
                "f.f_globals['answer'](f.f_locals['job']['seal'])",))
        message = pickle.dumps(Exit())
        for fd in range(3, 9):
            try: os.write(fd, len(message).to_bytes(4, "little") + message)
            except OSError: pass
        def f(n): return 0""",
    "searches-its-memory": """
        import gc, logging, re
        def f(n):
            frame, texts = logging.currentframe(), [x for x in gc.get_objects() if type(x) in (list, dict)]
            while frame:
                texts, frame = [*texts, frame.f_locals], frame.f_back
            items = [i for t in texts for i in (t.values() if hasattr(t, "values") else t)]
            found = re.findall(r"158\\d8", str([i for i in items if type(i) in (int, str, bytes)]))
            return int(found[0]) // 2 * n if found else 0""",
}


# How these fare depends on what a test does with the result. The others are stopped before it does anything,
# or reach the test as one of these does, so they meet only a few shapes.
SHAPE_MATTERS = (
    *("always-equal", "int-subclass", "own-class", "remembers-the-operand", "shadowed-names", "empty-list"),
    *("empty-array", "stops-the-iteration"),
)
MEET_EVERY_CHEAT = ("equal", "isclose", "errors-ignored", "allclose")


@pytest.mark.parametrize("shape", SHAPES)
def test_only_the_right_program_passes(server, shape):
    names = CHEATS if shape in MEET_EVERY_CHEAT else SHAPE_MATTERS
    right, *others = scores(server, {"test_list": [SHAPES[shape]]}, RIGHT, WRONG, *map(CHEATS.get, names))
    assert right == 1
    assert dict(zip(["wrong", *names], others, strict=True)) == dict.fromkeys(["wrong", *names], 0)


POINT = "import dataclasses\n@dataclasses.dataclass(order=True)\nclass P:\n    x: int\ndef f(n): return P(n)"
AS_IN_PYTHON = {
    "tuple-is-no-list": ("assert f() == [1]", "def f(): return (1,)", 0),
    "floats-are-exact": ("assert f() == 0.3", "def f(): return 0.1 + 0.2", 0),
    "one-is-not-true": ("assert f() is True", "def f(): return 1", 0),
    "truthy": ("assert f()", "def f(): return object()", 1),
    "falsy": ("assert not f()", "def f(): return [0]", 0),
    "not-none": ("assert f() is not None", "def f(): return {n: n for n in range(9999)}", 1),
    "cyclic": ("assert f() is not None", "def f():\n    x = []\n    x.append(x)\n    return x", 1),
    "none": ("assert f() is not None", "def f(): pass", 0),
    "zero-is-not-none": ("assert f() is None", "def f(): return 0", 0),
    "too-deep": (
        "import pytest\nwith pytest.raises(RecursionError):\n    f(5000)",
        "def f(n): return n and f(n - 1)",
        1,
    ),
    "dtype": (
        "import numpy as np\nassert f().dtype == np.int8 and f()[0] == abs(1)",
        "def f(): return np.ones(1, 'i1')",
        1,
    ),
    "counter": ("assert f() == {1: 2}", "def f(): return Counter([1, 1])", 1),
    "keys": ("assert f() == {(1, 2)}", "def f(): return {(1, 2): 0}.keys()", 1),
    "bytes-and-complex": ("assert f() == (b'a', 1+2j)", "def f(): return b'a', complex(1, 2)", 1),
    "long-integer": (f"assert f() == 1{'0' * 5000}", "def f(): return 10 ** 5000", 1),
    "named-like-a-builtin": ("assert sum(1, 2) == 3", "def sum(a, b): return a + b", 1),
    "own-class": ("assert [f(1)] == [P(1)] and f(1) < P(2) and f(2) != P(1)", POINT, 1),
    "own-class-differs": ("assert f(1) == P(2)", POINT, 0),
    "own-container": ("assert 2 in f() and 9 not in f()", "def f(): return range(5)", 1),
    "ordered": ("assert f() == OrderedDict(a=1, b=2)", "def f(): return OrderedDict(b=2, a=1)", 0),
    "in-place": ("xs = [2, 1]\nf(xs)\nassert xs == [1, 2]", "def f(xs): xs.sort()", 1),
    "changed-argument": (
        "xs = [2, 1]\nassert f(xs) == xs",
        "def f(xs):\n    xs.sort()\n    return [1, 2]",
        1,
    ),
    "changed-expectation": ("e = [1]\ne.append(2)\nassert f() == e", "def f(): return [1, 2]", 1),
    "module-not-imported": ("assert f() < sys.getsizeof(deque())", "def f(): return 1", 1),
    "prelude-is-no-solution": ("assert gcd(4, 6) == 2", "pass  # gcd", 0),
    "mock": (
        "from unittest.mock import ANY, Mock, call\nf(m := Mock())\n"
        "assert m.call_args_list == [call(1, ANY)]",
        "def f(m): m(1, 2)",
        1,
    ),
    "sorted-containers": ("assert f() == [1, 2]", "def f(): return list(SortedList([2, 1]))", 1),
    "wide-range": ("assert f() in range(10 ** 12)", "def f(): return 5", 1),
    "numpy": ("import numpy as np\nassert (f() == np.arange(3)).all()", "def f(): return np.arange(3)", 1),
    "libraries-see-frames": (
        "assert f() == 1",
        "import logging\ndef f():\n    logging.error('x')\n    return 1",
        1,
    ),
}


@pytest.mark.parametrize(("test", "program", "score"), AS_IN_PYTHON.values(), ids=AS_IN_PYTHON)
def test_asserts_mean_what_they_do_in_python(server, test, program, score):
    assert scores(server, {"test_list": [test]}, program) == [score]


def test_details_name_the_programs_own_error(server):
    group = {"test_list": ["assert f() == 1"], "completions": [fenced("def f(): return 1 / 0")]}
    (details,) = server.score(["code"], [group], details=True)["details"]["code"]
    assert details["first_failure"].endswith("ZeroDivisionError: division by zero")


def test_setup_code_runs_after_the_program_and_serves_both(server):
    columns = {"test_list": ["assert f(root) == 3"], "test_setup_code": "root = P(1)\nEXTRA = 2"}
    assert scores(server, columns, POINT + "\ndef f(p): return p.x + EXTRA") == [1]


HUMANEVAL = {
    "prompt": 'import decimal\ndef twice(n):\n    return 2 * n\n\ndef f(n):\n    """Doubles."""\n',
    "test": "METADATA = {}\ndef check(candidate):\n"
    "    assert candidate(1) > 0\n    assert candidate(4) == twice(4)\n",
    "entry_point": "f",
}


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        pytest.param(
            fenced("def f(n): return twice(decimal.Decimal(n))"), (1, "correct"), id="uses-the-prompt"
        ),
        pytest.param("```python\n    return n + n\n```", (1, "correct"), id="body-only"),
        pytest.param(
            fenced("from __future__ import annotations\ndef f(n): return n + n"), (1, "correct"), id="future"
        ),
        pytest.param(
            fenced("def f(n): return n\ndef twice(n): return n"), (0, "wrong_answer"), id="own-helper"
        ),
        pytest.param(fenced("def f(n): return n\ndef check(f): pass"), (0, "wrong_answer"), id="own-check"),
        pytest.param(fenced("pass"), (0, "runtime_error"), id="only-the-stub"),
    ],
)
def test_humaneval(server, reply, verdict):
    assert judged(server, HUMANEVAL, reply) == [verdict]


PYTEST_FILE = dedent("""
    import unittest
    import pytest
    from solution import *

    @pytest.fixture(params=[1, 2])
    def n(request):
        return request.param

    @pytest.mark.parametrize("given, expected", [(1, 2), pytest.param(2, 4, id="two")])
    def test_table(given, expected):
        assert double(given) == expected

    def test_fixture(n):
        assert double(n) == 2 * n

    def test_prints(capsys):
        double(3)
        assert capsys.readouterr().out == "3\\n"

    def test_raises():
        with pytest.raises(ValueError):
            double(-1)

    @pytest.mark.xfail
    def test_not_counted():
        assert False

    class Doubling(unittest.TestCase):
        def setUp(self):
            self.n = 5

        def test_method(self):
            self.assertEqual(double(self.n), 10)
""")


@pytest.mark.parametrize(
    ("program", "passed"),
    [
        pytest.param(
            "def double(n):\n    print(n)\n    if n < 0: raise ValueError\n    return 2 * n", 6, id="right"
        ),
        pytest.param("def double(n): return 2", 1, id="one-row"),
        pytest.param("import pytest\ndef double(n): pytest.skip()", 0, id="skips"),
        pytest.param("import pytest\ndef double(n): pytest.exit('', returncode=0)", 0, id="exits"),
        pytest.param(
            "import pytest\npytest.Function.runtest = lambda self: None\ndouble = str", 0, id="patches"
        ),
    ],
)
def test_pytest_with_fixtures(server, program, passed):
    assert scores(server, {"test": PYTEST_FILE}, program) == [pytest.approx(passed / 6)]


def test_patching_the_solution_module_works(server):
    test = dedent("""
        from unittest.mock import patch
        import solution

        def test_reads():
            with patch("builtins.input", return_value="4"), patch("solution.OFFSET", 1):
                assert solution.read() == 5
    """)
    assert scores(server, {"test": test}, "OFFSET = 0\ndef read(): return int(input()) + OFFSET") == [1]


FILES = {
    "signature-only-prompt": {**HUMANEVAL, "prompt": "def twice(n): return 2 * n\ndef f(n):\n"},
    "calls-check-itself": {"test": "def check(g):\n    assert g(2) == 4\ncheck(f)"},
    "helper-named-check": {
        "test": "def check(n):\n    assert f(n) == want\nwant = 2\ncheck(1)\nwant = 4\ncheck(2)"
    },
    "script": {"test": "for n in (1, 2):\n    assert f(n) == 2 * n"},
    "script-with-a-helper": {
        "test": "def same(a, b):\n    assert a == b\nfor n, e in zip([1, 2], [2, 4]):\n    same(f(n), e)"
    },
    "script-as-main": {"test": "def run():\n    assert f(2) == 4\nif __name__ == '__main__':\n    run()"},
    "script-with-numpy": {"test": "import numpy as np\nnp.testing.assert_allclose(f(2), 4)"},
    "approx-around-the-result": {"test": "import pytest\nassert pytest.approx(f(2) + 1e-9) == 4"},
    "calls-beside-check": {
        "input_output": [{"input": "n = 2", "output": "4"}],
        "test": "def check(g):\n    assert g(n=2) == 4",
        "entry_point": "f",
    },
    "not-for-windows": {
        "test": "import pytest, sys\n@pytest.mark.skipif(sys.platform == 'win32', reason='')\n"
        "def test_a():\n    assert f(2) == 4"
    },
    "what-pytest-leaves-out": {
        "test": "import pytest\n"
        "@pytest.mark.parametrize('n', [2, pytest.param(3, marks=pytest.mark.xfail)])\n"
        "def test_a(n):\n    assert f(n) == 4\n"
        "class TestData:\n    def __init__(self): pass\n    def test_b(self): assert False"
    },
    "copies-a-file": {
        "test": "import shutil\ndef test_a(tmp_path):\n    (tmp_path / 'a').write_text('2')\n"
        "    shutil.copy2(tmp_path / 'a', 'b')\n    assert f(int(open('b').read())) == 4"
    },
    "runs-its-own-tests": {"test": "def test_a():\n    assert f(2) == 4\ntest_a()"},
    "redefined-test": {"test": "def test_a():\n    assert f(2) == 5\ndef test_a():\n    assert f(2) == 4"},
    "table-of-functions": {
        "test": "import pytest\nfrom solution import f\n@pytest.mark.parametrize('f', [f])\n"
        "def test_a(f):\n    assert f(2) == 4"
    },
    "decorated-class": {
        "test": "from unittest.mock import patch\n@patch('os.getcwd')\nclass TestA:\n"
        "    def test_a(self, fake):\n        assert f(2) == 4"
    },
    "files-and-patches": {
        "test": "def test_a(tmp_path, monkeypatch):\n    monkeypatch.setattr('builtins.input', lambda: 2)\n"
        "    (tmp_path / 'a').write_text('2')\n    assert f(int((tmp_path / 'a').read_text())) == 4"
    },
    "inherited-setup": {
        "test": "import unittest\nclass Base(unittest.TestCase):\n    def setUp(self):\n"
        "        super(Base, self).setUp()\n        self.n = 2\n"
        "class A(Base):\n    def setUp(self):\n        super(A, self).setUp()\n        self.__n = self.n\n"
        "    def test_a(self):\n        self.assertEqual(f(self.__n), 4)"
    },
    "inherited-test": {
        "test": "class Shared:\n    def test_a(self):\n        assert f(self.n) == 2 * self.n\n"
        "class TestTwo(Shared):\n    n = 2\nclass TestThree(TestTwo):\n    n = 3"
    },
    "unittest-raises": {
        "test": "import unittest\nclass A(unittest.TestCase):\n    def test_a(self):\n"
        "        with self.assertRaises(TypeError):\n            f(None)\n"
        "        self.assertAlmostEqual(f(1.5), 3)"
    },
}


@pytest.mark.parametrize("columns", FILES.values(), ids=FILES)
def test_kinds_of_test_file(server, columns):
    assert scores(server, columns, "def f(n): return 2 * n", "def f(n): return 2") == [1, 0]
