"""Makes the pictures in docs/images from the real window, on a throwaway home with made-up data.

    python scripts/screenshots.py [FOLDER]

Every run in them was really run. Only their dates are moved back, so that Home has two weeks to show.
"""

import os
import sys
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QApplication, QLabel, QPushButton, QWidget

from tipeline.db.home import Home
from tipeline.db.models.runs import RunRecord
from tipeline.features.runs.requests import RunRequest
from tipeline.features.schedules.schemas import ScheduleRequest, Timing
from tipeline.features.workflows.projects import ProjectForm
from tipeline.services import Services
from tipeline.ui.apps.window import AppWindow
from tipeline.ui.session import Session
from tipeline.ui.theme import apply_theme
from tipeline.ui.window import MainWindow

REMINDERS = """
name: Payment reminders
minutesSaved: 3
description: Writes a reminder for each invoice that is overdue.
tags: [Invoices]
pipeline:
  variables:
    - {name: invoiceFile, type: string, format: file, label: Open invoices, visibility: public, value: invoices.csv}
    - {name: due, type: number}
  actions:
    - {label: Read invoices, group: table, name: read, params: {path: "{{ invoiceFile }}"}, destination: invoices}
    - label: For each invoice
      group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: "{= invoices =}"
        currentItem: invoice
        itemLabel: "{{ invoice.Number }}"
        actions:
          - label: If it is overdue
            group: flow
            name: ifConditional
            params:
              firstOperand: "{= invoice.Days =}"
              compareAs: number
              operator: gt
              secondOperand: 14
              actions:
                - label: Add the late fee
                  group: variable
                  name: set
                  params: {name: due, value: "{= invoice.Amount | plus: 5 =}"}
                - label: Write the reminder
                  group: file
                  name: write
                  params:
                    src: "letters/{{ invoice.Number }}.txt"
                    data: "Dear {{ invoice.Customer }}, {{ due }} is due."
    - {label: Save the results, group: table, name: write, params: {path: reminders.xlsx, rows: "{= invoices =}"}}
"""
SALES = """
name: Sales report
pipeline:
  actions:
    - {label: Read the sales, group: table, name: read, params: {path: sales.csv}, destination: sales}
    - label: Total by region
      group: table
      name: summarize
      params: {rows: "{= sales =}", by: [Region], sum: [Amount]}
      destination: totals
    - {label: Save report, group: table, name: write, params: {path: sales.xlsx, rows: "{= totals =}"}}
"""
PAYMENTS = """
name: Supplier payments
pipeline:
  actions:
    - {label: Ask before paying, group: approval, name: request, params: {title: "Pay 18 invoices, 42,310.50 EUR?"}}
    - {label: Write the payment file, group: file, name: write, params: {src: payments.txt, data: 18 payments}}
"""
DELIVERIES = """
name: Delivery notes
pipeline:
  actions:
    - {label: Read the orders, group: table, name: read, params: {path: orders.csv}, destination: orders}
    - {label: Read the customers, group: table, name: read, params: {path: customers.csv}, destination: customers}
    - label: Look up the address
      group: table
      name: join
      params: {rows: "{= orders =}", lookup: "{= customers =}", keys: {Customer: Customer}}
      destination: notes
    - {label: Save the notes, group: table, name: write, params: {path: notes.xlsx, rows: "{= notes =}"}}
"""
NOTE = """
name: {}
pipeline:
  actions:
    - {{group: system, name: message, params: {{text: Nothing new}}}}
"""


def invoices(count: int, faulty: tuple[int, ...] = ()) -> str:
    customers = ("Example Ltd", "Sample GmbH", "Demo SARL", "Test Oy")
    amounts = {number: "" if number in faulty else number * 37 % 900 + 10.4 for number in range(412, 412 + count)}
    lines = (f"INV-{n:04},{customers[n % 4]},{amount},{n % 9 + 15}" for n, amount in amounts.items())
    return "\n".join(["Number,Customer,Amount,Days", *lines])


