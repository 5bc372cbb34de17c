"""Keep-alive HTTP on bare streams, so that the client neither limits a rate nor flatters a ratio."""

import asyncio
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import uvloop

# Sends requests, as many at once as there are connections, and returns the decoded responses in order.
Send = Callable[[Sequence[bytes]], list[Any]]

_CONTENT_LENGTH = re.compile(rb"content-length: (\d+)")


def get(path: str) -> bytes:
    return f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


def post(path: str, body: object) -> bytes:
    content = json.dumps(body).encode()
    headers = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(content)}"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + content


@contextmanager
def connected(url: str, connections: int = 1) -> Iterator[Send]:
    pool = [_Connection(url) for _ in range(connections)]

    async def send(requests: Sequence[bytes]) -> list[Any]:
        responses: list[Any] = [None] * len(requests)
        waiting = enumerate(requests)

        async def take_turns(connection: _Connection) -> None:
            for at, request in waiting:
                responses[at] = await connection.exchange(request)

        await asyncio.gather(*map(take_turns, pool[: len(requests)]))
        return responses

    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        try:
            yield lambda requests: runner.get_loop().run_until_complete(send(requests))
        finally:
            for connection in pool:
                connection.close()


class _Connection:
    def __init__(self, url: str) -> None:
        self._address = urlsplit(url)
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def exchange(self, request: bytes) -> Any:
        self._streams = self._streams or await asyncio.open_connection(
            self._address.hostname, self._address.port
        )
        reader, writer = self._streams
        writer.write(request)
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        body = await reader.readexactly(int(_CONTENT_LENGTH.findall(head)[0]))
        # The server asks for this after a slow response.
        if b"connection: close" in head:
            self.close()
        if not head.startswith(b"http/1.1 200"):
            raise RuntimeError(f"{head.splitlines()[0].decode()}: {body.decode()}")
        return json.loads(body)

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None
