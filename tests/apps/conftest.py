import pytest

from tests.support.apps import SALES, parsed


@pytest.fixture
def sales(services):
    return services.workflows.create(parsed(SALES)).identifier
