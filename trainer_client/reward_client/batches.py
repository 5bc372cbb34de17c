"""From groups to the bodies of `POST /score`: only the columns that are read, within the server's limits."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple

from reward_client.body import Body
from reward_client.encoding import MAPPINGS, encode
from reward_client.errors import RejectedError
from reward_client.recipe import RemoteRecipe

Columns = Mapping[str, Any]

# The column for the one value that verl passes of a dataset row. The server tells what it stands for.
TRAINER_LABEL = "trainer_label"
# A column of this size travels once, and then as its hash.
HASHED_FROM_BYTES = 16 << 10

_ABSENT = object()
_NEVER_LARGE = (type(None), bool, int, float, object)
_CLOSING = "]}"


@dataclass(frozen=True)
class LargeColumn:
    hash: str
    json: bytes

    def pieces(self, with_value: bool) -> list[bytes]:
        opening = f'{{"$hash":"{self.hash}"'.encode()
        return [opening, b',"$value":', self.json, b"}"] if with_value else [opening, b"}"]


class BodyDraft(NamedTuple):
    """A request's JSON, with its large columns not yet written."""

    pieces: list[str | LargeColumn]

    @property
    def hashes(self) -> set[str]:
        return {piece.hash for piece in self.pieces if isinstance(piece, LargeColumn)}

    def body(self, held: Container[str]) -> Body:
        """Return the body for a server that holds the columns with these hashes."""
        texts: list[bytes] = []
        written: set[str] = set()
        for piece in self.pieces:
            if isinstance(piece, str):
                texts.append(piece.encode())
            else:
                texts += piece.pieces(with_value=piece.hash not in held and piece.hash not in written)
                written.add(piece.hash)
        return Body(*texts)


def groups_to_send(groups: Sequence[Columns], recipe: RemoteRecipe) -> list[dict[str, Any]]:
    """Return the groups with only the columns that the recipe reads, each large one as a `LargeColumn`."""
    for index, group in enumerate(groups):
        if not isinstance(group, MAPPINGS) or not hasattr(group.get("completions"), "__len__"):
            raise RejectedError(f'groups[{index}] must be a dict of columns with a list "completions".')
    keys = set().union(*groups)
    sent: list[dict[str, Any]] = [{} for _ in groups]
    for column in (*recipe.columns, TRAINER_LABEL, "prefill", "completions"):
        if column not in keys and column.partition(".")[0] not in keys:
            continue
        values = [_value(group, column) for group in groups]
        if all(value is _ABSENT for value in values):
            continue
        if column not in ("prefill", "completions"):
            values = _with_large_ones_hashed(values)
        # The server refuses a request in which no group has a column's key, so every part shows them all.
        for group, value in zip(sent, values, strict=True):
            if value is not _ABSENT or column != TRAINER_LABEL:
                group[column] = None if value is _ABSENT else value
    return sent


def drafts(
    groups: Sequence[dict[str, Any]], recipe: RemoteRecipe, options: Mapping[str, Any]
) -> Iterator[BodyDraft]:
    """Yield at least one body. A group is never split, so the server refuses one that is too large alone."""
    opening = encode({"rewards": recipe.rewards, **options}).removesuffix("}") + ',"groups":['
    room = recipe.max_body_bytes - len(opening) - len(_CLOSING)
    is_plain = not any(LargeColumn in map(type, group.values()) for group in groups)
    # Nearly every batch fits, and one call of the encoder costs less than one for each group.
    if is_plain and sum(len(group["completions"]) for group in groups) <= recipe.max_completions:
        whole = encode(groups)[1:-1]
        if len(whole) <= room:
            yield BodyDraft([opening, whole, _CLOSING])
            return
    part: list[str | LargeColumn] = []
    part_bytes = part_rows = 0
    for group in groups:
        pieces, rows = _pieces(group), len(group["completions"])
        size = sum(
            len(each) if isinstance(each, str) else sum(map(len, each.pieces(True))) for each in pieces
        )
        is_full = part_bytes + size > room or part_rows + rows > recipe.max_completions
        if part and is_full and not recipe.whole_request:
            yield BodyDraft([opening, *part[1:], _CLOSING])
            part, part_bytes, part_rows = [], 0, 0
        part += [",", *pieces]
        part_bytes, part_rows = part_bytes + size + 1, part_rows + rows
    yield BodyDraft([opening, *part[1:], _CLOSING])


def _pieces(group: Mapping[str, Any]) -> list[str | LargeColumn]:
    large = {column: value for column, value in group.items() if isinstance(value, LargeColumn)}
    small = encode({column: value for column, value in group.items() if column not in large})
    pieces: list[str | LargeColumn] = [small.removesuffix("}")]
    for column, value in large.items():
        pieces += [f",{encode(column)}:", value]
    return [*pieces, "}"]


def _with_large_ones_hashed(values: list[Any]) -> list[Any]:
    # By identity, since groups often share one object.
    large: dict[int, LargeColumn] = {}
    for value in values:
        is_short = type(value) in _NEVER_LARGE or (isinstance(value, str) and len(value) < HASHED_FROM_BYTES)
        if not is_short and id(value) not in large and len(text := encode(value)) >= HASHED_FROM_BYTES:
            json = text.encode()
            large[id(value)] = LargeColumn(sha256(json).hexdigest(), json)
    return [large.get(id(value), value) for value in values] if large else values


def _value(row: Any, column: str) -> Any:
    """Return the column's value, or `_ABSENT`. Dots reach into nested objects."""
    if not isinstance(row, MAPPINGS):
        return _ABSENT
    if column in row:
        return row[column]
    head, dot, rest = column.partition(".")
    if dot and head in row:
        return None if row[head] is None else _value(row[head], rest)
    return _ABSENT
