"""The main window: the side bar and the page that is open."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from tipeline import APP_NAME
from tipeline.services import Services
from tipeline.ui.navigation import PAGES, SideBar
from tipeline.ui.page import BasePage, Throttle
from tipeline.ui.session import Session
from tipeline.ui.text import counted, tr
from tipeline.ui.theme import application, apply_theme, logo
from tipeline.ui.toast import Toast
from tipeline.ui.widgets import confirm, holding, row

_WORKFLOW_FILES = (".yaml", ".yml", ".json", ".zip")
_ROOM_FOR_SIDE_BAR = 1140
"""From this width on, the whole side bar leaves a page the room that it has in the smallest window."""


class MainWindow(QMainWindow):
    ended = Signal(bool)
    """The user is done with the window. True if that is in order to restore a backup."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.stays_in_tray: Callable[[], bool] = lambda: False
        """While this returns True, closing the window only hides it."""
        self.successor: Services | None = None
        """The services of the machine to switch to. Set when the window has ended for that switch."""
        self.setWindowTitle(APP_NAME)
        self.setWindowIcon(logo())
        self.setAcceptDrops(True)
        self.setMinimumSize(1000, 620)
        self.resize(1360, 850)
        self.side_bar = SideBar(session)
        self._stack = QStackedWidget()
        self._pages: dict[str, BasePage] = {}
        self.setCentralWidget(holding(row(self.side_bar, self._stack, spacing=0)))
        self.toast = Toast(self)
        self._recount = Throttle(self, self._count_needs)
        session.page_wanted.connect(self._open)
        session.toast_wanted.connect(self.toast.say)
        session.search_wanted.connect(self._search)
        session.restore_wanted.connect(lambda: self.quit(to_restore=True))
        session.switch_wanted.connect(self._switch)
        session.changed.connect(self._notice)
        application().styleHints().colorSchemeChanged.connect(self._follow_theme)
        QShortcut(QKeySequence("Ctrl+K"), self, self._search)
        QShortcut(QKeySequence("Ctrl+Q"), self, self.quit)

    @property
    def page(self) -> BasePage | None:
        page = self._stack.currentWidget()
        return page if isinstance(page, BasePage) else None

    def present(self) -> None:
        was_hidden = self.isHidden()
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        if was_hidden and self.page:
            self.page.refresh()

    def quit(self, *, to_restore: bool = False) -> None:
        """Quits, but asks first if that would interrupt runs or an app, or leave nothing to fire the schedules."""

        def look(services: Services) -> tuple[list[str], bool]:
            return (
                services.here.processes.active(),
                not to_restore and services.here.background.status().schedules_would_stop,
            )

        def decide(active: list[str], schedules_would_stop: bool) -> None:
            from tipeline.ui.apps.window import AppWindow

            if active:
                title = counted(len(active), tr("{} run is under way"), tr("{} runs are under way"))
                text = tr("Closing interrupts them. You can resume each from Home, and finished steps won’t run again.")
            elif any(app.has_work_left for app in self.findChildren(AppWindow)):
                title = tr("An app is waiting for a run")
                text = tr("If you close now, the workflows that are to follow that run will not be started.")
            elif schedules_would_stop:
                title = tr("Your schedules will stop")
                text = tr("They run only while this window is open, unless you turn on “Start at login” in Settings.")
            else:
                self._end(to_restore)
                return
            self.present()
            confirm(self, title, text, tr("Close anyway"), partial(self._end, to_restore))

        self.session.call(self, look, lambda found: decide(*found), lambda _: self._end(to_restore))

    def closeEvent(self, event: QCloseEvent) -> None:
        if application().isSavingSession():
            self._end(False)
        elif self.stays_in_tray():
            self._remember()
        else:
            event.ignore()
            self.quit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.side_bar.set_narrow(self.width() < _ROOM_FOR_SIDE_BAR)
        self.toast.place()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _workflow_files(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        from tipeline.ui.workflows.commands import WorkflowCommands

        self.session.open("workflows")
        WorkflowCommands(self.session, self).import_files(_workflow_files(event.mimeData()))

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
        self._recount.request()

    def _switch(self, services: Services) -> None:
        self.successor = services
        self._end(False)

    def _search(self) -> None:
        from tipeline.ui.command_palette import CommandPalette

        CommandPalette(self.session, self).open()

    def _notice(self, topics: frozenset[str]) -> None:
        if topics & {"runs", "alerts"}:
            self._recount.request()
        if "settings" in topics:
            self._follow_theme()

    def _count_needs(self) -> None:
        self.session.load(
            self.side_bar, lambda services: services.overview.count_needs(), self.side_bar.links["home"].set_count
        )

    def _follow_theme(self) -> None:
        self.session.load(self, lambda services: services.settings.get("theme"), apply_theme)

    def _remember(self) -> None:
        geometry = self.saveGeometry().toBase64().toStdString()
        self.session.call(self, lambda services: services.settings.set("windowGeometry", geometry), in_order=True)
        self.session.call(self, lambda services: services.overview.leave(), in_order=True)

    def _end(self, to_restore: bool) -> None:
        if self.page:
            self.page.leave()
        if self.isVisible():
            self._remember()
        self.hide()
        self.ended.emit(to_restore)


def _workflow_files(dropped: QMimeData) -> list[str]:
    return [path for url in dropped.urls() if (path := url.toLocalFile()).lower().endswith(_WORKFLOW_FILES)]
