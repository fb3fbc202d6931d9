"""Charges, wrapped lines, sections, breakdowns and directions, as accounting programs and banks export them."""

import random
from datetime import date

import pytest

from tests.actions.conftest import Asked

# Subtotal, charge, discount, tax, total. The reader knows few words, or none, of the last three languages.
FEET = [
    ("Subtotal", "Packing", "Discount", "VAT 20%", "Total"),
    ("Zwischensumme", "Versand inkl. MwSt", "Treuebonus", "zzgl. 20% MwSt", "Rechnungsbetrag"),
    ("Total HT", "Frais de port", "Remise", "TVA 20 %", "Total TTC"),
    ("Imponibile", "Spese incasso", "Abbuono", "IVA 20%", "Da pagare"),
    ("Základ", "Doprava", "Sleva", "DPH 20 %", "K úhradě"),
    ("Matrah", "Nakliye", "İskonto", "KDV %20", "Ödenecek"),
]


def lines(text):
    return text.replace("|", "\n") + "\n"


def by_answer(act, text, only=None):
    """For each choice, the rows without their headings."""
    (act.folder / "a.csv").write_text(lines(text), "utf-8")
    choices = [c for c in act.question("table.read", path="a.csv").choices if not only or c.key in only]
    return {c.key: [tuple(row.values()) for row in act("table.read", path="a.csv", **c.params)] for c in choices}


def bill(chance):
    """Its text, the amounts of its lines in cents, and its charges."""
    subtotal, charge, discount, tax, total = chance.choice(FEET)
    keyed, place = chance.random() < 0.5, chance.choice([0, 2])
    items = [(chance.randint(1, 9), chance.randint(300, 9000)) for _ in range(chance.randint(1, 6))]
    rows = [
        [f"A-{at}7"] * keyed + ["abcdef"[at], qty, f"{price / 100:.2f}", qty * price]
        for at, (qty, price) in enumerate(items)
    ]
    amounts = [row[-1] for row in rows]
    extras = {charge: chance.randint(101, 900), discount: -chance.randint(20, 99)}
    extras = {label: cents for label, cents in extras.items() if chance.random() < 0.5}
    net, unsigned = sum(amounts) + sum(extras.values()), chance.random() < 0.5
    foot = [(subtotal, sum(amounts)), *((label, abs(cents) if unsigned else cents) for label, cents in extras.items())]
    for label, cents in [*foot, (tax, round(net / 5)), (total, net + round(net / 5))]:
        rows.append([""] * (keyed + place) + [label] + [""] * (2 - place) + [cents])
    text = "".join(",".join([*map(str, row[:-1]), f"{row[-1] / 100:.2f}\n"]) for row in rows)
    return "Code," * keyed + "Item,Qty,Price,Amount\n" + text, amounts, extras


def test_a_bill_gives_its_lines_and_asks_only_about_charges(act, read):
    for seed in range(300):
        text, amounts, extras = bill(random.Random(seed))
        if extras:
            with pytest.raises(Asked, match="count as rows"):
                read(text)
            rows = read(text, answers={"charges": "read"})[len(amounts) :]
            assert {row["Item"]: round(row["Amount"] * 100) for row in rows} == extras, text
            assert [row["Price"] for row in rows] == [None] * len(extras)
        rows = read(text, answers={"charges": "leave"} if extras else {})
        assert [round(row["Amount"] * 100) for row in rows] == amounts, text


@pytest.mark.parametrize(
    "foot",
    [
        "Subtotal,100|Packing,5|VAT 20%,21|Total,126",
        "Subtotal,100|Shipping,5|Total,105|Paid,50|Amount due,55",
        "Subtotal,100|Bottle deposit,5|VAT 20%,21|Total,126",
        "Subtotal,100|Handling (no VAT),5|VAT 20%,20|Total,125",
        "Subtotal,100|Tax advice,5|Total,105",
    ],
)
def test_a_charge_in_a_bill_of_two_columns(act, foot):
    rows = by_answer(act, f"Item,Amount|a,60|b,40|{foot}")
    assert {key: sum(amount for _, amount in each) for key, each in rows.items()} == {"read": 105, "leave": 100}


@pytest.mark.parametrize(
    ("text", "texts"),
    [
        ("Date,Libellé,Amount|2026-03-01,CB SHOP,10|,PARIS 15,|,CARTE 4711,|2026-03-02,EDF,7",
         ["CB SHOP PARIS 15 CARTE 4711", "EDF"]),
        ("Id,What,Amount|A1,Steel bolt,10|,zinc plated,|A2,Nut,7|A3,Pin,1|,long",
         ["Steel bolt zinc plated", "Nut", "Pin long"]),
        ("Qty,What,Amount|2,Consulting for the new,200|,warehouse,|1,Travel,50",
         ["Consulting for the new warehouse", "Travel"]),
    ],
)  # fmt: skip
def test_the_rest_of_a_description_joins_its_row(read, text, texts):
    assert [list(row.values())[1] for row in read(lines(text))] == texts


