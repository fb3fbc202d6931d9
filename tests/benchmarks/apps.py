"""How long the window waits while a table of 100,000 rows arrives, sorts, searches and scrolls.
Times are the processor time of all threads, so that other work on the machine counts less.

QT_QPA_PLATFORM=offscreen python -m tests.benchmarks.apps
"""

import random
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtWidgets import QApplication, QLineEdit

from tipeline.app_document.document import empty_app
from tipeline.db.home import Home
from tipeline.services import Services
from tipeline.ui.apps.window import AppWindow
from tipeline.ui.session import SWITCH_SECONDS, Session
from tipeline.ui.theme import apply_theme

ROWS = 100_000


def measure(name, session, *steps):
    start = last = time.process_time()
    longest, waiting = 0, list(steps)
    while waiting or not session.idle:
        if waiting:
            waiting.pop(0)()
        QApplication.processEvents()
        time.sleep(0.004)
        longest, last = max(longest, time.process_time() - last), time.process_time()
    print(f"{name:16} done in {1000 * (last - start):5.0f} ms, longest pause {1000 * longest:4.0f} ms")


def main():
    _application = QApplication([])
    sys.setswitchinterval(SWITCH_SECONDS)
    apply_theme("light")
    dice, document = random.Random(1), empty_app("Long") | {"state": {"rows": []}}
    rows = [
        {"No": n, "Customer": f"Customer {dice.randrange(ROWS)}", "Amount": dice.randrange(ROWS) / 100}
        for n in range(ROWS)
    ]
    props = {"data": "{{ state.rows }}", "searchable": True}
    document["pages"][0]["components"] = [{"id": "t", "type": "table", "layout": {"h": 60}, "props": props}]
    with (
        TemporaryDirectory() as home,
        Services.open(Home(Path(home))) as services,
        closing(Session(services)) as session,
    ):
        (window := AppWindow(session, services.apps.create(document))).show()
        sheet = window.sheets["main"]
        table, search = sheet.views["t"].table, sheet.views["t"].findChild(QLineEdit)
        header, bar = table.horizontalHeader(), table.verticalScrollBar()
        measure("open", session, lambda: None)
        measure("arrive", session, lambda: sheet.run.put(("state", "rows"), rows))
        measure("sort by text", session, lambda: header.sectionClicked.emit(1))
        measure("sort by number", session, lambda: header.sectionClicked.emit(2))
        measure("50 jumps", session, *(lambda n=n: bar.setValue(bar.maximum() * n // 50) for n in range(50)))
        measure("search", session, lambda: (search.setText("customer 77"), search.searched.emit("")))


if __name__ == "__main__":
    main()
