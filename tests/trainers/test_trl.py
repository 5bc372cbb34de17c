"""Called as TRL calls them. `make test-train` does the same with TRL itself and real tokenizers."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

import reward_client
from reward_client import OutageError, RejectedError, RewardClientError, remote_rewards
from tests.trainers.stand_in_tokenizer import EOS, PAD, SPECIAL, StandInTokenizer

RIGHT = "<think>\nSo.\n</think>\n<answer>\n2\n</answer>"
WRONG = "\\boxed{3}"
UNOPENED = RIGHT.removeprefix("<think>\n")
CHAT = [{"role": "user", "content": "1+1?"}]
END = "<|im_end|>"


class StandInTrainer:
    accelerator, model = SimpleNamespace(num_processes=1), SimpleNamespace(training=True)
    num_generations, log_completions = 2, True

    def __init__(self, reward_funcs):
        self.reward_funcs, self.metrics, self.table = reward_funcs, {}, {}

    def log_metric(self, name, value):
        self.metrics[name] = value

    def rewards(self, **kwargs):
        hooks = {
            "log_metric": self.log_metric,
            "log_extra": self.table.__setitem__,
            "trainer_state": object(),
        }
        return rewards(self.reward_funcs, **kwargs, **hooks)


def rewards(functions, **kwargs):
    size = len(kwargs["completions"])
    kwargs = {
        "prompts": ["1+1?"] * size,
        "completion_ids": [[5, EOS]] * size,
        "answer": ["2"] * size,
        **kwargs,
    }
    return {function.__name__: function(**kwargs) for function in functions}


def chat(*texts):
    return {
        "prompts": [CHAT] * len(texts),
        "completions": [[{"role": "assistant", "content": t}] for t in texts],
    }


@pytest.mark.parametrize(
    "batch", [{"completions": [RIGHT, WRONG]}, chat(RIGHT, WRONG)], ids=["plain", "chat"]
)
@pytest.mark.parametrize(("weighted", "small"), [(True, 0.1), (False, 1)])
def test_a_recipe_gives_one_function_per_reward_and_one_request(relay, batch, weighted, small):
    found = rewards(remote_rewards("math", relay.url, weighted=weighted), **batch)
    assert found == {"accuracy": [1, 0], "format": [small, 0], "tag_count": [small, 0]}
    assert len(relay.requests) == 1


def test_groups_are_rebuilt_and_carry_only_what_is_read(relay):
    trainer = StandInTrainer(remote_rewards(["accuracy"], relay.url))
    trainer.rewards(
        prompts=["a", "a", "b", "b", "b"],
        completions=list("12345"),
        completion_ids=[[7] * n for n in range(5)],
        answer=["1", "1", "1", "1", "5"],
        solution=[np.array([float("nan"), 1]) for _ in range(5)],
        image=[object() for _ in range(5)],
    )
    groups = relay.requests[0]["groups"]
    assert [[each["tokens"] for each in group["completions"]] for group in groups] == [[0, 1], [2, 3], [4]]
    assert [set(group) for group in groups] == [{"answer", "solution", "completions"}] * 3


def test_two_recipes_do_not_log_the_same_column(server):
    names = ("accuracy", "numeric_answer")
    trainer = StandInTrainer([remote_rewards([name], server.url)[0] for name in names])
    trainer._pending_extra_logs = trainer.table
    trainer.rewards(completions=[RIGHT])
    assert (trainer.table["gold"], trainer.table["numeric_answer/gold"]) == (["2"], ["2"])


def test_code_and_math_share_a_batch_and_the_prompt_reaches_the_judge(server):
    humaneval = {"test": ["def check(f):\n    assert f(2) == 4", None], "entry_point": ["double", None]}
    found = rewards(
        remote_rewards(["code", "accuracy"], server.url),
        prompts=["TWO = 2\ndef double(n):\n    'Twice n.'\n", "1+1?"],
        completions=["```python\ndef double(n):\n    return TWO * n\n```", RIGHT],
        answer=[None, "2"],
        **humaneval,
    )
    assert found == {"code": [1, None], "accuracy": [None, 1]}


def test_a_reused_list_is_not_taken_for_the_last_batch(server):
    accuracy, strict_format = remote_rewards(["accuracy", "format"], server.url)
    completions = [RIGHT]
    assert rewards([accuracy], completions=completions) == {"accuracy": [1]}
    completions[0] = WRONG
    assert rewards([strict_format, accuracy], completions=completions) == {"format": [0], "accuracy": [0]}


def test_pickled_functions_called_in_threads_share_each_request(relay):
    used = remote_rewards("open-r1-math", relay.url)
    rewards(used, completions=[RIGHT])
    functions = pickle.loads(pickle.dumps(used))
    with ThreadPoolExecutor(12) as pool:
        calls = [pool.submit(f, completions=[RIGHT], answer=[str(n)]) for n in range(4) for f in functions]
    assert [call.result() for call in calls[::3]] == [[0], [0], [1], [0]]
    assert len(relay.requests) == 1 + 4


def test_a_null_total_is_none_in_every_function_and_is_logged(server):
    trainer = StandInTrainer(remote_rewards("open-r1-math", server.url))
    found = trainer.rewards(completions=[RIGHT, RIGHT], answer=["2", ""])
    assert list(found.values()) == [[1, None]] * 3
    assert trainer.metrics["reward_service/none_rate"] == 0.5
    assert trainer.metrics["reward_service/latency_seconds"] > 0
    assert {column: cells[0] for column, cells in trainer.table.items()} == {
        "gold": "2",
        "extracted_answer": "2",
    }


@pytest.mark.parametrize(("names", "resent"), [(["accuracy"], 1), (["accuracy", "length"], 2)])
def test_a_group_with_a_fault_is_sent_again(server, relay, names, resent):
    batch = {"prompts": list("aab"), "completions": [WRONG, RIGHT, "2"]}
    relay.stalls = lambda completion: completion["text"] == RIGHT and len(relay.requests) == 1
    assert rewards(remote_rewards(names, relay.url), **batch) == rewards(
        remote_rewards(names, server.url), **batch
    )
    assert [len(request["groups"]) for request in relay.requests] == [2, resent]


def test_a_lasting_fault_takes_out_its_whole_group(relay):
    relay.stalls = lambda completion: completion["text"] == "stall"
    functions = remote_rewards("open-r1-math", relay.url)
    found = rewards(functions, prompts=list("aabb"), completions=["stall", WRONG, RIGHT, WRONG])
    assert list(found.values()) == [[None, None, 1, 0]] * 3
    assert len(relay.requests) == 2


def test_an_outage_or_a_bad_list_raises_before_training(server, dead_url):
    with pytest.raises(OutageError, match=dead_url):
        remote_rewards(["accuracy"], dead_url, retry_seconds=0)
    with pytest.raises(RejectedError, match="max_len"):
        remote_rewards([{"name": "cosine", "params": {"max_len": 0}}], server.url)


def test_the_completions_table_comes_from_the_cache(server):
    trainer = StandInTrainer(remote_rewards(["accuracy"], server.url))
    batch = {"completions": ["\\boxed{0.75}"], "answer": ["3/4"]}
    trainer.rewards(**batch)
    first, hits = dict(trainer.table), server.metric("reward_cache_lookups_total", outcome="hit")
    trainer.rewards(**batch)
    assert first == trainer.table == {"gold": ["3/4"], "extracted_answer": ["0.75"]}
    assert server.metric("reward_cache_lookups_total", outcome="hit") == hits + 1


@pytest.mark.parametrize(
    ("weighted", "reward_weights", "aggregation", "message"),
    [
        pytest.param(True, [1, 0.1, 0.1], "sum_then_normalize", "both would apply", id="twice"),
        pytest.param(True, [1, 1, 1], "normalize_then_sum", "would undo", id="never"),
        pytest.param(True, [2, 1, 1], "sum_then_normalize", None, id="once-each"),
        pytest.param(False, [1, 0.1, 0.1], "sum_then_normalize", None, id="the-trainers"),
    ],
)
def test_a_weight_applies_exactly_once(server, weighted, reward_weights, aggregation, message):
    trainer = StandInTrainer(remote_rewards("math", server.url, weighted=weighted))
    trainer.reward_weights, trainer.multi_objective_aggregation = np.array(reward_weights), aggregation
    with pytest.raises(RewardClientError, match=message) if message else nullcontext():
        assert trainer.rewards(completions=[RIGHT])["accuracy"] == [1]


def test_a_misnamed_column_is_named(server):
    with pytest.raises(RejectedError, match="has target"):
        remote_rewards(["accuracy"], server.url)[0](prompts=["?"], completions=["2"], target=["2"])


@pytest.mark.parametrize(
    ("options", "batch"),
    [
        pytest.param({"tokenizer": StandInTokenizer()}, chat(UNOPENED, "\\boxed{2}"), id="tokenizer"),
        pytest.param({"prefill": "<think>\n"}, chat(UNOPENED, "\\boxed{2}"), id="given"),
        pytest.param(
            {}, {"prompts": ["Q<think>\n"] * 2, "completions": [UNOPENED, "\\boxed{2}"]}, id="plain"
        ),
    ],
)
def test_a_prefilled_think_tag_is_joined_on(server, options, batch):
    found = rewards(remote_rewards(["accuracy", "format"], server.url, **options), **batch)
    assert found == {"accuracy": [1, 0], "format": [1, 0]}


def test_the_trainers_template_options_decide_the_prefill(server):
    trainer = StandInTrainer(remote_rewards(["accuracy"], server.url, tokenizer=StandInTokenizer()))
    trainer.chat_template_kwargs = {"enable_thinking": False}
    assert trainer.rewards(**chat("\\boxed{2}")) == {"accuracy": [1]}


@pytest.mark.parametrize(("rollout_func", "accuracy"), [(None, 0), (print, 1)], ids=["own", "rollout-func"])
def test_the_trainers_own_tokenizer_tells_the_prefill(server, rollout_func, accuracy):
    trainer = StandInTrainer(remote_rewards(["accuracy"], server.url))
    trainer.processing_class, trainer.rollout_func = StandInTokenizer(), rollout_func
    assert trainer.rewards(**chat("Perhaps \\boxed{2}")) == {"accuracy": [accuracy]}


ANSWER = "<answer>\n2\n</answer>"
CALL = {"role": "assistant", "content": "", "tool_calls": [{"function": {"name": "f", "arguments": {}}}]}
TOOL_TURNS = (
    [CALL, {"role": "tool", "content": "3"}],
    f"<tool_call>f</tool_call>{END}3<|im_start|>assistant\n",
)


@pytest.mark.parametrize("earlier", [([], ""), TOOL_TURNS], ids=["alone", "after-a-tool"])
@pytest.mark.parametrize(
    ("prefill", "written", "reasoning", "scores"),
    [
        pytest.param("", RIGHT + END, "So.", [1, 1], id="tidy"),
        pytest.param("<think>\n", UNOPENED + END, "So.", [1, 1], id="prefilled"),
        pytest.param("", f"{ANSWER}<think>So.</think>{END}", "So.", [0, 0], id="answer-first"),
        pytest.param("", f"{RIGHT}<think>Or 3", "Or 3", [0, 0], id="thinks-on"),
        pytest.param("", f"<think>a</think>{RIGHT}{END}", "So.", [1, 0], id="two-blocks"),
        pytest.param("<think>\n", f"</think>{ANSWER}{END}", None, [1, 0], id="closed-at-once"),
        pytest.param("", f"<|channel>So.<channel|>{ANSWER}{END}", "So.", [1, 1], id="other-marks"),
    ],
)
def test_a_parsed_completion_is_scored_as_it_was_written(
    server, earlier, prefill, written, reasoning, scores
):
    """TRL's parser makes nearly the same message of them all."""
    trainer = StandInTrainer(remote_rewards(["accuracy", "format"], server.url))
    trainer.processing_class = tokenizer = StandInTokenizer(prefill, parses=True)
    parsed = {
        "role": "assistant",
        "content": ANSWER,
        **({"reasoning_content": reasoning} if reasoning else {}),
    }
    messages, text = earlier
    ids = tokenizer.encode((text and text + prefill) + written)
    found = trainer.rewards(prompts=[CHAT], completions=[[*messages, parsed]], completion_ids=[ids])
    assert found == {"accuracy": scores[:1], "format": scores[1:]}


