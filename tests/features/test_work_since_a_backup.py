"""After a restore, nothing that was done since the backup is done again unasked."""

import shutil
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.runs.steps import append, each, put, read, step, steps
from tests.support.runs import Flows
from tipeline.db.home import Home
from tipeline.db.models.schedules import SeenFile, Slot
from tipeline.db.times import now
from tipeline.db.vault import Vault
from tipeline.features.backups.restore import restore_home
from tipeline.features.runs.requests import RunRequest
from tipeline.features.schedules.schemas import ScheduleRequest, Webhook
from tipeline.services import Services
from tipeline.workflow.problems import UserError

PAYMENT = steps(step("approval.request", "title: Pay"), append("paid;"))
INVOICES = steps(each("[a, b]", append("{{ x }}"), params="once: true"))


@pytest.fixture
def back_up(services, tmp_path):
    return lambda: Path(services.backups.create(str(tmp_path / "backup.zip")).path)


@pytest.fixture
def elsewhere(services, tmp_path):
    """Restores to a home that has the key, and knows nothing of what came after the backup."""

    def restored(backup):
        (home := Home(tmp_path / "other")).create()
        shutil.copy(services.home.key, home.key)
        restore_home(home, backup)
        return Flows(opened.enter_context(Services.open(home)), tmp_path)

    with ExitStack() as opened:
        yield restored


def test_runs_stand_as_they_do_now_and_go_on_from_there(services, flows, back_up):
    paid, waiting = flows.run(PAYMENT), flows.again()
    backup = back_up()
    services.approvals.decide(paid.identifier, True)
    log = Path(flows.wait(paid.identifier).log_path).read_bytes()
    (flows.folder / "a").touch()
    body = each("[a, b]", append("{{ x }}"), read("{{ x }}", "text"), params="once: true")
    failed = flows.run(steps(body), name="later")
    before = {table: flows.sql(f"SELECT * FROM {table}") for table in ("v_runs", "v_steps", "v_failures")}

    assert restore_home(services.home, backup).notes == []

    assert {table: flows.sql(f"SELECT * FROM {table}") for table in before} == before
    assert flows.sql("PRAGMA foreign_key_check") == []
    assert Path(services.runs.get(paid.identifier).log_path).read_bytes() == log
    assert [row.run for row in services.approvals.list()] == [waiting.identifier]
    (flows.folder / "b").touch()
    assert (failed.status, flows.resume(failed).status) == ("failed", "success")
    services.approvals.decide(waiting.identifier, True)
    assert (flows.wait(waiting.identifier).status, flows.text("out.txt")) == ("success", "paid;abpaid;")


def test_a_run_that_has_been_removed_since_can_be_read_and_not_resumed(services, flows, back_up):
    run = flows.run(PAYMENT).identifier
    backup = back_up()
    with closing(services.store.connect()) as database:
        database.execute("DELETE FROM pipeline")
    restore_home(services.home, backup)
    assert (services.runs.get(run).can_resume, services.approvals.list()) == (False, [])


def test_a_workflow_that_the_restore_removes_asks_when_it_is_installed_again(services, flows, back_up):
    def install_and_run():
        task = services.workflows.install(str(flows.write(INVOICES))).identifier
        return flows.wait(services.runs.start(RunRequest(task)).identifier).status

    backup = back_up()
    assert install_and_run() == "success"
    restore_home(services.home, backup)
    assert install_and_run() == "paused"


def test_what_triggers_have_seen_stays_seen_and_a_paused_one_stays_paused(services, flows, back_up, tmp_path):
    Vault.of(services.home)
    task = services.workflows.install(str(flows.write(PAYMENT))).identifier
    hook = services.schedules.save(ScheduleRequest(task, Webhook())).identifier
    with services.store.writing():
        SeenFile.create(trigger=1, name=b"first", stamp="", volume="")
    backup = back_up()
    with services.store.writing():
        SeenFile.create(trigger=1, name=b"second", stamp="", volume="")
        Slot.create(plan=hook, task=1, key="order-7", due_at=now(), outcome="ran")
    services.schedules.pause(hook)
    restore_home(services.home, backup)
    assert flows.sql("SELECT name FROM seen_file ORDER BY 1") == [(b"first",), (b"second",)]
    assert flows.sql("SELECT key, enabled FROM slot JOIN task_trigger ON identifier = plan") == [("order-7", 0)]
    restore_home(keyless := Home(tmp_path / "keyless"), backup)
    assert Vault.found_in(keyless) is None


def test_a_counter_does_not_go_back_but_a_value_that_people_set_does(services, flows, back_up):
    services.variables.set("number", 1)
    services.variables.set("rate", 7)
    backup = back_up()
    flows.run(steps(put("_global.number", "2")))
    services.variables.set("rate", 99)
    assert restore_home(services.home, backup).notes == [
        "Workflows write to these variables, so they keep their newer values: number."
    ]
    assert {row.name: row.value for row in services.variables.list().rows} == {"number": 2, "rate": 7}


def test_tokens_and_webhook_addresses_stay_as_they_are_now(services, flows, back_up):
    task = services.workflows.install(str(flows.write(PAYMENT))).identifier
    hook = services.schedules.save(ScheduleRequest(task, Webhook())).identifier
    services.webhooks.new_address(hook)
    leaver = services.tokens.add("leaver", "admin").token
    backup = back_up()
    services.tokens.revoke("leaver")
    joiner = services.tokens.add("joiner", "run").token
    services.webhooks.new_address(hook)
    address = flows.sql("SELECT digest FROM webhook")
    restore_home(services.home, backup)
    assert (services.tokens.identify(leaver), services.tokens.identify(joiner).name) == (None, "joiner")
    assert flows.sql("SELECT digest FROM webhook") == address


