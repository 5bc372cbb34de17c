"""A provider of VMs, and Piston, behind the real server."""

import json
import shutil
import signal
import socket
from urllib.parse import urlsplit

import pytest

from loadtest.harness import running_server
from tests.sandbox.remote.standins.base import ALWAYS
from tests.sandbox.remote.support import ADD, CLOUDS, eventually, on

# Nothing that is sent to a provider holds the sum, unless the expected output is sent.
QUESTION, SECRET = "918273645 546372819\n", "1464646464"
ADDITION = {"input_output": {"inputs": ["1 2\n", QUESTION], "outputs": ["3\n", SECRET]}}
CALL = {
    "input_output": {"fn_name": "add", "inputs": [list(map(int, QUESTION.split()))], "outputs": [int(SECRET)]}
}
# An assert test goes to the provider, but not to the program's process.
ASSERT = {"test_list": ["xs = [7000000, 654321]\nassert add(*xs) == 7654321"]}
SEARCHES_FOR_THE_TEST = """
import glob, gzip, os, re
def readable():
    for path in glob.glob("../*") + glob.glob("/stdin") + glob.glob("/proc/[0-9]*/fd/0"):
        try:
            content = open(path, "rb").read(1 << 20) if os.path.isfile(path) else b""
            yield gzip.decompress(content) if path.endswith("gz") else content
        except OSError:
            pass
    try:
        open(f"/proc/{os.getppid()}/mem", "rb")
        if b"harness.py" in open(f"/proc/{os.getppid()}/cmdline", "rb").read():
            yield b"== 7654321".hex().encode()
    except OSError:
        pass
def add(a, b):
    return 7654321 * any(b"== 7654321".hex().encode() in content for content in readable())
"""
CONTEST = {
    "id": "1/A",
    "language": "python",
    "time_limit": 2,
    "memory_limit": 256,
    "input_mode": "file",
    "official_tests": [{"input": QUESTION, "output": SECRET}],
    "generated_checker": "import sys; print(int(len({int(open(p).read()) for p in sys.argv[2:]}) == 1))",
}
ADD_FILES = "print(sum(map(int, open('input.txt').read().split())), file=open('output.txt', 'w'))"
ADD_CPP = '#include <cstdio>\nint main() { long a, b; scanf("%ld %ld", &a, &b); printf("%ld", a + b); }'


def group(columns, *programs, language="python"):
    return {**columns, "completions": [f"```{language}\n{program}\n```" for program in programs]}


@on("e2b", "piston")
def test_rewards_through_a_provider(name, stand_in, environment):
    with running_server(
        REWARD_SANDBOX=name, REWARD_WORKERS=1, REWARD_LINGER_SECONDS=0, **environment
    ) as server:
        function = "def add(a, b): return a + b"
        groups = [group(ADDITION, "print(3)", "def"), group(CALL, function)]
        groups += [group(ASSERT, function, SEARCHES_FOR_THE_TEST)]
        response = server.score(["code", "binary_code"], groups)
        assert response["scores"] == {"code": [0.5, 0, 1, 1, 0], "binary_code": [0, 0, 1, 1, 0]}

        groups = [group(CONTEST, ADD_FILES, ADD_FILES.replace("sum", "max"))]
        # Only Piston compiles in a way of its own.
        if shutil.which("g++") and name == "piston":
            groups += [
                group(CONTEST | {"language": "cpp", "input_mode": "stdio"}, ADD_CPP, "(", language="cpp")
            ]
        scores = server.score(["cf_code"], groups)["scores"]["cf_code"]
        assert scores == pytest.approx([1.1, 0, 1.1, -0.1][: 2 * len(groups)])

        sent = b"".join(stand_in.received)
        assert QUESTION.encode() in sent
        number = int(SECRET).to_bytes(4, "little")
        for spelling in SECRET.encode(), number:
            assert spelling not in sent
            assert spelling.hex().encode() not in sent

        # A fault is null, and is not remembered.
        stand_in.fail("execute", 500, ALWAYS)
        response = server.score(["code"], [group(ADDITION, f"{ADD} # new")])
        assert (response["scores"], response["reasons"]) == ({"code": [None]}, {"code": ["provider_error"]})
        stand_in.heal()
        assert server.score(["code"], [group(ADDITION, f"{ADD} # new")])["scores"] == {"code": [1]}

        if name in CLOUDS:
            sleepers_sent_to(server, stand_in).close()
            eventually(lambda: not stand_in.running(), seconds=40)
            with sleepers_sent_to(server, stand_in):
                # The first signal lets requests finish, and the second does not.
                server.process.send_signal(signal.SIGINT)
                server.process.terminate()
                server.process.wait(40)
            assert stand_in.running() == 0


def sleepers_sent_to(server, stand_in):
    """An open connection whose request holds two VMs."""
    eventually(lambda: not stand_in.running())
    sleepers = group(ADDITION, "import time; time.sleep(58)", "import time; time.sleep(59)")
    rewards = [{"name": "code", "params": {"wall_seconds": 60}}]
    body = json.dumps({"rewards": rewards, "groups": [sleepers]})
    address = urlsplit(server.url)
    connection = socket.create_connection((address.hostname, address.port))
    head = f"POST /score HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Length: {len(body)}\r\n\r\n"
    connection.sendall((head + body).encode())
    eventually(lambda: stand_in.running() == 2)
    return connection


@on("piston")
def test_a_provider_that_fails_its_check_stops_the_server_from_starting(name, stand_in, environment):
    stand_in.languages = []
    refused = environment | {"REWARD_SANDBOX": name, "REWARD_WORKERS": 1}
    with pytest.raises(RuntimeError, match=r"Error: Piston .*no runtime"), running_server(**refused):
        pass
