"""What `filter` keeps: the problems of the right difficulty, or each one's best right completions."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from reward_service.datasets.batches import ScoredGroup
from reward_service.datasets.columns import find_column
from reward_service.datasets.completions import GROUP_COLUMNS, TOKEN_COLUMNS, TRUNCATED_COLUMNS
from reward_service.datasets.layout import Row
from reward_service.datasets.records import folded
from reward_service.datasets.store import Store
from reward_service.datasets.tables import decode_cell

# The columns that list something of each completion, those that `score` and `compare` add among them.
_PER_COMPLETION = {
    *GROUP_COLUMNS, *TOKEN_COLUMNS, *TRUNCATED_COLUMNS,
    "total", "scores", "reasons", "details", "against", "score", "reward", "rewards", "labels",
}  # fmt: skip


class Selection:
    """Notes in the store which rows stay. With no bounds and no `best`, those of mixed groups."""

    def __init__(
        self,
        store: Store,
        graders: Sequence[str],
        lowest: float | None,
        highest: float | None,
        best: int | None,
    ) -> None:
        self._store, self._graders, self._best = store, graders, best
        self._only_mixed = lowest is None and highest is None and best is None
        self._lowest, self._highest = lowest or 0.0, 1.0 if highest is None else highest
        self.kept_problems = self.kept_completions = 0
        # The problems that were left out, by cause.
        self.dropped: Counter[str] = Counter()

    def add(self, scored: ScoredGroup) -> None:
        with_total = [index for index, total in enumerate(scored.total) if total is not None]
        is_right = scored.right(self._graders)
        right = [index for index in with_total if is_right[index]]
        if cause := self._cause_to_drop(len(right), len(with_total)):
            self.dropped[cause] += 1
            return
        group, kept = scored.group, list(range(len(scored.total)))
        if self._best:
            # One that was cut off would teach a model not to stop.
            whole = [index for index in right if not group.completions[index].truncated]
            kept = sorted(sorted(whole, key=lambda index: -(scored.total[index] or 0))[: self._best])
        if not kept:
            self.dropped["with no right completion that ended" if right else "with no right completion"] += 1
            return
        self.kept_problems += 1
        self.kept_completions += len(kept)
        if group.rows[0].is_group:
            self._store.annotate(group.ids[0], kept)
        else:
            for index in kept:
                self._store.annotate(group.ids[index], [0])

    def records(self, completion_column: str | None) -> Iterator[dict[str, Any]]:
        for row, kept in self._store.annotated_rows():
            yield row.record if len(kept) == len(row.completions) else _cut(row, kept, completion_column)

    def _cause_to_drop(self, right: int, scored: int) -> str | None:
        if not scored:
            return "with no total"
        if right / scored < self._lowest or (self._only_mixed and not right):
            return "too hard"
        if right / scored > self._highest or (self._only_mixed and right == scored):
            return "too easy"
        return None


def _stem(name: str) -> str:
    """Return `scores` for `new_scores.accuracy`."""
    return folded(name).partition(".")[0].replace("new_", "")


def _cut(row: Row, kept: Collection[int], completion_column: str | None) -> dict[str, Any]:
    """Return a group's record with only these completions, in each list that has an item for every one."""
    named = find_column(row.record, (completion_column,) if completion_column else GROUP_COLUMNS)[1]

    def cut(value: Any, is_known: bool) -> Any:
        decoded = decode_cell(value) if isinstance(value, str) else value
        if isinstance(decoded, dict):
            inner = {key: cut(item, is_known or item == named) for key, item in decoded.items()}
            return value if inner == decoded else inner
        if not isinstance(decoded, list) or len(decoded) != len(row.completions):
            return value
        # Other lists, such as four options beside four completions, are as long only by chance.
        if is_known or all(isinstance(item, bool | float | None) for item in decoded):
            return [decoded[index] for index in kept]
        return value

    read = set(map(_stem, row.columns))
    return {
        name: value
        if _stem(name) in read and value is not named
        else cut(value, value is named or _stem(name) in _PER_COMPLETION)
        for name, value in row.record.items()
    }
