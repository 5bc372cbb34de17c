"""The seccomp filters: an allowlist for a fork server, and a short one that each child adds to it.

The allowlist also covers what the first Landlock ABI does not: truncation, signals, sockets and ioctls.
"""

import errno
import os
import resource
import signal
import socket
from enum import Enum
from functools import cache
from typing import Any

from reward_service.core import memfile
from reward_service.sandbox.local.inside import protocol


class Starts(Enum):
    """What a job may start besides threads."""

    NOTHING = "nothing"
    ONE_BINARY = "one binary"
    PROCESSES = "processes"


# A name that this architecture lacks is skipped.
_HARMLESS = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek sendfile close close_range
    dup dup2 dup3 pipe pipe2 ftruncate
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64
    getcwd chdir fchdir unlink unlinkat rmdir rename renameat
    brk munmap mremap mprotect madvise msync
    futex set_robust_list set_tid_address rseq arch_prctl exit exit_group wait4 restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_sigpending sigaltstack pause
    clock_gettime clock_getres gettimeofday time times nanosleep clock_nanosleep alarm setitimer getitimer
    getpid getppid gettid getpgrp getuid geteuid getgid getegid getgroups getrlimit setrlimit getrusage
    getrandom uname sysinfo getcpu sched_getaffinity sendto recvfrom recvmsg
    creat statfs fstatfs getresuid getresgid
