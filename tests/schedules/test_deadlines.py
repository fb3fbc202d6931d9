from datetime import UTC, datetime, timedelta

import pytest

from tests.support.schedules import Days, install
from tipeline.db.models.runs import RunRecord
from tipeline.features.runs.requests import RunRequest
from tipeline.features.schedules.schemas import Watch

LATE = "“Report” was not done by 06:00"


@pytest.fixture(autouse=True)
def _report(services):
    install(services)


def finish(days):
    """The runs really end now, so their time is moved to that of the test's clock."""
    days.finish_runs()
    with days.services.store.writing():
        just_now = RunRecord.finished_at > datetime.now(UTC) - timedelta(minutes=5)
        RunRecord.update(finished_at=days.now).where(just_now).execute()


def test_a_hung_run_raises_an_alert_which_its_success_resolves(days):
    days.schedule(cron="0 2 * * *", expect_by="6")
    days.wake("2026-06-02T02:00Z")
    days.wake("2026-06-02T05:59Z")
    assert days.alerts() == []
    days.wake(minutes=1)
    assert days.alerts() == [LATE]
    assert "cancel it" in days.services.alerts.list()[0].message
    finish(days)
    days.wake(seconds=2)
    assert (days.alerts(), days.services.schedules.get("Report").overdue_since) == ([], None)


def test_a_success_counts_for_its_own_night_only(days):
    days.schedule(cron="0 22 * * *", expect_by="06:00")
    days.wake(hours=2)
    finish(days)
    days.wake("2026-06-02T06:00Z")
    assert days.alerts() == []
    days.wake("2026-06-02T22:00Z")
    days.wake("2026-06-03T06:00Z")
    assert days.alerts() == [LATE]


def test_nothing_is_expected_on_a_day_without_a_run(days):
    days.schedule(cron="0 2 * * 5", expect_by="06:00")
    days.wake("2026-06-02T06:00Z")
    assert days.alerts() == []


def test_a_deadline_that_passed_during_sleep_is_noticed(days):
    days.schedule(cron="0 2 * * 2", expect_by="06:00", missed="skip")
    days.wake("2026-06-05T09:00Z")
    assert LATE in days.alerts()


def test_a_run_by_hand_makes_up_for_a_canceled_one(days):
    days.schedule(cron="0 2 * * *", expect_by="06:00")
    days.wake("2026-06-02T02:00Z")
    days.services.runs.cancel("last")
    days.services.runs.create(RunRequest("Report"))
    finish(days)
    days.wake("2026-06-02T06:00Z")
    assert days.alerts() == []


def test_a_file_that_never_came_raises_an_alert(services, tmp_path):
    days = Days(services, "2026-06-01T20:00Z")
    days.schedule(when=Watch(str(tmp_path), zone="Europe/Berlin"), expect_by="06:00")
    days.wake("2026-06-02T04:00Z")
    assert days.alerts() == [LATE]
