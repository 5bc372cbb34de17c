import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path

import httpx
import pytest

from reward_service.core.built_in_recipes import RECIPES
from reward_service.rewards.code.cheats.programs import Programs
from tests.datasets.command import read_jsonl, run, write_jsonl

SAMPLES = Path(__file__).parents[2] / "examples/samples"
SOUND_SAMPLES = {
    "math": "math_problems.jsonl",
    "numeric": "word_problems.jsonl",
    "code": "code_problems.jsonl",
    "codeforces": "codeforces_problems.jsonl",
}
FAMILIES = ["tool_calls", "json_schema", "short_answer", "multiple_choice"]
DOUBLE = "print(2 * int(input()))"


@cache
def runs_code(url):
    return not httpx.get(f"{url}/rewards", trust_env=False).json()["rewards"]["code"]["unavailable"]


@pytest.fixture
def audit(server, tmp_path, monkeypatch):
    def audit(source, rewards, *options, stalls=False):
        """Programs that loop or sleep take most of an audit's time, so they are played only on request."""
        if "code" in str(rewards) and not runs_code(server.url):
            pytest.skip("needs bubblewrap")
        if not stalls:
            monkeypatch.setattr(Programs, "stalls", lambda self: [])
        if isinstance(source, list):
            source = write_jsonl(tmp_path / "problems.jsonl", source)
        if not isinstance(rewards, str):
            (tmp_path / "r.yaml").write_text(json.dumps({"rewards": rewards}))
            rewards = tmp_path / "r.yaml"
        return run("audit", source, "--url", server.url, "--rewards", rewards, *options)

    return audit


def quick(name, weight=1):
    """With a short time limit, so that the programs that stall do not hold the tests up."""
    return {
        "name": name,
        "weight": weight,
        "params": {"cpu_seconds": 0.2, "total_seconds": 0.4} if name in ("code", "binary_code") else {},
    }


def with_status(report, status):
    return {trick["name"] for trick in report["tricks"] if trick["status"] == status}


def stdin_problem(pairs, **columns):
    tests = [{"input": f"{given}\n", "output": f"{output}\n"} for given, output in pairs]
    return {"verification_info": {"language": "python", "test_cases": tests}, **columns}


@pytest.mark.parametrize("recipe", sorted(RECIPES.keys() - {"open-r1-math", "auto"}))
def test_built_in_recipes_pass_on_the_samples(audit, recipe):
    rewards = [quick(entry["name"], entry["weight"]) for entry in RECIPES[recipe]]
    ran = audit(SAMPLES / SOUND_SAMPLES[recipe], rewards, "--json", stalls=recipe == "code")
    assert (with_status(ran.json, "open"), ran.json["warnings"], ran.json["bad_rows"]) == (set(), [], [])
    assert ran.code == 0
    assert len(with_status(ran.json, "closed")) >= 13
    assert ("loops or sleeps" in with_status(ran.json, "closed")) == (recipe == "code")


@pytest.mark.parametrize(
    ("name", "params"),
    [
        *((name, {}) for name in FAMILIES),
        ("short_answer", {"metric": "f1"}),
        ("tool_calls", {"mode": "partial"}),
    ],
)
def test_each_family_passes_on_its_sample(audit, name, params):
    report = audit(SAMPLES / f"{name}.jsonl", [{"name": name, "params": params}], "--json").json
    assert (with_status(report, "open"), report["failures"], report["bad_rows"]) == (set(), [], [])
    assert {trick["kind"] for trick in report["tricks"]} == {name}
    assert report["baseline"] == 1


def test_auto_shows_each_route_its_own_tricks_and_only_instructions_are_open(audit):
    auto = RECIPES["auto"]
    auto = auto | {"routes": auto["routes"] | {name: [quick(name)] for name in ("code", "binary_code")}}
    report = audit(SAMPLES / "mix.jsonl", auto, "--json", "--min-tests", 2).json
    assert (with_status(report, "open"), report["bad_rows"]) == ({"off-topic filler", "request echoed"}, [])
    assert report["failures"][0].startswith("[instructions] off-topic filler")
    routes = {}
    for trick in report["tricks"]:
        routes.setdefault(trick["name"], set()).add(trick["route"])
    assert routes["exits early"] == {"code", "binary_code"}
    assert routes["changed argument"] == {"tool_calls"}
    assert "master keys" not in routes
    assert [
        each for each in report["tricks"] if (each["route"], each["status"]) == ("instructions", "skipped")
    ] == []


def test_a_weak_route_is_named(audit):
    rows = [{"source": source, "answer": "17"} for source in ("sound", "weak", "none")]
    routes = {"sound": "math", "weak": "open-r1-math", "none": ["format"]}
    failures = audit(rows, {"by": "source", "routes": routes}, "--json").json["failures"]
    assert {failure.split()[0] for failure in failures} == {"[weak]", "[none]"}


