import asyncio
import json
import logging
import pickle
import socket
import subprocess
import sys
import time
from dataclasses import replace
from decimal import Decimal
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reward_client import (
    AsyncRewardClient,
    OutageError,
    RejectedError,
    RewardClient,
    RewardClientError,
    exchange,
)
from reward_client.body import CHUNK_BYTES, Body
from reward_client.encoding import encode
from tests.plugin import wait_until

GROUPS = [{"answer": str(n), "completions": [f"\\boxed{{{n}}}", "\\boxed{3}", "no" * n]} for n in range(8)]


def score_async(url, *args, retry_seconds=None, **kwargs):
    async def main():
        async with AsyncRewardClient(url, retry_seconds=retry_seconds) as client:
            return await client.score(*args, **kwargs)

    return asyncio.run(main())


def score_sync(url, *args, retry_seconds=None, **kwargs):
    with RewardClient(url, retry_seconds=retry_seconds) as client:
        return client.score(*args, **kwargs)


@pytest.fixture(params=[score_sync, score_async])
def score(request):
    return request.param


def test_result_is_the_servers_reply(server, score):
    options = {"prefill": "<think>\n</think>", "details": True, "breakdown": True}
    result = score(server.url, GROUPS, "math", **options)
    assert vars(result) == server.score("math", GROUPS, **options)


def test_empty_batch(server, score):
    assert score(server.url, []).total == []


@pytest.mark.parametrize("limits", [{"completions": 7}, {"body_bytes": 400}], ids=["count", "bytes"])
def test_a_large_batch_is_split_by_group(server, relay, score, limits):
    groups = [*GROUPS, {"answer": "", "completions": ["1"]}, *[{"completions": ["no gold"] * 6}] * 9]
    relay.limits = limits
    result, whole = score(relay.url, groups), server.score("math", groups)
    assert (result.scores, result.reasons, result.total) == (
        whole["scores"],
        whole["reasons"],
        whole["total"],
    )
    assert result.summary == pytest.approx(whole["summary"])
    assert len(relay.requests) > 2
    for request, headers in zip(relay.requests, relay.headers, strict=True):
        assert sum(len(group["completions"]) for group in request["groups"]) <= limits.get("completions", 99)
        assert int(headers["Content-Length"]) <= limits.get("body_bytes", 9999)
    assert len(relay.ports) == 1


def test_a_batch_with_length_travels_whole(relay):
    relay.limits = {"completions": 7}
    score_sync(relay.url, GROUPS, ["length"])
    assert len(relay.requests) == 1


def test_only_columns_that_are_read_are_sent(relay):
    group = {
        "image": object(),
        "audio": b"\xff",
        "info": {"gold": "2", "image": object()},
        "completions": ["2"],
    }
    result = score_sync(relay.url, [group], [{"name": "accuracy", "params": {"column": "info.gold"}}])
    assert result.total == [1]
    assert relay.requests[0]["groups"] == [{"info.gold": "2", "completions": ["2"]}]


@pytest.mark.parametrize(
    ("columns", "reply", "total"),
    [
        pytest.param({"answer": np.int64(7)}, "\\boxed{7}", 1, id="numpy-int"),
        pytest.param({"answer": np.float32(0.5)}, "\\boxed{0.5}", 1, id="numpy-float"),
        pytest.param({"answer": Decimal("0.5")}, "\\boxed{0.5}", 1, id="decimal"),
        pytest.param({"answer": b"7"}, np.str_("\\boxed{7}"), 1, id="bytes"),
        pytest.param({"answer": 2**70}, f"\\boxed{{{2**70}}}", 1, id="past-64-bits"),
        pytest.param({"answer": "7", "solution": 10**5000}, "\\boxed{7}", 1, id="5000-digits"),
        pytest.param({"answer": "7", "solution": float("nan")}, "\\boxed{7}", 1, id="nan"),
        pytest.param({"answer": "7"}, "\ud800\0 \\boxed{7}", 1, id="lone-surrogate"),
        pytest.param({"reward_model": {"ground_truth": "7"}}, "\\boxed{7}", 1, id="nested"),
        pytest.param({"reward_model": None}, "\\boxed{7}", None, id="nested-null"),
    ],
)
def test_whatever_a_dataset_holds_is_carried(server, columns, reply, total):
    assert score_sync(server.url, [{**columns, "completions": (reply,)}], ["accuracy"]).total == [total]


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    )
)
def test_the_fallback_encoder_agrees_with_the_standard_one(value):
    decoded = json.loads(
        encode({np.int64(1): [value, -(10**4400)]}), parse_int=lambda text: int(Decimal(text))
    )
    assert decoded == {"1": [value, -(10**4400)]}


