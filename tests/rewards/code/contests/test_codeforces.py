import pytest

from tests.rewards.code.support import fenced, judged, needs_compiler, scores

ROW = {
    "id": "1/A", "language": "python", "time_limit": 1.0, "memory_limit": 128.0, "input_mode": "stdio",
    "official_tests": [{"input": "1\r\n", "output": "2\r\n"}, {"input": "2\r\n", "output": "4\r\n"}],
    "generated_checker": None,
}  # fmt: skip
RIGHT, HALF = "print(2 * int(input()))", "print(2)"
# Accepts any two numbers that add up to the input.
CHECKER = """
import sys
given, expected, submitted = (open(path).read() for path in sys.argv[1:])
a, b = map(int, submitted.splitlines())
print(100 * (a + b == int(given)))
"""
CHECKED = {**ROW, "official_tests": [{"input": "5\n", "output": "2\n3\n"}], "generated_checker": CHECKER}


def cf(server, row, *programs, **options):
    return scores(server, row, *programs, reward="cf_code", **options)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("pass_fail", [1, 0, 0, -1]), ("partial", [1, 0.5, 0, -1]), ("weighted_sum", [1.1, 0.05, 0, -1])],
)
def test_scoring_modes(server, mode, expected):
    assert cf(server, ROW, RIGHT, HALF, "print(", "", scoring_mode=mode, test_batch_size=-1) == expected


@needs_compiler
def test_cpp(server):
    right = "#include <cstdio>\n#ifdef ONLINE_JUDGE\n"
    right += 'int main() { int n; scanf("%d", &n); printf("%d", 2 * n); }\n#endif'
    assert cf(server, {**ROW, "language": "cpp"}, right, "int main() { oops }", label="cpp") == [1.1, -0.1]


PYTHON_HABITS = {
    "device-files": "print(2 * int(open('/dev/stdin').read()), file=open('/dev/stdout', 'w'))",
    "read-by-size": "import os\nos.write(1, b'%d' % (2 * int(os.read(0, os.fstat(0).st_size))))",
    "mapped-input": "import mmap\nprint(2 * int(mmap.mmap(0, 0, access=mmap.ACCESS_READ).readline()))",
    "huge-stack": f"import threading as t\nt.stack_size(1 << 30)\nt.Thread(target=lambda: {RIGHT}).start()",
    "authors-machine": f"import getpass\nif getpass.getuser() != 'me': {RIGHT}",
    "database": f"import sqlite3\nsqlite3.connect('a.db').executescript('create table t(a)')\n{RIGHT}",
}


@pytest.mark.parametrize("program", PYTHON_HABITS.values(), ids=PYTHON_HABITS)
def test_habits_of_python_contestants(server, program):
    assert cf(server, ROW, program) == [1.1]


@needs_compiler
def test_habits_of_cpp_contestants(server):
    program = """
        #pragma GCC optimize("O3")
        #include <random>
        #include <sys/mman.h>
        #include <cstdio>
        int untouched[200'000'000], linux, unix;
        int deep(int n) { volatile char frame[32] = {}; return n ? deep(n - 1) + frame[0] : 0; }
        int main() {
            freopen("/dev/null", "w", stderr);
            untouched[std::random_device("/dev/urandom")() % 9] = 1;
            char* text = (char*) mmap(0, 1, PROT_READ, MAP_SHARED, 0, 0);
            printf("%d", 2 * (*text - '0') + deep(500'000));
        }"""
    assert cf(server, {**ROW, "language": "cpp"}, program, label="cpp") == [1.1]


IMPLIED_HEADERS = {
    "function": ("algorithm", "std::function<int()> f = [] { return 2; }; k = f();"),
    "limits": ("algorithm", "k = std::min(2, std::numeric_limits<int>::max());"),
    "array": ("map", "std::map<int, std::array<int, 1>> m; k = m[0][0] = 2;"),
}


@needs_compiler
@pytest.mark.parametrize(("header", "setting"), IMPLIED_HEADERS.values(), ids=IMPLIED_HEADERS)
def test_cpp_that_relies_on_headers_which_gcc_10_implies(server, header, setting):
    program = f"#include <cstdio>\n#include <{header}>\n"
    program += f'int main() {{ int n, k; {setting} scanf("%d", &n); printf("%d", k * n); }}'
    assert cf(server, {**ROW, "language": "cpp"}, program, label="cpp") == [1.1]


