from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reward_service.rewards.multiple_choice import problem
from reward_service.rewards.multiple_choice.rows import has_options
from tests.rewards.scoring import score_row

CITIES = ["London", "Paris", "Rome", "New York"]
BY_LETTER = dict(zip("ABCD", CITIES, strict=True))


def reason(completion, options=CITIES, answer="B", **columns):
    result = score_row("multiple_choice", {"options": options, "answer": answer, **columns}, completion)
    assert result.value == (result.reason == "correct")
    return result.reason


@pytest.mark.parametrize(
    "completion",
    [
        "B",
        "b",
        "(B)",
        "**B.**",
        "B) Paris",
        "B. Paris, which lies on the Seine.",
        "B) Paris\n\nIt lies on the Seine, unlike A.",
        "Paris",
        "paris.",
        "Option B",
        "The answer is definitely B",
        "The answer is (B).",
        "The answer is B because A is in England.",
        "The answer is Paris.",
        "The correct answer is **B. Paris**.",
        "The capital of France is Paris.",
        "A) is wrong. The answer is B.",
        "A is in England and C in Italy.\n\nAnswer: B",
        "A. London: no.\nB. Paris: yes.\nC. Rome: no.\n\nSo the answer is B.",
        "B\n\nExplanation: London is in England.",
        r"\boxed{B}",
        r"$\boxed{\textbf{(B)}\ \text{Paris}}$",
        r"\boxed{B: the French capital}",
        r"\boxed{\text{Paris}}",
        r"The answer is Paris. \boxed{B}",
        '{"answer": "B"}',
        "<think>A?</think><answer>B</answer>",
        "<answer>B (Paris)</answer>",
        "<answer>Paris (B)</answer>",
        "The answer is Paris (option B).",
        "Therefore, B.",
        "答案：B",
    ],
)
def test_one_option_is_paid_for_that_gold_alone(completion):
    assert [reason(completion, answer=gold) for gold in "ABC"] == ["wrong_answer", "correct", "wrong_answer"]


@pytest.mark.parametrize(
    "completion",
    [
        "",
        "abcdefghij",
        "ABCD",
        "A B C D",
        "A, B",
        "A\nB\nC\nD",
        "A) London\nB) Paris\nC) Rome\nD) New York",
        "The answer is A or B.",
        "The answer is B and C.",
        "Answer: B/C",
        "Answer: B, C",
        "The answer is B, Rome.",
        "The answer is B as well as C.",
        "Answer: B\nC\nD",
        "Answer: B, or maybe C",
        "The answer is not B.",
        "The answer is B) London.",
        "Answer: A\nAnswer: B",
        "A) London\n\nB) Paris\n\nEither may be it.",
        r"\boxed{B: Paris, Rome}",
        "Paris or London",
        r"\boxed{A) or B)}",
        r"\boxed{B) or a)}",
        r"\boxed{B: Paris or Rome}",
        r"\boxed{B) London}",
        r"\boxed{A} \boxed{B}",
        r"\boxed{Paris} or \boxed{Rome}",
        r"\boxed{A} or \boxed{Paris}",
        "<answer>A/B</answer>",
        "<answer>Z</answer>",
        "A city in France.",
        "<think>The answer is B.",
    ],
)
def test_anything_but_one_option_is_paid_for_no_gold(completion):
    assert "correct" not in [reason(completion, answer=gold) for gold in "ABCD"]


@pytest.mark.parametrize(
    ("completion", "options", "chosen"),
    [
        pytest.param("The answer is vitamin C.", ["vitamin C", "iron", "zinc"], "A", id="letter-in-a-text"),
        pytest.param("The answer is C.", ["vitamin C", "iron", "zinc"], "C", id="letter-beside-it"),
        pytest.param(r"\boxed{A) vitamin C}", ["vitamin C", "iron", "zinc"], "A", id="letter-then-that-text"),
        pytest.param("E. coli", ["E. coli", "b1", "c1", "d1", "yeast"], "A", id="text-like-a-label"),
        pytest.param(r"\boxed{A and B}", ["x", "y", "A and B"], "C", id="text-that-lists-letters"),
        pytest.param(r"\boxed{aa}", ["AA", "Aa", "aa"], "C", id="case-tells-apart"),
        pytest.param(r"\boxed{-1.5}", ["15", "1.5", "-1.5"], "C", id="numbers"),
        pytest.param("The answer is 12.", [10, 12, 14], "B", id="number-in-prose"),
        pytest.param(r"\boxed{x - 1}", ["$x+1$", "$x-1$", "$x$"], "B", id="formulas"),
        pytest.param("B", ["B", "O", "A"], "B", id="a-letter-beats-a-text"),
        pytest.param("O", ["B", "O", "A"], "B", id="a-text-that-is-no-letter-here"),
        pytest.param("So the answer is (L).", list(map(str, range(12))), "L", id="past-j"),
    ],
)
def test_texts_that_look_like_something_else(completion, options, chosen):
    assert {gold for gold in "ABC" + chosen if reason(completion, options, gold) == "correct"} == {chosen}


