"""One side of the conversation between a test and a program: it sends requests, and serves the other's.

The sides take turns. A message is pickled plain data, and is read by an unpickler that knows no class.
"""

import _thread
import sys
import types
from _pickle import Unpickler, dumps
from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any, NoReturn

from reward_service.rewards.code.harness.inside.handles import (
    SPECIAL_METHODS,
    ClassHandle,
    class_handle,
    may_be_field,
)
from reward_service.rewards.code.harness.inside.kinds import ATOMS, full_name, kind_of
from reward_service.rewards.code.harness.inside.loans import Loans
from reward_service.rewards.code.harness.inside.pipes import Exchange

# The number of the program's one object that both sides know from the start.
LOADER = -1
_RETURNED, _RAISED = "returned", "raised"
_PICKLE_PROTOCOL = 5
_NO_KEYWORDS: dict[str, Any] = {}
# A subclass or look-alike of these has a content: the same thing as plain data.
_CONTENTS: dict[str, Callable[[Any], Any]] = {
    "builtins.int": lambda value: int.__int__(value),
    "builtins.float": lambda value: float.__float__(value),
    "builtins.str": lambda value: str.__str__(value),
    "builtins.bytes": bytes,
    "builtins.tuple": tuple,
    **dict.fromkeys(("builtins.list", "collections.UserList", "sortedcontainers.SortedList"), list),
    **dict.fromkeys(("builtins.dict", "collections.Mapping"), lambda mapping: dict(mapping.items())),
    **dict.fromkeys(("builtins.set", "builtins.frozenset", "collections.Set"), set),
    "collections.deque": lambda items: __import__("collections").deque(items),
    "numpy.ndarray": lambda array: __import__("numpy").array(array),
}
_UNNAMED_BUILTINS = {cls.__name__: cls for cls in vars(types).values() if isinstance(cls, type)}
# Their exceptions end a test without failing it, and their wildcards equal anything.
_TEST_RUNNERS = ("pytest", "_pytest", "unittest")


def _content(value: Any) -> Any:
    return next(_CONTENTS[name] for name in _lineage(type(value)) if name in _CONTENTS)(value)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "getattr": getattr,
    "setattr": setattr,
    "delattr": delattr,
    "content": _content,
    "truth": bool,
    "fields": lambda value: tuple(value.__dataclass_fields__),
    "copy": lambda value: __import__("copy").copy(value),
    "deepcopy": lambda value: __import__("copy").deepcopy(value),
    "await": lambda coroutine: __import__("asyncio").run(coroutine),
}


