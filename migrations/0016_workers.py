"""Runs that are done by workers on other machines."""

import peewee
from playhouse.migrate import SchemaMigrator
from tipeline.migrations import announce, run_script

SCHEMA = """
CREATE TABLE assignment (
    pipeline_id INTEGER PRIMARY KEY REFERENCES pipeline ON DELETE CASCADE,
    label TEXT,
    platform TEXT,
    site TEXT,
    site_name TEXT,
    ticket TEXT UNIQUE,
    offered_at TEXT,
    work TEXT,
    errand TEXT CHECK (errand IN ('none', 'unfinished', 'all')),
    obstacles TEXT,
    turn REAL NOT NULL DEFAULT 0,
    losses INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX assignment_errands ON assignment (offered_at) WHERE errand IS NOT NULL;

CREATE TABLE pipeline_message (
    id INTEGER PRIMARY KEY,
    pipeline_id INTEGER NOT NULL REFERENCES pipeline ON DELETE CASCADE,
    text TEXT NOT NULL
);
CREATE INDEX pipeline_message_by_run ON pipeline_message (pipeline_id);
"""


def up(migrator: SchemaMigrator, database: peewee.Database) -> None:
    run_script(database, SCHEMA)
    announce(database, "assignments", "assignment")
