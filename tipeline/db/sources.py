"""Installed workflows as sources that can be compiled, and the documents behind them."""

import unicodedata
from pathlib import Path

from tipeline.db.database import Store
from tipeline.db.models.workflows import HoldsDocument, WorkflowRecord
from tipeline.sdk import StepError
from tipeline.sdk.errors import nearest
from tipeline.sdk.parameters import to_path
from tipeline.workflow.model import Catalog
from tipeline.workflow.problems import UserError
from tipeline.workflow.reading import Reading
from tipeline.workflow.schema import TopLevel
from tipeline.workflow.secrets import split_secrets
from tipeline.workflow.source import Document, Source
from tipeline.workflow.source_files import read_source


def find_workflow(ref: str, *, trashed: bool = False) -> WorkflowRecord:
    """Finds a workflow by identifier, or by name in any letter case. Refuses a trashed workflow unless `trashed`."""
    task: WorkflowRecord = WorkflowRecord.get_or_none(WorkflowRecord.identifier == ref) or WorkflowRecord.get_by_id(
        _id_by_name(ref)
    )
    if task.trashed_at and not trashed:
        raise UserError(f"The workflow “{task.name}” is in the Trash. Restore it first.")
    return task


def folded(text: str) -> str:
    """Normalises a name for comparison, because macOS and copied text vary in accents and spaces."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def _id_by_name(name: str) -> int:
    tasks = list(
        WorkflowRecord.select(
            WorkflowRecord.id, WorkflowRecord.identifier, WorkflowRecord.name, WorkflowRecord.trashed_at
        )
    )
    named = [task for task in tasks if folded(task.name) == folded(name)]
    named = [task for task in named if not task.trashed_at] or named
    named = [task for task in named if task.name == name] or named
    if not named:
        guess = nearest(name, (task.name for task in tasks if not task.trashed_at))
        raise UserError(f"There is no installed workflow “{name}”." + (f" Did you mean “{guess}”?" if guess else ""))
    if len(named) > 1:
        identifiers = ", ".join(task.identifier for task in named)
        raise UserError(f"{len(named)} workflows are called “{name}”. Give the identifier of one: {identifiers}.")
    return int(named[0].id)


def read_document(store: Store, holder: HoldsDocument) -> Document:
    """The whole document, with the secrets that were typed into it."""
    document: Document = store.vault.unseal(bytes(holder.sealed_source)) if holder.sealed_source else holder.source
    return document


def details_of(task: WorkflowRecord) -> TopLevel:
    """Parses the workflow's top-level keys as a run does. The document has them as typed, such as `helper: no`."""
    details = Reading(Source(task.source, task.identifier, "")).keys("", task.source, TopLevel, "A workflow")
    assert details, "Only a valid workflow is saved"
    return details


def document_columns(store: Store, document: Document, catalog: Catalog) -> dict[str, object]:
    """The columns of a `HoldsDocument`, in which no secret is readable."""
    clear, secrets = split_secrets(document, catalog)
    return {"source": clear, "sealed_source": store.vault.seal(document) if secrets else None}


def working_folder(store: Store, task: WorkflowRecord) -> Path:
    return store.home.files / str(task.folder or "")


def workflow_source(store: Store, task: WorkflowRecord, document: Document | None = None) -> Source:
    """The saved version or, in its place, a `document` such as a draft."""
    return Source(
        read_document(store, task) if document is None else document,
        origin=task.identifier,
        folder=str(working_folder(store, task)),
        installed=True,
        links=dict(task.metadata.get("links", {})),
    )


def load_source(store: Store, caller: Source, identifier: str | None, path: str | None) -> Source:
    """Loads the sub-workflow that a step of `caller` names. A `path` installed along with `caller` needs no file."""
    with store.reading():
        if identifier:
            return workflow_source(store, find_workflow(identifier))
        linked = caller.links.get(str(path)) if caller.installed else None
        if linked and WorkflowRecord.select().where(WorkflowRecord.identifier == linked).exists():
            return workflow_source(store, find_workflow(linked))
    try:
        return read_source(to_path(path, Path(caller.folder)))
    except StepError as error:
        raise UserError(error.message) from error
