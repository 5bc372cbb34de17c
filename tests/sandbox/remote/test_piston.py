"""Piston's caps never decide a verdict, and its servers stand in for each other."""

import random
from contextlib import closing

import pytest

from reward_service.core.errors import SetupError
from reward_service.sandbox.interface import CompileError, Input, Limits, UnsupportedError
from tests.sandbox.remote.standins.base import ALWAYS
from tests.sandbox.remote.standins.piston import RAISED_CAPS, STOCK_BODY_BYTES, STOCK_CAPS, PistonStandIn
from tests.sandbox.remote.support import ADD, BRIEF, cpp, needs_compiler, on, python, run

pytestmark = on("piston")
COUNT = "import sys; print(len(sys.stdin.buffer.read()))"


@pytest.mark.parametrize("cap", ["run_timeout", "run_cpu_time", "output_max_size", "max_file_size"])
def test_a_stock_cap_fails_at_start_with_the_settings_that_raise_it(connect, stand_in, cap):
    stand_in.caps[cap] = STOCK_CAPS[cap]
    with pytest.raises(SetupError) as raised:
        connect().check()
    for name, value in RAISED_CAPS.items():
        assert f"PISTON_{name.upper()}={value}" in str(raised.value)


def test_limits_above_a_cap_are_refused_whatever_the_program_does(connect, stand_in):
    stand_in.caps |= {"run_cpu_time": 6000, "output_max_size": 3 << 20, "compile_timeout": 10_000}
    sandbox = connect()
    for limits in {"cpu_seconds": 8}, {"output_bytes": 4 << 20}:
        with pytest.raises(UnsupportedError, match="cap below"):
            run(sandbox, "", **limits)
    with pytest.raises(UnsupportedError, match=r"compile_timeout|no runtime"), sandbox.load(cpp("")):
        pass


def test_the_stock_body_limit_refuses_data_but_never_a_program(connect, stand_in):
    stand_in.body_bytes = STOCK_BODY_BYTES
    sandbox = connect()
    noise = random.Random(0).randbytes
    longest = COUNT.ljust(32 << 10, "#")
    assert run(sandbox, COUNT, b"1 " * 500_000).output == b"1000000\n"
    for source in COUNT, longest:
        with sandbox.load(python(source)) as count:
            assert count.run(Input(noise(35_000)), BRIEF).output == b"35000\n"
            with pytest.raises(UnsupportedError, match="100 KB"):
                count.run(Input(noise(45_000)), BRIEF)
    with pytest.raises(CompileError, match="32 KiB"):
        run(sandbox, longest + "#")


def test_a_cap_lowered_by_a_restart_is_noticed(connect, stand_in):
    with connect().load(python("print('x' * 2000)")) as executable:
        assert len(executable.run(Input(), Limits(output_bytes=4096)).output) == 2001
        stand_in.caps["output_max_size"] = STOCK_CAPS["output_max_size"]
        with pytest.raises(UnsupportedError, match="output ends"):
            executable.run(Input(), Limits(output_bytes=4096))


@needs_compiler
@pytest.mark.parametrize(("table_size", "compiled_again"), [(1, False), (40_000, True)])
def test_a_binary_is_sent_along_if_it_fits(connect, stand_in, table_size, compiled_again):
    stand_in.body_bytes = STOCK_BODY_BYTES
    source = """
        struct Noise {
            unsigned at[SIZE] = {};
            constexpr Noise() { unsigned x = 1; for (auto &each : at) each = x = x * 1103515245 + 12345; }
        };
        constexpr Noise noise;
        int main(int count, char **) { return noise.at[count - 1] % 100; }"""
    with connect().load(cpp(source, flags=(f"-DSIZE={table_size}",))) as executable:
        stand_in.received.clear()
        assert executable.run(Input(), Limits(output_bytes=1024)).exit_code == 90
    assert (source.encode() in stand_in.received) is compiled_again


def test_waits_for_a_core_are_free_until_they_could_outlast_the_task(connect, stand_in):
    with connect().load(python("")) as executable:
        stand_in.waited_ms = 30_000
        charged = [executable.run(Input(), Limits(output_bytes=1024)).wall_seconds for _ in range(4)]
    assert max(charged[:2]) < 2
    assert charged[3] >= 30


def test_a_missing_runtime_is_named(connect, stand_in):
    stand_in.languages = ["python"]
    with pytest.raises(UnsupportedError, match="no runtime for cpp"), connect().load(cpp("")):
        pass
    stand_in.languages = []
    with pytest.raises(SetupError, match="no runtime for python"):
        connect().check()


def test_servers_share_the_work_and_cover_for_each_other(connect, stand_in):
    with closing(PistonStandIn()) as other:
        sandbox = connect(REWARD_PISTON_ENDPOINTS=f"{stand_in.url}/, {other.url}/api/v2")
        with sandbox.load(python(ADD)) as add:

            def two_runs():
                for server in stand_in, other:
                    server.calls.clear()
                assert [add.run(Input(b"1 2"), BRIEF).output for _ in range(2)] == [b"3\n"] * 2
                return stand_in.calls["execute"], other.calls["execute"]

            # The first runs also try each server's caps.
            two_runs()
            assert two_runs() == (1, 1)
            other.fail("execute", 500, ALWAYS)
            assert two_runs() == (2, 1)
            assert two_runs() == (2, 0)


def test_one_working_server_is_enough_to_start(connect, stand_in):
    with closing(PistonStandIn()) as down:
        down.fail("runtimes", "drop", ALWAYS)
        connect(REWARD_PISTON_ENDPOINTS=f"{down.url},{stand_in.url}").check()
        with pytest.raises(SetupError, match="REWARD_PISTON_ENDPOINTS") as raised:
            connect(REWARD_PISTON_ENDPOINTS=down.url.replace("//", "//user:hunter2@")).check()
    assert "hunter2" not in str(raised.value)
