"""The dialog in which a workflow is chosen for an app."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from tipeline.features.workflows.schemas import WorkflowRow
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Card, Cell, Column, Dialog, EmptyState, SearchBox, Table


def choose_workflow(session: Session, parent: QWidget, title: str, then: Callable[[WorkflowRow], object]) -> None:
    def query(words: str) -> None:
        table.set_source(
            session, lambda services, at, n: services.workflows.list(words, helpers=False, offset=at, limit=n)
        )

    def take(task: WorkflowRow) -> None:
        dialog.accept()
        then(task)

    dialog, search = Dialog(parent, title, width=560), SearchBox(tr("Search workflows"))
    name: Column[WorkflowRow] = Column(
        "", lambda task: Cell(task.name, task.description.partition("\n")[0], strong=True)
    )
    table = Table(tr("Workflows"), [name], row_height=54, header=False)
    table.setMinimumHeight(280)
    table.set_empty(EmptyState("sitemap-outline", tr("No workflow found"), tr("Make one on the Workflows page.")))
    table.opened.connect(take)
    search.searched.connect(query)
    dialog.body.addWidget(search)
    dialog.body.addWidget(Card("", table))
    query("")
    dialog.open()
