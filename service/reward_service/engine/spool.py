"""A request's bytes, in a nameless file that workers receive by descriptor.

The front process writes the body once and from then on passes only offsets, so it never copies a
completion again. Having no name, the file is gone when its last holder is.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from reward_service.core import memfile

# An offset and a length.
Span = tuple[int, int]

_MAX_BUFFERED_BYTES = 64 << 10


def length_of(span: Span) -> int:
    return span[1]


def end_of(span: Span) -> int:
    return span[0] + span[1]


class Spool:
    """A small one is a plain buffer until its descriptor is asked for, which saves a dozen system calls."""

    def __init__(self, descriptor: int | None = None) -> None:
        self._descriptor, self._buffer = descriptor, b""

    @property
    def descriptor(self) -> int:
        if self._descriptor is None:
            self._descriptor, self._buffer = memfile.create(self._buffer), b""
        return self._descriptor

    @property
    def size(self) -> int:
        return len(self._buffer) if self._descriptor is None else memfile.size(self._descriptor)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out. A worker that dies loses its lock."""
        fcntl.lockf(self.descriptor, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.lockf(self.descriptor, fcntl.LOCK_UN)

    def append(self, data: bytes) -> Span:
        if self._descriptor is None and (offset := len(self._buffer)) + len(data) <= _MAX_BUFFERED_BYTES:
            self._buffer += data
            return offset, len(data)
        with self.locked():
            offset = os.lseek(self.descriptor, 0, os.SEEK_END)
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(self.descriptor, rest) :]
        return offset, len(data)

    def read(self, span: Span) -> bytes:
        offset, length = span
        if self._descriptor is None:
            return self._buffer[offset : offset + length]
        return os.pread(self._descriptor, length, offset)

    def clear(self, kept_bytes: int = 0) -> None:
        """Drop everything after the first `kept_bytes`."""
        self._buffer = self._buffer[:kept_bytes]
        if self._descriptor is not None:
            os.ftruncate(self._descriptor, kept_bytes)

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
