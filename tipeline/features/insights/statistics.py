"""What Insights shows: the failures of a period, and its runs and steps added up."""

import re
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

from msgspec.structs import astuple

from tipeline.db.database import Store
from tipeline.db.paging import Page, Schema
from tipeline.db.plain_sql import rows_of
from tipeline.db.times import time_of, time_text

TOP_STEPS = 50
RUNS_TIMED = 30
"""The slowest steps are taken from this many of each workflow's newest runs."""
_MOST_DAYS = 400

_RUNS = """started_at >= :since AND preview = 0 AND (:flow IS NULL OR flow_name = :flow)
    AND status IN ('completed', 'failed')"""
_TALLY = """count(CASE WHEN status = 'completed' AND NOT coalesce(items_failed, 0) THEN 1 END),
    count(CASE WHEN status = 'completed' AND items_failed THEN 1 END), count(CASE status WHEN 'failed' THEN 1 END),
    count(CASE status WHEN 'completed' THEN 1 END), total(CASE status WHEN 'completed' THEN duration_seconds END),
    coalesce(sum(items_done), 0), total(minutes_saved)"""
_FAILURES = """failed_at >= :since AND (:flow IS NULL OR flow_name = :flow)
    AND execution_id NOT IN (SELECT identifier FROM pipeline WHERE preview = 1)"""


class RunCounts(Schema):
    """Totals of the runs that ended by themselves. A canceled run says nothing about its workflow, so is left out."""

    succeeded: int = 0
    partial: int = 0
    failed: int = 0
    timed: int = 0
    seconds: float = 0
    """The total duration of the `timed` runs, which are the runs that reached their end."""
    items: int = 0
    minutes_saved: float = 0

    @property
    def runs(self) -> int:
        return self.succeeded + self.partial + self.failed

    @property
    def success_rate(self) -> float | None:
        return self.succeeded / self.runs if self.runs else None

    @property
    def average_seconds(self) -> float | None:
        return self.seconds / self.timed if self.timed else None


class WorkflowFigures(Schema):
    name: str
    tally: RunCounts
    last_run: str


class FailingStep(Schema):
    workflow: str
    step: str
    failures: int
    run: str
    """`run`, `step_result` and `message` describe the step's latest failure."""
    step_result: int | None
    message: str


class SlowStep(Schema):
    workflow: str
    step: str
    executions: int
    average_seconds: float
    run: str
    """The run in which the step was slowest."""
    key: int
    """The argument for `slowest_result`."""


class PeriodStatistics(Schema):
    total: RunCounts
    hourly: bool
    timeline: list[tuple[datetime, RunCounts]]
    """Every local hour or day of the period."""
    workflows: list[WorkflowFigures]
    failing: list[FailingStep]


class FailureLine(Schema):
    run: str
    step_result: int | None
    failed_at: datetime
    workflow: str
    step: str | None
    item: str | None
    handled: str | None
    message: str
    fix: str


def overview(store: Store, since: datetime, flow: str | None, now: datetime) -> PeriodStatistics:
    values = {"since": time_text(since), "flow": flow}
    hourly = now - since <= timedelta(days=2)
    with store.reading():
        by_flow = _by_flow(values)
        timeline = _timeline(values, _slots(since, now, hourly))
        newest = {name: _newest_runs(values, name, 1) for name in by_flow}
        failing = _failing(values)
    workflows = [WorkflowFigures(name, tally, newest[name][0][1]) for name, tally in by_flow.items()]
    workflows.sort(key=lambda row: (row.tally.success_rate, row.name.casefold()))
    total = RunCounts(*map(sum, zip(*map(astuple, by_flow.values()), strict=True)))
    return PeriodStatistics(total, hourly, timeline, workflows, failing)


def slowest(store: Store, since: datetime, flow: str | None) -> list[SlowStep]:
    values = {"since": time_text(since), "flow": flow}
    with store.reading():
        newest = {name: dict(_newest_runs(values, name, RUNS_TIMED)) for name in _by_flow(values)}
        steps = [step for name, runs in newest.items() for step in _timed_steps(name, runs)]
    return sorted(steps, key=lambda step: -step.average_seconds)[:TOP_STEPS]


