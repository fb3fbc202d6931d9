"""Lists the data in the database that needs the home's key, and what happens to that data if the key is lost."""

import sqlite3
from collections.abc import Iterator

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
"""Encrypted columns that are emptied if the key is lost. Their rows are still useful."""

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
"""Tables that are useless without the key, each with its encrypted column, or None if it has only keyed hashes."""

IN_CLEAR = {"hub_release": ("state", "package")}
"""Binary columns that need no key."""


def samples(database: sqlite3.Connection) -> Iterator[bytes]:
    """The newest and the oldest value of each sealed column. The database may be of an earlier version."""
    for table, column in (DROPPED | EMPTIED).items():
        if column and _has(database, table, column):
            for order in ("DESC", "ASC"):
                query = f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL ORDER BY rowid {order} LIMIT 1"
                yield from (data for (data,) in database.execute(query).fetchall())


def needs_key(database: sqlite3.Connection) -> bool:
    """Whether any data needs the key. Seen files count: with another key, all watched files would seem new."""
    if any(samples(database)):
        return True
    return _has(database, "seen_file", "name") and bool(database.execute("SELECT 1 FROM seen_file LIMIT 1").fetchall())


def _has(database: sqlite3.Connection, table: str, column: str) -> bool:
    return bool(database.execute("SELECT 1 FROM pragma_table_info(?) WHERE name = ?", (table, column)).fetchall())
