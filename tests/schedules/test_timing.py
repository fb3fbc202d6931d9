from datetime import UTC, date, datetime, timedelta
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipeline.features.schedules.description import describe
from tipeline.features.schedules.schemas import EVERY_WORKING_DAY, Timing
from tipeline.features.schedules.timing import Times, checked
from tipeline.workflow.problems import UserError

NOW = datetime(2027, 1, 4, 12, tzinfo=UTC)


def coming(after, count, zone="UTC", **timing):
    after = datetime.fromisoformat(after)
    times = Times(checked(Timing(zone=zone, **timing), after)).following(after)
    return [f"{moment:%Y-%m-%dT%H:%M:%S}".removesuffix(":00") for moment in islice(times, count)]


def test_a_skipped_fixed_time_runs_right_after_the_gap():
    times = coming("2026-03-08T06:00Z", 2, "America/New_York", cron="30 2 * * *")
    assert times == ["2026-03-08T07:00", "2026-03-09T06:30"]


def test_a_repeated_fixed_time_runs_once():
    assert coming("2026-10-24T23:45Z", 2, "Europe/Berlin", cron="30 2 * * *") == [
        "2026-10-25T00:30",
        "2026-10-26T01:30",
    ]


def test_asking_during_the_repeated_hour_does_not_bring_the_fixed_time_back():
    assert coming("2026-10-25T01:10Z", 1, "Europe/Berlin", cron="30 2 * * *") == ["2026-10-26T01:30"]


def test_an_hourly_schedule_runs_in_both_repeated_hours():
    times = coming("2026-10-24T23:45Z", 3, "Europe/Berlin", cron="30 * * * *")
    assert times == ["2026-10-25T00:30", "2026-10-25T01:30", "2026-10-25T02:30"]


def test_an_interval_counts_from_its_start_whenever_it_is_asked():
    assert coming("2026-06-01T00:00Z", 3, every_seconds=13 * 3600) == [
        "2026-06-01T13:00",
        "2026-06-02T02:00",
        "2026-06-02T15:00",
    ]
    start = datetime(2026, 6, 1, tzinfo=UTC)
    assert coming("2026-06-01T20:17Z", 1, every_seconds=13 * 3600, starts_at=start) == ["2026-06-02T02:00"]


def test_an_interval_of_days_can_keep_its_time_of_day():
    timing = {"every_seconds": 14 * 86400, "starts_at": datetime(2027, 3, 15, 9), "zone": "Europe/Berlin"}
    assert coming("2027-03-01T00:00Z", 2, keeps_time=True, **timing) == ["2027-03-15T08:00", "2027-03-29T07:00"]
    assert coming("2027-03-01T00:00Z", 2, **timing) == ["2027-03-15T08:00", "2027-03-29T08:00"]


@pytest.mark.parametrize(
    ("after", "timing", "day"),
    [
        ("2027-05-01", {"working_day": -1, "holidays": "US"}, "2027-05-28"),
        ("2027-05-01", {"working_day": -1}, "2027-05-31"),
        ("2027-05-01", {"working_day": -1, "holidays": "united states", "days_off": [date(2027, 5, 28)]}, "2027-05-27"),
        ("2027-01-01", {"working_day": 1, "holidays": "de"}, "2027-01-04"),
        ("2027-01-01", {"working_day": 3, "holidays": "DE"}, "2027-01-06"),
        ("2027-01-01", {"working_day": 3, "holidays": "de-by"}, "2027-01-07"),
        ("2027-01-08", {"working_day": EVERY_WORKING_DAY, "holidays": "SA"}, "2027-01-10"),
        ("2027-12-25", {"holidays": "DE"}, "2027-12-27"),
    ],
)
def test_working_days_follow_the_place_and_the_days_off(after, timing, day):
    assert coming(f"{after}T00:00Z", 1, cron="0 17 * * *", **timing) == [f"{day}T17:00"]


@pytest.mark.parametrize(
    ("cron", "times"),
    [
        ("*/20 * * * * *", ["2027-01-04T12:00:20", "2027-01-04T12:00:40"]),
        ("0 9 * * 0", ["2027-01-10T09:00", "2027-01-17T09:00"]),
        ("0 9 * * 7", ["2027-01-10T09:00", "2027-01-17T09:00"]),
        (" 0  9 * * MON-fri ", ["2027-01-05T09:00", "2027-01-06T09:00"]),
        ("0 9 6 * 5", ["2027-01-06T09:00", "2027-01-08T09:00"]),
        ("0 9 L * *", ["2027-01-31T09:00", "2027-02-28T09:00"]),
        ("0 9 * * L5", ["2027-01-29T09:00", "2027-02-26T09:00"]),
        ("0 0 29 2 *", ["2028-02-29T00:00", "2032-02-29T00:00"]),
        ("@daily", ["2027-01-05T00:00", "2027-01-06T00:00"]),
    ],
)
def test_cron_is_read_as_cron_reads_it(cron, times):
    assert coming("2027-01-04T12:00Z", 2, cron=cron) == times


