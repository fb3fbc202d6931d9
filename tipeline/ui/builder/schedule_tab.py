"""The Schedule tab: when this workflow runs by itself."""

from PySide6.QtWidgets import QWidget

from tipeline.features.schedules.schemas import ScheduleRow
from tipeline.ui.builder.drafts import Drafts
from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.text import moment, tr
from tipeline.ui.widgets import Button, Card, Cell, Column, EmptyState, Notice, Table, column


class ScheduleTab(QWidget):
    def __init__(self, editor_state: EditorState, drafts: Drafts) -> None:
        super().__init__()
        self._state, self._drafts = editor_state, drafts
        columns: list[Column[ScheduleRow]] = [Column(tr("When"), _when), Column(tr("State"), _state, 150)]
        self._table = Table(tr("Schedules"), columns, row_height=56, header=False)
        self._table.opened.connect(self._edit)
        text = tr("Let it run every night, on the last working day of the month, or whenever a file arrives.")
        first = Button(tr("Add a schedule"), on_click=lambda: self._edit(None))
        self._table.set_empty(EmptyState("calendar-clock-outline", tr("It runs only when you start it"), text, first))
        card = Card(tr("When it runs"), self._table)
        card.heading.addWidget(
            Button(tr("All schedules"), kind="text", on_click=lambda: editor_state.session.open("schedules"))
        )
        card.heading.addSpacing(8)
        card.heading.addWidget(Button(tr("Add a schedule"), "plus", "text", lambda: self._edit(None)))
        self._notice = Notice("warn")
        self.setLayout(column(self._notice, card, spacing=12, margins=(18, 14, 18, 14)))
        drafts.status_changed.connect(self._follow)
        editor_state.session.changed.connect(self._notice_arrived)

    def showEvent(self, event: object) -> None:
        self._follow()

    def _notice_arrived(self, topics: frozenset[str]) -> None:
        if "schedules" in topics:
            self._follow()

    def _follow(self) -> None:
        if (task := self._state.task) and self.isVisible():
            self._state.session.load(self, lambda services: services.schedules.list(task.identifier).rows, self._show)

    def _show(self, schedules: list[ScheduleRow]) -> None:
        task, warning = self._state.task, tr("Schedules run version {}, not your draft, until you save it.")
        self._notice.say(warning.format(task.revision) if task and schedules and self._drafts.is_draft else "")
        self._table.set_rows(schedules)

    def _edit(self, schedule: ScheduleRow | None) -> None:
        from tipeline.ui.schedules.dialog import edit_schedule

        if task := self._state.task:
            edit_schedule(self._state.session, self, schedule, task.identifier)


def _when(schedule: ScheduleRow) -> Cell:
    next_run = tr("Next: {}").format(moment(schedule.next_run_at)) if schedule.next_run_at else ""
    return Cell(schedule.description, schedule.problem or next_run, strong=True)


def _state(schedule: ScheduleRow) -> Cell:
    from tipeline.ui.schedules.words import state_look

    look = state_look(schedule)
    return Cell(look.text, badge=look)
