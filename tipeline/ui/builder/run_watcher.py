"""Follows one run that the builder has started."""

from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from tipeline.features.run_status import ACTIVE
from tipeline.features.runs.history.step_pages import StepLine
from tipeline.features.runs.requests import Halt, Samples
from tipeline.features.runs.schemas import RunResult
from tipeline.services import Services
from tipeline.ui.session import Session
from tipeline.workflow.problems import UserError

_LOOK_MS = 120


class RunProgress(NamedTuple):
    result: RunResult
    halt: Halt | None
    samples: Samples | None
    """The run's samples. None until the run has ended."""
    warned: list[StepLine]
    """The lines with warnings on the first page of the run's log. Empty until the run has ended."""


class RunWatch(QObject):
    progressed = Signal(object)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.run: str | None = None
        """The identifier of the run, while the run is under way."""
        self._timer = QTimer(self, interval=_LOOK_MS)
        self._timer.timeout.connect(self._look)

    def follow(self, run: str) -> None:
        self.abandon()
        self.run = run
        self._timer.start()

    def abandon(self, *, at_once: bool = True) -> None:
        """Cancels the run, and stops reporting on it."""
        self._timer.stop()
        if run := self.run:
            self.run = None
            cancel(self._session, self, run, at_once=at_once)

    def _look(self) -> None:
        run = self.run or ""

        def read(services: Services) -> RunProgress:
            result = services.runs.get(run)
            halt = services.debugger.halt(run)
            if result.status in ACTIVE:
                return RunProgress(result, halt, None, [])
            lines = services.run_details.log(run).rows if result.warnings else []
            return RunProgress(result, halt, services.debugger.samples(run), [line for line in lines if line.warnings])

        def show(progress: RunProgress) -> None:
            if run == self.run:
                if progress.samples is not None:
                    self.run = None
                    self._timer.stop()
                self.progressed.emit(progress)

        def failed(refusal: UserError) -> None:
            self.abandon()
            self._session.refuse(refusal)

        self._session.load(self, read, show, failed)


def cancel(session: Session, owner: QObject, run: str, *, at_once: bool) -> None:
    """Cancels a run. An error is ignored, since it only means that the run has already ended."""
    session.call(owner, lambda services: services.runs.cancel(run, at_once), failed=lambda _: None)
