import pytest
from hypothesis import given
from hypothesis import strategies as st

from reward_service.rewards.short_answer.normalization import answer_key, normal_words, sure_ending
from reward_service.rewards.short_answer.rows import has_aliases
from tests.rewards.scoring import score_row

SAME = [
    ("The Beatles", "beatles"),
    ("an apple", "Apple."),
    ("Beyoncé", "beyonce"),
    ("Łódź", "Lodz"),
    ("Straße", "STRASSE"),
    ("O’Brien", "O'Brien"),
    ("“Hey Jude”", "Hey Jude"),
    ("U.S.A.", "USA"),
    ("A. A. Milne", "AA Milne"),
    ("Spider-Man", "Spiderman"),
    ("Simon & Garfunkel", "Simon and Garfunkel"),
    ("1,000", "1000"),
    ("5 km", "5km"),
    ("B-52", "B52"),
    ("1914–1918", "1914 - 1918"),
    ("−5", "-5"),
    ("1½", "1 1/2"),
    ("50%", "fifty percent"),
    ("7", "Seven"),
    ("21", "twenty-one"),
    ("105", "one hundred and five"),
    ("2,300", "two thousand three hundred"),
    ("3 million", "three million"),
    ("3,000,000", "3 million"),
    ("21st century", "the twenty-first century"),
    ("20th", "twentieth"),
    ("July 4, 1776", "the 4th of July 1776"),
    ("22 March", "March 22nd"),
    ("May 11, 1904", "11th May 1904"),
    ("The The", "the the"),
    ("A", "a"),
    ("!!!", "!!!"),
    ("北京", "北京。"),
]
DIFFERENT = [
    ("1.5", "15"),
    ("1.5", "1 5"),
    (".5", "5"),
    ("1,5", "15"),
    ("-5", "5"),
    ("1/2", "12"),
    ("1/2", "1:2"),
    ("1-2", "12"),
    ("10²", "102"),
    ("1½", "11/2"),
    ("12", "one two"),
    ("July 4, 1776", "July 4"),
    ("May 1904", "19 May 04"),
    ("July 1, 1776", "11 July 776"),
    ("C++", "C"),
    ("C#", "C"),
    ("O-", "O+"),
    ("O-", "O"),
    ("£5", "€5"),
    ("<5", ">5"),
    ("Vitamin A", "Vitamin"),
    ("A", "the"),
    ("A", "."),
    ("The The", "a"),
    ("!!!", "?"),
    ("Paris", "Paris Hilton"),
    ("Blind", "Love Is Blind"),
    ("love", "women in love"),
    ("काम", "कम"),
]


def tagged(answer, gold, **params):
    return score_row("short_answer", {"answer": gold}, f"<answer>{answer}</answer>", params)


@pytest.mark.parametrize(("one", "other"), SAME)
def test_spellings_of_one_answer_match(one, other):
    assert tagged(one, other).value == tagged(other, one).value == 1


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_different_answers_do_not_match(one, other):
    assert tagged(one, other).value == tagged(other, one).value == 0


@pytest.mark.parametrize(
    ("completion", "reason"),
    [
        ("Paris", "correct"),
        ("**Paris**.", "correct"),
        ("<think>London?</think>\n<answer>\nParis\n</answer>", "correct"),
        (
            "<search>France</search><information>Lyon is big.</information>\n<answer> Paris </answer>",
            "correct",
        ),
        ("<answer>Paris", "correct"),
        ("<answer>The capital of France is Paris.</answer>", "correct"),
        ("<finish>Paris</finish>", "correct"),
        (r"It lies on the Seine, so \boxed{\text{Paris}}.", "correct"),
        ('{"answer": "Paris"}', "correct"),
        ("Let me recall.\nAnswer: Paris", "correct"),
        ("The answer is Paris, which lies on the Seine.", "correct"),
        ("The capital of France is Paris.", "correct"),
        ("<answer>Paris</answer> <answer>City of Light</answer>", "correct"),
        ("<answer>London</answer>", "wrong_answer"),
        ("<answer>not Paris</answer>", "wrong_answer"),
        ("<answer>It is not Paris</answer>", "wrong_answer"),
        ("<answer>A wrong guess is Paris</answer>", "wrong_answer"),
        ("<answer>London, Paris</answer>", "wrong_answer"),
        ("<answer>Paris\nLondon</answer>", "wrong_answer"),
        ("Answer: Paris, New York", "wrong_answer"),
        ("The answer is paris (new york)", "wrong_answer"),
        ("Paris, London, Rome", "wrong_answer"),
        ("<answer>Paris or London</answer>", "hedged"),
        ("<answer>It is London or it is Paris</answer>", "hedged"),
        ("The answer is Paris or London.", "hedged"),
        ("Answer: Paris\nLondon\nRome", "hedged"),
        ("Answer:\n- Paris\n- New York", "hedged"),
        ("Let me think.\nParis", "correct"),
        ("I searched the web.\n\n**Paris**", "correct"),
        ("New York.\nParis", "hedged"),
        ("Answer: Paris\nHope this helps", "correct"),
        ("<answer>London</answer><answer>Paris</answer>", "hedged"),
        (r"\boxed{London} <answer>Paris</answer>", "hedged"),
        ("<answer> </answer>", "no_answer"),
        ("", "no_answer"),
        ("<think>The answer is Paris.", "unfinished_reasoning"),
    ],
)
def test_where_the_answer_stands(completion, reason):
    result = score_row("short_answer", {"golden_answers": ["Paris", "City of Light"]}, completion)
    assert (result.value, result.reason) == (float(reason == "correct"), reason)


