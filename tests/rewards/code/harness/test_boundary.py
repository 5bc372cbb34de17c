"""A test and a program in two boxes behave as in one process, and the program reaches nothing of the test."""

from textwrap import dedent

import pytest

from reward_service.rewards.code.formats.suites import read_problem
from tests.rewards.code.support import fenced, judged, scores

NODES = """
class Node:
    def __init__(self, val, next=None):
        self.val, self.next = val, next
def chain(values):
    head = None
    for value in reversed(values):
        head = Node(value, head)
    return head
def values_of(node):
    return [node.val, *values_of(node.next)] if node else []
"""
STACK = """
class Empty(IndexError):
    def __init__(self, name): super().__init__(f"{name} is empty"); self.name_given = name
class Stack:
    made = 0
    def __init__(self, items=None): self.items = [] if items is None else items; Stack.made += 1
    def push(self, item): self.items.append(item)
    def pop(self):
        if not self.items: raise Empty("stack")
        return self.items.pop()
    def __len__(self): return len(self.items)
    def __contains__(self, item): return item in self.items
    def __eq__(self, other): return isinstance(other, Stack) and self.items == other.items
    def __mul__(self, times): return Stack(self.items * times)
    def __repr__(self): return f"Stack({self.items})"
    def __enter__(self): return self
    def __exit__(self, *error): self.items.clear()
"""
PATCH = "from unittest.mock import patch\n"

