import pytest

from tipeline.sdk import DataError, to_seconds


@pytest.mark.parametrize(
    ("value", "seconds"),
    [(30, 30), ("0.5", 0.5), ("250ms", 0.25), ("15M", 900), ("1h 30m", 5400), ("2 Days", 172_800), ("1w", 604_800)],
)
def test_a_length_of_time_is_read(value, seconds):
    assert to_seconds(value) == seconds


@pytest.mark.parametrize("value", ["", None, True, -1, "-5m", "1,5h", "1h30", "1 month", "soon", [1]])
def test_anything_else_is_refused(value):
    with pytest.raises(DataError, match="length of time"):
        to_seconds(value)
