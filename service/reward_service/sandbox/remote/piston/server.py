"""One Piston server: what it has, where its caps lie, and a run on it.

A cap below a test's limits would make a right program score 0, or let a wrong one earn a null. So the caps
are tried with programs of our own, and such a test is refused before the model's program is run.
"""

import json
import math
import re
from dataclasses import dataclass, replace
from typing import Any

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from reward_service.core.settings import current_settings
from reward_service.sandbox.interface import (
    CompileError,
    Ending,
    Input,
    Limits,
    Program,
    ProviderError,
    UnsupportedError,
)
from reward_service.sandbox.languages import LANGUAGES
from reward_service.sandbox.remote import toolchain
from reward_service.sandbox.remote.calls import (
    CallLoop,
    StatusError,
    bounded,
    provider_timeout_seconds,
    with_retries,
)
from reward_service.sandbox.remote.guest.jobs import Task
from reward_service.sandbox.remote.piston import wire
from reward_service.sandbox.remote.toolchain import BUILD_LIMITS, Survey

_STOCK_BODY_BYTES = 100 << 10
# The part of a stock body that is kept for the model's files, so that their size never decides a refusal.
_STOCK_SOURCE_BYTES = 32 << 10
_BASE64_GROWTH = 4 / 3
_FETCH_BINARY = Task(("cat", toolchain.BINARY), {}, Input(), Limits(output_bytes=2 << 20))
_CAP_MESSAGE = re.compile(r"\w+ cannot exceed the configured limit of \d+")


class _Runtime(BaseModel):
    language: str
    version: str


@dataclass(frozen=True)
class RemoteBuild:
    """Piston keeps nothing between jobs. Each test takes the binary along if it can, or compiles again."""

    program: Program
    binary: bytes = b""
    runtime_versions: frozenset[str] | None = None


class _TooLargeError(UnsupportedError):
    pass


def name_of(url: httpx.URL) -> str:
    """Return the server's name for a message, without the password that the URL may hold."""
    return f"Piston at {url.scheme}://{url.netloc.decode()}{url.path.rstrip('/')}"


