"""One request: its answer, what it proposes, and what was sent for it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from tipeline.features.assistant.schemas import Proposal, Request
from tipeline.features.runs.requests import RunRequest
from tipeline.features.runs.schemas import RunSummary
from tipeline.features.workflows.schemas import WorkflowDetails
from tipeline.services import Services
from tipeline.ui.assistant.rows import rows_table
from tipeline.ui.runs.inputs import InputsForm
from tipeline.ui.runs.start_dialog import start_run
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.theme import fixed_font
from tipeline.ui.widgets import (
    Badge,
    Button,
    Card,
    Disclosure,
    Label,
    Look,
    Notice,
    clear,
    column,
    row,
)
from tipeline.workflow.problems import UserError
from tipeline.workflow.schema import DRAFT_TAG
from tipeline.workflow.variables import Variable


class _Shown(NamedTuple):
    request: Request
    task: WorkflowDetails | None
    variables: list[Variable]


class _Previewed(NamedTuple):
    """The latest preview of a proposal. While the form has the same inputs, Run runs what that preview showed."""

    request: int
    task: str | None
    inputs: dict[str, Any]
    run: str


def request_look(request: Request) -> Look:
    return {
        "running": Look(tr("Working"), "accent", "progress-clock"),
        "proposed": Look(tr("Needs your OK"), "accent", "hand-back-right-outline"),
        "done": Look(tr("Answered"), "good", "check"),
        "error": Look(tr("No answer"), "bad", "close"),
    }[request.status]


class AnswerCard(Card):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setAccessibleName(tr("Answer"))
        self.request: int | None = None
        self._session = session
        self._shown: object = None
        self._form: InputsForm | None = None
        self._previewed: _Previewed | None = None
        self._refusal = Notice()
        self._parts = column(spacing=14, margins=(20, 14, 20, 14))
        self.body.addLayout(self._parts)

    def open(self, request: Request) -> None:
        self.request = request.id
        self.refresh()

    def refresh(self) -> None:
        if (wanted := self.request) is not None:
            self._session.load(self, partial(_load, wanted), self._show)

    def _show(self, shown: _Shown) -> None:
        request, details = shown.request, shown.request.details
        is_draft = bool(details.drafted and shown.task and DRAFT_TAG in map(str.casefold, shown.task.tags))
        # Not rebuilding keeps what was typed in the form.
        if request.id != self.request or (request, is_draft) == self._shown:
            return
        self._shown, self._form = (request, is_draft), None
        self.setEnabled(True)
        clear(self._parts)
        add = self._parts.addWidget
        head = row(Label(request.prompt, "muted", wrap=True), Badge(request_look(request)))
        head.setStretch(0, 1)
        self._parts.addLayout(head)
        headline, _, more = (request.answer or tr("Working on it…") * (request.status == "running")).partition("\n")
        for text, role in ((headline, "heading"), (more, "")):
            if text:
                add(Label(text, role, wrap=True))
        if details.proposal:
            self._add_proposal(details.proposal, shown)
        if details.remark:
            self._parts.addLayout(
                column(Label(tr("The model says"), "caption"), Label(details.remark, wrap=True), spacing=5)
            )
        if details.rows and details.rows.rows:
            add(rows_table(self._session, details.rows))
        for tone, text in (("bad", request.error or ""), *(("warn", note) for note in details.notes)):
            add(notice := Notice(tone))
            notice.say(text)
        self._refusal = Notice()
        add(self._refusal)
        if buttons := self._buttons(request, is_draft=is_draft):
            self._parts.addLayout(row(*buttons, None))
        if details.others and request.status != "running":
            self._add_others(request)
        sent = "\n\n".join(message.transcript for message in details.sent)
        yaml = details.proposal.yaml if details.proposal else ""
        for title, text in (
            (tr("YAML"), yaml),
            (tr("The query"), details.query),
            (tr("What was sent to the model"), sent),
        ):
            if text:
                add(Disclosure(title, _code(title, text)))
        self.show()

    def _add_proposal(self, proposal: Proposal, shown: _Shown) -> None:
        if proposal.workflow and proposal.workflow.summary:
            self._parts.addWidget(Label(proposal.workflow.summary, "muted", wrap=True))
        if proposal.lines:
            self._parts.addWidget(Label("\n".join(proposal.lines), wrap=True))
        if shown.task and shown.variables:
            self._form = InputsForm(shown.variables, proposal.inputs, shown.task.folder, scrolls=False)
            self._form.setMaximumWidth(560)
            self._parts.addWidget(self._form)

    def _add_others(self, request: Request) -> None:
        others = column(Label(tr("Or did you mean"), "caption"), spacing=2)
        for place, other in enumerate(request.details.others):
            choose = partial(self._choose, request, place)
            others.addLayout(row(Button(other.name, "arrow-right", "quiet", choose), None))
        self._parts.addLayout(others)

    def _buttons(self, request: Request, *, is_draft: bool) -> list[Button]:
        buttons, go_to = [], self._session.open
        cancel = partial(self._act, lambda services: services.assistant.cancel(request.id))
        if proposal := request.details.proposal:
            text, icon = {
                "run": (tr("Run"), "play"),
                "schedule": (tr("Schedule"), "calendar-clock-outline"),
                "install": (tr("Install"), "download-outline"),
                "draft": (tr("Save and preview"), "eye-outline"),
            }[proposal.kind]
            buttons.append(Button(text, icon, "primary", lambda: self._confirm(request, proposal)))
            if proposal.kind in ("run", "schedule"):
                buttons.append(Button(tr("Preview"), "eye-outline", on_click=lambda: self._preview(request)))
            buttons.append(Button(tr("No, thanks"), on_click=cancel))
        elif request.run:
            buttons.append(
                Button(tr("Open the run"), "play-circle-outline", on_click=partial(go_to, "run", run=request.run))
            )
        elif request.details.drafted and (task := request.task):
            buttons.append(
                Button(tr("Open in the builder"), "pencil-outline", on_click=partial(go_to, "builder", task=task))
            )
            if is_draft:
                ready = partial(self._act, lambda services: services.assistant.mark_ready(task))
                buttons.append(Button(tr("Mark as ready"), "check", on_click=ready))
        if request.status == "running":
            buttons.append(Button(tr("Stop waiting") if request.run else tr("Cancel"), on_click=cancel))
        return buttons

    def _confirm(self, request: Request, proposal: Proposal) -> None:
        def done(confirmed: Request) -> None:
            if confirmed.details.drafted:
                self._session.open("builder", task=confirmed.task, preview=True)

        inputs, previewed, self._previewed = self._inputs(), self._previewed, None
        preview = previewed.run if previewed and previewed[:3] == (request.id, request.task, inputs) else None
        self._act(lambda services: services.assistant.confirm(request.id, proposal, inputs, preview), done)

    def _choose(self, request: Request, place: int) -> None:
        self._act(lambda services: services.assistant.choose(request.id, place))

    def _preview(self, request: Request) -> None:
        def started(run: RunSummary, inputs: dict[str, Any]) -> None:
            self._previewed = _Previewed(request.id, request.task, inputs, run.identifier)
            self._session.open("run", run=run.identifier, inputs=inputs)

        wanted = RunRequest(request.task, inputs=self._inputs(), preview=True)
        start_run(self._session, self, wanted, started, ask=False)

    def _inputs(self) -> dict[str, Any]:
        return self._form.values() if self._form else {}

    def _act(self, work: Callable[[Services], Any], then: Callable[[Any], object] = lambda _: None) -> None:
        def done(result: Any) -> None:
            self.setEnabled(True)
            self.refresh()
            then(result)

        def failed(refusal: UserError) -> None:
            self.setEnabled(True)
            self._refusal.say(str(refusal))

        self.setEnabled(False)
        self._session.call(self, work, done, failed)


def _load(number: int, services: Services) -> _Shown:
    request = services.assistant.get(number)
    if request.task is None or not (request.details.proposal or request.details.drafted):
        return _Shown(request, None, [])
    try:
        return _Shown(request, services.workflows.get(request.task), services.workflows.inputs(request.task))
    except UserError as refusal:  # The workflow has been deleted since.
        request.error = str(refusal)
        return _Shown(request, None, [])


def _code(title: str, text: str) -> QWidget:
    view = QPlainTextEdit(text, readOnly=True)
    view.setAccessibleName(title)
    view.setFont(fixed_font())
    view.setFixedHeight(min(260, 50 + 20 * text.count("\n")))
    return view
