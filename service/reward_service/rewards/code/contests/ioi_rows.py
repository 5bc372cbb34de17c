"""Reads rows of open-r1/ioi, each of which is one subtask."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from reward_service.core.settings import MIB
from reward_service.rewards.code.contests.checkers import Checker
from reward_service.rewards.code.contests.rows import contest_limits, number, require_tests
from reward_service.rewards.code.contests.stored_tests import ioi_files, rows_of
from reward_service.rewards.code.formats.decoding import as_bytes, decoded, stream_text
from reward_service.rewards.code.problem import BadTestsError, StdinTest, bytes_in
from reward_service.sandbox.interface import Limits, Program, Run

FLAGS = ("-DEVAL",)
_CONFIG, _CHECKER, _MANAGER = "graders/grader_config.json", "checker/checker.cpp", "graders/manager.cpp"
_GRADERS = {
    "Batch": ("grader.cpp", "stub.cpp"),
    # A Batch task for which a contestant may also hand in outputs.
    "BatchAndOutput": ("grader.cpp", "stub.cpp"),
    "Communication": ("stub.cpp", "grader.cpp"),
}
_COMMUNICATION_KEY = "task_type_parameters_Communication_"
_COMMUNICATION_PARAMETERS = ("num_processes", "compilation", "user_io")
_MAX_PROCESSES = 16
_SAFE_PATH = re.compile(r"(?:\w[\w.+-]{0,99}/){0,4}\w[\w.+-]{0,99}", re.ASCII)
_CXX_SUFFIXES = (".h", ".hh", ".hpp", ".inc", ".c", ".cc", ".cpp")
_DEFAULT_PRECISION = 2


@dataclass(frozen=True)
class Communication:
    manager: Program
    processes: int
    manager_args: tuple[str, ...]
    # Whether the solution gets its pipes as arguments, rather than as stdin and stdout.
    pipes_as_args: bool


@dataclass(frozen=True)
class Subtask:
    tests: list[StdinTest]
    limits: Limits
    precision: int
    # What the solution is built with: never the checker, the manager or a sample solution.
    files: Mapping[str, bytes]
    grader: str | None
    header: str | None
    checker: Checker | None
    communication: Communication | None

    def __sizeof__(self) -> int:
        return bytes_in(self.tests)


def read_subtask(row: Mapping[str, Any]) -> Subtask | None:
    """Return the row's IOI subtask, or None if it has none. Raises BadTestsError."""
    if row.get("grader_files") is None and row.get("test_names") is None:
        return None
    files = _files(decoded(row.get("grader_files") or []))
    config = decoded(files.pop(_CONFIG, b"{}").decode(errors="replace"))
    if not isinstance(config, dict):
        raise BadTestsError(f"{_CONFIG} must hold an object")
    task_type = str(config.get("task_type", "Batch"))
    if task_type not in _GRADERS:
        raise BadTestsError(f"task_type must be one of {', '.join(_GRADERS)}, not {task_type[:40]!r}")
    grader = next((path for name in _GRADERS[task_type] if (path := f"graders/{name}") in files), None)
    communication = _communication(config, files, grader) if task_type == "Communication" else None
    checker = None
    if _CHECKER in files:
        checker = Checker(_judge_program(_CHECKER, files), printed_score, takes_hints=True)
    tests = _tests(row)
    require_tests(tests, has_judge=bool(checker or communication))
    names = (row.get("id"), str(row.get("id")).lower(), config.get("code"))
    secret = {_MANAGER, *(f"graders/{name}.cpp" for name in names)}
    return Subtask(
        tests,
        _limits(row, config),
        _precision(row.get("score_precision")),
        files={
            path: text for path, text in files.items() if path.startswith("graders/") and path not in secret
        },
        grader=grader,
        header=next((f"{name}.h" for name in names if f"graders/{name}.h" in files), None),
        checker=checker and checker.tried_on(tests),
        communication=communication,
    )


def printed_score(run: Run) -> float | None:
    """What a checker or a manager printed first, if that is a score and it did not crash."""
    try:
        score = float(run.output.split(maxsplit=1)[0])
    except (IndexError, ValueError):
        return None
    return score if 0 <= score <= 1 and run.exit_code >= 0 else None


