"""JSON logs on stderr. No completion, test or token is ever written to them."""

import json
import logging
import sys
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import partialmethod
from pathlib import Path

# The request that this task, or this call of a worker, is for.
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_LEVELS = {name.lower(): number for name, number in logging.getLevelNamesMapping().items()}
_encode = json.JSONEncoder(default=repr).encode


class _Log:
    """Writes a line for each event. It is no `logging.Logger`, since a `Scorer`'s process is not ours."""

    # Until `configure_logs`.
    lowest_level = logging.WARNING

    def _write(self, level: str, event: str, **fields: object) -> None:
        if _LEVELS[level] < self.lowest_level:
            return
        fields["event"] = event
        if request := request_id.get():
            fields["request_id"] = request
        timestamp = datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
        sys.stderr.write(_encode({**fields, "level": level, "timestamp": timestamp}) + "\n")
        sys.stderr.flush()

    info = partialmethod(_write, "info")
    warning = partialmethod(_write, "warning")
    error = partialmethod(_write, "error")


log = _Log()


def configure_logs(level: str) -> None:
    """Take over the logging of a process that is ours."""
    log.lowest_level = _LEVELS[level]
    logging.basicConfig(handlers=[_LibraryLogs()], level=logging.WARNING, force=True)


def error_fields(error: BaseException) -> dict[str, object]:
    """Return an exception's type and place. Its message is left out, since it may quote a completion."""
    frames = traceback.extract_tb(error.__traceback__, limit=-6)
    return {
        "error": type(error).__name__,
        "where": [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames],
    }


class _LibraryLogs(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        fields = error_fields(error) if error else {"where": [f"{record.filename}:{record.lineno}"]}
        # Other libraries quote their input. These do so only in the arguments, or after the first line.
        trusted = record.name.startswith(("uvicorn", "asyncio"))
        event = str(record.msg).strip().partition("\n")[0] if trusted else "a library warned"
        log.warning(event, logger=record.name, **fields)
