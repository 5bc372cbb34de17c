"""Routes by a row's kind, as the recipe `auto` does. A row that cannot be scored is null, with the cause."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NoReturn

from reward_service.core.completion import Completion
from reward_service.core.contract import Group, Params
from reward_service.core.errors import BadReferenceError, BadRequestError
from reward_service.core.recipe_parser import ROUTERS
from reward_service.core.recipes import BY_KIND, SEVERAL_ROUTE, Entry, Recipe, Route, Routing
from reward_service.core.registry import registered_rewards, reward
from reward_service.core.validation import refuse_unknown
from reward_service.rewards.availability import why_unavailable
from reward_service.rewards.kinds import TASK_COLUMNS, RowKind, RowTask, tasks_of

_UNSCORABLE = "unscorable"
_CAUSE = "unscorable_because"


def _refuse(group: Group, params: Params) -> NoReturn:
    raise BadReferenceError(str(group.get(_CAUSE) or "The row's route says that it cannot be scored."))


@reward(_UNSCORABLE, also_reads=[_CAUSE], prepare=_refuse)
def unscorable(completion: Completion, problem: None, params: Params) -> None:
    """Null for every row, as `bad_reference`. `auto` gives it to the rows that it cannot score."""


class KindRouter(Recipe):
    def __init__(self, path: Sequence[str], by_kind: Mapping[str, Recipe], default: Recipe | None) -> None:
        """`path` holds the keys of the routes that lead here."""
        refuse_unknown(f'routes by "{BY_KIND}"', "kind", by_kind, sorted(set(RowKind) - {RowKind.UNSCORABLE}))
        self._by_kind = {kind: route for kind, route in by_kind.items() if isinstance(route, Route)}
        if default or len(self._by_kind) < len(by_kind):
            raise BadRequestError(
                f'Routes by "{BY_KIND}" take a list of rewards for each kind, and no default.'
            )
        refusal = Entry(_UNSCORABLE, registered_rewards()[_UNSCORABLE], 1.0, Params(), None)
        self._by_label: dict[str, Entry] = {}
        for entry in (*(entry for route in self._by_kind.values() for entry in route.entries), refusal):
            self._by_label.setdefault(entry.label, entry)
        self._unscorable = Route("/".join([*path, _UNSCORABLE]), [refusal])
        self._several = Route("/".join([*path, SEVERAL_ROUTE]), list(self._by_label.values()))
        # To find that code cannot run may take a process, so it is asked once.
        self._why_unavailable = cache(why_unavailable)
        for route in self.routes:
            route.says_kind = route.is_optional = True

    @property
    def routes(self) -> Sequence[Route]:
        return [*self._by_kind.values(), self._several, self._unscorable]

    @property
    def columns(self) -> Sequence[str]:
        return TASK_COLUMNS

    def route_of(self, columns: Mapping[str, Any]) -> Routing:
        routings = [self._routing_of(task) for task in tasks_of(columns)]
        if len(routings) == 1:
            return routings[0]
        by_label: dict[str, Mapping[str, Any]] = {}
        for route, own_columns in routings:
            for entry in route.entries:
                label = entry.label
                if (label in by_label and label != _UNSCORABLE) or entry != self._by_label[label]:
                    return self._refusal(f"The row lists two domains that both need {label}.")
                by_label[label] = (own_columns or {})[label]
        return Routing(self._several, by_label)

    def _routing_of(self, task: RowTask) -> Routing:
        route = self._by_kind.get(task.kind)
        if route is None:
            return self._refusal(f"By {task.evidence}, the row has no reward here.")
        for entry in route.entries:
            if cause := self._why_unavailable(entry.reward):
                return self._refusal(f"By {task.evidence}, the row needs {entry.reward.name}. {cause}")
        return Routing(route, dict.fromkeys(route.labels, task.columns))

    def _refusal(self, cause: str) -> Routing:
        return Routing(self._unscorable, {_UNSCORABLE: {_CAUSE: cause}})


ROUTERS[BY_KIND] = KindRouter
