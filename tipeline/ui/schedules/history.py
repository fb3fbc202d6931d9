"""What came of each of a schedule's times or events."""

from PySide6.QtWidgets import QWidget

from tipeline.features.schedules.schemas import SlotRow
from tipeline.ui.page import Throttle
from tipeline.ui.schedules.words import latest_look
from tipeline.ui.session import Session
from tipeline.ui.text import moment, tr
from tipeline.ui.widgets import Card, Cell, Column, Dialog, EmptyState, Table


class HistoryDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, schedule: str, workflow: str, description: str = "") -> None:
        super().__init__(parent, tr("History of “{}”").format(workflow), description, 760)
        self._session = session
        columns: list[Column[SlotRow]] = [
            Column(tr("Due"), lambda slot: moment(slot.due_at), 170),
            Column(tr("Outcome"), lambda slot: Cell(badge=latest_look(slot)), 160),
            Column(tr("Note"), _note),
        ]
        table = Table(tr("Slots"), columns, row_height=40)
        table.set_empty(
            EmptyState(
                "history", tr("Nothing has been due yet"), tr("Each time will be listed here, whether it ran or not.")
            )
        )
        table.set_source(session, lambda services, offset, limit: services.schedules.slots(schedule, offset, limit))
        table.opened.connect(self._open)
        self._refreshing = Throttle(self, table.refresh)
        session.changed.connect(self._notice)
        self.body.addWidget(Card("", table), 1)
        self.cancel.set_text(tr("Close"))
        self.resize(760, 520)

    def _notice(self, topics: frozenset[str]) -> None:
        if topics & {"schedules", "runs"}:
            self._refreshing.request()

    def _open(self, slot: SlotRow) -> None:
        if slot.run:
            self.accept()
            self._session.open("run", run=slot.run)


def _note(slot: SlotRow) -> Cell:
    late = tr("It started late, to make up for this time.") if slot.late and slot.outcome == "ran" else ""
    text = " ".join(filter(None, (slot.label, slot.reason, late)))
    return Cell(text, token="muted", tip=text)
