"""What another program may do through `tipeline mcp`, and what it gets to see."""

from typing import Any

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.paging import Schema
from tipeline.db.sources import find_workflow
from tipeline.features.assistant.privacy import home_redactor
from tipeline.features.runs.requests import RunRequest
from tipeline.features.runs.schemas import RunSummary
from tipeline.features.runs.service import Runs
from tipeline.features.workflows.rows import light_workflows
from tipeline.rpc import operation
from tipeline.workflow.problems import UserError
from tipeline.workflow.summaries import summary_of

_OPEN = "openToMcp"


class McpWorkflow(Schema):
    identifier: str
    name: str
    summary: str
    can_run: bool


class McpAccess:
    def __init__(self, store: Store, runs: Runs) -> None:
        self._store = store
        self._runs = runs

    @operation("view")
    def workflows(self) -> list[McpWorkflow]:
        """Lists the workflows by name, without the helpers that only other workflows call."""
        with self._store.reading():
            tasks = [
                t for t in light_workflows().where(WorkflowRecord.trashed_at.is_null()) if not t.metadata.get("helper")
            ]
        return [_row(task) for task in sorted(tasks, key=lambda task: task.name.casefold())]

    @operation("admin")
    def set_open(self, task: str, is_open: bool) -> McpWorkflow:
        """Sets whether other programs may run the workflow.

        Only the user decides this. The flag is stored outside the document, so that no file or hub can set it.
        """
        with self._store.writing():
            row = find_workflow(task)
            if is_open and row.metadata.get("helper"):
                raise UserError(f"“{row.name}” is only for other workflows to call.")
            row.metadata = row.metadata | {_OPEN: is_open}
            row.save()
            return _row(row)

    def start(self, task: str, inputs: dict[str, Any], preview: bool) -> RunSummary:
        with self._store.reading():
            row = find_workflow(task)
        if not preview and not row.metadata.get(_OPEN):
            raise UserError(
                f"The user has not opened “{row.name}” to other programs, so it can only be previewed. "
                "The user can open it in Tipeline, under Assistant › Other programs."
            )
        return self._runs.start(RunRequest(row.identifier, inputs=inputs, preview=preview, trigger="mcp"))

    def result(self, run: str, seconds: float = 0) -> Any:
        """Waits up to `seconds` for the run to end, and returns its redacted result.

        The outputs are included only if the user has opened the workflow to other programs.
        """
        result = self._runs.wait(run, seconds)
        summary = result.summary
        with self._store.reading():
            task = WorkflowRecord.get_or_none(WorkflowRecord.identifier == summary.task)
        shown = {
            "workflow": summary.workflow,
            "status": result.status,
            "preview": summary.preview,
            "items": result.items,
            "error": summary.error,
            "waitsFor": summary.question and summary.question.message,
            "failures": [
                {"step": f.step, "item": f.item, "message": f.message, "fix": f.details.suggested_fix}
                for f in result.failures
            ],
            "changes": [{"kind": change.kind, "target": change.target} for change in result.changes],
            "changeCounts": result.change_counts,
            "warnings": result.warnings,
        }
        outputs = result.outputs if task and task.metadata.get(_OPEN) else None
        return {"run": result.identifier} | self.redacted(shown | {"outputs": outputs}, summary.task)

    def redacted(self, value: Any, task: str | None = None) -> Any:
        """Returns the value as redacted plain data. `task` names a workflow whose hidden fields are redacted too."""
        with self._store.reading():
            redactor = home_redactor(self._store, WorkflowRecord.get_or_none(WorkflowRecord.identifier == task))
        return redactor.whole(msgspec.to_builtins(value, enc_hook=str))


def _row(task: WorkflowRecord) -> McpWorkflow:
    return McpWorkflow(task.identifier, task.name, summary_of(task.description)[:400], bool(task.metadata.get(_OPEN)))