""".split()  # noqa: SIM905
# Succeed without doing anything: they would stall the disk, hide files, or let a program idle as runnable.
# No file lock is taken, and a lone process cannot tell.
_IGNORED = ("fsync", "fdatasync", "umask", "sched_yield", "fadvise64", "flock")
_SIGNALLING = ("kill", "tgkill")

_FCNTL_COMMANDS = (0, 1, 2, 3, 4, 1030)  # F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD_CLOEXEC
_FCNTL_LOCKS = (6, 7)  # F_SETLK, F_SETLKW
# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
_IOCTLS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
_PR_SET_SECCOMP = 22
_MAP_SHARED, _MAP_ANONYMOUS, _MAP_HUGETLB = 0x1, 0x20, 0x40000
_SOCKET_TYPE_BITS = 0xF
_CLONE_FILES, _CLONE_VFORK, _CLONE_PARENT, _CLONE_THREAD = 0x400, 0x4000, 0x8000, 0x10000
_CLONE_NAMESPACES = 0x7E020000
_OWNER_RWX = 0o700


def _libseccomp() -> Any:
    import pyseccomp  # Linux only, and loads libseccomp.

    return pyseccomp


class _Rules:
    def __init__(self, default: int) -> None:
        self._seccomp = _libseccomp()
        self._filter = self._seccomp.SyscallFilter(default)

    def add(self, action: int, name: str, *conditions: Any) -> None:
        if number(name) >= 0:
            self._filter.add_rule(action, name, *conditions)

    def bpf(self) -> bytes:
        with open(memfile.create(), "w+b") as file:
            self._filter.export_bpf(file)
            file.seek(0)
            return file.read()


def _equals(argument: int, value: int) -> Any:
    return _libseccomp().Arg(argument, _libseccomp().EQ, value)


def _differs(argument: int, value: int) -> Any:
    return _libseccomp().Arg(argument, _libseccomp().NE, value)


def _bits(argument: int, *, on: int = 0, off: int = 0) -> Any:
    return _libseccomp().Arg(argument, _libseccomp().MASKED_EQ, on | off, on)


def _int_equals(argument: int, value: int) -> Any:
    """Return a test of an `int` argument that ignores its upper half, as the kernel does."""
    return _bits(argument, on=value, off=0xFFFFFFFF & ~value)


def number(name: str) -> int:
    """Negative where this architecture has no such call."""
    seccomp = _libseccomp()
    return int(seccomp.resolve_syscall(seccomp.Arch.NATIVE, name))


@cache
def server_filter(starts: Starts, extra: tuple[str, ...] = ()) -> bytes:
    seccomp = _libseccomp()
    allow = seccomp.ALLOW
    # ENOSYS, so that libc falls back from a call that is newer than this list.
    rules = _Rules(seccomp.ERRNO(errno.ENOSYS))
    for name in (*_HARMLESS, *_SIGNALLING, *extra):
        rules.add(allow, name)
    for name in _IGNORED:
        rules.add(seccomp.ERRNO(0), name)
    for command in _FCNTL_COMMANDS:
        rules.add(allow, "fcntl", _equals(1, command))
    for command in _FCNTL_LOCKS:
        rules.add(seccomp.ERRNO(0), "fcntl", _equals(1, command))
    for request in _IOCTLS:
        rules.add(allow, "ioctl", _equals(1, request))
    rules.add(allow, "prctl", _equals(0, _PR_SET_SECCOMP))
    rules.add(allow, "prlimit64", _equals(0, 0))
    rules.add(allow, "clone", _bits(0, off=_CLONE_NAMESPACES | _CLONE_PARENT))
    rules.add(allow, "fork")
    # asyncio wakes itself through a connected pair, which can reach nothing else.
    stream = _bits(1, on=socket.SOCK_STREAM, off=_SOCKET_TYPE_BITS & ~socket.SOCK_STREAM)
    rules.add(allow, "socketpair", _equals(0, socket.AF_UNIX), stream)

    # Shared anonymous memory and huge pages can be held without counting as resident.
    rules.add(allow, "mmap", _bits(3, off=_MAP_SHARED | _MAP_HUGETLB))
    rules.add(allow, "mmap", _bits(3, off=_MAP_ANONYMOUS))
    # The supervisor must be able to look into every folder and see every file by name.
    rules.add(allow, "mkdir", _bits(1, on=_OWNER_RWX))
    rules.add(allow, "mkdirat", _bits(2, on=_OWNER_RWX))
    nameless = os.O_TMPFILE & ~os.O_DIRECTORY
    for name, flags in (("open", 1), ("openat", 2)):
        # Before ABI 3, Landlock lets O_RDONLY | O_TRUNC empty any file that can be read.
        rules.add(allow, name, _bits(flags, off=os.O_ACCMODE | os.O_TRUNC | nameless))
        rules.add(allow, name, _bits(flags, on=os.O_WRONLY, off=os.O_RDWR | nameless))
        rules.add(allow, name, _bits(flags, on=os.O_RDWR, off=os.O_WRONLY | nameless))

    if starts is Starts.ONE_BINARY:
        rules.add(allow, "execveat")
    if starts is Starts.PROCESSES:
        for name in ("execve", "vfork", "fallocate"):
            rules.add(allow, name)
        for name in ("chmod", "fchmod", "fchmodat"):  # A linker marks its output executable.
            rules.add(seccomp.ERRNO(0), name)
    return rules.bpf()


@cache
def child_filter(starts: Starts, pid: int = protocol.OWN_PID) -> bytes:
    """Return the filter that refuses what only the server needs. It is short, since each run compiles it."""
    seccomp = _libseccomp()
    refuse = seccomp.ERRNO(errno.EPERM)
    rules = _Rules(seccomp.ALLOW)
    rules.add(refuse, "prctl")
    for name in _SIGNALLING:
        rules.add(refuse, name, _differs(0, pid))
    # A program that kills itself dies of SIGSYS, so a SIGKILL always comes from us or from outside.
    rules.add(seccomp.KILL_PROCESS, "kill", _equals(0, pid), _int_equals(1, signal.SIGKILL))
    rules.add(seccomp.KILL_PROCESS, "tgkill", _equals(0, pid), _int_equals(2, signal.SIGKILL))
    if starts is not Starts.PROCESSES:
        # The kernel would answer a limit on CPU time with SIGKILL too.
        rules.add(seccomp.ERRNO(0), "setrlimit", _int_equals(0, resource.RLIMIT_CPU))
        rules.add(seccomp.ERRNO(0), "prlimit64", _int_equals(1, resource.RLIMIT_CPU), _differs(2, 0))
        rules.add(refuse, "fork")
        # Plain threads only: they share the descriptors that the supervisor looks at.
        rules.add(refuse, "clone", _bits(0, off=_CLONE_THREAD))
        rules.add(refuse, "clone", _bits(0, off=_CLONE_FILES))
        rules.add(refuse, "clone", _bits(0, on=_CLONE_VFORK))
    if starts is Starts.ONE_BINARY:
        rules.add(refuse, "execveat", _differs(5, protocol.EXEC_KEY))
    return rules.bpf()
