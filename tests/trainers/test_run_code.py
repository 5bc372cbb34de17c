"""Sends what verl's SandboxFusion client sends, and reads the reply as it does."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from reward_service.server.adapters.sandbox_fusion import GRACE_SECONDS
from tests.plugin import wait_until

needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
CPP_DOUBLER = '#include <cstdio>\nint main() { int n; scanf("%d", &n); printf("%d\\n", 2 * n); }'


def post(server, code, **fields):
    payload = {
        "compile_timeout": 60, "run_timeout": 10, "code": code, "stdin": "4", "memory_limit_MB": 1024,
        "language": "python", "files": {}, "fetch_files": [], **fields,
    }  # fmt: skip
    url = server.url.replace("//", f"//x:{server.token}@") + "/run_code"
    return requests.post(
        url, data=json.dumps(payload), headers={"Content-Type": "application/json"}, timeout=120
    )


def verdict(reply):
    built, run = reply["compile_result"], reply["run_result"]
    if reply["status"] == "Success":
        assert (run["status"], run["return_code"]) == ("Finished", 0)
        return run["stdout"].rstrip("\n")
    if built and (built["status"] != "Finished" or built["return_code"]):
        return "compile_error"
    if run["status"] == "TimeLimitExceeded":
        return "timeout"
    assert run["status"] == "Error" or run["return_code"]
    return "runtime_error"


@pytest.mark.parametrize(
    ("code", "fields", "expected"),
    [
        pytest.param("print(2 * int(input()))", {}, "8", id="stdin"),
        pytest.param("import sys; print(repr(sys.stdin.read()))", {"stdin": None}, "''", id="null-stdin"),
        pytest.param("print(len(input()))", {"stdin": "é" * 50_000}, "50000", id="large-stdin"),
        pytest.param("import os; os.write(1, b'\\xff')", {}, "\ufffd", id="not-utf-8"),
        pytest.param("print(8); exit(3)", {}, "runtime_error", id="exit-code"),
        pytest.param("print(", {}, "runtime_error", id="syntax-error"),
        pytest.param("print('\ud800')", {}, "\ufffd", id="lone-surrogate"),
        pytest.param("while True: pass", {"run_timeout": 0.2}, "timeout", id="spins"),
        pytest.param("import time; time.sleep(30)", {"run_timeout": 0.2}, "timeout", id="sleeps"),
        pytest.param("x = b'x' * (300 << 20)", {"memory_limit_MB": 64}, "runtime_error", id="memory"),
        pytest.param(CPP_DOUBLER, {"language": "cpp"}, "8", id="cpp", marks=needs_compiler),
        pytest.param("int main( {", {"language": "cpp"}, "compile_error", id="bad-cpp", marks=needs_compiler),
    ],
)
def test_verdict(server, code, fields, expected):
    assert verdict(post(server, code, **fields).json()) == expected


def test_programs_are_confined(server, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("8")
    assert verdict(post(server, f"print(open({str(secret)!r}).read())").json()) == "runtime_error"


@pytest.mark.parametrize(
    "fields", [{"language": "cobol"}, {"run_timeout": 0}, {"files": {"a": ""}}, {"stdin": 4}]
)
def test_a_bad_request_names_its_field(server, fields):
    response = post(server, "", **fields)
    assert response.status_code == 422
    assert response.json()["detail"].startswith(*fields)


def test_a_busy_server_queues_and_then_answers_504(strict_server, tmp_path):
    held = tmp_path / "held"
    with ThreadPoolExecutor() as pool:
        pool.submit(strict_server.score, ["holds_a_slot"], [{"completions": [str(held)]}])
        wait_until(held.exists)
        try:
            patient = pool.submit(post, strict_server, "print(8)")
            assert post(strict_server, "print(8)", compile_timeout=0.1, run_timeout=0.1).status_code == 504
        finally:
            held.unlink()
        assert verdict(patient.result().json()) == "8"
    assert GRACE_SECONDS < 10, "verl would give up before the 504"
