"""Whether a program printed what was expected."""

import math
import re

TOLERANCE = 1e-6

_SPACES = re.compile(rb"(\s+)")
# An exponent alone needs its sign, or a hash such as 12e45 would count.
_DECIMAL = re.compile(rb"[-+]?(?:\d*+\.\d++(?:[eE][-+]?\d++)?|\d++[eE][-+]\d++)")
_NUMBER = re.compile(rb"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?")
_YES_OR_NO = (b"yes", b"no")


def same_lines(expected: bytes, printed: bytes) -> bool:
    """Return whether the lines match, trailing spaces and outer blank lines aside.

    Decimals get a tolerance.
    """
    expected, printed = _without_blank_ends(expected), _without_blank_ends(printed)
    if expected == printed:
        return True
    if expected.count(b"\n") != printed.count(b"\n"):
        return False
    pairs = zip(expected.split(b"\n"), printed.split(b"\n"), strict=True)
    return all(_same_line(wanted.rstrip(), got.rstrip()) for wanted, got in pairs)


def _without_blank_ends(text: bytes) -> bytes:
    first_word = len(text) - len(text.lstrip())
    return text[text.rfind(b"\n", 0, first_word) + 1 :].rstrip()


def _same_line(expected: bytes, printed: bytes) -> bool:
    if expected == printed:
        return True
    wanted, got = _SPACES.split(expected), _SPACES.split(printed)
    return len(wanted) == len(got) and all(map(_same_token, wanted, got))


def _same_token(expected: bytes, printed: bytes) -> bool:
    if expected == printed:
        return True
    both_numbers = _DECIMAL.fullmatch(expected) and _NUMBER.fullmatch(printed)
    return bool(both_numbers) and is_near(float(expected), float(printed))


def is_near(expected: float, actual: float) -> bool:
    # The slack keeps a difference of exactly 1e-6 from failing on binary rounding.
    allowed = TOLERANCE * max(1.0, abs(expected)) * (1 + 1e-9)
    return math.isfinite(expected) and abs(actual - expected) <= allowed


def same_tokens(expected: bytes, printed: bytes) -> bool:
    """Codeforces' rule: any spacing, and yes or no in any case."""
    if expected == printed:
        return True
    wanted, got = expected.split(), printed.split()
    return wanted == got or (
        len(wanted) == len(got)
        and all(a == b or a.lower() == b.lower() in _YES_OR_NO for a, b in zip(wanted, got, strict=True))
    )


def same_but_for_spacing(expected: bytes, printed: bytes) -> bool:
    """As `diff -b`, which lets runs of spaces differ in length; trailing blank lines aside."""
    return expected == printed or _spaced_lines(expected) == _spaced_lines(printed)


def _spaced_lines(text: bytes) -> list[bytes]:
    return [_SPACES.sub(b" ", line.rstrip()) for line in text.rstrip().split(b"\n")]
