"""How the latest runs went: by workflow, and by day."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter, QResizeEvent

from tipeline.features.home.overview import DAYS, RECENT_RUNS, Activity, Glance, WorkflowGlances
from tipeline.ui.insights.charts import show_runs
from tipeline.ui.runs.words import last_run_cell
from tipeline.ui.session import Session
from tipeline.ui.text import number, percent, tr
from tipeline.ui.widgets import Button, Card, Cell, Column, Label, Table, column, holding, row, status_look
from tipeline.ui.widgets.badges import paint_rounded
from tipeline.ui.widgets.chart import Chart
from tipeline.ui.workflows.commands import WorkflowCommands

_ROOM_FOR_TIMINGS = 680


class WorkflowsCard(Card):
    def __init__(self, session: Session, commands: WorkflowCommands) -> None:
        super().__init__(tr("Workflows"))
        self._timings: dict[str, str] = defaultdict(str)
        self._all = Button("", kind="text", on_click=lambda: session.open("workflows"))
        self.heading.addWidget(self._all)

        def open_last_run(glance: Glance) -> None:
            if run := glance.task.last_run:
                session.open("run", run=run.identifier)

        columns: list[Column[Glance]] = [
            Column(
                tr("Name"), lambda glance: Cell(glance.task.name, glance.task.project_name or "", strong=True), share=4
            ),
            Column(
                tr("Last {} runs").format(RECENT_RUNS),
                _recent,
                116,
                on_click=lambda glance: session.open("runs", task=glance.task.identifier),
            ),
            Column(tr("Last run"), lambda glance: last_run_cell(glance.task.last_run), 150, on_click=open_last_run),
            Column(
                tr("Runs"),
                lambda glance: Cell(self._timings[glance.task.identifier], token="muted"),
                share=3,
            ),
            Column(
                "",
                lambda _: Cell(tr("Run"), button="play"),
                62,
                on_click=lambda glance: commands.run(glance.task.identifier),
            ),
        ]
        self._table = Table(tr("Recent workflows"), columns, row_height=59)
        self._table.opened.connect(lambda glance: commands.edit(glance.task.identifier))
        self._table.menu_for = lambda glance: commands.menu(glance.task)
        self.body.addLayout(column(self._table, None))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._table.set_column_shown(3, self.width() >= _ROOM_FOR_TIMINGS)

    def show_timings(self, timings: dict[str, str]) -> None:
        self._timings = defaultdict(lambda: tr("By hand"), timings)
        self._table.viewport().update()

    def show_workflows(self, workflows: WorkflowGlances) -> None:
        self._all.set_text(tr("All {}").format(number(workflows.total)))
        self._table.set_rows(workflows.rows)
        self._table.fit_height()


def _recent(glance: Glance) -> Cell:
    return Cell(
        ", ".join(status_look(state).text for state in glance.recent), paint=partial(_paint_recent, glance.recent)
    )


def _paint_recent(states: Sequence[str], painter: QPainter, box: QRect) -> None:
    """Draws a bar for each recent run. A run that went wrong is also taller, for colour-blind users."""
    tones = [None] * (RECENT_RUNS - len(states)) + [status_look(state).tone for state in states]
    for place, tone in enumerate(tones):
        height = {"bad": 19, "warn": 15}.get(tone or "", 12)
        bar = QRect(box.left() + 9 * place, box.center().y() + 8 - height, 6, height)
        paint_rounded(painter, bar, f"{tone}_solid" if tone else "neutral_soft", 2)


class DaysCard(Card):
    def __init__(self) -> None:
        super().__init__(tr("Runs, last {} days").format(DAYS))
        self._bars = Chart(tr("Runs on each day"), 110)
        self._rate, self._worst = Label("", "strong"), Label("", "strong", elide=True)
        self.body.addLayout(column(self._bars, margins=(16, 16, 16, 10)), 1)
        for title, figure in ((tr("Success rate"), self._rate), (tr("Fails most"), self._worst)):
            self.body.addWidget(holding(row(Label(title), None, figure, margins=(16, 13, 16, 12)), "ruled"))

    def show_activity(self, activity: Activity) -> None:
        show_runs(self._bars, activity.days, has_grid=False)
        self._rate.setText(percent(activity.success_rate))
        worst = activity.fails_most
        self._worst.setText(f"{worst.step} ({number(worst.failures)}×)" if worst else "–")
