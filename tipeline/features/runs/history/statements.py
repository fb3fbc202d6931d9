"""All that a run may write to the database. Each statement's fields are the values of its SQL, in order.

In the SQL, {run} is the run's primary key and {row} the id of one of its rows, made from the tick that is given. So no
value can make a statement touch another run.
"""

from typing import ClassVar, TypeAlias

import msgspec

_ONE_ENTRY = "pipeline_id = {run} AND inherited = ? AND address = ?"
_ONE_ITEM = "key = ?1 AND (origin, pipeline_identifier) = (SELECT origin, identifier FROM pipeline WHERE id = {run})"


class RunStatement(msgspec.Struct, tag=True, array_like=True, gc=False):
    SQL: ClassVar[str]
    ENCRYPTS_LAST: ClassVar[bool] = False
    """Whether the storage encrypts the last value. The run's process cannot, because a remote worker has no key."""


class AddStep(RunStatement):
    SQL = "INSERT OR REPLACE INTO pipeline_step VALUES ({row}, {run}, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0)"
    tick: int
    identifier: str
    name: str
    action: str
    path: str
    subflow: str | None
    line: int | None
    section: str
    number: str
    origin: str


class AddFailure(RunStatement):
    SQL = """
        INSERT INTO failures (execution_id, flow_name, worker_id, step_result_id, failed_at, step_name, action,
            error_type, handled, message, details)
        SELECT identifier, flow_name, worker_id, {row}, ?, ?, ?, ?, ?, ?, ? FROM pipeline WHERE id = {run}"""
    tick: int | None
    failed_at: str
    step_name: str | None
    action: str | None
    error_type: str
    handled: str | None
    message: str
    details: str


class WriteEntry(RunStatement):
    """Writes a journal entry of any kind but "source", since a source decides which secrets the run may have."""

    SQL = """
        INSERT INTO journal (pipeline_id, address, tick, kind, state, item, fingerprint, cleanup, data)
        VALUES ({run}, ?, ?, nullif(?, 'source'), ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
            (tick, state, fingerprint, data) = (excluded.tick, excluded.state, excluded.fingerprint, excluded.data)
        WHERE kind != 'source'"""
    ENCRYPTS_LAST = True
    address: bytes
    tick: int
    kind: str
    state: str
    item: bytes | None
    fingerprint: bytes | None
    cleanup: bool
    data: bytes


class MarkEntry(RunStatement):
    SQL = f"UPDATE journal SET state = ? WHERE {_ONE_ENTRY}"
    state: str
    inherited: bool
    address: bytes


class ForgetEntry(RunStatement):
    SQL = f"DELETE FROM journal WHERE {_ONE_ENTRY}"
    inherited: bool
    address: bytes


class SetResumeTick(RunStatement):
    SQL = "UPDATE pipeline_plan SET resume_tick = ? WHERE pipeline_id = {run}"
    tick: int


class AddChange(RunStatement):
    SQL = "INSERT INTO pipeline_change VALUES ({row}, {run}, ?, ?, ?, 0, ?)"
    ENCRYPTS_LAST = True
    id: int
    address: bytes
    tick: int
    kind: str
    data: bytes


class DropChange(RunStatement):
    SQL = "DELETE FROM pipeline_change WHERE id = {row}"
    id: int | None


class MarkUndone(RunStatement):
    SQL = """
        UPDATE journal SET state = 'undone' WHERE pipeline_id = {run} AND inherited = 0 AND kind = 'files'
            AND state = 'done' AND address = (SELECT address FROM pipeline_change WHERE id = {row})"""
    change_id: int


class KeepFilePart(RunStatement):
    SQL = "INSERT OR IGNORE INTO kept_file VALUES (NULL, {run}, ?, ?, ?)"
    ENCRYPTS_LAST = True
    key: bytes
    part: int
    content: bytes


class FinishItem(RunStatement):
    SQL = f"""
        UPDATE done_item SET finished = 1, done_at = ?2,
            marks = iif(?3 IS NULL, marks, json_patch(marks, ?3))
        WHERE {_ONE_ITEM}"""
    key: bytes
    done_at: str
    marks: str | None


class ReleaseItem(RunStatement):
    SQL = f"DELETE FROM done_item WHERE {_ONE_ITEM}"
    key: bytes


class KeepItemProgress(RunStatement):
    SQL = f"UPDATE done_item SET finished = 0, failed = 1, progress = ?2 WHERE {_ONE_ITEM}"
    ENCRYPTS_LAST = True
    key: bytes
    progress: bytes


class CountCacheHit(RunStatement):
    SQL = "UPDATE cache_entries SET hits = hits + 1, last_hit_at = ? WHERE key = ?"
    at: str
    key: str


Write: TypeAlias = (AddStep | AddFailure | WriteEntry | MarkEntry | ForgetEntry | SetResumeTick | AddChange | DropChange
    | MarkUndone | KeepFilePart | FinishItem | ReleaseItem | KeepItemProgress | CountCacheHit
)  # fmt: skip


class BlockRow(RunStatement):
    SQL = """
        INSERT INTO pipeline_block VALUES ({row}, {run}, {row}, ?, ?, ?, {row}, ?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (id) DO UPDATE SET (metadata, status, finished_at, end_tick)
            = (excluded.metadata, excluded.status, excluded.finished_at, excluded.end_tick)"""
    tick: int
    parent_block: int | None
    parent_position: int | None
    iteration: int | None
    metadata: str | None
    owner: int | None
    kind: str
    status: str
    loop_item: str | None
    loop_index: int | None
    loop_of: int | None
    started_at: str
    finished_at: str | None
    end_tick: int | None


class StepRunRow(RunStatement):
    SQL = """
        INSERT INTO pipeline_action VALUES ({row}, {run}, {row}, ?, ?, ?, ?, ?, ?, ?, {row}, ?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (id) DO UPDATE SET
            (status, result, error, finished_at, seq, duration_seconds, size, retries, skipped_reason, note, warnings,
                end_tick)
            = (excluded.status, excluded.result, excluded.error, excluded.finished_at, excluded.seq,
                excluded.duration_seconds, excluded.size, excluded.retries, excluded.skipped_reason, excluded.note,
                excluded.warnings, excluded.end_tick)"""
    tick: int
    block: int
    position: int
    identifier: str
    status: str
    result: str | None
    error: str | None
    started_at: str
    finished_at: str | None
    step: int
    seq: int | None = None
    duration_seconds: float | None = None
    size: int | None = None
    retries: int = 0
    skipped_reason: str | None = None
    note: str | None = None
    warnings: str | None = None
    end_tick: int | None = None


class SetFlushedTick(RunStatement):
    SQL = "UPDATE pipeline_plan SET flushed_tick = ? WHERE pipeline_id = {run}"
    tick: int


class SetCounts(RunStatement):
    SQL = """
        UPDATE pipeline SET (step_count, failed_step_count, skipped_step_count, warning_count, failure_count,
            current_step, items_total, items_done, items_failed)
        = (?, ?, ?, ?, failure_count + ?, ?, ?, ?, ?) WHERE id = {run}"""
    steps: int
    failed_steps: int
    skipped_steps: int
    warnings: int
    new_failures: int
    current_step: str | None
    items_total: int | None
    items_done: int | None
    items_failed: int | None
