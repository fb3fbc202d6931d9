"""Reconciling, joining and ordering, with results that were worked out apart from the code."""

from datetime import date, datetime

import pytest

from tipeline.sdk import DataError
from tipeline.workflow.templates import render

INVOICES = [{"No": 1, "Who": "Ann", "Amount": 100, "Price": 3}, {"No": 2, "Who": "Ann", "Amount": 200, "Price": 5}]
PAYMENTS = [{"No": 1, "Paid": 60}, {"No": 1, "Paid": 40}, {"No": 2, "Paid": 50}]
TABLES = {"rows": INVOICES, "tables": {"pay": PAYMENTS}}


def first_row(act, sql, **more):
    return list(act("table.query", sql=sql, **TABLES, **more)[0].values())


@pytest.mark.parametrize(
    ("sql", "counted"),
    [
        ("SELECT SUM(Amount), SUM(Paid) FROM rows LEFT JOIN pay USING (No) GROUP BY Who", [400, 150]),
        ("SELECT SUM(i.Amount) - TOTAL(p.Paid) FROM pay p JOIN rows i ON i.No = p.No", [250]),
        ("SELECT SUM(Amount - COALESCE(Paid, 0)) FROM rows, pay WHERE rows.No = pay.No", [250]),
        ("SELECT SUM(Amount) FROM pay JOIN rows USING (No)", [400]),
        ("SELECT SUM(Amount) FILTER (WHERE Paid <> 50) FROM rows JOIN pay USING (No)", [200]),
    ],
)
def test_a_total_that_a_join_makes_count_a_row_twice_is_asked_about(act, sql, counted):
    question = act.question("table.query", sql=sql, **TABLES)
    assert "“Amount” counts them more than once" in question.message
    assert first_row(act, sql, **question.choices[0].params) == counted


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT SUM(Paid) FROM rows JOIN pay USING (No)", [150]),
        ("SELECT SUM(Price) FROM pay JOIN rows USING (No)", [11]),
        ("SELECT SUM(Amount) FILTER (WHERE Paid > 45) FROM rows JOIN pay USING (No)", [300]),
        ("SELECT SUM(Amount * Paid) FROM rows JOIN pay USING (No)", [20000]),
        ("SELECT SUM(Amount - p) FROM rows JOIN (SELECT No, SUM(Paid) p FROM pay GROUP BY No) USING (No)", [150]),
        (
            "SELECT SUM(a.Amount) FROM rows a JOIN rows b ON a.No <= b.No GROUP BY b.No ORDER BY SUM(a.Amount) DESC",
            [300],
        ),
        ("SELECT SUM(Amount) FROM rows JOIN pay USING (No) WHERE Paid > 45", [300]),
    ],
)
def test_other_totals_over_a_join_need_no_question(act, sql, expected):
    assert first_row(act, sql) == expected


@pytest.mark.parametrize(
    "periods",
    [["January", "February", "March"], ["Feb 2026", "Dec 2026", "Jan 2027"], ["02/2026", "12/2026", "01/2027"],
     ["Q2 2026", "Q4 2026", "Q1 2027"]],
)  # fmt: skip
def test_months_and_quarters_are_put_in_the_order_of_the_calendar(act, periods):
    rows = [{"Who": "a", "When": periods[at]} for at in (2, 0, 1)]
    assert [row["When"] for row in act("table.sort", rows=rows, by=["When"])] == periods
    assert list(act("table.pivot", rows=rows, by=["Who"], across="When")[0])[1:] == periods
    if "2026" in periods[0]:
        assert [
            row["When"] for row in act("table.query", sql='SELECT * FROM rows ORDER BY "When"', rows=rows)
        ] == periods
        later = act("table.query", sql='SELECT * FROM rows WHERE "When" > ?', rows=rows, bindings=[periods[1]])
        assert later == [rows[0]]
        assert render("{% if a < b and b < c %}yes{% endif %}", dict(zip("abc", periods, strict=True))) == "yes"


@pytest.mark.parametrize(
    ("own", "other"),
    [
        (date(2026, 3, 1), "01.03.2026"), (datetime(2026, 3, 1, 9, 30), date(2026, 3, 1)),
        ("Acme  Ltd", "Acme Ltd"), ("Acme\xa0Ltd", "acme ltd"),
    ],
)  # fmt: skip
def test_a_key_matches_however_it_is_spelled(act, own, other):
    left, right = [{"Key": own, "Sum": 12.5}], [{"Key": other, "Sum": "12.50", "Rate": 2}]
    assert act("table.join", rows=left, lookup=right, keys=["Key"])[0]["Rate"] == 2
    assert len(act("table.compare", left=left, right=right, keys=["Key"])["matched"]) == 1
    sql = "SELECT Rate FROM rows JOIN other ON rows.Key = other.Key"
    assert act("table.query", sql=sql, rows=left, tables={"other": right}) == [{"Rate": 2}]


