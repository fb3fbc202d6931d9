"""After a restore, nothing that was done since the backup is done again unasked."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from tests.runs.steps import append, each, put, read, step, steps
from tests.support.runs import Flows
from tipeline.core import Core
from tipeline.core.backups import restore
from tipeline.core.requests import RunRequest
from tipeline.schedules.shapes import ScheduleRequest, Webhook
from tipeline.store.home import Home
from tipeline.store.records import now
from tipeline.store.schedules import SeenFile, Slot
from tipeline.store.vault import Vault

PAYMENT = steps(step("approval.request", "title: Pay"), append("paid;"))
INVOICES = steps(each("[a, b]", append("{{ x }}"), params="once: true"))


@pytest.fixture
def back_up(core, tmp_path):
    return lambda: Path(core.backups.create(str(tmp_path / "backup.zip")).path)


@pytest.fixture
def elsewhere(core, tmp_path):
    """Restores to a home that has the key, and knows nothing of what came after the backup."""

    def restored(backup):
        (home := Home(tmp_path / "other")).create()
        shutil.copy(core.home.key, home.key)
        restore(home, backup)
        opened = Core(home)
        core.on_close(opened.close)
        return Flows(opened, tmp_path)

    return restored


def test_runs_stand_as_they_do_now_and_go_on_from_there(core, flows, back_up):
    paid, waiting = flows.run(PAYMENT), flows.again()
    backup = back_up()
    core.approvals.decide(paid.identifier, True)
    log = Path(flows.wait(paid.identifier).log_path).read_bytes()
    (flows.folder / "a").touch()
    body = each("[a, b]", append("{{ x }}"), read("{{ x }}", "text"), params="once: true")
    failed = flows.run(steps(body), name="later")
    before = {table: flows.sql(f"SELECT * FROM {table}") for table in ("v_runs", "v_steps", "v_failures")}

    assert restore(core.home, backup).notes == []

    assert {table: flows.sql(f"SELECT * FROM {table}") for table in before} == before
    assert flows.sql("PRAGMA foreign_key_check") == []
    assert Path(core.pipelines.get(paid.identifier).log_path).read_bytes() == log
    assert [row.run for row in core.approvals.list()] == [waiting.identifier]
    (flows.folder / "b").touch()
    assert (failed.status, flows.resume(failed).status) == ("failed", "success")
    core.approvals.decide(waiting.identifier, True)
    assert (flows.wait(waiting.identifier).status, flows.text("out.txt")) == ("success", "paid;abpaid;")


def test_a_run_that_has_been_removed_since_can_be_read_and_not_resumed(core, flows, back_up):
    run = flows.run(PAYMENT).identifier
    backup = back_up()
    with closing(core.store.connect()) as database:
        database.execute("DELETE FROM pipeline")
    restore(core.home, backup)
    assert (core.pipelines.get(run).can_resume, core.approvals.list()) == (False, [])


def test_a_workflow_that_the_restore_removes_asks_when_it_is_installed_again(core, flows, back_up):
    def install_and_run():
        task = core.tasks.install(str(flows.write(INVOICES))).identifier
        return flows.wait(core.pipelines.start(RunRequest(task)).identifier).status

    backup = back_up()
    assert install_and_run() == "success"
    restore(core.home, backup)
    assert install_and_run() == "paused"


def test_what_triggers_have_seen_stays_seen_and_a_paused_one_stays_paused(core, flows, back_up, tmp_path):
    Vault.of(core.home)
    task = core.tasks.install(str(flows.write(PAYMENT))).identifier
    hook = core.schedules.save(ScheduleRequest(task, Webhook())).identifier
    with core.store.writing():
        SeenFile.create(trigger=1, name=b"first", stamp="", volume="")
    backup = back_up()
    with core.store.writing():
        SeenFile.create(trigger=1, name=b"second", stamp="", volume="")
        Slot.create(plan=hook, task=1, key="order-7", due_at=now(), outcome="ran")
    core.schedules.pause(hook)
    restore(core.home, backup)
    assert flows.sql("SELECT name FROM seen_file ORDER BY 1") == [(b"first",), (b"second",)]
    assert flows.sql("SELECT key, enabled FROM slot JOIN task_trigger ON identifier = plan") == [("order-7", 0)]
    restore(keyless := Home(tmp_path / "keyless"), backup)
    assert Vault.found_in(keyless) is None


def test_a_counter_does_not_go_back_but_a_value_that_people_set_does(core, flows, back_up):
    core.variables.set("number", 1)
    core.variables.set("rate", 7)
    backup = back_up()
    flows.run(steps(put("_global.number", "2")))
    core.variables.set("rate", 99)
    assert restore(core.home, backup).notes == [
        "Workflows write to these variables, so they keep their newer values: number."
    ]
    assert {row.name: row.value for row in core.variables.list().rows} == {"number": 2, "rate": 7}


def test_tokens_and_webhook_addresses_stay_as_they_are_now(core, flows, back_up):
    task = core.tasks.install(str(flows.write(PAYMENT))).identifier
    hook = core.schedules.save(ScheduleRequest(task, Webhook())).identifier
    core.webhooks.new_address(hook)
    leaver = core.tokens.add("leaver", "admin").token
    backup = back_up()
    core.tokens.revoke("leaver")
    joiner = core.tokens.add("joiner", "run").token
    core.webhooks.new_address(hook)
    address = flows.sql("SELECT digest FROM webhook")
    restore(core.home, backup)
    assert (core.tokens.identify(leaver), core.tokens.identify(joiner).name) == (None, "joiner")
    assert flows.sql("SELECT digest FROM webhook") == address


def test_elsewhere_tokens_and_triggers_wait_until_someone_lets_them_go_on(core, flows, back_up, elsewhere):
    core.variables.set("code", "x", secret=True)
    core.schedules.save(ScheduleRequest(core.tasks.install(str(flows.write(PAYMENT))).identifier, Webhook()))
    token = core.tokens.add("leaver", "admin").token
    other = elsewhere(back_up()).core
    assert (other.tokens.identify(token), [row.enabled for row in other.schedules.list().rows]) == (None, [False])
    other.tokens.allow("leaver")
    assert other.tokens.identify(token).name == "leaver"


def test_elsewhere_an_unfinished_run_asks_before_it_goes_on(core, flows, back_up, elsewhere):
    paused, unwanted = flows.run(PAYMENT), flows.again()
    other = elsewhere(back_up())
    other.core.approvals.decide(paused.identifier, True)
    asking = other.wait(paused.identifier)
    assert ("a second time" in asking.summary.question.message, (flows.folder / "out.txt").exists()) == (True, False)
    retried = other.retry(asking)
    assert "a second time" in retried.summary.question.message
    other.core.pipelines.cancel(unwanted.identifier)
    assert other.wait(unwanted.identifier).status == "canceled"


def test_elsewhere_only_a_workflow_with_a_memory_asks_and_only_once(core, flows, back_up, elsewhere):
    for name, body in (("once", INVOICES), ("counter", steps(put("_global.n", "1"))), ("plain", steps(put("n", "1")))):
        core.tasks.install(str(flows.write(body, name=name)))
    core.variables.set("code", "x", secret=True)
    other = elsewhere(back_up())

    def run(task, **more):
        return other.wait(other.core.pipelines.start(RunRequest(task, **more)).identifier)

    assert [run(task).status for task in ("counter", "plain")] == ["paused", "success"]
    assert run("once", preview=True).status == "success"
    assert other.resume(other.resume(run("once")), answer="skip").status == "success"
    assert (run("once").status, (other.core.home.files / "out.txt").read_text()) == ("success", "ab")
