"""The zygote's main program, and the loop of each worker that it forks."""

import importlib
import os
import pickle
import signal
import socket
import sys
from contextlib import suppress
from typing import NoReturn

from reward_service.core import memfile
from reward_service.core.catalog import current_catalog
from reward_service.core.errors import SetupError
from reward_service.core.heap import settle_heap
from reward_service.core.logs import configure_logs
from reward_service.core.registry import register
from reward_service.core.scheduling import use_scheduler
from reward_service.core.settings import read_settings, use_settings
from reward_service.core.version import source_hash
from reward_service.engine.body import allow_long_integers
from reward_service.engine.executors.capacity import raise_open_file_limit
from reward_service.engine.executors.core_lender import CoreLender
from reward_service.engine.executors.shared_worker import serve_shared
from reward_service.engine.executors.wire import frame, receive_call
from reward_service.engine.executors.zygote import SHARED_WORKER
from reward_service.engine.shared_store import open_shared_store
from reward_service.rewards import math
from reward_service.sandbox.local.python_install import programs_python
from reward_service.sandbox.selection import close_sandboxes

_SECONDS_TO_TIDY_UP = 2


def main() -> NoReturn:
    descriptor, callers_rewards, warm = map(int, sys.argv[1:])
    control = socket.socket(fileno=descriptor)
    try:
        with use_settings(read_settings()) as settings:
            configure_logs(settings.log_level)
            _load_everything(callers_rewards, bool(warm))
            _serve_forks(control, None)
    except SetupError as error:
        _serve_forks(control, str(error))


def _load_everything(callers_rewards: int, warm: bool) -> None:
    """Do once here what every worker needs, so that they share its memory."""
    allow_long_integers()
    for module in "assemble", "describe", "executors.work_sharing":
        importlib.import_module(f"reward_service.engine.{module}")
    if size := memfile.size(callers_rewards):
        _register_callers_rewards(os.pread(callers_rewards, size, 0))
    os.close(callers_rewards)
    current_catalog()
    source_hash()
    open_shared_store()
    programs_python()  # A wrong REWARD_PYTHON stops the start.
    math.load_rules()
    if warm:
        math.build_parser()
    settle_heap()


def _register_callers_rewards(pickled: bytes) -> None:
    paths, rewards = pickle.loads(pickled)
    sys.path += [path for path in paths if path not in sys.path]
    try:
        rewards = pickle.loads(rewards)
    except Exception as error:
        raise SetupError(f"A reward of yours cannot be loaded in a worker: {error!r}") from None
    for reward in rewards:
        register(reward)


def _serve_forks(control: socket.socket, setup_error: str | None) -> NoReturn:
    # The kernel then reaps workers, and `os.wait` returns only once all are gone.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while (request := socket.recv_fds(control, 1, 1))[1]:
        with socket.socket(fileno=request[1][0]) as front:
            if os.fork() == 0:
                control.close()
                _be_worker(front, request[0] == SHARED_WORKER, setup_error)
    # The front process is gone. Idle workers leave by themselves; busy ones are not waited for.
    signal.signal(signal.SIGALRM, lambda *_: os.killpg(0, signal.SIGKILL))
    signal.alarm(_SECONDS_TO_TIDY_UP)
    with suppress(ChildProcessError):
        os.wait()
    os._exit(0)


def _be_worker(front: socket.socket, shared: bool, setup_error: str | None) -> NoReturn:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        # Whatever a reward starts must not keep this open, or the worker's death would go unseen.
        front.set_inheritable(False)
        os.register_at_fork(after_in_child=front.close)
        if shared:
            raise_open_file_limit()
            serve_shared(front)
        else:
            with suppress(ConnectionError), use_scheduler(CoreLender(front)):
                front.sendall(frame((os.getpid(), setup_error)))
                while call := receive_call(front):
                    front.sendall(call.run())
        close_sandboxes()
    finally:
        os._exit(0)
