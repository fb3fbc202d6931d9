"""When workflows run on their own, and what came of each occasion."""

import peewee
from playhouse.migrate import SchemaMigrator
from tipeline.migrations import announce, run_script

_PLAN = """
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identifier TEXT NOT NULL UNIQUE,
    task_id INTEGER NOT NULL REFERENCES task ON DELETE CASCADE,
    enabled INTEGER NOT NULL DEFAULT 1,
    variables TEXT NOT NULL DEFAULT '{}',
    last_run_at TEXT,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    sealed_variables BLOB,
    zone TEXT NOT NULL DEFAULT 'UTC',
    overlap TEXT NOT NULL DEFAULT 'skip' CHECK (overlap IN ('skip', 'queue', 'allow')),
    expect_by TEXT,
    next_deadline TEXT,
    overdue_since TEXT
"""

SCHEMA = f"""
CREATE TABLE schedule (
    {_PLAN},
    cron TEXT,
    every_seconds INTEGER CHECK (every_seconds > 0),
    run_at TEXT,
    starts_at TEXT,
    keeps_time INTEGER NOT NULL DEFAULT 0,
    working_day INTEGER,
    holidays TEXT NOT NULL DEFAULT '',
    days_off TEXT NOT NULL DEFAULT '[]',
    missed TEXT NOT NULL DEFAULT 'once' CHECK (missed IN ('once', 'all', 'skip')),
    next_due TEXT,
    CHECK ((cron IS NOT NULL) + (every_seconds IS NOT NULL) + (run_at IS NOT NULL) = 1)
);
CREATE INDEX schedule_by_task ON schedule (task_id);
CREATE INDEX schedule_by_due ON schedule (next_due) WHERE enabled;
CREATE INDEX schedule_by_deadline ON schedule (next_deadline) WHERE next_deadline IS NOT NULL;

CREATE TABLE task_trigger (
    {_PLAN},
    kind TEXT NOT NULL,
    settings TEXT NOT NULL,
    since TEXT NOT NULL,
    position TEXT,
    problem TEXT,
    problem_since TEXT
);
CREATE INDEX task_trigger_by_task ON task_trigger (task_id);

CREATE TABLE seen_file (
    id INTEGER PRIMARY KEY,
    trigger_id INTEGER NOT NULL REFERENCES task_trigger ON DELETE CASCADE,
    name BLOB NOT NULL,
    stamp TEXT NOT NULL,
    volume TEXT NOT NULL,
    UNIQUE (trigger_id, name)
);

CREATE TABLE slot (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    plan TEXT NOT NULL,
    task_id INTEGER NOT NULL REFERENCES task ON DELETE CASCADE,
    key TEXT NOT NULL,
    due_at TEXT NOT NULL,
    outcome TEXT NOT NULL CHECK (outcome IN ('waiting', 'ran', 'missed', 'skipped')),
    late INTEGER NOT NULL DEFAULT 0,
    label TEXT NOT NULL DEFAULT '',
    reason TEXT NOT NULL DEFAULT '',
    sealed_event BLOB,
    run TEXT REFERENCES pipeline (identifier) ON DELETE SET NULL,
    resumes INTEGER NOT NULL DEFAULT 0,
    UNIQUE (plan, key)
);
CREATE INDEX slot_by_plan ON slot (plan, due_at);
CREATE INDEX slot_by_due ON slot (due_at);
CREATE INDEX slot_by_task ON slot (task_id);
CREATE INDEX slot_by_run ON slot (run) WHERE run IS NOT NULL;
CREATE INDEX slot_by_outcome ON slot (outcome, plan, due_at);

CREATE TABLE notified (
    key TEXT PRIMARY KEY,
    notified_at TEXT NOT NULL
);
"""


def up(migrator: SchemaMigrator, database: peewee.Database) -> None:
    run_script(database, SCHEMA)
    announce(database, "schedules", "schedule", "task_trigger", "slot")
