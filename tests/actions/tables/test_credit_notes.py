"""Credit notes, late costs and claims that are sent again, in the lists of a month's end."""

import pytest

HEAD = "Date,No,Supplier,Dept,Net"
BILLS = ["2026-11-02,I-1,Alder,Sales,420", "2026-11-04,I-2,Brook,Admin,1250.5", "2026-11-09,I-3,Cole,Ops,86.4"]
NOTES = ["2026-11-28,C-8,Alder,Sales,60", "2026-11-29,C-9,Cole,Ops,10"]
SIGNED = [420, 1250.5, 86.4, -60, -10]
TOTAL = "Total,,,,1756.9"


def typed(bill, note):
    return [f"{HEAD},Type", *(f"{row},{bill}" for row in BILLS), *(f"{row},{note}" for row in NOTES)]


def save(act, rows, name="a.csv"):
    (act.folder / name).write_text("\n".join(rows) + "\n", "utf-8")


def nets(act, **params):
    return [row["Net"] for row in act("table.read", path="a.csv", **params)]


def choice(act, label, **params):
    return next(c.params for c in act.question("table.read", path="a.csv", **params).choices if label in c.label)


@pytest.mark.parametrize(
    ("rows", "word"),
    [
        (typed("", "Credit note"), "Credit note"),
        (typed("Bill", "Supplier Credit"), "Supplier Credit"),
        (typed("PI", "PC"), "PC"),
        ([HEAD, "Invoices", *BILLS, "", "Credit notes", *NOTES], "Credit notes"),
        ([HEAD, *BILLS, "", "Less credit notes", *NOTES], "Less credit notes"),
        (["Purchases", HEAD, *BILLS, "", "Refunds", HEAD, *NOTES], "Refunds"),
    ],
)
def test_credit_notes_without_signs_are_asked_about(act, rows, word):
    save(act, rows)
    assert nets(act, **choice(act, f"“{word}”")) == SIGNED


def test_a_remembered_answer_names_its_words(act):
    save(act, typed("Sale", "Refund"))
    kept = choice(act, "“Refund”")
    save(act, typed("Invoice", "Refund"))
    assert act.question("table.read", path="a.csv", **kept).topic == "sign of “Invoice”"
    assert nets(act, answers=kept["answers"] | {"sign of Invoice": "positive"}) == SIGNED
    save(act, typed("Sale", "Sale"))
    assert nets(act, **kept) == [420, 1250.5, 86.4, 60, 10]


@pytest.mark.parametrize("title", [[], ["Accruals"]])
@pytest.mark.parametrize("late", [",,Dune,Ops,45", ",,Dune,,45", ",,Cole Delivery,Ops,45"])
def test_a_cost_under_the_total_is_asked_about(act, title, late):
    save(act, [HEAD, *BILLS, TOTAL, "", *title, late])
    choices = act.question("table.read", path="a.csv").choices
    act.answers = {"rows under the total": "read", "charges": "leave"}
    assert sorted(nets(act, **each.params) for each in choices) == [SIGNED[:3], [*SIGNED[:3], 45]]


@pytest.mark.parametrize("again", [[*BILLS, NOTES[0]], [*BILLS[:2], NOTES[0]], BILLS[:1]])
def test_a_claim_sent_again_under_another_name_is_asked_about(act, again):
    save(act, [HEAD, *BILLS], "Ann.csv")
    save(act, [HEAD, *again], "Bell expenses.csv")
    assert act.question("table.readFolder", folder=".").topic == "copy “Bell expenses.csv”"


def test_one_file_of_a_folder_may_have_its_currencies_split(act):
    save(act, ["Item,Amount", "a,£10", "b,€20"])
    save(act, ["Item,Amount", "c,5"], "b.csv")
    rows = act("table.readFolder", folder=".", answers={"currencies in Amount": "split"})
    assert [(row["Amount"], row["Amount currency"]) for row in rows] == [(10, "£"), (20, "€"), (5, None)]
