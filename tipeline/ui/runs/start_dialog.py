"""Asks for a workflow's inputs and starts a run or a preview."""

from collections.abc import Callable
from typing import Any, TypeAlias

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from tipeline.features.runs.requests import RunRequest
from tipeline.features.runs.schemas import RunSummary
from tipeline.features.workflows.schemas import WorkflowDetails
from tipeline.sdk import is_empty
from tipeline.services import Services
from tipeline.ui.runs.inputs import InputsForm
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, Dialog
from tipeline.workflow.problems import UserError
from tipeline.workflow.summaries import summary_of
from tipeline.workflow.variables import Variable

Started: TypeAlias = Callable[[RunSummary, dict[str, Any]], object]
"""Gets the new run, and the inputs that it was given."""

_STARTING = "startingRun"


def start_run(
    session: Session, parent: QWidget, request: RunRequest, started: Started | None = None, *, ask: bool = True
) -> None:
    """Asks for the inputs, and starts a run.

    Without `ask`, the form appears only if a required input has no value. Without `started`, the run's page opens.
    """
    if parent.property(_STARTING):  # A double click must not start two runs.
        return
    parent.setProperty(_STARTING, True)
    then = started or (lambda run, inputs: session.open("run", run=run.identifier, inputs=inputs))

    def prepare(services: Services) -> RunSummary | tuple[WorkflowDetails, list[Variable]]:
        assert request.task
        variables = services.workflows.inputs(request.task, request.document)
        if any(ask or (v.required and is_empty(request.inputs.get(v.name, v.value))) for v in variables):
            return services.workflows.get(request.task), variables
        names = {variable.name for variable in variables}
        return services.runs.start(replace(request, inputs={k: v for k, v in request.inputs.items() if k in names}))

    def go_on(answer: RunSummary | tuple[WorkflowDetails, list[Variable]]) -> None:
        parent.setProperty(_STARTING, False)
        if isinstance(answer, RunSummary):
            then(answer, request.inputs)
        else:
            RunDialog(session, parent, request, *answer, then, offer_preview=not started).open()

    def give_up(refusal: UserError) -> None:
        parent.setProperty(_STARTING, False)
        session.refuse(refusal)

    session.call(parent, prepare, go_on, give_up)


def start_saved(session: Session, parent: QWidget, request: RunRequest) -> None:
    """Runs the saved version. An unsaved draft is pointed out first, since its author may expect it to run."""
    task = str(request.task)

    def start() -> None:
        start_run(session, parent, request)

    def ask(details: WorkflowDetails) -> None:
        text = tr("They take effect once you save them in the builder. Until then, the last saved version runs.")
        dialog = Dialog(parent, tr("“{}” has unsaved changes").format(details.name), text)
        saved = tr("Preview the saved version") if request.preview else tr("Run the saved version")
        dialog.add_button(saved, dialog.accept, "plain").clicked.connect(start)
        dialog.add_button(tr("Open it"), dialog.accept).clicked.connect(lambda: session.open("builder", task=task))
        dialog.open()

    session.call(
        parent, lambda services: services.workflows.get(task), lambda found: ask(found) if found.draft else start()
    )


class RunDialog(Dialog):
    def __init__(
        self,
        session: Session,
        parent: QWidget,
        request: RunRequest,
        task: WorkflowDetails,
        variables: list[Variable],
        started: Started,
        *,
        offer_preview: bool,
    ) -> None:
        title = tr("Preview “{}”") if request.preview else tr("Run “{}”")
        super().__init__(parent, title.format(task.name), summary_of(task.description)[:400])
        self._session, self._request, self._started = session, request, started
        self._form = InputsForm(variables, request.inputs, task.folder)
        self.body.addWidget(self._form)
        if request.preview:
            self.add_button(tr("Preview"), lambda: self._start(True), icon="eye-outline")
        else:
            if offer_preview:
                self.buttons.insertWidget(0, Button(tr("Preview"), "eye-outline", on_click=lambda: self._start(True)))
            self.add_button(tr("Run"), lambda: self._start(False), icon="play")
        self._form.setFocus()

    def _start(self, preview: bool) -> None:
        request = replace(self._request, inputs=self._form.values(), preview=preview)
        self.submit(
            self._session, lambda services: services.runs.start(request), lambda run: self._started(run, request.inputs)
        )
