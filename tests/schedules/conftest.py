import pytest

from tests.support.schedules import Days


@pytest.fixture
def days(core):
    """It is Monday, 20:00 UTC."""
    return Days(core, "2026-06-01T20:00Z")
