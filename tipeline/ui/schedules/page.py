"""The Schedules page: a list, and a week."""

from tipeline import APP_NAME
from tipeline.features.runs.schemas import RunSummary
from tipeline.features.schedules.schemas import DayEntry, ScheduleRow, Watch, Webhook
from tipeline.ui.page import BasePage
from tipeline.ui.schedules.dialog import edit_schedule
from tipeline.ui.schedules.history import HistoryDialog
from tipeline.ui.schedules.webhook import renew_address
from tipeline.ui.schedules.week import WeekView
from tipeline.ui.schedules.words import latest_look, state_look
from tipeline.ui.session import Session
from tipeline.ui.text import moment, tr
from tipeline.ui.widgets import (
    Button,
    Card,
    Cell,
    Column,
    EmptyState,
    Label,
    Table,
    Tabs,
    confirm,
    holding,
    menu_column,
    row,
)
from tipeline.ui.widgets.controls import MenuItem
from tipeline.workflow.problems import UserError


class SchedulesPage(BasePage):
    topics = {"schedules", "runs", "tasks"}

    def __init__(self, session: Session) -> None:
        super().__init__(session, tr("Schedules"))
        self.header.add(Button(tr("New schedule"), "plus", "primary", lambda: edit_schedule(session, self)))
        self._is_starting = False
        columns: list[Column[ScheduleRow]] = [
            Column(tr("Workflow"), _workflow),
            Column(tr("State"), lambda found: Cell(badge=state_look(found)), 140),
            Column(tr("Next run"), lambda found: moment(found.next_run_at) if found.next_run_at else "", 150),
            Column(tr("Last time"), _last_outcome, 156, on_click=self._show_history),
            Column("", lambda _: Cell(tr("Run now"), button="play"), 44, on_click=self._run),
            menu_column(),
        ]
        self._table = Table(tr("Schedules"), columns, row_height=56)
        self._table.opened.connect(self._edit)
        self._table.menu_for = self._menu
        text = tr("Let a workflow run every night, on the last working day of the month, or whenever a file arrives.")
        first = Button(tr("Set a schedule"), kind="primary", on_click=lambda: edit_schedule(session, self))
        self._table.set_empty(EmptyState("calendar-clock-outline", tr("Nothing is scheduled yet"), text, first))
        self._table.set_source(session, lambda services, offset, limit: services.schedules.list(None, offset, limit))
        self._week = WeekView(session)
        self._week.opened.connect(self._open_entry)
        self._tabs = Tabs()
        self._tabs.add(tr("List"), self._table)
        self._tabs.add(tr("Week"), self._week)
        self._tabs.corner.addWidget(self._week.controls)
        self._tabs.changed.connect(self.refresh)
        hint = Label(tr("Schedules run only while {} is open.").format(APP_NAME), "muted")
        settings = Button(tr("Keep them running in the background…"), on_click=lambda: session.open("settings"))
        self._hint = holding(row(hint, settings, None))
        self._hint.hide()
        self.body.addWidget(Card("", self._tabs), 1)
        self.body.addWidget(self._hint)

    def enter(self, task: str | None = None, new: bool = False) -> None:
        """With `task`, opens that workflow's only schedule, or a new schedule if the workflow has none."""

        def edit(found: list[ScheduleRow]) -> None:
            if len(found) < 2:
                edit_schedule(self.session, self, found[0] if found else None, task)

        if task:
            self.session.call(self, lambda services: services.schedules.list(task).rows, edit)
        elif new:
            edit_schedule(self.session, self)

    def refresh(self) -> None:
        shows_week = self._tabs.current() is self._week
        self._week.controls.setVisible(shows_week)
        (self._week if shows_week else self._table).refresh()
        self.session.load(
            self, lambda services: services.background.status().schedules_would_stop, self._hint.setVisible
        )

    def _menu(self, schedule: ScheduleRow) -> list[MenuItem]:
        turn = (tr("Pause"), "pause") if schedule.enabled else (tr("Turn on"), "calendar-check-outline")
        renew = (tr("New address…"), "webhook", lambda: renew_address(self.session, self, schedule.identifier))
        return [
            (tr("Edit…"), "pencil-outline", lambda: self._edit(schedule)),
            (tr("Run now"), "play", lambda: self._run(schedule)),
            (*turn, lambda: self._turn(schedule)),
            (tr("History"), "history", lambda: self._show_history(schedule)),
            *([renew] if isinstance(schedule.when, Webhook) else []),
            None,
            (tr("Delete…"), "trash-can-outline", lambda: self._remove(schedule)),
        ]

    def _edit(self, schedule: ScheduleRow) -> None:
        edit_schedule(self.session, self, schedule)

    def _show_history(self, schedule: ScheduleRow) -> None:
        HistoryDialog(self.session, self, schedule.identifier, schedule.workflow, schedule.description).open()

    def _open_entry(self, entry: DayEntry) -> None:
        if entry.run and entry.count == 1:
            self.session.open("run", run=entry.run)
        else:
            then = self._show_history if entry.outcome else self._edit
            self.session.call(self, lambda services: services.schedules.get(entry.schedule), then)

    def _run(self, schedule: ScheduleRow) -> None:
        def end(outcome: RunSummary | UserError) -> None:
            self._is_starting = False
            if isinstance(outcome, UserError):
                self.session.refuse(outcome)
            else:
                self.session.open("run", run=outcome.identifier)

        if not self._is_starting:  # A double click must not start two runs.
            self._is_starting = True
            self.session.call(self, lambda services: services.schedules.run_now(schedule.identifier), end, end)

    def _turn(self, schedule: ScheduleRow) -> None:
        if schedule.enabled:
            self.session.call(self, lambda services: services.schedules.pause(schedule.identifier), in_order=True)
        else:
            self.session.call(self, lambda services: services.schedules.resume(schedule.identifier), in_order=True)

    def _remove(self, schedule: ScheduleRow) -> None:
        confirm(
            self,
            tr("Delete this schedule of “{}”?").format(schedule.workflow),
            tr("{}. The workflow and its runs stay.").format(schedule.description),
            tr("Delete"),
            lambda: self.session.call(self, lambda services: services.schedules.remove(schedule.identifier)),
        )


def _workflow(schedule: ScheduleRow) -> Cell:
    note = schedule.description
    if schedule.problem and schedule.problem_since:
        note = tr("Since {}: {}").format(moment(schedule.problem_since), schedule.problem)
    where = schedule.when.folder if isinstance(schedule.when, Watch) else schedule.when.zone
    return Cell(schedule.workflow, note, strong=True, tip=f"{note}\n{where}")


def _last_outcome(schedule: ScheduleRow) -> Cell:
    if (slot := schedule.last_slot) is None:
        return Cell(tr("Not yet"), token="muted")
    return Cell(badge=latest_look(slot), tip=f"{moment(slot.due_at)} {slot.reason}")