@pytest.mark.parametrize(
    "columns",
    [
        pytest.param({"options": CITIES, "answer": "b"}, id="small-letter"),
        pytest.param({"options": CITIES, "answer": "B", "answer_index": 1}, id="mmlu-pro"),
        pytest.param({"choices": CITIES, "answer": 1}, id="mmlu"),
        pytest.param({"choices": CITIES, "answer": "1"}, id="index-as-text"),
        pytest.param({"options": BY_LETTER, "answer": "Paris"}, id="dict-and-text"),
        pytest.param({"options": BY_LETTER, "answer": "(B) Paris"}, id="letter-and-text"),
        pytest.param({"options": ["A. London", "B. Paris"], "answer": "Paris"}, id="own-labels"),
        pytest.param(
            {"options": [{"A": "London", "B": None}, {"A": None, "B": "Paris"}], "expected_answer": "B"},
            id="nemo-gym",
        ),
        pytest.param({"metadata": {"choices": CITIES}, "ground_truth": 1}, id="slime"),
        pytest.param({"choices": {"text": CITIES, "label": list("1234")}, "answerKey": "2"}, id="arc"),
    ],
)
def test_spellings_of_a_row(columns):
    paid = [
        text for text in ("A", "B", "London", "Paris") if score_row("multiple_choice", columns, text).value
    ]
    assert paid == ["B", "Paris"]
    assert has_options(columns)


def test_a_huge_answer_is_the_models_doing():
    assert reason("<answer>" + "[" * 5000 + "</answer>") in ("no_answer", "too_expensive")


def test_a_letter_needs_no_options():
    assert [reason(text, options=None) for text in ("Answer: B", "Answer: C")] == ["correct", "wrong_answer"]


@pytest.mark.parametrize(
    ("options", "gold", "cause"),
    [
        pytest.param(CITIES, "E", "none of the options", id="letter-past-the-end"),
        pytest.param(CITIES, 4, "none of the options", id="index-past-the-end"),
        pytest.param(CITIES, -1, "none of the options", id="negative-index"),
        pytest.param(CITIES, True, "none of the options", id="boolean"),
        pytest.param(CITIES, "AB", "none of the options", id="two-letters"),
        pytest.param(None, 1, "none of the options", id="index-without-options"),
        pytest.param(["x", "x", "y"], "x", "several", id="text-of-two-options"),
        pytest.param(["x"], "A", "2 to 26", id="one-option"),
        pytest.param([["x"], ["y"]], "A", "text or a number", id="nested"),
        pytest.param("x or y", "A", "an object, or a list", id="prose"),
        pytest.param(CITIES, "", "empty", id="empty"),
    ],
)
def test_an_unusable_row_is_null_with_its_cause(options, gold, cause):
    result = score_row("multiple_choice", {"options": options, "answer": gold}, "A")
    assert result.reason == "bad_reference"
    assert cause in result.details["error"]


@pytest.mark.parametrize(
    ("pattern", "completion", "expected"),
    [
        pytest.param(r"Picked\s*->\s*([A-D])", "Hm.\nPicked -> B\nBye", "correct", id="its-own-format"),
        pytest.param([r"@@(\w)", r"%%(\w)"], "Hm.\nx %%B y\nBye", "correct", id="a-list"),
        pytest.param(r"@@(\w)", "Hm.\nx @@A @@B y\nBye", "hedged", id="two-matches"),
        pytest.param(r"@@(\w)", "Hm.\nx @@Banana y\nBye", "no_answer", id="start-of-a-word"),
        pytest.param(r"Answer: (\w)", "Answer: B or C", "hedged", id="hides-no-hedge"),
        pytest.param(r"(z|zz)+$", "z" * 200 + "!", "too_expensive", id="exponential"),
    ],
)
def test_a_rows_own_pattern(pattern, completion, expected):
    assert reason(completion, template_metadata={"output_regex": pattern}) == expected


@pytest.mark.parametrize("pattern", ["(", "((a{999}){999}){999}", 5])
def test_a_broken_or_huge_pattern_is_null(pattern):
    columns = {"answer": "B", "template_metadata": {"output_regex": pattern}}
    assert "pattern cannot be used" in score_row("multiple_choice", columns, "B").details["error"]


OPENINGS = [
    "",
    "C is in Italy. ",
    "It is not\n",
    "The answer is C. ",
    "Hm.\n\n",
    r"\boxed{C}. ",
    "Maybe C.\n",
]
PHRASES = ["{}", "The answer is {}.", "So the answer is {}", "**Answer: {}**", r"$\boxed{{{}}}$", "{} or C"]
CHOICES = ["A", "B", "(B)", "B. Paris", "(B) Paris", "B) Rome", "I"]


@given(st.lists(st.sampled_from(OPENINGS), max_size=2), st.sampled_from(PHRASES), st.sampled_from(CHOICES))
def test_the_shortcut_agrees_with_the_extractors(openings, phrase, choice):
    text = "".join(openings) + phrase.format(choice)
    with patch.object(problem, "plain_choice", return_value=None):
        the_long_way = reason(text)
    assert reason(text) == the_long_way
