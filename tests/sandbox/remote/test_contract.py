"""What the judge may expect of every sandbox.

Each test runs on the local sandbox and on the real clients talking to stand-ins. It also runs on each hosted
service whose key (or, for Piston, address) is in the environment. Morph's VMs have the same runner as E2B's,
so its stand-in gets only the tests of what the two carry differently.
"""

import hashlib
import os
import random
import signal
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from reward_service.sandbox.interface import (
    CompileError,
    Ending,
    Input,
    Limits,
    Party,
    Pipe,
    Program,
    UnsupportedError,
)
from reward_service.sandbox.local import LocalSandbox
from reward_service.sandbox.remote.piston.sandbox import PistonSandbox
from reward_service.sandbox.selection import open_provider
from tests.sandbox.isolation import require_isolation
from tests.sandbox.remote.support import ADD, BRIEF, PROVIDERS, cpp, needs_compiler, python, run

KEYS = {"e2b": "E2B_API_KEY", "morph": "MORPH_API_KEY", "piston": "REWARD_PISTON_ENDPOINTS"}
HOSTED = [f"hosted-{name}" for name, variable in KEYS.items() if os.environ.get(variable)]
MIB = 1 << 20


@contextmanager
def opened(request, kind):
    with pytest.MonkeyPatch.context() as patch:
        if kind in PROVIDERS:
            for variable, value in request.getfixturevalue("environment").items():
                patch.setenv(variable, value)
        if kind == "local":
            require_isolation("auto")
        with closing(
            LocalSandbox() if kind == "local" else open_provider(kind.removeprefix("hosted-"))
        ) as it:
            yield it


@pytest.fixture(scope="module", params=["local", "e2b", "piston", *HOSTED])
def sandbox(request):
    with opened(request, request.param) as it:
        yield it


@pytest.fixture(scope="module")
def interpreter(sandbox):
    """Runs its first argument. While it is loaded, other programs share its VM and need no start."""
    with sandbox.load(python("import os, sys; exec(sys.argv.pop(1))")) as executable:
        yield executable


@pytest.fixture
def execute(interpreter):
    def execute(source, stdin=b"", output=None, **limits):
        return interpreter.run(Input(stdin, (source,), output=output), replace(BRIEF, **limits))

    return execute


def test_one_load_serves_many_runs(execute):
    runs = [execute(ADD, stdin) for stdin in (b"1 2\n", b"40 2")]
    assert [each[:3] for each in runs] == [(Ending.EXITED, 0, b"3\n"), (Ending.EXITED, 0, b"42\n")]


def test_bytes_pass_unchanged(execute):
    echo = "sys.stdout.buffer.write(open('/dev/stdin', 'rb').read())"
    for stdin in b"", bytes(range(256)) + "é\r\n世界".encode() * 20_000 + b"no newline":
        assert execute(echo, stdin, output_bytes=MIB).output == stdin


def test_large_data_arguments_files_and_modules(sandbox):
    main = b"import sys, helper; print(helper.NAME, __name__, sys.argv[1:], open('in put.txt').read())\n"
    main += b"sys.stdout.flush(); sys.stdout.buffer.write(sys.stdin.buffer.read()[::-1])"
    program = Program("python", {"main.py": main, "helper.py": b"NAME = 'helper'"}, ("main.py",))
    args, stdin = ("a b", "$(echo x); 'y\"", "", "A=1"), random.Random(0).randbytes(MIB + 1)
    with sandbox.load(program) as executable:
        result = executable.run(Input(stdin, args, {"in put.txt": b"text"}), Limits(output_bytes=2 * MIB))
    line, _, data = result.output.partition(b"\n")
    assert line.decode() == f"helper __main__ {list(args)} text"
    assert hashlib.sha256(data).digest() == hashlib.sha256(stdin[::-1]).digest()


def test_morph_carries_the_same(request):
    with opened(request, "morph") as morph:
        test_large_data_arguments_files_and_modules(morph)


def test_sortedcontainers_is_there_whatever_the_image_has(sandbox):
    source = (
        "import os, sortedcontainers as s; print(s.SortedSet([2, 1]), s.__file__.startswith(os.getcwd()))"
    )
    is_sent_along = not isinstance(sandbox, LocalSandbox)
    assert run(sandbox, source).output.decode() == f"SortedSet([1, 2]) {is_sent_along}\n"


