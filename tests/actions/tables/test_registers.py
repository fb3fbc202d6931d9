"""Price lists, time sheets and registers with typed figures stay right when rows are added or changed."""

import csv
from datetime import date, time, timedelta

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import Font

from tests.support.workbooks import cells_of, save_rows
from tipeline.sdk import DataError

MARCH = {day: date(2026, 3, day) for day in range(1, 32)}
NEWEST_FIRST = [["Date", "Text", "Amount", "Balance"], [MARCH[9], "c", -5, 125], [MARCH[5], "b", 30, 130],
                [MARCH[1], "a", 60, 100]]  # fmt: skip
LATER = [{"Date": MARCH[10], "Text": "d", "Amount": 1}, {"Date": MARCH[11], "Text": "e", "Amount": 2}]


class Register:
    def __init__(self, act, suffix):
        self.act, self.path = act, act.folder / f"a.{suffix}"
        self.given = {"path": self.path} | ({"sheet": "Sheet", "calculate": False} if suffix == "xlsx" else {})

    def save(self, rows):
        if self.path.suffix == ".xlsx":
            save_rows(self.path, rows)
        else:
            with self.path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(rows)

    def write(self, *rows, mode="append"):
        self.act("table.write", **self.given, rows=list(rows), mode=mode)

    def update(self, key, values):
        self.act("table.update", **self.given, key=key, values=values)

    def column(self, at):
        """Without its heading, as text."""
        is_text = self.path.suffix == ".csv"
        rows = csv.reader(self.path.read_text("utf-8-sig").splitlines()) if is_text else cells_of(self.path)
        return " ".join(str(row[at]) for row in list(rows)[1:] if row[at : at + 1 or None] not in ([], [""], [None]))


@pytest.fixture(params=["csv", "xlsx"])
def register(act, request):
    return Register(act, request.param)


@pytest.fixture
def book(act):
    return Register(act, "xlsx")


@pytest.mark.parametrize(
    ("headings", "figures", "changed"),
    [
        (["Discount"], [[0.1, 18], [0, 15], [0.25, 60]], 45),
        (["Discount %"], [[10, 18], [None, 15], [25, 60]], 45),
        (["Discount"], [[3, 17], [None, 15], [7, 73]], 47),
        (["VAT rate"], [[20, 24], [0, 15], [5, 84]], 60),
        (["Discount %", "VAT %"], [[10, 50, 27], [0, 20, 18], [25, 5, 63]], 67.5),
        (["Discount %", "Shipping"], [[10, 4, 22], [0, 3, 18], [25, 0, 60]], 49),
    ],
)
def test_an_amount_follows_its_discounts_and_charges(register, headings, figures, changed):
    names, starts = ["Item", "Qty", "Price", *headings, "Amount"], [["a", 2, 10], ["b", 3, 5], ["c", 4, 20]]
    register.save([names, *(start + rest for start, rest in zip(starts, figures, strict=True))])
    register.update({"Item": "a"}, {"Qty": 5})
    register.write(dict(zip(names, ["d", 5, 10, *figures[0][:-1]], strict=False)))
    assert register.column(-1) == f"{changed} {figures[1][-1]} {figures[2][-1]} {changed}"


def test_the_first_discount_is_asked_about(act, register):
    register.save([["Item", "Qty", "Price", "Discount %", "Amount"], ["a", 2, 10, 0, 20], ["b", 3, 5, 0, 15]])
    asked = act.question("table.update", **register.given, key={"Item": "a"}, values={"Discount %": 10})
    assert "Qty times Price times (100% - Discount %)" in asked.message
    act.answers[asked.topic] = "follow"
    register.update({"Item": "a"}, {"Discount %": 10})
    assert register.column(-1) == "18 15"


def test_an_amount_that_no_rule_explains_is_not_left_in_silence(act, register):
    register.save([["Item", "Qty", "Price", "Amount", "Note"], ["a", 2, 10, 27.31, "x"], ["b", 3, 5, 11.07, "y"]])
    assert (
        "may depend on “Qty”"
        in act.question("table.update", **register.given, key={"Item": "a"}, values={"Qty": 3}).message
    )
    register.update({"Item": "a"}, {"Note": "sent"})
    register.update({"Item": "b"}, {"Qty": 4, "Amount": 14.25})
    assert register.column(3) == "27.31 14.25"


