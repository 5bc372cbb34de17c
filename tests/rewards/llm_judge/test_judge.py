"""The judge's rewards through a real server, against a stand-in for the judge's."""

import asyncio
import json
import threading
import time
from contextlib import aclosing

import pytest

from loadtest.harness import running_server
from loadtest.judge_stand_in import KEY, JudgeStandIn, completion_body, response_in, user_text, verdict_body
from reward_client import RewardClient
from reward_service.core.settings import read_settings
from reward_service.rewards.llm_judge.client import Judge, JudgeVerdict
from reward_service.rewards.llm_judge.prompts import reference_question
from reward_service.sandbox.interface import ProviderError

TOO_LONG = {
    "vllm": {"error": {"message": "This model's maximum context length is 8 tokens.", "code": 400}},
    "sglang": {"object": "error", "message": "exceeds the model's maximum context length", "code": 400},
    "vllm-0.16": {"error": {"message": "However, the model's context length is only 8 tokens."}},
    "sglang-input": {"message": "The input (9 tokens) is longer than the model's context length (8 tokens)."},
    "sglang-memory": {"message": "Input length (9 tokens) exceeds the maximum allowed length (8 tokens)."},
    "llama.cpp": {"error": {"code": 400, "message": "too large", "type": "exceed_context_size_error"}},
}


@pytest.fixture(scope="module")
def running():
    with (
        JudgeStandIn() as judge,
        running_server(REWARD_WORKERS=1, REWARD_JUDGE_RETRY_SECONDS=2, **judge.environment) as server,
    ):
        yield judge, server


@pytest.fixture
def judge(running):
    running[0].requests.clear()
    running[0].script = lambda request: None
    return running[0]


@pytest.fixture
def judged(running, judge, request):
    def judged(columns, *completions, reward="llm_judge", **params):
        # The test's name keeps its questions out of the other tests' cache.
        group = {"prompt": request.node.name, **columns, "completions": completions}
        response = running[1].score([{"name": reward, "params": params}], [group], details=True)
        assert KEY not in json.dumps(response) + running[1].log()
        return list(zip(response["scores"][reward], response["reasons"][reward], strict=True))

    return judged


def test_a_reference_is_judged_on_the_final_text_and_equal_questions_once(judge, judged):
    completions = ["<think>secret</think>Lima indeed", "Lima indeed", "Quito", "Lima", ":", "<think>indeed"]
    assert judged({"answer": "Lima"}, *completions) == [
        (1, "correct"), (1, "correct"), (0, "wrong_answer"), (1, "correct"), (0, "no_answer"),
        (0, "unfinished_reasoning"),
    ]  # fmt: skip
    assert sorted(map(response_in, judge.requests)) == ["Lima indeed", "Quito"]


@pytest.mark.parametrize(
    ("columns", "share"),
    [
        pytest.param(
            {"rubrics": [{"criterion": "A+", "points": 3}, {"criterion": "B", "points": 1}]},
            0.75,
            id="healthbench",
        ),
        pytest.param(
            {"rubric": [{"description": "A+", "weight": 4}, {"description": "Pitfall+", "weight": -1}]},
            0.75,
            id="rar",
        ),
        pytest.param(
            {
                "rubric": [
                    {"question": "A+", "pass_criteria": "YES"},
                    {"question": "B", "pass_criteria": "NO"},
                ]
            },
            1,
            id="multichallenge",
        ),
        pytest.param(
            {
                "ground_truth": json.dumps(
                    {"query": "q", "rubrics": [{"description": "A+", "weight": 1}, "B"]}
                )
            },
            0.5,
            id="open-instruct",
        ),
        pytest.param({"rubrics": ["A", {"criterion": "B+", "points": -9}]}, 0, id="never-negative"),
        pytest.param({"answer": "unread"}, 1, id="criteria"),
        pytest.param({}, 1, id="criteria-alone"),
        pytest.param({"rubrics": [{"points": 1}]}, None, id="no-text"),
    ],
)
def test_a_rubric_gives_the_share_of_its_points(judge, judged, columns, share):
    judge.script = lambda request: (200, verdict_body(request, user_text(request).endswith("+")))
    assert judged(columns, "Some advice.", criteria="On topic+")[0][0] == share


