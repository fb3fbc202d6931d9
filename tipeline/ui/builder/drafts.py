"""Keeps the bench and the database in step: opening, the draft that saves itself, and versions."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from tipeline.core import Core
from tipeline.core.tasks import TaskDetails
from tipeline.ui.builder.bench import Bench, Library
from tipeline.ui.builder.model.outline import identify, is_outlined
from tipeline.ui.text import tr
from tipeline.workflow.problems import InvalidWorkflow, Refusal
from tipeline.workflow.source import Document

_PAUSE_MS = 300


class Drafts(QObject):
    """All its operations are `in_order`, so that a late draft cannot come back after a save or a discard."""

    status_changed = Signal()
    refused = Signal()
    """A save met problems."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._bench, self._session = bench, bench.session
        self._saved: Document = bench.document
        self._kept: Document | None = bench.document
        """What the database has or is about to have, as a draft or as the saved version."""
        self.failure = ""
        """Why the draft could not be kept."""
        self._writing = 0
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._flush_when_free)
        bench.changed.connect(self._changed)

    @property
    def is_draft(self) -> bool:
        return self._bench.document != self._saved

    def open(self, task: str, then: Callable[[], object], failed: Callable[[Refusal], object]) -> None:
        """A workflow that is open already, and that nobody else has changed, keeps its undo history."""
        bench = self._bench
        self.flush()
        if bench.task and task != bench.task.identifier:
            self._take(None, {"name": ""})
        known = bench.document

        def read(core: Core) -> tuple[TaskDetails, Library]:
            details = core.tasks.get(task)
            if details.trashed_at:
                raise Refusal(tr("“{}” is in the Trash. Restore it to edit it.").format(details.name))
            return details, Library.read(core)

        def show(found: tuple[TaskDetails, Library]) -> None:
            details, bench.library = found
            document = details.draft if details.draft and is_outlined(details.draft) else details.document
            if bench.task and bench.task.identifier == details.identifier and document == known:
                bench.task, self._saved = details, details.document
                bench.set_samples(bench.samples)
                self.status_changed.emit()
            else:
                self._take(details, identify(document) if document is details.draft else document)
            then()

        self._session.call(self, read, show, failed, in_order=True)

    def catch_up(self) -> None:
        """Take a version that was saved elsewhere, unless there are edits here that it would replace."""
        task, known = self._bench.task, self._bench.document

        def take(details: TaskDetails) -> None:
            bench = self._bench
            if bench.task and self._is_open(details) and details.revision > bench.task.revision:
                is_untouched = not self.is_draft and bench.document is known and not details.draft
                bench.task, self._saved = details, details.document
                if is_untouched:
                    self._kept = details.document
                    bench.edit(details.document)
                self.status_changed.emit()

        if task:
            self._session.call(
                self,
                lambda core: core.tasks.get(task.identifier),
                take,
                lambda no: self._report(str(no)),
                in_order=True,
            )

    def flush(self) -> None:
        self._pause.stop()
        document, task = self._bench.document, self._bench.task
        if task and document is not self._kept:
            self._kept = document
            self._writing += 1
            self._session.call(
                self,
                lambda core: core.tasks.save_draft(task.identifier, document),
                lambda _: self._written(""),
                lambda refusal: self._written(str(refusal)),
                in_order=True,
            )

    def save(self, then: Callable[[], object] | None = None) -> None:
        """Make the draft the next version."""
        self._bench.settling.emit()
        self.flush()
        document, task = self._bench.document, self._bench.task

        def done(details: TaskDetails) -> None:
            if self._is_open(details):
                self._bench.task, self._saved = details, document
                self._report("")
                if then:
                    then()

        def failed(refusal: Refusal) -> None:
            if isinstance(refusal, InvalidWorkflow):
                self.refused.emit()
            else:
                self._session.refuse(refusal)

        if task:
            self._session.call(
                self, lambda core: core.tasks.save(task.identifier, document), done, failed, in_order=True
            )

    def discard(self) -> None:
        """It is an edit like any other, so Undo brings the draft back."""
        self._bench.settling.emit()
        self._bench.edit(self._saved)
        self.flush()
        self._session.toast(tr("The draft is discarded."), self._undo_offer())

    def restore(self, number: int) -> None:
        def done(details: TaskDetails) -> None:
            if self._is_open(details):
                self._bench.task, self._saved, self._kept = details, details.document, details.document
                self._bench.edit(details.document)
                self._session.toast(tr("Version {} is back, as version {}.").format(number, details.revision))

        self.flush()
        if task := self._bench.task:
            self._session.call(
                self, lambda core: core.tasks.restore_version(task.identifier, number), done, in_order=True
            )

    def _undo_offer(self) -> tuple[str, Callable[[], object]]:
        document = self._bench.document

        def undo() -> None:
            if self._bench.document is document:
                self._bench.undo()

        return tr("Undo"), undo

    def _is_open(self, details: TaskDetails) -> bool:
        return self._bench.task is not None and self._bench.task.identifier == details.identifier

    def _take(self, details: TaskDetails | None, document: Document) -> None:
        self._saved, self._kept, self.failure = details.document if details else document, document, ""
        self._bench.open(details, document)
        self.status_changed.emit()

    def _flush_when_free(self) -> None:
        """So that a long workflow on a slow disk builds no queue of drafts."""
        if self._writing:
            self._pause.start()
        else:
            self.flush()

    def _written(self, failure: str) -> None:
        self._writing -= 1
        self._report(failure)

    def _changed(self) -> None:
        if not self._pause.isActive():  # Not restarted, so that steady typing is kept too.
            self._pause.start()
        self.status_changed.emit()

    def _report(self, failure: str) -> None:
        self.failure = failure
        if failure:
            self._kept = None
        self.status_changed.emit()
