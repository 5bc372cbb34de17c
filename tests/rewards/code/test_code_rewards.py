import json
import signal
import socket
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.plugin import wait_until
from tests.rewards.code.support import fenced, judged, needs_compiler, scores, stdin_tests

LABELLED_CASES = [
    json.loads(line)
    for name in ("edge.jsonl", "faults.jsonl")
    for line in Path(__file__).with_name(name).read_bytes().splitlines()
]
ECHO = stdin_tests(*((f"{n}\n", f"{n}\n") for n in range(6)))


@pytest.mark.parametrize("case", LABELLED_CASES, ids=lambda case: case["id"])
def test_labelled_cases(server, case):
    asked = case["reward"]
    if "slow-test" in case["id"]:
        asked = {"name": asked, "params": {"cpu_seconds": 0.2, "wall_seconds": 10}}
    (got,) = server.score([asked], [case["group"]])["scores"].values()
    assert got == pytest.approx([1 if label == "?" else label for label in case["expect"]])


@pytest.mark.parametrize(
    ("expected", "printed", "score"),
    [
        ("0.333333", "0.333334", 1),
        ("2.0 x", "2 x", 1),
        ("1e-07", "0", 1),
        ("2", "2.0", 0),
        ("1.5", "1_5e-1", 0),
        ("12e45", "120e44", 0),
        ("1 2", "1  2", 0),
        ("a", " a", 0),
        ("a\n\nb", "a\nb", 0),
        ("a", " \r\n\na", 1),
        ("\n a", " a", 1),
        ("\n a", "a", 0),
        ("nan", "nan", 1),
        ("1" * 400 + ".5", "2" * 400 + ".5", 0),
    ],
    ids=lambda value: str(value)[:12],
)
def test_output_comparison(server, expected, printed, score):
    assert scores(server, stdin_tests(("", expected)), f"print({printed!r})") == [score]


def verdicts(server, reward, program, **params):
    groups = [{**ECHO, "completions": [fenced(program)]}]
    reply = server.score([{"name": reward, "params": params}], groups, details=True)
    return reply["details"][reward][0]["tests"]


def test_three_timeouts_end_a_run(server):
    tests = verdicts(server, "code", "n = int(input())\nwhile 0 < n < 5: pass\nprint(n)", cpu_seconds=0.1)
    assert tests == ["correct", "time_limit", "time_limit", "time_limit", "not_run", "not_run"]


def test_sleep_is_charged_to_the_total(server):
    program = "import time\ntime.sleep(0.4)\nprint(input())"
    assert judged(server, ECHO, fenced(program), total_seconds=0.15) == [(pytest.approx(1 / 6), "time_limit")]


def test_binary_code_stops_at_the_first_failure(server):
    assert verdicts(server, "binary_code", "print(0)") == ["correct", "wrong_answer", *["not_run"] * 4]


def test_both_rewards_share_one_run(server):
    # The failing test prints the time, which a second run would not repeat.
    groups = [{**ECHO, "completions": [fenced("import time\nprint(time.time_ns() if int(input()) else 0)")]}]
    reply = server.score(["binary_code", "code"], groups, details=True)
    assert reply["scores"] == {"binary_code": [0], "code": [pytest.approx(1 / 6)]}
    assert reply["details"]["binary_code"] == reply["details"]["code"]
    assert reply["details"]["code"][0]["column"] == "verification_info"


