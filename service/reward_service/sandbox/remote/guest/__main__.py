"""Runs the job in the named file, and prints the response's size and first page. Its home is the cwd."""

import fcntl
import os
import pickle
import shutil
import sys
import time
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import BinaryIO

from reward_service.sandbox.interface import Pipe, Run
from reward_service.sandbox.remote.guest import jail
from reward_service.sandbox.remote.guest.jobs import PAGE_BYTES, GuestJob, Task, encode_response
from reward_service.sandbox.remote.guest.watch import watch

_ROOT, _PROGRAMS, _JOBS, _WORK = map(Path, ("root", "programs", "jobs", "work"))


def main(job_file: Path) -> None:
    os.umask(0o022)
    response_file = job_file.with_suffix(".response")
    with open("lock", "w") as lock:
        # An SDK repeats a command when its connection drops: the repeat waits, and gets the same response.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not response_file.exists():
            for earlier in _JOBS.iterdir():
                if earlier != job_file:
                    earlier.unlink()
            runs = _do(pickle.loads(zlib.decompress(job_file.read_bytes())))
            response_file.write_bytes(encode_response(job_file.name, runs))
    response = response_file.read_text()
    print(len(response), response[:PAGE_BYTES], flush=True)


def _do(job: GuestJob) -> list[Run]:
    _ROOT.mkdir(exist_ok=True)
    shutil.rmtree(_WORK, ignore_errors=True)
    _WORK.mkdir(0o700)
    runs = _run_together(job, _WORK.absolute())
    if job.keep_as is None:
        return runs
    given, (built,) = job.tasks[0].given, runs
    kept = _PROGRAMS / job.keep_as
    if isinstance(given.output, str):
        jail.write_files(kept, {given.output: built.output})
        (kept / given.output).chmod(0o755)
    else:
        jail.write_files(kept, given.files)
    return [built._replace(output=b"")]


def _run_together(job: GuestJob, folder: Path) -> list[Run]:
    pipes = {pipe for task in job.tasks for pipe in jail.pipes_of(task)}
    fifos = {pipe: folder / str(number) for number, pipe in enumerate(pipes)}
    for fifo in fifos.values():
        os.mkfifo(fifo)
        fifo.chmod(0o666)
    results = [folder / f"result-{number}" for number in range(len(job.tasks))]
    running = {}
    for task, result in zip(job.tasks, results, strict=True):
        with result.open("wb") as file:
            running[_start(task, job.patience_seconds, fifos, file)] = task
    abandoned: set[Pipe] = set()
    while running:
        pid, _ = os.waitpid(-1, os.WNOHANG if abandoned else 0)
        if pid:
            abandoned |= jail.pipes_of(running.pop(pid))
            continue
        # Whoever waits to open a pipe of a party that has ended gets the end of its input instead.
        for pipe in abandoned:
            os.close(os.open(fifos[pipe], os.O_RDWR))
        time.sleep(0.01)
    if not all(result.stat().st_size for result in results):
        sys.exit("The runner could not confine a program.")
    return [pickle.loads(result.read_bytes()) for result in results]


def _start(task: Task, patience_seconds: float, fifos: Mapping[Pipe, Path], result: BinaryIO) -> int:
    def outside() -> None:
        jail.leave_namespaces()
        os.waitpid(_fork(inside), 0)

    def inside() -> None:
        jail.enter(task, _ROOT.absolute(), _PROGRAMS.absolute(), fifos)
        pickle.dump(watch(task, patience_seconds), result)
        result.flush()

    return _fork(outside)


def _fork(work: Callable[[], None]) -> int:
    if pid := os.fork():
        return pid
    try:
        work()
    except BaseException as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    # Every test pays for this process, and Python's shutdown is a tenth of it.
    os._exit(0)
