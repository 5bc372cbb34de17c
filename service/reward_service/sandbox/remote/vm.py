"""A sandbox on any provider of VMs. A completion gets a VM of its own, for all of its tests."""

import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from reward_service.core.errors import SetupError
from reward_service.sandbox.interface import (
    CompileError,
    Executable,
    Input,
    Limits,
    Party,
    Program,
    ProviderError,
    Run,
    SandboxError,
    UnsupportedError,
)
from reward_service.sandbox.languages import LANGUAGES
from reward_service.sandbox.remote import toolchain
from reward_service.sandbox.remote.calls import CallLoop, provider_timeout_seconds, retried
from reward_service.sandbox.remote.fleet import Cloud, Fleet, VmLease
from reward_service.sandbox.remote.guest.jobs import GuestJob
from reward_service.sandbox.remote.runner import Runner
from reward_service.sandbox.remote.toolchain import Survey

_RUNNER_MEMORY_BYTES = 128 << 20


class _Session:
    """One VM at a time: started when first needed, and replaced after a fault."""

    def __init__(self, loop: CallLoop, fleet: Fleet) -> None:
        self._loop = loop
        self._fleet = fleet
        self._lease = VmLease()
        self._runner: Runner | None = None
        # The builds that have succeeded and are still in use, which a new VM has to repeat.
        self.builds: dict[str, GuestJob] = {}

    def do(self, job: GuestJob) -> list[Run]:
        return retried(partial(self._try, job))

    def release(self) -> None:
        self._loop.soon(partial(self._fleet.release, self._lease))
        self._lease, self._runner = VmLease(), None

    def _try(self, job: GuestJob) -> list[Run]:
        try:
            if self._runner is None:
                self._runner = Runner(self._loop, self._loop.wait(self._fleet.start(self._lease)))
                for build in self.builds.values():
                    toolchain.raise_unless_built(*self._runner.do(build))
            return self._runner.do(job)
        except CompileError as error:
            self.release()
            raise ProviderError(f"a program that built on one VM does not on the next: {error}") from None
        except ProviderError:
            self.release()
            raise


class _ThreadState(threading.local):
    session: _Session | None = None


@dataclass(frozen=True)
class _VmExecutable:
    sandbox: "VmSandbox"
    session: _Session
    program: Program
    name: str = field(default_factory=lambda: uuid.uuid4().hex)

    def run(self, given: Input, limits: Limits) -> Run:
        return self.sandbox.run_together([Party(self, given, limits)])[0]


class VmSandbox:
    """For any number of threads. Loads that overlap in one thread share a VM, and so can run together."""

    joins_programs = True

    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._image = f"the {cloud.name} image ({cloud.image_variable})"
        self._loop = CallLoop()
        self._fleet = Fleet(cloud)
        self._thread = _ThreadState()
        self._known_survey: Survey | None = None

    @contextmanager
    def load(self, program: Program) -> Iterator[Executable]:
        LANGUAGES[program.language].require_on(self._cloud.name)
        with self._session() as session:
            self._refuse_missing_tools(program, self._survey(session))
            loaded = _VmExecutable(self, session, program)
            build = GuestJob(
                (toolchain.build_task(program),), provider_timeout_seconds(), keep_as=loaded.name
            )
            toolchain.raise_unless_built(*session.do(build))
            session.builds[loaded.name] = build
            try:
                yield loaded
            finally:
                del session.builds[loaded.name]

    def run_together(self, parties: Sequence[Party]) -> list[Run]:
        programs, tasks = [], []
        for loaded, given, limits in parties:
            if not isinstance(loaded, _VmExecutable) or loaded.session is not self._thread.session:
                raise SandboxError("A program runs only in the sandbox and the thread that loaded it.")
            session = loaded.session
            self._refuse_too_little_memory(limits, self._survey(session))
            programs.append(loaded.program)
            tasks.append(toolchain.run_task(loaded.program, given, limits, loaded.name))
        runs = session.do(GuestJob(tuple(tasks), provider_timeout_seconds()))
        return list(map(toolchain.with_cause, runs, programs))

    def check(self) -> None:
        try:
            with self._session() as session:
                self._survey(session)
        except ProviderError as error:
            cloud = self._cloud
            raise SetupError(
                f"{cloud.name} could not run a program ({error}). "
                f"Check {cloud.key_variable} and {cloud.image_variable}."
            ) from None

    def close(self) -> None:
        self._loop.close(self._fleet.close)

    @contextmanager
    def _session(self) -> Iterator[_Session]:
        if self._thread.session:
            yield self._thread.session
            return
        session = self._thread.session = _Session(self._loop, self._fleet)
        try:
            yield session
        finally:
            self._thread.session = None
            session.release()

    def _survey(self, session: _Session) -> Survey:
        if self._known_survey is None:
            (run,) = session.do(GuestJob((toolchain.survey_task(),), provider_timeout_seconds()))
            self._known_survey = Survey.read(run, self._image)
        return self._known_survey

    def _refuse_missing_tools(self, program: Program, survey: Survey) -> None:
        survey.refuse_without_pytest(program, self._image)
        compiler = LANGUAGES[program.language].compiler
        if compiler and compiler[0] not in survey.commands:
            raise UnsupportedError(
                f"{program.language} programs need {compiler[0]}, which {self._image} lacks. Install it."
            )

    def _refuse_too_little_memory(self, limits: Limits, survey: Survey) -> None:
        needed = limits.memory_bytes + limits.scratch_bytes + _RUNNER_MEMORY_BYTES
        if needed > survey.free_memory_bytes:
            raise UnsupportedError(
                f"A test that allows {limits.memory_bytes >> 20} MiB of memory needs {needed >> 20} MiB, "
                f"but {self._image} has {survey.free_memory_bytes >> 20} MiB free. "
                "Give it more, or lower the test's limit."
            )