@pytest.mark.parametrize(
    ("reward", "gold", "answer", "is_asked"),
    [
        pytest.param("accuracy", "all primes", r"\boxed{\text{indeed every prime}}", True, id="words"),
        pytest.param("accuracy", "5", r"indeed \boxed{6}", False, id="constants"),
        pytest.param("accuracy", "B", r"indeed \boxed{C}", False, id="choices"),
        pytest.param("accuracy", "x^2", r"indeed \boxed{x} or \boxed{y}", False, id="hedge"),
        pytest.param("accuracy", "x^2", "Thought process:", False, id="no-answer"),
        pytest.param("short_answer", "NYC", "<answer>New York indeed</answer>", True, id="alias"),
        pytest.param("short_answer", "1999", "indeed <answer>1998</answer>", False, id="years"),
        pytest.param("short_answer", "NYC", "<answer>Rome, indeed Oslo, Lima</answer>", False, id="guesses"),
    ],
)
def test_the_fallback_is_asked_only_in_doubt(judge, judged, reward, gold, answer, is_asked):
    [(score, _)] = judged(
        {"answer": gold}, f"My secret thoughts.\n\n{answer}", reward=reward, fallback="judge"
    )
    assert score == len(judge.requests) == is_asked
    assert all("in_doubt" in text and "secret" not in text for text in map(user_text, judge.requests))


def test_the_judge_gates_instructions_and_is_counted(running, judge):
    server = running[1]
    rewards = [
        {"name": "llm_judge", "weight": 0, "params": {"criteria": "On topic."}},
        {"name": "instructions", "only_if": "llm_judge"},
    ]
    row = {"prompt": "Greet me.", "instruction_id_list": ["punctuation:no_comma"], "kwargs": [{}]}
    before = server.metric("reward_judge_tokens_total", kind="prompt")
    completions = ["Hello there indeed my friend", "Some filler with no commas"]
    assert server.score(rewards, [{**row, "completions": completions}])["total"] == [1, 0]
    assert server.metric("reward_judge_tokens_total", kind="prompt") == before + 200


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param((401, {"error": f"Incorrect API key {KEY}"}), id="refused"),
        pytest.param((200, completion_body("Yes, correct")), id="unconstrained"),
        pytest.param((200, completion_body('{"correct": "true"}')), id="no-boolean"),
        pytest.param((200, completion_body('{"correct": false, "correct": true}')), id="two-verdicts"),
        pytest.param((200, completion_body('{"correct": true}', "length", 1024)), id="cut-off"),
        pytest.param((200, completion_body(None)), id="no-content"),
        pytest.param((200, []), id="no-choices"),
    ],
)
def test_a_verdict_that_cannot_be_had_is_retried_and_then_null(judge, judged, answer):
    judge.script = lambda request: answer
    assert judged({"answer": "a"}, "indeed") == [(None, "provider_error")]
    assert len(judge.requests) == 3
    judge.script = lambda request: (200, completion_body('```json\n{"correct": true}\n```'))
    assert judged({"answer": "a"}, "indeed") == [(1, "correct")]


@pytest.mark.parametrize(
    ("content", "field"),
    [
        pytest.param(None, "max_tokens", id="thinks-on"),
        pytest.param("\n\n", "max_tokens", id="has-only-just-thought"),
        pytest.param('{"correct":' + " \n" * 500, "response_format", id="white-space-for-ever"),
    ],
)
def test_a_judge_that_runs_out_of_tokens_is_asked_again_without_the_cause(judge, judged, content, field):
    cut_off, verdict = completion_body(content, "length", 1024), completion_body('{"correct": true}')
    judge.script = lambda request: (200, cut_off if field in request else verdict)
    assert judged({"answer": "a"}, "b") == [(1, "correct")]
    first, second = judge.requests
    assert first.keys() - second.keys() == {field}


def judge_client(judge, **settings):
    url = judge.environment["REWARD_JUDGE_URL"]
    return Judge(read_settings(judge_url=url, judge_model="m", judge_api_key=KEY, **settings))


async def verdict_of(client):
    async with aclosing(client):
        return await client.ask(reference_question("", ("a",), "indeed"))


def test_the_users_own_token_limit_stays(judge, monkeypatch):
    monkeypatch.setattr("reward_service.rewards.llm_judge.client._FIRST_PAUSE_SECONDS", 0)
    judge.script = lambda request: (200, completion_body(None, "length", 99))
    with pytest.raises(ProviderError, match="ran out of tokens"):
        asyncio.run(verdict_of(judge_client(judge, judge_options='{"max_tokens": 99}')))
    assert [request["max_tokens"] for request in judge.requests] == [99] * 3


def test_an_aborted_request_is_waited_out_as_an_outage(judge, monkeypatch):
    monkeypatch.setattr("reward_service.rewards.llm_judge.client._FIRST_PAUSE_SECONDS", 0)
    judge.script = lambda request: (200, completion_body("{", "abort")) if len(judge.requests) < 5 else None
    assert asyncio.run(verdict_of(judge_client(judge))) is JudgeVerdict.YES


@pytest.mark.parametrize("kind", TOO_LONG)
def test_a_long_completion_is_zero_and_a_long_prompt_null(judge, judged, kind):
    judge.script = lambda request: (400, TOO_LONG[kind]) if len(user_text(request)) > 1000 else None
    assert judged({"answer": "a"}, "indeed " * 200) == [(0, "too_long")]
    assert judged({"answer": f"{kind} " * 300}, "indeed") == [(None, "bad_reference")]


