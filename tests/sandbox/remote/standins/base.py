"""An HTTP server on loopback that can be told to fail."""

import json
import threading
import time
from collections import Counter, defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "the-right-key"
ALWAYS = 10_000


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    status: int
    content: object = None
    content_type: str = "application/json"

    def encode(self):
        if self.content is None:
            return b""
        return self.content if isinstance(self.content, bytes) else json.dumps(self.content).encode()


class StandIn:
    """A subclass supplies `environment`, `route`, and a method for each kind of call that `route` names."""

    def __init__(self):
        self._faults = defaultdict(deque)
        self._lock = threading.Lock()
        self._calm = threading.Event()
        self.calls = Counter()
        self.received = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def fail(self, call, fault, times=1):
        """`fault` is a status, "slow", "hang", "trickle", "drop", or one that comes after the work is done:
        "lost-response", "garbage" or "half"."""
        self._faults[call].extend([fault] * times)

    def heal(self):
        self._faults.clear()
        self._calm.set()
        self._calm = threading.Event()

    def reset(self):
        self.heal()
        self.calls.clear()
        self.received.clear()

    def close(self):
        self.reset()
        self._server.shutdown()
        self._server.server_close()

    def serve(self, request, connection):
        call = self.route(request)
        calm = self._calm
        with self._lock:
            self.calls[call] += 1
            fault = self._faults[call].popleft() if self._faults[call] else None
        if isinstance(fault, int):
            return connection.response(Response(fault, {"code": fault, "message": "injected"}))
        if fault == "hang":
            calm.wait(120)
        if fault == "trickle":
            connection.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")
            while not calm.wait(0.1):
                connection.wfile.write(b"\0")
        if fault in ("hang", "trickle", "drop"):
            return connection.drop()
        if fault == "slow":
            time.sleep(0.4)
        response = getattr(self, call)(request)
        if fault == "lost-response":
            return connection.drop()
        if fault == "garbage":
            response.content = b"\x00\xff<html>Bad gateway"
        if fault == "half":
            response.content = response.encode()[: len(response.encode()) // 2]
        return connection.response(response)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        # The client hangs up whenever it gives up on a call.
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        url = urlsplit(self.path)
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, self._body())
        self.server.stand_in.serve(request, self)

    do_GET = do_DELETE = do_POST

    def response(self, response):
        content = response.encode()
        self.send_response(response.status)
        self.send_header("Content-Type", response.content_type)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def drop(self):
        self.close_connection = True

    def log_message(self, *_):
        pass

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline() or b"0", 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body
