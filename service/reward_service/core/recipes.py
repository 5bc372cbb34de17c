"""From a `rewards` field, in any of its spellings, to the rewards that each group gets."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from reward_service.core.columns import column_value, is_missing
from reward_service.core.contract import Params
from reward_service.core.errors import BadRequestError
from reward_service.core.registry import Reward
from reward_service.core.schema import MAX_REWARDS, MAX_ROUTES, RewardEntry, Rewards, Routes
from reward_service.core.validation import explain, refuse_unknown


def _weighted(**weights: float) -> list[str | RewardEntry]:
    return [{"name": name, "weight": weight} for name, weight in weights.items()]


DEFAULT_RECIPE = "math"
# As the `by` of routes, it names no column: the keys are the kinds of row that rewards/kinds.py tells.
BY_KIND = "@kind"
_QUALITY = [
    "The response does all that the request asks for, and does not merely announce it.",
    "The response addresses the request, and holds no error of fact or of reasoning.",
    "The response addresses the request clearly, with no filler or needless repetition.",
]
_REWARD_OF_KIND: dict[str, Rewards] = {
    "math": ["accuracy"],
    "code": ["code"],
    "binary_code": ["binary_code"],
    "codeforces": ["cf_code"],
    "ioi": ["ioi_code"],
    "instructions": ["instructions"],
    "tool_calls": ["tool_calls"],
    "json_schema": ["json_schema"],
    "short_answer": ["short_answer"],
    "short_answer_f1": [{"name": "short_answer", "label": "short_answer_f1", "params": {"metric": "f1"}}],
    "multiple_choice": ["multiple_choice"],
    "judged": ["llm_judge"],
    "open_ended": [{"name": "llm_judge", "label": "llm_judge_quality", "params": {"criteria": _QUALITY}}],
}
RECIPES: Mapping[str, Rewards] = {
    "math": _weighted(accuracy=1.0, format=0.1, tag_count=0.1),
    "open-r1-math": _weighted(accuracy=1.0, format=1.0, tag_count=1.0),
    "code": _weighted(code=1.0, format=0.1),
    "codeforces": _weighted(cf_code=1.0, code_format=0.1),
    "numeric": _weighted(numeric_answer=1.0, graded_format=1.0, truncation_penalty=1.0),
    "auto": {"by": BY_KIND, "routes": _REWARD_OF_KIND},
}
DEFAULT_ROUTE = "default"
# Under `BY_KIND`, the route of a row that asks for several things.
SEVERAL_ROUTE = "several"

_REWARDS_FIELD: TypeAdapter[Rewards] = TypeAdapter(Rewards)
_SHOWN_VALUE_CHARS = 100
_MAX_NESTING = 8


class Catalog(NamedTuple):
    """What a `rewards` field can name."""

    rewards: Mapping[str, Reward]
    recipes: Mapping[str, Rewards]


class Entry(NamedTuple):
    """One reward of a route."""

    label: str
    reward: Reward
    weight: float
    params: Params
    only_if: str | None
    # Equal for equal parameters, which may hold lists and so cannot be hashed.
    params_key: str = ""


class Routing(NamedTuple):
    route: "Route"
    # The columns that each label reads in place of the group's. A label that is left out does not apply.
    columns_by_label: Mapping[str, Mapping[str, Any]] | None = None


class Recipe(ABC):
    """Gives each group a route."""

    @property
    @abstractmethod
    def routes(self) -> Sequence["Route"]: ...

    @property
    @abstractmethod
    def columns(self) -> Sequence[str]:
        """The columns that choose the route."""

    @abstractmethod
    def route_of(self, columns: Mapping[str, Any]) -> Routing:
        """Return the route of a group with these columns. Raises BadRequestError if it has none."""

    @cached_property
    def entries(self) -> Sequence[Entry]:
        return [entry for route in self.routes for entry in route.entries]

    @cached_property
    def labels(self) -> Sequence[str]:
        return list(dict.fromkeys(entry.label for entry in self.entries))


class Route(Recipe):
    """A list of rewards. As a recipe, it gives every group itself."""

    def __init__(self, name: str, entries: Sequence[Entry]) -> None:
        # The keys that lead here, joined by "/". Empty for a plain list.
        self.name = name
        self.entries = entries
        # A key that was written for these rows says what kind they are, so their columns are not asked.
        kinds = {entry.reward.row_kind for entry in entries} - {None}
        self.says_kind = len(kinds) == 1 and name.rpartition("/")[2] not in ("", "*", DEFAULT_ROUTE)
        # Nobody asked for it by name, so a server that cannot score it still takes the recipe.
        self.is_optional = False

    @property
    def routes(self) -> Sequence["Route"]:
        return [self]

    @property
    def columns(self) -> Sequence[str]:
        return ()

    def route_of(self, columns: Mapping[str, Any]) -> Routing:
        return Routing(self)


@dataclass(eq=False)
class Router(Recipe):
    """Chooses a recipe by the value of a column."""

    by: str
    by_pattern: Mapping[str, Recipe]
    default: Recipe | None

    @cached_property
    def _choices(self) -> list[Recipe]:
        return [*self.by_pattern.values(), *filter(None, [self.default])]

    @cached_property
    def routes(self) -> Sequence[Route]:
        return [route for recipe in self._choices for route in recipe.routes]

    @property
    def columns(self) -> Sequence[str]:
        return [self.by, *(column for recipe in self._choices for column in recipe.columns)]

    def route_of(self, columns: Mapping[str, Any]) -> Routing:
        cell = column_value(columns, self.by)
        # open-instruct keeps a row's source in a list.
        values = cell if isinstance(cell, list) and cell else [cell]
        first, *others = (self._recipe_for(value).route_of(columns) for value in values)
        if any(other.route is not first.route for other in others):
            raise BadRequestError(f"{self.by} holds {_shown(cell)}, whose items have different routes.")
        return first

    def _recipe_for(self, value: object) -> Recipe:
        text = "" if is_missing(value) else str(value).casefold()
        for pattern, recipe in self.by_pattern.items():
            if fnmatchcase(text, pattern.casefold()) or text == pattern.casefold():
                return recipe
        if self.default is None:
            known = ", ".join(self.by_pattern)
            if is_missing(value):
                raise BadRequestError(f'has no {self.by}, which chooses its route. Add it, or a "default".')
            raise BadRequestError(
                f"has the {self.by} {_shown(value)}, which no route matches ({known}). "
                'Add a route, or a "default".'
            )
        return self.default


def needs_every_grader(route: str) -> bool:
    """Return whether a row of this route is right only if all its correctness rewards say so."""
    return route.rpartition("/")[2] == SEVERAL_ROUTE


# By the `by` that asks for it, what makes a recipe of (the keys that lead to it, its routes, its default).
ROUTERS: dict[str, Callable[[Sequence[str], Mapping[str, Recipe], Recipe | None], Recipe]] = {}


def parse_recipe(field: object, catalog: Catalog, where: str = "rewards") -> Recipe:
    """Return the recipe of a `rewards` field. Raises BadRequestError, which says where it is wrong."""
    if isinstance(field, str) and field in catalog.rewards and field not in catalog.recipes:
        raise BadRequestError(f'{where}: "{field}" is a reward, not a recipe. Write ["{field}"].')
    recipe = _Parser(catalog).parse(DEFAULT_RECIPE if field is None else field, where, ())
    if len(recipe.labels) > MAX_REWARDS:
        raise BadRequestError(f"{where}: {len(recipe.labels)} labels, over the limit of {MAX_REWARDS}.")
    return recipe


def expand_shorthand(text: str, catalog: Catalog, where: str = "rewards") -> Rewards:
    """Return the `rewards` field for a recipe's name, or for rewards written as `NAME,NAME:WEIGHT`."""
    items = [item.strip() for item in text.split(",") if item.strip()]
    if len(items) == 1:
        if items[0] in catalog.recipes:
            return items[0]
        name = items[0].partition(":")[0]
        refuse_unknown(where, "recipe or reward", [name], {**catalog.recipes, **catalog.rewards})
    entries: list[str | RewardEntry] = []
    for name, _, weight in (item.partition(":") for item in items):
        try:
            entries.append({"name": name.strip(), "weight": float(weight or 1)})
        except ValueError:
            raise BadRequestError(f"{where}: a weight must be a number, as in format:0.1.") from None
    return entries