def _files(listed: Any) -> dict[str, bytes]:
    files = {}
    entries = list(listed.items()) if isinstance(listed, Mapping) else listed
    for entry in entries if isinstance(entries, list) else [entries]:
        match entry:
            case [str(path), str() | None as text] | {"name": str(path), "content": str() | None as text}:
                if text and (path == _CONFIG or PurePosixPath(path).suffix in _CXX_SUFFIXES):
                    files[path] = as_bytes(text)
            case _:
                raise BadTestsError("grader_files must be a list of [name, content]")
    for path in files:
        if not _SAFE_PATH.fullmatch(path) or any(
            str(folder) in files for folder in PurePosixPath(path).parents
        ):
            raise BadTestsError(f"grader_files: {path[:80]!r} is not a plain relative path")
    return files


def _judge_program(source: str, files: Mapping[str, bytes]) -> Program:
    # Some tasks ship testlib.h once, for both the checker and the manager.
    beside = {
        str(PurePosixPath(source).with_name(PurePosixPath(path).name)): text for path, text in files.items()
    }
    everything = {**beside, **files}
    return Program("cpp", everything, (source,), FLAGS, reusable=frozenset(everything))


def _communication(config: Mapping[str, Any], files: Mapping[str, bytes], stub: str | None) -> Communication:
    if _MANAGER not in files:
        raise BadTestsError(f"a Communication task needs {_MANAGER}")
    parameters = _communication_parameters(config)
    processes = number("num_processes", parameters.get("num_processes"), 1)
    if processes not in range(1, _MAX_PROCESSES + 1):
        raise BadTestsError(f"num_processes must be 1 to {_MAX_PROCESSES}")
    extra = parameters.get("manager_args") or []
    arguments = tuple(map(str, extra if isinstance(extra, list) else str(extra).split()))
    # CMS's default has changed over the years. A stub that is given no pipes has no second argument.
    implied = "fifo_io" if stub and b"argv[2]" in files[stub] else "std_io"
    pipes_as_args = (parameters.get("user_io") or implied) == "fifo_io"
    return Communication(_judge_program(_MANAGER, files), int(processes), arguments, pipes_as_args)


def _communication_parameters(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return a communication task's parameters.

    open-r1 has them among the other keys. A contest's own package nests them, by name or in order.
    """
    nested = decoded(config.get("task_type_params") or {})
    if isinstance(nested, list):
        nested = dict(zip(_COMMUNICATION_PARAMETERS, nested, strict=False))
    if not isinstance(nested, Mapping):
        raise BadTestsError("task_type_params must be an object or a list")
    return {str(key).removeprefix(_COMMUNICATION_KEY): value for key, value in {**nested, **config}.items()}


def _tests(row: Mapping[str, Any]) -> list[StdinTest]:
    names, cases = decoded(row.get("test_names") or []), decoded(row.get("test_cases") or [])
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise BadTestsError("test_names must be a list of names")
    if not cases:
        columns = ("test_name", "test_input", "test_output")
        stored = rows_of(
            ioi_files(row.get("year")), columns, problem_id=[str(row.get("id"))], test_name=names
        )
        cases = {name: pair for name, *pair in stored}
    if isinstance(cases, Mapping):
        cases = [cases[name] for name in names or cases if cases.get(name) is not None]
    if not isinstance(cases, list) or len(cases) < len(names):
        raise BadTestsError("some of test_names are neither in test_cases nor in REWARD_TESTS_DIR")
    return [_test(case) for case in cases[: len(names) or None]]


def _test(case: Any) -> StdinTest:
    match case:
        case [given, expected] | {"input": given, "output": expected}:
            return StdinTest(stream_text(given), stream_text("" if expected is None else expected))
    raise BadTestsError("each of test_cases must be [input, output]")


def _limits(row: Mapping[str, Any], config: Mapping[str, Any]) -> Limits:
    time_limit, memory_limit = (config.get(key) or row.get(key) for key in ("time_limit", "memory_limit"))
    memory = number("memory_limit", memory_limit, Limits().memory_bytes)
    # open-r1's clients disagree on the unit. No task allows under a mebibyte, or over a tebibyte.
    return contest_limits(time_limit, memory * MIB if memory < MIB else memory)


def _precision(digits: Any) -> int:
    if digits is not None and digits not in range(16):
        raise BadTestsError("score_precision must be 0 to 15")
    return _DEFAULT_PRECISION if digits is None else int(digits)
