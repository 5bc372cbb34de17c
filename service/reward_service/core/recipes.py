"""A recipe gives each group a route, which is a list of rewards."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

from reward_service.core.columns import column_value, is_missing
from reward_service.core.contract import Params
from reward_service.core.errors import BadRequestError
from reward_service.core.registry import Reward
from reward_service.core.schema import Rewards

# As the `by` of routes, it names no column: the keys are the kinds of row that rewards/kinds.py tells.
BY_KIND = "@kind"
DEFAULT_ROUTE = "default"
# Under `BY_KIND`, the route of a row that asks for several things.
SEVERAL_ROUTE = "several"

_SHOWN_VALUE_CHARS = 100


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
        gold_types = {entry.reward.gold_type for entry in entries} - {None}
        self.says_kind = len(gold_types) == 1 and name.rpartition("/")[2] not in ("", "*", DEFAULT_ROUTE)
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


def _shown(value: object) -> str:
    return f'"{str(value)[:_SHOWN_VALUE_CHARS]}"'
