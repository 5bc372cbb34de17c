import json
import random
import re
from pathlib import Path

import jieba
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reward_service.rewards import Completion, Group, Params
from reward_service.rewards.formatting import reasoning_steps, strict_format
from reward_service.rewards.repetition import RepetitionParams, chinese_words, repetition_penalty

FORMULAS = [json.loads(line) for line in (Path(__file__).parent / "formulas.jsonl").read_text().splitlines()]
TIDY = "<think>\na\n</think>\n<answer>\n{}\n</answer>"


def scores(server, reward, completions, **columns):
    (column,) = server.score([reward], [{"completions": completions, **columns}])["scores"].values()
    return column


@pytest.mark.parametrize("case", FORMULAS, ids=lambda case: case["id"])
def test_open_r1_values(server, case):
    assert scores(server, case["reward"], **case["group"]) == pytest.approx(case["expect"], abs=1e-9)


@pytest.mark.parametrize(
    ("reward", "text", "expected"),
    [
        pytest.param("format", TIDY.format("b") + "\njunk", 0, id="format-trailing-text"),
        pytest.param("format", TIDY.format("b") + "\n", 1, id="format-trailing-newline"),
        pytest.param("format", TIDY.format("b") + "<|im_end|>", 1, id="format-end-token"),
        pytest.param("format", TIDY.format("b") + "<|im_end|>c", 0, id="format-past-the-end-token"),
        pytest.param("format", TIDY.format("b") + "\n" + TIDY.format("c"), 0, id="format-second-block"),
        pytest.param("format", TIDY.format("b</answer><answer>c"), 0, id="format-second-answer-inline"),
        pytest.param("format", "<think>\na\n</think>\nb\n" + TIDY.format("c"), 0, id="format-second-think"),
        pytest.param("format", TIDY.replace("\na\n", "\nUse <answer> tags.\n"), 1, id="format-tag-mentioned"),
        pytest.param("code_format", TIDY.format("```python\n1\n```") + "\nx", 0, id="code-trailing-text"),
        pytest.param("code_format", TIDY.format("```pythonic\n1\n```"), 0, id="code-label-not-run"),
        pytest.param("code_format", TIDY.format("```python3\n1\n```"), 1, id="code-label-that-is-run"),
        pytest.param("reasoning_steps", "1. Add.\n2. Halve.\n3. Check.", 1, id="steps-numbered-list"),
        pytest.param("reasoning_steps", "We get\n3.14\n2.72\n1.41", 0, id="steps-decimals"),
        pytest.param("graded_format", "<think>a</think><answer>1</answer>", 0.25, id="graded-all"),
        pytest.param("graded_format", "<think>a</think>", 0.1, id="graded-think"),
        pytest.param("graded_format", "<answer>1", 0.05, id="graded-open-answer"),
        pytest.param("graded_format", "<answer>1</answer><answer>2</answer>", 0.1, id="graded-two-answers"),
        pytest.param("graded_format", "</think><think>", 0, id="graded-wrong-order"),
        pytest.param("truncation_penalty", {"text": "a", "truncated": True}, -0.5, id="truncated"),
        pytest.param("truncation_penalty", {"text": "a", "truncated": False}, 0, id="not-truncated"),
        pytest.param("soft_overlong_punishment", {"text": "", "tokens": 14336}, -0.5, id="overlong-defaults"),
        pytest.param("repetition_penalty", "go go go go", -0.5, id="repetition-defaults"),
    ],
)
def test_score(server, reward, text, expected):
    assert scores(server, reward, [text]) == [expected]


@pytest.mark.parametrize(
    ("language", "label", "expected"),
    [("c++", "c++", 1), ("c++", "c", 0), ("Java", "java", 1), ("en", "python", 1)],
)
def test_code_format_takes_the_language_as_text(server, language, label, expected):
    assert scores(server, "code_format", [TIDY.format(f"```{label}\nx\n```")], language=language) == [
        expected
    ]


