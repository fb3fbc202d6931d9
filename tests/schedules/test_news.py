import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.schedules import StandIns, install, step
from tipeline.db.models.runs import RunRecord
from tipeline.features.runs.requests import RunRequest
from tipeline.features.schedules.desktop import notify
from tipeline.features.schedules.notifications import claim_news
from tipeline.features.schedules.schemas import News


def fail(services, task, trigger="schedule", minutes=0):
    run = services.runs.create(RunRequest(task, trigger=trigger)).identifier
    with services.store.writing():
        RunRecord.update(status="failed", finished_at=later(minutes)).where(RunRecord.identifier == run).execute()
    return run


def later(minutes):
    return datetime.now(UTC) + timedelta(minutes=minutes)


def test_a_workflow_that_keeps_failing_is_mentioned_once_an_hour(services):
    install(services)
    told = []
    for minute in range(0, 130, 10):
        run = fail(services, "Report", minutes=minute)
        if news := claim_news(services.store, later(minute)):
            assert (news.title, news.run) == ("“Report” failed", run)
            told.append(minute)
    assert told == [0, 60, 120]
    assert claim_news(services.store, later(600)) is None


def test_what_comes_within_a_minute_is_told_together(services):
    services.alerts.raise_("first", "“Backup” missed a run")
    assert claim_news(services.store, later(0)).title == "“Backup” missed a run"
    for name in "ABCDE":
        fail(services, install(services, name))
    assert claim_news(services.store, later(0.5)) is None
    news = claim_news(services.store, later(1.1))
    assert (news.title, news.text.splitlines()[-1]) == ("5 things in Tipeline need you", "and 2 more")


def test_a_run_that_was_started_by_hand_or_dismissed_is_no_news(services):
    fail(services, install(services, "A"), "manual")
    fail(services, "A", "cli")
    services.runs.dismiss(fail(services, install(services, "B")))
    assert services.background.news() is None


def test_an_approval_is_told_once_and_not_while_notifications_are_off(services):
    install(services, "Pay", step("approval.request", title="Pay 18 invoices?"))
    services.runs.wait(services.runs.start(RunRequest("Pay")).identifier)
    services.settings.set("notifications", False)
    assert services.background.news() is None
    services.settings.set("notifications", True)
    assert services.background.news().title == "“Pay” waits for your approval"
    assert claim_news(services.store, later(90)) is None


@pytest.mark.skipif(sys.platform != "linux", reason="notify-send is Linux's")
def test_a_notification_without_a_window_stays_text(tmp_path, monkeypatch):
    system = StandIns(tmp_path, monkeypatch)
    assert not notify(News("a", "b"))
    system.add("notify-send")
    assert notify(News("--help", "<b>$(x)</b>"))
    assert system.calls == [["notify-send", "--app-name=Tipeline", "--", "--help", "&lt;b&gt;$(x)&lt;/b&gt;"]]
