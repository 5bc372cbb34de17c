import pytest
from hypothesis import given
from hypothesis import strategies as st

from reward_service.rewards.code.fences import last_program

CASES = {
    "plain": ("```python\nf()\n```", "f()\n"),
    "alias-in-capitals": ("```Python3\nf()\n```", "f()\n"),
    "crlf": ("```python\r\nf()\r\n```\r\n", "f()\r\n"),
    "tildes": ("~~~py\nf()\n~~~", "f()\n"),
    "info-string": ('```python title="a.py"\nf()\n```', "f()\n"),
    "after-prose": ("Here it is: ```python\nf()\n```", "f()\n"),
    "in-answer-tags": ("<answer>```python\nf()\n```</answer>", "f()\n"),
    "closed-on-the-last-line": ("```python\nf()```\nDone.", "f()"),
    "closed-too-far-in": ("```python\nf()\n    ```\nDone.", "f()\n"),
    "closed-before-prose": ("```python\nf()\n``` That is all.\nBye.", "f()\n"),
    "sloppy-then-output": ("```python\nf()```\nIt prints:\n```text\n5\n```", "f()"),
    "left-open": ("```python\nf()\n", "f()\n"),
    "left-open-in-tags": ("<answer>\n```python\nf()\n</answer>", "f()\n"),
    "begun-again": ("```python\nf(\n```python\ng()\n```", "g()\n"),
    "in-a-list": ("1. Code:\n   ```python\n   if a:\n       f()\n   ```", "if a:\n    f()\n"),
    "fence-in-a-docstring": (
        "```python\n'''\n    ```\n    x\n    ```\n'''\n```",
        "'''\n    ```\n    x\n    ```\n'''\n",
    ),
    "longer-fence": ("````python\ns = '''\n```\n'''\n````", "s = '''\n```\n'''\n"),
    "unlabelled-code-comes-last": ("```python\nf()\n```\n```\nprint(2)\n```", "print(2)\n"),
    "unlabelled-remarks-do-not": ("```python\nf()\n```\n```\nTime: O(n)\nf(1) -> 3\n```", "f()\n"),
    "unlabelled-output-does-not": ("```python\nf()\n```\nOutput:\n```\n5 6\n```", "f()\n"),
    "nor-does-a-session": ("```python\nf()\n```\n```\n>>> f()\n5\n```", "f()\n"),
    "stray-mark-at-the-end": ("```python\nf()\n```\n```", "f()\n"),
    "inline-span-first": ("Use ```f``` so:\n```python\nf()\n```", "f()\n"),
    "other-language": ("```cpp\nint main() {}\n```", None),
    "empty": ("```python\n\n```", None),
    "no-fence": ("print(1)", None),
}


@pytest.mark.parametrize(("text", "program"), CASES.values(), ids=CASES)
def test_last_program(text, program):
    assert last_program(text, "python") == program


@pytest.mark.parametrize(("label", "language"), [("C++", "cpp"), ("cpp", "c++"), ("java", "Java")])
def test_other_languages(label, language):
    assert last_program(f"```{label}\nf();\n```\n```python\ng()\n```", language) == "f();\n"


