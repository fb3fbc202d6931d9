"""Turns an occasion (a due time or a trigger's event) into a slot, which records its outcome, and a run.

A slot and its run commit together, so a crash leaves both or neither.
"""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from peewee import fn

from tipeline.db.models.runs import RunRecord
from tipeline.db.models.schedules import Schedule, ScheduleBase, Slot, Trigger
from tipeline.features.run_status import ACTIVE
from tipeline.features.schedules.context import SchedulerContext
from tipeline.features.schedules.repository import find_plan, inputs_of, is_spent, refuse_draft
from tipeline.sdk import Row
from tipeline.workflow.problems import UserError

MOST_WAITING = 1000
"""The most waiting slots of one schedule. A trigger's events do not come again, so a trigger has no limit."""
SLOTS_KEPT = 2000


@dataclass(frozen=True)
class Occasion:
    key: str
    due_at: datetime
    label: str = ""
    event: Row | None = None
    """What templates see as `_trigger`."""
    inputs: Row = field(default_factory=dict)
    late: bool = False
    day: str | None = None
    """`_run.today` as YYYY-MM-DD, if the run inherits that day from the run that it follows."""


def admit(context: SchedulerContext, plan: ScheduleBase, occasion: Occasion) -> None:
    """Give the occasion its slot, which runs, waits or is skipped. Call it inside `store.writing()`."""
    if Slot.select().where(Slot.plan == plan.identifier, Slot.key == occasion.key).exists():
        return
    slot = Slot(plan=plan.identifier, task=plan.task, key=occasion.key, due_at=occasion.due_at)
    slot.label, slot.late, slot.day = occasion.label, occasion.late, occasion.day
    if occasion.event is not None:
        slot.sealed_event = context.store.vault.seal([occasion.event, occasion.inputs])
    ahead = [] if plan.overlap == "allow" else _unfinished(plan)
    if reason := _reason_to_skip(plan, occasion, ahead):
        slot.outcome, slot.reason, slot.sealed_event = "skipped", reason, None
    elif not ahead:
        _start(context, plan, slot)
    slot.save()


def release_waiting(context: SchedulerContext) -> None:
    """Starts the oldest waiting slot of each schedule or trigger whose last run has ended."""
    with context.store.reading():
        waiting = Slot.select(Slot.plan).distinct().where(Slot.outcome == "waiting")
        free = [slot.plan for slot in waiting if _next_in_turn(slot.plan)]
    for identifier in free:
        with context.store.writing():
            while turn := _next_in_turn(identifier):
                _start(context, *turn)
                turn[1].save()


def _next_in_turn(identifier: str) -> tuple[ScheduleBase, Slot] | None:
    plan = find_plan(identifier)
    if not plan or plan.task.trashed_at or not (plan.enabled or is_spent(plan)):
        return None
    if plan.overlap != "allow" and _running(plan):
        return None
    waiting = Slot.select().where(Slot.outcome == "waiting", Slot.plan == identifier).order_by(Slot.due_at, Slot.id)
    return (plan, slot) if (slot := waiting.first()) else None


def _running(plan: ScheduleBase) -> list[bool]:
    """For each slot whose run is going on, whether it was late."""
    active = RunRecord.select(RunRecord.identifier).where(RunRecord.status.in_(ACTIVE))
    return [
        slot.late
        for slot in Slot.select(Slot.plan, Slot.late).where(Slot.run.in_(active))
        if slot.plan == plan.identifier
    ]


def _unfinished(plan: ScheduleBase) -> list[bool]:
    waiting = Slot.select(Slot.late).where(Slot.outcome == "waiting", Slot.plan == plan.identifier)
    return _running(plan) + list(waiting.limit(MOST_WAITING if isinstance(plan, Schedule) else 1).scalars())


def _reason_to_skip(plan: ScheduleBase, occasion: Occasion, ahead: list[bool]) -> str:
    if plan.task.trashed_at:
        return "The workflow was in the Trash."
    if isinstance(plan, Schedule) and len(ahead) > MOST_WAITING:
        return f"{MOST_WAITING:,} earlier runs were still waiting."
    # Catching up on missed times does not count as overlap, and must not make the next due run be skipped.
    catching_up = occasion.late or (isinstance(plan, Schedule) and plan.missed == "all" and any(ahead))
    return "The run before was still going." if ahead and plan.overlap == "skip" and not catching_up else ""


def _start(context: SchedulerContext, plan: ScheduleBase, slot: Slot) -> None:
    store, name = context.store, plan.task.name
    try:
        refuse_draft(plan.task)
        event, given = store.vault.unseal(bytes(slot.sealed_event)) if slot.sealed_event else (None, {})
        trigger = plan.kind if isinstance(plan, Trigger) else "schedule"
        scheduled_for = None if isinstance(plan, Trigger) else slot.due_at.astimezone(ZoneInfo(plan.zone))
        day = date.fromisoformat(slot.day) if slot.day else None
        with store.writing():
            slot.run = context.runner.create(
                plan.task.identifier, inputs_of(store, plan) | given, trigger, event, scheduled_for, day
            )
    except UserError as refusal:
        slot.outcome, slot.reason = "missed", f"It could not start. {refusal}"
        key, message = f"unstartable:{plan.identifier}", str(refusal)
        if isinstance(plan, Trigger):  # The next event's run does not make up for this one, so the alert stays open.
            key = f"unstarted:{plan.identifier}"
            message += f" No run was started for {slot.label or 'this event'}, and none will be. The trigger's history "
            message += "lists each one that was missed."
        context.runner.raise_alert(key, f"“{name}” could not start", message, name)
    else:
        slot.outcome = "ran"
        _note_start(context, plan)
    slot.sealed_event = None


def record_run_by_hand(context: SchedulerContext, plan: ScheduleBase, run: str) -> None:
    label = "Started by hand"
    Slot.create(
        plan=plan.identifier, task=plan.task, key=run, due_at=context.now(), outcome="ran", label=label, run=run
    )
    _note_start(context, plan)


def _note_start(context: SchedulerContext, plan: ScheduleBase) -> None:
    table = type(plan)
    table.update(last_run_at=context.now()).where(table.id == plan.id).execute()
    context.runner.resolve_alert(f"unstartable:{plan.identifier}")


def prune(context: SchedulerContext) -> None:
    """Deletes each schedule's oldest slots. Recent slots always stay, since they keep an event from firing twice."""
    with context.store.writing():
        for full in list(Slot.select(Slot.plan).group_by(Slot.plan).having(fn.COUNT(Slot.id) > SLOTS_KEPT)):
            newest = Slot.select(Slot.id).where(Slot.plan == full.plan).order_by(Slot.due_at.desc()).limit(SLOTS_KEPT)
            unended = RunRecord.select(RunRecord.identifier).where(RunRecord.status.in_([*ACTIVE, "paused"]))
            Slot.delete().where(
                Slot.plan == full.plan,
                Slot.id.not_in(newest),
                Slot.outcome != "waiting",
                Slot.run.is_null() | Slot.run.not_in(unended),
                Slot.due_at < context.now() - timedelta(hours=1),
            ).execute()
