import gzip
import io
import json
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reward_service.datasets import json_records, json_window
from reward_service.datasets.records import Record

RIGHT, WRONG = r"\boxed{25}", r"\boxed{3}"
ROWS = [{"prompt": "p", "answer": "025", "completion": completion} for completion in (RIGHT, WRONG)]
JSONL = "".join(f"{json.dumps(row)}\n" for row in ROWS)
CSV = f"prompt,answer,completion\np,025,{RIGHT}\np,025,{WRONG}\n"


def chat(text):
    return [{"role": "assistant", "content": text}]


def totals(rows):
    return [
        total
        for row in rows
        for total in (row["total"] if isinstance(row["total"], list) else [row["total"]])
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        pytest.param("a.jsonl", JSONL, id="jsonl"),
        pytest.param("a.jsonl", "\ufeff\n" + JSONL.replace("\n", "\r\n\r\n"), id="jsonl-from-windows"),
        pytest.param("a.jsonl.gz", gzip.compress(JSONL.encode(), mtime=0), id="gzip"),
        pytest.param("a.json", json.dumps(ROWS), id="json-on-one-line"),
        pytest.param("a.JSON", json.dumps(ROWS, indent=2), id="json-indented"),
        pytest.param("a.jsonl", json.dumps(ROWS, indent=2), id="json-named-jsonl"),
        pytest.param("a.json", JSONL, id="jsonl-named-json"),
        pytest.param(
            "a.json", json.dumps({"groups": [{"answer": 25, "completions": [RIGHT, WRONG]}]}), id="body"
        ),
        pytest.param("a.csv", CSV, id="csv"),
        pytest.param("a.csv.gz", gzip.compress(CSV.encode(), mtime=0), id="csv-gzip"),
        pytest.param("a.csv", "\ufeffsep=;\r\n" + CSV.replace(",", ";").replace("\n", "\r\n"), id="excel"),
        pytest.param("a.tsv", CSV.replace(",", "\t"), id="tsv"),
        pytest.param("a.csv", CSV.replace(",", ", "), id="space-after-separator"),
        pytest.param("a.csv", f"Run 7, answer key\n\n{CSV},,\n\n", id="title-and-empty-rows"),
        pytest.param(
            "a.csv", CSV.replace("prompt,answer,completion", "PROMPT, Answer ,Completion"), id="case"
        ),
        pytest.param("a.csv", CSV.replace("p,", "p" * 300_000 + ","), id="long-cells"),
        pytest.param(
            "a.csv", 'answer,completions\n"1,200","[""#### 1200"", ""#### 1""]"\n', id="json-in-cell"
        ),
        pytest.param("a.csv", "answer,generations\n25,\"['#### 25', '#### 1']\"\n", id="pandas-list"),
        pytest.param("a.csv", "answer,generations\n25,\"['#### 25'\n '#### 1']\"\n", id="numpy-list"),
        pytest.param(
            "a.csv", 'answer,output\n"[1, 2]","[1, 2]"\n"[1, 2]","(1, 2)"\n', id="interval-stays-text"
        ),
        pytest.param(
            "a.csv",
            "reward_model,output\n{'ground_truth': '25'},25\n{'ground_truth': '25'},3\n",
            id="nested-gold-in-cell",
        ),
    ],
)
def test_every_format_gives_the_same_scores(score, name, content):
    rows, ran = score(content, name=name)
    assert (ran.code, ran.err) == (0, "")
    assert totals(rows) == [1, 0]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        pytest.param([{"solution": "25", "completions": [RIGHT, {"text": WRONG}]}], [], id="groups"),
        pytest.param(
            [{"prompt": chat("q"), "answer": 25, "completion": chat(r)} for r in (RIGHT, WRONG)],
            [],
            id="chat",
        ),
        pytest.param(
            [{"input": "q", "output": r, "gts": "25", "step": 1} for r in (RIGHT, WRONG)], [], id="verl"
        ),
        pytest.param(
            [{"problem": "q", "answer": "25", "solution": "No.", "generations": [RIGHT, WRONG]}],
            [],
            id="open-r1",
        ),
        pytest.param(
            [
                {"messages": [{"role": "user", "content": "q"}], "ground_truth": "25", "output": r}
                for r in (RIGHT, WRONG)
            ],
            [],
            id="open-instruct",
        ),
        pytest.param([{"question": "q", "answer": 25, "response": r} for r in (25, 3)], [], id="numbers"),
        pytest.param(
            [{"q": "q", "answer": "3", "meta": {"label": "25"}, "said": r} for r in (RIGHT, WRONG)],
            ["--completion-column", "said", "--gold-column", "meta.label", "--prompt-column", "q"],
            id="named-columns",
        ),
    ],
)
def test_every_layout_makes_one_group(score, rows, options):
    scored, ran = score(rows, *options)
    assert totals(scored) == [1, 0]
    assert "2 completions in 1 group" in ran.out


