import pytest

from tests.support.apps import SALES, parsed
from tests.support.runs import ThreadWorker


@pytest.fixture
def sales(core, monkeypatch):
    monkeypatch.setattr("tipeline.core.workers.WorkerProcess", ThreadWorker)
    return core.tasks.create(parsed(SALES)).identifier
