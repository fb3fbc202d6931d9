"""Apps: making, saving and installing them, and running their workflows."""

import builtins
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from tipeline.app_document.access import AppWorkflow, off_limits
from tipeline.app_document.checks import check_app
from tipeline.app_document.document import Runnable, empty_app, read_app
from tipeline.app_document.from_workflow import make_app
from tipeline.app_document.passwords import password_paths, passwords_among, without_passwords
from tipeline.db.database import Store
from tipeline.db.models.apps import App
from tipeline.db.paging import PAGE_SIZE, Page
from tipeline.db.sources import find_workflow, folded
from tipeline.features.apps.repository import (
    app_row,
    describe_workflow,
    find_app,
    save_app,
    workflow_behind,
    workflows_of,
)
from tipeline.features.apps.schemas import AppCheck, AppDetails, AppOutcome, AppRow, RunnableRef
from tipeline.features.run_status import ACTIVE
from tipeline.features.runs.requests import RunRequest
from tipeline.features.runs.schemas import RunSummary
from tipeline.features.runs.service import Runs
from tipeline.features.workflows.projects import find_project
from tipeline.features.workflows.service import Workflows
from tipeline.rpc import operation
from tipeline.workflow.model import Catalog
from tipeline.workflow.problems import UserError
from tipeline.workflow.source import Document
from tipeline.workflow.source_files import read_source
from tipeline.workflow.variables import Variable

_MOST_NOTES = 5
_STOPPED = {"canceled": "The run was stopped.", "interrupted": "The run was interrupted."}
_NO_LOOK_UP = (
    "“{}” is used as a look-up, but it changes files or sends something, so none of that was done. "
    "In the app builder, turn on “Keep its runs”."
)


