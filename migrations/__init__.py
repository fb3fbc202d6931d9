"""Numbered schema changes. One that has been released is never edited."""

import sqlite3

import peewee


def run_script(database: peewee.Database, script: str) -> None:
    """Run statements inside the migration's transaction, which `executescript` would commit."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            database.execute_sql(statement)
            statement = ""


def announce(database: peewee.Database, topic: str, *tables: str) -> None:
    """Count every change to these tables under a topic, so that each process learns what to refresh."""
    database.execute_sql("INSERT OR IGNORE INTO revision VALUES (?, 0)", (topic,))
    for table in tables:
        for event in ("insert", "update", "delete"):
            database.execute_sql(
                f"CREATE TRIGGER {table}_{event}_announced AFTER {event} ON {table} "
                f"BEGIN UPDATE revision SET number = number + 1 WHERE topic = '{topic}'; END"
            )
