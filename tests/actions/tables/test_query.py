import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime

import pytest

from tipeline.sdk import DataError

NAMES = ("Id", "Amount", "Qty", "Due", "Paid", "Status", "Code", "Hours", "Net")
ROWS = [
    dict(zip(NAMES, cells, strict=True))
    for cells in [
        ("a", 7, 2, datetime(2026, 3, 31, 9), True, "paid", "007", "08:30", 9.5),
        ("b", 0.1, 4, datetime(2026, 3, 30, 9), False, None, "7", "37:00", "n/a"),
        ("c", 0.2, 0, datetime(2026, 4, 1), True, "open", "010", "9:15", "1,200.00"),
        ("d", None, 1, None, None, "open", None, None, 100),
    ]
]


@pytest.fixture
def select(act):
    """The first column of the result."""

    def select(sql, *bindings, rows=ROWS, **tables):
        found = act(
            "table.query",
            sql=f"SELECT {sql}",
            rows=rows,
            tables=tables,
            bindings=list(bindings),
            answers={"empty Due": "skip"},
        )
        return [next(iter(row.values())) for row in found]

    return select


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("Amount / Qty", 3.5), ("7 / 2", 3.5), ("Amount * 19 / 100", 1.33), ("7.5 % 2", 1.5), ("-Net", -9.5),
        ("0.1 + 0.2 = 0.3", 1), ("round(2.675, 2)", 2.68), ("round(1.005 * 100)", 101), ("'1.200,50' + 1", 1201.5),
        ("CAST('1,200.00' AS REAL)", 1200), ("CAST(Net AS INTEGER)", 9), ("CAST(Due AS DATE)", date(2026, 3, 31)),
        ("date(Due) + 30", date(2026, 4, 30)), ("date(Due) - '2026-03-01'", 30), ("Hours + '0:45'", "09:15"),
        ("Code", "007"), ("Paid", True), ("Paid + 0", 1), ("Id || NULL || '!'", "a!"),
        ("coalesce(NULL || 'x', '-')", "-"),
        ("strftime('%m', Due) = 3", 1), ("CASE Paid WHEN 'true' THEN 'y' END", "y"), ("Amount / NULLIF(0, 0)", None),
        ("printf('%s %.2f', Id, '1,200.50')", "a 1200.50"),
    ],
)  # fmt: skip
def test_a_value_is_calculated_as_in_a_spreadsheet(select, expression, expected):
    [found] = select(f"{expression} FROM rows WHERE Id = 'a'")
    assert (found, type(found)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("SUM(Qty) / COUNT(*)", 1.75), ("SUM(Amount)", 7.3), ("SUM(Paid) AS Paid", 2), ("SUM(NOT Paid) AS Paid", 1),
        ("SUM(DISTINCT Paid)", 1), ("TOTAL(Amount) FILTER (WHERE Id = 'x')", 0), ("SUM(Hours)", "54:45"),
        ("AVG(Hours)", "18:15"), ("MAX(Hours)", "37:00"), ("MIN(Code)", "007"), ("MAX(Due)", datetime(2026, 4, 1)),
        ("MAX(NULLIF(Net, 'n/a')) + 0", 1200), ("SUM(Net) FILTER (WHERE Net <> 'n/a')", 1309.5), ("COUNT(Net)", 4),
        ("SUM(COALESCE(Amount, 0) + Qty)", 14.3), ("SUM(COALESCE(Amount, 0) * Qty)", 14.4),
    ],
)  # fmt: skip
def test_a_total_is_exact(act, select, expression, expected):
    act.answers["empty “Amount”"] = "skip"
    [found] = select(f"{expression} FROM rows")
    assert (found, type(found)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("clause", "ids"),
    [
        ("WHERE Due <= '2026-03-31'", "ab"), ("WHERE Due > '2026-03-31'", "c"), ("WHERE Due = '2026-03-31'", "a"),
        ("WHERE Due BETWEEN '2026-03-31' AND '2026-04-01'", "ac"), ("WHERE Due IN ('2026-03-30', '2026-04-01')", "bc"),
        ("WHERE Due <= '2026-03'", "ab"), ("WHERE Due >= '2026-03-31T09:00'", "ac"), ("WHERE Hours > '09:00'", "bc"),
        ("WHERE Net <> 'n/a' AND Net > 50", "cd"), ("WHERE Net > 50 AND Net NOT IN ('n/a', '-')", "cd"),
        ("WHERE typeof(Net) <> 'text' ORDER BY Net DESC", "da"), ("WHERE Net <> 'n/a' ORDER BY Net", "adc"),
        ("WHERE Status <> 'paid'", "bcd"), ("WHERE Status NOT LIKE 'p%'", "bcd"), ("WHERE Status = ''", "b"),
        ("WHERE Qty = '2'", "a"), ("WHERE Paid", "ac"), ("WHERE Paid = 'false' AND Id <> 'd'", "b"),
        ("WHERE 'x' NOT IN (SELECT Status FROM rows)", "abcd"), ("ORDER BY Amount", "bcad"), ("ORDER BY Hours", "acbd"),
        ("ORDER BY Amount NULLS FIRST", "dbca"), ("WHERE Status = 'PAID' COLLATE NOCASE", "a"),
    ],
)  # fmt: skip
def test_rows_are_chosen_and_ordered_by_what_their_cells_mean(select, clause, ids):
    assert "".join(select(f"Id FROM rows {clause}")) == ids


