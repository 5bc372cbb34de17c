"""The one form that every dataset's tests are read into."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from reward_service.core.errors import BadReferenceError


class BadTestsError(BadReferenceError):
    """The data's fault, whatever the completion. Scores null (`bad_reference`)."""


class StdinTest(NamedTuple):
    input: bytes
    output: bytes


def bytes_in(tests: Sequence[object]) -> int:
    """Return the size of the stdin tests among these, which may be far more than their packed column."""
    return sum(len(test.input) + len(test.output) for test in tests if isinstance(test, StdinTest))


class CallTest(NamedTuple):
    function: str
    arguments: list[Any]
    # Returning any of these passes: the result as the dataset has it, then perhaps unwrapped.
    accepted: tuple[Any, ...]


class AssertTest(NamedTuple):
    """Test code that calls the program, and passes if it runs to its end."""

    source: str
    # What it takes from the program without importing it, unless it has such a name of its own by then.
    names: tuple[str, ...]
    # Those of the names that it takes in any case.
    subjects: tuple[str, ...]
    needs_pytest: bool
    # Why it has to run in the program's process, if it does.
    shared_process: str | None
    # The dotted names that it patches, and that are patched in the program's process to match.
    patched: tuple[str, ...]
    # About how many checks it makes.
    checks: int
    uses_files: bool
    reads_output: bool
    # Those that the harness treats differently for a test that names them.
    expected_errors: tuple[str, ...]


@dataclass(frozen=True)
class Preamble:
    """What comes before each of a problem's assert tests."""

    # Runs after the program is loaded.
    source: str = ""
    # Runs before that: the imports that the tests take for granted, and their own copy of the prompt.
    helpers: str = ""
    # HumanEval's prompt, which runs before the program too.
    prompt: str = ""
    # The top-level modules that the tests import.
    modules: frozenset[str] = frozenset()
    # Modules whose functions the harness wraps.
    wrapped_modules: tuple[str, ...] = ()
    # The prompt's classes, such as a tree's node. Both sides have them, so their instances cross as data.
    shared_classes: tuple[str, ...] = ()
    # MBPP's setup code defines names for the program too.
    given: tuple[str, ...] = ()


@dataclass(frozen=True)
class Problem:
    column: str
    # Never empty.
    tests: Sequence[StdinTest] | Sequence[CallTest] | Sequence[AssertTest]
    language: str | None = None
    preamble: Preamble = Preamble()
    # The top-level modules that the tests, or the row's own code, need if the language is Python.
    libraries: frozenset[str] = frozenset()

    @property
    def shared_process(self) -> str | None:
        """Why a test runs in the program's process, where it can be tampered with. None if none does."""
        reasons = (test.shared_process for test in self.tests if isinstance(test, AssertTest))
        return next(filter(None, reasons), None)

    def __sizeof__(self) -> int:
        return bytes_in(self.tests)
