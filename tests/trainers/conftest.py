import gzip
import json
import os
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from loadtest.harness import running_server
from reward_client import exchange
from reward_client.result import rows_of


class Relay(ThreadingHTTPServer):
    """Stands between the client and the real server, to record requests and to play faults."""

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), RelayHandler)
        self.behind = server
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.headers, self.ports = [], [], set()
        # Answers to the next requests to /score, as (status, headers). None hangs up.
        self.refusals = []
        # Makes the first reward null by `deadline` for the completions that it holds true.
        self.stalls = lambda completion: False
        self.limits = {}


class RelayHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        catalog = self.server.behind.http.get(self.path).json()
        catalog["limits"] |= self.server.limits
        return self.answer(200, json.dumps(catalog))

    def do_POST(self):
        relay, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/rewards":
            response = relay.behind.http.post(self.path, content=body)
            return self.answer(response.status_code, response.text)
        request = json.loads(gzip.decompress(body) if self.headers["Content-Encoding"] else body)
        relay.requests.append(request)
        relay.headers.append(self.headers)
        relay.ports.add(self.client_address[1])
        if relay.refusals:
            refusal = relay.refusals.pop(0)
            self.close_connection = refusal is None
            return refusal and self.answer(refusal[0], '{"detail": "not now"}', refusal[1])
        encoding = {"Content-Encoding": self.headers["Content-Encoding"] or "identity"}
        response = relay.behind.http.post("/score", content=body, headers=encoding)
        reply = response.json()
        for group, rows in zip(request["groups"], rows_of(request["groups"]), strict=True):
            for row, completion in zip(rows, group["completions"], strict=True):
                if relay.stalls(completion):
                    label = next(iter(reply["scores"]))
                    reply["total"][rows.start : rows.stop] = [None] * len(rows)
                    reply["scores"][label][row], reply["reasons"][label][row] = None, "deadline"
        return self.answer(response.status_code, json.dumps(reply))

    def answer(self, status, text, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(text), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def relay(server):
    with Relay(server) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def dead_url():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(scope="session")
def strict_server():
    """A token, a team's own rewards and recipes, one code slot, and room for one request and few bytes."""
    own = Path(__file__).parent / "team"
    with running_server(
        REWARD_TOKEN="s3cret-token",
        REWARD_PLUGINS=own / "rewards.py",
        REWARD_RECIPES=own / "recipes.yaml",
        REWARD_REASONING_MARKS="<plan>...</plan>",
        REWARD_WORKERS=2,
        REWARD_CODE_SLOTS=1,
        REWARD_MAX_PENDING_COMPLETIONS=1,
        REWARD_MAX_PENDING_BYTES=1 << 20,
        REWARD_TEST_STORE_BYTES=512 << 10,
    ) as running:
        yield running


@pytest.fixture(scope="session")
def team_server(strict_server):
    """The same server, with the token in its URL."""
    same = replace(strict_server, url=strict_server.url.replace("//", f"//x:{strict_server.token}@"))
    same.http = strict_server.http
    return same


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(exchange, "FIRST_PAUSE_SECONDS", 0.001)


@pytest.fixture(autouse=True)
def no_reward_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("REWARD_")]:
        monkeypatch.delenv(name)
