"""Workflows: installing, editing, versions and the Trash."""

import builtins
from functools import partial
from pathlib import Path

import msgspec

from tipeline.db.database import Store
from tipeline.db.hub_access import access_of
from tipeline.db.models.hubs import WorkflowAccess
from tipeline.db.models.workflows import WorkflowDraft, WorkflowRecord, WorkflowVersion
from tipeline.db.paging import PAGE_SIZE, Page, page_of
from tipeline.db.sources import find_workflow, folded, load_source, read_document, workflow_source
from tipeline.features.variables.service import Variables
from tipeline.features.workflows import trash
from tipeline.features.workflows.installation import Installation, gather_file
from tipeline.features.workflows.projects import find_project
from tipeline.features.workflows.rows import (
    latest_number,
    light_workflows,
    tags_by_workflow,
    workflow_details,
    workflow_rows,
)
from tipeline.features.workflows.schemas import Exported, VersionRow, WorkflowDetails, WorkflowRow
from tipeline.features.workflows.versions import compare_without_secrets, free_name, save_draft, save_version
from tipeline.rpc import operation
from tipeline.sdk import legal_filename
from tipeline.workflow.bundle import Gathered, gather
from tipeline.workflow.bundled_files import companions
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.diff import Difference
from tipeline.workflow.model import Catalog
from tipeline.workflow.problems import InvalidWorkflow, Problem, UserError
from tipeline.workflow.secrets import is_secret_declaration
from tipeline.workflow.source import Document, Source
from tipeline.workflow.variables import Variable


