"""Everything in the database that needs the home's key, and what becomes of it when that key is not to be had."""

import sqlite3

from tipeline.store.vault import Vault
from tipeline.workflow.problems import Refusal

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

# These would run without a secret input, or do again what they no longer remember having done.
_UNSAFE = (
    "task_id IN (SELECT id FROM task WHERE sealed_source NOT NULL OR identifier IN (SELECT origin FROM done_item))"
)


def opens(vault: Vault, database: sqlite3.Connection) -> bool:
    """Whether this is the key of what is sealed in a database. With nothing sealed, any key is."""
    samples = [
        data
        for table, column in (EMPTIED | DROPPED).items()
        if column
        for (data,) in database.execute(f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL LIMIT 1")
    ]
    return not samples or any(_decrypts(vault, data) for data in samples)


def _decrypts(vault: Vault, data: bytes) -> bool:
    try:
        vault.decrypt(data)
    except Refusal:
        return False
    return True


def drop_sealed(database: sqlite3.Connection) -> list[str]:
    """Leave a database that works under any key. Gives what a person needs to know about that."""
    notes = [
        "The secrets could not be restored: their key is neither in the backup nor in this home. "
        "Earlier runs can be read, but not resumed, retried or undone."
    ]
    for table, column, noun in (
        ("global_variable", "sealed_value", "variables"),
        ("task", "sealed_source", "workflows"),
    ):
        if names := [name for (name,) in database.execute(f"SELECT name FROM {table} WHERE {column} IS NOT NULL")]:
            notes.append(f"Enter the secrets of these {noun} again: {', '.join(names)}.")
    paused = sum(
        database.execute(f"UPDATE {table} SET enabled = 0 WHERE enabled AND ({_UNSAFE} OR {also})").rowcount
        for table, also in (
            ("schedule", "sealed_variables IS NOT NULL"),
            ("task_trigger", "sealed_variables IS NOT NULL OR id IN (SELECT trigger_id FROM seen_file)"),
        )
    )
    if paused:
        notes.append(f"Schedules that lost their inputs, or their memory of what is done, are paused: {paused}.")
    database.execute("UPDATE pipeline SET status = 'canceled', question = NULL WHERE status = 'paused'")
    for table, column in EMPTIED.items():
        database.execute(f"UPDATE {table} SET {column} = NULL WHERE {column} IS NOT NULL")
    for table in DROPPED:
        database.execute(f"DELETE FROM {table}")
    return notes
