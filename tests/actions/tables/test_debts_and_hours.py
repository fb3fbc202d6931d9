"""Empty amounts, durations and letter case in an office's usual questions."""

from datetime import date

import pytest

from tipeline.sdk import DataError
from tipeline.workflow.templates import compile_condition, render

COLUMNS = ("Nr", "Account", "Amount", "Paid", "Due", "On", "Start", "End", "Hours", "Break", "Who")
ROWS = [
    dict(zip(COLUMNS, cells, strict=True))
    for cells in [
        (1, "0042", 100, 40, date(2026, 3, 1), date(2026, 3, 5), "08:00", "17:00", "8:30", "0:30", "O'Brien"),
        (2, "0107", 30, None, date(2026, 3, 2), None, "22:00", "06:00", "8:00", None, "o'brien "),
        (3, None, None, None, None, None, "09:00", None, None, "0:15", "O'BRIEN"),
        (4, "0007", 0, None, date(2026, 3, 4), None, "08:00", "16:00", "08:00", None, "Zed"),
    ]
]
BANK = [{"Ref": "0042", "Sum": 25}, {"Ref": None, "Sum": 5}]


def select(act, sql):
    return [next(iter(row.values())) for row in act("table.query", sql=sql, rows=ROWS, tables={"bank": BANK})]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("Amount - Paid FROM rows", [60, 30, None, 0]), ("Paid - Amount FROM rows", [-60, -30, None, 0]),
        ("SUM(b) FROM (SELECT Amount - Paid b FROM rows)", [90]),
        ("Amount - Amount * Paid / 100 FROM rows", [60, 30, None, 0]),
        ("* FROM (WITH o(a, p) AS (SELECT Amount, Paid FROM rows) SELECT SUM(a - p) FROM o)", [90]),
        ("Nr FROM rows WHERE Amount > Paid", [1, 2]), ("Nr FROM rows WHERE Amount <> Paid", [1, 2]),
        ("Nr FROM rows WHERE Amount = Paid", [4]), ("Nr FROM rows WHERE Paid BETWEEN -Nr AND Amount", [1, 2, 4]),
        ("IIF(Paid < Amount, 'owes', '') FROM rows", ["owes", "owes", "", ""]),
        ("Account FROM rows GROUP BY 1 HAVING SUM(Amount) - SUM(Paid) > 0", ["0042", "0107"]),
        ("Amount - Sum FROM rows LEFT JOIN bank ON Ref = Account", [75, 30, None, 0]),
        ("Nr FROM rows WHERE Amount > (SELECT SUM(Sum) FROM bank WHERE Ref = Account)", [1, 2]),
        ("count(*) FROM rows a JOIN rows b ON a.Paid = b.Amount", [0]),
        ("count(*) FROM rows a, rows b WHERE a.Paid = b.Amount", [0]),
        ("Nr FROM rows WHERE Paid < 50", [1]), ("AVG(Paid) + COUNT(Paid) FROM rows", [41]),
        ("Nr FROM rows WHERE Amount < (SELECT AVG(Amount) FROM rows)", [2, 4]),
        ('julianday("On") - julianday(Due) FROM rows', [4, None, None, None]),
        ('"On" - Due - 1 FROM rows', [3, None, None, None]),
        ('d + 1 FROM (SELECT "On" d FROM rows)', [date(2026, 3, 6), None, None, None]),
        ("Due + Paid FROM rows LIMIT 2", [date(2026, 4, 10), date(2026, 3, 2)]),
        ("Nr - LAG(Nr) OVER (ORDER BY Nr) FROM rows", [None, 1, 1, 1]),
        ("Amount / Paid - 1 FROM rows", [1.5, None, None, None]),
        ("until(Start, End) - Break FROM rows", ["08:30", "08:00", None, "08:00"]),
        ("Nr FROM rows WHERE until(Start, End) = Hours", [2, 4]),
        ("Nr FROM rows WHERE until(Start, End) <> Hours", [1]),
        ("count(DISTINCT Hours) FROM rows", [2]), ("count(*) FROM rows a JOIN rows b USING (Hours)", [5]),
        ("SUM(MAX(Hours - 8, 0)) FROM rows", ["00:30"]), ("SUM(MIN(Hours, 8)) FROM rows", ["24:00"]),
        ("Nr FROM rows WHERE Account NOT IN (SELECT Ref FROM bank)", [2, 3, 4]),
        ("Nr FROM rows WHERE (Account, 25) NOT IN (SELECT Ref, Sum FROM bank)", [2, 3, 4]),
        ("Nr FROM rows WHERE Account = 0042", [1]),
        ("Nr FROM rows WHERE Account IN (0007, 0107) OR Nr = 003", [2, 3, 4]),
        ("printf('%s %,.2f%% %,10.1f|%,d', 'a', 1200.5, -1234, 5000)", ["a 1,200.50%   -1,234.0|5,000"]),
    ],
)  # fmt: skip
def test_a_query_gives_what_a_spreadsheet_would(act, sql, expected):
    act.answers["empty “Amount”"] = "skip"
    assert select(act, f"SELECT {sql}") == expected


