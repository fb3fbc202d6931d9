"""The table of hubs, and the dialog that adds or edits a hub."""

from PySide6.QtWidgets import QLineEdit, QWidget

from tipeline.features.hubs.schemas import HubRow
from tipeline.features.hubs.sources import STARTER
from tipeline.services import Services
from tipeline.ui.session import Session
from tipeline.ui.text import counted, moment, tr
from tipeline.ui.widgets import Cell, Column, Dialog, EmptyState, Look, Table, confirm, field, menu_column
from tipeline.ui.widgets.controls import MenuItem
from tipeline.ui.widgets.editors import editor_for
from tipeline.workflow.variables import Variable


class HubDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, old: HubRow | None = None) -> None:
        text = tr("A hub is a shared folder, a web address or a GitHub repository to install from.")
        super().__init__(parent, tr("Edit the hub") if old else tr("Add a hub"), text, 520)
        self._session, self._old = session, old
        self._name = QLineEdit(old.name if old else "", placeholderText=tr("Office"), readOnly=bool(old))
        self._target = editor_for(Variable(tr("Folder or address"), "string", format="folder"), old and old.target)
        self._token = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        note = tr("Enter it again.") if old and old.has_token else tr("Only for a private hub on the web.")
        self.body.addWidget(field(tr("Name"), self._name))
        self.body.addWidget(field(tr("Folder or address"), self._target.widget))
        self.body.addWidget(field(tr("Token"), self._token, note))
        self.add_button(tr("Save") if old else tr("Add"), self._save)

    def _save(self) -> None:
        old, target, token = self._old, self._target.read() or "", self._token.text()
        name = self._name.text().strip() or self._name.placeholderText()

        def save(services: Services) -> HubRow:
            return services.hubs.edit(old.id, target, token) if old else services.hubs.add(name, target, token)

        self.submit(self._session, save)


class HubsTable(Table[HubRow]):
    def __init__(self, session: Session) -> None:
        columns: list[Column[HubRow]] = [
            Column(tr("Name"), _name),
            Column(tr("Offers"), lambda hub: Cell(counted(hub.item_count, tr("{} item"), tr("{} items"))), 120),
            Column(
                tr("Checked"), lambda hub: Cell(moment(at) if (at := hub.last_checked_at) else "", token="muted"), 160
            ),
            Column(tr("Status"), _status, 190),
            menu_column(),
        ]
        super().__init__(tr("Hubs"), columns, row_height=58)
        self._session = session
        self.menu_for = self._menu
        self.opened.connect(self.show_menu)
        self.set_empty(
            EmptyState("storefront-outline", tr("No hubs"), tr("Add your office's shared folder or address."))
        )

    def _menu(self, hub: HubRow) -> list[MenuItem]:
        session = self._session
        if hub.managed:
            return [
                (tr("Check now"), "refresh", lambda: session.call(self, lambda services: services.hubs.check(hub.id)))
            ]
        edit: MenuItem = (tr("Edit…"), "pencil-outline", lambda: HubDialog(session, self, hub).open())
        turn = tr("Turn off") if hub.enabled else tr("Turn on")
        return [
            *([] if hub.target == STARTER else [edit]),
            (
                turn,
                "power",
                lambda: session.call(self, lambda services: services.hubs.set_enabled(hub.id, not hub.enabled)),
            ),
            (tr("Remove…"), "trash-can-outline", lambda: self._remove(hub)),
        ]

    def _remove(self, hub: HubRow) -> None:
        confirm(
            self,
            tr("Remove the hub “{}”?").format(hub.name),
            tr("What you have installed from it stays, and gets no more updates."),
            tr("Remove"),
            lambda: self._session.call(self, lambda services: services.hubs.remove(hub.id)),
        )


def _name(hub: HubRow) -> Cell:
    place = tr("Comes with the program") if hub.target == STARTER else hub.target
    note = " · ".join(filter(None, [tr("Set up by your administrator") if hub.managed else "", hub.problem or place]))
    return Cell(hub.name, note, strong=True, tip=note)


def _status(hub: HubRow) -> Cell:
    look = Look(tr("Cannot be read"), "bad", "cloud-off-outline") if hub.problem else Look(tr("On"), "good", "check")
    look = look if hub.enabled else Look(tr("Off"), "neutral", "power")
    return Cell(badge=look)
