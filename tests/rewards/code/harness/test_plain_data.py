"""The result of a function test reaches the service as the program returned it."""

from hypothesis import given
from hypothesis import strategies as st

from reward_service.rewards.code.harness.inside.reports import to_json
from reward_service.rewards.code.harness.values import Foreign, read_report

SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)
KEYS = SCALARS | st.binary() | st.tuples(SCALARS, SCALARS) | st.frozensets(SCALARS)
VALUES = st.recursive(
    KEYS, lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(KEYS, inner), max_leaves=8
)


@given(VALUES)
def test_a_value_crosses_the_sandbox_unchanged(value):
    assert read_report(to_json(value), max_keys=100) == value


def test_a_set_larger_than_any_expected_is_not_built():
    assert isinstance(read_report(to_json(set(range(11))), max_keys=10), Foreign)
