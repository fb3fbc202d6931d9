"""Buttons, menus, tabs and the search box."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeAlias

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QMenu, QPushButton, QStackedWidget, QTabBar, QWidget

from tipeline.ui import theme
from tipeline.ui.widgets.layouts import column, holding, restyle, row

Kind: TypeAlias = Literal["plain", "primary", "danger", "quiet", "text"]
MenuItem: TypeAlias = tuple[str, str, Callable[[], object]] | None
"""Text, icon and what it does; None is a dividing line."""

_ICON_TOKENS = {"plain": "text", "primary": "on_solid", "danger": "on_solid", "quiet": "muted", "text": "muted"}


class Button(QPushButton):
    """A button. With `icon_only`, the text becomes the tool tip and the accessible name."""

    def __init__(
        self,
        text: str,
        icon: str = "",
        kind: Kind = "plain",
        on_click: Callable[[], object] | None = None,
        *,
        icon_only: bool = False,
    ) -> None:
        super().__init__()
        self._icon = icon
        self._icon_only = icon_only
        self.setProperty("square", icon_only)
        self.setIconSize(QSize(16, 16))
        self.setAutoDefault(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.set_text(text)
        self.set_kind(kind)
        if on_click:
            self.clicked.connect(lambda: on_click())

    def set_text(self, text: str) -> None:
        self.setAccessibleName(text)
        if self._icon_only:
            self.setToolTip(text)
        self.setText("" if self._icon_only else (" " if self._icon else "") + text.replace("&", "&&"))

    def set_icon_only(self, icon_only: bool) -> None:
        self._icon_only = icon_only
        restyle(self, square=icon_only)
        self.set_text(self.accessibleName())

    def set_kind(self, kind: Kind) -> None:
        restyle(self, kind=kind)
        if self._icon:
            self.setIcon(theme.icon(self._icon, _ICON_TOKENS[kind]))


def menu(parent: QWidget, *items: MenuItem) -> QMenu:
    """Returns a menu that deletes itself when closed, for use as in `menu(...).popup(point)`."""
    made = QMenu(parent)
    made.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for item in items:
        if item is None:
            made.addSeparator()
        else:
            text, icon, do = item
            action = made.addAction(text.replace("&", "&&"))
            action.triggered.connect(lambda _=False, do=do: do())
            if icon:
                action.setIcon(theme.icon(icon, "muted"))
    return made


class DropDown(QComboBox):
    """A drop-down list. With `flat` it has no border, for use in the corner of `Tabs`."""

    def __init__(self, name: str, *, flat: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setProperty("flat", flat)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMaximumWidth(260)

    def offer(self, choices: Iterable[tuple[str, Any]]) -> bool:
        """Sets the (text, value) choices, keeping the selection if possible. Returns whether the choices changed."""
        choices = list(choices)
        if choices == [(self.itemText(place), self.itemData(place)) for place in range(self.count())]:
            return False
        chosen = self.currentData()
        with QSignalBlocker(self):
            self.clear()
            for text, value in choices:
                self.addItem(text, value)
            self.setCurrentIndex(max(self.findData(chosen), 0))
        return True

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling a page must not change a choice on the way.


class SearchBox(QLineEdit):
    searched = Signal(str)
    """Emitted with the text once typing pauses."""

    def __init__(self, prompt: str) -> None:
        super().__init__()
        self.setPlaceholderText(prompt)
        self.setAccessibleName(prompt)
        self.setProperty("search", True)
        self.addAction(theme.icon("magnify", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self._pause = QTimer(self, singleShot=True, interval=120)
        self._pause.timeout.connect(lambda: self.searched.emit(self.text().strip()))
        self.textChanged.connect(lambda: self._pause.start())


class Tabs(QWidget):
    """Underlined tabs, with room in `corner` to their right. With `page`, the tabs join the page's header."""

    changed = Signal(int)

    def __init__(self, *, page: bool = False) -> None:
        super().__init__()
        self.bar = QTabBar(expanding=False, drawBase=False, usesScrollButtons=False)
        self.stack = QStackedWidget()
        self.corner = row()
        strip = holding(row(self.bar, None, self.corner, margins=(12, 0, 22, 0) if page else (6, 0, 16, 0)), "tabs")
        strip.setProperty("page", page)
        self.setLayout(column(strip, self.stack, spacing=0))
        self.bar.currentChanged.connect(self.stack.setCurrentIndex)
        self.bar.currentChanged.connect(self.changed)

    def add(self, title: str, widget: QWidget) -> None:
        self.stack.addWidget(widget)
        self.bar.addTab(title)

    def current(self) -> QWidget:
        return self.stack.currentWidget() or self.stack

    def select(self, widget: QWidget) -> None:
        self.bar.setCurrentIndex(self.stack.indexOf(widget))

    def rename(self, widget: QWidget, title: str) -> None:
        self.bar.setTabText(self.stack.indexOf(widget), title)


class Disclosure(QWidget):
    """“More options” and the like: a line that unfolds its content."""

    def __init__(self, title: str, content: QWidget) -> None:
        super().__init__()
        self._content = content
        self.button = Button(title, "chevron-right", "text", lambda: self.set_open(content.isHidden()))
        self.setLayout(column(row(self.button, None), content))
        content.hide()

    def set_open(self, is_open: bool) -> None:
        self._content.setVisible(is_open)
        self.button.setIcon(theme.icon("chevron-down" if is_open else "chevron-right", "muted"))
