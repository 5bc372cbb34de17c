import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reward_service.engine.body import decode_json
from reward_service.engine.json_memory import _object_bytes

pieces = st.sampled_from(["\\", "\ud83d", "\ude00", "😀", "ud83d", "\\ude00", "a", "한"])


@given(st.lists(pieces, max_size=8).map("".join))
def test_lone_surrogates_and_nothing_else_become_replacement_characters(text):
    expected = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    assert decode_json(json.dumps(text).encode()) == expected


@pytest.mark.parametrize(
    "item",
    [
        pytest.param(lambda n: {}, id="empty-objects"),
        pytest.param(lambda n: [[n % 9, 2]], id="pairs"),
        pytest.param(lambda n: n % 99, id="small-integers"),
        pytest.param(lambda n: 1000 + n, id="integers"),
        pytest.param(lambda n: n + 0.5, id="floats"),
        pytest.param(lambda n: {"input": f"{n} 1", "output": str(n + 10)}, id="tests"),
        pytest.param(lambda n: {f"k{n}": None}, id="distinct-keys"),
        pytest.param(lambda n: f'{n}\\"{{}},[],":{{}},\\', id="signs-in-strings"),
    ],
)
def test_the_memory_that_json_takes_is_known_before_it_is_decoded(item):
    body = json.dumps([item(n) for n in range(30_000)]).encode()
    tracemalloc.start()
    json.loads(body)
    taken = tracemalloc.get_traced_memory()[1] - len(body)
    tracemalloc.stop()
    assert 0.65 < (_object_bytes(body) + len(body)) / taken < 1.7
