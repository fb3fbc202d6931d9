import pytest

from tests.support.apps import SALES, parsed


@pytest.fixture
def sales(core):
    return core.tasks.create(parsed(SALES)).identifier
