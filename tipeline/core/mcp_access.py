"""What another program may do through `tipeline mcp`, and what it gets to see."""

from typing import Any

import msgspec

from tipeline.assistant.privacy import home_redactor
from tipeline.core.library.rows import light_tasks
from tipeline.core.operations import Operations
from tipeline.core.requests import RunRequest
from tipeline.history.shapes import RunSummary
from tipeline.store.library import Task
from tipeline.store.paging import Shape
from tipeline.store.sources import find_task
from tipeline.workflow.problems import Refusal
from tipeline.workflow.summaries import summary_of

_OPEN = "openToMcp"


class McpWorkflow(Shape):
    identifier: str
    name: str
    summary: str
    can_run: bool


class McpAccess(Operations):
    def workflows(self) -> list[McpWorkflow]:
        """By name, without those that only other workflows call."""
        with self._store.reading():
            tasks = [t for t in light_tasks().where(Task.trashed_at.is_null()) if not t.metadata.get("helper")]
        return [_row(task) for task in sorted(tasks, key=lambda task: task.name.casefold())]

    def set_open(self, task: str, is_open: bool) -> McpWorkflow:
        """For the user alone. It is kept outside the document, so that no file or hub can bring it along."""
        with self._store.writing():
            row = find_task(task)
            if is_open and row.metadata.get("helper"):
                raise Refusal(f"“{row.name}” is only for other workflows to call.")
            row.metadata = row.metadata | {_OPEN: is_open}
            row.save()
            return _row(row)

    def start(self, task: str, inputs: dict[str, Any], preview: bool) -> RunSummary:
        with self._store.reading():
            row = find_task(task)
        if not preview and not row.metadata.get(_OPEN):
            raise Refusal(
                f"The user has not opened “{row.name}” to other programs, so it can only be previewed. "
                "The user can open it in Tipeline, under Assistant › Other programs."
            )
        return self._core.pipelines.start(RunRequest(row.identifier, inputs=inputs, preview=preview, trigger="mcp"))

    def result(self, run: str, seconds: float = 0) -> Any:
        """Redacted, after waiting up to `seconds` for its end. Only a workflow that is open gives its outputs."""
        result = self._core.pipelines.wait(run, seconds)
        summary = result.summary
        with self._store.reading():
            task = Task.get_or_none(Task.identifier == summary.task)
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
        """As plain data. `task` is the identifier of a workflow whose hidden fields count too."""
        with self._store.reading():
            redactor = home_redactor(self._store, Task.get_or_none(Task.identifier == task))
        return redactor.whole(msgspec.to_builtins(value, enc_hook=str))


def _row(task: Task) -> McpWorkflow:
    return McpWorkflow(task.identifier, task.name, summary_of(task.description)[:400], bool(task.metadata.get(_OPEN)))