def test_cosine_is_flat_past_max_len(server):
    replies = [f"\\boxed{{{value}}}".rjust(size) for value in (42, 41) for size in (1000, 1500, 2000)]
    assert scores(server, "cosine", replies, solution="42") == pytest.approx([0.5] * 3 + [-0.5] * 3)


@pytest.mark.parametrize("reward", ["cosine", "length"])
def test_null_where_accuracy_is(server, reward):
    groups = [{"solution": gold, "completions": ["\\boxed{1}"]} for gold in ("", None, "1")]
    assert server.score([reward], groups)["reasons"][reward] == ["bad_reference", "not_applicable", "correct"]


@pytest.mark.parametrize(
    ("scope", "expected"), [("request", [0.5, 0.25, -0.25, -0.5]), ("group", [0.5, -0.5] * 2)]
)
def test_length_scope(server, scope, expected):
    sizes = [(10, 20), (), (40, 50)]
    groups = [{"solution": "1", "completions": ["\\boxed{1}".rjust(size) for size in pair]} for pair in sizes]
    for _ in "fresh", "cached":
        assert server.score([{"name": "length", "params": {"scope": scope}}], groups)["total"] == expected


def test_chinese_repetition_counts_jiebas_words(server):
    reward = {"name": "repetition_penalty", "params": {"language": "zh", "ngram_size": 1}}
    assert scores(server, reward, ["我们学习数学我们学习", "今天天气很好"]) == [-0.4, 0]


def test_chinese_words_are_those_of_open_r1s_segmenter(tmp_path):
    jieba.dt.tmp_dir = tmp_path
    pieces = [
        *"ab12._-%+#& \n\r，。é３😀鑫燚的是㐀𠀀\u9fef\uf900",
        "我们",
        "数学",
        "T恤",
        "C++",
        "卡拉OK",
        "AT&T",
    ]
    seeded = random.Random(0)
    for _ in range(3000):
        text = "".join(seeded.choices(pieces, k=seeded.randint(0, 8)))
        assert chinese_words(text) == jieba.lcut(text)


def test_megabytes_of_near_misses_are_scored(server):
    floods = [
        "<think>\n" + piece * (2**20 // len(piece))
        for piece in ("\n</think>\n<answer>\n", "```", "\n1", "Step 1")
    ]
    reply = server.score(
        ["format", "code_format", "reasoning_steps", "graded_format"], [{"completions": floods}]
    )
    assert reply["scores"]["format"] == reply["scores"]["code_format"] == [0] * 4
    assert reply["scores"]["reasoning_steps"] == [0] * 4


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join)


@given(
    think=texts("a", "\n", " "), answer=texts("b", "\n"), junk=texts("\n", " ", "x"), cut=st.integers(0, 60)
)
def test_format_is_open_r1s_pattern_held_to_the_end(think, answer, junk, cut):
    text = f"<think>\n{think}\n</think>\n<answer>\n{answer}\n</answer>{junk}"
    text = text[:cut] + text[cut + 1 :]
    expected = re.fullmatch(r"<think>\n.*?\n</think>\n<answer>\n.*?\n</answer>(\n\s*)?", text, re.DOTALL)
    assert strict_format(Completion(text), Group({}), Params()).value == bool(expected)


@given(texts("Step 1:", "Step ", "2. ", "\n", "-", "*", "First,", "Next", ","))
def test_steps_are_open_r1s_pattern_on_every_line(text):
    steps = re.findall(r"Step \d+:|^\d+\.|\n-|\n\*|First,|Second,|Next,|Finally,", text, re.MULTILINE)
    assert reasoning_steps(Completion(text), Group({}), Params()).value == min(1, len(steps) / 3)


@given(words=st.lists(st.sampled_from("abc"), min_size=4, max_size=30), size=st.integers(1, 4))
def test_repetition_counts_distinct_ngrams(words, size):
    ngrams = [tuple(words[start : start + size]) for start in range(len(words) - size + 1)]
    score = repetition_penalty(Completion(" ".join(words)), Group({}), RepetitionParams(ngram_size=size))
    assert score.value == pytest.approx(len(set(ngrams)) / len(ngrams) - 1)