@pytest.mark.parametrize("foot", ["Discount,,,20|Total,,,80", "Voucher,,,20|Amount due,,,80"])
def test_a_discount_without_a_sign_or_a_subtotal_is_not_added(act, foot):
    rows = by_answer(act, f"Item,Qty,Price,Amount|a,2,30,60|b,1,40,40|{foot}")
    assert {key: sum(row[3] for row in each) for key, each in rows.items()} == {"read": 80, "leave": 100}


def test_a_lone_capitalised_line_under_a_description_may_be_a_title(act):
    rows = by_answer(act, "Code,Description,Amount|A1,Bolt,50|A2,Nut,5|,Electrical,|B1,Wire,3|,Plumbing,|C1,Pipe,9")
    assert [row[1::2] for row in rows["titles"][1:]] == [("Nut", None), ("Wire", "Electrical"), ("Pipe", "Plumbing")]


def test_a_line_that_may_be_several_things_is_asked_about(act):
    assert by_answer(act, "Id,Name,Amount|A1,Ann,10|,Bob,|A2,Cy,7|,Di,|A3,Ed,1") == {
        "join": [("A1", "Ann Bob", 10), ("A2", "Cy Di", 7), ("A3", "Ed", 1)],
        "titles": [("A1", "Ann", 10, None), ("A2", "Cy", 7, "Bob"), ("A3", "Ed", 1, "Di")],
        "rows": [("A1", "Ann", 10), (None, "Bob", None), ("A2", "Cy", 7), (None, "Di", None), ("A3", "Ed", 1)],
    }


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Code,Text,Amount|,Delivery note 4711 of 3 March,|A1,a,10|,in a box,"
         "|A2,b,5|,Delivery note 4712 of 9 April,|A3,c,7",
         ["Delivery note 4711 of 3 March", "Delivery note 4712 of 9 April"]),
        ("Code,Text,Amount|Lieferschein 47 vom 03.03.2026,,|A1,a,10|A2,b,5|Lieferschein 48 vom 09.03.2026,,|A3,c,7",
         ["Lieferschein 47 vom 03.03.2026", "Lieferschein 48 vom 09.03.2026"]),
        ("Text,Qty,Amount|Order 1,,|a,1,10|b,1,5|Order 2,,|c,1,7", ["Order 1", "Order 2"]),
        ("Text,Qty,Amount|1. Earth,,|a,1,10|b,1,5|2. Concrete,,|c,1,7", ["1. Earth", "2. Concrete"]),
        ("Pos,Text,Amount|1,Earth,15|1.1,a,10|1.2,b,5|2,Concrete,7|2.1,c,7", ["Earth", "Concrete"]),
        ("Pos,Text,Amount|1,Earth,|1.1,a,10|1.2,b,5|2,Concrete,|2.1,c,7", ["1 Earth", "2 Concrete"]),
        ("Date,Ref,Amount|Customer: 1001,Acme,|2026-03-01,I1,10|2026-03-02,I2,5|Customer: 1002,Bolt,|2026-03-03,I3,7",
         ["Customer: 1001 Acme", "Customer: 1002 Bolt"]),
        ("Item,Qty,Amount|14/03/2026,,|Tea,1,10|Bun,2,5|15/03/2026,,|Tea,1,7", [date(2026, 3, 14), date(2026, 3, 15)]),
    ],
)  # fmt: skip
def test_a_title_with_a_number_names_its_rows(read, text, names):
    assert [(row["Group"], row["Amount"]) for row in read(lines(text))] == [
        (names[0], 10),
        (names[0], 5),
        (names[1], 7),
    ]


def test_a_position_after_a_numbered_section_is_not_in_it(read):
    rows = read(lines("Pos,Text,Amount|1,Earth,15|1.1,a,10|1.2,b,5|2,Concrete,9|2.1,c,7|2.2,d,2|3,Fee,4|,Total,28"))
    assert [(row["Group"], row["Amount"]) for row in rows[2:]] == [("Concrete", 7), ("Concrete", 2), (None, 4)]


def test_a_title_fills_the_column_that_its_rows_leave_empty(read):
    rows = read(
        lines("Konto,Datum,Text,Betrag|4000,,Erlöse,|,2026-03-01,a,10|,2026-03-02,b,20|4100,,Miete,|,2026-03-03,c,5")
    )
    assert [(row["Konto"], row["Group"]) for row in rows] == [(4000, "Erlöse"), (4000, "Erlöse"), (4100, "Miete")]


@pytest.mark.parametrize(
    "text",
    [
        "Customer,Item,Amount|Acme,x,10|,y,20|Acme total,,30|Bolt,x,5|Bolt total,,5",
        "Customer,Item,Amount|Acme,x,10|,y,20|,Acme total,30|Bolt,x,5|,Bolt total,5",
        "Customer,Amount|Acme,10|,20|Acme total,30|Bolt,5|Bolt total,5",
    ],
)
def test_a_name_on_the_first_row_of_a_group_with_a_total_is_that_of_all_its_rows(read, text):
    assert [(row["Customer"], row["Amount"]) for row in read(lines(text))] == [("Acme", 10), ("Acme", 20), ("Bolt", 5)]


