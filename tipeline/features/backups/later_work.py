"""Copies the records of what has happened, but not the setup, from the replaced database into the restored one.

The replaced database is attached to the restored one as `later`. Both have the same key and the current schema.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tipeline.db.models.gaps import note_gap
from tipeline.features.runs import lifecycle

_CONTINUES = """
SELECT (SELECT applied FROM main.schema_migration ORDER BY id)
        = (SELECT applied FROM later.schema_migration ORDER BY id)
    AND (SELECT total(seq) FROM main.sqlite_sequence WHERE name = 'pipeline')
        <= (SELECT total(seq) FROM later.sqlite_sequence WHERE name = 'pipeline')
    AND NOT EXISTS (
        SELECT 1 FROM main.pipeline own JOIN later.pipeline other USING (id)
        WHERE own.identifier != other.identifier OR own.attempt > other.attempt
            OR (own.undone_at NOT NULL AND other.undone_at IS NULL)
    )
    AND NOT EXISTS (
        SELECT 1 FROM main.pipeline own JOIN later.pipeline other USING (identifier)
        WHERE own.id != other.id AND own.raw_log IS NULL
    )"""

_SEEN = """
INSERT OR REPLACE INTO seen_file (trigger_id, name, stamp, volume)
SELECT own.id, name, stamp, volume
FROM later.seen_file JOIN later.task_trigger other ON other.id = trigger_id
JOIN main.task_trigger own USING (identifier);

UPDATE main.task_trigger AS own
SET since = other.since, position = iif(other.settings = own.settings, other.position, NULL)
FROM later.task_trigger other WHERE other.identifier = own.identifier AND other.since >= own.since"""

# These are copied whole from `later`, so that revoked or replaced tokens and webhook addresses stay invalid, and
# nothing is announced a second time.
_TAKEN_WHOLE = ("token", "token_machine", "notified", "alert", "history_gap")
_ADDRESSES = """
DELETE FROM main.webhook WHERE trigger_id IN (
    SELECT id FROM main.task_trigger WHERE identifier IN (SELECT identifier FROM later.task_trigger)
);
INSERT INTO main.webhook (trigger_id, digest)
SELECT own.id, digest FROM later.webhook JOIN later.task_trigger other ON other.id = trigger_id
JOIN main.task_trigger own USING (identifier)"""
_MAILED = "key IN ('failuresMailedUntil', 'mattersMailed', 'digestMailedAt')"

# Drops restored rows that are out of date: runs that `later` also has, and items that were open or have been undone. A
# run that was removed since the backup may have continued before that, so it is restored only for reading.
_OUTDATED = """
DELETE FROM main.done_item
WHERE NOT finished OR pipeline_identifier IN (SELECT identifier FROM later.pipeline WHERE undone_at NOT NULL);
DELETE FROM main.pipeline WHERE identifier IN (SELECT identifier FROM later.pipeline);
DELETE FROM main.pipeline_plan;
DELETE FROM main.journal;
DELETE FROM main.pipeline_change;
DELETE FROM main.kept_file"""
# The workflows with done items that the restore removes. If such a workflow is installed again, as a policy does
# automatically, it gets another identifier.
_REMOVED = """
SELECT name FROM later.task
WHERE identifier IN (SELECT origin FROM later.done_item) AND identifier NOT IN (SELECT identifier FROM main.task)"""
_NEXT_RUN = """
DELETE FROM main.sqlite_sequence WHERE name = 'pipeline';
INSERT INTO main.sqlite_sequence SELECT * FROM later.sqlite_sequence WHERE name = 'pipeline'"""
_PARTS_OF_RUNS = """
SELECT DISTINCT part.name, link."from", coalesce(link."to", 'id')
FROM main.sqlite_master part, pragma_foreign_key_list(part.name) link
WHERE part.type = 'table' AND link."table" = 'pipeline' AND link.on_delete = 'CASCADE'"""
_WRITTEN_BY_WORKFLOWS = """
name IN (
    SELECT substr(atom, length('_global.') + 1)
    FROM (SELECT source FROM later.task UNION SELECT source FROM later.pipeline) workflow, json_tree(workflow.source)
    WHERE key IN ('destination', 'name') AND atom GLOB '_global.*'
)"""


@contextmanager
def attached(database: sqlite3.Connection, later: Path) -> Iterator[None]:
    """Attaches `later` for one transaction. Foreign keys are off, so that replacing a run's row keeps links to it."""
    database.execute("PRAGMA foreign_keys = OFF")
    database.execute("ATTACH ? AS later", (str(later),))
    with database:
        database.execute("BEGIN")
        yield
    database.execute("DETACH later")


