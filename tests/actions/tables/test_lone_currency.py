"""One amount with a currency among bare ones."""

import pytest


def saved(act, heading, *amounts):
    lines = [f"Item,{heading}", *(f"{name},{amount}" for name, amount in zip("abc", amounts, strict=True))]
    (act.folder / "a.csv").write_text("\n".join(lines), encoding="utf-8")


def test_it_asks_and_keeps_them_apart(act):
    saved(act, "Amount", 100, "€55", 200)
    same, split = act.question("table.read", path="a.csv").choices
    assert [row["Amount"] for row in act("table.read", path="a.csv", **same.params)] == [100, 55, 200]
    rows = act("table.read", path="a.csv", **split.params)
    assert [row["Amount"] for row in act("table.summarize", rows=rows, sum=["Amount"], currencies="separate")] == [
        300,
        55,
    ]
    assert act.question("table.summarize", rows=rows, sum=["Amount"]).topic == "currencies"


@pytest.mark.parametrize("cells", [("Amount", "€55", 100, 200), ("Amount EUR", 100, "€55", 200)])
def test_a_sign_on_the_first_row_or_in_the_heading_is_for_all(act, cells):
    saved(act, *cells)
    assert sum(row[cells[0]] for row in act("table.read", path="a.csv")) == 355


def test_a_total_of_distances_in_two_units_asks(act):
    rows = [{"Distance": 12, "Unit": "km"}, {"Distance": 5, "Unit": "miles"}, {"Distance": 3, "Unit": "KM"}]
    separate, _ = act.question("table.summarize", rows=rows, sum=["Distance"]).choices
    assert [row["Distance"] for row in act("table.summarize", rows=rows, sum=["Distance"], **separate.params)] == [
        15,
        5,
    ]


def test_hours_of_several_business_units_add_up(act):
    rows = [{"Hours": 12, "Unit": "Sales"}, {"Hours": 5, "Unit": "IT"}]
    assert act("table.summarize", rows=rows, sum=["Hours"])[0]["Hours"] == 17
