"""Messages between the front process and a worker: a length, then a pickle."""

import os
import pickle
import socket
import struct
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import Any, NamedTuple

from reward_service.core.errors import RewardServiceError
from reward_service.core.logs import error_fields, log, request_id
from reward_service.engine.spool import Spool

LENGTH = struct.Struct("<Q")
_MAX_SPOOLS = 4

# During a call a worker may send `Asleep`, and then AWAKE. That is answered GO_ON, at once or after WAIT.
AWAKE = "awake"
GO_ON, WAIT = b"g", b"w"


class Asleep(NamedTuple):
    held_bytes: int


class WorkerCall(NamedTuple):
    function: Callable[..., Any]
    args: tuple[Any, ...]

    def run(self) -> bytes:
        """Return the message that answers the call."""
        try:
            return frame((self.function(*self.args), None))
        except Exception as error:
            return _failure(error)
        finally:
            self._release()

    async def run_async(self) -> bytes:
        try:
            return frame((await self.function(*self.args), None))
        except Exception as error:
            return _failure(error)
        finally:
            self._release()

    def _release(self) -> None:
        for spool in leading_spools(self.args):
            spool.close()


def leading_spools(args: Iterable[Any]) -> list[Spool]:
    """Return the spools that a call's arguments start with, which travel as descriptors."""
    return list(takewhile(lambda argument: isinstance(argument, Spool), args))


def frame(message: object) -> bytes:
    payload = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(payload)) + payload


def receive_call(front: socket.socket) -> WorkerCall | None:
    """Return the next call, or None if the front process has hung up. Binds the call's request id."""
    header, descriptors, _, _ = socket.recv_fds(front, LENGTH.size, _MAX_SPOOLS)
    if not header:
        return None
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    with front.makefile("rb") as stream:
        function, args, request = pickle.loads(stream.read(LENGTH.unpack(header)[0]))
    request_id.set(request)
    return WorkerCall(function, (*map(Spool, descriptors), *args))


def _failure(error: Exception) -> bytes:
    if not isinstance(error, RewardServiceError):
        log.error("a call failed in a worker", **error_fields(error))
    return frame((None, error))