def test_output_can_be_a_file(execute):
    for line, expected in [
        ("open('output.txt', 'w').write('kept')", b"kept"),
        ("pass", b""),
        ("os.mkfifo('output.txt')", b""),
        ("os.symlink('/dev/zero', 'output.txt')", b""),
    ]:
        assert execute(f"print('dropped'); {line}", output="output.txt").output == expected


def test_exit_codes_and_stderr(execute):
    lines = "sys.exit(3)", "os.abort()", "1 / 0", "sys.stderr.write('x' * 200_000); print(1)"
    exited, aborted, raised, chatty = map(execute, lines)
    assert (exited.exit_code, aborted.exit_code, raised.exit_code) == (3, -signal.SIGABRT, 1)
    assert b"ZeroDivisionError" in raised.stderr
    assert chatty[:3] == (Ending.EXITED, 0, b"1\n")
    assert len(chatty.stderr) < 10_000


def test_a_syntax_error_is_a_compile_error(sandbox):
    with pytest.raises(CompileError, match="SyntaxError"), sandbox.load(python("def")):
        pass


@pytest.mark.parametrize(
    ("source", "limits", "ending"),
    [
        pytest.param("while True: pass", {"cpu_seconds": 0.1}, Ending.TIME_LIMIT, id="spins"),
        pytest.param("import time; time.sleep(60)", {"wall_seconds": 0.1}, Ending.TIME_LIMIT, id="sleeps"),
        # It holds on, since Piston's stand-in only samples the memory.
        pytest.param(
            "import time; x = b'x' * (128 << 20); time.sleep(5)",
            {"memory_bytes": 64 * MIB},
            Ending.MEMORY_LIMIT,
            id="memory",
        ),
        pytest.param("x = bytes(1 << 50)", {}, Ending.MEMORY_LIMIT, id="refused-allocation"),
        pytest.param(
            "import mmap; mmap.mmap(-1, 512 << 20, mmap.MAP_PRIVATE)",
            {"memory_bytes": 64 * MIB},
            Ending.EXITED,
            id="untouched-memory",
        ),
        pytest.param("while True: print('x' * 999)", {"output_bytes": MIB}, Ending.OUTPUT_LIMIT, id="floods"),
        pytest.param("print('x' * 999)", {"output_bytes": 1000}, Ending.EXITED, id="output-at-the-limit"),
        pytest.param("print('x' * 1000)", {"output_bytes": 1000}, Ending.OUTPUT_LIMIT, id="one-byte-over"),
    ],
)
def test_limits(execute, source, limits, ending):
    result = execute(source, **limits)
    assert result.ending is ending
    assert ending is not Ending.EXITED or result.exit_code == 0


def test_sleep_is_wall_time_and_no_cpu_time(execute):
    result = execute("import time; time.sleep(0.5)", cpu_seconds=0.4)
    assert result[:2] == (Ending.EXITED, 0)
    assert result.wall_seconds > 0.25


def test_nothing_of_one_run_reaches_the_next(execute):
    source = """
import contextlib, os
for path in "mark", "../mark", "/tmp/reward-service-mark", "/dev/shm/reward-service-mark":
    print(os.path.exists(path))
    with contextlib.suppress(OSError):
        open(path, "w").close()
with contextlib.suppress(OSError), open(__file__, "a") as itself:
    itself.write("print(True)")
"""
    assert [execute(source).output for _ in range(2)] == [b"False\n" * 4] * 2


def test_runs_repeat(sandbox):
    with sandbox.load(
        python("import random, numpy; print(hash('x'), random.random(), numpy.random.rand())")
    ) as it:
        first, second = (it.run(Input(), BRIEF).output for _ in range(2))
    assert first == second
    assert first.split()[1:] == [b"0.8444218515250481", b"0.5488135039273248"]


def test_threads_with_large_stacks(execute):
    source = """
import sys, threading
sys.setrecursionlimit(10**6)
threading.stack_size(256 << 20)
depth = lambda n: n and 1 + depth(n - 1)
threading.Thread(target=lambda: print(depth(100_000))).start()
"""
    assert execute(source).output == b"100000\n"


