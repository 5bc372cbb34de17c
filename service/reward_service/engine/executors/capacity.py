"""How much of the machine this process may use, and the limits that our own processes adjust."""

import math
import os
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from reward_service.sandbox.interface import Limits

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
_ENOUGH_OPEN_FILES = 65_536


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    quotas = [
        quota / period for quota, period in _limits(["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    ]
    return math.ceil(min([cores, *quotas]))


def usable_memory() -> int:
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([installed, *(limit for (limit,) in _limits(["memory.max"], ["memory.limit_in_bytes"]))])


def code_slots() -> int:
    """Return how many programs can run at once, each at its memory limit."""
    return max(1, min(usable_cores(), usable_memory() // Limits().memory_bytes))


def open_file_limit() -> int:
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def raise_open_file_limit() -> None:
    """Raise the soft limit on open files, since one trainer's requests need more than the usual 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _ENOUGH_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _ENOUGH_OPEN_FILES)
    with suppress(ValueError, OSError):  # macOS has a lower cap of its own.
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _limits(*file_sets: list[str]) -> Iterator[list[int]]:
    """The numbers in each set of files (cgroup v2's, v1's), in our cgroups and all those above them."""
    for folder in _cgroup_folders():
        for names in file_sets:
            # No limit is spelled as a missing file, "max" or -1.
            with suppress(OSError, ValueError):
                numbers = [int(word) for name in names for word in (folder / name).read_text().split()]
                if min(numbers) > 0:
                    yield numbers


def _cgroup_folders() -> Iterator[Path]:
    with suppress(OSError):
        for line in OWN_CGROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            own = Path(path.lstrip("/"))
            yield from (CGROUPS / controllers / folder for folder in (own, *own.parents))
