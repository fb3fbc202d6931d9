import gc
import logging
import threading

import pytest
from PySide6.QtCore import QEvent, QLocale

from tests.ui.driver import Driver
from tipeline.services import Services
from tipeline.ui.session import Session
from tipeline.ui.theme import apply_theme
from tipeline.ui.window import MainWindow


@pytest.fixture
def services(migrated_home):
    """As elsewhere, but no thread may outlive it."""
    before = set(threading.enumerate())
    with Services.open(migrated_home) as services:
        yield services
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
        assert not thread.is_alive(), f"The thread {thread.name} was left running"


@pytest.fixture
def session(qapp, services, caplog):
    QLocale.setDefault(QLocale("en_GB"))
    apply_theme("light")
    session = Session(services)
    yield session
    session.close()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    faults = [r for r in caplog.get_records("call") if r.name == "tipeline.ui.session" and r.levelno >= logging.ERROR]
    assert not faults, "An operation raised something other than a UserError"


@pytest.fixture
def window(session):
    """The real window, with no page open yet."""
    window = MainWindow(session)
    window.show()
    yield window
    if window.page:
        window.page.leave()
    session.close()
    window.deleteLater()


@pytest.fixture
def user(qtbot, window):
    return Driver(qtbot, window)
