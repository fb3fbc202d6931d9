"""The day of a run, which outlasts its plan so that the runs that follow it can have it too."""

import peewee
from playhouse.migrate import SchemaMigrator
from tipeline.migrations import run_script

SCHEMA = """
ALTER TABLE pipeline ADD COLUMN day TEXT;
ALTER TABLE slot ADD COLUMN day TEXT;
"""


def up(migrator: SchemaMigrator, database: peewee.Database) -> None:
    run_script(database, SCHEMA)
