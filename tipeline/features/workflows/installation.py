"""Copies a workflow file into the home with its sub-workflows and companion files, so the originals are not needed."""

import itertools
import re
import shutil
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath

from tipeline.db.database import Store
from tipeline.db.models.workflows import Project, WorkflowRecord
from tipeline.db.sources import load_source, read_document
from tipeline.features.workflows.rows import light_workflows
from tipeline.features.workflows.versions import free_name, save_version, stored_form
from tipeline.sdk import legal_filename
from tipeline.workflow.bundle import Gathered, gather
from tipeline.workflow.bundled_files import companions
from tipeline.workflow.model import Catalog, Workflow
from tipeline.workflow.packages import checksum
from tipeline.workflow.problems import UserError
from tipeline.workflow.source_files import read_source


def gather_file(store: Store, catalog: Catalog, path: Path) -> Gathered:
    return gather(read_source(path), partial(load_source, store), catalog)


def place_within(workflow: Workflow, main: Workflow) -> PurePosixPath:
    """Returns a sub-workflow's folder relative to the main workflow's. A folder outside counts as the main folder."""
    inside = workflow.folder.is_relative_to(main.folder)
    return PurePosixPath(workflow.folder.relative_to(main.folder).as_posix() if inside else "")


class Installation:
    """Installs all of the workflows, or none. Workflows with companion files get their own working folder."""

    def __init__(self, store: Store, catalog: Catalog, gathered: Gathered) -> None:
        self._store = store
        self._catalog = catalog
        self._main = gathered.require("error").main
        self._workflows = {key: found for key, found in gathered.workflows.items() if not found.source.installed}
        self._files = {
            place_within(workflow, self._main) / name: file
            for workflow in self._workflows.values()
            for file, name in companions(workflow)
        }
        self._checksums = {str(name): checksum(file.read_bytes()) for name, file in self._files.items()}

    def carry_out(self, into: WorkflowRecord | None, project: Project | None) -> WorkflowRecord:
        """Call it inside `store.writing()`. With `into`, the files become new versions of what is installed."""
        with ExitStack() as undo:
            root = self._place_files(into, undo)
            tasks = self._tasks(into, root)
            for origin, workflow in self._workflows.items():
                task = tasks[origin]
                links = {key: tasks[to].identifier for key, to in workflow.source.links.items() if to in tasks}
                links = task.metadata.get("links", {}) | links
                task.metadata = task.metadata | {"links": links, "installedFrom": origin}
                if workflow is self._main:
                    task.metadata = task.metadata | {"companions": self._checksums}
                if task.id is None:
                    task.project = into.project_id if into else project
                note = f"{'Reloaded' if task.id else 'Installed'} from {Path(origin).name}"
                save_version(self._store, self._catalog, task, workflow, note, free_name(workflow.name, task))
            undo.pop_all()
        return tasks[self._main.source.origin]

    def _place_files(self, into: WorkflowRecord | None, undo: ExitStack) -> Path:
        files = self._store.home.files
        root = Path(into.folder or "") if into else Path()
        if self._files and root == Path():
            name = legal_filename(self._main.name)
            names = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
            root = Path(next(free for free in names if not (files / free).exists()))
            (files / root).mkdir(parents=True)
            undo.callback(shutil.rmtree, files / root)
        for name_there, file in self._files.items():
            target = files / root / name_there
            if target.exists() and not self._is_outdated(target, str(name_there), into):
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():
                kept = (target.with_stem(f"{target.stem} (earlier {number})") for number in itertools.count(1))
                undo.callback(target.replace(next(path for path in kept if not path.exists())).replace, target)
            shutil.copyfile(file, target)
        return root

    def _is_outdated(self, installed: Path, name: str, into: WorkflowRecord | None) -> bool:
        """Whether to replace an installed file. Runs and people change such files, as they do a register."""
        last = into.metadata.get("companions", {}).get(name) if into else None
        present = checksum(installed.read_bytes())
        if self._checksums[name] in (present, last):
            return False
        if present != last:
            raise UserError(
                f"{name} differs from the installed {installed}, which may have been changed since it was installed. "
                "To keep the installed file, copy it over the original. To replace it, move it away. Then reload again."
            )
        return True

    def _tasks(self, into: WorkflowRecord | None, root: Path) -> dict[str, WorkflowRecord]:
        """The row for each file. Callers come before the workflows that they call."""
        tasks = {self._main.source.origin: into} if into else {}
        for origin, workflow in self._workflows.items():
            place = root / place_within(workflow, self._main)
            folder = None if place == Path() else place.as_posix()
            (self._store.home.files / place).mkdir(parents=True, exist_ok=True)
            task = tasks.get(origin) or self._same(workflow, folder) or self._new(workflow, tasks)
            tasks[origin], task.folder = task, folder
            for key, called in workflow.source.links.items():
                linked = task.metadata.get("links", {}).get(key)
                known = WorkflowRecord.get_or_none(
                    WorkflowRecord.identifier == linked, WorkflowRecord.trashed_at.is_null()
                )
                if known and called in self._workflows and all(known.id != other.id for other in tasks.values()):
                    tasks.setdefault(called, known)
        return tasks

    def _same(self, workflow: Workflow, folder: str | None) -> WorkflowRecord | None:
        """Finds a sub-workflow that is already installed, unchanged, from the same file, so that it can be shared."""
        if workflow is self._main or workflow.source.links:
            return None
        for found in light_workflows().where(WorkflowRecord.trashed_at.is_null()):
            if found.metadata.get("installedFrom") == workflow.source.origin and found.folder == folder:
                task: WorkflowRecord = WorkflowRecord.get_by_id(found.id)
                if read_document(self._store, task) == stored_form(workflow.source.document) | {"name": task.name}:
                    return task
        return None

    def _new(self, workflow: Workflow, others: dict[str, WorkflowRecord]) -> WorkflowRecord:
        """Makes a record that keeps the exported identifier, if that is free, so that callers find the workflow."""
        task = WorkflowRecord(metadata={} if workflow is self._main else {"cameAlong": True})
        wanted = workflow.details.identifier or ""
        taken = wanted in (other.identifier for other in others.values()) or WorkflowRecord.get_or_none(
            WorkflowRecord.identifier == wanted
        )
        if re.fullmatch(r"\w[\w-]{20}", wanted, re.ASCII) and not taken:
            task.identifier = wanted
        return task
