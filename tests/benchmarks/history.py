"""How fast a large history answers, and how a run's memory grows with its steps.

python -m tests.benchmarks.history [questions | memory]
"""

import random
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.history import add_run
from tipeline.db.home import Home
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.features.insights.queries import Query
from tipeline.features.runs.requests import RunRequest
from tipeline.services import Services

RUNS, WORKFLOWS, DAYS = 20_000, 40, 89
LOOP = """
name: Loop
pipeline:
  variables: [{name: n, type: number, visibility: public}]
  actions:
    - group: flow
      name: simpleLoop
      params:
        indexValue: 0
        indexEndValue: "{= n =}"
        incrementBy: 1
        indexVariable: i
        actions:
          - {group: math, name: mod, params: {dividend: "{= i =}", divisor: 2}, destination: odd}
          - {group: string, name: template, params: {content: "item {{ i }} odd={{ odd }}"}, destination: text}
"""


def fill(services):
    """Each run has 100 steps and a row of 3 KB. One in twenty fails, and one in twenty has five failed items."""
    chance = random.Random(1)
    steps = [(f"Step {number}", chance.random(), 10) for number in range(10)]
    failures = {
        "failed": [("Step 9", None, "It is locked.")],
        "partial": [("Step 3", f"R{n}", "No.") for n in range(5)],
    }
    with services.store.writing():
        tasks = [WorkflowRecord.create(name=f"Workflow {number}", source={}) for number in range(WORKFLOWS)]
        for number in range(RUNS):
            task, [state] = chance.choice(tasks), chance.choices(("success", "failed", "partial"), (18, 1, 1))
            facts = {"task": task, "origin": task.identifier, "source": {"description": "x" * 2500}, "steps": steps}
            hours = (RUNS - number) * DAYS * 24 / RUNS
            add_run(services, task.name, state, hours_ago=hours, failures=failures.get(state, ()), **facts)


def report(name, work):
    """Processor time is given too, since a busy machine stretches the time on the clock."""
    times = []
    for _ in range(7):
        clock, processor = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - clock, time.process_time() - processor))
    clock, processor = (statistics.median(column) * 1000 for column in zip(*times, strict=True))
    print(f"{name}: {clock:.0f} ms, {processor:.0f} ms of processor time")


def questions(services):
    fill(services)
    print(f"{RUNS:,} runs, {RUNS * 100:,} steps, {services.retention.usage().database_bytes / 1e6:.0f} MB")
    services.retention.apply()
    for name, work in {
        "Failures since yesterday": lambda: services.insights.query(Query("v_failures", since="yesterday")),
        "A page of runs": services.runs.list,
        "The newest 50 steps": lambda: services.insights.query(Query("v_steps", limit=50)),
        "The digest since last night": lambda: services.insights.digest("last night"),
        "Asking whether retention is due": services.retention.apply_if_due,
        "A retention pass with nothing to remove": services.retention.apply,
    }.items():
        report(name, work)
    pages(services)


def pages(services):
    """From the visit until the page is filled and painted."""
    from PySide6.QtWidgets import QApplication, QComboBox

    from tipeline.ui.session import Session
    from tipeline.ui.theme import apply_theme
    from tipeline.ui.window import MainWindow

    app = QApplication(["benchmark", "-platform", "offscreen"])
    apply_theme("light")
    session = Session(services)
    window = MainWindow(session)
    window.show()

    def visit(page):
        session.open(page)
        while app.processEvents() or not session.idle:
            time.sleep(0.001)
        window.grab()

    report("Home", lambda: visit("home"))
    report("Insights, 30 days", lambda: visit("insights"))
    for box in window.page.findChildren(QComboBox):
        box.setCurrentText("Last 90 days")
    report("Insights, 90 days", lambda: visit("insights"))
    session.close()


def memory(services):
    workflow = services.home.files / "loop.yaml"
    workflow.write_text(LOOP)
    for steps in (10_000, 1_000_000):
        run = services.runs.start(RunRequest(file=str(workflow), inputs={"n": steps // 2})).identifier
        peak = 0
        while not services.runs.has_ended(run, 0.01):
            with suppress(psutil.NoSuchProcess):
                peak = max([peak, *(worker.memory_info().rss for worker in psutil.Process().children())])
        summary = services.runs.get(run).summary
        print(f"{summary.step_count:,} steps ({summary.status}): the worker's peak was {peak / 1e6:.1f} MB")


if __name__ == "__main__":
    for part in (questions, memory):
        if sys.argv[1:] in ([], [part.__name__]):
            with tempfile.TemporaryDirectory() as folder, Services.open(Home(Path(folder))) as services:
                part(services)