def test_a_new_row_gets_its_tax_before_its_gross(register):
    register.save([["Item", "Net", "VAT", "Gross"], ["a", 100, 19, 119], ["b", 200, 38, 238]])
    register.write({"Item": "c", "Net": 300})
    assert (register.column(2), register.column(3)) == ("19 38 57", "119 238 357")


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Total (2 items)", "Total (3 items)"), ("Summe (2)", "Summe (3)"), ("Total (7 items)", "Total (8 items)"),
        ("Total 2 March", "Total 2 March"), ("Total (week 2)", "Total (week 2)"),
    ],
)  # fmt: skip
def test_a_count_in_the_label_of_a_total_follows(register, label, expected):
    register.save([["Item", "Qty", "Amount"], ["a", 3, 10], ["b", 4, 25], [label, None, 35]])
    register.write({"Item": "c", "Qty": 1, "Amount": 7})
    assert (register.column(0), register.column(2)) == (f"a b c {expected}", "10 25 7 42")


@pytest.mark.parametrize("order", [1, -1])
def test_new_rows_go_to_the_top_of_a_register_that_has_the_newest_first(register, order):
    closing, opening = [None, "Closing balance", None, 125], [None, "Opening balance", None, 40]
    register.save([NEWEST_FIRST[0], closing, *NEWEST_FIRST[1:], opening])
    register.write(*LATER[::order])
    assert register.column(1) == "Closing balance e d c b a Opening balance"
    assert register.column(3) == "128 128 126 125 130 100 40"
    register.write(*LATER[::-1], mode="replace")
    assert register.column(3) == "43 43 41 40"


def test_an_older_row_for_such_a_register_is_asked_about(act, register):
    register.save(NEWEST_FIRST)
    rows = [{"Date": MARCH[3], "Text": "d", "Amount": 1}]
    assert act.question("table.write", **register.given, rows=rows, mode="append").topic == "older rows"


def test_formulas_formats_and_notes_move_down_with_their_rows(act, book, libreoffice):
    balances = ["Balance", "=D3+C2", "=D4+C3", "=D5+C4"]
    book.save([[*row[:3], balance] for row, balance in zip(NEWEST_FIRST, balances, strict=True)])
    saved = openpyxl.load_workbook(book.path)
    saved.active["B3"].font, saved.active["B3"].comment = Font(bold=True), Comment("disputed", "me")
    saved.create_sheet("Sum").append(["=Sheet!D2", "=Sheet!C3", "=SUM(Sheet!C2:C4)"])
    saved.save(book.path)
    act("table.write", path=book.path, sheet="Sheet", rows=LATER, mode="append")
    assert [row[1:] for row in cells_of(book.path, values=True)[1:]] == [
        ["e", 2, 88], ["d", 1, 86], ["c", -5, 85], ["b", 30, 90], ["a", 60, 60],
    ]  # fmt: skip
    assert cells_of(book.path, "Sum", values=True) == [[88, 30, 88]]
    marked = [cell for cell in openpyxl.load_workbook(book.path).active["B"] if cell.font.bold or cell.comment]
    assert [(cell.value, cell.font.bold, cell.comment.text) for cell in marked] == [("b", True, "disputed")]


def test_rows_go_to_the_top_of_an_open_workbook_one_by_one(act, book):
    book.save(NEWEST_FIRST)
    opened = act("spreadsheet.open", path=book.path)
    for row in LATER:
        act("spreadsheet.appendRow", workbook=opened, sheet="Sheet", values=list(row.values()))
    act("spreadsheet.save", workbook=opened, path=book.path)
    assert (book.column(1), book.column(3)) == ("e d c b a", "128 126 125 130 100")


def test_a_summary_beside_the_list_follows_without_a_question(register):
    rows = [["Kind", "Amount", None, "Summary", None], ["Food", 10, None, "Food", 15], ["Rent", 20, None, "Rent", 20],
            ["Food", 5, None, "Total", 35], [None, None, None, "Count", 3],
            [None, None, None, "Budget", 100]]  # fmt: skip
    register.save(rows)
    register.write({"Kind": "Rent", "Amount": 7})
    assert (register.column(1), register.column(4)) == ("10 20 5 7", "15 27 42 4 100")


