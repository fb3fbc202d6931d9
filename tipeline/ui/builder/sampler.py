"""Reads a workflow's files in the background, so that fields know their columns before anyone asks for a preview."""

from functools import partial

from PySide6.QtCore import QObject, QTimer

from tipeline.features.runs.requests import ResumeRequest, RunRequest
from tipeline.features.runs.schemas import RunChoice, RunSummary
from tipeline.ui.builder.editor_state import DraftQuestion, EditorState
from tipeline.ui.builder.model.sample_document import overlaid, rough_steps, sampling_document, warnings_by_step
from tipeline.ui.builder.problem_checker import Checker
from tipeline.ui.builder.run_watcher import RunProgress, RunWatch, cancel
from tipeline.ui.session import Work
from tipeline.workflow.problems import UserError
from tipeline.workflow.source import Document

_PAUSE_MS = 300


class Sampler(QObject):
    def __init__(self, editor_state: EditorState, checker: Checker) -> None:
        super().__init__(editor_state)
        self._state = editor_state
        self._asked: Document | None = None
        self._answered_in: str | None = None
        """The sampling run that holds the user's answers that could not be written into a step."""
        self._active = False
        self._watch = RunWatch(editor_state.session, self)
        self._watch.progressed.connect(self._take)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._sample)
        checker.checked.connect(self._pause.start)
        editor_state.changed.connect(self._pause.stop)

    def set_active(self, active: bool) -> None:
        """Turns sampling on or off. Each visit to the builder reads the files again, since they may have changed."""
        self._active, self._asked, self._answered_in = active, None, None
        self._watch.abandon()

    def _sample(self) -> None:
        editor_state = self._state
        faulty = {finding.step for finding in editor_state.findings if finding.blocks}
        document = sampling_document(editor_state.outline, editor_state.actions, faulty)
        if not self._active or not editor_state.task or document == self._asked:
            return
        self._asked = document
        self._watch.abandon()
        if document is None:
            editor_state.set_asked("sampler", None)
            if editor_state.warnings:
                editor_state.warnings = []
                editor_state.set_samples(editor_state.samples)
            return
        request = RunRequest(
            editor_state.task.identifier,
            document=document,
            inputs=editor_state.answers(),
            preview=True,
            answered_in=self._answered_in,
        )
        self._start(lambda services: services.runs.start(request))

    def _answer(self, run: str, choice: RunChoice) -> None:
        """Resumes the sampling run with an answer. An answer that changed the step starts a new sampling by itself."""
        if not choice.params:
            self._start(lambda services: services.runs.resume(run, ResumeRequest(choice=choice.key, for_all=True)))

    def _start(self, start: Work[RunSummary]) -> None:
        editor_state, document = self._state, self._asked

        def started(run: RunSummary) -> None:
            if document is self._asked:
                self._answered_in = run.identifier
                self._watch.follow(run.identifier)
            else:
                cancel(editor_state.session, self, run.identifier, at_once=True)

        editor_state.session.call(self, start, started, self._refused)

    def _refused(self, refusal: UserError) -> None:
        """Ignores the error: its cause is among the problems already, or a preview will name it."""

    def _take(self, progress: RunProgress) -> None:
        editor_state = self._state
        if progress.samples is not None and self._asked:
            steps = [step["identifier"] for step in self._asked["pipeline"]["actions"]]
            failures = (failure for failure in progress.result.failures if failure.details.step_id)
            editor_state.unread = {f.details.step_id or "": f"{f.message} {f.details.suggested_fix}" for f in failures}
            editor_state.warnings = warnings_by_step(self._asked, progress.warned)
            editor_state.rough = rough_steps(editor_state.outline) & set(steps)
            editor_state.set_samples(overlaid(editor_state.samples, progress.samples, steps))
            editor_state.set_asked("sampler", self._question_of(progress.result.summary, self._asked))

    def _question_of(self, run: RunSummary, sampled: Document) -> DraftQuestion | None:
        params = {step["identifier"]: step.get("params") or {} for step in sampled["pipeline"]["actions"]}
        if not (question := run.question) or question.step_id not in params:
            return None
        return DraftQuestion("sampler", question, params[question.step_id], partial(self._answer, run.identifier))