class Apps:
    """`app` is an app's identifier or name, and `project` a project's."""

    def __init__(self, store: Store, catalog: Catalog, workflows: Workflows, runs: Runs) -> None:
        self._store = store
        self._catalog = catalog
        self._workflows = workflows
        self._runs = runs

    @operation("view")
    def list(
        self, search: str = "", project: str | None = None, offset: int = 0, limit: int = PAGE_SIZE
    ) -> Page[AppRow]:
        words = folded(search).split()
        with self._store.reading():
            query = App.select().where(App.project == find_project(project)) if project else App.select()
            found = [row for row in query if all(word in folded(f"{row.name} {row.description}") for word in words)]
            found.sort(key=lambda row: row.name.casefold())
            return Page([app_row(row) for row in found[offset : offset + limit]], len(found), offset)

    @operation("view")
    def get(self, app: str) -> AppDetails:
        with self._store.reading():
            row = find_app(app)
            more = {"document": row.source, "draft": row.metadata.get("draft"), "checked": self.check(app, row.source)}
            return AppDetails(**asdict(app_row(row)), **more)

    @operation("admin", repeatable=True)
    def check(self, app: str, document: Document) -> AppCheck:
        """Checks a document of the app, which may be the saved version or a draft."""
        parsed = read_app(document)
        with self._store.reading():
            workflows = workflows_of(self._store, self._catalog, find_app(app), parsed)
        return AppCheck(workflows, check_app(parsed, workflows))

    # Making and saving

    @operation("admin")
    def create(self, document: Document | None = None, project: str | None = None) -> AppDetails:
        with self._store.writing():
            row = save_app(App(project=find_project(project) if project else None), document or empty_app("New app"))
        return self.get(row.identifier)

    @operation("admin")
    def make(self, task: str) -> AppDetails:
        """Makes an app in the workflow's project, with a form for the workflow's inputs and a view of its outputs."""
        with self._store.reading():
            row = find_workflow(task)
            document = make_app(describe_workflow(self._store, self._catalog, row), row.description)
            project = row.project.identifier if row.project_id else None
        return self.create(document, project)

    @operation("admin")
    def save(self, app: str, document: Document) -> AppDetails:
        """Saves the document and discards the draft. Problems that `check` finds do not prevent saving."""
        with self._store.writing():
            row = find_app(app)
            row.metadata = row.metadata | {"draft": None}
            save_app(row, document)
        return self.get(row.identifier)

    @operation("admin")
    def save_draft(self, app: str, document: Document) -> None:
        read_app(document)
        document = without_passwords(document)
        with self._store.writing():
            row = find_app(app)
            row.metadata = row.metadata | {"draft": None if document == row.source else document}
            row.save()

    @operation("admin")
    def duplicate(self, app: str) -> AppDetails:
        with self._store.writing():
            old = find_app(app)
            row = App(project=old.project_id, metadata={"links": old.metadata.get("links", {})})
            save_app(row, old.source | {"name": f"{old.name} (copy)"})
        return self.get(row.identifier)

    @operation("admin")
    def set_project(self, app: str, project: str | None) -> None:
        with self._store.writing():
            App.update(project=find_project(project) if project else None).where(App.id == find_app(app)).execute()

    @operation("admin")
    def remove(self, app: str) -> None:
        """Deletes the app. Its workflows and their runs are kept."""
        with self._store.writing():
            find_app(app).delete_instance()

    # Installing and exporting

    @operation("admin", file="upload")
    def install(self, path: str, project: str | None = None) -> AppDetails:
        """Installs an app file with the workflow files that it names, or an exported zip file."""
        from tipeline.features.apps.archives import app_file

        with app_file(Path(path).expanduser(), self._store.home.scratch) as file:
            document = read_source(file).document
            refs = read_app(document, Path(path).name).workflows.values()
            paths = {ref.file: str(file.parent / ref.file.replace("\\", "/")) for ref in refs if ref.file == ref.key}
            faults = (fault for name in paths.values() for fault in self._workflows.validate_file(name))
            if errors := [str(fault) for fault in faults if fault.severity == "error"]:
                raise UserError("\n".join(errors))
            with self._store.writing():
                row = save_app(App(project=find_project(project) if project else None), document)
                links = {key: self._workflows.install(name, project).identifier for key, name in paths.items()}
                row.metadata = {"links": links}
                row.save()
        return self.get(row.identifier)

    @operation("admin", file="download")
    def export_file(self, app: str, path: str) -> None:
        """Writes a zip file with the app and all that its workflows need, without secrets."""
        from tipeline.features.apps.archives import pack_app

        with self._store.reading():
            content = pack_app(self._store, self._workflows, find_app(app))
        try:
            Path(path).expanduser().write_bytes(content)
        except OSError as error:
            raise UserError(f"{path} cannot be written: {error.strerror}.") from error

    # Running

    def task_of(self, call: RunnableRef) -> str:
        return self._find(call)[1].identifier

    @operation("view")
    def inputs(self, call: RunnableRef) -> builtins.list[Variable]:
        """Returns the workflow's inputs that the runnable may set."""
        runnable, workflow = self._find(call)
        return [variable for variable in workflow.inputs if variable.name in runnable.inputs]

    @operation("run")
    def start(self, call: RunnableRef, inputs: dict[str, Any], *, actor: str | None = None) -> RunSummary:
        """Starts the runnable. A look-up is left out of the history, so it runs as a preview and changes nothing."""
        runnable, workflow = self._find(call)
        if runnable.mode == "history":
            raise UserError(f"“{call.runnable}” only reads the latest run of “{workflow.name}”.")
        if faults := off_limits(inputs, self.inputs(call), "set"):
            raise UserError("\n".join(faults))
        preview = call.draft is not None or not runnable.persist
        with self._store.reading():
            paths = password_paths(read_app(call.draft or find_app(call.app).source))[call.page]
        hidden = passwords_among(inputs, runnable.inputs, paths)
        return self._runs.start(
            RunRequest(workflow.identifier, inputs=inputs, preview=preview, trigger="app", hidden=hidden), actor=actor
        )

    @operation("view")
    def outcome(self, call: RunnableRef, run: str) -> AppOutcome:
        """Returns the state of a run that `start` began, with the outputs that an app may read."""
        summary = self._runs.summary(run)
        if summary.status in (*ACTIVE, "paused"):
            return AppOutcome(summary)
        runnable, workflow = self._find(call)
        if summary.task != workflow.identifier:
            raise UserError(f"The run {summary.run_id} is not one of “{workflow.name}”.")
        result = self._runs.get(run)
        if summary.status == "canceled" and result.retried_by:  # The user answered with a retry.
            return self.outcome(call, result.retried_by)
        if summary.status not in ("success", "partial"):
            fix = result.failures[-1].details.suggested_fix if summary.status == "failed" and result.failures else ""
            error = _STOPPED.get(summary.status) or summary.error or "The run failed."
            stop = "." if fix and error[-1] not in ".!?" else ""
            return AppOutcome(summary, error=f"{error}{stop} {fix}".strip())
        if summary.preview and runnable.mode == "run" and not runnable.persist and result.changes:
            return AppOutcome(summary, error=_NO_LOOK_UP.format(workflow.name))
        readable = {variable.name: result.outputs.get(variable.name) for variable in workflow.outputs}
        names = runnable.output_names or {name: name for name in readable}
        notes = [f"{row.item}: {row.message}" for row in result.failures if row.item and summary.status == "partial"]
        outputs = {name: readable[variable] for name, variable in names.items() if variable in readable}
        return AppOutcome(summary, outputs, notes=notes[:_MOST_NOTES])

    @operation("view")
    def latest(self, call: RunnableRef) -> AppOutcome:
        """Returns the outcome of the workflow's latest successful or partly done run, whoever started that run."""
        runs = self._runs.list(self._find(call)[1].identifier, ("success", "partial"), limit=1).rows
        return self.outcome(call, runs[0].identifier) if runs else AppOutcome()

    def _find(self, call: RunnableRef) -> tuple[Runnable, AppWorkflow]:
        with self._store.reading():
            row = find_app(call.app)
            app = read_app(call.draft or row.source)
            if not (page := app.page(call.page)) or not (runnable := page.runnables.get(call.runnable)):
                raise UserError(f"“{row.name}” has no “{call.runnable}” on this page. Close the app and open it again.")
            if not (ref := app.workflows.get(runnable.workflow)):
                raise UserError(f"“{row.name}” has no workflow “{runnable.workflow}”.")
            return runnable, describe_workflow(self._store, self._catalog, workflow_behind(row, ref))
