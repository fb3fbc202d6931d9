"""One open page at work: its values, its events and the runs that they start."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from tipeline.apps.access import AppWorkflow
from tipeline.apps.bindings import Values, references_of, touches
from tipeline.apps.document import AppPage, Reaction
from tipeline.core.apps import Call, Outcome
from tipeline.history.shapes import ACTIVE, RunSummary, State
from tipeline.sdk import StepError, display
from tipeline.ui.page import Throttle
from tipeline.ui.runs.questions import QuestionDialog, asks_about_data
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import confirm
from tipeline.workflow.problems import Refusal
from tipeline.workflow.source import Document
from tipeline.workflow.templates import Reference

_TYPING_MS = 400


@dataclass
class OpenApp:
    """What the pages of one open app share."""

    session: Session
    identifier: str
    state: dict[str, Any]
    workflows: dict[str, AppWorkflow] = field(default_factory=dict)
    draft: Document | None = None
    """In the builder, where every run is a preview."""


@dataclass
class Attempt:
    """The latest start of a runnable."""

    source: str = ""
    """The component whose event started it."""
    chain: tuple[str, ...] = ()
    """The runnables whose ends led to it."""
    outcome: Outcome = field(default_factory=Outcome)
    ended: bool = False
    unasked: bool = False
    """It only shows a newer run, so no events follow. They could start yet another."""
    again: bool = False
    """A look-up was asked for once more meanwhile."""
    asked: tuple[str, int] | None = None
    """The run and attempt whose question has been shown."""


class PageRun(QObject):
    changed = Signal(object)
    """The path of a value. A runnable's progress is the path runnables, NAME, run."""
    said = Signal(str, str)
    """A message and its variant."""
    navigated = Signal(str, object)

    def __init__(self, parent: QWidget, app: OpenApp, page: AppPage) -> None:
        super().__init__(parent)
        self._widget = parent
        self.app, self.session = app, app.session
        self.values = Values(app.state, {})
        self.attempts: dict[str, Attempt] = {}
        self._loaded: dict[str, str] = {}
        self._outdated: set[str] = set()
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._pause.timeout.connect(self._look_up_again)
        self._following = Throttle(self, self._follow_runs)
        self.session.changed.connect(self._notice)
        self.set_page(page)

    def set_page(self, page: AppPage) -> None:
        self.page = page
        self.values.follow_page(page)
        self.attempts = {name: attempt for name, attempt in self.attempts.items() if name in page.runnables}
        self._look_ups = {
            name: references_of(runnable.inputs)
            for name, runnable in page.runnables.items()
            if runnable.trigger == "load" and not runnable.persist
        }

    def load(self, *, only_new: bool = False) -> None:
        """In the builder, a runnable that has not run yet shows what its workflow last gave."""
        self._outdated.clear()
        loaded, self._loaded = self._loaded, {name: part.trigger for name, part in self.page.runnables.items()}
        for name, runnable in self.page.runnables.items():
            if only_new and loaded.get(name) == runnable.trigger:
                continue
            if runnable.trigger == "load":
                self.run(name)
            elif self.app.draft is not None and name not in self.attempts:
                self._borrow_latest(name)

    def put(self, path: Reference, value: Any) -> None:
        if self.values.put(path, value):
            self.changed.emit(path)
            if path[0] != "runnables" and (due := {n for n, read in self._look_ups.items() if touches(read, path)}):
                self._outdated |= due
                self._pause.start()

    def is_running(self, name: str) -> bool:
        return bool(self.values.names["runnables"].get(name, {}).get("isRunning"))

    def react(self, reactions: Sequence[Reaction], source: str, chain: tuple[str, ...] = (), **extra: Any) -> None:
        """Raises StepError at a faulty binding, and leaves the rest undone."""
        for reaction in reactions:
            match reaction.type:
                case "run" if reaction.runnable not in self.page.runnables:
                    raise StepError(tr("There is no runnable “{}” on this page.").format(reaction.runnable))
                case "run" if reaction.runnable not in chain:
                    self.run(reaction.runnable, source, chain)
                case "toast":
                    self.said.emit(display(self.values.evaluate(reaction.message, **extra)), reaction.variant)
                case "navigate":
                    self.navigated.emit(reaction.page, self.values.evaluate(reaction.params, **extra))
                case "setState":
                    self.put(("state", reaction.key), self.values.evaluate(reaction.value, **extra))

    def run(self, name: str, source: str = "", chain: tuple[str, ...] = ()) -> None:
        """While it is running, asking again starts nothing: a double click must not do the work twice."""
        runnable, attempt = self.page.runnables[name], Attempt(source, chain)
        if self.is_running(name):
            self.attempts[name].again = runnable.only_looks
            return
        try:
            inputs, question = self.values.evaluate([runnable.inputs, runnable.confirm])
        except StepError as error:
            self.attempts[name] = attempt
            self._take(name, attempt, Outcome(error=error.message))
            return
        start = partial(self._start, name, attempt, inputs)
        if question:
            title = tr("Run it now?") if question is True else display(question)
            confirm(self._widget, title, "", tr("Go ahead"), start, "primary")
        else:
            start()

    def stop(self, name: str) -> None:
        if (attempt := self.attempts.get(name)) and (run := attempt.outcome.run):
            self.session.call(self, lambda core: core.pipelines.cancel(run.identifier))

    def ask(self, name: str) -> None:
        """Show the question that the runnable's run waits on."""
        attempt = self.attempts.get(name)
        if attempt and (run := attempt.outcome.run) and asks_about_data(run):
            QuestionDialog(self.session, self._widget, run, partial(self._started, name, attempt)).open()

    def _call(self, name: str) -> Call:
        return Call(self.app.identifier, self.page.id, name, self.app.draft)

    def _start(self, name: str, attempt: Attempt, inputs: dict[str, Any]) -> None:
        if self.is_running(name) or name not in self.page.runnables:
            return

        call, self.attempts[name] = self._call(name), attempt
        self.put(("runnables", name, "error"), None)
        self.put(("runnables", name, "isRunning"), True)
        take, refused = partial(self._take, name, attempt), partial(self._refused, name, attempt)
        if self.page.runnables[name].mode == "history":
            self.session.call(self, lambda core: core.apps.latest(call), take, refused)
        else:
            started = partial(self._started, name, attempt)
            self.session.call(self, lambda core: core.apps.start(call, inputs), started, refused)

    def _started(self, name: str, attempt: Attempt, run: RunSummary) -> None:
        attempt.outcome = Outcome(run)
        self._follow(name, attempt)

    def _borrow_latest(self, name: str) -> None:
        def show(outcome: Outcome) -> None:
            if name in self.page.runnables and name not in self.attempts:
                self.put(("runnables", name, "outputs"), outcome.outputs)

        call = self._call(name)
        self.session.call(self, lambda core: core.apps.latest(call), show, lambda _: show(Outcome()))

    def _notice(self, topics: frozenset[str]) -> None:
        if "runs" in topics:
            self._following.request()

    def _follow_runs(self) -> None:
        for name, attempt in self.attempts.items():
            if attempt.outcome.run and not attempt.ended:
                self._follow(name, attempt)
            elif attempt.ended and self.page.runnables[name].mode == "history":
                self._watch_history(name, attempt)

    def _follow(self, name: str, attempt: Attempt) -> None:
        if (run := attempt.outcome.run) and self.attempts.get(name) is attempt:
            call, take = self._call(name), partial(self._take, name, attempt)
            refused = partial(self._refused, name, attempt)
            self.session.load(self, lambda core: core.apps.outcome(call, run.identifier), take, refused, name)

    def _watch_history(self, name: str, attempt: Attempt) -> None:
        def compare(runs: list[RunSummary]) -> None:
            shown = attempt.outcome.run
            if self.attempts.get(name) is attempt and runs and (not shown or shown.identifier != runs[0].identifier):
                self._start(name, Attempt(attempt.source, unasked=True), {})

        if (workflow := self.app.workflows.get(self.page.runnables[name].workflow)) and not workflow.problem:
            task, refused = workflow.identifier, partial(self._refused, name, attempt)
            ended: list[State] = ["success", "partial"]
            self.session.load(self, lambda core: core.pipelines.list(task, ended, limit=1).rows, compare, refused, name)

    def _refused(self, name: str, attempt: Attempt, refusal: Refusal) -> None:
        self._take(name, attempt, Outcome(error=str(refusal)))

    def _take(self, name: str, attempt: Attempt, outcome: Outcome) -> None:
        if self.attempts.get(name) is not attempt or attempt.ended:
            return
        status = outcome.run.status if outcome.run else None
        attempt.outcome, attempt.ended = outcome, status not in (*ACTIVE, "paused")
        if attempt.ended or status == "paused":  # Figures of an earlier run must not pass for this one's.
            self.put(("runnables", name, "outputs"), outcome.outputs)
            self.put(("runnables", name, "error"), outcome.error)
        self.put(("runnables", name, "isRunning"), status in ACTIVE)
        self.changed.emit(("runnables", name, "run"))
        if outcome.run and asks_about_data(outcome.run):
            before, attempt.asked = attempt.asked, (outcome.run.identifier, outcome.run.attempt)
            if attempt.asked != before and self._widget.isVisible():
                self.ask(name)
        if attempt.again and attempt.ended:
            self.run(name, attempt.source)
        elif attempt.ended and not attempt.unasked:
            self._conclude(name, attempt)

    def _conclude(self, name: str, attempt: Attempt) -> None:
        runnable, outcome, chain = self.page.runnables[name], attempt.outcome, (*attempt.chain, name)
        try:
            if outcome.error:
                self.react(runnable.on_error, attempt.source, chain, error=outcome.error)
            elif outcome.outputs is not None:
                self.react(runnable.on_success, attempt.source, chain, result=outcome.outputs)
        except StepError as error:
            self.said.emit(error.message, "error")

    def _look_up_again(self) -> None:
        due, self._outdated = self._outdated, set()
        for name in due & self.page.runnables.keys():
            self.run(name)
