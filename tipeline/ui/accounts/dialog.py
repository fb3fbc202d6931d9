"""Sets up a mail account, and tests it."""

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLineEdit, QWidget

from tipeline.features.variables.accounts import AccountCheck, AccountForm, AccountRow, SignInStart
from tipeline.ui.accounts.server import ServerFields
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, Dialog, DropDown, Label, Notice, column, field, holding, row

_POLL_MILLISECONDS = 200
_WIDTH = 600


def provider_words() -> dict[str, str]:
    return {"": tr("Other, with a password"), "microsoft": "Microsoft 365", "google": "Gmail"}


class AccountDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, old: AccountRow | None) -> None:
        super().__init__(parent, tr("Edit the mail account") if old else tr("New mail account"), width=_WIDTH)
        self._session, self._saved = session, old
        self._sign_in: str | None = None
        self._poll = QTimer(self, singleShot=True, interval=_POLL_MILLISECONDS)
        self._poll.timeout.connect(self._ask_for_sign_in)
        shown = old or AccountRow("office", "")

        self._name = QLineEdit(shown.name)
        self._name.setEnabled(old is None)
        self._provider = DropDown(tr("Service"))
        self._provider.offer((word, key) for key, word in provider_words().items())
        self._provider.setCurrentIndex(self._provider.findData(shown.provider))
        self._address = QLineEdit(shown.address, placeholderText="anna@example.com")
        self._sender = QLineEdit(shown.sender_name, placeholderText=tr("Optional"))
        self._user = QLineEdit(shown.user, placeholderText=tr("The same as the address"))
        self._password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self._password.setPlaceholderText(tr("Leave it empty to keep it") * shown.has_password)
        smtp, imap = (None, None) if shown.provider else (shown.smtp, shown.imap)
        self._smtp = ServerFields(
            tr("Outgoing server (SMTP)"), "smtp.example.com", {"starttls": 587, "tls": 465, "none": 25}, smtp
        )
        self._imap = ServerFields(
            tr("Incoming server (IMAP)"), "imap.example.com", {"tls": 993, "starttls": 143, "none": 143}, imap
        )
        self._state = Label("", "muted", wrap=True)
        self._good, self._bad = Notice("good"), Notice()

        login = _pair(field(tr("User name"), self._user), field(tr("Password"), self._password))
        note = Label(tr("One server is enough if the account only sends or only reads."), "small", wrap=True)
        self._by_password = holding(column(login, self._smtp, column(self._imap, note, spacing=5), spacing=14))
        signing = row(Button(tr("Sign in…"), "login", on_click=self._begin_sign_in), self._state, spacing=12)
        signing.setStretch(1, 1)
        self._by_sign_in = holding(signing)
        self.body.addWidget(_pair(field(tr("Name in workflows"), self._name), field(tr("Service"), self._provider)))
        self.body.addWidget(_pair(field(tr("Mail address"), self._address), field(tr("Sender’s name"), self._sender)))
        self.body.addLayout(column(self._by_password, self._by_sign_in, self._good, self._bad, None, spacing=14))
        self._test = Button(tr("Test"), "connection", on_click=self._run_test)
        self.buttons.insertWidget(0, self._test)
        self.add_button(tr("Save"), self._save)

        for line in (self._address, self._user, self._password):
            line.textChanged.connect(self._follow_form)
        for signal in (self._provider.currentIndexChanged, self._smtp.changed, self._imap.changed):
            signal.connect(self._follow_form)
        self.finished.connect(self._cancel_sign_in)
        self._follow_form()
        self._address.setFocus()

    def _form(self) -> AccountForm:
        return AccountForm(
            self._name.text().strip(),
            self._address.text().strip(),
            self._provider.currentData(),
            self._sender.text(),
            self._user.text(),
            self._password.text() or None,
            self._smtp.read(),
            self._imap.read(),
        )

    def _follow_form(self) -> None:
        """Updates the dialog after an edit. Test results and a pending sign-in are for the old values, so they go."""
        form, saved = self._form(), self._saved
        self._cancel_sign_in()
        self._by_password.setVisible(not form.provider)
        self._by_sign_in.setVisible(bool(form.provider))
        is_in = saved and saved.signed_in and (saved.provider, saved.address) == (form.provider, form.address)
        self._state.setText(
            tr("Signed in.") if is_in else tr("Your browser opens, and Tipeline never sees the password.")
        )
        self._show_checks([])

    def _show_checks(self, checks: list[AccountCheck]) -> None:
        parts = {"sending": tr("Sending does not work."), "reading": tr("Reading does not work.")}
        self.error.say("")
        self._good.say(" ".join(check.message for check in checks if check.ok))
        self._bad.say("\n\n".join(f"{parts[one.part]} {one.message} {one.fix}" for one in checks if not one.ok))
        if self.isVisible():
            self.fit_height()

    def _run_test(self) -> None:
        def end(outcome: list[AccountCheck] | Exception) -> None:
            self.set_busy(False)
            self._test.set_text(tr("Test"))
            if isinstance(outcome, Exception):
                self.refuse(outcome)
            elif form == self._form():
                self._show_checks(outcome)

        form, new = self._form(), self._saved is None
        self._show_checks([])
        self.set_busy(True)
        self._test.set_text(tr("Testing…"))
        self._session.call(self, lambda services: services.accounts.test(form, new), end, end)

    def _save(self) -> None:
        form, new = self._form(), self._saved is None
        self.submit(self._session, lambda services: services.accounts.save(form, new))

    def _begin_sign_in(self) -> None:
        def begun(start: SignInStart) -> None:
            self._cancel_sign_in()
            self._sign_in = start.identifier
            if QDesktopServices.openUrl(QUrl.fromEncoded(start.url.encode())):
                self._state.setText(tr("Waiting for you to sign in, in your browser…"))
                self._poll.start()
            else:
                self.refuse(tr("No browser could be opened."))

        form, new = self._form(), self._saved is None
        self._follow_form()
        self._session.call(self, lambda services: services.accounts.begin_sign_in(form, new), begun, self.refuse)

    def _ask_for_sign_in(self) -> None:
        def answered(outcome: AccountRow | Exception | None) -> None:
            if isinstance(outcome, AccountRow):  # The sign-in saved the account, even if the form has changed.
                self._saved = outcome
                self._name.setText(outcome.name)
                self._name.setEnabled(False)
            if identifier != self._sign_in:
                return
            if outcome is None:
                self._poll.start()
                return
            self._follow_form()
            if isinstance(outcome, Exception):
                self.refuse(outcome)

        if identifier := self._sign_in:
            self._session.call(self, lambda services: services.accounts.finish_sign_in(identifier), answered, answered)

    def _cancel_sign_in(self) -> None:
        identifier, self._sign_in = self._sign_in, None
        if identifier:
            self._session.call(self, lambda services: services.accounts.cancel_sign_in(identifier))


def _pair(left: QWidget, right: QWidget) -> QWidget:
    line = row(left, right)
    line.setStretch(0, 1)
    line.setStretch(1, 1)
    return holding(line)
