"""Bars, lines and pies."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QLayout, QToolTip, QWidget

from tipeline.apps.data import Plot, Series, plot
from tipeline.sdk import DataError, Row, StepError
from tipeline.ui import theme
from tipeline.ui.apps.components.base import View
from tipeline.ui.apps.components.formats import formatted
from tipeline.ui.insights.charts import round_step
from tipeline.ui.text import number, tooltip, tr
from tipeline.ui.widgets import Label, column, row

_Align = Qt.AlignmentFlag
_INKS = ("accent_solid", "good_solid", "warn_solid", "bad_solid", "muted", "neutral_solid")
_MOST = {"bar": 100, "line": 2000}
_LINE = 20


def _ink(place: int) -> QColor:
    return theme.color(_INKS[place % len(_INKS)])


def _prepare(props: Row, kind: str) -> tuple[Plot, str, str]:
    """What to draw, a note on what was left out, and a fault."""
    try:
        whole = plot(props.get("data"), str(props.get("xKey") or ""), props.get("series"))
        if kind == "pie":
            return _slices(whole), "", ""
    except StepError as error:
        return Plot([], []), "", error.message
    most = _MOST[kind]
    note = tr("The first {} of {}").format(number(most), number(len(whole.labels))) if len(whole.labels) > most else ""
    return Plot(whole.labels[:most], [Series(label, values[:most]) for label, values in whole.series]), note, ""


def _slices(whole: Plot) -> Plot:
    """Of the first series, the largest first. The smallest are put together."""
    if not whole.series:
        return whole
    parts = [(value, label) for label, value in zip(whole.labels, whole.series[0].values, strict=True) if value]
    if any(value < 0 for value, _ in parts):
        raise DataError(tr("A pie cannot show values below zero. Use bars."))
    parts.sort(key=lambda part: -part[0])
    if len(parts) > len(_INKS):
        parts[len(_INKS) - 1 :] = [(sum(value for value, _ in parts[len(_INKS) - 1 :]), tr("Others"))]
    return Plot([label for _, label in parts], [Series(whole.series[0].label, [value for value, _ in parts])])


class ChartView(View):
    def build(self) -> QLayout:
        self._heading, self._note, self.chart = Label("", "strong", elide=True), Label("", "small"), Chart()
        layout = column(row(self._heading, None, self._note), self.chart, spacing=4)
        layout.setStretch(1, 1)
        return layout

    def present(self) -> None:
        def show(found: tuple[Plot, str, str]) -> None:
            self.chart.set_plot(kind, found[0])
            self._note.say(found[1])
            if found[2]:
                self.show_fault(found[2])

        self._heading.say(self.heading)
        self.chart.setAccessibleName(self.title)
        props, kind = self.props, self.text("chartType", "bar")
        if kind not in (*_MOST, "pie"):
            raise DataError(tr("“{}” is not a kind of chart. Use bar, line or pie.").format(kind))
        self.session.load(self, lambda _: _prepare(props, kind), show)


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
                painter.drawText(self.rect(), _Align.AlignCenter, tr("Nothing to show yet"))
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

    def _paint_bars(self, painter: QPainter, area: QRectF, place: int, series: Series) -> None:
        count = len(self.plot.series)
        width = min(area.width() / len(self.plot.labels) * 0.72 / count, 44)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_ink(place))
        for spot, value in enumerate(series.values):
            foot, head = self._point(area, spot, 0), self._point(area, spot, value or 0)
            bar = QRectF(foot.x() + (place - count / 2) * width, head.y(), width * 0.94, foot.y() - head.y())
            painter.drawRoundedRect(bar.normalized(), min(3, width / 4), min(3, width / 4))

    def _paint_line(self, painter: QPainter, area: QRectF, place: int, series: Series) -> None:
        points = [self._point(area, spot, value) for spot, value in enumerate(series.values) if value is not None]
        # Qt is many times slower to draw a long line that is wider than a pixel.
        painter.setPen(QPen(_ink(place), 2 if len(points) <= 200 else 1, j=Qt.PenJoinStyle.RoundJoin))
        painter.drawPolyline(points)
        painter.setBrush(theme.color("surface"))
        for point in points if len(points) <= 31 else ():
            painter.drawEllipse(point, 2.5, 2.5)

    def _paint_pie(self, painter: QPainter) -> None:
        values = [value or 0 for value in self.plot.series[0].values]
        side = min(self.height() - 12, self.width() * 0.45)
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
