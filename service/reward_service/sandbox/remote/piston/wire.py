"""A task as the body of `POST /execute`, and the response as a Run.

Piston measures time and memory from outside the job. What comes from inside it, where the program may have
tampered with our launcher, is never grounds for a provider's fault.
"""

import base64
import io
import math
import re
import signal
import tarfile
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from reward_service.sandbox.interface import Ending, Input, Limits, Program, ProviderError, Run
from reward_service.sandbox.languages import LANGUAGES
from reward_service.sandbox.remote import toolchain
from reward_service.sandbox.remote.calls import error_text, provider_timeout_seconds
from reward_service.sandbox.remote.guest.jobs import STDERR_BYTES, Task

# Piston's name for each language's runtime. The one for C++ builds C too, when told so.
RUNTIMES = {"python": "python", "cpp": "c++", "c": "c++"}

# What Piston charges to the program, but the launcher uses.
_LAUNCHER_CPU_SECONDS = 0.25
_UNPACKED_BYTES_PER_SECOND = 50e6
_LAUNCHER_MEMORY_BYTES = 16 << 20
# Piston's own clock counts waits for a core, so it is only a backstop for the launcher's.
_BACKSTOP_PER_WALL_SECOND = 3
_BACKSTOP_EXTRA_SECONDS = 10
# The gcc package runs `a.out`, so the launcher takes that name.
_LAUNCHER = "a.out"
_START_LAUNCHER = f"import os, sys; os.execv('/bin/bash', ['bash', '{_LAUNCHER}', *sys.argv[1:]])"
_STARTED = "started\n"
_REPORT = re.compile(
    _STARTED
    + r"(?P<slept_ms>[0-9]{1,9})\n(?P<code>[0-9]{1,3})\n(?P<stderr>[^\n]*)\n(?P<output>[^\n]*)\nended",
)
_SHELL_SIGNAL_OFFSET = 128

_Measure = Annotated[float, Field(ge=0, lt=1e18)]


class TamperedError(ProviderError):
    """The launcher started the program, but its report is not whole."""


class OverflowedError(TamperedError):
    """The report, whose size the launcher bounds, went past the server's cap on output."""


class PistonRun(NamedTuple):
    run: Run
    # What Piston's clock shows beyond the run's own time. Waits for a core, unless the report was forged.
    waited_seconds: float
    compiler_message: str = ""


class _Stage(BaseModel):
    stdout: str
    stderr: str
    code: int | None
    status: Literal["RE", "SG", "TO", "OL", "EL", "XX"] | None
    message: str | None = None
    cpu_time: _Measure | None
    wall_time: _Measure | None
    memory: _Measure | None


class _Response(BaseModel):
    run: _Stage
    compile: _Stage | None = None


def largest_file_bytes(limits: Limits) -> int:
    return max(limits.scratch_bytes, limits.output_bytes + 1)


