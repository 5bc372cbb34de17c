"""A request's body, kept in pieces so that large columns are not copied on their way out."""

from collections.abc import AsyncIterator, Iterator

import httpx

CHUNK_BYTES = 256 << 10


class Body(httpx.SyncByteStream, httpx.AsyncByteStream):
    def __init__(self, *pieces: bytes) -> None:
        self._pieces = pieces

    def __len__(self) -> int:
        return sum(map(len, self._pieces))

    def __bytes__(self) -> bytes:
        return b"".join(self._pieces)

    def __iter__(self) -> Iterator[bytes]:
        """Yield chunks. Given a body whole, httpx copies all that is left of it after every write."""
        chunk = bytearray()
        for piece in self._pieces:
            for start in range(0, len(piece), CHUNK_BYTES):
                chunk += memoryview(piece)[start : start + CHUNK_BYTES]
                if len(chunk) >= CHUNK_BYTES:
                    yield bytes(chunk)
                    chunk.clear()
        if chunk:
            yield bytes(chunk)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for chunk in self:
            yield chunk
