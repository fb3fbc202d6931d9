"""The builder's part of the header: the name, whether it is saved, and the ways to try and run it."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from tipeline.features.runs.requests import RunRequest
from tipeline.ui.builder.drafts import Drafts
from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.model.edits import merged
from tipeline.ui.builder.preview_controller import PreviewController
from tipeline.ui.page import BasePage
from tipeline.ui.runs.start_dialog import start_run
from tipeline.ui.text import tooltip, tr
from tipeline.ui.widgets import Button, Dialog, Label, field, menu, restyle
from tipeline.ui.widgets.controls import MenuItem


class Toolbar(QObject):
    def __init__(
        self,
        page: BasePage,
        editor_state: EditorState,
        drafts: Drafts,
        previewer: PreviewController,
        save: Callable[..., object],
    ) -> None:
        super().__init__(page)
        self._page, self._state, self._drafts, self._previewer, self._save = page, editor_state, drafts, previewer, save
        self._status = Label("", "small")
        self._undo = Button(tr("Undo"), "undo", on_click=editor_state.undo, icon_only=True)
        self._redo = Button(tr("Redo"), "redo", on_click=editor_state.redo, icon_only=True)
        self._more = Button(tr("More"), "dots-horizontal", on_click=self._show_menu, icon_only=True)
        self._keep = Button(tr("Save"), on_click=save)
        self._step = Button(tr("Step through"), "bug-outline", on_click=previewer.step_through)
        self._preview = Button(tr("Preview"), "eye-outline", on_click=previewer.preview)
        self._run = Button(tr("Run"), "play", "primary", lambda: save(self._start_run))
        self._name = Button(tr("Rename"), "pencil-outline", "quiet", self._describe, icon_only=True)
        restyle(self._name, narrow=True)
        page.header.lead_back(tr("Workflows"), lambda: editor_state.session.open("workflows"))
        page.header.notes.addWidget(self._name)
        page.header.notes.addWidget(self._status)
        page.header.add(self._keep, self._undo, self._redo, self._more, self._step, self._preview, self._run)
        shortcuts = {
            "Ctrl+Z": editor_state.undo,
            "Ctrl+Y": editor_state.redo,
            "Ctrl+Shift+Z": editor_state.redo,
            "Ctrl+S": save,
        }
        for keys, do in (shortcuts | {"Ctrl+P": previewer.preview}).items():
            QShortcut(QKeySequence(keys), page, lambda do=do: do())
        drafts.status_changed.connect(self._follow)
        self._follow()

    def fit(self, is_roomy: bool) -> None:
        self._step.set_icon_only(not is_roomy)

    def _follow(self) -> None:
        editor_state, is_draft, failure = self._state, self._drafts.is_draft, self._drafts.failure
        self._page.header.title.setText(str(editor_state.document.get("name", "")))
        saved = tr("Saved · version {}").format(editor_state.task.revision) if editor_state.task else ""
        self._status.setText(tr("The draft could not be kept") if failure else tr("Draft") if is_draft else saved)
        about = tr("A draft is kept as you work. Schedules run the last saved version.")
        self._status.setToolTip(tooltip(failure or about))
        restyle(self._status, role="error" if failure else "small")
        self._keep.setHidden(not is_draft)
        self._run.set_text(tr("Save and run") if is_draft else tr("Run"))
        self._undo.setEnabled(editor_state.history.can_undo)
        self._redo.setEnabled(editor_state.history.can_redo)
        for button in (self._step, self._preview, self._run):
            button.setEnabled(bool(editor_state.outline.nodes))
        for button in (self._more, self._name):
            button.setEnabled(editor_state.task is not None)

    def _start_run(self) -> None:
        if task := self._state.task:
            start_run(self._state.session, self._page, RunRequest(task=task.identifier, inputs=self._state.answers()))

    def _show_menu(self) -> None:
        editor_state, previewer = self._state, self._previewer
        task = editor_state.task.identifier if editor_state.task else None
        discard: list[MenuItem] = [None, (tr("Discard the draft"), "file-undo-outline", self._drafts.discard)]
        items: list[MenuItem] = [
            (tr("Name and description…"), "pencil-outline", self._describe),
            (tr("Show its runs"), "history", lambda: editor_state.session.open("runs", task=task)),
            None,
            (tr("Preview with other inputs…"), "eye-outline", lambda: previewer.preview(ask=True)),
            (
                tr("Save and step through a real run"),
                "bug-play-outline",
                lambda: self._save(lambda: previewer.step_through(for_real=True)),
            ),
            *(discard if self._drafts.is_draft else []),
        ]
        menu(self._more, *items).popup(self._more.mapToGlobal(self._more.rect().bottomLeft()))

    def _describe(self) -> None:
        editor_state, dialog = self._state, Dialog(self._page, tr("Name and description"))
        name = QLineEdit(str(editor_state.document.get("name", "")))
        about = QPlainTextEdit(str(editor_state.document.get("description", "")), tabChangesFocus=True)
        dialog.body.addWidget(field(tr("Name"), name))
        dialog.body.addWidget(
            field(tr("Description"), about, tr("Shown in the list of workflows and on the run form."))
        )

        def take() -> None:
            if not name.text().strip():
                dialog.refuse(tr("A workflow needs a name."))
                return
            editor_state.edit(
                merged(editor_state.document, {"name": name.text().strip(), "description": about.toPlainText() or None})
            )
            dialog.accept()

        dialog.add_button(tr("OK"), take)
        name.selectAll()
        name.setFocus()
        dialog.open()
