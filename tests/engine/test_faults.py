"""Workers that die, rewards that fail, full queues, deadlines and shutdown."""

import json
import resource
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection

import httpx
import psutil
import pytest

from loadtest.harness import running_server
from tests.plugin import server_with_plugin, wait_until

SHORT_DEADLINE = {
    "REWARD_MAX_TEST_CPU_SECONDS": 1,
    "REWARD_MAX_TEST_WALL_SECONDS": 2,
    "REWARD_TASK_SECONDS": 2.9,
    "REWARD_DEADLINE_SECONDS": 3,
}


def request(reward, *replies, **columns):
    return {"rewards": [reward], "groups": [{"completions": replies, **columns}]}


def results(server, reward, *replies, **columns):
    reply = server.post(request(reward, *replies, **columns)).json()
    return list(zip(reply["scores"][reward], reply["reasons"][reward], strict=True))


@contextmanager
def held_request(server, reward, gate):
    """A request that stays in a worker until the block ends."""
    with ThreadPoolExecutor() as threads:
        future = threads.submit(results, server, reward, f"wait-for {gate}")
        wait_until(gate.with_suffix(".waiting").exists)
        try:
            yield
        finally:
            gate.touch()
        assert future.result() == [(1, "ok")]


def test_a_row_whose_worker_died_is_retried_once(obeying, tmp_path):
    before = obeying.metric("reward_worker_restarts_total")
    assert results(obeying, "obey", "a", f"die-once {tmp_path}/died", "b") == [(1, "ok")] * 3
    assert obeying.metric("reward_worker_restarts_total") == before + 1


@pytest.mark.parametrize(
    ("reward", "result"), [("obey", (0, "too_expensive")), ("obey_in_code_slot", (None, "internal_error"))]
)
def test_a_second_death_costs_no_other_row_its_score(obeying, reward, result):
    assert results(obeying, reward, "a", "die-always", "b") == [(1, "ok"), result, (1, "ok")]


def test_a_reward_that_kills_its_worker_costs_no_other_reward(obeying):
    groups = [{"answer": gold, "completions": ["die-always \\boxed{1}"]} for gold in ("1", "")]
    assert obeying.score(["accuracy", "obey"], groups)["scores"] == {"accuracy": [1, None], "obey": [0, 0]}


def test_odd_details_fail_no_batch(obeying):
    reply = obeying.score(["obey"], [{"completions": ["odd-details"]}], details=True)
    assert reply["details"]["obey"] == [{"ratio": "NaN", "kind": "<class 'int'>"}]