@pytest.mark.parametrize(
    "sql",
    [
        "Net * 2 FROM rows", "MAX(Net) FROM rows", "AVG(Net) FROM rows", "Id FROM rows WHERE Net > 50",
        "Id FROM rows WHERE 100 = Net", "Id FROM rows WHERE Net BETWEEN 1 AND 2", "Id FROM rows ORDER BY Net LIMIT 1",
        "Net AS x FROM rows ORDER BY x", "* FROM rows ORDER BY 9", "abs(x) FROM (SELECT Net AS x FROM rows)",
        "CAST(Net AS REAL) FROM rows", "round(Net) FROM rows", "rank() OVER (ORDER BY Net) FROM rows",
        "Qty FROM rows UNION SELECT Net FROM rows ORDER BY 1", "max(Net, Qty) FROM rows",
        "Id FROM rows WHERE Net > Qty",
    ],
)  # fmt: skip
def test_text_among_numbers_fails_on_its_row(select, sql):
    with pytest.raises(DataError, match="Row 2, column “Net”: “n/a” is not a number"):
        select(sql)


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("Amount / Qty FROM rows", "Row 3, column “Qty”: A number cannot be divided by zero"),
        ("Id FROM rows WHERE Due <= '03/04/2026'", "“03/04/2026” is not a date"),
        ("Id FROM rows WHERE Due = '03/04/2026'", "“03/04/2026” is not a date"),
        ("date(Status) FROM rows", "Row 1, column “Status”: “paid” is not a date"),
        ('Id FROM rows WHERE "Staus" <> 1', "Did you mean “Status”"),
    ],
)
def test_what_has_no_right_answer_fails(select, sql, message):
    with pytest.raises(DataError, match=message):
        select(sql)


def test_a_long_sum_of_columns_is_worked_out(select):
    days = {f"Day{day}": 0.1 for day in range(150)}
    assert select(f"SUM({' + '.join(days)}) FROM rows", rows=[days, dict.fromkeys(days)]) == [15]


def test_positions_are_ordered_as_positions(select):
    positions = ["1.1", "1.2", "1.10"]
    assert select("Pos FROM rows ORDER BY Pos", rows=[{"Pos": each} for each in reversed(positions)]) == positions


def test_a_bound_date_takes_in_its_whole_day_and_a_time_is_local(select):
    assert select("Id FROM rows WHERE Qty > ? AND Due <= ? AND Id <> ?", 1, date(2026, 3, 31), "b") == ["a"]
    moment = datetime(2026, 3, 31, 23, 30, tzinfo=UTC)
    assert select("date(At) FROM rows", rows=[{"At": moment}]) == [moment.astimezone().date()]


