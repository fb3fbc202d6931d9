"""A run's items as a row of marks."""

from collections import defaultdict

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from tipeline.features.runs.history.step_pages import Strip
from tipeline.ui import theme
from tipeline.ui.text import tr

_TOKENS = {"f": "bad_solid", "r": "accent_solid", "d": "good_solid", "c": "neutral_solid", "s": "neutral_solid"}
"""Colours by item status. A mark takes the first colour whose status occurs among the mark's items."""
_NARROWEST, _WIDEST, _GAP, _HEIGHT = 6, 28, 2, 16


class ItemStrip(QWidget):
    """A row of marks, one for each item. If they do not fit, a mark stands for several items and shows the worst."""

    picked = Signal(int)
    """Carries the index of the clicked item among all items."""

    def __init__(self) -> None:
        super().__init__()
        self._strip = Strip("", 0)
        self.setFixedHeight(_HEIGHT)
        self.setAccessibleName(tr("How each item went"))
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_strip(self, strip: Strip) -> None:
        self._strip = strip
        self.setVisible(bool(strip.marks))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        count, pitch = self._measure()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            marks: dict[str, QPainterPath] = defaultdict(QPainterPath)
            for place in range(count):
                _, items = self._share(place, count)
                token = next((token for mark, token in _TOKENS.items() if mark in items), "neutral_soft")
                left, right = round(place * pitch), round((place + 1) * pitch) - _GAP
                marks[token].addRoundedRect(left, 0, right - left, _HEIGHT, 2, 2)
            for token, path in marks.items():
                painter.fillPath(path, theme.color(token))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        count, pitch = self._measure()
        start, marks = self._share(int(max(event.position().x(), 0) / pitch), count)
        if marks:
            self.picked.emit(start + max(marks.find("f"), 0))

    def _measure(self) -> tuple[int, float]:
        count = max(min(self._strip.expected, self.width() // _NARROWEST), 1)
        return count, min((self.width() + _GAP) / count, _WIDEST)

    def _share(self, place: int, count: int) -> tuple[int, str]:
        start, end = (self._strip.expected * edge // count for edge in (place, place + 1))
        return start, self._strip.marks[start:end]
