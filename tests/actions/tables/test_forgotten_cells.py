"""A landlord's lists have a forgotten reading, a repair without a unit, and Y and N under Paid."""

import pytest

from tipeline.sdk import DataError
from tipeline.workflow.templates import compile_condition

UNITS = ["A1", "A2", "B1", "B2", "B3"]
TENANTS = [{"Unit": unit, "Rent": 500} for unit in UNITS]
BILLED = "SELECT t.Unit, SUM(r.Amount) AS Repairs FROM t LEFT JOIN r ON r.Unit = t.Unit GROUP BY t.Unit"


def repairs(unit="B1", amount=240):
    lines = [("A1", 85), (unit, amount), ("A1", 32.5), ("B2", 20), ("B3", 45)]
    return [{"Job": f"J{at}", "Unit": unit, "Amount": amount} for at, (unit, amount) in enumerate(lines)]


def meters(**odd):
    return [{"Unit": unit, "Previous": 100, "Current": 130} | (odd if unit == "B1" else {}) for unit in UNITS]


def column(rows, name):
    return [row[name] for row in rows]


def paid(*cells):
    return [{"No": number, "Paid": cell} for number, cell in enumerate(cells, 1)]


@pytest.mark.parametrize(("name", "as_zero"), [("Current", -100), ("Previous", 130)])
def test_a_forgotten_reading_is_not_taken_for_zero(act, name, as_zero):
    step = {"sql": "SELECT Current - Previous AS Used FROM rows", "rows": meters(**{name: None})}
    question = act.question("table.query", **step)
    assert f"Row 3 has nothing under “{name}”" in question.message
    assert column(act("table.query", **step, **question.choices[0].params), "Used") == [30, 30, as_zero, 30, 30]


@pytest.mark.parametrize("where", ["Unit <> 'B1'", "Current IS NOT NULL"])
def test_a_forgotten_reading_that_the_query_leaves_out_raises_no_question(act, where):
    sql = f"SELECT SUM(Current - Previous) AS Used FROM rows WHERE {where}"
    assert act("table.query", sql=sql, rows=meters(Current=None)) == [{"Used": 120}]


def test_the_only_tenant_who_has_not_paid_owes_it_all(act):
    rows = [row | {"Paid": None if row["Unit"] == "B1" else 500} for row in TENANTS]
    assert act("table.query", sql="SELECT SUM(Rent - Paid) AS Due FROM rows", rows=rows) == [{"Due": 500}]


def test_a_row_with_its_figure_in_another_column_raises_no_question(act):
    rows = [{"Spent": spent, "Earned": None if spent else 90} for spent in (1, 2, None, 3, 4)]
    assert act("table.query", sql="SELECT SUM(Spent) AS Spent FROM rows", rows=rows) == [{"Spent": 10}]


@pytest.mark.parametrize("typed", ["B-1", "B 1", "B.1"])
def test_short_keys_that_differ_in_punctuation_are_asked_about(act, typed):
    step = {"sql": BILLED, "tables": {"t": TENANTS, "r": repairs(typed)}}
    same = act.question("table.query", **step).choices[0].params
    assert column(act("table.query", **step, **same), "Repairs") == [117.5, None, 240, 20, 45]
    assert column(act("table.join", rows=repairs(typed), lookup=TENANTS, keys="Unit", **same), "Rent") == [500] * 5


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (repairs(None), "Row 2 of r has a figure but nothing under “Unit”"),
        (repairs("Unit B1"), "Row 2 of r has “Unit B1” under “Unit”, which t lacks"),
        (repairs(amount=None), "Row 2 of r has nothing under “Amount”"),
    ],
)
def test_a_repair_is_not_billed_to_nobody(act, lines, words):
    step = {"sql": BILLED, "tables": {"t": TENANTS, "r": lines}}
    question = act.question("table.query", **step)
    assert words in question.message
    assert column(act("table.query", **step, **question.choices[0].params), "Repairs") == [117.5, None, None, 20, 45]


def test_the_other_steps_ask_too(act):
    assert act.question("table.join", rows=repairs(None), lookup=TENANTS, keys="Unit").topic == "empty “Unit”"
    assert act.question("table.summarize", rows=repairs(amount=None), sum=["Amount"]).topic == "empty “Amount”"


@pytest.mark.parametrize("on", ["ON m.Unit = t.Unit", "USING (Unit)"])
def test_a_join_asks_before_it_drops_one_tenant(act, on):
    tables = {"t": TENANTS, "m": [row for row in meters() if row["Unit"] != "B1"]}
    question = act.question("table.query", sql=f"SELECT Rent, Current FROM t JOIN m {on}", tables=tables)
    assert "Row 3 of t has “B1” under “Unit”, which m lacks" in question.message
    assert len(act("table.query", sql=f"SELECT Rent, Current FROM t LEFT JOIN m {on}", tables=tables)) == 5


def test_a_tenant_without_repairs_raises_no_question(act):
    sql = "SELECT Rent, Amount FROM t JOIN r ON r.Unit = t.Unit"
    assert len(act("table.query", sql=sql, tables={"t": TENANTS, "r": repairs()})) == 5


@pytest.mark.parametrize("where", ["not row.Paid", 'row.Paid == "No"', "row.Paid == false", 'row.Paid != "Y"'])
def test_y_and_n_are_yes_and_no(act, where):
    assert column(
        act("table.filter", rows=paid("Y", "No", "N", "Yes"), where=compile_condition(where).evaluate), "No"
    ) == [2, 3]


@pytest.mark.parametrize("where", ["NOT Paid", "Paid = 'No'", "Paid = false"])
def test_y_and_n_are_yes_and_no_in_a_query(act, where):
    rows = act("table.query", rows=paid("Y", "No", "N", "Yes"), sql=f"SELECT * FROM rows WHERE {where}")
    assert column(rows, "No") == [2, 3]


@pytest.mark.parametrize(("cell", "where"), [("part", "not row.Paid"), ("Not yet", 'row.Paid == "No"')])
def test_another_word_among_yes_and_no_fails(act, cell, where):
    with pytest.raises(DataError, match=f"Row 3, column “Paid”.*“{cell}”"):
        act("table.filter", rows=paid("Y", "N", cell), where=compile_condition(where).evaluate)


def test_n_among_other_letters_and_maybe_among_answers_are_what_they_say(act):
    assert column(
        act("table.filter", rows=paid("N", "S", None), where=compile_condition("row.Paid").evaluate), "No"
    ) == [1, 2]
    assert column(
        act("table.filter", rows=paid("Yes", "Maybe", "No"), where=compile_condition('row.Paid == "No"').evaluate), "No"
    ) == [3]


def test_an_n_whose_column_is_not_known_is_not_guessed():
    with pytest.raises(DataError, match="“N” may mean no, or be a letter"):
        compile_condition("not initial").evaluate({"initial": "N"})
    assert compile_condition('paid == "No"').evaluate({"paid": "N"})
    assert compile_condition("initial != empty").evaluate({"initial": "N"})
