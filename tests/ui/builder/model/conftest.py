import pytest


@pytest.fixture
def actions(core):
    return {action.key: action for action in core.actions.list()}