@pytest.mark.parametrize(
    "columns",
    [
        {"completion": "x", "tokens": 90, "truncated": True},
        {"completion": "x", "Completion Tokens": "90", "finish_reason": "length"},
        {"completion": "x", "completion_ids": [7] * 90, "truncated": "TRUE"},
        {"completions": [{"text": "x", "tokens": 90, "truncated": True}]},
        {"generations": ["x"], "num_tokens": [90.0], "finish_reasons": ["length"]},
    ],
)
def test_tokens_and_truncation_are_carried(score, tmp_path, columns):
    config = tmp_path / "c.yaml"
    config.write_text(
        "reward_funcs: [soft_overlong_punishment, truncation_penalty]\n"
        "max_completion_len: 100\nsoft_punish_cache: 40\n"
    )
    assert totals(score([columns], rewards=config)[0]) == [-0.75 - 0.5]


@pytest.mark.parametrize("spelled", ["14,336", "14.336", "14\u00a0336", "14336.0"])
def test_a_token_count_may_have_a_thousands_separator(score, spelled):
    rows, _ = score(f"completion;tokens\nx;{spelled}\n", name="a.csv", rewards="soft_overlong_punishment")
    assert totals(rows) == [-0.5]


def test_prefill_is_carried(score):
    completion = "x\n</think>\n<answer>\n1\n</answer>"
    rows, _ = score(
        [{"completion": completion, "prefill": "<think>\n"}, {"completion": completion}], rewards="format"
    )
    assert totals(rows) == [1, 0]


@pytest.mark.parametrize("opener", ["<think>\n", "[THINK]"])
def test_reasoning_that_a_dumps_prompt_opens_is_not_paid_unless_it_ends(score, opener):
    rows, _ = score([{"input": f"user\nq\nassistant\n{opener}", "output": RIGHT, "gts": "25"}])
    assert rows[0]["reasons"] == {"accuracy": "unfinished_reasoning"}


