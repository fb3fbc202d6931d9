"""Runs of a workflow's draft."""

from pathlib import Path

from tipeline.db.database import Store
from tipeline.db.models.workflows import WorkflowDraft
from tipeline.db.sources import find_workflow, workflow_source
from tipeline.features.runs.history.snapshot import RunSnapshot
from tipeline.features.workflows.rows import latest_number
from tipeline.workflow.problems import UserError
from tipeline.workflow.source import Source
from tipeline.workflow.source_files import read_source


def draft_of(store: Store, source: Source) -> int | None:
    """Returns the saved version's number if `source` is a draft that differs from that version, otherwise None."""
    task = find_workflow(source.origin)
    return None if workflow_source(store, task).document == source.document else latest_number(task)


def source_to_retry(store: Store, snapshot: RunSnapshot) -> tuple[Source, int | None]:
    """Returns the current workflow and the `draft_of` for the retry's snapshot.

    The retry of a draft's run uses the draft again, because the saved version would do what the draft left out.
    """
    source = snapshot.bundle.sources[snapshot.bundle.main]
    if snapshot.draft_of is not None:
        task = find_workflow(source.origin)
        if latest_number(task) == snapshot.draft_of:
            return workflow_source(store, task, source.document), snapshot.draft_of
        if WorkflowDraft.select().where(WorkflowDraft.task == task).exists():
            raise UserError(
                f"This run was of a draft, and “{task.name}” has both a newer saved version and a draft. "
                "Save or discard the draft in the builder, then retry."
            )
    return current_source(store, source), None


def current_source(store: Store, source: Source) -> Source:
    return (
        workflow_source(store, find_workflow(source.origin)) if source.installed else read_source(Path(source.origin))
    )
