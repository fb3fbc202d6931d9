"""The runs that one page has started, each followed to its end."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import QObject

from tipeline.features.apps.schemas import AppOutcome, RunnableRef
from tipeline.features.run_status import ACTIVE, RunStatus
from tipeline.features.runs.schemas import RunSummary
from tipeline.ui.apps.page_state import PageState
from tipeline.ui.page import Throttle
from tipeline.ui.runs.questions import QuestionDialog, asks_about_data
from tipeline.workflow.problems import UserError


@dataclass(eq=False)
class AppRun:
    """One start of a runnable."""

    name: str
    source: str = ""
    """The component whose event started the run."""
    outcome: AppOutcome = field(default_factory=AppOutcome)
    ended: bool = False
    asked: tuple[str, int] | None = None
    """The run and attempt whose question has been shown."""
    is_in_dialog: bool = False
    """Whether a question dialog is open. The run is not followed meanwhile, since an answer may replace the run."""

    @property
    def is_paused(self) -> bool:
        return bool(self.outcome.run and self.outcome.run.status == "paused")


class AppRuns(QObject):
    """Starts and follows a page's runs. A runnable can have several open runs, if earlier runs wait for a person."""

    def __init__(self, page: PageState, moved_on: Callable[[AppRun], object]) -> None:
        super().__init__(page)
        self._page, self._session, self._moved_on = page, page.session, moved_on
        self.shown: dict[str, AppRun] = {}
        """For each runnable, the run that has most recently started, paused or ended."""
        self._open: list[AppRun] = []
        self._following = Throttle(self, self._follow_all)
        self._session.changed.connect(self._notice)

    def keep_only(self, names: set[str]) -> None:
        self.shown = {name: attempt for name, attempt in self.shown.items() if name in names}
        self._open = [attempt for attempt in self._open if attempt.name in names]

    def is_running(self, name: str) -> bool:
        return any(attempt.name == name and not attempt.is_paused for attempt in self._open)

    def start(self, attempt: AppRun, inputs: dict[str, Any]) -> None:
        name, call = attempt.name, self._call(attempt.name)
        self._open.append(attempt)
        self.shown[name] = attempt
        self._page.put(("runnables", name, "error"), None)
        self._page.put(("runnables", name, "isRunning"), True)
        refused = partial(self._refused, attempt)
        if self._page.page.runnables[name].mode == "history":
            self._session.call(self, lambda services: services.apps.latest(call), partial(self._take, attempt), refused)
        else:
            self._session.call(
                self, lambda services: services.apps.start(call, inputs), partial(self._started, attempt), refused
            )

    def fail(self, attempt: AppRun, message: str) -> None:
        """Reports a run that could not be started as failed."""
        self._open.append(attempt)
        self._take(attempt, AppOutcome(error=message))

    def stop(self, name: str) -> None:
        if (attempt := self.shown.get(name)) and (run := attempt.outcome.run):
            self._session.call(self, lambda services: services.runs.cancel(run.identifier))

    def ask(self, name: str) -> None:
        """Show the question that the runnable's run waits on."""
        if (attempt := self.shown.get(name)) and (run := attempt.outcome.run) and asks_about_data(run):
            dialog = QuestionDialog(self._session, self._page.widget, run, partial(self._started, attempt))
            dialog.finished.connect(partial(self._leave_question, attempt))
            attempt.is_in_dialog = True
            dialog.open()

    def borrow_latest(self, name: str) -> None:
        """Shows the outputs of the workflow's latest run, for a runnable that has not run on this page."""

        def show(outcome: AppOutcome) -> None:
            if name in self._page.page.runnables and name not in self.shown:
                self._page.put(("runnables", name, "outputs"), outcome.outputs)

        call = self._call(name)
        self._session.call(self, lambda services: services.apps.latest(call), show, lambda _: show(AppOutcome()))

    def _call(self, name: str) -> RunnableRef:
        return RunnableRef(self._page.app.identifier, self._page.page.id, name, self._page.app.draft)

    def _started(self, attempt: AppRun, run: RunSummary) -> None:
        if attempt in self._open:
            attempt.outcome = AppOutcome(run)
            self._follow(attempt)

    def _leave_question(self, attempt: AppRun, _: int) -> None:
        attempt.is_in_dialog = False
        self._follow(attempt)

    def _notice(self, topics: frozenset[str]) -> None:
        if "runs" in topics:
            self._following.request()

    def _follow_all(self) -> None:
        for attempt in self._open:
            self._follow(attempt)
        for name, attempt in self.shown.items():
            if attempt.ended and self._page.page.runnables[name].mode == "history":
                self._watch_history(attempt)

    def _follow(self, attempt: AppRun) -> None:
        def take(outcome: AppOutcome) -> None:
            current = attempt.outcome.run
            if run and current and current.identifier == run.identifier and not attempt.is_in_dialog:
                self._take(attempt, outcome)

        if (run := attempt.outcome.run) and attempt in self._open:
            call, refused = self._call(attempt.name), partial(self._refused, attempt)
            self._session.load(
                self, lambda services: services.apps.outcome(call, run.identifier), take, refused, run.identifier
            )

    def _watch_history(self, attempt: AppRun) -> None:
        """Shows a newer run of the workflow, if there is one.

        No event waits for that run, so no reactions follow: they could start yet another run.
        """

        def compare(runs: list[RunSummary]) -> None:
            shown = attempt.outcome.run
            if self.shown.get(name) is attempt and runs and (not shown or shown.identifier != runs[0].identifier):
                self.start(AppRun(name, attempt.source), {})

        name, page = attempt.name, self._page
        if (workflow := page.app.workflows.get(page.page.runnables[name].workflow)) and not workflow.problem:
            task, refused = workflow.identifier, partial(self._refused, attempt)
            ended: list[RunStatus] = ["success", "partial"]
            self._session.load(
                self, lambda services: services.runs.list(task, ended, limit=1).rows, compare, refused, name
            )

    def _refused(self, attempt: AppRun, refusal: UserError) -> None:
        self._take(attempt, AppOutcome(error=str(refusal)))

    def _take(self, attempt: AppRun, outcome: AppOutcome) -> None:
        if attempt not in self._open:
            return
        name, run, was_paused = attempt.name, outcome.run, attempt.is_paused
        attempt.outcome, attempt.ended = outcome, not run or run.status not in (*ACTIVE, "paused")
        if attempt.ended:
            self._open.remove(attempt)
        question = (run.identifier, run.attempt) if run and asks_about_data(run) else None
        is_new_question = question is not None and question != attempt.asked
        if attempt.ended or is_new_question or attempt.is_paused != was_paused:
            self.shown[name] = attempt
        if self.shown[name] is attempt and (attempt.ended or attempt.is_paused):
            # The outputs of an earlier run must not be mistaken for this run's.
            self._page.put(("runnables", name, "outputs"), outcome.outputs)
            self._page.put(("runnables", name, "error"), outcome.error)
        self._page.put(("runnables", name, "isRunning"), self.is_running(name))
        self._page.changed.emit(("runnables", name, "run"))
        if is_new_question:
            attempt.asked = question
            if self._page.widget.isVisible():
                self.ask(name)
        self._moved_on(attempt)
