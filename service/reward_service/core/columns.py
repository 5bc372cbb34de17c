"""Looking up a dataset column by name."""

from collections.abc import Mapping
from typing import Any


def column_value(columns: Mapping[str, Any], column: str, default: Any = None) -> Any:
    """Return a column's value. Dots reach into nested objects, unless a column has the dotted name."""
    if column in columns:
        return columns[column]
    head, dot, rest = column.partition(".")
    if not dot or (inner := columns.get(head)) is None:
        return default
    return column_value(inner, rest, default) if isinstance(inner, (dict, Mapping)) else default


def is_missing(cell: Any) -> bool:
    """Return whether a cell is None or NaN, which data frames write for a missing one."""
    return cell is None or cell != cell
