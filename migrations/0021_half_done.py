"""Notes the runs of 0.1.0 that left an item half done. That release kept no progress for such an item."""

import peewee
from playhouse.migrate import SchemaMigrator
from tipeline.migrations import run_script

# The id of a block is its run's id times 2^32, plus its first tick.
SCHEMA = """
WITH item AS (
    SELECT block.*, run.origin, run.identifier, run.run_id, run.state, run.undone_at
    FROM pipeline_block block JOIN pipeline run ON run.id = block.pipeline_id
    WHERE block.kind = 'item' AND NOT run.preview
), done AS (
    SELECT origin, loop_item, max(pipeline_id) AS last_run FROM item WHERE status = 'done' GROUP BY origin, loop_item
)
INSERT OR IGNORE INTO history_gap (subject, reason)
SELECT origin || ' half done by ' || identifier,
    'The run ' || run_id || ' left an item half done before the upgrade'
FROM item LEFT JOIN done USING (origin, loop_item)
WHERE (status = 'failed' OR (status NOT IN ('done', 'skipped') AND state IN ('failed', 'interrupted', 'canceled')))
    AND coalesce(last_run, 0) <= pipeline_id
    AND EXISTS (
        SELECT 1 FROM pipeline_change change
        WHERE change.pipeline_id = item.pipeline_id
            AND change.tick BETWEEN item.id % 4294967296 AND coalesce(item.end_tick, 4294967296)
            AND (change.kind = 'external' OR NOT (change.kind = 'mkdir' OR change.taken_back OR undone_at IS NOT NULL))
    );
"""


def up(migrator: SchemaMigrator, database: peewee.Database) -> None:
    run_script(database, SCHEMA)