@pytest.mark.parametrize(
    ("timing", "message"),
    [
        (Timing(), "exactly one"),
        (Timing(cron="* * * * *", every_seconds=5), "exactly one"),
        (Timing(cron="0 0 30 2 *"), "never run"),
        (Timing(cron="0 0 31 4,6 *"), "never run"),
        (Timing(cron="0 9 * * 6", working_day=1), "never run"),
        (Timing(cron="0 9 25 12 *", holidays="DE"), "never run"),
        (Timing(cron="0 9 * *"), "needs 5 fields"),
        (Timing(cron=""), "needs 5 fields"),
        (Timing(cron="61 9 * * *"), "not a cron expression"),
        (Timing(cron="*/0 9 * * *"), "not a cron expression"),
        (Timing(cron="R 9 * * *"), "random"),
        (Timing(every_seconds=0), "between one second"),
        (Timing(run_at=NOW - timedelta(hours=1)), "already passed"),
        (Timing(run_at=datetime(9999, 12, 31)), "between the years"),
        (Timing(cron="0 9 * * *", zone="Europe/Berln"), "Did you mean “Europe/Berlin”"),
        (Timing(cron="0 9 * * *", holidays="XX"), "No holidays are known"),
        (Timing(cron="0 9 * * *", holidays="DE-XX"), "no region"),
    ],
)
def test_a_timing_that_cannot_work_is_refused(timing, message):
    with pytest.raises(UserError, match=message):
        checked(timing, NOW)


def test_a_zone_is_found_by_its_city():
    assert checked(Timing(cron="0 9 * * *", zone="new york"), NOW).zone == "America/New_York"


@pytest.mark.parametrize(
    ("timing", "words"),
    [
        ({"cron": "0 2 * * *"}, "Every day at 02:00"),
        ({"cron": "30 8,17 * * 1-5", "holidays": "US"}, "Every weekday at 08:30 and 17:30, except on US holidays"),
        ({"cron": "0 9 * * 0,1"}, "Every Monday and Sunday at 09:00"),
        ({"cron": "0 9 31 * *"}, "The 31st of the month, if it has one, at 09:00"),
        ({"cron": "0 9 * * 2#2"}, "The 2nd Tuesday of the month at 09:00"),
        ({"cron": "0 17 * * *", "working_day": -2}, "The 2nd last working day of the month at 17:00"),
        ({"cron": "*/20 * * * * *"}, "Every 20 seconds"),
        ({"cron": "0 9 6 * 5"}, "At 09:00, on day 6 of the month; and also at 09:00, on Friday"),
        ({"every_seconds": 21600}, "Every 6 hours"),
        ({"run_at": datetime(2027, 3, 1, 8)}, "Once, on Monday 1 March 2027 at 08:00"),
    ],
)
def test_a_timing_is_said_back_in_words(timing, words):
    assert describe(checked(Timing(zone="Europe/Berlin", **timing), NOW)) == words


@given(
    st.sampled_from(["30 2 * * *", "*/10 * * * *", "0,30 1-3 * * *", "*/7 2 * * *", "*/15 30 2 * * *"]),
    st.sampled_from(
        [
            ("Europe/Berlin", "2026-10-25T01:00Z"),
            ("Europe/Berlin", "2026-03-29T01:00Z"),
            ("Australia/Lord_Howe", "2026-04-04T15:00Z"),
        ]
    ),
    st.integers(-7200, 7200),
    st.floats(0, 0.999),
)
def test_the_next_time_is_always_later_and_the_same_from_anywhere_before_it(cron, change, seconds, share):
    times, moment = Times(Timing(cron=cron, zone=change[0])), datetime.fromisoformat(change[1]) + timedelta(0, seconds)
    found = times.after(moment)
    assert found > moment
    assert times.after(moment + (found - moment) * share) == found


@given(st.sampled_from(["*/30 * * * *", "0 9 * * 1-5", "*/2 3 * * *"]), st.integers(0, 50), st.integers(1, 30))
def test_the_latest_times_are_the_end_of_all_times(cron, hours, most):
    times, last = Times(Timing(cron=cron, zone="UTC")), NOW + timedelta(hours=hours)
    assert times.latest(NOW, last, most) == list(times.between(NOW, last))[-most:]
