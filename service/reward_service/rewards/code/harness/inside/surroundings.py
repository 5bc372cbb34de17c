"""What a test's code finds around it: helpers that the service has written into it, and safer libraries."""

import _pickle
import functools
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from reward_service.rewards.code.harness.inside.kinds import ATOMS, kind_of
from reward_service.rewards.code.harness.inside.tester import TesterLink

_BROADCASTING_CHECKS = {
    "numpy": ("allclose", "isclose"),
    "numpy.testing": (
        "assert_allclose",
        "assert_almost_equal",
        "assert_array_equal",
        "assert_array_almost_equal",
    ),
}
_SEEDED = ("random", "numpy.random")


def copied(value: Any) -> Any:
    """Return a copy for the program to change, where the test goes on to compute with the original."""
    try:
        return _pickle.loads(_pickle.dumps(value))
    except Exception:
        return value


def vetted(value: Any) -> Any:
    """Return the result of a call in a process that the program shares, unless it equals just anything."""
    pending, seen = [value], set()
    for item in pending:
        if type(item) in ATOMS or id(item) in seen:
            continue
        seen.add(id(item))
        if type(item).__module__ == "solution" or not (kind := kind_of(type(item))):
            assert not any(map(functools.partial(_equals, item), (os.urandom(8).hex(), hash(os.urandom(8)))))
        elif type(item) in (list, tuple, set, dict):
            pending += item.values() if type(item) is dict else item
        elif kind == "numpy.ndarray" and item.dtype.hasobject:
            pending += list(item.flat)
    return value


def checking_methods() -> list[tuple[type, str, Any]]:
    """Return unittest's methods, which a program that shares the process could replace."""
    case = sys.modules.get("unittest.case")
    members = vars(case.TestCase).items() if case else ()
    return [(case.TestCase, name, member) for name, member in members if case and callable(member)]


def paired(*sides: Any) -> Iterator[tuple[Any, ...]]:
    """Yield what `zip` does. An empty result would skip every check of the loop, so it fails."""
    pair = None
    for pair in zip(*sides, strict=False):
        yield pair
    assert pair or not any(type(side) in (list, tuple) and side for side in sides)


def _equals(value: Any, other: Any) -> bool:
    try:
        return (value == other) is True
    except Exception:
        return False


def refuse_empty_arrays() -> None:
    """numpy finds an empty list close to any number, which would pay `return []` wherever floats are due."""
    for module, names in _BROADCASTING_CHECKS.items():
        for name in names if module in sys.modules else ():
            setattr(sys.modules[module], name, _unless_one_is_empty(getattr(sys.modules[module], name)))
    if pytest := sys.modules.get("pytest"):
        approximate: Any = type(pytest.approx(0))
        equals = approximate.__eq__
        approximate.__eq__ = lambda self, other: getattr(other, "size", None) != 0 and equals(self, other)


def _unless_one_is_empty(check: Callable[..., Any]) -> Callable[..., Any]:
    size = sys.modules["numpy"].size

    @functools.wraps(check)
    def checked(*arguments: Any, **options: Any) -> Any:
        result = check(*arguments, **options)
        if result is False or len({size(operand) == 0 for operand in arguments[:2]}) < 2:
            return result
        assert result is not None, "one array is empty, and the other is not"
        return False

    return checked


def seed_both_sides(link: TesterLink) -> None:
    """A test that seeds a generator means the one that the program draws from too."""

    def seed_both(module: str, seed: Callable[..., None], /, *arguments: Any, **options: Any) -> None:
        seed(*arguments, **options)
        link.ask_loader("seed", module, arguments, options)

    for name in _SEEDED:
        if module := sys.modules.get(name):
            module.seed = functools.partial(seed_both, name, module.seed)  # type: ignore[attr-defined]
