"""The only module that writes a run's status. Call its functions inside `store.writing()`.

Whoever changes the status of a run holds the run's lock (`locked_run.py`), or is the run's own process.
"""

import sqlite3
from collections.abc import Collection, Mapping
from typing import Any, Literal, TypeAlias

from tipeline.db.models.runs import RunRecord
from tipeline.db.times import now, time_text

StoredStatus: TypeAlias = Literal["pending", "running", "paused", "completed", "failed", "canceled"]
"""Users see a `RunStatus`, which the database calculates from this in the column `state`."""

TRANSITIONS: Mapping[StoredStatus, Collection[StoredStatus]] = {
    # A pending run stays pending when it joins the queue of the remote workers.
    "pending": ("pending", "running", "canceled", "failed"),
    # A running run is pending again when its remote worker is lost.
    "running": ("paused", "completed", "failed", "canceled", "pending"),
    "paused": ("running", "pending", "canceled", "failed"),
    "failed": ("running", "pending"),
    "canceled": ("running", "pending"),
    "completed": (),
}

STOP_AFTER_FINALLY, STOP_AT_ONCE = 1, 2
"""The values of `cancel_requested`."""

_WITHOUT_LAST_ENDING = {
    "finished_at": None,
    "noticed_at": None,
    "failure_id": None,
    "question": None,
    "dismissed_at": None,
    "interrupted": False,
}


class IllegalTransition(RuntimeError):
    pass


def create(**columns: Any) -> RunRecord:
    record: RunRecord = RunRecord.create(status="pending", **columns)
    return record


def insert_ended(connection: sqlite3.Connection, status: StoredStatus, columns: Mapping[str, Any]) -> int | None:
    """Inserts a finished run that another machine reports. Returns the run's primary key."""
    names, marks = ", ".join(columns), ", ".join("?" * len(columns))
    sql = f"INSERT INTO pipeline (status, {names}) VALUES (?, {marks})"
    return connection.execute(sql, (status, *columns.values())).lastrowid


def start(run_pk: int, **columns: Any) -> None:
    """Marks the run as running, before a process starts or resumes it."""
    _change(run_pk, "running", **_WITHOUT_LAST_ENDING, **columns)


def wait_for_worker(run_pk: int, whom: str, **columns: Any) -> None:
    _change(run_pk, "pending", current_step=f"Waiting for {whom}", **_WITHOUT_LAST_ENDING, **columns)


def stop(run_pk: int, status: StoredStatus, **columns: Any) -> None:
    """Marks the run as paused or ended. Call `history.endings.close_run` instead, which also closes the steps."""
    _change(run_pk, status, current_step=None, **columns)


def interrupt_all(connection: sqlite3.Connection, statuses: Collection[StoredStatus]) -> None:
    """Marks runs as interrupted when no process will continue them: after a restore, or the loss of the key."""
    for status in statuses:
        _require(status, "failed")
        connection.execute(
            "UPDATE pipeline SET status = 'failed', interrupted = 1, question = NULL, current_step = NULL, "
            "finished_at = ? WHERE status = ?",
            (time_text(now()), status),
        )


def begin_next_attempt(run_pk: int) -> None:
    _update(run_pk, attempt=RunRecord.attempt + 1, cancel_requested=0)


def request_cancel(record: RunRecord, *, at_once: bool) -> None:
    """Records a cancel request. No lock is needed, because the run's supervisor polls for the request."""
    _update(record.id, cancel_requested=max(record.cancel_requested, STOP_AT_ONCE if at_once else STOP_AFTER_FINALLY))


def mark_undone(run_pk: int) -> None:
    _update(run_pk, undone_at=now())


def dismiss(run_pks: Any) -> None:
    """Takes runs off the list of what needs the user. `run_pks` is a list or a query."""
    RunRecord.update(dismissed_at=now()).where(RunRecord.id.in_(run_pks)).execute()


def _change(run_pk: int, status: StoredStatus, **columns: Any) -> None:
    _require(RunRecord.select(RunRecord.status).where(RunRecord.id == run_pk).scalar(), status)
    _update(run_pk, status=status, **columns)


def _require(before: StoredStatus, after: StoredStatus) -> None:
    if after not in TRANSITIONS[before]:
        raise IllegalTransition(f"A run that is {before} cannot become {after}.")


def _update(run_pk: int, **columns: Any) -> None:
    RunRecord.update(**columns).where(RunRecord.id == run_pk).execute()