def request(task: Task, program: Program | None) -> dict[str, Any]:
    """The task runs in the program's runtime, or else Python's. A program of no sources is not compiled."""
    given, limits = task.given, task.limits
    environment = [f"{name}={value}" for name, value in task.environment.items()]
    backstop_seconds = _BACKSTOP_PER_WALL_SECOND * limits.wall_seconds + _BACKSTOP_EXTRA_SECONDS
    body: dict[str, Any] = {
        "language": RUNTIMES[program.language if program else "python"],
        "version": "*",
        "args": [
            str(_milliseconds(limits.wall_seconds + _launcher_seconds(task))),
            str(limits.output_bytes),
            str(largest_file_bytes(limits) // 1024 + 1),
            f"./{given.output}" if given.output else "../stdout",
            *("env", *environment, *task.command, *given.args),
        ],
        "run_timeout": _milliseconds(min(backstop_seconds, provider_timeout_seconds())),
        "run_cpu_time": _milliseconds(limits.cpu_seconds + _launcher_seconds(task)),
        "run_memory_limit": limits.memory_bytes + _LAUNCHER_MEMORY_BYTES,
    }
    files = {_LAUNCHER: toolchain.script("launch.sh"), "given.tgz": _archive(_inputs(given))}
    sources = toolchain.files_of(program) if program else {}
    files |= {f"scratch/{name}": content for name, content in sources.items()}
    if program and LANGUAGES[program.language].compiler:
        # The package takes no flags: it adds ".cpp" to the name of each text file and runs `g++ *.cpp`.
        # But "@NAME" makes g++ read its arguments from the file NAME, which a leading dot hides from the "*".
        first = {"name": "@.build", "content": "", "encoding": "utf8"}
        files[".build.cpp"] = _compiler_arguments(program)
        body |= {
            "compile_timeout": _milliseconds(toolchain.BUILD_LIMITS.wall_seconds),
            "compile_cpu_time": _milliseconds(toolchain.BUILD_LIMITS.cpu_seconds),
            "compile_memory_limit": toolchain.BUILD_LIMITS.memory_bytes,
        }
    else:
        first = {"name": "start.py", "content": _START_LAUNCHER, "encoding": "utf8"}
    return body | {"files": [first, *_encoded(files)]}


def read_response(content: bytes, task: Task) -> PistonRun:
    """Raises ProviderError or TamperedError."""
    try:
        response = _Response.model_validate_json(content)
    except ValidationError as error:
        raise ProviderError(f"unreadable response: {error_text(error)}") from None
    stage, build = response.run, response.compile
    if stage.status == "XX":
        raise ProviderError(f"internal error: {stage.message}")
    # After a failed build, `run` is a copy of `compile`.
    run = Run(Ending.EXITED, 1, b"", b"", 0, 0) if build and build.code != 0 else _read_run(stage, task)
    waited_seconds = max((stage.wall_time or 0) / 1000 - run.wall_seconds, 0)
    if build is None:
        return PistonRun(run, waited_seconds)
    # Charged to the run, or a program that is slow to compile could use up the task's time and earn a null.
    run = run._replace(wall_seconds=run.wall_seconds + (build.cpu_time or 0) / 1000)
    return PistonRun(run, waited_seconds, (build.message or "") + build.stderr[:STDERR_BYTES])


def _read_run(stage: _Stage, task: Task) -> Run:
    limits = task.limits
    cpu_seconds = (stage.cpu_time or 0) / 1000
    report = _REPORT.fullmatch(stage.stdout)
    wall_seconds = cpu_seconds + (int(report["slept_ms"]) / 1000 if report else 0)
    # The peak counts cached files too, so it explains a failure but never makes one.
    out_of_memory = (stage.memory or 0) >= limits.memory_bytes

    def stopped(ending: Ending) -> Run:
        return Run(ending, -signal.SIGKILL, b"", b"", cpu_seconds, wall_seconds)

    # A timeout costs its limit, however long a busy server took to reach it.
    spun = cpu_seconds > limits.cpu_seconds + _launcher_seconds(task)
    timed_out = stopped(Ending.TIME_LIMIT)._replace(wall_seconds=cpu_seconds if spun else limits.wall_seconds)

    if stage.status in ("OL", "EL"):
        raise OverflowedError("the report is too long")
    if not stage.stdout.startswith(_STARTED):
        raise ProviderError(f"the launcher did not start: {stage.message} {stage.stderr[:200]}")
    if stage.status == "TO" or spun or wall_seconds > limits.wall_seconds + _launcher_seconds(task):
        return timed_out
    if stage.status:
        return stopped(Ending.MEMORY_LIMIT if out_of_memory else Ending.EXITED)
    if not report:
        raise TamperedError("the report is cut short")
    try:
        output, stderr = (base64.b64decode(report[name], validate=True) for name in ("output", "stderr"))
    except ValueError:
        raise TamperedError("the report is garbled") from None
    code = int(report["code"])
    if 0 < code - _SHELL_SIGNAL_OFFSET < signal.NSIG:
        code = _SHELL_SIGNAL_OFFSET - code
    if len(output) > limits.output_bytes or code == -signal.SIGXFSZ:
        return stopped(Ending.OUTPUT_LIMIT)
    if code and out_of_memory:
        return stopped(Ending.MEMORY_LIMIT)
    return Run(Ending.EXITED, code, output, stderr[-STDERR_BYTES:], cpu_seconds, wall_seconds)


def _launcher_seconds(task: Task) -> float:
    input_bytes = sum(map(len, _inputs(task.given).values()))
    return _LAUNCHER_CPU_SECONDS + input_bytes / _UNPACKED_BYTES_PER_SECOND


def _milliseconds(seconds: float) -> int:
    return math.ceil(seconds * 1000)


def _encoded(files: Mapping[str, bytes]) -> list[dict[str, str]]:
    return [
        {"name": name, "content": base64.b64encode(content).decode(), "encoding": "base64"}
        for name, content in files.items()
    ]


def _inputs(given: Input) -> dict[str, bytes]:
    assert isinstance(given.stdin, bytes)
    return {"stdin": given.stdin} | {f"scratch/{name}": content for name, content in given.files.items()}


def _archive(files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def _compiler_arguments(program: Program) -> bytes:
    if not program.sources:
        return b"--version"
    # -s leaves out the symbols, since the binary travels with every test.
    language = LANGUAGES[program.language]
    arguments = [*language.compiler[1:], *program.flags, "-s", *(["-xc"] if language.name == "c" else [])]
    arguments += [*(f"scratch/{source}" for source in program.sources), *language.libraries]
    arguments += ["-o", f"scratch/{toolchain.BINARY}"]
    # In such a file, a backslash makes the next character plain.
    return "\n".join(re.sub(r"\W", r"\\\g<0>", argument) for argument in arguments).encode()