def test_a_join_that_cannot_match_days_with_texts_says_so(act):
    tables = {"a": [{"Day": "01.03.2026"}], "b": [{"Day": date(2026, 3, 1)}]}
    with pytest.raises(DataError, match="dates as text"):
        act("table.query", sql="SELECT * FROM a JOIN b USING (Day)", tables=tables)


def test_a_comparison_asks_about_leading_zeros(act):
    given = {"left": [{"No": 742, "Sum": 5}], "right": [{"No": "00742", "Sum": 5}], "keys": ["No"]}
    choices = act.question("table.compare", **given).choices
    assert [len(act("table.compare", **given, **choice.params)["matched"]) for choice in choices] == [1, 0]


@pytest.mark.parametrize(
    ("left", "right", "matched"),
    [
        ({"Sum": "$5"}, {"Sum": "€5"}, 0), ({"Sum": "$5"}, {"Sum": "5.00 USD"}, 1), ({"Sum": "$5"}, {"Sum": 5}, 1),
        ({"Sum": 5, "Currency": "USD"}, {"Sum": 5, "Ccy": "EUR"}, 0),
        ({"Sum": 5, "Currency": "€"}, {"Sum": 5, "Ccy": "EUR"}, 1),
        ({"Sum": 5, "Currency": "Euro"}, {"Sum": 5, "Ccy": "EUR"}, 1),
        ({"Sum": 5, "Currency": "Pound"}, {"Sum": 5, "Ccy": "GBP"}, 1),
    ],
)  # fmt: skip
def test_equal_figures_in_two_currencies_do_not_agree(act, left, right, matched):
    assert len(act("table.compare", left=[left], right=[right], amounts=["Sum"])["matched"]) == matched


def test_a_column_of_currencies_counts_for_every_total_of_money(act):
    rows = [{"Currency": "Euro", "Value": 5, "Qty": 1}, {"Currency": "US dollar", "Value": 7, "Qty": 2}]
    assert act.question("table.summarize", rows=rows, sum=["Value"]).topic == "currencies"
    with pytest.raises(DataError, match="would add up EUR and USD"):
        render("{{ rows | sum: 'Value' }}", {"rows": rows})
    assert (
        render("{{ rows | sum: 'Qty' }} {{ rows | where: 'Currency', 'Euro' | sum: 'Value' }}", {"rows": rows}) == "3 5"
    )


def test_a_percentage_is_not_added_to_an_amount_as_a_fraction(act):
    assert render("{{ 200 | times: (1 | plus: '19%') }} {{ '7%' | plus: '3%' }}", {}) == "238 0.1"
    with pytest.raises(DataError, match="could be a share of it"):
        act("math.subtract", minuend=200, subtrahend="10%")


def test_a_row_without_an_amount_does_not_hide_the_currencies_of_the_others(act):
    left, right = (
        [{"No": 1, "Sum": None}, {"No": 2, "Sum": a}, {"No": 3, "Sum": b}] for a, b in (("$5", "$6"), ("€5", "€7"))
    )
    result = act("table.compare", left=left, right=right, keys=["No"], amounts=["Sum"])
    assert [pair["differences"] for pair in result["different"]] == [
        [{"column": "Sum", "left": "$5", "right": "€5"}],
        [{"column": "Sum", "left": "$6", "right": "€7"}],
    ]


@pytest.mark.parametrize(
    "name", ["Over 90 days", "Base salary", "Weighted amount", "Counterparty total", "Amount (local)", "Stundenlohn"]
)
def test_money_is_known_by_its_whole_heading(act, name):
    rows = [{"Currency": None, name: 0}, {"Currency": "EUR", name: 5}, {"Currency": "USD", name: 7}]
    assert act.question("table.summarize", rows=rows, sum=[name]).topic == "currencies"


@pytest.mark.parametrize("name", ["OrderQty", "Hours worked", "No. of items", "amount_eur", "Amount (base currency)"])
def test_counts_and_converted_amounts_add_up_across_currencies(act, name):
    rows = [{"Currency": "EUR", name: 5}, {"Currency": "USD", name: 7}]
    assert act("table.summarize", rows=rows, sum=[name])[0][name] == 12


def test_a_key_that_could_be_two_days_is_not_left_unmatched_in_silence(act):
    with pytest.raises(DataError, match="01/03/2026"):
        act("table.join", rows=[{"Day": "01/03/2026"}], lookup=[{"Day": date(2026, 3, 1), "Rate": 2}], keys=["Day"])
