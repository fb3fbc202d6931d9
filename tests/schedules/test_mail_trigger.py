from datetime import UTC, datetime, timedelta

import pytest

from tests.support.outlook import winmail
from tests.support.runs import until
from tests.support.schedules import Days, install, runs_of, step
from tests.support.servers.daemons import HOST
from tests.support.servers.mail import letter
from tests.support.servers.relay import Relay
from tipeline.core.accounts import Server
from tipeline.core.backups import restore
from tipeline.schedules.shapes import MailWatch, ScheduleRequest
from tipeline.schedules.triggers.mail import MailListener
from tipeline.store.schedules import Trigger
from tipeline.workflow.problems import Refusal


@pytest.fixture
def days(core, mail_account):
    install(core, says="{{ _trigger.subject }}")
    return Days(core, datetime.now(UTC).isoformat())


def watch(days, **filters):
    listener = days.listener(days.schedule(when=MailWatch("office", **filters)))
    listener.look_once()
    return listener


def labels(core):
    return [slot.label for slot in core.schedules.slots("Report").rows[::-1]]


def test_two_mails_start_two_runs_although_the_connection_drops_three_times(core, days, mail_account, mailbox):
    mailbox.receive(letter("Old"), arrived=days.now - timedelta(minutes=1))
    with Relay(mailbox.server.port) as line:
        mail_account.imap = Server(HOST, line.port, "none")
        core.accounts.save(mail_account)
        listener = watch(days)
        mailbox.receive(letter("One"))
        mailbox.receive(letter("Two"))
        lost_at = days.now
        for line.cut_after in (b"AUTHENTICATE", b"FETCH 2", b"FETCH 3"):
            listener.look_once()
            row = core.schedules.get("Report")
            assert (row.problem.startswith("Not connected."), abs(row.problem_since - lost_at).seconds) == (True, 0)
            days.now += timedelta(seconds=30)
        assert (line.cuts, labels(core)) == (3, ["One"])
        line.cut_after = None
        for _ in range(2):
            days.listener(row.identifier).look_once()
    assert (days.finish_runs(), core.schedules.get("Report").problem) == (["One", "Two"], None)
    assert mailbox.subjects(criteria="UNSEEN") == ["Old", "One", "Two"]


@pytest.mark.parametrize("old", [0, 3])
def test_old_mail_starts_no_run_on_a_server_that_does_not_say_its_next_number(core, days, mail_account, mailbox, old):
    for _ in range(old):
        mailbox.receive(letter("Old"), arrived=days.now - timedelta(days=400))
    with Relay(mailbox.server.port) as line:
        line.rewrites = {rb"\[UIDNEXT \d+\]": b""}
        mail_account.imap = Server(HOST, line.port, "none")
        core.accounts.save(mail_account)
        listener = watch(days)
        mailbox.receive(letter("New"))
        listener.look_once()
    assert days.finish_runs() == ["New"]


def test_only_the_mails_asked_for_count_also_before_the_first_look(core, days, mailbox):
    schedule = days.schedule(when=MailWatch("office", sender="@shop.example", subject="prüfung", attachment="*.xlsx"))
    for number in (1, 2):
        mailbox.receive(letter(f"Prüfung {number}", "a@shop.example", **{"a.xlsx": b"1"}))
        mailbox.receive(letter("Prüfung without a file", "a@shop.example"))
        mailbox.receive(letter("Prüfung from another", **{"a.xlsx": b"1"}))
        days.listener(schedule).look_once()
    assert labels(core) == ["Prüfung 1", "Prüfung 2"]


def test_a_packed_file_starts_a_run_and_a_mail_that_cannot_be_read_is_named_in_an_alert(core, days, mailbox):
    listener, packed = watch(days, subject="Invoice", attachment="*.pdf"), winmail({"a.pdf": b"%PDF"})
    mailbox.receive(letter("Invoices cut off", **{"winmail.dat": packed[:-9]}))
    mailbox.receive(letter("Invoices", **{"winmail.dat": packed}))
    listener.look_once()
    assert labels(core) == ["Invoices"]
    assert core.alerts.list()[0].message.startswith("“Invoices cut off”: The mail's winmail.dat cannot be unpacked")


def test_a_mailbox_that_was_numbered_anew_repeats_no_mail(core, days, mailbox):
    listener = watch(days)
    mailbox.receive(letter("One"))
    listener.look_once()
    mailbox.receive(letter("Two"))
    with core.store.writing():
        Trigger.update(position=f"{mailbox.address} 1 999").execute()
    days.listener(listener.trigger.identifier).look_once()
    assert labels(core) == ["One", "Two"]


def test_a_restored_backup_repeats_no_mail_that_came_after_it(core, days, mailbox, tmp_path):
    listener = watch(days)
    core.backups.create(str(backup := tmp_path / "backup.zip"))
    mailbox.receive(letter("One"))
    days.now += timedelta(minutes=1)
    listener.look_once()
    assert days.finish_runs() == ["One"]
    restore(core.home, backup)
    mailbox.receive(letter("Two"))
    days.listener(listener.trigger.identifier).look_once()
    assert days.finish_runs() == ["Two"]


def test_a_refused_login_is_not_tried_again_until_the_account_changes(core, days, mail_account, monkeypatch):
    right, mail_account.password = mail_account.password, "wrong"
    core.accounts.save(mail_account)
    listener = watch(days)
    with monkeypatch.context() as patch:
        patch.setattr("tipeline.actions._mail.imap.open_mailbox", None)
        listener.look_once()
    assert "refused the login" in core.schedules.get("Report").problem
    mail_account.password = right
    core.accounts.save(mail_account)
    listener.look_once()
    assert core.schedules.get("Report").problem is None


def test_an_unknown_account_is_refused(days):
    with pytest.raises(Refusal, match="Did you mean “office”"):
        days.schedule(when=MailWatch("ofice"))


def test_the_background_runs_a_workflow_on_the_mail_and_not_on_its_own_answer(
    core, mail_account, mailbox, smtp, tmp_path, monkeypatch
):
    monkeypatch.setattr(MailListener, "least_rest", 0)
    save = step("email.saveAttachments", account="office", message="{= _trigger =}", folder=str(tmp_path))
    install(core, "Report", save, step("email.send", account="office", to=mailbox.address, subject="Saved"))
    core.schedules.save(ScheduleRequest("Report", MailWatch("office")))
    core.background.start()
    mailbox.receive(letter("One", **{"a.csv": b"1,2"}))
    until(lambda: runs_of(core, None, "success"))
    assert (tmp_path / "a.csv").read_bytes() == b"1,2"
    mailbox.receive(smtp.mails[0].raw)
    mailbox.receive(letter("Two", mailbox.address))
    assert until(lambda: labels(core)[1:]) == ["Two"]
