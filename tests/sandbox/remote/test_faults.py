"""A provider's fault is survived or is a ProviderError. It leaves no VM: `connect` counts them."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from reward_service.core.errors import SetupError
from reward_service.sandbox.interface import CompileError, Input, ProviderError, cancelled
from tests.sandbox.remote.standins.base import ALWAYS
from tests.sandbox.remote.support import ADD, BRIEF, CLOUDS, PROVIDERS, eventually, on, python, run

SLEEP = "import time; time.sleep(30)"
BROKEN_CALLS = [500, "drop", "lost-response", "garbage", "half"]
IMPATIENT = {
    "REWARD_MAX_TEST_CPU_SECONDS": 0.02,
    "REWARD_MAX_TEST_WALL_SECONDS": 0.05,
    "REWARD_PROVIDER_CALL_SECONDS": 0.1,
}


@pytest.fixture
def short_sleeps(monkeypatch):
    """Morph's SDK waits a second between its own attempts."""
    sleep = asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds, *result: sleep(min(seconds, 0.01), *result))


@on(*PROVIDERS)
def test_passing_faults_change_no_result(surveyed, stand_in):
    with surveyed().load(python(ADD)) as add:
        # A run has three attempts, and rate limits use none.
        for faults in (*[429] * 6, 503, "half"), (500, "lost-response"), ("garbage", "drop"):
            for fault in faults:
                stand_in.fail("execute", fault)
            assert add.run(Input(b"1 2"), BRIEF).output == b"3\n", faults


@on(*PROVIDERS)
def test_lasting_faults_are_the_providers(surveyed, stand_in, configure, short_sleeps):
    with surveyed().load(python(ADD)) as add:
        for fault in *BROKEN_CALLS, 429, "hang", "trickle":
            if fault == 429:
                configure(**IMPATIENT)
            stand_in.heal()
            stand_in.fail("execute", fault, ALWAYS)
            with pytest.raises(ProviderError):
                add.run(Input(b"1 2"), BRIEF)


@on(*CLOUDS)
@pytest.mark.parametrize(
    "faults", [(429, 429, 503, 503, 500, "drop"), ("lost-response", "garbage"), ("half", 429)], ids=str
)
def test_a_failed_start_is_repeated_and_leaves_no_vm(connect, stand_in, faults):
    for fault in faults:
        stand_in.fail("start", fault)
    connect().check()
    assert stand_in.calls["start"] == len(faults) + 1


@on(*CLOUDS)
def test_a_start_that_hangs(connect, stand_in):
    stand_in.fail("start", "hang", ALWAYS)
    with pytest.raises(ProviderError, match="Timeout"):
        run(connect(**IMPATIENT), ADD)


@on(*CLOUDS)
def test_a_failed_stop_is_repeated(connect, stand_in):
    for fault in 429, 500, "drop", "lost-response":
        stand_in.fail("stop", fault)
    connect().check()
    eventually(lambda: stand_in.calls["stop"] == 5)


@on("morph")
def test_a_vm_that_the_sdk_fails_to_clean_up_is_stopped(connect, stand_in, short_sleeps):
    stand_in.first_status = "pending"
    stand_in.fail("poll", 429)
    stand_in.fail("stop", 429)
    connect().check()
    assert stand_in.calls["start"] == 2


@on("e2b")
def test_a_failed_upload_is_repeated(surveyed, stand_in):
    stdin = bytes(hash((number, 1)) % 251 for number in range(300_000))
    for fault in 429, "garbage":
        stand_in.fail("upload", fault)
    assert run(surveyed(), "import sys; print(len(sys.stdin.buffer.read()))", stdin).output == b"300000\n"
    assert stand_in.calls["upload"] == 3


@on(*CLOUDS)
def test_a_vm_that_dies_is_replaced(surveyed, stand_in):
    with surveyed().load(python(ADD)) as add:
        stand_in.lose_vms()
        assert add.run(Input(b"1 2"), BRIEF).output == b"3\n"
    assert stand_in.calls["start"] == 2


@on("morph")
def test_a_command_that_the_sdk_repeats_runs_the_program_once(surveyed, stand_in):
    with surveyed().load(python("import time; print(time.time_ns())")) as clock:
        stand_in.fail("execute", "lost-response")
        clock.run(Input(), BRIEF)
    assert stand_in.calls["start"] == 1
    assert stand_in.outputs[-1] == stand_in.outputs[-2]


