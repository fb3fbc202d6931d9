"""The two ways to recover when the home's key is lost: take the key from a backup, or make a new key."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit

from tipeline.db.home import Home
from tipeline.features.backups.keys import reset_key, restore_key
from tipeline.ui.settings.backups import RepairDialog
from tipeline.ui.text import tr
from tipeline.ui.widgets import field
from tipeline.ui.widgets.editors import editor_for
from tipeline.workflow.problems import UserError
from tipeline.workflow.variables import Variable


class RestoreKeyDialog(RepairDialog):
    def __init__(self, home: Home) -> None:
        text = tr("Any backup that was made with a passphrase has it. Your workflows, runs and files stay as they are.")
        super().__init__(tr("Take the key from a backup"), text, tr("Take the key"), "primary")
        self._home = home
        self._file = editor_for(Variable(tr("Backup"), "string", format="file"), "", str(Path.home()))
        self._passphrase = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.form.addWidget(field(tr("Backup"), self._file.widget))
        self.form.addWidget(field(tr("Passphrase"), self._passphrase))

    def work(self) -> Callable[[], list[str]]:
        if not (path := self._file.read()):
            raise UserError(tr("Choose the backup that has the key."))
        passphrase = self._passphrase.text() or None

        def restoring() -> list[str]:
            restore_key(self._home, Path(path), passphrase)
            return [tr("The key is back. Nothing else has been changed.")]

        return restoring


class ResetKeyDialog(RepairDialog):
    def __init__(self, home: Home) -> None:
        text = tr(
            "Your workflows, files and past runs stay. You lose every stored password and other secret, and the list "
            "of items that are already done. Earlier runs can no longer be resumed or undone."
        )
        super().__init__(tr("Start afresh with a new key"), text, tr("Start afresh"), "danger")
        self._home = home
        self._sure = QCheckBox(tr("The old key is gone for good"))
        self.form.addWidget(self._sure)

    def work(self) -> Callable[[], list[str]]:
        if not self._sure.isChecked():
            raise UserError(tr("Tick the box first. If the keyring is only locked, unlock it instead."))

        def resetting() -> list[str]:
            done = reset_key(self._home)
            return [tr("There is a new key."), *done.notes, tr("What was there before is in {}").format(done.replaced)]

        return resetting
