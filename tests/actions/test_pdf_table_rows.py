"""No row of a PDF's table is lost, joined to another or taken for headings."""

import random

import pytest

from tests.actions.conftest import Asked
from tests.actions.test_pdf_tables import (
    NAMES,
    STATEMENT,
    as_read,
    boxed,
    content_of,
    drawn,
    known_table,
    tables_in,
    typed,
)
from tests.support.pdf_tables import STYLES, Look, random_look, table_pdf
from tests.support.pdfs import pdf_of, text_at


def table_with_gaps(chance):
    rows, look = known_table(chance), random_look(chance)
    blanked = ([cell * (chance.random() >= 0.12) for cell in row] for row in rows[1:])
    return [rows[0], *filter(any, blanked)], look


def staff_list(chance):
    departments, roles = ["Sales", "IT", "Human\nResources"], ["Clerk", "", "Specialist for\npayroll"]
    rows = [
        [chance.choice(NAMES), chance.choice(departments), chance.choice(roles), f"user{at}@example.org"]
        for at in range(chance.randint(4, 25))
    ]
    return [["Name", "Department", "Role", "Email"], *rows], random_look(chance)


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(("make", "count"), [(table_with_gaps, 400), (staff_list, 100)])
def test_rows_with_few_cells_or_no_figures_are_read_right_or_seldom_stop(act, make, count, named):
    seeds, stopped = range(count // 4 if named else count), []
    for seed in seeds:
        rows, look = make(random.Random(seed))
        content = table_pdf(rows, look, above=["Statement 7", "For March"], below=["Thank you for your business."])
        expected = as_read(rows)
        try:
            assert tables_in(act, content, headings=list(expected[0]) if named else None) == [expected], (seed, look)
        except Asked:
            stopped.append(seed)
    assert len(stopped) <= len(seeds) * 0.06


def test_rows_without_amounts_under_a_first_row_without_a_date_are_read(act):
    rows = [["", "Birch & Sons", "12.50"], ["02.03.2026", "Rent", ""], ["22.03.2026", "Ann Lee", ""]]
    assert drawn(act, typed(STATEMENT[0][:3], *rows), keepAllRows=True) == [rows]


def question_about(act, *pages, **params):
    (act.folder / "a.pdf").write_bytes(content_of(pdf_of(*pages)))
    return act.question("pdf.extractTables", path="a.pdf", **params)


@pytest.mark.parametrize("repeats_headings", [False, True])
def test_a_header_in_two_columns_does_not_end_a_table(act, repeats_headings):
    head, *rows = [["Name", "Town", "Role"], *([name, "Leeds", "Clerk"] for name in NAMES[:6])]
    header = typed(["Birch Ltd", "Staff list"], places=(30, 480), top=0)
    pages = [header + boxed(*[head] * (repeats_headings or not at), *rows[at : at + 2]) for at in (0, 2, 4)]
    assert drawn(act, *pages) == [rows]


@pytest.mark.parametrize("params", [{}, {"headings": ["Name", "Town", "Role"]}])
def test_a_row_of_words_outside_the_table_is_asked_about(act, params):
    page = boxed(["Name", "Town", "Role"], ["Ann", "Leeds", "Clerk"], ["Tom", "York", "Cook"])
    page += text_at(50, 200, "These people have joined us since the list was last brought up to date")
    question = question_about(act, page + typed(["Eve", "Hull", "Clerk"], places=(55, 155, 255), top=300), **params)
    assert question.rows == [{"Page": 1, "Left out": "Eve Hull Clerk"}]


def test_words_after_a_page_that_is_not_full_are_asked_about(act):
    pages = typed(STATEMENT[0], *STATEMENT[2:4]), typed(["", "Deposit"], STATEMENT[4])
    join, apart = question_about(act, *pages).choices
    assert drawn(act, *pages, **join.params)[0][1][1] == "Rent\nDeposit"
    assert drawn(act, *pages, **apart.params)[0][2] == ["", "Deposit", "", ""]


@pytest.mark.parametrize("way", ["merged", "bold"])
def test_the_names_of_groups_become_a_column(act, way):
    groups = {"Paper": [["Card", "each", "4.50"], ["Pad", "box", "6.20"]], "Desks": [["Oak", "each", "210.00"]] * 2}
    page, top = boxed(["Item", "Unit", "Price"]), 70
    for name, rows in groups.items():
        if way == "merged":
            page += f"50 {795 - top} 300 20 re S\n" + text_at(170, top, name)
        else:
            page += boxed([name, "", ""], top=top).replace("/F ", "/B ")
        page += boxed(*rows, top=top + 20)
        top += 60
    assert drawn(act, page) == [[[*row, name] for name, rows in groups.items() for row in rows]]


def narrow(*rows):
    """Cells with room for 50 points of text."""
    page = ""
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            page += f"{50 + 60 * x} {780 - 32 * (y + 1)} 60 32 re S\n"
            page += typed(*zip(cell.split("\n")), places=[55 + 60 * x], top=32 + 32 * y, leading=12)
    return page


def test_what_a_narrow_column_has_broken_is_joined(act):
    head = ["Day of\nsale", "Item", "Gesamtprei\ns"]
    rows = [["13/03/202\n6", "Paper\nclips", "1,234,567.\n50"], ["14/03/202\n6", "Pins", "2.00"]]
    assert tables_in(act, content_of(pdf_of(narrow(head, *rows)))) == [
        [
            {"Day of sale": "13/03/2026", "Item": "Paper\nclips", "Gesamtpreis": "1,234,567.50"},
            {"Day of sale": "14/03/2026", "Item": "Pins", "Gesamtpreis": "2.00"},
        ]
    ]


def test_pieces_that_may_be_one_word_or_two_are_asked_about(act):
    page = narrow(["Item", "Unit", "Price"], ["Whiteboar\nds", "box", "1.50"], ["Pins", "box", "2.00"])
    join, apart = question_about(act, page).choices
    assert [drawn(act, page, **each.params)[0][0][0] for each in (join, apart)] == ["Whiteboards", "Whiteboar\nds"]


@pytest.mark.parametrize("style", STYLES)
def test_the_longest_word_of_a_column_is_not_joined_to_the_next(act, style):
    rows = [["Item", "State", "Price"], ["Bolt", "Delivered\ntoday", "1.50"], ["Nut", "Open", "2.75"]]
    assert tables_in(act, table_pdf(rows, Look(style, gap=8))) == [as_read(rows)]


def test_the_question_about_several_tables_tells_their_pages_and_rows(act):
    head = ["Id", "Amount"]
    pages = boxed(head, ["7", "1.50"]), boxed(head, ["8", "2.50"]), boxed(["From", "To"], ["a", "b"])
    (act.folder / "a.pdf").write_bytes(content_of(pdf_of(*pages)))
    message = act.question("table.read", path="a.pdf").message
    assert "Table 1 on pages 1 to 2 with 2 rows; Table 2 on page 3 with 1 row." in message


LINES = [["Text", "Qty", "Amount"], ["Desk", "2", "449.00"], ["Chair", "5", "189.90"]]


def beside_lines(act, box):
    (act.folder / "a.pdf").write_bytes(content_of(pdf_of(boxed(*box) + boxed(*LINES, top=220))))
    return "a.pdf"


@pytest.mark.parametrize(
    "box",
    [
        [["Opening balance", "10.00"], ["Payments in", "7.50"], ["Payments out", "2.00"], ["Closing balance", "15.50"]],
        [["Opening balance", "Paid in", "Closing balance"], ["10.00", "7.50", "17.50"]],
        [["Order no", "Order date", "Terms", "Due date"], ["PO-5521", "02.10.2026", "30 days", "14.12.2026"]],
        [["Kundennummer", "Datum", "Lieferschein"], ["00412", "14.10.2026", "L-77"]],
    ],
)
def test_a_box_of_balances_or_details_is_passed_over_for_the_lines(act, box):
    assert [row["Amount"] for row in act("table.read", path=beside_lines(act, box))] == [449, 189.9]


@pytest.mark.parametrize(
    "other",
    [
        [["Date", "Paid in", "Balance"], ["14.10.2026", "7.50", "17.50"]],
        [["Order no", "Customer", "Quantity"], ["PO-5521", "Ann Lee", "4"]],
        [["Region", "Sales"], ["North", "7.50"], ["South", "2.00"]],
    ],
)
def test_a_small_table_of_records_is_not_passed_over(act, other):
    assert "several tables" in act.question("table.read", path=beside_lines(act, other)).message


@pytest.mark.parametrize("down", [0, 10, 20])
@pytest.mark.parametrize("parts", [("1", "449.00"), ("Ann", "Lee")])
def test_rules_decide_the_columns_under_a_merged_heading(act, down, parts):
    def cell(column, row, text, wide=1, high=1, indent=5, down=0):
        x, y = 50 + 100 * column, 50 + 20 * row
        return f"{x} {815 - y - 20 * high} {100 * wide} {20 * high} re S\n{text_at(x + indent, y + down, text)}"

    page = cell(0, 0, "Category", high=2, down=down) + cell(1, 0, "Code", high=2, down=down)
    page += cell(2, 0, "Sales", wide=2) + cell(2, 1, "One") + cell(3, 1, "Two") + cell(0, 2, "Desks", high=3, down=20)
    for row in (2, 3, 4):
        page += cell(1, row, f"0074{row}") + cell(2, row, parts[0], indent=60) + cell(3, row, parts[1], indent=60)
    rows = [["Category", "Code", "Sales One", "Sales Two"], *(["Desks", f"0074{row}", *parts] for row in (2, 3, 4))]
    assert tables_in(act, content_of(pdf_of(page))) == [as_read(rows)]


PEOPLE = [["Name", "City", "Team"], ["Ann Lee", "Oslo", "x"], ["Bob Ray", "Rome", "y"], ["Cy Twombly", "Bonn", "z"]]
PARTS = [["Item", "Colour", "Amount"], ["Bolt", "red", "10.00"], ["Nut", "blue", "5.50"], ["Washer", "green", "7.25"]]


@pytest.mark.parametrize("rows", [PEOPLE, PARTS], ids=["words", "figures"])
@pytest.mark.parametrize(
    ("note", "indent"), [("Paid", 0), ("* estimated", 4), ("Thank you", 4), ("Payable within fourteen days", 4)]
)
def test_a_note_close_under_a_table_without_rules_is_no_part_of_it(act, rows, note, indent):
    for distance in (6, 9, 12, 16):
        content = table_pdf(rows, Look("bare"), below=[note], below_at=(indent, distance))
        act.answers = {"text outside the table": "ignore"}
        assert tables_in(act, content) == [as_read(rows)], distance


def test_a_last_line_that_may_be_a_note_or_a_row_is_asked_about(act):
    content = table_pdf([*PEOPLE, ["Di Ross"]], Look("bare"))
    with pytest.raises(Asked, match="ends with “Di Ross”"):
        tables_in(act, content)
    assert [len(tables_in(act, content, answers={"last line": key})[0]) for key in ("note", "row")] == [3, 4]
