"""Dockets, prices and payments as a small laundry types them."""

import pytest

from tests.support.workbooks import save_rows

DOCKETS = """Date,Docket,Customer,Item,Qty
02/03/2026,D-101,Alder Hotel,Sheet,100
02/03/2026,D-102,Birch Inn,Towel,200
09/03/2026,D-103,Cedar Spa,Robe,30
13/03/2026,D-104,Alder Hotel,Towel,150
16/03/2026,D-105,Birch Inn,Sheet,60
"""
QUANTITIES = [100, 200, 30, 150, 60]
PAYMENTS = """Date,Customer,Reference,Amount,
13/03/2026,Alder Hotel,R1,100.00,
18/03/2026,Birch Inn,R2,80.00,
20/03/2026,Cedar Spa,R3,50.00,
25/03/2026,Alder Hotel,R4,25.00,
"""


def column(rows, name):
    return [row[name] for row in rows]


@pytest.fixture
def answered(act):
    """The question about a file, and the rows that the remembered answer gives."""

    def answered(text, key, kind="csv"):
        if kind == "csv":
            (act.folder / "a.csv").write_text(text, "utf-8")
        else:
            lines = [line.split(",") for line in text.splitlines()]
            cells = [[float(c) if c.replace(".", "").isdigit() else c or None for c in line] for line in lines]
            save_rows(act.folder / "a.xlsx", cells)
        question = act.question("table.read", path=f"a.{kind}")
        [params] = [choice.params for choice in question.choices if choice.key == key]
        return question.message, act("table.read", path=f"a.{kind}", **params)

    return answered


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("Item,Price\nSheet,1.20\nTowel,0.55\nNapkin,0.25\n\nRobe,2.00\n", 2),
        ("Customer,Owed\nAlder,120\nBirch,55\nCedar,25\n\nDamson Lodge,200.00\n", 200),
        ("Customer,Owed\nAlder,120.13\nBirch,55.20\nCedar,25.04\nElm,11.11\n\nDamson Lodge,211.48\n", 211.48),
        ("Customer,Town,Owed\nAlder,York,120\nBirch,Hull,55\nCedar,Ely,25\n\nDamson Lodge,,200\n", 200),
        ("Date,Customer,Paid\n13/03/2026,Alder,120\n14/03/2026,Birch,55\n15/03/2026,Elm,25\n\n,Damson,200\n", 200),
    ],
)
def test_a_last_record_that_equals_the_sum_is_not_dropped(answered, text, last):
    assert list(answered(text, "data")[1][-1].values())[-1] == last


def test_a_budget_under_a_list_of_two_columns_is_asked_about(answered):
    rows = answered("Item,Cost\nSoap,120\nStarch,55\nBags,31\n\nBudget,800\n", "leave")[1]
    assert column(rows, "Cost") == [120, 55, 31]


@pytest.mark.parametrize("label", ["{}", "{} total", "Subtotal", ""])
@pytest.mark.parametrize("amounts", [[[100, 25], [80, 40], [50, 10]], [[100, 25], [80], [50]], [[100, 25], [80, 40]]])
def test_subtotals_by_customer_that_all_add_up_are_left_out(read, label, amounts):
    text = "Date,Customer,Reference,Amount\n"
    for name, own in zip(["Alder Hotel", "Birch Inn", "Cedar Spa"], amounts, strict=False):
        text += "".join(f"{13 + at}/03/2026,{name},R{amount},{amount}.00\n" for at, amount in enumerate(own))
        text += f",{label.format(name)},,{sum(own)}.00\n"
    assert column(read(text), "Amount") == [amount for own in amounts for amount in own]


@pytest.mark.parametrize("title", ["Returns", "Credit notes", "Goods returned"])
@pytest.mark.parametrize("heading", ["Qty", "Pieces"])
def test_returned_quantities_are_asked_about(answered, title, heading):
    text = f"{DOCKETS}\n{title}\n28/03/2026,D-108,Birch Inn,Towel,20\n".replace("Qty", heading)
    assert column(answered(text, "credits")[1], heading) == [*QUANTITIES, -20]


@pytest.mark.parametrize("price", ["Price", "Unit cost"])
def test_one_answer_turns_the_amount_and_the_quantity_but_not_the_price(read, answered, price):
    text = f"No,Qty,{price},Amount\nD-1,10,2,20\nD-2,7,3,21\nD-3,9,5,45\n\nReturns\nD-4,4,2,8\n"
    for rows in (answered(text, "credits")[1], read(text, answers={"signs in Amount": "credits"})):
        assert [rows[-1][name] for name in ("Qty", price, "Amount")] == [-4, 2, -8]


@pytest.mark.parametrize("gap", ["", "\n"])
def test_returns_under_a_list_without_dates_are_asked_about(answered, gap):
    rows = answered(f"Item,Qty\nSheet,10\nTowel,7\nRobe,9\n{gap}Returns\nTowel,4\n", "credits")[1]
    assert column(rows, "Qty") == [10, 7, 9, -4]


def test_a_credit_note_is_known_by_its_number(read, answered):
    text = "No,Customer,Amount\nINV-101,Alder,120\nCN-88,Alder,15\nINV-102,Birch,70\n"
    assert column(answered(text, "credits")[1], "Amount") == [120, -15, 70]
    assert column(read(text.replace(",15", ",-15")), "Amount") == [120, -15, 70]
    assert column(read(text.replace("INV", "CN")), "Amount") == [120, 15, 70]


