"""The window's memory, how long it takes to start and to show a very long run, and its longest stalls.

    python -m tests.benchmarks.window [STEPS]

A stall is the time between two ticks of a 5 ms timer on the GUI thread. Beside each longest stall stands the most
processor time that the thread itself used between two ticks: on a busy computer, only that one says much.
"""

import gc
import os
import random
import statistics
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"

import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication, QCheckBox

from tipeline.db.home import Home
from tipeline.features.run_status import ACTIVE
from tipeline.features.runs.requests import RunRequest
from tipeline.services import Services
from tipeline.ui.session import SWITCH_SECONDS, Session
from tipeline.ui.theme import apply_theme
from tipeline.ui.widgets import Tabs
from tipeline.ui.window import MainWindow

LOOP = """
name: Long loop
pipeline:
  actions:
    - group: flow
      name: simpleLoop
      onError: nextItem
      params:
        indexValue: 0
        indexEndValue: PASSES
        incrementBy: 1
        indexVariable: i
        itemLabel: "item {{ i }}"
        actions:
          - {group: math, name: mod, params: {dividend: "{= i =}", divisor: 100}, destination: rest}
          - {group: string, name: template, params: {content: "item {{ i }} rest={{ rest }}"}, destination: text}
          - {group: flow, name: fail, when: rest == 99, params: {message: One in a hundred fails.}}
"""
START = """
import time
from PySide6.QtCore import QTimer
from tipeline.ui import app
from tipeline.ui.home.page import HomePage

def shown(page, content, show=HomePage._show):
    show(page, content)
    page.repaint()
    print(time.process_time(), flush=True)
    QTimer.singleShot(4000, page.window().quit)

HomePage._show = shown
app.main()
"""


def pause(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


@contextmanager
def stalls(title):
    ticks = [(time.perf_counter(), time.thread_time())]
    timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append((time.perf_counter(), time.thread_time())))
    timer.start()
    yield
    timer.stop()
    wall, own = (max(after[kind] - before[kind] for before, after in pairwise(ticks)) for kind in (0, 1))
    print(f"{title}: longest stall {wall * 1000:.0f} ms (own work {own * 1000:.0f} ms)")


def browse(window, chance):
    """Every tab, folded and not, at random places."""
    tabs = window.page.findChild(Tabs)
    fold = next(box for box in tabs.findChildren(QCheckBox) if box.text().startswith("Fold"))
    for place in (0, 1, 4, 2, 3, 0):
        tabs.bar.setCurrentIndex(place)
        table = tabs.current()
        for _ in range(4):
            pause(120)
            table.selectRow(chance.randrange(max(table.model().rowCount(), 1)))
        if place == 0:
            fold.toggle()


def start_up(home):
    launches = []
    for _ in range(5):
        began = time.perf_counter()
        environment = os.environ | {"TIPELINE_HOME": str(home)}
        with subprocess.Popen([sys.executable, "-c", START], stdout=subprocess.PIPE, env=environment) as process:
            used = float(process.stdout.readline())
            wall = time.perf_counter() - began
            time.sleep(3)  # The scheduler and the spare worker start after the first page.
            window = psutil.Process(process.pid)
            others = sum(child.memory_info().rss for child in window.children(recursive=True))
            launches.append((wall, used, window.memory_info().rss / 1e6, others / 1e6))
            process.stdout.read()
    wall, used, own, others = map(statistics.median, zip(*launches, strict=True))
    print(f"From launch to a filled Home: {wall:.2f} s (processor {used:.2f} s), median of 5")
    print(f"Resident three seconds later: {own:.0f} MB, and {others:.0f} MB in the spare worker")


def main(steps):
    app, chance = QApplication([]), random.Random(1)
    sys.setswitchinterval(SWITCH_SECONDS)
    apply_theme("light")
    with TemporaryDirectory() as root:
        with Services.open(Home(Path(root))) as services, closing(Session(services)) as session:
            task = services.workflows.create(
                services.workflows.from_yaml(LOOP.replace("PASSES", str(steps // 3)))
            ).identifier
            window = MainWindow(session)
            window.show()
            session.open("runs")
            gc.freeze()
            run = services.runs.start(RunRequest(task=task)).identifier
            session.open("run", run=run)
            pause(300)
            ended = []
            with stalls("While it records at full speed"):
                while not any(ended):
                    browse(window, chance)
                    session.call(window, lambda services: services.runs.summary(run).status not in ACTIVE, ended.append)
            summary = services.runs.wait(run).summary
            print(f"{summary.step_count:,} steps and {summary.failure_count:,} failures were recorded")
            session.open("runs")
            while not session.idle:
                pause(50)
            with stalls("While it is opened and browsed"):
                began = time.perf_counter()
                session.open("run", run=run)
                while not window.page.findChild(Tabs).current().model().rowCount():
                    pause(2)
                print(f"Its first steps are shown after {(time.perf_counter() - began) * 1000:.0f} ms")
                for _ in range(3):
                    browse(window, chance)
            window.hide()
        start_up(root)
    app.shutdown()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300_000)
