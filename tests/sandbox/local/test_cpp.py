import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from reward_service.sandbox import store
from reward_service.sandbox.interface import CompileError, Ending, Input, Limits, Program
from reward_service.sandbox.local.builder import Builder

BITS = "#include <bits/stdc++.h>\n"


@pytest.fixture
def cpp(sandbox):
    return sandbox.require("cpp")


@pytest.fixture
def build_dir(cpp, tmp_path, monkeypatch):
    """An empty one. The other tests share the usual one, since headers are slow to precompile."""
    monkeypatch.setenv("REWARD_BUILD_DIR", str(tmp_path))
    return tmp_path


def assert_is_precompiled(sandbox, head, **options):
    """GCC tells which file a clashing name came from, and a precompiled header was built as common.h."""
    with pytest.raises(CompileError, match=r"from \S*common\.h"):
        sandbox.load_source(head + "namespace std { int vector; }", "cpp", **options)


@pytest.mark.parametrize(
    ("source", "output"),
    [
        pytest.param(BITS + "int main() { int a; std::cin >> a; std::cout << 2 * a; }", b"42", id="bits"),
        pytest.param(BITS + BITS + 'int main() { std::puts("twice"); }', b"twice\n", id="bits-twice"),
        pytest.param(
            "#define NDEBUG\n" + BITS + 'int main() { assert(false); std::puts("off"); }',
            b"off\n",
            id="a-macro-before-the-header-still-counts",
        ),
        pytest.param(
            "#include <cstdio>\n"
            "int f(int n) { volatile char pad[500]; pad[0] = 1; return n ? f(n - 1) + pad[0] : 0; }"
            'int main() { std::printf("%d", f(100000)); }',
            b"100000",
            id="deep-recursion",
        ),
        pytest.param(
            '#include <cstdio>\nchar big[1500000000]; int main() { std::printf("%d", big[std::getchar()]); }',
            b"0",
            id="untouched-memory-is-free",
        ),
        pytest.param(
            '#include <pthread.h>\n#include <unistd.h>\nvoid *say(void *) { write(1, "t", 1); return 0; }'
            "int main() { pthread_t t; pthread_create(&t, 0, say, 0); pthread_join(t, 0); }",
            b"t",
            id="thread",
        ),
    ],
)
def test_runs(cpp, source, output):
    with cpp.load_source(source, "cpp", flags=("-DONLINE_JUDGE",)) as executable:
        run = executable.run(Input(b"21"), Limits())
    assert (run.ending, run.exit_code, run.output) == (Ending.EXITED, 0, output), run.stderr


def test_the_parts_that_are_usually_trimmed_are_there_when_named(cpp):
    source = (
        BITS + 'int main() { std::cout << std::filesystem::path("a/b").filename(); std::promise<int> p; }'
    )
    assert cpp.run(source, language="cpp").output == b'"b"'


def test_the_precompiled_header_is_used_whatever_the_defines(cpp):
    for flags in (), ("-DEVAL",):
        assert_is_precompiled(cpp, BITS, flags=flags)


@pytest.mark.parametrize(
    ("body", "ending", "exit_code"),
    [
        pytest.param("return 3;", Ending.EXITED, 3, id="exit-code"),
        pytest.param("*(volatile int *) 0 = 1;", Ending.EXITED, -11, id="segfault"),
        pytest.param("throw 1;", Ending.EXITED, -6, id="throw"),
        pytest.param(
            "volatile long n = 1L << 60; return *new char[n];", Ending.MEMORY_LIMIT, -6, id="bad-alloc"
        ),
        pytest.param(
            "volatile int n = 1; return main() + n;", Ending.MEMORY_LIMIT, -9, id="endless-recursion"
        ),
    ],
)
def test_endings(cpp, body, ending, exit_code):
    run = cpp.run(f"int main() {{ {body} }}", language="cpp", memory_bytes=64 << 20)
    assert (run.ending, run.exit_code) == (ending, exit_code)


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("int main() { oops }", id="syntax"),
        pytest.param("int f(); int main() { return f(); }", id="link"),
        pytest.param('#include "/dev/zero"', id="endless-file"),
        pytest.param("#include __FILE__", id="includes-itself"),
        pytest.param("template <class T> struct A : A<A<T>> {}; A<int> a; int main() {}", id="template-bomb"),
        pytest.param("#error No space left on device", id="feigned-full-disk"),
    ],
)
def test_compile_error(cpp, source):
    with pytest.raises(CompileError):
        cpp.run(source, language="cpp")


