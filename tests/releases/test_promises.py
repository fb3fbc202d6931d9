"""What each release has promised still holds. `scripts/freeze_release.py` writes the files beside this one."""

import shutil
from pathlib import Path

import pytest

from tests.releases.surface import surface
from tests.support.runs import ThreadWorker
from tipeline.db.home import Home
from tipeline.features.runs.requests import RunRequest
from tipeline.services import Services

HERE = Path(__file__).parent
releases = pytest.mark.parametrize("release", sorted(path.stem for path in HERE.glob("*.zip")))


@releases
def test_no_public_name_has_gone(services, release):
    assert set((HERE / f"{release}.txt").read_text().splitlines()) - surface(services) == set()


@releases
def test_a_home_of_that_release_opens_whole(tmp_path, monkeypatch, release):
    monkeypatch.setattr("tipeline.features.runs.process_pool.RunProcess", ThreadWorker)
    monkeypatch.setattr(
        "tipeline.features.runs.retention.Retention.apply_if_due", lambda *_: None
    )  # These runs grow old.
    shutil.unpack_archive(HERE / f"{release}.zip", tmp_path)
    with Services.open(Home(tmp_path)) as services:
        runs = {run.workflow: run.identifier for run in services.runs.list().rows}
        assert Path(services.runs.get(runs["Partial"]).log_path).is_file()

        services.approvals.decide(runs["Paused"], True)
        assert services.runs.wait(runs["Paused"]).outputs == {"out": "A18B18"}
        assert [row.value for row in services.variables.list().rows if row.name == "runs"] == [1]

        retried = services.runs.wait(services.runs.retry(runs["Partial"]).identifier)
        assert (retried.status, sorted((row.title, row.count) for row in services.alerts.list())) == (
            "success",
            [("A", 1), ("B", 1)],
        )

        shared = services.runs.wait(services.runs.start(RunRequest(task="Shared")).identifier)
        assert (shared.outputs, len(services.hubs.installed()), services.schedules.list().total) == (
            {"out": "from the hub"},
            1,
            1,
        )