def test_a_shift_without_an_end_is_not_taken_off_the_total(act):
    with pytest.raises(DataError, match="shift that has no end"):
        select(act, "SELECT SUM(End - Start) FROM rows WHERE Nr <> 2")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("'8:30' | minus: 8", "00:30"),
        ("'7:00' | minus: '08:00' | at_least: 0", "00:00"), ("40 | minus: '37:30'", "02:30"),
        ("'8:30' | at_most: 8", "08:00"), ("'8:30' | plus: 0.25", "08:45"), ("'41:00' | minus: 40", "01:00"),
        ("rows | where: 'Hours', '08:00' | size", "2"), ("rows | where: 'Who', \"O'Brien\" | sum: 'Amount'", "130"),
        ("rows | reject: 'Who', 'ZED' | size", "3"), ("rows | map: 'Who' | uniq | join: '+'", "O'Brien+Zed"),
        ("rows | find_index: 'Who', 'zed'", "3"), ("rows | find_index: 'Who', \"O'BRIEN\"", "2"),
    ],
)  # fmt: skip
def test_filters_agree_with_the_table_steps(expression, expected):
    assert render(f"{{{{ {expression} }}}}", {"rows": ROWS}) == expected


def test_a_number_that_may_be_minutes_is_not_taken_for_hours():
    with pytest.raises(DataError, match="hours or minutes"):
        render("{{ '09:00' | minus: 30 }}", {})


def kept(act, condition, **more):
    return [row["Nr"] for row in act("table.filter", rows=ROWS, where=compile_condition(condition).evaluate, **more)]


@pytest.mark.parametrize(
    ("condition", "exact", "ignoring"),
    [("row.Who != row.Who | upcase", [1, 2, 4], [])   , ('row.Who contains "bri"', [2], [1, 2, 3])],
)  # fmt: skip
def test_letter_case_counts_in_a_filter_only_if_it_says_so(act, condition, exact, ignoring):
    assert (kept(act, condition), kept(act, condition, matchCase=True)) == (ignoring, exact)


def test_a_filter_does_not_ask_where_letter_case_changes_nothing(act):
    assert kept(act, 'row.Who == "O\'Brien" and row.Nr == 1') == [1]
    assert kept(act, 'row.Hours == "08:00"') == [2, 4]


def test_a_time_is_one_key_however_it_is_typed(act):
    rows = [{"Start": "8:00", "Parts": 1}, {"Start": "08:00", "Parts": 2}, {"Start": "08:00:00", "Parts": 4}]
    rows.append({"Start": "08:00:30", "Parts": 8})
    assert [row["Parts"] for row in act("table.summarize", rows=rows, by=["Start"], sum=["Parts"])] == [7, 8]
    joined = act("table.join", rows=rows, lookup=[{"Start": "08:00", "Shift": "early"}], keys=["Start"])
    assert [row["Shift"] for row in joined] == ["early", "early", "early", None]
