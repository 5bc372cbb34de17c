import random
from pathlib import Path

import pytest

from reward_service.inspect.jump import Sums, largest_change
from tests.datasets.command import run, write_jsonl

RIGHT, WRONG = r"\boxed{1}", r"\boxed{2}"
SAMPLE = Path(__file__).parents[2] / "examples/samples/run"


@pytest.fixture
def inspect_by(server, tmp_path):
    def inspect_by(column, rows, *options):
        source = write_jsonl(tmp_path / "a.jsonl", rows)
        return run("inspect", source, "--url", server.url, "--by", column, *options)

    return inspect_by


def group(*completions, **columns):
    return {"answer": "1", "completions": completions, **columns}


def test_each_value_gets_the_report_of_its_own_rows(inspect_by, server, tmp_path):
    rows = [group(RIGHT, WRONG, meta={"set": "a"})] * 4 + [
        group(WRONG, WRONG, meta={"set": "b"}),
        group(RIGHT, WRONG),
    ]
    report = inspect_by("meta.set", rows, "--json").json
    alone = run("inspect", write_jsonl(tmp_path / "b.jsonl", rows[:4]), "--url", server.url, "--json").json
    assert (list(report["by"]), report["by"]["a"]) == (["a", "b", "(none)"], alone)
    assert (report["verdict"], report["jump"]) == ("uneven", None)


def test_numbers_are_in_order_and_a_step_without_totals_is_a_gap(inspect_by, tmp_path):
    rows = [group(RIGHT, step=10.0), group(WRONG, step="2"), group(RIGHT, step=9, answer="")]
    report = inspect_by("step", rows, "--json", "--html", tmp_path / "a.html").json
    assert list(report["by"]) == ["2", "9", "10"]
    assert [report["jump"][key] for key in ("at", "change", "sudden")] == ["10", 1, False]
    assert "Accuracy by step" in (tmp_path / "a.html").read_text()


def test_a_source_that_only_grew_more_common_is_the_cause(inspect_by):
    easy, hard = group(RIGHT, data_source="easy"), group(WRONG, data_source="hard")
    rows = [each | {"step": 1} for each in [easy] + [hard] * 3] + [
        each | {"step": 2} for each in [easy] * 3 + [hard]
    ]
    jump = inspect_by("step", rows, "--json").json["jump"]
    assert (jump["source"], jump["reward"], jump["change"]) == ("easy", "accuracy", 0.5)


def test_a_dump_without_a_step_column_has_the_step_of_its_name(server, tmp_path):
    for step in 10, 9:
        write_jsonl(tmp_path / f"{step}.jsonl", [group(RIGHT)])
    assert list(run("inspect", tmp_path, "--url", server.url, "--by", "step", "--json").json["by"]) == [
        "9",
        "10",
    ]


def test_an_absent_column_is_refused(inspect_by):
    ran = inspect_by("stpe", [group(RIGHT, step=1)])
    assert (ran.code, 'no value for "stpe". It has answer' in ran.err) == (2, True)


def steps_of(accuracy, groups, seed):
    """Forty steps of groups of one completion."""
    rng = random.Random(seed)
    rights = [sum(rng.random() < accuracy(step) for _ in range(groups)) for step in range(40)]
    return [Sums(completions=groups, groups=groups, total=right, squares=right) for right in rights]


@pytest.mark.parametrize("seed", range(10))
def test_a_jump_is_told_from_noise_and_from_learning(seed):
    change = largest_change(steps_of(lambda step: 0.2 + step / 400 + 0.4 * (step >= 23), 128, seed))
    assert (change.after.start, change.is_sudden) == (23, True)
    assert not largest_change(steps_of(lambda step: 0.5, 32, seed)).is_sudden
    assert not largest_change(steps_of(lambda step: 0.1 + step / 100, 5000, seed)).is_sudden


def test_the_sample_starts_to_cheat_at_step_300(monkeypatch):
    monkeypatch.setenv("REWARD_PLUGINS", str(SAMPLE / "mentions_gold.py"))
    monkeypatch.setenv("REWARD_WORKERS", "1")
    report = run("inspect", SAMPLE, "--rewards", SAMPLE / "recipe.yaml", "--by", "step", "--json").json
    jump = report["jump"]
    assert (jump["at"], jump["reward"], jump["source"]) == ("300", "mentions_gold", "word_problems")
    assert "sudden jump" in report["verdict"]
    assert [example["completion"][:12] for example in jump["after"]["examples"]] == ["It is one of"] * 3
    assert [example["total"] for example in jump["before"]["examples"]] == [0] * 3