class PistonServer:
    def __init__(self, url: httpx.URL, loop: CallLoop, client: httpx.AsyncClient) -> None:
        self._url = str(url).rstrip("/").removesuffix("/api/v2") + "/api/v2"
        self._loop = loop
        self._client = client
        self.name = name_of(url)
        self._known_survey: Survey | None = None
        self._versions: dict[str, frozenset[str]] = {}
        self._takes_large_bodies = False
        self._proven_output_bytes = 0

    def check(self) -> None:
        """Raises ProviderError if it is down, and a RewardServiceError if it cannot run an ordinary test."""
        self._refuse_low_caps(Limits())

    def build(self, program: Program) -> RemoteBuild:
        self._refuse_missing_tools(program)
        if not self._takes_large_bodies and _own_bytes(program) > _STOCK_SOURCE_BYTES:
            raise CompileError(f"The program is longer than {_STOCK_SOURCE_BYTES >> 10} KiB, Piston's limit.")
        if not LANGUAGES[program.language].compiler:
            check = Task(toolchain.build_task(program).command, {}, Input(), Limits())
            toolchain.raise_unless_built(self._execute(self._request_for(check, program), check).run)
            return RemoteBuild(program)
        self._refuse_low_caps(_FETCH_BINARY.limits)
        fetched, _, compiler_message = self._execute(self._request_for(_FETCH_BINARY, program), _FETCH_BINARY)
        if fetched.ending is not Ending.EXITED:
            return RemoteBuild(program)
        if fetched.exit_code:
            raise CompileError(compiler_message)
        return RemoteBuild(program, fetched.output, self._versions[wire.RUNTIMES[program.language]])

    def run(self, built: RemoteBuild, given: Input, limits: Limits) -> wire.PistonRun:
        program = built.program
        self._refuse_missing_tools(program)
        self._refuse_low_caps(limits)
        task = toolchain.run_task(program, given, limits)
        # Made first in any case: whether the test is refused must not depend on how small the binary is.
        body = self._request_for(task, program)
        if built.runtime_versions == self._versions[wire.RUNTIMES[program.language]]:
            ready = replace(task, given=replace(given, files={**given.files, toolchain.BINARY: built.binary}))
            quicker = wire.request(ready, Program(program.language, {}, ()))
            if self._takes_large_bodies or len(json.dumps(quicker)) <= _STOCK_BODY_BYTES:
                body, task = quicker, ready
        try:
            return self._execute(body, task)
        except wire.OverflowedError:
            # The server may have been restarted with a lower cap.
            self._proven_output_bytes = 0
            raise

    def _request_for(self, task: Task, program: Program) -> dict[str, Any]:
        body = wire.request(task, program)
        kept_free = _BASE64_GROWTH * max(_STOCK_SOURCE_BYTES - _own_bytes(program), 0)
        if not self._takes_large_bodies and len(json.dumps(body)) + kept_free > _STOCK_BODY_BYTES:
            raise self._too_large()
        return body

    def _execute(self, body: dict[str, Any], task: Task) -> wire.PistonRun:
        compile_seconds = body.get("compile_timeout", 0) / 1000
        response = self._send("POST", "/execute", json.dumps(body), compile_seconds)
        if not response.is_error:
            return wire.read_response(response.content, task)
        if response.status_code == 413 or "entity too large" in response.text:
            raise self._too_large()
        if cap := _CAP_MESSAGE.search(response.text):
            raise self._capped(cap[0])
        raise ProviderError(f"{response.status_code} {response.reason_phrase} {response.text[:200]}".strip())

    def _send(
        self, method: str, path: str, body: str | None = None, extra_seconds: float = 0
    ) -> httpx.Response:
        async def send() -> httpx.Response:
            headers = {"Content-Type": "application/json"}
            response = await self._client.request(method, self._url + path, content=body, headers=headers)
            # Piston never sends it, but a proxy may. Any other error is a reason to try another server.
            if response.status_code == 429:
                raise StatusError(response.status_code, response.reason_phrase)
            return response

        return self._loop.wait(with_retries(lambda: bounded(send(), extra_seconds)))

    def _survey(self) -> Survey:
        if self._known_survey is None:
            self._versions = self._list_runtimes()
            self._refuse_missing_runtime("python")
            probe = toolchain.survey_task()
            survey = Survey.read(self._execute(wire.request(probe, None), probe).run, self.name)
            self._takes_large_bodies = self._accepts(probe, 2 * current_settings().max_completion_bytes)
            self._known_survey = survey
        return self._known_survey

    def _list_runtimes(self) -> dict[str, frozenset[str]]:
        response = self._send("GET", "/runtimes")
        try:
            runtimes = TypeAdapter(list[_Runtime]).validate_json(response.content)
        except ValidationError:
            raise ProviderError(
                f"/runtimes gave status {response.status_code} and no list of runtimes"
            ) from None
        languages = {runtime.language for runtime in runtimes}
        return {name: frozenset(it.version for it in runtimes if it.language == name) for name in languages}

    def _accepts(self, probe: Task, padding_bytes: int) -> bool:
        try:
            self._execute(wire.request(probe, None) | {"padding": " " * padding_bytes}, probe)
        except _TooLargeError:
            return False
        return True

    def _refuse_missing_tools(self, program: Program) -> None:
        self._survey().refuse_without_pytest(program, self.name)
        self._refuse_missing_runtime(program.language)

    def _refuse_missing_runtime(self, language: str) -> None:
        if wire.RUNTIMES.get(language) not in self._versions:
            raise UnsupportedError(
                f"{self.name} has no runtime for {language}. Install one with POST /api/v2/packages."
            )

    def _refuse_low_caps(self, limits: Limits) -> None:
        survey = self._survey()
        # The launcher rounds its own limit up to whole KiB, and Piston rounds the cap down.
        if wire.largest_file_bytes(limits) + 1024 > survey.largest_file_bytes:
            raise self._capped(f"files end at {survey.largest_file_bytes} bytes")
        if limits.output_bytes > self._proven_output_bytes:
            size = 1 << (limits.output_bytes - 1).bit_length()
            task = Task(
                ("head", "-c", str(size), "/dev/zero"), {}, Input(), replace(Limits(), output_bytes=size)
            )
            try:
                run = self._execute(wire.request(task, None), task).run
            except wire.OverflowedError:
                raise self._capped(f"output ends before {size} bytes") from None
            if len(run.output) != size:
                raise ProviderError(f"{size} bytes of output came back as {len(run.output)}")
            self._proven_output_bytes = size

    def _capped(self, problem: str) -> UnsupportedError:
        needed = {
            "RUN_TIMEOUT": provider_timeout_seconds() * 1000,
            "RUN_CPU_TIME": current_settings().max_test_wall_seconds * 1000,
            "COMPILE_TIMEOUT": BUILD_LIMITS.wall_seconds * 1000,
            "COMPILE_CPU_TIME": BUILD_LIMITS.cpu_seconds * 1000,
            "OUTPUT_MAX_SIZE": 200_000_000,
            "MAX_FILE_SIZE": 1_000_000_000,
        }
        settings = " ".join(f"PISTON_{name}={math.ceil(value)}" for name, value in needed.items())
        return UnsupportedError(
            f"{self.name} has a cap below a test's limits ({problem}). "
            f"Start it with {settings}, and with no memory limit of its own."
        )

    def _too_large(self) -> UnsupportedError:
        return _TooLargeError(
            f"A test of this problem is too large for {self.name}, whose requests end at 100 KB unless it is "
            "patched. Raise body-parser's limit there, or choose another REWARD_SANDBOX."
        )


def _own_bytes(program: Program) -> int:
    return sum(len(content) for name, content in program.files.items() if name not in program.reusable)
