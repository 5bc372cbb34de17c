"""Which dataset columns hold tests, told at a glance: nothing is parsed here."""

import re
from collections.abc import Mapping
from typing import Any

from reward_service.core.columns import column_value, is_missing

# These hold the gold of a math row just as well, so only their content tells.
LABEL_COLUMNS = ("verification_info", "reward_model.ground_truth", "ground_truth")
# What `code` and `binary_code` read. Of two suites that are equally full, the earlier decides.
CODE_COLUMNS = (
    "verification_info", "input_output", "public_test_cases", "private_test_cases",
    "public_tests", "private_tests", "tests", "test", "test_code", "test_list", "test_cases", "unit_tests",
    "verifier_metadata.unit_tests", "reward_model.ground_truth", "ground_truth",
)  # fmt: skip
# A label may hold a whole row, or its tests under one of these.
LABEL_KEYS = (*CODE_COLUMNS, "assert_case", "functional", "pytest")
# Code of the row's own that the program continues or relies on.
OWN_CODE_COLUMNS = (
    "prompt", "starter_code", "code_prompt", "complete_prompt", "import_prefix", "extra_info.prefix",
)  # fmt: skip
# No dataset that we know spells its tests so. They are read only so that the row is not judged without them.
FURTHER_TEST_COLUMNS = tuple(
    name
    for adjective in ("hidden", "private", "secret", "held_out", "extra", "additional")
    for noun in ("tests", "test_cases", "test_list", "test", "input_output")
    if (name := f"{adjective}_{noun}") not in CODE_COLUMNS
)
CODE_HELPER_COLUMNS = (
    *OWN_CODE_COLUMNS, "language", "metadata", "fn_name", "entry_point", "libs",
    "test_setup_code", "test_imports", "challenge_test_list", "generated_tests",
)  # fmt: skip
CONTEST_COLUMNS = ("official_tests", "grader_files")
TEST_COLUMNS = CODE_COLUMNS + CONTEST_COLUMNS

_TEST_KEYS = ("inputs", "input", *(key for key in LABEL_KEYS if key not in (*LABEL_COLUMNS, "test")))
_TEST_KEY_IN_TEXT = re.compile(rf"""["'](?:{"|".join(_TEST_KEYS)})\\*["']\s*:""")
# Not the "we assert" of a worked solution.
_ASSERT = re.compile(r"\bassert(?<![a-zA-Z] assert)|\\[nt]assert|\bdef (?:test|check\()")
# base64 of a zlib header, then of anything.
PACKED_START = re.compile(r"e[AFJN][A-Za-z0-9+/]{30}")
_DEEPEST_GLANCE = 3


def holds_tests(columns: Mapping[str, Any]) -> bool:
    """Return whether these columns make a group a code problem."""
    cells = _cells(columns, CODE_COLUMNS).values()
    return any(map(looks_like_tests, cells)) or any(map(columns.get, CONTEST_COLUMNS))


def _cells(columns: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Return the cells of those of these columns that the row may have. Most rows have none or one."""
    return {name: column_value(columns, name) for name in names if name in columns or "." in name}


def looks_like_tests(value: Any, depth: int = 0) -> bool:
    """Return True for every spelling of tests, sound or broken, and for no gold answer."""
    if isinstance(value, str):
        return bool(PACKED_START.match(value) or _TEST_KEY_IN_TEXT.search(value) or _ASSERT.search(value))
    if isinstance(value, Mapping):
        # Under other keys only code counts: the arguments of a gold tool call may have an `input`.
        return any(value.get(key) is not None for key in _TEST_KEYS) or any(map(has_asserts, value.values()))
    is_list = isinstance(value, list) and depth < _DEEPEST_GLANCE
    return is_list and any(looks_like_tests(item, depth + 1) for item in value)


def has_asserts(value: Any) -> bool:
    """Return whether this text, or a text in this list, looks like test code."""
    texts = value if isinstance(value, list) else [value]
    return any(isinstance(text, str) and _ASSERT.search(text) for text in texts)


def columns_with_tests(columns: Mapping[str, Any], names: tuple[str, ...] = CODE_COLUMNS) -> list[str]:
    """Return those of these columns that should hold tests, whether or not they turn out readable."""
    return [
        name
        for name, value in _cells(columns, names).items()
        if not (is_null(value) or _is_gold(name, value))
    ]


def is_null(value: Any) -> bool:
    """Return whether a cell is missing. Merged datasets may fill one with an object of nulls."""
    if value and isinstance(value, Mapping):
        return all(field is None for field in value.values())
    return is_missing(value)


def _is_gold(name: str, value: Any) -> bool:
    if name not in LABEL_COLUMNS or looks_like_tests(value):
        return False
    # PrimeIntellect's math rows have a `verification_info` too.
    return name != "verification_info" or (isinstance(value, str | Mapping) and "ground_truth" in value)
