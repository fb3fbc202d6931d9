"""A worker's local files, for a run that the server stores."""

from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import cast

import msgspec
from filelock import FileLock

from tipeline.connectors.atomic_files import write_atomically
from tipeline.db.home import Home
from tipeline.engine.basics.control_flow import Aborted
from tipeline.engine.files.filesystem import Disk
from tipeline.features.runs.history.changes import joining, undo_changes
from tipeline.features.runs.process.folders import Folders
from tipeline.features.runs.process.parent import ParentLink
from tipeline.features.runs.process.remote_storage import BundledFileCalls, RollbackCalls, storage_proxy
from tipeline.workflow.access import Grant
from tipeline.workflow.model import Workflow
from tipeline.workflow.problems import UserError
from tipeline.workflow.source import Source

_CAUSE = "The run went to a worker on another machine than the server."


class SyncedFolders(Folders):
    """Maps folders in the server's `files` to this home's `files`. Other folders must exist here at the same path."""

    def __init__(self, home: Home, server_files: str, link: ParentLink) -> None:
        self._home = home
        self._as_there: type[PurePath] = PurePosixPath if server_files.startswith("/") else PureWindowsPath
        self._server_files = self._as_there(server_files)
        self._companions = cast(BundledFileCalls, storage_proxy(link, "companions"))

    def source(self, source: Source) -> Source:
        folder = self._within_home(source.folder) or source.folder
        return msgspec.structs.replace(source, folder=str(folder), server_folder=source.folder)

    def grant(self, grant: Grant) -> Grant:
        return msgspec.structs.replace(grant, folder=str(self._within_home(grant.folder) or grant.folder))

    def prepare(self, workflow: Workflow) -> None:
        if self._within_home(str(workflow.source.server_folder)):
            workflow.folder.mkdir(parents=True, exist_ok=True)
            if workflow.details.files:
                with FileLock(self._home.locks / "companions"):
                    self._fetch_companions(workflow)
        elif not (workflow.folder.is_absolute() and workflow.folder.is_dir()):
            raise Aborted(
                f"The working folder {workflow.source.server_folder} is not on this worker. "
                "Mount it there, or give the workflow the label of the workers that have it.",
                _CAUSE,
            )

    def _within_home(self, folder: str) -> Path | None:
        there = self._as_there(folder)
        inside = there.is_relative_to(self._server_files)
        return self._home.files.joinpath(*there.relative_to(self._server_files).parts) if inside else None

    def _fetch_companions(self, workflow: Workflow) -> None:
        """Fetches the workflow's companion files. Their digests are noted, so that a locally changed file is kept."""
        origin, memo = workflow.source.origin, self._home.private / "companions.json"
        came = msgspec.json.decode(memo.read_bytes(), type=dict[str, str]) if memo.exists() else {}
        try:
            digests = self._companions.digests(origin)
        except UserError as refusal:
            raise Aborted(str(refusal), _CAUSE) from refusal
        for name, digest in digests.items():
            path = workflow.folder / name
            here, before = Disk().digest(path), came.get(str(path))
            if here != digest and here in (None, before):
                self._fetch(origin, name, path)
            elif digest not in (here, before):
                message = f"{path} has been changed both on this worker and on the server. Move this worker's away."
                raise Aborted(message, _CAUSE)
            if before != digest:
                came[str(path)] = digest
                write_atomically(memo, msgspec.json.encode(came))

    def _fetch(self, origin: str, name: str, path: Path) -> None:
        with TemporaryDirectory(dir=self._home.scratch) as folder:
            with (whole := Path(folder, "whole")).open("wb") as file:
                while part := self._companions.read(origin, name, file.tell()):
                    file.write(part)
            path.parent.mkdir(parents=True, exist_ok=True)
            Disk().put(path, whole)


def roll_back_files(home: Home, link: ParentLink) -> None:
    rollback = cast(RollbackCalls, storage_proxy(link, "rollback"))
    rollback.report(undo_changes(rollback.changes(), joining(rollback.kept_part), home))
