"""How slots and schedules are named on screen."""

from datetime import datetime

from PySide6.QtCore import QDate, QLocale, QTime

from tipeline.features.run_status import RunStatus
from tipeline.features.schedules.schemas import Outcome, ScheduleRow, SlotRow, Timing
from tipeline.ui.text import tr
from tipeline.ui.widgets import Look, status_look


def slot_look(outcome: Outcome, run_status: RunStatus | None) -> Look:
    if run_status:
        return status_look(run_status)
    return {
        "waiting": Look(tr("Waiting"), "neutral", "clock-outline"),
        "ran": Look(tr("Ran"), "neutral", "check"),
        "missed": Look(tr("Missed"), "warn", "clock-alert-outline"),
        "skipped": Look(tr("Skipped"), "neutral", "debug-step-over"),
    }[outcome]


def latest_look(slot: SlotRow) -> Look:
    """Returns a slot's badge by its latest retry, so that a repaired failure no longer seems to need attention."""
    if slot.retry_status == "success":
        return status_look("success")._replace(text=tr("Done on retry"))
    return slot_look(slot.outcome, slot.retry_status or slot.run_status)


def state_look(schedule: ScheduleRow) -> Look:
    if not schedule.enabled:
        is_over = isinstance(schedule.when, Timing) and schedule.when.run_at and schedule.last_slot
        return Look(tr("Off"), "neutral", "power") if is_over else Look(tr("Paused"), "neutral", "pause")
    if schedule.problem:
        return Look(tr("Not working"), "bad", "alert-circle-outline")
    if schedule.overdue_since:
        return Look(tr("Overdue"), "warn", "clock-alert-outline")
    if isinstance(schedule.when, Timing):
        return Look(tr("On"), "accent", "calendar-check-outline")
    return Look(tr("Watching"), "accent", "eye-outline")


def full_moment(wall: datetime) -> str:
    """Formats a date and time as given, without converting to this computer's zone."""
    at = QTime(wall.hour, wall.minute, wall.second)
    clock = at.toString() if wall.second else QLocale().toString(at, QLocale.FormatType.ShortFormat)
    return f"{QLocale().toString(QDate(wall.year, wall.month, wall.day), 'ddd d MMM yyyy')}, {clock}"
