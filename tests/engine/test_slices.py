"""Decoding a body in slices must give what decoding it whole does."""

import json
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadtest.harness import running_server
from loadtest.shapes import math_groups
from reward_service.core.errors import BadRequestError
from reward_service.engine import slices
from reward_service.engine.spool import Spool

# Each looks like a place to cut, or like the end.
decoys = st.recursive(
    st.sampled_from(['}, {"a"', "}, {", '"groups": [{"a"', "}]}", "\\", "é", 1]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "groups"]), inner),
    max_leaves=6,
)
groups = st.lists(st.fixed_dictionaries({"a": decoys}, optional={"b": decoys}), min_size=1, max_size=8)
fields = st.dictionaries(st.sampled_from(["rewards", "prefill"]), decoys | groups, max_size=1)


def decoded_in_slices(body, most):
    with Spool() as spool, mock.patch.object(slices, "MIN_SLICE_BYTES", 1):
        spool.append(b"as the gzipped bytes stand before an inflated body")
        return [each.decode(spool) for each in slices.slices_of(spool, spool.append(body), most)]


@settings(max_examples=400)
@given(fields, groups, fields, st.sampled_from([None, 0, 2]), st.integers(2, 9))
def test_slices_that_all_decode_are_the_whole(before, groups, after, indent, most):
    request = {**before, "groups": groups, **after}
    try:
        parts = decoded_in_slices(json.dumps(request, indent=indent).encode(), most)
    except BadRequestError:
        return
    for part in parts:
        assert {**part, "groups": [group for part in parts for group in part["groups"]]} == request


@pytest.mark.parametrize("style", [{}, {"indent": 2}, {"separators": (",", ":")}])
def test_an_ordinary_body_is_sliced(style):
    body = json.dumps({"rewards": ["format"], "groups": math_groups(0, 40, 2, 100)}, **style).encode()
    assert len(decoded_in_slices(body, 4)) == 4


@pytest.fixture(scope="module")
def four_workers():
    with running_server(REWARD_WORKERS=4, REWARD_MAX_COMPLETIONS=300) as server:
        yield server


def test_a_sliced_request_scores_as_a_whole_one(four_workers):
    rewards, batch = (
        ["accuracy", "length", "format"],
        math_groups(0, 20, 4, 4000) * 2 + math_groups(1, 20, 2, 500),
    )
    # With `groups` first it is not sliced; with `details` nothing is read from the cache.
    whole = {"groups": batch, "rewards": rewards, "details": True}
    fresh, cached = (four_workers.score(rewards, batch) for _ in range(2))
    expected = four_workers.post(whole).json()
    del expected["details"]
    assert fresh == cached == expected


@pytest.mark.parametrize(
    ("last_groups", "status", "message"),
    [
        pytest.param(
            [{"solution": "1", "completions": [7]}], 422, "groups[50].completions[0]", id="malformed"
        ),
        pytest.param([{"solution": "1", "completions": ["a"] * 101}], 413, "301 completions", id="too-many"),
        pytest.param([{"completions": ["a" * 900_000]}], 200, '"total"', id="no-gold-in-one-slice"),
    ],
)
def test_refusals_speak_of_the_whole_request(four_workers, last_groups, status, message):
    response = four_workers.post({"groups": math_groups(2, 50, 4, 4000) + last_groups})
    assert response.status_code == status
    assert message in response.text
