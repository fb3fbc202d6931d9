"""Records a slot for every due time of a schedule, however long the program was not running."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from peewee import chunked

from tipeline import APP_NAME
from tipeline.db.models.schedules import Schedule, Slot
from tipeline.db.times import time_text
from tipeline.features.schedules.context import SchedulerContext
from tipeline.features.schedules.repository import select_plans, timing_of
from tipeline.features.schedules.slots import MOST_WAITING, Occasion, admit
from tipeline.features.schedules.timing import Times

ON_TIME = timedelta(seconds=60)
HAND_OVER = timedelta(seconds=5)
"""How long one process may need to take over the schedules from another."""

_AWAY = f"The computer was off or asleep, or {APP_NAME} was closed."


def fire(context: SchedulerContext, identifier: str, present_since: datetime) -> None:
    """Records the schedule's due times and queues their runs. Safe if nothing is due, or another process fires too."""
    with context.store.writing():
        now = context.now()
        due = select_plans(Schedule).where(
            Schedule.identifier == identifier, Schedule.enabled, Schedule.next_due <= now
        )
        if (schedule := due.first()) is None:
            return
        times = Times(timing_of(schedule))
        moments = times.latest(schedule.next_due, now, MOST_WAITING) or [schedule.next_due]
        last_is_late = now - moments[-1] > ON_TIME or moments[-1] < present_since - HAND_OVER
        if schedule.missed == "all":
            missed = []
        else:
            missed = moments if schedule.missed == "skip" and last_is_late else moments[:-1]
        if not schedule.task.trashed_at:
            _record_missed(context, schedule, missed, untold=moments[0] > schedule.next_due)
        for moment in moments[len(missed) :]:
            admit(context, schedule, Occasion(time_text(moment), moment, late=last_is_late or moment < moments[-1]))
        following = times.after(now)
        changes = {"next_due": following} | ({} if following else {"enabled": False, "updated_at": now})
        Schedule.update(**changes).where(Schedule.id == schedule.id).execute()


def due_schedules(context: SchedulerContext) -> list[str]:
    with context.store.reading():
        due = Schedule.select(Schedule.identifier).where(Schedule.enabled, Schedule.next_due <= context.now())
        return list(due.order_by(Schedule.next_due).scalars())


def _record_missed(context: SchedulerContext, schedule: Schedule, missed: list[datetime], *, untold: bool) -> None:
    """Records the missed slots and raises an alert. With `untold`, one slot stands for times too many to list."""
    reasons = {schedule.next_due: f"{_AWAY} This also stands for the times up to the next slot."} if untold else {}
    reasons |= dict.fromkeys(missed, _AWAY)
    if not reasons:
        return
    common = {"plan": schedule.identifier, "task": schedule.task, "outcome": "missed"}
    rows = (common | {"key": time_text(at), "due_at": at, "reason": reason} for at, reason in reasons.items())
    for some in chunked(rows, 100):
        Slot.insert_many(some).on_conflict_ignore().execute()
    name, count = schedule.task.name, len(reasons)
    runs = "many runs" if untold else "a run" if count == 1 else f"{count:,} runs"
    first = f"{min(reasons).astimezone(ZoneInfo(schedule.zone)):%Y-%m-%d at %H:%M}"
    message = f"{'It' if count == 1 else 'The first'} was due on {first}. {_AWAY}"
    context.runner.raise_alert(f"missed:{schedule.identifier}", f"“{name}” missed {runs}", message, name)
