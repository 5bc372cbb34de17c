"""One routed recipe, and a team's own rewards, give the same totals through every trainer."""

import asyncio
import logging

import pytest

from reward_client import RewardClient, compute_score, compute_score_async, remote_rewards
from tests.trainers.test_adapters import openrlhf, slime
from tests.trainers.test_trl import StandInTrainer

TIDY = "<think>\nSo.\n</think>\n<answer>\n{}\n</answer>"
DOUBLER = "```python\nprint(2 * int(input()))\n```"
TESTS = {"inputs": ["1\n", "4\n"], "outputs": ["2\n", "8\n"]}
CASES = [{"input": "4", "output": "8"}]
CALL = '<tool_call>{"name": "f", "arguments": {}}</tool_call>'
# A problem's columns, its two completions, and their totals.
MIX = [
    ({"data_source": "GSM8K", "ground_truth": "2"}, [TIDY.format(2), TIDY.format(3)], [1.5, 0]),
    ({"data_source": "gsm8k", "ground_truth": ""}, [TIDY.format(2)] * 2, [None, None]),
    ({"data_source": "taco", "ground_truth": TESTS}, [TIDY.format(DOUBLER), TIDY.format(1)], [2.25, 0.25]),
    ({"data_source": "riddles", "secret": "abc"}, ["a", "b"], [1, 1]),
]
ROWS = [(columns, text) for columns, texts, _ in MIX for text in texts]
TOTALS = [total for *_, totals in MIX for total in totals]


def trl_batch(rows):
    names = {name for columns, _ in rows for name in columns}
    return {
        "prompts": [columns.get("prompt", "?") for columns, _ in rows],
        "completions": [text for _, text in rows],
        **{name: [columns.get(name) for columns, _ in rows] for name in names - {"prompt"}},
    }


def through_client(url, rewards, columns, text):
    with RewardClient(url) as client:
        return client.score([{**columns, "completions": [text]}], rewards).total[0]


def through_trl(url, rewards, columns, text):
    scores = [function(**trl_batch([(columns, text)]))[0] for function in remote_rewards(rewards, url)]
    return None if set(scores) == {None} else sum(filter(None, scores))


def through_verl(url, rewards, columns, text):
    truth = columns.get("ground_truth", {"secret": columns.get("secret")})
    extra_info = {"prompt": columns.get("prompt")}
    return compute_score(columns.get("data_source"), text, truth, extra_info, url=url, rewards=rewards)[
        "score"
    ]


def through_slime(url, rewards, columns, text, adapter=slime):
    label = {name: value for name, value in columns.items() if name != "prompt"}
    return adapter(url, f"?rewards={rewards}", columns.get("prompt", "?"), text, label)


def through_openrlhf(*args):
    return through_slime(*args, adapter=openrlhf)


WITH_NULLS = [through_client, through_trl]
every_trainer = pytest.mark.parametrize("total", [*WITH_NULLS, through_verl, through_slime, through_openrlhf])


@every_trainer
def test_routes_weights_and_gates(team_server, total):
    expected = TOTALS if total in WITH_NULLS else [each or 0 for each in TOTALS]
    assert [total(team_server.url, "mix", *row) for row in ROWS] == expected


@every_trainer
@pytest.mark.parametrize(
    ("truth", "right"),
    [
        pytest.param("2", "\\boxed{2}", id="math"),
        pytest.param(TESTS, DOUBLER, id="code"),
        pytest.param(CALL, CALL, id="a-call"),
        pytest.param({"target": ["Paris"]}, "<answer>Paris</answer>", id="aliases"),
    ],
)
def test_auto_finds_each_kind(server, total, truth, right):
    assert [total(server.url, "auto", {"ground_truth": truth}, text) for text in (right, "No.")] == [1, 0]


@every_trainer
def test_the_prompt_reaches_a_reward_that_lists_it(team_server, total):
    found = [total(team_server.url, "echoes_prompt", {"prompt": "Say cat."}, text) for text in ("cat", "dog")]
    assert found == [1, 0]


@every_trainer
def test_a_flat_rollout_arrives_whole(team_server, total):
    rollout = (
        f"{CALL}<|im_end|>\n"
        "<|im_start|>user\n<tool_response>\\boxed{3}</tool_response><|im_end|>\n<|im_start|>assistant\n\\boxed{2}"
    )
    assert total(team_server.url, "accuracy,call_count:10", {"ground_truth": "2"}, rollout) == 11


@pytest.mark.parametrize("total", WITH_NULLS)
def test_a_rollout_of_messages_arrives_whole(team_server, total):
    call = {"type": "function", "function": {"name": "f", "arguments": {}}}
    rollout = [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "name": "f", "content": "\\boxed{3}"},
        {"role": "assistant", "content": "\\boxed{2}"},
    ]
    assert total(team_server.url, "accuracy,call_count:10", {"ground_truth": "2"}, rollout) == 11