@pytest.mark.parametrize(
    ("params", "named"),
    [
        ({"cpu_seconds": 31}, "REWARD_MAX_TEST_CPU_SECONDS"),
        ({"memory_mb": 10**6}, "REWARD_MAX_TEST_MEMORY_MB"),
        ({"total_seconds": 600}, "REWARD_TASK_SECONDS"),
        ({"language": "cobol"}, "python, cpp"),
    ],
)
def test_limits_above_the_ceilings_are_refused(server, params, named):
    response = server.post(
        {"rewards": [{"name": "code", "params": params}], "groups": [{**ECHO, "completions": [""]}]}
    )
    assert response.status_code == 422
    assert named in response.json()["detail"]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("No idea.", "no_code"),
        ("<think>" + fenced("print(input())"), "unfinished_reasoning"),
        (fenced("print("), "compile_error"),
        (fenced("print('\0')"), "compile_error"),
        (fenced("print(\ud800)"), "compile_error"),
        (fenced("(" * 100_000), "compile_error"),
        (fenced("1 / 0"), "runtime_error"),
        (fenced("x = b'x' * (200 << 20)"), "memory_limit"),
        (fenced("while True: print('x' * 9999)"), "output_limit"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_every_failure_of_the_model_is_a_zero(server, reply, reason):
    assert judged(server, ECHO, reply, reward="binary_code", memory_mb=100) == [(0, reason)]


def test_details_carry_any_text(server):
    replies = [fenced("print(\ud800)"), fenced("import os\nos.write(1, bytes([255, 0]))")]
    first, second = server.score(["code"], [{**ECHO, "completions": replies}], details=True)["details"][
        "code"
    ]
    assert first["tests"] == ["not_run"] * 6
    assert second["first_failure"] == "got '\ufffd\\x00'"


@needs_compiler
def test_cpp(server):
    columns = stdin_tests(("1\n", "2\n"), ("2\n", "4\n"), language="C++")
    program = '#include <cstdio>\nint main() { int n; scanf("%d", &n); printf("%d", n + 1); }'
    replies = fenced(program, "cpp"), fenced("int main() { oops }", "cpp"), fenced("print(2)")
    assert judged(server, columns, *replies) == [(0.5, "wrong_answer"), (0, "compile_error"), (0, "no_code")]


def test_math_and_code_share_a_request(server):
    groups = [
        {"solution": "4", "completions": ["\\boxed{4}", "\\boxed{5}"]},
        {**ECHO, "solution": "print(input())", "completions": [fenced("print(input())")]},
        {
            "reward_model": {"ground_truth": json.dumps(ECHO["verification_info"])},
            "completions": ["\\boxed{4}"],
        },
    ]
    reply = server.score(["accuracy", "code"], groups)
    assert reply["scores"] == {"accuracy": [1, 0, None, None], "code": [None, None, 1, 0]}
    assert reply["total"] == [1, 0, 1, 0]


def start_request(server, program):
    """An open connection whose program is being judged."""
    rewards = [{"name": "code", "params": {"wall_seconds": 60}}]
    body = json.dumps({"rewards": rewards, "groups": [{**ECHO, "completions": [fenced(program)]}]}).encode()
    url = server.http.base_url
    connection = socket.create_connection((url.host, url.port))
    head = f"POST /score HTTP/1.1\r\nHost: {url.host}\r\nConnection: close\r\n"
    head += f"Content-Length: {len(body)}\r\n\r\n"
    connection.sendall(head.encode() + body)
    wait_until(lambda: running_programs(server))
    return connection


def running_programs(server):
    """Told from the service's own processes by the threads that `SLOW` starts."""
    found = []
    for process in psutil.Process(server.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if process.num_threads() == 12:
                found.append(process)
    return found


# On one input, it waits for a signal. The comment keeps it out of the cache.
SLOW = """
    import signal, threading, time
    if (n := int(input())) == 1:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        for _ in range(11):
            threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
        signal.sigwait([signal.SIGUSR1])
    print(n)  # {}
"""


@pytest.mark.parametrize("generations", [1, 2], ids=["fork-server", "worker"])
def test_a_killed_ancestor_of_the_program_changes_no_verdict(small_server, generations):
    with start_request(small_server, SLOW.format(generations)) as connection:
        (first,) = running_programs(small_server)
        ancestor = first.parents()[generations - 1]
        assert ancestor.pid != small_server.pid
        ancestor.kill()
        wait_until(lambda: set(running_programs(small_server)) - {first})
        (second,) = set(running_programs(small_server)) - {first}
        second.send_signal(signal.SIGUSR1)
        reply = json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])
    assert reply["scores"] == {"code": [1]}


def test_a_client_that_hangs_up_frees_its_slot(small_server):
    start_request(small_server, SLOW.format("hangs up")).close()
    wait_until(lambda: not running_programs(small_server))
    assert scores(small_server, ECHO, "print(input())") == [1]
