"""What Home shows: what needs a person, and how the latest runs went."""

from datetime import date, datetime, time, timedelta
from typing import Any

from peewee import JOIN, Case, fn

from tipeline.db.database import Store
from tipeline.db.models.runs import FailureRecord, RunRecord
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.paging import Schema
from tipeline.db.settings import read_setting, write_setting
from tipeline.db.times import now
from tipeline.features.alerts.schemas import AlertRow
from tipeline.features.alerts.service import AlertService
from tipeline.features.insights import statistics
from tipeline.features.insights.statistics import FailingStep, RunCounts
from tipeline.features.run_status import WENT_WRONG, RunStatus
from tipeline.features.runs import lifecycle
from tipeline.features.runs.details import RunDetails
from tipeline.features.runs.history.lookup import failure_row, find_run, summary_of
from tipeline.features.runs.history.warnings import warning_count, warnings_of
from tipeline.features.runs.schemas import FailureRow, RunSummary
from tipeline.features.runs.service import Runs
from tipeline.features.workflows.rows import light_workflows, workflow_rows
from tipeline.features.workflows.schemas import WorkflowRow
from tipeline.rpc import operation

DAYS = 14
RECENT_RUNS = 10
_NAMED_FAILURES = 3
_MOST_WARNED = 3


class Need(Schema):
    run: RunSummary
    failures: list[FailureRow]
    """The failure that stopped the run, or the failures of its first failed items."""
    can_resume: bool
    can_retry: bool
    is_outdated: bool
    """True if the run's workflow has been saved since the run."""
    alike: int
    """How many earlier runs of the workflow failed with the same message, and still need a person."""


class Warned(Schema):
    """A workflow's newest run that succeeded with warnings."""

    run: RunSummary
    warnings: list[str]
    alike: int
    """How many earlier runs of the workflow also succeeded with warnings, and were not dismissed."""


class Needs(Schema):
    """The first few runs, alerts and warnings. Runs that wait for an answer come first, then the newest."""

    runs: list[Need]
    alerts: list[AlertRow]
    updates: dict[int, str]
    """For each alert about a held update, by the alert's id: the identifier of the installed item."""
    total: int
    """The number of runs and alerts. Warnings need no action, so they are not counted."""
    warned: list[Warned]
    warned_total: int


class Activity(Schema):
    since: datetime
    """When the user left or, if that was today, midnight."""
    runs: dict[str, int]
    """The number of runs in each state."""
    items: int
    days: list[tuple[datetime, RunCounts]]
    success_rate: float | None
    fails_most: FailingStep | None
    warned: int
    """The number of runs that succeeded with warnings."""


class Glance(Schema):
    task: WorkflowRow
    recent: list[RunStatus]
    """The statuses of the workflow's latest runs, oldest first."""


class WorkflowGlances(Schema):
    rows: list[Glance]
    total: int


