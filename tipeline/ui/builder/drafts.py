"""Keeps the editor's state and the database in step: opening, the draft that saves itself, and versions."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from tipeline.features.workflows.schemas import WorkflowDetails
from tipeline.services import Services
from tipeline.ui.builder.editor_state import EditorState, Library
from tipeline.ui.builder.model.outline import identify, is_outlined
from tipeline.ui.text import tr
from tipeline.workflow.problems import InvalidWorkflow, UserError
from tipeline.workflow.source import Document

_PAUSE_MS = 300


class Drafts(QObject):
    """Loads and saves the open workflow. Calls are `in_order`, so no late draft arrives after a save or a discard."""

    status_changed = Signal()
    refused = Signal()
    """Emitted when a save is refused because the workflow has problems."""

    def __init__(self, editor_state: EditorState) -> None:
        super().__init__(editor_state)
        self._state, self._session = editor_state, editor_state.session
        self._saved: Document = editor_state.document
        self._kept: Document | None = editor_state.document
        """The document that the database has or is about to have, as a draft or as the saved version."""
        self.failure = ""
        """Why the draft could not be kept."""
        self._writing = 0
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._flush_when_free)
        editor_state.changed.connect(self._changed)

    @property
    def is_draft(self) -> bool:
        return self._state.document != self._saved

    def open(self, task: str, then: Callable[[], object], failed: Callable[[UserError], object]) -> None:
        """Opens a workflow. If it is open already, and nobody else has changed it, the undo history is kept."""
        editor_state = self._state
        self.flush()
        if editor_state.task and task != editor_state.task.identifier:
            self._take(None, {"name": ""})
        known = editor_state.document

        def read(services: Services) -> tuple[WorkflowDetails, Library]:
            details = services.workflows.get(task)
            if details.trashed_at:
                raise UserError(tr("“{}” is in the Trash. Restore it to edit it.").format(details.name))
            return details, Library.read(services)

        def show(found: tuple[WorkflowDetails, Library]) -> None:
            details, editor_state.library = found
            document = details.draft if details.draft and is_outlined(details.draft) else details.document
            if editor_state.task and editor_state.task.identifier == details.identifier and document == known:
                editor_state.task, self._saved = details, details.document
                editor_state.set_samples(editor_state.samples)
                self.status_changed.emit()
            else:
                self._take(details, identify(document) if document is details.draft else document)
            then()

        self._session.call(self, read, show, failed, in_order=True)

    def catch_up(self) -> None:
        """Take a version that was saved elsewhere, unless there are edits here that it would replace."""
        task, known = self._state.task, self._state.document

        def take(details: WorkflowDetails) -> None:
            editor_state = self._state
            if editor_state.task and self._is_open(details) and details.revision > editor_state.task.revision:
                is_untouched = not self.is_draft and editor_state.document is known and not details.draft
                editor_state.task, self._saved = details, details.document
                if is_untouched:
                    self._kept = details.document
                    editor_state.edit(details.document)
                self.status_changed.emit()

        if task:
            self._session.call(
                self,
                lambda services: services.workflows.get(task.identifier),
                take,
                lambda no: self._report(str(no)),
                in_order=True,
            )

    def flush(self) -> None:
        self._pause.stop()
        document, task = self._state.document, self._state.task
        if task and document is not self._kept:
            self._kept = document
            self._writing += 1
            self._session.call(
                self,
                lambda services: services.workflows.save_draft(task.identifier, document),
                lambda _: self._written(""),
                lambda refusal: self._written(str(refusal)),
                in_order=True,
            )

    def save(self, then: Callable[[], object] | None = None) -> None:
        """Make the draft the next version."""
        self._state.settling.emit()
        self.flush()
        document, task = self._state.document, self._state.task

        def done(details: WorkflowDetails) -> None:
            if self._is_open(details):
                self._state.task, self._saved = details, document
                self._report("")
                if then:
                    then()

        def failed(refusal: UserError) -> None:
            if isinstance(refusal, InvalidWorkflow):
                self.refused.emit()
            else:
                self._session.refuse(refusal)

        if task:
            self._session.call(
                self, lambda services: services.workflows.save(task.identifier, document), done, failed, in_order=True
            )

    def discard(self) -> None:
        """Goes back to the saved version. This is an ordinary edit, so Undo brings the draft back."""
        self._state.settling.emit()
        self._state.edit(self._saved)
        self.flush()
        self._session.toast(tr("The draft is discarded."), self._undo_offer())

    def restore(self, number: int) -> None:
        def done(details: WorkflowDetails) -> None:
            if self._is_open(details):
                self._state.task, self._saved, self._kept = details, details.document, details.document
                self._state.edit(details.document)
                self._session.toast(tr("Version {} is back, as version {}.").format(number, details.revision))

        self.flush()
        if task := self._state.task:
            self._session.call(
                self, lambda services: services.workflows.restore_version(task.identifier, number), done, in_order=True
            )

    def _undo_offer(self) -> tuple[str, Callable[[], object]]:
        document = self._state.document

        def undo() -> None:
            if self._state.document is document:
                self._state.undo()

        return tr("Undo"), undo

    def _is_open(self, details: WorkflowDetails) -> bool:
        return self._state.task is not None and self._state.task.identifier == details.identifier

    def _take(self, details: WorkflowDetails | None, document: Document) -> None:
        self._saved, self._kept, self.failure = details.document if details else document, document, ""
        self._state.open(details, document)
        self.status_changed.emit()

    def _flush_when_free(self) -> None:
        """Writes the draft unless a write is under way, so that a slow disk builds no queue of drafts."""
        if self._writing:
            self._pause.start()
        else:
            self.flush()

    def _written(self, failure: str) -> None:
        self._writing -= 1
        self._report(failure)

    def _changed(self) -> None:
        if not self._pause.isActive():  # The timer is not restarted, so steady typing is saved too.
            self._pause.start()
        self.status_changed.emit()

    def _report(self, failure: str) -> None:
        self.failure = failure
        if failure:
            self._kept = None
        self.status_changed.emit()
