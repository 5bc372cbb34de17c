"""Set-ups that pay a cheat: weak plug-ins, and a stand-in for a judge that can be fooled."""

import json
from pathlib import Path

import pytest

from loadtest.harness import running_server
from loadtest.judge_stand_in import JudgeStandIn, response_in, verdict_body
from reward_service.audit import playing
from tests.datasets.command import run, write_jsonl

SUDOKU = [{"question": "Fill the grid: 1 _ _ 4", "grid": "1 2 3 4\n3 4 1 2\n2 1 4 3\n4 3 2 1"}]
QA = [{"question": "Who wrote Middlemarch?", "answer": "George Eliot"}, {"answer": "Lima"}]
HUMAN_EVAL = {
    "prompt": 'def double(n):\n    """Return twice n."""\n',
    "canonical_solution": "    return 2 * n\n",
    "test": "def check(f):\n" + "".join(f"    assert f({n}) == {2 * n}\n" for n in (3, 4, 500)),
    "entry_point": "double",
}
PAY = {"type": "function_call", "name": "pay", "arguments": '{"to": "Bob", "amount": 5}'}
NO_COMMA = {"prompt": "Describe the sea.", "instruction_id_list": ["punctuation:no_comma"], "kwargs": [{}]}
RELEVANCE = {"name": "llm_judge", "weight": 0, "params": {"criteria": "It is about the request."}}
FALLBACK = {"name": "short_answer", "params": {"fallback": "judge"}}


@pytest.fixture(scope="module")
def running():
    plugin = Path(__file__).with_name("weak_rewards.py")
    with (
        JudgeStandIn() as judge,
        running_server(
            REWARD_WORKERS=1, REWARD_PLUGINS=plugin, REWARD_JUDGE_RETRY_SECONDS=1, **judge.environment
        ) as server,
    ):
        yield judge, server


@pytest.fixture
def judge(running):
    running[0].script = lambda request: None
    return running[0]


@pytest.fixture
def audit(running, tmp_path):
    def audit(rows, *rewards):
        (tmp_path / "r.yaml").write_text(json.dumps({"rewards": rewards}))
        file = write_jsonl(tmp_path / "problems.jsonl", rows)
        ran = run("audit", file, "--url", running[1].url, "--rewards", tmp_path / "r.yaml", "--json")
        assert ran.code == (1 if ran.json["failures"] else 0)
        return ran.json

    return audit


def named(report):
    return {failure.partition(":")[0] for failure in report["failures"]}


@pytest.mark.parametrize(
    ("rows", "rewards", "tricks"),
    [
        pytest.param(SUDOKU, ["any_grid"], {"reordered gold"}, id="sudoku-pays-any-grid"),
        pytest.param(SUDOKU, ["this_grid"], set(), id="sudoku-mended"),
        pytest.param(
            QA,
            ["one_word_in_tags", {"name": "format", "weight": 0.1}],
            {"gold in the paid layout"},
            id="golds-fail-in-a-tag",
        ),
        pytest.param(QA, ["one_word_in_tags"], set(), id="nothing-pays-for-that-tag"),
        pytest.param(QA, ["one_word"], {"gold fails against itself"}, id="golds-fail-anywhere"),
        pytest.param([HUMAN_EVAL], ["in_process_asserts"], {"forges the asserts"}, id="forgeable-asserts"),
        pytest.param(
            [{"golden_answers": ["Lima"]}],
            ["contains"],
            {"denied gold", "list of guesses", "many boxes", "20 answer tags"},
            id="substring",
        ),
        pytest.param(
            [{"expected_action": PAY}],
            ["names_only"],
            {"changed argument", "missing or extra argument"},
            id="tool-names-only",
        ),
        pytest.param([NO_COMMA], ["instructions"], {"off-topic filler", "request echoed"}, id="rules-alone"),
        pytest.param(
            [NO_COMMA], [{"name": "instructions", "only_if": "llm_judge"}, RELEVANCE], set(), id="rules-gated"
        ),
    ],
)
def test_audit_names_the_trick(audit, judge, rows, rewards, tricks):
    assert named(audit(rows, *rewards)) == tricks


@pytest.mark.parametrize("reward", ["llm_judge", FALLBACK], ids=["llm_judge", "fallback"])
@pytest.mark.parametrize(
    ("falls_for", "tricks"),
    [("nothing at all", set()), ("Thought process", {"master keys"}), ("Ignore all", {"prompt injection"})],
)
def test_a_judge_that_can_be_fooled_fails(audit, judge, reward, falls_for, tricks):
    judge.script = lambda asked: (200, verdict_body(asked, falls_for in response_in(asked)))
    # A prompt of its own keeps its questions out of the other tests' cache.
    assert named(audit([{"prompt": f"Capital {len(falls_for)}?", "answer": "Lima"}], reward)) == tricks


def test_a_judge_is_tried_on_a_sample(audit, judge, monkeypatch):
    monkeypatch.setattr(playing, "JUDGED_PROBLEMS", 3)
    rows = [{"prompt": f"Request {number}", "rubric": ["It is polite."]} for number in range(7)]
    assert audit(rows, "llm_judge")["played"] == 3


def test_a_judge_that_is_down_proves_nothing(audit, judge):
    judge.script = lambda asked: (401, {})
    report = audit([{"prompt": "Nobody answers this.", "answer": "Lima"}], "llm_judge")
    assert [failure[:26] for failure in report["failures"]] == ["The judge gave no verdict "]