class Workflows:
    """`task` is a workflow's identifier or name, and `project` a project's."""

    def __init__(self, store: Store, catalog: Catalog, variables: Variables) -> None:
        self._store = store
        self._catalog = catalog
        self._variables = variables

    @operation("view")
    def list(
        self,
        search: str = "",
        project: str | None = None,
        tag: str | None = None,
        trashed: bool = False,
        helpers: bool = True,
        offset: int = 0,
        limit: int = PAGE_SIZE,
    ) -> Page[WorkflowRow]:
        """Lists workflows, or the Trash, by name. Each word of `search` must be in the name, description or tags."""
        words = folded(search).split()
        with self._store.reading():
            query = light_workflows().where(WorkflowRecord.trashed_at.is_null(not trashed))
            if project:
                query = query.where(WorkflowRecord.project == find_project(project))
            tags = {task_id: [label.casefold() for label in labels] for task_id, labels in tags_by_workflow().items()}

            def wanted(task: WorkflowRecord) -> bool:
                labels = tags.get(task.id, [])
                text = folded(" ".join([task.name, task.description, *labels]))
                shown = helpers or not task.metadata.get("helper")
                return shown and (not tag or tag.casefold() in labels) and all(word in text for word in words)

            found = sorted(filter(wanted, query), key=lambda task: task.name.casefold())
            return Page(workflow_rows(self._store, found[offset : offset + limit]), len(found), offset)

    @operation("view")
    def get(self, task: str) -> WorkflowDetails:
        with self._store.reading():
            return workflow_details(self._store, find_workflow(task, trashed=True))

    @operation("view", secrets="given")
    def inputs(self, task: str, document: Document | None = None) -> builtins.list[Variable]:
        """Returns the run form's inputs, for the saved version or a draft. Secret values are left out."""
        inputs = []
        for variable in compile_workflow(self._source(task, document, trashed=True), self._catalog).variables.values():
            if variable.is_asked_for:
                variable.required &= not variable.has_outside_source
                if is_secret_declaration(msgspec.to_builtins(variable)):
                    variable.required &= variable.value in (None, "")
                    variable.secret, variable.value = True, None
                inputs.append(variable)
        return inputs

    @operation("view")
    def needs(self, task: str) -> builtins.list[str]:
        """Returns the global variables that the workflow names under `needs` and that have no value yet."""
        needs = compile_workflow(self._source(task), self._catalog).details.needs
        have = {row.name for row in self._variables.list(limit=1_000_000).rows if row.has_value}
        return [name for name in needs if name not in have]

    # Checking, and YAML. Checking needs the role admin, since it reads the sub-workflow files that a document names.

    @operation("admin", repeatable=True, secrets="given")
    def validate(self, document: Document, task: str | None = None) -> builtins.list[Problem]:
        """Returns the document's problems. For a draft, give its workflow as `task`, to find its sub-workflows."""
        return self._gather(self._source(task, document)).problems

    @operation("admin", repeatable=True)
    def validate_text(self, text: str, task: str | None = None) -> builtins.list[Problem]:
        """Like `validate`, for YAML, with line numbers."""
        from tipeline.workflow.yaml_text import parse_yaml

        try:
            document, lines = parse_yaml(text, "Workflow")
        except InvalidWorkflow as invalid:
            return invalid.problems
        return self._gather(msgspec.structs.replace(self._source(task, document), lines=lines)).problems

    @operation("admin", repeatable=True, file="upload")
    def validate_file(self, path: str) -> builtins.list[Problem]:
        from tipeline.features.workflows.archives import main_file

        problems = []
        try:
            with main_file(Path(path), self._store.home.scratch) as file:
                gathered = gather_file(self._store, self._catalog, file)
                problems += gathered.problems
                if not any(problem.place.startswith("files") for problem in problems):
                    for workflow in gathered.workflows.values():
                        builtins.list(companions(workflow))
        except InvalidWorkflow as invalid:
            problems += invalid.problems
        return problems

    @operation("view")
    def to_yaml(self, document: Document) -> str:
        from tipeline.workflow.yaml_text import dump_yaml

        return dump_yaml(document)

    @operation("view")
    def from_yaml(self, text: str) -> Document:
        """Raises InvalidWorkflow, with the line, only for text that is not a YAML mapping."""
        from tipeline.workflow.yaml_text import parse_yaml

        return parse_yaml(text, "Workflow")[0]

    # Making and saving

    @operation("admin", secrets="required")
    def create(self, document: Document | None = None, project: str | None = None) -> WorkflowDetails:
        """Creates a workflow, empty unless a document is given. If the name is taken, a number is added."""
        document = {"name": "New workflow", "pipeline": {"variables": [], "actions": []}} | (document or {})
        workflow = self._gather(self._source(None, document)).require("error").main
        with self._store.writing():
            row = WorkflowRecord(project=find_project(project) if project else None)
            save_version(self._store, self._catalog, row, workflow, "Created", free_name(workflow.name))
        return self.get(row.identifier)

    @operation("admin", secrets="required")
    def save(self, task: str, document: Document, note: str = "") -> WorkflowDetails:
        """Saves a new version and discards the draft. Raises InvalidWorkflow for a document with errors."""
        source = self._source(task, document)
        workflow = self._gather(source).require("error").main
        with self._store.writing():
            save_version(self._store, self._catalog, find_workflow(source.origin), workflow, note)
            self.discard_draft(source.origin)
        return self.get(source.origin)

    @operation("admin")
    def duplicate(self, task: str) -> WorkflowDetails:
        """The copy has the same project, working folder, sub-workflows and limits, and no schedules."""
        original = self._source(task)
        workflow = self._gather(original).main
        with self._store.writing():
            old = find_workflow(original.origin)
            row = WorkflowRecord(
                project=old.project_id, folder=old.folder, metadata={"links": old.metadata.get("links", {})}
            )
            name = free_name(f"{old.name} (copy)")
            save_version(self._store, self._catalog, row, workflow, f"Copied from “{old.name}”", name)
            if limits := access_of(old.metadata.get("partOf", old.identifier)):
                WorkflowAccess.create(task=row, accepted=limits.accepted, allowed=limits.allowed)
        return self.get(row.identifier)

    @operation("admin")
    def rename(self, task: str, name: str) -> WorkflowDetails:
        return self._change(task, {"name": name}, "Renamed")

    @operation("admin")
    def set_tags(self, task: str, tags: builtins.list[str]) -> WorkflowDetails:
        return self._change(task, {"tags": tags}, "Tags changed")

    @operation("admin")
    def set_project(self, task: str, project: str | None) -> None:
        with self._store.writing():
            WorkflowRecord.update(project=find_project(project) if project else None).where(
                WorkflowRecord.id == find_workflow(task)
            ).execute()

    @operation("admin")
    def set_folder(self, task: str, folder: str | None) -> None:
        """Sets the folder against which relative paths are resolved. None means the home's files folder."""
        files = self._store.home.files
        path = files / Path(folder or "").expanduser()
        if not path.is_dir():
            raise UserError(f"There is no folder {path}.")
        stored = path.relative_to(files).as_posix() if path.is_relative_to(files) else str(path)
        with self._store.writing():
            WorkflowRecord.update(folder=None if path == files else stored).where(
                WorkflowRecord.id == find_workflow(task)
            ).execute()

    # Drafts and versions

    @operation("admin", secrets="given")
    def save_draft(self, task: str, document: Document) -> None:
        """Saves any document as the draft. A draft runs only if a request includes it, never on a schedule."""
        with self._store.writing():
            save_draft(self._store, self._catalog, find_workflow(task), document)

    @operation("admin")
    def discard_draft(self, task: str) -> None:
        with self._store.writing():
            WorkflowDraft.delete().where(WorkflowDraft.task == find_workflow(task)).execute()

    @operation("view")
    def versions(self, task: str, offset: int = 0, limit: int = PAGE_SIZE) -> Page[VersionRow]:
        """Lists the workflow's saved versions, newest first."""
        with self._store.reading():
            row = find_workflow(task, trashed=True)
            latest = latest_number(row)

            def shape(found: WorkflowVersion) -> VersionRow:
                version = str(found.source.get("version") or "1.0.0")
                return VersionRow(found.number, version, found.note, found.created_at, found.number == latest)

            query = WorkflowVersion.select().where(WorkflowVersion.task == row).order_by(WorkflowVersion.number.desc())
            return page_of(query, shape, offset, limit)

    @operation("view")
    def version(self, task: str, number: int) -> Document:
        with self._store.reading():
            row = find_workflow(task, trashed=True)
            if not (
                found := WorkflowVersion.get_or_none(WorkflowVersion.task == row, WorkflowVersion.number == number)
            ):
                raise UserError(
                    f"“{row.name}” has no version {number}. Its versions go from 1 to {latest_number(row)}."
                )
            return read_document(self._store, found)

    @operation("view")
    def diff(self, task: str, old: int, new: int | None = None) -> builtins.list[Difference]:
        """Returns the changes from version `old` to version `new`, which is by default the current saved version."""
        return self.compare(self.version(task, old), self.version(task, new) if new else self.get(task).document)

    @operation("view", secrets="given")
    def compare(self, before: Document, after: Document) -> builtins.list[Difference]:
        """Compares any two documents, such as a version and the draft. Secrets are not shown."""
        return compare_without_secrets(before, after, self._catalog)

    @operation("admin")
    def restore_version(self, task: str, number: int) -> WorkflowDetails:
        """Saves an old version as a new version, so that no version is lost. The draft is discarded."""
        return self.save(task, self.version(task, number), f"Restored version {number}")

    # The Trash

    @operation("admin")
    def trash(self, task: str) -> None:
        with self._store.writing():
            trash.move_to_trash(find_workflow(task))

    @operation("admin")
    def restore(self, task: str) -> WorkflowDetails:
        with self._store.writing():
            row = find_workflow(task, trashed=True)
            name = free_name(row.name, row)
            trash.take_out_of_trash(row)
            return self.get(row.identifier) if name == row.name else self.rename(row.identifier, name)

    @operation("admin")
    def purge(self, task: str) -> None:
        """Delete a workflow that is in the Trash for good. Its runs and files stay."""
        with self._store.writing():
            trash.purge(find_workflow(task, trashed=True))

    @operation("admin")
    def empty_trash(self) -> None:
        with self._store.writing():
            while row := light_workflows().where(WorkflowRecord.trashed_at.is_null(False)).first():
                trash.purge(row)

    # Installing and exporting

    @operation("admin", file="upload")
    def install(self, path: str, project: str | None = None) -> WorkflowDetails:
        """Installs a workflow file or an exported zip file, with its sub-workflows and companion files."""
        return self._install(path, None, project)

    @operation("admin", file="upload")
    def reload(self, task: str, path: str) -> WorkflowDetails:
        """Saves a file as the workflow's next version, and likewise for its sub-workflows. A draft is kept."""
        return self._install(path, task, None)

    @operation("view")
    def export(self, task: str) -> str:
        """Returns the saved version as YAML, without secrets, sub-workflows or companion files."""
        from tipeline.features.workflows.archives import exported_document

        workflow = compile_workflow(self._source(task, trashed=True), self._catalog)
        return self.to_yaml(exported_document(workflow, self._catalog)[0])

    @operation("view")
    def export_name(self, task: str) -> str:
        """The file name to offer: a zip file when there are sub-workflows or companion files."""
        gathered = self._gather(self._source(task, trashed=True))
        alone = len(gathered.workflows) == 1 and not gathered.main.details.files
        return legal_filename(f"{gathered.main.name}.{'yaml' if alone else 'zip'}")

    @operation("admin", file="download")
    def export_file(self, task: str, path: str) -> Exported:
        """Exports without secrets. A .zip file gets all that the workflow needs; other files get only its document."""
        from tipeline.features.workflows.archives import export_to

        return export_to(self._gather(self._source(task, trashed=True)), self._catalog, Path(path))

    def _install(self, path: str, task: str | None, project: str | None) -> WorkflowDetails:
        from tipeline.features.workflows.archives import main_file

        with main_file(Path(path), self._store.home.scratch) as file:
            catalog = self._catalog
            installation = Installation(self._store, catalog, gather_file(self._store, catalog, file))
            with self._store.writing():
                row = installation.carry_out(
                    find_workflow(task) if task else None, find_project(project) if project else None
                )
        return self.get(row.identifier)

    def _source(self, task: str | None, document: Document | None = None, *, trashed: bool = False) -> Source:
        if task is None:
            return Source(document or {}, "", str(self._store.home.files), installed=True)
        with self._store.reading():
            return workflow_source(self._store, find_workflow(task, trashed=trashed), document)

    def _gather(self, source: Source) -> Gathered:
        return gather(source, partial(load_source, self._store), self._catalog)

    def _change(self, task: str, details: Document, note: str) -> WorkflowDetails:
        """Change top-level keys in the saved version and in the draft alike, whatever else is wrong with them."""
        with self._store.writing():
            old = self.get(task)
            gathered = self._gather(self._source(task, old.document | details))
            if faults := [p for p in gathered.main.problems if p.place.partition("/")[0] in details or not p.place]:
                raise InvalidWorkflow(faults)
            save_version(self._store, self._catalog, find_workflow(task), gathered.main, note)
            if old.draft:
                self.save_draft(old.identifier, old.draft | details)
            return self.get(old.identifier)
