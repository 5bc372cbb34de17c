"""From a request's JSON value to a checked batch, each of whose groups has its route."""

import json
import marshal
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from reward_service.core.catalog import current_catalog
from reward_service.core.columns import column_value
from reward_service.core.completion import CANONICAL_MARSHAL, Completion, read_completion
from reward_service.core.errors import BadRequestError, TooLargeError
from reward_service.core.recipe_parser import parse_recipe
from reward_service.core.recipes import Recipe, Route, Routing
from reward_service.core.schema import ScoreRequest
from reward_service.core.settings import Settings, current_settings
from reward_service.core.validation import explain, refuse_unknown
from reward_service.engine.body import body_too_large
from reward_service.engine.stored_columns import exchange_stored_columns
from reward_service.engine.trainer_label import TRAINER_LABEL, unfold_label

_HEAD_BYTES = 4096
_OPENS_WITH_REWARDS = re.compile(r'\s*\{\s*"rewards"\s*:\s*')
_SHOWN_COLUMNS = 12
_ABSENT = object()
_REQUEST = TypeAdapter(ScoreRequest)


class RoutedGroup(NamedTuple):
    columns: Mapping[str, Any]
    completions: list[Completion]
    route: Route
    # As in `Routing`.
    columns_by_label: Mapping[str, Mapping[str, Any]] | None


class Batch(NamedTuple):
    # The `rewards` field, from which `load_recipe` gives the recipe in any process.
    packed_recipe: bytes
    # The one that the groups' routes belong to. `load_recipe` may have forgotten it since.
    recipe: Recipe
    groups: list[RoutedGroup]
    details: bool | Literal["brief"]
    breakdown: bool

    @property
    def rows(self) -> int:
        return sum(len(group.completions) for group in self.groups)


def pack(value: Any) -> bytes:
    """Return a JSON value as bytes that are equal for equal values."""
    return marshal.dumps(value, CANONICAL_MARSHAL)


def load_recipe(packed: bytes) -> Recipe:
    return _load_recipe(packed, current_settings())


@lru_cache(maxsize=32)
def _load_recipe(packed: bytes, settings: Settings) -> Recipe:
    return parse_recipe(marshal.loads(packed), current_catalog())


def asks_only_for_code(head: bytes) -> bool:
    """Return whether each route of a body that starts so runs code. False where its start does not tell."""
    text = head[:_HEAD_BYTES].decode("latin-1")
    if opening := _OPENS_WITH_REWARDS.match(text):
        with suppress(ValueError, RecursionError, BadRequestError):
            rewards, _ = json.JSONDecoder().raw_decode(text, opening.end())
            routes = load_recipe(pack(rewards)).routes
            return all(any(entry.reward.runs_code for entry in route.entries) for route in routes)
    return False


def read_batch(request: Any) -> Batch:
    if not isinstance(request, dict):
        raise BadRequestError('body: should be an object such as {"groups": [{"completions": [...]}]}.')
    refuse_unknown("body", "field", request, ScoreRequest.__annotations__)
    packed_recipe = pack(request.pop("rewards", None))
    recipe = load_recipe(packed_recipe)
    if isinstance(request.get("groups"), list):
        _check_count("groups", len(request["groups"]))
    try:
        _REQUEST.validate_python(request)
    except ValidationError as error:
        raise explain(error) from None
    _check_count("completions", sum(len(group["completions"]) for group in request["groups"]))
    exchange_stored_columns(request["groups"])
    groups = _read_groups(request, recipe)
    _check_reference_columns(groups)
    return Batch(
        packed_recipe, recipe, groups, request.get("details") or False, bool(request.get("breakdown"))
    )


def _check_count(what: str, count: int) -> None:
    if count > (limit := current_settings().max_completions):
        raise TooLargeError(f"groups: {count:,} {what}, over the limit of {limit:,}. Split the batch.")


def _check_reference_columns(groups: list[RoutedGroup]) -> None:
    """Refuse a batch in which no group has a column of golds or tests: it is misnamed."""
    wanted: dict[str, None] = {}
    names: dict[str, None] = {}
    for route in dict.fromkeys(group.route for group in groups):
        graders = [entry for entry in route.entries if entry.reward.correctness]
        places = [grader.reward.reference_columns(grader.params) for grader in graders]
        if not places or not all(places):
            return
        wanted |= dict.fromkeys(column for columns in places for column in columns)
        names |= dict.fromkeys(grader.reward.name for grader in graders)
    read = (each for group in groups for each in (group.columns, *(group.columns_by_label or {}).values()))
    present = (column_value(columns, name, _ABSENT) is not _ABSENT for columns in read for name in wanted)
    if not groups or any(present):
        return
    found = [name[:60] for name in groups[0].columns][:_SHOWN_COLUMNS]
    # `auto` takes a row that shows no kind for math.
    if all(group.route.is_optional for group in groups):
        wanting = f"shows its kind, such as {', '.join(list(wanted)[:3])}, test_list or options"
        fix = "Rename the gold's column, or name a reward and give it params.column"
    else:
        wanting = f"{' or '.join(names)} reads ({', '.join(wanted)})"
        fix = 'Add the column, name yours in params.column, or let "rewards": "auto" choose by the columns'
    raise BadRequestError(
        f"groups: no group has a column that {wanting}. "
        f"The first group has {', '.join(found) or 'only completions'}. {fix}."
    )


def _read_groups(request: dict[str, Any], recipe: Recipe) -> list[RoutedGroup]:
    settings = current_settings()
    needs = {
        route: {field: entry.reward.name for entry in route.entries for field in entry.reward.needs}
        for route in recipe.routes
    }
    groups = []
    # A prefill is joined on to every completion, so a small body could otherwise grow without bound.
    chars_left = settings.max_body_bytes
    for index, columns in enumerate(request["groups"]):
        raw_completions = columns.pop("completions")
        if TRAINER_LABEL in columns:
            unfold_label(columns, recipe)
        try:
            route, by_label = recipe.route_of(columns) if raw_completions else Routing(recipe.routes[0])
        except BadRequestError as error:
            raise BadRequestError(f"groups[{index}]: {error}") from None
        prefill = columns.get("prefill")
        if prefill is None:
            prefill = request.get("prefill") or ""
        completions = []
        for position, raw in enumerate(raw_completions):
            completion = read_completion(raw, prefill)
            chars_left -= completion.size
            if chars_left < 0:
                raise body_too_large()
            if completion.is_longer_than(settings.max_completion_bytes):
                raise TooLargeError(
                    f"groups[{index}].completions[{position}]: over the limit of "
                    f"{settings.max_completion_bytes:,} bytes for one completion. Cut it short."
                )
            for field, reward in needs[route].items():
                if getattr(completion, field) is None:
                    raise BadRequestError(
                        f'groups[{index}].completions[{position}]: {reward} needs "{field}". '
                        f'Send {{"text": ..., "{field}": ...}}, or drop the reward.'
                    )
            completions.append(completion)
        groups.append(RoutedGroup(columns, completions, route, by_label))
    return groups
