"""What the rows of both kinds of contest have in common."""

import math
from collections.abc import Sequence
from typing import Any

from reward_service.rewards.code.problem import BadTestsError, StdinTest
from reward_service.rewards.code.verdicts import within_ceilings
from reward_service.sandbox.interface import Limits

# Only a sleeping or stuck program meets the wall limit, so it can be generous.
_SPARE_WALL_SECONDS = 2


def number(name: str, value: Any, default: float) -> float:
    try:
        parsed = default if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        parsed = math.nan
    if not 0 < parsed < math.inf:
        raise BadTestsError(f"{name} must be a positive number")
    return parsed


def contest_limits(time_limit: Any, memory_bytes: float) -> Limits:
    """Return the row's limits, lowered to the server's ceilings: such a row still tells right from wrong."""
    seconds = number("time_limit", time_limit, Limits().cpu_seconds)
    return within_ceilings(seconds, 2 * seconds + _SPARE_WALL_SECONDS, memory_bytes)


def require_tests(tests: Sequence[StdinTest], has_judge: bool) -> None:
    if not tests:
        raise BadTestsError("there are no tests")
    if not has_judge and not any(test.output.strip() for test in tests):
        raise BadTestsError("every expected output is empty, and there is no checker")
