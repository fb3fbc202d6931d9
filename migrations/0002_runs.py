"""What a run leaves: its history for people, and its journal for replay."""

import peewee
from playhouse.migrate import SchemaMigrator
from tipeline.migrations import announce, run_script

SCHEMA = """
CREATE TABLE pipeline (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identifier TEXT NOT NULL UNIQUE,
    task_id INTEGER REFERENCES task ON DELETE SET NULL,
    status TEXT NOT NULL CHECK (status IN ('pending', 'running', 'failed', 'completed', 'canceled', 'paused')),
    started_at TEXT NOT NULL,
    finished_at TEXT,
    run_id TEXT NOT NULL,
    flow_name TEXT NOT NULL,
    origin TEXT NOT NULL,
    worker_id TEXT NOT NULL,
    tipeline_version TEXT,
    trigger TEXT NOT NULL,
    started_by TEXT,
    scheduled_for TEXT,
    preview INTEGER NOT NULL DEFAULT 0,
    attempt INTEGER NOT NULL DEFAULT 1,
    interrupted INTEGER NOT NULL DEFAULT 0,
    items_total INTEGER,
    items_done INTEGER,
    items_failed INTEGER,
    step_count INTEGER NOT NULL DEFAULT 0,
    failed_step_count INTEGER NOT NULL DEFAULT 0,
    skipped_step_count INTEGER NOT NULL DEFAULT 0,
    failure_count INTEGER NOT NULL DEFAULT 0,
    warning_count INTEGER NOT NULL DEFAULT 0,
    duration_seconds REAL,
    minutes_saved REAL NOT NULL DEFAULT 0,
    current_step TEXT,
    failure_id INTEGER,
    retry_of_id INTEGER REFERENCES pipeline ON DELETE SET NULL,
    parent_id INTEGER REFERENCES pipeline ON DELETE SET NULL,
    cancel_requested INTEGER NOT NULL DEFAULT 0,
    undone_at TEXT,
    dismissed_at TEXT,
    live_log TEXT,
    log_path TEXT,
    question TEXT,
    state TEXT GENERATED ALWAYS AS (CASE
        WHEN status = 'completed' THEN CASE WHEN items_failed > 0 THEN 'partial' ELSE 'success' END
        WHEN status = 'failed' AND interrupted THEN 'interrupted'
        ELSE status END),
    metadata TEXT NOT NULL DEFAULT '{}',
    report_md TEXT,
    source TEXT,
    outputs BLOB,
    raw_log TEXT
);
CREATE UNIQUE INDEX pipeline_by_run_id ON pipeline (run_id, worker_id);
CREATE INDEX pipeline_by_start ON pipeline (started_at);
CREATE INDEX pipeline_by_task ON pipeline (task_id, started_at);
CREATE INDEX pipeline_by_status ON pipeline (status);
CREATE INDEX pipeline_by_retry ON pipeline (retry_of_id) WHERE retry_of_id IS NOT NULL;
CREATE INDEX pipeline_by_parent ON pipeline (parent_id) WHERE parent_id IS NOT NULL;

CREATE TABLE pipeline_step (
    id INTEGER PRIMARY KEY,
    pipeline_id INTEGER NOT NULL REFERENCES pipeline ON DELETE CASCADE,
    identifier TEXT NOT NULL,
    name TEXT NOT NULL,
    action TEXT NOT NULL,
    path TEXT NOT NULL,
    subflow TEXT,
    line INTEGER,
    section TEXT NOT NULL,
    number TEXT NOT NULL DEFAULT '',
    origin TEXT NOT NULL DEFAULT '',
    runs INTEGER NOT NULL DEFAULT 0,
    seconds REAL NOT NULL DEFAULT 0
);
CREATE INDEX pipeline_step_by_run ON pipeline_step (pipeline_id);

CREATE TABLE pipeline_block (
    id INTEGER PRIMARY KEY,
    pipeline_id INTEGER NOT NULL REFERENCES pipeline ON DELETE CASCADE,
    parent_block_id INTEGER REFERENCES pipeline_block ON DELETE CASCADE,
    parent_action_position INTEGER,
    iteration INTEGER,
    metadata TEXT,
    action_id INTEGER,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    loop_item TEXT,
    loop_index INTEGER,
    loop_of INTEGER,
    started_at TEXT NOT NULL,
    finished_at TEXT,
    end_tick INTEGER
);
CREATE INDEX pipeline_block_by_run ON pipeline_block (pipeline_id, kind);
CREATE INDEX pipeline_block_by_parent ON pipeline_block (parent_block_id, action_id);

CREATE TABLE pipeline_action (
    id INTEGER PRIMARY KEY,
    pipeline_id INTEGER NOT NULL REFERENCES pipeline ON DELETE CASCADE,
    block_id INTEGER NOT NULL REFERENCES pipeline_block ON DELETE CASCADE,
    position INTEGER NOT NULL,
    identifier TEXT NOT NULL,
    status TEXT NOT NULL,
    result TEXT,
    error TEXT,
    started_at TEXT NOT NULL,
    finished_at TEXT,
    step_id INTEGER NOT NULL,
    seq INTEGER,
    duration_seconds REAL,
    size INTEGER,
    retries INTEGER NOT NULL DEFAULT 0,
    skipped_reason TEXT,
    note TEXT,
    warnings TEXT,
    end_tick INTEGER
);
CREATE INDEX pipeline_action_by_run ON pipeline_action (pipeline_id);
CREATE INDEX pipeline_action_by_block ON pipeline_action (block_id);

CREATE TABLE pipeline_variable (
    id INTEGER PRIMARY KEY,
    pipeline_id INTEGER NOT NULL REFERENCES pipeline ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT,
    type TEXT NOT NULL,
    scope TEXT NOT NULL
);
CREATE INDEX pipeline_variable_by_run ON pipeline_variable (pipeline_id);

CREATE TABLE failures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    execution_id TEXT NOT NULL REFERENCES pipeline (identifier) ON DELETE CASCADE,
    step_result_id INTEGER,
    failed_at TEXT NOT NULL,
    flow_name TEXT NOT NULL,
    worker_id TEXT NOT NULL,
    step_name TEXT,
    action TEXT,
    error_type TEXT,
    handled TEXT,
    message TEXT NOT NULL,
    details TEXT NOT NULL
);
CREATE INDEX failures_by_run ON failures (execution_id, step_result_id);
CREATE INDEX failures_by_time ON failures (failed_at);

CREATE TABLE pipeline_plan (
    pipeline_id INTEGER PRIMARY KEY REFERENCES pipeline ON DELETE CASCADE,
    resume_tick INTEGER,
    flushed_tick INTEGER NOT NULL DEFAULT 0,
    data BLOB NOT NULL
);

CREATE TABLE journal (
    id INTEGER PRIMARY KEY,
    pipeline_id INTEGER NOT NULL REFERENCES pipeline ON DELETE CASCADE,
    address BLOB NOT NULL,
    tick INTEGER NOT NULL,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    item BLOB,
    fingerprint BLOB,
    cleanup INTEGER NOT NULL DEFAULT 0,
    inherited INTEGER NOT NULL DEFAULT 0,
    data BLOB,
    UNIQUE (pipeline_id, inherited, address)
);

CREATE TABLE pipeline_change (
    id INTEGER PRIMARY KEY,
    pipeline_id INTEGER NOT NULL REFERENCES pipeline ON DELETE CASCADE,
    address BLOB NOT NULL,
    tick INTEGER NOT NULL,
    kind TEXT NOT NULL,
    taken_back INTEGER NOT NULL DEFAULT 0,
    data BLOB NOT NULL
);
CREATE INDEX pipeline_change_by_run ON pipeline_change (pipeline_id, tick);

CREATE TABLE kept_file (
    id INTEGER PRIMARY KEY,
    pipeline_id INTEGER NOT NULL REFERENCES pipeline ON DELETE CASCADE,
    digest BLOB NOT NULL,
    part INTEGER NOT NULL,
    data BLOB NOT NULL,
    UNIQUE (digest, pipeline_id, part)
);
CREATE INDEX kept_file_by_run ON kept_file (pipeline_id);

CREATE TABLE approval (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    pipeline_id INTEGER NOT NULL REFERENCES pipeline ON DELETE CASCADE,
    address BLOB NOT NULL,
    title TEXT NOT NULL,
    details BLOB NOT NULL,
    approvers TEXT NOT NULL,
    allow_self_approval INTEGER NOT NULL,
    approve_on_timeout INTEGER NOT NULL,
    created_at TEXT NOT NULL,
    expires_at TEXT,
    approved INTEGER,
    comment TEXT NOT NULL DEFAULT '',
    decided_by TEXT,
    decided_at TEXT,
    UNIQUE (pipeline_id, address)
);

CREATE TABLE alert (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key BLOB NOT NULL,
    title TEXT NOT NULL,
    message TEXT NOT NULL,
    level TEXT NOT NULL,
    count INTEGER NOT NULL DEFAULT 1,
    flow_name TEXT,
    pipeline_identifier TEXT,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    resolved_at TEXT
);
CREATE UNIQUE INDEX alert_by_open_key ON alert (key) WHERE resolved_at IS NULL;

CREATE TABLE done_item (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL,
    key BLOB NOT NULL,
    label BLOB NOT NULL,
    pipeline_identifier TEXT NOT NULL,
    finished INTEGER NOT NULL,
    done_at TEXT NOT NULL,
    UNIQUE (origin, key)
);
CREATE INDEX done_item_by_run ON done_item (pipeline_identifier);

CREATE TABLE cache_entries (
    key TEXT PRIMARY KEY,
    kind TEXT NOT NULL CHECK (kind IN ('action', 'workflow')),
    owner TEXT NOT NULL,
    label TEXT NOT NULL,
    size_bytes INTEGER NOT NULL,
    ttl_seconds INTEGER NOT NULL,
    hits INTEGER NOT NULL DEFAULT 0,
    source_pipeline TEXT,
    created_at TEXT NOT NULL,
    last_hit_at TEXT,
    value TEXT NOT NULL
);
"""


def up(migrator: SchemaMigrator, database: peewee.Database) -> None:
    run_script(database, SCHEMA)
    announce(database, "runs", "pipeline", "approval")
    announce(database, "alerts", "alert")
    announce(database, "cache", "cache_entries")