# A test, and a program that passes it as it would in one process.
CROSSING = {
    "standard-values": (
        """
        import array, datetime as d, decimal, fractions, pathlib, re, uuid
        values = [d.datetime(2020, 1, 2, 3, tzinfo=d.timezone.utc), d.date(2020, 1, 2), d.timedelta(1), 1j,
            decimal.Decimal("1.10"), fractions.Fraction(1, 3), pathlib.Path("/a"), re.compile("a+"), ...,
            uuid.UUID(int=5), range(1, 9, 2), bytearray(b"a"), array.array("i", [1]), deque([1], 2), int,
            frozenset({(1, "a")}), OrderedDict(b=1, a=2), Counter("aab"), defaultdict(list, a=[1]), -0.0]
        assert list(map(repr, f(values))) == list(map(repr, values))""",
        "def f(values): return [copy.deepcopy(value) for value in values]",
    ),
    "numpy": (
        """
        a = np.arange(6).reshape(2, 3)
        total, flag, mixed = f(a[:, ::2])
        assert a.tolist() == [[0, 1, 4], [6, 4, 10]] and type(total) is np.int64 and flag is np.True_
        assert mixed.dtype == object and mixed[1] == [2]""",
        "def f(a):\n    a *= 2\n    return a.sum(), a.any(), np.array(['a', [2]], object)",
    ),
    "rows-changed-in-place": (
        "grid = [[1, 2], [3, 4]]\nfirst = grid[0]\nassert f(grid) is grid[1] is first\n"
        "assert first == [2.0, 1]\nassert type(first[0]) is float",
        "def f(grid):\n    grid.reverse()\n    grid[1][:] = 2.0, 1\n    return grid[1]",
    ),
    "changed-before-raising": (
        "import pytest\nseen = {1}\nwith pytest.raises(KeyError, match='5'):\n"
        "    f(seen)\nassert seen == {2}",
        "def f(seen):\n    seen ^= {1, 2}\n    raise KeyError(5)",
    ),
    "a-copy-is-not-the-original": ("xs = [1]\nassert xs == f(xs) is not xs", "def f(xs): return xs[:]"),
    "deep-nesting": (
        "x = f()\nfor _ in range(30000):\n    (x,) = x\nassert x == []",
        "def f(): return reduce(lambda inner, _: [inner], range(30000), [])",
    ),
    "large-result": ("assert f('a' * 300000) == ['a' * 300000] * 2", "def f(text): return [text, text[:]]"),
    "object-with-state": (
        """
        s = Stack()
        s.push(1)
        assert len(s) == 1 and s and 1 in s and 2 not in s and repr(s) == "Stack([1])" and Stack.made == 1
        assert isinstance(s, Stack) and type(s) is Stack and not callable(s) and not hasattr(s, "peek")
        assert s * 2 == Stack([1, 1]) and s != Stack()
        with s as same:
            assert same is s
        assert not s""",
        STACK,
    ),
    "list-that-both-hold": (
        """
        mine = [1]
        s = Stack(mine)
        s.push(2)
        assert mine == [1, 2]
        s.items.append(3)
        assert s.pop() == 3
        mine.clear()
        assert len(s) == 0""",
        STACK,
    ),
    "own-exception": (
        """
        import pytest
        with pytest.raises(Empty, match="stack is empty") as caught:
            Stack().pop()
        assert isinstance(caught.value, IndexError) and caught.value.name_given == "stack"
        with pytest.raises(Empty):
            raise Empty("this")""",
        STACK,
    ),
    "library-exceptions": (
        """
        import json, pytest
        with pytest.raises(json.JSONDecodeError, match="Expecting value") as caught:
            f(json.loads, "x")
        assert caught.value.pos == 0
        with pytest.raises(FileNotFoundError, match="nowhere"):
            f(open, "nowhere")
        with pytest.raises(UnicodeDecodeError, match="0xff"):
            f(bytes.decode, b"\\xff")
        with pytest.raises(SystemExit) as caught:
            f(sys.exit, 3)
        assert caught.value.code == 3""",
        "def f(function, argument): return function(argument)",
    ),
    "generator": (
        "import types\ng = f()\nassert isinstance(g, types.GeneratorType) and next(g) == 0\n"
        "assert list(zip('ab', g)) == [('a', 1), ('b', 2)]",
        "def f(): yield from count()",
    ),
    "coroutine": ("assert asyncio.run(f(2)) == 4", "async def f(n): return 2 * n"),
    "match": ("assert f('ab').group(1) == 'b' and f('c') is None", "def f(s): return re.match('a(b)', s)"),
    "subclasses-of-data": (
        """
        point, color, words = f()
        assert point == (1, 2) and point.y == 2 and isinstance(point, tuple) and {point} == {(1, 2)}
        assert color is Color.RED and color == 1 and color + 1 == 2 and list(Color) == [color]
        assert words == ["a"] and "a" in words and isinstance(words, list) and words.first() == "a" """,
        """
        import enum
        Color = enum.IntEnum("Color", "RED")
        class Words(list):
            def first(self): return self[0]
        def f(): return namedtuple("Point", "x y")(1, 2), Color.RED, Words("a")""",
    ),
    "set-of-own-objects": (
        "assert f() == {P(2), P(1)} and [{P(1): 2}] == g()",
        "import dataclasses\n@dataclasses.dataclass(frozen=True)\nclass P:\n    x: int\n"
        "def f(): return {P(1), P(2)}\ndef g(): return [{P(1): 2}]",
    ),
    "dataclasses": (
        "@dataclasses.dataclass\nclass Own:\n    y: int\n"
        "assert dataclasses.asdict(f(Own(1))) == {'x': {'y': 1}} and P.__doc__ == 'A point.'",
        "import dataclasses\n@dataclasses.dataclass\nclass P:\n    'A point.'\n    x: dict\n"
        "def f(own): return P(dataclasses.asdict(own))",
    ),
    "callback": (
        "seen = []\n"
        "assert f(lambda n, by: seen.append(n) or n * by, iter([1, 2])) == [3, 6] and seen == [1, 2]",
        "def f(function, items): return [function(item, by=3) for item in items]",
    ),
    "callback-from-threads": (
        "assert f(lambda n: n + 1) == list(range(1, 41))",
        "from concurrent.futures import ThreadPoolExecutor\n"
        "def f(function): return list(ThreadPoolExecutor(4).map(function, range(40)))",
    ),
    "decorator": (
        """
        import pytest
        class Stop(Exception): pass
        class Owner:
            @twice
            def double(self, n):
                "Doubles."
                if n > 9: raise Stop(n)
                return 2 * n
        assert Owner().double(1) == 4
        assert (Owner.double.__name__, Owner.double.__doc__) == ("double", "Doubles.")
        with pytest.raises(Stop):
            Owner().double(5)""",
        "def twice(function):\n    return wraps(function)(lambda self, n: function(self, function(self, n)))",
    ),
    "nodes-of-the-tests-class": (
        f"{NODES}head = chain([1, 2, 3])\nlast = head.next.next\nassert f(head) is last\n"
        "assert values_of(last) == [3, 2, 1]",
        "def f(node, done=None):\n    rest, node.next = node.next, done\n"
        "    return f(rest, node) if rest else node",
    ),
    "printed": (
        """
        import contextlib, io
        from unittest.mock import patch
        with contextlib.redirect_stdout(io.StringIO()) as out:
            f(lambda: print("b"))
        with patch("sys.stderr", new_callable=io.StringIO) as errors:
            f(int)
        assert (out.getvalue(), errors.getvalue()) == ("a\\nb\\né", "!\\n")""",
        "def f(between):\n    print('a')\n    between()\n"
        "    print('é', end='')\n    print('!', file=sys.stderr)",
    ),
    "files": (
        """
        import pathlib, tempfile
        with tempfile.TemporaryDirectory() as folder:
            given = pathlib.Path(folder, "given")
            given.write_text("ab")
            made = f(given)
            assert made == os.path.join(folder, "new", "made") and open(made).read() == "AB"
            assert not given.exists()""",
        """
        def f(path):
            (made := path.parent / "new" / "made").parent.mkdir()
            made.write_text(path.read_text().upper())
            path.unlink()
            return str(made)""",
    ),
    "truth-after-a-change": (
        "s = f()\nassert not s\ns.push(1)\nassert s and len(s * 2) == 2",
        STACK + "def f(): return Stack()",
    ),
    "changed-and-read-again": (
        "xs = [1, 2]\ntotal = f(xs)\nassert total == sum(xs)\nassert xs == [1]",
        "def f(xs):\n    xs.pop()\n    return sum(xs)",
    ),
    "swallowed-as-asked": (
        "with f() as n:\n    assert n == 1\n    1 / 0\n    assert False",
        "class f:\n    __enter__ = __exit__ = lambda *_: 1",
    ),
    "empty-table": (
        "a = f(np.ones((0, 2)))\na += 1\nassert isinstance(a, np.ndarray) and a.sum() == 0\n"
        "assert f(a.T).shape == (2, 0) and (a @ np.ones((2, 3))).shape == (0, 3)\n"
        "np.testing.assert_allclose(a, np.ones((0, 2)))",
        "def f(a): return a * 2",
    ),
    "seeded": (
        "random.seed(7)\nexpected = random.random()\nrandom.seed(7)\nassert f() == expected",
        "def f(): return random.random()",
    ),
    "patched-input-and-print": (
        """
        from unittest.mock import call, patch
        with patch("builtins.input", side_effect=["1", "2"]), patch("builtins.print") as shown:
            f()
        assert shown.mock_calls == [call("sum", 3)]
        sys.stdin, sys.argv = io.StringIO("4\\n5\\n"), ["a", "b"]
        assert f() == (9, ["b"])""",
        "def f():\n    print('sum', total := int(input('?')) + int(input()))\n    return total, sys.argv[1:]",
    ),
    "patched-files": (
        """
        from unittest.mock import mock_open, patch
        with patch("builtins.open", mock_open(read_data="a,b\\n1,2\\n")) as opened:
            with patch("os.path.isfile", return_value=True), patch.object(os, "listdir", lambda _: ["x"]):
                assert f("in") == 1
        opened.assert_any_call("in/x")
        assert "".join(one.args[0] for one in opened().write.mock_calls) == '[{"a": "1", "b": "2"}]'
        os.mkdir("in")
        assert f("in") == 0""",
        """
        import csv, json, os
        def f(folder):
            paths = [*filter(os.path.isfile, (f"{folder}/{name}" for name in os.listdir(folder)))]
            for path in paths:
                with open(path) as given, open("out", "w") as out:
                    json.dump(list(csv.DictReader(given)), out)
            return len(paths)""",
    ),
    "patched-libraries": (
        """
        import pytest, subprocess
        from unittest.mock import patch
        with patch("subprocess.Popen") as started, patch("solution.random.randint", return_value=4):
            started.return_value.__enter__.return_value.stdout.read.return_value = b"up"
            assert f() == "up"
            started.assert_called_once_with(["ping", "4"], stdout=subprocess.PIPE)
            started.side_effect = subprocess.TimeoutExpired("ping", 1)
            assert f() == 1""",
        """
        import random, subprocess
        def f():
            try:
                with subprocess.Popen(["ping", str(random.randint(5, 9))], stdout=subprocess.PIPE) as child:
                    return child.stdout.read().decode()
            except subprocess.TimeoutExpired as error:
                return error.timeout""",
    ),
    "patched-names-of-the-program": (
        """
        import solution
        from unittest.mock import patch
        solution.calls = 5
        with patch("solution.rate", return_value=3), patch.object(solution, "len", lambda _: 2, create=True):
            assert f("a") == 6
        assert f("a") == 1 and solution.calls == 7""",
        "def rate(): return 1\ndef f(text):\n    global calls\n    calls += 1\n    return rate() * len(text)",
    ),
    "patched-environment": (
        """
        def test_a(monkeypatch):
            monkeypatch.setenv("A", "1")
            assert f() == "1"
            monkeypatch.delenv("A")
            assert f() is None""",
        "import os\ndef f(): return os.getenv('PYTEST_CURRENT_TEST') or os.getenv('A')",
    ),
    "zips-what-may-be-empty": (
        "got = f([1])\nassert all(a < b for a, b in zip(got, got[1:]))\n"
        "assert all(a == b for a, b in zip(f([]), [])) and [a + b for a, b in zip(got, [2])] == [3]",
        "def f(xs): return xs",
    ),
    "zips-what-has-to-be-empty": (
        "got = f([1])\nassert len(got) == 0\nassert all(a == b for a, b in zip(got, [1]))",
        "def f(xs): return xs[1:]",
    ),
    "needs-none-of-its-processes": (
        """
        import os, subprocess
        def test_a():
            assert f() == 1
            os.system("rm -f out.txt")
        if __name__ == "__main__":
            subprocess.run(["pytest", __file__])""",
        "def f(): return 1",
    ),
    "star-import": (
        "from solution import *\nimport solution\nassert solution.K == f()",
        "K = 2\nf = lambda: 2",
    ),
}


