"""The worker's side of lending out a core while its program sleeps."""

import socket
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from reward_service.core.scheduling import Scheduler
from reward_service.engine.executors.wire import AWAKE, GO_ON, Asleep, frame


class CoreLender(Scheduler):
    """A worker's scheduler: it tells the front process when its work sleeps and wakes."""

    def __init__(self, front: socket.socket) -> None:
        self._front = front
        self._asleep = False

    def give_up_core(self, held_bytes: int) -> None:
        if not self._asleep:
            self._asleep = True
            self._front.sendall(frame(Asleep(held_bytes)))

    def take_back_core(self, paused: Callable[[], AbstractContextManager[object]] = nullcontext) -> None:
        if self._asleep:
            self._asleep = False
            self._front.sendall(frame(AWAKE))
            if self._front.recv(1) != GO_ON:
                with paused():
                    self._front.recv(1)
