"""Draws bars, lines and pies."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from tipeline.app_document.data import ChartSeries, Plot
from tipeline.ui import theme
from tipeline.ui.apps.components.formats import formatted
from tipeline.ui.insights.charts import round_step
from tipeline.ui.text import tooltip, tr

_Align = Qt.AlignmentFlag
INKS = ("accent_solid", "good_solid", "warn_solid", "bad_solid", "muted", "neutral_solid")
_LINE = 20


def _ink(place: int) -> QColor:
    return theme.color(INKS[place % len(INKS)])


class Chart(QWidget):
    def __init__(self) -> None:
        super().__init__(mouseTracking=True)
        self._kind, self.plot = "bar", Plot([], [])

    def set_plot(self, kind: str, drawn: Plot) -> None:
        self._kind, self.plot = kind, drawn
        self.setAccessibleDescription("; ".join(map(self._sentence, range(min(len(drawn.labels), 50)))))
        values = [0, *(value for series in drawn.series for value in series.values if value is not None)]
        whole = all(value == int(value) for value in values)
        self._step = round_step(max((max(values) - min(values)) / 4, 1 if whole else 1e-6))
        low = math.floor(min(values) / self._step)
        self._levels = range(low, max(math.ceil(max(values) / self._step), low + 1) + 1)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(theme.color("muted"))
            if not self.plot.labels:
                painter.drawText(self.rect(), _Align.AlignCenter | Qt.TextFlag.TextWordWrap, tr("Nothing to show yet"))
                return
            painter.setFont(theme.font(12 if self._kind == "pie" else 11))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._kind == "pie":
                self._paint_pie(painter)
                return
            area = self._area()
            self._paint_axes(painter, area)
            for place, series in enumerate(self.plot.series):
                (self._paint_bars if self._kind == "bar" else self._paint_line)(painter, area, place, series)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._kind != "pie" and self.plot.labels and (area := self._area()).contains(event.position()):
            place = int((event.position().x() - area.left()) / (area.width() + 1) * len(self.plot.labels))
            QToolTip.showText(event.globalPosition().toPoint(), tooltip(self._sentence(place)), self)

    def _sentence(self, place: int) -> str:
        values = (f"{label} {formatted(values[place], 'number') or '–'}" for label, values in self.plot.series)
        return f"{self.plot.labels[place]}: {', '.join(values)}"

    def _area(self) -> QRectF:
        ends = (formatted(level * self._step, "number") for level in (self._levels[0], self._levels[-1]))
        left = max(map(self.fontMetrics().horizontalAdvance, ends)) + 8
        return QRectF(self.rect()).adjusted(left, 10 + _LINE * (len(self.plot.series) > 1), 0, -_LINE)

    def _point(self, area: QRectF, place: int, value: float) -> QPointF:
        share = (value / self._step - self._levels[0]) / (len(self._levels) - 1)
        x = area.left() + (place + 0.5) * area.width() / len(self.plot.labels)
        return QPointF(x, area.bottom() - share * area.height())

    def _paint_axes(self, painter: QPainter, area: QRectF) -> None:
        for level in self._levels:
            y = round(self._point(area, 0, level * self._step).y())
            painter.fillRect(QRectF(area.left(), y, area.width(), 1), theme.color("line" if level else "outline"))
            text = formatted(level * self._step, "number")
            painter.drawText(QRectF(0, y - 8, area.left() - 8, 16), _Align.AlignRight | _Align.AlignVCenter, text)
        slot, metrics = max(area.width(), 1) / len(self.plot.labels), painter.fontMetrics()
        every = math.ceil(min(max(map(metrics.horizontalAdvance, self.plot.labels[:100])) + 10, 76) / slot)
        for place in range(every // 2, len(self.plot.labels), every):
            box = QRectF(self._point(area, place, 0).x() - slot * every / 2, area.bottom() + 4, slot * every, 16)
            text = metrics.elidedText(self.plot.labels[place], Qt.TextElideMode.ElideRight, int(box.width()) - 2)
            painter.drawText(box, _Align.AlignCenter, text)
        left = area.left()
        for place, series in enumerate(self.plot.series if len(self.plot.series) > 1 else ()):
            left += self._paint_key(painter, QRectF(left, 0, 160, _LINE), place, series.label) + 16

    def _paint_key(self, painter: QPainter, box: QRectF, place: int, text: str) -> float:
        """Gives the width that it took."""
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_ink(place))
        painter.drawRoundedRect(QRectF(box.left(), box.center().y() - 5, 10, 10), 3, 3)
        painter.setPen(theme.color("soft_text"))
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(box.width()) - 16)
        painter.drawText(box.adjusted(16, 0, 0, 0), _Align.AlignVCenter, text)
        return 16 + painter.fontMetrics().horizontalAdvance(text)

    def _paint_bars(self, painter: QPainter, area: QRectF, place: int, series: ChartSeries) -> None:
        count = len(self.plot.series)
        width = min(area.width() / len(self.plot.labels) * 0.72 / count, 44)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_ink(place))
        for spot, value in enumerate(series.values):
            foot, head = self._point(area, spot, 0), self._point(area, spot, value or 0)
            bar = QRectF(foot.x() + (place - count / 2) * width, head.y(), width * 0.94, foot.y() - head.y())
            painter.drawRoundedRect(bar.normalized(), min(3, width / 4), min(3, width / 4))

    def _paint_line(self, painter: QPainter, area: QRectF, place: int, series: ChartSeries) -> None:
        points = [self._point(area, spot, value) for spot, value in enumerate(series.values) if value is not None]
        # Qt is many times slower to draw a long line that is wider than a pixel.
        painter.setPen(QPen(_ink(place), 2 if len(points) <= 200 else 1, j=Qt.PenJoinStyle.RoundJoin))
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
            painter.setBrush(_ink(place))
            painter.drawPie(ring, round(angle * 16), -round(share * 360 * 16))
            angle -= share * 360
            key = QRectF(side + 24, top + place * (_LINE + 4), self.width() - side - 24, _LINE)
            self._paint_key(painter, key, place, f"{label}  {formatted(share, 'percent')}")
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.color("surface"))
        painter.drawEllipse(ring.center(), side * 0.29, side * 0.29)