class Overview:
    def __init__(self, store: Store, alerts: AlertService, runs: Runs, run_details: RunDetails) -> None:
        self._store = store
        self._alerts = alerts
        self._runs = runs
        self._run_details = run_details

    @operation("view")
    def count_needs(self) -> int:
        with self._store.reading():
            return int(_causes().count()) + len(self._alerts.list())

    @operation("view")
    def needs(self, most: int = 5) -> Needs:
        with self._store.reading():
            first = _causes().order_by((RunRecord.status == "paused").desc(), fn.MAX(RunRecord.started_at).desc())
            needs = [self._need(summary_of(run), count - 1) for run, count, _ in list(first.limit(most).tuples())]
            alerts = self._alerts.list()[:most]
            updates = self._held_updates() if alerts else {}
            by_workflow = _warned().select(RunRecord.id, fn.COUNT(), newest := fn.MAX(RunRecord.started_at))
            groups = list(by_workflow.group_by(RunRecord.origin).order_by(newest.desc()).tuples())
            warned = [
                Warned(summary_of(run), warnings_of(RunRecord.get_by_id(run)), count - 1)
                for run, count, _ in groups[:_MOST_WARNED]
            ]
            return Needs(needs, alerts, updates, self.count_needs(), warned, len(groups))

    @operation("run")
    def dismiss_alike(self, run: str) -> None:
        """Dismisses the run, and the earlier runs that `Need.alike` or `Warned.alike` counts."""
        with self._store.writing():
            found = find_run(run)
            if found.state == "success":
                alike = _warned().where(RunRecord.origin == found.origin)
            else:
                alike = _needing().where(_cause().in_(_needing().select(_cause()).where(RunRecord.id == found.id)))
            alike = alike.select(RunRecord.id).where(RunRecord.started_at <= found.started_at)
            lifecycle.dismiss(alike)

    @operation("run")
    def dismiss_ended(self) -> None:
        """Dismisses every run and alert, except the runs that wait for an answer."""
        with self._store.writing():
            ended = _needing().select(RunRecord.id).where(RunRecord.status != "paused")
            for runs in (ended, _warned().select(RunRecord.id)):
                lifecycle.dismiss(runs)
            for alert in self._alerts.list():
                self._alerts.dismiss(alert.id)

    @operation("view")
    def activity(self) -> Activity:
        left = read_setting(self._store, "leftAt")
        since = min(datetime.fromisoformat(left), _midnight(0)) if left else _midnight(0)
        with self._store.reading():
            # A retry's count includes the earlier run's done items.
            items_done = fn.TOTAL(RunRecord.items_done).filter(RunRecord.id.not_in(_retried()))
            counts: Any = RunRecord.select(RunRecord.state, fn.COUNT(), fn.COUNT().filter(_has_warned()), items_done)
            rows = list(
                counts.where(RunRecord.started_at >= since, ~RunRecord.preview).group_by(RunRecord.state).tuples()
            )
        period = statistics.overview(self._store, _midnight(DAYS - 1), None, now())
        by_state, items = {state: count for state, count, *_ in rows}, int(sum(done for *_, done in rows))
        worst, warned = next(iter(period.failing), None), sum(count for _, _, count, _ in rows)
        return Activity(since, by_state, items, period.timeline, period.total.success_rate, worst, warned)

    @operation("run")
    def leave(self) -> None:
        """Records when the user left. `activity` counts from that time, or from midnight if that is earlier."""
        write_setting(self._store, "leftAt", now().isoformat())

    @operation("view")
    def workflows(self, most: int = 5) -> WorkflowGlances:
        """Returns the workflows that were run or changed last. Helpers of other workflows are left out."""
        with self._store.reading():
            ran = RunRecord.select(fn.MAX(RunRecord.started_at)).where(RunRecord.task == WorkflowRecord.id)
            touched = fn.MAX(fn.COALESCE(ran, ""), WorkflowRecord.updated_at)
            every = light_workflows().where(WorkflowRecord.trashed_at.is_null()).order_by(touched.desc())
            tasks = [task for task in every if not task.metadata.get("helper")]
            rows = workflow_rows(self._store, tasks[:most])
            return WorkflowGlances(
                [Glance(row, _recent(task)) for row, task in zip(rows, tasks, strict=False)], len(tasks)
            )

    def _held_updates(self) -> dict[int, str]:
        from tipeline.features.hubs.update_check import held_updates  # Late, since most starts can do without the hubs.

        return held_updates(self._alerts)

    def _need(self, run: RunSummary, alike: int) -> Need:
        failures = FailureRecord.select().where(FailureRecord.execution_id == run.identifier)
        if run.status == "partial":
            failures = (
                failures.where(FailureRecord.handled == "next_item").order_by(FailureRecord.id).limit(_NAMED_FAILURES)
            )
        else:
            stopping = RunRecord.select(RunRecord.failure_id).where(RunRecord.identifier == run.identifier)
            failures = failures.where(FailureRecord.id.in_(stopping))
        result = self._runs.get(run.identifier)
        is_outdated = self._run_details.is_outdated(run.identifier)
        return Need(run, list(map(failure_row, failures)), result.can_resume, result.can_retry, is_outdated, alike)


def _retried() -> Any:
    retries = RunRecord.alias()
    return retries.select(retries.retry_of_id).where(retries.retry_of_id.is_null(False))


def _needing() -> Any:
    unhandled = RunRecord.dismissed_at.is_null() & RunRecord.undone_at.is_null() & RunRecord.id.not_in(_retried())
    went_wrong = RunRecord.state.in_(WENT_WRONG)
    runs = RunRecord.select().join(FailureRecord, JOIN.LEFT_OUTER, on=FailureRecord.id == RunRecord.failure_id)
    return runs.where(~RunRecord.preview, (RunRecord.status == "paused") | (went_wrong & unhandled))


def _has_warned() -> Any:
    return (RunRecord.state == "success") & (warning_count() > 0)


def _warned() -> Any:
    unhandled = RunRecord.dismissed_at.is_null() & RunRecord.undone_at.is_null()
    return RunRecord.select().where(
        RunRecord.started_at >= _midnight(DAYS - 1), ~RunRecord.preview, unhandled, _has_warned()
    )


def _cause() -> Any:
    """A grouping key, equal for runs that failed alike, so that one broken schedule cannot fill the list."""
    failed_with = Case(RunRecord.state, [("failed", RunRecord.origin.concat(FailureRecord.message))])
    return fn.COALESCE(failed_with, RunRecord.id)


def _causes() -> Any:
    """One row for each cause, with its newest run: beside a MAX, SQLite gives the id of the row with the maximum."""
    return _needing().select(RunRecord.id, fn.COUNT(), fn.MAX(RunRecord.started_at)).group_by(_cause())


def _recent(task: WorkflowRecord) -> list[RunStatus]:
    runs: Any = RunRecord.select(RunRecord.state).where(RunRecord.task == task.id, ~RunRecord.preview)
    return [state for (state,) in runs.order_by(RunRecord.started_at.desc()).limit(RECENT_RUNS).tuples()][::-1]


def _midnight(days_ago: int) -> datetime:
    return datetime.combine(date.today() - timedelta(days_ago), time()).astimezone()
