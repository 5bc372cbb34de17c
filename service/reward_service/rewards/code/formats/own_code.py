"""Finds the libraries that a row asks for, in its `libs` and in code of its own such as starter code."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from reward_service.core.columns import column_value
from reward_service.rewards.code.fences import last_program
from reward_service.rewards.code.formats.columns import OWN_CODE_COLUMNS
from reward_service.rewards.code.formats.decoding import parse_python
from reward_service.rewards.code.problem import BadTestsError

_LIBRARY = re.compile(r"(?<![\w.])[A-Za-z_][\w-]*")
# Starter code may end with the signature of a function, or of a method.
_ENDINGS = ("", "\n    pass", "\n        pass")


def libraries_of(row: Mapping[str, Any]) -> frozenset[str]:
    """Return the names of the top-level modules."""
    libs = row.get("libs")
    names = set(_LIBRARY.findall(str(libs))) if isinstance(libs, str | list) else set()
    for column in OWN_CODE_COLUMNS:
        value = column_value(row, column)
        messages = value if isinstance(value, list) else [value]
        for text in (one.get("content") if isinstance(one, Mapping) else one for one in messages):
            if isinstance(text, str) and "import" in text:
                names.update(_imports(_code_in(text, row.get("entry_point"))))
    return frozenset(names - {"solution"})


def _code_in(text: str, entry_point: Any) -> list[ast.stmt]:
    """Return the text if it is Python, or else the fence in it that begins the function asked for."""
    fenced = last_program(text, "python") or ""
    is_starter = isinstance(entry_point, str) and f"def {entry_point.rpartition('.')[2]}(" in fenced
    for source in (text, fenced) if is_starter else (text,):
        for ending in _ENDINGS:
            with suppress(BadTestsError):
                return parse_python(source.rstrip() + ending).body
    return []


def _imports(body: list[ast.stmt]) -> Iterator[str]:
    """Yield the imported packages, but for those under `try` or `if`: the code may do without them."""
    for statement in body:
        match statement:
            case ast.Import(names):
                yield from (alias.name.partition(".")[0] for alias in names)
            case ast.ImportFrom(str(module), level=0):
                yield module.partition(".")[0]
            case ast.FunctionDef(body=inner) | ast.ClassDef(body=inner):
                yield from _imports(inner)
