"""Previews of the draft, and stepping through it."""

from functools import partial
from typing import Any, Literal

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from tipeline.core.requests import ResumeRequest, RunRequest
from tipeline.history.shapes import Choice, RunSummary
from tipeline.ui.builder.bench import Asked, Bench
from tipeline.ui.builder.checking import Checker
from tipeline.ui.builder.model import edits
from tipeline.ui.builder.model.sampling import overlaid
from tipeline.ui.builder.watch import Progress, Watch, cancel
from tipeline.ui.runs.starting import start_run
from tipeline.workflow.source import Document


class Trials(QObject):
    started = Signal()
    progressed = Signal(object)
    blocked = Signal()
    """The workflow has problems that keep it from running."""

    def __init__(self, bench: Bench, checker: Checker, parent: QWidget) -> None:
        super().__init__(parent)
        self._bench, self._checker, self._parent = bench, checker, parent
        self.request = RunRequest()
        """Of the latest trial."""
        self.tried: Document | None = None
        """The draft as it was then."""
        self._watch = Watch(bench.session, self)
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
            self._bench.session.call(self, lambda core: core.debugger.proceed(run, how, variables, breakpoints))

    def stop(self) -> None:
        if self._watch.run:
            cancel(self._bench.session, self, self._watch.run, at_once=self.request.preview)

    def abandon(self) -> None:
        """A real run still gets its Finally."""
        self._watch.abandon(at_once=self.request.preview)
        self._halt_at(None)

    def _breakpoints(self) -> list[str]:
        return sorted(self._bench.breakpoints & self._bench.outline.nodes.keys())

    def _start(self, wish: RunRequest, ask: bool) -> None:
        bench = self._bench

        def go() -> None:
            if not bench.task or not self._parent.isVisible():
                return
            if (document := self._runnable(wish.until)) is None:
                self.blocked.emit()
                return
            request = replace(wish, task=bench.task.identifier, document=document, inputs=bench.answers())
            draft = bench.document

            def started(run: RunSummary, inputs: dict[str, Any]) -> None:
                self.abandon()
                self._watch.follow(run.identifier)
                bench.set_asked("trial", None)
                self.request, self.tried, bench.inputs = request, draft, inputs
                if self._parent.isVisible() and bench.task and bench.task.identifier == request.task:
                    self.started.emit()
                else:
                    self.abandon()

            start_run(bench.session, self._parent, request, started, ask=ask)

        bench.settling.emit()
        self._checker.check(go)

    def _runnable(self, until: str | None) -> Document | None:
        """A preview up to one step does not mind unfinished steps after it."""
        bench, order = self._bench, list(self._bench.outline.nodes)
        later = set(order[order.index(until) + 1 :]) if until in order else set()
        document = bench.document
        for step in {finding.step for finding in bench.findings if finding.blocks}:
            if step not in later:
                return None
            document = edits.put(document, (*bench.outline.nodes[step].path, "disabled"), True)
        return document

    def _progress(self, progress: Progress) -> None:
        bench = self._bench
        self._halt_at(progress.halt.step if progress.halt else None)
        if progress.samples is not None and progress.samples.results:
            bench.rough -= progress.samples.results.keys()
            bench.unread = {}
            bench.set_samples(overlaid(bench.samples, progress.samples, ()))
        self._note_question(progress.result.summary)
        self.progressed.emit(progress)

    def _note_question(self, run: RunSummary) -> None:
        """That of a real run, or of a step in a sub-workflow, is answered on the run's page."""
        bench, question = self._bench, run.question
        is_own = question and run.preview and self.tried is bench.document and question.origin == self.request.task
        if question and is_own and (node := bench.outline.nodes.get(question.step_id)):
            bench.set_asked("trial", Asked("trial", question, node.params, partial(self._answer, run.identifier)))

    def _answer(self, run: str, choice: Choice) -> None:
        def started(new: RunSummary) -> None:
            self._watch.follow(new.identifier)
            self.started.emit()

        if choice.params:
            self._start(replace(self.request, answered_in=run), ask=False)
        else:
            request = ResumeRequest(choice=choice.key, for_all=True)
            self._bench.session.call(self, lambda core: core.pipelines.resume(run, request), started)

    def _halt_at(self, step: str | None) -> None:
        bench = self._bench
        if step != bench.halted_at:
            bench.halted_at = step
            bench.marked.emit()
            bench.point_at(step)
