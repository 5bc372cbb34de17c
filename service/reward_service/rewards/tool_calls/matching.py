"""Pairs a completion's calls with the expected ones, in any order."""

from collections.abc import Sequence

from reward_service.core.calls import ToolCall
from reward_service.rewards.tool_calls.rows import ExpectedCall
from reward_service.rewards.tool_calls.values import is_accepted


def all_match(calls: Sequence[ToolCall], expected: Sequence[ExpectedCall]) -> bool:
    if len(calls) != len(expected):
        return False
    for call, wanted in zip(calls, expected, strict=True):
        if _agreement(call, wanted) < 1:
            # A call that is right nowhere spares the pairing.
            fits = any(_agreement(call, other) == 1 for other in expected if other is not wanted)
            return fits and len(_right_pairs(_agreements(calls, expected))) == len(expected)
    return True


def partial_credit(calls: Sequence[ToolCall], expected: Sequence[ExpectedCall]) -> float:
    """Return the mean agreement of the pairs. Calls past the expected number only dilute it."""
    table = _agreements(calls[: len(expected)], expected)
    call_by_expected = _right_pairs(table)
    credit, used = float(len(call_by_expected)), set(call_by_expected.values())
    pairs = [
        (share, call, wanted) for call, row in enumerate(table) for wanted, share in enumerate(row) if share
    ]
    for share, call, wanted in sorted(pairs, reverse=True):
        if call not in used and wanted not in call_by_expected:
            credit, call_by_expected[wanted] = credit + share, call
            used.add(call)
    return credit / max(len(calls), len(expected))


def _agreements(calls: Sequence[ToolCall], expected: Sequence[ExpectedCall]) -> list[list[float]]:
    return [[_agreement(call, wanted) for wanted in expected] for call in calls]


def _agreement(call: ToolCall, expected: ExpectedCall) -> float:
    """Return the share of right arguments, among those required and those that are wrong."""
    name, accepted, required, schemas, is_same = expected
    # Some APIs ban dots in a name.
    if call.arguments is None or (call.name != name and call.name != name.replace(".", "_")):
        return 0.0
    right = uncalled_for = 0
    for key, value in call.arguments.items():
        if key in accepted and is_accepted(value, accepted[key], schemas.get(key), is_same):
            right += key in required
        else:
            uncalled_for += key not in required
    return right / (len(required) + uncalled_for) if required or uncalled_for else 1.0


def _right_pairs(table: list[list[float]]) -> dict[int, int]:
    """Return the largest pairing of wholly right calls. The first fit may be the only one of another call."""
    call_by_expected: dict[int, int] = {}

    def place(call: int, tried: set[int]) -> bool:
        for wanted, share in enumerate(table[call]):
            if share == 1 and wanted not in tried:
                tried.add(wanted)
                if wanted not in call_by_expected or place(call_by_expected[wanted], tried):
                    call_by_expected[wanted] = call
                    return True
        return False

    for call in range(len(table)):
        place(call, set())
    return call_by_expected
