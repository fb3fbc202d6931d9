"""The machines that report here, and this computer's connections to others."""

from PySide6.QtCore import QTimer

from tipeline.features.machines.connections import ConnectionRow
from tipeline.features.machines.service import MachineRow
from tipeline.ui.machines.dialog import ConnectionDialog
from tipeline.ui.machines.switcher import switch
from tipeline.ui.page import BasePage
from tipeline.ui.session import Session
from tipeline.ui.text import counted, moment, tr
from tipeline.ui.widgets import Button, Card, Cell, Column, EmptyState, Look, Table, confirm
from tipeline.ui.widgets.controls import MenuItem

_LOOK_MS = 15_000
"""How often the page polls. A machine goes offline by falling silent, which sends no change notice."""


class MachinesPage(BasePage):
    topics = {"machines", "connections"}

    def __init__(self, session: Session) -> None:
        super().__init__(session, tr("Machines"))
        self.header.add(
            Button(tr("Add a connection"), "plus", "primary", lambda: ConnectionDialog(session, self).open())
        )
        workers: list[Column[MachineRow]] = [
            Column(tr("Machine"), lambda m: Cell(m.name, _joined(m.os_info, m.ip_address), strong=True)),
            Column(tr("Status"), lambda m: Cell(badge=_machine_look(m)), 130),
            Column(tr("Running"), lambda m: (m.current_task or "") * (m.status == "busy")),
            Column(tr("Load"), lambda m: Cell(_load(m), token="muted"), 190),
            Column(tr("Last heard"), lambda m: moment(m.last_heartbeat), 165),
        ]
        self._workers = Table(tr("Workers"), workers, row_height=54)
        self._workers.menu_for = lambda machine: [(tr("Forget"), "close", lambda: self._forget(machine))]
        text = tr("Machines that send their runs here are listed, with what they are doing.")
        self._workers.set_empty(EmptyState("server-network", tr("No machine reports here"), text))
        connections: list[Column[ConnectionRow]] = [
            Column(tr("Name"), lambda c: Cell(c.name, c.address, strong=True), 280),
            Column(tr("Use"), _use),
            Column("", lambda c: Cell(tr("Remove"), button="trash-can-outline"), 56, on_click=self._remove),
        ]
        self._connections = Table(tr("Connections"), connections, row_height=54)
        self._connections.menu_for = self._connection_menu
        text = tr("Add one to work on another machine from this window, or to report this computer’s runs to it.")
        self._connections.set_empty(EmptyState("lan-connect", tr("No connections"), text))
        self.body.addWidget(Card(tr("Workers"), self._workers), 3)
        self.body.addWidget(Card(tr("This computer’s connections"), self._connections), 2)
        timer = QTimer(self, interval=_LOOK_MS)
        timer.timeout.connect(self.refresh_if_shown)
        timer.start()

    def refresh(self) -> None:
        self.session.load(self._workers, lambda services: services.machines.list(), self._workers.set_rows)
        self.session.load(self._connections, lambda services: services.connections.list(), self._connections.set_rows)

    def _connection_menu(self, connection: ConnectionRow) -> list[MenuItem]:
        work: MenuItem = (tr("Work on it"), "server-network", lambda: switch(self.session, connection.name))
        remove: MenuItem = (tr("Remove…"), "trash-can-outline", lambda: self._remove(connection))
        return [remove] if connection.reports else [work, remove]

    def _forget(self, machine: MachineRow) -> None:
        self.session.call(self, lambda services: services.machines.forget(machine.id))

    def _remove(self, connection: ConnectionRow) -> None:
        def remove() -> None:
            self.session.call(self, lambda services: services.connections.remove(connection.name))

        text = tr("Its token is deleted from this computer, with any run or draft that has not been sent to it.")
        confirm(self, tr("Remove “{}”?").format(connection.name), text, tr("Remove"), remove)


def _machine_look(machine: MachineRow) -> Look:
    return {
        "online": Look(tr("Online"), "good", "check"),
        "busy": Look(tr("Busy"), "accent", "play"),
        "offline": Look(tr("Offline"), "bad", "lan-disconnect"),
    }[machine.status]


def _load(machine: MachineRow) -> str:
    cpu = None if machine.cpu_percent is None else f"{machine.cpu_percent:.0f}%"
    return "" if machine.status == "offline" else _joined(cpu, machine.ram_usage)


def _use(connection: ConnectionRow) -> Cell:
    if not connection.reports:
        return Cell(tr("To work on"))
    waiting = counted(connection.waiting, tr("{} run waits"), tr("{} runs wait")) if connection.waiting else None
    return Cell(_joined(tr("Gets this computer’s runs"), waiting), connection.problem or "")


def _joined(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))
