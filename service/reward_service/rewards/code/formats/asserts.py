"""Cuts MBPP's asserts, HumanEval's `check` and pytest files into tests, without running them."""

import ast
import re
from collections.abc import Mapping
from typing import Any

from reward_service.rewards.code.formats.decoding import decoded, parse_python
from reward_service.rewards.code.formats.pytest_files import collect
from reward_service.rewards.code.harness.assembling import Found, assemble_tests
from reward_service.rewards.code.harness.rewriting import called_name, names_in
from reward_service.rewards.code.problem import BadTestsError, Problem

_CHECKS_SOMETHING = re.compile(r"assert|raise|fail|warns")
# For a prompt that ends with the signature of a function, or of a method.
_BODY_INDENTS = (" " * 4, " " * 8)
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


def read_assert_list(column: str, asserts: list[str], columns: Mapping[str, Any]) -> Problem | None:
    """Return a problem with a test for each string, as in MBPP."""
    setup = "\n".join([*_lines(columns.get("test_imports")), *_lines(columns.get("test_setup_code"))])
    found = [Found(body) for line in asserts if (body := _statements(line.strip()))]
    if not found:
        return None
    prompt = _prompt(columns.get("import_prefix"))
    return assemble_tests(column, _statements(setup), found, prompt=prompt, shares_setup=True)


def read_test_file(column: str, source: str, columns: Mapping[str, Any]) -> Problem | None:
    """HumanEval's `check(candidate)`, a pytest or unittest file, or a script of asserts."""
    body = _statements(source)
    if not _CHECKS_SOMETHING.search(source):
        return None
    entry_point = columns.get("entry_point")
    entry = parse_python(entry_point).body if isinstance(entry_point, str) else []
    check = next((s for s in body if isinstance(s, ast.FunctionDef) and s.name == "check"), None)
    preamble, found = collect(body)
    calls = _calls_of_check(body, entry) if check else []
    if not found and check and len(calls) == 1:
        preamble = [s for s in body if s is not check and s not in calls]
        found = [Found([check, *calls])]
    elif not found and (calls or _checks_when_run(body)):
        preamble, found = [], [Found([inner for s in body for inner in _as_main(s)])]
    if not found:
        return None
    prompt = _prompt(columns.get("prompt" if entry else "import_prefix"))
    return assemble_tests(column, preamble, found, prompt=prompt, entry_names=frozenset(names_in(entry)))


def _statements(source: str) -> list[ast.stmt]:
    return [s for s in parse_python(source).body if not _is_star_import_of_solution(s)]


def _lines(value: Any) -> list[str]:
    if isinstance(value, str) and value.startswith("["):
        value = decoded(value)
    lines = [value] if isinstance(value, str) else value or []
    if not (isinstance(lines, list) and all(isinstance(line, str) for line in lines)):
        raise BadTestsError("setup code and asserts must be text")
    return lines


def _is_star_import_of_solution(statement: ast.stmt) -> bool:
    """Return whether this is `from solution import *`.

    It would let the program replace the builtins of the test, which gets the program's names anyway.
    """
    match statement:
        case ast.ImportFrom("solution", [ast.alias("*")]):
            return True
    return False


def _checks_when_run(body: list[ast.stmt]) -> bool:
    """Whether the top level asserts, by itself or through the file's own functions."""
    functions = {s.name: s for s in body if isinstance(s, ast.FunctionDef)}
    reached = [s for s in body if not isinstance(s, _DEFINITIONS)]
    while reached:
        for node in ast.walk(reached.pop()):
            name = called_name(node) or ""
            if isinstance(node, ast.Assert) or name.startswith("assert"):
                return True
            if name in functions:
                reached.append(functions.pop(name))
    return False


def _as_main(statement: ast.stmt) -> list[ast.stmt]:
    """Return the body of an `if __name__ == ...`, which an import would skip, or else the statement."""
    match statement:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()]), guarded):
            return guarded
    return [statement]


def _calls_of_check(body: list[ast.stmt], entry: list[ast.stmt]) -> list[ast.stmt]:
    if own := [s for s in body if isinstance(s, ast.Expr) and called_name(s.value) == "check"]:
        return list(own)
    match entry:
        case [ast.Expr(candidate)]:
            return [ast.Expr(ast.Call(ast.Name("check", ast.Load()), [candidate], []))]
    return []


def _prompt(prompt: Any) -> tuple[str, list[ast.stmt]]:
    """Return the prompt and its statements, if it is code."""
    if not isinstance(prompt, str):
        return "", []
    for source in (prompt, *(f"{prompt.rstrip()}\n{indent}pass\n" for indent in _BODY_INDENTS)):
        try:
            body = parse_python(source).body
        except BadTestsError:
            continue
        if any(isinstance(s, (*_DEFINITIONS, ast.Import, ast.ImportFrom)) for s in body):
            return source, body
    return "", []
