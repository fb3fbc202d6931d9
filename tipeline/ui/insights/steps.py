"""The steps that fail most, and the slowest."""

from PySide6.QtWidgets import QWidget

from tipeline.features.insights.queries import QueryResult
from tipeline.features.insights.statistics import RUNS_TIMED, FailingStep, SlowStep
from tipeline.ui.insights.export_button import ExportButton
from tipeline.ui.session import Session
from tipeline.ui.text import duration, number, tr
from tipeline.ui.widgets import Card, Cell, Column, EmptyState, Label, Table, row


class StepsTab(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._failing_answer = self._slow_answer = QueryResult([], [])
        failing: list[Column[FailingStep]] = [
            Column(tr("Step"), lambda s: Cell(s.step, f"{s.workflow} · {s.message}", strong=True, tip=s.message)),
            Column(tr("Failures"), lambda step: number(step.failures), 90, right=True),
        ]
        slow: list[Column[SlowStep]] = [
            Column(tr("Step"), lambda step: Cell(step.step, step.workflow, strong=True)),
            Column(tr("Times"), lambda step: Cell(number(step.executions), token="muted"), 85, right=True),
            Column(tr("Average"), lambda step: duration(step.average_seconds), 115, right=True),
        ]
        self._failing = Table(tr("Steps that fail most"), failing, row_height=56)
        self._failing.opened.connect(lambda step: session.open("run", run=step.run, step_result=step.step_result))
        self._failing.set_empty(EmptyState("check", tr("No step failed in this period")))
        self._slow = Table(tr("Slowest steps"), slow, row_height=56)
        self._slow.opened.connect(self._open_slow)
        self._slow.set_empty(EmptyState("timer-outline", tr("No step ran in this period")))
        left, right = Card(tr("Steps that fail most"), self._failing), Card(tr("Slowest steps"), self._slow)
        left.heading.addWidget(ExportButton(session, tr("Failing steps"), lambda: lambda _: self._failing_answer))
        right.heading.insertWidget(1, Label(tr("in each workflow's last {} runs").format(RUNS_TIMED), "small"))
        right.heading.addWidget(ExportButton(session, tr("Slowest steps"), lambda: lambda _: self._slow_answer))
        layout = row(spacing=16)
        layout.addWidget(left, 1)
        layout.addWidget(right, 1)
        self.setLayout(layout)

    def load(self, since: str, flow: str | None) -> None:
        self._session.load(
            self,
            lambda services: (services.insights.overview(since, flow).failing, services.insights.slowest(since, flow)),
            lambda found: self._fill(*found),
        )

    def _fill(self, failing: list[FailingStep], slowest: list[SlowStep]) -> None:
        self._failing.set_rows(failing)
        self._slow.set_rows(slowest)
        self._failing_answer = QueryResult(
            ["flow_name", "step_name", "failures", "last_message"],
            [[step.workflow, step.step, step.failures, step.message] for step in failing],
        )
        self._slow_answer = QueryResult(
            ["flow_name", "step_name", "executions", "average_seconds"],
            [[step.workflow, step.step, step.executions, step.average_seconds] for step in slowest],
        )

    def _open_slow(self, step: SlowStep) -> None:
        self._session.call(
            self,
            lambda services: services.insights.slowest_result(step.key),
            lambda result: self._session.open("run", run=step.run, step_result=result),
        )