class _Parser:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._routes_left = MAX_ROUTES

    def parse(self, field: object, where: str, keys: tuple[str, ...], depth: int = 0) -> Recipe:
        """`keys` are those of the routes that lead here."""
        if depth > _MAX_NESTING:
            raise BadRequestError(f"{where}: recipes nest over {_MAX_NESTING} deep, or one names itself.")
        if isinstance(field, dict):
            refuse_unknown(where, "field", field, Routes.__annotations__)
        try:
            _REWARDS_FIELD.validate_python(field)
        except ValidationError as error:
            raise explain(error, where) from None
        if isinstance(field, str):
            named = self._catalog.recipes.get(field) or expand_shorthand(field, self._catalog, where)
            return self.parse(named, where, keys, depth + 1)
        if isinstance(field, list):
            return self._route(field, where, "/".join(keys))
        assert isinstance(field, dict)
        by_pattern = {
            str(key): self.parse(spec, f"{where}.routes.{key}", (*keys, str(key)), depth + 1)
            for key, spec in field["routes"].items()
        }
        default = field.get("default")
        if default is not None:
            default = self.parse(default, f"{where}.default", (*keys, DEFAULT_ROUTE), depth + 1)
        if field["by"] in ROUTERS:
            return ROUTERS[field["by"]](keys, by_pattern, default)
        return Router(field["by"], by_pattern, default)

    def _route(self, specs: list[Any], where: str, name: str) -> Route:
        self._routes_left -= 1
        if self._routes_left < 0:
            raise BadRequestError(f"{where}: over the limit of {MAX_ROUTES} routes. Join some by patterns.")
        by_label: dict[str, Entry] = {}
        for position, spec in enumerate(specs):
            entry = self._entry({"name": spec} if isinstance(spec, str) else spec, f"{where}[{position}]")
            if by_label.setdefault(entry.label, entry) is not entry:
                raise BadRequestError(
                    f'{where}[{position}]: "{entry.label}" occurs twice. Give each its own "label".'
                )
        for position, entry in enumerate(by_label.values()):
            if entry.only_if is not None:
                _check_gate(entry, by_label, f"{where}[{position}].only_if")
        return Route(name, list(by_label.values()))

    def _entry(self, spec: RewardEntry, where: str) -> Entry:
        rewards, name = self._catalog.rewards, spec["name"]
        refuse_unknown(where, "field", spec, RewardEntry.__annotations__)
        if name in self._catalog.recipes and name not in rewards:
            raise BadRequestError(
                f'{where}: "{name}" is a recipe, which stands alone. In a list, name its rewards.'
            )
        refuse_unknown(where, "reward", [name], rewards)
        reward, given = rewards[name], spec.get("params") or {}
        refuse_unknown(f"{where}.params", f"{name} parameter", given, reward.params.model_fields)
        try:
            params = reward.params.model_validate(given)
        except ValidationError as error:
            raise explain(error, f"{where}.params") from None
        weight = float(spec.get("weight", 1.0))
        return Entry(
            spec.get("label") or name, reward, weight, params, spec.get("only_if"), ascii(params.model_dump())
        )


def _check_gate(entry: Entry, by_label: Mapping[str, Entry], where: str) -> None:
    assert entry.only_if is not None
    refuse_unknown(where, "label", [entry.only_if], by_label)
    if not by_label[entry.only_if].reward.correctness:
        raise BadRequestError(
            f'{where}: "{entry.only_if}" does not tell right from wrong, so "{entry.label}" would never '
            "count. Name a correctness reward; a plug-in says that it is one with correctness=True."
        )


def _shown(value: object) -> str:
    return f'"{str(value)[:_SHOWN_VALUE_CHARS]}"'
