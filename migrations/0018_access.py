"""What a token is tied to, and what a restored home cannot know."""

import peewee
from playhouse.migrate import SchemaMigrator
from tipeline.migrations import announce, run_script

SCHEMA = """
ALTER TABLE token ADD COLUMN labels TEXT NOT NULL DEFAULT '[]';
ALTER TABLE token ADD COLUMN held INTEGER NOT NULL DEFAULT 0;
ALTER TABLE token ADD COLUMN predates_ties INTEGER NOT NULL DEFAULT 0;
UPDATE token SET predates_ties = 1;

-- By the token's name, and without a foreign key: revoking a token must not free its machines for the others.
CREATE TABLE token_machine (
    token TEXT NOT NULL COLLATE NOCASE,
    machine TEXT NOT NULL COLLATE NOCASE,
    PRIMARY KEY (machine, token)
);

CREATE TABLE history_gap (subject TEXT PRIMARY KEY, reason TEXT NOT NULL);

ALTER TABLE hub ADD COLUMN policy_path TEXT;
"""


def up(migrator: SchemaMigrator, database: peewee.Database) -> None:
    run_script(database, SCHEMA)
    announce(database, "tokens", "token_machine")
