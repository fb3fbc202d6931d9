"""The program as a whole, in a process of its own."""

import subprocess
import sys

from tipeline.db.home import Home
from tipeline.services import Services
from tipeline.ui.instance import claim_window

LAUNCH = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QPushButton
from tipeline.ui import app

def script():
{}

def advance():
    global waiting
    shown = [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()]
    if shown and waiting in " ".join(label.text() for label in shown[0].findChildren(QLabel)):
        global top
        top, waiting = shown[0], "nothing"
        waiting = next(steps, "nothing")
    QTimer.singleShot(20, advance)

def click(name):
    next(button for button in top.findChildren(QPushButton) if button.accessibleName() == name).click()

def claim(home, claim=app.claim_window):
    QTimer.singleShot(0, advance)
    return claim(home)

steps = script()
waiting, app.claim_window = next(steps), claim
sys.exit(app.main())
"""


def launch(*lines):
    """The lines are a generator's, which yields the text to wait for and then finds its window as `top`."""
    program = LAUNCH.format("\n".join(f"    {line}" for line in lines))
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def test_the_window_starts_closes_cleanly_and_remembers_its_size():
    assert launch("yield 'Welcome'", "top.resize(1000, 640)", "top.close()").returncode == 0

    assert launch("yield 'Welcome'", "print(top.height())", "top.close()").stdout == "640\n"


def test_a_second_launch_calls_the_first_window_and_ends(qtbot):
    first = claim_window(Home.default())

    with qtbot.waitSignal(first.newConnection):
        assert launch("yield 'never'").returncode == 0
    first.close()


def test_a_damaged_home_is_explained_and_left_alone():
    home = Home.default()
    home.create()
    home.database.write_bytes(b"not a database" * 100)

    assert launch("yield 'is damaged'", "click('Quit')").returncode == 1
    assert home.database.read_bytes() == b"not a database" * 100


def test_a_deleted_database_is_not_made_anew_and_comes_back_from_its_copy():
    with Services.open() as services:
        services.workflows.create({"name": "Payroll"})
        services.backups.keep_good_copy()
    for file in services.home.private.glob("tipeline.db*"):
        file.unlink()

    steps = ("yield 'is gone'", "click('Restore a backup…')", "yield 'kept aside'", "click('Restore')")
    done = launch(*steps, "yield 'with 1 workflow'", "click('Open Tipeline')", "yield 'no runs'", "top.close()")

    assert done.returncode == 0


def test_a_damaged_home_is_put_right_from_the_last_good_copy():
    with Services.open() as services:
        services.workflows.create({"name": "Payroll"})
        services.backups.keep_good_copy()
    services.home.database.write_bytes(b"not a database" * 100)

    steps = ("yield 'is damaged'", "click('Restore a backup…')", "yield 'kept aside'", "click('Restore')")
    done = launch(*steps, "yield 'with 1 workflow'", "click('Open Tipeline')", "yield 'no runs'", "top.close()")

    assert done.returncode == 0
