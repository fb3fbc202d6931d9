"""The run history as the data dictionary describes it. The views use only what every SQLite has."""

import peewee
from playhouse.migrate import SchemaMigrator
from tipeline.migrations import announce, run_script


def _cut(column: str) -> str:
    return f"CASE WHEN length({column}) > 500 THEN substr({column}, 1, 497) || '...' ELSE {column} END"


SCHEMA = f"""
CREATE TABLE worker (
    id TEXT PRIMARY KEY,
    name TEXT,
    ip_address TEXT,
    os_info TEXT,
    current_task TEXT,
    cpu_percent REAL,
    ram_usage TEXT,
    last_heartbeat TEXT NOT NULL
);

CREATE TABLE saved_question (name TEXT PRIMARY KEY COLLATE NOCASE, sql TEXT NOT NULL);

-- A run's row is large, since it holds its workflow. These answer questions over many runs without reading it.
CREATE INDEX pipeline_figures ON pipeline (
    started_at, preview, flow_name, status, items_done, items_failed, duration_seconds, minutes_saved
);
CREATE INDEX pipeline_by_flow ON pipeline (
    flow_name, preview, started_at, status, items_done, items_failed, duration_seconds, minutes_saved
);
CREATE INDEX pipeline_by_state ON pipeline (state, preview, dismissed_at, undone_at, started_at);
CREATE INDEX pipeline_by_end ON pipeline (finished_at);
CREATE INDEX pipeline_by_origin ON pipeline (origin, preview, started_at);
CREATE INDEX pipeline_previews ON pipeline (identifier) WHERE preview = 1;

CREATE VIEW v_runs AS
SELECT p.identifier AS execution_id, p.run_id, p.flow_name, p.worker_id, p.state AS status, p.started_at,
    p.finished_at AS ended_at, p.duration_seconds, p.tipeline_version, p.items_total, p.items_done, p.items_failed,
    p.step_count, p.failure_count, f.step_name AS failed_step_name, f.error_type, f.message AS error_message,
    p.report_md, p.trigger
FROM pipeline p LEFT JOIN failures f ON f.id = p.failure_id
WHERE p.preview = 0;

CREATE VIEW v_failures AS
SELECT f.id AS failure_id, f.execution_id, p.run_id, f.failed_at, f.flow_name, f.worker_id,
    json_extract(f.details, '$.section') AS section, f.step_name, f.action,
    json_extract(f.details, '$.step_path') AS step_path,
    json_extract(f.details, '$.subflow') AS subflow,
    json_extract(f.details, '$.line') AS line,
    json_extract(f.details, '$.loop_item') AS loop_item,
    json_extract(f.details, '$.loop_index') AS loop_index,
    json_extract(f.details, '$.loop_of') AS loop_of,
    json_extract(f.details, '$.retries') AS retries,
    f.handled, f.error_type,
    json_extract(f.details, '$.exception') AS exception,
    {_cut("f.message")} AS message,
    json_extract(f.details, '$.root_cause') AS root_cause,
    json_extract(f.details, '$.suggested_fix') AS suggested_fix,
    nullif(json_extract(f.details, '$.screenshot'), '') AS screenshot,
    p.state AS run_status
FROM failures f JOIN pipeline p ON p.identifier = f.execution_id
WHERE p.preview = 0;

CREATE VIEW v_steps AS
SELECT a.id AS step_result_id, p.identifier AS execution_id, p.run_id, p.flow_name, p.worker_id, a.seq, s.section,
    s.identifier AS step_id, s.name AS step_name, s.action,
    CASE WHEN a.status != 'completed' THEN 'failed' WHEN a.skipped_reason IS NULL THEN 'success' ELSE 'skipped' END
        AS status,
    a.started_at, a.duration_seconds, s.path AS step_path, s.subflow, s.line, b.loop_item, b.loop_index, b.loop_of,
    a.retries, a.skipped_reason, {_cut("a.error")} AS error, {_cut("a.result")} AS output
FROM pipeline p
JOIN pipeline_action a ON a.pipeline_id = p.id
JOIN pipeline_step s ON s.id = a.step_id
LEFT JOIN pipeline_block b ON b.id = a.block_id
WHERE p.preview = 0 AND a.seq IS NOT NULL;

CREATE VIEW v_flows AS
SELECT p.flow_name, count(*) AS run_count, sum(p.state = 'success') AS success_count,
    sum(p.state = 'partial') AS partial_count, sum(p.state = 'failed') AS failed_count,
    sum(p.state = 'interrupted') AS interrupted_count, min(p.started_at) AS first_run_at,
    max(p.started_at) AS last_run_at,
    (SELECT l.state FROM pipeline l WHERE l.flow_name = p.flow_name AND l.preview = 0
        ORDER BY l.started_at DESC LIMIT 1) AS last_status
FROM pipeline p WHERE p.preview = 0 GROUP BY p.flow_name;

CREATE VIEW executions AS
SELECT p.identifier AS id, p.run_id, p.worker_id, p.flow_name, p.state AS status, p.started_at AS start_time,
    p.finished_at AS end_time, p.duration_seconds, p.status = 'failed' AS has_error,
    json_extract(f.details, '$.step_id') AS failed_step_id, f.step_name AS failed_step_name, f.error_type,
    json_extract(f.details, '$.exception') AS exception_class, f.message AS error_message,
    nullif(json_extract(f.details, '$.screenshot'), '') AS screenshot_path, p.raw_log, p.started_at AS created_at,
    json_object(
        'v', 1, 'tipeline_version', p.tipeline_version, 'items_total', p.items_total, 'items_done', p.items_done,
        'items_failed', p.items_failed, 'step_count', p.step_count, 'failure_count', p.failure_count,
        'report_md', p.report_md, 'trigger', p.trigger
    ) AS details
FROM pipeline p LEFT JOIN failures f ON f.id = p.failure_id
WHERE p.preview = 0;

CREATE VIEW step_results AS
SELECT step_result_id AS id, execution_id, seq, section, step_id, step_name, action, status, started_at,
    duration_seconds,
    json_object(
        'v', 1, 'step_path', step_path, 'subflow', subflow, 'line', line, 'loop_item', loop_item,
        'loop_index', loop_index, 'loop_of', loop_of, 'retries', retries, 'skipped_reason', skipped_reason,
        'error', error, 'output', output
    ) AS details
FROM v_steps;

CREATE VIEW workers AS
SELECT id, name, ip_address, os_info,
    CASE WHEN last_heartbeat < datetime('now', '-90 seconds') THEN 'offline'
        WHEN current_task != '' THEN 'busy' ELSE 'online' END AS status,
    current_task, cpu_percent, ram_usage, last_heartbeat
FROM worker;

CREATE VIEW schema_version AS
SELECT CAST(name AS INTEGER) AS version, substr(name, 6) AS name,
    strftime('%Y-%m-%d %H:%M:%f', applied, 'utc') || '000' AS applied_at
FROM schema_migration;
"""


def up(migrator: SchemaMigrator, database: peewee.Database) -> None:
    run_script(database, SCHEMA)
    announce(database, "questions", "saved_question")
