"""Tokens, webhook addresses, and the outbox of runs that are to be reported."""

import peewee
from playhouse.migrate import SchemaMigrator
from tipeline.migrations import announce, run_script

SCHEMA = """
CREATE TABLE token (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    role TEXT NOT NULL CHECK (role IN ('view', 'run', 'admin', 'worker')),
    digest TEXT NOT NULL UNIQUE,
    created_at TEXT NOT NULL,
    last_used_at TEXT
);

CREATE TABLE webhook (
    trigger_id INTEGER PRIMARY KEY REFERENCES task_trigger ON DELETE CASCADE,
    digest TEXT NOT NULL UNIQUE
);

ALTER TABLE connections ADD COLUMN certificate TEXT;
ALTER TABLE connections ADD COLUMN reports INTEGER NOT NULL DEFAULT 0;
ALTER TABLE connections ADD COLUMN problem TEXT;
CREATE UNIQUE INDEX connections_by_name ON connections (name COLLATE NOCASE);

CREATE TABLE unsent_draft (
    connection_id INTEGER NOT NULL REFERENCES connections ON DELETE CASCADE,
    part TEXT NOT NULL CHECK (part IN ('tasks', 'apps')),
    owner TEXT NOT NULL,
    document BLOB NOT NULL,
    PRIMARY KEY (connection_id, part, owner)
);

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    pipeline_id INTEGER NOT NULL REFERENCES pipeline ON DELETE CASCADE,
    connection_id INTEGER NOT NULL REFERENCES connections ON DELETE CASCADE,
    UNIQUE (pipeline_id, connection_id)
);

-- Whichever process ends a run queues it, in the transaction that names its final log. A later ending gets a new id.
CREATE TRIGGER pipeline_queued AFTER UPDATE OF log_path ON pipeline WHEN NEW.log_path IS NOT NULL BEGIN
    DELETE FROM outbox WHERE pipeline_id = NEW.id;
    INSERT INTO outbox (pipeline_id, connection_id) SELECT NEW.id, id FROM connections WHERE reports;
END;

ALTER TABLE worker ADD COLUMN silence_noted INTEGER NOT NULL DEFAULT 0;
"""


def up(migrator: SchemaMigrator, database: peewee.Database) -> None:
    run_script(database, SCHEMA)
    announce(database, "tokens", "token")
    announce(database, "connections", "connections", "outbox")
    announce(database, "machines", "worker")
