import pytest

from tests.support.schedules import Days


@pytest.fixture
def days(services):
    """It is Monday, 20:00 UTC."""
    return Days(services, "2026-06-01T20:00Z")
