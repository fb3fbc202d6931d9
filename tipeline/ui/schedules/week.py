"""Seven days side by side: what happened, and what is to come."""

from datetime import date, timedelta

from PySide6.QtCore import QDate, QLocale, Qt, Signal
from PySide6.QtWidgets import QWidget

from tipeline.features.schedules.schemas import DayEntry
from tipeline.ui.schedules.words import slot_look
from tipeline.ui.session import Session
from tipeline.ui.text import calendar_day, clock, number, tr
from tipeline.ui.widgets import Button, Cell, Column, Label, Table, column, holding, restyle, row


class WeekView(QWidget):
    opened = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._weeks_ahead = 0
        self._span = Label("", "muted")
        self.controls = holding(
            row(
                self._span,
                8,
                Button(
                    tr("Previous week"),
                    "chevron-left",
                    "quiet",
                    lambda: self._go(self._weeks_ahead - 1),
                    icon_only=True,
                ),
                Button(tr("This week"), kind="quiet", on_click=lambda: self._go(0)),
                Button(
                    tr("Next week"), "chevron-right", "quiet", lambda: self._go(self._weeks_ahead + 1), icon_only=True
                ),
                spacing=2,
            )
        )
        self._days: list[tuple[Label, Table[DayEntry]]] = []
        layout = row(spacing=0)
        for place in range(7):
            heading, table = Label("", "day"), Table("", [Column("", _entry)], row_height=52, header=False)
            heading.setAlignment(Qt.AlignmentFlag.AlignCenter)
            table.opened.connect(self.opened)
            table.setMinimumWidth(60)
            self._days.append((heading, table))
            layout.addWidget(holding(column(heading, table, spacing=0), "day" if place else ""), 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        today = date.today()
        since_start = (today.isoweekday() - QLocale().firstDayOfWeek().value) % 7
        first = today + timedelta(days=7 * self._weeks_ahead - since_start)
        self._session.load(
            self, lambda services: (first, services.schedules.week(first)), lambda found: self._show(*found)
        )

    def _go(self, weeks_ahead: int) -> None:
        self._weeks_ahead = weeks_ahead
        self.refresh()

    def _show(self, first: date, entries: list[DayEntry]) -> None:
        span = f"{calendar_day(first)} – {calendar_day(first + timedelta(days=6))}"
        self._span.setText(span if entries else tr("Nothing is due: {}").format(span))
        for place, (heading, table) in enumerate(self._days):
            shown = first + timedelta(days=place)
            in_qt = QDate(shown.year, shown.month, shown.day)
            heading.setText(QLocale().toString(in_qt, "ddd d"))
            restyle(heading, today=shown == date.today())
            table.setAccessibleName(QLocale().toString(in_qt, "dddd"))
            table.set_rows([entry for entry in entries if entry.day == shown])


def _entry(entry: DayEntry) -> Cell:
    look = slot_look(entry.outcome, entry.run_status) if entry.outcome else None
    when = clock(entry.at) if entry.count == 1 else tr("{} times").format(number(entry.count) + "+" * entry.more)
    note = f"{look.text} {when}" if look else when
    ground = f"{look.tone}_soft" if look and look.tone in ("warn", "bad") else ""
    return Cell(
        entry.workflow, note, "muted" if look and not ground else "text", ground=ground, tip=f"{entry.workflow}\n{note}"
    )
