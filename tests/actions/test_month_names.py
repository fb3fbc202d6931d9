"""Months in other languages than English."""

from datetime import date

import pytest

from tipeline.sdk import DataError, to_date
from tipeline.workflow.templates import render


@pytest.mark.parametrize(
    ("text", "month", "day"),
    [
        ("31. März 2026", 3, 31), ("31 Maerz 2026", 3, 31), ("1er février 2026", 2, 1), ("3 FEVR. 2026", 2, 3),
        ("5 mei 2026", 5, 5), ("7 de agosto de 2026", 8, 7), ("2-Okt-2026", 10, 2), ("9. Jänner 2026", 1, 9),
        ("4 października 2026", 10, 4), ("Sept 8, 2026", 9, 8),
    ],
)  # fmt: skip
def test_a_date_with_a_month_s_name(text, month, day):
    assert to_date(text) == date(2026, month, day)


@pytest.mark.parametrize("text", ["3 Stück 2026", "30 février 2026"])
def test_what_only_looks_like_one(act, text):
    with pytest.raises(DataError, match="not a date"):
        to_date(text)
    with pytest.raises(DataError, match="not a real date"):
        act("datetime.parseDate", dateString=text, format="d MMMM yyyy")


def test_a_pattern_needs_no_locale(act):
    assert act("datetime.parseDate", dateString="3. März 26", format="d. MMMM yy") == date(2026, 3, 3)


def test_months_are_put_in_the_calendar_s_order(act):
    rows = [{"K": 1, "M": month} for month in ("Mai 2026", "Dezember 2025", "März 2026", "Okt 2026")]
    expected = ["Dezember 2025", "März 2026", "Mai 2026", "Okt 2026"]
    assert [row["M"] for row in act("table.sort", rows=rows, by=["M"])] == expected
    assert [row["M"] for row in act("table.query", rows=rows, sql="SELECT M FROM rows ORDER BY M")] == expected
    assert list(act("table.pivot", rows=rows, by=["K"], across="M")[0])[1:] == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("'%A, %-d. %B %Y', 'de-DE'", "Dienstag, 3. Februar 2026"), ("'%d %b 100%%B', 'fr'", "03 févr. 100%B"),
        ("'%-d %B', 'pl'", "3 lutego"), ("'%^B %Y', 'pl'", "LUTY 2026"), ("'%B'", "February"),
    ],
)  # fmt: skip
def test_the_date_filter_takes_a_locale(arguments, expected):
    assert render(f"{{{{ '2026-02-03' | date: {arguments} }}}}", {}) == expected


def test_an_unknown_locale_fails():
    with pytest.raises(DataError, match="not a known locale"):
        render("{{ '2026-02-03' | date: '%B', 'German' }}", {})
