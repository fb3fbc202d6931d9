import pytest

from tests.support.farm import farm
from tests.support.inbox import Inbox
from tests.support.machines import office

__all__ = ["farm", "office"]


@pytest.fixture
def inbox():
    with Inbox() as inbox:
        yield inbox
