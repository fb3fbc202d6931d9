import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.quick", "tests.support.servers.fixtures"]

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

gc.set_threshold(10_000)


@pytest.fixture(scope="module", autouse=True)
def _short_collections():
    """Or each collection would walk every library that an earlier test has loaded, which takes half a second."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _own_home(tmp_path_factory, monkeypatch):
    """No test can touch the real home folder."""
    monkeypatch.setenv("TIPELINE_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(autouse=True)
def _runs_in_threads(request, monkeypatch):
    from tests.support.runs import ThreadWorker

    if "real_workers" not in request.fixturenames:
        monkeypatch.setattr("tipeline.features.runs.process_pool.RunProcess", ThreadWorker)


@pytest.fixture
def real_workers():
    """Each run has a process of its own, as in the product. Without this it has a thread, which starts far sooner."""


@pytest.fixture(scope="session")
def _empty_database(tmp_path_factory):
    from tipeline.db.database import Store
    from tipeline.db.home import Home

    return Store.open(Home(tmp_path_factory.mktemp("empty"))).home.database


@pytest.fixture
def migrated_home(_own_home, _empty_database):
    """The test's home as after a first start. Copying its database is much quicker than migrating it."""
    from tipeline.db.home import Home

    (home := Home.default()).create()
    shutil.copy(_empty_database, home.database)
    return home


@pytest.fixture
def services(migrated_home):
    from tipeline.services import Services

    with Services.open(migrated_home) as services:
        yield services


@pytest.fixture
def flows(services, tmp_path):
    from tests.support.runs import Flows

    return Flows(services, tmp_path)


@pytest.fixture
def shared():
    """Public test data that is kept beside the project, not in it."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the folder of public test data is not beside the project")
    return folder
