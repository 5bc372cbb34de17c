import json
import os
import re
import shlex
import subprocess
import sys

import httpx
import pytest

from loadtest.harness import running_server

BODY = {"groups": [{"solution": "1", "completions": ["a private completion"]}]}


@pytest.fixture(scope="module")
def guarded():
    with running_server(REWARD_TOKEN="s3cret:token\n") as server:
        yield server


@pytest.mark.parametrize(
    ("credentials", "status"),
    [
        pytest.param({}, 401, id="none"),
        pytest.param({"headers": {"Authorization": "Bearer s3cret"}}, 401, id="prefix"),
        pytest.param({"headers": {"Authorization": b"Bearer \xff"}}, 401, id="not-ascii"),
        pytest.param({"headers": {"Authorization": "Basic ?"}}, 401, id="not-base64"),
        pytest.param({"auth": ("s3cret:token", "x")}, 401, id="as-user-name"),
        pytest.param({"auth": ("x", "s3cret:token")}, 200, id="basic"),
        pytest.param(
            {"headers": {"Authorization": "bearer s3cret:token", "Host": "a.test"}}, 200, id="bearer"
        ),
    ],
)
def test_a_set_token_is_in_force_on_loopback(guarded, credentials, status):
    assert httpx.post(f"{guarded.url}/score", json=BODY, **credentials).status_code == status


@pytest.mark.parametrize("path", ["", "healthz", "readyz", "metrics", "docs", "openapi.json", "rewards"])
def test_open_routes(guarded, path):
    response = httpx.get(f"{guarded.url}/{path}", follow_redirects=True)
    assert response.status_code == (401 if path == "rewards" else 200)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "localhost.example.test"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "http://example.test"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_with_no_token_a_foreign_page_is_refused(server, headers, status):
    assert server.http.post("/score", json=BODY, headers=headers).status_code == status


def test_off_loopback_a_token_is_made_kept_and_shown(tmp_path):
    file = tmp_path / "state" / "token"
    tokens = set()
    for _ in "first", "restarted":
        with running_server(host="0.0.0.0", REWARD_TOKEN_FILE=file) as server:
            assert server.post(BODY).status_code == 401
            (curl,) = re.findall(r"curl .*", server.log())
            _, url, _, header, _, body = shlex.split(curl)
            assert httpx.post(url, content=body, headers=[header.split(": ")]).json()["total"] == [1]
            tokens.add(file.read_text())
    assert len(tokens) == 1
    assert file.stat().st_mode & 0o077 == 0


def test_logs_are_json_with_a_request_id_and_no_secrets(guarded):
    response = guarded.http.post("/score?key=s3cret", json=BODY, headers={"X-Request-Id": "step-7"})
    assert response.headers["X-Request-Id"] == "step-7"
    guarded.http.get("/healthz")
    lines = [json.loads(line) for line in guarded.log().splitlines()]
    assert [(line["route"], line["status"]) for line in lines if line.get("request_id") == "step-7"] == [
        ("/score", 200)
    ]
    assert "s3cret" not in guarded.log()
    assert "private" not in guarded.log()


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"REWARD_WORKERS": "many"}, "REWARD_WORKERS: Input should be a valid integer"),
        ({"REWARD_DEADLINE_SECONDS": "5"}, "REWARD_TASK_SECONDS (570) < REWARD_DEADLINE_SECONDS (5)"),
        ({"REWARD_REDIS_URL": "localhost"}, "REWARD_REDIS_URL"),
        ({}, "Change --host or --port"),
    ],
)
def test_a_bad_start_says_why(server, env, message):
    port = 0 if env else httpx.URL(server.url).port
    command = [sys.executable, "-m", "reward_service", "serve", "--port", str(port)]
    result = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=120)
    assert result.returncode == 2
    assert message in result.stderr
    assert "Traceback" not in result.stderr