@on(*CLOUDS)
def test_a_completion_gets_one_vm_with_a_lifetime(name, surveyed, stand_in):
    sandbox = surveyed()
    with sandbox.load(python(ADD)) as add, sandbox.load(python("")):
        for _ in range(2):
            add.run(Input(b"1"), BRIEF)
        (vm,) = stand_in.vms.values()
    eventually(lambda: not stand_in.running())
    assert stand_in.calls["start"] == 1
    wanted = {
        "e2b": {"timeout": 600, "allow_internet_access": False},
        "morph": {"ttl_seconds": 600, "ttl_action": "stop"},
    }
    assert wanted[name].items() <= vm.settings.items()


@on("e2b")
def test_an_error_stops_the_vm(surveyed, stand_in):
    sandbox = surveyed()
    with pytest.raises(CompileError):
        run(sandbox, "def")
    with pytest.raises(ZeroDivisionError), sandbox.load(python(ADD)):
        raise ZeroDivisionError
    eventually(lambda: not stand_in.running())


@on("e2b")
def test_starts_keep_to_the_quota_and_the_pace(surveyed, stand_in, monkeypatch):
    sandbox = surveyed(REWARD_PROVIDER_SLOTS=2, REWARD_PROVIDER_STARTS_PER_SECOND=4)
    # Taken as each call leaves, since a busy stand-in may receive two at once.
    times, start = [], sandbox._cloud.start
    monkeypatch.setattr(sandbox._cloud, "start", lambda *args: times.append(time.monotonic()) or start(*args))
    stand_in.fail("stop", "slow")
    with ThreadPoolExecutor(3) as pool:
        assert [each.output for each in pool.map(lambda _: run(sandbox, "print()"), range(3))] == [b"\n"] * 3
    assert stand_in.most_vms <= 2
    assert min(later - earlier for earlier, later in pairwise(times)) > 0.2


def run_until_cancelled(sandbox, stop):
    cancelled.set(stop)
    return run(sandbox, SLEEP, wall_seconds=50)


@pytest.mark.parametrize(("name", "how"), [("e2b", "cancel"), ("morph", "close")])
@pytest.mark.parametrize(
    ("fault", "call", "count"),
    [
        pytest.param(429, "start", 2, id="backing-off"),
        pytest.param("slow", "start", 1, id="starting"),
        pytest.param(None, "execute", 3, id="running"),
    ],
)
def test_giving_up_stops_the_vm(surveyed, stand_in, how, fault, call, count):
    sandbox, stop = surveyed(), threading.Event()
    stand_in.fail("start", fault, ALWAYS)
    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(run_until_cancelled, sandbox, stop)
        eventually(lambda: stand_in.calls[call] >= count)
        stop.set() if how == "cancel" else sandbox.close()
        with pytest.raises(ProviderError, match="cancelled"):
            work.result()
    if fault != 429:
        eventually(lambda: stand_in.calls["stop"] == 1)
    eventually(lambda: not stand_in.running())


@on("piston")
def test_giving_up_on_piston(connect, stand_in):
    sandbox, stop = connect(), threading.Event()
    stand_in.fail("execute", "hang")
    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(run_until_cancelled, sandbox, stop)
        eventually(lambda: stand_in.calls["execute"])
        stop.set()
        with pytest.raises(ProviderError, match="cancelled"):
            work.result()


@pytest.mark.parametrize(
    ("name", "variable", "value"),
    [
        ("e2b", "E2B_API_KEY", ""),
        ("e2b", "E2B_API_KEY", "a-wrong-key"),
        ("morph", "MORPH_API_KEY", ""),
        ("morph", "MORPH_API_KEY", "a-wrong-key"),
        ("morph", "MORPH_API_KEY", "a-wrong-key\nof-two-lines"),
        ("morph", "REWARD_MORPH_SNAPSHOT", ""),
        ("piston", "REWARD_PISTON_ENDPOINTS", ""),
        ("piston", "REWARD_PISTON_ENDPOINTS", "127.0.0.1:2000"),
    ],
)
def test_a_bad_setting_fails_at_start_by_name(connect, variable, value):
    with pytest.raises(SetupError, match=variable) as raised:
        connect(**{variable: value}).check()
    assert "a-wrong-key" not in str(raised.value)