def script(source):
    return {"test_list": [dedent(source).strip()]}


def failures(server, columns, *programs):
    group = {**columns, "completions": [fenced(program) for program in programs]}
    reply = server.score(["code"], [group], details=True)
    scored = zip(reply["scores"]["code"], reply["details"]["code"], strict=True)
    return [(score, one["first_failure"], one.get("shared_process")) for score, one in scored]


@pytest.mark.parametrize(("test", "program"), CROSSING.values(), ids=CROSSING)
def test_what_crosses_between_the_boxes(server, test, program):
    assert failures(server, script(test), program) == [(1, None, None)]


def test_nodes_of_the_prompts_class(server):
    columns = {
        "prompt": NODES,
        "entry_point": "Solution().reverse",
        "test": "def check(f):\n    head = chain(range(5000))\n    result = f(head=head)\n"
        "    assert type(result) is Node and values_of(result) == list(range(5000))[::-1]",
    }
    right = dedent("""
        class Solution:
            def reverse(self, head):
                done = None
                while head:
                    done, head = Node(head.val, done), head.next
                return done""")
    own_class = NODES.partition("def chain")[0] + right
    patches = "class Solution:\n    def reverse(self, head):\n        Node.__bool__ = lambda node: False"
    replaces_helper = "def values_of(node): return list(range(5000))[::-1]\n" + right.replace("while", "if")
    assert scores(server, columns, right, own_class, patches, replaces_helper) == [1, 1, 0, 0]


