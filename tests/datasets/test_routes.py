import json

import pytest

from reward_service.datasets import batches
from tests.datasets.command import run, write_jsonl

RIGHT, WRONG = r"\boxed{1}", r"\boxed{2}"


@pytest.fixture
def recipe(tmp_path):
    def recipe(routes, **more):
        (path := tmp_path / "r.yaml").write_text(json.dumps({"by": "source", "routes": routes, **more}))
        return path

    return recipe


def row(source, completion=RIGHT, **columns):
    return {"prompt": "p", "source": source, "answer": "1", "completion": completion, **columns}


def test_a_row_with_no_route_is_a_bad_line(score, recipe):
    rows, ran = score([row("a"), row("z"), row("B")], rewards=recipe({"a": "accuracy:2", "b": "math"}))
    assert [(each["route"], each["total"]) for each in rows] == [("a", 2), ("b", 1)]
    assert 'line 2: has the source "z", which no route matches' in ran.err
    assert "by route" in ran.out
    assert "Warning" not in ran.out


def test_a_misspelt_by_column_is_named(score, recipe):
    rows, ran = score([row("a")], rewards=recipe({"a": "accuracy:2"}, by="sorce", default="accuracy"))
    assert (rows[0]["route"], 'No row has the column "sorce"' in ran.out) == ("default", True)


def test_only_a_routes_own_rows_need_tokens(score, recipe):
    rewards = recipe({"long": "accuracy,soft_overlong_punishment"}, default="accuracy")
    rows, ran = score([row("a"), row("long"), row("long", tokens=5)], rewards=rewards)
    assert [each["source"] for each in rows] == ["a", "long"]
    assert 'line 2: soft_overlong_punishment needs "tokens"' in ran.err


def test_length_compares_as_in_one_request(score, server, recipe, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_COMPLETIONS", 1)
    sizes = [("a", 1), ("a", 5), ("b", 9), ("c", 99)]
    rows = [row(source, "so " * size + RIGHT, prompt=size) for source, size in sizes]
    rewards = recipe({"a": ["length"], "b": ["length"], "c": ["accuracy"]})
    groups = [{**each, "completions": [each["completion"]]} for each in rows]
    expected = server.score(json.loads(rewards.read_text()), groups)["total"]
    assert [each["total"] for each in score(rows, rewards=rewards)[0]] == expected


def test_a_csv_keeps_the_by_column_and_each_routes_gold_as_text(score, recipe):
    gold_in = [{"name": "accuracy", "params": {"column": "key"}}]
    table = 'source,key,completion\n[07],"[1, 2]","[1, 2]"\n[7],"[1, 2]","[1, 2]"\n'
    rows, _ = score(table, name="a.csv", rewards=recipe({"other": "accuracy", "[7]": gold_in}))
    assert [(each["source"], each["total"]) for each in rows] == [("[7]", 1)]


def test_the_gold_column_reaches_rewards_in_shorthand(score, recipe):
    rows, _ = score([row("a", WRONG, key="2")], "--gold-column", "key", rewards=recipe({"a": "accuracy:3"}))
    assert rows[0]["total"] == 3


def test_what_only_other_kinds_read_splits_no_group(score):
    rows, ran = score([row("a", id=1, label=1), row("a", WRONG, id=2, label=0)], rewards="auto")
    assert [(each["route"], each["total"]) for each in rows] == [("math", 1), ("math", 0)]
    assert "in 1 group" in ran.out
    assert "tool_calls" not in ran.out


def test_a_rewards_reasons_are_those_of_its_own_routes(score, recipe):
    _, ran = score([row("a"), row("b")], rewards=recipe({"a": ["accuracy"], "b": ["format"]}))
    assert ("correct 1" in ran.out, "not_applicable" in ran.out) == (True, False)


@pytest.mark.parametrize("command", ["score", "filter", "inspect"])
def test_a_mix_under_the_default_recipe_is_pointed_to_auto(server, tmp_path, command):
    source = write_jsonl(tmp_path / "a.jsonl", [row("a"), {"test_list": ["assert f()"], "completion": ""}])
    out = ["--out", tmp_path / "b.jsonl"] if command == "filter" else []
    assert "--rewards auto" in run(command, source, "--url", server.url, *out).out


def test_shares_of_variance_use_each_rows_weights(server, recipe, tmp_path):
    tidy = "<think>\nHm.\n</think>\n<answer>\n2\n</answer>"
    gated = ["accuracy", {"name": "format", "only_if": "accuracy"}]
    source = write_jsonl(tmp_path / "a.jsonl", [row("a"), row("a", tidy)])
    ran = run("inspect", source, "--url", server.url, "--rewards", recipe({"a": gated}), "--json")
    assert ran.json["variance_share"] == {"accuracy": 1, "format": 0}


@pytest.mark.parametrize(
    "completion",
    [
        pytest.param(
            [
                {"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": '{"x": 1}'}}]},
                {"role": "tool", "content": "ok"},
                {"role": "assistant", "content": "Done."},
            ],
            id="chat",
        ),
        pytest.param(
            [
                {"type": "function_call", "name": "f", "arguments": '{"x": 1}'},
                {"type": "function_call_output", "output": "ok"},
            ],
            id="responses",
        ),
    ],
)
def test_messages_survive_the_store(score, completion):
    rows, _ = score(
        [{"ground_truth": [{"name": "f", "arguments": {"x": 1}}], "completion": completion}],
        rewards="tool_calls",
    )
    assert rows[0]["total"] == 1
