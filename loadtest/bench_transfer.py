"""Transfer: what it costs to bring large tests and single samples to the server."""

import asyncio
import base64
import json
import pickle
import random
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle

import httpx
import psutil

from loadtest.harness import Server, running_server
from loadtest.inputs import begin
from loadtest.measure import in_turns, memory_bytes, report, report_time, sampled, timed
from loadtest.shapes import Group
from reward_client import RewardClient, compute_score_async, compute_score_batch
from reward_client.exchange import CallOutcome, HttpCall
from reward_service.core.settings import MIB

TESTS = 10
STEPS, RANKS, PROGRAMS_PER_RANK = 5, 4, 8
SLIME_REQUESTS, SLIME_PROBLEMS = 128, 8
VERL_CALLS, VERL_ROUNDS = 4096, 3


def inputs(seed: int, total_bytes: int) -> list[str]:
    rng = random.Random(seed)
    return [rng.randbytes(total_bytes // TESTS // 2).hex() for _ in range(TESTS)]


def plain_tests(seed: int, total_bytes: int) -> dict[str, list[str]]:
    texts = inputs(seed, total_bytes)
    return {"inputs": texts, "outputs": [text[:8] for text in texts]}


def packed_tests(seed: int, packed_bytes: int) -> str:
    """Return tests packed as LiveCodeBench's are. Hex digits pack to about three quarters of their size."""
    texts = inputs(seed, packed_bytes * 4 // 3)
    tests = json.dumps([{"input": text, "output": text[:8], "testtype": "stdin"} for text in texts])
    return base64.b64encode(zlib.compress(pickle.dumps(tests), 1)).decode()


def program(number: int) -> str:
    """Return a right program that no other number gives, so that no verdict is shared."""
    return f"```python\nimport sys\nunused = {number}\nprint(sys.stdin.read(8))\n```"


class CountingClient(RewardClient):
    sent_bytes = 0

    def _send(self, call: HttpCall) -> CallOutcome:
        self.sent_bytes += len(call.content or b"")
        return super()._send(call)


def report_steps(server: Server) -> None:
    tests = plain_tests(0, 10**7)
    with CountingClient(server.url) as client:
        for step in range(STEPS):
            groups = [{"input_output": tests, "completions": [program(step)]}]
            assert client.score(groups, ["code"]).total == [1]
    copies = client.sent_bytes / len(json.dumps(tests))
    report("five steps on the same 10 MB of tests: copies sent", copies)


def report_ranks(server: Server) -> None:
    def body(seed: int) -> bytes:
        programs = [program(number) for number in range(PROGRAMS_PER_RANK)]
        group = {"private_test_cases": packed_tests(seed, 30 * 10**6), "completions": programs}
        return json.dumps({"rewards": ["code"], "groups": [group]}).encode()

    def post(content: bytes) -> None:
        assert server.http.post("/score", content=content).json()["total"] == [1] * PROGRAMS_PER_RANK

    with ThreadPoolExecutor(RANKS) as pool:
        bodies = list(pool.map(body, range(2 * RANKS)))
        in_turn = timed(lambda: list(map(post, bodies[:RANKS])))
        at_once = timed(lambda: list(pool.map(post, bodies[RANKS:])))
    report_time("four ranks with 30 MB of packed tests: at once, against in turn", at_once, in_turn)


def report_slime(server: Server) -> None:
    labels = [json.dumps(plain_tests(seed, 10**7)).encode() for seed in range(1, SLIME_PROBLEMS + 1)]
    front, idle_bytes = psutil.Process(server.pid), memory_bytes(server.pid)

    def post(http: httpx.Client, number: int) -> bool:
        opening = json.dumps({"response": program(number)})[:-1] + ', "label": '
        pieces = [opening.encode(), labels[number % SLIME_PROBLEMS], b"}"]
        length = {"Content-Length": str(sum(map(len, pieces)))}
        response = http.post("/slime?rewards=binary_code", content=iter(pieces), headers=length)
        return response.is_success and response.json() == 1

    unlimited = httpx.Limits(max_connections=None)
    with (
        httpx.Client(base_url=server.url, timeout=120, limits=unlimited, trust_env=False) as http,
        ThreadPoolExecutor(SLIME_REQUESTS) as pool,
        sampled(lambda: timed(lambda: server.http.get("/healthz")), every_seconds=0.05) as probes,
        sampled(lambda: (memory_bytes(server.pid), front.memory_info().rss), every_seconds=0.5) as memory,
    ):
        started = time.perf_counter()
        scored = sum(pool.map(partial(post, http), range(SLIME_REQUESTS)))
        seconds = time.perf_counter() - started
    name = "128 /slime requests with 10 MB labels"
    report(f"{name}: scored", scored, note=f"in {seconds:.1f} s")
    report(f"{name}: slowest /healthz", max(probes), " s")
    growth = max(total for total, _ in memory) - idle_bytes
    note = f"the front process holds {max(own for _, own in memory) / MIB:.0f} MiB"
    report(f"{name}: added memory", growth / MIB, " MiB", note)


def report_verl(server: Server, groups: list[Group]) -> None:
    rows = [(text, group["solution"]) for group in groups for text in group["completions"]]
    # A trainer sends no completion twice, and the server scores equal ones once.
    samples = [
        (" " * (n // len(rows)) + text, gold) for n, (text, gold) in zip(range(VERL_CALLS), cycle(rows))
    ]
    options = {"url": server.url, "prefill": ""}

    async def one_by_one() -> list[object]:
        return await asyncio.gather(*(compute_score_async("", *sample, **options) for sample in samples))

    with asyncio.Runner() as runner:
        batch = partial(compute_score_batch, None, *zip(*samples, strict=True), **options)
        assert runner.run(one_by_one()) == batch()
        calls, whole = in_turns(lambda: runner.run(one_by_one()), batch, rounds=VERL_ROUNDS)
    report_time("4,096 concurrent compute_score_async calls, against one batch", calls, whole)


def main() -> None:
    groups = begin(__doc__).groups("math/rollouts")
    with running_server(REWARD_CACHE_ENTRIES=0) as server:
        report_verl(server, groups)
        report_steps(server)
        report_slime(server)
        report_ranks(server)


if __name__ == "__main__":
    main()
