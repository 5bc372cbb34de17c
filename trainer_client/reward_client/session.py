"""What a client does, free of I/O: it learns a recipe, sends a batch, and sends again what we failed on."""

import gzip
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from reward_client.batches import TRAINER_LABEL, BodyDraft, Columns, drafts, groups_to_send
from reward_client.body import Body
from reward_client.encoding import encode
from reward_client.endpoint import Endpoint
from reward_client.errors import HashMissError, RejectedError
from reward_client.exchange import HttpCall, Steps, exchange
from reward_client.recipe import RemoteRecipe, Rewards
from reward_client.result import ScoreResult, faults, row_lists, rows_of, summarize

# The server answers by its own deadline; this covers the way there and back.
DEADLINE_MARGIN_SECONDS = 60.0
GZIP_FROM_BYTES = 256 << 10
MAX_HELD_HASHES = 100_000
MAX_RECIPES = 256
_SHOWN_COLUMNS = 12
_JSON = {"Content-Type": "application/json"}


class Session:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._catalog: dict[str, Any] | None = None
        self._recipes: dict[str, RemoteRecipe] = {}
        # The hashes of the columns that the server was sent. A wrong entry costs one more request.
        self._held: set[str] = set()

    def catalog(self) -> Steps[dict[str, Any]]:
        """Return the server's rewards, recipes and limits."""
        if self._catalog is None:
            self._catalog = yield from exchange(self.endpoint, HttpCall("GET", "/rewards"), "recipes")
        return self._catalog

    def describe(self, rewards: Rewards) -> Steps[RemoteRecipe]:
        """Return the recipe as the server reads it. Raises RejectedError if the server cannot score it."""
        body = encode({"rewards": rewards})
        if (recipe := self._recipes.get(body)) is None:
            catalog = yield from self.catalog()
            call = HttpCall("POST", "/rewards", Body(body.encode()), _JSON)
            recipe = RemoteRecipe.of((yield from exchange(self.endpoint, call, "labels")), catalog)
            if len(self._recipes) >= MAX_RECIPES:
                self._recipes.clear()
            self._recipes[body] = recipe
        return recipe

    def score(self, groups: Iterable[Columns], rewards: Rewards, **options: Any) -> Steps[ScoreResult]:
        recipe = yield from self.describe(rewards)
        given, options = list(groups), {name: value for name, value in options.items() if value}
        sent = groups_to_send(given, recipe)
        try:
            result = yield from self._score_once(sent, recipe, options)
        except RejectedError as error:
            raise _with_unread_columns(error, given, recipe) from None
        return (yield from self._resubmit(result, sent, recipe, options))

    def _resubmit(
        self,
        result: ScoreResult,
        groups: Sequence[dict[str, Any]],
        recipe: RemoteRecipe,
        options: Mapping[str, Any],
    ) -> Steps[ScoreResult]:
        """Send the groups that a fault of the service struck again, for as long as each try leaves fewer."""
        faults_before = math.inf
        while 0 < len(failed := faults(result)) < faults_before:
            faults_before, failed_rows = len(failed), {row for row, _ in failed}
            again = [
                (group, rows)
                for group, rows in zip(groups, rows_of(groups), strict=True)
                if recipe.whole_request or not failed_rows.isdisjoint(rows)
            ]
            newer = yield from self._score_once([group for group, _ in again], recipe, options)
            # A whole batch that fared worse would cost groups that had their totals.
            if recipe.whole_request and len(faults(newer)) > len(failed):
                break
            for old, new in zip(row_lists(result), row_lists(newer), strict=True):
                for row, value in zip((row for _, rows in again for row in rows), new, strict=True):
                    old[row] = value
            _summarize_anew(result, groups)
        return result

    def _score_once(
        self, groups: Sequence[dict[str, Any]], recipe: RemoteRecipe, options: Mapping[str, Any]
    ) -> Steps[ScoreResult]:
        parts = []
        for draft in drafts(groups, recipe, options):
            parts.append(ScoreResult.of((yield from self._post(draft, recipe))))
        result, *others = parts
        for other in others:
            for whole, part in zip(row_lists(result), row_lists(other), strict=True):
                whole += part
        if others:
            _summarize_anew(result, groups)
        return result

    def _post(self, draft: BodyDraft, recipe: RemoteRecipe) -> Steps[dict[str, Any]]:
        try:
            response = yield from self._send(draft.body(self._held), recipe)
        except HashMissError:
            # With every value, since the next replica may lack others.
            response = yield from self._send(draft.body(held=()), recipe)
        if len(self._held) >= MAX_HELD_HASHES:
            self._held.clear()
        self._held |= draft.hashes
        return response

    def _send(self, body: Body, recipe: RemoteRecipe) -> Steps[dict[str, Any]]:
        headers = _JSON
        if not self.endpoint.loopback and len(body) >= GZIP_FROM_BYTES:
            body = Body(gzip.compress(bytes(body), compresslevel=1))
            headers = {**_JSON, "Content-Encoding": "gzip"}
        call = HttpCall("POST", "/score", body, headers, recipe.deadline_seconds + DEADLINE_MARGIN_SECONDS)
        return exchange(self.endpoint, call, "total")


def _summarize_anew(result: ScoreResult, groups: Sequence[Columns]) -> None:
    result.summary = summarize([result.total[rows.start : rows.stop] for rows in rows_of(groups)])


def _with_unread_columns(error: RejectedError, groups: Sequence[Columns], recipe: RemoteRecipe) -> Exception:
    """Return a refusal for want of a column with the names of those not sent, as one may be misnamed."""
    read = {*recipe.top_level_columns, TRAINER_LABEL, "prefill", "completions"}
    unread = [str(name) for name in groups[0] if name not in read] if groups else []
    if not unread or "column" not in str(error):
        return error
    return RejectedError(
        f"{error} The batch also has {', '.join(unread[:_SHOWN_COLUMNS])}, which no reward reads."
    )
