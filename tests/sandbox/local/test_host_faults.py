"""What the host does to a run is our fault, and a program cannot pass its own doing off as that."""

import mmap
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import pytest

from reward_service.sandbox.interface import Ending, Input, Limits, SandboxError
from reward_service.sandbox.local import job, pool, procfs


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(pool, "_PAUSES_SECONDS", (0, 0))


@contextmanager
def signalled(monkeypatch, number, times):
    """Send the signal to the program of each of the first runs, as soon as it has started."""
    start, left = job.BoxJob.start, iter(range(times))

    def start_and_signal(self, *args):
        start(self, *args)
        if next(left, None) is not None:
            os.kill(self.box.pid, number)

    with monkeypatch.context() as patch:
        patch.setattr(job.BoxJob, "start", start_and_signal)
        yield


NAP = "import time; time.sleep(0.5); print('woke')"


@pytest.mark.parametrize(("number", "times"), [(signal.SIGKILL, 2), (signal.SIGTERM, 99)])
def test_a_program_outlives_signals_from_outside(sandbox, monkeypatch, number, times):
    with sandbox.load_source(NAP) as executable, signalled(monkeypatch, number, times):
        assert executable.run(Input(), Limits()).output == b"woke\n"


def test_a_program_that_is_killed_every_time_is_our_fault(sandbox, monkeypatch):
    with (
        sandbox.load_source(NAP) as executable,
        signalled(monkeypatch, signal.SIGKILL, 99),
        pytest.raises(SandboxError, match="killed from outside"),
    ):
        executable.run(Input(), Limits())


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("os.kill(os.getpid(), 9)", id="kill"),
        pytest.param("signal.raise_signal(9)", id="raise"),
        pytest.param("libc.kill(os.getpid(), ctypes.c_long(9 + 2**32))", id="upper-half"),
        pytest.param("signal.signal(15, signal.SIG_DFL); os.kill(os.getpid(), 15)", id="terminate"),
        pytest.param("resource.setrlimit(resource.RLIMIT_CPU, (0, 0))\nwhile True: pass", id="cpu-limit"),
        pytest.param("sys.exit('No space left on device')", id="claims-a-full-disk"),
        pytest.param("sys.exit('Too many open files in system')", id="claims-no-descriptors"),
        pytest.param("held = [open(__file__) for _ in range(100)]", id="hoards-descriptors"),
    ],
)
def test_a_program_cannot_blame_the_host(sandbox, source):
    imports = "import ctypes, os, resource, signal, sys; libc = ctypes.CDLL(None)\n"
    assert sandbox.run(imports + source, cpu_seconds=0.1).exit_code


def test_a_lack_of_descriptors_is_no_missing_output(sandbox, monkeypatch):
    before, result = resource.getrlimit(resource.RLIMIT_NOFILE), job.BoxJob.result

    def result_without_descriptors(self):
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, before[1]))
        try:
            return result(self)
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, before)

    with sandbox.load_source("open('out', 'w').write('7')") as executable:
        monkeypatch.setattr(job.BoxJob, "result", result_without_descriptors)
        with pytest.raises(SandboxError, match="Too many open files"):
            executable.run(Input(output="out"), Limits())


def test_a_file_that_is_opened_between_two_looks_counts_as_its_size(tmp_path, monkeypatch):
    with tempfile.TemporaryFile(dir=tmp_path) as file:
        file.truncate(7)
        looks = iter([{}, {os.fstat(file.fileno()).st_ino: 7}])
        monkeypatch.setattr(procfs, "_open_deleted_files", lambda _: next(looks))
        with mmap.mmap(file.fileno(), 0):
            assert procfs.deleted_bytes("/proc/self", tmp_path, largest_file=1000) == 7


ON_A_SMALL_DISK = """
import os, sys
from reward_service.sandbox.interface import *
from reward_service.sandbox.local import LocalSandbox, pool
from reward_service.sandbox.selection import why_sandbox_is_not_ready
pool._PAUSES_SECONDS = ()
sandbox = LocalSandbox()
def attempt(source):
    try:
        with sandbox.load(Program("python", {"main.py": source}, ("main.py",))) as executable:
            return len(executable.run(Input(output="out"), Limits()).output)
    except SandboxError:
        return "ours"
def write(kib):
    return b"import os; os.write(os.open('out', os.O_CREAT | os.O_WRONLY), bytes(%d << 10))" % kib
print(attempt(write(1)), attempt(write(9000)))
print(attempt(b"import tempfile\\nwith tempfile.TemporaryFile() as file: file.write(bytes(9 << 20))"))
with open(os.environ["TMPDIR"] + "/filler", "wb") as filler:
    filler.write(bytes(4000 << 10))
print(attempt(write(200)), "is full" in why_sandbox_is_not_ready())
os.remove(filler.name)
print(attempt(write(200)), why_sandbox_is_not_ready())
sandbox.close()
"""


def test_a_full_temporary_folder_is_our_fault(bench_of, tmp_path):
    bench_of("landlock")
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", str(4 << 20), "--tmpfs", str(tmp_path)]
    if not shutil.which("bwrap") or subprocess.run([*small_disk, "true"], check=False).returncode:
        pytest.skip("needs bubblewrap")
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    output = subprocess.check_output([*small_disk, sys.executable, "-c", ON_A_SMALL_DISK], env=environment)
    assert output == b"1024 ours\nours\nours True\n204800 None\n"


SPIN = "import time\nwhile time.process_time() < {}: pass"


@pytest.mark.parametrize(
    ("wait_share", "seconds", "ending", "runs"),
    [
        pytest.param(-1, [0.25, 0], Ending.EXITED, 2, id="near-miss-on-a-crowded-host"),
        pytest.param(-1, [0.25] * 3, Ending.TIME_LIMIT, 3, id="near-miss-every-time"),
        pytest.param(-1, [60], Ending.TIME_LIMIT, 1, id="far-miss"),
        pytest.param(1e9, [0.25], Ending.TIME_LIMIT, 1, id="quiet-host"),
    ],
)
def test_a_near_miss_is_run_again(sandbox, monkeypatch, wait_share, seconds, ending, runs):
    """The program stands in for a crowd's effect: it is told how much CPU time each attempt takes."""
    monkeypatch.setattr(job, "_CROWDED_WAIT_SHARE", wait_share)
    started, start = [], job.BoxJob.start

    def start_with_next_input(self, *args):
        self.given = Input(str(seconds[len(started)]).encode())
        started.append(self)
        start(self, *args)

    with sandbox.load_source("limit = float(input())\n" + SPIN.format("limit")) as executable:
        monkeypatch.setattr(job.BoxJob, "start", start_with_next_input)
        assert executable.run(Input(), Limits(cpu_seconds=0.2)).ending is ending
    assert len(started) == runs
