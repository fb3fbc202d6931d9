import pytest

from tests.support.hubs import Shelf


@pytest.fixture
def shelf(services, tmp_path):
    """The folder of the hub "Office", which is the home's only one."""
    shelf = Shelf(tmp_path / "hub")
    services.hubs.remove("Starter")
    services.hubs.add("Office", str(shelf.folder))
    return shelf


@pytest.fixture
def policy(tmp_path, monkeypatch):
    monkeypatch.setenv("TIPELINE_POLICY", str(path := tmp_path / "policy.yaml"))
    return path
