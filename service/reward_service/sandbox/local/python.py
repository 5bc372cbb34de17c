"""Prepares a Python program: picks the fork server that suits it, and compiles it there."""

import marshal
import re
from dataclasses import replace

from cachetools import LRUCache

from reward_service.sandbox.interface import Ending, Input, Limits, Program
from reward_service.sandbox.languages import Language
from reward_service.sandbox.languages.python import BUNDLED_PACKAGE, with_bundled_package
from reward_service.sandbox.local.inside import protocol
from reward_service.sandbox.local.job import Launchable, compile_error
from reward_service.sandbox.local.pool import Pool
from reward_service.sandbox.local.profiles import Profile, python_profile
from reward_service.sandbox.local.python_install import programs_python

# Each preloaded module makes every fork dearer, so a program gets the smallest set that covers its imports.
_BARE = ("math",)
_LIGHT = ("bisect", "collections", "functools", "heapq", "itertools", "operator", "threading")
_USUAL = (
    *("array", "ast", "cmath", "copy", "dataclasses", "datetime", "decimal", "enum", "fractions", "json"),
    *("queue", "random", "re", "signal", "statistics", "string", "traceback", "typing"),
)
_HEAVY = {
    "numpy": ("numpy", "numpy.random"),
    "pandas": ("pandas",),
    "pytest": ("pytest",),
    "unittest": ("unittest", "unittest.mock"),
}

_IMPORT_STATEMENT = re.compile(rb"\b(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([\w., \t]+))")
_WORD = re.compile(r"\w+")

_COMPILE_LIMITS = Limits(cpu_seconds=10, wall_seconds=20, output_bytes=256 << 20)
_KEPT_FILES = 64
_LARGEST_KEPT_BYTES = 1 << 20


class PythonBuilder:
    def __init__(self, pool: Pool, language: Language) -> None:
        self._pool = pool
        self._language = language
        self._python = programs_python()
        self._lacks_bundled_package = not self._python.has(BUNDLED_PACKAGE)
        # The code of reusable files, by path and source.
        self._kept: LRUCache[tuple[str, bytes], bytes] = LRUCache(_KEPT_FILES)

    def build(self, program: Program) -> tuple[Profile, Launchable]:
        if self._lacks_bundled_package:
            program = with_bundled_package(program)
        # A box knows a program by this object, so each load gets its own.
        files = dict(program.files)
        harness = files.pop(program.sources[0]) if program.has_harness else b""
        program = replace(program, files=files)
        sources = {
            path: source
            for path, source in program.files.items()
            if path.endswith(".py") or path in program.sources
        }
        imported = program.preload.union(*map(_imports, sources.values()))
        profile = python_profile(self._python, _preload(imported), harness)
        image = marshal.dumps(self._compile(program, sources, profile))
        argv, out_of_memory = program.sources[:1], self._language.out_of_memory
        return profile, Launchable(protocol.RUN_PYTHON, argv, program.files, image, out_of_memory)

    def _compile(self, program: Program, sources: dict[str, bytes], profile: Profile) -> dict[str, bytes]:
        compiled = {
            path: self._kept[path, source] for path, source in sources.items() if (path, source) in self._kept
        }
        # A broken file that came with the problem is not the program's fault, and fails only when imported.
        missing = {
            path: (source, path in program.sources or path not in program.reusable)
            for path, source in sources.items()
            if path not in compiled
        }
        if missing:
            compiler = Launchable(protocol.COMPILE_PYTHON, (), program.files)
            run = self._pool.run_once(profile, compiler, Input(marshal.dumps(missing)), _COMPILE_LIMITS)
            if run.ending is not Ending.EXITED or run.exit_code:
                raise compile_error(run)
            for path, code in marshal.loads(run.output).items():
                compiled[path] = code
                if path in program.reusable and len(sources[path]) + len(code) < _LARGEST_KEPT_BYTES:
                    self._kept[path, sources[path]] = code
        return compiled


def _imports(source: bytes) -> list[str]:
    """A quick guess. A miss costs only time: the program then imports the module itself."""
    return _WORD.findall(b" ".join(one or many for one, many in _IMPORT_STATEMENT.findall(source)).decode())


def _preload(wanted: frozenset[str]) -> tuple[str, ...]:
    heavy = tuple(module for name, modules in _HEAVY.items() if name in wanted for module in modules)
    usual = _USUAL if heavy or not wanted.isdisjoint(_USUAL) else ()
    light = _LIGHT if usual or not wanted.isdisjoint(_LIGHT) else ()
    return _BARE + light + usual + heavy
