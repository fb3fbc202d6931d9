"""What hubs need besides their links: the last catalog, the releases that were installed, and accepted access."""

import peewee
from playhouse.migrate import SchemaMigrator
from tipeline.migrations import announce, run_script

SCHEMA = """
ALTER TABLE hub ADD COLUMN sealed_token BLOB;
ALTER TABLE hub ADD COLUMN managed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE hub ADD COLUMN problem TEXT;
ALTER TABLE hub ADD COLUMN catalog_digest TEXT;

ALTER TABLE plugin ADD COLUMN problem TEXT;
ALTER TABLE plugin ADD COLUMN declarations TEXT NOT NULL DEFAULT '[]';
ALTER TABLE plugin ADD COLUMN digest TEXT;

CREATE TABLE hub_item (
    id INTEGER PRIMARY KEY,
    hub_id INTEGER NOT NULL REFERENCES hub ON DELETE CASCADE,
    type TEXT NOT NULL,
    identifier TEXT NOT NULL,
    words TEXT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX hub_item_by_identifier ON hub_item (hub_id, type, identifier);

CREATE TABLE hub_release (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id INTEGER REFERENCES task_hub_link ON DELETE CASCADE,
    plugin_id INTEGER REFERENCES plugin_hub_link ON DELETE CASCADE,
    app_id INTEGER REFERENCES app_hub_link ON DELETE CASCADE,
    version TEXT NOT NULL,
    created_at TEXT NOT NULL,
    state BLOB NOT NULL,
    package BLOB NOT NULL
);
CREATE INDEX hub_release_by_task ON hub_release (task_id);
CREATE INDEX hub_release_by_plugin ON hub_release (plugin_id);

CREATE TABLE task_access (
    task_id INTEGER PRIMARY KEY REFERENCES task ON DELETE CASCADE,
    accepted TEXT NOT NULL DEFAULT '[]',
    allowed TEXT NOT NULL DEFAULT '[]',
    sealed_asked BLOB
);

INSERT INTO hub (name, type, target, created_at, updated_at)
VALUES ('Starter', 'local_folder', ':starter:', datetime('now'), datetime('now'));
"""

LINK = """
ALTER TABLE {item}_hub_link ADD COLUMN held TEXT NOT NULL DEFAULT '[]';
ALTER TABLE {item}_hub_link ADD COLUMN skipped_version TEXT;
ALTER TABLE {item}_hub_link ADD COLUMN problem TEXT;
"""


def up(migrator: SchemaMigrator, database: peewee.Database) -> None:
    run_script(database, SCHEMA)
    for item in ("task", "app", "plugin"):
        run_script(database, LINK.format(item=item))
    announce(database, "hubs", "hub", "task_hub_link", "app_hub_link", "plugin_hub_link", "task_access")
    announce(database, "plugins", "plugin")
