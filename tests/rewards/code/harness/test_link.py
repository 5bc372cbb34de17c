"""A call over a link leaves its arguments and its result as the same call in one process would."""

import copy
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reward_service.rewards.code.harness.inside import tester
from tests.rewards.code.linked import Ended, end, linked

ATOMS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | st.binary(max_size=3)
VALUES = st.recursive(
    ATOMS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(st.integers(), inner)
    ),
    max_leaves=6,
)
# Each takes a list that the program keeps from call to call, and two arguments.
STEPS = {
    "returns": lambda kept, a, b: a,
    "copies": lambda kept, a, b: a[:],
    "counts": lambda kept, a, b: len(a),
    "links": lambda kept, a, b: a.append(b),
    "reverses": lambda kept, a, b: a.reverse(),
    "pops": lambda kept, a, b: a and a.pop(),
    "retypes": lambda kept, a, b: a.__setitem__(slice(None), [float(x) if x in (0, 1) else x for x in a]),
    "keeps": lambda kept, a, b: kept.append(a),
    "changes-the-kept": lambda kept, a, b: [one.append(len(one)) for one in kept],
    "joins": lambda kept, a, b: a + b,
    "shows": lambda kept, a, b: kept,
}
CALLS = st.lists(st.tuples(st.sampled_from([*STEPS, "by-the-test"]), st.integers(0, 9), st.integers(0, 9)))


def shape(value, seen):
    """Return the value with its types, and with which of its lists are one and the same."""
    if type(value) in (list, dict):
        if id(value) in seen:
            return seen[id(value)]
        seen[id(value)] = len(seen)
    if type(value) in (list, tuple, dict):
        items = value.items() if type(value) is dict else value
        return type(value), [shape(item, seen) for item in items]
    return repr(value)


def played(call, lists, calls):
    results = []
    for step, first, second in calls:
        a, b = lists[first % len(lists)], lists[second % len(lists)]
        results.append(a.append(0) if step == "by-the-test" else call(step, a, b))
        lists += [result for result in results[-1:] if type(result) is list and step != "shows"]
    return shape([lists, results], {})


def program():
    kept = []
    return lambda step, a, b: STEPS[step](kept, a, b)


@given(st.lists(st.lists(ATOMS, max_size=3) | st.lists(VALUES, max_size=3), min_size=1, max_size=3), CALLS)
def test_changes_and_identities_survive(lists, calls):
    expected = played(program(), copy.deepcopy(lists), calls)
    with linked(program()) as link:
        assert played(link.ask_loader, copy.deepcopy(lists), calls) == expected


def test_a_lent_list_is_followed_through_a_callback():
    numbers, seen = list(range(9999)), []
    callbacks = []

    def function(given):
        if callable(given):
            callbacks.append(given)
        else:
            given.pop()
            callbacks[0](given)
            given.pop()

    with linked(function) as link:
        link.ask_loader(lambda given: seen.append((given is numbers, len(given))))
        link.ask_loader(numbers)
    assert (seen, len(numbers)) == ([(True, 9998)], 9997)


def test_containers_that_one_side_has_dropped_are_forgotten():
    with linked(lambda rows: [row[::-1] for row in rows]) as link:
        for n in range(50):
            assert link.ask_loader([[n, 1], [2]]) == [[1, n], [2]]
        assert not link.containers


def test_pandas_crosses_as_data():
    pd = pytest.importorskip("pandas", reason="needs pandas")
    table = pd.DataFrame(
        {"a": [1, 2], "b": ["x", None], "c": pd.to_datetime(["2020-01-01", None]), "d": [[1], 0.5]},
        index=pd.date_range("2021-01-01", periods=2, name="day", tz="UTC"),
    )

    def summarize(given):
        given["e"] = given["a"] / 2
        return given.groupby(["a", "e"]).size()

    expected = table.copy()
    with linked(summarize) as link:
        pd.testing.assert_series_equal(link.ask_loader(table), summarize(expected))
    pd.testing.assert_frame_equal(table, expected)


def test_a_name_cannot_be_checked_as_one_and_read_as_another():
    sent = []
    # Indexed, this gives a harmless name. Unpacked, it gives its keys.
    script = iter([("getattr", 0, {"__globals__": None, 0: "__name__"}, ()), ("returned", 0, [None], ())])

    def exchange(message):
        sent.append(pickle.loads(message)[0])
        return pickle.dumps(next(script))

    tester.TesterLink(exchange, end).ask_loader(lambda: None)
    assert sent == ["__call__", "raised"]


def answer(value, definitions=()):
    return pickle.dumps(("returned", 0, [value], (), [], [], [], dict(definitions), None))


FORGED = {
    "not-a-pickle": b"passed",
    "names-a-function": pickle.dumps(("returned", 0, [print], ())),
    "unknown-container": answer((0, 7)),
    "unknown-kind": answer(("subprocess.Popen", "true")),
    "raises-data": pickle.dumps(("raised", 0, [5], ())),
    "calls-what-it-was-not-given": pickle.dumps(("getattr", 0, ["format"], ())),
    "pointers-as-bytes": answer(("numpy.generic", ("numpy.dtype", "O"), b"\1" * 8)),
    "list-as-a-handle": answer(
        (1, 1), definitions={1: ("instance", 3), 3: ("class", "builtins", "list", [], ["__eq__"], False)}
    ),
}


@pytest.mark.parametrize("message", FORGED.values(), ids=FORGED)
def test_a_forged_answer_ends_the_test(message):
    with pytest.raises(Ended):
        tester.TesterLink(lambda _: message, end).ask_loader()
