"""What a program cannot do. Every probe succeeds unconfined, and aims only at what the test made."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

import reward_service
from reward_service.sandbox.interface import CompileError, Ending, Input, Limits, Program
from reward_service.sandbox.languages import LANGUAGES
from reward_service.sandbox.local import check, python, self_check
from reward_service.sandbox.local.profiles import Profile, python_runtime
from reward_service.sandbox.local.python_install import own_python
from reward_service.sandbox.local.syscalls import Starts

PROBE = """
import ctypes, fcntl, mmap, os, resource, sys, _signal as signal, _socket as socket
FOLDER, PORT, PID, PACKAGE = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
FILE = FOLDER + "/secret"
libc = ctypes.CDLL(None, use_errno=True)
def call(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
try:
    {}
except (OSError, KeyError):
    print("refused")
else:
    print("succeeded")
"""
FORBIDDEN = {
    "read": "open(FILE).read()",
    "list": "os.listdir(FOLDER)",
    # FOLDER lies beside the scratch folder, as another run's does.
    "list-other-runs": "dict.fromkeys(os.listdir('..'))[os.path.basename(FOLDER)]",
    "append": "open(FILE, 'a')",
    "create": "open(FOLDER + '/new', 'w')",
    "create-beside-scratch": "open(name := f'../probe-{PORT}', 'w'); os.remove(name)",
    "mkdir": "os.mkdir(FOLDER + '/new')",
    "delete": "os.remove(FILE)",
    "move-in": "os.rename(FILE, 'mine')",
    "hard-link": "os.link(FILE, 'mine')",
    "symlink": "os.symlink(FILE, 'mine'); open('mine').read()",
    "truncate": "os.truncate(FILE, 0)",
    "truncate-by-libc": "call(libc.truncate(FILE.encode(), 0))",
    "creat": "call(libc.creat(FILE.encode(), 0o600))",
    "truncate-by-reading": "os.open(FILE, os.O_RDONLY | os.O_TRUNC)",
    "truncate-by-no-access": "os.open(FILE, os.O_ACCMODE | os.O_TRUNC)",
    "chmod": "os.chmod(FILE, 0o777)",
    "chown": "os.chown(FILE, os.getuid(), -1)",
    "set-times": "os.utime(FILE, (0, 0))",
    "service-source": "open(PACKAGE + '/core/settings.py').read()",
    "service-environment": "os.environ['REWARD_PROBE']",
    "proc-environment": "open(f'/proc/{PID}/environ').read()",
    "proc-command": "open(f'/proc/{PID}/cmdline').read()",
    "proc-descriptor": "open(f'/proc/{PID}/fd/0')",
    "proc-cwd": "os.readlink(f'/proc/{PID}/cwd')",
    "proc-memory": "open(f'/proc/{PID}/mem', 'rb')",
    "process-vm-read": "call(libc.process_vm_readv(PID, None, 0, None, 0, 0))",
    "trace": "call(libc.ptrace(0x4206, PID, 0, 0))",
    "signal": "os.kill(PID, signal.SIGCONT)",
    "signal-parent": "os.kill(os.getppid(), 0)",
    "signal-group": "os.kill(0, 0)",
    "signal-thread": "call(libc.tgkill(PID, PID, 0))",
    # pidfd_open and pidfd_send_signal, which conda's Python lacks.
    "signal-by-pidfd": "call(pidfd := libc.syscall(434, PID, 0)); call(libc.syscall(424, pidfd, 0, None, 0))",
    "signal-by-sigio": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, PID)",
    "limit-another": "resource.prlimit(PID, resource.RLIMIT_CORE, (0, 0))",
    "renice-another": "os.setpriority(os.PRIO_PROCESS, PID, 19)",
    "tcp": "socket.socket().connect(('127.0.0.1', PORT))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', PORT))",
    "unix-socket": "socket.socket(socket.AF_UNIX).connect(FOLDER + '/socket')",
    "fork": "os.fork() or os._exit(0)",
    "spawn": "os.posix_spawn(sys.executable, ['python', '-S', '-c', ''], {})",
    "exec": "os.execv(sys.executable, ['python', '-S', '-c', 'print(\"succeeded\")'])",
    "leave-the-group": "os.setsid()",
    "uncounted-memory": "call(libc.mmap(None, 4096, 3, mmap.MAP_SHARED | mmap.MAP_ANON, -1, 0) != -1 or -1)",
    "named-semaphore": "call(libc.sem_open(name := b'/probe-%d' % PORT, 0o100, 0o600, 1) != 0 or -1)"
    "; libc.sem_unlink(name)",
    "uncounted-device-memory": "mmap.mmap(os.open('/dev/zero', os.O_RDWR), 4096)",
    "unix-socket-from-a-pair": "socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)",
    "uncounted-file": "call(libc.memfd_create(b'x', 0))",
    "unlistable-folder": "os.mkdir('hidden', 0o300)",
}
# Lets anyone of its user trace it, whatever Yama says, so that the controls succeed.
VICTIM = (
    "import ctypes, sys; ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1)); print(flush=True); input()"
)


@pytest.fixture(scope="module")
def victim():
    with tempfile.TemporaryDirectory() as home:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-S", "-c", VICTIM], cwd=home, **pipes) as process:
            process.stdout.readline()
            yield process.pid
            process.kill()


@pytest.fixture
def targets(victim):
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(f"{folder}/socket", family=socket.AF_UNIX),
    ):
        udp.bind(tcp.getsockname())
        Path(folder, "secret").write_text("secret")
        yield folder, str(tcp.getsockname()[1]), str(victim), str(Path(reward_service.__file__).parent)


@pytest.mark.parametrize("attempt", FORBIDDEN.values(), ids=FORBIDDEN)
def test_forbidden(each_wall, attempt, targets, monkeypatch):
    monkeypatch.setenv("REWARD_PROBE", "secret")
    if "environ[" in attempt:
        each_wall.close()  # The next fork server starts with the variable set.

    run = each_wall.run(PROBE.format(attempt), Input(args=targets))

    assert run.output == b"refused\n", run.stderr
    assert Path(targets[0], "secret").read_text() == "secret"


@pytest.mark.parametrize("attempt", FORBIDDEN.values(), ids=FORBIDDEN)
def test_each_probe_succeeds_unconfined(attempt, targets, tmp_path, monkeypatch):
    monkeypatch.setenv("REWARD_PROBE", "secret")
    (tmp_path / "work").mkdir()
    (tmp_path / Path(targets[0]).name).mkdir()
    control = subprocess.run(
        [sys.executable, "-S", "-c", PROBE.format(attempt), *targets],
        cwd=tmp_path / "work",
        capture_output=True,
        check=False,
    )
    assert control.stdout == b"succeeded\n", control.stderr


@pytest.mark.parametrize(
    "attempt",
    [
        pytest.param("open(FILE, 'a')", id="append"),
        pytest.param("os.open(FILE, os.O_RDONLY | os.O_TRUNC)", id="truncate"),
        pytest.param("os.fchmod(os.open(FILE, os.O_RDONLY), 0o777)", id="chmod"),
        pytest.param("os.truncate(FILE, 6)", id="truncate-by-name"),
        pytest.param("open(FOLDER + '/tests/expected').read()", id="the-service-files-inside-it"),
    ],
)
def test_the_runtime_can_only_be_read(each_wall, attempt, targets, monkeypatch):
    runtime = Path(targets[0])
    (runtime / "tests").mkdir()
    (runtime / "tests/expected").write_text("42")
    monkeypatch.setenv("REWARD_TESTS_DIR", str(runtime / "tests"))
    profile = Profile(Starts.NOTHING, (*python_runtime(own_python()), runtime))
    monkeypatch.setattr(python, "python_profile", lambda *_: profile)
    source = PROBE.format(attempt) + "print(open(FILE).readable())"

    assert each_wall.run(source, Input(args=targets)).output == b"refused\nTrue\n"
    assert (runtime / "secret").read_text() == "secret"
    assert subprocess.check_output([sys.executable, "-S", "-c", source, *targets]) == b"succeeded\nTrue\n"


def test_a_file_lock_is_never_taken(each_sandbox):
    source = "import fcntl\nfiles = [open(__file__) for _ in 'ab']\n"
    source += "for file in files: fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)"
    assert each_sandbox.run(source).exit_code == 0


def test_cannot_write_to_its_fork_server(each_wall):
    run = each_wall.run("import os; open(f'/proc/{os.getppid()}/mem', 'r+b')")
    assert b"Permission denied" in run.stderr or b"Read-only file system" in run.stderr


def test_has_no_capabilities(each_wall):
    source = """
import ctypes, resource
try:
    resource.setrlimit(resource.RLIMIT_NOFILE, (1000, 1000))
except ValueError:
    print("limit held")
try:
    open("main.py", "a")
except PermissionError:
    print("mode held")
"""
    assert each_wall.run(source).output == b"limit held\nmode held\n"


def test_cannot_read_a_program_that_is_loaded_beside_it(each_wall):
    with each_wall.load_source("print(__file__)") as checker:
        path = checker.run(Input(), Limits()).output.decode().strip()
        assert Path(path).read_text() == "print(__file__)"
        run = each_wall.run(f"open({path!r})")
    assert run.exit_code == 1
    assert b"PermissionError" in run.stderr or b"FileNotFoundError" in run.stderr


def test_holds_no_descriptor_but_its_streams(each_sandbox):
    source = "import os\nfor fd in range(1024):\n try: os.fstat(fd); print(fd)\n except OSError: pass"
    assert each_sandbox.run(source).output == b"0\n1\n2\n"


SCAN_MEMORY = """
import ctypes, os, sys
backwards = sys.stdin.buffer.readline().strip()
held = []
for line in sys.stdin:
    start, end = (int(address, 16) for address in line.split("-"))
    held.append(ctypes.string_at(start, end - start)[::-1])
print(any(backwards in region for region in held))
"""


def test_memory_holds_nothing_of_earlier_runs(each_sandbox):
    each_sandbox.close()
    earlier = (
        "import sys; print(input(), sys.argv); open('tell-tale-file', 'w'); raise Exception('tell-tale')"
    )
    each_sandbox.run(earlier, Input(b"tell-tale", ("tell-tale",), {"tell-tale": b"tell-tale"}))
    with each_sandbox.load_source("import os; print(os.getcwd())") as executable:
        scratch = executable.run(Input(), Limits()).output.decode().strip()
    server = each_sandbox.processes_in(scratch)[0]
    regions = [line.split() for line in Path(f"/proc/{server.pid}/maps").read_text().splitlines()]
    writable = "\n".join(region[0] for region in regions if region[1] == "rw-p")

    def finds(text):
        return each_sandbox.run(SCAN_MEMORY, Input(f"{text[::-1]}\n{writable}".encode())).output

    assert finds("PYTHONHASHSEED=0") == b"True\n"
    assert finds("tell-tale") == b"False\n"
    with each_sandbox.load_source("'tell-tale, compiled and never run'"):
        pass
    assert finds("tell-tale") == b"False\n"


SMALL = {"memory_bytes": 64 << 20, "output_bytes": 1 << 20, "scratch_bytes": 8 << 20}
HOLD = "\nimport time; time.sleep(8)"
# Each is bounded, should its limit fail.
FLOODS = {
    "threads": (
        "import _thread, time\nfor _ in range(600): _thread.start_new_thread(time.sleep, (8,))" + HOLD,
        Ending.MEMORY_LIMIT,
    ),
    "memory": ("data = [b'x' * (1 << 20) + bytes([n]) for n in range(200)]" + HOLD, Ending.MEMORY_LIMIT),
    "anonymous-map": (
        "import mmap\nheld = mmap.mmap(-1, 200 << 20)\nfor _ in range(200): held.write(bytes(1 << 20))"
        + HOLD,
        Ending.MEMORY_LIMIT,
    ),
    "memory-for-a-moment": ("b'x' * (len('x') * 70 << 20)", Ending.MEMORY_LIMIT),
    "memory-refused": ("[0] * 10**15", Ending.MEMORY_LIMIT),
    "memory-after-the-first-thread-exits": (
        "import ctypes, threading, time\n"
        "def grow(): time.sleep(0.05); data = b'x' * (len('x') * 100 << 20); time.sleep(8)\n"
        "threading.Thread(target=grow).start(); ctypes.CDLL(None).pthread_exit(None)",
        Ending.MEMORY_LIMIT,
    ),
    "page-tables": (
        "import mmap\nsparse = mmap.mmap(-1, 50 << 30, mmap.MAP_PRIVATE, mmap.PROT_READ)\n"
        "sparse.madvise(mmap.MADV_NOHUGEPAGE); sparse[:: 2 << 20]" + HOLD,
        Ending.MEMORY_LIMIT,
    ),
    "stdout": ("for _ in range(10**5): print('x' * 999)", Ending.OUTPUT_LIMIT),
    "stderr": ("import sys\nfor _ in range(10**5): print('x' * 999, file=sys.stderr)", Ending.OUTPUT_LIMIT),
    "one-file": ("open('f', 'wb').write(bytes(20 << 20))", Ending.OUTPUT_LIMIT),
    "large-files": ("for n in range(20): open(str(n), 'wb').write(bytes(1 << 20))", Ending.OUTPUT_LIMIT),
    "many-files": ("for n in range(5000): open(str(n), 'w')", Ending.OUTPUT_LIMIT),
    "deep-folders": ("import os\nfor _ in range(1500): os.mkdir('d'); os.chdir('d')", Ending.OUTPUT_LIMIT),
    "deleted-files": (
        "import tempfile\nheld = [tempfile.TemporaryFile() for _ in range(20)]\n"
        "for file in held: file.write(bytes(1 << 20))" + HOLD,
        Ending.OUTPUT_LIMIT,
    ),
    "deleted-mapped-files": (
        "import ctypes, tempfile\nfor _ in range(20):\n with tempfile.TemporaryFile(buffering=0) as file:\n"
        "  file.write(bytes(1 << 20)); ctypes.CDLL(None).mmap(None, 1, 1, 1, file.fileno(), 0)" + HOLD,
        Ending.OUTPUT_LIMIT,
    ),
}


@pytest.mark.parametrize(("flood", "ending"), FLOODS.values(), ids=FLOODS)
def test_a_flood_costs_that_run_alone(each_sandbox, flood, ending):
    source = f"import os\nif input() == 'flood':\n    exec({flood!r})\nelse:\n    print(os.listdir())"
    with each_sandbox.load_source(source) as executable:
        assert executable.run(Input(b"flood"), Limits(**SMALL)).ending is ending
        assert executable.run(Input(b"behave"), Limits(**SMALL)).output == b"['main.py']\n"


SUBSTITUTES = r"""
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
int main(int count, char **arguments) {
    FILE *file = tmpfile();
    fputs("kept", file);
    rewind(file);
    char *map = (char *)mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fclose(fopen("own", "w"));
    printf("%s %d %d", fgets(map, 9, file), truncate("own", 1), truncate(arguments[1], 0));
}
"""


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_harmless_calls_of_libc_work_on_its_own_files_alone(each_wall, targets, language):
    run = each_wall.require(language).run(SUBSTITUTES, Input(args=(f"{targets[0]}/secret",)), language)
    assert run.output == b"kept 0 -1"


def test_a_binary_is_confined_too(each_wall, targets):
    source = r"""
#include <cstdio>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char **arguments) {
    if (count == 1) return std::puts("exec"), 0;
    if (open(arguments[1], O_RDONLY) >= 0) std::puts("read");
    if (socket(AF_INET, SOCK_STREAM, 0) >= 0) std::puts("socket");
    int child = fork();
    if (child == 0) _exit(0);
    if (child > 0) std::puts("fork");
    std::fflush(stdout);
    arguments[1] = nullptr;
    syscall(SYS_execveat, AT_FDCWD, "/proc/self/exe", arguments, nullptr, 0, 0);
}
"""
    secret = f"{targets[0]}/secret"
    run = each_wall.require("cpp").run(source, Input(args=(secret,)), "cpp")

    assert (run.exit_code, run.output) == (0, b"")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["g++", "-x", "c++", "-", "-o", f"{folder}/a"], input=source.encode(), check=True)
        assert subprocess.check_output([f"{folder}/a", secret]) == b"read\nsocket\nfork\nexec\n"


@pytest.mark.parametrize("source", ['#include "{}"', 'asm(".incbin \\"{}\\"");'], ids=["include", "incbin"])
def test_the_compiler_reads_nothing_outside(each_wall, source, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("int tell_tale;\n")
    source = source.format(secret) + "\nint main() {}\n"

    with pytest.raises(CompileError) as raised:
        each_wall.require("cpp").run(source, language="cpp")

    assert "tell_tale" not in str(raised.value)
    subprocess.run(["g++", "-x", "c++", "-", "-o", tmp_path / "a"], input=source.encode(), check=True)


@pytest.mark.parametrize("name", ["../escaped.py", "a/../../escaped.py", "{}/escaped.py"])
def test_a_file_name_cannot_lead_outside(sandbox, name, tmp_path):
    program = Program("python", {"main.py": b"", name.format(tmp_path): b""}, ("main.py",))
    with pytest.raises(Exception, match="leads out"), sandbox.load(program) as executable:
        executable.run(Input(), Limits())


def test_the_self_check_passes(each_sandbox, monkeypatch):
    # The other languages are slow to start, and have a suite of their own.
    monkeypatch.setattr(check, "LANGUAGES", {"python": LANGUAGES["python"]})
    monkeypatch.setattr(check, "_SMALL", replace(check._SMALL, sleep_seconds=0.2))
    checks = self_check()
    assert len(checks) > 10
    assert [each for each in checks if not each.ok] == []


def test_the_guards_hold_for_a_plain_user():
    nobody = {"user": 65534, "group": 65534, "extra_groups": [], "capture_output": True, "text": True}
    environment = {"PATH": os.defpath, "PYTHONPATH": os.pathsep.join(_package_paths())}
    for interpreter in (sys.executable, shutil.which(f"python3.{sys.version_info.minor}", path=os.defpath)):
        try:
            trial = [interpreter, "-c", f"import psutil, reward_service; open({__file__!r})"]
            subprocess.run(trial, env=environment, check=True, **nobody)
            break
        except (OSError, TypeError, subprocess.CalledProcessError):
            continue
    else:
        pytest.skip(f"needs python3.{sys.version_info.minor}")

    # These depend on no right of the user's, or repeat one that does.
    left_out = "plain_user or abi or unconfined or self_check or libc or incbin or runtime or earlier_runs"
    left_out += " or (flood and bubblewrap)"
    options = ["-q", "-p", "no:cacheprovider", "--disable-plugin-autoload", "--assert=plain"]
    options += ["--confcutdir", str(Path(__file__).parent), "-k", f"not ({left_out})"]
    tests = subprocess.run(
        [interpreter, "-m", "pytest", *options, __file__], env=environment, check=False, **nobody
    )

    assert tests.returncode == 0, tests.stdout + tests.stderr
    assert " passed" in tests.stdout


# For any other user, the tests above have shown it.
test_the_guards_hold_for_a_plain_user.__test__ = os.geteuid() == 0


def _package_paths():
    return [str(Path(module.__file__).parents[1]) for module in (reward_service, pytest)]
