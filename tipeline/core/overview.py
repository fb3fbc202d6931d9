"""What Home shows: what needs a person, and how the latest runs went."""

from datetime import date, datetime, time, timedelta
from typing import Any

from peewee import JOIN, Case, fn

from tipeline.core.library.rows import light_tasks, task_rows
from tipeline.core.library.shapes import TaskRow
from tipeline.core.operations import Operations
from tipeline.history import figures
from tipeline.history.figures import FailingStep, Tally
from tipeline.history.runs import failure_row, find_run, summary_of
from tipeline.history.shapes import AlertRow, FailureRow, RunSummary, State
from tipeline.history.warnings import warning_count, warnings_of
from tipeline.store.library import Task
from tipeline.store.paging import Shape
from tipeline.store.records import now
from tipeline.store.runs import Failure, Pipeline
from tipeline.store.settings import read_setting, write_setting

DAYS = 14
RECENT_RUNS = 10
_NAMED_FAILURES = 3
_MOST_WARNED = 3


class Need(Shape):
    run: RunSummary
    failures: list[FailureRow]
    """The one that stopped it, or those of its first failed items."""
    can_resume: bool
    can_retry: bool
    is_outdated: bool
    """Its workflow has been saved since."""
    alike: int
    """Earlier runs of the workflow that failed with the same message, and still need a person."""


class Warned(Shape):
    """A workflow's newest run that succeeded with warnings."""

    run: RunSummary
    warnings: list[str]
    alike: int
    """Its earlier runs that did so too, and were not dismissed."""


class Needs(Shape):
    """The first few of each: runs that wait for an answer, then the newest."""

    runs: list[Need]
    alerts: list[AlertRow]
    updates: dict[int, str]
    """By an alert's id, the installed item whose update it asks to review."""
    total: int
    """Of the runs and alerts. A warning is only there to be read, so it does not count."""
    warned: list[Warned]
    warned_total: int


class Activity(Shape):
    since: datetime
    """When the user left or, if that was today, midnight."""
    runs: dict[str, int]
    """Counted by their state."""
    items: int
    days: list[tuple[datetime, Tally]]
    success_rate: float | None
    fails_most: FailingStep | None
    warned: int
    """Runs that succeeded with warnings."""


class Glance(Shape):
    task: TaskRow
    recent: list[State]
    """Oldest first."""


class Workflows(Shape):
    rows: list[Glance]
    total: int


