"""Turns a column's text into data without running any of it."""

import ast
import base64
import binascii
import json
import pickletools
import re
import warnings
import zlib
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import Any

from reward_service.rewards.code.formats.columns import PACKED_START
from reward_service.rewards.code.problem import BadTestsError

# Python reads integers in quadratic time, so there has to be a limit.
MAX_DIGITS = 100_000
MAX_UNPACKED_BYTES = 512 << 20
# Python's parser takes some 250 bytes for each character that is not in a string.
MAX_SOURCE_CHARS = 4_000_000
_STRING = re.compile(r"""'(?:[^'\\\n]++|\\.)*+'?|"(?:[^"\\\n]++|\\.)*+"?""")
# A pickled string takes five opcodes.
_MAX_PICKLE_OPCODES = 8
PARSE_ERRORS = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError)


def decoded(value: Any) -> Any:
    """A column as data, whether it came as such, as JSON, as a Python literal, or packed."""
    # Twice, since some exports encode a column that was text already.
    for _ in range(2):
        if isinstance(value, str):
            value = parse_value(_unpacked(value) if PACKED_START.match(value) else value)
    return value


def parse_value(text: str) -> Any:
    """JSON, or else a Python literal."""
    with suppress(*PARSE_ERRORS):
        return parse_json(text, strict=False)
    with suppress(BadTestsError, *PARSE_ERRORS):
        match parse_python(text.strip()).body:
            case [ast.Expr(literal)]:
                return ast.literal_eval(literal)
    raise BadTestsError(f"{text[:40]!r} is neither JSON nor a Python literal within the limits")


def parse_json(text: str, **options: Any) -> Any:
    try:
        return json.loads(text, **options)
    except json.JSONDecodeError:
        raise
    except ValueError:
        # An integer is longer than `int` will read. Rare enough to be worth a second, slower pass.
        return json.loads(text, parse_int=_long_integer, **options)


def _long_integer(digits: str) -> int:
    if len(digits) > MAX_DIGITS:
        raise ValueError(f"an integer has over {MAX_DIGITS:,} digits")
    return int(Decimal(digits))


def integer_text(integer: int) -> str:
    """Return an integer's digits, also past the length at which `str` refuses."""
    return str(Decimal(integer))


def parse_python(source: str) -> ast.Module:
    if len(source) > MAX_SOURCE_CHARS and len(_STRING.sub("_", source)) > MAX_SOURCE_CHARS:
        raise BadTestsError(f"Python source may have {MAX_SOURCE_CHARS:,} characters outside its strings")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except PARSE_ERRORS as error:
        raise BadTestsError(f"the test code is not Python: {error}") from None


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def stream_text(value: Any) -> bytes:
    """A test's input or output, given as text, as a number, or as a list of lines."""
    if isinstance(value, list | tuple):
        value = "\n".join(map(_line, value))
    return as_bytes(_word(value)).replace(b"\r\n", b"\n")


def _line(value: Any) -> str:
    return " ".join(map(_word, value)) if isinstance(value, list | tuple) else _word(value)


def _word(value: Any) -> str:
    if isinstance(value, str):
        return value
    if not isinstance(value, int | float):
        raise BadTestsError(f"a test has {type(value).__name__} where text belongs")
    return integer_text(value) if type(value) is int else str(value)


def _unpacked(packed: str) -> str:
    """The string inside LiveCodeBench's base64(zlib(pickle)), read off the opcodes: unpickling runs code."""
    try:
        inflater = zlib.decompressobj()
        pickled = inflater.decompress(base64.b64decode(packed), MAX_UNPACKED_BYTES)
        if not inflater.eof:
            raise BadTestsError(f"packed tests are cut short, or over {MAX_UNPACKED_BYTES >> 20} MiB")
        opcodes = list(islice(pickletools.genops(pickled), _MAX_PICKLE_OPCODES))
    except (binascii.Error, zlib.error, *PARSE_ERRORS) as error:
        raise BadTestsError(f"packed tests are unreadable: {error}") from None
    framing = ("PROTO", "FRAME", "MEMOIZE", "PUT", "BINPUT")
    match [(opcode.name, argument) for opcode, argument, _ in opcodes if opcode.name not in framing]:
        case [(kind, str(text)), ("STOP", _)] if "UNICODE" in kind:
            return text
    raise BadTestsError("packed tests must hold one string and nothing else")