@pytest.mark.parametrize(("usual", "answer"), [("Sale", "credits"), ("Invoice", "debits")])
def test_a_bare_answer_does_not_turn_all_but_the_refunds(act, usual, answer):
    (act.folder / "a.csv").write_text(f"Type,Amount\n{usual},120\nRefund,15\n{usual},70\n")
    assert act.question("table.read", path="a.csv", answers={"signs in Amount": answer}).topic == f"sign of “{usual}”"


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(("heading", "typed"), [("", "R2,,80.00"), ("Notes", "R2,,80.00"), ("", "80.00,,")])
def test_a_figure_beside_its_column_is_asked_about(answered, kind, heading, typed):
    text = PAYMENTS.replace("R2,80.00,", typed).replace("Amount,", f"Amount,{heading}")
    message, rows = answered(text, "move", kind)
    assert "nothing under “Amount”" in message
    assert column(rows, "Amount") == [100, 80, 50, 25]


def test_a_figure_under_its_own_heading_stays(read):
    text = PAYMENTS.replace("R2,80.00,", "R2,,80.00").replace("Amount,", "Cash,Card")
    assert column(read(text), "Card") == [None, 80, None, None]


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("150,,", "150,CANCELLED,"), ("150,,", "150,,void"), ("150,,", "150,customer cancelled this,"),
        ("D-104", "D-104 VOID"), ("D-104", "VOID"), ("Hotel,Towel", "Hotel (cancelled),Towel"),
    ],
)  # fmt: skip
def test_a_row_that_is_marked_as_cancelled_is_asked_about(answered, kind, old, new):
    message, rows = answered(DOCKETS.replace("\n", ",,\n").replace(old, new), "leave", kind)
    assert " 5. Do such rows count?" in message
    assert column(rows, "Qty") == [100, 200, 30, 60]


def test_a_ditto_mark_under_a_cancelled_row_takes_its_name(answered):
    text = 'No,Customer,Qty,\nD-1,Alder,5,\nD-2,Birch,7,VOID\nD-3,",,",9,\n'
    assert answered(text, "leave")[1][-1] == {"No": "D-3", "Customer": "Birch", "Qty": 9}


def test_a_unit_in_the_title_is_not_that_of_years_quantities_or_shares(answered):
    text = "Figures in thousands\n\nYear,Qty,Growth,Sales\n2024,3,5%,120\n2025,4,7%,155\n"
    assert answered(text, "convert")[1][0] == {"Year": 2024, "Qty": 3, "Growth": 0.05, "Sales": 120_000}


def test_a_status_or_a_description_cancels_no_row(read):
    assert len(read("Order,Status,Amount\nA1,Paid,5\nA2,Cancelled,7\nA3,Open,9\n")) == 3
    assert len(read("Item,Amount\nVoid fill,5\nFee for cancelled order,7\nDuplicate keys,9\nAvoid,4\n")) == 4


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ("Item,Price\n,(pence)", [1.2, 0.55]), ("Item,Price\n,pence", [1.2, 0.55]),
        ("Item,Sales\n,(000s)", [120_000, 55_000]), ("Item,Sales\n,£000", [120_000, 55_000]),
        ("Item,Sales\n,£m", [120_000_000, 55_000_000]), ("Prices in pence\n\nItem,Price", [1.2, 0.55]),
        ("Sales (£'000)\n\nItem,March", [120_000, 55_000]),
    ],
)  # fmt: skip
def test_figures_in_pence_or_thousands_are_asked_about(answered, top, expected):
    text = f"{top}\nSheet,120\nTowel,55\n"
    assert [list(row.values())[1] for row in answered(text, "convert")[1]] == expected
    assert [list(row.values())[1] for row in answered(text, "keep")[1]] == [120, 55]


def test_other_units_and_those_in_a_heading_raise_no_question(read):
    assert read("Item,Length,Price (pence)\n,(m),\nSheet,2,120\nTowel,1,55\n")[0]["Price (pence)"] == 120


def test_files_in_different_units_are_asked_about(act):
    (act.folder / "a.csv").write_text("Item,Weight\n,(kg)\nSheet,12\nTowel,5\n")
    (act.folder / "b.csv").write_text("Item,Weight\n,(lb)\nRobe,30\nMat,7\n")
    assert "kg in a.csv and lb in b.csv" in act.question("table.readFolder", folder=".").message
    rows = act("table.readFolder", folder=".", answers={"units in Weight": "split"})
    assert column(rows, "Weight unit") == ["kg", "kg", "lb", "lb"]


@pytest.mark.parametrize("mark", ['",,"', '"-,,-"', '", ,"', "´´", '""""'])
@pytest.mark.parametrize("line", ["02/03/2026,D-101,{0},Towel,20", "{0},{0},{0},Towel,20", "{0},{0},{0},{0},20"])
@pytest.mark.parametrize("place", [1, 5])
def test_ditto_marks_stand_for_the_cells_above(read, mark, line, place):
    lines = DOCKETS.splitlines()
    lines.insert(place + 1, line.format(mark))
    rows = read("\n".join(lines) + "\n")
    assert (rows[place]["Customer"], rows[place]["Qty"]) == (rows[place - 1]["Customer"], 20)
