"""The outline of a run's steps, with when each one ran."""

from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QModelIndex, QRect, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QPainter

from tipeline.features.runs.history.outline import OutlineView
from tipeline.features.runs.history.step_pages import StepLine
from tipeline.features.runs.schemas import RunSummary
from tipeline.ui.runs.lines import duration_cell, line_look, name_cell, outcome_cell
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Cell, Column, EmptyState, Table
from tipeline.ui.widgets.badges import paint_rounded


class StepsTable(Table[StepLine]):
    """A click, Enter or the left and right keys open and close a line."""

    def __init__(self, session: Session) -> None:
        columns: list[Column[StepLine]] = [
            Column(tr("Step"), partial(name_cell, in_outline=True), share=3),
            Column(tr("Outcome"), outcome_cell, share=2),
            Column(tr("When"), lambda line: Cell(line_look(line).text, paint=partial(self._paint_span, line)), share=1),
            Column(tr("Took"), duration_cell, 92, right=True),
        ]
        super().__init__(tr("Steps"), columns, header=False)
        self._session = session
        self._run = ""
        self._view = OutlineView()
        self._span = (datetime.now(UTC),) * 2
        self._wanted: int | None = None
        self.set_empty(EmptyState("format-list-checks", tr("No steps yet"), tr("They appear here as they run.")))
        self.opened.connect(lambda line: self._unfold(line, not line.open))
        self.rows.loaded.connect(self._go_to_wanted)

    def show_run(self, run: str) -> None:
        self._run, self._wanted = run, None
        self._look(OutlineView(self._view.fold))

    def set_span(self, run: RunSummary) -> None:
        self._span = (run.started_at, run.finished_at or datetime.now(UTC))

    def set_folding(self, fold: bool) -> None:
        self.clearSelection()
        self._look(replace(self._view, fold=fold))

    def reveal(self, step: int) -> None:
        run, view = self._run, OutlineView(self._view.fold, reveal=step)

        def found(position: int | None) -> None:
            if run == self._run:
                self._wanted = position
                self._look(view)

        self._session.load(self, lambda services: services.run_details.position(run, view), found)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (line := self.current()) and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._unfold(line, event.key() == Qt.Key.Key_Right)
        else:
            super().keyPressEvent(event)

    def _look(self, view: OutlineView) -> None:
        run, self._view = self._run, view
        self.set_source(
            self._session, lambda services, offset, limit: services.run_details.outline(run, view, offset, limit)
        )

    def _unfold(self, line: StepLine, is_open: bool) -> None:
        if line.open is not None and line.open != is_open:
            self._look(replace(self._view, opened=self._view.opened | {line.key: is_open}))

    def _go_to_wanted(self) -> None:
        if self._wanted is not None and self._wanted < self.rows.rowCount():
            index: QModelIndex = self.rows.index(self._wanted, 0)
            self._wanted = None
            with QSignalBlocker(self):  # The row may still hold a line of the previous view.
                self.setCurrentIndex(index)
            self.scrollTo(index, self.ScrollHint.PositionAtCenter)

    def _paint_span(self, line: StepLine, painter: QPainter, box: QRect) -> None:
        start, end = self._span
        scale = box.width() / max((end - start).total_seconds(), 0.001)
        is_unended = line.seconds is None and line.status in ("running", "canceled")
        seconds = (end - line.started_at).total_seconds() if is_unended else line.seconds or 0
        left = max(min(round((line.started_at - start).total_seconds() * scale), box.width() - 3), 0)
        width = max(min(round(seconds * scale), box.width() - left), 3)
        painter.setOpacity(0.75)
        paint_rounded(
            painter, QRect(box.left() + left, box.center().y() - 3, width, 8), f"{line_look(line).tone}_solid", 3
        )
