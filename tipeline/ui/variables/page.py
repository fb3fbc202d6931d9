"""Global variables, which every workflow can use."""

from tipeline.features.variables.service import VariableRow
from tipeline.ui.accounts.table import AccountsTable
from tipeline.ui.page import BasePage
from tipeline.ui.session import Session
from tipeline.ui.text import moment, tr
from tipeline.ui.variables.dialog import VariableDialog, type_words
from tipeline.ui.variables.remembered_items import RememberedItems
from tipeline.ui.widgets import Button, Card, Cell, Column, EmptyState, SearchBox, Table, Tabs, confirm
from tipeline.ui.widgets.values import value_cell


class VariablesPage(BasePage):
    topics = {"variables", "runs"}

    def __init__(self, session: Session) -> None:
        super().__init__(session, tr("Variables"))
        self._search = SearchBox(tr("Search"))
        self._search.setFixedWidth(260)
        self._search.searched.connect(self._query)
        self._accounts = AccountsTable(session)
        new_account = Button(tr("New mail account"), "email-plus-outline", on_click=self._accounts.edit_account)
        new_variable = Button(tr("New variable"), "plus", "primary", lambda: self._edit(None))
        self.header.add(self._search, new_account, new_variable)
        columns: list[Column[VariableRow]] = [
            Column(tr("Name"), lambda variable: Cell(variable.name, variable.description, strong=True)),
            Column(tr("Value"), _value),
            Column(tr("Type"), _type, 190),
            Column(tr("Changed"), lambda variable: Cell(moment(variable.updated_at), token="muted"), 160),
            Column("", lambda _: Cell(tr("Delete"), button="trash-can-outline"), 60, on_click=self._remove),
        ]
        self._table = Table(tr("Global variables"), columns, row_height=54)
        self._table.opened.connect(self._edit)
        self._table.menu_for = lambda variable: [
            (tr("Edit…"), "pencil-outline", lambda: self._edit(variable)),
            (tr("Delete…"), "trash-can-outline", lambda: self._remove(variable)),
        ]
        text = tr("Keep a password, a tax rate or a folder in one place, and use it in any workflow.")
        self._empty = EmptyState("variable", "", text, Button(tr("Add a variable"), on_click=lambda: self._edit(None)))
        self._table.set_empty(self._empty)
        self._remembered = RememberedItems(session)
        self._tabs = Tabs()
        self._tabs.add(tr("Global variables"), self._table)
        self._tabs.add(tr("Mail accounts"), self._accounts)
        self._tabs.add(tr("Remembered items"), self._remembered)
        self._tabs.corner.addWidget(self._remembered.workflow)
        self._tabs.changed.connect(self._query)
        self.body.addWidget(Card("", self._tabs))

    def enter(self, name: str | None = None) -> None:
        if name:
            self._tabs.select(self._table)
            self.session.call(self, lambda services: services.variables.get(name), self._edit)
        self._query()

    def refresh(self) -> None:
        self._table.refresh()
        self._accounts.refresh()
        self._remembered.refresh()

    def _query(self) -> None:
        search = self._search.text().strip()
        self._empty.title.setText(tr("No variable matches") if search else tr("No variables yet"))
        self._remembered.workflow.setVisible(self._tabs.current() is self._remembered)
        if self._tabs.current() is self._remembered:
            self._remembered.search(search)
        elif self._tabs.current() is self._accounts:
            self._accounts.search(search)
        else:
            self._table.set_source(
                self.session, lambda services, offset, limit: services.variables.list(search, offset, limit)
            )

    def _edit(self, variable: VariableRow | None) -> None:
        if variable and (account := self._accounts.named(variable.name)):
            self._accounts.edit_account(account)
        else:
            VariableDialog(self.session, self, variable).open()

    def _remove(self, variable: VariableRow) -> None:
        confirm(
            self,
            tr("Delete “{}”?").format(variable.name),
            tr("This cannot be undone, and a workflow that uses the variable will fail."),
            tr("Delete"),
            lambda: self.session.call(self, lambda services: services.variables.remove(variable.name)),
        )


def _value(variable: VariableRow) -> Cell:
    if variable.secret and variable.has_value:
        return Cell(tr("Secret"), token="muted", icon="lock-outline")
    return value_cell(variable.value)


def _type(variable: VariableRow) -> Cell:
    word = type_words()[variable.type]
    return Cell(tr("{}, read-only").format(word) if variable.readonly else word, token="muted")