def test_elsewhere_tokens_and_triggers_wait_until_someone_lets_them_go_on(services, flows, back_up, elsewhere):
    services.variables.set("code", "x", secret=True)
    services.schedules.save(
        ScheduleRequest(services.workflows.install(str(flows.write(PAYMENT))).identifier, Webhook())
    )
    token = services.tokens.add("leaver", "admin").token
    other = elsewhere(back_up()).services
    assert (other.tokens.identify(token), [row.enabled for row in other.schedules.list().rows]) == (None, [False])
    other.tokens.allow("leaver")
    assert other.tokens.identify(token).name == "leaver"


def test_elsewhere_an_unfinished_run_asks_before_it_goes_on(services, flows, back_up, elsewhere):
    paused, unwanted = flows.run(PAYMENT), flows.again()
    other = elsewhere(back_up())
    other.services.approvals.decide(paused.identifier, True)
    asking = other.wait(paused.identifier)
    assert ("a second time" in asking.summary.question.message, (flows.folder / "out.txt").exists()) == (True, False)
    retried = other.retry(asking)
    assert "a second time" in retried.summary.question.message
    other.services.runs.cancel(unwanted.identifier)
    assert other.wait(unwanted.identifier).status == "canceled"


def test_elsewhere_only_a_workflow_with_a_memory_asks_and_only_once(services, flows, back_up, elsewhere):
    for name, body in (("once", INVOICES), ("counter", steps(put("_global.n", "1"))), ("plain", steps(put("n", "1")))):
        services.workflows.install(str(flows.write(body, name=name)))
    services.variables.set("code", "x", secret=True)
    other = elsewhere(back_up())

    def run(task, **more):
        return other.wait(other.services.runs.start(RunRequest(task, **more)).identifier)

    assert [run(task).status for task in ("counter", "plain")] == ["paused", "success"]
    assert run("once", preview=True).status == "success"
    assert other.resume(other.resume(run("once")), answer="skip").status == "success"
    assert (run("once").status, (other.services.home.files / "out.txt").read_text()) == ("success", "ab")


def test_a_workflow_asks_once_if_the_restore_has_taken_its_later_rows_out_of_a_file(services, flows, back_up):
    ledger = services.home.files / "ledger.txt"

    def enter(items):
        return flows.run(steps(each(items, append("{{ x }}", ledger.as_posix()), params="once: true")))

    enter("[a]")
    backup = back_up()
    enter("[a, b]")
    (note,) = restore_home(services.home, backup).notes
    asking = enter("[a, b, c]")
    assert ("ledger.txt" in note, "ledger.txt" in asking.summary.question.message) == (True, True)
    assert ledger.read_text() == "a"
    (newer,) = services.home.private.glob("replaced/*/files/ledger.txt")
    shutil.copy(newer, ledger)
    assert flows.resume(asking, answer="skip").status == "success"
    assert (enter("[a, b, c, d]").status, ledger.read_text()) == ("success", "abcd")


def test_a_workflow_asks_before_it_takes_a_lost_secret_as_empty(services, flows, back_up, tmp_path):
    services.variables.set("signingKey", "k-123456", secret=True)
    for name, text in (("signs", "{{ _global.signingKey }}"), ("plain", "text")):
        services.workflows.install(str(flows.write(steps(append(text)), name=name)))
    restore_home(home := Home(tmp_path / "other"), back_up())
    with Services.open(home) as other:
        signs, plain = (other.runs.wait(other.runs.start(RunRequest(name)).identifier) for name in ("signs", "plain"))
    assert ("secrets that were lost" in signs.summary.question.message, plain.status) == (True, "success")
    assert (home.files / "out.txt").read_text() == "text"


@pytest.mark.parametrize("is_entered", [True, False])
def test_a_workflow_that_is_run_from_a_file_asks_too(services, flows, back_up, tmp_path, is_entered):
    services.variables.set("signingKey", "k-123456", secret=True)
    restore_home(home := Home(tmp_path / "other"), back_up())
    with Services.open(home) as restored:
        other = type(flows)(restored, flows.folder)
        assert other.run(steps(append("signingKeys", "plain.txt")), name="plain").status == "success"
        asking = other.run(steps(append("[{{ _global.signingKey }}]")))
        assert "old key: signingKey" in asking.summary.question.message
        if is_entered:
            restored.variables.set("signingKey", "new-key", secret=True)
        assert other.resume(asking, answer=None if is_entered else "skip").status == "success"
        assert other.again().status == "success"
        second = other.run(steps(append("{{ _global.signingKey }}", "second.txt")), name="second")
    assert flows.text("out.txt") == ("[new-key]" if is_entered else "[]") * 2
    assert second.status == ("success" if is_entered else "paused")


@pytest.mark.parametrize("way", ["undo", "resume", "retry"])
def test_a_home_at_another_path_leaves_the_files_of_the_old_home_alone(services, flows, back_up, elsewhere, way):
    flows.write(steps(append("row;"), read("missing.txt", "text")))
    task = services.workflows.install(str(flows.folder / "flow.yaml")).identifier
    failed = flows.wait(services.runs.start(RunRequest(task=task)).identifier)
    other = elsewhere(back_up())
    with pytest.raises(UserError, match="the home is now"):
        other.services.runs.undo(failed.identifier) if way == "undo" else getattr(other, way)(failed)
    assert [(home.files / "out.txt").read_text() for home in (services.home, other.services.home)] == ["row;"] * 2
