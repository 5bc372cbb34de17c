"""What each kind of box may read, start and preload."""

import mimetypes
import resource
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from reward_service.core.settings import current_settings
from reward_service.sandbox.interface import Limits
from reward_service.sandbox.languages.toolchain import Policy
from reward_service.sandbox.local.python_install import PythonInstall, existing
from reward_service.sandbox.local.syscalls import Starts

PACKAGE = Path(__file__).parents[2]
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache", "/nix/store")

COMPILER_LIMITS = Limits(
    cpu_seconds=20, wall_seconds=300, memory_bytes=1536 << 20, output_bytes=256 << 20, scratch_bytes=256 << 20
)
# The supervisor watches one process, so these stop the others. They then count towards that one's total.
_COMPILER_RLIMITS = (
    (resource.RLIMIT_CPU, int(COMPILER_LIMITS.cpu_seconds) + 1),
    (resource.RLIMIT_AS, COMPILER_LIMITS.memory_bytes),
)


@dataclass(frozen=True, slots=True)
class Profile:
    starts: Starts
    readable: tuple[Path, ...]
    preload: tuple[str, ...] = ()
    # Allowed on top of the common ones.
    syscalls: tuple[str, ...] = ()
    rlimits: tuple[tuple[int, int], ...] = ()
    # A box is bound to the folders that it started with, so one that was deleted and made anew needs another.
    inodes: tuple[int, ...] = ()
    # Python source that the fork server imports, and whose `main` is then what every job runs.
    harness: bytes = b""


@cache
def python_runtime(python: PythonInstall) -> tuple[Path, ...]:
    # `mimetypes` fails on a table that exists and cannot be read.
    tables = ("/usr/share/zoneinfo", *mimetypes.knownfiles)
    return existing((*_LIBRARIES, *python.runtime, *python.package_folders, *tables))


def service_files() -> tuple[Path, ...]:
    """Return the paths that no program may read, even where they lie inside a readable folder."""
    settings = current_settings()
    return existing(path.resolve() for path in (PACKAGE, settings.token_file, settings.tests_dir) if path)


@cache
def python_profile(python: PythonInstall, preload: tuple[str, ...], harness: bytes = b"") -> Profile:
    return Profile(Starts.NOTHING, python_runtime(python), preload, harness=harness)


def profile_for(policy: Policy) -> Profile:
    """Return the box for a toolchain's command: a compiler, a runtime or a program's binary."""
    readable = existing((*_LIBRARIES, *policy.readable))
    return Profile(
        Starts.PROCESSES if policy.starts_processes else Starts.ONE_BINARY,
        readable,
        syscalls=policy.syscalls,
        rlimits=_COMPILER_RLIMITS if policy.starts_processes else (),
        inodes=tuple(path.stat().st_ino for path in readable),
    )
