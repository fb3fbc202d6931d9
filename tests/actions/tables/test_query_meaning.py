"""Dates, durations and texts in SQL mean what they do in the other steps."""

from datetime import date

import pytest

from tests.support.limits import refusal_under_cap
from tipeline.sdk import DataError
from tipeline.workflow.templates import render

ROWS = [
    {"Who": "Ann", "Code": "007", "Hours": "08:30", "Due": date(2026, 1, 31), "Paid": date(2026, 2, 10),
     "On": "31/03/2026"},
    {"Who": "ann ", "Code": 7, "Hours": "01:00", "Due": date(2026, 3, 31), "Paid": None, "On": "01/04/2026"},
    {"Who": "Zed", "Code": "0742", "Hours": None, "Due": date(2026, 3, 1), "Paid": date(2026, 3, 3),
     "On": "02/01/2026"},
    {"Who": "Émile", "Code": "1E5", "Hours": "00:20", "Due": None, "Paid": None, "On": None},
]  # fmt: skip
STAFF = [{"Name": "ANN", "Wage": 20}, {"Name": "ÉMILE", "Wage": 30}]


def select(act, sql):
    return [
        next(iter(row.values()))
        for row in act(
            "table.query", sql=f"SELECT {sql}", rows=ROWS, tables={"staff": STAFF}, answers={"empty Due": "skip"}
        )
    ]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("date('2026-01-31', '+1 month')", [date(2026, 2, 28)]), ("date('2024-02-29', '1 year')", [date(2025, 2, 28)]),
        ("date('2026-03-31', '-1 month', 'start of month')", [date(2026, 2, 1)]),
        ("date('2026-03-31', 'weekday 0')", [date(2026, 4, 5)]),
        ("date(julianday('2026-03-31') + 1)", [date(2026, 4, 1)]),
        ("date(86400, 'unixepoch')", [date(1970, 1, 2)]), ("time('08:30', '+45 minutes')", ["09:15:00"]),
        ("strftime('%b %Y', Due) FROM rows", ["Jan 2026", "Mar 2026", "Mar 2026", None]),
        ("strftime('%s', '1970-01-02')", ["86400"]), ("100 / 12 * 3", [25]), ("round(1000.03 / 30 * 15, 2)", [500.02]),
        ("avg(Paid - Due) FROM rows", [6]), ("Who FROM rows WHERE Paid - Due > 5", ["Ann"]),
        ("hours(Hours) FROM rows LIMIT 3", [8.5, 1, None]), ("until('22:00', '06:00')", ["08:00"]),
        ("Who FROM rows WHERE Hours > 8", ["Ann"]), ("sum(Hours) / 2 FROM rows", ["04:55"]), ("-'13:00'", ["-13:00"]),
        ("Hours * Wage FROM rows JOIN staff ON Who = Name ORDER BY 1", [10, 20, 170]),
        ("count(*) FROM rows JOIN staff ON lower(Who) = upper(Name)", [3]),
        ("count(*) FROM (SELECT DISTINCT Who, Due FROM rows) a JOIN (SELECT DISTINCT Name FROM staff) ON Who = Name",
         [3]),
        ("count(*) FROM rows WHERE Who IN (SELECT Name FROM staff)", [3]),
        ("count(*) FROM rows JOIN staff ON Who = Name COLLATE BINARY", [0]),
        ("count(*) FROM rows GROUP BY Who ORDER BY Who", [2, 1, 1]), ("count(DISTINCT trim(Who)) FROM rows", [3]),
        ("count(DISTINCT Who COLLATE BINARY) FROM rows", [4]), ("count(*) FROM rows WHERE Who = 'ANN'", [2]),
        ("count(*) FROM rows WHERE Who = 'Ann' COLLATE BINARY", [1]), ("upper('é') || lower('É')", ["Éé"]),
        ("Who FROM rows WHERE Who LIKE 'é%'", ["Émile"]), ("'É' = 'é' COLLATE NOCASE", [1]),
        ("Who FROM rows ORDER BY Who", ["Ann", "ann ", "Émile", "Zed"]), ("max(Who) FROM rows", ["Zed"]),
        ('Who FROM rows ORDER BY "On"', ["Zed", "Ann", "ann ", "Émile"]),
    ],
)  # fmt: skip
def test_a_query_gives_what_a_spreadsheet_would(act, sql, expected):
    act.answers["rows without a match in staff"] = "skip"
    assert select(act, sql) == expected


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("date(Due, '+1 mnth') FROM rows", "cannot be changed by “\\+1 mnth”"), ("date(46000)", "not a date"),
        ("date(Who) FROM rows", "column “Who”: “Ann” is not a date"),
        ("strftime('%Q', Due) FROM rows", "unknown code %Q"),
        ("strftime('yyyy-MM', Due) FROM rows", "needs % codes"), ("'06:00' - '22:00'", "08:00 over midnight"),
        ("sum(Code) FROM rows", "“007” is a code"), ("Code % '01:00' FROM rows", "^“01:00” is not a number"),
    ],
)  # fmt: skip
def test_what_cannot_be_calculated_fails(act, sql, message):
    with pytest.raises(DataError, match=message):
        select(act, sql)


def test_a_result_past_the_limit_is_refused_within_little_memory(tmp_path):
    rows = [{f"c{column}": f"cell {row} {column}" for column in range(20)} for row in range(1600)]
    assert "2,500,000 rows" in refusal_under_cap(
        tmp_path, "table.query", sql="SELECT a.* FROM rows a, rows b", rows=rows
    )


def test_a_result_that_had_to_be_counted_is_whole(act, monkeypatch):
    monkeypatch.setattr("tipeline.actions.table.sql.step._CELLS_BEFORE_COUNTING", 2)
    assert select(act, "Who FROM rows") == [row["Who"] for row in ROWS]


def test_a_duration_is_not_multiplied_by_a_typed_24_as_in_excel(act):
    rows = [{"Time": "08:30", "Wage": 24, "Days": 2}]
    query = "SELECT Time * Wage AS Pay, Days * 24 AS Hours, hours(Time) * 24 AS Fee FROM rows"
    assert act("table.query", rows=rows, sql=query) == [{"Pay": 204, "Hours": 48, "Fee": 204}]
    assert render("{{ Time | times: Wage }} {{ Days | times: 24 }}", rows[0]) == "204 48"
    with pytest.raises(DataError, match="24 times too much"):
        act("table.query", rows=rows, sql="SELECT Time * 24 * Wage FROM rows")
    with pytest.raises(DataError, match="24 times too much"):
        render("{{ Time | times: 24 | times: Wage }}", rows[0])


@pytest.mark.parametrize(
    ("column", "written"),
    [("Sold by", '"Sold by"'), ('Pipe 5" by', '"Pipe 5"" by"'), ("ชื่อ", "ชื่อ"), ("Cost$centre", "Cost$centre")],
)
@pytest.mark.parametrize("before", ["", '-- Only 5" pipes\n'])
def test_letter_case_is_ignored_however_the_column_is_written(act, column, written, before):
    rows = [{column: "Ann"}, {column: "ANN"}]
    sql = f"{before}SELECT count(*) AS n FROM rows GROUP BY {written}"
    assert act("table.query", sql=sql, rows=rows) == [{"n": 2}]
