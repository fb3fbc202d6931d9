"""A run's way into the database: the statements that it may have carried out, and a batch of them."""

import sqlite3
from typing import Any, Literal, NamedTuple, TypeAlias

import msgspec

from tipeline.db.models.runs import ROW_SPAN
from tipeline.db.vault import Vault

Statement: TypeAlias = Literal[
    "step", "failure", "entry", "mark", "forget", "stop", "change", "drop_change", "undone", "keep", "done", "release",
    "hit", "keep_progress",
]  # fmt: skip

_ONE_ENTRY = "pipeline_id = {run} AND inherited = ? AND address = ?"
_ONE_ITEM = "key = ?1 AND (origin, pipeline_identifier) = (SELECT origin, identifier FROM pipeline WHERE id = {run})"

# {run} is the run's id, and {row} the id of one of its rows, so no value can make a statement touch another run.
_SQL: dict[Statement, str] = {
    "step": "INSERT OR REPLACE INTO pipeline_step VALUES ({row}, {run}, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0)",
    "failure": """
        INSERT INTO failures (execution_id, flow_name, worker_id, step_result_id, failed_at, step_name, action,
            error_type, handled, message, details)
        SELECT identifier, flow_name, worker_id, {row}, ?, ?, ?, ?, ?, ?, ? FROM pipeline WHERE id = {run}""",
    # A sub-workflow's source says which secrets the run may have, so the run cannot write one itself.
    "entry": """
        INSERT INTO journal (pipeline_id, address, tick, kind, state, item, fingerprint, cleanup, data)
        VALUES ({run}, ?, ?, nullif(?, 'source'), ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
            (tick, state, fingerprint, data) = (excluded.tick, excluded.state, excluded.fingerprint, excluded.data)
        WHERE kind != 'source'""",
    "mark": f"UPDATE journal SET state = ? WHERE {_ONE_ENTRY}",
    "forget": f"DELETE FROM journal WHERE {_ONE_ENTRY}",
    "stop": "UPDATE pipeline_plan SET resume_tick = ? WHERE pipeline_id = {run}",
    "change": "INSERT INTO pipeline_change VALUES ({row}, {run}, ?, ?, ?, 0, ?)",
    "drop_change": "DELETE FROM pipeline_change WHERE id = {row}",
    "undone": """
        UPDATE journal SET state = 'undone' WHERE pipeline_id = {run} AND inherited = 0 AND kind = 'files'
            AND state = 'done' AND address = (SELECT address FROM pipeline_change WHERE id = {row})""",
    "keep": "INSERT OR IGNORE INTO kept_file VALUES (NULL, {run}, ?, ?, ?)",
    "done": f"""
        UPDATE done_item SET finished = 1, done_at = ?2,
            marks = iif(?3 IS NULL, marks, json_set(marks, '$.content', ?3))
        WHERE {_ONE_ITEM}""",
    "release": f"DELETE FROM done_item WHERE {_ONE_ITEM}",
    "keep_progress": f"UPDATE done_item SET finished = 0, failed = 1, progress = ?2 WHERE {_ONE_ITEM}",
    "hit": "UPDATE cache_entries SET hits = hits + 1, last_hit_at = ? WHERE key = ?",
}
_BLOCK = """
INSERT INTO pipeline_block VALUES ({row}, {run}, {row}, ?, ?, ?, {row}, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (id) DO UPDATE SET
    (metadata, status, finished_at, end_tick)
    = (excluded.metadata, excluded.status, excluded.finished_at, excluded.end_tick)"""
_ACTION = """
INSERT INTO pipeline_action VALUES ({row}, {run}, {row}, ?, ?, ?, ?, ?, ?, ?, {row}, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (id) DO UPDATE SET
    (status, result, error, finished_at, seq, duration_seconds, size, retries, skipped_reason, note, warnings, end_tick)
    = (excluded.status, excluded.result, excluded.error, excluded.finished_at, excluded.seq, excluded.duration_seconds,
        excluded.size, excluded.retries, excluded.skipped_reason, excluded.note, excluded.warnings, excluded.end_tick)
"""
_FLUSHED = "UPDATE pipeline_plan SET flushed_tick = ? WHERE pipeline_id = {run}"
_PROGRESS = """
UPDATE pipeline SET (step_count, failed_step_count, skipped_step_count, warning_count, failure_count, current_step,
    items_total, items_done, items_failed) = (?, ?, ?, ?, failure_count + ?, ?, ?, ?, ?) WHERE id = {run}"""


class Write(NamedTuple):
    statement: Statement
    values: tuple[Any, ...]
    private: bytes | None = None
    """The last value, which is encrypted on its way in. A worker on another machine has no key."""


class Batch(msgspec.Struct, gc=False):
    """Committed as one. Rows are known by their ticks."""

    writes: list[Write] = []
    blocks: list[tuple[Any, ...]] = []
    actions: list[tuple[Any, ...]] = []
    last_tick: int | None = None
    progress: tuple[Any, ...] | None = None


class RunWriter:
    """Call it inside a transaction."""

    def __init__(self, run_pk: int) -> None:
        def bound(sql: str) -> str:
            return sql.format(run=run_pk, row=f"{run_pk * ROW_SPAN} + (? & {ROW_SPAN - 1})")

        self.sql = {statement: bound(sql) for statement, sql in _SQL.items()}
        self._block, self._action, self._flushed, self._progress = map(bound, (_BLOCK, _ACTION, _FLUSHED, _PROGRESS))

    def write(self, connection: sqlite3.Connection, vault: Vault, batch: Batch) -> None:
        for statement, values, private in batch.writes:
            connection.execute(self.sql[statement], values if private is None else (*values, vault.encrypt(private)))
        if batch.blocks:
            connection.executemany(self._block, batch.blocks)
        if batch.actions:
            connection.executemany(self._action, batch.actions)
        if batch.last_tick is not None:
            connection.execute(self._flushed, (batch.last_tick,))
        if batch.progress:
            connection.execute(self._progress, batch.progress)
