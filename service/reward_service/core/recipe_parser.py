"""From a `rewards` field, in any of its spellings, to a recipe."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError

from reward_service.core.built_in_recipes import DEFAULT_RECIPE
from reward_service.core.errors import BadRequestError
from reward_service.core.recipes import DEFAULT_ROUTE, Catalog, Entry, Recipe, Route, Router
from reward_service.core.schema import MAX_REWARDS, MAX_ROUTES, RewardEntry, Rewards, Routes
from reward_service.core.validation import explain, refuse_unknown

_REWARDS_FIELD: TypeAdapter[Rewards] = TypeAdapter(Rewards)
_MAX_NESTING = 8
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
