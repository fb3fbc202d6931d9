import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.folders import make_tree
from tipeline.engine.files.changes import rollback_changes
from tipeline.engine.files.filesystem import Disk, Overlay
from tipeline.engine.files.step_files import StepFiles


class Workspace:
    """A folder, and a ledger in memory for the steps that change it."""

    def __init__(self, root, tree, *, preview=False):
        root = Path(tempfile.mkdtemp(dir=root)).resolve()
        self.folder, self.scratch = root / "folder", root / "scratch"
        make_tree(root, {"folder": None, "scratch": None, "overlay": None})
        make_tree(self.folder, tree)
        for path in self.folder.rglob("*"):
            os.utime(path, (1e9, 1e9))
        self.volume = Overlay(root / "overlay") if preview else Disk()
        self.kept, self.changes, self.warnings = {}, [], []

    def __truediv__(self, name):
        return self.folder / name

    def keep(self, real, digest):
        self.kept[digest] = real.read_bytes()
        return True

    def intend(self, changes):
        self.changes += changes

    def step(self, sleep=None):
        return StepFiles(self.volume, self.scratch, self, sleep, self.warnings.append)

    def undo(self):
        """Gives the names of the files that had to be left, with the reason."""
        results = rollback_changes(self.volume, self.changes[::-1], lambda digest: [self.kept[digest]], self.scratch)
        return {Path(change.target).name: obstacle for change, obstacle in results if obstacle}

    def on_disk(self):
        """Everything that taking back must restore."""

        def state(path):
            if path.is_symlink():
                return path.readlink()
            return None if path.is_dir() else (path.read_bytes(), path.stat().st_mode)

        return {path.relative_to(self.folder).as_posix(): state(path) for path in self.folder.rglob("*")}

    def as_seen(self, folder=None):
        """What a step finds."""
        files, seen = self.step(), {}
        for path in files.entries(folder or self.folder):
            name = path.relative_to(self.folder).as_posix()
            seen |= {name: None} | self.as_seen(path) if files.is_folder(path) else {name: files.read_bytes(path)}
        return seen


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    root = tmp_path_factory.mktemp("workspaces")
    yield lambda tree, **options: Workspace(root, tree, **options)
    shutil.rmtree(root)
