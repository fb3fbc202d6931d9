"""Starts the window."""

import gc
import sys
from contextlib import ExitStack, closing, nullcontext
from enum import IntEnum

from PySide6.QtCore import QByteArray, QEvent, QTimer
from PySide6.QtNetwork import QLocalServer
from PySide6.QtWidgets import QApplication

from tipeline import APP_NAME
from tipeline.db.home import Home
from tipeline.db.vault import NoKey, Vault
from tipeline.services import Services
from tipeline.ui.instance import claim_window
from tipeline.ui.session import SWITCH_SECONDS, Session
from tipeline.ui.text import tr
from tipeline.ui.theme import application, apply_theme, logo
from tipeline.ui.tray import Tray
from tipeline.ui.widgets import Dialog
from tipeline.ui.window import MainWindow
from tipeline.workflow.problems import UserError

_HEAD_START_MS = 600
"""Time for the first page to load, before the scheduler and a spare run process compete with it."""


class Next(IntEnum):
    QUIT = 0
    OPEN = 1
    RESTORE = 2
    RESTORE_KEY = 3
    RESET_KEY = 4


def main() -> int:
    app = QApplication(sys.argv[:1])
    app.setApplicationName(APP_NAME)
    app.setDesktopFileName("tipeline")
    app.setQuitOnLastWindowClosed(False)
    app.setWindowIcon(logo())
    home = Home.default()
    if (launches := claim_window(home)) is None:
        return 0
    sys.setswitchinterval(SWITCH_SECONDS)
    step, opened = Next.OPEN, False
    with closing(launches):
        while step != Next.QUIT:
            if step != Next.OPEN:
                _repair(step, home).exec()
            try:
                services = open_home(home)
            except UserError as refusal:
                apply_theme("system")
                step, opened = Next(cannot_open(refusal).exec()), False
            else:
                with services:
                    step, opened = _work(services, launches), True
    return 0 if opened else 1


def open_home(home: Home) -> Services:
    """Opens the home, and checks that its key is usable: without the key, nothing in the window would work."""
    with ExitStack() as opening:
        services = opening.enter_context(Services.open(home))
        Vault.found_in(home)
        opening.pop_all()
    return services


def cannot_open(refusal: UserError) -> Dialog:
    """Returns the dialog that says why the home cannot be opened. The dialog's result is a `Next`."""
    why = tr("The key that protects your passwords and the list of what is done cannot be used. ")
    text = why * isinstance(refusal, NoKey) + tr("Nothing has been changed or deleted.")
    dialog = Dialog(None, tr("{} cannot open its data").format(APP_NAME), text, 560)
    dialog.cancel.set_text(tr("Quit"))
    if isinstance(refusal, NoKey):
        dialog.error.say(f"{refusal.cause} {refusal.fix}")
        dialog.add_button(tr("Start afresh…"), lambda: dialog.done(Next.RESET_KEY), "plain")
        dialog.add_button(tr("Take the key from a backup…"), lambda: dialog.done(Next.RESTORE_KEY), "plain")
    else:
        dialog.error.say(str(refusal))
        dialog.add_button(tr("Restore a backup…"), lambda: dialog.done(Next.RESTORE), "plain")
    dialog.add_button(tr("Try again"), lambda: dialog.done(Next.OPEN))
    return dialog


def _repair(step: Next, home: Home) -> Dialog:
    from tipeline.ui.settings.backups import RestoreDialog
    from tipeline.ui.settings.keys import ResetKeyDialog, RestoreKeyDialog

    return {Next.RESTORE: RestoreDialog, Next.RESTORE_KEY: RestoreKeyDialog, Next.RESET_KEY: ResetKeyDialog}[step](home)


def _start_background(services: Services) -> None:
    services.here.processes.keep_spare()
    services.here.background.start()
    gc.freeze()  # Each full collection would otherwise walk all that was imported, and hold up the window.


def _work(here: Services, launches: QLocalServer) -> Next:
    """Shows a new window for each machine that the user switches to. Local runs and schedules go on meanwhile."""
    step: Services | Next = here
    while not isinstance(step, Next):
        with nullcontext(here) if step is here else step as services:
            step = _show(services, launches)
    return step


def _show(services: Services, launches: QLocalServer) -> Services | Next:
    app = application()
    apply_theme(services.settings.get("theme"))
    with closing(Session(services)) as session:
        window = MainWindow(session)
        window.restoreGeometry(QByteArray.fromBase64(services.settings.get("windowGeometry").encode()))
        window.ended.connect(lambda to_restore: app.exit(Next.RESTORE if to_restore else Next.QUIT))
        launches.newConnection.connect(window.present)
        session.open("home")
        window.show()
        Tray(window)
        QTimer.singleShot(_HEAD_START_MS, window, lambda: session.call(window, _start_background))
        ending = Next(app.exec())
    window.deleteLater()
    app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return window.successor or ending
