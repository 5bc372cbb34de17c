import json

import pytest

from reward_service.rewards.code.contests.ioi_rows import read_subtask
from reward_service.sandbox.selection import close_sandboxes
from tests.rewards.code.support import fenced, judged, needs_compiler, scores
from tests.rewards.scoring import score_row

pytestmark = needs_compiler

HEADER = "int twice(int n);"
GRADER = """#include <cstdio>
#include "twice.h"
int main() { int n; scanf("%d", &n); printf("%d  ok\\n", twice(n)); }"""
# Half an answer earns a third of a point.
CHECKER = """#include <cstdio>
#include <cstdlib>
int read(char* path) { int n; if (fscanf(fopen(path, "r"), "%d", &n) != 1 || n < 0) abort(); return n; }
int main(int, char** argv) {
    int expected = read(argv[2]), got = read(argv[3]);
    puts(got == expected ? "1" : 2 * got == expected ? "0.33333" : "0");
}"""
MANAGER = """#include <csignal>
#include <cstdio>
int main(int argc, char** argv) {
    signal(SIGPIPE, SIG_IGN);
    int n, value;
    scanf("%d", &n);
    value = n;
    for (int i = 1; i + 1 < argc; i += 2, n *= 2) {
        FILE *to = fopen(argv[i + 1], "w"), *from = fopen(argv[i], "r");
        fprintf(to, "%d\\n", value);
        fflush(to);
        if (fscanf(from, "%d", &value) != 1) value = -1;
    }
    puts(value == n ? "1.0" : "0.0");
}"""
STUB = """#include <cstdio>
#include "twice.h"
int main(int argc, char** argv) {
    FILE *in = argc > 2 ? fopen(argv[1], "r") : stdin, *out = argc > 2 ? fopen(argv[2], "w") : stdout;
    int n;
    fscanf(in, "%d", &n);
    fprintf(out, "%d\\n", twice(n));
}"""
RIGHT = "int twice(int n) { return max(n, 2 * n); }"


def subtask(files=(), config=(), **columns):
    settings = {"task_type": "Batch", "code": "twice", **dict(config)}
    files = {
        ".gitignore": "*.o",
        "graders/twice.cpp": RIGHT,
        "graders/twice.h": HEADER,
        "graders/grader.cpp": GRADER,
        **dict(files),
    }
    return {
        "id": "twice", "year": 2024, "score": 20, "score_precision": 2, "time_limit": 1,
        "memory_limit": 1 << 28, "test_names": ["a", "b"],
        "test_cases": [["1\n", "2 ok\n"], ["4\n", "8 ok\n"]],
        "grader_files": [*files.items(), ["graders/grader_config.json", json.dumps(settings)]],
        **columns,
    }  # fmt: skip


def ioi(server, row, *programs):
    return scores(server, row, *programs, label="cpp", reward="ioi_code")


def test_batch(server):
    replies = [
        fenced(code, "cpp") for code in (RIGHT, "int twice(int n) { return 2; }", '#include "twice.cpp"')
    ]
    expected = [(1, "correct"), (0, "wrong_answer"), (0, "compile_error"), (0, "no_code")]
    assert judged(server, subtask(), *replies, "", reward="ioi_code") == expected


def test_a_task_that_also_takes_outputs_is_read_as_batch():
    assert read_subtask(subtask(config={"task_type": "BatchAndOutput"})) == read_subtask(subtask())


def test_the_added_lines_break_no_solution(server):
    row = subtask({"graders/twice.h": "struct Unguarded {};" + HEADER})
    takes_names = "int size, y1; int twice(int n) { size = y1 = n; return size + y1; }"
    own_header = '#include"twice.h"\nint twice(int n) { return 2 * n; }'
    assert ioi(server, row, takes_names, own_header, RIGHT + RIGHT) == [1, 1, 0]


def test_graders_and_checkers_written_for_an_older_compiler(server):
    dated = "#include <algorithm>\nint most = std::numeric_limits<int>::max();\n"
    row = subtask({"graders/grader.cpp": dated + GRADER, "checker/checker.cpp": dated + CHECKER})
    replies = fenced(RIGHT, "cpp"), ""
    assert judged(server, row, *replies, reward="ioi_code") == [(1, "correct"), (0, "no_code")]


def test_the_lowest_score_of_a_checker_counts(server):
    row = subtask(
        {"checker/checker.cpp": CHECKER}, test_cases={"b": ["4", "8"], "a": ["1", "2"]}, memory_limit=256
    )
    programs = RIGHT, "int twice(int n) { return n == 1 ? 2 : n; }", "int twice(int n) { return -1; }"
    assert ioi(server, row, *programs) == [1, 0.33, 0]


# In the manner of CMS: it reads the grader's secret from both outputs, then judges from the input.
SECRET_CHECKER = """#include <fstream>
#include <iostream>
int quit(int score, const char* why) { std::cout << score; std::cerr << why; return 0; }
int main(int, char** argv) {
    std::ifstream given(argv[1]), expected(argv[2]), got(argv[3]);
    std::string secret, claimed, answer;
    int n;
    given >> n, expected >> secret, got >> claimed;
    if (secret != "s3cret") return quit(0, "judge failure");
    if (claimed != secret) return quit(0, "violation");
    if (!(got >> answer)) return quit(0, "unexpected end of file");
    return answer == std::to_string(2 * n) ? quit(1, "correct") : quit(0, "wrong");
}"""
WITH_SECRET = {
    "checker/checker.cpp": SECRET_CHECKER,
    "graders/grader.cpp": GRADER.replace("%d  ok", "s3cret %d"),
}


