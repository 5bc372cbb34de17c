"""Step 3 of 3: put the cells in request order, add up totals, and write the response."""

import json
import pickle
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from reward_service.core.contract import NotInstalled, Score
from reward_service.core.errors import BadRequestError
from reward_service.core.reasons import FAULTS, Reason
from reward_service.core.recipes import Entry, Recipe, Route
from reward_service.core.schema import ScoreResponse
from reward_service.engine.execute import CachedVerdict, brief_details
from reward_service.engine.plan import CellMap, RequestOptions
from reward_service.engine.request import load_recipe
from reward_service.engine.spool import Span, Spool
from reward_service.engine.summary import Summary

_NULLS_ITS_GROUP = FAULTS | {Reason.BAD_REFERENCE}
_encode = json.JSONEncoder(separators=(",", ":")).encode


class RewardCounts(NamedTuple):
    reward: str
    reasons: Mapping[str, int]
    score_sum: float


class Assembled(NamedTuple):
    responses: list[bytes]
    counts: list[RewardCounts]
    by_route: Mapping[str, Summary]


class _Column(NamedTuple):
    """One label, for every row."""

    values: list[float | None]
    reasons: list[Any]
    details: list[Any]


class _Table:
    """A request's results, by label and row."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self.columns = {label: _Column([], [], []) for label in recipe.labels}
        self.lengths: list[int] = []
        # Each group's rows, and its route.
        self.groups: list[tuple[range, Route]] = []
        self.rows_by_route: dict[Route, list[int]] = {}

    def extend(self, layout: CellMap, filled: Sequence[bytes], known: Mapping[bytes, CachedVerdict]) -> None:
        """Add the rows of one slice of the body."""
        bounds = pairwise(accumulate(layout.group_sizes, initial=len(self.lengths)))
        for (start, stop), number in zip(bounds, layout.group_routes, strict=True):
            route = self._recipe.routes[number]
            self.groups.append((range(start, stop), route))
            self.rows_by_route.setdefault(route, []).extend(range(start, stop))
        self.lengths += layout.lengths
        width = len(self.columns)
        values, reasons, details = _cells(layout, width, filled, known)
        for position, column in enumerate(self.columns.values()):
            column.values.extend(values[position::width])
            column.reasons.extend(reasons[position::width])
            column.details.extend(details[position::width])

    def refuse_unless_a_row_can_run(self, rows: slice) -> None:
        """Raise BadRequestError if every row needs something that is not installed: no step could teach."""
        causes: dict[str, None] = {}
        for row in zip(*(column.details[rows] for column in self.columns.values()), strict=True):
            lacking = [details["error"] for details in row if isinstance(details, NotInstalled)]
            if not lacking:
                return
            causes |= dict.fromkeys(lacking)
        if causes:
            raise BadRequestError(" ".join(causes))

    def compare(self) -> None:
        """Run each reward's last pass, over the rows of all routes that have it under the same label."""
        peers: dict[tuple[str, str, str], tuple[Entry, set[Route]]] = {}
        for route in self.rows_by_route:
            for entry in route.entries:
                if entry.reward.compare:
                    key = entry.label, entry.reward.name, entry.params_key
                    peers.setdefault(key, (entry, set()))[1].add(route)
        for entry, routes in peers.values():
            assert entry.reward.compare
            groups = [rows for rows, route in self.groups if route in routes]
            rows = [row for group in groups for row in group]
            values, reasons, details = self.columns[entry.label]
            scores = [Score(values[row], reasons[row], details[row]) for row in rows]
            lengths = [self.lengths[row] for row in rows]
            compared = entry.reward.compare(scores, lengths, list(map(len, groups)), entry.params)
            for row, score in zip(rows, compared, strict=True):
                values[row] = score.value

    def weights(self) -> dict[str, list[float]]:
        """Return what each score counts for in its row's total: 0 off its route, or behind a closed gate."""
        weights = {label: [0.0] * len(self.lengths) for label in self.columns}
        for route, rows in self.rows_by_route.items():
            for entry in route.entries:
                gate, own = entry.only_if and self.columns[entry.only_if].reasons, weights[entry.label]
                for row in [row for row in rows if gate[row] == Reason.CORRECT] if gate else rows:
                    own[row] = entry.weight
        return weights

    def totals(self, weights: Mapping[str, list[float]]) -> list[float | None]:
        """Return the weighted sums. One is null on any null but `not_applicable`, or if nothing graded it."""
        totals: list[float | None] = [None] * len(self.lengths)
        for route, rows in self.rows_by_route.items():
            for grader in [entry for entry in route.entries if entry.reward.correctness] or route.entries:
                values = self.columns[grader.label].values
                for row in rows:
                    if values[row] is not None:
                        totals[row] = 0.0
            for entry in route.entries:
                (values, reasons, _), own_weights = self.columns[entry.label], weights[entry.label]
                for row in rows:
                    total, value = totals[row], values[row]
                    if total is not None and value is not None:
                        totals[row] = total + own_weights[row] * value
                    elif reasons[row] != Reason.NOT_APPLICABLE:
                        totals[row] = None
        self._null_faulted_groups(totals)
        return totals

    def _null_faulted_groups(self, totals: list[float | None]) -> None:
        """Make every total of a group null if a fault struck one of its rows.

        A null beats a low score, so a slow or harmful completion would otherwise gain.
        """
        faulty = [
            column.reasons
            for column in self.columns.values()
            if not _NULLS_ITS_GROUP.isdisjoint(column.reasons)
        ]
        for rows, _ in self.groups if faulty else ():
            if any(reasons[row] in _NULLS_ITS_GROUP for reasons in faulty for row in rows):
                totals[rows.start : rows.stop] = [None] * len(rows)

    def summaries_by_route(self, totals: Sequence[float | None]) -> dict[str, Summary]:
        by_route = {route.name: Summary() for route in self.rows_by_route}
        for rows, route in self.groups:
            by_route[route.name].add_group(totals[rows.start : rows.stop])
        return by_route

    def counts(self) -> list[RewardCounts]:
        reasons: dict[str, Counter[str]] = {}
        sums: dict[str, float] = {}
        for route, rows in self.rows_by_route.items():
            for entry in route.entries:
                name, column = entry.reward.name, self.columns[entry.label]
                reasons.setdefault(name, Counter()).update(map(column.reasons.__getitem__, rows))
                sums[name] = sums.get(name, 0.0) + sum(filter(None, map(column.values.__getitem__, rows)))
        return [RewardCounts(name, reasons[name], sums[name]) for name in reasons]