def test_a_statement_may_give_each_day_once(read):
    rows = read(lines("Date,Text,Amount|2026-03-02,a,10|,b,20|2026-03-05,c,5|,d,1"))
    assert [row["Date"].day for row in rows] == [2, 2, 5, 5]


def test_an_empty_day_of_payment_is_not_filled_unasked(act):
    rows = by_answer(act, "Paid on,Invoice,Amount|2026-03-01,I1,50|,I2,20|2026-03-05,I3,30|,I4,41")
    assert rows["keep"][1] == (None, "I2", 20)


def test_other_empty_first_cells_are_asked_about(act):
    rows = by_answer(act, "Order,Customer,Item,Qty|A1,Acme,a,10|,,b,15|A2,Bolt,a,5|,,c,6")
    assert rows["fill"] == [
        ("A1", "Acme", "a", 10),
        ("A1", "Acme", "b", 15),
        ("A2", "Bolt", "a", 5),
        ("A2", "Bolt", "c", 6),
    ]
    assert rows["keep"][1] == (None, None, "b", 15)


def test_an_amount_and_its_parts_are_not_both_counted_unasked(act):
    text = "Id,Payee,Kind,Amount|T1,Shop,Split,-100|,,Food,-60|,,Home,-40|T2,Rent,Home,-500|Total,,,-600"
    rows = by_answer(act, text, only=("whole", "parts"))
    assert rows["whole"] == [("T1", "Shop", "Split", -100), ("T2", "Rent", "Home", -500)]
    assert rows["parts"] == [("T1", "Shop", "Food", -60), ("T1", "Shop", "Home", -40), ("T2", "Rent", "Home", -500)]


def test_of_which(act):
    rows = by_answer(act, "Item,Amount|Sales,1000|- of which export,300|Interest,50")
    assert {key: sum(amount for _, amount in each) for key, each in rows.items()} == {"whole": 1050, "all": 1350}


@pytest.mark.parametrize(
    "text",
    [
        "Ref,Rodzaj,Kwota,Saldo|A1,Wpływ,100,1100|A2,Wydatek,30,1070|A3,Wydatek,20,1050|A4,Wpływ,5,1055",
        "Ref,Yön,Tutar,Bakiye|A4,G,5,1055|A3,Ç,20,1050|A2,Ç,30,1070|A1,G,100,1100",
        "Ref,Code,Qty,Stock|A1,101,100,1100|A2,261,30,1070|A3,601,20,1050|A4,101,5,1055",
        "Ref,Text,Amount,Balance|,Opening balance,,1000|A1,a,100,1100|A2,b,30,1070|A3,c,20,1050|A4,d,5,1055",
        "Ref,Yön,Tutar|A1,G,100|A2,Ç,30|A3,Ç,20|A4,G,5|Toplam,,55",
        "Ref,Way,Amount|Opening balance,,900|A1,K,100|A2,M,30|A3,M,20|A4,K,5|Closing balance,,955",
        "Ref,Typ,Kwota|A1,Wpływ,100|A2,Wydatek,30|A3,Wydatek,20|A4,Wpływ,5",
        "Ref,Way,Amount|A1,Incoming,100|A2,Outgoing,30|A3,Outgoing,20|A4,Incoming,5",
        "Ref,Sign,Amount|A1,+,100|A2,-,30|A3,-,20|A4,+,5",
    ],
)
def test_a_word_a_balance_or_a_total_shows_that_amounts_have_directions(act, text):
    sums = {key: sum(row[2] for row in rows) for key, rows in by_answer(act, text).items()}
    assert sums == {"credits": -55, "debits": 55, "none": 155}


def test_a_balance_tells_directions_even_if_the_step_does_not_list_it(act, read):
    text = lines("Way,Amount,Balance|K,100,1100|M,30,1070|M,20,1050|K,5,1055")
    rows = read(text, columns=["Amount"], answers={"signs in Amount": "debits"})
    assert [row["Amount"] for row in rows] == [100, -30, -20, 5]


def test_a_kept_answer_holds_for_a_file_whose_amounts_all_go_one_way(act, read):
    kept = {"signs in Amount": "debits"}
    debits = lines("Ref,Amount,Dr/Cr|I1,200,DR|I2,150,DR")
    assert [row["Amount"] for row in read(debits)] == [200, 150]
    assert [row["Amount"] for row in read(debits, answers=kept)] == [-200, -150]
    unmarked = lines("Way,Amount,Balance|M,30,1070|M,20,1050")
    with pytest.raises(Asked, match="Which sign"):
        read(unmarked, answers=kept)
    act.answers = {"one sign in “Amount”": "negative"}
    assert [row["Amount"] for row in read(unmarked, answers=kept)] == [-30, -20]


def test_the_first_amount_is_asked_about_where_no_balance_comes_before_it(act, read):
    text = lines("Text,Amount,Balance|a,100,1100|b,30,1070|c,20,1050|d,5,1055")
    act.answers = {"signs in “Amount”": "debits"}
    with pytest.raises(Asked, match="no balance before line 2"):
        read(text)
    act.answers["first amount"] = "down"
    assert [row["Amount"] for row in read(text)] == [-100, -30, -20, 5]
