"""What a reward is, and the `reward` decorator that registers one."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar

from reward_service.core.completion import Completion
from reward_service.core.contract import Group, Params, Score
from reward_service.core.errors import SetupError
from reward_service.core.reasons import Reason

F = TypeVar("F", bound=Callable[..., Any])
ExecutorName = Literal["cpu", "sandbox", "network"]

# The `version` of a built-in reward: the hash of our source, which is in every cache key, stands for it.
BUILT_IN = "built-in"
# A name goes into URLs, lists such as `a,b:0.1`, and metric labels.
_NAME = re.compile(r"[\w./-]{1,100}")


@dataclass(frozen=True, eq=False)
class Reward:
    """A registered reward. The fields from `params` on are the options of `reward`."""

    name: str
    # Takes (completion, problem, params), and may be async. Returns a Score, a number or None.
    function: Callable[..., Any]
    params: type[Params] = Params
    # Where the gold or the tests stand. The reward is `not_applicable` where all of these are null.
    columns: Sequence[str] = ()
    # The other columns that it sees.
    also_reads: Sequence[str] = ()
    # Reads (group, params) into the problem that the function gets in the group's place, once for all its
    # completions. It raises BadReferenceError for the data's fault, and returns None for `not_applicable`.
    prepare: Callable[[Group, Any], Any] | None = None
    # Whether it tells right from wrong, and gives the reason `correct` for right.
    correctness: bool = False
    # Reasons of its own for a number, beside those of `Reason`.
    reasons: Sequence[str] = ()
    # Turns caching on. Change it whenever a verdict could change.
    version: str | None = None
    # The fields that every completion must carry.
    needs: Sequence[Literal["tokens", "truncated"]] = ()
    # Whether it uses the sandbox, and so waits for a code slot.
    runs_code: bool = False
    # Returns what this installation lacks for it, if anything.
    why_unavailable: Callable[[], str | None] | None = None
    # "answer" or "code". In a plain list, it is `not_applicable` to a row whose gold is of the other type.
    gold_type: str | None = None
    # Returns what decides a group's verdicts beside its columns, such as the state of files on disk.
    depends_on: Callable[[Group], str] | None = None
    # Returns the part of a completion that decides the verdict. Completions alike in it are scored once.
    deciding_text: Callable[[Completion], str] | None = None
    # A last pass that ranks completions against each other: (scores, lengths, group sizes, params) -> scores.
    compare: Callable[[Sequence[Score], Sequence[int], Sequence[int], Any], list[Score]] | None = None

    @cached_property
    def executor(self) -> ExecutorName:
        """What the reward waits for."""
        if inspect.iscoroutinefunction(self.function):
            return "network"
        return "sandbox" if self.runs_code else "cpu"

    @cached_property
    def all_reasons(self) -> frozenset[str]:
        return frozenset(map(str, (*Reason, *self.reasons)))

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").partition("\n\n")[0].split())

    def reference_columns(self, params: Params) -> Sequence[str]:
        """Return where the gold or the tests may stand. A `column` parameter replaces the usual places."""
        if not params.needs_reference():
            return ()
        column = getattr(params, "column", None)
        return (column,) if column else self.columns

    def read_columns(self, params: Params) -> Sequence[str]:
        return *self.reference_columns(params), *self.also_reads, *params.further_columns()


_registered: dict[str, Reward] = {}


def reward(name: str, **options: Any) -> Callable[[F], F]:
    """Register `function(completion, group, params)` under this name. `Reward` lists the options."""
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise SetupError(f'A reward needs a plain name, as in @reward("my_reward"), not {name!r}.')

    def register_function(function: F) -> F:
        try:
            new = Reward(name, function, **options)
            _check(new)
        except TypeError as error:
            raise SetupError(f'The reward "{name}" cannot be used: {error}.') from None
        register(new)
        return function

    return register_function


def register(new: Reward) -> None:
    old = _registered.get(new.name)
    if old and not _redefines(new, old):
        raise SetupError(f'Two rewards are named "{new.name}". Rename or remove the plug-in that adds one.')
    _registered[new.name] = new


def registered_rewards() -> dict[str, Reward]:
    """Return the rewards that this process has defined so far, in that order."""
    return dict(_registered)


def _redefines(new: Reward, old: Reward) -> bool:
    """Return whether this is the same reward again, as when a notebook's cell or a plug-in runs twice."""
    if new.function.__module__ == old.function.__module__ == "__main__":
        return True
    new_code, old_code = (getattr(inspect.unwrap(each.function), "__code__", None) for each in (new, old))
    return bool(new_code and old_code) and _place(new_code) == _place(old_code)


def _place(code: Any) -> tuple[str, int]:
    return code.co_filename, code.co_firstlineno


def _check(new: Reward) -> None:
    _check_signature("its function", new.function, "completion", "group", "params")
    if new.prepare:
        _check_signature("prepare", new.prepare, "group", "params")
    if inspect.iscoroutinefunction(new.prepare):
        raise TypeError("prepare cannot be async")
    if inspect.isgeneratorfunction(new.function) or inspect.isasyncgenfunction(new.function):
        raise TypeError("its function must return a score, not yield one")
    if new.runs_code and new.executor == "network":
        raise TypeError("a reward that runs code cannot be async")
    if not (isinstance(new.params, type) and issubclass(new.params, Params)):
        raise TypeError("params must be a subclass of Params")
    for option in "columns", "also_reads", "reasons", "needs":
        if isinstance(value := getattr(new, option), str):
            raise TypeError(f'{option} must be a list, as in {option}=["{value}"]')
    if not set(new.needs) <= {"tokens", "truncated"}:
        raise TypeError('needs can hold only "tokens" and "truncated"')


def _check_signature(what: str, function: Callable[..., Any], *arguments: str) -> None:
    signature = inspect.signature(function)
    try:
        signature.bind(*arguments)
    except TypeError:
        raise TypeError(f"{what} must take ({', '.join(arguments)}), but takes {signature}") from None