def assemble(
    spool: Spool,
    options: RequestOptions,
    layouts: Sequence[Span],
    results: Sequence[Sequence[bytes]],
    known: Mapping[bytes, CachedVerdict],
    request_sizes: Sequence[int],
) -> Assembled:
    """Return a response for each of `request_sizes`, the groups of each request in a micro-batch.

    There is one layout, and one list of results, for each slice of the body.
    """
    table = _Table(load_recipe(spool.read(options.recipe)))
    for layout, filled in zip(layouts, results, strict=True):
        table.extend(pickle.loads(spool.read(layout)), filled, known)
    table.compare()
    weights = table.weights()
    totals = table.totals(weights)
    responses = [
        _encode(_response(table, table.groups[start:stop], totals, weights, options)).encode()
        for start, stop in pairwise(accumulate(request_sizes, initial=0))
    ]
    # Freeing the spool's pages takes time, which would otherwise be the front process's.
    spool.clear()
    return Assembled(responses, table.counts(), table.summaries_by_route(totals))


def _response(
    table: _Table,
    groups: Sequence[tuple[range, Route]],
    totals: list[float | None],
    weights: Mapping[str, list[float]],
    options: RequestOptions,
) -> ScoreResponse:
    own = slice(groups[0][0].start, groups[-1][0].stop) if groups else slice(0)
    table.refuse_unless_a_row_can_run(own)
    summary = Summary()
    for rows, _ in groups:
        summary.add_group(totals[rows.start : rows.stop])
    response: ScoreResponse = {
        "scores": {label: column.values[own] for label, column in table.columns.items()},
        "reasons": {label: column.reasons[own] for label, column in table.columns.items()},
        "total": totals[own],
        "summary": summary.as_dict(),
    }
    if options.details:
        response["details"] = {label: column.details[own] for label, column in table.columns.items()}
    if options.breakdown:
        response["routes"] = [route.name for rows, route in groups for _ in rows]
        response["weights"] = {label: column[own] for label, column in weights.items()}
    return response


def _cells(
    layout: CellMap, width: int, filled: Sequence[bytes], known: Mapping[bytes, CachedVerdict]
) -> _Column:
    """Return every cell of one slice, row after row."""
    size = width * len(layout.lengths)
    values: list[float | None] = [None] * size
    # Whatever nothing below fills in was not reached in time.
    reasons: list[str] = [Reason.DEADLINE] * size
    details: list[Any] = [None] * size
    for cell in layout.not_applicable:
        reasons[cell] = Reason.NOT_APPLICABLE
    for pickled in filled:
        for cell, value, reason, detail in pickle.loads(pickled):
            values[cell], reasons[cell], details[cell] = value, reason, detail
    for key in known.keys() & layout.cell_by_key.keys():
        cell = layout.cell_by_key[key]
        values[cell], reasons[cell], brief = known[key]
        details[cell] = brief_details(brief)
    for cell, source in layout.copies:
        values[cell], reasons[cell], details[cell] = values[source], reasons[source], details[source]
    return _Column(values, reasons, details)