@pytest.mark.parametrize(
    ("loopback", "repeats", "encoding"), [(1, 10**5, None), (0, 1, None), (0, 10**5, "gzip")]
)
def test_only_large_bodies_that_leave_the_machine_are_gzipped(
    relay, monkeypatch, loopback, repeats, encoding
):
    monkeypatch.setenv("NO_PROXY", "*")
    with RewardClient(relay.url) as client:
        client.session.endpoint = replace(client.session.endpoint, loopback=loopback)
        assert client.score([{"completions": ["so " * repeats]}], ["format"]).total == [0]
    assert relay.headers[0]["Content-Encoding"] == encoding


@pytest.mark.parametrize(
    ("groups", "rewards", "message"),
    [
        (GROUPS, ["acuracy"], 'Did you mean "accuracy"'),
        (GROUPS, {"by": "source", "routes": {"a": "math"}}, "has no source"),
        (GROUPS, [{"weight": 1}], "name: Field required"),
        (GROUPS, [{"name": "accuracy", "params": {"colum": "x"}}], "422.*column"),
        ([{"target": "1", "completions": ["1"]}], "math", "422.*has target"),
        ([{"answer": "1"}], "math", r"groups\[0\].*completions"),
    ],
)
def test_a_bad_request_names_its_cause(server, groups, rewards, message):
    with pytest.raises(RejectedError, match=message):
        score_sync(server.url, groups, rewards)


@pytest.mark.parametrize(
    "url", ["localhost:1", "ftp://x:s3cret@a", "http://x:s3cret/x@a", "http://x:12#s3cret@a"]
)
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(RewardClientError, match="must look like") as caught:
        RewardClient(url)
    assert "s3cret" not in str(caught.value)


def test_the_token_works_from_each_source_and_never_shows(strict_server, monkeypatch, caplog, dead_url):
    caplog.set_level(logging.DEBUG)
    url, token = strict_server.url, strict_server.token
    with pytest.raises(RejectedError, match="REWARD_TOKEN") as refused:
        RewardClient(url, token + "x").score(GROUPS)
    with pytest.raises(OutageError) as outage:
        RewardClient(dead_url.replace("//", f"//x:{token}@"), retry_seconds=0.05).score(GROUPS)
    clients = [RewardClient(url, token), RewardClient(url.replace("//", f"//x:{token}@"))]
    monkeypatch.setenv("REWARD_URL", url)
    monkeypatch.setenv("REWARD_TOKEN", token + "\n")
    clients.append(RewardClient())
    assert [client.score(GROUPS[:1]).scores["accuracy"] for client in clients] == [[1, 0, 0]] * 3
    assert (
        token not in f"{clients} {clients[1].session.endpoint} {refused.value} {outage.value} {caplog.text}"
    )


def test_a_proxy_in_the_environment_is_not_used_for_loopback(server, dead_url, monkeypatch):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", dead_url)
    assert score_sync(server.url, GROUPS[:1], retry_seconds=0).total == [1, 0, 0]


def test_passing_refusals_are_retried_after_the_time_they_name(relay, score):
    relay.refusals = [(502, {}), (429, {"Retry-After": "0.1"})]
    started = time.monotonic()
    assert score(relay.url, GROUPS[:1]).total == [1, 0, 0]
    assert time.monotonic() - started >= 0.1


def test_an_outage_raises_with_the_url_and_the_cause(dead_url, score):
    with pytest.raises(OutageError, match=f"{dead_url}.*ConnectError"):
        score(dead_url, GROUPS, retry_seconds=0.02)