@pytest.mark.parametrize("prefill", ["", "[THINK]"])
@pytest.mark.parametrize("is_chat", [False, True])
def test_reasoning_between_special_tokens_is_no_answer(server, prefill, is_chat):
    tokenizer = StandInTokenizer(prefill, special=SPECIAL)
    texts = "[THINK]\\boxed{2}", f"[THINK]\\boxed{{2}}[/THINK]No idea.{END}", f"[THINK]3[/THINK]2{END}"
    ids = [tokenizer.encode(text.removeprefix(prefill)) for text in texts]
    decoded = [tokenizer.decode(each, skip_special_tokens=True) for each in ids]
    batch = chat(*decoded) if is_chat else {"prompts": [f"1+1?{prefill}"] * 3, "completions": decoded}
    functions = remote_rewards(["accuracy"], server.url, tokenizer=tokenizer)
    assert rewards(functions, **batch, completion_ids=ids) == {"accuracy": [0, 0, 1]}


def test_a_mark_may_be_made_of_several_special_tokens(server):
    tokenizer = StandInTokenizer("<|open|>think<|sep|>", special=SPECIAL)
    ids = tokenizer.encode(f"3<|close|>think<|sep|>2{END}")
    batch = chat(tokenizer.decode(ids, skip_special_tokens=True))
    functions = remote_rewards(["accuracy"], server.url, tokenizer=tokenizer)
    assert rewards(functions, **batch, completion_ids=[ids]) == {"accuracy": [1]}


