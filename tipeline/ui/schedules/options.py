"""A schedule's further options: its zone, its days off, and what to do when things are late."""

from datetime import date

from msgspec.structs import replace
from PySide6.QtCore import QDate, QLocale, QSignalBlocker, Qt, QTime, Signal
from PySide6.QtWidgets import QCheckBox, QDateEdit, QListWidget, QListWidgetItem, QTimeEdit, QWidget

from tipeline.features.schedules.schemas import ScheduleRequest, ScheduleRow, Timing
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, DropDown, column, field, holding, row


class DaysOff(QWidget):
    """A place's public holidays, and the user's own days."""

    changed = Signal()

    def __init__(self, session: Session, countries: dict[str, str], timing: Timing) -> None:
        super().__init__()
        self._session = session
        self._days = set(timing.days_off)
        country, _, self._stored_region = timing.holidays.partition("-")
        self._country, self._region = DropDown(tr("Public holidays")), DropDown(tr("Region"))
        self._country.offer([(tr("None"), ""), *sorted((name, code) for code, name in countries.items())])
        self._country.setCurrentIndex(max(self._country.findData(country), 0))
        self._country.currentIndexChanged.connect(lambda: self._load_regions(""))
        self._region.currentIndexChanged.connect(lambda: self.changed.emit())
        self._date = QDateEdit(QDate.currentDate())
        self._date.setAccessibleName(tr("Day off"))
        self._date.setCalendarPopup(True)
        self._date.setDisplayFormat("ddd d MMM yyyy")
        self._list = QListWidget()
        self._list.setAccessibleName(tr("Your days off"))
        self._list.setFlow(QListWidget.Flow.LeftToRight)
        self._list.setWrapping(True)
        self._list.setFixedHeight(68)
        self._list.setSpacing(3)
        self._list.setProperty("role", "days")
        self._remove = Button(tr("Remove"), on_click=self._remove_day)
        self._list.itemSelectionChanged.connect(lambda: self._remove.setEnabled(bool(self._list.selectedItems())))
        own = column(row(self._date, Button(tr("Add"), on_click=self._add_day), self._remove, None), self._list)
        places = row(field(tr("Leave out the holidays of"), self._country), field(tr("Region"), self._region))
        self.setLayout(column(places, field(tr("Your own days off"), holding(own)), spacing=12))
        self._load_regions(self._stored_region)
        self._show_days()

    @property
    def holidays(self) -> str:
        return "-".join(filter(None, (self._country.currentData(), self._region.currentData())))

    @property
    def days(self) -> list[date]:
        return sorted(self._days)

    def _load_regions(self, chosen: str) -> None:
        def show(regions: dict[str, str]) -> None:
            if country == self._country.currentData():
                self._region.offer([(tr("Whole country"), ""), *sorted((name, code) for code, name in regions.items())])
                self._region.setEnabled(bool(regions))
                self.changed.emit()

        country = self._country.currentData()
        show({chosen: chosen} if chosen else {})
        with QSignalBlocker(self._region):
            self._region.setCurrentIndex(self._region.findData(chosen))
        if country:
            self._session.load(self, lambda services: services.schedules.places(country), show)

    def _add_day(self) -> None:
        picked = self._date.date()
        self._days.add(date(picked.year(), picked.month(), picked.day()))
        self._date.setDate(picked.addDays(1))
        self._show_days()

    def _remove_day(self) -> None:
        self._days -= {date.fromisoformat(item.data(Qt.ItemDataRole.UserRole)) for item in self._list.selectedItems()}
        self._show_days()

    def _show_days(self) -> None:
        self._list.clear()
        for one in self.days:
            QListWidgetItem(QLocale().toString(QDate(one.year, one.month, one.day), "d MMM yyyy"), self._list).setData(
                Qt.ItemDataRole.UserRole, one.isoformat()
            )
        self._list.setVisible(bool(self._days))
        self._remove.setEnabled(False)
        self.changed.emit()


class ScheduleOptions(QWidget):
    changed = Signal()

    def __init__(self, session: Session, zones: list[str], countries: dict[str, str], old: ScheduleRow | None) -> None:
        super().__init__()
        self._zone = DropDown(tr("Time zone"))
        self._zone.offer((zone.replace("_", " "), zone) for zone in zones)
        self._days_off = DaysOff(session, countries, old.when if old and isinstance(old.when, Timing) else Timing())
        self._missed, self._overlap = DropDown(""), DropDown("")
        self._missed.offer(
            [(tr("Run once, late"), "once"), (tr("Run for each time"), "all"), (tr("Do not run"), "skip")]
        )
        self._overlap.offer([(tr("Skip this time"), "skip"), (tr("Wait for it"), "queue"), (tr("Run anyway"), "allow")])
        self._expects = QCheckBox(tr("Alert me if no run has succeeded by"))
        self._deadline = QTimeEdit(QTime(6, 0))
        self._deadline.setAccessibleName(tr("Expected by"))
        self._deadline.setEnabled(False)
        self._deadline.setMinimumWidth(100)
        self._expects.toggled.connect(self._deadline.setEnabled)
        self._missed_field = field(tr("If the computer was off"), self._missed)
        late = row(self._missed_field, field(tr("If the last run is still going"), self._overlap))
        deadline = row(self._expects, self._deadline, None)
        self.setLayout(column(field(tr("Time zone"), self._zone), self._days_off, late, deadline, spacing=12))
        self._is_timed = old is None or isinstance(old.when, Timing)
        if old:
            self._load(old)
        self._zone.currentIndexChanged.connect(lambda: self.changed.emit())
        self._days_off.changed.connect(self.changed)

    def _load(self, old: ScheduleRow) -> None:
        missed = old.missed if self._is_timed else "once"
        for choice, value in ((self._zone, old.when.zone), (self._missed, missed), (self._overlap, old.overlap)):
            choice.setCurrentIndex(max(choice.findData(value), 0))
        if old.expect_by:
            self._expects.setChecked(True)
            self._deadline.setTime(QTime.fromString(old.expect_by, "HH:mm"))

    def set_timed(self, is_timed: bool) -> None:
        """Adapts the options to a timed schedule or a trigger. A trigger has no days off, and queues its events."""
        self._days_off.setVisible(is_timed)
        self._missed_field.setVisible(is_timed)
        if is_timed != self._is_timed:
            self._overlap.setCurrentIndex(self._overlap.findData("skip" if is_timed else "queue"))
        self._is_timed = is_timed

    def calendar(self) -> Timing:
        """A timing with nothing but the zone and the days off."""
        return Timing(zone=self._zone.currentData(), holidays=self._days_off.holidays, days_off=self._days_off.days)

    def applied_to(self, request: ScheduleRequest) -> ScheduleRequest:
        expect_by = self._deadline.time().toString("HH:mm") if self._expects.isChecked() else None
        return replace(
            request, missed=self._missed.currentData(), overlap=self._overlap.currentData(), expect_by=expect_by
        )
