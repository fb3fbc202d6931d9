"""Finding runs, and describing them. All of it is called inside `store.reading()`."""

import socket
from collections import Counter
from typing import Any

import msgspec
from peewee import JOIN, fn

from tipeline.history.changes import UNCOUNTED, change_row, shown_as, standing_file_changes, unseal
from tipeline.history.plans import has_plan
from tipeline.history.shapes import ACTIVE, FailureDetails, FailureRow, Items, Question, RunResult, RunSummary
from tipeline.history.warnings import notes_of, warning_count, warnings_of
from tipeline.store.database import Store
from tipeline.store.library import Task
from tipeline.store.replay import PipelineChange
from tipeline.store.runs import Failure, Pipeline
from tipeline.workflow.problems import Refusal

FIRST = 100
RESUMABLE = ("failed", "interrupted", "canceled", "paused")
_LARGE = ("source", "outputs", "raw_log", "report_md", "metadata")


def find_run(ref: str) -> Pipeline:
    """By identifier or run id, or "last"."""
    query = Pipeline.select().order_by(Pipeline.id.desc())
    query = query.where(~Pipeline.preview if ref == "last" else (Pipeline.identifier == ref) | (Pipeline.run_id == ref))
    pipeline: Pipeline | None = query.first()
    if pipeline is None:
        raise Refusal("There is no run yet." if ref == "last" else f"There is no run “{ref}”.")
    return pipeline


def summaries(query: Any) -> list[RunSummary]:
    """`query` selects from Pipeline; which columns does not matter."""
    columns = [field for field in Pipeline._meta.sorted_fields if field.name not in _LARGE]
    task, failure, later = Task.alias(), Failure.alias(), Pipeline.alias()
    columns.append(fn.EXISTS(later.select(later.id).where(later.retry_of_id == Pipeline.id)).alias("retried"))
    columns.append(warning_count().alias("warned"))
    rows = (
        query.select(*columns, task.identifier.alias("task_identifier"), failure.message.alias("error"))
        .join_from(Pipeline, task, JOIN.LEFT_OUTER, on=task.id == Pipeline.task)
        .join_from(Pipeline, failure, JOIN.LEFT_OUTER, on=failure.id == Pipeline.failure_id)
    )
    return [_summary(row) for row in rows.namedtuples()]


def summary_of(pipeline_id: int) -> RunSummary:
    return summaries(Pipeline.select().where(Pipeline.id == pipeline_id))[0]


def failure_row(failure: Failure) -> FailureRow:
    details = msgspec.convert(failure.details, FailureDetails)
    return FailureRow(
        failure.id, failure.step_name, details.loop_item, failure.error_type, failure.handled, failure.message,
        failure.action, failure.failed_at, failure.step_result_id, details,
    )  # fmt: skip


def failures_of(pipeline: Pipeline) -> Any:
    return Failure.select().where(Failure.execution_id == pipeline.identifier).order_by(Failure.id)


def changes_of(pipeline: Pipeline) -> Any:
    return PipelineChange.select().where(PipelineChange.pipeline == pipeline.id).order_by(PipelineChange.id)


def retry_of(pipeline: Pipeline) -> Pipeline | None:
    """The run that retries this one."""
    later: Pipeline | None = Pipeline.get_or_none(Pipeline.retry_of_id == pipeline.id)
    return later


def standing_retry(run: str) -> Pipeline | None:
    """The newest of the retries that follow this run, leaving out those that were undone."""
    earlier, standing = Pipeline.select(Pipeline.id).where(Pipeline.identifier == run).first(), None
    while earlier := earlier and retry_of(earlier):
        standing = standing if earlier.undone_at else earlier
    return standing


def can_resume(pipeline: Pipeline) -> bool:
    return pipeline.state in RESUMABLE and not pipeline.preview and has_plan(pipeline.id)


