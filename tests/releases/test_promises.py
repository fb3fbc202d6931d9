"""What each release has promised still holds. `scripts/freeze_release.py` writes the files beside this one."""

import shutil
from pathlib import Path

import pytest

from tests.releases.surface import surface
from tests.support.runs import ThreadWorker
from tipeline.core import Core
from tipeline.core.requests import RunRequest
from tipeline.store.home import Home

HERE = Path(__file__).parent
releases = pytest.mark.parametrize("release", sorted(path.stem for path in HERE.glob("*.zip")))


@releases
def test_no_public_name_has_gone(core, release):
    assert set((HERE / f"{release}.txt").read_text().splitlines()) - surface(core) == set()


@releases
def test_a_home_of_that_release_opens_whole(tmp_path, monkeypatch, release):
    monkeypatch.setattr("tipeline.core.workers.WorkerProcess", ThreadWorker)
    monkeypatch.setattr("tipeline.core.retention.Retention.apply_if_due", lambda *_: None)  # These runs grow old.
    shutil.unpack_archive(HERE / f"{release}.zip", tmp_path)
    with Core(Home(tmp_path)) as core:
        runs = {run.workflow: run.identifier for run in core.pipelines.list().rows}
        assert Path(core.pipelines.get(runs["Partial"]).log_path).is_file()

        core.approvals.decide(runs["Paused"], True)
        assert core.pipelines.wait(runs["Paused"]).outputs == {"out": "A18B18"}
        assert [row.value for row in core.variables.list().rows if row.name == "runs"] == [1]

        retried = core.pipelines.wait(core.pipelines.retry(runs["Partial"]).identifier)
        assert (retried.status, sorted((row.title, row.count) for row in core.alerts.list())) == (
            "success",
            [("A", 1), ("B", 1)],
        )

        shared = core.pipelines.wait(core.pipelines.start(RunRequest(task="Shared")).identifier)
        assert (shared.outputs, len(core.hubs.installed()), core.schedules.list().total) == (
            {"out": "from the hub"},
            1,
            1,
        )