class Overview(Operations):
    def count_needs(self) -> int:
        with self._store.reading():
            return int(_causes().count()) + len(self._core.alerts.list())

    def needs(self, most: int = 5) -> Needs:
        with self._store.reading():
            first = _causes().order_by((Pipeline.status == "paused").desc(), fn.MAX(Pipeline.started_at).desc())
            needs = [self._need(summary_of(run), count - 1) for run, count, _ in list(first.limit(most).tuples())]
            alerts = self._core.alerts.list()[:most]
            updates = self._held_updates() if alerts else {}
            by_workflow = _warned().select(Pipeline.id, fn.COUNT(), newest := fn.MAX(Pipeline.started_at))
            groups = list(by_workflow.group_by(Pipeline.origin).order_by(newest.desc()).tuples())
            warned = [
                Warned(summary_of(run), warnings_of(Pipeline.get_by_id(run)), count - 1)
                for run, count, _ in groups[:_MOST_WARNED]
            ]
            return Needs(needs, alerts, updates, self.count_needs(), warned, len(groups))

    def dismiss_alike(self, run: str) -> None:
        """With the earlier ones that its `Need` or `Warned` counts."""
        with self._store.writing():
            found = find_run(run)
            if found.state == "success":
                alike = _warned().where(Pipeline.origin == found.origin)
            else:
                alike = _needing().where(_cause().in_(_needing().select(_cause()).where(Pipeline.id == found.id)))
            alike = alike.select(Pipeline.id).where(Pipeline.started_at <= found.started_at)
            Pipeline.update(dismissed_at=now()).where(Pipeline.id.in_(alike)).execute()

    def dismiss_ended(self) -> None:
        """Every run and alert, but for the runs that wait for an answer."""
        with self._store.writing():
            ended = _needing().select(Pipeline.id).where(Pipeline.status != "paused")
            for runs in (ended, _warned().select(Pipeline.id)):
                Pipeline.update(dismissed_at=now()).where(Pipeline.id.in_(runs)).execute()
            for alert in self._core.alerts.list():
                self._core.alerts.dismiss(alert.id)

    def activity(self) -> Activity:
        left = read_setting(self._store, "leftAt")
        since = min(datetime.fromisoformat(left), _midnight(0)) if left else _midnight(0)
        with self._store.reading():
            items_done = fn.TOTAL(Pipeline.items_done).filter(Pipeline.id.not_in(_retried()))  # A retry counts them.
            counts: Any = Pipeline.select(Pipeline.state, fn.COUNT(), fn.COUNT().filter(_has_warned()), items_done)
            rows = list(counts.where(Pipeline.started_at >= since, ~Pipeline.preview).group_by(Pipeline.state).tuples())
        period = figures.overview(self._store, _midnight(DAYS - 1), None, now())
        by_state, items = {state: count for state, count, *_ in rows}, int(sum(done for *_, done in rows))
        worst, warned = next(iter(period.failing), None), sum(count for _, _, count, _ in rows)
        return Activity(since, by_state, items, period.timeline, period.total.success_rate, worst, warned)

    def leave(self) -> None:
        """The next `activity` counts from now."""
        write_setting(self._store, "leftAt", now().isoformat())

    def workflows(self, most: int = 5) -> Workflows:
        """Those that were run or changed last. Helpers of other workflows are left out."""
        with self._store.reading():
            ran = Pipeline.select(fn.MAX(Pipeline.started_at)).where(Pipeline.task == Task.id)
            touched = fn.MAX(fn.COALESCE(ran, ""), Task.updated_at)
            every = light_tasks().where(Task.trashed_at.is_null()).order_by(touched.desc())
            tasks = [task for task in every if not task.metadata.get("helper")]
            rows = task_rows(self._store, tasks[:most])
            return Workflows([Glance(row, _recent(task)) for row, task in zip(rows, tasks, strict=False)], len(tasks))

    def _held_updates(self) -> dict[int, str]:
        from tipeline.core.hubs.checking import held_updates  # Late, since most starts can do without the hubs.

        return held_updates(self._core)

    def _need(self, run: RunSummary, alike: int) -> Need:
        failures = Failure.select().where(Failure.execution_id == run.identifier)
        if run.status == "partial":
            failures = failures.where(Failure.handled == "next_item").order_by(Failure.id).limit(_NAMED_FAILURES)
        else:
            stopping = Pipeline.select(Pipeline.failure_id).where(Pipeline.identifier == run.identifier)
            failures = failures.where(Failure.id.in_(stopping))
        result = self._core.pipelines.get(run.identifier)
        is_outdated = self._core.timeline.is_outdated(run.identifier)
        return Need(run, list(map(failure_row, failures)), result.can_resume, result.can_retry, is_outdated, alike)


def _retried() -> Any:
    retries = Pipeline.alias()
    return retries.select(retries.retry_of_id).where(retries.retry_of_id.is_null(False))


def _needing() -> Any:
    unhandled = Pipeline.dismissed_at.is_null() & Pipeline.undone_at.is_null() & Pipeline.id.not_in(_retried())
    went_wrong = Pipeline.state.in_(["failed", "partial", "interrupted"])
    runs = Pipeline.select().join(Failure, JOIN.LEFT_OUTER, on=Failure.id == Pipeline.failure_id)
    return runs.where(~Pipeline.preview, (Pipeline.status == "paused") | (went_wrong & unhandled))


def _has_warned() -> Any:
    return (Pipeline.state == "success") & (warning_count() > 0)


def _warned() -> Any:
    unhandled = Pipeline.dismissed_at.is_null() & Pipeline.undone_at.is_null()
    return Pipeline.select().where(
        Pipeline.started_at >= _midnight(DAYS - 1), ~Pipeline.preview, unhandled, _has_warned()
    )


def _cause() -> Any:
    """The same for runs that failed alike, so that one broken schedule cannot crowd out all else."""
    failed_with = Case(Pipeline.state, [("failed", Pipeline.origin.concat(Failure.message))])
    return fn.COALESCE(failed_with, Pipeline.id)


def _causes() -> Any:
    """Beside a MAX, SQLite gives the id of the row that has it."""
    return _needing().select(Pipeline.id, fn.COUNT(), fn.MAX(Pipeline.started_at)).group_by(_cause())


def _recent(task: Task) -> list[State]:
    runs: Any = Pipeline.select(Pipeline.state).where(Pipeline.task == task.id, ~Pipeline.preview)
    return [state for (state,) in runs.order_by(Pipeline.started_at.desc()).limit(RECENT_RUNS).tuples()][::-1]


def _midnight(days_ago: int) -> datetime:
    return datetime.combine(date.today() - timedelta(days_ago), time()).astimezone()
