"""Keys that nearly match, and the lines that a total would skip for want of a price."""

import pytest

LINES = [
    {"Customer": "Alder", "Item": "Sheet", "Qty": 100},
    {"Customer": "Birch", "Item": "Robe", "Qty": 30},
    {"Customer": "Alder", "Item": "Towel", "Qty": 30},
]
PRICES = [{"Item": "Sheet", "Price": 1.2}, {"Item": "Towel", "Price": 0.5}]
JOIN = "FROM lines l LEFT JOIN prices p ON p.Item = l.Item"
DUE = (
    "WITH p AS (SELECT Customer, SUM(Paid) AS Paid FROM paid GROUP BY Customer) "
    "SELECT Billed - Paid AS Due FROM bills b LEFT JOIN p {} ORDER BY Billed"
)


def values(rows):
    return [value for row in rows for value in row.values()]


@pytest.mark.parametrize("prices", [PRICES, [*PRICES, {"Item": "Robe", "Price": None}]])
@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (f"SELECT SUM(Qty * Price) {JOIN}", 135), (f"SELECT COALESCE(SUM(Price * Qty * 2), 0) {JOIN}", 270),
        (f"SELECT SUM(ROUND(Qty * (Price / 100), 2)) {JOIN}", 1.35), (f"SELECT AVG(Qty * Price) {JOIN}", 67.5),
        (f"SELECT SUM(Net) FROM (SELECT Qty * Price AS Net {JOIN})", 135),
        (f"SELECT SUM(Qty / Price) {JOIN} WHERE Qty < 50", 60),
        ("SELECT SUM(Qty * (SELECT Price FROM prices p WHERE p.Item = l.Item)) FROM lines l", 135),
    ],
)  # fmt: skip
def test_a_total_asks_before_it_skips_a_line_without_a_price(act, prices, sql, expected):
    step = {"sql": sql, "tables": {"lines": LINES, "prices": prices}}
    question = act.question("table.query", **step)
    assert "“Price” is empty for row 2 of lines" in question.message
    assert question.rows[0]["Item"] == "Robe"
    assert values(act("table.query", **step, **question.choices[0].params)) == [expected]


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT SUM(Qty * COALESCE(Price, 0)) {JOIN}", f"SELECT SUM(COALESCE(Qty * Price, 0)) {JOIN}",
        f"SELECT SUM(Qty * Price) {JOIN} WHERE Price IS NOT NULL",
        f"SELECT SUM(Qty * CASE WHEN Price > 0 THEN Price END) {JOIN}",
    ],
)  # fmt: skip
def test_a_query_that_allows_for_empty_prices_does_not_ask(act, sql):
    assert values(act("table.query", sql=sql, tables={"lines": LINES, "prices": PRICES})) == [135]


def test_an_order_form_leaves_most_quantities_empty(act):
    rows = [{"Qty": qty, "Price": 2} for qty in (None, 3, None, 4)]
    assert values(act("table.query", sql="SELECT SUM(Qty * Price) FROM rows", rows=rows)) == [14]
    assert act.question("table.query", sql="SELECT SUM(Qty * Price) FROM rows", rows=rows[1:]).topic == "empty “Qty”"


@pytest.mark.parametrize("on", ["ON p.Customer = b.Customer", "USING (Customer)"])
@pytest.mark.parametrize("typed", ["Birch Inn Ltd", "The Birch Inn", "Birch-Inn", "Brich Inn", "Birch", "Birch Inns"])
def test_a_join_asks_about_a_key_that_nearly_matches(act, on, typed):
    bills = [{"Customer": "Alder", "Billed": 50}, {"Customer": "Birch Inn", "Billed": 182}]
    paid = [{"Customer": "Alder", "Paid": 10}, {"Customer": typed, "Paid": 80}]
    step = {"sql": DUE.format(on), "tables": {"bills": bills, "paid": paid}}
    question = act.question("table.query", **step)
    assert f"“{typed}” in paid has no match, but bills has “Birch Inn”" in question.message
    results = [values(act("table.query", **step, **choice.params)) for choice in question.choices]
    assert results == [[40, 102], [40, 182], [40, 182]]


def test_a_second_spelling_beside_the_right_one_is_asked_about(act):
    paid = [{"Customer": "Birch Inn", "Paid": 10}, {"Customer": "Birch Inn Ltd", "Paid": 80}]
    tables = {"bills": [{"Customer": "Birch Inn", "Billed": 182}], "paid": paid}
    answers = {"Birch Inn and Birch Inn Ltd": "same"}
    assert values(act("table.query", sql=DUE.format("USING (Customer)"), tables=tables, answers=answers)) == [92]


def test_a_lookup_remembers_its_answer_for_that_pair_only(act):
    step = {"rows": [{"Item": "Towel"}, {"Item": "Towels"}], "lookup": PRICES, "keys": "Item"}
    same = act.question("table.join", **step).choices[0].params
    assert [row["Price"] for row in act("table.join", **step, **same)] == [0.5, 0.5]
    assert act.question("table.join", **step | {"rows": [{"Item": "Sheets"}]}, **same).topic == "“Sheet” and “Sheets”"


@pytest.mark.parametrize(
    ("one", "other"),
    [("INV-101", "INV-102"), ("A1-12", "A11-2"), ("Room A", "Room B"), ("Mark", "Mary"), ("A+", "A-"),
     ("Alder Hotel", "Elder Spa"), ("Bath towel", "Hand towel")],
)  # fmt: skip
def test_different_keys_raise_no_question(act, one, other):
    rows = act("table.join", rows=[{"Key": one}], lookup=[{"Key": other, "Floor": 1}], keys="Key")
    assert rows == [{"Key": one, "Floor": None}]
