import gzip
import json
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loadtest.harness import running_server
from reward_service.engine.summary import Summary

TIDY = "<think>\nHalve it.\n</think>\n<answer>\n0.5\n</answer>"


def test_the_documented_example(server):
    groups = [
        {"solution": "\\frac{1}{2}", "completions": [TIDY, "\\boxed{2}"]},
        {"solution": "", "completions": ["\\boxed{7}"]},
    ]
    assert server.score(["accuracy", {"name": "format", "weight": 0.1}], groups) == {
        "scores": {"accuracy": [1.0, 0.0, None], "format": [1.0, 0.0, 0.0]},
        "reasons": {"accuracy": ["correct", "wrong_answer", "bad_reference"], "format": ["ok"] * 3},
        "total": [1.1, 0.0, None],
        "summary": pytest.approx(
            {"completions": 3, "groups": 2, "null_rate": 1 / 3, "mean": 0.55, "std": 0.55, "dead_groups": 0}
        ),
    }


@pytest.mark.parametrize(
    ("recipe", "total"), [(None, 1.2), ("math", 1.2), ("open-r1-math", 3), ("numeric", 0.75)]
)
def test_recipes(server, recipe, total):
    group = {"answer": 0.5, "completions": [{"text": TIDY, "truncated": True}]}
    assert server.score(recipe, [group])["total"] == [pytest.approx(total)]


def test_a_row_that_nothing_grades_has_a_null_total(server):
    groups = [{"solution": "0.5", "completions": [TIDY]}, {"completions": [TIDY]}]
    reply = server.score("open-r1-math", groups)
    assert reply["total"] == [3, None]
    assert reply["reasons"]["accuracy"] == ["correct", "not_applicable"]
    assert server.score(["format"], groups)["total"] == [1, 1]


def test_labels_tell_two_uses_of_a_reward_apart(server):
    rewards = [{"name": "accuracy", "label": name, "params": {"column": f"gold.{name}"}} for name in "ab"]
    groups = [
        {"gold": {"a": 1, "b": 2}, "completions": ["\\boxed{2}"]},
        {"gold": {"a": 3}, "completions": ["\\boxed{3}"]},
    ]
    reply = server.score(rewards, groups)
    assert reply["scores"] == {"a": [0, 1], "b": [1, None]}
    assert reply["total"] == [1, 1]


def assistant(content, **fields):
    return {"role": "assistant", "content": content, **fields}


ANSWER = "<answer>\n0.5\n</answer>"


@pytest.mark.parametrize(
    ("completion", "prefill"),
    [
        pytest.param([assistant(TIDY)], None, id="chat"),
        pytest.param([{"role": "model", "content": TIDY}], None, id="gemma-role"),
        pytest.param([assistant([{"type": "text", "text": TIDY}])], None, id="content-parts"),
        pytest.param([assistant(ANSWER, reasoning_content="Or \\boxed{3}?")], None, id="reasoning-content"),
        pytest.param([assistant("\n\n" + ANSWER, thinking="\nHm.\n")], None, id="thinking"),
        pytest.param([assistant(ANSWER, reasoning_content="Hm.")], "<think>\n", id="split-and-prefilled"),
        pytest.param([assistant(ANSWER, reasoning_content="")], "<think>\n", id="closed-at-once"),
        pytest.param([assistant(ANSWER, reasoning_content="Hm.")], "[THINK]", id="other-mark-prefilled"),
        pytest.param([assistant(None), assistant(TIDY), {"role": "tool", "content": "3"}], None, id="tools"),
        pytest.param({"text": [assistant(TIDY)], "tokens": 9}, None, id="counted-chat"),
        pytest.param(TIDY.removeprefix("<think>\n"), "<think>\n", id="prefill"),
    ],
)
def test_every_spelling_of_a_tidy_right_reply(server, completion, prefill):
    group = {"solution": "0.5", "completions": [completion]}
    assert server.score("open-r1-math", [group], prefill=prefill)["total"] == [3]


def test_an_answer_in_the_reasoning_field_or_a_tool_message_earns_nothing(server):
    replies = [
        [assistant(None, reasoning_content="</think>\\boxed{1}")],
        [{"role": "tool", "content": "\\boxed{1}"}],
        [assistant([{"type": "reasoning", "text": "\\boxed{1}"}])],
        [],
    ]
    assert server.score(["accuracy"], [{"solution": "1", "completions": replies}])["total"] == [0] * 4


def test_a_chat_reply_cut_off_while_reasoning_scores_as_its_string_does(server):
    replies = ["<think>\nSo", [assistant("", reasoning_content="So")]]
    reply = server.score("open-r1-math", [{"solution": "1", "completions": replies}])
    assert reply["total"] == [0.25, 0.25]
    assert reply["reasons"]["accuracy"] == ["unfinished_reasoning"] * 2


