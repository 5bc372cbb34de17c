"""The test's end of the link. Every byte that arrives may be forged, so here is what a program may not do.

It never takes part in a comparison with the test's data, and reaches only what the test hands to it.
"""

import operator
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from reward_service.rewards.code.harness.inside.arrays import without_broadcasting
from reward_service.rewards.code.harness.inside.folders import Mirror
from reward_service.rewards.code.harness.inside.handles import (
    ARITHMETIC,
    COMPARISONS,
    DESCRIPTIONS,
    QUESTIONS,
    ClassHandle,
    is_special,
    may_be_field,
)
from reward_service.rewards.code.harness.inside.kinds import ATOMS
from reward_service.rewards.code.harness.inside.link import LOADER, Link
from reward_service.rewards.code.harness.inside.patches import PatchWatcher
from reward_service.rewards.code.harness.inside.pipes import Exchange

TEST_MODULE = "test_solution"

# A tolerance is put on a difference, so these would show the program what is expected.
_DIFFERENCES = frozenset(f"__{side}{name}__" for name in ("sub", "xor") for side in ("", "r", "i"))
# The sum with a number is a difference too, once it is measured, as in `abs(f() + 3.5) < 1e-6`.
_SUMS, _MEASURES = ("__add__", "__radd__", "__iadd__"), ("__abs__", "__round__", "__float__")
# These only look at an object, and so leave its truth and its content as they were.
_LOOKS = COMPARISONS | {"getattr", "truth"}


def _is_handle(value: Any) -> bool:
    return type(type(value)) is ClassHandle


