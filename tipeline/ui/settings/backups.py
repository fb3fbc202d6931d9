"""Making a backup, and putting one back."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import date
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from tipeline import APP_NAME
from tipeline.db.home import Home
from tipeline.features.backups.archive import Backup
from tipeline.features.backups.restore import PassphraseNeeded, restore_home
from tipeline.ui.session import Session, as_refusal
from tipeline.ui.text import counted, file_size, tr
from tipeline.ui.widgets import Dialog, Notice, choose_path, column, field, holding
from tipeline.ui.widgets.controls import Kind
from tipeline.ui.widgets.editors import editor_for
from tipeline.workflow.problems import UserError
from tipeline.workflow.variables import Variable


class BackupDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(
            parent, tr("Make a backup"), tr("One file holds your workflows, schedules, variables, files and runs.")
        )
        self._session = session
        self._passphrase, self._again = (QLineEdit(echoMode=QLineEdit.EchoMode.Password) for _ in range(2))
        note = tr("Without one, your passwords and other secrets can be restored on this computer only.")
        self.body.addWidget(field(tr("Passphrase"), self._passphrase, note))
        self.body.addWidget(field(tr("Passphrase again"), self._again))
        self.add_button(tr("Save as…"), self._choose)

    def _choose(self) -> None:
        if self._passphrase.text() != self._again.text():
            self.refuse(tr("The two passphrases are not the same."))
            return
        start = str(Path.home() / f"{APP_NAME} backup {date.today()}.zip")
        choose_path(self, tr("Save the backup"), self._write, "save", start=start)

    def _write(self, path: str) -> None:
        passphrase = self._passphrase.text() or None
        self.submit(self._session, lambda services: services.backups.create(path, passphrase), self._done)

    def _done(self, backup: Backup) -> None:
        said = tr("Saved {} ({}).").format(Path(backup.path).name, file_size(backup.size_bytes))
        left_out = tr(" Left out: {}").format(", ".join(backup.left_out[:5])) if backup.left_out else ""
        if backup.unreadable:
            left_out = tr(" It is not whole: {} could not be read.").format(", ".join(backup.unreadable[:5]))
        self._session.toast(said + left_out, tone="bad" if backup.unreadable else "good")


class RepairDialog(Dialog):
    """A dialog that repairs the home. It has no Session, since the home is closed meanwhile, and may be damaged."""

    _ended = Signal(object)

    def __init__(self, title: str, text: str, button: str, kind: Kind) -> None:
        super().__init__(None, title, text, 560)
        self._working = False
        self.form = column(spacing=14)
        self._form, self._outcome = holding(self.form), Notice("good")
        self.body.addLayout(column(self._form, self._outcome))
        self._button = self.add_button(button, self._start, kind)
        self._ended.connect(self._report, Qt.ConnectionType.QueuedConnection)

    def work(self) -> Callable[[], list[str]]:
        """Reads the form, or raises a UserError. The returned job runs on another thread, and gives lines to show."""
        raise NotImplementedError

    def done(self, result: int) -> None:
        if not self._working:
            super().done(result)

    def _start(self) -> None:
        try:
            work = self.work()
        except UserError as refusal:
            self.refuse(refusal)
            return
        self._working = True
        self.set_busy(True)
        thread = ThreadPoolExecutor(1, "repair")
        thread.submit(work).add_done_callback(self._ended.emit)
        thread.shutdown(wait=False)

    def _report(self, future: Future[list[str]]) -> None:
        self._working = False
        if error := future.exception():
            self.refuse(as_refusal(error))
            return
        self._outcome.say("\n".join(future.result()))
        for widget in (self._form, self.error, self._button):
            widget.hide()
        self.cancel.set_text(tr("Open {}").format(APP_NAME))
        self.fit_height()


class RestoreDialog(RepairDialog):
    def __init__(self, home: Home) -> None:
        text = tr("The backup takes the place of your workflows and variables. What is there now is kept aside.")
        super().__init__(tr("Restore a backup"), text, tr("Restore"), "danger")
        self._home = home
        newest = max(home.copies.glob("*.db"), key=lambda copy: copy.stat().st_mtime, default="")
        self._file = editor_for(Variable(tr("Backup"), "string", format="file"), str(newest), str(Path.home()))
        self._passphrase = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self._without = QCheckBox(tr("Restore without the secrets"))
        self._secrets = holding(column(field(tr("Passphrase"), self._passphrase), self._without))
        self._secrets.hide()
        note = tr("This is the latest of the copies that {} keeps by itself.").format(APP_NAME) if newest else ""
        self.form.addWidget(field(tr("Backup"), self._file.widget, note))
        self.form.addWidget(self._secrets)

    def work(self) -> Callable[[], list[str]]:
        if not (path := self._file.read()):
            raise UserError(tr("Choose the backup to restore."))
        without = self._without.isChecked()
        passphrase = None if without else self._passphrase.text() or None

        def restoring() -> list[str]:
            restored = restore_home(self._home, Path(path), passphrase, without_secrets=without)
            said = counted(restored.workflows, tr("Restored, with {} workflow."), tr("Restored, with {} workflows."))
            return [said, *restored.notes, tr("What was there before is in {}").format(restored.replaced)]

        return restoring

    def refuse(self, refusal: Exception | str) -> None:
        if isinstance(refusal, PassphraseNeeded):
            self._secrets.show()
        super().refuse(refusal)
