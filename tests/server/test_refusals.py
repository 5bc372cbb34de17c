import gzip
import json
import urllib.error
import urllib.request

import pytest

from loadtest.harness import running_server

GROUPS = [{"solution": "1", "completions": ["a"]}]


def with_reward(**entry):
    return {"rewards": [entry], "groups": GROUPS}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ([], "body: should be an object"),
        ({}, "groups: Field required"),
        ({"reward": "math", "groups": GROUPS}, 'Did you mean "rewards"?'),
        ({"rewards": ["math"], "groups": GROUPS}, '"math" is a recipe'),
        ({"rewards": "maths", "groups": GROUPS}, 'Did you mean "math"?'),
        ({"rewards": "accuracy", "groups": GROUPS}, 'Write ["accuracy"]'),
        ({"rewards": ["acuracy\ud800"], "groups": GROUPS}, 'Did you mean "accuracy"?'),
        ({"rewards": [], "groups": GROUPS}, "rewards: List should have at least 1 item"),
        ({"rewards": ["format", "format"], "groups": GROUPS}, 'rewards[1]: "format" occurs twice'),
        (with_reward(name="format", wieght=2), 'Did you mean "weight"?'),
        (with_reward(name="format", weight=float("nan")), "rewards[0].weight"),
        (with_reward(name="cosine", params={"maxlen": 5}), 'Did you mean "max_len"?'),
        (with_reward(name="accuracy", params={"column": "a" * 501}), "at most 500 characters"),
        (with_reward(name="cosine", params={"max_len": 0}), "rewards[0].params.max_len"),
        (with_reward(name="repetition_penalty", params={"max_penalty": 1}), "params.max_penalty"),
        (with_reward(name="repetition_penalty", params={"language": "fr"}), "'en' or 'zh'"),
        (with_reward(name="soft_overlong_punishment", params={"max_completion_len": 9}), "Lower it"),
        (
            with_reward(name="soft_overlong_punishment"),
            'completions[0]: soft_overlong_punishment needs "tokens"',
        ),
        (with_reward(name="truncation_penalty"), 'needs "truncated"'),
        (with_reward(name="accuracy", params={"column": "gold"}), "accuracy reads (gold)"),
        ({"groups": [{"test_list": ["assert f()"], "completions": ["1"]}]}, '"rewards": "auto"'),
        ({"rewards": "auto", "groups": [{"gold": "1", "completions": ["1"]}]}, "Rename the gold's column"),
        ({"groups": [{"label": "1", "completions": ["a"]}]}, "The first group has label"),
        ({"groups": [{"solution": "1"}]}, "groups[0].completions: Field required"),
        (
            {"groups": [{"solution": "1", "completions": "a"}]},
            "groups[0].completions: Input should be a valid list",
        ),
        (
            {"groups": [{"solution": "1", "completions": ["a", 7]}]},
            "completions[1]: Input should be a string, a list",
        ),
        ({"groups": [{"completions": [{"text": "a", "tokens": [1]}]}]}, "groups[0].completions[0].tokens"),
    ],
)
def test_422_names_the_field_and_the_way_out(server, body, message):
    response = server.post(body)
    assert response.status_code == 422
    assert message in response.json()["detail"]


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        pytest.param(b"{", "identity", "not valid JSON", id="cut-off"),
        pytest.param(b'"\xff"', "identity", "not valid JSON", id="not-utf8"),
        pytest.param(b"[" * 100_000, "identity", "nested too deeply", id="deep"),
        pytest.param(b"{}", "gzip", "says gzip", id="not-gzip"),
        pytest.param(gzip.compress(b"{}", mtime=0)[:-9], "gzip", "says gzip", id="cut-off-gzip"),
        pytest.param(b"{}", "br", "only gzip", id="other-encoding"),
    ],
)
def test_unreadable_bodies(server, content, encoding, message):
    response = server.http.post("/score", content=content, headers={"Content-Encoding": encoding})
    assert response.status_code == 422
    assert message in response.json()["detail"]


@pytest.mark.parametrize(
    ("completions", "status"),
    [
        pytest.param(["a"] * 65_536, 200, id="at-the-count"),
        pytest.param(["a"] * 65_537, 413, id="over-the-count"),
        pytest.param(["é" * 2**21], 200, id="at-the-size"),
        pytest.param(["é" * 2**21 + "a"], 413, id="over-the-size"),
    ],
)
def test_completion_limits(server, completions, status):
    assert (
        server.post({"rewards": ["format"], "groups": [{"completions": completions}]}).status_code == status
    )


def test_empty_groups_count_against_the_limit(server):
    assert server.post({"rewards": ["format"], "groups": [{"completions": []}] * 65_537}).status_code == 413


def test_the_body_limit_holds_however_the_body_grows():
    spaces = b" " * 2**23
    with running_server(REWARD_MAX_BODY_BYTES=100_000) as server:
        prefilled = {"rewards": ["format"], "prefill": "a" * 1000, "groups": [{"completions": [""] * 101}]}
        responses = [
            server.http.post("/score", content=spaces),
            server.http.post("/score", content=iter([spaces])),
            server.http.post(
                "/score", content=gzip.compress(spaces, mtime=0), headers={"Content-Encoding": "gzip"}
            ),
            server.post(prefilled),
        ]
        assert [response.status_code for response in responses] == [413] * 4
        # urllib sends "Connection: close", and reads nothing until it has sent everything.
        with pytest.raises(urllib.error.HTTPError) as refusal:
            urllib.request.urlopen(f"{server.url}/score", spaces)
        assert "100,000 bytes" in json.load(refusal.value)["detail"]
        assert server.metric("reward_pending_bytes") == 0
