import pytest

from tests.support.inbox import Inbox


@pytest.fixture
def processes(flows, real_workers):
    """Like `flows`, with each run in a process of its own, as in the product."""
    return flows


@pytest.fixture
def inbox():
    with Inbox() as inbox:
        yield inbox
