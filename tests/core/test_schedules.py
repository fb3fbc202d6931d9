import sqlite3
from datetime import date

import msgspec
import pytest

from tests.support.schedules import Days, install
from tipeline.schedules.plans import find_plan, inputs_of
from tipeline.schedules.shapes import ScheduleRequest, ScheduleRow, Timing, Watch
from tipeline.store.paging import Page
from tipeline.workflow.problems import Refusal


@pytest.fixture
def days(core):
    install(core, inputs=[{"name": "to"}, {"name": "pin", "secret": True}], says="{{ to }}")
    return Days(core, "2026-06-01T20:00Z")


def test_a_secret_input_is_sealed_never_shown_and_kept_through_an_edit(core, days):
    schedule = days.schedule(cron="0 9 * * *", inputs={"to": "Ann", "pin": "pw-Z9!x/7 q"})
    days.schedule(cron="0 10 * * *", identifier=schedule, inputs={"to": "Bob", "pin": ""})
    row = core.schedules.get(schedule)
    assert (row.inputs, row.secret_inputs) == ({"to": "Bob"}, ["pin"])
    with core.store.reading():
        assert inputs_of(core.store, find_plan(schedule))["pin"] == "pw-Z9!x/7 q"
    assert not any(b"pw-Z9" in file.read_bytes() for file in core.home.private.glob("tipeline.db*"))


def test_a_wrong_input_is_refused_when_the_schedule_is_saved(days):
    with pytest.raises(Refusal, match="no input “too”"):
        days.schedule(cron="0 9 * * *", inputs={"too": "Ann"})


def test_an_edit_keeps_the_history_the_pause_and_the_beat(core, days):
    schedule = days.schedule(every=3600)
    days.wake(minutes=90)
    core.schedules.pause(schedule)
    days.schedule(every=3600, identifier=schedule, overlap="queue")
    assert not core.schedules.get(schedule).enabled
    assert f"{core.schedules.resume(schedule).next_run_at:%H:%M}" == "22:00"
    assert days.slots() == ["Mon 21:00 ran"]


def test_a_schedule_can_become_a_trigger(core, days, tmp_path):
    schedule = days.schedule(every=3600)
    assert days.schedule(when=Watch(str(tmp_path)), identifier=schedule) == schedule
    page = core.schedules.list()
    assert [row.description for row in page.rows] == [f"When a file arrives in {tmp_path.name}"]
    assert msgspec.json.decode(msgspec.json.encode(page), type=Page[ScheduleRow]) == page


def test_run_now_uses_the_inputs_and_leaves_the_next_time_alone(core, days):
    days.schedule(cron="0 9 * * *", inputs={"to": "Ann"})
    assert core.pipelines.wait(core.schedules.run_now("Report").identifier).outputs == {"said": "Ann"}
    row = core.schedules.get("Report")
    assert (row.last_slot.run_status, f"{row.next_run_at:%a %H:%M}") == ("success", "Tue 09:00")


def test_upcoming_is_soonest_first_and_leaves_out_what_is_paused(core, days):
    for name, cron in (("Late", "0 23 * * *"), ("Early", "0 21 * * *"), ("Paused", "0 22 * * *")):
        days.schedule(install(core, name), cron=cron)
    core.schedules.pause("Paused")
    assert [(one.workflow, one.at.hour) for one in core.schedules.upcoming()] == [("Early", 21), ("Late", 23)]


def test_a_week_has_what_happened_and_what_is_to_come_in_the_viewers_zone(core, days):
    days.schedule(cron="0 23 * * 1-5")
    days.schedule(install(core, "Often"), cron="*/5 * * * 6")
    days.wake("2026-06-03T08:00Z")
    week = core.schedules.week(date(2026, 6, 1), "Europe/Berlin")
    assert [(f"{entry.day:%a}", entry.outcome, entry.count, entry.more) for entry in week] == [
        ("Tue", "missed", 1, False),
        ("Wed", "ran", 1, False),
        ("Thu", None, 1, False),
        ("Fri", None, 1, False),
        ("Sat", None, 1, False),
        ("Sat", None, 24, True),
        ("Sun", None, 24, False),
    ]


def test_set_replaces_the_only_schedule_and_asks_which_of_several(core, days):
    first = core.schedules.set(ScheduleRequest("Report", Timing("0 9 * * *"))).identifier
    assert core.schedules.set(ScheduleRequest("report", Timing("0 10 * * *"))).identifier == first
    days.schedule(cron="0 11 * * *")
    with pytest.raises(Refusal, match=f"2 schedules.*{first}"):
        core.schedules.set(ScheduleRequest("Report", Timing("0 12 * * *")))
    assert core.schedules.set(ScheduleRequest(first, Timing("0 12 * * *"))).description == "Every day at 12:00"


def test_the_database_itself_holds_to_exactly_one_kind_of_timing(core, days):
    days.schedule(cron="0 9 * * *")
    connection = core.store.connect()
    for change in ("every_seconds = 5", "cron = NULL"):
        with pytest.raises(sqlite3.IntegrityError):
            connection.execute(f"UPDATE schedule SET {change}")
    connection.close()
