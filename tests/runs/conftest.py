import pytest

from tests.support.inbox import Inbox
from tests.support.runs import Flows, ThreadWorker


@pytest.fixture
def flows(core, tmp_path, monkeypatch):
    monkeypatch.setattr("tipeline.core.workers.WorkerProcess", ThreadWorker)
    return Flows(core, tmp_path)


@pytest.fixture
def processes(core, tmp_path):
    """Like `flows`, with each run in a process of its own, as in the product."""
    return Flows(core, tmp_path)


@pytest.fixture
def inbox():
    with Inbox() as inbox:
        yield inbox
