"""The front process's handle on the zygote: a process that imports everything once, then forks workers.

Workers so share their memory, and a killed one is replaced in milliseconds. This module imports next to
nothing, so that a command can start the zygote first and load the rest meanwhile.
"""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Self

from reward_service.core import memfile

OWN_WORKER, SHARED_WORKER = b"w", b"s"
_SECRETS = frozenset({"REWARD_TOKEN", "REWARD_REDIS_URL"})
# For a shared worker to stop its VMs.
_CLOSE_SECONDS = 90
# Collections during the imports would find nothing.
_BOOT = "import gc; gc.disable(); from reward_service.engine.executors.worker import main; main()"


class Zygote:
    def __init__(
        self, variables: Mapping[str, str] | None = None, callers_rewards: bytes = b"", *, warm: bool = True
    ) -> None:
        """`variables` are settings on top of the environment's. `callers_rewards` are pickled.

        One that is not `warm` is ready sooner, and leaves the formula parser to the workers that need it.
        """
        environment = {**os.environ, **(variables or {})}
        self._environment = {name: value for name, value in environment.items() if name not in _SECRETS}
        self._callers_rewards, self._warm = callers_rewards, warm
        self._start()

    def _start(self) -> None:
        self._control, theirs = socket.socketpair()
        with theirs, open(memfile.create(self._callers_rewards), "rb") as rewards:
            descriptors = [theirs.fileno(), rewards.fileno()]
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, *map(str, descriptors), str(int(self._warm))],
                stdin=subprocess.DEVNULL,
                # A plug-in's print must not land in a command's output.
                stdout=2,
                pass_fds=descriptors,
                # Set order, and so SymPy's path to a verdict, is then the same on every replica.
                env={**self._environment, "PYTHONHASHSEED": "0"},
                # Ctrl-C is for the front process, which drains first.
                start_new_session=True,
            )

    def fork_worker(self, kind: bytes = OWN_WORKER) -> socket.socket:
        """Return a socket to a new worker."""
        if self._process.poll() is not None:
            self._control.close()
            self._start()
        return _connect_through(self._control, kind)

    def close(self) -> None:
        _hang_up(self._control)
        self._control.close()
        self._process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


_head_start: ContextVar[Zygote] = ContextVar("head_start")


@contextmanager
def head_start(*, warm: bool) -> Iterator[None]:
    """Start the zygote that `commands_zygote` will return."""
    with Zygote(warm=warm) as zygote:
        token = _head_start.set(zygote)
        try:
            yield
        finally:
            _head_start.reset(token)


def commands_zygote(*, warm: bool) -> Zygote:
    """Return the zygote that has had a head start, or else a new one."""
    return _head_start.get(None) or Zygote(warm=warm)


class SharedWorker:
    """The front process's handle on a worker that serves many slots. It is forked when first needed."""

    def __init__(self, zygote: Zygote) -> None:
        self._zygote = zygote
        self._control: socket.socket | None = None

    def connect(self) -> socket.socket:
        if self._control:
            try:
                return _connect_through(self._control, SHARED_WORKER)
            except ConnectionError:
                self._control.close()
                self._control = None
        self._control = self._zygote.fork_worker(SHARED_WORKER)
        # A worker that is blocked must not block the front process too.
        self._control.setblocking(False)
        return _connect_through(self._control, SHARED_WORKER)

    def close(self) -> None:
        """Return once the worker has ended."""
        if self._control:
            with self._control, suppress(OSError):
                _hang_up(self._control)
                self._control.settimeout(_CLOSE_SECONDS)
                self._control.recv(1)


def _connect_through(control: socket.socket, kind: bytes) -> socket.socket:
    ours, theirs = socket.socketpair()
    with theirs:
        try:
            socket.send_fds(control, [kind], [theirs.fileno()])
        except OSError:
            ours.close()
            raise
    return ours


def _hang_up(control: socket.socket) -> None:
    """Shut the socket down. A close would go unseen while a fork, such as a data loader, holds a copy."""
    with suppress(OSError):
        control.shutdown(socket.SHUT_WR)
