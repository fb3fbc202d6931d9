"""The trigger that fires when another workflow's run has ended."""

from datetime import timedelta
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tipeline.db.models.runs import FailureRecord, RunRecord
from tipeline.db.models.schedules import Slot, Trigger
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.sources import find_workflow
from tipeline.features.runs.history.lookup import ended_before, ended_since, known_end
from tipeline.features.runs.history.new_runs import day_of
from tipeline.features.schedules.context import TIME_TO_RESUME
from tipeline.features.schedules.schemas import Following
from tipeline.features.schedules.slots import Occasion, admit
from tipeline.features.schedules.triggers.listener import Listener
from tipeline.workflow.problems import UserError

_STATES = {"finishes": ("success", "partial"), "succeeds": ("success",), "fails": ("failed", "interrupted")}
_COMMIT_LAG = timedelta(minutes=10)
"""How far to look back, since a run's end may be committed after the end of a later run."""


class RunListener(Listener):
    when: Following
    patience = 20

    @staticmethod
    def checked(when: Following, task: WorkflowRecord, base: Path) -> Following:
        leader = find_workflow(when.task)
        ahead = [leader.identifier]
        for identifier in ahead:
            triggers = (
                Trigger.select()
                .join(WorkflowRecord)
                .where(WorkflowRecord.identifier == identifier, Trigger.kind == "workflow")
            )
            ahead += {trigger.settings["task"] for trigger in triggers} - set(ahead)
        if task.identifier in ahead:
            raise UserError(f"“{task.name}” cannot follow “{leader.name}”: it would set itself off for ever.")
        return replace(when, task=leader.identifier)

    @staticmethod
    def describe(when: Following) -> str:
        name = WorkflowRecord.select(WorkflowRecord.name).where(WorkflowRecord.identifier == when.task).scalar()
        return f"When “{name}” {when.on}" if name else f"When a deleted workflow {when.on}"

    def begin(self, earlier: Following | None) -> None:
        if not earlier or (earlier.task, earlier.on) != (self.when.task, self.when.on):
            self.trigger.since = self.context.now()
            self.trigger.save()

    def look(self) -> None:
        with self.context.store.reading():
            leader = (
                WorkflowRecord.select(WorkflowRecord.id, WorkflowRecord.name, WorkflowRecord.trashed_at)
                .where(WorkflowRecord.identifier == self.when.task)
                .first()
            )
            if leader is None or leader.trashed_at:
                raise UserError(f"The workflow that it follows {'is in the Trash' if leader else 'was deleted'}.")
            occasions = [self._occasion(run) for run in self._ended(leader)]
        if occasions:
            with self.admitting() as trigger:
                for occasion in occasions:
                    admit(self.context, trigger, occasion)
                trigger.since = self.trigger.since = max(trigger.since, occasions[-1].due_at - _COMMIT_LAG)
                trigger.save()

    def _ended(self, leader: WorkflowRecord) -> Any:
        slots = Slot.select(Slot.key).where(Slot.plan == self.trigger.identifier, Slot.key == RunRecord.identifier)
        columns = (
            "identifier", "run_id", "flow_name", "state", "outputs", "failure_id", "day", "scheduled_for", "started_at",
            "finished_at", "noticed_at",
        )  # fmt: skip
        ended = RunRecord.select(*(getattr(RunRecord, name) for name in columns)).where(
            RunRecord.task == leader,
            ended_since(self.trigger.since),
            RunRecord.state.in_(_STATES[self.when.on]),
            ~RunRecord.preview,
            (RunRecord.state != "interrupted") | ended_before(self.context.now() - TIME_TO_RESUME),
            RunRecord.identifier.not_in(slots),
        )
        return ended.order_by(known_end()).limit(100)

    def _occasion(self, run: RunRecord) -> Occasion:
        event = {
            "run": run.identifier,
            "runId": run.run_id,
            "workflow": self.when.task,
            "workflowName": run.flow_name,
            "status": run.state,
            "outputs": self.context.store.vault.unseal(bytes(run.outputs)) if run.outputs else {},
            "error": FailureRecord.select(FailureRecord.message).where(FailureRecord.id == run.failure_id).scalar(),
        }
        return Occasion(run.identifier, run.noticed_at or run.finished_at, run.flow_name, event, day=day_of(run))
