"""The world has moved on since a backup was made. This keeps a restored home from doing anything a second time."""

import sqlite3
from pathlib import Path

from tipeline.history.shapes import ACTIVE
from tipeline.schedules.plans import timing_of
from tipeline.schedules.timing import Times
from tipeline.store.database import Store
from tipeline.store.records import now
from tipeline.store.replay import PipelinePlan
from tipeline.store.runs import Pipeline
from tipeline.store.schedules import Schedule, Slot

_REMEMBER = """
BEGIN;
INSERT OR REPLACE INTO done_item (origin, key, label, pipeline_identifier, finished, done_at)
SELECT origin, key, label, pipeline_identifier, finished, done_at FROM later.done_item WHERE finished;

INSERT OR REPLACE INTO seen_file (trigger_id, name, stamp, volume)
SELECT own.id, name, stamp, volume
FROM later.seen_file JOIN later.task_trigger other ON other.id = trigger_id
JOIN main.task_trigger own USING (identifier);

UPDATE main.task_trigger AS own
SET since = other.since, position = iif(other.settings = own.settings, other.position, NULL)
FROM later.task_trigger other WHERE other.identifier = own.identifier AND other.since > own.since;

INSERT OR IGNORE INTO main.slot (plan, task_id, key, due_at, outcome, late, label, reason)
SELECT plan, own.task_id, key, due_at, outcome, late, label, reason
FROM later.slot JOIN main.task_trigger own ON own.identifier = plan;

DELETE FROM main.pipeline_plan WHERE pipeline_id IN (
    SELECT own.id FROM main.pipeline own JOIN later.pipeline other USING (identifier)
    WHERE other.attempt != own.attempt OR other.status != own.status OR other.undone_at IS NOT own.undone_at
        OR EXISTS (SELECT 1 FROM later.pipeline WHERE retry_of_id = other.id)
);
UPDATE main.pipeline SET status = 'canceled', question = NULL
WHERE status = 'paused' AND id NOT IN (SELECT pipeline_id FROM main.pipeline_plan);
COMMIT;
"""


def remember_later_work(database: sqlite3.Connection, later: Path) -> None:
    """Take from the database that is being replaced, which has the same key, what has been done since."""
    database.execute("ATTACH ? AS later", (str(later),))
    database.executescript(_REMEMBER)
    database.execute("DETACH later")


def skip_the_gap(store: Store) -> None:
    """Runs that were under way went on after the backup, and times that were due may have had their runs."""
    moment = now()
    with store.writing():
        active = Pipeline.status.in_(ACTIVE)
        PipelinePlan.delete().where(PipelinePlan.pipeline.in_(Pipeline.select(Pipeline.id).where(active))).execute()
        Pipeline.update(status="failed", interrupted=True, finished_at=moment, current_step=None).where(
            active
        ).execute()
        Slot.update(outcome="skipped", reason="A backup was restored.").where(Slot.outcome == "waiting").execute()
        for schedule in Schedule.select().where(Schedule.enabled, Schedule.next_due < moment):
            schedule.next_due = Times(timing_of(schedule)).after(moment)
            schedule.enabled = schedule.next_due is not None
            schedule.save()
