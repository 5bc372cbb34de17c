"""What the runner keeps a program from doing to its VM, and what a VM's image must have."""

import shutil
from pathlib import Path

import numpy
import pytest

from reward_service.core.errors import SetupError
from reward_service.core.settings import current_settings
from reward_service.sandbox.interface import CompileError, Ending, Input, Limits, UnsupportedError
from reward_service.sandbox.remote import vm as vms
from tests.sandbox.remote.support import cpp, needs_compiler, on, python, run

pytestmark = on("morph")
MIB = 1 << 20
EXEC = "import ctypes, os, socket, sys, threading, time; libc = ctypes.CDLL(None); exec(sys.stdin.read())"


def test_what_the_vm_allows_a_program_is_denied(surveyed, stand_in):
    with surveyed().load(python(EXEC)) as executable:
        (vm,) = stand_in.vms.values()
        for probe in [
            "os.listdir('/var/tmp')",
            "open('/tmp/left-behind', 'w')",
            "os.fork() or os._exit(0)",
            "socket.socket()",
            "assert libc.memfd_create(b'unwatched', 0) >= 0",
            "assert libc.shmget(0, 4096, 0o600) >= 0",
            "open(f'/proc/{os.getppid()}/fd/1', 'w')",
        ]:
            control = vm.run("sh", "-c", 'echo "$1" | python3 -c "$0"', EXEC, probe)
            assert control[0] == 0, (probe, control)
            assert executable.run(Input(probe.encode()), Limits())[:2] == (Ending.EXITED, 1), probe
    assert stand_in.calls["start"] == 1


def test_a_flood_costs_its_own_run_alone(surveyed, stand_in):
    limits = Limits(cpu_seconds=5, memory_bytes=64 * MIB, output_bytes=MIB, scratch_bytes=MIB)
    with surveyed().load(python(EXEC)) as executable:
        for flood in [
            "for _ in range(999): threading.Thread(target=time.sleep, args=(5,), daemon=True).start()",
            "for name in range(9999): open(str(name), 'w')",
            "open('big', 'wb').write(bytes(4 << 20))",
            "threading.Timer(0.1, lambda: b'x' * (128 << 20)).start(); libc.pthread_exit(0)",
        ]:
            assert executable.run(Input(flood.encode()), limits)[:2] != (Ending.EXITED, 0), flood
        endless = executable.run(Input(b"while True: os.write(2, bytes(1 << 16))"), Limits(cpu_seconds=0.1))
        assert endless.ending is Ending.TIME_LIMIT
        sparse = executable.run(Input(b"open('out', 'w').truncate(1 << 40)", output="out"), limits)
        assert sparse.ending is Ending.OUTPUT_LIMIT
    assert stand_in.calls["start"] == 1


def test_output_that_is_dearest_to_encode_still_comes_back(surveyed):
    result = run(
        surveyed(), "import os; os.write(2, bytes(9999)); print(end='\\1' * 99_999)", output_bytes=99_999
    )
    assert result.output == b"\1" * 99_999


def test_the_runner_answers_before_the_call_times_out(surveyed, monkeypatch):
    settings = current_settings()
    assert settings.max_test_wall_seconds < vms.provider_timeout_seconds() < settings.provider_call_seconds
    with surveyed().load(python("import time; time.sleep(60)")) as sleeper:
        monkeypatch.setattr(vms, "provider_timeout_seconds", lambda: 0.1)
        assert sleeper.run(Input(), Limits(wall_seconds=99)).ending is Ending.TIME_LIMIT


@needs_compiler
def test_the_compiler_sees_nothing_of_the_vm(surveyed, stand_in):
    sandbox = surveyed()
    with sandbox.load(python("")):
        (vm,) = stand_in.vms.values()
        (vm.disk / "secret").write_text("classified")
        with (
            pytest.raises(CompileError, match="No such file"),
            sandbox.load(cpp('#include "/var/tmp/secret"')),
        ):
            pass


def test_an_image_without_numpy_fails_at_start(connect, stand_in):
    stand_in.image = ["--tmpfs", Path(numpy.__file__).parents[1]]
    with pytest.raises(SetupError, match=r"numpy.*REWARD_MORPH_SNAPSHOT"):
        connect().check()


def test_what_an_image_cannot_run_is_refused_by_name(connect, stand_in):
    package = Path(numpy.__file__).parent
    stand_in.image = ["--tmpfs", package.parent, "--ro-bind", package, package]
    if compiler := shutil.which("g++"):
        for folder in "/bin", "/usr/bin":
            stand_in.image += ["--ro-bind", "/dev/null", Path(folder, Path(compiler).resolve().name)]
    sandbox = connect()
    with pytest.raises(UnsupportedError, match="need pytest"), sandbox.load(python("", preload={"pytest"})):
        pass
    with pytest.raises(UnsupportedError, match=r"need g\+\+"), sandbox.load(cpp("")):
        pass
    with pytest.raises(UnsupportedError, match=r"1048576 MiB of memory.*REWARD_MORPH_SNAPSHOT"):
        run(sandbox, "", memory_bytes=1 << 40)
