"""Whether an answer equals the gold, shape by shape."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise, starmap
from math import gcd
from typing import Any

from reward_service.rewards.math.equal.coordinates import components
from reward_service.rewards.math.equal.formulas import same, scale_between
from reward_service.rewards.math.equal.names import canonical, may_ask_for, may_be_the_same, names_a_value
from reward_service.rewards.math.equal.quantities import added_up, equal_quantities, one_restates_other
from reward_service.rewards.math.equal.regions import FLIPPED, describes_region, is_below, region
from reward_service.rewards.math.equal.times_and_ratios import in_proportion, is_ratio, same_time
from reward_service.rewards.math.limits import budget
from reward_service.rewards.math.parse.formula import formula
from reward_service.rewards.math.parse.qualifiers import renamed
from reward_service.rewards.math.parse.values import (
    OTHERWISE,
    Bracketed,
    Choice,
    Listing,
    Matrix,
    Piecewise,
    Quantity,
    Relation,
    Text,
    Union,
    Value,
    is_constant,
    result_of,
)

_AXES = ({"x", "y"}, {"x", "y", "z"})
_TWO_ROOTS = {"x_{1}", "x_{2}"}
_OPPOSITES = {"<": r"\ge", ">": r"\le", r"\le": ">", r"\ge": "<", "=": r"\ne", r"\ne": "="}
_OTHER_PARITY = {"even": "odd", "odd": "even"}
_FUNCTION_OF = re.compile(r"[a-zA-Z]'*\(([a-z])\)")


def equal(gold: Value, answer: Value) -> bool:
    """Return whether the answer is the gold, in any notation. Raises TooExpensiveError at a limit."""
    if gold == answer:
        return True
    budget.spend(1)
    gold, answer = _as_one_measure(gold), _as_one_measure(answer)
    if isinstance(gold, Quantity) and isinstance(answer, Quantity):
        return equal_quantities(gold, answer)
    if isinstance(gold, Choice) or isinstance(answer, Choice):
        return _equal_choices(gold, answer)
    if (is_ratio(gold) or is_ratio(answer)) and in_proportion(gold, answer):
        return True
    if describes_region(gold) or describes_region(answer):
        ours, theirs = region(gold), region(answer)
        if ours and theirs and len(ours.variables | theirs.variables) <= 1:
            return in_any_order(ours.pieces, theirs.pieces) or _says_twice(answer, gold)
    return _equal_alike(gold, answer) if type(gold) is type(answer) else _equal_unlike(gold, answer)


def _as_one_measure(value: Value) -> Value:
    if isinstance(value, Listing) and value.may_add_up:
        large, small = value.items
        if isinstance(large, Quantity) and isinstance(small, Quantity):
            return added_up(large, small) or value
    return value


def _equal_alike(gold: Value, answer: Value) -> bool:
    match gold, answer:
        case Relation(), Relation():
            return _equal_relations(gold, answer)
        case Listing(), Listing():
            return _equal_listings(gold, answer)
        case Union(wanted), Union(given):
            return in_any_order(wanted, given)
        case Piecewise(), Piecewise():
            return _equal_piecewise(gold, answer)
        case Bracketed(), Bracketed():
            # Past two entries it is no interval, and the kind of bracket is a matter of taste.
            fits = gold.brackets == answer.brackets or (
                len(gold.items) > 2 and bool(_coordinates(gold)) and not is_ratio(answer)
            )
            return fits and _in_order(gold.items, answer.items)
        case Matrix(), Matrix():
            return gold.columns == answer.columns and _in_order(gold.items, answer.items)
        case Text(), Text():
            return same_time(gold, answer)
    return False


def _equal_unlike(gold: Value, answer: Value) -> bool:
    if isinstance(answer, Relation):
        # Three or more values that were to be put in order.
        if isinstance(gold, Listing) and len(gold.items) > 2 and set(answer.operators) in ({"<"}, {">"}):
            # The list does not tell which way it runs, so the chain has to be true.
            rising = answer.items if "<" in answer.operators else answer.items[::-1]
            return _in_order(gold.items, answer.items) and all(starmap(is_below, pairwise(rising)))
        states_value = names_a_value(answer) or may_ask_for(answer) or _is_identity(answer)
        return states_value and any(equal(gold, value) for value in _results(answer))
    if isinstance(gold, Relation) and (names_a_value(gold) or _is_identity(gold)):
        return any(equal(value, answer) for value in _results(gold))
    match gold, answer:
        case Text(), Quantity():
            return _spells(gold, answer)
        case Quantity(), Text():
            return _spells(answer, gold)
        case Listing((only,)), _:
            return equal(only, answer)
        case Listing((first, *others), joined_by_or=True), _:
            return equal(first, answer) and all(equal(first, other) for other in others)
        case Bracketed() | Matrix(), Quantity() if wanted := _coordinates(gold):
            return _in_order(wanted, components(answer, len(wanted)))
        case Quantity(), Bracketed() | Matrix() if given := _coordinates(answer):
            return _in_order(components(gold, len(given)), given)
        case Matrix(), Bracketed(given, "[]"):
            return _in_order(_coordinates(gold), given)
        case _, Listing((first, *others)) if not _coordinates(gold):
            if _builds_on_the_others(answer):
                return equal(gold, result_of(answer.items[-1]))
            return equal(gold, first) and all(
                equal(gold, other) or restates(first, other) for other in others
            )
    return bool(_coordinates(gold)) and _in_order(_coordinates(gold), _coordinates(answer))


def _equal_listings(gold: Listing, answer: Listing) -> bool:
    if all(isinstance(item, Text) and item.is_words for item in gold.items) and not gold.in_braces:
        return _in_order(gold.items, answer.items)
    ours, theirs = _by_name(gold), _by_name(answer)
    if len(ours) == 1:
        return in_any_order(gold.items, answer.items)
    if ours.keys() == _TWO_ROOTS and (theirs.keys() == _TWO_ROOTS or theirs.keys() <= {"x", ""}):
        return in_any_order([*map(result_of, gold.items)], [*map(result_of, answer.items)])
    if ours.keys() == theirs.keys():
        return all(in_any_order(ours[name], theirs[name]) for name in ours)
    # Under other names, or none, each value must stand in the gold's place.
    is_named = len(theirs) == len(answer.items) and "" not in theirs
    return _in_order(gold.items, answer.items) or (
        is_named and in_any_order(gold.items, answer.items, _same_part)
    )


def _by_name(listing: Listing) -> dict[str, list[Value]]:
    """Return the values of each name. In `x = 1, 2`, the 2 belongs to x; before any name, to ""."""
    name = ""
    groups: dict[str, list[Value]] = {}
    for item in listing.items:
        if isinstance(item, Relation) and item.is_equation and item.name:
            name = canonical(item.name)
        groups.setdefault(name, []).append(item)
    return groups


def _same_part(gold: Value, answer: Value) -> bool:
    """Return whether they are equal, and named alike but for case: "Min: 1" and "minimum = 1"."""
    ours, theirs = ((getattr(value, "name", None) or "").lower() for value in (gold, answer))
    return (ours.startswith(theirs) or theirs.startswith(ours)) and equal(gold, answer)


def _equal_piecewise(gold: Piecewise, answer: Piecewise) -> bool:
    wanted = gold.cases
    if len(wanted) == 2 and wanted[1][1] == OTHERWISE:
        wanted[1] = wanted[1][0], _opposite(wanted[0][1])
    # An answer's "otherwise" covers the one case of the gold's that its other cases leave.
    given = sorted(answer.cases, key=lambda case: case[1] == OTHERWISE)
    return sum(when == OTHERWISE for _, when in given) <= 1 and in_any_order(given, wanted, _covers)


def _covers(given: tuple[Value, Value], wanted: tuple[Value, Value]) -> bool:
    return (given[1] == OTHERWISE or equal(wanted[1], given[1])) and equal(wanted[0], given[0])


def _opposite(condition: Value) -> Value:
    match condition:
        case Relation(sides, (operator,)) if operator in _OPPOSITES:
            return Relation(sides, (_OPPOSITES[operator],), condition.name)
        case Text(spelling) if (parity := spelling.partition(" "))[2] in _OTHER_PARITY:
            return Text(f"{parity[0]} {_OTHER_PARITY[parity[2]]}", is_words=True)
    return OTHERWISE


def _says_twice(answer: Value, gold: Value) -> bool:
    """Return whether the answer gives the gold in several notations: `x > 2, or (2, \\infty)`."""
    return isinstance(answer, Listing) and answer.joined_by_or and all(equal(gold, x) for x in answer.items)


def restates(one: Value, other: Value) -> bool:
    """Return whether a second value only repeats the first: rounded, or in another unit."""
    one, other = result_of(one), result_of(other)
    return isinstance(one, Quantity) and isinstance(other, Quantity) and one_restates_other(one, other)


def _is_identity(equation: Relation) -> bool:
    """Return whether the two ends are one expression, as in `19x - 4x = 15x`."""
    left, right = equation.items[0], equation.items[-1]
    is_algebra = isinstance(left, Quantity) and isinstance(right, Quantity)
    return equation.is_equation and is_algebra and equal(left, right)


def _builds_on_the_others(listing: Listing) -> bool:
    """Return whether the last item is the answer and the others its parts: `m = 3, n = 4, m + n = 7`."""
    *others, last = listing.items
    names = {other.name if isinstance(other, Relation) else None for other in others}
    match last:
        case Relation((Quantity(left), *_)) if last.is_equation:
            return len(names) == len(others) > 1 and names == left.variables
    return False


def _results(equation: Relation) -> list[Value]:
    """Return the last side, and the one before it where the last only rounds that. `4 = 5` has none."""
    *_, before, last = equation.items
    if before != last and all(isinstance(side, Quantity) and side.is_bare_integer for side in (before, last)):
        return []
    return [last, before] if restates(last, before) else [last]


def _coordinates(value: Value) -> tuple[Value, ...]:
    match value:
        case Listing(items) if set(_by_name(value)) in _AXES:
            return tuple(sorted(items, key=lambda item: getattr(item, "name", None) or ""))
        case Bracketed(items, "()") | Listing(items, in_braces=False, joined_by_or=False):
            return items
        case Bracketed(items, "[]") if len(items) > 2:
            return items
        case Matrix(items, columns) if columns in (1, len(items)):
            return items
    return ()


def _in_order(gold: Sequence[Value], answer: Sequence[Value]) -> bool:
    return len(gold) == len(answer) and all(map(equal, gold, answer))


def in_any_order(gold: Sequence[Any], answer: Sequence[Any], matches: Callable[..., bool] = equal) -> bool:
    """Return whether each of the gold's items is matched by an item of its own in the answer."""
    if len(gold) != len(answer):
        return False
    unmatched = list(answer)
    for wanted in gold:
        found = (item for item in unmatched if matches(wanted, item))
        if (match := wanted if wanted in unmatched else next(found, None)) is None:
            return False
        unmatched.remove(match)
    return True


