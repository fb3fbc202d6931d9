"""Runs and their duration over time."""

import math
from collections.abc import Sequence
from datetime import datetime

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QToolTip, QWidget

from tipeline.features.insights.statistics import RunCounts
from tipeline.ui import theme
from tipeline.ui.text import clock, day, duration, moment, number, percent, tooltip, tr

_Align = Qt.AlignmentFlag
_TIME_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)


def paint_outcomes(painter: QPainter, box: QRect, tally: RunCounts) -> None:
    """One bar, shared among the outcomes."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    parts = outcomes(tally)
    left, room = float(box.left()), box.width() - 6 * len(parts)
    for count, token in parts:
        width = 4 + room * count / tally.runs
        painter.setBrush(theme.color(token))
        painter.drawRoundedRect(QRectF(left, box.center().y() - 3, width, 8), 2, 2)
        left += width + 2


def outcomes(tally: RunCounts) -> list[tuple[int, str]]:
    """Those that occur, each as its count and colour."""
    parts = ((tally.succeeded, "good_solid"), (tally.partial, "warn_solid"), (tally.failed, "bad_solid"))
    return [(count, token) for count, token in parts if count]


def round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 3, 5, 10) if power * factor >= least)


class _Chart(QWidget):
    """The grid, the axes and the tool tip. A subclass gives each slot's value and draws the marks."""

    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name, mouseTracking=True, minimumHeight=170)
        self._timeline: Sequence[tuple[datetime, RunCounts]] = ()
        self._hourly = False
        self._hovered: int | None = None

    def set_timeline(self, timeline: Sequence[tuple[datetime, RunCounts]], hourly: bool) -> None:
        self._timeline, self._hourly, self._hovered = timeline, hourly, None
        said = (self._sentence(place) for place, (_, tally) in enumerate(timeline) if self._value(tally))
        self.setAccessibleDescription("; ".join(said))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._timeline:
            return
        step = self._step(max(self._value(tally) for _, tally in self._timeline) / 3)
        with QPainter(self) as painter:
            painter.setFont(theme.font(11))
            if self._hovered is not None:
                painter.fillRect(self._slot(self._hovered), theme.color("hover"))
            self._paint_axes(painter, step)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_marks(painter, self._plot().height() / (3 * step))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        places = range(len(self._timeline))
        place = next((place for place in places if self._slot(place).contains(event.position())), None)
        if place != self._hovered:
            self._hovered = place
            text = "" if place is None else tooltip(self._sentence(place))
            QToolTip.showText(event.globalPosition().toPoint(), text, self)
            self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.update()

    def _plot(self) -> QRectF:
        return QRectF(self.rect()).adjusted(64, 18, -18, -28)

    def _slot(self, place: int) -> QRectF:
        plot = self._plot()
        width = plot.width() / len(self._timeline)
        return QRectF(plot.left() + place * width, plot.top(), width, plot.height())

    def _sentence(self, place: int) -> str:
        start, tally = self._timeline[place]
        return f"{moment(start) if self._hourly else day(start)}: {self._words(tally)}"

    def _paint_axes(self, painter: QPainter, step: float) -> None:
        plot = self._plot()
        for level in range(4):
            y = round(plot.bottom() - plot.height() * level / 3)
            painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), theme.color("line" if level else "outline"))
            painter.setPen(theme.color("muted"))
            label = self._label(step * level) if level else "0"
            painter.drawText(QRectF(0, y - 8, plot.left() - 8, 16), _Align.AlignRight | _Align.AlignVCenter, label)
        every = math.ceil(80 / self._slot(0).width())
        for place in range(len(self._timeline) - 1, -1, -every):
            start = self._timeline[place][0]
            box = QRectF(self._slot(place).center().x() - 40, plot.bottom() + 6, 80, 16)
            painter.drawText(box, _Align.AlignCenter, clock(start) if self._hourly else day(start))

    def _value(self, tally: RunCounts) -> float:
        raise NotImplementedError

    def _step(self, least: float) -> float:
        """The distance between grid lines."""
        raise NotImplementedError

    def _label(self, value: float) -> str:
        raise NotImplementedError

    def _words(self, tally: RunCounts) -> str:
        raise NotImplementedError

    def _paint_marks(self, painter: QPainter, scale: float) -> None:
        raise NotImplementedError


class RunsChart(_Chart):
    def _value(self, tally: RunCounts) -> float:
        return tally.runs

    def _step(self, least: float) -> float:
        return round_step(max(least, 1))

    def _label(self, value: float) -> str:
        return number(round(value))

    def _words(self, tally: RunCounts) -> str:
        if not tally.runs:
            return tr("no runs")
        counts = map(number, (tally.succeeded, tally.partial, tally.failed))
        return tr("{} done, {} partly done, {} failed ({} success)").format(*counts, percent(tally.success_rate))

    def _paint_marks(self, painter: QPainter, scale: float) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        for place, (_, tally) in enumerate(self._timeline):
            slot = self._slot(place)
            width, bottom = min(slot.width() * 0.72, 26), slot.bottom()
            for count, token in outcomes(tally):
                height = max(count * scale, 3)  # One failure among hundreds of runs must still show.
                painter.setBrush(theme.color(token))
                bar = QRectF(slot.center().x() - width / 2, bottom - height, width, height - 1)
                painter.drawRoundedRect(bar, min(2.5, width / 4), min(2.5, width / 4))
                bottom -= height


class DurationChart(_Chart):
    def _value(self, tally: RunCounts) -> float:
        return tally.average_seconds or 0

    def _step(self, least: float) -> float:
        if least < 1:
            return round_step(max(least, 0.001))
        return next((step for step in _TIME_STEPS if step >= least), 3600 * round_step(least / 3600))

    def _label(self, value: float) -> str:
        if value < 1:
            return tr("{} ms").format(round(value * 1000))
        units = ((7200, 3600, tr("{} h")), (120, 60, tr("{} min")), (0, 1, tr("{} s")))
        return next(text.format(number(round(value / unit, 1))) for least, unit, text in units if value >= least)

    def _words(self, tally: RunCounts) -> str:
        return tr("{} on average").format(duration(tally.average_seconds)) if tally.timed else tr("no finished runs")

    def _paint_marks(self, painter: QPainter, scale: float) -> None:
        floor = self._plot().bottom()
        points = [
            QPointF(self._slot(place).center().x(), floor - self._value(tally) * scale)
            for place, (_, tally) in enumerate(self._timeline)
            if tally.timed
        ]
        if not points:
            return
        line, area = theme.color("accent_solid"), theme.color("accent_solid")
        area.setAlpha(30)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(area)
        painter.drawPolygon(QPolygonF([QPointF(points[0].x(), floor), *points, QPointF(points[-1].x(), floor)]))
        painter.setPen(QPen(line, 2, j=Qt.PenJoinStyle.RoundJoin))
        painter.drawPolyline(points)
        painter.setBrush(theme.color("surface"))
        for point in points if len(points) <= 31 else ():
            painter.drawEllipse(point, 2.5, 2.5)
