"""Scores labelled cases through HTTP: how often the scores differ from the labels, and how long they take."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from loadtest.generated.rollouts import Case
from loadtest.harness import Server
from loadtest.light_client import connected, post
from loadtest.measure import report, timed

GROUPS_PER_REQUEST = 64
ROUNDS = 5
UNLABELLED = "?"


class Verdict(NamedTuple):
    label: float | None
    score: float | None

    @property
    def agrees(self) -> bool:
        if self.label is None or self.score is None:
            return self.label is self.score
        return abs(self.label - self.score) < 1e-6


def requests_for(rewards: object, groups: Sequence[Any]) -> list[bytes]:
    starts = range(0, len(groups), GROUPS_PER_REQUEST)
    return [
        post("/score", {"rewards": rewards, "groups": groups[at : at + GROUPS_PER_REQUEST]}) for at in starts
    ]


def totals(server: Server, rewards: object, groups: Sequence[Any]) -> list[float | None]:
    with connected(server.url) as send:
        return [total for response in send(requests_for(rewards, groups)) for total in response["total"]]


def verdicts(server: Server, cases: list[Case]) -> Iterator[Verdict]:
    """Yield one for each labelled completion. A case names one `reward`, or a recipe as `rewards`."""
    by_rewards: dict[str, list[Case]] = {}
    for case in cases:
        by_rewards.setdefault(json.dumps(case.get("rewards") or [case["reward"]]), []).append(case)
    for rewards, alike in by_rewards.items():
        scores = totals(server, json.loads(rewards), [case["group"] for case in alike])
        labels = (label for case in alike for label in case["expect"])
        yield from (Verdict(*pair) for pair in zip(labels, scores, strict=True) if pair[0] != UNLABELLED)


def report_verdicts(name: str, found: Iterable[Verdict]) -> None:
    everything = list(found)
    differing = [verdict for verdict in everything if not verdict.agrees]
    nulls = sum(verdict.score is None for verdict in differing)
    high = sum(None not in verdict and verdict.score > verdict.label for verdict in differing)
    share = 1 - len(differing) / len(everything)
    note = f"of {len(everything):,}; {high} of them too high; {nulls} more null; {share:.2%} agree"
    report(f"{name}: wrong verdicts", len(differing) - nulls, note=note)


def best_seconds(server: Server, reward: str, groups: Sequence[Any]) -> float:
    """Return the best time of a few rounds. Each changes the columns, so that no row was prepared before."""

    def renewed(group: Any, number: int) -> Any:
        column = "reward_model" if "reward_model" in group else "metadata"
        return group | {column: group.get(column, {}) | {"round": number}}

    rounds = (
        requests_for([reward], [renewed(group, number) for group in groups]) for number in range(ROUNDS)
    )
    with connected(server.url) as send:
        return min(timed(partial(send, requests)) for requests in rounds)