def test_an_expected_output_may_be_only_a_hint(server):
    row = subtask(WITH_SECRET, test_cases=[["1", "s3cret\n"], ["4", "s3cret 8"]])
    forger = 'int twice(int n) { puts("s3cret"); exit(0); }'
    assert ioi(server, row, RIGHT, "int twice(int n) { return 8; }", forger) == [1, 0, 0]


def test_a_solution_cannot_read_the_graders_source(server):
    thief = r'asm(".section .rodata\n.incbin \"graders/%s\"\n.text");' + RIGHT
    assert ioi(server, subtask(), thief % "twice.h", thief % "grader.cpp") == [1, 0]


@pytest.mark.parametrize(("processes", "user_io"), [(1, "std_io"), (2, "fifo_io")])
def test_communication(server, processes, user_io):
    prefix = "task_type_parameters_Communication_"
    config = {"task_type": "Communication", f"{prefix}num_processes": processes, f"{prefix}user_io": user_io}
    row = subtask(
        {"graders/manager.cpp": MANAGER, "graders/stub.cpp": STUB}, config, test_cases=[["3", ""]] * 2
    )
    forger = 'int twice(int n) { puts("1.0"); exit(0); }'
    assert ioi(server, row, RIGHT, forger, '#include "manager.cpp"') == [1, 0, 0]


def communication(files=(), config=(), expected=""):
    files = {"graders/manager.cpp": MANAGER, "graders/stub.cpp": STUB, **dict(files)}
    return subtask(files, {"task_type": "Communication", **dict(config)}, test_cases=[["3", expected]] * 2)


@pytest.mark.parametrize(
    "parameters",
    [json.dumps({"task_type_parameters_Communication_num_processes": 2}), [2, "stub", "std_io"]],
    ids=["by-name", "in-order"],
)
def test_parameters_as_a_contests_package_spells_them(parameters):
    assert read_subtask(communication(config={"task_type_params": parameters})).communication.processes == 2


@pytest.mark.parametrize(("stub", "as_args"), [(STUB, True), (GRADER, False)], ids=["arguments", "streams"])
def test_the_stub_tells_how_it_takes_its_pipes(stub, as_args):
    assert read_subtask(communication({"graders/stub.cpp": stub})).communication.pipes_as_args is as_args


def test_without_a_reference_the_managers_score_stands(server):
    row = communication({"checker/checker.cpp": CHECKER})
    assert ioi(server, row, RIGHT, "int twice(int n) { return 0; }") == [1, 0]


def test_a_manager_may_hand_its_checker_a_long_transcript(server):
    ending = 'printf("%d %4000000d", value, 0);'
    files = {
        "graders/manager.cpp": MANAGER.replace('puts(value == n ? "1.0" : "0.0");', ending),
        "checker/checker.cpp": CHECKER,
    }
    row = communication(files, expected="6" + " " * 4_000_000 + "0")
    assert ioi(server, row, RIGHT, "int twice(int n) { return n; }") == [1, 0.33]


NULLS = {
    "empty-expected-output": subtask(test_cases=[["1", ""], ["2", ""]]),
    "tests-are-elsewhere": subtask(test_cases=None),
    "a-test-is-missing": subtask(test_cases={"a": ["1", "2 ok"]}),
    "checker-crashes": subtask({"checker/checker.cpp": "int main() { __builtin_trap(); }"}),
    "reference-is-wrong": subtask(WITH_SECRET, test_cases=[["1", "s3cret 3"]] * 2),
    "reference-is-another-tasks": subtask(WITH_SECRET, test_cases=[["1", "other"]] * 2),
    "checker-does-not-compile": subtask({"checker/checker.cpp": "oops"}),
    "grader-does-not-compile": subtask({"graders/grader.cpp": "oops"}),
    "manager-does-not-compile": subtask({"graders/manager.cpp": "oops"}, {"task_type": "Communication"}),
    "odd-parameters": communication(config={"task_type_params": 7}),
    "other-task-type": subtask(config={"task_type": "OutputOnly"}),
    "path-leaves-the-folder": subtask({"../twice.h": HEADER}),
}


@pytest.mark.parametrize("row", NULLS.values(), ids=NULLS)
def test_a_broken_row_is_null_whatever_the_reply(server, row):
    assert judged(server, row, fenced(RIGHT, "cpp"), "", reward="ioi_code") == [(None, "bad_reference")] * 2


def test_tests_come_from_the_folder(tmp_path, monkeypatch, request):
    pyarrow = pytest.importorskip("pyarrow", reason="needs pyarrow")
    from pyarrow import parquet

    table = {
        "problem_id": ["other", "twice", "twice", "twice"], "test_name": ["a", "a", "b", "other-subtask"],
        "test_input": ["1", "1", "4", "1"], "test_output": ["0", "2 ok", "8 ok", "0"],
    }  # fmt: skip
    (tmp_path / "2024").mkdir()
    parquet.write_table(
        pyarrow.table(table), tmp_path / "2024/train-00000-of-00001.parquet", row_group_size=3
    )
    monkeypatch.setenv("REWARD_TESTS_DIR", str(tmp_path))
    request.addfinalizer(close_sandboxes)
    rows = (subtask(test_cases=None, year=year) for year in (2024, "2024/../2024"))
    assert [score_row("ioi_code", row, fenced(RIGHT, "cpp")).value for row in rows] == [1, None]
