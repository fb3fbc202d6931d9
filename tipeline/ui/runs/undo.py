"""Undoing a run: first the list of what it changed, then what could not be put back."""

from PySide6.QtWidgets import QWidget

from tipeline.features.runs.schemas import RunResult, Undone
from tipeline.ui.runs.changes import change_columns
from tipeline.ui.session import Session
from tipeline.ui.text import counted, tr
from tipeline.ui.widgets import Dialog, Label, Notice, Table


class UndoDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, result: RunResult) -> None:
        run = result.summary
        super().__init__(parent, tr("Undo the file changes of “{}”").format(run.workflow), width=760)
        self._session, self._run = session, run.identifier
        self._text = Label(
            tr(
                "The files below go back to how they were before the run. A file that has changed since is left alone, "
                "and what was sent cannot be taken back. Afterwards the run can be neither resumed nor retried."
            ),
            "muted",
            wrap=True,
        )
        self._left = Notice("warn")
        if result.retry_of:
            self._left.say(tr("This run is a retry. What the earlier run wrote stays until you undo that run too."))
        self._table = Table(tr("Changes to undo"), change_columns(preview=False))
        self._table.setProperty("boxed", True)
        self._table.setMinimumHeight(280)
        self._table.set_source(
            session, lambda services, offset, limit: services.runs.changes(run.identifier, offset, limit)
        )
        for widget in (self._text, self._left, self._table):
            self.body.addWidget(widget)
        self._button = self.add_button(tr("Undo"), self._undo, "danger", "undo")

    def _undo(self) -> None:
        self.set_busy(True)
        self._session.call(self, lambda services: services.runs.undo(self._run), self._report, self.refuse)

    def _report(self, undone: Undone) -> None:
        said = counted(len(undone.restored), tr("{} change was undone."), tr("{} changes were undone."))
        if not undone.left:
            self._session.toast(said)
            self.accept()
            return
        self._text.setText(said)
        self._left.say(counted(len(undone.left), tr("{} was left as it is:"), tr("{} were left as they are:")))
        self._table.set_rows(undone.left)
        self._button.hide()
        self.cancel.set_text(tr("Close"))
