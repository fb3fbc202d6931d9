import pytest

from tests.support.runs import Flows, ThreadWorker


@pytest.fixture
def act(act, core, no_proxy):
    """With the accounts of a real home."""
    from tipeline.store.accounts import StoredAccounts

    act.accounts = StoredAccounts(core.store)
    return act


@pytest.fixture
def flows(core, tmp_path, monkeypatch):
    monkeypatch.setattr("tipeline.core.workers.WorkerProcess", ThreadWorker)
    return Flows(core, tmp_path)
