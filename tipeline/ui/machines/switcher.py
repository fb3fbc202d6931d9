"""At the foot of the side bar: which machine the window works on, and whether the link to it holds."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from tipeline.services import Services
from tipeline.ui.session import Session
from tipeline.ui.text import tooltip, tr
from tipeline.ui.theme import icon
from tipeline.ui.widgets import Notice, column, menu, row
from tipeline.ui.widgets.controls import MenuItem

if TYPE_CHECKING:
    from tipeline.api.remote_services import RemoteServices

_NAME_WIDTH = 112


class _State(NamedTuple):
    name: str | None = None
    """None for this computer."""
    identity: str = ""
    problem: str = ""


class Switcher(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._state = _State()
        self._warning = Notice("warn")
        self._button = QPushButton()
        self._button.setProperty("kind", "link")
        self._button.setIconSize(QSize(17, 17))
        self._button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._button.setCursor(Qt.CursorShape.PointingHandCursor)
        self._button.clicked.connect(lambda: session.load(self, _names, self._offer, key="names"))
        chevron = QLabel()
        chevron.setPixmap(icon("chevron-down", "muted").pixmap(QSize(16, 16), self.devicePixelRatioF()))
        self._button.setLayout(row(None, chevron, margins=(0, 0, 8, 0)))
        self.setLayout(column(self._warning, self._button, spacing=6))
        session.changed.connect(self._notice)
        self._show(self._state)
        session.load(self, _state, self._show)

    def _notice(self, topics: frozenset[str]) -> None:
        if "link" in topics:
            self._session.load(self, _state, self._show)

    def _show(self, state: _State) -> None:
        self._state, name = state, state.name or tr("This computer")
        shown = self._button.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _NAME_WIDTH)
        self._button.setText(f"  {shown.replace('&', '&&')}")
        self._button.setAccessibleName(name)
        self._button.setToolTip(tooltip(state.identity))
        picture = "lan-disconnect" if state.problem else "server-network" if state.name else "laptop"
        self._button.setIcon(icon(picture, "warn" if state.problem else "accent" if state.name else "soft_text"))
        self._warning.say(state.problem and tr("Not connected. Trying again; drafts are kept."))
        self._warning.setToolTip(tooltip(state.problem))

    def _offer(self, names: list[str]) -> None:
        def item(name: str | None) -> MenuItem:
            if name == self._state.name:
                return name or tr("This computer"), "check", lambda: None
            picture = "server-network" if name else "laptop"
            return name or tr("This computer"), picture, partial(switch, self._session, name)

        manage = (tr("Machines…"), "cog-outline", lambda: self._session.open("machines"))
        choices = menu(self, *map(item, [None, *names]), None, manage)
        choices.popup(self._button.mapToGlobal(QPoint(0, -choices.sizeHint().height() - 4)))


def switch(session: Session, name: str | None) -> None:
    """Switches the window to another machine, or to this computer for None. If connecting fails, nothing changes."""

    def reach(services: Services) -> Services:
        from tipeline.api.remote_services import RemoteServices

        return RemoteServices(services.here, name).as_services() if name else services.here

    session.call(session, reach, session.switch_wanted.emit)


def _names(services: Services) -> list[str]:
    return [connection.name for connection in services.connections.list() if not connection.reports]


def _state(services: Services) -> _State:
    if services.here is services:
        return _State()
    remote = cast("RemoteServices", services)
    hello = remote.link.hello
    return _State(remote.name, tr("As {}, with the role {}").format(hello.user, hello.role), remote.link.problem)
