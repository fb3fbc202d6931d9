"""Operations on schedules and triggers. Both are called schedules here, as they are on screen."""

import builtins
from datetime import date, datetime, timedelta
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from tipeline.db.database import Store
from tipeline.db.models.schedules import Schedule, ScheduleBase, Slot
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.paging import PAGE_SIZE, Page, page_of
from tipeline.db.sources import find_workflow, workflow_source, working_folder
from tipeline.db.times import now
from tipeline.features.runs.requests import RunRequest
from tipeline.features.runs.schemas import RunSummary
from tipeline.features.runs.service import Runs
from tipeline.features.schedules import edits, rows, workdays
from tipeline.features.schedules.context import SchedulerContext
from tipeline.features.schedules.description import describe
from tipeline.features.schedules.phrase_parser import read_moment, read_words
from tipeline.features.schedules.repository import (
    TABLES,
    find_plan,
    inputs_of,
    plans_of,
    select_plans,
    timing_of,
    when_of,
)
from tipeline.features.schedules.run_queue import RunQueue
from tipeline.features.schedules.schemas import (
    DayEntry,
    Preview,
    ScheduleRequest,
    ScheduleRow,
    SlotRow,
    Timing,
    Upcoming,
)
from tipeline.features.schedules.slots import record_run_by_hand
from tipeline.features.schedules.timing import Times, checked
from tipeline.features.schedules.triggers import KINDS
from tipeline.features.schedules.zones import in_utc, zone_name, zone_names
from tipeline.rpc import operation
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.model import Catalog
from tipeline.workflow.problems import UserError

MOST_PREVIEWED = 10_000


