"""The list that drops from a field. The field keeps the keyboard, so that typing narrows the list."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QGraphicsDropShadowEffect,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from tipeline.ui import theme
from tipeline.ui.text import tr
from tipeline.ui.widgets.badges import paint_rounded
from tipeline.ui.widgets.cells import Index

_ROW = 29
_MOST_ROWS = 8
_FRAME = 10


class Suggestion(NamedTuple):
    text: str
    note: str
    take: Callable[[], object]


class Suggestions(QListWidget):
    """The list of suggestions. It lies over the field's window, and is deleted with the field."""

    def __init__(self, field: QWidget) -> None:
        super().__init__(field.window())
        self._field = field
        self.offered: Sequence[Suggestion] = ()
        self.setObjectName("suggestions")
        self.setAccessibleName(tr("Suggestions"))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setItemDelegate(_Delegate(self))
        shadow = QGraphicsDropShadowEffect(self)
        shadow.setBlurRadius(20)
        shadow.setOffset(0, 4)
        shadow.setColor("#30000000")
        self.setGraphicsEffect(shadow)
        self.entered.connect(self.setCurrentIndex)
        self.clicked.connect(self._take_current)
        field.destroyed.connect(self.deleteLater)
        # A press on a widget that takes no focus would hand it to an ancestor, and so close the list under the mouse.
        self.setFocusProxy(field)
        ancestor: QWidget | None = field
        while ancestor:
            ancestor.installEventFilter(self)
            ancestor = None if ancestor.isWindow() else ancestor.parentWidget()

    def offer(self, suggestions: Sequence[Suggestion], *, preselect: bool = True) -> None:
        self.offered = suggestions
        self.clear()
        self.addItems([suggestion.text for suggestion in suggestions])
        self.setCurrentRow(0 if preselect else -1)
        self._place()
        self.setVisible(bool(suggestions))
        self.raise_()

    def handle(self, event: QKeyEvent) -> bool:
        """Handles a key that was pressed in the field, and returns whether the key was meant for the list."""
        key = event.key()
        if self.isHidden():
            return False
        if key in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            self.setCurrentRow((self.currentRow() + (1 if key == Qt.Key.Key_Down else -1)) % self.count())
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentRow() >= 0:
            self._take_current()
        elif key == Qt.Key.Key_Escape:
            self.hide()
        else:
            return False
        return True

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Move, QEvent.Type.Resize) and self.isVisible():
            self._place()
        elif event.type() in (QEvent.Type.Hide, QEvent.Type.FocusOut) and watched is self._field:
            self.hide()
        return False

    def _take_current(self) -> None:
        self.hide()
        self.offered[self.currentRow()].take()

    def _place(self) -> None:
        window = self._field.window()
        corner = self._field.mapTo(window, QPoint())
        wanted = min(self.count(), _MOST_ROWS) * _ROW + _FRAME
        above, below = corner.y() - 12, window.height() - corner.y() - self._field.height() - 12
        drops = below >= min(wanted, above)
        height, width = min(wanted, below if drops else above), max(self._field.width(), 280)
        top = corner.y() + self._field.height() + 4 if drops else corner.y() - height - 4
        self.setGeometry(min(corner.x(), window.width() - width - 8), top, width, height)


class _Delegate(QStyledItemDelegate):
    def __init__(self, suggestions: Suggestions) -> None:
        super().__init__(suggestions)
        self._list = suggestions

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, _ROW)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        text, note, _ = self._list.offered[index.row()]
        if option.state & QStyle.StateFlag.State_Selected:
            paint_rounded(painter, option.rect, "accent_soft", 5)
        box, metrics, middle = option.rect.adjusted(8, 0, -8, 0), option.fontMetrics, Qt.AlignmentFlag.AlignVCenter
        text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, box.width())
        note = metrics.elidedText(note, Qt.TextElideMode.ElideRight, box.width() - metrics.horizontalAdvance(text) - 16)
        painter.setPen(theme.color("text"))
        painter.drawText(box, middle, text)
        painter.setPen(theme.color("muted"))
        painter.drawText(box, middle | Qt.AlignmentFlag.AlignRight, note)
