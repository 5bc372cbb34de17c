"""The baseline of the code benchmarks: a plain process for each test, unconfined, on one core."""

import os
import subprocess
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Toolchain(NamedTuple):
    source_file: str
    build: str
    run: str


TOOLCHAINS = {
    "cpp": Toolchain("main.cpp", "g++ -O2 -std=c++17 -w main.cpp -o main", "./main"),
    "c": Toolchain("main.c", "gcc -O2 main.c -o main -lm", "./main"),
    "rust": Toolchain("main.rs", "rustc --edition=2021 -O main.rs -o main", "./main"),
    "go": Toolchain("main.go", "go build -o main main.go", "./main"),
    "java": Toolchain("Main.java", "javac Main.java", "java Main"),
    "javascript": Toolchain("main.js", "", "node main.js"),
}


@contextmanager
def on_one_core() -> Iterator[None]:
    """The core that `running_server(cores=1)` takes. Children inherit it."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def output_of(command: Sequence[str], given: bytes = b"", folder: str | None = None) -> bytes:
    return subprocess.run(command, input=given, cwd=folder, capture_output=True, check=True).stdout


def outputs_of_program(language: str, source: str, inputs: Sequence[str]) -> list[str]:
    toolchain = TOOLCHAINS[language]
    with tempfile.TemporaryDirectory() as folder, on_one_core():
        # Go's cache is warm for the standard library, but has never seen this program.
        Path(folder, toolchain.source_file).write_text(f"{source}\n// {uuid.uuid4()}\n")
        if toolchain.build:
            output_of(toolchain.build.split(), folder=folder)
        return [output_of(toolchain.run.split(), given.encode(), folder).decode() for given in inputs]
