import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from reward_client import (
    OutageError,
    RejectedError,
    RewardClientError,
    RewardManager,
    compute_score,
    compute_score_async,
    compute_score_batch,
)
from tests.trainers.stand_in_tokenizer import PAD, SPECIAL, StandInTokenizer

TIDY = "<think>\nSo.\n</think>\n<answer>\n{}\n</answer>"
DOUBLER = "```python\nprint(2 * int(input()))\n```"
TESTS = {"inputs": ["1\n", "4\n"], "outputs": ["2\n", "8\n"]}
OVERLONG = {"name": "soft_overlong_punishment", "params": {"max_completion_len": 8, "soft_punish_cache": 4}}
STAND_IN_TOKENIZER = SimpleNamespace(encode=lambda text, add_special_tokens: text.split())


def counted(max_response_length):
    return {"tokenizer": STAND_IN_TOKENIZER, "max_response_length": max_response_length}


def single(reply, truth, function=compute_score, **reward_kwargs):
    extra_info = {"answer": "prose, not the gold", "num_turns": None, "rollout_reward_scores": {}}
    return function(
        data_source="d", solution_str=reply, ground_truth=truth, extra_info=extra_info, **reward_kwargs
    )


def awaited(reply, truth, **reward_kwargs):
    return asyncio.run(single(reply, truth, compute_score_async, **reward_kwargs))


def batched(reply, truth, **reward_kwargs):
    columns = {"data_sources": np.array(["d"], dtype=object), "extra_infos": np.array([{}], dtype=object)}
    return compute_score_batch(solution_strs=[reply], ground_truths=[truth], **columns, **reward_kwargs)[0]


@pytest.mark.parametrize("call", [single, awaited, batched])
@pytest.mark.parametrize(
    ("reply", "truth", "reward_kwargs", "score", "acc"),
    [
        pytest.param(TIDY.format(2), "2", {}, 1.2, 1, id="right"),
        pytest.param(TIDY.format(3), "2", {}, 0.2, 0, id="tidy-but-wrong"),
        pytest.param(TIDY.format(2)[8:], "2", {"prefill": "<think>\n"}, 1.2, 1, id="prefill"),
        pytest.param("\\boxed{2}", "2", {"prefill": "<think>\n"}, 0.025, 0, id="unfinished"),
        pytest.param(TIDY.format(2), "", {}, 0, 0, id="bad-reference"),
        pytest.param(TIDY.format(2), None, {}, 0, 0, id="no-reference"),
        pytest.param(TIDY.format(2), "2", {"rewards": "numeric", **counted(7)}, 1.25, 1, id="ended"),
        pytest.param(TIDY.format(2), "2", {"rewards": "numeric", **counted(6)}, 0.75, 1, id="cut-off"),
        pytest.param("a b c d e", "2", {"rewards": [OVERLONG], **counted(None)}, -0.5, 0, id="overlong"),
        pytest.param(DOUBLER, json.dumps(TESTS), {"rewards": "code"}, 1, 1, id="code"),
        pytest.param(DOUBLER, {"input_output": TESTS}, {"rewards": "code"}, 1, 1, id="a-row-as-the-truth"),
    ],
)
def test_score_and_acc(server, call, reply, truth, reward_kwargs, score, acc):
    assert call(reply, truth, url=server.url, **reward_kwargs) == pytest.approx({"score": score, "acc": acc})


@pytest.mark.parametrize("row", [{"solution": "2"}, {"reward_model": {"ground_truth": "2"}}])
def test_a_ground_truth_may_be_the_whole_row(server, row):
    assert single(TIDY.format(2), row, url=server.url)["acc"] == 1


def test_the_recipe_and_the_token_may_stand_in_the_url(team_server):
    url = team_server.url + "?rewards=open-r1-math"
    assert single(TIDY.format(2), "2", url=url) == {"score": 3, "acc": 1}


def test_the_url_takes_weights_and_a_prefill(server):
    url = f"{server.url}?rewards=accuracy&rewards=format:0.5&prefill=%3Cthink%3E%0A"
    assert single(TIDY.format(2)[8:], "2", url=url) == {"score": 1.5, "acc": 1}
    with pytest.raises(RejectedError, match='not "recipe"'):
        single("2", "2", url=f"{server.url}?recipe=math")


def test_a_batch_is_one_request_with_each_truth_once(relay):
    found = compute_score_batch(["d"] * 4, list("1212"), list("1122"), url=relay.url, rewards=["accuracy"])
    assert [reward["acc"] for reward in found] == [1, 0, 0, 1]
    assert [len(request["groups"]) for request in relay.requests] == [2]


def test_bad_references_are_counted_in_the_log(server, caplog):
    compute_score_batch(["broken/set"] * 3, ["1"] * 3, [""] * 3, url=server.url)
    assert '"broken/set" got 0, since their ground_truth is missing or unreadable' in caplog.text


def test_a_lasting_fault_is_an_error_not_a_zero(relay):
    relay.stalls = lambda completion: True
    with pytest.raises(OutageError, match="deadline"):
        single("2", "2", url=relay.url)
    assert len(relay.requests) == 2


@pytest.mark.parametrize(
    ("reward_kwargs", "message"),
    [
        pytest.param({"rewards": ["length"]}, "one sample at a time", id="length"),
        pytest.param({"rewards": [OVERLONG]}, "REWARD_TOKENIZER", id="tokens"),
        pytest.param({"rewards": "numeric", **counted(None)}, "max_response_length", id="truncated"),
    ],
)
def test_a_reward_that_lacks_what_it_needs_is_refused(server, reward_kwargs, message):
    with pytest.raises(RejectedError, match=message):
        single("2", "2", url=server.url, **reward_kwargs)


