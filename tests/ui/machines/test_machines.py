"""The window on another machine's Core, and the Machines page."""

from contextlib import closing, contextmanager

from tests.runs.steps import each, fail, steps, when
from tests.support.reports import kinenix_log
from tests.ui.driver import Driver
from tests.ui.test_app import launch
from tipeline.features.machines.telemetry.heartbeat import Heartbeat
from tipeline.features.runs.requests import RunRequest
from tipeline.ui.navigation import PAGES
from tipeline.ui.session import Session
from tipeline.ui.window import MainWindow


@contextmanager
def window_on(qtbot, services):
    with closing(Session(services)) as session:
        window = MainWindow(session)
        window.show()
        yield Driver(qtbot, window)
        window.page.leave()
    window.deleteLater()


def test_a_connection_is_tested_saved_and_switched_to(user, office):
    user.open("home")
    user.click("This computer")
    user.choose("Machines…")
    user.click("Add a connection")
    for name, text in (("Name", "Office"), ("Address", office.address), ("Token", "tpl_wrong")):
        user.type(name, text)
    user.click("Test and save")
    user.see("missing, wrong, revoked")
    user.type("Token", office.token("admin"))
    user.click("Test and save")
    user.see("To work on")
    office.cut()
    user.click("This computer")
    user.choose("Office")
    user.see("cannot be reached")
    office.mend()
    user.click("This computer")
    user.choose("Office")
    with user.wait(lambda: user.window.successor) as remote:
        assert (remote.name, remote.here, user.window.isVisible()) == ("Office", office.here, False)


def test_every_page_opens_on_a_remote_machine_without_a_refusal(qtbot, session, office):
    task = office.install(steps(each("[A, B]", when("{{ x }}", "eq", "B", fail()), more="onError: nextItem")))
    run = office.flows.wait(office.services.runs.start(RunRequest(task)).identifier).identifier
    reported = office.http("worker").post("/telemetry", json={"worker_id": "rpi4", "payload": kinenix_log()}).json()
    with window_on(qtbot, office.visit()) as user:
        toasts = []
        user.window.session.toast_wanted.connect(lambda text, *_: toasts.append(text))
        for entry in PAGES:
            if not entry.under or entry.name in ("builder", "run", "machines"):
                user.open(entry.name, **{"builder": {"task": task}, "run": {"run": run}}.get(entry.name, {}))
        user.open("run", run=reported["execution_id"])
        user.see("No rates.csv")
        assert toasts == []


def test_a_dropped_link_is_shown_and_an_edit_made_meanwhile_arrives(qtbot, session, office):
    task = office.install(steps(fail(message="Before")))
    step = office.services.workflows.get(task).document["pipeline"]["actions"][0]["identifier"]
    with window_on(qtbot, office.visit(patience=0)) as user:
        user.open("builder", task=task, step=step)
        user.find("Message")
        office.cut()
        user.see("Trying again")
        user.type("Message", "After")
        user.open("runs")
        office.mend()
        user.wait(lambda: "Trying again" not in user.text())
        draft = user.wait(lambda: office.services.workflows.get(task).draft)
    assert draft["pipeline"]["actions"][0]["params"]["message"] == "After"


def test_the_workers_table_follows_the_heartbeats(user, services):
    user.open("machines")
    user.see("No machine reports here")
    services.machines.hear(
        Heartbeat("a", "Front desk", current_task="Invoices", cpu_percent=12.4, ram_usage="3 / 8 GB")
    )
    user.see("Front desk | Busy | Invoices | 12% · 3 / 8 GB")


def test_a_webhook_shows_its_address_once(user, services):
    services.workflows.create({"name": "Orders"})
    user.open("schedules")
    user.click("New schedule")
    user.find("When").setCurrentText("When an address is called")
    user.click("Save")
    assert services.webhooks.knows(user.find("Path").text().removeprefix("/api/v1/hooks/"))
    user.click("Close")
    user.see("Orders | Watching")


def test_the_program_goes_to_another_machine_and_back(office):
    office.services.workflows.create({"name": "Only there"})
    office.add_connection(name="Office")
    there = "yield 'Welcome'", "from tipeline.ui.machines.switcher import switch", "switch(top.session, 'Office')"
    back = "yield 'no runs'", "switch(top.session, None)", "yield 'Welcome'", "top.close()"
    assert launch(*there, *back).returncode == 0
