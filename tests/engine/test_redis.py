"""The shared cache, against a real Redis."""

import itertools
import json
import shutil
import signal
from contextlib import ExitStack
from http.client import HTTPConnection

import pytest
import redis

from loadtest.harness import running_server
from loadtest.services import running_redis
from tests.plugin import wait_until

pytestmark = pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")

fresh_golds = itertools.count(1)


class Store(ExitStack):
    def __init__(self, socket):
        super().__init__()
        self.socket = socket
        self.client = redis.Redis(unix_socket_path=str(socket))

    def start(self):
        self.process = self.enter_context(running_redis(self.socket))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("redis") / "r.sock") as store:
        store.start()
        yield store


@pytest.fixture(scope="module")
def replica(store):
    with running_server(
        REWARD_REDIS_URL=f"unix://{store.socket}", REWARD_CACHE_ENTRIES=0, REWARD_REDIS_TIMEOUT_SECONDS=3
    ) as server:
        yield server


def check_verdicts(server, gold):
    replies = [f"\\boxed{{{gold}}}", "\\boxed{0}"]
    groups = [{"answer": answer, "completions": replies} for answer in (gold, "")]
    assert server.score(["accuracy"], groups)["total"] == [1, 0, None, None]


def hits(server):
    return server.metric("reward_cache_lookups_total", tier="redis", outcome="hit")


def await_a_hit(server):
    gold, before = next(fresh_golds), hits(server)
    wait_until(lambda: check_verdicts(server, gold) or hits(server) > before)
    return gold


def test_replicas_share_verdicts_but_no_null_and_no_text(store, replica):
    store.client.flushall()
    gold = await_a_hit(replica)
    assert [store.client.ttl(key) > 0 for key in store.client.scan_iter()] == [True, True]
    assert not any(b"boxed" in key + store.client.get(key) for key in store.client.scan_iter())
    with running_server(REWARD_REDIS_URL=f"unix://{store.socket}") as other:
        await_a_hit(replica)
        check_verdicts(other, gold)
        assert hits(other) == 2


@pytest.mark.parametrize("damage", ["garbage", "swapped", "wrong-type"])
def test_corrupt_entries_are_ignored(store, replica, damage):
    gold = await_a_hit(replica)
    entries = {key: store.client.get(key) for key in store.client.scan_iter()}
    right, wrong = (
        next(entry for entry in entries.values() if word in entry) for word in (b"correct", b"wrong")
    )
    for key, entry in entries.items():
        store.client.delete(key)
        if damage == "wrong-type":
            store.client.lpush(key, "x")
        else:
            store.client.set(
                key, b'[1.0, "correct"]' if damage == "garbage" else wrong if b"correct" in entry else right
            )
    check_verdicts(replica, gold)


def test_many_requests_at_once_are_no_outage(replica):
    gold, errors = await_a_hit(replica), replica.metric("reward_redis_errors_total")
    body = json.dumps({"rewards": ["accuracy"], "groups": [{"answer": gold, "completions": ["0"]}]})
    connections = [HTTPConnection(replica.url.removeprefix("http://")) for _ in range(300)]
    # Held still, so that it finds them all waiting.
    replica.process.send_signal(signal.SIGSTOP)
    for connection in connections:
        connection.request("POST", "/score", body, {"Connection": "close"})
    replica.process.send_signal(signal.SIGCONT)
    assert [json.load(connection.getresponse())["total"] for connection in connections] == [[0]] * 300
    assert replica.metric("reward_redis_errors_total") == errors


def test_a_full_redis_still_serves_reads(store, replica):
    gold, errors = await_a_hit(replica), replica.metric("reward_redis_errors_total")
    store.client.config_set("maxmemory", 1)
    check_verdicts(replica, next(fresh_golds))
    wait_until(lambda: replica.metric("reward_redis_errors_total") > errors)
    before = hits(replica)
    wait_until(lambda: check_verdicts(replica, gold) or hits(replica) > before)
    store.client.config_set("maxmemory", 0)


def test_a_frozen_redis_is_left_and_then_used_again(store, replica):
    gold = await_a_hit(replica)
    store.process.send_signal(signal.SIGSTOP)
    check_verdicts(replica, gold)
    store.process.send_signal(signal.SIGCONT)
    await_a_hit(replica)


def test_a_dead_redis_is_left_and_then_used_again(store, replica):
    gold = await_a_hit(replica)
    store.close()
    check_verdicts(replica, gold)
    with running_server(REWARD_REDIS_URL=f"unix://{store.socket}", REWARD_CACHE_ENTRIES=0) as born_without:
        check_verdicts(born_without, gold)
        store.start()
        await_a_hit(born_without)
    await_a_hit(replica)
