from hypothesis import given
from hypothesis import strategies as st

from tipeline.api.wire import OperationCall, decode, encode

PLAIN = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
VALUES = st.recursive(
    PLAIN | st.dates() | st.times() | st.datetimes(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


@given(VALUES)
def test_any_value_arrives_as_it_was_sent(value):
    call = OperationCall("1", "variables.set", {"value": value})
    arrived = decode(encode(call), OperationCall)
    assert (arrived, type(arrived.arguments["value"])) == (call, type(value))
