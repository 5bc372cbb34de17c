import pytest

from reward_service.sandbox.interface import Ending, Input, Limits, Party, Pipe

UP, DOWN = Pipe("from solution"), Pipe("to/solution")
MANAGER = """
import sys
{}
print(input(), file=down, flush=True)
{}
print("got", up.readline().strip())
"""
UP_FIRST = "up = open(sys.argv[1]); down = open(sys.argv[2], 'w')"
DOWN_FIRST = "down = open(sys.argv[2], 'w'); up = open(sys.argv[1])"
ON_STREAMS = Input(stdin=DOWN, output=UP)


def together(sandbox, manager, solution, given=ON_STREAMS, language="python", **limits):
    with sandbox.load_source(manager) as first, sandbox.load_source(solution, language) as second:
        parties = [
            Party(first, Input(b"21", (UP, DOWN)), Limits(**limits)),
            Party(second, given, Limits(**limits)),
        ]
        return sandbox.run_together(parties)


@pytest.mark.parametrize("opening", [UP_FIRST, DOWN_FIRST], ids=["up-first", "down-first"])
def test_pipes_may_be_opened_in_either_order(each_sandbox, opening):
    manager, solution = together(each_sandbox, MANAGER.format(opening, ""), "print(2 * int(input()))")
    assert (manager.output, solution.exit_code) == (b"got 42\n", 0)


def test_closing_a_pipe_ends_the_input(sandbox):
    source = "import sys; print(2 * int(sys.stdin.read()))"
    assert together(sandbox, MANAGER.format(UP_FIRST, "down.close()"), source)[0].output == b"got 42\n"


def test_pipes_as_arguments_of_a_binary(sandbox):
    source = """#include <cstdio>
    int main(int, char **paths) {
        FILE *in = fopen(paths[1], "r"), *out = fopen(paths[2], "w");
        int n; fscanf(in, "%d", &n); fprintf(out, "%d", 2 * n);
    }"""
    runs = together(
        sandbox.require("cpp"), MANAGER.format(DOWN_FIRST, ""), source, Input(args=(DOWN, UP)), "cpp"
    )
    assert runs[0].output == b"got 42\n"


@pytest.mark.parametrize(
    "solution", ["exit(1)", "import os, sys; [os.remove(path) for path in sys.argv[1:]]"]
)
def test_a_party_that_never_opens_its_pipes_frees_the_other(sandbox, solution):
    manager, _ = together(sandbox, MANAGER.format(UP_FIRST, ""), solution, Input(args=(DOWN, UP)))
    assert manager.ending is Ending.EXITED
    assert b"BrokenPipeError" in manager.stderr or manager.output == b"got \n"


def test_a_deadlock_is_a_time_limit(sandbox):
    runs = together(sandbox, MANAGER.format(UP_FIRST, ""), "input(); input()", wall_seconds=0.1)
    assert Ending.TIME_LIMIT in [run.ending for run in runs]


def test_waiting_for_a_busy_peer_is_not_charged(sandbox):
    source = "import time\nwhile time.process_time() < 0.35: pass\nprint(1)"
    with sandbox.load_source("print(input())") as reader, sandbox.load_source(source) as writer:
        parties = [
            Party(reader, Input(UP), Limits(wall_seconds=0.2)),
            Party(writer, Input(output=UP), Limits()),
        ]
        assert sandbox.run_together(parties)[0].output == b"1\n"


def test_one_executable_may_play_several_parts(sandbox):
    with sandbox.load_source("print(int(input()) + 1)") as step:
        inputs = [Input(b"0", output=UP), Input(UP, output=DOWN), Input(DOWN)]
        for _ in range(2):
            assert (
                sandbox.run_together([Party(step, given, Limits()) for given in inputs])[2].output == b"3\n"
            )
