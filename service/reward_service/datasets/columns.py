"""Finds a record's columns by name, whatever their letter case and whichever trainer wrote them."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from reward_service.core.columns import column_value
from reward_service.datasets.records import folded
from reward_service.datasets.tables import decode_cell

PROMPT_COLUMNS = (
    "prompt", "problem", "question", "problem_statement", "question_content", "description", "query", "input",
)  # fmt: skip
ABSENT: Any = object()
# TRL's logged completions are told by these. Our client adds the `gold`.
_TRL_COLUMNS = frozenset({"step", "prompt", "completion", "advantage"})
_SHOWN_COLUMNS = 20


def find_column(cells: Mapping[str, Any], names: tuple[str, ...]) -> tuple[str | None, Any]:
    """Return the name and cell of the first of these columns that has a value, or else that is there."""
    found: tuple[str | None, Any] = None, None
    for name in columns_among(tuple(cells), names):
        value = cell_named(cells, name)
        if value is None:
            found = found[0] or name, None
        elif value is not ABSENT:
            return name, value
    return found


@lru_cache(maxsize=256)
def columns_among(keys: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
    """Return which of `names` a record with these keys may have. It is cached, since records share keys."""
    spellings = _spellings(keys)
    return [name for name in names if {folded(name), folded(name.partition(".")[0])} & spellings.keys()]


def cell_named(cells: Mapping[str, Any], name: str) -> Any:
    """Return the column's cell, or ABSENT. Dots reach into objects, also those that are JSON in a cell."""
    if name in cells:
        return cells[name]
    spellings = _spellings(tuple(cells))
    if folded(name) in spellings:
        return cells[spellings[folded(name)]]
    head, _, rest = name.partition(".")
    inner = cell_named(cells, head)
    inner = decode_cell(inner) if isinstance(inner, str) else inner
    return column_value(inner, rest, ABSENT) if isinstance(inner, dict) else ABSENT


def columns_of(cells: Iterable[str]) -> str:
    """Return a sentence that lists the columns, for an error. Control codes are escaped."""
    shown = (repr(name[:40])[1:-1] for name in list(cells)[:_SHOWN_COLUMNS])
    return f"It has {', '.join(shown) or 'no columns'}."


def is_trainers_dump(cells: Mapping[str, Any]) -> bool:
    """Return whether verl or TRL logged this record, whose prompt then has its chat template."""
    return "gts" in cells or cells.keys() >= _TRL_COLUMNS


@lru_cache(maxsize=256)
def _spellings(keys: tuple[str, ...]) -> dict[str, str]:
    """Return the record's own key for each folded name."""
    spellings = {folded(key): key for key in reversed(keys)}
    aliases = {}
    if "gts" in spellings:
        # verl's dumps.
        aliases = {"ground_truth": "gts", "prompt": "input"}
    elif spellings.keys() >= _TRL_COLUMNS:
        aliases = {"ground_truth": "gold"}
    return {name: spellings[alias] for name, alias in aliases.items() if alias in spellings} | spellings
