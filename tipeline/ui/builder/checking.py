"""Looks for problems whenever typing pauses."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from tipeline.core import Core
from tipeline.ui.builder.bench import Bench
from tipeline.ui.builder.model.findings import QUESTION, Finding, locate
from tipeline.ui.builder.model.misfits import against_samples
from tipeline.ui.builder.model.outline import Outline

_PAUSE_MS = 200


class Checker(QObject):
    checked = Signal()
    """The bench's findings are those of its document."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._bench = bench
        self._then: Callable[[], object] | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(lambda: self.check())
        for signal in (bench.opened, bench.changed, bench.sampled):
            signal.connect(self._pause.start)

    def check(self, then: Callable[[], object] | None = None) -> None:
        self._pause.stop()
        self._then = then or self._then
        bench = self._bench
        outline, actions, samples, task = bench.outline, bench.actions, bench.samples, bench.task
        warned = [warning for warning in bench.warnings if warning.step in outline.nodes]
        questions = (asked.question for asked in bench.questions())
        warned += dict.fromkeys(Finding(question.message, False, question.step_id, QUESTION) for question in questions)
        if task is None:
            return

        def find(core: Core) -> list[Finding]:
            problems = core.tasks.validate(outline.document, task.identifier)
            misfits = dict.fromkeys(against_samples(outline, actions, samples))
            return [*locate(outline, actions, problems), *misfits, *warned]

        bench.session.load(
            self,
            find,
            lambda found: self._show(outline, found),
            lambda no: self._show(outline, [Finding(str(no), True)]),
        )

    def _show(self, outline: Outline, findings: list[Finding]) -> None:
        if outline is self._bench.outline:
            self._bench.set_findings(findings)
            self.checked.emit()
            then, self._then = self._then, None
            if then:
                then()
