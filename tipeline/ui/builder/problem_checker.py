"""Looks for problems whenever typing pauses."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from tipeline.services import Services
from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.model.findings import QUESTION, Finding, locate
from tipeline.ui.builder.model.outline import Outline
from tipeline.ui.builder.model.sample_warnings import against_samples

_PAUSE_MS = 200


class Checker(QObject):
    checked = Signal()
    """Emitted when the editor's findings are up to date with its document."""

    def __init__(self, editor_state: EditorState) -> None:
        super().__init__(editor_state)
        self._state = editor_state
        self._then: Callable[[], object] | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(lambda: self.check())
        for signal in (editor_state.opened, editor_state.changed, editor_state.sampled):
            signal.connect(self._pause.start)

    def check(self, then: Callable[[], object] | None = None) -> None:
        self._pause.stop()
        self._then = then or self._then
        editor_state = self._state
        outline, actions, samples, task = (
            editor_state.outline,
            editor_state.actions,
            editor_state.samples,
            editor_state.task,
        )
        warned = [warning for warning in editor_state.warnings if warning.step in outline.nodes]
        questions = (asked.question for asked in editor_state.questions())
        warned += dict.fromkeys(Finding(question.message, False, question.step_id, QUESTION) for question in questions)
        if task is None:
            return

        def find(services: Services) -> list[Finding]:
            problems = services.workflows.validate(outline.document, task.identifier)
            misfits = dict.fromkeys(against_samples(outline, actions, samples))
            return [*locate(outline, actions, problems), *misfits, *warned]

        editor_state.session.load(
            self,
            find,
            lambda found: self._show(outline, found),
            lambda no: self._show(outline, [Finding(str(no), True)]),
        )

    def _show(self, outline: Outline, findings: list[Finding]) -> None:
        if outline is self._state.outline:
            self._state.set_findings(findings)
            self.checked.emit()
            then, self._then = self._then, None
            if then:
                then()
