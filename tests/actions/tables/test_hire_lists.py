"""Hires and their price lists, with a doubled line, a swapped date, or a unit in a column of its own."""

from datetime import date

import pytest

HIRES = [
    {"Ticket": "H-101", "Customer": "O'Hara", "Item": "Mixer", "Days": 5},
    {"Ticket": "H-102", "Customer": "Elm", "Item": "Tower", "Days": 2},
    {"Ticket": "H-103", "Customer": "Oak", "Item": "Drill", "Days": 1},
]
RATES = [{"Item": "Mixer", "Rate": 18.5}, {"Item": "Tower", "Rate": 32.25}, {"Item": "Drill", "Rate": 7.95}]
CUSTOMERS = [{"Customer": name, "Account": f"A-{at}"} for at, name in enumerate(["O'Hara", "Elm", "Oak"])]
TABLES = {"hires": HIRES, "rates": RATES, "customers": CUSTOMERS}
PRICED = [
    "SELECT SUM(h.Days * r.Rate) AS Net FROM hires h JOIN rates r ON r.Item = h.Item",
    "SELECT SUM(Rate * Days) AS Net FROM rates JOIN hires USING (Item) GROUP BY Customer",
    "SELECT ROUND(Days * Rate, 2) AS Net FROM hires h, rates r WHERE UPPER(r.Item) = UPPER(h.Item)",
    "WITH h AS (SELECT Item, Days + 0 AS n FROM hires) SELECT SUM(n * Rate) AS Net FROM h LEFT JOIN rates USING (Item)",
    "SELECT SUM(x) AS Net FROM (SELECT Days * Rate AS x FROM hires JOIN (SELECT * FROM rates) USING (Item))",
]


def net(act, sql, **tables):
    return round(sum(row["Net"] for row in act("table.query", sql=sql, tables=TABLES | tables)), 2)


@pytest.mark.parametrize("sql", PRICED)
@pytest.mark.parametrize("again", [RATES[:1], [{"Item": "mixer", "Rate": 20}], RATES])
def test_a_line_that_a_price_list_has_twice_asks(act, sql, again):
    question = act.question("table.query", sql=sql, tables=TABLES | {"rates": RATES + again})
    assert (question.topic, "In rates, 2 rows have “Mixer”" in question.message) == ("repeated rows", True)


@pytest.mark.parametrize("sql", PRICED)
def test_a_doubled_price_that_nobody_has_hired_does_not_ask(act, sql):
    assert net(act, sql, rates=RATES + [{"Item": "Saw", "Rate": 9}] * 2) == 164.95


def test_a_price_for_each_period_does_not_ask(act):
    rates = [row | {"Year": 2026} for row in RATES] + [{"Item": "Mixer", "Rate": 15, "Year": 2025}]
    assert net(act, f"{PRICED[0]} WHERE Year > 2025", rates=rates) == 164.95


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT Account, SUM(Days) FROM hires JOIN customers USING (Customer) GROUP BY Account",
        "SELECT h.*, Account FROM hires h JOIN customers USING (Customer)",
    ],
)
def test_a_customer_with_two_accounts_asks(act, sql):
    tables = TABLES | {"customers": [*CUSTOMERS, {"Customer": "Elm", "Account": "A-9"}]}
    assert "In customers, 2 rows have “Elm”" in act.question("table.query", sql=sql, tables=tables).message


def test_an_item_that_was_hired_twice_does_not_ask(act):
    hires = [*HIRES, {"Ticket": "H-104", "Customer": "Elm", "Item": "Mixer", "Days": 2}]
    assert {net(act, sql, hires=hires) for sql in PRICED} == {201.95}


@pytest.mark.parametrize("change", [{"Customer": "O’HARA"}, {"Ticket": "h-101", "Item": "mixer "}])
def test_a_ticket_that_someone_else_has_typed_again_asks(act, change):
    rows = [*HIRES, HIRES[0] | change]
    assert act.question("table.summarize", rows=rows, sum=["Days"]).topic == "rows listed twice"


NOVEMBER = "Out,Back\n13/11/2026,14/11/2026\n{}\n16/11/2026,17/11/2026\n18/11/2026,20/11/2026\n23/11/2026,25/11/2026"


def test_a_row_that_was_typed_month_first_asks_for_both_of_its_dates(act, read):
    (act.folder / "t.csv").write_text(text := NOVEMBER.format("11/10/2026,11/12/2026"))
    assert act.question("table.read", path="t.csv").topic == "day of 11/10/2026"
    rows = read(text, answers={"day of 11/10/2026": "swap", "day of 11/12/2026": "swap"})
    assert rows[1] == {"Out": date(2026, 11, 10), "Back": date(2026, 11, 12)}
    assert read(text, answers={"day of 11/10/2026": "keep"})[1]["Out"] == date(2026, 10, 11)
    assert read(text, locale="en-GB")[1]["Out"] == date(2026, 10, 11)


@pytest.mark.parametrize(
    ("row", "out"), [("05/10/2026,06/10/2026", date(2026, 10, 5)), ("02/11/2026,11/12/2026", date(2026, 11, 2))]
)
def test_an_early_or_late_date_does_not_ask(read, row, out):
    assert read(NOVEMBER.format(row))[1]["Out"] == out


def trips(*units, name="Distance"):
    return [{"Driver": "AB"[at % 2], "Vehicle": "Car", name: 10 + at, "Unit": unit} for at, unit in enumerate(units)]


def pay(rows, rate, **more):
    sql = f'SELECT SUM({list(rows[0])[2]} * "{rate}") AS Pay FROM rows JOIN rates USING (Vehicle)'
    return {"rows": rows, "tables": {"rates": [{"Vehicle": "Car", rate: 0.5} | more]}, "sql": sql}


@pytest.mark.parametrize(
    "params",
    [
        pay(trips("miles", "km"), "Rate per mile"),
        pay(trips(None, None, name="Miles"), "Rate", Per="km"),
        pay(trips(None, None, name="Miles"), "Rate", Unit="per km"),
        pay(trips("km", "km"), "Rate", Per="mile"),
    ],
)
def test_a_unit_in_its_own_column_counts_in_a_product(act, params):
    assert "“km” under" in act.question("table.query", **params).message


def test_units_that_agree_do_not_ask(act):
    assert act("table.query", **pay(trips("mi", "Miles"), "Rate", Per="mile")) == [{"Pay": 10.5}]


def test_a_query_asks_before_it_adds_up_two_units(act):
    rows = trips("miles", "km", "miles", "km")
    assert "miles and km" in act.question("table.query", rows=rows, sql="SELECT SUM(Distance) FROM rows").message
    by_driver = act("table.query", rows=rows, sql="SELECT SUM(Distance) AS n FROM rows GROUP BY Driver")
    assert by_driver == [{"n": 22}, {"n": 24}]


def test_a_rate_that_may_be_in_pence_asks(read):
    rows = read("Vehicle,Rate per mile\nCar,0.45\nVan,60\nBike,0.2", answers={"pence in Rate per mile": "convert"})
    assert [row["Rate per mile"] for row in rows] == [0.45, 0.6, 0.2]


def test_an_empty_key_in_a_row_that_the_query_leaves_out_does_not_ask(act):
    hires = [*HIRES, {"Ticket": "H-104", "Customer": "Ash", "Item": None, "Days": 2}]
    assert net(act, f"{PRICED[0]} WHERE Customer <> 'Ash'", hires=hires) == 164.95
    assert act.question("table.query", sql=PRICED[0], tables=TABLES | {"hires": hires}).topic.startswith("empty")
