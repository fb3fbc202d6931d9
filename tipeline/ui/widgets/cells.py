"""What a table's columns and cells are, and how they are drawn."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeAlias, TypeVar

from PySide6.QtCore import QModelIndex, QObject, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from tipeline.ui import theme
from tipeline.ui.text import tr
from tipeline.ui.widgets.badges import Look, paint_badge

T = TypeVar("T")
Index: TypeAlias = QModelIndex | QPersistentModelIndex

PADDING = 12

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


@dataclass(slots=True)
class Cell:
    text: str = ""
    """The cell's text. A screen reader says it even if the cell draws something else."""
    note: str = ""
    """A second, smaller line."""
    token: str = "text"
    strong: bool = False
    italic: bool = False
    icon: str = ""
    icon_token: str = "muted"
    indent: int = 0
    ground: str = ""
    badge: Look | None = None
    button: str = ""
    """The icon of a button, which calls the column's `on_click`."""
    paint: Callable[[QPainter, QRect], None] | None = None
    tip: str = ""
    unfolded: bool | None = None
    """Whether a row with child rows is open, or None for other rows. The arrow is drawn in the indent."""


@dataclass(frozen=True)
class Column(Generic[T]):
    title: str
    cell: Callable[[T], Cell | str]
    width: int | None = None
    """A fixed width. Columns without a width divide the remaining room, each by its `share`."""
    right: bool = False
    on_click: Callable[[T], object] | None = None
    share: int = 1
    opens_menu: bool = False

    @property
    def alignment(self) -> Qt.AlignmentFlag:
        return _RIGHT if self.right else _LEFT


def menu_column() -> Column[Any]:
    """Returns a column with a button that opens the row's menu, from the table's `menu_for`."""
    return Column("", lambda _: Cell(tr("More"), button="dots-horizontal"), 56, opens_menu=True)


class CellDelegate(QStyledItemDelegate):
    """Draws cells that it gets straight from Python. Through `index.data`, each would wait twice more for the GIL."""

    def __init__(self, parent: QObject, content: Callable[[Index], tuple[Cell, Qt.AlignmentFlag]]) -> None:
        super().__init__(parent)
        self._content = content

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cell, alignment = self._content(index)
        box = option.rect
        painter.save()
        if ground := "selected" if option.state & QStyle.StateFlag.State_Selected else cell.ground:
            painter.fillRect(box, theme.color(ground))
        if box.bottom() < painter.device().height() - 1:  # The table's frame serves as the last row's line.
            painter.fillRect(QRect(box.left(), box.bottom(), box.width(), 1), theme.color("line"))
        inner = box.adjusted(PADDING + cell.indent + (4 if index.column() == 0 else 0), 0, -PADDING, -1)
        if cell.paint:
            cell.paint(painter, inner)
        elif cell.badge:
            paint_badge(painter, inner, cell.badge)
        elif cell.button:
            _paint_button(painter, box, cell.button)
        else:
            _paint_text(painter, inner, cell, alignment)
        painter.restore()


def _paint_button(painter: QPainter, within: QRect, icon: str) -> None:
    side = min(32, within.height() - 8)
    box = QRect(0, 0, side, side)
    box.moveCenter(within.center())
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(theme.color("outline"))
    painter.setBrush(theme.color("surface"))
    painter.drawRoundedRect(box.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
    inset = (side - 16) // 2
    theme.paint_icon(painter, QRect(box.left() + inset, box.top() + inset, 16, 16), icon)


def _paint_text(painter: QPainter, box: QRect, cell: Cell, alignment: Qt.AlignmentFlag) -> None:
    def write(text: str, where: QRect, font: QFont, token: str) -> None:
        painter.setFont(font)
        painter.setPen(theme.color(token))
        line = painter.fontMetrics().elidedText(
            text[:400].replace("\n", " "), Qt.TextElideMode.ElideRight, where.width()
        )
        painter.drawText(where, alignment, line)

    if cell.unfolded is not None:
        arrow = "chevron-down" if cell.unfolded else "chevron-right"
        theme.paint_icon(painter, QRect(box.left() - 18, box.center().y() - 6, 14, 14), arrow, "muted")
    if cell.icon:
        theme.paint_icon(painter, QRect(box.left(), box.center().y() - 7, 16, 16), cell.icon, cell.icon_token)
        box = box.adjusted(22, 0, 0, 0)
    if cell.text:
        write(cell.text, box.translated(0, -9) if cell.note else box, _font(13, cell.strong, cell.italic), cell.token)
    if cell.note:
        write(cell.note, box.translated(0, 10), _font(12, False, False), "muted")


@cache
def _font(size: int, strong: bool, italic: bool) -> QFont:
    font = theme.font(size, 600 if strong else 400)
    font.setItalic(italic)
    return font
