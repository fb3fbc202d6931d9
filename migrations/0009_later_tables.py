"""Apps, connections, hubs, plugins and the assistant's requests."""

import peewee
from playhouse.migrate import SchemaMigrator
from tipeline.migrations import announce, run_script

SCHEMA = """
CREATE TABLE app (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identifier TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    description TEXT NOT NULL DEFAULT '',
    author TEXT NOT NULL DEFAULT '',
    version TEXT NOT NULL,
    metadata TEXT NOT NULL DEFAULT '{}',
    source TEXT NOT NULL,
    project_id INTEGER REFERENCES project ON DELETE SET NULL,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL
);
CREATE INDEX app_by_project ON app (project_id);

CREATE TABLE connections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    host TEXT NOT NULL,
    token TEXT,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL
);

CREATE TABLE hub (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    type TEXT NOT NULL CHECK (type IN ('remote', 'local_folder')),
    target TEXT NOT NULL,
    enabled INTEGER NOT NULL DEFAULT 1,
    last_checked_at TEXT,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL
);

CREATE TABLE plugin (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identifier TEXT NOT NULL UNIQUE,
    "group" TEXT NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL DEFAULT '',
    author TEXT NOT NULL DEFAULT '',
    version TEXT NOT NULL,
    image TEXT,
    enabled INTEGER NOT NULL DEFAULT 0,
    path TEXT NOT NULL,
    status TEXT,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL
);

CREATE TABLE agent_run (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    correlation_id TEXT,
    prompt TEXT NOT NULL,
    answer TEXT,
    status TEXT NOT NULL CHECK (status IN ('running', 'proposed', 'done', 'error')),
    task_identifier TEXT,
    task_name TEXT,
    pipeline_identifier TEXT,
    error TEXT,
    created_at TEXT NOT NULL,
    finished_at TEXT
);
"""

HUB_LINK = """
CREATE TABLE {item}_hub_link (
    {item}_id INTEGER PRIMARY KEY REFERENCES {item} ON DELETE CASCADE,
    hub_id INTEGER NOT NULL REFERENCES hub ON DELETE CASCADE,
    hub_{item}_identifier TEXT NOT NULL,
    hub_version TEXT,
    hub_status TEXT NOT NULL DEFAULT 'ok' CHECK (hub_status IN ('ok', 'missing', 'error')),
    auto_update INTEGER NOT NULL DEFAULT 1,
    hub_user TEXT,
    last_synced_at TEXT,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL
);
CREATE INDEX {item}_hub_link_by_hub ON {item}_hub_link (hub_id);
"""


def up(migrator: SchemaMigrator, database: peewee.Database) -> None:
    run_script(database, SCHEMA)
    announce(database, "apps", "app")
    for item in ("task", "app", "plugin"):
        run_script(database, HUB_LINK.format(item=item))