def fill(services: Services) -> tuple[str, str]:
    """Gives the identifiers of the reminders workflow and of its partly done run."""

    def add(text: str, project: str, timing: Timing) -> str:
        task = services.workflows.create(services.workflows.from_yaml(text), project).identifier
        services.schedules.save(ScheduleRequest(task, timing))
        return task

    def run(task: str, days_ago: int = 0) -> str:
        identifier = services.runs.start(RunRequest(task=task, trigger="schedule")).identifier
        summary = services.runs.wait(identifier).summary
        if days_ago and summary.finished_at:
            start, end = (moment - timedelta(days_ago) for moment in (summary.started_at, summary.finished_at))
            with services.store.writing():
                moved = RunRecord.update(started_at=start, finished_at=end, dismissed_at=end)
                moved.where(RunRecord.identifier == identifier).execute()
        return identifier

    services.processes.keep_spare()
    for name in ("Finance", "Office"):
        services.projects.create(ProjectForm(name))
    reminders = add(REMINDERS, "Finance", Timing(cron="0 6 * * 1-5"))
    sales = add(SALES, "Finance", Timing(cron="0 2 * * *"))
    payments = add(PAYMENTS, "Finance", Timing(cron="0 16 * * *", working_day=-1))
    scans = add(NOTE.format("Archive scans"), "Office", Timing(cron="30 17 * * *"))
    rates = add(NOTE.format("Exchange rates"), "Office", Timing(every_seconds=6 * 3600))
    files = services.home.files
    for days_ago in range(13, -1, -1):
        heading = "Area" if days_ago in (0, 9) else "Region"
        (files / "sales.csv").write_text(f"{heading},Amount\nNorth,120\nSouth,80\n")
        (files / "invoices.csv").write_text(invoices(4, (413,) if days_ago == 6 else ()))
        for task in (sales,) if days_ago % 7 in (3, 4) else (rates, scans, sales, reminders)[: 4 if days_ago else 3]:
            run(task, days_ago)
    (files / "invoices.csv").write_text(invoices(120, (457, 471, 502)))
    run(payments)
    return reminders, run(reminders)


def settle(session: Session, seconds: float = 0.6) -> None:
    """Until nothing has been loaded for this long."""
    busy_at = time.monotonic()
    while time.monotonic() < busy_at + seconds:
        time.sleep(0.005)
        was_idle = session.idle
        QApplication.processEvents()
        if not (was_idle and session.idle):
            busy_at = time.monotonic()


def click(services: Services, session: Session, window: QWidget, name: str) -> None:
    """Presses a button, and waits for any run that it starts."""
    buttons = (QApplication.activeModalWidget() or window).findChildren(QPushButton)
    next(button for button in buttons if button.isVisible() and button.accessibleName() == name).click()
    settle(session)
    while services.processes.active():
        settle(session)
    settle(session, 2)


def paused_run(services: Services) -> str:
    """One that asks which of two addresses is meant."""
    (services.home.files / "orders.csv").write_text("Order,Customer\nA-101,Alder Ltd\nA-102,Birch & Co\n")
    customers = ("Alder Ltd,4 Mill Lane,Leeds", "Birch & Co,9 High Street,Hull", "Alder Ltd,21 Park Road,York")
    (services.home.files / "customers.csv").write_text("\n".join(["Customer,Street,Town", *customers]))
    task = services.workflows.create(services.workflows.from_yaml(DELIVERIES), "Office").identifier
    return services.runs.wait(services.runs.start(RunRequest(task=task)).identifier).identifier


def install_dashboard(services: Services) -> str:
    hub, item = "Starter", "sales-dashboard"
    services.hubs.install(hub, "app", item, services.hubs.offer(hub, "app", item).digest)
    return services.apps.list().rows[0].identifier


def take_pictures(services: Services, window: MainWindow, task: str, run: str, folder: Path) -> None:
    session = window.session

    def visit(page: str, **arguments: object) -> None:
        session.open(page, **arguments)
        settle(session, 2)

    def save(name: str, widget: QWidget = window) -> None:
        shown = [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]
        assert not any(services.home.root.name in text for text in shown), "A path of this computer is on screen"
        widget.grab().save(str(folder / f"{name}.png"))
        print(folder / f"{name}.png")

    def save_dialog(name: str) -> None:
        dialog = QApplication.activeModalWidget()
        assert dialog, "No dialog is open"
        save(name, dialog)
        dialog.close()

    for page in ("home", "insights", "hub"):
        visit(page)
        save(page)
    visit("run", run=run)
    save("run")
    visit("schedules")
    save("schedules")
    visit("schedules", task=task)
    save_dialog("schedule")
    visit("variables")
    click(services, session, window, "New mail account")
    save_dialog("mail-account")
    visit("builder", task=task, step=services.runs.get(run).failures[0].details.step_id)
    (services.home.files / "invoices.csv").write_text(invoices(14))
    click(services, session, window, "Preview")
    if QApplication.activeModalWidget():
        click(services, session, window, "Preview")
    save("builder")
    visit("assistant", ask="What failed this week?")
    save("assistant")
    visit("run", run=paused_run(services))
    save("question")
    app = install_dashboard(services)
    app_window = AppWindow(session, services.apps.get(app), window)
    app_window.show()
    settle(session)
    click(services, session, app_window, "Merge the files")
    save("app", app_window)
    app_window.close()
    visit("app_builder", app=app)
    save("app-builder")


def main(folder: Path) -> None:
    app = QApplication([])
    QLocale.setDefault(QLocale("en_GB"))
    apply_theme("light")
    folder.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory() as root,
        Services.open(Home(Path(root).resolve())) as services,
        closing(Session(services)) as session,
    ):
        task, run = fill(services)
        window = MainWindow(session)
        window.show()
        take_pictures(services, window, task, run, folder)
        window.hide()
    app.shutdown()


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "images")
