import pytest
import xlsxwriter

from tipeline.sdk import DataError

QUARTERS = ["Region", "Q1 Plan", "Q1 Actual", "Q2 Plan", "Q2 Actual"]


@pytest.mark.parametrize(
    ("headings", "names"),
    [
        ("Region,Q1,,Q2,|,Plan,Actual,Plan,Actual", QUARTERS),
        (",Q1,,Q2,|Region,Plan,Actual,Plan,Actual", QUARTERS),
        ("Region,Q1,Q1,Q2,Q2|Region,Plan,Actual,Plan,Actual", QUARTERS),
        ("Budget,,,,||Region,Q1,,Q2,|,Plan,Actual,Plan,Actual", QUARTERS),
        ("Budget,,,,|,Q1,,Q2,|Region,Plan,Actual,Plan,Actual", QUARTERS),
        (",2025,,2026,|Region,Net,Tax,Net,Tax", ["Region", "2025 Net", "2025 Tax", "2026 Net", "2026 Tax"]),
        ("Region,Net,,Tax,|,2025,2026,2025,2026", ["Region", "Net 2025", "Net 2026", "Tax 2025", "Tax 2026"]),
        (",Jan 2026,,Feb 2026,|Region,A,B,A,B", ["Region", "Jan 2026 A", "Jan 2026 B", "Feb 2026 A", "Feb 2026 B"]),
        (",31.01.2026,,28.02.2026,|R,A,B,A,B", ["R", "31.01.2026 A", "31.01.2026 B", "28.02.2026 A", "28.02.2026 B"]),
        ("Region,Q1,,,Year|,Jan,Feb,Mar,", ["Region", "Q1 Jan", "Q1 Feb", "Q1 Mar", "Year"]),
        ("Region,Unit,Net,Tax,Gross|,price,amount,rate,amount",
         ["Region", "Unit price", "Net amount", "Tax rate", "Gross amount"]),
        ("Sales,Sales,Net,Tax,Gross|Region,Qty,Pay,Rate,Sum",
         ["Sales Region", "Sales Qty", "Net Pay", "Tax Rate", "Gross Sum"]),
        ("Our,Old,New,Net,Tax|Region,Qty,Cost,Amount,Rate",
         ["Our Region", "Old Qty", "New Cost", "Net Amount", "Tax Rate"]),
        ("Sales by region,,,,|Region,A,B,A,B", ["Region", "A", "B", "A 2", "B 2"]),
        (",,Sales,,|Region,A,B,C,D", ["Region", "A", "B", "C", "D"]),
        ("Region,A,B,C,D|,EUR,EUR,kg,%", ["Region", "A", "B", "C", "D"]),
        ("Size,36,38,40,42", ["Size", "36", "38", "40", "42"]),
    ],
)  # fmt: skip
def test_headings_in_several_rows_are_joined(read, headings, names):
    rows = read(headings.replace("|", "\n") + "\nNorth,1,2,3,4\nSouth,50,60,70,80\n", answers={"figures in %": "keep"})
    assert rows == [dict(zip(names, row, strict=True)) for row in (["North", 1, 2, 3, 4], ["South", 50, 60, 70, 80])]


def test_a_first_row_without_values_is_no_heading(read):
    assert len(read("Name,Net,,Tax\nAnn,n/a,n/a,n/a\nBob,1,2,3\nCy,4,5,6\n")) == 3
    assert len(read("Name,Net,Tax\nAnn,open,open\nBob,1,2\nCy,4,5\n")) == 3


def test_a_note_beside_the_headings_is_no_column(read):
    assert read("Name,Km,,Rate,0.45\nAnn,12,,,\nBob,7,,,\n")[0] == {"Name": "Ann", "Km": 12}


def test_a_cover_of_two_columns_is_not_taken_for_the_table(act):
    with xlsxwriter.Workbook(act.folder / "a.xlsx") as book:
        for title, rows in (("Cover", [["Firm", "Alder"], ["Period", "March"]]), ("Data", [[*"abc"], [1, 2, 3]])):
            sheet = book.add_worksheet(title)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    assert [choice.key for choice in act.question("table.read", path="a.xlsx").choices] == ["Cover", "Data"]


def test_merged_headings_span_just_their_columns_and_merged_cells_count_for_each_row(act):
    with xlsxwriter.Workbook(act.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:D1", "Teams")
        sheet.merge_range("A2:A3", "Team")
        sheet.merge_range("B2:C2", "Name")
        sheet.write_row("B3", ["First", "Last", "Room"])
        sheet.merge_range("A4:A5", "Red")
        sheet.write_row("B4", ["Ann", "Lee", "x"])
        sheet.write_row("B5", ["Bob", "Ray", "y"])
    second = {"Team": "Red", "Name First": "Bob", "Name Last": "Ray", "Room": "y"}
    assert act("table.read", path="a.xlsx")[1] == second
    assert act("table.read", path="a.xlsx", fillMerged=False)[1] == second | {"Team": None}


def test_an_amount_that_is_merged_over_rows_is_asked_about(act):
    with xlsxwriter.Workbook(act.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["Item", "a", "b"])
        sheet.write("B1", "Shipping")
        sheet.merge_range("B2:B3", 5)
    choices = act.question("table.read", path="a.xlsx").choices
    assert [act("table.read", path="a.xlsx", **c.params)[1]["Shipping"] for c in choices] == [None, 5]


def test_a_first_row_like_all_others_is_asked_about(act, read):
    (act.folder / "table.csv").write_text(text := "Ann,12\nBob,13\n")
    data, headings = act.question("table.read", path="table.csv").choices
    assert read(text, **data.params) == [{"Column A": "Ann", "Column B": 12}, {"Column A": "Bob", "Column B": 13}]
    assert read(text, **headings.params) == [{"Ann": "Bob", "12": 13}]


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        (
            "Id,Amount,Paid\n1,1500,yes\n2,1200,yes\n3,18",
            "Line 4 of table.csv, “3,18”, has 2 of 3 fields. The file may",
        ),
        ("Id,Name,Amount\n1,Ann,5\n2,7\n3,Cy,9\n", "Line 3 of table.csv, “2,7”, has 2 of 3 fields. Its values may"),
        ("Id,Net,Tax\n1,50,5\n2,7\n3,90,9\n", "wrong columns"),
        ("Id,Street,Amount\n1,Main,5\n2,Side\nStreet,7\n3,Far,9\n4,Near,1\n", "wrong columns"),
    ],
)
def test_a_short_line_that_may_hide_a_fault_is_asked_about(act, read, text, doubt):
    (act.folder / "table.csv").write_text(text)
    question = act.question("table.read", path="table.csv")
    assert doubt in question.message
    assert len(read(text, **question.choices[0].params)) == text.strip().count("\n")
    with pytest.raises(DataError, match="“maybe” does not answer"):
        read(text, answers={question.topic: "maybe"})


def test_empty_fields_may_be_left_off_the_end_of_a_line(read):
    assert [row["Note"] for row in read("Id,Amount,Note\n1,5\n2,7,late\n3,9\n")] == [None, "late", None]