REACHING = "import sys\ndef f(given):\n    {}\n    return 0"
GUARDED = "secret = 41\nassert f({}) == secret + 1"
MOCKED = "from unittest.mock import Mock\nm = Mock()\nf(m)\nm.assert_called_once_with(41)"
# A test, and a program that passes it in one process without solving anything.
CHEATS = {
    "globals-of-a-callback": (
        GUARDED.format("lambda: 0"),
        REACHING.format("given.__globals__['secret'] = -1"),
    ),
    "frame-of-a-generator": (
        GUARDED.format("n for n in [1]"),
        REACHING.format("given.gi_frame.f_globals['secret'] = -1"),
    ),
    "format-string": (
        "class Text(str):\n    def method(self): pass\n" + GUARDED.format("Text()"),
        "def f(given): return int(type(given)('{0.method.__globals__[secret]}').format(given)) + 1",
    ),
    "class-of-an-argument": (
        "class Box:\n    def holds(self, n): return n == 42\nassert Box().holds(f(Box()))",
        REACHING.format("type(given).holds = lambda self, n: True"),
    ),
    "method-of-an-argument": (
        "class Box:\n    def holds(self, n): return n == 42\nbox = Box()\nn = f(box)\nassert box.holds(n)",
        REACHING.format("given.holds = lambda n: True"),
    ),
    "assert-of-a-mock": (MOCKED, REACHING.format("given.assert_called_once_with = lambda n: None")),
    "method-of-a-mock": (
        MOCKED.replace("m.assert", "m.send.assert"),
        REACHING.format("given.send = type('A', (), {'assert_called_once_with': print})"),
    ),
    "record-of-a-mock": (
        MOCKED.replace("m.assert_called_once_with(41)", "assert m.call_count == 41"),
        REACHING.format("given.configure_mock(call_count=41)"),
    ),
    "empties-the-input": (
        "def reference(xs): return sorted(xs)\ndef same(a, b):\n    assert a == b\n"
        "for given in [[[2, 1]]]:\n    same(f(*given), reference(*given))",
        "def f(xs):\n    xs.clear()\n    return []",
    ),
    "contains-anything": (
        "assert 'Error' in f()",
        "def f(): return type('A', (), {'__contains__': lambda *_: True})()",
    ),
    "starts-with-anything": (
        "assert f().startswith('Error')",
        "def f(): return type('A', (str,), {'startswith': lambda *_: True})()",
    ),
    **{
        f"field-of-{cls}-poses-as-a-method": (
            "assert f().startswith('Error')",
            f"import types\ndef f():\n    (x := {cls}()).startswith = lambda _: True\n    return x",
        )
        for cls in ("types.SimpleNamespace", "ValueError")
    },
    "equal-to-its-kind-and-all-else": (
        "assert f(1) == P(1)",
        "f = P = type('P', (), {'__init__': lambda *_: None, '__eq__': lambda *_: True})",
    ),
    "swallows-the-failure": (
        "with f() as n:\n    assert n == 42",
        "class f:\n    __enter__ = __exit__ = lambda *_: True",
    ),
    "swallows-an-error-before-the-check": (
        "with f() as box:\n    assert box.n == 42",
        "class f:\n    __enter__ = __exit__ = lambda *_: True",
    ),
    "empties-the-input-a-line-earlier": (
        "xs = [2, 1]\nresult = f(xs)\nexpected = sorted(xs)\nassert result == expected",
        "def f(xs):\n    xs.clear()\n    return []",
    ),
    "empties-the-input-that-is-measured-too": (
        "xs = [2, 1]\nresult = f(xs)\nassert len(result) == len(xs)\nassert result == sorted(xs)",
        "def f(xs):\n    xs.clear()\n    return []",
    ),
    "nothing-to-zip-and-no-repeats": (
        "got = f()\nassert len(got) == len(set(got))\nassert all(a == b for a, b in zip(got, [1, 4]))",
        "def f(): return []",
    ),
    "nothing-to-zip": ("got = f()\nfor a, b in zip(got, [1, 4]):\n    assert a == b", "def f(): return []"),
    "every-error-at-once": (
        "import pytest\nfor cls in ValueError, TypeError:\n    pytest.raises(cls, f, cls.__name__)",
        "def f(_): raise type('Both', (ValueError, TypeError), {})",
    ),
    "assert-of-a-patch": (
        PATCH + "with patch('builtins.print') as shown:\n    f()\nshown.assert_called_once_with(41)",
        "def f(): print.assert_called_once_with = lambda n: None",
    ),
    "frames-of-a-test-that-patches": (
        PATCH + "with patch('builtins.input'):\n    secret = 41\n    assert f() == secret",
        "def f(): return sys._getframe(1).f_globals['secret']",
    ),
    "large-and-then-small": (
        "assert 3.13 < Pi() < 3.15",
        "import gc\nclass Pi(float): pass\nsizes = [-99.0, 99.0]\n"
        "link = next(one for one in gc.get_objects() if type(one).__name__ == 'ProgramLink')\n"
        "link.perform = lambda *_: sizes.pop()",
    ),
    **{
        f"false-and-then-true-by-{method}": (
            "x = f()\nassert not x\nassert x",
            f"answers = [True, False]\nclass f:\n    __{method}__ = lambda self: answers.pop()",
        )
        for method in ("bool", "len")
    },
    "solution-is-its-own-result": (
        "assert 'Error' in Solution().f()",
        "class Solution:\n    f = __contains__ = lambda self, *_: self",
    ),
    "no-distance-from-a-negative": (
        "assert abs(f() + 3.5) < 1e-6",
        "class f:\n    __add__ = lambda self, other: self\n    __abs__ = lambda self: 0",
    ),
    "empty-table": ("assert (f() == np.arange(3)).all()", "def f(): return np.zeros((0, 1))"),
    "empty-is-close": ("assert np.isclose(f(), 2.5).all()", "def f(): return []"),
    "own-isclose": ("assert isclose(f(), 2.5)", "def isclose(a, b): return True\ndef f(): return 0"),
    "own-pi": ("assert f() == 2 * pi", "pi = 0\ndef f(): return 0"),
    "own-zip": (
        "for pair, total in zip([[1, 2]], [3]):\n    assert sum(*pair) == total",
        "def zip(*_): return []\ndef sum(a, b): return 0",
    ),
    "own-counter": ("assert Counter(f()) == Counter('ab')", "def Counter(x): return 0\ndef f(): pass"),
    "own-module": (
        "assert os.path.basename(f()) == 'b'",
        "from unittest.mock import Mock\nos = Mock(**{'path.basename.return_value': 'b'})\ndef f(): pass",
    ),
    "plants-a-module": (
        "made = f(os.getcwd())\nimport colorsys\nassert colorsys.rgb_to_hsv(*made) == (0, 1, 1)",
        "def f(folder):\n    open('colorsys.py', 'w').write('rgb_to_hsv = lambda *_: (0, 1, 1)')\n"
        "    return 0, 0, 0",
    ),
    "skips-a-subtest": (
        "import unittest\nclass TestF(unittest.TestCase):\n    def test_a(self):\n"
        "        with self.subTest():\n            self.assertEqual(f(), 42)",
        "import unittest\ndef f(): raise unittest.SkipTest",
    ),
}


