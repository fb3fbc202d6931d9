"""Everything in the database that needs the home's key, and what becomes of it when that key is not to be had."""

import sqlite3
from collections.abc import Iterator

from tipeline.db.models.gaps import note_gap

EMPTIED = {
    "task": "sealed_source",
    "task_version": "sealed_source",
    "task_draft": "sealed_source",
    "global_variable": "sealed_value",
    "schedule": "sealed_variables",
    "task_trigger": "sealed_variables",
    "slot": "sealed_event",
    "pipeline": "outputs",
    "hub": "sealed_token",
    "task_access": "sealed_asked",
    "connections": "token",
}
"""Sealed columns of rows that are of use without them."""

DROPPED = {
    "pipeline_plan": "data",
    "journal": "data",
    "pipeline_change": "data",
    "kept_file": "data",
    "approval": "details",
    "done_item": "label",
    "unsent_draft": "document",
    "seen_file": None,
    "alert": None,
    "cache_entries": None,
}
"""Tables whose rows are of no use without the key, each with its sealed column unless it has only keyed hashes."""

IN_CLEAR = {"hub_release": ("state", "package")}
"""Binary columns that need no key."""

_NO_KEY = "The list of what was done was lost with the home's old key"


def samples(database: sqlite3.Connection) -> Iterator[bytes]:
    """The newest and the oldest value of each sealed column. The database may be of an earlier version."""
    for table, column in (DROPPED | EMPTIED).items():
        if column and _has(database, table, column):
            for order in ("DESC", "ASC"):
                query = f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL ORDER BY rowid {order} LIMIT 1"
                yield from (data for (data,) in database.execute(query).fetchall())


def needs_key(database: sqlite3.Connection) -> bool:
    """Under another key, a watched folder's files would all be new."""
    if any(samples(database)):
        return True
    return _has(database, "seen_file", "name") and bool(database.execute("SELECT 1 FROM seen_file LIMIT 1").fetchall())


def _has(database: sqlite3.Connection, table: str, column: str) -> bool:
    return bool(database.execute("SELECT 1 FROM pragma_table_info(?) WHERE name = ?", (table, column)).fetchall())


def drop_sealed(database: sqlite3.Connection) -> list[str]:
    """Leave a database that works under any key. Gives what a person needs to know about that."""
    notes = ["Earlier runs can be read, but not resumed, retried or undone."]
    for table, column, noun in (
        ("global_variable", "sealed_value", "variables"),
        ("task", "sealed_source", "workflows"),
    ):
        if names := [name for (name,) in database.execute(f"SELECT name FROM {table} WHERE {column} IS NOT NULL")]:
            notes.append(f"Enter the secrets of these {noun} again: {', '.join(names)}.")
    unfit = "sealed_variables NOT NULL OR task_id IN (SELECT id FROM task WHERE sealed_source NOT NULL)"
    forgetful = "kind = 'mail' OR id IN (SELECT trigger_id FROM seen_file)"
    paused = sum(
        database.execute(f"UPDATE {table} SET enabled = 0 WHERE enabled AND ({condition})").rowcount
        for table, condition in (("schedule", unfit), ("task_trigger", f"{unfit} OR {forgetful}"))
    )
    if paused:
        notes.append(f"Schedules that lost their inputs, or their memory of what is done, are paused: {paused}.")
    if database.execute("SELECT 1 FROM done_item LIMIT 1").fetchall():
        notes.append("A workflow that skips what it has done before will ask before its next run.")
        note_gap(database, _NO_KEY, "SELECT origin FROM done_item")
    database.execute(
        "UPDATE pipeline SET status = 'failed', interrupted = 1, question = NULL, finished_at = datetime('now') "
        "WHERE status IN ('paused', 'pending', 'running')"
    )
    database.execute("UPDATE slot SET outcome = 'skipped', reason = 'The key was lost.' WHERE sealed_event NOT NULL")
    for table, column in EMPTIED.items():
        database.execute(f"UPDATE {table} SET {column} = NULL WHERE {column} IS NOT NULL")
    for table in DROPPED:
        database.execute(f"DELETE FROM {table}")
    return notes
