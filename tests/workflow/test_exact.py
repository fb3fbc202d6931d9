from datetime import UTC

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipeline.sdk import StepError
from tipeline.workflow.serialization import pack, unpack

SIMPLE = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
TIMES = st.dates() | st.times().map(lambda at: at.replace(fold=0))
TIMES |= st.datetimes(timezones=st.none() | st.just(UTC)).map(lambda at: at.replace(fold=0))


@given(st.recursive(SIMPLE | TIMES, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8))
def test_a_value_comes_back_with_its_type(value):
    assert repr(unpack(pack(value))) == repr(value)


def test_what_is_no_workflow_value_is_refused():
    with pytest.raises(StepError, match="Python type set"):
        pack({1})
