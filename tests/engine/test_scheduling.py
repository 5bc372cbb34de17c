"""Steps that spread over idle slots, sleepers that give up their core, and work that a retry joins."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest

from reward_service.engine.executors.cores import Cores, Lease
from tests.engine.test_faults import request, results
from tests.plugin import server_with_plugin, wait_until
from tests.rewards.code.support import fenced, judged, stdin_tests

GIB = 1 << 30


@pytest.fixture(scope="module")
def two_slots(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    with server_with_plugin(folder, REWARD_CODE_SLOTS=2, REWARD_WORKERS=1, REWARD_LINGER_SECONDS=2) as server:
        yield server


def steps(server, *lines):
    response = server.score(["obey_in_steps"], [{"completions": ["\n".join(lines)]}], details=True)
    return response["details"]["obey_in_steps"][0]


def test_an_idle_slot_takes_steps_and_the_result_is_the_serial_one(two_slots, tmp_path):
    # The first step ends only once another worker has run the second.
    lines = [f"wait-for {tmp_path}/gate", f"touch {tmp_path}/gate", "a", "stop", "b", "stop"]
    done = steps(two_slots, *lines)
    assert done["lines"] == lines[:4]
    assert done["workers"][0] != done["workers"][1]


def test_the_steps_of_a_helper_that_died_are_run_again(two_slots, tmp_path):
    lines = [f"wait-for {tmp_path}/died", f"die-once {tmp_path}/died", "a"]
    assert steps(two_slots, *lines)["lines"] == lines


def test_a_program_split_over_slots_stops_at_its_third_timeout(two_slots):
    tests = stdin_tests(*((str(n), str(n)) for n in range(9)))
    program = fenced("n = int(input())\nwhile n in (1, 3, 4): pass\nprint(n)")
    assert judged(two_slots, tests, program, cpu_seconds=0.2) == [(2 / 9, "time_limit")]


def test_sleeping_programs_give_up_their_slots(two_slots):
    sleepers = [fenced(f"import time; time.sleep(50) # {n}") for n in range(3)]
    tests = stdin_tests(("", "1"))
    body = {
        "rewards": [{"name": "code", "params": {"wall_seconds": 60}}],
        "groups": [{**tests, "completions": sleepers}],
    }
    with closing(HTTPConnection(two_slots.url.removeprefix("http://"))) as connection:
        connection.request("POST", "/score", json.dumps(body))
        wait_until(lambda: two_slots.metric("reward_pending_completions") == 3)
        assert judged(two_slots, tests, fenced("import time; time.sleep(0.2); print(1)")) == [(1, "correct")]
        assert two_slots.metric("reward_pending_completions") == 3
    # Nobody joins them, so they end soon after the hang-up.
    wait_until(lambda: two_slots.metric("reward_pending_completions") == 0, seconds=30)


def test_a_retry_joins_the_work_of_a_request_that_hung_up(two_slots, tmp_path):
    reward, gate, waiting = "obey_cached_in_code_slot", tmp_path / "gate", tmp_path / "gate.waiting"
    with closing(HTTPConnection(two_slots.url.removeprefix("http://"))) as connection:
        connection.request("POST", "/score", json.dumps(request(reward, f"wait-for {gate}")))
        wait_until(waiting.exists)
        waiting.unlink()
    with ThreadPoolExecutor() as threads:
        retry = threads.submit(results, two_slots, reward, f"wait-for {gate}")
        wait_until(lambda: two_slots.metric("reward_pending_completions") == 2)
        # Past REWARD_LINGER_SECONDS.
        assert results(two_slots, "obey", "sleep 2.2") == [(1, "ok")]
        gate.touch()
        assert retry.result() == [(1, "ok")]
    assert not waiting.exists()


def test_sleepers_and_those_that_wake_stay_within_the_spare_memory():
    async def scenario():
        cores = Cores(1, spare_bytes=2 * GIB, max_sleepers=8)
        leases = []
        for held in 0, 0, 2 * GIB:
            await cores.take()
            leases.append(Lease(cores))
            leases[-1].fall_asleep(held)
        first, second, too_large = leases
        assert not cores.idle
        assert first.wake_if_room()
        assert not second.wake_if_room()
        waking = asyncio.create_task(second.wake())
        await asyncio.sleep(0)
        too_large.end()
        await waking
        first.end()
        second.end()
        assert cores.idle == 1

    asyncio.run(scenario())