class _PlainUnpickler(Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise ValueError("a message may hold only plain data")


class Link(Loans):
    def __init__(self, first_number: int, exchange: Exchange) -> None:
        super().__init__(first_number)
        self.exchange = exchange
        self._turn = _thread.RLock()
        self.messages_received = 0
        # Whether `outgoing_effects` is worth asking.
        self.has_effects = False
        # Live objects and classes of both sides. Ours may be operated on only if they are in `exported`.
        self.exported: dict[int, Any] = {}
        self._objects: dict[int, Any] = {}
        self._number_of_object: dict[int, int] = {}
        self._outgoing_definitions: dict[int, tuple[Any, ...]] = {}
        self._incoming_definitions: dict[int, tuple[Any, ...]] = {}
        # The handles' classes that have a content, each with the class of data that it derives from.
        self._with_content: dict[type, type | None] = {}

    @staticmethod
    def unpickle(message: bytes, /) -> Any:
        return _PlainUnpickler(BytesIO(message)).load()

    def broken(self, error: BaseException) -> NoReturn:
        """End the conversation, because the other side has ended or sent nonsense."""
        raise NotImplementedError

    def outgoing_effects(self) -> Any:
        """Return what this side has printed or written since its last message."""

    def apply_effects(self, effects: Any) -> None:
        pass

    def operate(
        self, operation: str, handle: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        """Return what the operation gives on the object that the handle stands for."""
        return self.request(operation, handle, arguments, keywords)

    def perform(self, operation: str, target: Any, arguments: list[Any]) -> Any:
        """Return what the other side's request, if it is no call, gives on an object of ours."""
        if operation not in SPECIAL_METHODS:
            return _OPERATIONS[operation](target, *arguments)
        if isinstance(target, type):
            return getattr(type(target), operation)(target, *arguments)
        return getattr(target, operation)(*arguments)

    def request(
        self, operation: str, handle: Any, arguments: tuple[Any, ...], keywords: dict[str, Any] = _NO_KEYWORDS
    ) -> Any:
        number = self._number_of_object[id(handle)]
        with self._turn:
            message = self._message(operation, number, [*arguments, *keywords.values()], tuple(keywords))
            return self._converse(message)

    def serve(self) -> NoReturn:
        """Answer requests until the other side ends."""
        with self._turn:
            self._converse(None, yields_turn=True)
        self.broken(ValueError("an answer came that nobody asked for"))

    def adopt(self, number: int, value: Any) -> None:
        self._objects[number] = value
        self._number_of_object[id(value)] = number

    def has_content(self, handle: Any) -> bool:
        return type(handle) in self._with_content

    def _converse(self, message: bytes | None, *, yields_turn: bool = False) -> Any:
        """Send the message, and serve requests until its answer comes. Returns or raises that."""
        watched: Sequence[int]
        while True:
            try:
                received = self.unpickle(self.exchange(message))
                operation, number, values, names, *rest = received
                self.messages_received += 1
                if rest:
                    values, watched = self._unpacked(values, *rest)
                if operation == _RETURNED:
                    return values[0]
                if operation == _RAISED and issubclass(type(values[0]), BaseException):
                    break
                if not rest:
                    watched = self.borrow(values) if list in map(type, values) else ()
                target = self.exported[number]
                keywords = (
                    {name: values.pop(-len(names) + at) for at, name in enumerate(names)} if names else {}
                )
            except Exception as error:
                self.broken(error)
            # The program's threads may call the test back while its main thread waits for them.
            if yields_turn:
                self._turn.release()
            try:
                if operation == "__call__":
                    operation, values = _RETURNED, [target(*values, **keywords)]
                else:
                    operation, values = _RETURNED, [self.perform(operation, target, list(values))]
            except BaseException as error:
                operation, values = _RAISED, [error.with_traceback(None)]
            if yields_turn:
                self._turn.acquire()
            # Nothing here may still hold the arguments.
            del received, keywords
            message = self._message(operation, 0, values, (), watched)
        raise values[0]

    def _message(
        self,
        operation: str,
        number: int,
        values: list[Any],
        names: tuple[str, ...],
        watched: Sequence[int] = (),
    ) -> bytes:
        """Return a request or an answer. The last values are keyword arguments, with these `names`."""
        kept = self.borrowed and self.settle()
        if not (self.containers or self.has_effects) and (
            ATOMS.issuperset(map(type, values))
            or (self.can_give(values) if operation in (_RETURNED, _RAISED) else self.lend(values))
        ):
            return dumps((operation, number, values, names), _PICKLE_PROTOCOL)
        try:
            encoded, updates, released = self.pack(values, watched)
            definitions, self._outgoing_definitions = self._outgoing_definitions, {}
            effects = self.has_effects and self.outgoing_effects()
            rest = kept, updates, released, definitions, effects
            return dumps((operation, number, encoded, names, *rest), _PICKLE_PROTOCOL)
        except Exception as error:
            self.broken(error)

    def _unpacked(
        self, encoded: Any, kept: Any, updates: Any, released: Any, definitions: Any, effects: Any
    ) -> tuple[list[Any], list[int]]:
        """Return a message's values, and the containers that they lead to."""
        if kept:
            self.number_lent(kept)
        self._incoming_definitions.update(definitions)
        if effects:
            self.apply_effects(effects)
        return self.unpack(encoded, updates, released), [update[0] for update in updates]

    def may_export(self, value: Any) -> bool:
        return True

    def number_of_object(self, value: Any) -> int:
        if (number := self._number_of_object.get(id(value))) is None:
            self.adopt(number := next(self.numbers), value)
            self._outgoing_definitions[number] = self.definition_of(value)
            if self.may_export(value):
                self.exported[number] = value
        return number

    def object_numbered(self, number: int) -> Any:
        if number not in self._objects:
            self.adopt(number, self.defined(*self._incoming_definitions.pop(number)))
        value = self._objects[number]
        return self._awaited(value) if type(value).__name__ == "coroutine" else value

    def definition_of(self, value: Any) -> tuple[Any, ...]:
        """Return what the other side needs to make a stand-in for an object that it has not met."""
        cls = type(value)
        if issubclass(cls, BaseException):
            return "exception", self.number_of_object(cls), *self._encode_all(_exception_parts(value))
        if not issubclass(cls, type):
            return "instance", self.number_of_object(cls)
        bases = [self.number_of_object(base) for base in value.__bases__ if base is not object]
        has_content = _has_content(value)
        return "class", str(value.__module__), value.__name__, bases, _methods_of(value), has_content

    def defined(self, tag: str, *definition: Any) -> Any:
        if tag == "class":
            return self._class_for(*definition)
        cls = self.object_numbered(definition[0])
        if tag == "exception":
            return _exception(cls, *self._decode_all(definition[1:]))
        if type(cls) is not ClassHandle:
            if cls.__name__ not in self.shared_classes and _is_data(cls):
                raise ValueError("data came as a handle")
            cls = class_handle(self, cls.__name__, [], _methods_of(cls), cls)
        return object.__new__(cls)

    async def _awaited(self, coroutine: Any) -> Any:
        return self.request("await", coroutine, ())

    def _class_for(
        self, module: str, name: str, base_numbers: list[int], methods: list[str], has_content: bool
    ) -> type:
        """Return our own class where the two sides mean the same data or exception, else a handle."""
        bases = [self.object_numbered(number) for number in base_numbers]
        own = self.shared_classes.get(name) or _loaded_class(module, name)
        if own and (name in self.shared_classes or _is_data(own)):
            return own
        kept = [base for base in bases if type(base) is ClassHandle or issubclass(base, BaseException)]
        if has_content and not own:
            plain = (self._with_content.get(base, base) for base in bases)
            own = next((base for base in plain if base and _has_content(base)), None)
        cls = class_handle(self, name, kept, methods, own)
        if has_content:
            self._with_content[cls] = own
        return cls


def _lineage(cls: type) -> list[str]:
    return [full_name(parent) for parent in cls.__mro__]


def _has_content(cls: type) -> bool:
    return not _CONTENTS.keys().isdisjoint(_lineage(cls))


def _methods_of(cls: type) -> list[str]:
    return sorted(SPECIAL_METHODS.intersection(name for parent in cls.__mro__[:-1] for name in vars(parent)))


def _is_data(cls: type) -> bool:
    return cls in ATOMS or kind_of(cls) is not None or issubclass(cls, BaseException)


def _loaded_class(module: str, name: str) -> type | None:
    """Return the class of this name if its module is loaded here. The other side makes us import nothing."""
    if module.startswith(_TEST_RUNNERS) or module not in sys.modules:
        return None
    found: Any = vars(sys.modules[module]).get(name) or _UNNAMED_BUILTINS.get(name)
    # By its own name, and not by an alias in some other module.
    is_class = issubclass(type(found), type) and (found.__module__, found.__name__) == (module, name)
    return found if is_class else None


def _exception_parts(error: BaseException) -> list[Any]:
    own = {name: getattr(error, name, None) for name in ("errno", "strerror", "filename", "value", "code")}
    fields = {name: value for name, value in own.items() if value is not None} | vars(error)
    return [error.args, *fields.items()]


def _exception(cls: Any, arguments: tuple[Any, ...], *fields: tuple[str, Any]) -> BaseException:
    builtin = next(parent for parent in cls.__mro__ if parent.__module__ == "builtins")
    error: BaseException = builtin.__new__(cls, *arguments)
    # A Unicode error has no message without its own `__init__`. A library's may want other arguments.
    (builtin if issubclass(cls, UnicodeError) else BaseException).__init__(error, *arguments)
    # A handle asks for its fields when they are read.
    if type(cls) is not ClassHandle:
        for name, value in fields:
            if not name.startswith("_") and may_be_field(cls, name):
                setattr(error, name, value)
    return error