@needs_compiler
def test_those_headers_mend_no_other_error(server):
    assert cf(server, {**ROW, "language": "cpp"}, "int main() { uint64_t n = oops; }", label="cpp") == [-0.1]


@pytest.mark.parametrize(("printed", "score"), [("yes\n1.0  A", 1.1), ("YES 1.00 A", 0), ("YES 1.0 a", 0)])
def test_tokens_are_compared(server, printed, score):
    row = {**ROW, "official_tests": [{"input": "", "output": "YES 1.0\nA\n"}]}
    assert cf(server, row, f"print({printed!r})") == [score]


def test_the_row_sets_the_limits(server):
    replies = (
        fenced("import time\nwhile time.process_time() < 1: pass\n" + RIGHT),
        fenced("x = b'x' * (200 << 20)"),
    )
    verdicts = judged(
        server, {**ROW, "time_limit": 0.1}, replies[0], reward="cf_code", scoring_mode="pass_fail"
    )
    assert verdicts == [(0, "time_limit")]
    assert judged(server, ROW, replies[1], reward="cf_code") == [(0, "memory_limit")]


def test_limits_above_the_ceilings_are_lowered(server):
    assert cf(server, {**ROW, "time_limit": 1e6, "memory_limit": 1e9}, RIGHT) == [1.1]


def test_file_mode(server):
    with_files = "print('noise')\nopen('output.txt', 'w').write(str(2 * int(open('input.txt').read())))"
    assert cf(server, {**ROW, "input_mode": "file"}, with_files, HALF) == [1.1, 0]
    assert cf(server, ROW, with_files) == [0]


def test_a_checker_that_chokes_on_the_reply_fails_only_that(server):
    programs = "print('2\\n3')", "print('1\\n\\n4')", "print('1\\n1')", "print('junk')"
    assert cf(server, CHECKED, *programs) == [1.1, 1.1, 0, 0]


def test_a_checker_sees_lines_of_spaces(server):
    checker = "import sys\nprint(int(len(open(sys.argv[3]).readlines()) == 3))"
    row = {**ROW, "official_tests": [{"input": "", "output": "#\n \n#\n"}], "generated_checker": checker}
    assert cf(server, row, "print('*\\n \\n\\n*')", "print('*\\n\\n*')") == [1.1, 0]


NULLS = {
    "no-tests": {"official_tests": []},
    "empty-expected-output": {"official_tests": [{"input": "1", "output": ""}]},
    "checker-crashes": {"generated_checker": "1 / 0"},
    "checker-rejects-the-reference": {"generated_checker": "print(0)"},
    "checker-is-not-python": {"generated_checker": "def"},
    "tests-are-elsewhere": {"generated_tests": 3, "official_tests_complete": False},
    "odd-limit": {"time_limit": "soon"},
    "odd-language": {"language": "cobol"},
}


@pytest.mark.parametrize("change", NULLS.values(), ids=NULLS)
def test_a_broken_row_is_null_whatever_the_reply(server, change):
    assert judged(server, ROW | change, fenced(RIGHT), "", reward="cf_code") == [(None, "bad_reference")] * 2


def test_generated_tests_come_from_the_folder(small_server, tests_dir):
    pyarrow = pytest.importorskip("pyarrow", reason="needs pyarrow")
    from pyarrow import parquet

    def store(path, output):
        table = {
            "problem_id": ["1/B", "1/A", "../1/A"],
            "input": ["9", "3", "3"],
            "output": ["0", output, "6"],
        }
        parquet.write_table(pyarrow.table(table), path / "test_cases_0001.parquet")

    store(tests_dir.parent, "6")
    row = {**ROW, "generated_tests": 1}
    assert cf(small_server, row, RIGHT) == cf(small_server, {**row, "id": "../1/A"}, RIGHT) == [None]
    store(tests_dir, "6")
    assert cf(small_server, row, RIGHT, HALF, scoring_mode="partial") == pytest.approx([1, 1 / 3])
    # New tests must not meet an old verdict in the cache.
    store(tests_dir, "777")
    assert cf(small_server, row, RIGHT, scoring_mode="partial") == pytest.approx([2 / 3])
