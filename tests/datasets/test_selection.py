import pytest

from tests.datasets.command import read_jsonl, run, write_jsonl

RIGHT, WRONG = r"\boxed{1}", r"\boxed{2}"
TIDY_RIGHT = "<think>\nHm.\n</think>\n<answer>\n1\n</answer>"
# Problem n has n right of 4. The last has no gold.
ROWS = [
    {"prompt": right, "answer": "1", "completion": RIGHT if index < right else WRONG, "index": index}
    for index in range(4)
    for right in range(5)
] + [{"prompt": 9, "answer": "", "completion": RIGHT}]


@pytest.fixture
def kept(server, tmp_path):
    def kept(rows, *options):
        source, out = write_jsonl(tmp_path / "a.jsonl", rows), tmp_path / "out.jsonl"
        ran = run("filter", source, "--url", server.url, "--out", out, *options)
        return read_jsonl(out) if out.exists() else ran.err

    return kept


@pytest.mark.parametrize(
    ("options", "problems"),
    [
        pytest.param([], {1, 2, 3}, id="mixed-by-default"),
        pytest.param(["--min-pass-rate", 0.25, "--max-pass-rate", 0.5], {1, 2}, id="bounds-are-included"),
        pytest.param(["--min-pass-rate", 0.6], {3, 4}, id="easy"),
        pytest.param(["--max-pass-rate", 0], {0}, id="unsolved"),
        pytest.param(["--min-pass-rate", 0.1, "--max-pass-rate", 0.2], set(), id="none"),
    ],
)
def test_problems_are_kept_whole_and_in_order(kept, options, problems):
    assert kept(ROWS, *options) == [row for row in ROWS if row["prompt"] in problems]


def test_best_keeps_only_right_completions(kept):
    rows = kept(ROWS, "--best", 2, "--max-pass-rate", 0.75)
    assert [(row["prompt"], row["index"]) for row in rows] == [(1, 0), (2, 0), (3, 0), (2, 1), (3, 1)]


def test_best_keeps_no_completion_that_was_cut_off(kept):
    assert kept([{"answer": "1", "completion": RIGHT, "truncated": True}], "--best", 1) == []


def test_best_cuts_the_lists_that_go_with_the_completions(kept):
    group = {
        "answer": "1",
        "generations": [TIDY_RIGHT, RIGHT, TIDY_RIGHT, WRONG],
        "finish_reasons": ["length", "stop", "stop", "stop"],
        "correctness": [True, True, True, False],
        "scores": {"old": [4, 3, 2, 1]},
        "options": [1, 2, 3, 4],
    }
    cut = {
        "generations": [TIDY_RIGHT],
        "finish_reasons": ["stop"],
        "correctness": [True],
        "scores": {"old": [2]},
    }
    assert kept([group], "--best", 1) == [group | cut]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        pytest.param(["--min-pass-rate", 0.6, "--max-pass-rate", 0.5], "must not be above", id="crossed"),
        pytest.param(["--rewards", "format"], "tells right from wrong", id="no-correctness-reward"),
    ],
)
def test_bad_options_are_refused(kept, options, message):
    assert message in kept(ROWS, *options)
