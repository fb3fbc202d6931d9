"""Finds runs and describes them. Call these functions inside `store.reading()`."""

import socket
from collections import Counter
from datetime import datetime
from typing import Any

import msgspec
from peewee import JOIN, fn

from tipeline.db.database import Store
from tipeline.db.models.journal import ApprovalRecord, ChangeRecord
from tipeline.db.models.runs import ROW_SPAN, BlockRecord, FailureRecord, RunRecord
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.times import time_text
from tipeline.features.run_status import ACTIVE
from tipeline.features.runs.history.changes import UNCOUNTED, change_row, shown_as, standing_file_changes, unseal
from tipeline.features.runs.history.snapshot import has_snapshot
from tipeline.features.runs.history.warnings import notes_of, warning_count, warnings_of
from tipeline.features.runs.schemas import FailureDetails, FailureRow, ItemCounts, RunQuestion, RunResult, RunSummary
from tipeline.workflow.problems import UserError

FIRST = 100
RESUMABLE = ("failed", "interrupted", "canceled", "paused")
_LARGE = ("source", "outputs", "raw_log", "report_md", "metadata")


def find_run(ref: str) -> RunRecord:
    """Finds a run by its identifier or run id. "last" means the newest run that is not a preview."""
    query = RunRecord.select().order_by(RunRecord.id.desc())
    query = query.where(
        ~RunRecord.preview if ref == "last" else (RunRecord.identifier == ref) | (RunRecord.run_id == ref)
    )
    record: RunRecord | None = query.first()
    if record is None:
        raise UserError("There is no run yet." if ref == "last" else f"There is no run “{ref}”.")
    return record


def require_one_last_run() -> None:
    """Fails if an older run has ended after the newest one, as a resumed run does. Either may be meant by "last"."""
    newest = find_run("last")
    later = RunRecord.select().where(~RunRecord.preview & (RunRecord.finished_at > newest.finished_at))
    if newest.finished_at and (other := later.order_by(RunRecord.finished_at.desc()).first()):
        raise UserError(f"The run {newest.run_id} started last, but {other.run_id} ended last. Name the one you mean.")


def known_end() -> Any:
    """An expression for when a run's ending was recorded. Use it, not `finished_at`, to report each ending once."""
    return fn.COALESCE(RunRecord.noticed_at, RunRecord.finished_at).converter(RunRecord.finished_at.python_value)


def ended_since(moment: datetime) -> Any:
    """The condition `known_end() >= moment`, in a form that uses the indexes."""
    return (RunRecord.finished_at >= moment) | (RunRecord.noticed_at >= moment)


def ended_before(moment: datetime) -> Any:
    return known_end() < time_text(moment)


def summaries(query: Any) -> list[RunSummary]:
    """`query` selects from RunRecord; which columns does not matter."""
    columns = [field for field in RunRecord._meta.sorted_fields if field.name not in _LARGE]
    task, failure, later = WorkflowRecord.alias(), FailureRecord.alias(), RunRecord.alias()
    columns.append(fn.EXISTS(later.select(later.id).where(later.retry_of_id == RunRecord.id)).alias("retried"))
    columns.append(warning_count().alias("warned"))
    rows = (
        query.select(*columns, task.identifier.alias("task_identifier"), failure.message.alias("error"))
        .join_from(RunRecord, task, JOIN.LEFT_OUTER, on=task.id == RunRecord.task)
        .join_from(RunRecord, failure, JOIN.LEFT_OUTER, on=failure.id == RunRecord.failure_id)
    )
    return [_summary(row) for row in rows.namedtuples()]


def summary_of(run_pk: int) -> RunSummary:
    return summaries(RunRecord.select().where(RunRecord.id == run_pk))[0]


def failure_row(failure: FailureRecord) -> FailureRow:
    details = msgspec.convert(failure.details, FailureDetails)
    return FailureRow(
        failure.id, failure.step_name, details.loop_item, failure.error_type, failure.handled, failure.message,
        failure.action, failure.failed_at, failure.step_result_id, details,
    )  # fmt: skip


def failures_of(record: RunRecord) -> Any:
    return FailureRecord.select().where(FailureRecord.execution_id == record.identifier).order_by(FailureRecord.id)


def changes_of(record: RunRecord) -> Any:
    return ChangeRecord.select().where(ChangeRecord.pipeline == record.id).order_by(ChangeRecord.id)


def retry_of(record: RunRecord) -> RunRecord | None:
    """Returns the run that retries `record`, if there is one."""
    later: RunRecord | None = RunRecord.get_or_none(RunRecord.retry_of_id == record.id)
    return later


def standing_retry(run: str) -> RunRecord | None:
    """Returns the newest retry in this run's chain of retries that has not been undone."""
    earlier, standing = RunRecord.select(RunRecord.id).where(RunRecord.identifier == run).first(), None
    while earlier := earlier and retry_of(earlier):
        standing = standing if earlier.undone_at else earlier
    return standing


def can_resume(record: RunRecord) -> bool:
    return record.state in RESUMABLE and not record.preview and has_snapshot(record.id)


def can_retry(record: RunRecord) -> bool:
    waits_for_approval = record.state == "paused" and record.question["kind"] == "approval"
    unfinished = record.state in (*RESUMABLE, "partial") and not waits_for_approval
    return unfinished and not record.preview and has_snapshot(record.id)


