"""Starts the window."""

import sys
from contextlib import closing

from PySide6.QtWidgets import QApplication

from tipeline import APP_NAME
from tipeline.core import Core
from tipeline.ui.session import Session
from tipeline.ui.theme import apply_theme
from tipeline.ui.window import MainWindow


def main() -> int:
    app = QApplication(sys.argv[:1])
    app.setApplicationName(APP_NAME)
    apply_theme("system")
    with Core() as core, closing(Session(core)) as session:
        window = MainWindow(session)
        window.show()
        return app.exec()