def test_concurrent_calls_share_a_request_but_not_their_fate(relay):
    options = {"url": relay.url, "rewards": {"by": "data_source", "routes": {"known": ["accuracy"]}}}

    async def main(sources):
        calls = [
            asyncio.create_task(compute_score_async(source, str(number), "3", **options))
            for number, source in enumerate(sources)
        ]
        await asyncio.sleep(0)
        calls[0].cancel()
        return await asyncio.gather(*calls[1:], return_exceptions=True)

    assert [reward["acc"] for reward in asyncio.run(main(["known"] * 99))] == [0, 0, 1] + [0] * 95
    assert len(relay.requests) == 1
    wrong, refused, right = asyncio.run(main(["known", "known", "other", "known"]))
    assert (wrong["acc"], type(refused), right["acc"]) == (0, RejectedError, 1)


def test_calls_from_threads_share_requests(relay):
    with ThreadPoolExecutor(32) as pool:
        found = pool.map(lambda number: single(str(number), "3", url=relay.url)["acc"], range(128))
    assert [number for number, acc in enumerate(found) if acc] == [3]
    assert len(relay.requests) < 64


def test_a_hidden_prefill_stops_a_run_at_its_start_only(server):
    def score(texts, rewards, **options):
        return compute_score_batch(
            None, texts, ["2"] * len(texts), url=server.url, rewards=rewards, **options
        )

    unopened = ["So.</think>2"] * 16
    with pytest.raises(RewardClientError, match=r"16 of the first 16.*RewardManager"):
        score(unopened, "accuracy:2")
    assert score(unopened, "accuracy:2", prefill="")[0]["acc"] == 1
    assert score(["2"] * 49 + unopened, "accuracy:3")[-1]["acc"] == 1


def managed(url, rewards, prefill, written, *, limit=99, in_agent_loop=False):
    """Call the manager as verl's reward loop does, with arrays as stand-ins for its tensors."""
    tokenizer, messages = (
        StandInTokenizer(prefill, special=SPECIAL),
        [{"role": "user", "content": "Say cat."}],
    )
    prompt = tokenizer.encode(tokenizer.apply_chat_template(messages, add_generation_prompt=True))
    ids, padding = tokenizer.encode(written), [PAD] * 3
    row = {
        "data_source": np.str_("d"),
        "reward_model": {"ground_truth": "2"},
        "raw_prompt": np.array(messages),
    }
    mask = [1] * len(prompt + ids)
    if in_agent_loop:
        row |= {"prompt_len": np.int64(len(prompt)), "response_len": np.int64(len(ids))}
        prompt, mask = prompt + padding, mask + [0] * 6
    else:
        prompt, mask = padding + prompt, [0] * 3 + mask + [0] * 3
    tensors = {"prompts": prompt, "responses": ids + padding, "attention_mask": mask}
    item = SimpleNamespace(batch={key: np.array(each) for key, each in tensors.items()}, non_tensor_batch=row)
    config = SimpleNamespace(
        reward={"reward_kwargs": {"url": url, "rewards": rewards}},
        actor_rollout_ref=SimpleNamespace(rollout=SimpleNamespace(response_length=limit)),
    )
    manager = RewardManager(
        config=config, tokenizer=tokenizer, compute_score=None, reward_router_address=None
    )
    return asyncio.run(manager.run_single([None, item]))


@pytest.mark.parametrize("in_agent_loop", [False, True])
@pytest.mark.parametrize(
    ("rewards", "prefill", "written", "limit", "score"),
    [
        pytest.param("math", "<think>\n", TIDY.format(2)[8:] + "<|im_end|>", 99, 1.2, id="prefill"),
        pytest.param("accuracy", "<think>\n", "\\boxed{2}", 99, 0, id="unfinished"),
        pytest.param("accuracy", "", "[THINK]\\boxed{2}", 99, 0, id="special-marks"),
        pytest.param("truncation_penalty", "", "abc", 3, -0.5, id="cut-off"),
        pytest.param("truncation_penalty", "", "ab<|im_end|>", 3, 0, id="ends-at-the-limit"),
        pytest.param("truncation_penalty", "", "ab", 3, 0, id="a-stop-string"),
        pytest.param([OVERLONG], "", "abcde<|im_end|>", 99, -0.5, id="tokens"),
        pytest.param("echoes_prompt", "", "cat", 99, 1, id="prompt"),
    ],
)
def test_the_manager_reads_the_tokens(team_server, in_agent_loop, rewards, prefill, written, limit, score):
    found = managed(team_server.url, rewards, prefill, written, limit=limit, in_agent_loop=in_agent_loop)
    assert found["reward_score"] == pytest.approx(score)


@pytest.mark.parametrize(("answer", "score", "each"), [(2, 2.5, 1), (3, 0, 0)])
def test_the_manager_gives_each_labels_bare_score(server, answer, score, each):
    rewards = [{"name": "accuracy", "weight": 2}, {"name": "format", "weight": 0.5, "only_if": "accuracy"}]
    assert managed(server.url, rewards, "", TIDY.format(answer))["reward_extra_info"] == {
        "score": score, "acc": each, "unscorable": 0, "reward_accuracy": each, "reward_format": each,
    }  # fmt: skip
