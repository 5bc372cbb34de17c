"""Looks at a running program through /proc. It may end, and its threads may come and go, at any moment."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_GONE = (FileNotFoundError, ProcessLookupError, PermissionError)
# By thread state. Waiting for a disk depends on the host's load, so it counts for little. It cannot be free,
# or a program could stall on synchronous writes until the request's deadline.
_IDLENESS = {b"R": 0.0, b"D": 0.25}
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_NEARLY_ALL = 0.9
_DELETED = " (deleted)"


class Sample(NamedTuple):
    cpu_seconds: float = 0.0
    memory_bytes: int = 0
    threads: int = 0
    # How much of this moment counts as sleep: 1 if every thread sleeps, 0 if any wants a core.
    idleness: float = 0.0
    # The /proc folder of a thread that still lives. Once the first has exited, the process's own is blank.
    thread: str | None = None


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def _stat_fields(folder: str) -> list[bytes]:
    """Return the fields of `stat` from the third on. The second is a name, and may hold spaces."""
    return _read(f"{folder}/stat").rpartition(b")")[2].split()


def sample(pid: int, most_threads: int) -> Sample:
    try:
        fields = _stat_fields(f"/proc/{pid}")
        cpu_seconds = (int(fields[11]) + int(fields[12])) / _TICKS_PER_SECOND
        threads = int(fields[17])
        if threads > most_threads:
            return Sample(cpu_seconds, threads=threads)
        folders = [f"/proc/{pid}/task/{tid}" for tid in os.listdir(f"/proc/{pid}/task")]
    except _GONE:
        return Sample()

    idleness, living, memory_bytes = 1.0, None, 0
    for folder in folders:
        with suppress(*_GONE):
            if living is None and (memory_bytes := _memory_bytes(folder)):
                living = folder
            idleness = min(idleness, _IDLENESS.get(_stat_fields(folder)[0], 1.0))
        if living and not idleness:
            break
    return Sample(cpu_seconds, memory_bytes, threads, idleness if living else 0.0, living)


def _memory_bytes(thread: str) -> int:
    lines = (line.split() for line in _read(f"{thread}/status").splitlines() if line.startswith(b"Vm"))
    kib = defaultdict(int, {name: int(value) for name, value, _unit in lines})
    # The peak resident size, unless memory is held where that does not look: in swap, or in page tables.
    return max(kib[b"VmHWM:"], kib[b"VmRSS:"] + kib[b"VmSwap:"], kib[b"VmPTE:"]) << 10


def deleted_bytes(thread: str, scratch: Path, largest_file: int) -> int:
    """The size of the files that the program has deleted from `scratch` but still holds."""
    sizes: dict[int, int] = {}
    with suppress(*_GONE):
        sizes = _open_deleted_files(thread)
        if unopened := _mapped_deleted_files(thread, scratch) - sizes.keys():
            # It may have been opened or closed between the two looks.
            sizes |= _open_deleted_files(thread)
            unopened &= _mapped_deleted_files(thread, scratch)
            # Held by a mapping alone, a file has no size that we can ask for.
            sizes = dict.fromkeys(unopened, largest_file) | sizes
    return sum(sizes.values())


def _open_deleted_files(thread: str) -> dict[int, int]:
    """Return their sizes, by inode."""
    sizes = {}
    for descriptor in os.listdir(f"{thread}/fd"):
        with suppress(OSError):
            link = f"{thread}/fd/{descriptor}"
            status = os.stat(link)
            if status.st_nlink == 0 and not os.readlink(link).startswith("/memfd:"):
                sizes[status.st_ino] = status.st_size
    return sizes


def _mapped_deleted_files(thread: str, scratch: Path) -> set[int]:
    lines = os.fsdecode(_read(f"{thread}/maps")).split("\n")
    return {int(line.split()[4]) for line in lines if line.endswith(_DELETED) and scratch.name in line}


def host_lacks_descriptors() -> bool:
    in_use, _, most = map(int, _read("/proc/sys/fs/file-nr").split())
    return in_use > _NEARLY_ALL * most
