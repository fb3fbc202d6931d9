"""Another workflow's run has ended."""

from datetime import timedelta
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tipeline.history.new_runs import day_of
from tipeline.schedules.runner import TIME_TO_RESUME
from tipeline.schedules.shapes import Following
from tipeline.schedules.slots import Occasion, admit
from tipeline.schedules.triggers.listener import Listener
from tipeline.store.library import Task
from tipeline.store.runs import Failure, Pipeline
from tipeline.store.schedules import Slot, Trigger
from tipeline.store.sources import find_task
from tipeline.workflow.problems import Refusal

_STATES = {"finishes": ("success", "partial"), "succeeds": ("success",), "fails": ("failed", "interrupted")}
_COMMIT_LAG = timedelta(minutes=10)
"""A run's end may be committed after that of one that ended later."""


class RunListener(Listener):
    when: Following
    patience = 20

    @staticmethod
    def checked(when: Following, task: Task, base: Path) -> Following:
        leader = find_task(when.task)
        ahead = [leader.identifier]
        for identifier in ahead:
            triggers = Trigger.select().join(Task).where(Task.identifier == identifier, Trigger.kind == "workflow")
            ahead += {trigger.settings["task"] for trigger in triggers} - set(ahead)
        if task.identifier in ahead:
            raise Refusal(f"“{task.name}” cannot follow “{leader.name}”: it would set itself off for ever.")
        return replace(when, task=leader.identifier)

    @staticmethod
    def describe(when: Following) -> str:
        name = Task.select(Task.name).where(Task.identifier == when.task).scalar()
        return f"When “{name}” {when.on}" if name else f"When a deleted workflow {when.on}"

    def begin(self, earlier: Following | None) -> None:
        if not earlier or (earlier.task, earlier.on) != (self.when.task, self.when.on):
            self.trigger.since = self.world.now()
            self.trigger.save()

    def look(self) -> None:
        with self.world.store.reading():
            leader = Task.select(Task.id, Task.name, Task.trashed_at).where(Task.identifier == self.when.task).first()
            if leader is None or leader.trashed_at:
                raise Refusal(f"The workflow that it follows {'is in the Trash' if leader else 'was deleted'}.")
            occasions = [self._occasion(run) for run in self._ended(leader)]
        if occasions:
            with self.admitting() as trigger:
                for occasion in occasions:
                    admit(self.world, trigger, occasion)
                trigger.since = self.trigger.since = max(trigger.since, occasions[-1].due_at - _COMMIT_LAG)
                trigger.save()

    def _ended(self, leader: Task) -> Any:
        slots = Slot.select(Slot.key).where(Slot.plan == self.trigger.identifier, Slot.key == Pipeline.identifier)
        columns: tuple[str, ...] = (
            "identifier",
            "run_id",
            "flow_name",
            "state",
            "finished_at",
            "outputs",
            "failure_id",
        )
        columns += ("day", "scheduled_for", "started_at")
        ended = Pipeline.select(*(getattr(Pipeline, name) for name in columns)).where(
            Pipeline.task == leader,
            Pipeline.finished_at > self.trigger.since,
            Pipeline.state.in_(_STATES[self.when.on]),
            ~Pipeline.preview,
            (Pipeline.state != "interrupted") | (Pipeline.finished_at < self.world.now() - TIME_TO_RESUME),
            Pipeline.identifier.not_in(slots),
        )
        return ended.order_by(Pipeline.finished_at).limit(100)

    def _occasion(self, run: Pipeline) -> Occasion:
        event = {
            "run": run.identifier,
            "runId": run.run_id,
            "workflow": self.when.task,
            "workflowName": run.flow_name,
            "status": run.state,
            "outputs": self.world.store.vault.unseal(bytes(run.outputs)) if run.outputs else {},
            "error": Failure.select(Failure.message).where(Failure.id == run.failure_id).scalar(),
        }
        return Occasion(run.identifier, run.finished_at, run.flow_name, event, day=day_of(run))
