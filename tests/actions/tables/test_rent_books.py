"""Repairs, rents and arrears, as a letting agent keeps them."""

from datetime import date

import pytest

from tests.actions.tables.test_lists_kept_by_hand import COSTS, HEAD, NEW, RENTS, REPAIRS, cells, column, save

LIST = [HEAD, *REPAIRS]
ROOF = {"Date": "2026-03-28", "Unit": "B2", "Work": "Roof", "Cost": 100}


def box(*lines, indent=2):
    return [[], *([*[None] * indent, *line] for line in lines)]


def asked(act):
    return act.question("table.read", path="a.xlsx")


@pytest.mark.parametrize("indent", [0, 1, 2])
@pytest.mark.parametrize(
    "lines",
    [
        [("Budget", 800), ("Spent", 485.5), ("Remaining", 314.5)],
        [("Budget", 800), ("Remaining", 314.5)],
        [("Summary",), ("Float", 500), ("Cash left", 14.5)],
        [("Budget", 800), ("Total spent", 485.5), (), ("Left", 314.5)],
        [("Keret", 800), ("Maradt", 314.5), ("Next year", 900)],
    ],
)
def test_a_box_under_the_list_has_no_records(act, lines, indent):
    save(act, [*LIST, *box(*lines, indent=indent)])
    assert column(act, "Cost") == COSTS


def test_undated_rows_that_the_total_takes_in_are_records(act):
    save(act, [*LIST, *box(("Postage", 5), ("Stamps", 3.2), ("Total", 493.7))])
    assert column(act, "Cost") == [*COSTS, 5, 3.2]


def test_a_box_of_formulas_has_no_records(act):
    save(act, [*LIST, *box(("Budget", 800), ("Spent", "=SUM(D2:D6)"), ("Remaining", "=D8-D9"))])
    assert column(act, "Cost") == COSTS


@pytest.mark.parametrize(
    "rows",
    [
        [*LIST, *box(("Budget", 800), ("Reserve", 150))],
        [*LIST, *box(("Float", 50))],
        [*(row[2:] for row in LIST), *box(("Budget", 800), ("Spent", 485.5), indent=0)],
        [*LIST, *box(("Budget", 800), ("Remaining", 314.5))[1:]],
        [*(row[2:] for row in LIST), *box(("Budget", 800), ("Remaining", 314.5), indent=0)],
    ],
)
def test_figures_that_may_be_records_are_asked_about(act, rows):
    save(act, rows)
    leave, keep = asked(act).choices
    assert column(act, "Cost", **leave.params) == COSTS
    assert column(act, "Cost", answers=keep.params["answers"] | {"empty first cells": "keep"})[-1] == rows[-1][-1]


@pytest.mark.parametrize(("mode", "spent", "left"), [("append", 585.5, 214.5), ("replace", 100, 700)])
@pytest.mark.parametrize("has_sum", [True, False])
def test_a_box_stays_under_the_rows_and_follows_them(act, mode, spent, left, has_sum):
    save(act, [*LIST, *box(("Budget", 800), *[("Spent", 485.5)] * has_sum, ("Remaining", 314.5))])
    act("table.write", path="a.xlsx", mode=mode, rows=[ROOF])
    assert cells(act)[-3 - has_sum :] == [[], ["Budget", 800], *[["Spent", spent]] * has_sum, ["Remaining", left]]
    assert column(act, "Work")[-1] == "Roof"


def test_a_box_in_the_first_columns_follows_if_the_user_agrees(act):
    save(act, [*LIST, *box(("Budget", 800), ("Remaining", 314.5), indent=0)])
    params = {"path": "a.xlsx", "mode": "append", "rows": [ROOF]}
    act("table.write", **params, **act.question("table.write", **params).choices[0].params)
    assert cells(act)[-3:] == [[], ["Budget", 800], ["Remaining", 214.5]]


def test_unmarked_amounts_among_credits_and_debits(act):
    amounts = ["950.00", "20.00 CR", "790.00 DR", "100.00"]
    rows = [["Unit", "Arrears"], *([f"A{at}", amount] for at, amount in enumerate(amounts))]
    save(act, rows)
    debits, credits = asked(act).choices
    assert column(act, "Arrears", **debits.params) == [950, -20, 790, 100]
    assert column(act, "Arrears", **credits.params) == [950, 20, -790, 100]
    new = [{"Unit": "B1", "Arrears": 60}]
    act("table.write", path="a.xlsx", mode="append", rows=new, answers={"sign of credits": "negative"})
    assert cells(act)[-1] == ["B1", "60.00 DR"]
    save(act, [*rows, ["Total", "280.00"]])
    assert column(act, "Arrears") == [950, 20, -790, 100]