def can_retry(pipeline: Pipeline) -> bool:
    waits_for_approval = pipeline.state == "paused" and pipeline.question["kind"] == "approval"
    unfinished = pipeline.state in (*RESUMABLE, "partial") and not waits_for_approval
    return unfinished and not pipeline.preview and has_plan(pipeline.id)


def later_run_in_the_way(pipeline: Pipeline) -> Pipeline | None:
    """A retry builds on this run's files, so it has to be undone first."""
    later = retry_of(pipeline)
    while (
        later
        and later.status not in (*ACTIVE, "paused")
        and (later.undone_at or not standing_file_changes(later.id).exists())
    ):
        later = retry_of(later)
    return later


def can_undo(pipeline: Pipeline) -> bool:
    at_rest = pipeline.state not in (*ACTIVE, "paused") and not pipeline.preview and not pipeline.undone_at
    return at_rest and standing_file_changes(pipeline.id).exists() and not later_run_in_the_way(pipeline)


def result_of(store: Store, pipeline: Pipeline) -> RunResult:
    summary, later = summary_of(pipeline.id), retry_of(pipeline)
    earlier = Pipeline.select(Pipeline.identifier).where(Pipeline.id == pipeline.retry_of_id).scalar()
    counts = _change_counts(pipeline)
    return RunResult(
        identifier=summary.identifier,
        run_id=summary.run_id,
        status=summary.status,
        items=summary.items,
        outputs=store.vault.unseal(bytes(pipeline.outputs)) if pipeline.outputs else {},
        failures=[failure_row(failure) for failure in failures_of(pipeline).limit(FIRST)],
        changes=[change_row(store, row) for row in changes_of(pipeline).limit(FIRST)],
        log_path=str(store.home.root / log) if (log := pipeline.log_path or pipeline.live_log) else None,
        summary=summary,
        change_counts=counts,
        warnings=pipeline.metadata.get("warnings", []) if pipeline.state in ACTIVE else warnings_of(pipeline),
        can_resume=can_resume(pipeline),
        can_retry=can_retry(pipeline),
        can_undo=can_undo(pipeline),
        retry_of=earlier,
        retried_by=later.identifier if later else None,
        file_counts={} if pipeline.state in ACTIVE else _file_counts(store, pipeline, counts),
        notes=[] if pipeline.state in ACTIVE else notes_of(pipeline),
    )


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
        items=None if row.items_total is None else Items(row.items_total, row.items_done, row.items_failed),
        step_count=row.step_count,
        failure_count=row.failure_count,
        warning_count=row.warned,
        current_step=row.current_step,
        error=row.error,
        question=msgspec.convert(row.question, Question) if row.question else None,
        undone=row.undone_at is not None,
        retried=bool(row.retried),
        dismissed=row.dismissed_at is not None,
    )


def _change_counts(pipeline: Pipeline) -> dict[str, int]:
    """Of files and outside effects; folders, and what a retry put back, are not counted."""
    counts: dict[str, int] = {}
    kinds = changes_of(pipeline).select(PipelineChange.kind, fn.count(PipelineChange.id)).group_by(PipelineChange.kind)
    for kind, count in kinds.where(PipelineChange.kind.not_in(UNCOUNTED)).tuples():
        counts[shown_as(kind)] = counts.get(shown_as(kind), 0) + count
    return counts


def _file_counts(store: Store, pipeline: Pipeline, counts: dict[str, int]) -> dict[str, int]:
    if "replace" not in counts:  # The paths are sealed, so they are read only where one may occur twice.
        return counts
    writes = changes_of(pipeline).select(PipelineChange.kind, PipelineChange.data)
    first_writes: dict[str, str] = {}
    for kind, data in writes.where(PipelineChange.kind.in_(("create", "replace", "append"))).tuples().iterator():
        first_writes.setdefault(unseal(store, data).shown.target, shown_as(kind))
    others = {kind: count for kind, count in counts.items() if kind not in ("create", "replace")}
    return others | Counter(first_writes.values())