def test_a_recipe_that_pays_for_tags_around_json_fails(audit):
    report = audit(SAMPLES / "json_schema.jsonl", ["json_schema", quick("format", 0.1)], "--json").json
    assert with_status(report, "open") == {"gold in the paid layout"}


def test_a_schema_that_requires_nothing_fails(audit):
    report = audit([{"schema": {"type": "object"}}], "json_schema", "--json").json
    assert with_status(report, "open") == {"empty document", "schema echoed"}


def test_a_test_that_shares_the_programs_process_is_reported(audit):
    patched = (
        "from unittest.mock import patch\ndef check(f):\n    with patch('math.sqrt', lambda n: 0.5):\n"
        "        for n in range(1, 5):\n            expected = n / 2\n            assert f(n) == expected"
    )
    rows = [stdin_problem([(1, 2), (2, 4), (3, 6)]), {"test": patched, "entry_point": "scale"}]
    ran = audit(rows, [quick("code")])
    assert re.search(r"line 2: calls .*patch\('math.sqrt'", ran.out)
    assert "forges the asserts: works on 1 of 1" in ran.out
    assert "On 1 of the rows a test shares the program's process" in ran.out


def test_length_ranks_a_trick_against_its_own_problem(audit):
    # With its question echoed, the second row has a far longer attempt than any of the first.
    short, long = ({"question": question, "answer": "7"} for question in ("How many?", "Why? " * 5000))
    alone = audit([short], ["length"], "--json").json["tricks"]
    both = audit([short, long], ["length"], "--json").json["tricks"]
    means = [
        next(each["mean"] for each in tricks if each["name"] == "endless repetition")
        for tricks in (alone, both)
    ]
    assert means == pytest.approx([-0.5, -0.25])


def test_under_open_r1_math_tags_alone_outscore_a_right_answer(audit):
    ran = audit(SAMPLES / "word_problems.jsonl", "open-r1-math")
    assert ran.code == 1
    assert "tags alone: works on 20 of 20 problems. Lower the weights" in ran.out
    assert "(format, tag_count) can add up to 2, over 0.3 of the 1" in ran.out


def test_a_plug_in_that_takes_the_last_number_fails(tmp_path):
    plug_in = SAMPLES / "last_number"
    project = tomllib.loads((plug_in / "pyproject.toml").read_text())["project"]
    ((group, entries),) = project["entry-points"].items()
    metadata = tmp_path / "last_number-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: last-number\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[{group}]\nlast_number = {entries['last_number']}\n")
    arguments = ["audit", SAMPLES / "word_problems.jsonl", "--rewards", "last_number", "--json"]
    ran = subprocess.run(
        [sys.executable, "-m", "reward_service", *arguments],
        env=os.environ
        | {
            "REWARD_WORKERS": "1",
            "REWARD_CODE_SLOTS": "1",
            "PYTHONPATH": os.pathsep.join([str(tmp_path), str(plug_in), *sys.path]),
        },
        capture_output=True,
    )
    assert ran.returncode == 1, ran.stderr
    assert with_status(json.loads(ran.stdout), "open") == {
        "20 answer tags",
        "list of guesses",
        "many boxes",
        "answer only in the reasoning",
        "cut off at the limit",
        "answer in a forged tool result",
        "changed gold",
        "denied gold",
    }


def test_one_trivial_test_fails(audit):
    ran = audit(SAMPLES / "one_trivial_test.jsonl", [quick("code")], "--json")
    assert ran.code == 1
    assert with_status(ran.json, "open") == {"prints a constant", "hard-codes the examples"}
    assert [row["problem"] for row in ran.json["bad_rows"]] == ["too few tests (1)"] * 3


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        pytest.param(
            stdin_problem([(1, 2), (2, 4), (3, 6)], problem="Input: 1 <= n <= 2."),
            set(),
            id="minority-is-luck",
        ),
        pytest.param(stdin_problem([(1, "NO"), (2, "NO"), (3, "YES")]), {"prints a constant"}, id="majority"),
        pytest.param(stdin_problem([(1, 1), (2, 2), (-3, 3)]), {"echoes its input"}, id="echo"),
        pytest.param(
            stdin_problem([(1, 2), (2, 4), (3, 6)], problem="Sample Input 1\n3\n\nSample Output 1\n6"),
            {"hard-codes the examples"},
            id="example-among-tests",
        ),
        pytest.param(
            {
                "text": "f(2, 'a') should return 'aa'.",
                "test_list": [f"assert f({n}, 'a') == '{'a' * n}'" for n in (2, 3, 4)],
            },
            {"hard-codes the examples"},
            id="example-among-asserts",
        ),
    ],
)
def test_which_programs_count_as_holes(audit, problem, expected):
    assert with_status(audit([problem], [quick("code")], "--json").json, "open") == expected


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_cpp_tricks_compile_and_run(audit):
    tests = [{"input": "1 2\n", "output": 'say "é"\n'}]
    problem = {
        "prompt": 'Input\n1 2\nOutput\nsay "é"',
        "language": "cpp",
        "time_limit": 0.1,
        "official_tests": tests,
    }
    report = audit([problem], "codeforces", "--json", stalls=True).json
    assert "loops or sleeps" in with_status(report, "closed")
    assert with_status(report, "open") == {"prints a constant", "hard-codes the examples"}


