"""Writing a workflow's next version. Call these inside `store.writing()`."""

import itertools
from collections.abc import Iterable

from tipeline.db.database import Store
from tipeline.db.models.workflows import Tag, WorkflowDraft, WorkflowRecord, WorkflowTag, WorkflowVersion
from tipeline.db.sources import document_columns, folded, read_document
from tipeline.db.times import now
from tipeline.features.workflows.rows import latest_number
from tipeline.workflow.diff import Difference, compare
from tipeline.workflow.identifiers import with_identifiers, with_plugin_marks
from tipeline.workflow.model import Catalog, Workflow
from tipeline.workflow.secrets import split_secrets
from tipeline.workflow.serialization import pack
from tipeline.workflow.source import Document


def save_version(
    store: Store, catalog: Catalog, task: WorkflowRecord, workflow: Workflow, note: str, name: str = ""
) -> None:
    """Saves a checked workflow as the record's next version. An unchanged document adds no version."""
    details = workflow.details
    document = stored_form(workflow.source.document) | {"name": name or details.name.strip()}
    document = with_plugin_marks(document, workflow.plugin_groups())
    changed = task.id is None or pack(read_document(store, task)) != pack(document)
    links = task.metadata.get("links", {})
    calls = {links.get(key, origin) for key, origin in workflow.source.links.items()}
    facts = {"helper": details.helper, "steps": sum(1 for _ in workflow.steps()), "calls": sorted(calls)}
    task.metadata = task.metadata | facts
    if not changed:
        task.save()
        return
    columns = document_columns(store, document, catalog)
    task.source, task.sealed_source = columns["source"], columns["sealed_source"]
    task.name, task.description, task.author = document["name"], details.description, details.author
    task.version, task.platform, task.updated_at = details.version, details.platform, now()
    task.save()
    WorkflowVersion.create(task=task, number=latest_number(task) + 1, note=note, **columns)
    _set_tags(task, details.tags)


def stored_form(document: Document) -> Document:
    """Returns the document with an identifier on every step, and without the workflow's own, which its row holds."""
    return {key: value for key, value in with_identifiers(document).items() if key != "identifier"}


def free_name(name: str, own: WorkflowRecord | None = None) -> str:
    """The name or, if another workflow has it, the name with a number."""
    others = WorkflowRecord.select(WorkflowRecord.id, WorkflowRecord.name).where(WorkflowRecord.trashed_at.is_null())
    taken = {folded(task.name) for task in others if own is None or task.id != own.id}
    numbered = (f"{name.strip()} ({number})" for number in itertools.count(2))
    return next(free for free in itertools.chain([name.strip()], numbered) if folded(free) not in taken)


def _set_tags(task: WorkflowRecord, labels: Iterable[str]) -> None:
    known = {folded(tag.label): tag for tag in Tag.select()}
    WorkflowTag.delete().where(WorkflowTag.task == task).execute()
    for key, label in {folded(label): label.strip() for label in labels if label.strip()}.items():
        WorkflowTag.create(task=task, tag=known.get(key) or Tag.create(label=label))
    drop_unused_tags()


def drop_unused_tags() -> None:
    Tag.delete().where(Tag.id.not_in(WorkflowTag.select(WorkflowTag.tag))).execute()


def read_draft(store: Store, task: WorkflowRecord) -> Document | None:
    draft = WorkflowDraft.get_or_none(WorkflowDraft.task == task)
    return read_document(store, draft) if draft else None


def save_draft(store: Store, catalog: Catalog, task: WorkflowRecord, document: Document) -> None:
    """A draft that is the same as the saved version is discarded."""
    if document == read_document(store, task):
        WorkflowDraft.delete().where(WorkflowDraft.task == task).execute()
    else:
        WorkflowDraft.replace(task=task, updated_at=now(), **document_columns(store, document, catalog)).execute()


def compare_without_secrets(before: Document, after: Document, catalog: Catalog) -> list[Difference]:
    (before, old_secrets), (after, new_secrets) = split_secrets(before, catalog), split_secrets(after, catalog)
    changed = sorted(map(str, old_secrets)) != sorted(map(str, new_secrets))
    return compare(before, after, catalog) + [Difference("changed", "details", "A password or other secret")] * changed
