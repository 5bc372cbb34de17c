import csv
import datetime
import io
import math
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reward_service.datasets.tables import escape_cell, read_table
from reward_service.datasets.writers import write_records
from tests.datasets.command import run, write_jsonl

ODD_ROWS = [
    {
        "answer": r"-\frac12",
        "completion": "\ud800\0 so \\boxed{-0.5}",
        "id": 10**30,
        "loss": math.nan,
        "meta": {},
    },
    {"answer": 25, "completion": "=1+1", "id": 2, "late": ["é"], "total": "mine"},
]


def test_every_input_column_is_kept(score):
    rows, _ = score(ODD_ROWS)
    assert math.isnan(rows[0].pop("loss"))
    assert rows[0].items() >= {name: value for name, value in ODD_ROWS[0].items() if name != "loss"}.items()
    assert rows[1] == ODD_ROWS[1] | {
        "new_total": 0,
        "new_scores": {"accuracy": 0},
        "new_reasons": {"accuracy": "wrong_answer"},
    }


def test_an_integer_past_pythons_limit_is_kept(server, tmp_path):
    (tmp_path / "a.jsonl").write_text(f'{{"answer": 1, "completion": "1", "seed": {"9" * 5000}}}')
    run("score", tmp_path / "a.jsonl", "--url", server.url, "--out", tmp_path / "b.jsonl")
    assert f'"seed": {"9" * 5000},' in (tmp_path / "b.jsonl").read_text()


@pytest.mark.parametrize("name", ["o.jsonl.gz", "o.json", "o.csv", "o.tsv.gz", "o.parquet"])
def test_each_output_scores_the_same_again(score, server, tmp_path, name):
    source = write_jsonl(tmp_path / "a.jsonl", ODD_ROWS)
    assert run("score", source, "--url", server.url, "--out", tmp_path / name).code == 0
    rows, _ = score(None, name=name)
    assert [row["new_new_total"] for row in rows] == [1, 0]
    assert str(rows[0]["id"]) == str(10**30)


def test_parquet_keeps_its_types(server, tmp_path):
    columns = {
        "reward_model": [{"ground_truth": "025"}],
        "generations": [["25", "3"]],
        "step": pa.array([1], pa.int8()),
        "at": [datetime.datetime(2025, 1, 1)],
        "precisely_at": pa.array([1_700_000_000_123_456_789], pa.timestamp("ns")),
        "in_a_zone": pa.array([1_700_000_000_123_456_789], pa.timestamp("ns", "Asia/Tokyo")),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    run("score", tmp_path / "a.parquet", "--url", server.url, "--out", tmp_path / "b.parquet")
    written = pq.read_table(tmp_path / "b.parquet")
    assert written.select(list(columns)).equals(pq.read_table(tmp_path / "a.parquet"))
    assert written["total"].to_pylist() == [[1, 0]]


def test_a_spreadsheet_gets_no_formula(server, tmp_path):
    rows = [
        {"=head": "@x", "answer": "-5", "completion": completion}
        for completion in ("=1+1", "+A1", "-2+3", " =1", "\t1")
    ]
    run("score", write_jsonl(tmp_path / "a.jsonl", rows), "--url", server.url, "--out", tmp_path / "b.csv")
    header, *cells = csv.reader(io.StringIO((tmp_path / "b.csv").read_text()))
    assert header[:5] == ["'=head", "answer", "completion", "total", "scores.accuracy"]
    assert [row[:3] for row in cells] == [["'@x", "-5", f"'{row['completion']}"] for row in rows]


@given(st.text("'=+-@ \t\r\n\",1a"))
def test_a_cell_reads_back_as_it_was(text):
    table = io.StringIO(newline="")
    csv.writer(table).writerows([["answer", "completion"], ["1", escape_cell(text)]])
    table.seek(0)
    assert [record.columns["completion"] for record in read_table(table, {"answer", "completion"})] == [text]


@pytest.mark.parametrize("name", ["o.jsonl", "o.csv.gz"])
def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path, name):
    def records():
        yield {"a": 1}
        raise KeyboardInterrupt

    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_records(tmp_path / name, records, ["a"], [tmp_path / "in.jsonl"])
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.jsonl", "this is the input"), ("no/b.csv", "no folder"), ("b.xlsx", "must end in")],
)
def test_a_bad_target_is_refused_at_once(tmp_path, name, message):
    ran = run("score", write_jsonl(tmp_path / "a.jsonl", ODD_ROWS), "--out", tmp_path / name)
    assert ran.code == 2
    assert message in ran.err


def test_details_keep_what_was_extracted(score):
    rows, _ = score([{"answer": "1", "completion": r"So \boxed{7}."}], "--details")
    assert rows[0]["details"]["accuracy"]["answer"] == "7"


KILLED_WRITER = """
import os, pathlib, sys
from reward_service.datasets.writers import replacing
with replacing(pathlib.Path(sys.argv[1])) as stream:
    stream.write(b"half")
    os.kill(os.getpid(), 9)
"""


def test_kill_9_leaves_no_file(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, tmp_path / "o.jsonl"]).returncode == -9
    assert list(tmp_path.iterdir()) == []


def test_without_nameless_files_the_next_run_removes_what_a_kill_left(tmp_path, monkeypatch):
    subprocess.run(
        [sys.executable, "-c", f"import os; del os.O_TMPFILE{KILLED_WRITER}", tmp_path / "o.jsonl"]
    )
    assert len(list(tmp_path.iterdir())) == 1
    monkeypatch.delattr("os.O_TMPFILE")
    write_records(tmp_path / "o.jsonl", lambda: [{"a": 1}], ["a"], [])
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"o.jsonl": '{"a": 1}\n'}
