"""Between a request's bytes and its JSON value."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Collection, Mapping
from typing import Any

from reward_service.core.errors import BadRequestError, TooLargeError
from reward_service.core.settings import current_settings
from reward_service.engine.json_memory import check_memory
from reward_service.engine.spool import Span, Spool

# Tests hold integers past Python's usual limit. Reading is quadratic: this many digits take milliseconds.
MAX_INTEGER_DIGITS = 20_000


_TOO_DEEP = "body: the JSON is nested too deeply."
_SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(
    r"(\\u[dD](?:([89abAB])|[c-fC-F])[0-9a-fA-F]{2})(\\u[dD][c-fC-F][0-9a-fA-F]{2})?"
)


def allow_long_integers() -> None:
    """Raise Python's limit on digits. It holds for the whole process, so call this only in one of ours."""
    sys.set_int_max_str_digits(MAX_INTEGER_DIGITS)


def body_too_large() -> TooLargeError:
    limit = current_settings().max_body_bytes
    return TooLargeError(f"body: over the limit of {limit:,} bytes. Split the batch.")


def decode_json(body: bytes) -> Any:
    """Return the body's value, with each lone surrogate as U+FFFD, so that all text can be encoded again.

    This is the standard parser, because the faster ones refuse NaN, lone surrogates or big integers.
    """
    try:
        text = body.decode("utf-8-sig", "surrogatepass")
        check_memory(body, sys.getsizeof(text))
        # In UTF-8, a surrogate starts with this byte.
        if b"\xed" in body:
            text = _SURROGATE.sub("\ufffd", text)
        del body
        text = _SURROGATE_ESCAPE.sub(_without_lone_surrogates, text)
        return json.loads(text)
    except (json.JSONDecodeError, UnicodeError) as error:
        raise BadRequestError(f"body: not valid JSON in UTF-8: {error}") from None
    except ValueError:
        raise TooLargeError(f"body: an integer has over {MAX_INTEGER_DIGITS:,} digits. Quote it.") from None
    except RecursionError:
        raise BadRequestError(_TOO_DEEP) from None


def _without_lone_surrogates(escapes: re.Match[str]) -> str:
    first, is_high, low = escapes.groups()
    before = escapes.start()
    while before and escapes.string[before - 1] == "\\":
        before -= 1
    # After an odd number of backslashes, the first one is plain text.
    is_escape = (escapes.start() - before) % 2 == 0
    if is_escape and is_high and low:
        return escapes[0]
    return ("\\ufffd" if is_escape else first) + ("\\ufffd" if low else "")


def encode_json(request: object) -> bytes:
    """Return the body of a request that is held as Python objects, numpy's and pandas' included."""
    try:
        body = json.dumps(request, separators=(",", ":"), default=plain_value).encode()
    except RecursionError:
        raise BadRequestError(_TOO_DEEP) from None
    if len(body) > current_settings().max_body_bytes:
        raise body_too_large()
    return body


def plain_value(value: Any) -> Any:
    """Return a value that JSON lacks as one that it has."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    if isinstance(value, Collection):
        return dict(value) if isinstance(value, Mapping) else list(value)
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)


def inflate(spool: Spool, body: Span) -> Span:
    """Unzip a gzipped body into its spool, and return where it stands."""
    limit = current_settings().max_body_bytes
    try:
        plain = gzip.GzipFile(fileobj=io.BytesIO(spool.read(body))).read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise BadRequestError(f"body: Content-Encoding says gzip, but: {error}") from None
    if len(plain) > limit:
        raise body_too_large()
    return spool.append(plain)
