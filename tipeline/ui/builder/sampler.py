"""Reads a workflow's files in the background, so that fields know their columns before anyone asks for a preview."""

from functools import partial

from PySide6.QtCore import QObject, QTimer

from tipeline.core.requests import ResumeRequest, RunRequest
from tipeline.history.shapes import Choice, RunSummary
from tipeline.ui.builder.bench import Asked, Bench
from tipeline.ui.builder.checking import Checker
from tipeline.ui.builder.model.sampling import overlaid, rough_steps, sampling_document, warnings_by_step
from tipeline.ui.builder.watch import Progress, Watch, cancel
from tipeline.ui.session import Work
from tipeline.workflow.problems import Refusal
from tipeline.workflow.source import Document

_PAUSE_MS = 300


class Sampler(QObject):
    def __init__(self, bench: Bench, checker: Checker) -> None:
        super().__init__(bench)
        self._bench = bench
        self._asked: Document | None = None
        self._answered_in: str | None = None
        """The sampling that holds the answers which no step could keep."""
        self._active = False
        self._watch = Watch(bench.session, self)
        self._watch.progressed.connect(self._take)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._sample)
        checker.checked.connect(self._pause.start)
        bench.changed.connect(self._pause.stop)

    def set_active(self, active: bool) -> None:
        """Each visit reads afresh, since the files may have changed."""
        self._active, self._asked, self._answered_in = active, None, None
        self._watch.abandon()

    def _sample(self) -> None:
        bench = self._bench
        faulty = {finding.step for finding in bench.findings if finding.blocks}
        document = sampling_document(bench.outline, bench.actions, faulty)
        if not self._active or not bench.task or document == self._asked:
            return
        self._asked = document
        self._watch.abandon()
        if document is None:
            bench.set_asked("sampler", None)
            if bench.warnings:
                bench.warnings = []
                bench.set_samples(bench.samples)
            return
        request = RunRequest(
            bench.task.identifier,
            document=document,
            inputs=bench.answers(),
            preview=True,
            answered_in=self._answered_in,
        )
        self._start(lambda core: core.pipelines.start(request))

    def _answer(self, run: str, choice: Choice) -> None:
        """A choice that has changed the step leads to a new sample by itself."""
        if not choice.params:
            self._start(lambda core: core.pipelines.resume(run, ResumeRequest(choice=choice.key, for_all=True)))

    def _start(self, start: Work[RunSummary]) -> None:
        bench, document = self._bench, self._asked

        def started(run: RunSummary) -> None:
            if document is self._asked:
                self._answered_in = run.identifier
                self._watch.follow(run.identifier)
            else:
                cancel(bench.session, self, run.identifier, at_once=True)

        bench.session.call(self, start, started, self._refused)

    def _refused(self, refusal: Refusal) -> None:
        """The cause is among the problems already, or a preview will name it."""

    def _take(self, progress: Progress) -> None:
        bench = self._bench
        if progress.samples is not None and self._asked:
            steps = [step["identifier"] for step in self._asked["pipeline"]["actions"]]
            failures = (failure for failure in progress.result.failures if failure.details.step_id)
            bench.unread = {f.details.step_id or "": f"{f.message} {f.details.suggested_fix}" for f in failures}
            bench.warnings = warnings_by_step(self._asked, progress.result.warnings)
            bench.rough = rough_steps(bench.outline) & set(steps)
            bench.set_samples(overlaid(bench.samples, progress.samples, steps))
            bench.set_asked("sampler", self._question_of(progress.result.summary, self._asked))

    def _question_of(self, run: RunSummary, sampled: Document) -> Asked | None:
        params = {step["identifier"]: step.get("params") or {} for step in sampled["pipeline"]["actions"]}
        if not (question := run.question) or question.step_id not in params:
            return None
        return Asked("sampler", question, params[question.step_id], partial(self._answer, run.identifier))
