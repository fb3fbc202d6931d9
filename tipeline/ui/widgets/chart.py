"""The widget that draws every chart in the window: bars, lines and pies."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QToolTip, QWidget

from tipeline.app_document.data import Plot
from tipeline.ui import theme
from tipeline.ui.text import number, tooltip, tr

ChartKind: TypeAlias = Literal["bar", "stacked", "line", "area", "pie"]
COLORS = ("accent_solid", "good_solid", "warn_solid", "bad_solid", "muted", "neutral_solid")

_Align = Qt.AlignmentFlag
_LINE = 20
_HIGHEST_WITHOUT_GRID = 150
_LOWEST_STACKED = 3
"""The least height of a stacked part, so that one failure among hundreds of runs still shows."""


def round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 3, 5, 10) if power * factor >= least)


def _figure(value: float) -> str:
    return number(round(value, 6))


@dataclass(frozen=True)
class ChartStyle:
    kind: ChartKind = "bar"
    colors: Sequence[str] = COLORS
    """A token for each series, or for each slice of a pie."""
    step: Callable[[float], float] = round_step
    """Rounds the smallest possible distance between grid lines up to the distance to use."""
    label: Callable[[float], str] = _figure
    """Formats the value of a grid line."""
    has_key: bool = True
    has_grid: bool = True
    """Without a grid, only the first and the last label show."""


class Chart(QWidget):
    def __init__(self, name: str = "", minimum_height: int = 0) -> None:
        super().__init__(accessibleName=name, mouseTracking=True, minimumHeight=minimum_height)
        self.set_plot(Plot([], []), ChartStyle())

    def set_plot(self, plot: Plot, style: ChartStyle, sentences: Sequence[str] | None = None) -> None:
        """Shows a plot. A timeline passes `sentences`, one for each label, for the tool tip and for screen readers."""
        self.plot, self._style, self._sentences = plot, style, sentences
        self._hovered: int | None = None
        filled = (at for at in range(len(plot.labels)) if any(series.values[at] for series in plot.series))
        spoken = filled if sentences else range(min(len(plot.labels), 50))
        self.setAccessibleDescription("; ".join(map(self._sentence, spoken)))
        columns = zip(*([value or 0 for value in series.values] for series in plot.series), strict=True)
        values = [0, *(value for cells in columns for value in ([sum(cells)] if style.kind == "stacked" else cells))]
        whole = all(value == int(value) for value in values)
        self._step = style.step(max((max(values) - min(values)) / 4, 1 if whole else 1e-6))
        low = math.floor(min(values) / self._step)
        self._levels = range(low, max(math.ceil(max(values) / self._step), low + 1) + 1)
        if not style.has_grid:
            self._step, self._levels = max(4, *values), range(2)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        kind = self._style.kind
        with QPainter(self) as painter:
            painter.setPen(theme.color("muted"))
            if not self.plot.labels:
                painter.drawText(self.rect(), _Align.AlignCenter | Qt.TextFlag.TextWordWrap, tr("Nothing to show yet"))
                return
            painter.setFont(theme.font(11 if self._style.has_grid and kind != "pie" else 12))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if kind == "pie":
                self._paint_pie(painter)
                return
            area = self._area()
            if self._hovered is not None:
                slot = area.width() / len(self.plot.labels)
                box = QRectF(area.left() + self._hovered * slot, area.top(), slot, area.height())
                painter.fillRect(box, theme.color("hover"))
            (self._paint_grid if self._style.has_grid else self._paint_ends)(painter, area)
            left = area.left()
            for place, series in enumerate(self.plot.series if self._has_key else ()):
                box = QRectF(left, self.contentsRect().top(), 160, _LINE)
                left += self._paint_key(painter, box, place, series.label) + 16
            if kind == "stacked":
                self._paint_stacks(painter, area)
                return
            for place in range(len(self.plot.series)):
                (self._paint_bars if kind == "bar" else self._paint_line)(painter, area, place)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = None
        if self._style.kind != "pie" and self.plot.labels and (area := self._area()).contains(event.position()):
            place = int((event.position().x() - area.left()) / (area.width() + 1) * len(self.plot.labels))
        if place != self._hovered:
            self._hovered = place
            text = "" if place is None else tooltip(self._sentence(place))
            QToolTip.showText(event.globalPosition().toPoint(), text, self)
            self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.update()

    @property
    def _has_key(self) -> bool:
        return self._style.has_key and len(self.plot.series) > 1

    def _color(self, place: int) -> QColor:
        return theme.color(self._style.colors[place % len(self._style.colors)])

    def _sentence(self, place: int) -> str:
        if self._sentences:
            return self._sentences[place]
        cells = ((label, values[place]) for label, values in self.plot.series)
        said = (f"{label} {'–' if value is None else _figure(value)}" for label, value in cells)
        return f"{self.plot.labels[place]}: {', '.join(said)}"

    def _level_label(self, level: int) -> str:
        return self._style.label(level * self._step) if level else "0"

    def _area(self) -> QRectF:
        labels = map(self._level_label, self._levels)
        left = max(map(self.fontMetrics().horizontalAdvance, labels)) + 8 if self._style.has_grid else 0
        area = QRectF(self.contentsRect()).adjusted(left, 10 + _LINE * self._has_key, 0, -_LINE)
        if not self._style.has_grid:
            area.setTop(max(area.top(), area.bottom() - _HIGHEST_WITHOUT_GRID))
        return area

    def _point(self, area: QRectF, place: int, value: float) -> QPointF:
        share = (value / self._step - self._levels[0]) / (len(self._levels) - 1)
        x = area.left() + (place + 0.5) * area.width() / len(self.plot.labels)
        return QPointF(x, area.bottom() - share * area.height())

    def _paint_grid(self, painter: QPainter, area: QRectF) -> None:
        for level in self._levels:
            y = round(self._point(area, 0, level * self._step).y())
            painter.fillRect(QRectF(area.left(), y, area.width(), 1), theme.color("line" if level else "outline"))
            box = QRectF(0, y - 8, area.left() - 8, 16)
            painter.drawText(box, _Align.AlignRight | _Align.AlignVCenter, self._level_label(level))
        slot, metrics = max(area.width(), 1) / len(self.plot.labels), painter.fontMetrics()
        every = math.ceil(min(max(map(metrics.horizontalAdvance, self.plot.labels[:100])) + 10, 76) / slot)
        # A timeline's last label is today, which must show.
        first = (len(self.plot.labels) - 1) % every if self._sentences else every // 2
        for place in range(first, len(self.plot.labels), every):
            box = QRectF(self._point(area, place, 0).x() - slot * every / 2, area.bottom() + 4, slot * every, 16)
            text = metrics.elidedText(self.plot.labels[place], Qt.TextElideMode.ElideRight, int(box.width()) - 2)
            painter.drawText(box, _Align.AlignCenter, text)

    def _paint_ends(self, painter: QPainter, area: QRectF) -> None:
        for label, side in ((self.plot.labels[0], _Align.AlignLeft), (self.plot.labels[-1], _Align.AlignRight)):
            painter.drawText(area.adjusted(2, 0, -2, _LINE), side | _Align.AlignBottom, label)

    def _paint_key(self, painter: QPainter, box: QRectF, place: int, text: str) -> float:
        """Draws one entry of the legend, and returns its width."""
        _paint_bar(painter, QRectF(box.left(), box.center().y() - 5, 10, 10), self._color(place))
        painter.setPen(theme.color("soft_text"))
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(box.width()) - 16)
        painter.drawText(box.adjusted(16, 0, 0, 0), _Align.AlignVCenter, text)
        return 16 + painter.fontMetrics().horizontalAdvance(text)

    def _paint_bars(self, painter: QPainter, area: QRectF, place: int) -> None:
        count = len(self.plot.series)
        width = min(area.width() / len(self.plot.labels) * 0.72 / count, 44)
        for spot, value in enumerate(self.plot.series[place].values):
            foot, head = self._point(area, spot, 0), self._point(area, spot, value or 0)
            bar = QRectF(foot.x() + (place - count / 2) * width, head.y(), width * 0.94, foot.y() - head.y())
            _paint_bar(painter, bar.normalized(), self._color(place))

    def _paint_stacks(self, painter: QPainter, area: QRectF) -> None:
        width = min(area.width() / len(self.plot.labels) * 0.72, 26)
        for spot in range(len(self.plot.labels)):
            cells = ((series.values[spot], self._color(place)) for place, series in enumerate(self.plot.series))
            parts = [(value, color) for value, color in cells if value]
            if not parts and not self._style.has_grid:  # With no grid, a stub has to mark an empty position.
                parts = [(0, theme.color("neutral_soft"))]
            bottom = area.bottom()
            for value, color in parts:
                head = self._point(area, spot, value)
                height = max(area.bottom() - head.y(), _LOWEST_STACKED)
                _paint_bar(painter, QRectF(head.x() - width / 2, bottom - height, width, height - 1), color)
                bottom -= height

    def _paint_line(self, painter: QPainter, area: QRectF, place: int) -> None:
        values = self.plot.series[place].values
        points = [self._point(area, spot, value) for spot, value in enumerate(values) if value is not None]
        if points and self._style.kind == "area":
            floor, shade = self._point(area, 0, 0).y(), self._color(place)
            shade.setAlpha(30)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(shade)
            painter.drawPolygon(QPolygonF([QPointF(points[0].x(), floor), *points, QPointF(points[-1].x(), floor)]))
        # Qt is many times slower to draw a long line that is wider than a pixel.
        painter.setPen(QPen(self._color(place), 2 if len(points) <= 200 else 1, j=Qt.PenJoinStyle.RoundJoin))
        painter.drawPolyline(points)
        painter.setBrush(theme.color("surface"))
        for point in points if len(points) <= 31 else ():
            painter.drawEllipse(point, 2.5, 2.5)

    def _paint_pie(self, painter: QPainter) -> None:
        values = [value or 0 for value in self.plot.series[0].values]
        keys = max(self.fontMetrics().horizontalAdvance(f"{label}  00.0%") for label in self.plot.labels) + 42
        side = min(self.height() - 12, max(self.width() - keys, self.width() * 0.3))
        ring = QRectF(4, (self.height() - side) / 2, side, side)
        angle, top = 90.0, (self.height() - len(values) * (_LINE + 4)) / 2
        for place, (label, value) in enumerate(zip(self.plot.labels, values, strict=True)):
            share = value / sum(values)
            painter.setPen(QPen(theme.color("surface"), 2))
            painter.setBrush(self._color(place))
            painter.drawPie(ring, round(angle * 16), -round(share * 360 * 16))
            angle -= share * 360
            key = QRectF(side + 24, top + place * (_LINE + 4), self.width() - side - 24, _LINE)
            self._paint_key(painter, key, place, f"{label}  {tr('{}%').format(number(round(share * 100, 1)))}")
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.color("surface"))
        painter.drawEllipse(ring.center(), side * 0.29, side * 0.29)


def _paint_bar(painter: QPainter, box: QRectF, color: QColor) -> None:
    radius = min(3, box.width() / 4)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(color)
    painter.drawRoundedRect(box, radius, radius)
