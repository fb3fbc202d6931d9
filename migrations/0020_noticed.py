"""When an interruption was noticed. An interrupted run's end is that of its last step, which may be hours earlier."""

import peewee
from playhouse.migrate import SchemaMigrator
from tipeline.migrations import run_script

SCHEMA = """
ALTER TABLE pipeline ADD COLUMN noticed_at TEXT;
CREATE INDEX pipeline_by_noticing ON pipeline (noticed_at) WHERE noticed_at IS NOT NULL;
"""


def up(migrator: SchemaMigrator, database: peewee.Database) -> None:
    run_script(database, SCHEMA)