def test_what_a_function_in_between_changed_is_not_undone(server):
    (accuracy,) = remote_rewards(["accuracy"], server.url)

    def own(**kwargs):
        return accuracy(**kwargs | chat("\\boxed{2}"))

    trainer = StandInTrainer([own])
    trainer.processing_class = tokenizer = StandInTokenizer("[THINK]", special=SPECIAL, parses=True)
    assert trainer.rewards(**chat("two"), completion_ids=[tokenizer.encode("two")]) == {"own": [1]}


def test_a_hidden_prefill_stops_the_first_batch_only(server):
    functions = remote_rewards(["accuracy"], server.url)
    with pytest.raises(RewardClientError, match=r"1 of 4 completions.*tokenizer=.*prefill="):
        rewards(functions, **chat(UNOPENED, RIGHT, RIGHT, WRONG))
    assert rewards(functions, **chat(UNOPENED, *[RIGHT] * 4)) == {"accuracy": [1] * 5}
    assert rewards(functions, **chat(UNOPENED)) == {"accuracy": [1]}
    assert rewards(remote_rewards(["accuracy"], server.url, prefill=""), **chat(UNOPENED)) == {
        "accuracy": [1]
    }


def test_truncation_is_read_from_the_last_token(relay):
    batch = {"completions": list("abc"), "completion_ids": [[5, EOS], [5, PAD], [EOS, 5]]}
    rewards(remote_rewards(["truncation_penalty"], relay.url, tokenizer=StandInTokenizer()), **batch)
    assert [each["truncated"] for each in relay.requests[0]["groups"][0]["completions"]] == [
        False,
        False,
        True,
    ]
    with pytest.raises(RewardClientError, match="REWARD_TOKENIZER"):
        rewards(remote_rewards(["truncation_penalty"], relay.url), **batch)


def test_module_level_functions_act_as_one_recipe_in_a_trainer(relay, monkeypatch):
    monkeypatch.setenv("REWARD_URL", relay.url)
    trainer = StandInTrainer(pickle.loads(pickle.dumps([reward_client.accuracy, reward_client.format])))
    assert trainer.rewards(completions=[RIGHT] * 2, answer=["2", ""]) == {
        "accuracy": [1, None],
        "format": [1, None],
    }
    assert len(relay.requests) == 1
    assert reward_client.format(prompts=["?"], completions=[RIGHT]) == [1]


def test_module_level_names_come_from_the_server(team_server, dead_url, monkeypatch):
    monkeypatch.setenv("REWARD_URL", dead_url)
    imported_early = reward_client.in_secret
    monkeypatch.setenv("REWARD_URL", team_server.url)
    assert imported_early(completions=["a", "z"], secret=["abc"] * 2) == [1, 0]
    assert rewards([reward_client.math], completions=[RIGHT]) == {"math": [pytest.approx(1.2)]}
    with pytest.raises(AttributeError, match='Did you mean "in_secret"'):
        reward_client.in_secrets  # noqa: B018