ADD = "def add(a, b):\n    return a + b\n"
EXAMPLES = {
    "print": "print(add(1, 2))",
    "main-guard": "if __name__ == '__main__':\n    print(add(*map(int, input().split())))",
    "passed-on": "import functools\ntotal = functools.reduce(add, [1, 2])",
    "imported": "from solution import add\nprint(add(1, 2))",
    "pytest": "from adding import *\ndef test_add():\n    assert add(1, 2) == 3",
    "unittest": "import unittest\nclass AddTests(unittest.TestCase):\n    def test(self): assert add(1, 2)",
    "own-main": "def main():\n    print(add(1, 2))\nmain()",
    "own-helper": "def show(x):\n    print(x)\nshow(add(1, 2))",
    "session": "# Try it:\n>>> add(1, 2)\n3",
    "doctest": "import doctest\ndoctest.testmod()",
    "command": "python main.py < in.txt",
    "output": "[3, 'four', None]  # the output",
    "quoted-line": "return a + b  # the sum",
    "cut-off": "print(add(1, 2))\nprint(add(2,",
}
PROGRAMS = {
    "defined-again": "def add(a, b):\n    return b + a\nprint(add(1, 2))",
    "defined-again-and-cut-off": "def add(a, b):\n    return (b +",
    "as-a-lambda": "add = lambda a, b: b + a",
    "as-a-method": "class Solution:\n    def add(self, a, b): return a + b\nprint(Solution().add(1, 2))",
    "uses-it-as-a-helper": "def total(xs):\n    return add(*xs)",
    "same-word-for-a-variable": "for add in map(int, input().split()):\n    print(add)",
    "same-word-from-a-library": "from operator import add\nprint(add(1, 2))",
    "same-word-from-a-star": "from operator import *\nprint(add(1, 2))",
    "same-word-in-a-comment": "# No add is needed.\nprint(3)",
    "gives-up": "pass",
}


@pytest.mark.parametrize("label", ["python", ""])
@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_an_example_of_use_does_not_displace_the_program(example, label):
    assert last_program(f"```python\n{ADD}```\n" + f"Use:\n```{label}\n{example}\n```\n" * 2, "python") == ADD


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_a_later_program_does(program):
    assert last_program(f"```python\n{ADD}```\nOr:\n```python\n{program}\n```", "python") == program + "\n"


SOLVER = "def twice(n):\n    return 2 * n\ndef main():\n    n = int(input())\n    print(twice(n))\nmain()\n"


@pytest.mark.parametrize(
    ("first", "later", "displaces"),
    [
        pytest.param(SOLVER, "n = int(input())\n...\n", False, id="a-line"),
        pytest.param(SOLVER, "def twice(n):\n    # Doubles.\n    return 2 * n\n", False, id="a-helper"),
        pytest.param(SOLVER + "print('debug')\n", SOLVER, True, id="without-its-last-line"),
        pytest.param(ADD + "def test_add(): pass\ntest_add()\n", ADD, True, id="without-its-tests"),
    ],
)
def test_a_quotation_displaces_the_program_only_if_it_is_whole(first, later, displaces):
    chosen = last_program(f"```python\n{first}```\n```python\n{later}```", "python")
    assert chosen == (later if displaces else first)


def test_a_fence_that_only_shows_a_node_class_is_not_the_program():
    program = "def head(node):\n    return node\nprint(head(ListNode()))\n"
    assert last_program(f"```python\nclass ListNode: pass\n```\n```python\n{program}```", "python") == program


@pytest.mark.parametrize(
    ("later", "displaces"),
    [
        ("cout << add(1, 2);", False),
        ("int main() { cout << add(1, 2); }", False),
        ("int add(int a, int b) { return a + b; }", False),
        ("int add(int a, int b) { return b + a; }", True),
        ("#include <cstdio>\nint main() {}", True),
    ],
)
def test_examples_in_other_languages(later, displaces):
    first = "#include <iostream>\nint add(int a, int b) { return a + b; }\nint main() {}"
    chosen = last_program(f"```cpp\n{first}\n```\n```cpp\n{later}\n```", "cpp")
    assert chosen == (later if displaces else first) + "\n"


@given(
    st.text(st.sampled_from("ab \n#'()")),
    st.text(st.sampled_from("ab `'\n")).filter(lambda s: "```" not in s),
)
def test_a_fenced_program_comes_back_unchanged(prose, code):
    assert last_program(f"{prose}\n```python\nx{code}\n```\n{prose}", "python") == f"x{code}\n"


@pytest.mark.parametrize("unit", ["`", "~~~ ", "``` ", "```\n", "```python\n", " ", "</answer> "])
def test_a_flood_of_marks_hides_no_program(unit):
    assert last_program("```python\nf()\n```\n" + unit * (250_000 // len(unit)), "python") == "f()\n"