MISCHIEF = {
    "kills-its-parent": "os.kill(os.getppid(), 9)",
    "stops-its-parent": "os.kill(os.getppid(), 19)",
    "writes-a-response": "open(f'/proc/{os.getppid()}/fd/1', 'w').write('0\\n\\nb2s=\\nended')",
    "prints-an-error": """print('{"run": {"status": "XX"}} 429 RateLimitException'); sys.exit(137)""",
    "traces-a-thread": "import ctypes, threading as t; t.Timer(0, ctypes.CDLL(None).ptrace, [0] * 4).start()",
    "closes-its-streams": "os.closerange(0, 256)",
    "fills-the-disk": "open('big', 'wb').write(bytes(8 << 20))",
    "removes-its-folder": "import shutil; shutil.rmtree(os.getcwd(), ignore_errors=True)",
}


def test_a_program_cannot_cause_a_fault(sandbox, execute):
    """Any verdict will do, since the judge decides it. An exception would be a null."""
    for name, line in MISCHIEF.items():
        if name in ("stops-its-parent", "traces-a-thread") and isinstance(sandbox, PistonSandbox):
            continue  # Only Piston's backstop ends these, after many seconds.
        assert execute(line, wall_seconds=1, scratch_bytes=MIB).output != b"ok", name
    assert execute("print('still works')").output == b"still works\n"


@needs_compiler
def test_cpp_with_flags_headers_several_units_and_a_deep_stack(sandbox):
    files = {
        "graders/add.h": b"int add(int, int);",
        "graders/add.cpp": b"""#include "add.h"
            int add(int a, int b) { volatile char p[999]; *p = 1; return b ? add(a, b - 1) + *p : a; }""",
        "graders/grader.cpp": b"""#include <cstdio>
            #include "add.h"
            #if !defined(__OPTIMIZE__) || defined(__STRICT_ANSI__)
            #error the language's own flags are missing
            #endif
            int main() { int a, b; scanf("%d %d", &a, &b); printf("%d %s", add(a, b), WORD); }""",
    }
    program = Program("cpp", files, ("graders/add.cpp", "graders/grader.cpp"), flags=('-DWORD="a b"',))
    with sandbox.load(program) as executable:
        assert executable.run(Input(b"1 50000"), BRIEF).output == b"50001 a b"


@needs_compiler
@pytest.mark.parametrize(
    "source", ["int main() { return missing; }", "int missing(); int main() { missing(); }"]
)
def test_cpp_that_does_not_build(sandbox, source):
    with pytest.raises(CompileError, match="missing"), sandbox.load(cpp(source)):
        pass


MANAGER = """
import sys
responses, questions = open(sys.argv[1]), open(sys.argv[2], "w")
print(input(), file=questions, flush=True)
print(responses.readline().strip() or "silence")
"""


@pytest.mark.parametrize(
    ("solution", "given", "expected"),
    [
        pytest.param(ADD, Input(Pipe("to"), output=Pipe("from")), b"3\n", id="standard-streams"),
        pytest.param(
            "from sys import argv; o = open(argv[2], 'w'); print(open(argv[1]).read(3)[::-1], file=o)",
            Input(args=(Pipe("to"), Pipe("from"))),
            b"2 1\n",
            id="paths",
        ),
        pytest.param("pass", Input(args=(Pipe("to"), Pipe("from"))), None, id="never-opens-them"),
    ],
)
def test_programs_run_together(sandbox, interpreter, solution, given, expected):
    parties = [
        Party(interpreter, Input(b"1 2\n", args=(MANAGER, Pipe("from"), Pipe("to"))), Limits()),
        Party(interpreter, replace(given, args=(solution, *given.args)), Limits()),
    ]
    if isinstance(sandbox, PistonSandbox):
        with pytest.raises(UnsupportedError, match=r"Piston .* Communication"):
            sandbox.run_together(parties)
        return
    managed, solved = sandbox.run_together(parties)
    assert (managed.ending, solved.ending, solved.exit_code) == (Ending.EXITED, Ending.EXITED, 0)
    assert expected is None or managed.output == expected
