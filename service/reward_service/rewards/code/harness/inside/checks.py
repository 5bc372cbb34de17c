"""Runs one test's code, or the program that it calls. The first argument says which, and how they meet.

test IN OUT      the test, with the pipes from and to the program's box
program IN OUT   the program, with the pipes from and to the test's box
both             the test, after forking the program's process: for a sandbox that has only one box
shared           the test and the program in one process
"""

import __future__

import os
import sys
from types import CodeType, ModuleType
from typing import Any, NoReturn

from reward_service.rewards.code.harness.inside.channel import answer, go_quiet, take_job
from reward_service.rewards.code.harness.inside.folders import Mirror
from reward_service.rewards.code.harness.inside.patches import PatchWatcher
from reward_service.rewards.code.harness.inside.pipes import Exchange, exchange_over
from reward_service.rewards.code.harness.inside.pytest_runner import PYTEST_FILE, PytestRunner
from reward_service.rewards.code.harness.inside.serving import (
    ProgramLink,
    add_names,
    load_after_prompt,
    names_of,
)
from reward_service.rewards.code.harness.inside.surroundings import (
    checking_methods,
    copied,
    paired,
    refuse_empty_arrays,
    seed_both_sides,
    vetted,
)
from reward_service.rewards.code.harness.inside.tester import TEST_MODULE, TesterLink, UnfinishedCheck

_POSTPONED_ANNOTATIONS = __future__.annotations.compiler_flag
_NOTHING = compile("", PYTEST_FILE, "exec")
_PR_SET_DUMPABLE = 4
_SHOWN_CHARS = 200


def main() -> None:
    role, *pipes = sys.argv[1:]
    del sys.argv[1:]
    if role == "program":
        _serve(_opened(pipes[0], os.O_RDONLY), _opened(pipes[1], os.O_WRONLY))
    if role == "shared":
        job = take_job()
        _run_test(job, _Beside(job))
    if role == "test":
        outgoing = _opened(pipes[1], os.O_WRONLY)
        exchange = exchange_over(_opened(pipes[0], os.O_RDONLY), outgoing)
    else:
        exchange = _fork_program()
    job = take_job()
    _run_test(job, _Apart(job, exchange, shares_folder=role == "both"))


def _opened(pipe: str, mode: int) -> int:
    """Return a pipe's descriptor. Opening a named one waits for the other side, so both keep one order."""
    return int(pipe.removeprefix("/dev/fd/")) if pipe.startswith("/dev/fd/") else os.open(pipe, mode)


def _serve(incoming: int, outgoing: int) -> NoReturn:
    go_quiet()
    ProgramLink(exchange_over(incoming, outgoing)).serve()


def _fork_program() -> Exchange:
    """Return the way to a child that serves the program. It is forked before the test is read."""
    # From here on the kernel keeps our memory and descriptors from other processes of this user.
    if __import__("ctypes").CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0):
        raise OSError("the test's process cannot be hidden")
    (requests_in, requests_out), (answers_in, answers_out) = os.pipe(), os.pipe()
    is_child = os.fork() == 0
    for end in (requests_out, answers_in) if is_child else (requests_in, answers_out):
        os.close(end)
    if is_child:
        _serve(requests_in, answers_out)
    return exchange_over(answers_in, requests_out)


def _end(why: str) -> NoReturn:
    """End the test without a pass, and give it no exception that it could catch."""
    os.write(2, why[:_SHOWN_CHARS].strip(": ").encode(errors="replace"))
    os._exit(1 if why else 0)


