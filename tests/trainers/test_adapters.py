"""OpenRLHF and slime both post with aiohttp, one sample at a time, and can put a token only in the URL."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reward_service.server.adapters.prompts import without_prompt

PROMPT = "<|im_start|>user\nIs it <think> or \\boxed{2}? 问题<|im_end|>\n<|im_start|>assistant\n"
TIDY = "<think>\nSo.\n</think>\n<answer>\n2\n</answer>"
DOUBLER = "```python\nprint(2 * int(input()))\n```"
TESTS = {"inputs": ["1\n", "4\n"], "outputs": ["2\n", "8\n"]}


def post_all(url, payloads):
    async def post(session, payload):
        async with session.post(url, json=payload) as response:
            response.raise_for_status()
            return await response.json()

    async def main():
        async with aiohttp.ClientSession() as session:
            return await asyncio.gather(*(post(session, payload) for payload in payloads))

    return asyncio.run(main())


def openrlhf(url, query, prompt, reply, label):
    payload = {"query": [prompt + reply], "prompts": [prompt], "labels": [label]}
    return post_all(f"{url}/openrlhf{query}", [payload])[0]["rewards"]


def slime(url, query, prompt, reply, label):
    return post_all(f"{url}/slime{query}", [{"prompt": prompt, "response": reply, "label": label}])[0]


both = pytest.mark.parametrize("trainer", [openrlhf, slime])


@both
@pytest.mark.parametrize(
    ("query", "prompt", "reply", "label", "reward"),
    [
        pytest.param("", PROMPT, TIDY + "<|im_end|>", "2", 1.2, id="end-token"),
        pytest.param("", PROMPT, TIDY + "<|im_end|>\n<|endoftext|><|endoftext|>", 2, 1.2, id="padding"),
        pytest.param("?end_token=<stop>", PROMPT, TIDY + "<stop>", "2", 1.2, id="own-end-token"),
        pytest.param("", PROMPT, "I give up.", "2", 0, id="the-prompt-is-not-graded"),
        pytest.param("", "Q<think>\n", TIDY[8:] + "<｜end▁of▁sentence｜>", "2", 1.2, id="prefill"),
        pytest.param("", "Q<think>\n", "\\boxed{2}", "2", 0.025, id="unfinished"),
        pytest.param("", "Q<think>\n\n</think>\n\n", "\\boxed{2}", "2", 1, id="thinking-off"),
        pytest.param("?prefill=%3Cthink%3E%0A", PROMPT, TIDY[8:], "2", 1.2, id="prefill-in-url"),
        pytest.param("?rewards=open-r1-math", PROMPT, TIDY, "2", 3, id="recipe"),
        pytest.param("?rewards=accuracy&rewards=format:0.5", PROMPT, TIDY, "2", 1.5, id="weights"),
        pytest.param("?rewards=numeric", PROMPT, TIDY + "<|im_end|>", "2", 1.25, id="ended"),
        pytest.param("?rewards=numeric", PROMPT, TIDY, "2", 0.75, id="cut-off"),
        pytest.param("?rewards=code", PROMPT, DOUBLER, json.dumps(TESTS), 1, id="code"),
        pytest.param("?rewards=code", PROMPT, DOUBLER, {"input_output": TESTS}, 1, id="a-row-as-the-label"),
        pytest.param("", PROMPT, "\ud800\0\\boxed{2}", "2", 1, id="lone-surrogate"),
    ],
)
def test_reward(server, trainer, query, prompt, reply, label, reward):
    assert trainer(server.url, query, prompt, reply, label) == pytest.approx(reward)


@both
@pytest.mark.parametrize("label", ["", None])
def test_a_bad_label_gives_the_group_one_constant_and_is_counted(server, trainer, label):
    before = server.metric("reward_adapter_unscorable_total", adapter=trainer.__name__)
    assert [trainer(server.url, "", PROMPT, reply, label) for reply in (TIDY, "junk")] == [0, 0]
    assert server.metric("reward_adapter_unscorable_total", adapter=trainer.__name__) == before + 2
    assert "unusable label" in server.log()


@both
def test_the_token_travels_in_the_url(strict_server, trainer):
    assert trainer(strict_server.url.replace("//", f"//x:{strict_server.token}@"), "", PROMPT, "2", "2") == 1
    with pytest.raises(aiohttp.ClientResponseError, match="401"):
        trainer(strict_server.url, "", PROMPT, "2", "2")


def test_a_full_queue_is_waited_out(team_server):
    url = team_server.url + "/slime"
    payloads = [
        {"prompt": [{"role": "user"}], "response": f"\\boxed{{{n}x}}", "label": "3x"} for n in range(8)
    ]
    assert post_all(url, payloads) == [0, 0, 0, 1, 0, 0, 0, 0]


@both
def test_a_fault_is_an_error_that_the_trainer_retries(team_server, trainer):
    with pytest.raises(aiohttp.ClientResponseError, match="503"):
        trainer(team_server.url, "?rewards=accuracy&rewards=broken", PROMPT, "\\boxed{2}", "2")


@both
@pytest.mark.parametrize("row", [{"solution": "2"}, {"reward_model": {"ground_truth": "2"}}, {"answer": 2}])
def test_a_label_may_be_the_whole_row(server, trainer, row):
    assert trainer(server.url, "?rewards=accuracy", PROMPT, TIDY, row) == 1


def test_openrlhf_gets_numbers_for_one_sample_and_lists_otherwise(server):
    payloads = [
        {"query": [PROMPT + TIDY] * n, "prompts": [PROMPT] * n, "labels": ["2"] * n} for n in range(3)
    ]
    none, one, two = post_all(server.url + "/openrlhf?rewards=accuracy&rewards=format", payloads)
    assert none == {"rewards": [], "scores": [], "extra_logs": {}}
    logs = {"reward_accuracy": 1, "reward_format": 1, "reward_unscorable": 0}
    assert one == {"rewards": 2, "scores": 1, "extra_logs": logs}
    assert two["rewards"] == [2, 2]


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("/slime?rewards=maths", {"response": "", "label": "1"}, 'Did you mean "math"'),
        ("/slime?recipe=code", {"response": "", "label": "1"}, "recipe"),
        ("/slime?rewards=format:x", {"response": "", "label": "1"}, "must be a number"),
        ("/slime?rewards=format:nan", {"response": "", "label": "1"}, "weight"),
        ("/slime?rewards=length", {"response": "", "label": "1"}, "a whole batch"),
        ("/slime?rewards=soft_overlong_punishment", {"response": "", "label": "1"}, "token counts"),
        ("/slime", {"label": "1"}, "response"),
        ("/slime", [], "body"),
        ("/openrlhf", {"query": ["a"], "prompts": [], "labels": []}, "same length"),
        ("/openrlhf", {"query": ["2"], "prompts": [PROMPT], "labels": ["2"]}, "lacks the prompt"),
    ],
)
def test_a_bad_request_names_its_cause(server, path, body, message):
    response = server.http.post(path, json=body)
    assert response.status_code == 422
    assert message in response.json()["detail"]


@pytest.mark.parametrize(
    "label", ["9" * 5000, "NaN", '{"completions": 1, "answer": "\\ud800"}', "[" * 900 + "0" + "]" * 900]
)
def test_an_odd_label_is_no_fault_of_the_service(server, label):
    assert server.http.post("/slime", content=f'{{"response": "1", "label": {label}}}').status_code in (
        200,
        422,
    )


@pytest.mark.parametrize(
    "reply", [TIDY, "", "\n x", "junk" + PROMPT + TIDY], ids=["tidy", "empty", "space", "echo"]
)
@pytest.mark.parametrize(
    ("prompt", "decoded"),
    [
        pytest.param(PROMPT, PROMPT[20:], id="lost-its-start"),
        pytest.param(PROMPT, "\ufffd" + PROMPT[PROMPT.index("题") :], id="cut-in-a-character"),
        pytest.param(PROMPT, PROMPT.replace("|>", "|> "), id="spaces-after-special-tokens"),
        pytest.param("e\u0301" + PROMPT + "e\u0301:", "é" + PROMPT + "é:", id="composed-accents"),
        pytest.param("<|image|>" + PROMPT, "<|pad|>" * 9 + PROMPT, id="image-tokens"),
        pytest.param(PROMPT + "Hi." + PROMPT, PROMPT[9:] + "Hi." + PROMPT, id="several-turns"),
        pytest.param(PROMPT, "<s>" + PROMPT, id="added-start-token"),
    ],
)
def test_the_prompt_is_cut_off_however_it_was_decoded(prompt, decoded, reply):
    assert without_prompt(decoded + reply, prompt) == reply


@given(st.text("ab \n", max_size=40), st.integers(0, 40), st.text("ab \n<Asistn>:", max_size=40))
def test_any_reply_survives_any_loss_of_the_prompts_start(question, lost, reply):
    assert without_prompt(f"{question[lost:]}<Assistant>:\n{reply}", f"Q{question}<Assistant>:\n") == reply


@both
def test_large_labels_that_arrive_together_wait_for_room(team_server, trainer):
    with ThreadPoolExecutor(6) as pool:
        calls = [
            pool.submit(
                trainer, team_server.url, "?rewards=in_secret", "Q", "a", {"secret": letter * 225_000}
            )
            for letter in "ab" * 3
        ]
    assert [call.result() for call in calls] == [1, 0] * 3
    assert team_server.metric("reward_requests_total", route=f"/{trainer.__name__}", status="429") == 0
