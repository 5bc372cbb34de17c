"""Files that live in memory and have no name: a request's body, a run's streams, a program."""

import ctypes
import fcntl
import os
import sys
import tempfile

# From libc and the kernel's headers: conda's Python is built without `os.memfd_create` and its constants.
_libc = ctypes.CDLL(None, use_errno=True)
_MFD_CLOEXEC, _MFD_ALLOW_SEALING = 1, 2
_F_ADD_SEALS = 1033
_F_SEAL_SHRINK, _F_SEAL_GROW, _F_SEAL_WRITE = 2, 4, 8


def create(content: bytes = b"", flags: int = 0) -> int:
    """Return the descriptor of a new file with this content."""
    file = _empty_file(flags)
    written = 0
    while written < len(content):
        written += os.pwrite(file, memoryview(content)[written:], written)
    return file


def _empty_file(flags: int) -> int:
    if sys.platform != "linux":
        with tempfile.TemporaryFile() as temporary:
            return os.dup(temporary.fileno())
    file: int = _libc.memfd_create(b"reward-service", _MFD_CLOEXEC | flags)
    if file < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    return file


def sealed(content: bytes) -> int:
    """Return a file that no run can change, so that all can share it."""
    file = create(content, _MFD_ALLOW_SEALING)
    fcntl.fcntl(file, _F_ADD_SEALS, _F_SEAL_WRITE | _F_SEAL_GROW | _F_SEAL_SHRINK)
    return file


def size(file: int) -> int:
    return os.fstat(file).st_size


def excerpt(file: int, most_bytes: int) -> bytes:
    """Return a file's start and end, which hold a compiler's first error and a traceback's last line."""
    length = size(file)
    if length <= most_bytes:
        return os.pread(file, length, 0) if length else b""
    half = most_bytes // 2
    return os.pread(file, half, 0) + b"\n...\n" + os.pread(file, half, length - half)
