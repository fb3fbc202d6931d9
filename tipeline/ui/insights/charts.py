"""Runs and their duration over time."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TypeAlias

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QPainter

from tipeline.app_document.data import ChartSeries, Plot
from tipeline.features.insights.statistics import RunCounts
from tipeline.ui import theme
from tipeline.ui.text import clock, day, duration, moment, number, percent, tr
from tipeline.ui.widgets.chart import Chart, ChartStyle, round_step

Timeline: TypeAlias = Sequence[tuple[datetime, RunCounts]]

_OUTCOME_COLORS = ("good_solid", "warn_solid", "bad_solid")
_TIME_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)


def paint_outcomes(painter: QPainter, box: QRect, tally: RunCounts) -> None:
    """Draws one bar, divided among the outcomes."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    counts = (tally.succeeded, tally.partial, tally.failed)
    parts = [(count, token) for count, token in zip(counts, _OUTCOME_COLORS, strict=True) if count]
    left, room = float(box.left()), box.width() - 6 * len(parts)
    for count, token in parts:
        width = 4 + room * count / tally.runs
        painter.setBrush(theme.color(token))
        painter.drawRoundedRect(QRectF(left, box.center().y() - 3, width, 8), 2, 2)
        left += width + 2


def show_runs(chart: Chart, timeline: Timeline, *, hourly: bool = False, has_grid: bool = True) -> None:
    series = [
        ChartSeries(tr("Done"), [tally.succeeded for _, tally in timeline]),
        ChartSeries(tr("Partly done"), [tally.partial for _, tally in timeline]),
        ChartSeries(tr("Failed"), [tally.failed for _, tally in timeline]),
    ]
    style = ChartStyle("stacked", _OUTCOME_COLORS, has_key=False, has_grid=has_grid)
    chart.set_plot(Plot(_labels(timeline, hourly), series), style, _sentences(timeline, hourly, _runs_in_words))


def show_durations(chart: Chart, timeline: Timeline, *, hourly: bool) -> None:
    seconds = [(tally.average_seconds or 0) if tally.timed else None for _, tally in timeline]
    plot = Plot(_labels(timeline, hourly), [ChartSeries(tr("Average duration"), seconds)])
    style = ChartStyle("area", step=_time_step, label=_time_label)
    chart.set_plot(plot, style, _sentences(timeline, hourly, _duration_in_words))


def _labels(timeline: Timeline, hourly: bool) -> list[str]:
    return [clock(start) if hourly else day(start) for start, _ in timeline]


def _sentences(timeline: Timeline, hourly: bool, words: Callable[[RunCounts], str]) -> list[str]:
    return [f"{moment(start) if hourly else day(start)}: {words(tally)}" for start, tally in timeline]


def _runs_in_words(tally: RunCounts) -> str:
    if not tally.runs:
        return tr("no runs")
    counts = map(number, (tally.succeeded, tally.partial, tally.failed))
    return tr("{} done, {} partly done, {} failed ({} success)").format(*counts, percent(tally.success_rate))


def _duration_in_words(tally: RunCounts) -> str:
    return tr("{} on average").format(duration(tally.average_seconds)) if tally.timed else tr("no finished runs")


def _time_step(least: float) -> float:
    if least < 1:
        return round_step(max(least, 0.001))
    return next((step for step in _TIME_STEPS if step >= least), 3600 * round_step(least / 3600))


def _time_label(seconds: float) -> str:
    if seconds < 1:
        return tr("{} ms").format(round(seconds * 1000))
    units = ((7200, 3600, tr("{} h")), (120, 60, tr("{} min")), (0, 1, tr("{} s")))
    return next(text.format(number(round(seconds / unit, 1))) for least, unit, text in units if seconds >= least)