def failing(monkeypatch, failure, retry_seconds):
    """Return a function that fails a request's next try after so many seconds of a stand-in clock."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(exchange, "time", SimpleNamespace(monotonic=lambda: clock.now))
    endpoint = SimpleNamespace(url="", retry_seconds=retry_seconds)
    steps = exchange.exchange(endpoint, exchange.HttpCall("POST", "/score", wait_seconds=660), "total")

    def fail_after(seconds):
        assert isinstance(next(steps), exchange.HttpCall)
        clock.now += seconds
        return steps.send(failure)

    return fail_after


def test_a_second_outage_gets_its_own_patience(monkeypatch):
    fail_after = failing(monkeypatch, httpx.ReadError("reset"), retry_seconds=120)
    assert all(isinstance(fail_after(seconds), exchange.Pause) for seconds in (1, 300, 300, 300))
    with pytest.raises(OutageError):
        fail_after(300)


def test_a_full_queue_is_waited_out_while_the_server_makes_progress(relay):
    relay.refusals = [(429, {"X-Reward-Progress": number}) for number in range(3)]
    assert score_sync(relay.url, GROUPS[:1], retry_seconds=0).total == [1, 0, 0]


@pytest.mark.parametrize(
    ("headers", "waited"), [({}, []), ({"X-Reward-Progress": "5"}, [1, 659])], ids=["no-sign", "stuck"]
)
def test_a_full_queue_without_progress_is_an_outage(monkeypatch, headers, waited):
    fail_after = failing(monkeypatch, httpx.Response(429, headers=headers), retry_seconds=0)
    assert all(isinstance(fail_after(seconds), exchange.Pause) for seconds in waited)
    with pytest.raises(OutageError, match="429"):
        fail_after(2)


def test_groups_are_sent_again_for_as_long_as_each_try_gets_further(server, relay, score):
    groups = [{"answer": "1", "completions": [str(number), "1"]} for number in range(2, 6)]
    # Each try gets one group further, except that "5" never finishes.
    relay.stalls = lambda text: text == "5" or int(text) > len(relay.requests)
    result = score(relay.url, groups, ["accuracy"], breakdown=True)
    assert [len(request["groups"]) for request in relay.requests] == [4, 4, 3, 2, 1]
    assert result.total == [0, 1, 0, 1, 0, 1, None, None]
    assert result.reasons["accuracy"][-2:] == ["deadline", "correct"]
    assert (result.summary["null_rate"], result.summary["mean"]) == (0.25, 0.5)


def test_a_large_column_travels_once(relay):
    tests = {"inputs": ["1 " * 20_000], "outputs": ["20000"]}
    program = "```python\nprint(len(input().split()))\n```"
    groups = [{"input_output": dict(tests), "completions": [program]} for _ in range(3)]
    with RewardClient(relay.url) as client:
        assert [client.score(groups, ["code"]).total for _ in range(3)] == [[1, 1, 1]] * 3
    assert [json.dumps(request).count("$value") for request in relay.requests] == [1, 0, 0]


def test_a_column_that_the_replica_has_dropped_is_sent_again(team_server, relay):
    relay.behind = team_server
    with RewardClient(relay.url) as client:
        for letter in "abca":
            groups = [{"secret": letter * 225_000, "completions": [letter, "z"]}]
            assert client.score(groups, ["in_secret"]).total == [1, 0]
    assert ["$value" in request["groups"][0]["secret"] for request in relay.requests[2:]] == [
        True,
        False,
        True,
    ]


def test_the_workers_prepare_a_large_problem_once(team_server, tmp_path):
    notes = tmp_path / "notes"
    group = {"secret": "s" * 300_000, "notes": str(notes), "completions": list(map(str, range(64)))}
    assert score_sync(team_server.url, [group], ["slow_size"]).total == [300_000] * 64
    assert notes.read_text() == "x"


def test_a_full_queue_tells_of_the_servers_progress(team_server):
    def progress():
        response = team_server.http.post("/score", content=b" " * (512 << 10))
        assert response.status_code == 429
        return response.headers["X-Reward-Progress"]

    with socket.create_connection(("127.0.0.1", int(team_server.url.rpartition(":")[2]))) as upload:
        head = f"POST /score HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {team_server.token}\r\n"
        upload.sendall(f"{head}Content-Length: 1000000\r\n\r\n".encode() + b" " * (768 << 10))
        wait_until(lambda: team_server.metric("reward_pending_bytes") == 768 << 10)
        before, still = progress(), progress()
        score_sync(team_server.url, GROUPS)
        assert before == still != progress()


def test_a_restart_changes_no_score(relay, team_server):
    """The relay stands in for it: connections drop, and then another server answers."""
    with RewardClient(relay.url) as client:
        before = client.score(GROUPS)
        relay.refusals, relay.behind = [None] * 3, team_server
        assert client.score(GROUPS) == before
    assert len(relay.requests) == 5


@pytest.mark.parametrize("size", [0, CHUNK_BYTES - 2, CHUNK_BYTES, 2 * CHUNK_BYTES + 1])
def test_a_body_is_its_pieces_in_few_bounded_chunks(size):
    pieces = b"[", b"x" * size, b"]"
    chunks = list(Body(*pieces))
    assert b"".join(chunks) == bytes(Body(*pieces)) == b"".join(pieces)
    assert all(CHUNK_BYTES <= len(chunk) < 2 * CHUNK_BYTES for chunk in chunks[:-1])


@pytest.mark.parametrize(("url", "verifies"), [("HTTPS://host", True), ("http://host", False)])
def test_certificates_are_loaded_only_for_https(url, verifies):
    assert RewardClient(url).session.endpoint.pool_options()["verify"] is verifies


def test_a_used_client_can_be_pickled_and_can_change_loops(server):
    client, async_client = RewardClient(server.url), AsyncRewardClient(server.url)
    expected = client.score(GROUPS)
    assert pickle.loads(pickle.dumps(client)).score(GROUPS) == expected
    assert [asyncio.run(async_client.score(GROUPS)) for _ in range(2)] == [expected] * 2


def test_importing_loads_nothing_heavy():
    program = "import sys, reward_client; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "httpx" in loaded
    assert not loaded & {"torch", "trl", "transformers", "sympy", "numpy", "pydantic", "reward_service"}
