"""The forms in which times are picked from lists."""

from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from PySide6.QtCore import QDateTime, QLocale, QTime, QTimeZone
from PySide6.QtWidgets import QCheckBox, QDateTimeEdit, QTimeEdit

from tipeline.features.schedules.cron_presets import LAST, Routine
from tipeline.features.schedules.schemas import EVERY_WORKING_DAY, Timing, When
from tipeline.features.schedules.timing import DAY, MAX_WORKING_DAY
from tipeline.ui.schedules.forms import WhenForm
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, Label, column, row
from tipeline.workflow.problems import UserError


class _AtTime(WhenForm):
    def __init__(self) -> None:
        super().__init__()
        self._time = QTimeEdit(QTime(8, 0))
        self._time.setAccessibleName(tr("Time of day"))
        self._time.setMinimumWidth(100)
        self._time.timeChanged.connect(lambda: self.changed.emit())
        self._at = row(Label(tr("at"), "muted"), self._time)

    def _timing(self, working_day: int | None = None, **days: Any) -> Timing:
        at = time(self._time.time().hour(), self._time.time().minute())
        return Timing(Routine((at,), **days).cron, working_day=working_day)

    def load(self, when: When) -> bool:
        routine = Routine.of(when.cron) if isinstance(when, Timing) and when.cron else None
        if not isinstance(when, Timing) or not routine or len(routine.times) > 1 or routine.months:
            return False
        self._time.setTime(QTime(routine.times[0].hour, routine.times[0].minute))
        return self._load(routine, when.working_day)

    def _load(self, routine: Routine, working_day: int | None) -> bool:
        raise NotImplementedError


class Daily(_AtTime):
    def __init__(self) -> None:
        super().__init__()
        self._working = QCheckBox(tr("Only on working days"))
        self._working.toggled.connect(lambda: self.changed.emit())
        self.setLayout(row(self._at, 8, self._working, None))

    def read(self) -> Timing:
        return self._timing(EVERY_WORKING_DAY if self._working.isChecked() else None)

    def _load(self, routine: Routine, working_day: int | None) -> bool:
        self._working.setChecked(working_day == EVERY_WORKING_DAY)
        return not (routine.days or routine.weekdays or working_day)


class Weekly(_AtTime):
    def __init__(self) -> None:
        super().__init__()
        self._days = [Button(QLocale().dayName(day, QLocale.FormatType.ShortFormat)) for day in range(1, 8)]
        for number, button in enumerate(self._days):
            button.setCheckable(True)
            button.setChecked(number < 5)
            button.toggled.connect(lambda: self.changed.emit())
        self.setLayout(column(row(*self._days, None, spacing=4), row(self._at, None)))

    def read(self) -> Timing:
        if not (weekdays := tuple(number for number, button in enumerate(self._days) if button.isChecked())):
            raise UserError(tr("Choose at least one day."))
        return self._timing(weekdays=weekdays)

    def _load(self, routine: Routine, working_day: int | None) -> bool:
        if not routine.weekdays or routine.week or working_day is not None:
            return False
        for number, button in enumerate(self._days):
            button.setChecked(number in routine.weekdays)
        return True