def failures(store: Store, since: datetime, flow: str | None, offset: int, limit: int) -> Page[FailureLine]:
    values = {"since": time_text(since), "flow": flow, "offset": offset, "limit": limit}
    sql = f"""SELECT failed_at, execution_id, step_result_id, flow_name, step_name,
        json_extract(details, '$.loop_item'), handled, message, coalesce(json_extract(details, '$.suggested_fix'), '')
        FROM failures WHERE {_FAILURES} ORDER BY failed_at DESC LIMIT :limit OFFSET :offset"""
    with store.reading():
        rows = [FailureLine(run, step, time_of(at), *rest) for at, run, step, *rest in rows_of(sql, **values)]
        [(total,)] = rows_of(f"SELECT count(*) FROM failures WHERE {_FAILURES}", **values)
    return Page(rows, total, offset)


def slowest_result(store: Store, key: int) -> int | None:
    sql = """SELECT a.id FROM pipeline_step s JOIN pipeline_action a ON a.pipeline_id = s.pipeline_id
        WHERE s.id = ? AND a.step_id = s.id ORDER BY a.duration_seconds DESC LIMIT 1"""
    with store.reading():
        return next((result for (result,) in rows_of(sql, key)), None)


def _by_flow(values: dict[str, Any]) -> dict[str, RunCounts]:
    sql = f"SELECT flow_name, {_TALLY} FROM pipeline INDEXED BY pipeline_by_flow WHERE {_RUNS} GROUP BY flow_name"
    return {name: RunCounts(*sums) for name, *sums in rows_of(sql, **values)}


def _timeline(values: dict[str, Any], starts: list[datetime]) -> list[tuple[datetime, RunCounts]]:
    """Totals the runs of each hour or day. One index range for each is several times faster than a GROUP BY."""
    sql = f"SELECT {_TALLY} FROM pipeline INDEXED BY pipeline_figures WHERE {_RUNS} AND started_at < :until"
    edges = [*(max(time_text(start), values["since"]) for start in starts), "9999"]
    return [
        (start, RunCounts(*rows_of(sql, since=since, until=until, flow=values["flow"])[0]))
        for start, (since, until) in zip(starts, pairwise(edges), strict=True)
    ]


def _slots(since: datetime, now: datetime, hourly: bool) -> list[datetime]:
    """Returns the start of each hour or day, in local time, so that a change to summer time shifts no day."""
    start, end = (moment.astimezone().replace(tzinfo=None) for moment in (since, now))
    start = max(start, end - timedelta(days=_MOST_DAYS)).replace(minute=0, second=0, microsecond=0)
    start, step = (start, timedelta(hours=1)) if hourly else (start.replace(hour=0), timedelta(days=1))
    return sorted({(start + step * number).astimezone() for number in range((end - start) // step + 1)})


def _newest_runs(values: dict[str, Any], name: str, count: int) -> list[tuple[int, str]]:
    sql = f"""SELECT id, identifier FROM pipeline WHERE flow_name = :name AND preview = 0 AND started_at >= :since
        ORDER BY started_at DESC LIMIT {count}"""
    return rows_of(sql, name=name, **values)


def _failing(values: dict[str, Any]) -> list[FailingStep]:
    # Beside max(), SQLite takes the other columns from the row that has the maximum.
    sql = f"""SELECT flow_name, step_name, count(*), execution_id, step_result_id, message, max(failed_at)
        FROM failures WHERE {_FAILURES} AND step_name IS NOT NULL
        GROUP BY flow_name, step_name, action ORDER BY 3 DESC, 7 DESC LIMIT {TOP_STEPS}"""
    return [FailingStep(*row[:-1]) for row in rows_of(sql, **values)]


def _timed_steps(name: str, runs: dict[int, str]) -> list[SlowStep]:
    """Returns the steps' timings. Loops and calls are left out, since their time is that of the steps inside them."""
    sql = f"""SELECT path, name, sum(runs), sum(seconds) / sum(runs), pipeline_id, id, max(seconds / runs)
        FROM pipeline_step WHERE pipeline_id IN ({", ".join(map(str, runs))}) AND runs > 0 GROUP BY path, action"""
    rows = rows_of(sql)
    holders = {path[: joint.start()] for path, *_ in rows for joint in re.finditer(" > ", path)}
    return [
        SlowStep(name, step, count, seconds, runs[run], step_id)
        for path, step, count, seconds, run, step_id, _ in rows
        if path not in holders
    ]
