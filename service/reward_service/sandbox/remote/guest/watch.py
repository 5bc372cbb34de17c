"""Starts one program and holds it to its limits, as process 1 of its jail: a process it cannot signal."""

import os
import resource
import select
import signal
import stat
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from reward_service.sandbox.interface import Ending, Pipe, Run
from reward_service.sandbox.remote.guest import jail, kernel
from reward_service.sandbox.remote.guest.jobs import STDERR_BYTES, Task

_POLL_SECONDS = 0.02
_READ_BYTES = 1 << 20
_NOT_EXECUTABLE = 127


class _Usage:
    """What the jail's processes have used, as far as /proc has shown it."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.cpu_seconds = 0.0
        self.peak_bytes = 0
        self._waited_seconds = 0.0

    @property
    def wall_seconds(self) -> float:
        return max(time.monotonic() - self.started - self._waited_seconds, 0)

    def sample(self) -> None:
        ticks = pages = 0
        for process in Path("/proc").glob("[0-9]*"):
            if process.name == "1":
                continue
            # It may end while we read.
            with suppress(OSError, IndexError):
                # After the name, which may hold anything, come fields 3 and up of proc_pid_stat(5).
                ticks += sum(map(int, (process / "stat").read_bytes().rpartition(b")")[2].split()[11:15]))
                threads = list((process / "task").iterdir())
                # Any thread shows the process's memory, but a main thread that has ended shows none.
                pages += int((threads[-1] / "statm").read_bytes().split()[1])
                for thread in threads:
                    waited = int((thread / "schedstat").read_bytes().split()[1]) / 1e9
                    self._waited_seconds = max(self._waited_seconds, waited)
        self.cpu_seconds = max(self.cpu_seconds, ticks / os.sysconf("SC_CLK_TCK"))
        self.peak_bytes = max(self.peak_bytes, pages * resource.getpagesize())


def watch(task: Task, patience_seconds: float) -> Run:
    limits = task.limits
    # The kernel counts the copy of this process, before the exec, in the program's peak.
    own_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    memory_bytes = max(limits.memory_bytes, own_bytes + (8 << 20))
    usage = _Usage()
    pid, stdout, stderr, setup_errors = _start(task)
    ended = kernel.pidfd_open(pid)
    received = {stdout: bytearray(), stderr: bytearray()}
    unfinished = [stdout, stderr]

    def receive(seconds: float) -> list[int]:
        ready = select.select([ended, *unfinished], [], [], seconds)[0]
        for stream in set(ready) - {ended}:
            if chunk := os.read(stream, _READ_BYTES):
                received[stream] += chunk
            else:
                unfinished.remove(stream)
        del received[stderr][:-STDERR_BYTES]
        return ready

    def ending() -> Ending:
        if usage.peak_bytes > memory_bytes:
            return Ending.MEMORY_LIMIT
        if len(received[stdout]) > limits.output_bytes:
            return Ending.OUTPUT_LIMIT
        late = usage.wall_seconds > limits.wall_seconds or time.monotonic() - usage.started > patience_seconds
        return Ending.TIME_LIMIT if late or usage.cpu_seconds > limits.cpu_seconds else Ending.EXITED

    next_sample = usage.started + _POLL_SECONDS
    while ended not in receive(_POLL_SECONDS):
        if time.monotonic() >= next_sample:
            usage.sample()
            next_sample = time.monotonic() + _POLL_SECONDS
            if ending() is not Ending.EXITED:
                break
    usage.sample()
    # This reaches only the jail: process 1 of a namespace sees nothing outside it.
    assert os.getpid() == 1
    os.kill(-1, signal.SIGKILL)
    _, status, used = os.wait4(pid, 0)
    usage.cpu_seconds = max(usage.cpu_seconds, used.ru_utime + used.ru_stime)
    usage.peak_bytes = max(usage.peak_bytes, used.ru_maxrss * 1024)
    if message := os.read(setup_errors, STDERR_BYTES):
        raise OSError(message.decode())
    while receive(0) != [ended]:
        pass
    if isinstance(task.given.output, str):
        received[stdout] = bytearray(_read_output_file(task.given.output, limits.output_bytes + 1))
    how = ending()
    output = bytes(received[stdout]) if how is Ending.EXITED else b""
    exit_code = os.waitstatus_to_exitcode(status)
    return Run(how, exit_code, output, bytes(received[stderr]), usage.cpu_seconds, usage.wall_seconds)


def _start(task: Task) -> tuple[int, int, int, int]:
    """The program's id, and our ends of its stdout, its stderr and a pipe that its exec closes."""
    ours, theirs = zip(os.pipe(), os.pipe(), os.pipe(), strict=True)
    pid = os.fork()
    if pid == 0:
        _become_program(task, *theirs)
    for descriptor in theirs:
        os.close(descriptor)
    return pid, ours[0], ours[1], ours[2]


def _become_program(task: Task, stdout: int, stderr: int, setup_errors: int) -> NoReturn:
    try:
        _connect_streams(task, stdout, stderr)
        jail.drop_privileges(task)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        args = [jail.path_of(arg) if isinstance(arg, Pipe) else arg for arg in task.given.args]
        environment = {
            "HOME": jail.SCRATCH,
            "TMPDIR": jail.SCRATCH,
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            **task.environment,
        }
        # A binary that the kernel will not load is the program's doing.
        with suppress(OSError):
            os.execvpe(task.command[0], [*task.command, *args], environment)
    except BaseException as error:
        os.write(setup_errors, repr(error).encode())
    finally:
        os._exit(_NOT_EXECUTABLE)


def _connect_streams(task: Task, stdout: int, stderr: int) -> None:
    source, output = task.given.stdin, task.given.output
    for stream in (stdout, stderr):
        # So that the program can open them again as /dev/stdout and /dev/stderr.
        os.fchmod(stream, 0o666)
    # Opening a pipe waits for its other end, and the other party may open the two in either order.
    stdin: list[int] = []
    path = jail.path_of(source) if isinstance(source, Pipe) else jail.STDIN
    opening = threading.Thread(target=lambda: stdin.append(os.open(path, os.O_RDONLY)))
    opening.start()
    if output is not None:
        stdout = os.open(jail.path_of(output) if isinstance(output, Pipe) else os.devnull, os.O_WRONLY)
    opening.join()
    for number, descriptor in enumerate([stdin[0], stdout, stderr]):
        os.dup2(descriptor, number)


def _read_output_file(name: str, most_bytes: int) -> bytes:
    """Return the content of a plain file. A link to ours, or a pipe that would block us, gives nothing."""
    with suppress(OSError):
        if stat.S_ISREG(os.lstat(name).st_mode):
            with open(name, "rb") as file:
                return file.read(most_bytes)
    return b""
