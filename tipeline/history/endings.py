"""Closing a run's record, from its worker or, when that is gone, from any other process."""

from datetime import datetime
from typing import Any

from tipeline.engine.signals import Fault
from tipeline.history.failures import failure_write
from tipeline.history.final_log import write_records
from tipeline.history.plans import drop_journal
from tipeline.history.redaction import Redactor
from tipeline.history.writing import RunWriter
from tipeline.store.database import Store
from tipeline.store.records import now
from tipeline.store.runs import ROW_SPAN, Pipeline, PipelineAction, PipelineBlock

INTERRUPTED = Fault(
    "The run was interrupted.",
    "Its process ended without warning: the program was closed or killed, or the computer was turned off.",
    "Resume the run. Nothing that was done is done again.",
    exception="Interrupted",
)
_STEP_TIMES = """
UPDATE pipeline_step SET (runs, seconds) = (took.runs, took.seconds) FROM (
    SELECT step_id, count(*) AS runs, total(duration_seconds) AS seconds FROM pipeline_action
    WHERE id BETWEEN ? AND ? AND status = 'completed' AND skipped_reason IS NULL GROUP BY step_id
) AS took WHERE id = took.step_id"""


def close_run(store: Store, pipeline_id: int, status: str, fault: Fault | None = None, **columns: Any) -> None:
    """`fault` is a failure that no step has recorded; it must not hold anything secret."""
    span = (pipeline_id * ROW_SPAN, (pipeline_id + 1) * ROW_SPAN - 1)
    with store.writing():
        pipeline = Pipeline.get_by_id(pipeline_id)
        if fault:
            statement, values, _ = failure_write(pipeline.attempt, Redactor(), fault, None)
            columns["failure_id"] = store.database.execute_sql(RunWriter(pipeline_id).sql[statement], values).lastrowid
            columns["failure_count"] = pipeline.failure_count + 1
        still_open = PipelineAction.id.between(*span) & PipelineAction.status.in_(("running", "paused"))
        if status != "completed":
            PipelineAction.update(status="paused" if status == "paused" else "canceled").where(still_open).execute()
        if status not in ("completed", "paused"):
            blocks = PipelineBlock.id.between(*span) & (PipelineBlock.status == "running")
            PipelineBlock.update(status="canceled").where(blocks).execute()
        if status != "paused":
            columns = {"finished_at": now(), "question": None} | columns
            columns.setdefault("duration_seconds", pipeline.duration_seconds or 0)
            store.database.execute_sql(_STEP_TIMES, span)
        Pipeline.update(status=status, current_step=None, **columns).where(Pipeline.id == pipeline_id).execute()
        if status == "completed" and not pipeline.items_failed and not pipeline.preview:
            drop_journal(pipeline_id)
    if status != "paused" and not pipeline.preview:
        write_records(store, pipeline_id)


def close_interrupted(store: Store, pipeline_id: int, fault: Fault = INTERRUPTED) -> None:
    ended, seconds = last_heard_of(store, pipeline_id)
    close_run(store, pipeline_id, "failed", fault, interrupted=True, finished_at=ended, duration_seconds=seconds)


def last_heard_of(store: Store, pipeline_id: int) -> tuple[datetime, float | None]:
    """When an interrupted attempt counts as having ended, and the run's duration up to then."""
    with store.reading():
        pipeline = Pipeline.get_by_id(pipeline_id)
        last = _last_action(pipeline_id)
    ended = (last.finished_at or last.started_at) if last else pipeline.started_at
    seconds = (ended - pipeline.started_at).total_seconds() if pipeline.attempt == 1 else pipeline.duration_seconds
    return ended, seconds


def add_warnings(store: Store, pipeline_id: int, warnings: list[str]) -> None:
    """About the run as a whole. They must not hold anything secret."""
    with store.writing():
        metadata = Pipeline.select(Pipeline.metadata).where(Pipeline.id == pipeline_id).get().metadata
        metadata["warnings"] = list(dict.fromkeys([*metadata.get("warnings", ()), *warnings]))
        Pipeline.update(metadata=metadata).where(Pipeline.id == pipeline_id).execute()


def _last_action(pipeline_id: int) -> Any:
    return PipelineAction.select().where(PipelineAction.pipeline == pipeline_id).order_by(-PipelineAction.id).first()
