import shutil
import time
from dataclasses import replace

import pytest

from reward_service.sandbox.interface import Input, Limits, Program

CLOUDS = ["e2b", "morph"]
PROVIDERS = [*CLOUDS, "piston"]
ADD = "print(sum(map(int, input().split())))"
# Piston's client first has its server print as much as a test may, which is slow for the usual 16 MiB.
BRIEF = Limits(output_bytes=1 << 12)

needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")


def on(*names):
    return pytest.mark.parametrize("name", names)


def python(source, **more):
    return Program("python", {"main.py": source.encode()}, ("main.py",), **more)


def cpp(source, **more):
    return Program("cpp", {"main.cpp": source.encode()}, ("main.cpp",), **more)


def run(sandbox, source, stdin=b"", **limits):
    with sandbox.load(python(source)) as executable:
        return executable.run(Input(stdin), replace(BRIEF, **limits))


def eventually(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
