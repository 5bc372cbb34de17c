"""Languages in the rewards. tests/sandbox/local/test_languages.py holds each to the sandbox's contract."""

import pytest

from reward_service.core.contract import Group
from reward_service.rewards.code.submission import _runtime, runtime
from tests.rewards.code.support import fenced, judged, needs_compiler, stdin_tests
from tests.rewards.scoring import score_row

DOUBLER = '#include <stdio.h>\nint main() { int n; scanf("%d", &n); printf("%d", 2 * n); }'


@needs_compiler
def test_c_in_each_reward(server):
    replies = fenced(DOUBLER, "c"), fenced("int main() { oops }", "c"), fenced(DOUBLER, "cpp")
    columns = stdin_tests(("1\n", "2\n"), language="GNU C11")
    assert judged(server, columns, *replies) == [(1, "correct"), (0, "compile_error"), (0, "no_code")]
    contest = {"language": "c", "time_limit": 1, "official_tests": [{"input": "1\n", "output": "2\n"}]}
    assert [score for score, _ in judged(server, contest, *replies, reward="cf_code")] == [1.1, -0.1, -1]
    ran = server.http.post("/run_code", json={"language": "C", "code": DOUBLER, "stdin": "4"}).json()
    assert (ran["compile_result"]["return_code"], ran["run_result"]["stdout"]) == (0, "8")


@pytest.mark.parametrize(
    "columns",
    [
        pytest.param(stdin_tests(("", ""), language=None) | {"language": "Kotlin"}, id="not-ours"),
        pytest.param(
            {"input_output": {"fn_name": "f", "inputs": [[]], "outputs": [1]}, "language": "java"},
            id="calls-in-java",
        ),
    ],
)
def test_a_row_in_a_language_that_cannot_run_is_not_judged_as_python(columns):
    assert score_row("code", columns, fenced("print()"))[:2] == (None, "bad_reference")


def test_rows_of_a_missing_toolchain_are_null_and_alone_a_422(small_server):
    python = stdin_tests(("", "1")) | {"completions": [fenced("print(1)")]}
    rust = stdin_tests(("", "1"), language="rust") | {
        "completions": [fenced("fn main() {}", "rust"), "None."]
    }
    assert small_server.http.get("/rewards").json()["languages"] == ["python"]
    mixed = small_server.score(["code"], [python, rust], details=True)
    refusals = [
        small_server.post({"rewards": ["code", "format"], "groups": [rust]}),
        small_server.http.post("/run_code", json={"language": "rust", "code": ""}),
    ]
    log = small_server.log()

    assert (mixed["total"], mixed["reasons"]["code"][1:]) == ([1, None, None], ["bad_reference"] * 2)
    assert [refusal.status_code for refusal in refusals] == [422, 422]
    for text in (mixed["details"]["code"][1]["error"], log, *(refusal.text for refusal in refusals)):
        assert "apt-get install rustc" in text


def test_a_provider_refuses_a_language_by_name(monkeypatch):
    monkeypatch.setenv("REWARD_SANDBOX", "e2b")
    score = score_row("code", stdin_tests(("", "1"), language="go"), fenced("package main", "go"))
    assert score.value is None
    assert "go cannot run on e2b" in score.details["error"]


def test_another_toolchain_gives_other_cache_keys(tmp_path, monkeypatch):
    keys = set()
    _runtime.cache_clear()
    for version in "go1.21", "go1.22":
        (go := tmp_path / version / "go").parent.mkdir()
        go.write_text(f"#!/bin/sh\necho {version}; echo {tmp_path}; echo {tmp_path}\n")
        go.chmod(0o700)
        monkeypatch.setenv("PATH", str(go.parent))
        keys.add(runtime(Group({})))
        _runtime.cache_clear()
    assert len(keys) == 2
