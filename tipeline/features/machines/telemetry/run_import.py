"""Imports runs from other machines into the tables that hold this machine's runs."""

import re
import sqlite3
from datetime import datetime, timedelta
from typing import Any

import msgspec

from tipeline.db.models.base import current_database
from tipeline.db.models.runs import RunRecord
from tipeline.db.times import time_text
from tipeline.features.machines.telemetry.log_rows import COLUMNS, LogRows
from tipeline.features.machines.telemetry.log_schema import Report
from tipeline.features.runs import lifecycle
from tipeline.features.runs.history.report import run_report
from tipeline.features.runs.history.warnings import MOST
from tipeline.workflow.identifiers import new_identifier


def receive(report: Report) -> str:
    """Stores a reported run, and returns its identifier. Call it inside `store.writing()`.

    A run that is sent again is stored only once, with its latest attempt.
    """
    connection: sqlite3.Connection = current_database.get().connection()
    log = report.log
    query = (
        "SELECT identifier, attempt, raw_log IS NULL OR raw_log = ? FROM pipeline WHERE run_id = ? AND worker_id = ?"
    )
    if known := connection.execute(query, (report.text, log.key, report.worker_id)).fetchone():
        identifier, attempt, is_own_or_same = known
        if is_own_or_same or attempt > log.attempt:
            return str(identifier)
        connection.execute("DELETE FROM pipeline WHERE identifier = ?", (identifier,))
    else:
        identifier = _free_identifier(connection, log.execution_id)
    columns = _run_columns(report) | {"identifier": identifier}
    status: lifecycle.StoredStatus = (
        "canceled" if log.status == "canceled" else "failed" if log.has_error else "completed"
    )
    stored = {name: _stored(value) for name, value in columns.items()}
    run = RunRecord(id=lifecycle.insert_ended(connection, status, stored), status=status, **columns)
    rows = LogRows(run, log)
    for table, names in COLUMNS.items():
        connection.executemany(_insert(table, names.split()), rows.of[table])
    if rows.stopped_by is not None:
        query = "SELECT id FROM failures WHERE execution_id = ? ORDER BY id LIMIT 1 OFFSET ?"
        (run.failure_id,) = connection.execute(query, (identifier, rows.stopped_by)).fetchone()
    (run.state,) = connection.execute("SELECT state FROM pipeline WHERE id = ?", (run.id,)).fetchone()
    ending = (run.failure_id, len(rows.of["failures"]), run_report(run), run.id)
    connection.execute("UPDATE pipeline SET (failure_id, failure_count, report_md) = (?, ?, ?) WHERE id = ?", ending)
    return str(identifier)


def _free_identifier(connection: sqlite3.Connection, wanted: str | None) -> str:
    """Returns the sender's identifier if it is valid and free, so that a run has one identifier on all machines."""
    taken = "SELECT 1 FROM pipeline WHERE identifier = ?"
    if wanted and re.fullmatch("[A-Za-z0-9]{21}", wanted) and not connection.execute(taken, (wanted,)).fetchone():
        return wanted
    return new_identifier()


def _stored(value: Any) -> Any:
    if isinstance(value, dict):
        return msgspec.json.encode(value).decode()
    return time_text(value) if isinstance(value, datetime) else value


def _insert(table: str, columns: list[str]) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


def _run_columns(report: Report) -> dict[str, Any]:
    log, metrics, items = report.log, report.log.metrics, report.log.items
    seconds = max(metrics.total_duration_seconds, 0)
    return {
        "interrupted": log.status == "interrupted",
        "started_at": log.start_time,
        "finished_at": log.start_time + timedelta(seconds=seconds),
        "duration_seconds": seconds,
        "run_id": log.key,
        "flow_name": log.flow_name,
        "origin": f"{report.worker_id}:{log.flow_name}",
        "worker_id": report.worker_id,
        "tipeline_version": log.tipeline_version or log.kinenix_version,
        "trigger": log.trigger or "reported",
        "attempt": log.attempt,
        "items_total": items and items.total,
        "items_done": items and items.done,
        "items_failed": items and items.failed,
        "step_count": metrics.total_steps or len(log.step_results),
        "failed_step_count": metrics.failed_steps,
        "skipped_step_count": metrics.skipped_steps,
        "minutes_saved": metrics.hours_saved * 60,
        "metadata": {"program": "Kinenix"} if log.kinenix_version else {"warnings": log.warnings[:MOST]},
        "raw_log": report.text,
    }
