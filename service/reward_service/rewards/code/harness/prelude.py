"""The imports that LeetCode programs take for granted."""

import builtins
import re
from functools import cache
from importlib import import_module

# As if star-imported in this order, so a later one wins.
_STARRED = (
    "typing", "string", "re", "datetime", "collections", "heapq", "bisect", "copy", "math", "random",
    "statistics", "itertools", "functools", "operator", "io", "sys", "json",
)  # fmt: skip
_MODULES = {name: name for name in (*_STARRED, "fractions", "time")} | {"np": "numpy"}
_SORTED_CONTAINERS = ("SortedList", "SortedDict", "SortedSet")
_NAME = re.compile(r"(?<![\w.])(\w++\.?)")

# A name, its module, and the member of that module, or "" for the module itself.
Import = tuple[str, str, str]


def prelude_for(code: str) -> list[Import]:
    """Return the imports of only those names that the code mentions, since each slows every test."""
    mentions, homes = set(_NAME.findall(code)), _homes()
    imports = {name: (name, homes[name], name) for word in mentions if (name := word.rstrip(".")) in homes}
    # `bisect` and `copy` name both a module and a function; a dot tells which is meant.
    imports |= {name: (name, module, "") for name, module in _MODULES.items() if f"{name}." in mentions}
    return sorted(imports.values())


@cache
def _homes() -> dict[str, str]:
    homes = dict.fromkeys(_SORTED_CONTAINERS, "sortedcontainers")
    for name in _STARRED:
        module = import_module(name)
        homes |= dict.fromkeys(getattr(module, "__all__", vars(module)), name)
    return {name: home for name, home in homes.items() if name[0] != "_" and not hasattr(builtins, name)}