def test_a_key_matches_as_a_number_and_as_text_but_a_code_does_not(act, select):
    act.answers |= {"empty “Code”": "skip", "rows without a match in other": "skip"}
    other = [{"Code": 7, "Name": "seven"}]
    assert select("Id FROM rows JOIN other ON rows.Code = other.Code", other=other) == ["b"]
    assert select("Id FROM rows WHERE Code IN (SELECT Code FROM other)", other=other) == ["b"]
    with pytest.raises(DataError, match="as numbers and as text"):
        select("Id FROM rows JOIN other USING (Code)", other=other)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT g, COUNT(*), SUM(n) AS n, group_concat(t, '|') FROM rows GROUP BY 1 HAVING SUM(n) > 3 "
        "ORDER BY n DESC, 1",
        "SELECT Interval - 1, Grant, Date FROM (SELECT n AS Interval, g AS Grant, t AS Date FROM rows) ORDER BY 1",
        "SELECT t, MAX(n + 0) FROM rows",
        "SELECT DISTINCT g FROM rows ORDER BY g COLLATE NOCASE DESC LIMIT 2 OFFSET 1",
        "SELECT n, SUM(n) OVER w, MIN(t) OVER (PARTITION BY g), lag(n) OVER w FROM rows "
        "WINDOW w AS (ORDER BY n ROWS 1 PRECEDING)",
        "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c WHERE x < 5) SELECT x * -x FROM c ORDER BY 1",
        "WITH c AS (SELECT * FROM rows) SELECT g, n * 2 FROM c UNION ALL SELECT 'z', 0 ORDER BY 2 DESC LIMIT 3",
        "SELECT a.t, b.t AS u FROM rows a LEFT JOIN rows b ON a.n = b.n + 1 AND b.g <> 'B' ORDER BY a.n",
        "SELECT a.n FROM rows a, rows b WHERE a.n < b.n AND NOT a.g = b.g AND b.n NOT BETWEEN 2 AND 4 ORDER BY 1",
        "SELECT t FROM rows a WHERE EXISTS (SELECT 1 FROM rows WHERE n > a.n) "
        "AND n IN (SELECT n FROM rows WHERE g = a.g)",
        "SELECT iif(n > 2, upper(t), substr(t, 1, 1)), trim(t, 'x'), replace(t, 'o', '?'), instr(t, 'e') FROM rows",
        "SELECT CASE g WHEN 'a' THEN 1 WHEN 'B' THEN 2 ELSE 3 END, CAST(n AS TEXT), t LIKE '%!%' ESCAPE '!' FROM rows",
        "SELECT json_extract('[1, 2]', '$[1]'), '{\"a\": 1}' ->> 'a', strftime('%d.%m.%Y', '2026-03-04');",
        'SELECT [n], `t`, "COUNT(*)" FROM (SELECT n, t, COUNT(*) FROM rows GROUP BY n) -- what?\n'
        'WHERE (n, t) > (2, \'\')',
        "SELECT n - (1 - n), 2 * (n + 1), n IS NOT NULL, n NOT IN (1, 2), t NOT GLOB 't*', n == 1, 0x10 FROM rows",
        "SELECT * FROM (VALUES (1, 'a'), (2, 'b')) ORDER BY 2 DESC",
    ],
)  # fmt: skip
def test_a_query_on_plain_values_gives_what_sqlite_gives(act, sql):
    records = [("a", 1, "one"), ("B", 2, "two"), ("a", 3, "three"), ("c", 5, "five"), ("B", 4, "four")]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE rows (g, n, t)")
        database.executemany("INSERT INTO rows VALUES (?, ?, ?)", records)
        expected = database.execute(sql).fetchall()
    found = act("table.query", sql=sql, rows=[dict(zip("gnt", record, strict=True)) for record in records])
    assert [tuple(row.values()) for row in found] == expected