def _equal_choices(gold: Value, answer: Value) -> bool:
    match gold, answer:
        case Choice(), Choice():
            # "E. coli" is not "E. faecalis", nor "(D) 18" "(D) 19".
            agree = gold.content is None or answer.content is None or equal(gold.content, answer.content)
            return gold.letters == answer.letters and agree
        case Choice(letters, content), _:
            return _is_letter(answer, letters) or (content is not None and equal(content, answer))
        case _, Choice(letters, content):
            if content is not None:
                return equal(gold, content)
            # A gold of `e` or `i` is a number.
            return _is_letter(gold, letters) and not is_constant(gold)
    return False


def _is_letter(value: Value, letters: frozenset[str]) -> bool:
    value = result_of(value)
    return isinstance(value, Quantity) and {value.formula.text.upper()} == letters


def _spells(text: Text, quantity: Quantity) -> bool:
    """Return whether only their readings differ: `cow` as algebra, `9:16` as a time, a base left out."""
    spelling = (quantity.as_algebra or quantity.formula).spelling
    if text.is_words:
        return text.spelling == spelling.casefold()
    if (ratio := re.fullmatch(r"(\d+):([1-9]\d)", text.spelling)) and re.search("/|frac", spelling):
        is_reduced = gcd(int(ratio[1]), int(ratio[2])) == 1
        # The ratio `15 : 20` has been read as this fraction.
        has_same_terms = quantity.formula.text.replace(" ", "") == f"({ratio[1]})/({ratio[2]})"
        return (is_reduced or has_same_terms) and same(formula(f"{ratio[1]}/{ratio[2]}"), quantity.formula)
    return text.spelling.partition("_")[0] == spelling