def test_the_sum_in_a_box_makes_no_total_of_the_row_beside_it(book):
    book.save([["Item", "Amount", None, "Kind", "Sum"], ["a", 10, None, "x", "=B2"], ["b", 20, None, "y", "=B3"],
               ["c", 5, None, "Total", "=SUM(E2:E3)"]])  # fmt: skip
    book.write({"Item": "d", "Amount": 7})
    assert book.column(1) == "10 20 5 7"


def test_a_total_over_one_row_becomes_a_sum(book):
    book.save([["Item", "Amount"], ["a", 10], ["Total", "=B2"]])
    book.write({"Item": "b", "Amount": 7})
    assert book.column(1) == "10 7 =SUM(B2:B3)"


def test_replacing_keeps_the_total_unless_the_rows_bring_one(register):
    register.save([["Item", "Amount"], ["a", 10], ["b", 20], ["Total", 30]])
    rows = [{"Item": "x", "Amount": 1}, {"Item": "y", "Amount": 4}]
    for given in (rows, [*rows, {"Item": "Total", "Amount": 5}]):
        register.write(*given, mode="replace")
        assert (register.column(0), register.column(1)) == ("x y Total", "1 4 5")


def test_a_typed_time_sheet_follows(register):
    register.save([["Day", "Start", "End", "Break", "Hours"], ["Mon", "08:00", "16:30", "00:30", "08:00"],
                   ["Tue", "09:00", "17:00", "00:45", "07:15"], ["Total", None, None, None, "15:15"]])  # fmt: skip
    register.update({"Day": "Mon"}, {"End": "17:10"})
    register.write({"Day": "Wed", "Start": "22:00", "End": "06:00", "Break": "00:20"})
    assert register.column(4) == "08:40 07:15 07:40 23:35"


def test_a_duration_is_stored_as_one_under_durations_so_that_the_sum_counts_it(act, book):
    book.save([["Day", "Start", "Hours", "Break"], ["Mon", time(8), timedelta(hours=8), time(0, 30)],
               ["Tue", time(9), timedelta(hours=7), time(1)], ["Total", None, "=SUM(C2:C3)"]])  # fmt: skip
    book.write({"Day": "Wed", "Start": "07:15", "Hours": "08:30"}, {"Day": "Thu", "Start": None, "Hours": 6})
    assert [row[1:3] for row in cells_of(book.path)[3:5]] == [
        [time(7, 15), timedelta(hours=8.5)],
        [None, timedelta(hours=6)],
    ]
    with pytest.raises(DataError, match="hours or minutes"):
        book.write({"Day": "Fri", "Break": 30})


@pytest.mark.parametrize("name", ["Open", "Outstanding", "Balance"])
def test_a_payment_changes_what_is_open_and_not_the_amount(register, name):
    register.save([["Inv", "Amount", "Paid", name], ["a", 80, None, 80], ["b", 30, 10, 20], ["c", 36, 36, 0]])
    register.update({"Inv": "a"}, {"Paid": 50})
    assert (register.column(1), register.column(3)) == ("80 30 36", "30 20 0")


@pytest.mark.parametrize(
    ("rows", "values", "expected"),
    [
        ([["Amount", "Paid", "Open"], [80, 0, 80], [30, 0, 30]], {"Paid": 50}, "30 30"),
        ([["Cost", "Price", "Margin", "Margin %"], [8, 10, 2, 20], [3, 5, 2, 40], [3, 4, 1, 25]],
         {"Price": 16}, "50 40 25"),
        ([["Amount", "Rate", "Amount EUR"], [100, 1.25, 80], [220, 1.1, 200]], {"Amount": 50}, "40 200"),
        ([["Hours", "Rate", "Pay"], ["08:00", 20, 160], ["07:30", 22, 165]], {"Hours": "06:15"}, "125 165"),
    ],
)  # fmt: skip
def test_remainders_quotients_and_pay_follow(act, register, rows, values, expected):
    register.save([[key, *row] for key, row in zip(["Key", "a", "b", "c"], rows, strict=False)])
    act.answers = {"figures under “Open”": "follow", "figures under “Margin %”": "follow"}
    register.update({"Key": "a"}, values)
    assert register.column(-1) == expected


def test_shares_of_a_total_are_not_left_in_silence(act, register):
    register.save([["Item", "Amount", "Share"], ["a", 25, 0.25], ["b", 35, 0.35], ["c", 40, 0.4]])
    asked = act.question("table.write", **register.given, mode="append", rows=[{"Item": "d", "Amount": 5}])
    assert asked.topic == "figures under “Share”"