class _Apart:
    """The program, in another process."""

    def __init__(self, job: dict[str, Any], exchange: Exchange, *, shares_folder: bool) -> None:
        self._link = link = TesterLink(exchange, _end)
        link.expects_stop_iteration = job["expects_stop_iteration"]
        self._job = job["program"] | {"mirrored_folder": None}
        if job["uses_files"] and not shares_folder:
            link.mirror, self._job["mirrored_folder"] = Mirror(), os.getcwd()
            link.has_effects = True
        # The program can put files there, which must not be imported.
        own_folder = ("", ".", os.getcwd())
        sys.path[:] = [folder for folder in sys.path if folder not in own_folder]
        members = {
            "__getattr__": lambda _, name: self._attribute(name),
            "__setattr__": lambda _, name, value: link.ask_loader("set_name", name, value),
            "__delattr__": lambda _, name: link.ask_loader("delete_name", name),
        }
        sys.modules["solution"] = type("module", (ModuleType,), members)("solution")
        self._seeds, self._patched = "random" in job["wrapped_modules"], job["patched"]

    def load(self, own: dict[str, Any]) -> dict[str, Any]:
        if self._seeds:
            seed_both_sides(self._link)
        if self._patched:
            self._link.patches = PatchWatcher(self._patched, self._link.ask_loader)
        self._link.shared_classes = {name: own[name] for name in self._job["shared_classes"]}
        return self._link.take("load", self._job, self._job["names"])

    def give(self, names: dict[str, Any]) -> None:
        self._link.ask_loader("give", names)

    def _attribute(self, name: str) -> Any:
        found = {} if name.startswith("__") else self._link.take("take", (name,), (name,))
        if name not in found:
            raise AttributeError(f"module 'solution' has no attribute {name!r}")
        return found[name]


class _Beside:
    """The program, in this process."""

    def __init__(self, job: dict[str, Any]) -> None:
        self._job = job["program"]

    def load(self, own: dict[str, Any]) -> dict[str, Any]:
        shared = {name: own[name] for name in self._job["shared_classes"]}
        self._program, _ = load_after_prompt(self._job, shared)
        # Some datasets run the two as one module, and patch the program through the test's own name.
        sys.modules[TEST_MODULE] = sys.modules["__main__"] = self._program
        return names_of(self._program, self._job["names"])

    def give(self, names: dict[str, Any]) -> None:
        add_names(self._program, names)


def _compiled(source: str, flags: int) -> CodeType:
    return compile(source, PYTEST_FILE, "exec", flags) if source.strip() else _NOTHING


def _run_test(job: dict[str, Any], program: _Apart | _Beside) -> NoReturn:
    sys.setrecursionlimit(job["program"]["recursion_limit"])
    helpers = _compiled(job["helpers"], 0)
    flags = helpers.co_flags & _POSTPONED_ANNOTATIONS
    preamble, code = _compiled(job["preamble"], flags), _compiled(job["source"], flags)
    runner = PytestRunner()
    sys.modules[TEST_MODULE] = test = ModuleType(TEST_MODULE)
    names = vars(test)
    names.update(__file__=PYTEST_FILE, __counted__=runner.counted, __copied__=copied, __vetted__=vetted)
    names.update(__checking__=UnfinishedCheck, __paired__=paired)
    for module in job["wrapped_modules"]:
        __import__(module)
    refuse_empty_arrays()
    own_methods = checking_methods()
    try:
        exec(helpers, names)
        # What the test has by now stays its own, unless it is the very thing that is tested.
        taken = program.load(names)
        for name in () if taken else job["subjects"]:
            names.pop(name, None)
        names.update({name: taken[name] for name in taken if name not in names or name in job["subjects"]})
        exec(preamble, names)
        if given := {name: names[name] for name in job["given"] if name in names}:
            program.give(given)
        exec(code, names)
    except BaseException as error:
        # pytest's own failures, such as a missing exception, are no AssertionError.
        if type(error) is AssertionError or type(error).__name__ == "Failed":
            answer(b"failed")
        _end(f"{type(error).__name__}: {error}")
    passes = not job["needs_pytest"] or runner.passes(test)
    is_intact = all(vars(cls).get(name) is method for cls, name, method in own_methods)
    answer(job["seal"] if passes and is_intact else b"failed")


if __name__ == "__main__":
    main()
