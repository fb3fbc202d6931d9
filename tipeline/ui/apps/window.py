"""An app in its own window, which shows nothing of the workflows behind the app."""

import sys
from contextlib import closing
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QCloseEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame, QScrollArea, QStackedWidget, QTabBar, QWidget

from tipeline.app_document.checks import starting_state
from tipeline.app_document.document import read_app
from tipeline.features.apps.schemas import AppDetails
from tipeline.services import Services
from tipeline.ui import theme
from tipeline.ui.apps.page_state import OpenApp
from tipeline.ui.apps.page_view import PageView
from tipeline.ui.page import Header
from tipeline.ui.session import SWITCH_SECONDS, Session
from tipeline.ui.text import tr
from tipeline.ui.toast import Toast
from tipeline.ui.widgets import Label, column, confirm
from tipeline.workflow.templates import Reference

_TONES: dict[str, theme.Tone] = {"error": "bad", "warning": "warn", "info": "accent"}


class AppWindow(QFrame):
    def __init__(self, session: Session, details: AppDetails, parent: QWidget | None = None) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.session, self.details = session, details
        self._document = read_app(details.document)
        self._app = OpenApp(session, details.identifier, starting_state(self._document), details.checked.workflows)
        self.sheets: dict[str, PageView] = {}
        self._shown: tuple[str, dict[str, Any]] | None = None
        self._may_close = False
        self._areas: dict[str, QScrollArea] = {}
        self.setObjectName("page")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(details.name)
        self.setMinimumSize(720, 480)
        self.resize(1100, 740)
        header = Header(details.name)
        self._tabs = QTabBar(expanding=False, drawBase=False)
        for page in self._document.pages:
            place = self._tabs.addTab(page.title.replace("&", "&&"))
            if theme.has_icon(page.icon):
                self._tabs.setTabIcon(place, theme.icon(page.icon, "muted"))
        self._tabs.currentChanged.connect(lambda place: self.go(self._document.pages[place].id, {}))
        header.notes.addWidget(Label(details.description.strip().partition("\n")[0], "muted", elide=True))
        header.buttons.addWidget(self._tabs, 0, Qt.AlignmentFlag.AlignBottom)
        self._tabs.setHidden(len(self._document.pages) == 1)
        self._stack = QStackedWidget()
        self.setLayout(column(header, self._stack, spacing=0))
        self.toast = Toast(self)
        session.toast_wanted.connect(self._overhear)
        self.go(self._document.pages[0].id, {})

    @property
    def has_work_left(self) -> bool:
        return any(sheet.run.events.has_work_left for sheet in self.sheets.values())

    def go(self, identifier: str, params: dict[str, Any]) -> None:
        """Shows a page. The previous page keeps what was typed, and goes on following its runs."""
        if (page := self._document.page(identifier)) is None:
            self._say(tr("This app has no page “{}”.").format(identifier), "error")
            return
        # Otherwise a run that ends by opening this page would restart itself for ever.
        if self._shown == (identifier, params):
            return
        self._shown = (identifier, params)
        if page.id not in self.sheets:
            sheet = self.sheets[page.id] = PageView(self._app, page)
            sheet.run.said.connect(self._say)
            sheet.run.navigated.connect(self.go)
            sheet.run.remembered.connect(partial(self._share, sheet))
            self._areas[page.id] = scrolled(sheet)
            self._stack.addWidget(self._areas[page.id])
            sheet.set_page(page)
        with QSignalBlocker(self._tabs):
            self._tabs.setCurrentIndex(self._document.pages.index(page))
        self._stack.setCurrentWidget(self._areas[page.id])
        self.sheets[page.id].visit(params)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.toast.place()

    def closeEvent(self, event: QCloseEvent) -> None:
        def close() -> None:
            self._may_close = True
            self.close()

        if not self._may_close and self.has_work_left:
            event.ignore()
            text = tr("A run is not finished. It goes on, but the workflows that are to follow it will not be started.")
            confirm(self, tr("Close the app now?"), text, tr("Close it"), close)

    def _share(self, origin: PageView, path: Reference) -> None:
        """Tells the visible page that a hidden page has changed the state. Other pages catch up when opened."""
        if self._shown and (shown := self.sheets[self._shown[0]]) is not origin:
            shown.run.announce(path)

    def _say(self, text: str, variant: str) -> None:
        self.toast.say(text, tone_of(variant), None)

    def _overhear(self, text: str, tone: theme.Tone) -> None:
        if self.isActiveWindow():
            self.toast.say(text, tone, None)


def tone_of(variant: str) -> theme.Tone:
    """Returns the colour tone for the variant of an app's message."""
    return _TONES.get(variant, "good")


def scrolled(sheet: PageView) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setWidget(sheet)
    sheet.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area


def open_app(session: Session, parent: QWidget, app: str) -> None:
    """Opens an app in a new window, or raises a window that already shows the same version."""

    def show(details: AppDetails) -> None:
        same = (window for window in parent.window().findChildren(AppWindow) if window.isVisible())
        window = next((w for w in same if (w.details.identifier, w.details.document) == (app, details.document)), None)
        window = window or AppWindow(session, details, parent.window())
        window.show()
        window.raise_()
        window.activateWindow()

    session.call(parent, lambda services: services.apps.get(app), show, in_order=True)


def run_alone(services: Services, details: AppDetails) -> None:
    """Shows an app without the main window. Returns once the app is closed and its runs have ended."""
    application = QApplication.instance() or QApplication(sys.argv[:1])
    sys.setswitchinterval(SWITCH_SECONDS)
    theme.apply_theme(services.settings.get("theme"))
    with closing(Session(services)) as session:
        window = AppWindow(session, details)
        window.setWindowIcon(theme.logo())
        window.show()
        session.call(window, lambda services: services.processes.keep_spare())
        application.exec()
    for run in services.processes.active():
        services.runs.wait(run)
