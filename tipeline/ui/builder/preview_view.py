"""What the latest preview would have written, moved and sent, and what would have failed."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from tipeline.features.runs.schemas import FailureRow, RunResult
from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.preview_controller import PreviewController
from tipeline.ui.builder.run_watcher import RunProgress
from tipeline.ui.runs.changes import change_columns, summarize
from tipeline.ui.text import counted, tr
from tipeline.ui.widgets import Button, Cell, Column, Label, Table, column, holding, row


def note(text: str) -> QWidget:
    """Returns the hint that an empty part of the panel shows."""
    return holding(column(Label(text, "muted", wrap=True), None, margins=(16, 12, 16, 12)))


class PreviewView(QStackedWidget):
    def __init__(self, editor_state: EditorState, previewer: PreviewController) -> None:
        super().__init__()
        self._state, self._previewer = editor_state, previewer
        self._result: RunResult | None = None
        self.is_waiting = False
        self._lead, self._summary = Label("", "strong"), Label("", wrap=True)
        self._stale = Label(tr("The steps have changed since."), "small")
        self._stop = Button(tr("Stop"), "stop", "text", previewer.stop)
        self._details = Button(tr("Details"), "chevron-right", "text", self._open_run)
        self._changes = Table(tr("What a run would do"), change_columns(preview=True))
        columns: list[Column[FailureRow]] = [
            Column(tr("Step"), lambda f: Cell(f.step or "", icon="alert-circle-outline", icon_token="bad"), share=2),
            Column(tr("Problem"), lambda f: Cell(f.message, tip=f"{f.message}\n{f.details.suggested_fix}"), share=4),
            Column(tr("Item"), lambda f: Cell(f.item or "", token="muted"), 130),
        ]
        self._failures = Table(tr("What would fail"), columns, header=False)
        self._failures.opened.connect(lambda f: editor_state.point_at(f.details.step_id))
        head = row(self._lead, self._summary, self._stop, self._details, spacing=5, margins=(16, 8, 12, 2))
        head.setStretch(1, 1)
        content = column(head, row(self._stale, margins=(16, 0, 16, 0)), self._failures, self._changes, None, spacing=0)
        content.setStretch(3, 1000)
        self.addWidget(note(tr("Preview shows what a run would write, move and send. It changes nothing.")))
        self.addWidget(holding(content))
        previewer.started.connect(self._started)
        previewer.progressed.connect(self._progress)
        editor_state.changed.connect(self._mark_stale)

    def reset(self) -> None:
        self.is_waiting = False
        self.setCurrentIndex(0)

    def _started(self) -> None:
        self.is_waiting = True
        self._lead.setText(tr("Previewing…") if self._previewer.request.preview else tr("Running…"))
        self._summary.setText("")
        for widget in (self._changes, self._failures, self._details, self._stale):
            widget.hide()
        self._stop.show()
        self.setCurrentIndex(1)

    def _progress(self, progress: RunProgress) -> None:
        result = self._result = progress.result
        run, preview = result.identifier, result.summary.preview
        if progress.samples is None:
            self._summary.setText(result.summary.current_step or "")
            return
        self.is_waiting = False
        self._stop.hide()
        self._details.set_text(tr("Answer") if result.status == "paused" else tr("Details"))
        self._details.show()
        self._lead.setText(tr("Nothing was changed.") if preview else tr("The run has ended."))
        self._summary.setText(_outcome(result, whole=not self._previewer.request.until))
        self._failures.set_source(self._state.session, lambda services, at, most: services.runs.failures(run, at, most))
        self._failures.setFixedHeight(35 * min(len(result.failures), 2) + 10 * (len(result.failures) > 2))
        self._failures.setHidden(not result.failures)
        self._changes.set_columns(change_columns(preview))
        self._changes.set_source(self._state.session, lambda services, at, most: services.runs.changes(run, at, most))
        self._changes.setHidden(not result.changes)
        self._mark_stale()

    def _mark_stale(self) -> None:
        self._stale.setHidden(self.is_waiting or self._previewer.tried is self._state.document)

    def _open_run(self) -> None:
        if self._result:
            self._state.session.open("run", run=self._result.identifier)


def _outcome(result: RunResult, *, whole: bool) -> str:
    preview, failed = result.summary.preview, result.items.failed if result.items else 0
    if result.status == "paused" and (question := result.summary.question):
        return tr("“{}” waits for an answer: {}").format(question.step, question.message)
    if result.status == "canceled":
        return tr("It was stopped before its end.")
    if preview and result.status in ("failed", "interrupted"):
        return tr("A real run would fail.") if result.failures else result.summary.error or tr("It did not finish.")
    sentences = [summarize(result.file_counts or result.change_counts, preview)]
    if failed:
        words = (
            (tr("{} item would fail."), tr("{} items would fail."))
            if preview
            else (tr("{} item failed."), tr("{} items failed."))
        )
        sentences.append(counted(failed, *words))
    if count := len(result.warnings):
        sentences.append(counted(count, tr("Details has {} warning."), tr("Details has {} warnings.")))
    return " ".join(sentences + [tr("Later steps were left out.")] * (not whole))