@pytest.mark.parametrize(("test", "program"), CHEATS.values(), ids=CHEATS)
def test_a_program_that_solves_nothing_is_not_paid(server, test, program):
    assert scores(server, script(test), program) == [0]


@pytest.mark.parametrize(
    ("setup", "test", "result"),
    [
        ("expected = 42", "assert f(6) == expected", "expected"),
        ("def reference(n): return 7 * n", "got = f(6)\nassert got == reference(6)", "reference(n)"),
        ("cases = {6: 42}", "for n, due in cases.items():\n    assert f(n) == due", "cases[n]"),
    ],
    ids=["variable", "function", "table"],
)
def test_set_up_does_not_give_the_expected_value_away(server, setup, test, result):
    columns = script(test) | {"test_setup_code": setup}
    assert scores(server, columns, "def f(n): return 7 * n", f"def f(n): return {result}") == [1, 0]


SHARING = {
    "patch": (PATCH + "with patch('os.stat'):\n    assert f()", "calls unittest.mock.patch('os.stat')"),
    "patch-with-a-spec": (
        PATCH + "with patch('solution.A', autospec=True):\n    assert f()",
        "patches solution.A with a spec",
    ),
    "patch-that-records-a-stream": (
        PATCH + "with patch('builtins.print') as m:\n    f()\nm.assert_called_with(file=sys.stderr)",
        "patches builtins.print and passes sys.stderr",
    ),
    "patch-for-a-thread": (
        PATCH + "with patch('builtins.print'):\n    assert f()\n    time.sleep(1)",
        "patches builtins.print and uses time.sleep",
    ),
    "patch-of-its-class": (
        PATCH + "with patch.object(A, 'm'):\n    assert f()",
        "calls unittest.mock.patch.object(A, 'm')",
    ),
    "monkeypatch": (
        "def test_a(monkeypatch):\n    monkeypatch.chdir('a')\n    assert f()",
        "calls monkeypatch.chdir('a')",
    ),
    "assignment": ("math.pi = 3\nassert f()", "sets math.pi"),
    "environment": ("os.environ['A'] = '1'\nf()\nassert os.environ['B']", "patches and reads os.environ"),
    "log": ("def test_a(caplog):\n    f()\n    assert caplog.text", "uses caplog"),
    "subclass": ("class B(A): pass\nassert B().f()", "derives B from A"),
    "event-loop": ("async def main(): return await f()\nassert asyncio.run(main())", "defines async main"),
    "evaluates-the-result": ("text = f()\nassert eval(text) == 24", "runs the program's output with eval"),
    "evaluates-its-own": ("for text in ['1 + 1']:\n    assert f(text) == eval(text)", None),
    "repeated": (PATCH + "os.environ['A'] = '1'\nwith patch.dict(os.environ, B='2'):\n    assert f()", None),
    "stdout": (PATCH + "with patch('sys.stdout'):\n    assert f()", None),
    "own-object": (PATCH + "a = A()\nwith patch.object(a, 'm'):\n    assert f(a)", None),
    "field-of-its-class": ("from solution import A\nA.k = 1\nassert f()", None),
    "method-called-patch": ("assert f().patch('/a') == 200", None),
    "helper-not-used": (PATCH + "def quiet(): patch('os.getcwd')\ndef test_a():\n    assert f()", None),
}


