from html import unescape
from html.parser import HTMLParser
from pathlib import Path

import pytest

from tests.datasets.command import run, write_jsonl

RIGHT, WRONG = r"\boxed{1}", r"\boxed{2}"
TIDY_WRONG = "<think>\nHm.\n</think>\n<answer>\n2\n</answer>"
HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(1)> [/bold] \x1b[2J \ud800\0"


@pytest.fixture
def inspect(server, tmp_path):
    def inspect(groups, *options):
        rows = [
            group if isinstance(group, dict) else {"answer": "1", "completions": group} for group in groups
        ]
        return run("inspect", write_jsonl(tmp_path / "a.jsonl", rows), "--url", server.url, *options)

    return inspect


def test_the_figures(inspect, server):
    groups = [
        {"answer": "1", "completions": [RIGHT] * 4},
        {"answer": "1", "completions": [WRONG] * 4},
        {"answer": "1", "completions": [RIGHT, WRONG, WRONG, WRONG]},
        {"answer": "", "completions": [RIGHT] * 4},
    ]
    report = inspect(groups, "--json").json
    assert report.items() >= server.score("math", groups)["summary"].items()
    assert report["accuracy"] == pytest.approx(5 / 12)
    assert report["pass_at_k"] == pytest.approx({"1": 5 / 12, "2": 1.5 / 3, "4": 2 / 3})
    assert [report[f"{kind}_groups"] for kind in ("all_right", "all_wrong", "dead", "inverted")] == [
        1,
        1,
        2,
        0,
    ]
    assert report["null_rate_by_reason"] == {"bad_reference": 0.25}
    assert report["rewards"]["accuracy"]["reasons"] == {"wrong_answer": 7, "correct": 5, "bad_reference": 4}
    assert report["variance_share"] == {"accuracy": 1, "format": 0, "tag_count": 0}
    assert [(bar["low"], bar["completions"]) for bar in report["histogram"]] == [(0, 7), (1, 5)]


def test_a_tidy_wrong_completion_that_wins_is_shown(inspect):
    report = inspect([[RIGHT, WRONG], [RIGHT, TIDY_WRONG]], "--json", "--rewards", "open-r1-math").json
    (inversion,) = report["inversions"]
    assert (inversion["gap"], inversion["wrong"]["completion"], inversion["right"]["line"]) == (
        1,
        TIDY_WRONG,
        2,
    )
    assert report["verdict"] == "wrong outranks right"
    assert report["variance_share"] == pytest.approx({"accuracy": 0, "format": 0.5, "tag_count": 0.5})


def test_length_is_compared_within_groups(inspect):
    report = inspect([[RIGHT, "so " * 9 + WRONG], ["so " * 90 + RIGHT, "so " * 99 + WRONG]], "--json").json
    assert report["length_correlation"] == pytest.approx(-1)
    assert [(band["min_chars"], band["mean"]) for band in report["by_length"]] == [
        (8, 1),
        (32, 0),
        (256, 0.5),
    ]


@pytest.mark.parametrize(
    ("groups", "verdict", "advice"),
    [
        ([[RIGHT, WRONG]], "healthy", ""),
        ([[RIGHT] + [WRONG] * 4], "healthy", ""),
        ([[RIGHT] * 3 + [WRONG] * 2], "healthy", ""),
        ([[RIGHT] + [WRONG] * 5], "too hard", "SFT"),
        ([[RIGHT, RIGHT, WRONG]], "little room left", "harder"),
        ([[RIGHT] * 4], "little room left, dead groups", "Stop"),
        ([[RIGHT, WRONG], [WRONG, WRONG]], "dead groups", "temperature"),
        ([[RIGHT], [WRONG]], "dead groups", "--prompt-column"),
        ([[RIGHT, WRONG], {"completions": [RIGHT]}], "many nulls", "--gold-column"),
        ([{"answer": "", "completions": [RIGHT]}], "many nulls", "audit"),
        ([[RIGHT, "<think>so"]], "many truncations", "length limit"),
        ([[RIGHT, {"text": "so", "truncated": True}]], "many truncations", "length limit"),
        ([[f"so</think>{RIGHT}", WRONG]], "orphan </think>", "chat template"),
        (
            [{"answer": "1", "prefill": "<think>", "completions": [f"</think>{RIGHT}", "</think>2"]}],
            "healthy",
            "",
        ),
    ],
)
def test_the_verdict(inspect, tmp_path, groups, verdict, advice):
    _, found, rest = inspect(groups, "--html", tmp_path / "a.html").out.partition(f"Verdict: {verdict}\n")
    assert (bool(found), advice in rest) == (True, True)
    assert f"Verdict: {verdict}<" in unescape((tmp_path / "a.html").read_text())


def test_a_recipe_without_a_correctness_reward_has_no_accuracy(inspect):
    report = inspect([[RIGHT, TIDY_WRONG]], "--json", "--rewards", "format").json
    assert (report["accuracy"], report["all_wrong_groups"], report["mean"]) == (None, 0, 0.5)
    assert report["verdict"] == "no correctness reward"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def test_completions_stay_text(inspect, tmp_path):
    group = {
        HOSTILE: HOSTILE,
        "prompt": HOSTILE,
        "answer": "1",
        "completions": [f"{HOSTILE} {RIGHT}", TIDY_WRONG],
    }
    ran = inspect([group], "--rewards", "open-r1-math", "--html", tmp_path / "a.html", "--by", HOSTILE)
    assert r"[/bold] \x1b[2J \ud800\x00" in ran.out
    assert "\x1b" not in ran.out
    page = Page((tmp_path / "a.html").read_text())
    assert "<script>alert(1)</script><img src=x" in page.text
    assert "svg" in page.tags
    assert not page.tags & {"script", "img", "link"}
    assert not page.attributes & {"src", "href", "onerror"}


def test_the_sample_is_healthy(server):
    sample = Path(__file__).parents[2] / "examples/samples/rollouts.jsonl"
    assert run("inspect", sample, "--url", server.url, "--json").json["verdict"] == "healthy"