@pytest.mark.parametrize("template", ["{}", "<answer>{}</answer>"])
@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("It's Paris.", 1),
        ("Therefore, Paris.", 1),
        ("In Paris.", 1),
        ("France's capital is Paris.", 1),
        ('The city in "Midnight, Again" is Paris.', 1),
        ("Based on the search, the capital is Paris.", 1),
        ("I believe it is Paris.", 1),
        ("The treaty was signed in Paris.", 1),
        ("Edith Piaf was born in Paris.", 1),
        ("首都是Paris", 1),
        ("Some say it is Paris.", 0),
        ("I doubt the capital is Paris.", 0),
        ("We can exclude that it is Paris.", 0),
        ("The town is near Paris.", 0),
        ("The treaty was not signed in Paris.", 0),
        ("The capital is London and the largest city is Paris.", 0),
        ("首都不是Paris", 0),
    ],
)
def test_only_a_known_lead_in_is_skipped(sentence, expected, template):
    assert score_row("short_answer", {"answer": "Paris"}, template.format(sentence)).value == expected


@pytest.mark.parametrize("template", ["{}", "<answer>{}</answer>", "The answer is {}.", r"\boxed{{{}}}"])
@pytest.mark.parametrize(
    "gold",
    [
        "St. Louis",
        "Love Is Blind",
        "Paris, Texas",
        "To Be or Not to Be",
        "July 4, 1776",
        "J. K. Rowling",
        "j. k. rowling",
        "no",
    ],
)
def test_a_gold_matches_itself_wherever_it_stands(gold, template):
    assert score_row("short_answer", {"answer": gold}, template.format(gold)).value == 1


def test_a_cut_off_line_is_no_answer():
    assert score_row("short_answer", {"answer": "Paris"}, "Paris", truncated=True).reason == "no_answer"


@pytest.mark.parametrize(
    ("answer", "gold", "expected"),
    [
        pytest.param("Obama", "Barack Obama", 2 / 3, id="part-of-it"),
        pytest.param("President Barack Obama", "Barack Obama", 0.8, id="a-word-more"),
        pytest.param("It was Obama", "Barack Obama", 2 / 3, id="lead-in"),
        pytest.param("January 4, 2011", "4 January 2011", 1, id="comma-in-a-date"),
        pytest.param("Obama", ["Lincoln", "Barack Obama", "Barack H. Obama"], 2 / 3, id="best-alias"),
        pytest.param("Lincoln", "Barack Obama", 0, id="nothing-shared"),
        pytest.param("yes and no", "yes", 0, id="yes-is-all-or-nothing"),
        pytest.param("Barack Obama, Lincoln", "Barack Obama", 1 / 2, id="two-guesses"),
        pytest.param("Paris London Rome Oslo", "Paris", 1 / 4, id="guesses-without-commas"),
    ],
)
def test_f1(answer, gold, expected):
    assert tagged(answer, gold, metric="f1").value == pytest.approx(expected)


NAMES = ["Paris", "Rome", "New York", "New Delhi", "Rio de Janeiro", "York", "1.5"]


@given(
    st.lists(st.sampled_from(NAMES), min_size=2, max_size=5, unique=True),
    st.sampled_from([", ", " or ", "; ", "\n", " / ", " and "]),
    st.sampled_from(NAMES),
)
def test_a_list_earns_no_more_than_one_of_its_guesses_at_random(guesses, separator, gold):
    alone = [tagged(guess, gold, metric="f1").value for guess in guesses]
    assert tagged(separator.join(guesses), gold, metric="f1").value <= sum(alone) / len(alone) + 1e-9
    assert tagged(separator.join(guesses), gold).value == 0


@given(st.text(min_size=1).filter(str.strip))
def test_no_text_becomes_empty(text):
    assert answer_key(normal_words(text))


PARTS = [
    "the",
    "a",
    "one",
    "twenty",
    "first",
    "and",
    "million",
    "percent",
    "5",
    "000",
    "x",
    "é",
    *" ., -&()*!'\\+",
]


@given(st.lists(st.sampled_from(PARTS), max_size=8), st.sampled_from(["", " "]))
def test_the_shortcut_to_a_keys_ending_holds(parts, separator):
    text = separator.join(parts)
    assert answer_key(normal_words(text)).endswith(sure_ending(text))


@pytest.mark.parametrize(
    ("columns", "shows_its_kind"),
    [
        pytest.param({"reward_model": {"ground_truth": {"target": ["x", "1969"]}}}, True, id="search-r1"),
        pytest.param({"golden_answers": ["x", "1969"]}, True, id="flashrag"),
        pytest.param({"answer": {"value": "x", "aliases": ["1969"]}}, True, id="triviaqa"),
        pytest.param({"answers": {"text": ["1969"], "answer_start": [3]}}, False, id="squad"),
        pytest.param({"ground_truth": '["x", "1969"]'}, False, id="json-text"),
        pytest.param({"ground_truth": ['["x", "1969"]']}, False, id="json-text-in-a-list"),
        pytest.param({"answer": "", "expected_answer": "1969"}, False, id="after-an-empty-column"),
        pytest.param({"answer": 1969.0}, False, id="number"),
    ],
)
def test_spellings_of_a_row(columns, shows_its_kind):
    assert score_row("short_answer", columns, "1969").value == 1
    assert has_aliases(columns) == shows_its_kind


@pytest.mark.parametrize("gold", ["", [], [" "], {"target": []}, {"inputs": ["1"]}, [["a"], ["b"]]], ids=repr)
def test_an_unusable_gold_is_null(gold):
    assert tagged("a", gold)[:2] == (None, "bad_reference")
