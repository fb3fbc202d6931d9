"""Models of when workflows run on their own."""

from peewee import BlobField, BooleanField, ForeignKeyField, IntegerField, JSONField, TextField

from tipeline.db.models.base import Record, time_field
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.times import now
from tipeline.workflow.identifiers import new_identifier


class ScheduleBase(Record):
    """What a schedule, which goes by the clock, shares with a trigger, which goes by events."""

    identifier = TextField(default=new_identifier)
    task = ForeignKeyField(WorkflowRecord)
    enabled = BooleanField(default=True)
    variables = JSONField(default=dict)
    """The inputs that are not secret. `sealed_variables` has all of them, exactly."""
    sealed_variables = BlobField(null=True)
    last_run_at = time_field(null=True)
    created_at = time_field(default=now)
    updated_at = time_field(default=now)
    zone = TextField(default="UTC")
    overlap = TextField(default="skip")
    expect_by = TextField(null=True)
    """A time of day, HH:MM."""
    next_deadline = time_field(null=True)
    overdue_since = time_field(null=True)


class Schedule(ScheduleBase):
    """The timing columns are those of `schedules.schemas.Timing`."""

    cron = TextField(null=True)
    every_seconds = IntegerField(null=True)
    run_at = time_field(null=True)
    starts_at = time_field(null=True)
    keeps_time = BooleanField(default=False)
    working_day = IntegerField(null=True)
    holidays = TextField(default="")
    days_off = JSONField(default=list)
    missed = TextField(default="once")
    next_due = time_field(null=True)
    """The first time that has no slot yet."""


class Trigger(ScheduleBase):
    kind = TextField()
    settings = JSONField()
    since = time_field(default=now)
    """Events before this time have been handled."""
    position = TextField(null=True)
    """The trigger's position in its source of events, if the events are numbered."""
    problem = TextField(null=True)
    problem_since = time_field(null=True)

    class Meta:
        table_name = "task_trigger"


class SeenFile(Record):
    """A file in a watched folder that will start no run unless it changes."""

    trigger = ForeignKeyField(Trigger)
    name = BlobField()
    """A keyed hash."""
    stamp = TextField()
    volume = TextField()


class Slot(Record):
    """One occasion to run: a time that came, or an event."""

    plan = TextField()
    """The identifier of the schedule or trigger."""
    task = ForeignKeyField(WorkflowRecord)
    key = TextField()
    """Unique within the schedule or trigger, so that no occasion can start two runs."""
    due_at = time_field()
    outcome = TextField(default="waiting")
    late = BooleanField(default=False)
    label = TextField(default="")
    reason = TextField(default="")
    sealed_event = BlobField(null=True)
    day = TextField(null=True)
    """The day that the slot's run inherits from another run, as YYYY-MM-DD."""
    run = TextField(null=True)
    resumes = IntegerField(default=0)


class Notified(Record):
    key = TextField(primary_key=True)
    notified_at = time_field()
