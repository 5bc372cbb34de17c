"""The program's end of the link: loads the program, and does what the test asks of it."""

import _signal  # type: ignore[import-not-found]
import builtins
import os
import sys
from _pickle import loads
from io import BytesIO, TextIOWrapper
from typing import Any, NoReturn

from reward_service.rewards.code.harness.inside.channel import import_prelude, load_program
from reward_service.rewards.code.harness.inside.folders import Mirror
from reward_service.rewards.code.harness.inside.link import LOADER, Link
from reward_service.rewards.code.harness.inside.patches import Patches
from reward_service.rewards.code.harness.inside.pipes import Exchange

_LOOKS_PER_LIMIT = 20


def load_after_prompt(job: dict[str, Any], shared: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Return the program's module, and the names that it may use without defining them."""
    sys.modules["prompt"] = prompt = type(sys)("prompt")
    given = vars(prompt)
    given.update(import_prelude(job["prelude"]), __builtins__=builtins)
    if job["prompt"]:
        exec(job["prompt"], given)
    given.update(shared)
    return load_program(given), given


def names_of(program: Any, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(program, name) for name in names if hasattr(program, name)}


def add_names(program: Any, names: dict[str, Any]) -> None:
    vars(program).update(names | vars(program))


class ProgramLink(Link):
    # The program has nothing to fear from the test, and this is quicker.
    unpickle = staticmethod(loads)

    def __init__(self, exchange: Exchange) -> None:
        super().__init__(1, exchange)
        self.exported[LOADER] = lambda command, *arguments: getattr(self, command)(*arguments)
        self._printed: list[BytesIO] = []
        self._mirror: Mirror | None = None
        self.patch, self.set_variables = Patches().patch, Patches.set_variables

    def load(self, job: dict[str, Any]) -> dict[str, Any]:
        """Run the program, and return the names that the test wants of it."""
        sys.setrecursionlimit(job["recursion_limit"])
        if job["mirrored_folder"]:
            self._mirror = Mirror()
            self.exchange = self._mirror.moving_paths(self.exchange, job["mirrored_folder"])
        if job["call_seconds"]:
            self._limit_each_call(job["call_seconds"])
        self.has_effects = bool(job["mirrored_folder"] or job["reads_output"])
        if job["reads_output"]:
            self._printed = [BytesIO(), BytesIO()]
            streams = [TextIOWrapper(buffer, "utf-8", write_through=True) for buffer in self._printed]
            # Held here too, since a wrapper that the program drops would close its buffer.
            sys.stdout, sys.stderr = self._streams = streams
        self._program, given = load_after_prompt(job, {})
        for name in job["shared_classes"]:
            if isinstance(cls := vars(self._program).get(name, given.get(name)), type):
                self.shared_classes[name] = cls
        return self.take(job["names"])

    def take(self, names: tuple[str, ...]) -> dict[str, Any]:
        return names_of(self._program, names)

    def give(self, names: dict[str, Any]) -> None:
        add_names(self._program, names)

    def set_name(self, name: str, value: Any) -> None:
        setattr(self._program, name, value)

    def delete_name(self, name: str) -> None:
        delattr(self._program, name)

    def seed(self, module: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
        __import__(module, fromlist=["seed"]).seed(*arguments, **options)

    def _limit_each_call(self, seconds: float) -> None:
        """Let SIGPROF end an endless call early, where the test's whole limit has grown with its calls."""
        seen = []

        def look(number: int, frame: object) -> None:
            seen.append(self.messages_received)
            if seen[-_LOOKS_PER_LIMIT - 1 :].count(seen[-1]) > _LOOKS_PER_LIMIT:
                _signal.signal(number, _signal.SIG_DFL)
                _signal.raise_signal(number)

        _signal.signal(_signal.SIGPROF, look)
        _signal.setitimer(_signal.ITIMER_PROF, seconds / _LOOKS_PER_LIMIT, seconds / _LOOKS_PER_LIMIT)

    def broken(self, error: BaseException) -> NoReturn:
        if isinstance(error, EOFError | BrokenPipeError):
            os._exit(0)
        os.write(2, f"{type(error).__name__}: {error}".encode(errors="replace"))
        os._exit(1)

    def outgoing_effects(self) -> Any:
        printed, errors = map(_drained, self._printed) if self._printed else (b"", b"")
        return printed, errors, self._mirror and self._mirror.changes()

    def apply_effects(self, effects: Any) -> None:
        if self._mirror:
            self._mirror.apply(effects)

    def defined(self, tag: str, *definition: Any) -> Any:
        if tag != "named":
            return super().defined(tag, *definition)
        module, name = definition
        found = __import__(module, fromlist=["_"])
        for step in filter(None, name.split(".")):
            found = getattr(found, step)
        return found


def _drained(buffer: BytesIO) -> bytes:
    if buffer.closed:
        return b""
    content = buffer.getvalue()
    buffer.seek(0)
    buffer.truncate()
    return content
