"""The fork server: locks itself in, then keeps one child ready for the next job.

A child's cost is mostly the pages that it writes to, and Python writes to every object that it so much as
looks at. So whatever can be made or looked up before the fork, is.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import _thread
import gc
import marshal
import os
import resource
import sys

from . import interpreter, kernel, protocol

_OPEN_FILES = 64
_CANNOT_EXECUTE = 127
_DESCRIPTORS_SPACE = _socket.CMSG_SPACE(4 * protocol.MOST_DESCRIPTORS)
# A job's descriptors take the lowest free numbers: stdin, stdout, stderr, and then this.
_PROGRAM = 3
_CHANNEL = _OPEN_FILES - 1
_FILLER_BYTES_PER_SIZE = 16 << 10

_filler: list[bytes] = []


class Server:
    def __init__(self, channel: int) -> None:
        setup = marshal.loads(os.read(channel, protocol.PACKET_BYTES))
        interpreter.prepare(setup["import_path"], setup["preload"], setup["harness"])
        kernel.drop_privileges()
        if setup["ruleset"] is not None:
            kernel.enter_landlock(setup["ruleset"])
        os.dup2(channel, _CHANNEL)
        os.closerange(_PROGRAM, _CHANNEL)
        if channel > _CHANNEL:
            os.close(channel)
        self._channel = _socket.socket(fileno=_CHANNEL)
        rlimits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_NOFILE: _OPEN_FILES, **setup["rlimits"]}
        for name, most in rlimits.items():
            _lower_limit(name, most)
        kernel.Filter(setup["server_filter"]).load()
        self._filter = kernel.Filter(setup["child_filter"])
        self._own_pid = self._filter.operands(protocol.OWN_PID)
        halves = memoryview(protocol.EXEC_KEY.to_bytes(8, sys.byteorder)).cast("I")
        self._key_operands = [self._filter.operands(half) for half in halves]
        self._execveat: int | None = setup["execveat"]
        self._buffers = [bytearray(protocol.PACKET_BYTES)]

    def serve(self) -> None:
        """Returns only in a child whose job is a Python program, which `interpreter.run` then starts."""
        # libc's fork skips Python's at-fork hooks: there is one thread, and `random` must keep its seed.
        fork, wait, getpid, write, close = kernel.libc.fork, os.wait4, os.getpid, os.write, os.close
        dumps, loads = marshal.dumps, marshal.loads
        receive, buffers = self._channel.recvmsg_into, self._buffers
        own_pid, load_filter, runs_binaries = self._own_pid, self._filter.load, self._execveat is not None
        os.closerange(0, _PROGRAM)
        _settle_heap()

        while (pid := fork()) > 0:
            _, status, usage = wait(pid, 0)
            write(_CHANNEL, dumps((status, usage[0] + usage[1], usage[2])))
        if pid < 0:
            os._exit(1)

        # The child. Until it says STARTED, a failure is ours; after that, the program's.
        key = self._draw_exec_key() if runs_binaries else b""
        for operand in own_pid:
            operand[0] = getpid()
        load_filter()
        while True:
            if not receive(buffers, _DESCRIPTORS_SPACE)[0]:
                os._exit(0)
            action, argv, file_bytes, stdin_fifo, stdout_fifo = loads(buffers[0])
            write(_CHANNEL, protocol.STARTED)
            if action != protocol.COMPILE_PYTHON:
                break
            interpreter.compile_sources()
            os.closerange(0, _PROGRAM + 1)
            write(_CHANNEL, protocol.STAYING)
        close(_CHANNEL)
        _lower_limit(resource.RLIMIT_FSIZE, file_bytes)
        if stdin_fifo or stdout_fifo:
            _attach_fifos(stdin_fifo, stdout_fifo)
        if action == protocol.RUN_PYTHON:
            interpreter.load(_PROGRAM, argv)
        else:
            self._execute(argv, key)

    def _draw_exec_key(self) -> bytes:
        """Put a new key in the filter, and return it.

        Only a caller that knows the key may exec, and exec wipes the memory that holds it.
        """
        key = os.urandom(8)
        for operands, half in zip(self._key_operands, memoryview(key).cast("I"), strict=True):
            for operand in operands:
                operand[0] = half
        return key

    def _execute(self, argv: list[str], key: bytes) -> None:
        # Python ignores these two, and exec would hand that on.
        _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
        _signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)
        os.set_inheritable(_PROGRAM, False)
        os.unsetenv("LD_BIND_NOW")  # It pays only in a process that is forked many times.
        if argv[0] == protocol.STDOUT_TO_STDERR:
            os.dup2(2, 1)
            del argv[0]
        while "=" in argv[0] and not argv[0].startswith("/"):
            os.putenv(*argv.pop(0).split("=", 1))
        try:
            if self._execveat is not None:
                kernel.execute(self._execveat, _PROGRAM, argv, key)
            else:
                os.execv(argv[0], argv)
        except OSError as error:
            os.write(2, f"cannot execute {argv[0]}: {error.strerror}\n".encode())
        os._exit(_CANNOT_EXECUTE)


def _attach_fifos(stdin: str | None, stdout: str | None) -> None:
    """Opening a FIFO waits for its other end. Both wait at once, so the peer may take them in any order."""
    stdin_open = _thread.allocate_lock()

    def attach(path: str | None, flags: int, stream: int) -> None:
        if path:
            opened = os.open(path, flags)
            os.dup2(opened, stream)
            os.close(opened)

    def attach_stdin() -> None:
        attach(stdin, os.O_RDONLY, 0)
        stdin_open.release()

    stdin_open.acquire()
    _thread.start_new_thread(attach_stdin, ())
    attach(stdout, os.O_WRONLY, 1)
    stdin_open.acquire()


def _settle_heap() -> None:
    """Fill the gaps in the heap, so that a child's new objects share a few pages and do not scatter."""
    gc.collect()
    for block_bytes in range(48, 513, 16):  # The sizes that Python's allocator keeps apart.
        length = block_bytes - sys.getsizeof(b"")
        _filler.extend([bytes(length) for _ in range(_FILLER_BYTES_PER_SIZE // block_bytes)])
    gc.freeze()


def _lower_limit(name: int, most: int) -> None:
    try:  # noqa: SIM105
        resource.setrlimit(name, (most, most))
    except ValueError:
        pass  # The host's own limit is lower still.
