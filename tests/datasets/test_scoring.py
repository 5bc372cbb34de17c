import asyncio
import json
import random
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from reward_service.datasets import batches as scorer
from tests.datasets.command import read_jsonl, run, write_jsonl

ROW = {"answer": "1", "completion": r"\boxed{1}"}


def shuffled_rows():
    rng = random.Random(0)
    rows = [
        {
            "prompt": f"p{problem}",
            "answer": str(problem),
            "completion": f"{'so ' * rng.randrange(99)}#### {guess}",
        }
        for problem in range(4)
        for guess in (problem, problem, 0, 1, 2)
    ]
    rng.shuffle(rows)
    return rows


@pytest.mark.parametrize("batch", [1, 3, 512])
@pytest.mark.parametrize(
    "rewards",
    [["accuracy", "cosine"], ["length"], [{"name": "length", "params": {"scope": "group"}}]],
    ids=["accuracy", "length", "length-by-group"],
)
def test_results_are_those_of_one_request(score, server, tmp_path, monkeypatch, rewards, batch):
    monkeypatch.setattr(scorer, "_BATCH_COMPLETIONS", batch)
    (tmp_path / "r.yaml").write_text(json.dumps({"rewards": rewards}))
    rows = shuffled_rows()
    scored, ran = score(rows, rewards=tmp_path / "r.yaml")
    assert [{name: row[name] for name in rows[0]} for row in scored] == rows
    assert "20 completions in 4 groups" in ran.out

    scored.sort(key=lambda row: row["prompt"])
    groups = [
        {
            "answer": scored[start]["answer"],
            "completions": [row["completion"] for row in scored[start : start + 5]],
        }
        for start in range(0, 20, 5)
    ]
    assert [row["total"] for row in scored] == server.score(rewards, groups)["total"]


def test_a_batch_without_golds_is_null_not_refused(score, monkeypatch):
    monkeypatch.setattr(scorer, "_BATCH_COMPLETIONS", 1)
    rows, _ = score([{"completion": "1"}, ROW])
    assert [row["reasons"]["accuracy"] for row in rows] == ["not_applicable", "correct"]


def test_one_prompt_with_two_golds_is_two_problems(score):
    rows, ran = score([ROW | {"prompt": "See the image."}, ROW | {"prompt": "See the image.", "answer": "2"}])
    assert [row["total"] for row in rows] == [1, 0]
    assert "in 2 groups" in ran.out


def test_in_process_equals_a_server_and_has_plug_ins_and_named_recipes(score, tmp_path, monkeypatch):
    remote, _ = score(shuffled_rows(), rewards="math")
    (tmp_path / "mine.py").write_text(
        "from reward_service.rewards import reward\n"
        "reward('size')(lambda completion, group, params: len(completion.text))\n"
    )
    (tmp_path / "recipes.yaml").write_text("mix: {by: source, routes: {a: [size], b: auto}, default: math}")
    monkeypatch.setenv("REWARD_PLUGINS", "")
    monkeypatch.setenv("REWARD_WORKERS", "1")
    monkeypatch.setenv("REWARD_RECIPES", str(tmp_path / "recipes.yaml"))
    rows = [{"source": "a", "completion": "abc"}, {"source": "b", **ROW}, *shuffled_rows()]
    options = "--rewards", "mix", "--plugin", tmp_path / "mine.py", "--out", tmp_path / "local.jsonl"
    assert run("score", write_jsonl(tmp_path / "a.jsonl", rows), *options).code == 0
    own, by_kind, *local = read_jsonl(tmp_path / "local.jsonl")
    assert [(each["route"], each["total"]) for each in (own, by_kind)] == [("a", 3), ("b/math", 1)]
    for here, there in zip(local, remote, strict=True):
        assert here["total"] == there["total"]
        assert all(here[name].items() >= there[name].items() for name in ("scores", "reasons"))