def test_killing_every_other_process_changes_no_verdict(obeying):
    for process in psutil.Process(obeying.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    groups = [{"answer": n, "completions": [f"\\boxed{{\\sqrt{{{n * n}}}}}"]} for n in range(100)]
    assert obeying.score(["accuracy"], groups)["total"] == [1] * 100


def test_a_failing_reward_is_null_and_its_text_stays_out_of_the_log(obeying):
    failed = (None, "internal_error")
    assert results(obeying, "obey", "raise private", "nan", "a") == [failed, failed, (1, "ok")]
    assert "KeyError" in obeying.log()
    assert "private" not in obeying.log()


def test_a_fault_nulls_the_totals_of_its_whole_group(obeying):
    groups = [{"completions": ["a", second]} for second in ("raise x", "unsure", "b")]
    response = obeying.score(["obey"], groups)
    assert response["total"] == [None, None, None, None, 1, 1]
    assert response["scores"]["obey"] == [1, None, 1, None, 1, 1]


def test_slow_rows_are_all_scored_across_time_slices(obeying):
    assert results(obeying, "obey", *["sleep 0.06", "unsure"] * 6) == [(1, "ok"), (None, "bad_reference")] * 6


def test_only_a_versioned_reward_is_deduplicated_and_cached(obeying, tmp_path):
    def calls(reward, **columns):
        (tmp_path / "calls").write_text("")
        assert results(obeying, reward, *[f"count {tmp_path}/calls"] * 3, **columns) == [(1, "ok")] * 3
        return len((tmp_path / "calls").read_text())

    assert [calls("obey"), calls("obey")] == [3, 3]
    assert [calls("obey_cached"), calls("obey_cached", unread=1), calls("obey_cached", topic="a")] == [
        1,
        0,
        1,
    ]


def test_text_does_not_wait_behind_code(obeying, tmp_path):
    with held_request(obeying, "obey_in_code_slot", tmp_path / "gate"):
        assert results(obeying, "obey", "a") == [(1, "ok")]


def test_a_hang_up_frees_its_slot(obeying, tmp_path):
    body = json.dumps(request("obey_in_code_slot", f"wait-for {tmp_path}/never"))
    with closing(HTTPConnection(obeying.url.removeprefix("http://"))) as connection:
        connection.request("POST", "/score", body)
        wait_until((tmp_path / "never.waiting").exists)
    wait_until(lambda: obeying.metric("reward_slots_busy") == 0, seconds=30)
    assert obeying.metric("reward_pending_completions") == 0
    assert results(obeying, "obey_in_code_slot", "a") == [(1, "ok")]


def test_async_rows_all_wait_at_once_and_hold_up_no_other_work(obeying, tmp_path):
    gates = [tmp_path / str(row) for row in range(128)]
    with ThreadPoolExecutor() as threads:
        future = threads.submit(results, obeying, "obey_async", *(f"await {gate}" for gate in gates))
        wait_until(lambda: all(gate.with_suffix(".waiting").exists() for gate in gates))
        assert results(obeying, "obey", "a") == [(1, "ok")]
        for gate in gates:
            gate.touch()
        assert future.result() == [(1, "ok")] * 128


def test_an_async_reward_that_exits_ends_no_worker(obeying):
    before = obeying.metric("reward_worker_restarts_total")
    assert results(obeying, "obey_async", "exit", "a") == [(None, "internal_error"), (1, "ok")]
    assert obeying.metric("reward_worker_restarts_total") == before


def test_rows_wait_for_a_shared_worker_that_is_slow_to_take_them(tmp_path):
    # More connections than its socket can hold while the first row blocks it.
    with server_with_plugin(tmp_path, REWARD_WORKERS=1, REWARD_NETWORK_SLOTS=600) as server:
        assert results(server, "obey_async", "sleep 1", *["a"] * 599) == [(1, "ok")] * 600


def test_a_death_of_the_shared_worker_is_retried_and_never_a_zero(obeying, tmp_path):
    assert results(obeying, "obey_async", f"die-once {tmp_path}/died") == [(1, "ok")]
    assert results(obeying, "obey_async", "die-always") == [(None, "internal_error")]
    assert results(obeying, "obey_async", "raise x", "a") == [(None, "internal_error"), (1, "ok")]


def test_at_the_deadline_finished_rows_keep_their_scores(tmp_path):
    with server_with_plugin(tmp_path, REWARD_CODE_SLOTS=1, **SHORT_DEADLINE) as server:
        late = (None, "deadline")
        assert results(server, "obey_in_code_slot", "a", "sleep 30", "sleep 31") == [(1, "ok"), late, late]
        assert results(server, "obey_in_code_slot", "a") == [(1, "ok")]


@pytest.mark.parametrize(
    ("bound", "reward"),
    [
        ("REWARD_MAX_PENDING_BYTES", "obey"),
        ("REWARD_MAX_PENDING_COMPLETIONS", "obey"),
        ("REWARD_MAX_PENDING_PROGRAMS_PER_SLOT", "obey_in_code_slot"),
    ],
)
def test_a_full_queue_answers_429_until_it_empties(tmp_path, bound, reward):
    with server_with_plugin(tmp_path, REWARD_CODE_SLOTS=1, **{bound: 1}) as server:
        with held_request(server, reward, tmp_path / "gate"):
            refused = server.post(request(reward, "a"))
            assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
            assert server.http.get("/healthz").status_code == 200
        assert results(server, reward, "a") == [(1, "ok")]


def test_with_the_code_queue_full_only_programs_are_refused_and_before_their_upload_ends(tmp_path):
    with (
        server_with_plugin(tmp_path, REWARD_CODE_SLOTS=1, REWARD_MAX_PENDING_PROGRAMS_PER_SLOT=1) as server,
        held_request(server, "obey_in_code_slot", tmp_path / "gate"),
        closing(HTTPConnection(server.url.removeprefix("http://"))) as connection,
    ):
        head = b'{"rewards": ["obey_in_code_slot"], "groups": ['
        connection.request("POST", "/score", head, {"Content-Length": 2**20})
        assert connection.getresponse().status == 429
        assert results(server, "obey", "a" * 2**20) == [(1, "ok")]


def test_more_requests_at_once_than_the_usual_open_file_limit_holds():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
        server = stack.enter_context(running_server())
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        body = json.dumps(request("format", "a")).encode()
        connections = [HTTPConnection(server.url.removeprefix("http://")) for _ in range(300)]
        for connection in connections:
            stack.callback(connection.close)
            connection.request("POST", "/score", body[:1], {"Content-Length": len(body)})
        for connection in connections:
            connection.send(body[1:])
        assert {connection.getresponse().status for connection in connections} == {200}


def test_sigterm_turns_readyz_off_and_drains(tmp_path):
    with server_with_plugin(tmp_path) as server:
        children = psutil.Process(server.pid).children(recursive=True)
        with held_request(server, "obey", tmp_path / "gate"):
            server.process.send_signal(signal.SIGTERM)
            wait_until(lambda: server.http.get("/readyz").status_code == 503)
            refused = server.post(request("obey", "a"))
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        assert server.process.wait(30) == 0
        assert not any(map(is_alive, children))


def test_no_worker_outlives_a_killed_server(tmp_path):
    with server_with_plugin(tmp_path) as server, ThreadPoolExecutor() as threads:
        future = threads.submit(results, server, "obey", f"wait-for {tmp_path}/never")
        wait_until((tmp_path / "never.waiting").exists)
        children = psutil.Process(server.pid).children(recursive=True)
        server.process.kill()
        assert isinstance(future.exception(), httpx.TransportError)
        wait_until(lambda: not any(map(is_alive, children)), seconds=30)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
