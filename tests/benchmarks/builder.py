"""How quickly the builder opens, scrolls and takes typing with 1,000 steps.

    python -m tests.benchmarks.builder

Beside each time stands the processor time of all threads. On a busy computer, only that one says much.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QListView, QTextEdit

from tipeline.db.home import Home
from tipeline.services import Services
from tipeline.ui.session import SWITCH_SECONDS, Session
from tipeline.ui.theme import apply_theme
from tipeline.ui.window import MainWindow

STEPS = 1000
ROUNDS = 7


def workflow():
    def step(group, name, **params):
        return {"group": group, "name": name, "params": params}

    def loop(number):
        test = {"firstOperand": "{= row.Amount =}", "compareAs": "number", "operator": "gt", "secondOperand": number}
        writes = [
            step("file", "write", src=f"{number}/{{{{ row.Name }}}}-{n}.txt", data="Dear {{ row.Name }}")
            for n in range(8)
        ]
        branch = step("flow", "ifConditional", **test, actions=writes)
        return step("flow", "forEachLoop", iterable="{= rows =}", currentItem="row", actions=[branch])

    variables = [{"name": "rows", "type": "array"}]
    return {"name": "Long", "pipeline": {"variables": variables, "actions": [loop(n) for n in range(STEPS // 10)]}}


def spin(seconds=0.0, until=lambda: True):
    """As the application does: the event loop sleeps, and leaves the interpreter to other threads."""
    loop, timer, end = QEventLoop(), QTimer(interval=1), time.perf_counter() + seconds
    timer.timeout.connect(lambda: time.perf_counter() >= end and until() and loop.quit())
    timer.start()
    loop.exec()


def timed(work):
    start, used = time.perf_counter(), time.process_time()
    work()
    return (time.perf_counter() - start) * 1000, (time.process_time() - used) * 1000


def report(what, times):
    waited, used = (
        f"median {statistics.median(kind):4.0f}, worst {max(kind):4.0f}" for kind in zip(*times, strict=True)
    )
    print(f"{what:<40} {waited} ms   (processor: {used})")


def measure(services, window):
    session = window.session

    def open_(task):
        session.open("builder", task=task, step=None)
        page = window.page
        spin(
            until=lambda: (
                window.page is not page or (page.editor_state.task and page.editor_state.task.identifier == task)
            )
        )
        assert window.page is page
        window.repaint()

    def rest():
        spin(0.6, lambda: session.idle)

    tasks = [services.workflows.create(workflow()).identifier for _ in range(2)]
    report("The first visit, which makes the page", [timed(lambda: open_(services.workflows.create().identifier))])
    times = []
    for number in range(ROUNDS):
        rest()
        times.append(timed(lambda number=number: open_(tasks[number % 2])))
    report(f"Open {STEPS:,} steps, until painted", times)
    rest()

    steps = window.findChild(QListView, "steps")
    bar = steps.verticalScrollBar()
    places = range(0, bar.maximum(), bar.maximum() // 20)
    report("Scroll to another screenful", [timed(lambda at=at: (bar.setValue(at), steps.repaint())) for at in places])
    rows = range(502, 510)
    report(
        "Select a step, with its form",
        [timed(lambda row=row: (steps.setCurrentIndex(steps.model().index(row)), window.repaint())) for row in rows],
    )

    spin(0.05)
    field, times = next(edit for edit in window.findChildren(QTextEdit) if edit.accessibleName() == "Text"), []
    for letter in " 0123456789" * 3:
        times.append(timed(lambda letter=letter: (QTest.keyClicks(field, letter), QApplication.processEvents())))
        spin(0.4 if letter == " " else 0.1)
    report("A key, while drafts and checks go on", times)
    rest()


def main():
    sys.setswitchinterval(SWITCH_SECONDS)
    app = QApplication([])
    apply_theme("light")
    with tempfile.TemporaryDirectory() as folder, Services.open(Home(Path(folder))) as services:
        session = Session(services)
        window = MainWindow(session)
        window.show()
        measure(services, window)
        session.close()
    app.quit()


if __name__ == "__main__":
    main()
