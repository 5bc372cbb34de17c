"""Repeats in the program's process what a test has patched in its own, so that the two can stay apart."""

import os
from collections.abc import Callable
from typing import Any

ENVIRONMENT = "os.environ"


def _place(name: str) -> tuple[Any, str]:
    module, _, attribute = name.rpartition(".")
    return __import__(module, fromlist=["_"]), attribute


def _variables() -> dict[str, str]:
    # pytest puts the test's name there, with the parameters and so the expected value.
    return {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}


class PatchWatcher:
    """The test's end. It looks at the values, so any way to patch them will do."""

    def __init__(self, names: tuple[str, ...], ask_loader: Callable[..., Any]) -> None:
        self._ask_loader = ask_loader
        self._places = {name: _place(name) for name in names if name != ENVIRONMENT}
        self._originals = {name: getattr(*place, None) for name, place in self._places.items()}
        self._sent = dict(self._originals)
        self._variables = _variables() if ENVIRONMENT in names else None

    def send_changes(self) -> None:
        for name, place in self._places.items():
            if (value := getattr(*place, None)) is not self._sent[name]:
                self._sent[name] = value
                self._ask_loader("patch", name, *(() if value is self._originals[name] else (value,)))
        if self._variables is not None and (now := _variables()) != self._variables:
            changed = dict(now.items() - self._variables.items())
            self._ask_loader("set_variables", dict.fromkeys(self._variables.keys() - now.keys()) | changed)
            self._variables = now


class Patches:
    """The program's end."""

    def __init__(self) -> None:
        self._originals: dict[str, Any] = {}

    def patch(self, name: str, *replacement: Any) -> None:
        """Without a replacement, the name gets its own value back."""
        module, attribute = _place(name)
        original = self._originals.setdefault(name, getattr(module, attribute, None))
        setattr(module, attribute, replacement[0] if replacement else original)

    @staticmethod
    def set_variables(changes: dict[str, str | None]) -> None:
        for name, value in changes.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
