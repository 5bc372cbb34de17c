"""Reads a record's completions, with their prefill, token counts and truncation."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter, ValidationError

from reward_service.core.columns import is_missing
from reward_service.core.completion import Completion, read_completion
from reward_service.core.errors import BadRequestError
from reward_service.core.marks import prefill_of, reasoning_openers
from reward_service.core.schema import RawCompletion
from reward_service.core.validation import explain
from reward_service.datasets.columns import columns_of, find_column, is_trainers_dump
from reward_service.datasets.records import BadRecordError, as_text
from reward_service.datasets.tables import decode_cell

# The columns that list a group's completions, and those that hold one.
GROUP_COLUMNS = ("completions", "generations", "responses")
SINGLE_COLUMNS = ("completion", "response", "generation", "output")
TOKEN_COLUMNS = ("tokens", "completion_tokens", "num_tokens", "completion_ids")
TRUNCATED_COLUMNS = ("truncated", "finish_reason", "finish_reasons")

_IS_TRUNCATED = {
    **dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "length", "max_tokens"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0", "0.0", "stop", "eos", "end_turn", "tool_calls"), False),
}
# A count is whole, so `1.200` can only be 1200.
_WITH_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[,.'\s]\d{3})+")
_COMPLETION: TypeAdapter[RawCompletion] = TypeAdapter(RawCompletion)


class CompletionCells:
    def __init__(self, column: str | None, max_bytes: int) -> None:
        self.columns = (column,) if column else GROUP_COLUMNS + SINGLE_COLUMNS
        self._max_bytes = max_bytes

    @cached_property
    def _openers(self) -> list[str]:
        return reasoning_openers()

    def read(self, cells: Mapping[str, Any], text_cells: bool) -> tuple[list[Completion], bool]:
        """Return the record's completions, and whether they are a whole group. Raises BadRecordError."""
        name, value = find_column(cells, self.columns)
        if name is None:
            raise BadRecordError(
                f"no column of completions ({', '.join(self.columns)}). {columns_of(cells)} "
                "Name yours with --completion-column."
            )
        items, is_group = _items(name, value, text_cells)
        prefill = self._prefill(cells)
        tokens = _per_completion(cells, TOKEN_COLUMNS, len(items), is_group)
        truncated = _per_completion(cells, TRUNCATED_COLUMNS, len(items), is_group)
        completions = []
        for item, count, flag in zip(items, tokens, truncated, strict=True):
            try:
                completion = read_completion(_checked(name, item), prefill)
            except BadRequestError as error:
                raise BadRecordError(str(error)) from None
            if completion.tokens is None:
                completion.tokens = _token_count(count)
            if completion.truncated is None:
                completion.truncated = _IS_TRUNCATED.get(str(flag).strip().lower())
            if completion.is_longer_than(self._max_bytes):
                raise BadRecordError(f"a completion is over the limit of {self._max_bytes:,} bytes.")
            completions.append(completion)
        return completions, is_group

    def _prefill(self, cells: Mapping[str, Any]) -> str:
        """Return the column `prefill`, or else the mark with which a chat template opened the reasoning."""
        given = find_column(cells, ("prefill",))[1]
        if given is None and is_trainers_dump(cells):
            return prefill_of(str(find_column(cells, ("prompt",))[1]), self._openers)
        return given if isinstance(given, str) else ""


def check_needs(completions: Sequence[Completion], needs: Mapping[str, str]) -> None:
    for field, reward in needs.items():
        if any(getattr(completion, field) is None for completion in completions):
            columns = ", ".join(TOKEN_COLUMNS if field == "tokens" else TRUNCATED_COLUMNS)
            raise BadRecordError(
                f'{reward} needs "{field}" for each completion, which is missing or unreadable here. '
                f"Give it in a column ({columns}), or drop the reward."
            )


def _items(name: str, value: Any, text_cells: bool) -> tuple[list[Any], bool]:
    """Return a cell's completions as the file spells them, and whether it is a list of them."""
    if isinstance(value, str) and (text_cells or name in GROUP_COLUMNS):
        decoded = decode_cell(value)
        if _is_chat(decoded) or (name not in SINGLE_COLUMNS and _is_completion_list(decoded)):
            value = decoded
        elif name in GROUP_COLUMNS and value.lstrip().startswith("["):
            raise BadRecordError(f'"{name}" is not a JSON list of completions.')
    if not isinstance(value, list) or (_is_chat(value) and name not in GROUP_COLUMNS):
        return [value], False
    if not value:
        raise BadRecordError(f'"{name}" is an empty list.')
    return value, True


def _is_chat(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_message, value))


def _is_message(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and "text" not in value
        and not value.keys().isdisjoint(("role", "content", "type"))
    )


def _is_completion_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str | dict) or _is_chat(item) for item in value)


def _checked(name: str, item: Any) -> RawCompletion:
    if isinstance(item, str):
        return item
    if is_missing(item):
        raise BadRecordError(f'"{name}" holds null where a completion should be.')
    if isinstance(item, int | float | bytes) and not isinstance(item, bool):
        return as_text(item)
    raw: RawCompletion = [item] if _is_message(item) else item
    try:
        # What this returns lacks the keys that the schema does not list, such as a call's.
        _COMPLETION.validate_python(raw)
        return raw
    except ValidationError as error:
        raise BadRecordError(f"{explain(error, name)}.") from None


def _per_completion(
    cells: Mapping[str, Any], names: tuple[str, ...], count: int, is_group: bool
) -> list[Any]:
    value = find_column(cells, names)[1]
    value = decode_cell(value) if isinstance(value, str) else value
    if not is_group:
        return [value]
    if isinstance(value, list):
        return value if len(value) == count else [None] * count
    # One token count for several completions is their sum, or the prompt's; one flag can hold for them all.
    return [value if count == 1 or names is TRUNCATED_COLUMNS else None] * count


def _token_count(value: Any) -> int | None:
    if isinstance(value, list):
        return len(value)
    if isinstance(value, str) and _WITH_THOUSANDS.fullmatch(value.strip()):
        value = re.sub(r"\D", "", value)
    try:
        count = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return int(count) if count.is_integer() and 0 <= count < 2**53 else None
