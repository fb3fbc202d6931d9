"""Decides what deserves a desktop notification: at most one a minute, and one an hour about a failing workflow."""

from datetime import datetime, timedelta

from peewee import fn

from tipeline import APP_NAME
from tipeline.db.database import Store
from tipeline.db.models.journal import Alert
from tipeline.db.models.runs import FailureRecord, RunRecord
from tipeline.db.models.schedules import Notified
from tipeline.features.run_status import WENT_WRONG
from tipeline.features.runs.history.lookup import ended_before
from tipeline.features.schedules.context import BY_HAND, TIME_TO_RESUME
from tipeline.features.schedules.schemas import News

PAUSE = timedelta(minutes=1)
SAME_FAILURE_PAUSE = timedelta(hours=1)
STALE = timedelta(days=7)

_LINES = 3


def claim_news(store: Store, now: datetime) -> News | None:
    with store.reading():
        if not _untold(now):
            return None
    with store.writing():
        untold = _untold(now)
        Notified.delete().where(Notified.notified_at < now - 2 * STALE).execute()
        for key in untold:
            Notified.replace(key=key, notified_at=now).execute()
    news = list(untold.values())
    if len(news) < 2:
        return news[0] if news else None
    lines = [one.title for one in news[:_LINES]] + [f"and {len(news) - _LINES} more"] * (len(news) > _LINES)
    return News(f"{len(news)} things in {APP_NAME} need you", "\n".join(lines))


def waiting_title(run: RunRecord) -> str:
    what = "your approval" if (run.question or {}).get("kind") == "approval" else "your answer"
    return f"“{run.flow_name}” waits for {what}"


def _untold(now: datetime) -> dict[str, News]:
    told = {row.key: row.notified_at for row in Notified.select()}
    if any(now - PAUSE < moment <= now for moment in told.values()):
        return {}
    untold = {}
    columns = (RunRecord.identifier, RunRecord.flow_name, RunRecord.state, RunRecord.origin, RunRecord.attempt)
    runs = RunRecord.select(*columns).where(
        ~RunRecord.preview, RunRecord.dismissed_at.is_null(), RunRecord.started_at > now - STALE
    )
    for run in runs.select_extend(RunRecord.question).where(RunRecord.status == "paused"):
        if (key := f"waits:{run.identifier}:{run.attempt}") not in told:
            untold[key] = News(waiting_title(run), (run.question or {}).get("message", ""), run.identifier)

    failed = runs.select_extend(
        RunRecord.failure_id, RunRecord.items_failed, RunRecord.items_total, RunRecord.finished_at
    )
    failed = failed.select_extend(fn.MAX(RunRecord.finished_at)).where(
        RunRecord.trigger.not_in(BY_HAND),
        RunRecord.state.in_(WENT_WRONG),
        (RunRecord.state != "interrupted") | ended_before(now - TIME_TO_RESUME),
    )
    for run in failed.group_by(RunRecord.origin):
        last = told.get(key := f"failed:{run.origin}")
        if last is None or (run.finished_at > last and now - last >= SAME_FAILURE_PAUSE):
            untold[key] = _failure(run)

    for alert in Alert.select().where(Alert.resolved_at.is_null(), Alert.updated_at > now - STALE):
        last = told.get(key := f"alert:{alert.id}")
        if last is None or (alert.updated_at > last and now - last >= SAME_FAILURE_PAUSE):
            untold[key] = News(alert.title, alert.message)
    return untold


def _failure(run: RunRecord) -> News:
    if run.state == "partial":
        text = f"{run.items_failed:,} of {run.items_total or run.items_failed:,} items failed."
        return News(f"“{run.flow_name}” is only partly done", text, run.identifier)
    message = FailureRecord.select(FailureRecord.message).where(FailureRecord.id == run.failure_id).scalar()
    what = "failed" if run.state == "failed" else "was interrupted"
    return News(f"“{run.flow_name}” {what}", message or "", run.identifier)