@pytest.mark.parametrize(
    "units",
    [(" per month", " per month", " per week"), (" pcm", " pw", " pcm"), ("", " pw", ""), (" net", " gross", "")],
)
def test_formats_with_a_currency_and_different_units_ask(act, units):
    save(act, RENTS, **{f"C{at}": f'"£"0.00"{unit}"' for at, unit in enumerate(units, 2)})
    assert asked(act).topic == "units in “Rent”"


def test_one_period_in_several_spellings_is_one_unit(act):
    save(act, [*RENTS[:3], ["A3", "Ng", "£875/month"]], C2='"£"0" pcm"', C3='"£"0" per month"')
    assert column(act, "Rent") == [950, 1100, 875]


def test_a_typed_period_asks_unless_the_total_takes_it_in(act):
    rows = [*RENTS, ["B1", "Raj", "£790 pcm"]]
    save(act, rows)
    assert asked(act).topic == "units in “Rent”"
    save(act, [*rows, ["Total", None, 3715]])
    assert column(act, "Rent") == [950, 1100, 875, 790]


def test_pence_among_pounds(act):
    save(act, [*LIST, [date(2026, 3, 25), "A1", "Washer", "85p"]])
    assert column(act, "Cost") == [*COSTS, 0.85]
    save(act, [["Fuel", "Price (p)"], ["Diesel", 142.9], ["Petrol", 135.9], ["Gas", "85p"]])
    assert column(act, "Price (p)")[-1] != 0.85


def test_a_total_that_does_not_add_up_names_the_unread_cell(act):
    save(act, [*RENTS, ["B1", "Raj", "790 or so"], ["Total", None, 3715]])
    assert "“790 or so”" in asked(act).message


@pytest.mark.parametrize(
    ("label", "amount"), [("Balance", 150), ("Balance", 100), ("Final balance", 150), ("Minimum", 40)]
)
def test_a_word_does_not_drop_a_row_with_a_key(act, label, amount):
    save(act, [*LIST, [date(2026, 3, 23), "A2", "Deposit", 100], [None, "A2", label, amount]])
    assert column(act, "Cost", **asked(act).choices[1].params) == [*COSTS, 100, amount]


@pytest.mark.parametrize("place", [3, 6])
def test_the_only_second_line_of_a_job_asks(act, place):
    save(act, [*LIST[:place], [None, None, "Extra keys", 12], *LIST[place:]])
    assert column(act, "Unit", **asked(act).choices[0].params)[place - 1] == LIST[place - 1][1]


@pytest.mark.parametrize("day", ["Pending", "", "16/10/2026"])
def test_a_payment_that_the_balance_does_not_take_in_asks(act, read, day):
    text = (
        f"Date,Description,Amount,Balance\n{day},PATEL,790.00,\n15/10/2026,WONG,1100.00,4150.00\n"
        "14/10/2026,ON,400.00,3050.00\n02/10/2026,TF,1200.00,2650.00\n"
    )
    assert [row["Amount"] for row in read(text, answers={"rows without a balance": "leave"})] == [1100, 400, 1200]
    assert act.question("table.read", path="table.csv").topic == "rows without a balance"


def test_an_average_with_a_typed_count_goes_on_counting(act):
    save(act, [*RENTS, ["Total", None, "=SUM(C2:C4)"], ["Average", None, "=C5/3"]])
    act("table.write", **NEW, calculate=False)
    assert cells(act)[-1] == ["Average", "=C6/ROWS(C2:C5)"]
    save(act, [*RENTS, ["Total", None, "=SUM(C2:C4)"], ["Each partner", None, "=C5/3"]])
    assert act.question("table.write", **NEW).topic == "divisor"


def test_a_typed_fee_follows_a_sum_that_was_never_calculated(act):
    save(act, [*RENTS, [], ["Total", None, "=SUM(C2:C4)"], ["Fee 10%", None, 292.5], ["Due", None, "=C6-C7"]])
    act("table.write", **NEW, calculate=False)
    assert cells(act)[-2] == ["Fee 10%", 392.5]


def test_one_sign_among_plain_amounts(act):
    rows = [*RENTS[:3], ["A3", "Ng", "£875.00"]]
    save(act, rows)
    assert column(act, "Rent", locale="en-GB") == [950, 1100, 875]
    assert act.question("table.read", path="a.xlsx", locale="en-IE").topic == "bare amounts in “Rent”"
    for more in ([*rows, ["Total", None, 2925]], [[*row, "£50" if at else "Fee"] for at, row in enumerate(rows)]):
        save(act, more)
        assert column(act, "Rent", locale="en-IE") == [950, 1100, 875]


def test_an_end_follows_its_start(read):
    rows = read("Unit,From,To\nA1,15/03/19,14/03/44\nA2,20/06/76,19/06/96\nA3,20/06/22,19/06/82\n")
    assert [row["To"].year for row in rows] == [2044, 1996, 2082]
