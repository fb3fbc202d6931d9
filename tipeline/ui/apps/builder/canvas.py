"""The layer over a page in the builder, which turns mouse and keys into selecting, moving and resizing."""

from collections.abc import Collection
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from tipeline.app_document.document import COLUMNS, ROW_PIXELS, Box
from tipeline.app_document.grid import settle
from tipeline.ui import theme
from tipeline.ui.apps.page_view import PageView
from tipeline.ui.text import tr

_Key, _Cursor = Qt.Key, Qt.CursorShape
_NEW = " new"
_EDGE = 8
_ARROWS = {_Key.Key_Left: (-1, 0), _Key.Key_Right: (1, 0), _Key.Key_Up: (0, -1), _Key.Key_Down: (0, 1)}
_CURSORS = {
    (False, False): _Cursor.OpenHandCursor,
    (True, False): _Cursor.SizeHorCursor,
    (False, True): _Cursor.SizeVerCursor,
    (True, True): _Cursor.SizeFDiagCursor,
}


class _Grip(NamedTuple):
    name: str
    at: QPoint
    widens: bool
    heightens: bool


class Canvas(QWidget):
    picked = Signal(str)
    """Carries the id of the clicked component, or "" for none."""
    placed = Signal(str, object)
    removed = Signal(str)
    menu_wanted = Signal(str, QPoint)

    def __init__(self, sheet: PageView) -> None:
        super().__init__(sheet, mouseTracking=True, focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(tr("Page layout"))
        self.setAccessibleDescription(tr("Space selects the next component. Arrows move it, and resize it with Shift."))
        self.sheet = sheet
        self.selected = ""
        self.faulty: Collection[str] = ()
        self._grip: _Grip | None = None
        self._before: dict[str, Box] | None = None
        """The boxes of all components before the current drag. None if nothing is being dragged."""
        sheet.spare_rows = 24
        sheet.installEventFilter(self)

    def hover(self, size: tuple[int, int], point: QPoint) -> Box | None:
        """Makes room for a new component at a screen point, and returns its box. None if the point is off the page."""
        if not self.visibleRegion().boundingRect().contains(spot := self.mapFromGlobal(point)):
            self.let_go()
            return None
        x, y = self.sheet.cell_at(spot)
        self._try(_NEW, box := Box(x - size[0] // 2, y - 1, *size))
        return box

    def let_go(self) -> None:
        if self._before is not None:
            self.sheet.arrange(self._before)
        self._grip = self._before = None
        self.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(self.sheet.rect())
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        grip = self._grip_at(event.position().toPoint())
        self.picked.emit(grip.name if grip else "")
        self._grip = grip if event.button() == Qt.MouseButton.LeftButton else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if not (grip := self._grip):
            under = self._grip_at(point)
            self.setCursor(_CURSORS[under.widens, under.heightens] if under else _Cursor.ArrowCursor)
        elif self._before is not None or (point - grip.at).manhattanLength() > _EDGE:
            moved, box = point - grip.at, (self._before or self.sheet.boxes)[grip.name]
            across, down = round(moved.x() / self.sheet.column_width()), round(moved.y() / ROW_PIXELS)
            if grip.widens or grip.heightens:
                self._try(grip.name, _resized(box, across * grip.widens, down * grip.heightens))
            else:
                self._try(grip.name, Box(box.x + across, box.y + down, box.w, box.h))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        grip, boxes = self._grip if self._before is not None else None, self.sheet.boxes
        self.let_go()
        if grip:
            self.placed.emit(grip.name, boxes[grip.name])

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.selected:
            self.menu_wanted.emit(self.selected, event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, box = _Key(event.key()), self.sheet.boxes.get(self.selected)
        if key == _Key.Key_Escape:
            self.let_go()
            self.picked.emit("")
        elif key == _Key.Key_Space and (names := list(self.sheet.boxes)):
            self.picked.emit(names[(names.index(self.selected) + 1) % len(names) if box else 0])
        elif box and key in (_Key.Key_Delete, _Key.Key_Backspace):
            self.let_go()
            self.removed.emit(self.selected)
        elif box and key in _ARROWS:
            across, down = _ARROWS[key]
            resizes = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            moved = _resized(box, across, down) if resizes else Box(box.x + across, box.y + down, box.w, box.h)
            self.placed.emit(self.selected, moved)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not self.sheet.boxes:
                painter.setPen(theme.color("muted"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, tr("Drag a component here from the left."))
            for x in range(COLUMNS) if self._before is not None else ():
                (tint := theme.color("accent_solid")).setAlpha(14)
                stripe = self.sheet.rect_of(Box(x, 0, 1))
                painter.fillRect(QRect(stripe.left(), 0, stripe.width(), self.height()), tint)
            for name, box in self.sheet.boxes.items():
                self._paint_frame(painter, name, QRectF(self.sheet.rect_of(box)))

    def _paint_frame(self, painter: QPainter, name: str, rect: QRectF) -> None:
        chosen = name in (self.selected, _NEW)
        painter.setBrush(theme.color("accent_soft") if name == _NEW else Qt.BrushStyle.NoBrush)
        if chosen or name in self.faulty:
            painter.setPen(QPen(theme.color("accent_solid" if chosen else "bad_solid"), 2 if chosen else 1))
            painter.drawRoundedRect(rect, 10, 10)
        elif not self.sheet.views[name].framed:
            painter.setPen(QPen(theme.color("outline"), 1, Qt.PenStyle.DashLine))
            painter.drawRoundedRect(rect.adjusted(-3.5, -3.5, 3.5, 3.5), 10, 10)
        if name == self.selected:
            painter.setBrush(theme.color("surface"))
            painter.drawRoundedRect(QRectF(rect.right() - 7, rect.bottom() - 7, 10, 10), 3, 3)

    def _grip_at(self, point: QPoint) -> _Grip | None:
        for name, box in self.sheet.boxes.items():
            if (rect := self.sheet.rect_of(box)).adjusted(0, 0, 5, 5).contains(point):
                return _Grip(name, point, point.x() > rect.right() - _EDGE, point.y() > rect.bottom() - _EDGE)
        return None

    def _try(self, name: str, box: Box) -> None:
        self._before = dict(self.sheet.boxes) if self._before is None else self._before
        self.sheet.arrange(settle(self._before | {name: box}, name))
        self.update()


def _resized(box: Box, across: int, down: int) -> Box:
    return Box(box.x, box.y, min(box.w + across, COLUMNS - box.x), box.h + down)
