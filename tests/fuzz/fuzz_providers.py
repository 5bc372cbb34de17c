"""Fuzzes the reading of providers' responses: `python -m tests.fuzz.fuzz_providers -max_total_time=60`.

The first byte of an input picks the reader. Each may refuse its input, but only in its own way, and nothing
that a program prints on Piston may count as Piston's fault.
"""

import base64
import json
import sys
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["reward_service.sandbox"]):
    from reward_service.sandbox.interface import ProviderError
    from reward_service.sandbox.remote import runner
    from reward_service.sandbox.remote.guest.jobs import encode_response
    from reward_service.sandbox.remote.piston import wire

from tests.sandbox.remote.test_responses import JOB, RUN, TASK, stage


def runners_page(data: bytes) -> None:
    with suppress(ValueError):
        runner.read_response(runner.read_first_page(data.decode(errors="replace"), JOB)[1], "job", JOB)


def runners_json(data: bytes) -> None:
    with suppress(ValueError):
        runner.read_response(base64.b64encode(zlib.compress(data)).decode(), "job", JOB)


def pistons_json(data: bytes) -> None:
    with suppress(ProviderError):
        wire.read_response(data, TASK)


def launchers_report(data: bytes) -> None:
    response = {"run": stage("started\n" + data.decode(errors="replace"))}
    with suppress(wire.TamperedError):
        run, _ = wire.read_response(json.dumps(response).encode(), TASK)
        assert len(run.output) <= TASK.limits.output_bytes


REPLY = encode_response("job", [RUN])
SEEDS = {
    runners_page: b"%d %s\n" % (len(REPLY), REPLY),
    runners_json: zlib.decompress(base64.b64decode(REPLY)),
    pistons_json: json.dumps({"compile": stage(""), "run": stage()}).encode(),
    launchers_report: b"139\nMwo=\nMwo=\nended",
}
READERS = list(SEEDS)


def check(data: bytes) -> None:
    if data:
        READERS[data[0] % len(READERS)](data[1:])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS.values()):
            Path(corpus, str(number)).write_bytes(bytes([number]) + seed)
        atheris.Setup([*sys.argv, "-timeout=10", corpus], check)
        atheris.Fuzz()