def test_a_groups_prefill_beats_the_requests(server):
    groups = [{"solution": "1", "completions": ["\\boxed{1}"], **own} for own in ({}, {"prefill": ""})]
    reply = server.score(["accuracy"], groups, prefill="<think>\n")
    assert reply["reasons"]["accuracy"] == ["unfinished_reasoning", "correct"]


def test_odd_rows_do_not_fail_their_batch(server):
    group = {
        "solution": "1",
        "\ud800": float("nan"),
        "big": 0,
        "completions": ["\0", "\ud800", "{" * 2**20, "\\boxed{1}"],
    }
    body = json.dumps({"groups": [group], "details": True}).replace('"big": 0', '"big": ' + "9" * 5000)
    assert server.http.post("/score", content=body).json()["scores"]["accuracy"] == [0, 0, 0, 1]


def test_details_come_even_for_a_cached_verdict(server):
    groups = [{"answer": "4", "completions": ["\\boxed{5}"] * 2}]
    assert "details" not in server.score(["accuracy"], groups)
    first, second = server.score(["accuracy"], groups, details=True)["details"]["accuracy"]
    assert first == second
    assert first["column"] == "answer"


def test_a_large_gzipped_batch_keeps_its_order(server):
    groups = [
        {"answer": gold, "completions": [f"\\boxed{{{n % 7}}}" for n in range(gold)]} for gold in range(60)
    ]
    body = gzip.compress(json.dumps({"rewards": ["accuracy"], "groups": groups}).encode())
    reply = server.http.post("/score", content=body, headers={"Content-Encoding": "gzip"}).json()
    assert reply["total"] == [float(n % 7 == gold) for gold in range(60) for n in range(gold)]


def test_an_empty_batch(server):
    assert server.score("math", [])["total"] == []


def test_catalogue_and_docs(server):
    catalogue = server.http.get("/rewards").json()
    assert catalogue["rewards"]["cosine"]["params"]["properties"]["max_len"]["default"] == 1000
    assert "solution" in catalogue["rewards"]["accuracy"]["columns"]
    # The released client takes a list as rewards for every row, so `auto` must not be listed as one.
    assert catalogue["recipes"].pop("auto")["routes"]["math"] == ["accuracy"]
    assert {entry["name"] for recipe in catalogue["recipes"].values() for entry in recipe} <= set(
        catalogue["rewards"]
    )
    assert "swagger" in server.http.get("/docs").text
    assert (
        "groups"
        in server.http.get("/openapi.json").json()["components"]["schemas"]["ScoreRequest"]["properties"]
    )


def test_metrics_count_rows_under_the_rewards_name(server):
    def counts():
        return (
            server.metric("reward_results_total", reward="accuracy"),
            server.metric("reward_null_total", reward="accuracy", reason="bad_reference"),
            server.metric("reward_latency_seconds_count", reward="accuracy"),
            server.metric("reward_request_seconds_count"),
        )

    before = counts()
    groups = [{"answer": gold, "completions": [str(n) for n in range(100)]} for gold in ("1", "")]
    server.score([{"name": "accuracy", "label": "free text"}], groups)
    assert [after - start for after, start in zip(counts(), before, strict=True)] == [200, 100, 1, 1]
    assert "free text" not in server.http.get("/metrics").text


def test_metrics_by_route_take_no_label_from_a_request(tmp_path):
    def counts(route):
        names = "groups_total", "dead_groups_total", "completions_total", "null_total", "summed_totals"
        return [server.metric(f"reward_route_{name}", route=route) for name in names]

    (tmp_path / "recipes.yaml").write_text("mine: {by: source, routes: {'gsm*': ['accuracy'], qa: auto}}")
    groups = [
        {"source": "gsm8k", "answer": "1", "completions": ["1", "1"]},
        {"source": "gsm8k", "answer": "", "completions": ["1"]},
        {"source": "qa", "golden_answers": ["Lima"], "completions": ["Lima", "Quito"]},
    ]
    with running_server(REWARD_WORKERS=1, REWARD_RECIPES=tmp_path / "recipes.yaml") as server:
        server.score("mine", groups)
        server.score("auto", groups[2:])
        server.score({"by": "source", "routes": {"gsm8k": ["accuracy"]}}, groups[:1])
        assert counts("gsm*") == [2, 1, 3, 1, 2]
        assert counts("qa/short_answer") == counts("short_answer") == [1, 0, 2, 0, 1]
        assert counts("other") == [1, 1, 2, 0, 2]
        assert "gsm8k" not in server.http.get("/metrics").text


@given(st.lists(st.lists(st.none() | st.integers(-3, 3).map(lambda n: 1e6 + n / 8), max_size=5), max_size=8))
def test_a_streamed_summary_equals_the_textbook_one(groups):
    summary = Summary()
    for group in groups:
        summary.add_group(group)
    values = [total for group in groups for total in group if total is not None]
    figures = summary.as_dict()
    assert figures["dead_groups"] == sum(len(set(group) - {None}) == 1 for group in groups)
    assert figures["std"] == (pytest.approx(statistics.pstdev(values), abs=1e-6) if values else None)
