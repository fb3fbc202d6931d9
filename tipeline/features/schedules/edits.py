"""Making, changing, pausing and removing schedules and triggers. Everything here works inside `store.writing()`."""

from pathlib import Path

import msgspec

from tipeline.db.models.schedules import Schedule, ScheduleBase, Slot, Trigger
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.sources import working_folder
from tipeline.features.schedules.context import SchedulerContext
from tipeline.features.schedules.deadlines import deadline_after
from tipeline.features.schedules.phrase_parser import read_time
from tipeline.features.schedules.repository import inputs_of, is_spent, refuse_draft, timing_columns, timing_of, when_of
from tipeline.features.schedules.schemas import ScheduleRequest, Timing, Watch, When
from tipeline.features.schedules.timing import Times, checked
from tipeline.features.schedules.triggers import KINDS
from tipeline.features.schedules.zones import zone_name
from tipeline.sdk import Row, from_json, is_empty, to_json
from tipeline.workflow.inputs import accept_inputs
from tipeline.workflow.model import Workflow
from tipeline.workflow.problems import UserError
from tipeline.workflow.secrets import looks_secret

_ALERTS = ("missed", "overdue", "unstartable", "trigger", "mail")


def save(
    context: SchedulerContext,
    request: ScheduleRequest,
    task: WorkflowRecord,
    workflow: Workflow,
    old: ScheduleBase | None,
) -> ScheduleBase:
    """Saves a schedule or trigger. An edited schedule keeps its identifier and slots, and stays paused if it was."""
    refuse_draft(task)
    now, base = context.now(), Path(request.base) if request.base else None
    when = request.when
    given = _kept_secrets(context, old, workflow) | {k: v for k, v in request.inputs.items() if v not in (None, "")}
    given = request.inputs | given
    if isinstance(when, Watch) and when.input is None:
        when = msgspec.structs.replace(when, input=_only_missing_file(workflow, given))
    inputs = _accepted(workflow, given, when, base)

    table = Schedule if isinstance(when, Timing) else Trigger
    plan = old if isinstance(old, table) else table()
    earlier = when_of(old) if old and old is plan else None
    if old:
        plan.enabled = old.enabled or is_spent(old)
        if old is not plan:
            plan.identifier, plan.created_at, plan.last_run_at = old.identifier, old.created_at, old.last_run_at
            old.delete_instance()
            _resolve_alerts(context, old)
    plan.task, plan.updated_at, plan.zone = task, now, zone_name(when.zone)
    plan.overlap = request.overlap or ("skip" if table is Schedule else "queue")
    plan.expect_by = f"{read_time(request.expect_by):%H:%M}" if request.expect_by else None
    plan.next_deadline = deadline_after(plan, now) if plan.enabled else None
    plan.variables = from_json(to_json({k: v for k, v in inputs.items() if not _is_secret(workflow, k)}))
    plan.sealed_variables = context.store.vault.seal(inputs) if inputs else None
    if not plan.next_deadline:
        plan.overdue_since = None
        context.runner.resolve_alert(f"overdue:{plan.identifier}")

    if isinstance(when, Timing):
        _save_schedule(context, plan, when, earlier, request)
    else:
        _save_trigger(context, plan, when, earlier, base or working_folder(context.store, task))
    return plan


def _save_schedule(
    context: SchedulerContext, plan: ScheduleBase, timing: Timing, earlier: When | None, request: ScheduleRequest
) -> None:
    assert isinstance(plan, Schedule)
    if isinstance(earlier, Timing) and not timing.starts_at and timing.every_seconds == earlier.every_seconds:
        timing = msgspec.structs.replace(timing, starts_at=earlier.starts_at)
    timing = checked(timing, context.now())
    if timing != earlier or plan.next_due is None:  # With an unchanged timing, a due run stays due.
        plan.next_due = Times(timing).after(context.now())
    for name, value in (timing_columns(timing) | {"missed": request.missed}).items():
        setattr(plan, name, value)
    plan.save()


def _save_trigger(context: SchedulerContext, plan: ScheduleBase, when: When, earlier: When | None, base: Path) -> None:
    assert isinstance(plan, Trigger)
    plan.kind = when.kind
    when = KINDS[plan.kind].checked(msgspec.structs.replace(when, zone=plan.zone), plan.task, base)
    plan.settings = msgspec.to_builtins(when)
    plan.save()
    KINDS[plan.kind](context, plan).begin(earlier if type(earlier) is type(when) else None)


def turn(context: SchedulerContext, plan: ScheduleBase, *, on: bool) -> None:
    """Pauses or resumes a schedule or trigger.

    Times and ended runs during a pause are not made up for. Files that arrived are, since they are still in the folder.
    """
    if plan.enabled == on:
        return
    now = context.now()
    if on and isinstance(plan, Schedule):
        plan.next_due = Times(timing_of(plan)).after(now)
        if plan.next_due is None:
            raise UserError("Its time has passed. Edit the schedule to give it a new one.")
    elif on and isinstance(plan, Trigger):
        plan.since = now
    plan.enabled, plan.updated_at, plan.overdue_since = on, now, None
    plan.next_deadline = deadline_after(plan, now) if on else None
    plan.save()
    _resolve_alerts(context, plan)


def remove(context: SchedulerContext, plan: ScheduleBase) -> None:
    Slot.delete().where(Slot.plan == plan.identifier).execute()
    plan.delete_instance()
    _resolve_alerts(context, plan)


def _resolve_alerts(context: SchedulerContext, plan: ScheduleBase) -> None:
    for kind in _ALERTS:
        context.runner.resolve_alert(f"{kind}:{plan.identifier}")


def _accepted(workflow: Workflow, given: Row, when: When, base: Path | None) -> Row:
    if not (isinstance(when, Watch) and when.input):
        return accept_inputs(workflow, given, base)
    inputs = accept_inputs(workflow, given | {when.input: "the file that arrives"}, base)
    del inputs[when.input]
    return inputs


def _only_missing_file(workflow: Workflow, given: Row) -> str | None:
    files = [v for v in workflow.variables.values() if v.format == "file" and v.is_asked_for]
    missing = [v.name for v in files if is_empty(given.get(v.name, v.value)) and not v.has_outside_source]
    return missing[0] if len(missing) == 1 else None


def _kept_secrets(context: SchedulerContext, old: ScheduleBase | None, workflow: Workflow) -> Row:
    """Returns the stored secret inputs. Front ends never see these values, so cannot send them again."""
    inputs = inputs_of(context.store, old) if old else {}
    return {name: value for name, value in inputs.items() if name in workflow.variables and _is_secret(workflow, name)}


def _is_secret(workflow: Workflow, name: str) -> bool:
    return workflow.variables[name].secret or looks_secret(name)