def _equal_relations(gold: Relation, answer: Relation) -> bool:
    if gold.is_equation != answer.is_equation:
        return False
    if not gold.is_equation:
        return _equal_inequalities(gold, answer)
    if len(unknowns := _unknowns(gold)) > 1 and len(gold.items) > 2:
        return unknowns == _unknowns(answer) and in_any_order(gold.items, answer.items)
    if gold.name and answer.name and may_be_the_same(gold.name, answer.name):
        results = [_renamed(value, answer.name, gold.name) for value in _results(answer)]
        if any(equal(wanted, value) for wanted in _results(gold) for value in results):
            return True
    ends = [(relation.items[0], relation.items[-1]) for relation in (gold, answer)]
    return _in_order(*ends) or _in_order(ends[0], ends[1][::-1]) or bool(_scale(*ends))


def _unknowns(chain: Relation) -> set[str]:
    """Return the sides that are a single variable, as two are in `x = y = 3`."""
    trees = (side.formula.tree for side in chain.items if isinstance(side, Quantity) and not side.unit)
    return {tree for tree in trees if isinstance(tree, str)}


def _renamed(value: Value, name: str, gold_name: str) -> Value:
    """Return the right side of f(x) = x + 1, in the gold's variable."""
    theirs, ours = _FUNCTION_OF.fullmatch(name), _FUNCTION_OF.fullmatch(gold_name)
    if not theirs or not ours or not isinstance(value, Quantity) or ours[1] in value.formula.variables:
        return value
    if ours[1] == theirs[1]:
        return value
    return Quantity(formula(renamed((value.as_algebra or value.formula).text, {theirs[1]: ours[1]})))


def _equal_inequalities(gold: Relation, answer: Relation) -> bool:
    flipped = tuple(FLIPPED.get(operator, operator) for operator in reversed(answer.operators))
    for operators, sides in ((answer.operators, answer.items), (flipped, answer.items[::-1])):
        if operators == gold.operators and (_in_order(gold.items, sides) or _scale(gold.items, sides) == 1):
            return True
    return False


def _scale(gold: Sequence[Value], answer: Sequence[Value]) -> int:
    """Return the sign of the factor between two relations with two sides each, or 0 if there is none."""
    quantities = [side for side in (*gold, *answer) if isinstance(side, Quantity)]
    if not len(gold) == len(answer) == 2 or len(quantities) != 4:
        return 0
    if any(side.unit and side.unit.certain and not side.as_algebra for side in quantities):
        return 0
    a, b, c, d = (side.as_algebra or side.formula for side in quantities)
    # As algebra, V = 12 V and V = 999 V both say that V is 0.
    if any(one.tree in other.variables for one, other in ((a, b), (b, a), (c, d), (d, c))):
        return 0
    return scale_between((a, b), (c, d))
