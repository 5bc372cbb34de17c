"""The commands that build and run a program on a provider, and whether the provider has what they need."""

import re
from functools import cache
from pathlib import Path

from pydantic import BaseModel, ValidationError

from reward_service.core.errors import SetupError
from reward_service.sandbox.interface import (
    CompileError,
    Ending,
    Input,
    Limits,
    Program,
    ProviderError,
    Run,
    UnsupportedError,
)
from reward_service.sandbox.languages import LANGUAGES
from reward_service.sandbox.languages.python import OLDEST_PYTEST, OLDEST_PYTHON, with_bundled_package
from reward_service.sandbox.remote.guest.jobs import Task

BINARY = "program"
BUILD_LIMITS = Limits(
    cpu_seconds=20, wall_seconds=40, memory_bytes=2 << 30, output_bytes=256 << 20, scratch_bytes=256 << 20
)

_CHECK_SYNTAX = "import sys\nfor name in sys.argv[1:]: compile(open(name, 'rb').read(), name, 'exec')"
_ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    # Where sitecustomize.py is.
    "PYTHONPATH": ".",
    # Idle threads of numpy's would spin on the program's CPU time.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
}


@cache
def script(name: str) -> bytes:
    return (Path(__file__).parent / "scripts" / name).read_bytes()


def files_of(program: Program) -> dict[str, bytes]:
    if LANGUAGES[program.language].compiler:
        return dict(program.files)
    return {**with_bundled_package(program).files, "sitecustomize.py": _sitecustomize()}


@cache
def _sitecustomize() -> bytes:
    recursion = (Path(__file__).parents[1] / "local/inside/recursion.py").read_bytes()
    return script("sitecustomize.py") + recursion + b"lift_c_recursion_cap()\n"


def build_task(program: Program) -> Task:
    language = LANGUAGES[program.language]
    if language.compiler:
        command = (*language.compiler, *program.flags, *program.sources, *language.libraries, "-o", BINARY)
        return Task(command, {}, Input(files=files_of(program), output=BINARY), BUILD_LIMITS, may_fork=True)
    own = [name for name in program.files if name.endswith(".py") and name not in program.reusable]
    command = (*language.interpreter, "-I", "-c", _CHECK_SYNTAX, *sorted({*program.sources, *own}))
    return Task(command, {}, Input(files=files_of(program)), BUILD_LIMITS)


def raise_unless_built(build: Run) -> None:
    if build.ending is not Ending.EXITED:
        raise CompileError(f"The compiler hit its {build.ending.value.replace('_', ' ')}.")
    if build.exit_code:
        raise CompileError(build.stderr.decode(errors="replace"))


def run_task(program: Program, given: Input, limits: Limits, kept_as: str | None = None) -> Task:
    interpreter = LANGUAGES[program.language].interpreter
    command = (*interpreter, program.sources[0]) if interpreter else (f"./{BINARY}",)
    return Task(command, _ENVIRONMENT, given, limits, kept_as)


def with_cause(run: Run, program: Program) -> Run:
    """Return the run, with a refused allocation counted as the memory limit."""
    if (
        run.ending is Ending.EXITED
        and run.exit_code
        and LANGUAGES[program.language].ran_out_of_memory(run.stderr)
    ):
        return run._replace(ending=Ending.MEMORY_LIMIT, output=b"")
    return run


def survey_task() -> Task:
    compilers = [language.compiler[0] for language in LANGUAGES.values() if language.compiler]
    given = Input(args=tuple(compilers), files={"survey.py": script("survey.py")})
    # With so much scratch, the largest file is the provider's limit and not ours.
    limits = Limits(scratch_bytes=1 << 40)
    return Task((*LANGUAGES["python"].interpreter, "survey.py"), _ENVIRONMENT, given, limits)


class Survey(BaseModel):
    """What programs have on a provider. Refusals rest on this, never on how a model's program fared."""

    python: tuple[int, int]
    modules: set[str]
    # Its version, or nothing.
    pytest: str
    commands: set[str]
    free_memory_bytes: int
    largest_file_bytes: int

    @classmethod
    def read(cls, run: Run, place: str) -> "Survey":
        try:
            survey = cls.model_validate_json(run.output)
        except ValidationError:
            problem = run.stderr.decode(errors="replace")[-200:] or run.ending.value
            raise ProviderError(f"Python does not run: {problem}") from None
        # A right program would score 0 without these, and nobody would be told.
        if survey.python < OLDEST_PYTHON or "numpy" not in survey.modules:
            version = ".".join(map(str, OLDEST_PYTHON))
            raise SetupError(f"Programs need Python {version} or later and numpy. Install them on {place}.")
        return survey

    def refuse_without_pytest(self, program: Program, place: str) -> None:
        release = tuple(map(int, re.findall(r"\d+", self.pytest)[:2]))
        if "pytest" in program.preload and ("pytest" not in self.modules or release < OLDEST_PYTEST):
            oldest = ".".join(map(str, OLDEST_PYTEST))
            raise UnsupportedError(
                f"These tests need pytest {oldest} or later, which {place} lacks. Install it there."
            )
