"""The Assistant page: a request and its answer, earlier requests, and what other programs may run."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from tipeline.features.assistant.mcp_access import McpWorkflow
from tipeline.features.assistant.schemas import ModelInfo, Request
from tipeline.ui.assistant.answer import AnswerCard, request_look
from tipeline.ui.assistant.model import ModelDialog
from tipeline.ui.page import MARGINS, BasePage
from tipeline.ui.session import Session
from tipeline.ui.text import moment, tr
from tipeline.ui.widgets import (
    Button,
    Card,
    Cell,
    Column,
    EmptyState,
    Label,
    Look,
    Table,
    column,
    holding,
    row,
    scrolling,
)
from tipeline.workflow.problems import UserError


class AssistantPage(BasePage):
    topics = {"assistant", "settings", "tasks"}

    def __init__(self, session: Session) -> None:
        super().__init__(session, tr("Assistant"))
        self.header.add(Button(tr("Model"), "chip", on_click=self._choose_model))
        self._box = QLineEdit(placeholderText=tr("Say what to do, or ask about past runs"))
        self._box.setAccessibleName(tr("Your request"))
        self._box.returnPressed.connect(self._ask_typed)
        self._model = Label("", "small", wrap=True)
        self._card = AnswerCard(session)
        self._card.hide()
        examples = (tr("What failed last night?"), tr("What ran this week?"), tr("Merge the monthly files"))
        self._empty = EmptyState(
            "message-text-outline",
            tr("Ask in plain words"),
            tr("It finds a workflow and proposes it. Nothing is run, scheduled or installed without your OK."),
            *(Button(example, on_click=partial(self._ask, example)) for example in examples),
        )
        self._empty.setMinimumHeight(380)
        asking = column(row(self._box, Button(tr("Ask"), "send-outline", on_click=self._ask_typed)), self._model)
        self._asking = scrolling(column(asking, self._card, self._empty, None, spacing=16, margins=MARGINS))
        self._tabs = self.add_tabs()
        self._tabs.add(tr("Ask"), self._asking)
        self._tabs.add(tr("History"), self._history_tab())
        self._tabs.add(tr("Other programs"), self._programs_tab())

    def enter(self, ask: str = "", explain: str = "", failure: int | None = None) -> None:
        """`ask` is a request to submit. `explain` is the identifier of a run to explain."""
        self._tabs.select(self._asking)
        self._box.setFocus()
        if explain:
            self.session.call(self, lambda services: services.assistant.explain(explain, failure), self._open)
        elif ask:
            self._ask(ask)

    def refresh(self) -> None:
        self.session.load(
            self, lambda services: services.assistant.model(), lambda info: self._model.setText(info.words)
        )
        self.session.load(self._programs, lambda services: services.mcp_access.workflows(), self._programs.set_rows)
        self._history.refresh()
        self._card.refresh()

    def _history_tab(self) -> QWidget:
        columns: list[Column[Request]] = [
            Column(tr("Request"), lambda r: Cell(r.prompt, (r.error or r.answer).partition("\n")[0], strong=True)),
            Column(tr("Status"), lambda r: Cell(badge=request_look(r)), 160),
            Column(tr("Asked"), lambda r: Cell(moment(r.created_at), token="muted"), 170),
        ]
        self._history = Table(tr("Requests"), columns, row_height=56)
        self._history.set_source(self.session, lambda services, offset, limit: services.assistant.list(offset, limit))
        self._history.set_empty(EmptyState("history", tr("No requests yet"), tr("What you ask is listed here.")))
        self._history.opened.connect(self._open)
        return holding(column(Card("", self._history), margins=MARGINS))

    def _programs_tab(self) -> QWidget:
        looks = {
            True: Look(tr("May be run"), "good", "play"),
            False: Look(tr("Preview only"), "neutral", "eye-outline"),
        }
        columns: list[Column[McpWorkflow]] = [
            Column(tr("Workflow"), lambda w: Cell(w.name, w.summary, strong=True)),
            Column(tr("Access"), lambda w: Cell(badge=looks[w.can_run]), 160),
            Column("", _switch, 56, on_click=self._turn),
        ]
        self._programs = Table(tr("Workflows"), columns, row_height=56)
        self._programs.set_empty(EmptyState("sitemap-outline", tr("No workflows yet"), tr("They will be listed here.")))
        text = tr(
            "An AI program that speaks MCP can use Tipeline: give it the command “tipeline mcp”. It can then look at "
            "your workflows and their history, and preview them. Those that you unlock, it can run without asking."
        )
        parts = column(Label(text, "muted", wrap=True), Card("", self._programs), spacing=14, margins=MARGINS)
        parts.setStretch(1, 1)
        return holding(parts)

    def _turn(self, workflow: McpWorkflow) -> None:
        self.session.call(
            self, lambda services: services.mcp_access.set_open(workflow.identifier, not workflow.can_run)
        )

    def _ask_typed(self) -> None:
        if words := self._box.text().strip():
            self._ask(words)

    def _ask(self, words: str) -> None:
        def failed(refusal: UserError) -> None:
            self._box.setText(words)
            self.session.refuse(refusal)

        self._box.clear()
        self.session.call(self, lambda services: services.assistant.ask(words), self._open, failed, in_order=True)

    def _open(self, request: Request) -> None:
        self._tabs.select(self._asking)
        self._empty.hide()
        self._card.open(request)

    def _choose_model(self) -> None:
        def show(info: ModelInfo) -> None:
            ModelDialog(self.session, self, info).open()

        self.session.call(self, lambda services: services.assistant.model(), show)


def _switch(workflow: McpWorkflow) -> Cell:
    if workflow.can_run:
        return Cell(tr("Take back"), button="lock-outline")
    return Cell(tr("Allow running"), button="lock-open-variant-outline")