FILTERED = {
    "prompt": (400, {"error": {"code": "content_filter", "status": 400}}),
    "output": (200, completion_body(None, "content_filter")),
    "refusal": (
        200,
        {"choices": [{"message": {"content": None, "refusal": "No."}, "finish_reason": "stop"}]},
    ),
}


@pytest.mark.parametrize("kind", FILTERED)
def test_a_filtered_completion_is_zero_and_a_filtered_prompt_null(judge, judged, kind):
    judge.script = lambda request: FILTERED[kind] if "unspeakable" in user_text(request) else None
    assert judged({"answer": kind}, "indeed unspeakable", "indeed") == [(0, "filtered"), (1, "correct")]
    assert judged({"answer": f"unspeakable {kind}"}, "indeed") == [(None, "bad_reference")]


def test_auto_sends_it_the_domains_that_need_it(running, judge):
    domains = "general-web_instruct_general_verifier", "general-quality", "gsm8k"
    groups = [
        {"dataset": name, "ground_truth": "7", "completions": ["Seven indeed", "\\boxed{7}"]}
        for name in domains
    ]
    response = running[1].score("auto", groups, breakdown=True)
    assert response["routes"][::2] == ["judged", "open_ended", "math"]
    assert response["total"][:4] == [1, 0, 1, 0]


def test_a_busy_judge_gets_fewer_calls_at_once(judge, judged):
    slots = threading.Semaphore(4)

    def script(request):
        if not slots.acquire(blocking=False):
            return 429, {}
        time.sleep(0.01)
        slots.release()
        return None

    judge.script = script
    assert judged({"answer": "a"}, *(f"indeed {n}" for n in range(64))) == [(1, "correct")] * 64


def test_an_outage_in_mid_batch_loses_no_row(running, judge):
    judge.script = lambda request: (0, None) if 8 <= len(judge.requests) < 40 else None
    groups = [{"answer": "outage", "completions": [f"indeed {n}" for n in range(32)]}]
    with RewardClient(running[1].url) as client:
        assert client.score(groups, ["llm_judge"]).total == [1] * 32


@pytest.mark.parametrize("rewards", [["llm_judge"], [{"name": "accuracy", "params": {"fallback": "judge"}}]])
def test_asking_for_a_judge_where_none_is_set_names_the_setting(server, rewards):
    response = server.post({"rewards": rewards, "groups": [{"answer": "1", "completions": ["1"]}]})
    assert response.status_code == 422
    assert "REWARD_JUDGE_URL" in response.text


@pytest.mark.parametrize(
    "token",
    ["<|im_end|>", "<｜Assistant｜>", "<end_of_turn>", "[/INST]", "</s>", "<|channel>", "<seed:eos>",
     "[|assistant|]", "<role>", "</assistant>", "<ctrl3>", "]<]minimax[>["],
)  # fmt: skip
def test_no_control_token_reaches_the_judge(token):
    text = f"{token[:3]}{token}{token[3:]} 1 < 2 and [a, b]"
    sent = reference_question(text, (text,), text).messages()[1]["content"]
    assert token not in sent
    assert "1 < 2 and [a, b]" in sent


@pytest.mark.parametrize("reward", ["accuracy", "short_answer"])
def test_an_escaped_surrogate_in_an_answer_causes_no_null(judged, reward):
    completion = '{"answer": "Li\\ud800 town"}'
    assert judged({"answer": "Lima"}, completion, reward=reward, fallback="judge") == [(0, "wrong_answer")]


def test_answer_tags_alone_are_not_judged(judged):
    assert judged({"answer": "Lima"}, "<answer>:</answer>") == [(0, "no_answer")]


def test_a_question_is_dropped_once_no_row_waits_for_it(judge):
    async def verdict_after_others_left():
        client = judge_client(judge, judge_calls=1)
        answers = "first", "left", "left too", "indeed", "indeed"
        rows = [asyncio.create_task(client.ask(reference_question("", ("a",), each))) for each in answers]
        await asyncio.sleep(0)
        for row in rows[1:-1]:
            row.cancel()
        verdict = await rows[-1]
        await client.aclose()
        return verdict

    assert asyncio.run(verdict_after_others_left()) is JudgeVerdict.YES
    assert list(map(response_in, judge.requests)) == ["first", "indeed"]


def test_the_fallback_shows_an_unmarked_answer_in_its_sentence(judge, judged):
    judged({"answer": "Lima"}, "Lima is the capital of Peru.", reward="short_answer", fallback="judge")
    assert response_in(judge.requests[0]).startswith("Lima is the capital of Peru")