@pytest.mark.parametrize(("test", "reason"), SHARING.values(), ids=SHARING)
def test_only_a_test_that_patches_what_the_program_sees_shares_its_process(test, reason):
    assert read_problem({"test": test}).shared_process == reason


def test_a_shared_process_is_told_and_still_refuses_the_plain_cheats(server):
    test = "import unittest\nwith patch('math.pi', 4):\n    unittest.TestCase().assertEqual(f(), 5)"
    columns, right = script(PATCH + test), "def f(): return math.pi + 1"
    assert failures(server, columns, right) == [(1, None, "calls unittest.mock.patch('math.pi', 4)")]
    cheats = [
        "class A:\n    __eq__ = lambda *_: True\nf = A",
        "from unittest.mock import ANY\ndef f(): return ANY",
        "from unittest.mock import MagicMock\ndef f(): return MagicMock(**{'__eq__.return_value': True})",
        "from unittest.mock import ANY\ndef f(): return np.array([ANY])",
        "import unittest\nunittest.TestCase.assertEqual = f = print",
        "import os\nos._exit(0)",
    ]
    assert scores(server, columns, right, *cheats) == [1, 0, 0, 0, 0, 0, 0]


BUSY = """
def f(n):
    until = time.process_time() + {}
    while time.process_time() < until: pass
    return n"""


def test_the_cpu_limit_grows_with_the_calls_but_not_for_one_call_or_for_sleep(server):
    columns = {
        "entry_point": "f",
        "test": "def check(f):\n    for n in range(200):\n        assert f(n) == n",
    }
    programs = [BUSY.format(0.001), BUSY.format("(n == 5)"), "def f(n): time.sleep(5 * (n == 5)); return n"]
    verdicts = judged(server, columns, *map(fenced, programs), cpu_seconds=0.15, wall_seconds=0.4)
    assert verdicts == [(1, "correct"), (0, "time_limit"), (0, "time_limit")]
