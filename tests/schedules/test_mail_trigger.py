from datetime import UTC, datetime, timedelta

import pytest

from tests.support.outlook import winmail
from tests.support.runs import until
from tests.support.schedules import Days, install, runs_of, step
from tests.support.servers.daemons import HOST
from tests.support.servers.mail import letter
from tests.support.servers.relay import Relay
from tipeline.connectors.mail.account import MailServer
from tipeline.db.models.schedules import Trigger
from tipeline.features.backups.restore import restore_home
from tipeline.features.schedules.schemas import MailWatch, ScheduleRequest
from tipeline.features.schedules.triggers.mail import MailListener
from tipeline.workflow.problems import UserError


@pytest.fixture
def days(services, mail_account):
    install(services, says="{{ _trigger.subject }}")
    return Days(services, datetime.now(UTC).isoformat())


def watch(days, **filters):
    listener = days.listener(days.schedule(when=MailWatch("office", **filters)))
    listener.look_once()
    return listener


def labels(services):
    return [slot.label for slot in services.schedules.slots("Report").rows[::-1]]


def test_two_mails_start_two_runs_although_the_connection_drops_three_times(services, days, mail_account, mailbox):
    mailbox.receive(letter("Old"), arrived=days.now - timedelta(minutes=1))
    with Relay(mailbox.server.port) as line:
        mail_account.imap = MailServer(HOST, line.port, "none")
        services.accounts.save(mail_account)
        listener = watch(days)
        mailbox.receive(letter("One"))
        mailbox.receive(letter("Two"))
        lost_at = days.now
        for line.cut_after in (b"AUTHENTICATE", b"FETCH 2", b"FETCH 3"):
            listener.look_once()
            row = services.schedules.get("Report")
            assert (row.problem.startswith("Not connected."), abs(row.problem_since - lost_at).seconds) == (True, 0)
            days.now += timedelta(seconds=30)
        assert (line.cuts, labels(services)) == (3, ["One"])
        line.cut_after = None
        for _ in range(2):
            days.listener(row.identifier).look_once()
    assert (days.finish_runs(), services.schedules.get("Report").problem) == (["One", "Two"], None)
    assert mailbox.subjects(criteria="UNSEEN") == ["Old", "One", "Two"]


@pytest.mark.parametrize("old", [0, 3])
def test_old_mail_starts_no_run_on_a_server_that_does_not_say_its_next_number(
    services, days, mail_account, mailbox, old
):
    for _ in range(old):
        mailbox.receive(letter("Old"), arrived=days.now - timedelta(days=400))
    with Relay(mailbox.server.port) as line:
        line.rewrites = {rb"\[UIDNEXT \d+\]": b""}
        mail_account.imap = MailServer(HOST, line.port, "none")
        services.accounts.save(mail_account)
        listener = watch(days)
        mailbox.receive(letter("New"))
        listener.look_once()
    assert days.finish_runs() == ["New"]


def test_only_the_mails_asked_for_count_also_before_the_first_look(services, days, mailbox):
    schedule = days.schedule(when=MailWatch("office", sender="@shop.example", subject="prüfung", attachment="*.xlsx"))
    for number in (1, 2):
        mailbox.receive(letter(f"Prüfung {number}", "a@shop.example", **{"a.xlsx": b"1"}))
        mailbox.receive(letter("Prüfung without a file", "a@shop.example"))
        mailbox.receive(letter("Prüfung from another", **{"a.xlsx": b"1"}))
        days.listener(schedule).look_once()
    assert labels(services) == ["Prüfung 1", "Prüfung 2"]


def test_a_packed_file_starts_a_run_and_a_mail_that_cannot_be_read_is_named_in_an_alert(services, days, mailbox):
    listener, packed = watch(days, subject="Invoice", attachment="*.pdf"), winmail({"a.pdf": b"%PDF"})
    mailbox.receive(letter("Invoices cut off", **{"winmail.dat": packed[:-9]}))
    mailbox.receive(letter("Invoices", **{"winmail.dat": packed}))
    listener.look_once()
    assert labels(services) == ["Invoices"]
    assert services.alerts.list()[0].message.startswith("“Invoices cut off”: The mail's winmail.dat cannot be unpacked")


def test_a_mailbox_that_was_numbered_anew_repeats_no_mail(services, days, mailbox):
    listener = watch(days)
    mailbox.receive(letter("One"))
    listener.look_once()
    mailbox.receive(letter("Two"))
    with services.store.writing():
        Trigger.update(position=f"{mailbox.address} 1 999").execute()
    days.listener(listener.trigger.identifier).look_once()
    assert labels(services) == ["One", "Two"]


def test_a_restored_backup_repeats_no_mail_that_came_after_it(services, days, mailbox, tmp_path):
    listener = watch(days)
    services.backups.create(str(backup := tmp_path / "backup.zip"))
    mailbox.receive(letter("One"))
    days.now += timedelta(minutes=1)
    listener.look_once()
    assert days.finish_runs() == ["One"]
    restore_home(services.home, backup)
    mailbox.receive(letter("Two"))
    days.listener(listener.trigger.identifier).look_once()
    assert days.finish_runs() == ["Two"]


def test_a_refused_login_is_not_tried_again_until_the_account_changes(services, days, mail_account, monkeypatch):
    right, mail_account.password = mail_account.password, "wrong"
    services.accounts.save(mail_account)
    listener = watch(days)
    with monkeypatch.context() as patch:
        patch.setattr("tipeline.connectors.mail.imap.open_mailbox", None)
        listener.look_once()
    assert "refused the login" in services.schedules.get("Report").problem
    mail_account.password = right
    services.accounts.save(mail_account)
    listener.look_once()
    assert services.schedules.get("Report").problem is None


def test_an_unknown_account_is_refused(days):
    with pytest.raises(UserError, match="Did you mean “office”"):
        days.schedule(when=MailWatch("ofice"))


def test_the_background_runs_a_workflow_on_the_mail_and_not_on_its_own_answer(
    services, mail_account, mailbox, smtp, tmp_path, monkeypatch
):
    monkeypatch.setattr(MailListener, "least_rest", 0)
    save = step("email.saveAttachments", account="office", message="{= _trigger =}", folder=str(tmp_path))
    install(services, "Report", save, step("email.send", account="office", to=mailbox.address, subject="Saved"))
    services.schedules.save(ScheduleRequest("Report", MailWatch("office")))
    services.background.start()
    mailbox.receive(letter("One", **{"a.csv": b"1,2"}))
    until(lambda: runs_of(services, None, "success"))
    assert (tmp_path / "a.csv").read_bytes() == b"1,2"
    mailbox.receive(smtp.mails[0].raw)
    mailbox.receive(letter("Two", mailbox.address))
    assert until(lambda: labels(services)[1:]) == ["Two"]
