from itertools import groupby
from pathlib import Path

import pytest

from reward_service.rewards.math.equal.unit_conversion import conversion, conversion_by_pint
from reward_service.rewards.math.parse import unit_names
from tests.rewards.math.grading import score_boxed


def pairs(name):
    gold = None
    for line in (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines():
        line = line.replace("⏎", "\n")
        if line.startswith("  "):
            yield from ((gold, answer, float(line[2] == "+")) for answer in line[4:].split(" ¦ "))
        else:
            gold = line


BY_GOLD = groupby([*pairs("notation.txt"), *pairs("nothing_dropped.txt")], key=lambda row: row[0])


@pytest.mark.parametrize("rows", [pytest.param(list(rows), id=gold) for gold, rows in BY_GOLD])
def test_a_boxed_answer_is_judged_by_its_value(rows):
    assert [(gold, answer, score_boxed(gold, answer).value) for gold, answer, _ in rows] == rows


def test_pint_knows_every_unit_that_we_spell():
    for name in set(unit_names._UNIT_OF.values()):
        assert conversion_by_pint(((name, 1),), ((name, 1),)) == (1, 0), name


def test_the_conversions_that_spare_pint_agree_with_it():
    for name in set(unit_names._UNIT_OF.values()):
        bare, per_hour = unit_names.without_prefix(name)[0], ("hour", -1)
        for source, target in [
            (((name, 1),), ((bare, 1),)),
            (((bare, 2), per_hour), ((name, 2), per_hour)),
            (((name, 1), per_hour), (per_hour,)),
        ]:
            assert conversion(source, target) == conversion_by_pint(source, target), (source, target)
