"""Runs one test under pytest, for its fixtures and classes. The module comes from memory, not from a file."""

import functools
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

PYTEST_FILE = "test_solution.py"
_PYTEST_OPTIONS = "--assert=plain --capture=sys --tb=no --noconftest --disable-plugin-autoload -x"
_RECURSION_LIMIT_WHILE_COLLECTING = 300
_UNUSED_PLUGINS = (
    "cacheprovider", "faulthandler", "doctest", "junitxml", "pastebin", "stepwise", "setuponly", "setupplan",
    # These only warn, and one collects the garbage again and again.
    "threadexception", "unraisableexception",
)  # fmt: skip


class PytestRunner:
    def __init__(self) -> None:
        self._finished: list[bool] = []

    def counted(self, test: Callable[..., object]) -> Callable[..., None]:
        """Return the test, wrapped so that we see it run to its end: pytest takes a skip for no failure."""

        @functools.wraps(test)
        def run(*arguments: Any, **fixtures: Any) -> None:
            self._finished.append(False)
            test(*arguments, **fixtures)
            self._finished[-1] = True

        return run

    def passes(self, test: ModuleType) -> bool:
        pytest = __import__("pytest")
        finished, recursion_limit = self._finished, sys.getrecursionlimit()
        # pytest unwraps each global as deep as this allows, and `mock.call` has no end.
        sys.setrecursionlimit(_RECURSION_LIMIT_WHILE_COLLECTING)

        class InMemory(pytest.Module):  # type: ignore[name-defined, misc]
            def _getobj(self) -> ModuleType:
                return test

        class Plugin:
            def pytest_pycollect_makemodule(self, module_path: object, parent: object) -> object:
                return InMemory.from_parent(parent, path=module_path)

            def pytest_collection_finish(self) -> None:
                sys.setrecursionlimit(recursion_limit)

            def pytest_runtest_logreport(self, report: Any) -> None:
                if not report.passed:
                    finished.append(False)

        options = [*_PYTEST_OPTIONS.split(), *(f"-pno:{name}" for name in _UNUSED_PLUGINS)]
        # No file of settings is read, since the program may be able to write one.
        options += ["-c", os.devnull, "--rootdir=.", "--confcutdir=."]
        status = pytest.main([*options, PYTEST_FILE], plugins=[Plugin()])
        return status == 0 and bool(finished) and all(finished)
