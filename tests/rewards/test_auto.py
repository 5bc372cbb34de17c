"""The recipe `auto`, and how a row's kind is told."""

import json
from pathlib import Path

import pytest

from reward_client import RewardClient, compute_score, remote_rewards
from reward_service import Scorer
from reward_service.rewards.kinds import tasks_of
from tests.datasets.command import run

SAMPLE = Path(__file__).parents[2] / "examples/samples/mix.jsonl"
ROWS = [json.loads(line) for line in SAMPLE.read_text().splitlines()]
# Each row has a right and a wrong completion. One asks for two things.
TOTALS = [total for row in ROWS for total in (2 if row.get("dataset") == ["gsm8k", "ifeval"] else 1, 0)]
NO_COMMA = "[{'instruction_id': ['punctuation:no_comma'], 'kwargs': [None]}]"
CALLS = [{"name": "run", "arguments": {"input": "assert x"}}]
SCHEMA = {"type": "object", "properties": {"input": {"type": "string"}}}
KINDS = {
    "no-gold": ({}, "math"),
    "unknown-domain": ({"data_source": "ours", "answer": "Paris"}, "math"),
    "interval": ({"answer": "[1, 2]"}, "math"),
    "set": ({"ground_truth": "{1, 2}"}, "math"),
    "tools-to-help": ({"answer": "2", "tools": [{"name": "python"}]}, "math"),
    "sql-schema": ({"answer": "2", "schema": "CREATE TABLE t (a int)"}, "math"),
    "merged-nulls": ({"answer": "2", **dict.fromkeys(("options", "tests", "schema_str", "dataset"))}, "math"),
    "ability-is-no-guide": ({"data_source": "rlla", "ability": "math"}, "tool_calls"),
    "domain-before-shape": ({"dataset": "AIME_2024", "options": ["a", "b"]}, "math"),
    "agent-before-dataset": (
        {"agent_ref": {"name": "mcqa_simple_agent"}, "dataset": "math"},
        "multiple_choice",
    ),
    "slime": ({"metadata": {"rm_type": "boxed_f1"}}, "short_answer_f1"),
    "search-r1": ({"data_source": "nq", "answer": "Paris"}, "short_answer"),
    "codeforces": ({"data_source": "codeforces", "official_tests": [{"input": "1"}]}, "codeforces"),
    "tests": ({"ground_truth": '[{"input": {"a": [1]}, "output": 1}]'}, "code"),
    "gym-tests": ({"dataset": "taco", "verifier_metadata": {"unit_tests": {"inputs": []}}}, "binary_code"),
    "broken-tests": ({"input_output": "?"}, "code"),
    "constraints": ({"ground_truth": NO_COMMA}, "instructions"),
    "calls": ({"ground_truth": json.dumps(CALLS)}, "tool_calls"),
    "schema": ({"ground_truth": json.dumps(SCHEMA)}, "json_schema"),
    "options": ({"choices": ["a", "b"], "answer": 1}, "multiple_choice"),
    "aliases": ({"reward_model": {"ground_truth": {"target": ["a"]}}}, "short_answer"),
    "rubric": ({"rubrics": [{"criterion": "Is kind."}]}, "judged"),
    "judge": ({"dataset": ["general-quality"], "ground_truth": ["42"]}, "open_ended"),
}


@pytest.mark.parametrize("row", KINDS.values(), ids=KINDS)
def test_kinds(row):
    assert [task.kind for task in tasks_of(row[0])] == [row[1]]


def test_one_answer_column_may_hold_every_kind_of_gold(server):
    right = {
        "[1, 2]": "\\boxed{[1, 2]}",
        json.dumps(CALLS): "[run(input='assert x')]",
        json.dumps(SCHEMA): '{"input": "a"}',
        NO_COMMA: "This sentence has none of them.",
        '[{"input": "2", "output": "4"}]': "```python\nprint(2 * int(input()))\n```",
    }
    groups = [{"answer": gold, "completions": [text, "Well, no."]} for gold, text in right.items()]
    assert server.score("auto", groups)["total"] == [1, 0] * len(right)


