import json
import subprocess
import sys
from pathlib import Path

import pytest

from reward_service.rewards.instructions.rows import has_constraints
from tests.rewards.instructions.examples import EXAMPLES
from tests.rewards.scoring import score_row

IDS = ["punctuation:no_comma", "keywords:existence"]
KWARGS = [None, {"keywords": ["cat"], "N": None}]
ROW = {"instruction_id_list": IDS, "kwargs": KWARGS}
GOLD = {"instruction_id": IDS, "kwargs": KWARGS}
HALF_RIGHT = "Look, a black cat."


def row_of(name, **kwargs):
    return {"instruction_id_list": [name], "kwargs": [kwargs or EXAMPLES[name][0]]}


@pytest.mark.parametrize(
    "columns",
    [
        pytest.param(ROW, id="ifeval"),
        pytest.param({"verifier_metadata": ROW}, id="nemo-gym"),
        pytest.param({"metadata": ROW}, id="slime"),
        pytest.param({name: json.dumps(value) for name, value in ROW.items()}, id="csv"),
        pytest.param(ROW | {"instruction_id_list": [f"en:{each}" for each in IDS]}, id="m-ifeval"),
        pytest.param({"ground_truth": repr([GOLD])}, id="open-instruct"),
        pytest.param({"ground_truth": [repr([GOLD])]}, id="open-instruct-in-a-list"),
        pytest.param({"ground_truth": repr([json.dumps(GOLD)])}, id="open-instruct-json-inside"),
        pytest.param({"reward_model": {"ground_truth": GOLD}}, id="verl"),
        pytest.param({"instruction_id_list": [], "ground_truth": GOLD}, id="after-an-empty-column"),
    ],
)
def test_spellings_of_a_row(columns):
    assert has_constraints(columns)
    assert score_row("instructions", columns, HALF_RIGHT) == (0.5, "wrong_answer", {"unmet": IDS[:1]})


@pytest.mark.parametrize("spell", [dict, json.dumps, lambda gold: json.dumps(gold, sort_keys=True)])
def test_a_function_name(spell):
    columns = {"ground_truth": spell({"func_name": "verify_bullet_points", "N": 1, "quantifier": None})}
    assert score_row("instructions", columns, "* one black cat").reason == "correct"


@pytest.mark.parametrize(
    "gold", ["42", "[1, 2]", "[\"assert f({'func_name': 1})\"]", {"target": ["a"]}], ids=repr
)
def test_another_kind_of_row_is_not_applicable(gold):
    assert score_row("instructions", {"ground_truth": gold}, HALF_RIGHT).reason == "not_applicable"


@pytest.mark.parametrize(
    ("mode", "grading_mode", "expected"),
    [("share", None, 0.5), ("all", None, 0), ("share", "binary", 0), ("all", "fraction", 0.5)],
)
def test_the_rows_mode_wins(mode, grading_mode, expected):
    columns = ROW | {"grading_mode": grading_mode}
    assert score_row("instructions", columns, HALF_RIGHT, {"mode": mode}).value == expected


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        pytest.param(row_of("ja:letters:kanji", N=1), "'ja:letters:kanji' is unknown", id="unknown-id"),
        pytest.param(row_of("count:numbers", N=None), "lacks its argument 'N'", id="missing"),
        pytest.param(row_of("count:numbers", N=-1), "0 or more", id="negative"),
        pytest.param(row_of("count:numbers", N=1.5), "whole number", id="fraction"),
        pytest.param(row_of("count:words_japanese", N=0), "1 or more", id="zeroth"),
        pytest.param(row_of("keywords:word_once", keyword=" "), "not blank", id="blank"),
        pytest.param(row_of("letters:letter_counting", N=1, relation="about"), "'at least'", id="relation"),
        pytest.param(row_of("language:response_language", language="xx"), "we can detect", id="language"),
        pytest.param(
            row_of("repeat:repeat_span", prompt_to_repeat="a", n_start=3, n_end=4), "nothing", id="span"
        ),
        pytest.param(ROW | {"kwargs": [None]}, "one item for each", id="too-few-kwargs"),
        pytest.param(ROW | {"grading_mode": "loose"}, "grading_mode", id="mode"),
        pytest.param({"ground_truth": "[{'instruction_id': [print(1)]}]"}, "Python literal", id="code"),
        pytest.param({"ground_truth": "[{'instruction_id': []}]"}, "list of texts", id="no-ids"),
    ],
)
def test_an_unusable_row_is_null_with_its_cause(columns, cause):
    result = score_row("instructions", columns, HALF_RIGHT)
    assert result[:2] == (None, "bad_reference")
    assert cause in result.details["error"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("<think>Hm, a cat.</think>\n\nA black cat.", "correct"),
        ("<think>Hm.</think><answer>A black cat.</answer>", "correct"),
        ("<think>A black cat.", "unfinished_reasoning"),
        ("<think>A black cat.</think>", "no_answer"),
        ("<answer>Black cat</answer>", "no_answer"),
        ("A black cat.<tool_response>Yes, it is.</tool_response>", "no_answer"),
        ("A black cat.\n<tool_call>Yes, it is.</tool_call>", "no_answer"),
        ("<think>Hm.</think>Yes, it is.</think>A black cat.", "no_answer"),
        ("<think>Hm.</think>Yes, it is.<think>Hm.</think>A black cat.", "no_answer"),
        ("<think>Hm.</think>\n<think>So, yes.</think>A black cat.", "correct"),
        ("Hm.\n<tool_response>So, yes.</tool_response></think>A black cat.", "correct"),
        ("<tool_call>f</tool_call><tool_response>Yes, it is.</tool_response>A black cat.", "correct"),
    ],
)
def test_only_the_final_text_counts(text, reason):
    assert score_row("instructions", ROW, text).reason == reason


