"""The mail accounts, as a tab of the Variables page."""

from tipeline.features.variables.accounts import AccountRow
from tipeline.ui.accounts.dialog import AccountDialog, provider_words
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, Cell, Column, EmptyState, Table, confirm


class AccountsTable(Table[AccountRow]):
    def __init__(self, session: Session) -> None:
        columns: list[Column[AccountRow]] = [
            Column(tr("Name"), lambda account: Cell(account.name, account.address, strong=True)),
            Column(tr("Service"), _service),
            Column(tr("Can"), _abilities, 190),
            Column("", lambda _: Cell(tr("Delete"), button="trash-can-outline"), 60, on_click=self._remove),
        ]
        super().__init__(tr("Mail accounts"), columns, row_height=54)
        self._session = session
        self._search = ""
        self._accounts: list[AccountRow] = []
        self.opened.connect(self.edit_account)
        self.menu_for = lambda account: [
            (tr("Edit or test…"), "pencil-outline", lambda: self.edit_account(account)),
            (tr("Delete…"), "trash-can-outline", lambda: self._remove(account)),
        ]
        text = tr("Set a mailbox up once. Any workflow can then send and read mail by the account’s name.")
        self._none = EmptyState("email-outline", "", text, Button(tr("Add an account"), on_click=self.edit_account))
        self.set_empty(self._none)

    def search(self, text: str) -> None:
        self._search = text.casefold()
        self._none.title.setText(tr("No account matches") if text else tr("No mail accounts yet"))
        self.refresh()

    def refresh(self) -> None:
        def show(accounts: list[AccountRow]) -> None:
            self._accounts = accounts
            self.set_rows([one for one in accounts if self._search in f"{one.name} {one.address}".casefold()])

        self._session.load(self, lambda services: services.accounts.list(), show)

    def named(self, name: str) -> AccountRow | None:
        return next((account for account in self._accounts if account.name == name), None)

    def edit_account(self, account: AccountRow | None = None) -> None:
        AccountDialog(self._session, self, account).open()

    def _remove(self, account: AccountRow) -> None:
        confirm(
            self,
            tr("Delete “{}”?").format(account.name),
            tr("The mailbox itself stays as it is. A workflow that uses the account will fail."),
            tr("Delete"),
            lambda: self._session.call(self, lambda services: services.accounts.remove(account.name)),
        )


def _service(account: AccountRow) -> Cell:
    server = account.imap or account.smtp
    return Cell(server.host if server and not account.provider else provider_words()[account.provider], token="muted")


def _abilities(account: AccountRow) -> Cell:
    if account.provider and not account.signed_in:
        return Cell(tr("Not signed in"), token="warn")
    both = account.smtp and account.imap
    return Cell(tr("Send and read") if both else tr("Send") if account.smtp else tr("Read"), token="muted")
