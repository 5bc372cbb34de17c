"""Handles: local classes and objects that stand for the other side's, and pass on what is done to them."""

from types import SimpleNamespace
from typing import Any


def _special(names: str) -> frozenset[str]:
    return frozenset(f"__{name}__" for name in names.split())


_OPERATORS = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
COMPARISONS = _special("eq ne lt le gt ge")
ARITHMETIC = _special(" ".join(side + name for name in _OPERATORS.split() for side in ("", "r", "i")))
# A handle's class has those of these that the real class has.
SPECIAL_METHODS = (
    COMPARISONS
    | ARITHMETIC
    | _special("call get hash bool str repr format bytes int float complex index round abs neg pos invert")
    | _special("len iter next reversed contains getitem setitem delitem enter exit")
)
# Special attributes that are read from the real object. Any other would lead to its side's variables.
DESCRIPTIONS = _special("name qualname doc module dict wrapped")
# Methods that compare, which a test asks of text, sets and tables.
QUESTIONS = frozenset({"startswith", "endswith", "issubset", "issuperset", "isdisjoint", "equals"})


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def may_be_field(cls: type, name: str) -> bool:
    """Return whether data may have a field of this name. None may pose as a method that a test trusts."""
    return not (is_special(name) or name in QUESTIONS or callable(getattr(cls, name, None)))


def _get(handle: Any, name: str) -> Any:
    if name == "__dataclass_fields__":
        # The names are written into source code, so each must be real text, which is then checked.
        fields = [field for field in handle.__link__.operate("fields", handle, (), {}) if type(field) is str]
        return __import__("dataclasses").make_dataclass("Fields", fields, init=False).__dataclass_fields__
    if name == "__code__":
        # `patch` reads the flags of the function that it replaces.
        return SimpleNamespace(co_flags=0)
    if is_special(name) and name not in DESCRIPTIONS:
        raise AttributeError(name)
    return handle.__link__.operate("getattr", handle, (name,), {})


def _set(handle: Any, name: str, value: Any) -> None:
    if is_special(name):
        # Such as the traceback of an exception.
        (type if isinstance(handle, type) else object).__setattr__(handle, name, value)
    else:
        handle.__link__.operate("setattr", handle, (name, value), {})


def _passed_on(operation: str) -> Any:
    def method(handle: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return handle.__link__.operate(operation, handle, arguments, keywords)

    return method


def _stays(handle: Any, protocol: int) -> Any:
    raise TypeError(f"a {type(handle).__name__} of another process cannot be pickled")


class ClassHandle(type):
    __getattr__, __setattr__, __delattr__ = _get, _set, _passed_on("delattr")
    __call__ = _passed_on("__call__")
    __doc__ = property(lambda cls: _get(cls, "__doc__"))
    # For an Enum.
    __iter__, __len__, __getitem__ = map(_passed_on, ("__iter__", "__len__", "__getitem__"))

    def __bool__(cls) -> bool:
        return True


def class_handle(link: Any, name: str, bases: list[type], methods: list[str], claimed: type | None) -> type:
    """Return a class whose instances are handles. For `isinstance` they are also of the `claimed` class."""
    members = {method: _passed_on(method) for method in methods if method in SPECIAL_METHODS}
    if "__bool__" in members or "__len__" in members:
        members["__bool__"] = _passed_on("truth")
    members |= {
        "__link__": link,
        "__slots__": (),
        "__getattr__": _get,
        "__setattr__": _set,
        "__delattr__": _passed_on("delattr"),
        "__copy__": _passed_on("copy"),
        "__deepcopy__": lambda handle, _: link.operate("deepcopy", handle, (), {}),
        "__reduce_ex__": _stays,
        "__class__": property(lambda handle: claimed or type(handle)),
        "__doc__": property(lambda handle: _get(handle, "__doc__")),
        "__module__": "solution",
    }
    return ClassHandle(name, tuple(bases), members)
