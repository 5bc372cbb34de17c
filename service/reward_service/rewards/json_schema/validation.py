"""A row's schema, compiled once, and the check of a completion against it."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import jsonschema_rs

from reward_service.core.completion import Completion
from reward_service.core.contract import Score
from reward_service.core.errors import BadReferenceError
from reward_service.core.marks import current_marks
from reward_service.core.reasons import Reason
from reward_service.rewards.json_schema.documents import READERS, DocumentShape, typed_arguments
from reward_service.rewards.json_schema.rows import GYM_COLUMN

# Lookaround and back-references need an engine that is not linear, so its steps and its input are bounded.
_BACKTRACKING = jsonschema_rs.FancyRegexOptions(backtrack_limit=100_000)
_MAX_BACKTRACKED_CHARS = 32 << 10
# The validator recurses, on a stack that nothing guards.
_MAX_DEPTH = 100
# An error holds those of all alternatives, which multiply at each level.
_MAX_EXPLAINED_DEPTH = 3
_SHOWN_CHARS = 300


class SchemaProblem:
    def __init__(self, columns: Mapping[str, Any], column: str, cell: Any) -> None:
        self._column = column
        self._format = str(columns.get("schema_type") or "json").lower()
        self._is_call = columns.get("response_mode") == "tool_call"
        self._tool_name, self._payload_key = columns.get("tool_name"), columns.get("tool_payload_key")
        try:
            if self._format not in READERS:
                raise ValueError(f"the schema_type {self._format} is none of {', '.join(READERS)}")
            # A copy, since the columns are shared.
            schema = json.loads(cell if isinstance(cell, str) else json.dumps(cell))
            if not schema or not isinstance(schema, dict):
                raise ValueError("it is not an object with something in it")
            # Checked as it is first, since closing it could mend or hide a fault.
            self._compile(schema)
            if column == GYM_COLUMN:
                _close_objects(schema)
                self._compile(schema)
        except (ValueError, RecursionError, jsonschema_rs.ReferencingError) as error:
            raise BadReferenceError(f"The schema cannot be used: {_shown(error)}", column=column) from None
        self._shape = DocumentShape([schema], schema)
        self._tags_like_marks = _tags_like_marks(schema) if self._format == "xml" else []

    def _compile(self, schema: dict[str, Any]) -> None:
        def validator(patterns: Any) -> Any:
            return jsonschema_rs.validator_for(
                schema, offline=True, validate_formats=False, pattern_options=patterns
            )

        try:
            self._validator, self._backtracks = validator(jsonschema_rs.RegexOptions()), False
        except ValueError:
            self._validator, self._backtracks = validator(_BACKTRACKING), True

    def score(self, completion: Completion) -> Score:
        for tag in self._tags_like_marks:
            # With a space before its bracket, it is the same tag to XML, and no mark.
            completion = replace(completion, text=completion.text.replace(tag, f"{tag[:-1]} >"))
        try:
            document = self._document(completion)
        except (ValueError, RecursionError) as error:
            reason = Reason.UNFINISHED_REASONING if completion.unfinished_reasoning else Reason.NO_ANSWER
            return self._zero(reason, error)
        if (depth := _depth(document)) > _MAX_DEPTH:
            return self._zero(Reason.TOO_EXPENSIVE, f"nested over {_MAX_DEPTH} deep")
        try:
            if self._backtracks and len(json.dumps(document, ensure_ascii=False)) > _MAX_BACKTRACKED_CHARS:
                return self._zero(Reason.TOO_EXPENSIVE, "too long for a pattern that needs backtracking")
            if self._validator.is_valid(document):
                return Score(1.0, Reason.CORRECT, {"column": self._column})
            if depth <= _MAX_EXPLAINED_DEPTH:
                self._validator.validate(document)
        except ValueError as error:
            return self._zero(Reason.WRONG_ANSWER, error)
        return self._zero(Reason.WRONG_ANSWER, "not valid")

    def _document(self, completion: Completion) -> Any:
        if not self._is_call:
            if not (text := completion.whole_answer.strip()):
                raise ValueError("it is empty, or stands beside a call or a tool's output")
            return READERS[self._format](text, self._shape)
        calls = completion.tool_calls
        if len(calls) != 1 or calls[0].arguments is None or self._tool_name not in (None, "", calls[0].name):
            raise ValueError(f"it is not one call of {self._tool_name or 'a tool'}")
        if self._payload_key and self._payload_key not in calls[0].arguments:
            raise ValueError(f"the call has no {self._payload_key}")
        payload = calls[0].arguments[self._payload_key] if self._payload_key else calls[0].arguments
        return typed_arguments(payload, self._shape)

    def _zero(self, reason: Reason, problem: object) -> Score:
        return Score(0.0, reason, {"column": self._column, "problem": _shown(problem)})


def _tags_like_marks(schema: dict[str, Any]) -> list[str]:
    """Return the tags that the schema asks for and that would be read as marks, such as `<reasoning>`."""
    text = json.dumps(schema)
    tags = (mark for mark in current_marks().kinds if mark not in ("<think>", "</think>"))
    return [tag for tag in tags if tag[0] == "<" and f'"{tag.strip("</>")}": {{' in text]


def _depth(document: Any) -> int:
    depth, level = 0, [document]
    while level := [each for each in level if type(each) in (dict, list)]:
        depth += 1
        level = [value for each in level for value in (each.values() if type(each) is dict else each)]
    return depth


def _shown(problem: object) -> str:
    return str(getattr(problem, "message", problem))[:_SHOWN_CHARS]


def _close_objects(schema: Any) -> None:
    """Make each object require all its properties and allow no others. As in NeMo Gym, alternatives stay."""
    if not isinstance(schema, dict):
        return
    properties = schema.get("properties")
    items = schema.get("items")
    inner = [*(items if isinstance(items, list) else [items]), *schema.get("prefixItems", ())]
    for each in [*inner, *(properties or {}).values(), schema.get("additionalProperties")]:
        _close_objects(each)
    if properties is not None:
        schema |= {"required": list(properties), "additionalProperties": False}
