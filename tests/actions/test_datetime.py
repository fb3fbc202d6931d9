import os
import time
from datetime import UTC, date, datetime, timedelta

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tipeline.sdk import DataError, StepError

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be changed on this system")


@pytest.fixture(autouse=True)
def _in_berlin():
    """The clocks there go forward on 29 March 2026, and back on 25 October."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


RESULTS = [
    ("datetime.toTimestamp", "2026-01-01T00:00:00.001Z", {}, 1767225600001),
    ("datetime.toTimestamp", date(2026, 1, 1), {}, 1767222000000),
    ("datetime.add", "2026-01-31T10:00Z", {"duration": {"months": 1}}, "2026-02-28T10:00:00.000Z"),
    ("datetime.add", "2026-03-28 12:00", {"duration": {"days": 1}}, "2026-03-29T10:00:00.000Z"),
    ("datetime.add", "2026-03-28 12:00", {"duration": {"hours": 24}}, "2026-03-29T11:00:00.000Z"),
    ("datetime.add", "2026-10-25T01:30Z", {"duration": {"minutes": "1.5"}}, "2026-10-25T01:31:30.000Z"),
    ("datetime.subtract", "2024-02-29T10:00Z", {"duration": {"years": 1, "weeks": 1}}, "2023-02-21T10:00:00.000Z"),
    ("datetime.startOf", "2026-03-31T23:00Z", {"unit": "day"}, "2026-03-31T22:00:00.000Z"),
    ("datetime.startOf", "2026-04-01", {"unit": "week"}, date(2026, 3, 29)),
    ("datetime.startOf", "2026-04-01", {"unit": "week", "weekStart": "Monday"}, date(2026, 3, 30)),
    ("datetime.startOf", "2026-06-30", {"unit": "quarter"}, date(2026, 4, 1)),
    ("datetime.endOf", "2026-03-02 09:00", {"unit": "month"}, "2026-03-31T21:59:59.999Z"),
    ("datetime.endOf", "2026-03-02", {"unit": "year"}, date(2026, 12, 31)),
    ("datetime.endOf", "2026-10-25 01:00", {"unit": "day"}, "2026-10-25T22:59:59.999Z"),
    ("datetime.isAfter", "2026-01-01T00:00Z", {"dateTimeToCompare": "2026-01-01"}, False),
    ("datetime.isAfter", "2026-01-01T00:00Z", {"dateTimeToCompare": "2026-01-01 00:00"}, True),
    ("datetime.add", "2026-01-31", {"duration": {"months": 1}}, date(2026, 2, 28)),
    ("datetime.add", "2026-01-31", {"duration": {"hours": 9}}, "2026-01-31T08:00:00.000Z"),
    ("datetime.isBefore", "2026-01-01", {"dateTimeToCompare": "2026-01-01"}, False),
    ("datetime.isEqual", "2025-12-31T23:00Z", {"dateTimeToCompare": date(2026, 1, 1)}, True),
    ("datetime.isValid", "2024-02-29", {}, True),
    ("datetime.isValid", "2026-02-29", {}, False),
    ("datetime.isValid", "03/04/2026", {}, False),
    ("datetime.isValid", None, {}, False),
    ("datetime.format", "2026-03-31T22:05:09.9996Z", {"format": "yyyy-MM-dd HH:mm:ss.SSS"}, "2026-04-01 00:05:09.999"),
    ("datetime.format", "2026-03-22 15:04", {"format": "EEE, MMM do 'at' h a, ''yy"}, "Sun, Mar 22nd at 3 PM, '26"),
    ("datetime.format", "2026-03-01", {"format": "EEEE, d. MMMM", "locale": "de"}, "Sonntag, 1. März"),
    ("datetime.format", "2026-03-01", {"format": "PPP QQQ"}, "March 1, 2026 Q1"),
    ("datetime.format", "2026-03-01", {"format": "yyyy-MM-ddTHH:mmXXX"}, "2026-03-01T00:00+01:00"),
    ("datetime.format", "2026-03-01 00:00", {"format": "HH:mm", "timeZone": "Asia/Tokyo"}, "08:00"),
    ("datetime.format", "2026-03-01", {"format": "d MMM", "timeZone": "America/Lima"}, "1 Mar"),
    ("datetime.addWorkingDays", "2027-06-01", {"days": -1, "country": "us"}, date(2027, 5, 28)),
    ("datetime.addWorkingDays", "2026-04-02", {"days": 1, "country": "DE"}, date(2026, 4, 7)),
    ("datetime.addWorkingDays", "2026-04-02", {"days": 2, "daysOff": ["2026-04-06"]}, date(2026, 4, 7)),
    ("datetime.addWorkingDays", "2026-04-04", {"days": 0}, date(2026, 4, 4)),
    ("datetime.isWorkingDay", "2026-01-06", {"country": "DE"}, True),
    ("datetime.isWorkingDay", "2026-01-06", {"country": "DE", "region": "by"}, False),
    ("datetime.isWorkingDay", "2026-01-09T23:30Z", {}, False),
    ("datetime.isWorkingDay", "2026-01-11", {"country": "SA"}, True),
]


@pytest.mark.parametrize(("identifier", "moment", "params", "expected"), RESULTS)
def test_the_result(act, identifier, moment, params, expected):
    assert act(identifier, dateTime=moment, **params) == _as_value(expected)


def _as_value(expected):
    return datetime.fromisoformat(expected) if isinstance(expected, str) and expected.endswith("Z") else expected


def test_the_present_is_given_locally_and_in_utc(act):
    local, utc = act("datetime.getCurrentDateTime"), act("datetime.nowISO")
    assert local.isoformat().endswith(("+01:00", "+02:00"))
    assert utc.endswith("Z")
    assert all(abs(now - datetime.now(UTC)) < timedelta(minutes=1) for now in (local, _as_value(utc)))


def test_a_timestamp_gives_its_moment(act):
    assert act("datetime.fromTimestamp", timestamp="1767225600001") == _as_value("2026-01-01T00:00:00.001Z")


@pytest.mark.parametrize(
    ("first", "second", "unit", "expected"),
    [
        ("2026-03-30", "2026-03-29", "days", 1),
        ("2026-03-30", "2026-03-29", "hours", 23),
        ("2026-01-01", "2026-01-02 23:00", "days", -1),
        ("2026-01-01 00:00:01.5", "2026-01-01", "milliseconds", 1500),
    ],
)
def test_a_difference_counts_whole_units(act, first, second, unit, expected):
    assert act("datetime.difference", date1=first, date2=second, unit=unit) == expected


@pytest.mark.parametrize(
    ("text", "pattern", "params", "expected"),
    [
        ("03/04/2026", "dd/MM/yyyy", {}, date(2026, 4, 3)),
        (" 3/4/2026 ", "MM/dd/yyyy", {}, date(2026, 3, 4)),
        ("20260304", "yyyyMMdd", {"timeZone": "UTC"}, date(2026, 3, 4)),
        ("MARCH 1st,  99 12:05am", "MMM do, yy h:mm a", {"timeZone": "UTC"}, "1999-03-01T00:05:00.000Z"),
        ("1. März 2026", "d. MMMM yyyy", {"locale": "de-DE"}, date(2026, 3, 1)),
        ("Sun, 01 Mar 2026 10:00:01.5 -0500", "EEE, dd MMM yyyy HH:mm:ss.S xx", {}, "2026-03-01T15:00:01.500Z"),
        ("2026-02", "yyyy-MM", {}, date(2026, 2, 1)),
    ],
)
def test_text_is_read_by_its_pattern(act, text, pattern, params, expected):
    assert act("datetime.parseDate", dateString=text, format=pattern, **params) == _as_value(expected)


@pytest.mark.parametrize("zone", ["CET-1", "EST5", "NZST-12"])
def test_the_result_of_each_step_reaches_a_workbook_as_a_date_of_that_day(act, zone):
    os.environ["TZ"] = zone  # The fixture puts it back.
    time.tzset()
    day = act("datetime.parseDate", dateString="01.12.2026", format="dd.MM.yyyy")
    row = {
        "Parsed": day,
        "Timed": act("datetime.parseDate", dateString="01.12.2026 00:30", format="dd.MM.yyyy HH:mm"),
        "Later": act("datetime.add", dateTime=day, duration={"days": 30}),
        "Earlier": act("datetime.subtract", dateTime="2026-12-01 23:30", duration={"days": 1}),
        "Start": act("datetime.startOf", dateTime="2026-12-09 10:00", unit="month"),
        "End": act("datetime.endOf", dateTime=day, unit="month"),
        "Stamp": act("datetime.fromTimestamp", timestamp=act("datetime.toTimestamp", dateTime=day)),
    }
    _, written = openpyxl.load_workbook(act("table.write", path="dates.xlsx", rows=[row])).active.values
    assert [f"{cell:%d.%m. %H:%M}" for cell in written] == [
        "01.12. 00:00", "01.12. 00:30", "31.12. 00:00", "30.11. 23:30", "01.12. 00:00", "31.12. 00:00", "01.12. 00:00"
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "pattern", "message"),
    [
        ("2026-03-04", "dd/MM/yyyy", "does not fit “2026-03-04”"),
        ("03/04/26", "dd/MM/yyyy", "does not fit"),
        ("2026111", "yyyyMMdd", "does not fit"),
        ("31/02/2026", "dd/MM/yyyy", "not a real date"),
        ("13:00 PM", "hh:mm a", "not a real date"),
        ("03/04/2026", "dd/mm/yyyy", "Write MM for months"),
        ("2026-03-04", "YYYY-MM-dd", "Write yyyy"),
        ("2026-03-04", "yyyy-MM-DD", "Write dd"),
        ("10:04", "HH:MM", "Write mm for minutes"),
        ("2026", "%Y", "In the pattern"),
        ("on 2026", "on yyyy", "“o” cannot be used"),
    ],
)
def test_text_or_a_pattern_that_would_give_a_wrong_date_is_refused(act, text, pattern, message):
    with pytest.raises(DataError, match=message):
        act("datetime.parseDate", dateString=text, format=pattern)


@pytest.mark.parametrize(
    ("identifier", "params", "message"),
    [
        ("datetime.add", {"duration": {"day": 1}}, "Did you mean “days”"),
        ("datetime.add", {"duration": {"years": 9000}}, "too far"),
        ("datetime.add", {"duration": {"days": 1}, "dateTime": "03/04/2026"}, "not a date"),
        ("datetime.format", {"format": "HH", "timeZone": "Paris"}, "no zone “Paris”"),
        ("datetime.format", {"format": "MMMMMMM"}, "cannot be used"),
        ("datetime.isWorkingDay", {"country": "Narnia"}, "not a country code"),
        ("datetime.isWorkingDay", {"country": "MON"}, "not a country code"),
        ("datetime.isWorkingDay", {"country": "DE", "region": "XX"}, "no region “XX”"),
        ("datetime.isWorkingDay", {"country": "DE", "dateTime": "2500-01-01"}, "known only from"),
    ],
)
def test_bad_input_is_named(act, identifier, params, message):
    with pytest.raises(StepError, match=message):
        act(identifier, **{"dateTime": "2026-01-01"} | params)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.datetimes(datetime(1971, 1, 1), datetime(2200, 1, 1), timezones=st.just(UTC)),
    st.sampled_from(["yyyyMMddHHmmssXXX", "EEEE d MMMM yyyy h:mm:ss a xx", "do MMM yyyy, H:m:s XXX"]),
    st.sampled_from(["en-US", "de-DE", "fr-FR", "pl-PL"]),
)
def test_a_written_date_reads_back_the_same(act, moment, pattern, locale):
    text = act("datetime.format", dateTime=moment, format=pattern, locale=locale)
    read = act("datetime.parseDate", dateString=text, format=pattern, locale=locale)
    assert read == moment.replace(microsecond=0)
