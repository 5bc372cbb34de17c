"""Each row's route, found as the file is read, so that a row which a request would refuse costs no other."""

from collections.abc import Container, Iterator, Mapping
from typing import Any, NamedTuple

from reward_service.core.errors import BadRequestError
from reward_service.core.recipes import BY_KIND, SEVERAL_ROUTE, Recipe, Route, Router
from reward_service.core.schema import RecipeDescription
from reward_service.datasets.recipe import map_routes, rewards_by_route
from reward_service.datasets.records import BadRecordError
from reward_service.rewards.kinds import tasks_of

Columns = Mapping[str, Any]


class RowRoute(NamedTuple):
    name: str
    # The fields that each completion must carry, with a reward that needs each.
    needs: Mapping[str, str]
    # The row's columns, less those that only other routes read.
    columns: Columns


class _ByKind(Route):
    """Stands for all the routes under a `"by": "@kind"`."""


class RouteTable:
    """A recipe's routes, built from what a server says of it, since its plug-ins may be unknown here."""

    def __init__(self, description: RecipeDescription, catalog: Mapping[str, Any]) -> None:
        self._recipe: Recipe = map_routes(
            description["rewards"], catalog, lambda name, _: Route(name, []), _router
        )
        self.by_columns = set(self._recipe.columns)
        self.rewards = rewards_by_route(description, catalog)
        self._needs = {
            route: {field: each.name for each in own for field in each.needs}
            for route, own in self.rewards.items()
        }
        read = {
            route: self.by_columns.union(*(each.columns for each in own))
            for route, own in self.rewards.items()
        }
        # `label` is a gold only in slime's rows, where `tasks_of` copies it.
        every = {"label"}.union(*read.values())
        self._unread = {route: every - columns for route, columns in read.items()}

    def route_of(self, columns: Columns) -> RowRoute:
        """Return the route of a row with these columns. Raises BadRecordError if it has none."""
        try:
            route = self._recipe.route_of(columns).route
        except BadRequestError as error:
            raise BadRecordError(str(error)) from None
        if isinstance(route, _ByKind):
            return self._route_by_kind(route.name, columns)
        return self._row_route(route.name, columns)

    def warnings(self, found_columns: Container[str]) -> Iterator[str]:
        """Yield a warning if no row has the column that chooses the route, which may then be misspelt."""
        if isinstance(self._recipe, Router) and self._recipe.by not in found_columns:
            yield f'No row has the column "{self._recipe.by}" that the routes go by, so all took one route.'

    def _route_by_kind(self, path: str, columns: Columns) -> RowRoute:
        prefix, tasks = path and f"{path}/", tasks_of(columns)
        names = [prefix + task.kind for task in tasks]
        if len(tasks) > 1:
            needs = {field: reward for name in names for field, reward in self._needs.get(name, {}).items()}
            return RowRoute(prefix + SEVERAL_ROUTE, needs, columns)
        if names[0] not in self._needs:
            names[0] = f"{prefix}unscorable"
        return self._row_route(names[0], tasks[0].columns)

    def _row_route(self, name: str, columns: Columns) -> RowRoute:
        if name and (unread := self._unread[name]):
            columns = {column: value for column, value in columns.items() if column not in unread}
        return RowRoute(name, self._needs[name], columns)


def _router(name: str, by: str, routes: dict[str, Recipe], default: Recipe | None) -> Recipe:
    return _ByKind(name, []) if by == BY_KIND else Router(by, routes, default)
