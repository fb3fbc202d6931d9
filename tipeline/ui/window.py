"""The main window: the side bar and the page that is open."""

from importlib import import_module
from typing import Any

from PySide6.QtGui import QCloseEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from tipeline import APP_NAME
from tipeline.ui.navigation import PAGES, SideBar
from tipeline.ui.page import BasePage
from tipeline.ui.session import Session
from tipeline.ui.theme import logo
from tipeline.ui.toast import Toast
from tipeline.ui.widgets import holding, row


class MainWindow(QMainWindow):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.setWindowTitle(APP_NAME)
        self.setWindowIcon(logo())
        self.resize(1360, 850)
        self.side_bar = SideBar(session)
        self._stack = QStackedWidget()
        self._pages: dict[str, BasePage] = {}
        self.setCentralWidget(holding(row(self.side_bar, self._stack, spacing=0)))
        self.toast = Toast(self)
        session.page_wanted.connect(self._open)
        session.toast_wanted.connect(self.toast.say)

    @property
    def page(self) -> BasePage | None:
        page = self._stack.currentWidget()
        return page if isinstance(page, BasePage) else None

    def _open(self, name: str, arguments: dict[str, Any]) -> None:
        entry = next(entry for entry in PAGES if entry.name == name)
        if self.page:
            self.page.leave()
        if name not in self._pages:
            module, _, kind = entry.place.partition(":")
            self._pages[name] = getattr(import_module(f"tipeline.ui.{module}"), kind)(self.session)
            self._stack.addWidget(self._pages[name])
        page = self._pages[name]
        self._stack.setCurrentWidget(page)
        self.side_bar.highlight(entry.under or name)
        page.setFocus()
        page.enter(**arguments)
        page.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.toast.place()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.page:
            self.page.leave()
