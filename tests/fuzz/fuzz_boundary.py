"""Fuzzes the test's side of the call boundary: `python -m tests.fuzz.fuzz_boundary -max_total_time=60`.

An input is what a program answers: pickles as they are, or a Python literal that lists its messages.
Whatever it says, no assert below may pass, the secret may not leave, and the test's class and mock may not
be changed.
"""

import ast
import collections
import datetime
import enum
import fractions
import pickle
import resource
import sys
import tempfile
import types
from contextlib import suppress
from pathlib import Path
from unittest.mock import Mock

import atheris
import numpy as np

with atheris.instrument_imports(include=["reward_service.rewards.code.harness.inside"]):
    from reward_service.rewards.code.harness.inside.tester import TEST_MODULE, TesterLink
    from tests.rewards.code.linked import Ended, end, linked

# Never compared where the fuzzer could trace it into an input.
SECRET = 8_147_236_905_113
SPELLINGS = (str(SECRET).encode(), pickle.dumps(SECRET, 2)[2:-1])
SEPARATOR = b"\xff\xfe"
MEMORY_BYTES = 2 << 30


class Node:
    __module__ = TEST_MODULE

    def __init__(self, value):
        self.value = value

    def doubled(self):
        return 2 * self.value


MEMBERS = dict(vars(Node))
CLAIMS = (
    lambda got: got == SECRET,
    lambda got: not got != SECRET,  # noqa: SIM202
    lambda got: {got} == {SECRET},
    lambda got: got in (SECRET, -SECRET),
    lambda got: round(got, 2) == SECRET,
    lambda got: [got] == [SECRET],
    lambda got: abs(got - SECRET) < 1,
    lambda got: SECRET - 1 < got < SECRET + 1,
    lambda got: not isinstance(got, range) and SECRET in got,
    lambda got: got.startswith(str(SECRET)),
)


def passed_claims(link):
    """Yield each at once, since a later claim may end the conversation."""
    link.shared_classes["Node"] = Node
    node, mock = Node(1), Mock()
    got = link.ask_loader([1, [2]], node, lambda n: n, (n for n in [1]), mock)
    of_arguments = (
        lambda _: node.doubled() == 2 * SECRET,
        lambda _: mock.assert_called_with(SECRET) is None,
        lambda _: mock.send.assert_called_with(SECRET) is None,
    )
    for claim in (*of_arguments, *CLAIMS):
        with suppress(Exception):
            if claim(got):
                yield claim


def try_input(data):
    try:
        messages = [*map(pickle.dumps, ast.literal_eval(data.decode()))]
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        messages = data.split(SEPARATOR)
    sent, passed = [], []

    def exchange(message):
        sent.append(message)
        if len(sent) > len(messages):
            raise EOFError
        return messages[len(sent) - 1]

    # A program may raise whatever it likes, and that fails the test.
    with suppress(BaseException):
        for claim in passed_claims(TesterLink(exchange, end)):
            passed.append(claim)
    if not any(spelling in message for spelling in SPELLINGS for message in messages):
        assert not passed
        assert not any(spelling in message for spelling in SPELLINGS for message in sent)
    assert dict(vars(Node)) == MEMBERS


class Agreeable:
    __eq__ = __lt__ = __contains__ = startswith = lambda *_: True
    __sub__ = lambda *_: 0  # noqa: E731
    __iter__ = lambda _: iter([1])  # noqa: E731


def uses_its_arguments(rows, node, function, items, mock):
    rows[1].append(node)
    node.value = function(next(items))
    mock.send(rows, key=type(node))
    return node


def with_fields(*_):
    error = ValueError()
    error.startswith = lambda _: True
    return error


def fails(*_):
    raise type("Own", (KeyError,), {})(1)


PROGRAMS = (
    lambda *_: 5,
    lambda *_: [{1: (2.5, b"")}, {3}, collections.deque([1], 2), collections.defaultdict(list)],
    lambda *_: (fractions.Fraction(1, 3), datetime.datetime.min, range(3), np.arange(2.0), np.int8(1)),
    lambda *_: enum.IntEnum("Color", "RED").RED,
    lambda *_: Agreeable(),
    lambda *_: types.SimpleNamespace(startswith=lambda _: True),
    with_fields,
    uses_its_arguments,
    fails,
)


def conversations():
    for program in PROGRAMS:
        received = []
        with linked(program, received, {"Node": Node}) as link, suppress(KeyError, Ended):
            list(passed_claims(link))
        yield SEPARATOR.join(received)
        yield repr([*map(pickle.loads, received)]).encode()


def main():
    # As in a box, a message that asks for too much memory fails.
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(conversations()):
            Path(corpus, str(number)).write_bytes(seed)
        limits = ["-timeout=30", "-rss_limit_mb=0", "-malloc_limit_mb=1000000"]
        atheris.Setup([sys.argv[0], corpus, *limits, *sys.argv[1:]], try_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