class Schedules:
    """`schedule` is a schedule's identifier, or the identifier or name of a workflow that has only one."""

    def __init__(self, store: Store, catalog: Catalog, runs: Runs, run_queue: RunQueue) -> None:
        self._store = store
        self._catalog = catalog
        self._runs = runs
        self._context = SchedulerContext(store, run_queue, now)

    @operation("view")
    def list(self, task: str | None = None, offset: int = 0, limit: int = PAGE_SIZE) -> Page[ScheduleRow]:
        """Lists the schedules by workflow name. Schedules of workflows in the Trash are left out."""
        with self._store.reading():
            wanted = WorkflowRecord.id == find_workflow(task).id if task else WorkflowRecord.trashed_at.is_null()
            plans = [plan for table in TABLES for plan in select_plans(table).where(wanted)]
            plans.sort(key=lambda plan: (plan.task.name.casefold(), plan.created_at))
            shown = [rows.schedule_row(self._store, plan) for plan in plans[offset : offset + limit]]
        return Page(shown, len(plans), offset)

    @operation("view")
    def get(self, schedule: str) -> ScheduleRow:
        with self._store.reading():
            return rows.schedule_row(self._store, _find(schedule))

    @operation("view")
    def of_run(self, run: str) -> ScheduleRow | None:
        """Returns the schedule that started the run, if that schedule still exists."""
        with self._store.reading():
            slot = Slot.get_or_none(Slot.run == run)
            return rows.schedule_row(self._store, plan) if slot and (plan := find_plan(slot.plan)) else None

    @operation("view")
    def upcoming(self, limit: int = 5) -> builtins.list[Upcoming]:
        """The next time of each schedule, soonest first."""
        with self._store.reading():
            return [
                Upcoming(row.next_due, row.task.name, row.task.identifier, row.identifier, describe(timing_of(row)))
                for row in rows.live_schedules().order_by(Schedule.next_due).limit(limit)
            ]

    @operation("view")
    def slots(self, schedule: str, offset: int = 0, limit: int = PAGE_SIZE) -> Page[SlotRow]:
        """Lists the schedule's slots, newest first."""
        with self._store.reading():
            return page_of(rows.slots_of(_find(schedule)), rows.slot_row, offset, limit)

    @operation("view")
    def week(self, first: date, zone: str = "") -> builtins.list[DayEntry]:
        """What happened and what is to come in seven days, in order of time."""
        days, where = [first + timedelta(days=number) for number in range(7)], ZoneInfo(zone_name(zone))
        with self._store.reading():
            entries = [entry for day in days for entry in rows.past_entries(day, where)]
            schedules = builtins.list(rows.live_schedules())
        entries += (entry for schedule in schedules for entry in rows.coming_entries(schedule, first, days[-1], where))
        return sorted(entries, key=lambda entry: (entry.at, entry.workflow))

    @operation("admin", secrets="required")
    def save(self, request: ScheduleRequest) -> ScheduleRow:
        """Adds a schedule, or replaces the one that the request names. A secret input left empty keeps its value."""
        if not isinstance(request.when, Timing):
            with self._store.reading():
                base = Path(request.base or working_folder(self._store, find_workflow(request.task)))
            KINDS[request.when.kind].reach(request.when, base)
        with self._store.writing():
            task = find_workflow(request.task)
            workflow = compile_workflow(workflow_source(self._store, task), self._catalog)
            old = _find(request.identifier) if request.identifier else None
            if old and old.task.id != task.id:
                raise UserError(f"That schedule belongs to “{old.task.name}”.")
            return rows.schedule_row(self._store, edits.save(self._context, request, task, workflow, old))

    @operation("admin", secrets="required")
    def set(self, request: ScheduleRequest) -> ScheduleRow:
        """Like `save`, but replaces the workflow's schedule of the same kind. `task` may also name a schedule."""
        with self._store.reading():
            named = find_plan(request.task)
            task = named.task if named else find_workflow(request.task)
            same = [named] if named else [plan for plan in plans_of(task) if when_of(plan).kind == request.when.kind]
        return self.save(replace(request, task=task.identifier, identifier=_only(same).identifier if same else None))

    @operation("admin")
    def pause(self, schedule: str) -> ScheduleRow:
        return self._turn(schedule, on=False)

    @operation("admin")
    def resume(self, schedule: str) -> ScheduleRow:
        return self._turn(schedule, on=True)

    @operation("admin")
    def remove(self, schedule: str) -> ScheduleRow:
        """Deletes the schedule and its slots. The schedule's runs are kept."""
        with self._store.writing():
            row = rows.schedule_row(self._store, plan := _find(schedule))
            edits.remove(self._context, plan)
        return row

    @operation("run")
    def run_now(self, schedule: str, *, actor: str | None = None) -> RunSummary:
        """Starts a run with the schedule's inputs. The overlap rule treats the run like any other of the schedule."""
        with self._store.writing():
            plan = _find(schedule)
            request = RunRequest(plan.task.identifier, inputs=inputs_of(self._store, plan))
            run = self._runs.create(request, actor=actor).identifier
            record_run_by_hand(self._context, plan, run)
        self._runs.launch(run)
        return self._runs.get(run).summary

    @operation("view")
    def preview(self, timing: Timing, after: datetime | None = None, count: int = 5) -> Preview:
        """The timing in words, with its next times. An interval without a start counts from `after`."""
        if not 1 <= count <= MOST_PREVIEWED:
            raise UserError(f"Ask for between 1 and {MOST_PREVIEWED:,} times.")
        moment = _moment(after, timing.zone)
        timing = checked(timing, moment)
        return Preview(timing, describe(timing), builtins.list(islice(Times(timing).following(moment), count)))

    @operation("view")
    def read_words(self, words: str, zone: str = "", after: datetime | None = None) -> Timing:
        return read_words(words, zone, _moment(after, zone))

    @operation("view")
    def read_moment(self, text: str, zone: str = "", after: datetime | None = None) -> datetime:
        """Reads ISO 8601, or words such as "tomorrow at 8". A time without an offset is in the schedule's zone."""
        return read_moment(text, zone, _moment(after, zone))

    @operation("view")
    def zones(self) -> builtins.list[str]:
        """Lists the time zones, with this computer's zone first."""
        return builtins.list(dict.fromkeys([zone_name(""), *zone_names()]))

    @operation("view")
    def places(self, country: str = "") -> dict[str, str]:
        """Returns names by code: of the countries whose holidays are known or, with `country`, of its regions."""
        return workdays.regions(workdays.place_code(country)) if country else workdays.countries()

    def _turn(self, schedule: str, *, on: bool) -> ScheduleRow:
        with self._store.writing():
            edits.turn(self._context, plan := _find(schedule), on=on)
            return rows.schedule_row(self._store, plan)


def _moment(after: datetime | None, zone: str) -> datetime:
    return in_utc(after, ZoneInfo(zone_name(zone))) if after else now()


def _find(schedule: str) -> ScheduleBase:
    if plan := find_plan(schedule):
        return plan
    task = find_workflow(schedule, trashed=True)
    if not (plans := list(plans_of(task))):
        raise UserError(f"“{task.name}” has no schedule.")
    return _only(plans)


def _only(plans: list[ScheduleBase]) -> ScheduleBase:
    if len(plans) > 1:
        identifiers = ", ".join(plan.identifier for plan in plans)
        raise UserError(
            f"“{plans[0].task.name}” has {len(plans)} schedules. Give the identifier of one: {identifiers}."
        )
    return plans[0]
