"""Parts of the number line, whether written as intervals, inequalities or unions."""

from itertools import permutations
from typing import NamedTuple

from reward_service.rewards.math.limits import budget
from reward_service.rewards.math.parse.arithmetic import is_less
from reward_service.rewards.math.parse.values import (
    INFINITY,
    MINUS_INFINITY,
    Bracketed,
    Listing,
    Punctured,
    Quantity,
    Relation,
    Union,
    Value,
    interval,
)

FLIPPED = {"<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le", r"\ne": r"\ne"}
_OPENS = {"<": "(", r"\le": "["}
_CLOSES = {"<": ")", r"\le": "]"}


class Region(NamedTuple):
    # Intervals; a single point is [a, a].
    pieces: tuple[Bracketed, ...]
    variables: frozenset[str] = frozenset()


def describes_region(value: Value) -> bool:
    """Return whether the notation can only mean a region. `(1, 2)` alone may be a point."""
    if isinstance(value, Listing):
        return any(map(describes_region, value.items))
    return isinstance(value, Union | Punctured) or (isinstance(value, Relation) and not value.is_equation)


def region(value: Value) -> Region | None:
    """Return the part of the number line that the value can be read as, or None."""
    match value:
        case Bracketed((low, high), "()" | "[]" | "(]" | "[)" as brackets):
            return Region((interval(low, high, brackets),))
        case Listing(items, in_braces=True) if all(isinstance(item, Quantity) for item in items):
            return Region(tuple(interval(item, item, "[]") for item in items))
        case Union(items) | Listing(items, joined_by_or=True):
            return _united(items)
        case Punctured((whole, *points)):
            return _punctured(region(whole), points)
        case Listing(items) if any(map(_is_exclusion, items)):
            return _with_exclusions(items)
        case Listing(items):
            return (united := _united(items)) and _overlap(united)
        case Relation((_, Quantity() as point), ("=",), name=str(name)):
            return Region((interval(point, point, "[]"),), frozenset({name}))
        case Relation((_, content), ("=" | r"\in",), name=str()):
            return region(content)
        case Relation() if not value.is_equation:
            return _inequality(value)
    return None


def _united(items: tuple[Value, ...]) -> Region | None:
    regions = [found for item in items if (found := region(item))]
    variables = frozenset[str]().union(*(each.variables for each in regions))
    if len(regions) < len(items) or len(variables) > 1:
        return None
    return Region(_joined([piece for each in regions for piece in each.pieces]), variables)


def _joined(pieces: list[Bracketed]) -> tuple[Bracketed, ...]:
    """Return the intervals with those that touch made one. Those that overlap may be two guesses."""
    for first, second in permutations(pieces, 2):
        if first.items[1] == second.items[0] and first.brackets[1] + second.brackets[0] in ("](", ")[", "]["):
            budget.check()
            rest = [piece for piece in pieces if piece is not first and piece is not second]
            return _joined(
                [interval(first.items[0], second.items[1], first.brackets[0] + second.brackets[1]), *rest]
            )
    return tuple(pieces)


def _is_exclusion(value: Value) -> bool:
    return isinstance(value, Relation) and value.operators == (r"\ne",)


def _with_exclusions(items: tuple[Value, ...]) -> Region | None:
    """Return the region of `x > 0 and x != 1`, or of `x != 1, 2`."""
    first = next(at for at, item in enumerate(items) if _is_exclusion(item))
    whole, points = region(Listing(items[:first]) if first else items[0]), []
    for item in items[first or 1 :]:
        if isinstance(item, Relation) and _is_exclusion(item):
            if not whole or not whole.variables <= {_variable(item.items[0])}:
                return None
            item = item.items[1]
        points.append(item)
    return _punctured(whole, points)


def _punctured(whole: Region | None, points: list[Value]) -> Region | None:
    """Return the region without the points, or None unless each point lies inside an interval."""
    if whole is None:
        return None
    pieces = list(whole.pieces)
    for point in points:
        around = next(
            (p for p in pieces if is_below(p.items[0], point) and is_below(point, p.items[1])), None
        )
        if around is None:
            return None
        (low, high), (opening, closing) = around.items, (around.brackets[0], around.brackets[1])
        pieces.remove(around)
        pieces += [interval(low, point, opening + ")"), interval(point, high, "(" + closing)]
    return Region(tuple(pieces), whole.variables)


def is_below(low: Value, high: Value) -> bool:
    budget.check()
    if low == MINUS_INFINITY or high == INFINITY:
        return low != high
    ends = [end.formula.real_value() for end in (low, high) if isinstance(end, Quantity)]
    return len(ends) == 2 and ends[0] is not None and ends[1] is not None and is_less(ends[0], ends[1])


def _overlap(united: Region) -> Region:
    """Return one interval for `x > 1 and x < 3`, but two for `x < 1, x > 3`."""
    above = [piece for piece in united.pieces if piece.items[1] == INFINITY]
    below = [piece for piece in united.pieces if piece.items[0] == MINUS_INFINITY]
    if (len(above), len(below), len(united.pieces)) == (1, 1, 2):
        low, high = above[0].items[0], below[0].items[1]
        if is_below(low, high):
            return Region(
                (interval(low, high, above[0].brackets[0] + below[0].brackets[1]),), united.variables
            )
    return united


def _variable(value: Value) -> str | None:
    return value.formula.tree if isinstance(value, Quantity) and isinstance(value.formula.tree, str) else None


def _inequality(relation: Relation) -> Region | None:
    sides, operators = relation.items, relation.operators
    if not FLIPPED.keys() >= set(operators):
        return None
    if operators[0] in (">", r"\ge") if len(sides) > 2 else not _variable(sides[0]):
        sides, operators = sides[::-1], tuple(FLIPPED[operator] for operator in reversed(operators))
    if not (variable := _variable(sides[len(sides) > 2])):
        return None
    match sides, operators:
        case (low, _, high), (left, right) if left in _OPENS and right in _CLOSES:
            pieces = [interval(low, high, _OPENS[left] + _CLOSES[right])]
        case (_, end), (r"\ne",):
            pieces = [interval(MINUS_INFINITY, end, "()"), interval(end, INFINITY, "()")]
        case (_, end), (operator,) if operator in _CLOSES:
            pieces = [interval(MINUS_INFINITY, end, "(" + _CLOSES[operator])]
        case (_, end), (operator,):
            pieces = [interval(end, INFINITY, _OPENS[FLIPPED[operator]] + ")")]
        case _:
            return None
    return Region(tuple(pieces), frozenset({variable}))
