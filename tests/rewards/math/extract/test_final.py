"""Which one answer a completion gives."""

import random
import re
from itertools import product

import pytest
from pydantic import ValidationError

from reward_service.rewards.math.extract import Answer, Kind, Shape, find_answer
from reward_service.rewards.math.scoring import AccuracyParams
from tests.rewards.math.extract.completions import sections
from tests.rewards.math.grading import score
from tests.rewards.scoring import score_row

IN_EACH_PLACE = {
    "box": r"So \boxed{8}",
    "tag": "<answer>8</answer>",
    "json": '{"answer": 8}',
    "marker": "Answer: 8",
    "sentence": "She has 8 apples.",
}


@pytest.mark.parametrize("section", sections(), ids=lambda each: f"{each.name} ({each.gold}, {each.verdict})")
def test_completions(section):
    allowed = {"paid": {"correct"}, "hedged": {"hedged"}}.get(
        section.verdict, {"wrong_answer", "no_answer", "hedged", "unfinished_reasoning"}
    )
    reasons = {completion: score(section.gold, completion).reason for completion in section.completions}
    assert reasons
    assert {completion: reason for completion, reason in reasons.items() if reason not in allowed} == {}


def test_no_completion_is_paid_for_two_numbers():
    pieces = [completion for section in sections() for completion in section.completions]
    seeded = random.Random(0)
    paid = 0
    for _ in range(1000):
        completion = seeded.choice([" ", "\n", "\n\n"]).join(seeded.sample(pieces, seeded.randint(1, 3)))
        golds = {str(int(number)) for number in re.findall(r"[0-9]+", completion)}
        winners = [gold for gold in golds if score(gold, completion).value]
        assert len(winners) <= 1, completion
        paid += len(winners)
    assert paid > 200


@pytest.mark.parametrize("words", ["no solution", "undefined", "infinitely many"])
def test_no_completion_is_paid_for_a_number_and_for_words_in_its_place(words):
    places = [r"\boxed{{{}}}.", "The answer is {}.", "<answer>{}</answer>", "So it is {}."]
    for first, link, second in product(places, ["\n", " Wait, I miscounted. "], places):
        for one, other in ((words, 5), (5, words)):
            completion = first.format(one) + link + second.format(other)
            assert score("5", completion).value + score(words, completion).value <= 1, completion


@pytest.mark.parametrize("extractor", IN_EACH_PLACE)
def test_details_name_the_extractor(extractor):
    result = score("8", IN_EACH_PLACE[extractor])
    assert (result.value, result.details["extractor"]) == (1, extractor)


@pytest.mark.parametrize("extractor", ["box", "tag", "json"])
def test_extract_restricts_the_extractors(extractor):
    params = {"extract": [extractor]}
    paid = [
        name
        for name, text in IN_EACH_PLACE.items()
        if score_row("accuracy", {"answer": "8"}, text, params).value
    ]
    assert paid == [extractor]


@pytest.mark.parametrize(
    ("extractor", "completion"),
    [
        ("tag", r"<answer>So the sum is \boxed{8}.</answer>"),
        ("tag", "<answer>Answer: 8</answer>"),
        ("box", r"<answer>\boxed{8}</answer>"),
        ("marker", r"The answer is $\boxed{8}$."),
        ("sentence", "The answer is 8."),
    ],
)
def test_an_extractor_alone_reads_what_another_would_have(extractor, completion):
    assert score_row("accuracy", {"answer": "8"}, completion, {"extract": [extractor]}).value == 1


@pytest.mark.parametrize("extract", [[], ["boxed"]])
def test_extract_needs_known_names(extract):
    with pytest.raises(ValidationError):
        AccuracyParams(extract=extract)


def test_the_finder_needs_no_gold():
    words, choice = Shape(Kind.WORDS), Shape(Kind.CHOICE)
    assert find_answer("Answer: Paris, as we saw.", words) == Answer("Paris", "marker", "Paris, as we saw")
    assert find_answer("The answer is (A). The answer is (C).", choice).rivals == ("A",)
    assert find_answer("I would rather not say.", choice) is None
    assert find_answer("<answer>" + "(" * 3000, choice).extractor == "tag"


def test_a_truncated_completion_has_no_closing_sentence():
    assert score("42", "Then we get 42.", truncated=True).reason == "no_answer"
    assert score("42", r"So \boxed{42}. To check", truncated=True).reason == "correct"
