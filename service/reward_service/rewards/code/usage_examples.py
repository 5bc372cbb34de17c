"""Tells a closing example of use from a program, without looking at the problem.

An example cannot run by itself: it quotes or leans on the program before it, or it is no code at all.
"""

import ast
import builtins
import re
import sys
from dataclasses import dataclass
from functools import cached_property

from reward_service.rewards.code.formats.decoding import parse_python
from reward_service.rewards.code.problem import BadTestsError

_DEFINITION = re.compile(r"^(?:async )?(?:def|class) +(\w+)|^(\w+) *= *lambda\b", re.MULTILINE)
# What an example defines to hold its calls.
_SCAFFOLDING = re.compile(r"_*(?:test|main\Z|check\Z|(?:run_)?(?:demo|example)|\w*tests?\Z)", re.IGNORECASE)
_SESSION = re.compile(r"(?:\s*+#.*+)*+\s*+(?:>>>|\$ |python3? \S|pip3? install|pytest \S|echo )")
_COMMENTS_AND_CONSTANTS = re.compile(r"""#.*+|"[^"\n]*+"|'[^'\n]*+'|\b(?:True|False|None)\b""")
_STARTS_A_RUNNER = re.compile(r"\b(?:doctest\.testmod|unittest\.main|pytest\.main)\(")
_LETTER = re.compile(r"[^\W\d]")
_READS_STDIN = re.compile(r"\binput\(|\bstdin\b|\bopen\(0")
_PRINTS = re.compile(r"\bprint\(|\bstdout\b|\bwrite\(")
_REMARK = re.compile(r"(?<!\S)(?:# |// ).*+")
_WORD = re.compile(r"\w+")
# Parsing takes hundreds of bytes for each character, and no example is this long.
_LONGEST_EXAMPLE_CHARS = 20_000
_LINES_CUT_SHORT = 3

_MAIN = re.compile(r"\bmain ?\(")
_HEADER = re.compile(r"^[ \t]*+(?:# *include|import |use |package )", re.MULTILINE)
_WHOLE_PROGRAM = re.compile(r"\{|\brequire\(|\bimport ")


@dataclass(frozen=True)
class Block:
    """The code of one fence."""

    code: str
    language: str

    def is_example_of(self, program: "Block") -> bool:
        if len(self.code) > _LONGEST_EXAMPLE_CHARS:
            return False
        if self._is_excerpt_of(program):
            return True
        if self.language != "python":
            is_only_a_main = program._has_headers and not self._has_headers and _MAIN.search(self.code)
            return bool(is_only_a_main or not _WHOLE_PROGRAM.search(self.code))
        if _SESSION.match(self.code) or not _LETTER.search(_COMMENTS_AND_CONSTANTS.sub("", self.code)):
            return True
        if _STARTS_A_RUNNER.search(self.code) and not self._defined:
            return True
        mentioned = program._defined.intersection(_WORD.findall(self.code))
        return bool(mentioned) and self._defined.isdisjoint(mentioned - {"main"}) and self._leans_on(program)

    def _is_excerpt_of(self, program: "Block") -> bool:
        """Return whether it only quotes lines of the program, and too few to be the program once more."""
        if not self._lines < program._lines:
            return False
        if self.language != "python":
            return bool(_MAIN.search(program.code)) and not _MAIN.search(self.code)
        if _READS_STDIN.search(self.code) and _PRINTS.search(self.code):
            return False
        left_out = program._defined - self._defined
        drops_input = _READS_STDIN.search(program.code) and "main" in left_out
        return bool(
            not _DEFINITION.search(self.code) or drops_input or not all(map(_SCAFFOLDING.match, left_out))
        )

    @cached_property
    def _lines(self) -> frozenset[str]:
        lines = _REMARK.sub("", self.code).splitlines()
        return frozenset(line.strip() for line in lines) - {"", "..."}

    @cached_property
    def _has_headers(self) -> bool:
        return bool(_HEADER.search(self.code))

    @cached_property
    def _defined(self) -> frozenset[str]:
        names = (definition or function for definition, function in _DEFINITION.findall(self.code))
        return frozenset(name for name in names if not hasattr(builtins, name))

    @cached_property
    def _classes(self) -> frozenset[str]:
        return frozenset(re.findall(r"^class +(\w+)", self.code, re.MULTILINE))

    def _leans_on(self, program: "Block") -> bool:
        body = self._parsed()
        used, bound = set(), set()
        for node in ast.walk(ast.Module(body, [])):
            match node:
                case ast.Name(name, ast.Load()):
                    used.add(name)
                case ast.Name(name) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
                    bound.add(name)
                # `from solution import add` still needs the program; `from math import gcd` does not.
                case ast.ImportFrom(str(module), aliases):
                    if module.partition(".")[0] in sys.stdlib_module_names or _READS_STDIN.search(self.code):
                        bound.update(alias.asname or alias.name for alias in aliases)
        borrowed = set() if "*" in bound else (used - bound) & program._defined
        if all(map(_SCAFFOLDING.match, self._defined)):
            return bool(borrowed)
        # With definitions of its own, it may be the program, after a fence that only showed `ListNode`.
        run_at_once = [one for one in body if not isinstance(one, ast.FunctionDef | ast.ClassDef)]
        return any(
            isinstance(node, ast.Name)
            and node.id in borrowed
            and (node.id == "Solution" or node.id not in program._classes)
            for node in ast.walk(ast.Module(run_at_once, []))
        )

    def _parsed(self) -> list[ast.stmt]:
        """Return the statements, without the last lines if the completion was cut off in them."""
        code = self.code.rstrip()
        for _ in range(1 + _LINES_CUT_SHORT):
            try:
                return parse_python(code).body
            except BadTestsError:
                code = code.rpartition("\n")[0]
        return []
