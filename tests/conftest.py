import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.servers.fixtures"]

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_home(tmp_path_factory, monkeypatch):
    """No test can touch the real home folder."""
    monkeypatch.setenv("TIPELINE_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def core(_own_home):
    from tipeline.core import Core

    with Core() as core:
        yield core


@pytest.fixture
def shared():
    """Public test data that is kept beside the project, not in it."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the folder of public test data is not beside the project")
    return folder