@pytest.mark.parametrize("total", [through_trl, through_slime, through_openrlhf])
@pytest.mark.parametrize(("opener", "closer"), [("[THINK]", "[/THINK]"), ("<plan>\n", "</plan>")])
def test_any_reasoning_mark_of_the_server_is_found_as_a_prefill(team_server, total, opener, closer):
    columns = {"prompt": f"1+1?{opener}", "ground_truth": "2"}
    found = [total(team_server.url, "accuracy", columns, f"{end}\\boxed{{2}}") for end in (closer, "")]
    assert found == [1, 0]


def test_a_labels_own_prompt_is_the_one_that_humaneval_runs(server):
    row = {
        "prompt": "TWO = 2\ndef double(n):\n    'Twice n.'\n",
        "test": "def check(f):\n    assert f(2) == 4",
        "entry_point": "double",
    }
    program = "```python\ndef double(n):\n    return TWO * n\n```"
    assert slime(server.url, "?rewards=code", "<|im_start|>user\nFinish it.", program, row) == 1


@pytest.mark.parametrize(
    ("rewards", "label", "text", "total"),
    [
        pytest.param("tool_calls", {"name": "f", "arguments": {}}, CALL, 1, id="a-call"),
        pytest.param("json_schema", {"type": "object", "required": ["a"]}, '{"a": 1}', 1, id="a-schema"),
        pytest.param("multiple_choice", {"answer": "B", "options": ["x", "y"]}, "\\boxed{B}", 1, id="a-row"),
        pytest.param("binary_code", {"test_cases": CASES}, DOUBLER, 1, id="tests"),
        pytest.param("binary_code", {"test_cases": CASES, "more": CASES}, DOUBLER, 0, id="tests-unread"),
    ],
)
def test_an_object_is_the_gold_unless_it_has_a_column_of_golds(server, rewards, label, text, total):
    assert slime(server.url, f"?rewards={rewards}", "?", text, label) == total
    assert compute_score("d", text, label, url=server.url, rewards=[rewards])["score"] == total


def test_an_adapters_log_names_the_source_of_an_unusable_label(team_server):
    assert slime(team_server.url, "?rewards=mix", "", "1", {"data_source": "gsm-broken", "answer": ""}) == 0
    assert '"data_source": "gsm-broken", "route": "gsm*"' in team_server.log()


@pytest.mark.parametrize(
    ("weighted", "formats"), [(True, [0.5, 0, None, None, 0.25, 0.25]), (False, [1, 0, None, None, 1, 1])]
)
def test_trl_gets_a_function_for_each_label_and_logs_each_route(team_server, weighted, formats):
    trainer = StandInTrainer(remote_rewards("mix", team_server.url, weighted=weighted))
    found = trainer.rewards(**trl_batch(ROWS), answer=[None] * 8)
    assert list(found) == ["accuracy", "format", "code", "in_secret"]
    assert found["format"] == [*formats, None, None]
    assert found["in_secret"] == [None] * 6 + [1, 1]
    logged = {name.removeprefix("reward_service/"): value for name, value in trainer.metrics.items()}
    assert logged.pop("latency_seconds") > 0
    assert logged == {
        "none_rate": 0.25,
        "gsm*/reward": 0.75, "gsm*/none_rate": 0.5, "gsm*/dead_groups": 0,
        "taco/reward": 1.25, "taco/none_rate": 0, "taco/dead_groups": 0,
        "default/reward": 1, "default/none_rate": 0, "default/dead_groups": 1,
    }  # fmt: skip


def test_verl_gets_each_samples_route_and_logs_each_route(team_server, caplog):
    async def main():
        url = f"{team_server.url}?rewards=mix"
        calls = (
            compute_score_async(row["data_source"], text, row["ground_truth"], url=url)
            for row, text in ROWS[:4]
        )
        return await asyncio.gather(*calls)

    caplog.handler.setLevel(logging.INFO)
    found = asyncio.run(main())
    assert found[0] == {"score": 1.5, "acc": 1, "route": "gsm*", "unscorable": 0}
    assert found[3] == {"score": 0, "acc": 0, "route": "gsm*", "unscorable": 1}
    assert "route gsm*: none_rate=0.5 reward=0.75 dead_groups=0" in caplog.text


@pytest.mark.parametrize(
    ("completion", "is_right"), [("So it is \\boxed{2}.", 1), ("So, it is \\boxed{2}.", 0)]
)
def test_a_row_with_several_tasks_is_right_only_if_each_is(server, completion, is_right):
    no_comma = [{"instruction_id": ["punctuation:no_comma"], "kwargs": [None]}]
    label = {"dataset": ["gsm8k", "ifeval"], "ground_truth": ["2", repr(no_comma)]}
    assert compute_score(None, completion, label, url=server.url, rewards="auto")["acc"] == is_right
    body = {"query": [f"?{completion}"], "prompts": ["?"], "labels": [label]}
    assert server.http.post("/openrlhf?rewards=auto", json=body).json()["scores"] == is_right
