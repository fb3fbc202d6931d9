"""The period at a glance: totals, charts, and a row for each workflow."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tipeline.features.insights.queries import QueryResult
from tipeline.features.insights.statistics import PeriodStatistics, WorkflowFigures
from tipeline.services import Services
from tipeline.ui.insights.charts import paint_outcomes, show_durations, show_runs
from tipeline.ui.insights.export_button import ExportButton
from tipeline.ui.session import Session
from tipeline.ui.text import counted, duration, number, percent, tr
from tipeline.ui.widgets import (
    Badge,
    Button,
    Card,
    Cell,
    Column,
    EmptyState,
    Label,
    Table,
    column,
    holding,
    row,
    status_look,
)
from tipeline.ui.widgets.chart import Chart


class _Figure(Card):
    def __init__(self, title: str) -> None:
        super().__init__(margins=(16, 8, 16, 8))
        self._value, self._note = Label("", "headline"), Label("", "small", elide=True)
        self.body.addLayout(column(Label(title, "caption"), self._value, self._note, spacing=2))

    def set(self, value: str, note: str) -> None:
        self._value.setText(value)
        self._note.setText(note)


class OverviewTab(QWidget):
    focused = Signal(str)
    """The user wants the charts of this workflow alone."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._workflows: list[WorkflowFigures] = []
        self._runs, self._rate, self._items, self._saved = figures = [
            _Figure(title) for title in (tr("Runs"), tr("Success rate"), tr("Items done"), tr("Time saved"))
        ]
        self._charts = (Chart(tr("Runs over time"), 170), Chart(tr("Duration over time"), 170))
        for chart in self._charts:
            chart.setContentsMargins(18, 8, 18, 8)
        outcomes = Card(tr("Runs"), self._charts[0])
        for state in ("success", "partial", "failed"):
            outcomes.heading.addWidget(Badge(status_look(state)))
        self._table = Table(tr("Workflows"), self._columns(), row_height=42)
        self._table.opened.connect(lambda workflow: session.open("run", run=workflow.last_run))
        workflows = Card(tr("Workflows"), self._table)
        workflows.heading.addWidget(ExportButton(session, tr("Workflows"), self._exported))
        tiles, charts = row(spacing=16), row(spacing=16)
        for figure in figures:
            tiles.addWidget(figure, 1)
        for card in (outcomes, Card(tr("Average duration"), self._charts[1])):
            charts.addWidget(card, 1)
        content = column(tiles, spacing=16)
        content.addLayout(charts, 4)
        content.addWidget(workflows, 5)
        self._content = holding(content)
        self._empty = EmptyState(
            "chart-line",
            tr("No finished runs in this period"),
            tr("Once workflows have run, this page shows how often they succeed, how long they take and what fails."),
            Button(tr("Go to the workflows"), kind="primary", on_click=lambda: session.open("workflows")),
        )
        self.setLayout(column(self._content, self._empty))
        self._content.hide()
        self._empty.hide()

    def load(self, since: str, flow: str | None) -> None:
        self._session.load(self, lambda services: services.insights.overview(since, flow), self._fill)

    def _fill(self, overview: PeriodStatistics) -> None:
        total = overview.total
        self._content.setVisible(total.runs > 0)
        self._empty.setVisible(total.runs == 0)
        self._workflows = overview.workflows
        self._runs.set(number(total.runs), counted(len(self._workflows), tr("of {} workflow"), tr("of {} workflows")))
        trouble = tr("{} failed, {} partly done").format(number(total.failed), number(total.partial))
        self._rate.set(percent(total.success_rate), trouble)
        self._items.set(number(total.items), tr("rows, files and messages"))
        if total.minutes_saved:
            self._saved.set(_saved(total.minutes_saved), tr("against doing it by hand"))
        else:
            self._saved.set("–", tr("No workflow states its minutes saved"))
        show_runs(self._charts[0], overview.timeline, hourly=overview.hourly)
        show_durations(self._charts[1], overview.timeline, hourly=overview.hourly)
        self._table.set_rows(self._workflows)

    def _columns(self) -> list[Column[WorkflowFigures]]:
        def outcomes(workflow: WorkflowFigures) -> Cell:
            tally = workflow.tally
            text = tr("{} done, {} partly done, {} failed").format(tally.succeeded, tally.partial, tally.failed)
            return Cell(text, tip=text, paint=lambda painter, box: paint_outcomes(painter, box, tally))

        chart = Cell(tr("Show only this workflow"), button="chart-line", tip=tr("Show only this workflow"))
        return [
            Column(tr("Name"), lambda workflow: Cell(workflow.name, strong=True, tip=tr("Open its latest run"))),
            Column(tr("Runs"), lambda workflow: number(workflow.tally.runs), 80, right=True),
            Column(tr("Outcomes"), outcomes, 160),
            Column(tr("Success"), lambda workflow: percent(workflow.tally.success_rate), 90, right=True),
            Column(tr("Takes"), lambda workflow: duration(workflow.tally.average_seconds), 115, right=True),
            Column(tr("Items"), lambda workflow: number(workflow.tally.items), 90, right=True),
            Column(tr("Saved"), lambda workflow: _saved(workflow.tally.minutes_saved), 90, right=True),
            Column("", lambda _: chart, 56, on_click=lambda workflow: self.focused.emit(workflow.name)),
        ]

    def _exported(self) -> Callable[[Services], QueryResult]:
        names = "flow_name runs succeeded partial failed success_rate average_seconds items_done hours_saved"
        rows = [
            [name, t.runs, t.succeeded, t.partial, t.failed, t.success_rate, t.average_seconds, t.items, hours]
            for name, t, hours in ((w.name, w.tally, w.tally.minutes_saved / 60) for w in self._workflows)
        ]
        return lambda _: QueryResult(names.split(), rows)


def _saved(minutes: float) -> str:
    if minutes < 60:
        return duration(minutes * 60) if minutes else ""
    return tr("{} h").format(number(minutes / 60, 1 if minutes < 6000 else 0))
