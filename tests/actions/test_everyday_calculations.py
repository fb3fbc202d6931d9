"""Filters, math, date and table steps and scripts agree on amounts, durations and dates."""

import time
from datetime import UTC, date, datetime
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipeline.features.schedules.schemas import Timing
from tipeline.features.schedules.timing import checked
from tipeline.features.schedules.workdays import Workdays
from tipeline.sdk import DataError, arithmetic
from tipeline.workflow.problems import UserError
from tipeline.workflow.templates import render

VALUES = {"due": date(2026, 1, 31), "qty": 3, "names": ["Zed", "Émile", "abc"]}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1000.03 | divided_by: 30 | times: 15 | round: 2", "500.02"), ("100 | divided_by: 3 | times: 3 | ceil", "100"),
        ("100 | divided_by: 12 | times: 3", "25"), ("193 | divided_by: 3 | minus: (190 | divided_by: 3)", "1"),
        ("12345678901234.56 | plus: 0.01", "12345678901234.57"), ("9007199254740993 | times: 3", "27021597764222979"),
        ("'08:00' | times: 20.5", "164"), ("'29:00' | divided_by: 4", "07:15"), ("'08:30' | hours", "8.5"),
        ("170 | divided_by: '08:30'", "20"), ("8.5 | duration", "08:30"), ("'22:00' | until: '06:00'", "08:00"),
        ("'07:30' | minus: '08:00'", "-00:30"), ("'20:00' | minus: '40:00'", "-20:00"),
        ("'2026-03-31' | minus: due", "59"), ("due | plus: 30", "2026-03-02"), ("due | minus: 31", "2025-12-31"),
        ("'31.03.2026' | date: '%-d %b'", "31 Mar"), ("'01.02.2026' | date", "2026-02-01"),
        ("'03/31/2026' | date", "2026-03-31"), ("'March 1st, 2026' | date", "2026-03-01"),
        ("'$12.50' | money: 'USD'", "$12.50"), ("'€5' | plus: '5 EUR'", "10"), ("names | sort | join", "abc Émile Zed"),
    ],
)  # fmt: skip
def test_a_filter_gives(expression, expected):
    assert render(f"{{{{ {expression} }}}}", VALUES) == expected


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("'06:00' | minus: '22:00'", "08:00 over midnight"), ("due | date: 'dd/MM/yyyy'", "needs % codes"),
        ("'$1,200.50' | plus: '€5.00'", "another currency"), ("'€12,50' | money: 'USD'", "another currency"),
        ("'03/04/2026' | date", "not a date"), ("'007,0742' | split: ',' | sum", "is a code"),
    ],
)  # fmt: skip
def test_a_filter_refuses(expression, message):
    with pytest.raises(DataError, match=message):
        render(f"{{{{ {expression} }}}}", VALUES)


@given(st.integers(1, 10**9), st.integers(1, 366), st.integers(1, 366))
def test_a_share_is_rounded_as_the_exact_fraction_is(cents, whole, part):
    share = arithmetic.multiply(arithmetic.divide(cents / 100, whole), part)
    assert arithmetic.rounded(share, 2) == int(Fraction(cents * part, whole) + Fraction(1, 2)) / 100


def test_case_compares_as_if_does():
    assert render('{% case qty %}{% when "n/a" %}a{% when "3", 3 %}b{% else %}c{% endcase %}', VALUES) == "b"


def test_math_steps_calculate_as_filters_do(act):
    third = act("math.divide", dividend=100, divisor=3)
    assert act("math.multiply", multiplier=third, multiplicand=3) == act("math.sum", array=[third] * 3) == 100
    assert act("math.toHours", duration="08:30") == 8.5
    with pytest.raises(DataError, match="another currency"):
        act("math.add", augend="$5", addend="€5")
    with pytest.raises(DataError) as refusal:
        act("math.round", number="08:30")
    assert "hours" in refusal.value.fix


def test_days_from_a_time_to_a_date_are_counted_on_the_calendar(act):
    assert act("datetime.difference", date1="2026-03-31", date2="2026-03-01 09:00", unit="days") == 30


@pytest.mark.parametrize(
    "days", [["15.01.2026", "01.02.2026"], ["01/15/2026", "02/01/2026"], ["15 Jan 2026", "1 Feb 2026"]]
)
def test_dates_as_text_are_sorted(act, days):
    rows = [{"Day": day} for day in days]
    assert act("table.sort", rows=rows[::-1], by="Day") == rows


def test_codes_are_not_added_up(act):
    with pytest.raises(DataError, match="Row 2, column “No”: “1E5” is a code"):
        act("table.summarize", rows=[{"No": "7"}, {"No": "1E5"}], sum=["No"])


def test_tidying_keeps_the_capitals_of_names(act):
    rows = [{"Name": name} for name in ("O'BRIEN", "mcdonald", "MACLEOD gmbh", "MacLeod GmbH", "pAID", "PAid")]
    tidied = [row["Name"] for row in act("table.tidy", rows=rows, columns=["Name"])]
    assert tidied == ["O'Brien", "McDonald", "MacLeod GmbH", "MacLeod GmbH", "Paid", "Paid"]


def test_the_region_is_asked_for_only_where_most_regions_have_a_day_off(act):
    easter = {"dateTime": "2026-04-02", "days": 1, "country": "GB"}
    choices = {choice.key: choice.params for choice in act.question("datetime.addWorkingDays", **easter).choices}
    assert act("datetime.addWorkingDays", **easter, **choices["ENG"]) == date(2026, 4, 7)
    assert act("datetime.isWorkingDay", dateTime="2026-04-08", country="GB")
    assert act("datetime.isWorkingDay", dateTime="2025-10-31", country="DE")
    assert act("datetime.isWorkingDay", dateTime="2026-11-27", country="US")


def test_a_schedule_needs_the_region_of_such_a_country_and_a_stored_one_keeps_its_usual_holidays():
    with pytest.raises(UserError, match="GB-ENG"):
        checked(Timing(cron="0 9 * * *", holidays="GB"), datetime(2026, 1, 1, tzinfo=UTC))
    assert not Workdays("GB", [], None).allow(date(2026, 8, 31))


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be changed on this system")
@pytest.mark.parametrize("zone", ["EST5EDT,M3.2.0,M11.1.0", "CET-1CEST,M3.5.0,M10.5.0/3"])
def test_a_date_is_the_same_day_in_a_script(act, zone):
    code = """const a = new Date(first), b = new Date(last), midnight = new Date(last + "T09:00");
        midnight.setHours(0, 0, 0, 0);
        return [a, a.getDate(), b.toLocaleDateString("de-DE"), b.toISOString().slice(0, 10), (b - a) / 864e5,
            new Date(a.getTime() + 59 * 864e5), +b === +new Date(2026, 2, 31), b <= midnight, a instanceof Date]"""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        found = act("script.runScript", code=code, context={"first": date(2026, 1, 31), "last": date(2026, 3, 31)})
    time.tzset()
    assert found == [date(2026, 1, 31), 31, "31.3.2026", "2026-03-31", 59, date(2026, 3, 31), True, True, True]


def test_a_script_says_where_its_result_is_no_number(act):
    with pytest.raises(DataError, match="in item 2, “Total”, holds NaN"):
        act("script.runScript", code="return [{Total: [1]}, {Total: 0 / 0}]")
