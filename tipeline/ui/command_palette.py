"""Ctrl+K: one search over pages, workflows, apps, runs, variables, templates and steps."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QWidget

from tipeline.features.home.search import Hit
from tipeline.ui.navigation import PAGES
from tipeline.ui.session import Session
from tipeline.ui.text import moment, tr
from tipeline.ui.widgets import Cell, Column, SearchBox, Table, column, status_look
from tipeline.ui.workflows.commands import WorkflowCommands


class _Found(NamedTuple):
    icon: str
    title: str
    detail: str
    kind: str
    go: Callable[[], object]


class CommandPalette(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(tr("Search"))
        self.resize(680, 440)
        self._session = session
        self._commands = WorkflowCommands(session, parent)
        self._shown_for: str | None = None
        self._enter_pressed = False
        self._box = SearchBox(tr("Search everything"))
        self._box.textChanged.connect(self._search)
        columns: list[Column[_Found]] = [
            Column("", lambda found: Cell(found.title, icon=found.icon), 270),
            Column("", lambda found: Cell(found.detail, token="muted")),
            Column("", lambda found: Cell(found.kind, token="muted"), 100, right=True),
        ]
        self._table = Table(tr("Results"), columns, row_height=38, header=False)
        self._table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._table.opened.connect(self._go)
        self.setLayout(column(column(self._box, margins=12), self._table, spacing=0, margins=1))
        self._search("")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._enter_pressed = True
            self._follow_enter()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self._table.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _follow_enter(self) -> None:
        """Opens the first result after Enter, as soon as the results for the typed text have arrived."""
        if self._enter_pressed and self._shown_for == self._box.text():
            self._enter_pressed = False
            if found := self._table.current():
                self._go(found)

    def _search(self, text: str) -> None:
        self._session.load(self, lambda services: services.search.find(text), partial(self._show, text))

    def _show(self, text: str, hits: list[Hit]) -> None:
        pages = [
            _Found(entry.icon, tr(entry.title), "", tr("Page"), partial(self._session.open, entry.name))
            for entry in PAGES
            if not entry.under and tr(entry.title).casefold().startswith(text.strip().casefold())
        ]
        found = [self._found(hit) for hit in hits]
        ask = partial(self._session.open, "assistant", ask=text)
        asking = _Found("message-text-outline", tr("Ask the assistant"), text.strip(), tr("Assistant"), ask)
        self._table.set_rows([*pages, *found, asking] if text.strip() else found + pages)
        self._table.selectRow(0)
        self._shown_for = text
        self._follow_enter()

    def _found(self, hit: Hit) -> _Found:
        session, commands = self._session, self._commands
        icon, kind, go = {
            "workflow": ("sitemap-outline", tr("Workflow"), partial(commands.edit, hit.key)),
            "app": ("view-dashboard-outline", tr("App"), partial(session.open, "apps", app=hit.key)),
            "run": ("play-circle-outline", tr("Run"), partial(session.open, "run", run=hit.key)),
            "variable": ("variable", tr("Variable"), partial(session.open, "variables", name=hit.key)),
            "template": (
                "file-document-multiple-outline",
                tr("Template"),
                partial(session.open, "workflows", templates=True),
            ),
            "action": ("shape-outline", tr("Step"), partial(commands.explain_step, hit.key)),
        }[hit.kind]
        detail = f"{status_look(hit.status).text} · {moment(hit.at)}" if hit.status and hit.at else hit.detail
        return _Found(icon, hit.title, detail, kind, go)

    def _go(self, found: _Found) -> None:
        self.accept()
        found.go()
