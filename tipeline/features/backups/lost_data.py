"""What becomes of the encrypted data of a home whose key is gone for good."""

import sqlite3

from tipeline.db.encrypted_columns import DROPPED, EMPTIED
from tipeline.db.models.gaps import ASKS_ABOUT, LOST_SECRET, note_gap
from tipeline.features.runs import lifecycle

_NO_KEY = "The list of what was done was lost with the home's old key"
_NO_SECRETS = (
    "This workflow uses secrets that were lost with the home's old key, and it would take them as empty. "
    "Go on only if they have been entered again."
)
_WITH_SECRETS = f"SELECT identifier || '{ASKS_ABOUT}secrets' FROM task WHERE sealed_source NOT NULL"
_SECRET_GLOBALS = f"SELECT '{LOST_SECRET}' || name FROM global_variable WHERE sealed_value NOT NULL"


def drop_sealed(database: sqlite3.Connection) -> list[str]:
    """Deletes all encrypted data, so that the database works with any key. Returns notes for the user."""
    notes = ["Earlier runs can be read, but not resumed, retried or undone."]
    for table, column, noun in (
        ("global_variable", "sealed_value", "variables"),
        ("task", "sealed_source", "workflows"),
    ):
        if names := [name for (name,) in database.execute(f"SELECT name FROM {table} WHERE {column} IS NOT NULL")]:
            notes.append(f"Enter the secrets of these {noun} again: {', '.join(names)}.")
    note_gap(database, _NO_SECRETS, _WITH_SECRETS)
    database.execute(f"DELETE FROM history_gap WHERE subject LIKE '{LOST_SECRET}% in %'")
    note_gap(database, "Its value was lost with the home's old key", _SECRET_GLOBALS)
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
    lifecycle.interrupt_all(database, ("paused", "pending", "running"))
    database.execute("UPDATE slot SET outcome = 'skipped', reason = 'The key was lost.' WHERE sealed_event NOT NULL")
    for table, column in EMPTIED.items():
        database.execute(f"UPDATE {table} SET {column} = NULL WHERE {column} IS NOT NULL")
    for table in DROPPED:
        database.execute(f"DELETE FROM {table}")
    return notes