class TesterLink(Link):
    def __init__(self, exchange: Exchange, end: Callable[[str], NoReturn]) -> None:
        super().__init__(0, exchange)
        self._end = end
        self.mirror: Mirror | None = None
        self.patches: PatchWatcher | None = None
        self.expects_stop_iteration = False
        # By id: the classes that the test names, and what it made by calling them.
        self._named_classes: set[int] = set()
        self._constructed: set[int] = set()
        self._sums: set[int] = set()
        self._observed: dict[tuple[str, int], Any] = {}
        self._loader = object()
        self.adopt(LOADER, self._loader)

    def ask_loader(self, *arguments: Any) -> Any:
        return self.request("__call__", self._loader, arguments)

    def take(self, command: str, argument: Any, names: tuple[str, ...]) -> dict[str, Any]:
        """Return those of the names that the loader's command finds in the program."""
        found = self.ask_loader(command, argument)
        if type(found) is not dict:
            self.broken(ValueError("the program's names are no dict"))
        taken = {name: found[name] for name in names if name in found}
        # `Solution` only holds the function, which could return that very instance as its result.
        classes = (name for name in taken if name[:1].isupper() and name != "Solution")
        self._named_classes.update(id(taken[name]) for name in classes)
        return taken

    def broken(self, error: BaseException) -> NoReturn:
        self._end("" if isinstance(error, EOFError | OSError) else f"{type(error).__name__}: {error}")

    def _empty(self, kind: str, parts: list[Any]) -> Any:
        container = super()._empty(kind, parts)
        return without_broadcasting(container) if kind == "numpy.ndarray" else container

    def outgoing_effects(self) -> Any:
        return self.mirror and self.mirror.changes()

    def apply_effects(self, effects: Any) -> None:
        printed, errors, files = effects
        for stream, text in (sys.stdout, printed), (sys.stderr, errors):
            if text:
                stream.write(text.decode(errors="replace"))
        if files and self.mirror:
            self.mirror.apply(files)

    def operate(
        self, operation: str, handle: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        if self._observed and operation not in _LOOKS:
            self._observed.clear()
        if self.patches:
            self.patches.send_changes()
        try:
            if operation != "__call__":
                return self._operate(operation, handle, arguments)
            result = self.request(operation, handle, arguments, keywords)
        except StopIteration as error:
            if operation == "__next__" or self.expects_stop_iteration:
                raise
            # It would end a `map` over the test's cases as if there were no more.
            raise RuntimeError("the program raised StopIteration") from error
        except Exception as error:
            if _is_handle(error) and id(type(error)) not in self._named_classes:
                _raise_first_guess(error)
            raise
        if id(handle) in self._named_classes and _is_handle(result):
            self._constructed.add(id(result))
        return result

    def _operate(self, operation: str, handle: Any, arguments: tuple[Any, ...]) -> Any:
        if operation in COMPARISONS or operation in ARITHMETIC:
            return self._combine(operation, handle, *arguments)
        if operation == "truth":
            return self._observe(operation, handle)
        if operation in _MEASURES and id(handle) in self._sums:
            raise TypeError("the program's result is no number")
        if operation == "__hash__" and self.has_content(handle):
            return hash(self._content(handle))
        asks = operation == "__contains__" or (operation == "getattr" and arguments[0] in QUESTIONS)
        if asks and id(handle) not in self._constructed:
            return self._answer(operation, handle, *arguments)
        result = self.request(operation, handle, arguments)
        if operation == "__exit__" and arguments[0] is not None:
            return result and not _is_failure(arguments[1])
        return result

    def _answer(self, operation: str, handle: Any, asked: Any) -> Any:
        """Return what the content or the items say, since the program could say yes to anything."""
        content = self._content(handle) if self.has_content(handle) else (item for item in handle)
        return asked in content if operation == "__contains__" else getattr(content, asked)

    def _combine(self, operation: str, handle: Any, other: Any, *rest: Any) -> Any:
        """Return the result of a comparison or an operator. The program compares only its own objects."""
        if self.has_content(handle) and (operation in COMPARISONS or not _is_handle(other)):
            return _on_data(operation, self._content(handle), other)
        if _is_handle(other):
            result = self.request(operation, handle, (other, *rest))
            return not self._equals_anything(handle) if operation == "__eq__" and result is True else result
        if operation in COMPARISONS or operation in _DIFFERENCES:
            return NotImplemented
        result = self.request(operation, handle, (other, *rest))
        if not _is_handle(result) or self.has_content(result):
            return NotImplemented
        is_sum = operation in _SUMS and id(handle) not in self._constructed
        if is_sum or id(handle) in self._sums:
            self._sums.add(id(result))
        return result

    def _equals_anything(self, handle: Any) -> bool:
        try:
            return self.request("__eq__", handle, (os.urandom(8).hex(),)) is True
        except Exception:
            return False

    def _observe(self, question: str, handle: Any) -> Any:
        """Return the same answer until the test acts, or x could be large and then small in `1 < x < 2`."""
        if (key := (question, id(handle))) in self._observed:
            return self._observed[key]
        answer = self.request(question, handle, ())
        # An object that the test made may follow a clock, or a list that the test changes. A number cannot.
        if id(handle) not in self._constructed or (question == "content" and type(answer) in ATOMS):
            self._observed[key] = answer
        return answer

    def _content(self, handle: Any) -> Any:
        content = self._observe("content", handle)
        if _is_handle(content):
            self.broken(ValueError("a content is not data"))
        return content

    def definition_of(self, value: Any) -> tuple[Any, ...]:
        """A library's module, class or function goes by name, so that the program uses its own."""
        name = _library_name(value)
        return ("named", *name) if name else super().definition_of(value)

    def may_export(self, value: Any) -> bool:
        # The program gets the class of each object too, and a library's could open files or make functions.
        if issubclass(type(value), type):
            return bool(value.__module__ == TEST_MODULE)
        return _library_name(value) is None

    def perform(self, operation: str, target: Any, arguments: list[Any]) -> Any:
        if operation == "getattr" and arguments[0] == "__dict__":
            return {name: value for name, value in vars(target).items() if _may_read(target, name)}
        if operation in ("getattr", "setattr", "delattr"):
            name = arguments[0]
            may_read = type(name) is str and _may_read(target, name)
            if not (may_read and (operation == "getattr" or _may_change(target, *arguments))):
                raise AttributeError(f"{name!r} is the test's own")
        return super().perform(operation, target, arguments)


class UnfinishedCheck:
    """Marks an exception that cuts short a `with` block ending in a check, so that no program swallows it."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, cls: object, error: Any, traceback: object) -> None:
        if error is not None:
            BaseException.__setattr__(error, "__skips_a_check__", True)


def _raise_first_guess(error: Exception) -> None:
    """An error that is a ValueError and a TypeError at once would satisfy a test for either."""
    first, *others = (cls for cls in type(error).__mro__ if cls.__module__ == "builtins")
    if not all(issubclass(first, cls) for cls in others):
        raise first(*error.args) from None


def _is_failure(error: Any) -> bool:
    cls = type(error)
    is_ordinary = issubclass(cls, Exception) and not issubclass(cls, AssertionError)
    return not is_ordinary or hasattr(error, "__skips_a_check__")


def _on_data(operation: str, content: Any, other: Any) -> Any:
    if operation in ("__divmod__", "__rdivmod__"):
        return divmod(content, other) if operation == "__divmod__" else divmod(other, content)
    if not hasattr(operator, operation):
        return getattr(operator, operation.replace("__r", "__"))(other, content)
    return getattr(operator, operation)(content, other)


def _library_name(value: Any) -> tuple[str, str] | None:
    if isinstance(value, type(sys)):
        return value.__name__, ""
    if not isinstance(value, type | type(len) | type(_on_data) | type(str.upper)):
        return None
    module = getattr(value, "__module__", None) or "builtins"
    found = None if module in (TEST_MODULE, "solution") else sys.modules.get(module)
    for step in value.__qualname__.split("."):
        found = getattr(found, step, None)
    return (module, value.__qualname__) if found is value else None


def _may_read(target: Any, name: str) -> bool:
    if is_special(name):
        return name in DESCRIPTIONS
    cls = target if isinstance(target, type) else type(target)
    if _is_mock(target) and _is_mock_machinery(name):
        return False
    # A format string reads any attribute.
    if issubclass(cls, str) and name.startswith("format"):
        return False
    return not name.startswith("_") or cls.__module__ == TEST_MODULE


def _is_mock(target: Any) -> bool:
    mock = sys.modules.get("unittest.mock")
    # `create_autospec` wraps a mock in a function.
    return bool(
        mock and isinstance(getattr(target, "__dict__", {}).get("mock", target), mock.NonCallableMock)
    )


def _is_mock_machinery(name: str) -> bool:
    """Return whether the name leads to what a mock has recorded, which is the test's evidence."""
    is_member = hasattr(sys.modules["unittest.mock"].MagicMock, name)
    return is_member or name.startswith(("_", "assert", "mock", "method_calls"))


def _may_change(target: Any, name: str, value: Any = None) -> bool:
    """Return whether a program may set this: a field of an instance, but no class and no method."""
    if isinstance(target, type) or not may_be_field(type(target), name):
        return False
    # Any attribute of a mock is a method, until it is given a plain value.
    return type(value) in {*ATOMS, list, tuple, set, dict} or not _is_mock(target)