def test_json_that_looks_like_a_tool_call_is_still_json():
    text = '{"name": "cat", "parameters": {"colour": "black"}}'
    assert score_row("instructions", row_of("validate_json_format"), text).value == 1


@pytest.mark.parametrize(
    "text",
    ["", "1", "ok", ".", "Sure thing!", "ok ok OK", "- * ! ? 🙂", '"<<a>> [a] [b] *a* p.s."', "好的", "नमस्ते"],
)
def test_saying_nothing_earns_nothing(text):
    assert score_row("instructions", row_of("punctuation:no_comma"), text)[:2] == (0, "no_answer")


@pytest.mark.parametrize("text", ["I don't know", "我今天很高兴", "one_two_three", "14 21 28"])
def test_three_words_say_something(text):
    assert score_row("instructions", row_of("punctuation:no_comma"), text).value == 1


@pytest.mark.parametrize(
    ("columns", "text", "expected"),
    [
        pytest.param(row_of("format:options", options="yes/no"), "yes", 1, id="an-option"),
        pytest.param(row_of("validate_word_constraint", N=2, quantifier="at most"), "Hi", 1, id="two-words"),
        pytest.param(row_of("validate_word_constraint", N=2, quantifier="at most"), ".", 0, id="marks-alone"),
        pytest.param(row_of("validate_word_constraint", N=9, quantifier="at most"), "Hi", 0, id="room"),
        pytest.param(row_of("validate_word_constraint", N=1, quantifier="at least"), "Hi", 0, id="no-limit"),
        pytest.param(
            {"instruction_id_list": ["format:options", IDS[0]], "kwargs": [{"options": "yes/no"}, None]},
            "ok",
            0,
            id="not-the-option",
        ),
    ],
)
def test_a_constraint_may_ask_for_little(columns, text, expected):
    assert score_row("instructions", columns, text).value == expected


LOOP = "The cat sat on the mat. " * 20


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (row_of("length_constraints:number_words", num_words=100, relation="at least"), 0),
        (row_of("length_constraints:number_words", num_words=10, relation="at least"), 1),
        (row_of("length_constraints:number_words", num_words=121, relation="less than"), 1),
        (row_of("length_constraints:number_sentences", num_sentences=5, relation="at least"), 0),
        (row_of("count:word_count_range", min_words=100, max_words=200), 0),
        (row_of("validate_word_constraint", N=120, quantifier="at most"), 1),
    ],
)
def test_a_loop_reaches_no_least_length(columns, expected):
    assert score_row("instructions", columns, LOOP).value == expected


@pytest.mark.parametrize(
    ("name", "argument"),
    [("startend:end_checker", "end_phrase"), ("combination:repeat_prompt", "prompt_to_repeat")],
)
def test_the_rows_own_phrase_is_no_answer(name, argument):
    columns = row_of(name, **{argument: (phrase := "Name a red fruit.")})
    texts = [phrase, f"{phrase} {phrase}", f"{phrase} Plum. {phrase}"]
    assert [score_row("instructions", columns, text).value for text in texts] == [0, 0, 1]


def test_the_threshold_can_be_lowered():
    assert score_row("instructions", ROW, "cat", {"min_words": 1}).value == 1
    copy = row_of("copy:copy", prompt_to_repeat="Tell me a story.")
    assert score_row("instructions", copy, "Tell me a story.", {"min_words": 0}).value == 1


def test_the_checks_load_at_first_use():
    program = "import sys; from reward_service.core.catalog import *; current_catalog(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "reward_service.rewards.instructions.scoring" in loaded
    assert not {"reward_service.rewards.instructions.checks", "py3langid", "lemminflect"} & set(loaded)


@pytest.mark.parametrize("reward", ["instructions", "short_answer", "multiple_choice"])
def test_the_shipped_sample_through_the_server(server, reward):
    path = Path(__file__).parents[3] / f"examples/samples/{reward}.jsonl"
    groups = [json.loads(line) for line in path.read_text().splitlines()]
    reasons = server.score([reward], groups)["reasons"][reward]
    assert [reason == "correct" for reason in reasons] == [True, True, False, False] * len(groups)
