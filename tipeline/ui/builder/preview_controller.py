"""Previews of the draft, and stepping through it."""

from functools import partial
from typing import Any, Literal

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from tipeline.features.runs.requests import ResumeRequest, RunRequest
from tipeline.features.runs.schemas import RunChoice, RunSummary
from tipeline.ui.builder.editor_state import DraftQuestion, EditorState
from tipeline.ui.builder.model import edits
from tipeline.ui.builder.model.sample_document import overlaid
from tipeline.ui.builder.problem_checker import Checker
from tipeline.ui.builder.run_watcher import RunProgress, RunWatch, cancel
from tipeline.ui.runs.start_dialog import start_run
from tipeline.workflow.source import Document


class PreviewController(QObject):
    started = Signal()
    progressed = Signal(object)
    blocked = Signal()
    """The workflow has problems that keep it from running."""

    def __init__(self, editor_state: EditorState, checker: Checker, parent: QWidget) -> None:
        super().__init__(parent)
        self._state, self._checker, self._parent = editor_state, checker, parent
        self.request = RunRequest()
        """The request of the latest preview or step-through."""
        self.tried: Document | None = None
        """The draft that the latest request ran."""
        self._watch = RunWatch(editor_state.session, self)
        self._watch.progressed.connect(self._progress)

    @property
    def is_stepping(self) -> bool:
        return self._watch.run is not None and self.request.breakpoints is not None

    def preview(self, until: str | None = None, *, ask: bool = False) -> None:
        self._start(RunRequest(preview=True, until=until), ask)

    def step_through(self, *, for_real: bool = False) -> None:
        self._start(RunRequest(preview=not for_real, breakpoints=self._breakpoints()), for_real)

    def proceed(self, how: Literal["into", "over", "continue"], variables: dict[str, Any]) -> None:
        breakpoints = self._breakpoints()
        if run := self._watch.run:
            self._state.session.call(self, lambda services: services.debugger.proceed(run, how, variables, breakpoints))

    def stop(self) -> None:
        if self._watch.run:
            cancel(self._state.session, self, self._watch.run, at_once=self.request.preview)

    def abandon(self) -> None:
        """Cancels the run and stops following it. A real run still runs its Finally steps."""
        self._watch.abandon(at_once=self.request.preview)
        self._halt_at(None)

    def _breakpoints(self) -> list[str]:
        return sorted(self._state.breakpoints & self._state.outline.nodes.keys())

    def _start(self, wish: RunRequest, ask: bool) -> None:
        editor_state = self._state

        def go() -> None:
            if not editor_state.task or not self._parent.isVisible():
                return
            if (document := self._runnable(wish.until)) is None:
                self.blocked.emit()
                return
            request = replace(wish, task=editor_state.task.identifier, document=document, inputs=editor_state.answers())
            draft = editor_state.document

            def started(run: RunSummary, inputs: dict[str, Any]) -> None:
                self.abandon()
                self._watch.follow(run.identifier)
                editor_state.set_asked("trial", None)
                self.request, self.tried, editor_state.inputs = request, draft, inputs
                if self._parent.isVisible() and editor_state.task and editor_state.task.identifier == request.task:
                    self.started.emit()
                else:
                    self.abandon()

            start_run(editor_state.session, self._parent, request, started, ask=ask)

        editor_state.settling.emit()
        self._checker.check(go)

    def _runnable(self, until: str | None) -> Document | None:
        """Returns the document to run, or None if a problem blocks it. Faulty steps after `until` are turned off."""
        editor_state, order = self._state, list(self._state.outline.nodes)
        later = set(order[order.index(until) + 1 :]) if until in order else set()
        document = editor_state.document
        for step in {finding.step for finding in editor_state.findings if finding.blocks}:
            if step not in later:
                return None
            document = edits.put(document, (*editor_state.outline.nodes[step].path, "disabled"), True)
        return document

    def _progress(self, progress: RunProgress) -> None:
        editor_state = self._state
        self._halt_at(progress.halt.step if progress.halt else None)
        if progress.samples is not None and progress.samples.results:
            editor_state.rough -= progress.samples.results.keys()
            editor_state.unread = {}
            editor_state.set_samples(overlaid(editor_state.samples, progress.samples, ()))
        self._note_question(progress.result.summary)
        self.progressed.emit(progress)

    def _note_question(self, run: RunSummary) -> None:
        """Shows a preview's question on its step. Questions of real runs and sub-workflows stay on the run's page."""
        editor_state, question = self._state, run.question
        is_own = (
            question and run.preview and self.tried is editor_state.document and question.origin == self.request.task
        )
        if question and is_own and (node := editor_state.outline.nodes.get(question.step_id)):
            editor_state.set_asked(
                "trial", DraftQuestion("trial", question, node.params, partial(self._answer, run.identifier))
            )

    def _answer(self, run: str, choice: RunChoice) -> None:
        def started(new: RunSummary) -> None:
            self._watch.follow(new.identifier)
            self.started.emit()

        if choice.params:
            self._start(replace(self.request, answered_in=run), ask=False)
        else:
            request = ResumeRequest(choice=choice.key, for_all=True)
            self._state.session.call(self, lambda services: services.runs.resume(run, request), started)

    def _halt_at(self, step: str | None) -> None:
        editor_state = self._state
        if step != editor_state.halted_at:
            editor_state.halted_at = step
            editor_state.marked.emit()
            editor_state.point_at(step)
