"""How schedules and triggers start runs and raise alerts."""

import logging
import threading
from datetime import date, datetime, timedelta
from pathlib import Path

from peewee import fn

from tipeline.db.database import Store
from tipeline.db.models.runs import RunRecord
from tipeline.db.models.schedules import Slot
from tipeline.db.settings import read_setting
from tipeline.db.times import now
from tipeline.features.alerts.service import AlertService
from tipeline.features.runs.requests import RunRequest
from tipeline.features.runs.service import Runs
from tipeline.features.runs.worker_queue import is_offered
from tipeline.sdk import Row
from tipeline.workflow.problems import UserError

MOST_RESUMES = 3

_LEFT_TO_ITS_STARTER = timedelta(seconds=5)
"""A new pending run without a slot is left alone this long: its creator is about to launch and maybe supervise it."""

logger = logging.getLogger(__name__)


class RunQueue:
    def __init__(self, store: Store, alerts: AlertService, runs: Runs) -> None:
        self._store = store
        self._alerts = alerts
        self._runs = runs
        self._launching = threading.Lock()

    def create(
        self, task: str, inputs: Row, trigger: str, event: Row | None, scheduled_for: datetime | None, day: date | None
    ) -> str:
        request = RunRequest(
            task=task, inputs=inputs, trigger=trigger, trigger_data=event, scheduled_for=scheduled_for, day=day
        )
        return self._runs.create(request).identifier

    def launch_pending(self) -> None:
        """Launches pending runs, oldest first, up to the limit on simultaneous runs."""
        store = self._store
        with self._launching:
            with store.reading():
                has_slot = fn.EXISTS(Slot.select().where(Slot.run == RunRecord.identifier))
                queue = RunRecord.select(RunRecord.identifier).where(
                    RunRecord.status == "pending",
                    ~is_offered(),
                    has_slot | (RunRecord.started_at < now() - _LEFT_TO_ITS_STARTER),
                )
                if not (runs := list(queue.order_by(RunRecord.id).limit(64).scalars())):
                    return
                here = RunRecord.select().where(RunRecord.status == "running", ~is_offered())
                room = read_setting(store, "maxRuns") - here.count()
            for run in runs[: max(room, 0)]:
                self._runs.launch(run)

    def resume_interrupted(self) -> None:
        """Resumes interrupted scheduled runs where that is safe. Other interrupted runs are left for a person."""
        store, pipelines = self._store, self._runs
        with store.reading():
            interrupted = RunRecord.select(RunRecord.identifier).where(
                RunRecord.status == "failed",
                RunRecord.interrupted,
                RunRecord.dismissed_at.is_null(),
                RunRecord.undone_at.is_null(),
            )
            slots = list(Slot.select().where(Slot.run.in_(interrupted), Slot.resumes < MOST_RESUMES))
        for slot in slots:
            is_safe = pipelines.safe_to_resume(slot.run)
            with store.writing():  # Count first, so that a run that crashes this process is not tried for ever.
                Slot.update(resumes=Slot.resumes + 1 if is_safe else MOST_RESUMES).where(Slot.id == slot.id).execute()
            try:
                if is_safe:
                    pipelines.resume(slot.run)
            except UserError as refusal:
                logger.warning("An interrupted run was not resumed: %s", refusal)

    def has_written(self, run: str, path: Path) -> bool:
        offset = 0
        while rows := self._runs.changes(run, offset, 1000).rows:
            if any(row.kind in ("create", "replace", "move") and Path(row.target) == path for row in rows):
                return True
            offset += len(rows)
        return False

    def raise_alert(self, key: str, title: str, message: str, workflow: str) -> None:
        self._alerts.raise_(key, title, message, workflow=workflow)

    def resolve_alert(self, key: str) -> None:
        self._alerts.resolve(key)
