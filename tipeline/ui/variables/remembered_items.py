"""The items that loops have remembered as done, so as to skip them in later runs."""

from tipeline.db.paging import Page
from tipeline.features.runs.done_items import DoneRow
from tipeline.features.workflows.schemas import WorkflowRow
from tipeline.ui.session import Session
from tipeline.ui.text import moment, tr
from tipeline.ui.widgets import Cell, Column, DropDown, EmptyState, Table, confirm

_MOST_WORKFLOWS = 5000


class RememberedItems(Table[DoneRow]):
    def __init__(self, session: Session) -> None:
        columns: list[Column[DoneRow]] = [
            Column(tr("Item"), lambda item: item.label),
            Column(
                tr("Done"),
                lambda item: Cell(moment(item.done_at) if item.finished else tr("Begun, not finished"), token="muted"),
                180,
            ),
            Column("", lambda _: Cell(tr("Forget"), button="eraser"), 60, on_click=self._forget),
        ]
        super().__init__(tr("Remembered items"), columns, row_height=42)
        self._session = session
        self._search = ""
        self.workflow = DropDown(tr("Workflow"), flat=True)
        self.workflow.setPlaceholderText(tr("No workflows yet"))
        self.workflow.currentIndexChanged.connect(self._query)
        self.menu_for = lambda item: [
            (tr("Show the run that did it"), "history", lambda: session.open("run", run=item.run)),
            (tr("Forget…"), "eraser", lambda: self._forget(item)),
        ]
        self.opened.connect(self.show_menu)
        text = tr("A loop that does each item only once lists the done ones here. Forget one to have it done again.")
        self.set_empty(EmptyState("check-all", tr("No remembered items"), text))

    def search(self, text: str) -> None:
        self._search = text
        self._session.load(self, lambda services: services.workflows.list(limit=_MOST_WORKFLOWS), self._offer)

    def _offer(self, tasks: Page[WorkflowRow]) -> None:
        self.workflow.offer((task.name, task.identifier) for task in tasks.rows)
        self._query()

    def _query(self) -> None:
        task, search = self.workflow.currentData(), self._search
        if task:
            self.set_source(
                self._session, lambda services, offset, limit: services.done_items.list(task, search, offset, limit)
            )
        else:
            self.set_rows([])

    def _forget(self, item: DoneRow) -> None:
        confirm(
            self,
            tr("Forget “{}”?").format(item.label),
            tr("The next run does this item again, with everything that it sends or writes."),
            tr("Forget"),
            lambda: self._session.call(
                self, lambda services: services.done_items.forget([item.id]), lambda _: self.refresh()
            ),
        )
