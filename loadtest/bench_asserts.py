"""Assert tests: two boxes against release 0.1.0, which ran a test inside the program's process. One core."""

from functools import partial
from statistics import median

from loadtest.generated.rollouts import Case
from loadtest.harness import Server, running_server
from loadtest.inputs import begin
from loadtest.measure import medians, report_time, timed
from loadtest.release import release_variables

ROUNDS, CHECKS_A_ROUND = 2, 5
CALLS = 1000
PROGRAM = "```python\ndef add(a, b):\n    return a + b\n```"


def checks(salt: int) -> dict[str, str]:
    """Return four spellings of a `check` of small calls. Each salt gives new tests."""
    pairs = [(n, salt) for n in range(CALLS)]
    return {
        "a loop": f"for n in range({CALLS}):\n        assert f(n, {salt}) == n + {salt}",
        "a loop of lists": f"for n in range({CALLS}):\n        assert f([n], [{salt}]) == [n, {salt}]",
        "a table": f"inputs = {pairs}\n    results = {list(map(sum, pairs))}\n"
        "    for given, result in zip(inputs, results):\n        assert f(*given) == result",
        "an assert each": "\n    ".join(f"assert f({a}, {b}) == {a + b}" for a, b in pairs),
    }


def meet_labels(server: Server, cases: list[Case]) -> None:
    scores = server.score(["binary_code"], [case["group"] for case in cases])["total"]
    assert scores == [label for case in cases for label in case["expect"]]


def check_seconds(server: Server, body: str) -> float:
    group = {"entry_point": "add", "test": f"def check(f):\n    {body}", "completions": [PROGRAM]}
    return timed(partial(meet_labels, server, [{"group": group, "expect": [1]}]))


def one_round(cases: list[Case], variables: dict[str, str]) -> list[float]:
    """Return the time of the cases and of each check. The server is new, since one keeps what it has read."""
    with running_server(cores=1, REWARD_CACHE_ENTRIES=0, **variables) as server:
        check_seconds(server, checks(0)["a loop"])
        spellings = zip(*(checks(salt).values() for salt in range(1, CHECKS_A_ROUND + 1)), strict=True)
        return [
            timed(partial(meet_labels, server, cases)),
            *(median(check_seconds(server, body) for body in bodies) for bodies in spellings),
        ]


def main() -> None:
    cases = begin(__doc__).cases("code/function")
    with release_variables() as release:
        rounds = [(one_round(cases, {}), one_round(cases, release)) for _ in range(ROUNDS)]
    names = ["code/function", *(f"one check of {CALLS:,} calls, as {shape}" for shape in checks(0))]
    for name, ours, theirs in zip(names, *map(medians, zip(*rounds, strict=True)), strict=True):
        report_time(name, ours, theirs)


if __name__ == "__main__":
    main()
