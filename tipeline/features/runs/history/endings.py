"""Closing a run's record, from its own process or, when that is gone, from any other process."""

from datetime import datetime
from typing import Any

from msgspec.structs import astuple

from tipeline.db.database import Store
from tipeline.db.models.runs import ROW_SPAN, BlockRecord, RunRecord, StepRunRecord
from tipeline.db.times import now
from tipeline.engine.basics.control_flow import ErrorInfo
from tipeline.features.runs import lifecycle
from tipeline.features.runs.history.batch_writer import RunWriter
from tipeline.features.runs.history.failures import failure_write
from tipeline.features.runs.history.final_log import write_records
from tipeline.features.runs.history.snapshot import drop_journal
from tipeline.features.runs.history.statements import AddFailure
from tipeline.redaction.redactor import Redactor

INTERRUPTED = ErrorInfo(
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


def close_run(
    store: Store, run_pk: int, status: lifecycle.StoredStatus, fault: ErrorInfo | None = None, **columns: Any
) -> None:
    """Records that the run paused or ended. `fault` is a failure that no step recorded; it must hold no secret."""
    span = (run_pk * ROW_SPAN, (run_pk + 1) * ROW_SPAN - 1)
    with store.writing():
        record = RunRecord.get_by_id(run_pk)
        if fault:
            values = astuple(failure_write(record.attempt, Redactor(), fault, None))
            columns["failure_id"] = store.database.execute_sql(RunWriter(run_pk).sql[AddFailure], values).lastrowid
            columns["failure_count"] = record.failure_count + 1
        still_open = StepRunRecord.id.between(*span) & StepRunRecord.status.in_(("running", "paused"))
        if status != "completed":
            StepRunRecord.update(status="paused" if status == "paused" else "canceled").where(still_open).execute()
        if status not in ("completed", "paused"):
            blocks = BlockRecord.id.between(*span) & (BlockRecord.status == "running")
            BlockRecord.update(status="canceled").where(blocks).execute()
        if status != "paused":
            columns = {"finished_at": now(), "question": None} | columns
            columns.setdefault("duration_seconds", record.duration_seconds or 0)
            store.database.execute_sql(_STEP_TIMES, span)
        lifecycle.stop(run_pk, status, **columns)
        if status == "completed" and not record.items_failed and not record.preview:
            drop_journal(run_pk)
    if status != "paused" and not record.preview:
        write_records(store, run_pk)


def close_interrupted(store: Store, run_pk: int, fault: ErrorInfo = INTERRUPTED) -> None:
    ended, seconds = last_heard_of(store, run_pk)
    close_run(
        store, run_pk, "failed", fault, interrupted=True, finished_at=ended, noticed_at=now(), duration_seconds=seconds
    )


def last_heard_of(store: Store, run_pk: int) -> tuple[datetime, float | None]:
    """Returns the end time to record for an interrupted attempt, and the run's duration up to then."""
    with store.reading():
        record = RunRecord.get_by_id(run_pk)
        last = _last_action(run_pk)
    ended = (last.finished_at or last.started_at) if last else record.started_at
    seconds = (ended - record.started_at).total_seconds() if record.attempt == 1 else record.duration_seconds
    return ended, seconds


def add_warnings(store: Store, run_pk: int, warnings: list[str]) -> None:
    """Adds warnings about the run as a whole. The warnings must hold no secret."""
    with store.writing():
        metadata = RunRecord.select(RunRecord.metadata).where(RunRecord.id == run_pk).get().metadata
        metadata["warnings"] = list(dict.fromkeys([*metadata.get("warnings", ()), *warnings]))
        RunRecord.update(metadata=metadata).where(RunRecord.id == run_pk).execute()


def _last_action(run_pk: int) -> Any:
    return StepRunRecord.select().where(StepRunRecord.pipeline == run_pk).order_by(-StepRunRecord.id).first()
