import pytest

from tests.support.hubs import Shelf
from tests.support.runs import ThreadWorker


@pytest.fixture(autouse=True)
def _runs_in_threads(request, monkeypatch):
    if "real_workers" not in request.fixturenames:
        monkeypatch.setattr("tipeline.core.workers.WorkerProcess", ThreadWorker)


@pytest.fixture
def real_workers():
    """Each run has a process of its own, as in the product."""


@pytest.fixture
def shelf(core, tmp_path):
    """The folder of the hub "Office", which is the home's only one."""
    shelf = Shelf(tmp_path / "hub")
    core.hubs.remove("Starter")
    core.hubs.add("Office", str(shelf.folder))
    return shelf


@pytest.fixture
def policy(tmp_path, monkeypatch):
    monkeypatch.setenv("TIPELINE_POLICY", str(path := tmp_path / "policy.yaml"))
    return path
