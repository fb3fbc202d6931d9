from datetime import UTC, datetime, timedelta

import pytest

from tests.support.schedules import Days, cut_off, install, step
from tipeline.db.models.journal import Alert
from tipeline.features.runs.requests import RunRequest
from tipeline.features.schedules.mail_reports import MailReports


@pytest.fixture
def days(services, mail_account):
    install(services, "Orders", step("flow.fail", message="No <b>price</b> for *A-1*"))
    services.settings.set("reportAccount", "office")
    services.settings.set("digestAt", "")
    return Days(services, datetime.now(UTC).isoformat())


def fail(services, trigger="schedule"):
    services.runs.wait(services.runs.start(RunRequest(task="Orders", trigger=trigger)).identifier)


def later(days, reports=None, **span):
    """Without `reports`, as after a restart."""
    days.now += timedelta(**span)
    (reports or MailReports(days.context)).send_due()


def test_a_failure_that_nobody_saw_is_mailed_once(services, days, smtp, mailbox):
    fail(services, "manual")
    later(days, minutes=2)
    assert smtp.mails == []
    fail(services)
    later(days, minutes=2)
    later(days, hours=1)
    (mail,) = smtp.mails
    assert (mail.recipients, mail.message["Subject"]) == ([mailbox.address], "Tipeline: “Orders” needs you")
    assert "No <b>price</b> for *A-1*" in mail.message.get_body(["plain"]).get_content()
    assert "No &lt;b&gt;price&lt;/b&gt; for *A-1*" in mail.message.get_body(["html"]).get_content()


def test_failures_in_quick_succession_wait_for_one_later_mail(services, days, smtp):
    services.settings.set("failuresMailedUntil", (days.now - timedelta(minutes=1)).isoformat())
    fail(services)
    fail(services)
    later(days, minutes=5)
    assert smtp.mails == []
    later(days, minutes=10)
    (mail,) = smtp.mails
    assert "2 failed" in mail.message.get_body(["plain"]).get_content()


def test_a_report_that_cannot_be_sent_raises_an_alert_and_is_sent_later(services, days, smtp):
    fail(services)
    smtp.refuses["DATA"], reports = "451 Try later", MailReports(days.context)
    later(days, reports, minutes=2)
    smtp.refuses.clear()
    later(days, reports, minutes=2)
    assert (days.alerts(), smtp.mails) == (["The report could not be mailed"], [])
    later(days, reports, minutes=15)
    assert (days.alerts(), len(smtp.mails)) == ([], 1)


def test_the_digest_comes_once_a_day_from_its_time_on(services, days, smtp):
    services.settings.set("digestAt", "7 am")
    services.settings.set("reportTo", "anna@example.com; bo@example.com")
    days.now = datetime(2030, 1, 7, 6, 58).astimezone()
    sent = []
    for minutes in (1, 2, 600, 840):
        later(days, minutes=minutes)
        sent.append(len(smtp.mails))
    assert sent == [0, 1, 1, 2]
    assert smtp.mails[1].message["Subject"] == "Tipeline: digest of 2030-01-08"
    assert smtp.mails[1].recipients == ["anna@example.com", "bo@example.com"]


def text_of(mail):
    return mail.message.get_body(["plain"]).get_content()


def test_a_missed_run_and_a_missed_deadline_are_mailed_once(services, days, smtp):
    days.now = datetime(2026, 6, 1, 9, tzinfo=UTC)
    days.schedule("Orders", cron="0 10 * * *", expect_by="11:00", missed="skip")
    days.wake(hours=3, restarted=True)
    for _ in range(3):
        later(days, minutes=20)
    (mail,) = smtp.mails
    assert mail.message["Subject"] == "Tipeline: “Orders” needs you"
    assert "(open alert): “Orders” missed a run" in text_of(mail)
    assert "(open alert): “Orders” was not done by 11:00" in text_of(mail)


def test_an_alert_that_counts_up_is_mailed_again_only_on_another_day(services, days, smtp):
    def raise_at(moment):
        services.alerts.raise_("stock", "Low\nstock")
        with services.store.writing():
            Alert.update(updated_at=moment.astimezone()).execute()
        later(days, minutes=20)
        return len(smtp.mails)

    moments = [datetime(2026, 6, 1, 9), datetime(2026, 6, 1, 17), datetime(2026, 6, 2, 9)]
    assert list(map(raise_at, moments)) == [1, 1, 2]
    assert smtp.mails[0].message["Subject"] == "Tipeline: Low stock"


def test_an_alert_that_could_not_be_mailed_goes_later_without_the_complaint_about_that(services, days, smtp):
    services.alerts.raise_("stock", "Low stock")
    smtp.refuses["DATA"] = "451 Try later"
    later(days, minutes=2)
    smtp.refuses.clear()
    for _ in range(2):
        later(days, minutes=20)
    (mail,) = smtp.mails
    assert "Low stock" in text_of(mail)
    assert "could not be mailed" not in text_of(mail)


def test_a_run_that_waits_while_nobody_watches_is_mailed_once_with_the_way_to_it(services, days, smtp):
    install(services, "Pay", step("approval.request", title="Pay 18 invoices?"))
    services.runs.wait(services.runs.start(RunRequest("Pay")).identifier)
    later(days, minutes=2)
    assert smtp.mails == []
    run = services.runs.wait(services.runs.start(RunRequest("Pay", trigger="schedule")).identifier)
    for _ in range(2):
        later(days, minutes=20)
    (mail,) = smtp.mails
    assert mail.message["Subject"] == "Tipeline: “Pay” waits for your approval"
    assert "Pay 18 invoices?" in text_of(mail)
    assert f"tipeline pipeline info {run.run_id}" in text_of(mail)


def test_a_run_that_was_cut_off_in_a_step_from_before_the_last_mail_is_mailed_once(services, days, smtp):
    services.settings.set("failuresMailedUntil", (days.now - timedelta(hours=1)).isoformat())
    cut_off(services, "Orders", hours_ago=2)
    later(days, minutes=5)
    later(days, hours=1)
    (mail,) = smtp.mails
    assert mail.message["Subject"] == "Tipeline: “Orders” needs you"
    assert "The run was interrupted" in mail.message.get_body(["plain"]).get_content()
