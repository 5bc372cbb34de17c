"""What the server says of a recipe (`POST /rewards`) and of itself (`GET /rewards`)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reward_client.reasoning import ReasoningMarks
from reward_client.result import ScoreResult

# A recipe's name, a list of rewards, or routes.
Rewards = str | Sequence[str | Mapping[str, Any]] | Mapping[str, Any]

DEFAULT_RECIPE = "math"


@dataclass(frozen=True)
class RemoteRecipe:
    # The `rewards` field to send.
    rewards: Any
    labels: list[str]
    # By route and label, each entry in full. A plain list is the one route "".
    routes: dict[str, dict[str, dict[str, Any]]]
    columns: list[str]
    needs: list[str]
    # Whether a reward ranks a request's completions against each other, so that a batch cannot be split.
    whole_request: bool
    max_body_bytes: int
    max_completions: int
    deadline_seconds: float
    marks: ReasoningMarks

    @classmethod
    def of(cls, description: Mapping[str, Any], catalog: Mapping[str, Any]) -> "RemoteRecipe":
        limits = catalog["limits"]
        return cls(
            rewards=description["rewards"],
            labels=description["labels"],
            routes={
                route: {entry["label"]: entry for entry in entries}
                for route, entries in description["routes"].items()
            },
            columns=description["columns"],
            needs=description["needs"],
            whole_request=description["whole_request"],
            max_body_bytes=limits["body_bytes"],
            max_completions=limits["completions"],
            deadline_seconds=limits["deadline_seconds"],
            marks=ReasoningMarks(catalog["reasoning_marks"]),
        )

    @property
    def is_routed(self) -> bool:
        return "" not in self.routes

    @property
    def top_level_columns(self) -> set[str]:
        """The keys of a row that hold its columns: `a` as well as `a.b`."""
        return {name for column in self.columns for name in (column, column.partition(".")[0])}

    def entries(self, label: str) -> list[dict[str, Any]]:
        """Return the label's entry in each route that has one."""
        return [entries[label] for entries in self.routes.values() if label in entries]

    def correctness_labels(self, route: str) -> list[str]:
        return [label for label, entry in self.routes[route].items() if entry["correctness"]]

    def earned(self, result: ScoreResult, label: str, *, weighted: bool) -> list[float | None]:
        """Return a label's scores in a result with `breakdown`. One whose `only_if` is not met is 0."""
        assert result.weights is not None
        assert result.routes is not None
        weights = result.weights[label]
        if not weighted:
            gates = (self.routes[route].get(label, {}).get("only_if") for route in result.routes)
            weights = [
                float(gate is None or result.reasons[gate][row] == "correct")
                for row, gate in enumerate(gates)
            ]
        rows = zip(result.total, result.scores[label], weights, strict=True)
        return [None if total is None or score is None else weight * score for total, score, weight in rows]
