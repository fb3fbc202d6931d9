"""The components that list the runs of an app's workflows, and the approvals that are waiting."""

from typing import Any, Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout

from tipeline.features.runs.schemas import ApprovalRow, RunSummary
from tipeline.sdk import StepError
from tipeline.services import Services
from tipeline.ui.apps.components.base import View
from tipeline.ui.page import Throttle
from tipeline.ui.runs.approval_dialog import ApprovalDialog
from tipeline.ui.runs.questions import QuestionDialog, asks_about_data
from tipeline.ui.runs.words import progress, run_look
from tipeline.ui.text import moment, tr
from tipeline.ui.widgets import Cell, Column, Label, Table, column, holding, row

T = TypeVar("T")

_MOST_RUNS = 50


class _Listing(View, Generic[T]):
    margins = (0, 0, 0, 4)

    def make_table(self) -> tuple[Table[T], str]:
        """Returns the table, and the text to show when the table is empty."""
        raise NotImplementedError

    @staticmethod
    def fetch(services: Services, tasks: list[str]) -> list[Any]:
        raise NotImplementedError

    def build(self) -> QLayout:
        self._heading = Label("", "strong", elide=True)
        self.table, nothing = self.make_table()
        self.table.set_empty(empty := Label(nothing, "muted"))
        empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._loading = Throttle(self, self._load)
        self.session.changed.connect(self._notice)
        top = holding(row(self._heading, margins=(16, 0, 16, 0)), "card_top")
        top.setFixedHeight(48)
        return column(top, self.table, spacing=0)

    def present(self) -> None:
        self._heading.setText(self.title)
        self.table.setAccessibleName(self.title)
        self._load()
        if (alias := self.text("workflow")) and alias not in self.page.app.workflows:
            raise StepError(tr("The app has no workflow “{}”.").format(alias))

    def _notice(self, topics: frozenset[str]) -> None:
        if "runs" in topics:
            self._loading.request()

    def _load(self) -> None:
        alias, fetch = self.text("workflow"), self.fetch
        found = {workflow.identifier for name, workflow in self.page.app.workflows.items() if alias in ("", name)}
        tasks = sorted(found - {""})
        self.session.load(
            self, lambda services: fetch(services, tasks), self.table.set_rows, lambda r: self.show_fault(str(r))
        )


class RunsView(_Listing[RunSummary]):
    def make_table(self) -> tuple[Table[RunSummary], str]:
        columns: list[Column[RunSummary]] = [
            Column(tr("Started"), lambda run: moment(run.started_at), 135),
            Column(tr("Result"), lambda run: Cell(badge=run_look(run)), 150),
            Column("", lambda run: Cell(_outcome(run), token="muted")),
        ]
        table = Table("", columns, header=False)
        table.opened.connect(self._ask)
        return table, tr("No runs yet")

    def _ask(self, run: RunSummary) -> None:
        if asks_about_data(run) and self.page.app.draft is None:
            QuestionDialog(self.session, self, run).open()

    @staticmethod
    def fetch(services: Services, tasks: list[str]) -> list[Any]:
        runs = [run for task in tasks for run in services.runs.list(task, limit=_MOST_RUNS).rows]
        return sorted(runs, key=lambda run: run.started_at, reverse=True)[:_MOST_RUNS]


class ApprovalsView(_Listing[ApprovalRow]):
    def make_table(self) -> tuple[Table[ApprovalRow], str]:
        columns: list[Column[ApprovalRow]] = [
            Column(tr("Question"), lambda asked: Cell(asked.title, moment(asked.created_at), strong=True)),
            Column("", lambda _: Cell(tr("Answer"), button="chevron-right"), 56),
        ]
        table = Table("", columns, row_height=56, header=False)
        table.opened.connect(self._ask)
        return table, tr("Nothing is waiting")

    @staticmethod
    def fetch(services: Services, tasks: list[str]) -> list[Any]:
        return [asked for asked in services.approvals.list() if services.runs.summary(asked.run).task in tasks]

    def _ask(self, asked: ApprovalRow) -> None:
        dialog = ApprovalDialog(self.session, self, asked, False, True)
        if self.page.app.draft is not None:
            dialog.set_busy(True)
            dialog.error.say(tr("Nothing is changed in the builder. Open the app to answer."))
        dialog.open()


def _outcome(run: RunSummary) -> str:
    if run.question and asks_about_data(run):
        return tr("Click to answer: {}").format(run.question.message)
    return run.error or (progress(run) if run.items else "")
