"""Lets recursion through C, as through `lru_cache`, go as deep on Python 3.12 and 3.13 as on the others.

Those two cap it at a few thousand levels, whatever `sys.setrecursionlimit` says, and have no call to raise
the cap. Providers get this file too, so it stands alone.
"""

import _thread
import sys

# Over a million levels of `lru_cache`. Past that, the stack would meet the memory limit anyway.
_C_CALLS = 1 << 22
# The counter is among the first fields of a thread's state.
_FIELDS_SEARCHED = 16


def lift_c_recursion_cap() -> None:
    if sys.version_info[:2] not in ((3, 12), (3, 13)):
        return
    import ctypes

    api = ctypes.PyDLL(None)
    api.PyThreadState_Get.restype = ctypes.POINTER(ctypes.c_int)

    def counted_fields() -> list[int]:
        """Return the fields that the public call adds 1 to. The counter's place differs between builds."""
        state = api.PyThreadState_Get()
        before = state[:_FIELDS_SEARCHED]
        api.Py_LeaveRecursiveCall()
        return [field for field, value in enumerate(before) if state[field] == value + 1]

    (counter,) = counted_fields()

    def lift() -> None:
        api.PyThreadState_Get()[counter] = _C_CALLS

    def lift_in_new_threads(name: str) -> None:
        start = getattr(_thread, name)

        def start_lifted(function: object, /, *args: object, **options: object) -> object:
            def run(*arguments: object, **keywords: object) -> object:
                lift()
                return function(*arguments, **keywords)  # type: ignore[operator]

            return start(run, *args, **options)

        setattr(_thread, name, start_lifted)
        if threading := sys.modules.get("threading"):
            setattr(threading, "_" + name, start_lifted)

    lift()
    for name in {"start_new_thread", "start_joinable_thread"}.intersection(dir(_thread)):
        lift_in_new_threads(name)
