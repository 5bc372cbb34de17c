"""Estimates from a body's bytes how much memory its decoded value would take."""

from reward_service.core.errors import TooLargeError

_MEMORY_PER_BYTE = 8
_ALWAYS_ALLOWED_BYTES = 64 << 20
_CHUNK_BYTES = 256 << 10
# An outline is JSON with each string as one quote, each digit as 0, and a comma after every value.
_OUTLINE = bytes.maketrans(b"123456789eE-NI]}", b"00000000000...,,")
# The bytes that each sign of an outline stands for. Integers of one or two digits take none.
_SIZES = {b"{": 56, b'{"': 60, b'":': -28, b"[": 72, b",": 8, b'"': 50, b"000,": 32, b".": 24}
_KEY_BYTES = 100
# Every value follows one of these signs, and none takes more than this.
_NOT_SIGNS = bytes(set(range(256)) - set(b"{[,:"))
_MOST_PER_SIGN = 160


def check_memory(body: bytes, text_bytes: int) -> None:
    """Refuse JSON whose objects would take many times its size, as `[{},{},...]` takes 25 times."""
    allowed = max(_MEMORY_PER_BYTE * len(body), _ALWAYS_ALLOWED_BYTES) - text_bytes - len(body)
    # The first two bounds are quick, and clear nearly every body.
    if (
        len(body) * _MOST_PER_SIGN > allowed
        and len(body.translate(None, _NOT_SIGNS)) * _MOST_PER_SIGN > allowed
        and _object_bytes(body) > allowed
    ):
        raise TooLargeError(
            f"body: its many small values would take over {_MEMORY_PER_BYTE} times its size in memory. "
            "Split the batch, or send a column of tests as one string of JSON."
        )


def _object_bytes(body: bytes) -> int:
    """Return about how much memory CPython needs for this JSON's objects, beside their text."""
    total, in_string, cut_escape = 0, False, b""
    for start in range(0, len(body), _CHUNK_BYTES):
        chunk = (cut_escape + body[start : start + _CHUNK_BYTES]).replace(b"\\\\", b"").replace(b'\\"', b"")
        cut_escape = b"\\" if chunk.endswith(b"\\") else b""
        pieces = chunk.split(b'"')
        between, strings = pieces[in_string::2], pieces[not in_string :: 2]
        following = between[not in_string :]
        # Equal keys share one string.
        keys = {string for string, after in zip(strings, following, strict=False) if after.startswith(b":")}
        outline = b'"'.join(between).translate(_OUTLINE, b" \t\r\n")
        total += _KEY_BYTES * len(keys) + sum(size * outline.count(sign) for sign, size in _SIZES.items())
        in_string ^= len(pieces) % 2 == 0
    return total
