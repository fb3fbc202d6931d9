from datetime import UTC, date, datetime, timedelta

import pytest
from PySide6.QtCore import QDate, QTime
from PySide6.QtWidgets import QApplication, QComboBox, QDateEdit, QTimeEdit

from tests.support.schedules import Days, install
from tipeline.features.schedules.schemas import Following, ScheduleRequest, Timing, Watch

SOURCE = {"name": "source", "format": "file", "label": "Order lines", "required": True}


def pick(user, name, text):
    choice = user.find(name, QComboBox)
    user.wait(lambda: choice.findText(text) >= 0)
    choice.setCurrentText(text)


def save(user, services):
    user.click("Save")
    user.wait(lambda: not QApplication.activeModalWidget())
    return services.schedules.get("Report")


def test_the_picker_says_back_what_was_picked_and_saves_it_with_its_inputs(user, services):
    install(services, inputs=[{"name": "to", "label": "Send to", "required": True}])
    user.open("schedules")
    user.click("Set a schedule")
    pick(user, "When", "Every month")
    pick(user, "Which day", "On the last working day")
    user.find("Time of day", QTimeEdit).setTime(QTime(17, 0))
    user.click("Holidays, time zone and more options")
    pick(user, "Time zone", "Europe/Berlin")
    pick(user, "Leave out the holidays of", "Germany")
    pick(user, "Region", "Bayern")
    user.find("Day off", QDateEdit).setDate(QDate(2031, 12, 24))
    user.click("Add")
    user.see("The last working day of the month at 17:00, not counting DE-BY holidays and 1 day off")
    user.click("Save")
    user.see("“to” (Send to) needs a value")
    user.type("Send to", "Ann")
    row = save(user, services)
    expected = Timing(
        "0 17 * * *", working_day=-1, holidays="DE-BY", days_off=[date(2031, 12, 24)], zone="Europe/Berlin"
    )
    assert (row.when, row.inputs) == (expected, {"to": "Ann"})
    user.see("Report | On")


def test_words_are_read_as_they_are_typed(user, services):
    install(services)
    user.open("schedules", task=services.workflows.get("Report").identifier)
    pick(user, "When", "In my own words")
    user.type("In words", "every weekday")
    user.see("Say at what time")
    user.type("In words", "every weekday at 8:30")
    user.see("Every weekday at 08:30")
    assert save(user, services).when.cron == "30 8 * * 1-5"


def test_a_watched_file_goes_to_the_file_input_which_is_then_not_asked_for(user, services, tmp_path):
    install(services, inputs=[SOURCE])
    user.open("schedules")
    user.click("New schedule")
    user.see("Order lines")
    pick(user, "When", "When a file arrives")
    user.wait(lambda: "Order lines" not in user.text())
    user.type("Folder", tmp_path)
    row = save(user, services)
    assert (row.when.folder, row.when.input, row.overlap) == (str(tmp_path), "source", "queue")


def test_opening_and_saving_any_schedule_changes_nothing(user, services, tmp_path):
    install(services, inputs=[{"name": "to"}])
    zone, start = "Australia/Sydney", datetime(2031, 10, 5, 1, 30, 7)
    user.open("schedules")
    for when in (
        Timing("5 6 * * *", working_day=0, holidays="US-CA", days_off=[date(2031, 1, 2)], zone=zone),
        Timing("5 6 * * 0,3", zone=zone),
        Timing("5 6 31 * *", zone=zone),
        Timing("5 6 * * *", working_day=3, zone=zone),
        Timing("5 6 * 3,6 *", working_day=-2, zone=zone),
        Timing("*/20 * * * * *", zone=zone),
        Timing(every_seconds=2 * 86400, starts_at=start, zone=zone),
        Timing(every_seconds=14 * 86400, starts_at=start, keeps_time=True, zone=zone),
        Timing(run_at=start, zone=zone),
        Watch(str(tmp_path), "*.csv", "to", zone=zone),
        Following(install(services, "Import"), "fails", zone=zone),
    ):
        inputs = {} if isinstance(when, Watch) else {"to": "Ann"}
        request = ScheduleRequest("Report", when, inputs=inputs, missed="all", overlap="allow", expect_by="7:15")
        before = services.schedules.save(request)
        user.wait(lambda: [user.window.page._table.rows.row(0)] == [before])  # noqa: B023
        user.click_row("Schedules", "Report")
        user.find("Save")
        user.settle()
        assert save(user, services) == before
        services.schedules.remove("Report")


def test_a_schedule_is_paused_run_and_deleted_from_its_row(user, services):
    services.schedules.save(ScheduleRequest(install(services), Timing("0 2 * * *")))
    user.open("schedules")
    user.see("Schedules run only while Tipeline is open.")
    user.click_row("Schedules", "Report", -1)
    user.choose("Pause")
    user.see("Report | Paused")
    user.click_row("Schedules", "Report", -2)
    user.wait(lambda: services.runs.list(states=["success"]).rows)
    user.open("schedules")
    user.see("Paused |  | Done")
    user.click_row("Schedules", "Report", -1)
    user.choose("Delete…")
    user.click("Delete")
    user.see("Nothing is scheduled yet")


@pytest.fixture
def slept(services):
    """Through the last two times of a daily schedule, a week ago."""
    days = Days(services, (datetime.now(UTC) - timedelta(days=8)).isoformat())
    days.schedule(install(services), every=86400, missed="skip")
    days.wake(days=2.5)
    return days


def test_the_history_shows_what_was_missed_and_why(user, slept):
    user.open("schedules")
    user.click_row("Schedules", "Missed", 3)
    user.see("The computer was off or asleep")
    assert [cells[1] for cells in user.rows("Slots")] == ["Missed", "Missed"]


def test_the_week_shows_past_and_coming_runs_and_opens_them(user, slept):
    today = f"{date.today():%A}"
    user.open("schedules")
    user.tab("Week")
    user.click("Next week")
    user.settle()
    user.click_row(today, "Report")
    user.see("Edit the schedule")
    user.click("Cancel")
    user.click("This week")
    user.click("Previous week")
    user.settle()
    user.click_row(today, "Report")
    user.see("History of “Report”")
