"""What a person can do about a run, from its page or from Home."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, TypeAlias

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from tipeline.features.runs.requests import ResumeRequest, RunRequest
from tipeline.features.runs.schemas import ApprovalRow, FailureRow, RunResult, RunSummary
from tipeline.services import Services
from tipeline.ui.runs.approval_dialog import ApprovalDialog
from tipeline.ui.runs.earlier_inputs import earlier_inputs
from tipeline.ui.runs.inputs import InputsForm
from tipeline.ui.runs.start_dialog import start_saved
from tipeline.ui.runs.undo import UndoDialog
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Dialog, Label
from tipeline.workflow.problems import UserError
from tipeline.workflow.variables import Variable

_GoOn: TypeAlias = Callable[[Services, dict[str, Any]], RunSummary]


class RunCommands:
    """The commands on a run. Before a resume or a retry, the user may correct the run's starting values."""

    def __init__(
        self, session: Session, parent: QWidget, on_new_run: Callable[[RunSummary], object] | None = None
    ) -> None:
        self._session = session
        self._parent = parent
        self._on_new_run = on_new_run or self.open
        self._busy = False

    def open(self, run: RunSummary) -> None:
        self._session.open("run", run=run.identifier)

    def resume(self, run: RunSummary, failures: list[FailureRow]) -> None:
        def go_on(services: Services, values: dict[str, Any]) -> RunSummary:
            return services.runs.resume(run.identifier, ResumeRequest(values))

        text = tr("The steps that are finished won’t run again. A value that you correct applies from here on.")
        stopped_in_item = any(failure.item and failure.handled == "stopped" for failure in failures)
        if run.items and run.items.failed > int(stopped_in_item):  # A resume redoes the item that stopped the run.
            text += " " + tr("Items that failed earlier in the run are left for a retry.")
        self._continue(run, go_on, tr("Resume “{}”"), text, tr("Resume"))

    def retry(self, run: RunSummary) -> None:
        def go_on(services: Services, values: dict[str, Any]) -> RunSummary:
            return services.runs.retry(run.identifier, values)

        text = tr("A new run uses the workflow and the data as they are now. What was done won’t be done again.")
        self._continue(run, go_on, tr("Retry “{}”"), text, tr("Retry"))

    def run_again(self, result: RunResult, inputs: dict[str, Any]) -> None:
        """Opens the run form. Without `inputs`, the form starts with what is still known of the run's inputs."""

        def start(given: dict[str, Any]) -> None:
            start_saved(self._session, self._parent, RunRequest(task=result.summary.task, inputs=given))

        self._once(lambda services: inputs or earlier_inputs(services, result), start)

    def run_for_real(self, preview: RunSummary) -> None:
        self._once(lambda services: services.previews.run_for_real(preview.identifier), self._on_new_run)

    def preview_again(self, run: RunSummary) -> None:
        self._once(lambda services: services.previews.again(run.identifier), self._on_new_run)

    def answer(self, run: RunSummary, answer: Literal["retry", "skip"], for_all: bool = False) -> None:
        request = ResumeRequest(answer=answer, for_all=for_all, question=run.question.key if run.question else None)
        self._once(lambda services: services.runs.resume(run.identifier, request))

    def go_on(self, run: RunSummary, answer: Callable[[Services], RunSummary]) -> None:
        """Sends the answer to a run's question. If that starts a new run, the new run's page opens."""
        self._once(answer, lambda now: now.identifier != run.identifier and self._on_new_run(now))

    def cancel(self, run: RunSummary, *, at_once: bool = False) -> None:
        self._session.call(self._parent, lambda services: services.runs.cancel(run.identifier, at_once))

    def undo(self, result: RunResult) -> None:
        UndoDialog(self._session, self._parent, result).open()

    def copy_report(self, run: RunSummary) -> None:
        def copy(report: str) -> None:
            QGuiApplication.clipboard().setText(report)
            self._session.toast(tr("The report is on the clipboard."))

        self._session.call(self._parent, lambda services: services.insights.report(run.identifier), copy)

    def decide(self, run: RunSummary, approved: bool) -> None:
        """Opens the whole approval request, in which the user confirms the decision."""

        def ask(approvals: list[ApprovalRow]) -> None:
            if approval := next((found for found in approvals if found.run == run.identifier), None):
                ApprovalDialog(self._session, self._parent, approval, approved).open()
            else:
                self._session.refuse(UserError(tr("This run no longer waits for approval.")))

        self._once(lambda services: services.approvals.list(), ask)

    def _continue(self, run: RunSummary, go_on: _GoOn, title: str, text: str, button: str) -> None:
        def ask(variables: list[Variable]) -> None:
            if not variables:
                self._once(lambda services: go_on(services, {}), self.open)
                return
            dialog, form = Dialog(self._parent, title.format(run.workflow), text), InputsForm(variables)
            dialog.body.addWidget(form)
            if run.trigger == "schedule":
                dialog.body.addWidget(
                    Label(tr("The schedule keeps its own values. Change those under Schedules."), "small")
                )

            def submit() -> None:
                values = form.values()
                dialog.submit(self._session, lambda services: go_on(services, values), self.open)

            dialog.add_button(button, submit)
            dialog.open()

        self._once(lambda services: services.runs.variables_to_correct(run.identifier), ask)

    def _once(self, work: Callable[[Services], Any], then: Callable[[Any], object] | None = None) -> None:
        """Calls `work` unless an earlier call is under way, so that a second click does nothing."""

        def finish(report: Callable[[Any], object] | None, answer: object) -> None:
            self._busy = False
            if report:
                report(answer)

        if not self._busy:
            self._busy = True
            self._session.call(self._parent, work, partial(finish, then), partial(finish, self._session.refuse))
