"""Finds the suites of tests in a row, however its dataset spells them, and reads the fullest."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from reward_service.core.columns import column_value
from reward_service.rewards.code.formats.assert_lists import count_checks, is_test_file, standalone_tests
from reward_service.rewards.code.formats.asserts import read_assert_list, read_test_file
from reward_service.rewards.code.formats.cases import Pair, listed_pairs, parallel_pairs, tests_of
from reward_service.rewards.code.formats.columns import (
    CODE_HELPER_COLUMNS,
    FURTHER_TEST_COLUMNS,
    LABEL_COLUMNS,
    LABEL_KEYS,
    PACKED_START,
    columns_with_tests,
    is_null,
    looks_like_tests,
)
from reward_service.rewards.code.formats.decoding import PARSE_ERRORS, decoded
from reward_service.rewards.code.formats.own_code import libraries_of
from reward_service.rewards.code.formats.unknown_keys import is_blank, refuse_unknown_tests
from reward_service.rewards.code.problem import BadTestsError, Problem

# The columns of each of these hold the parts of one suite.
_SUITES_IN_PARTS = (
    ("public_test_cases", "private_test_cases"),
    ("public_tests", "private_tests", "generated_tests"),
)
_PARALLEL_KEYS = (("inputs", "outputs"), ("input", "output"))
_KNOWN_KEYS = frozenset(
    name.partition(".")[0] for name in (*LABEL_KEYS, *CODE_HELPER_COLUMNS, *sum(_PARALLEL_KEYS, ()))
)
_DATA_START = re.compile(r"""\s*(?:[\[{]|"[\[{]|[A-Za-z0-9+/=]++\s*\Z)""")
# Not the code `[a, b] = f()`.
_NESTED_START = re.compile(r"""\s*"?[\[{]\s*[\\"'{\[]""")
_PLAIN_TEXT = re.compile(r"""\s*+(?!["\[{]|[A-Za-z0-9+/=]{30})""")


class _Suite(NamedTuple):
    """One of `pairs`, `strings` and `source` holds the tests."""

    # The column, and the keys that lead to the tests inside it.
    path: tuple[str, ...]
    # The row's columns, under those of the objects that the tests stand in.
    row: Mapping[str, Any]
    pairs: Sequence[Pair] = ()
    strings: Sequence[str] = ()
    source: str = ""

    def size(self) -> int:
        with _blamed_on(self.path):
            return len(self.pairs) + sum(map(count_checks, (*self.strings, self.source)))


def read_problem(columns: Mapping[str, Any], column: str | None = None) -> Problem | None:
    """Return the tests of a group, or None if it is no code problem. Raises BadTestsError."""
    if column:
        present = [] if is_null(column_value(columns, column)) else [column]
    else:
        present = columns_with_tests(columns)
    if not present:
        return None
    if not column:
        refuse_unknown_tests({name: columns.get(name) for name in FURTHER_TEST_COLUMNS}, known=frozenset())
    # Only a label's own `language` is sure to be a programming language.
    row = {**columns, "language": None}
    suites = list(_suites_under(columns, present, (), row, in_parts=not column))
    if columns.get("entry_point") or any(suite.row.get("entry_point") for suite in suites):
        # LeetCodeDataset also has an `input_output`, whose calls would be taken for stdin.
        suites = [suite for suite in suites if not suite.pairs or suite.pairs[0].function] or suites
    if len(suites) > 1:
        suites.sort(key=_Suite.size, reverse=True)
    if problem := suites and _read(suites[0]):
        return problem
    raise BadTestsError(f"{present[0]}: there are no tests")


@contextmanager
def _blamed_on(path: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except (BadTestsError, *PARSE_ERRORS) as error:
        place = ".".join(path)
        is_placed = str(error).startswith((f"{place}:", f"{place}."))
        raise BadTestsError(str(error) if is_placed else f"{place}: {error}") from None


def _suites_under(
    holder: Mapping[str, Any],
    keys: Sequence[str],
    path: tuple[str, ...],
    row: Mapping[str, Any],
    *,
    in_parts: bool = True,
) -> Iterator[_Suite]:
    seen = []
    for key in keys:
        parts = next((parts for parts in _SUITES_IN_PARTS if in_parts and key in parts), (key,))
        values = {part: value for part in parts if not is_blank(value := column_value(holder, part))}
        # Many rows have the same tests twice. Beside tests, a `test` column may be a flag or a word.
        if list(values.values()) in seen or (len(keys) > 1 and all(map(_is_no_suite, values.values()))):
            continue
        seen.append(list(values.values()))
        found = []
        for part, value in values.items():
            with _blamed_on((*path, part)):
                found += _suites_in(value, (*path, part), row)
        if len(parts) > 1 and found:
            if not all(suite.pairs for suite in found):
                raise BadTestsError(f"{key}: each test needs an `input` and an `output`")
            found = [_Suite((*path, key), row, [pair for suite in found for pair in suite.pairs])]
        yield from found


def _is_no_suite(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_PLAIN_TEXT.match(value)) and not looks_like_tests(value) and "raise" not in value
    return isinstance(value, int | float)


def _suites_in(value: Any, path: tuple[str, ...], row: Mapping[str, Any]) -> list[_Suite]:
    if isinstance(value, str) and not _DATA_START.match(value):
        if path[-1] not in ("test_list", "assert_case"):
            return [_Suite(path, row, source=value)]
        value = [value]
    value = decoded(value)
    if not value:
        return []
    if isinstance(value, Mapping):
        return _suites_in_object(value, path, row)
    if not isinstance(value, list | tuple):
        raise BadTestsError("expected `test_cases`, `inputs` and `outputs`, test code, or a list of tests")
    if any(map(_is_nested, value)):
        return _suites_in_nested(value, path, row)
    if all(isinstance(item, str) for item in value):
        return [_Suite(path, row, strings=[*value, *_lines(row.get("challenge_test_list"))])]
    if len(value) == 1 and isinstance(value[0], Mapping) and "input" not in value[0]:
        return _suites_in_object(value[0], path, row)
    return [_Suite(path, row, listed_pairs(value, row))]


def _is_nested(item: Any) -> bool:
    if isinstance(item, str):
        return bool(PACKED_START.match(item) or (_NESTED_START.match(item) and looks_like_tests(item)))
    return isinstance(item, list) and looks_like_tests(item)


def _suites_in_nested(items: Sequence[Any], path: tuple[str, ...], row: Mapping[str, Any]) -> list[_Suite]:
    """Return the suites in open-instruct's label, which has an item of JSON text for each verifier."""
    flat: list[Any] = []
    for item in items:
        if _is_nested(item):
            inner = decoded(item)
            flat += inner if isinstance(inner, list | tuple) else [inner]
        elif path[-1] not in LABEL_COLUMNS or looks_like_tests(item):
            flat.append(item)
    return _suites_in(flat, path, row)


def _suites_in_object(
    holder: Mapping[str, Any], path: tuple[str, ...], outer: Mapping[str, Any]
) -> list[_Suite]:
    refuse_unknown_tests(holder, _KNOWN_KEYS)
    row = {**outer, **{key: value for key, value in holder.items() if not is_null(value)}}
    suites = list(_suites_under(holder, columns_with_tests(holder, LABEL_KEYS), path, row))
    for input_key, output_key in _PARALLEL_KEYS:
        inputs, outputs = holder.get(input_key), holder.get(output_key)
        # verl keeps blank `inputs` and `outputs` beside its `assert_case`.
        if (inputs is None and outputs is None) or (suites and is_blank(inputs) and is_blank(outputs)):
            continue
        if isinstance(inputs, str) and input_key == "input":
            pairs = listed_pairs([holder], row)
        else:
            pairs = parallel_pairs(inputs, outputs, row)
        if pairs and not pairs[0].function and not is_blank(holder.get("assert_case")):
            raise BadTestsError("`assert_case` is known only beside blank `inputs` and `outputs`")
        suites += [_Suite(path, row, pairs)] if pairs else []
    return suites


def _lines(value: Any) -> list[str]:
    if isinstance(value, str) and value.startswith("["):
        value = decoded(value)
    lines = [] if is_null(value) else [value] if isinstance(value, str) else value
    if not (isinstance(lines, list) and all(isinstance(line, str) for line in lines)):
        raise BadTestsError("setup code and asserts must be text")
    return lines


def _read(suite: _Suite) -> Problem | None:
    column, row = suite.path[0], dict(suite.row)
    if prefix := row.get("import_prefix") or column_value(row, "extra_info.prefix"):
        row |= {"prompt": prefix, "import_prefix": prefix}
    problem: Problem | None
    with _blamed_on(suite.path):
        setup_code = [*_lines(row.get("test_imports")), *_lines(row.get("test_setup_code"))]
        if suite.pairs:
            language = row["language"] if isinstance(row["language"], str) else None
            problem = Problem(column, tests_of(suite.pairs), language)
        elif suite.source or is_test_file(suite.strings):
            problem = read_test_file(column, "\n".join([*setup_code, suite.source, *suite.strings]), row)
        else:
            problem = read_assert_list(column, standalone_tests(suite.strings, setup_code), row)
    return problem and replace(problem, libraries=libraries_of(suite.row) | problem.preamble.modules)
