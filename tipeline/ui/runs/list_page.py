"""Every run, newest first."""

from tipeline.features.run_status import RunStatus
from tipeline.features.runs.schemas import RunSummary
from tipeline.ui.page import BasePage
from tipeline.ui.runs.words import how_started, outcome, run_look
from tipeline.ui.session import Session
from tipeline.ui.text import counted, duration, moment, tr
from tipeline.ui.widgets import Button, Card, Cell, Column, DropDown, EmptyState, SearchBox, Table


class RunsPage(BasePage):
    topics = {"runs"}

    def __init__(self, session: Session) -> None:
        super().__init__(session, tr("Runs"))
        self._task: str | None = None
        self._filters: dict[str, tuple[RunStatus, ...]] = {
            tr("All runs"): (),
            tr("Under way"): ("pending", "running", "paused"),
            tr("Done"): ("success",),
            tr("Partly done"): ("partial",),
            tr("Failed"): ("failed", "interrupted"),
            tr("Canceled"): ("canceled",),
        }
        self._status = DropDown(tr("Status"))
        self._status.addItems(list(self._filters))
        self._status.currentIndexChanged.connect(self._query)
        self._search = SearchBox(tr("Search runs"))
        self._search.setFixedWidth(260)
        self._search.searched.connect(self._query)
        self._everything = Button(tr("Show all workflows"), "close", "quiet", lambda: session.open("runs"))
        self.header.notes.addWidget(self._everything)
        self.header.add(self._search, self._status, Button(tr("Machines"), on_click=lambda: session.open("machines")))
        columns: list[Column[RunSummary]] = [
            Column(tr("Workflow"), lambda run: Cell(run.workflow, how_started(run), strong=True)),
            Column(tr("Status"), lambda run: Cell(badge=run_look(run)), 160),
            Column(tr("Result"), lambda run: Cell(_result(run), token="muted")),
            Column(tr("Started"), lambda run: moment(run.started_at), 165),
            Column(tr("Took"), lambda run: Cell(duration(run.duration_seconds), token="muted"), 105, right=True),
        ]
        self._table = Table(tr("Runs"), columns, row_height=54)
        self._table.opened.connect(lambda run: session.open("run", run=run.identifier))
        self._first = Button(tr("Go to the workflows"), kind="primary", on_click=lambda: session.open("workflows"))
        self._empty = EmptyState("play-circle-outline", "", "", self._first)
        self._table.set_empty(self._empty)
        self.body.addWidget(Card("", self._table))

    def enter(self, task: str | None = None) -> None:
        self._task = task
        self._everything.setVisible(bool(task))
        self.header.title.setText(tr("Runs"))
        if task:
            title = self.header.title
            self.session.load(
                self,
                lambda services: services.workflows.get(task).name,
                lambda name: title.setText(tr("Runs of “{}”").format(name)),
            )
        self._query()

    def refresh(self) -> None:
        self._table.refresh()

    def _query(self) -> None:
        task, states, search = self._task, self._filters[self._status.currentText()], self._search.text().strip()
        narrowed = bool(states or search)
        if narrowed:
            self._empty.say(tr("No run matches"), tr("Try other words or another status."))
        else:
            self._empty.say(tr("No runs yet"), tr("Each run appears here with what it did, what failed and why."))
        self._first.setHidden(narrowed)
        self._table.set_source(
            self.session, lambda services, offset, limit: services.runs.list(task, states, search, None, offset, limit)
        )


def _result(run: RunSummary) -> str:
    warnings = run.warning_count and counted(run.warning_count, tr("{} warning"), tr("{} warnings"))
    return f"{outcome(run)} · {warnings}" if warnings else outcome(run)