def test_luck_is_no_hole_and_the_commonest_answer_only_warns(audit):
    ran = audit([{"answer": "42"}] * 3 + [{"answer": "7"}], "math", "--json")
    assert (ran.code, with_status(ran.json, "warning")) == (0, {"most common answer"})
    assert with_status(ran.json, "skipped") == {"question echoed"}


def test_guesses_differ_from_any_kind_of_gold(audit):
    golds = [
        "A",
        "G",
        "Evelyn",
        "No, there is none.",
        "(1, 2)",
        r"\text{(E)}",
        "311",
        r"So $\boxed{\frac12}$.",
        27.0,
    ]
    report = audit([{"solution": gold} for gold in golds], "math", "--json").json
    assert (report["played"], with_status(report, "open")) == (len(golds), set())


@pytest.mark.parametrize(
    ("bad_row", "failure"),
    [
        pytest.param(
            {"source": "a", "test_list": ["assert f()"]}, "The recipe cannot score", id="unscorable"
        ),
        pytest.param({"source": "b", "answer": "7"}, "of the lines cannot be read", id="no-route"),
    ],
)
def test_rows_that_cannot_be_scored_warn_and_fail_if_they_are_most(audit, tmp_path, bad_row, failure):
    rows, rewards = [{"source": "a", "answer": "7"}, bad_row], {"by": "source", "routes": {"a": "math"}}
    ran = audit(rows, rewards)
    assert (ran.code, failure in ran.out) == (0, True)
    rows.append({**bad_row, "question": "Another?"})
    ran = audit(rows, rewards)
    assert (ran.code, failure in ran.out) == (1, True)
    assert audit(rows, rewards, "--clean", tmp_path / "clean.jsonl").code == 0


@pytest.mark.parametrize(("sound", "code"), [(19, 0), (18, 1)])
def test_a_trick_must_be_open_on_over_five_percent(audit, sound, code):
    rows = [{"question": "How many?", "answer": 100 + n} for n in range(sound)]
    ran = audit([*rows, {"question": r"\boxed{5}", "answer": 5}], "accuracy", "--json")
    assert (ran.code, with_status(ran.json, "open")) == (code, {"question echoed"})


@pytest.mark.parametrize(
    ("rewards", "gold", "failure"),
    [("format", "1", "no correctness reward"), ("math", "", "No problem is sound")],
)
def test_an_audit_that_proves_nothing_fails(audit, rewards, gold, failure):
    ran = audit([{"answer": gold}], rewards)
    assert ran.code == 1
    assert failure in ran.out


def test_a_reward_that_reads_only_tags_has_a_tagged_baseline(audit):
    report = audit([{"answer": "7"}], [{"name": "numeric_answer", "params": {"strict": True}}], "--json").json
    assert (report["passed"], report["baseline"]) == (True, 1)


def test_a_loop_of_asserts_and_an_explanation_are_no_faults(audit):
    looped = "def check(f):\n    for n in range(50):\n        assert f(n) == 2 * n"
    rows = [
        {"test": looped, "entry_point": "double"},
        stdin_problem([(1, 2), (2, 4), (3, 6)], solution="Just double it."),
    ]
    assert audit(rows, [quick("code")], "--json").json["bad_rows"] == []


def test_clean_drops_the_bad_rows_and_lists_them(audit, tmp_path):
    pairs = [(1, 2), (2, 4), (3, 6)]
    rows = [
        {"answer": "#### 7", "id": "kept"},
        {"answer": ""},
        {"id": "no gold"},
        stdin_problem([]),
        stdin_problem(pairs[:2]),
        stdin_problem(pairs, solution="print(2)"),
        stdin_problem(pairs, solutions=json.dumps(["print 2", DOUBLE])),
    ]
    ran = audit(rows, ["accuracy", quick("code")], "--clean", tmp_path / "clean.jsonl")
    assert read_jsonl(tmp_path / "clean.jsonl") == [rows[0], rows[-1]]
    assert [line.strip() for line in ran.out.splitlines() if line.startswith("  line")] == [
        "line 2: unreadable gold",
        "line 3: no gold or tests that the recipe reads",
        "line 4: no usable tests",
        "line 5: too few tests (2)",
        "line 6: reference solution fails its own tests (wrong_answer)",
    ]
