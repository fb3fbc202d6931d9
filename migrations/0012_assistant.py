"""What an assistant request proposes, shows and has sent."""

import peewee
from playhouse.migrate import SchemaMigrator
from tipeline.migrations import announce, run_script

SCHEMA = """
ALTER TABLE agent_run ADD COLUMN details TEXT NOT NULL DEFAULT '{}';
ALTER TABLE agent_run ADD COLUMN process INTEGER;
"""


def up(migrator: SchemaMigrator, database: peewee.Database) -> None:
    run_script(database, SCHEMA)
    announce(database, "assistant", "agent_run")
