"""Small requests that arrive together are scored as one batch, and each is answered as if it were alone."""

import json
import signal
from contextlib import ExitStack, closing
from http.client import HTTPConnection

from reward_service.engine.plan import plan_batch
from reward_service.engine.request import read_batch
from reward_service.engine.spool import Spool
from tests.plugin import wait_until

# Enough for the server to learn that a recipe's rows are quick.
WARM_UP_REQUESTS = 100


def request(rewards, *completions, **columns):
    return {"rewards": rewards, "groups": [{"completions": completions, **columns}], "breakdown": True}


def warm_up(server, body):
    for _ in range(WARM_UP_REQUESTS):
        server.post(body).raise_for_status()


def send_together(server, bodies, stack, name):
    """Return the connections, whose requests the server meets in one turn of its event loop."""
    address = server.url.removeprefix("http://")
    connections = [stack.enter_context(closing(HTTPConnection(address))) for _ in bodies]
    for connection in connections:
        connection.request("GET", "/healthz")
        connection.getresponse().read()
    server.process.send_signal(signal.SIGSTOP)
    try:
        for number, (connection, body) in enumerate(zip(connections, bodies, strict=True)):
            connection.request("POST", "/score", json.dumps(body), {"X-Request-Id": f"{name}{number}"})
    finally:
        server.process.send_signal(signal.SIGCONT)
    return connections


def answers_together(server, bodies, name):
    with ExitStack() as stack:
        responses = [connection.getresponse() for connection in send_together(server, bodies, stack, name)]
        return [(response.status, json.load(response)) for response in responses]


def answers_alone(server, bodies):
    return [(response.status_code, response.json()) for response in map(server.post, bodies)]


def shared_a_batch(server, name):
    """A reward's failure is logged under the ids of all requests in its micro-batch."""
    ids = (json.loads(line).get("request_id", "") for line in server.log().splitlines())
    return any(each.startswith(name) and "," in each for each in ids)


def test_each_gets_the_response_it_would_get_alone(obeying):
    rewards = ["accuracy", {"name": "obey", "weight": 0.5}]
    warm_up(obeying, request(rewards, "\\boxed{1}", answer="1"))
    bodies = [
        request(rewards, "\\boxed{2}", answer="2"),
        request(rewards, "\\boxed{2}", "\\boxed{3}", answer="2"),
        request(rewards, "raise x", "\\boxed{2}", answer="2"),
        request(rewards, "\\boxed{2}", answer=None),
        request(rewards, "\\boxed{2}", misnamed="2"),
        request(rewards, answer="2"),
        {"rewards": rewards, "groups": [], "breakdown": True},
        request(rewards, "\\boxed{2}", answer="2") | {"details": True},
        request(["accuracy"], "\\boxed{2}", answer="3"),
    ]
    counted = ("reward_groups_total", "reward_request_seconds_count", "reward_results_total")
    before = [obeying.metric(name) for name in counted]
    together = answers_together(obeying, bodies, "same")
    between = [obeying.metric(name) for name in counted]
    assert shared_a_batch(obeying, "same")
    assert together == answers_alone(obeying, bodies)
    assert [status for status, _ in together] == [200] * 4 + [422] + [200] * 4
    after = [obeying.metric(name) for name in counted]
    assert [first + last for first, last in zip(before, after, strict=True)] == [2 * n for n in between]


def test_a_request_that_waits_outlasts_the_cache_of_recipes():
    def read(weight):
        rewards = [{"name": "accuracy", "weight": weight}]
        return read_batch({"rewards": rewards, "groups": [{"completions": ["1"], "answer": "1"}]})

    waiting, *_ = map(read, range(1, 100))
    with Spool() as spool:
        assert plan_batch(spool, waiting, 0, 1).rows == 1


def test_one_requests_refusal_fails_no_other(obeying):
    rewards = [{"name": "obey", "weight": 2}]
    warm_up(obeying, request(rewards, "a"))
    bodies = [request(rewards, text) for text in ("raise x", "refuse", "a")]
    answers = answers_together(obeying, bodies, "refusal")
    assert shared_a_batch(obeying, "refusal")
    assert [(status, body.get("total")) for status, body in answers] == [
        (200, [None]),
        (422, None),
        (200, [2]),
    ]


def test_a_reward_that_ranks_completions_sees_only_its_own_request(obeying):
    bodies = [request(["length"], "\\boxed{1}", "\\boxed{1}" + " " * n, answer="1") for n in (1, 50, 500)]
    warm_up(obeying, bodies[0])
    assert answers_together(obeying, bodies, "ranked") == answers_alone(obeying, bodies)


def test_slow_rows_do_not_wait_for_each_other(obeying):
    rewards = [{"name": "obey", "weight": 3}]
    warm_up(obeying, request(rewards, "a"))
    obeying.post(request(rewards, "sleep 0.3"))
    answers_together(obeying, [request(rewards, "raise x")] * 4, "slow")
    assert '"slow3"' in obeying.log()
    assert not shared_a_batch(obeying, "slow")


def test_the_work_ends_when_the_last_client_leaves(obeying, tmp_path):
    rewards = [{"name": "obey", "weight": 4}]
    warm_up(obeying, request(rewards, "a"))
    with ExitStack() as stack:
        send_together(obeying, [request(rewards, f"wait-for {tmp_path}/never")] * 3, stack, "left")
        wait_until((tmp_path / "never.waiting").exists)
    wait_until(lambda: obeying.metric("reward_slots_busy") == 0, seconds=30)
    assert obeying.metric("reward_pending_completions") == 0