GOOD = json.dumps(ROWS[0])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", f'{GOOD}\n{{"prompt": "cut\n{GOOD}\n', "line 2: not valid JSON"),
        ("a.jsonl", f"{GOOD}\n\n7\n{GOOD}\n", "line 3: not a JSON object"),
        ("a.jsonl", f'{GOOD}\n{{"answer": 1}}\n{GOOD}\n', "line 2: no column of completions"),
        ("a.jsonl", f'{GOOD}\n{{"completion": null}}\n{GOOD}\n', 'line 2: "completion" holds null'),
        ("a.jsonl", f'{GOOD}\n{{"completions": [{{"txt": 1}}]}}\n{GOOD}\n', "line 2: completions.text"),
        ("a.jsonl", f"{GOOD}\n{'[' * 100_000}\n{GOOD}\n", "line 2: not valid JSON"),
        (
            "a.jsonl",
            f'{GOOD}\n{{"completion": "{"x" * (5 << 20)}"}}\n{GOOD}\n',
            "line 2: a completion is over the limit",
        ),
        ("a.jsonl", f'{GOOD}\n{{"completion": "é"}}\n{GOOD}\n'.encode("latin-1"), "line 2: not UTF-8"),
        ("a.json", f'{GOOD}\n{{"prompt": "cut\n{GOOD}\n', "line 2: not valid JSON"),
        ("a.json", f"[{GOOD}, {GOOD}, 7]", "line 1: record 3: not a JSON object"),
        (
            "a.csv",
            "answer;completion\n25;25\n1.200;1.2\n1.25;1.25\n",
            'line 3: the gold "1.200" may mean 1200',
        ),
        ("a.csv", "answer;completion\n25;25\n10 000,25;1\n1 200;1200\n", 'Write "10000.25"'),
        ("a.csv", "answer,completion\n25,25\n#NAME?,x\n25,25\n", "line 3: the gold is #NAME?"),
        ("a.csv", "gts;output\n25;25\n1.200,5;1.2\n0.125;1/8\n", "may mean 1200.5"),
        ("a.csv", "answer;completion\n25;25\n2,5;2.5\n1,200;1200\n", "line 3: the gold may be a decimal"),
        ("a.csv", f'answer,completion\n25,"a\n{RIGHT}"\n25,a,b\n25,{RIGHT}\n', "line 4: 3 cells"),
        ("a.csv", f'answer,completion\n25,{RIGHT}\n25,"never closed\n25,{RIGHT}\n', "line 3: not valid CSV"),
        (
            "a.csv",
            "answer,completions\n25,['25']\n25,['2' ... '5']\n25,['25']\n",
            'line 3: "completions" is not a JSON',
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_line_is_named_and_costs_no_other(score, name, content, message):
    rows, ran = score(content, name=name)
    assert message in ran.err
    assert totals(rows) == [1, 1]
    assert "1 bad line skipped" in ran.out


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("absent.jsonl", None, "no such file"),
        ("a.jsonl", "", "has no rows"),
        ("a.jsonl", '{"answer": 1, "said": "1"}', "--completion-column"),
        (
            "a.jsonl",
            '{"label": 1, "completion": "1"}',
            "It has label, completion. Name yours with --gold-column",
        ),
        ("a.jsonl", JSONL.encode("utf-16"), "not UTF-8"),
        ("a.csv", CSV.encode("utf-16"), "not UTF-8"),
        ("a.csv", "1,2\n3,4\n", "no header"),
        ("a.json", f'[{GOOD}, {{"a": oops}}, {GOOD}]', "line 1: not valid JSON"),
        ("a.json", f'{{"groups": [\n{GOOD},\n{GOOD}], "prefill": "<', "line 3: not valid JSON"),
        ("a.jsonl.gz", gzip.compress(JSONL.encode(), mtime=0)[:-9], "ended before"),
        ("a.json", '{"completion": ["2", "4"], "answer": ["2", "4"]}', "whole columns"),
        ("a.json", '{"completion": {"0": "2"}, "answer": {"0": "2"}}', "whole columns"),
        ("a.xlsx", "PK", ".xlsx is not read"),
        ("a.parquet", "text", "cannot be read as Parquet"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_unusable_file_is_refused_by_cause(score, name, content, message):
    rows, ran = score(content, name=name)
    assert (rows, ran.code) == (None, 2)
    assert message in ran.err


# What ends a token, or has an escape, or takes several code units.
TEXT = st.text(st.sampled_from('a1 ,:"\\\n{}[]é😀'), max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=40)
@given(
    st.lists(st.dictionaries(TEXT, VALUES, max_size=3), max_size=4),
    st.integers(1, 40),
    st.sampled_from([None, 0, 2]),
)
def test_a_json_array_reads_the_same_wherever_its_chunks_are_cut(rows, chunk, indent):
    with patch.object(json_window, "_CHUNK_CHARS", chunk):
        records = list(json_records.read_json(io.StringIO(json.dumps(rows, indent=indent))))
    assert all(isinstance(record, Record) for record in records)
    assert [record.columns for record in records] == rows


@settings(max_examples=40)
@given(
    st.lists(st.dictionaries(TEXT, VALUES, max_size=3), max_size=4),
    st.permutations(["groups", "prefill", "rewards"]),
    st.integers(1, 40),
    st.sampled_from([None, 0, 2]),
)
def test_request_bodies_give_their_groups_the_prefill_wherever_it_stands(groups, order, chunk, indent):
    fields = {"groups": groups, "prefill": "<think>", "rewards": [{"name": "accuracy"}]}
    body = json.dumps({name: fields[name] for name in order}, indent=indent)
    with patch.object(json_window, "_CHUNK_CHARS", chunk):
        records = list(json_records.read_json(io.StringIO(f"{body}\n{body}")))
    found = [record.columns for record in records if isinstance(record, Record)]
    assert found == [{"prefill": "<think>", **group} for group in groups * 2]
