"""What tells the items of a loop with `once` apart, and how far a failed one has got."""

import peewee
from playhouse.migrate import SchemaMigrator
from tipeline.migrations import run_script

SCHEMA = """
ALTER TABLE done_item ADD COLUMN name BLOB;
ALTER TABLE done_item ADD COLUMN loop TEXT;
ALTER TABLE done_item ADD COLUMN fields TEXT;
ALTER TABLE done_item ADD COLUMN marks TEXT;
ALTER TABLE done_item ADD COLUMN failed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE done_item ADD COLUMN progress BLOB;
UPDATE done_item SET name = key;
CREATE INDEX done_item_by_name ON done_item (origin, name);
"""


def up(migrator: SchemaMigrator, database: peewee.Database) -> None:
    run_script(database, SCHEMA)
