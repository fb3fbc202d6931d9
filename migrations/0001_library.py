"""Workflows with their versions and drafts, projects, tags, global variables and settings."""

import peewee
from playhouse.migrate import SchemaMigrator
from tipeline.migrations import announce, run_script

SCHEMA = """
CREATE TABLE revision (topic TEXT PRIMARY KEY, number INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT);

CREATE TABLE project (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identifier TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    description TEXT NOT NULL DEFAULT '',
    color TEXT,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    redact TEXT NOT NULL DEFAULT '[]',
    redact_contacts INTEGER
);

CREATE TABLE task (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identifier TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    description TEXT NOT NULL DEFAULT '',
    author TEXT NOT NULL DEFAULT '',
    version TEXT NOT NULL,
    platform TEXT CHECK (platform IN ('windows', 'linux', 'macos')),
    metadata TEXT NOT NULL DEFAULT '{}',
    source TEXT NOT NULL,
    project_id INTEGER REFERENCES project ON DELETE SET NULL,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    sealed_source BLOB,
    folder TEXT,
    trashed_at TEXT
);
CREATE INDEX task_by_project ON task (project_id);

CREATE TABLE task_version (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id INTEGER NOT NULL REFERENCES task ON DELETE CASCADE,
    number INTEGER NOT NULL,
    note TEXT NOT NULL DEFAULT '',
    created_at TEXT NOT NULL,
    source TEXT NOT NULL,
    sealed_source BLOB,
    UNIQUE (task_id, number)
);

CREATE TABLE task_draft (
    task_id INTEGER PRIMARY KEY REFERENCES task ON DELETE CASCADE,
    updated_at TEXT NOT NULL,
    source TEXT NOT NULL,
    sealed_source BLOB
);

CREATE TABLE tag (id INTEGER PRIMARY KEY AUTOINCREMENT, label TEXT NOT NULL UNIQUE, created_at TEXT NOT NULL);

CREATE TABLE task_tag (
    task_id INTEGER NOT NULL REFERENCES task ON DELETE CASCADE,
    tag_id INTEGER NOT NULL REFERENCES tag ON DELETE CASCADE,
    PRIMARY KEY (task_id, tag_id)
);

CREATE TABLE global_variable (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identifier TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL DEFAULT '',
    metadata TEXT NOT NULL DEFAULT '{}',
    type TEXT NOT NULL,
    value TEXT,
    secret INTEGER NOT NULL DEFAULT 0,
    readonly INTEGER NOT NULL DEFAULT 0,
    created_by TEXT,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    sealed_value BLOB
);
"""


def up(migrator: SchemaMigrator, database: peewee.Database) -> None:
    run_script(database, SCHEMA)
    announce(database, "tasks", "task", "task_tag", "project")
    announce(database, "drafts", "task_draft")
    announce(database, "variables", "global_variable")
    announce(database, "settings", "settings")
