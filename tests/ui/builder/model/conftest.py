import pytest


@pytest.fixture
def actions(services):
    return {action.key: action for action in services.actions.list()}
