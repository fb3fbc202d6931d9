"""Dialogs. None of them blocks: each is opened and then calls back."""

from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Literal, TypeVar

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QCursor, QDesktopServices
from PySide6.QtWidgets import QDialog, QFileDialog, QToolButton, QToolTip, QWidget

from tipeline.ui import theme
from tipeline.ui.session import Session, Work
from tipeline.ui.text import tooltip, tr
from tipeline.ui.widgets.controls import Button, Kind
from tipeline.ui.widgets.labels import Label, Notice
from tipeline.ui.widgets.layouts import column, row

T = TypeVar("T")

_FILE_TOOLS = {
    "backButton": "arrow-left",
    "forwardButton": "arrow-right",
    "toParentButton": "arrow-up",
    "newFolderButton": "folder-plus-outline",
    "listModeButton": "view-grid-outline",
    "detailModeButton": "format-list-bulleted",
}
"""Icons for the buttons of Qt's fallback file dialog, whose own arrows are black even in the dark theme."""


class Dialog(QDialog):
    """A dialog with a title, a `body` to fill, a place for an error, and `buttons`. It deletes itself when closed."""

    def __init__(self, parent: QWidget | None, title: str, text: str = "", width: int = 480) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.body = column(spacing=14)
        self.error = Notice()
        self.cancel = Button(tr("Cancel"), on_click=self.reject)
        self.buttons = row(None, self.cancel)
        intro = column(
            Label(title, "title", wrap=True), *([Label(text, "muted", wrap=True)] if text else []), spacing=6
        )
        self._parts = column(intro, self.body, self.error, spacing=16, margins=22)
        self._parts.setStretch(1, 1)
        self.setLayout(self._parts)

    def setVisible(self, visible: bool) -> None:
        if visible and self.buttons.parent() is None:
            self._parts.addLayout(self.buttons)  # Added last, so that Tab reaches the buttons after the fields.
            if not self.testAttribute(Qt.WidgetAttribute.WA_Resized):
                self.ensurePolished()
                self.resize(max(self.minimumWidth(), self.sizeHint().width()), self.sizeHint().height())
                self.fit_height()
        super().setVisible(visible)

    def fit_height(self) -> None:
        """Fits the height to the content. Qt alone leaves room for the text as it would wrap in a narrower dialog."""
        self._parts.activate()
        self.resize(self.width(), self.heightForWidth(self.width()))

    def add_button(self, text: str, do: Callable[[], object], kind: Kind = "primary", icon: str = "") -> Button:
        """Adds a button. Enter presses the button whose kind is "primary"."""
        button = Button(text, icon, kind, do)
        self.buttons.addWidget(button)
        button.setDefault(kind == "primary")
        return button

    def submit(self, session: Session, work: Work[T], then: Callable[[T], object] | None = None) -> None:
        """Runs `work` in the background. The dialog closes if that succeeds, and shows the error if not."""

        def done(result: T) -> None:
            self.accept()
            if then:
                then(result)

        self.set_busy(True)
        session.call(self, work, done, self.refuse)

    def set_busy(self, busy: bool) -> None:
        """Disables all buttons but Cancel during an operation, so that a second click cannot start it again."""
        for index in range(self.buttons.count()):
            if (item := self.buttons.itemAt(index)) and (button := item.widget()) and button is not self.cancel:
                button.setEnabled(not busy)

    def refuse(self, refusal: Exception | str) -> None:
        """Shows an error, and keeps the dialog open with what was typed. Pass this to `Session.call` as `failed`."""
        self.set_busy(False)
        self.error.say(str(refusal))
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))


def confirm(
    parent: QWidget, title: str, text: str, yes: str, then: Callable[[], object], kind: Kind = "danger"
) -> None:
    dialog = Dialog(parent, title, text)
    button = dialog.add_button(yes, dialog.accept, kind)
    (button if button.isDefault() else dialog.cancel).setFocus()
    dialog.accepted.connect(then)
    dialog.open()


def choose_path(
    parent: QWidget,
    title: str,
    then: Callable[[str], object],
    mode: Literal["open", "save", "any", "folder"] = "open",
    kinds: str = "",
    start: str = "",
) -> None:
    """Opens a file dialog. Mode `any` takes a new or existing file. `kinds` is a filter, as `Workflows (*.yaml)`."""
    dialog = QFileDialog(parent, title, start, kinds)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    modes = {"open": QFileDialog.FileMode.ExistingFile, "folder": QFileDialog.FileMode.Directory}
    dialog.setFileMode(modes.get(mode, QFileDialog.FileMode.AnyFile))
    if mode in ("save", "any"):
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    if mode == "any":
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        dialog.setLabelText(QFileDialog.DialogLabel.Accept, tr("Choose"))
    for name, picture in _FILE_TOOLS.items():
        if tool := dialog.findChild(QToolButton, name):
            tool.setIcon(theme.icon(picture))
    dialog.fileSelected.connect(then)
    dialog.open()


def open_folder(folder: PurePath | str) -> None:
    """Opens a folder in the computer's file manager."""
    if not (Path(folder).is_dir() and QDesktopServices.openUrl(QUrl.fromLocalFile(folder))):
        QToolTip.showText(QCursor.pos(), tooltip(tr("{} cannot be opened on this computer.").format(folder)))
