"""What all pages share: a header, a body, and refreshing on change notices."""

from collections.abc import Callable
from typing import Any, ClassVar

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from tipeline.ui.session import Session
from tipeline.ui.widgets import Button, Label, Tabs, column, row

MARGINS = (22, 18, 22, 18)

_PAUSE_MS = 300


class Throttle(QTimer):
    """Acts on a request at once, and merges the requests that follow closely into one later action.

    A run at full speed sends ten notices a second.
    """

    def __init__(self, parent: QObject, act: Callable[[], object]) -> None:
        super().__init__(parent, singleShot=True, interval=_PAUSE_MS)
        self._act = act
        self._wanted = False
        self.timeout.connect(lambda: self.request() if self._wanted else None)

    def request(self) -> None:
        self._wanted = self.isActive()
        if not self._wanted:
            self.start()
            self._act()


class Header(QFrame):
    """From the left: the way back, the title, `notes` about it; and `buttons` on the right."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.setObjectName("header")
        self.setFixedHeight(60)
        self.title = Label(title, "title", elide=True)
        self.notes = row()
        self.buttons = row()
        self._row = row(self.title, self.notes, None, self.buttons, margins=(22, 0, 22, 0))
        self.setLayout(self._row)

    def lead_back(self, text: str, go: Callable[[], object]) -> None:
        crumb = Button(f"{text} ›", kind="text", on_click=go)
        crumb.setAccessibleName(text)
        self._row.insertWidget(0, crumb)

    def add(self, *widgets: QWidget) -> None:
        for widget in widgets:
            self.buttons.addWidget(widget)


class BasePage(QFrame):
    """A page of the window, created on its first visit and then kept. Each visit calls `enter`, then `refresh`."""

    topics: ClassVar[set[str]] = set()
    """While the page is shown, a change notice for one of these topics calls `refresh`."""

    def __init__(self, session: Session, title: str) -> None:
        super().__init__()
        self.session = session
        self.setObjectName("page")
        self.header = Header(title)
        self.body = column(spacing=16, margins=MARGINS)
        layout = column(self.header, spacing=0)
        layout.addLayout(self.body, 1)
        self.setLayout(layout)
        self._refreshing = Throttle(self, self.refresh_if_shown)
        session.changed.connect(self._notice)

    def add_tabs(self) -> Tabs:
        """Adds tabs that fill the page and join its header. Each tab holds its own cards, within `MARGINS`."""
        tabs = Tabs(page=True)
        self.header.setProperty("joined", True)
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.addWidget(tabs)
        return tabs

    def enter(self, *arguments: Any, **named: Any) -> None:
        """Called on each visit, with the arguments that were given to `Session.open`."""

    def refresh(self) -> None:
        """Load what the page shows."""

    def slow_down(self, milliseconds: int) -> None:
        """Wait this much longer between the refreshes that notices ask for."""
        self._refreshing.setInterval(_PAUSE_MS + milliseconds)

    def refresh_if_shown(self) -> None:
        if self.isVisible():
            self.refresh()

    def leave(self) -> None:
        """Called before another visit and before the window closes. Operations asked for here are still carried out."""

    def _notice(self, topics: frozenset[str]) -> None:
        if topics & self.topics and self.isVisible():
            self._refreshing.request()
