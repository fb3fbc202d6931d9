"""The chart component: from its data to what can be drawn."""

from typing import cast

from PySide6.QtWidgets import QLayout

from tipeline.app_document.data import ChartSeries, Plot, plot
from tipeline.sdk import DataError, Row, StepError
from tipeline.ui.apps.components.base import View
from tipeline.ui.text import number, tr
from tipeline.ui.widgets import Label, column, row
from tipeline.ui.widgets.chart import COLORS, Chart, ChartKind, ChartStyle

_MOST = {"bar": 100, "line": 2000}


def _prepare(props: Row, kind: str) -> tuple[Plot, str, str]:
    """Returns the plot, a note on what was left out, and an error message."""
    try:
        whole = plot(props.get("data"), str(props.get("xKey") or ""), props.get("series"))
        if kind == "pie":
            note = tr("Only “{}”").format(whole.series[0].label) if len(whole.series) > 1 else ""
            return _slices(whole), note, ""
    except StepError as error:
        return Plot([], []), "", error.message
    most = _MOST[kind]
    note = tr("The first {} of {}").format(number(most), number(len(whole.labels))) if len(whole.labels) > most else ""
    return Plot(whole.labels[:most], [ChartSeries(label, values[:most]) for label, values in whole.series]), note, ""


def _slices(whole: Plot) -> Plot:
    """Returns the first series as pie slices, largest first. The smallest slices are merged into “Others”."""
    if not whole.series:
        return whole
    parts = [(value, label) for label, value in zip(whole.labels, whole.series[0].values, strict=True) if value]
    if any(value < 0 for value, _ in parts):
        raise DataError(tr("A pie cannot show values below zero. Use bars."))
    parts.sort(key=lambda part: -part[0])
    if len(parts) > len(COLORS):
        parts[len(COLORS) - 1 :] = [(sum(value for value, _ in parts[len(COLORS) - 1 :]), tr("Others"))]
    return Plot([label for _, label in parts], [ChartSeries(whole.series[0].label, [value for value, _ in parts])])


class ChartView(View):
    def build(self) -> QLayout:
        self._heading, self._note, self.chart = Label("", "strong", elide=True), Label("", "small"), Chart()
        layout = column(row(self._heading, None, self._note), self.chart, spacing=4)
        layout.setStretch(1, 1)
        return layout

    def present(self) -> None:
        def show(found: tuple[Plot, str, str]) -> None:
            self.chart.set_plot(found[0], ChartStyle(cast(ChartKind, kind)))
            self._note.say(found[1])
            if found[2]:
                self.show_fault(found[2])

        self._heading.say(self.heading)
        self.chart.setAccessibleName(self.title)
        props, kind = self.props, self.text("chartType", "bar")
        if kind in (*_MOST, "pie"):  # Any other type is reported as a wrong choice.
            self.session.load(self, lambda _: _prepare(props, kind), show)
