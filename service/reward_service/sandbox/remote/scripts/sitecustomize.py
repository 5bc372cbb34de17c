"""Sent along with every Python program, so that its runs repeat as they do in the local sandbox."""

from __future__ import annotations

import _thread
import random
import sys

# Importing `typing` would double a program's start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SEED = 0


class _SeedNumpyOnImport:
    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "numpy.random":
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_seed(module: Any) -> None:
            execute(module)
            module.seed(_SEED)
            module.bit_generator.randbits = random.Random(_SEED).getrandbits

        spec.loader.exec_module = execute_and_seed
        return spec


random.seed(_SEED)
sys.meta_path.insert(0, _SeedNumpyOnImport)
# Under an unlimited stack limit, libc would give threads 2 MiB.
_thread.stack_size(64 << 20)