def test_a_plug_in_is_refused_where_a_server_scores(score):
    _, ran = score([ROW], "--plugin", "mine.py")
    assert (ran.code, "its own plug-ins" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("rewards", "total"),
    [
        ("math", 1.0),
        ("accuracy, reasoning_steps", 1.0),
        ("rewards: open-r1-math\n", 1.0),
        ("rewards:\n- {name: accuracy, weight: 1e-2}\n- format\n", 0.01),
        ("model_name_or_path: a/b\nlearning_rate: 1.0e-06\n", 1.0),
        ("reward_funcs: [accuracy, cosine]\nreward_weights: [2, 4]\ncosine_max_len: 9\n", 2 + 4 * 0.5),
        ("reward_funcs: [cosine]\ncosine_max_len: 9\ncosine_min_value_correct: 0.25\n", 0.25),
    ],
)
def test_ways_to_name_rewards(score, tmp_path, rewards, total):
    if "\n" in rewards:
        (tmp_path / "r.yaml").write_text(rewards)
        rewards = tmp_path / "r.yaml"
    assert score([ROW], rewards=rewards)[0][0]["total"] == total


def test_an_open_r1_config_has_the_configs_defaults(score, tmp_path):
    (tmp_path / "r.yaml").write_text("reward_funcs: [cosine]\n")
    empty = [{"answer": "1", "completion": ""}]
    assert score(empty, rewards=tmp_path / "r.yaml")[0][0]["total"] == 0
    assert score(empty, rewards="cosine")[0][0]["total"] == -1


@pytest.mark.parametrize(
    ("rewards", "message"),
    [
        ("acuracy", 'Did you mean "accuracy"'),
        ("numeric", 'truncation_penalty needs "truncated"'),
        ("absent.yaml", "No such file"),
        ("reward_funcs: [format]\nreward_weights: [1, 2]\n", "1 reward_funcs but 2 reward_weights"),
        ("rewards: [{name: cosine, params: {maxlen: 1}}]\n", 'Did you mean "max_len"'),
        ("rewards: [{name: format, wieght: 1}]\n", 'Did you mean "weight"'),
        ("reward: [format]\n", 'neither "rewards"'),
        ("mix: [format]\n", "r.yaml and pass --rewards mix"),
        ("rewards: [\n", "not valid YAML"),
    ],
)
def test_bad_rewards_are_refused(score, tmp_path, rewards, message):
    if "\n" in rewards:
        (tmp_path / "r.yaml").write_text(rewards)
        rewards = tmp_path / "r.yaml"
    _, ran = score([ROW], rewards=rewards)
    assert ran.code == 2
    assert message in ran.err


def test_a_server_that_is_not_listening_is_reported(tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"127.0.0.1:{unheard.getsockname()[1]}"
        ran = run("score", write_jsonl(tmp_path / "a.jsonl", [ROW]), "--url", url)
    assert ran.code == 2
    assert f"No answer from http://{url}" in ran.err


@pytest.fixture
def score_through(server, tmp_path):
    """Scores a row through a stand-in for the server's front, which may answer with a status of its own."""

    def score_through(own_status):
        class Front(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                response = server.http.request(self.command, self.path, content=body)
                self.send_response(own_status(self) or response.status_code)
                self.end_headers()
                self.wfile.write(response.content)

            do_POST = do_GET

        with ThreadingHTTPServer(("127.0.0.1", 0), Front) as front:
            threading.Thread(target=front.serve_forever, args=[0.01], daemon=True).start()
            try:
                source = write_jsonl(tmp_path / "a.jsonl", [ROW])
                return run("score", source, "--url", f"127.0.0.1:{front.server_port}")
            finally:
                front.shutdown()

    return score_through


def test_the_token_is_sent(score_through, monkeypatch):
    def check_token(request):
        return None if request.headers["Authorization"] == "Bearer a-long-enough-secret" else 401

    assert "Set REWARD_TOKEN" in score_through(check_token).err
    monkeypatch.setenv("REWARD_TOKEN", "a-long-enough-secret")
    assert score_through(check_token).code == 0


def test_refusals_are_retried(score_through, monkeypatch):
    refusals, sleep = [429, 503], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: sleep(0))
    ran = score_through(lambda request: refusals.pop() if request.command == "POST" and refusals else None)
    assert (ran.code, refusals) == (0, [])
    assert "correct 1" in ran.out