def test_the_sample_scores_alike_everywhere(server, tmp_path):
    response = server.score("auto", ROWS, breakdown=True)
    assert response["total"] == TOTALS
    assert set(response["routes"]) == {
        "math", "code", "instructions", "tool_calls", "json_schema", "short_answer", "multiple_choice",
        "binary_code", "several",
    }  # fmt: skip
    with RewardClient(server.url) as client, Scorer(workers=1) as scorer:
        for result in client.score(ROWS, rewards="auto"), scorer.score(ROWS, rewards="auto"):
            assert (result.total, result.reasons) == (TOTALS, response["reasons"])
    out = tmp_path / "scored.jsonl"
    assert run("score", SAMPLE, "--rewards", "auto", "--url", server.url, "--out", out).code == 0
    assert [total for line in out.read_text().splitlines() for total in json.loads(line)["total"]] == TOTALS


def test_through_trl(server):
    rows = [row for row in ROWS for _ in row["completions"]]
    names = {name for row in ROWS for name in row} - {"completions", "prompt"}
    batch = {name: [row.get(name) for row in rows] for name in names}
    batch |= {
        "prompts": ["?"] * len(rows),
        "completions": [text for row in ROWS for text in row["completions"]],
    }
    scores = [function(**batch) for function in remote_rewards("auto", url=server.url, prefill="")]
    assert [sum(filter(None, row)) for row in zip(*scores, strict=True)] == TOTALS


@pytest.mark.parametrize("row", ROWS[:6], ids=lambda row: row["data_source"])
def test_through_verl_and_slime(server, row):
    source, gold = row["data_source"], row["reward_model"]["ground_truth"]
    extra = {"options": row.get("options")}
    for completion, total in zip(row["completions"], (1, 0), strict=True):
        assert (
            compute_score(source, completion, gold, extra, url=server.url, rewards="auto")["score"] == total
        )
        for label in gold, {"data_source": source, "ground_truth": gold, **extra}:
            sample = {"prompt": "?", "response": completion, "label": label}
            assert server.http.post("/slime?rewards=auto", json=sample).json() == total


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"dataset": "bird_sql"}, '"bird_sql"'),
        ({"dataset": "general-quality"}, "REWARD_JUDGE_URL"),
        ({"dataset": ["math", "max_length"], "ground_truth": ["42", 100]}, '"max_length"'),
        ({"dataset": ["math", "gsm8k"], "ground_truth": ["42", "42"]}, "both need accuracy"),
        ({"dataset": ["math", "ifeval"]}, "no list of 2 golds"),
    ],
)
def test_what_cannot_be_scored_is_null_and_named(server, columns, cause):
    groups = [{"ground_truth": "42", **own, "completions": [r"\boxed{42}"]} for own in (columns, {})]
    response = server.score("auto", groups, details=True)
    assert response["total"] == [None, 1]
    assert response["reasons"]["unscorable"] == ["bad_reference", "not_applicable"]
    assert cause in response["details"]["unscorable"][0]["error"]


def test_auto_within_routes(server):
    routes = {"by": "data_source", "routes": {"taco": ["format"], "rlla": "auto"}, "default": "auto"}
    response = server.score(routes, ROWS[:4], breakdown=True)
    assert response["routes"][::2] == ["default/math", "taco", "default/short_answer", "rlla/tool_calls"]
    assert response["total"][::2] == [1, 0, 1, 1]


def test_own_routes_by_kind(server):
    own = {"by": "@kind", "routes": {"math": [{"name": "accuracy", "weight": 2}]}}
    assert server.score(own, ROWS[:2])["total"] == [2, 0, None, None]
    assert "maths" in server.post({"rewards": {**own, "routes": {"maths": "math"}}, "groups": []}).text


def test_slimes_label_and_an_f1_domain(server):
    groups = [
        {"metadata": {"rm_type": "math"}, "label": "42", "completions": [r"\boxed{42}"]},
        {"dataset": "string_f1", "ground_truth": "Ada Lovelace", "completions": ["<answer>Ada</answer>"]},
    ]
    assert server.score("auto", groups[:1])["total"] == [1]
    assert server.score("auto", groups[1:])["total"] == [pytest.approx(2 / 3)]


def test_a_misnamed_gold_is_refused(server):
    assert (
        server.post({"rewards": "auto", "groups": [{"gold": "1", "completions": ["1"]}]}).status_code == 422
    )


def test_a_plain_list_gives_each_gold_to_its_own_reward(server):
    golds = ["42", NO_COMMA, [{"name": "f", "arguments": {}}], {"type": "integer"}]
    groups = [{"ground_truth": gold, "completions": ["42"]} for gold in golds]
    scores = server.score(["accuracy", "instructions", "tool_calls", "json_schema"], groups)["scores"]
    assert [[score is not None for score in column] for column in scores.values()] == [
        [row == column for row in range(4)] for column in range(4)
    ]