def test_named_headers_are_precompiled_and_bring_no_others(cpp):
    head = "// Sums.\n#include <vector>\n#include <cstdio>\n#include <iostream>\n"
    assert_is_precompiled(cpp, head)
    assert cpp.run(head + "int main() { std::cout << std::vector{7}[0]; }", language="cpp").output == b"7"
    with pytest.raises(CompileError, match="sort"):
        cpp.run(head + "int main() { int a[2]; std::sort(a, a + 2); }", language="cpp")


def test_a_checker_that_fails_to_build_is_not_built_again(cpp, build_dir, monkeypatch):
    files = {"checker.cpp": b"int main() { not_declared; }"}
    checker = Program("cpp", files, ("checker.cpp",), reusable=frozenset(files))
    for _ in range(2):
        with pytest.raises(CompileError, match="not_declared"):
            cpp.load(checker)
        monkeypatch.setattr(Builder, "run", None)


def with_grader(solution, grader):
    files = {"graders/task.h": b"int f();", "graders/grader.cpp": grader, "graders/task.cpp": solution}
    sources = ("graders/grader.cpp", "graders/task.cpp")
    return Program("cpp", files, sources, reusable=frozenset(files) - {"graders/task.cpp"})


def exit_code(sandbox, program):
    with sandbox.load(program) as executable:
        return executable.run(Input(), Limits()).exit_code


def test_a_grader_is_built_once(cpp, build_dir):
    grader = b'#include "task.h"\nint main() { return f(); }'
    before = set((build_dir / "objects").glob("*"))

    assert exit_code(cpp, with_grader(b"int f() { return 4; }", grader)) == 4
    (kept,) = set((build_dir / "objects").glob("*")) - before
    inode = kept.stat().st_ino
    assert exit_code(cpp, with_grader(b"int f() { return 5; }", grader)) == 5
    assert kept.stat().st_ino == inode
    assert exit_code(cpp, with_grader(b"int f() { return 5; }", grader.replace(b"f()", b"f() + 1"))) == 6


def test_a_grader_that_includes_the_solution_keeps_nothing_of_it(cpp, build_dir):
    grader = b'#include "task.cpp"\nint main() { return ANSWER; }'
    assert [exit_code(cpp, with_grader(b"#define ANSWER %d" % n, grader)) for n in (1, 2)] == [1, 2]


def test_concurrent_builders_build_once(tmp_path):
    builds = []

    def build():
        builds.append(1)
        if len(builds) == 1:
            raise CompileError
        return b"built"

    with ThreadPoolExecutor(8) as threads:
        waiting = [threads.submit(store.ensure, tmp_path / "kept", build) for _ in range(8)]

    assert [future.exception() is None for future in waiting].count(True) == 7
    assert (len(builds), os.listdir(tmp_path), (tmp_path / "kept").read_bytes()) == (2, ["kept"], b"built")


def test_the_least_recently_used_builds_go_first(build_dir, monkeypatch):
    monkeypatch.setattr(store, "_KEPT_BYTES", 250)
    for age, name in enumerate(["old", "middle", "new"]):
        store.kept(name, lambda: bytes(100))
        os.utime(store.folder("objects") / name, (2**32 + age, 2**32 + age))

    store.kept("newest", lambda: b"")

    assert {"old", "middle", "new"} & set(os.listdir(store.folder("objects"))) == {"middle", "new"}