def later_run_in_the_way(record: RunRecord) -> RunRecord | None:
    """Returns the retry that builds on this run's files, and so must be undone first."""
    later = retry_of(record)
    while (
        later
        and later.status not in (*ACTIVE, "paused")
        and (later.undone_at or not standing_file_changes(later.id).exists())
    ):
        later = retry_of(later)
    return later


def can_undo(record: RunRecord) -> bool:
    at_rest = record.state not in (*ACTIVE, "paused") and not record.preview and not record.undone_at
    return at_rest and standing_file_changes(record.id).exists() and not later_run_in_the_way(record)


def result_of(store: Store, record: RunRecord) -> RunResult:
    summary, later = summary_of(record.id), retry_of(record)
    earlier = RunRecord.select(RunRecord.identifier).where(RunRecord.id == record.retry_of_id).scalar()
    counts = _change_counts(record)
    if summary.items and summary.items.total and record.state not in ACTIVE:
        summary.items.skipped = _skipped_items(record.id)
    if summary.question and summary.question.kind == "approval":
        summary.question.lines = _approval_details(store, record, summary.question)
    return RunResult(
        identifier=summary.identifier,
        run_id=summary.run_id,
        status=summary.status,
        items=summary.items,
        outputs=store.vault.unseal(bytes(record.outputs)) if record.outputs else {},
        failures=[failure_row(failure) for failure in failures_of(record).limit(FIRST)],
        changes=[change_row(store, row) for row in changes_of(record).limit(FIRST)],
        log_path=str(store.home.root / log) if (log := record.log_path or record.live_log) else None,
        summary=summary,
        change_counts=counts,
        warnings=record.metadata.get("warnings", []) if record.state in ACTIVE else warnings_of(record),
        can_resume=can_resume(record),
        can_retry=can_retry(record),
        can_undo=can_undo(record),
        retry_of=earlier,
        retried_by=later.identifier if later else None,
        file_counts={} if record.state in ACTIVE else _file_counts(store, record, counts),
        notes=[] if record.state in ACTIVE else notes_of(record),
    )


def _approval_details(store: Store, record: RunRecord, question: RunQuestion) -> list[str]:
    """The details are stored encrypted, so the run's question does not hold them."""
    request = ApprovalRecord.get_or_none(
        (ApprovalRecord.pipeline == record.id) & (ApprovalRecord.address == bytes.fromhex(question.key))
    )
    return str(store.vault.unseal(bytes(request.details))).splitlines() if request else question.lines


def _summary(row: Any) -> RunSummary:
    return RunSummary(
        identifier=row.identifier,
        run_id=row.run_id,
        workflow=row.flow_name,
        task=row.task_identifier,
        origin=row.origin,
        status=row.state,
        trigger=row.trigger,
        worker=row.worker_id,
        elsewhere=row.worker_id != socket.gethostname(),
        preview=row.preview,
        attempt=row.attempt,
        started_at=row.started_at,
        finished_at=row.finished_at,
        duration_seconds=row.duration_seconds,
        items=None if row.items_total is None else _item_counts(row),
        step_count=row.step_count,
        failure_count=row.failure_count,
        warning_count=row.warned,
        current_step=row.current_step,
        error=row.error,
        question=msgspec.convert(row.question, RunQuestion) if row.question else None,
        undone=row.undone_at is not None,
        retried=bool(row.retried),
        dismissed=row.dismissed_at is not None,
    )


def _item_counts(row: Any) -> ItemCounts:
    skipped = 0 if row.items_total else _skipped_items(row.id)
    return ItemCounts(row.items_total, row.items_done, row.items_failed, skipped)


def _skipped_items(run_pk: int) -> int:
    of_run = BlockRecord.id.between(run_pk * ROW_SPAN, (run_pk + 1) * ROW_SPAN - 1)
    return int(BlockRecord.select().where(of_run & (BlockRecord.status == "skipped")).count())


def _change_counts(record: RunRecord) -> dict[str, int]:
    """Counts file changes and external effects by kind. Folders and files that a retry restored are not counted."""
    counts: dict[str, int] = {}
    kinds = changes_of(record).select(ChangeRecord.kind, fn.count(ChangeRecord.id)).group_by(ChangeRecord.kind)
    for kind, count in kinds.where(ChangeRecord.kind.not_in(UNCOUNTED)).tuples():
        counts[shown_as(kind)] = counts.get(shown_as(kind), 0) + count
    return counts


def _file_counts(store: Store, record: RunRecord, counts: dict[str, int]) -> dict[str, int]:
    if "replace" not in counts:  # Paths are encrypted, so read them only if a path may occur twice.
        return counts
    writes = changes_of(record).select(ChangeRecord.kind, ChangeRecord.data)
    first_writes: dict[str, str] = {}
    for kind, data in writes.where(ChangeRecord.kind.in_(("create", "replace", "append"))).tuples().iterator():
        first_writes.setdefault(unseal(store, data).shown.target, shown_as(kind))
    others = {kind: count for kind, count in counts.items() if kind not in ("create", "replace")}
    return others | Counter(first_writes.values())
