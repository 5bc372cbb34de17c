"""What the service asks of the runner. Jobs are pickled; responses, which we do not trust, are JSON."""

import base64
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from reward_service.sandbox.interface import Ending, Input, Limits, Run

# A response comes back in pages, so that no output is too large for a provider's API.
PAGE_BYTES = 1 << 20
STDERR_BYTES = 4096


@dataclass(frozen=True, slots=True)
class Task:
    command: tuple[str, ...]
    environment: Mapping[str, str]
    given: Input
    limits: Limits
    # The name under which an earlier job kept the program. Its files are copied to the working folder.
    program: str | None = None
    # Only a compiler starts processes.
    may_fork: bool = False


@dataclass(frozen=True, slots=True)
class GuestJob:
    # Run at the same time.
    tasks: tuple[Task, ...]
    # The runner answers by then whatever the programs do, so none can make the provider's call time out.
    patience_seconds: float
    # Keep the one task's output file, or else the files it was given, as a program of this name.
    keep_as: str | None = None


def encode_response(job_name: str, runs: list[Run]) -> bytes:
    response = json.dumps(
        {"job": job_name, "runs": runs},
        default=lambda value: value.value if isinstance(value, Ending) else value.decode("latin-1"),
        ensure_ascii=False,
    )
    return base64.b64encode(zlib.compress(response.encode(), 1))
