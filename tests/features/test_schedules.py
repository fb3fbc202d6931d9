import sqlite3
from datetime import date

import msgspec
import pytest

from tests.support.schedules import Days, install
from tipeline.db.paging import Page
from tipeline.features.schedules.repository import find_plan, inputs_of
from tipeline.features.schedules.schemas import ScheduleRequest, ScheduleRow, Timing, Watch
from tipeline.workflow.problems import UserError


@pytest.fixture
def days(services):
    install(services, inputs=[{"name": "to"}, {"name": "pin", "secret": True}], says="{{ to }}")
    return Days(services, "2026-06-01T20:00Z")


def test_a_secret_input_is_sealed_never_shown_and_kept_through_an_edit(services, days):
    schedule = days.schedule(cron="0 9 * * *", inputs={"to": "Ann", "pin": "pw-Z9!x/7 q"})
    days.schedule(cron="0 10 * * *", identifier=schedule, inputs={"to": "Bob", "pin": ""})
    row = services.schedules.get(schedule)
    assert (row.inputs, row.secret_inputs) == ({"to": "Bob"}, ["pin"])
    with services.store.reading():
        assert inputs_of(services.store, find_plan(schedule))["pin"] == "pw-Z9!x/7 q"
    assert not any(b"pw-Z9" in file.read_bytes() for file in services.home.private.glob("tipeline.db*"))


def test_a_wrong_input_is_refused_when_the_schedule_is_saved(days):
    with pytest.raises(UserError, match="no input “too”"):
        days.schedule(cron="0 9 * * *", inputs={"too": "Ann"})


def test_an_edit_keeps_the_history_the_pause_and_the_beat(services, days):
    schedule = days.schedule(every=3600)
    days.wake(minutes=90)
    services.schedules.pause(schedule)
    days.schedule(every=3600, identifier=schedule, overlap="queue")
    assert not services.schedules.get(schedule).enabled
    assert f"{services.schedules.resume(schedule).next_run_at:%H:%M}" == "22:00"
    assert days.slots() == ["Mon 21:00 ran"]


def test_a_schedule_can_become_a_trigger(services, days, tmp_path):
    schedule = days.schedule(every=3600)
    assert days.schedule(when=Watch(str(tmp_path)), identifier=schedule) == schedule
    page = services.schedules.list()
    assert [row.description for row in page.rows] == [f"When a file arrives in {tmp_path.name}"]
    assert msgspec.json.decode(msgspec.json.encode(page), type=Page[ScheduleRow]) == page


def test_run_now_uses_the_inputs_and_leaves_the_next_time_alone(services, days):
    days.schedule(cron="0 9 * * *", inputs={"to": "Ann"})
    assert services.runs.wait(services.schedules.run_now("Report").identifier).outputs == {"said": "Ann"}
    row = services.schedules.get("Report")
    assert (row.last_slot.run_status, f"{row.next_run_at:%a %H:%M}") == ("success", "Tue 09:00")


def test_upcoming_is_soonest_first_and_leaves_out_what_is_paused(services, days):
    for name, cron in (("Late", "0 23 * * *"), ("Early", "0 21 * * *"), ("Paused", "0 22 * * *")):
        days.schedule(install(services, name), cron=cron)
    services.schedules.pause("Paused")
    assert [(one.workflow, one.at.hour) for one in services.schedules.upcoming()] == [("Early", 21), ("Late", 23)]


def test_a_week_has_what_happened_and_what_is_to_come_in_the_viewers_zone(services, days):
    days.schedule(cron="0 23 * * 1-5")
    days.schedule(install(services, "Often"), cron="*/5 * * * 6")
    days.wake("2026-06-03T08:00Z")
    week = services.schedules.week(date(2026, 6, 1), "Europe/Berlin")
    assert [(f"{entry.day:%a}", entry.outcome, entry.count, entry.more) for entry in week] == [
        ("Tue", "missed", 1, False),
        ("Wed", "ran", 1, False),
        ("Thu", None, 1, False),
        ("Fri", None, 1, False),
        ("Sat", None, 1, False),
        ("Sat", None, 24, True),
        ("Sun", None, 24, False),
    ]


def test_set_replaces_the_only_schedule_and_asks_which_of_several(services, days):
    first = services.schedules.set(ScheduleRequest("Report", Timing("0 9 * * *"))).identifier
    assert services.schedules.set(ScheduleRequest("report", Timing("0 10 * * *"))).identifier == first
    days.schedule(cron="0 11 * * *")
    with pytest.raises(UserError, match=f"2 schedules.*{first}"):
        services.schedules.set(ScheduleRequest("Report", Timing("0 12 * * *")))
    assert services.schedules.set(ScheduleRequest(first, Timing("0 12 * * *"))).description == "Every day at 12:00"


def test_the_database_itself_holds_to_exactly_one_kind_of_timing(services, days):
    days.schedule(cron="0 9 * * *")
    connection = services.store.connect()
    for change in ("every_seconds = 5", "cron = NULL"):
        with pytest.raises(sqlite3.IntegrityError):
            connection.execute(f"UPDATE schedule SET {change}")
    connection.close()