class Monthly(_AtTime):
    def __init__(self) -> None:
        super().__init__()
        self._which = self._choice(
            tr("Which day"),
            (tr("On day number"), "day"),
            (tr("On the last day"), "last"),
            (tr("On the first working day"), "first working"),
            (tr("On the last working day"), "last working"),
            (tr("On working day number"), "working"),
        )
        self._nth = self._number(tr("Day number"), 31)
        self._which.currentIndexChanged.connect(self._fit)
        self.setLayout(row(self._which, self._nth, self._at, None))

    def _fit(self) -> None:
        self._nth.setVisible(self._which.currentData() in ("day", "working"))
        self._nth.setMaximum(31 if self._which.currentData() == "day" else MAX_WORKING_DAY)

    def read(self) -> Timing:
        which, number = self._which.currentData(), self._nth.value()
        if which in ("day", "last"):
            return self._timing(days=(number if which == "day" else LAST,))
        return self._timing({"first working": 1, "last working": LAST}.get(which, number))

    def _load(self, routine: Routine, working_day: int | None) -> bool:
        if working_day is None and len(routine.days) == 1:
            number = routine.days[0]
            which = "last" if number == LAST else "day"
        elif working_day and working_day >= LAST and not routine.days and not routine.weekdays:
            number = working_day
            which = {1: "first working", LAST: "last working"}.get(number, "working")
        else:
            return False
        self._which.setCurrentIndex(self._which.findData(which))
        self._nth.setValue(number)
        return True


class Interval(WhenForm):
    def __init__(self) -> None:
        super().__init__()
        units = (tr("seconds"), 1), (tr("minutes"), 60), (tr("hours"), 3600), (tr("days"), DAY), (tr("weeks"), 7 * DAY)
        self._count, self._unit = self._number(tr("How many"), 999_999), self._choice(tr("Unit"), *units)
        self._count.setValue(15)
        self._unit.setCurrentIndex(1)
        self._start = _moment_editor(self, tr("Counting from"), datetime.now().replace(minute=0, second=0))
        every = row(Label(tr("every"), "muted"), self._count, self._unit, None)
        self.setLayout(column(every, row(Label(tr("counting from"), "muted"), self._start, None)))

    def read(self) -> Timing:
        unit = self._unit.currentData()
        return Timing(every_seconds=self._count.value() * unit, starts_at=_wall(self._start), keeps_time=unit >= DAY)

    def load(self, when: When) -> bool:
        if not (isinstance(when, Timing) and when.every_seconds and when.starts_at):
            return False
        units = (self._unit.itemData(place) for place in range(self._unit.count()))
        unit = max(size for size in units if when.every_seconds % size == 0 and (size >= DAY) == when.keeps_time)
        self._unit.setCurrentIndex(self._unit.findData(unit))
        self._count.setValue(when.every_seconds // unit)
        _set_moment(self._start, when.starts_at.astimezone(ZoneInfo(when.zone)))
        return True


class Once(WhenForm):
    def __init__(self) -> None:
        super().__init__()
        tomorrow = datetime.combine(datetime.now() + timedelta(days=1), time(8))
        self._at = _moment_editor(self, tr("Date and time"), tomorrow)
        self.setLayout(row(Label(tr("on"), "muted"), self._at, None))

    def read(self) -> Timing:
        return Timing(run_at=_wall(self._at))

    def load(self, when: When) -> bool:
        if isinstance(when, Timing) and when.run_at:
            _set_moment(self._at, when.run_at.astimezone(ZoneInfo(when.zone)))
            return True
        return False


def _moment_editor(form: WhenForm, name: str, start: datetime) -> QDateTimeEdit:
    editor = QDateTimeEdit(calendarPopup=True)
    editor.setAccessibleName(name)
    # The editor holds a wall-clock time in the schedule's zone, not in this computer's.
    editor.setTimeZone(QTimeZone.utc())
    editor.setDisplayFormat(f"ddd d MMM yyyy, {QLocale().timeFormat(QLocale.FormatType.ShortFormat)}")
    _set_moment(editor, start)
    editor.dateTimeChanged.connect(lambda: form.changed.emit())
    return editor


def _set_moment(editor: QDateTimeEdit, wall: datetime) -> None:
    seconds = int(wall.replace(tzinfo=ZoneInfo("UTC")).timestamp())
    editor.setDateTime(QDateTime.fromSecsSinceEpoch(seconds, QTimeZone.utc()))


def _wall(editor: QDateTimeEdit) -> datetime:
    return datetime(1970, 1, 1) + timedelta(seconds=editor.dateTime().toSecsSinceEpoch())
