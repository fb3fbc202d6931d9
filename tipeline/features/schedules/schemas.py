"""Schedules and triggers as front ends see them."""

from datetime import date, datetime
from typing import Any, Literal, TypeAlias

from tipeline.db.paging import Schema
from tipeline.features.run_status import RunStatus

Missed: TypeAlias = Literal["once", "all", "skip"]
Overlap: TypeAlias = Literal["skip", "queue", "allow"]
Outcome: TypeAlias = Literal["waiting", "ran", "missed", "skipped"]
Ending: TypeAlias = Literal["finishes", "succeeds", "fails"]

EVERY_WORKING_DAY = 0


class _When(Schema, kw_only=True, tag_field="kind"):
    zone: str = ""
    """A time zone such as Europe/Berlin. Empty means this computer's zone."""

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class Timing(_When, tag="schedule"):
    """When a schedule is due. Set exactly one of `cron`, `every_seconds` and `run_at`."""

    cron: str | None = None
    every_seconds: int | None = None
    run_at: datetime | None = None
    """If `run_at` or `starts_at` has no time zone, it is read in `zone`."""
    starts_at: datetime | None = None
    """What an interval counts from."""
    keeps_time: bool = False
    """An interval of whole days keeps its time of day when the clocks change."""
    working_day: int | None = None
    """Only on the Nth working day of a month, counted from its end if negative, or on EVERY_WORKING_DAY."""
    holidays: str = ""
    """A country such as US, or a region such as DE-BY. Nothing runs on its public holidays, nor on `days_off`."""
    days_off: list[date] = []


class Watch(_When, tag="file"):
    folder: str
    pattern: str = "*"
    """A file name pattern such as *.csv, or several with commas between them."""
    input: str | None = None
    """The workflow's input that gets the file. "" means no input; None means the only file input without a value."""


class Following(_When, tag="workflow"):
    task: str
    on: Ending = "finishes"


class MailWatch(_When, tag="mail"):
    """A mail trigger. `sender` and `subject` match part of the text. `attachment` is a pattern such as *.xlsx."""

    account: str
    folder: str = "Inbox"
    sender: str = ""
    subject: str = ""
    attachment: str = ""


class Webhook(_When, tag="webhook"):
    """A webhook trigger. Its secret address is made by `services.webhooks`."""


When: TypeAlias = Timing | Watch | Following | MailWatch | Webhook


class ScheduleRequest(Schema):
    task: str
    when: When
    identifier: str | None = None
    """The identifier of the schedule to replace. None adds a new schedule."""
    inputs: dict[str, Any] = {}
    base: str | None = None
    """The folder against which relative paths are resolved."""
    missed: Missed = "once"
    overlap: Overlap | None = None
    """When not given: skip for a schedule, and queue for a trigger, whose events do not come again."""
    expect_by: str | None = None


class SlotRow(Schema):
    id: int
    due_at: datetime
    outcome: Outcome
    late: bool
    label: str
    """The file or run that set a trigger off."""
    reason: str
    run: str | None
    run_status: RunStatus | None
    retry_status: RunStatus | None = None
    """The status of the newest retry of `run`."""
    run_id: str | None = None
    """The readable id of `run`."""


class ScheduleRow(Schema):
    identifier: str
    task: str
    workflow: str
    when: When
    description: str
    enabled: bool
    inputs: dict[str, Any]
    """The inputs that are not secret. `secret_inputs` names the others."""
    secret_inputs: list[str]
    missed: Missed
    overlap: Overlap
    expect_by: str | None
    next_run_at: datetime | None
    last_run_at: datetime | None
    last_slot: SlotRow | None
    problem: str | None
    """Why a trigger does not work at present."""
    problem_since: datetime | None
    overdue_since: datetime | None


class Preview(Schema):
    timing: Timing
    description: str
    times: list[datetime]


class Upcoming(Schema):
    at: datetime
    workflow: str
    task: str
    schedule: str
    description: str


class DayEntry(Schema):
    """One schedule's slots of one day that had, or will have, the same outcome."""

    day: date
    at: datetime
    """The time of the first slot."""
    count: int
    more: bool
    """True if the day has more times than `count`."""
    schedule: str
    workflow: str
    outcome: Outcome | None
    """None for what is still to come."""
    run: str | None = None
    run_status: RunStatus | None = None


class News(Schema):
    """One desktop notification."""

    title: str
    text: str
    run: str | None = None
