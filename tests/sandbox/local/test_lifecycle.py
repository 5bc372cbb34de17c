"""Time limits under load, and what happens when processes are killed."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from reward_service.core.settings import current_settings
from reward_service.sandbox.interface import Ending, Input, Limits, UnsupportedError
from reward_service.sandbox.local import isolation, landlock, self_check
from tests.plugin import wait_until
from tests.sandbox.isolation import require_isolation


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("while True: pass", id="spins"),
        pytest.param("import time; time.sleep(60)", id="sleeps"),
        pytest.param("import time\nwhile True: time.sleep(0.001)", id="naps"),
        pytest.param("import os\nwhile True: os.sched_yield()", id="yields"),
        pytest.param(
            "import os\nfile = os.open('f', os.O_CREAT | os.O_WRONLY | os.O_SYNC)\n"
            "for _ in range(10**6): os.pwrite(file, b'x', 0)",
            id="waits-for-the-disk",
        ),
        pytest.param("import os; os.kill(os.getpid(), 19)", id="stops-itself"),
        pytest.param("import threading, time; threading.Timer(60, print).start()", id="leaves-a-thread"),
    ],
)
def test_time_limit(sandbox, source):
    assert sandbox.run(source, cpu_seconds=0.1, wall_seconds=0.1).ending is Ending.TIME_LIMIT


def test_sleep_counts_as_wall_time(sandbox):
    run = sandbox.run("import time; time.sleep(0.2)")
    assert run.ending is Ending.EXITED
    assert run.wall_seconds > run.cpu_seconds


@contextmanager
def crowded_core(sandbox, spinners):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    sandbox.close()
    # Each in a session of its own, as the scheduler may share a core by session.
    spin = [sys.executable, "-S", "-c", "import time\nwhile time.process_time() < 20: pass"]
    crowd = [subprocess.Popen(spin, start_new_session=True) for _ in range(spinners)]
    try:
        yield
    finally:
        for process in crowd:
            process.kill()
            process.wait()
        os.sched_setaffinity(0, cores)
        sandbox.close()


def test_waiting_for_a_core_is_not_charged(sandbox):
    source = (
        "import time\nstart = time.time()\nwhile time.process_time() < 0.15: pass\nprint(time.time() - start)"
    )
    with crowded_core(sandbox, 4):
        run = sandbox.run(source, cpu_seconds=0.3, wall_seconds=0.3)
    assert run.ending is Ending.EXITED
    assert float(run.output) > 0.3


NAP = "import os, time; open('begun', 'w').close(); time.sleep(float(input())); print(os.getcwd())"


@pytest.mark.parametrize("victim", [0, 1], ids=["server", "child"])
@pytest.mark.parametrize("when", ["idle", "running"])
def test_a_killed_process_costs_no_verdict(each_sandbox, victim, when):
    with each_sandbox.load_source(NAP) as executable:
        scratch = executable.run(Input(b"0"), Limits()).output.decode().strip()
        wait_until(lambda: len(each_sandbox.processes_in(scratch)) == 2)
        processes = each_sandbox.processes_in(scratch)
        begun = Path(scratch, "begun")
        begun.unlink()
        if when == "idle":
            processes[victim].kill()
        else:
            threading.Thread(target=lambda: (wait_until(begun.exists), processes[victim].kill())).start()

        run = executable.run(Input(b"0" if when == "idle" else b"0.2"), Limits())

    assert (run.ending, run.exit_code) == (Ending.EXITED, 0)
    wait_until(lambda: not alive(processes[1]))


OWNER = """
from reward_service.sandbox.interface import *
from reward_service.sandbox.local import LocalSandbox
import sys
source = b"import time; open('begun', 'w').close(); time.sleep(%s)" % sys.argv[1].encode()
sandbox = LocalSandbox()
with sandbox.load(Program("python", {"main.py": source}, ("main.py",))) as executable:
    executable.run(Input(), Limits(wall_seconds=100))
sandbox.close()
"""


def test_nothing_outlives_a_killed_owner(each_sandbox, tmp_path):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", OWNER, "90"], env=environment) as owner:
        wait_until(lambda: list(tmp_path.glob("*/begun")))
        family = psutil.Process(owner.pid).children(recursive=True)
        owner.kill()

    assert len(family) >= 2
    wait_until(lambda: not any(map(alive, family)))
    subprocess.run([sys.executable, "-c", OWNER, "0"], env=environment, check=True)
    assert list(tmp_path.iterdir()) == []


def test_runs_leak_no_descriptors(sandbox):
    sandbox.close()
    before = psutil.Process().num_fds()
    for source in ("print(1)", "1 / 0", "open('out', 'w')"):
        sandbox.run(source, Input(output="out"))
    sandbox.close()
    assert psutil.Process().num_fds() <= before


def test_refuses_with_neither_landlock_nor_bubblewrap(sandbox, monkeypatch):
    def no_landlock():
        raise OSError("kernel too old")

    monkeypatch.setattr(landlock, "abi", no_landlock)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(isolation, "choose", isolation.choose.__wrapped__)

    with pytest.raises(UnsupportedError, match=r"kernel too old.*bwrap is not installed.*REWARD_SANDBOX"):
        type(sandbox)().run("print(1)")
    (check,) = self_check()
    assert (check.ok, "bubblewrap" in check.fix) == (False, True)


def test_a_missing_compiler_is_refused_by_name(sandbox, monkeypatch):
    isolation.choose(current_settings().isolation)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UnsupportedError, match=r"apt-get install g\+\+"):
        type(sandbox)().run("int main() {}", language="cpp")


CONFINE = """
import os, socket, sys
from reward_service.sandbox.local import confine_self
if sys.argv[2] == "confined":
    confine_self()
import fractions, reward_service.core.reasons, yaml
attempts = {
    "read": lambda: open(sys.argv[1]),
    "write": lambda: open(sys.argv[1], "a"),
    "socket": socket.socket,
    "fork": lambda: os.fork() or os._exit(0),
    "signal": lambda: os.kill(os.getppid(), 0),
}
for name, attempt in attempts.items():
    try:
        attempt()
        print(name)
    except OSError:
        pass
"""


@pytest.mark.parametrize(("mode", "done"), [("confined", ""), ("free", "read write socket fork signal")])
def test_confine_self(tmp_path, mode, done):
    require_isolation("landlock")
    (tmp_path / "secret").touch()
    output = subprocess.check_output([sys.executable, "-c", CONFINE, tmp_path / "secret", mode], text=True)
    assert output.split() == done.split()