def continues(database: sqlite3.Connection) -> bool:
    """Returns whether `later` descends from the restored database, and so has a record of all that was done since."""
    return bool(database.execute(_CONTINUES).fetchone()[0])


def keep_what_is_done(database: sqlite3.Connection) -> None:
    """Copies from `later` the items that loops have done, and the files, mails and calls that triggers have seen."""
    _run(database, _SEEN)
    _copy(database, "done_item", "finished", id="NULL")
    _copy_slots(database, "outcome != 'waiting'")


def keep_history(database: sqlite3.Connection) -> list[str]:
    """Copies all runs, tokens and webhook addresses from `later`, and returns notes for the user.

    Call this only if `continues` is true.
    """
    _run(database, _OUTDATED)
    lifecycle.interrupt_all(database, ["paused"])
    parts = database.execute(_PARTS_OF_RUNS).fetchall()
    for table, column, target in parts:
        database.execute(f"DELETE FROM main.{table} WHERE {column} NOT IN (SELECT {target} FROM main.pipeline)")
    _copy(database, "pipeline", task_id="(SELECT id FROM main.task WHERE identifier = other.origin)")
    for table, _, _ in parts:
        if table != "outbox":
            _copy(database, table)
    same = "SELECT own.id FROM main.connections own JOIN later.connections o USING (name) WHERE o.id = connection_id"
    _copy(database, "outbox", f"({same}) NOT NULL", connection_id=same)
    for table in _TAKEN_WHOLE:
        database.execute(f"DELETE FROM main.{table}")
        _copy(database, table)
    _run(database, f"{_NEXT_RUN}; {_ADDRESSES}; {_SEEN}")
    _copy(database, "done_item", id="NULL")
    _copy_slots(database, "true")
    _copy(database, "settings", _MAILED)
    for table in ("schedule", "task_trigger"):
        paused = f"SELECT identifier FROM later.{table} WHERE NOT enabled"
        database.execute(f"UPDATE main.{table} SET enabled = 0, next_deadline = NULL WHERE identifier IN ({paused})")
    note_gap(database, "A restore removed a workflow of this name, with its list of what was done", _REMOVED)
    return _keep_counters(database)


def _keep_counters(database: sqlite3.Connection) -> list[str]:
    """Keeps the newer values of globals that workflows write: an older invoice number would repeat finished work."""
    moved = f"""{_WRITTEN_BY_WORKFLOWS} AND NOT EXISTS (
        SELECT 1 FROM main.global_variable own WHERE own.name = other.name AND own.updated_at >= other.updated_at)"""
    names = [name for (name,) in database.execute(f"SELECT name FROM later.global_variable other WHERE {moved}")]
    _copy(database, "global_variable", moved, id="NULL")
    return [f"Workflows write to these variables, so they keep their newer values: {', '.join(names)}."] * bool(names)


def _copy_slots(database: sqlite3.Connection, condition: str) -> None:
    plans = "SELECT identifier, task_id FROM main.schedule UNION ALL SELECT identifier, task_id FROM main.task_trigger"
    task = f"SELECT task_id FROM ({plans}) WHERE identifier = other.plan"
    run = "SELECT identifier FROM main.pipeline WHERE identifier = other.run"
    _copy(database, "slot", f"{condition} AND ({task}) NOT NULL", id="NULL", task_id=task, run=run)


def _copy(database: sqlite3.Connection, table: str, condition: str = "true", **instead: str) -> None:
    """Copies rows of a table from `later`. `condition` and the expressions in `instead` call the row `other`."""
    columns = [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?, 'main')", (table,))]
    names = ", ".join(f'"{name}"' for name in columns)
    values = ", ".join(f"({instead[name]})" if name in instead else f'other."{name}"' for name in columns)
    database.execute(
        f"INSERT OR REPLACE INTO main.{table} ({names}) SELECT {values} FROM later.{table} other WHERE {condition}"
    )


def _run(database: sqlite3.Connection, script: str) -> None:
    """Runs the statements one by one, since `executescript` would end the transaction."""
    for statement in script.split(";"):
        database.execute(statement)
