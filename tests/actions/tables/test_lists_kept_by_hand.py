"""Boxes beside a list, ditto marks, typed figures around it, and periods as people write them."""

from datetime import date

import openpyxl
import pytest

from tipeline.sdk import DataError

HEAD = ["Date", "Unit", "Work", "Cost"]
JOBS = [("A1", "Boiler", 120), ("B1", "Rewire", 200), ("C1", "Locks", 85), ("A2", "Gutter", 47.5), ("A1", "Tap", 33)]
REPAIRS = [[date(2026, 3, 3 + at * 4), *job] for at, job in enumerate(JOBS)]
COSTS = [120, 200, 85, 47.5, 33]
RENTS = [["Unit", "Tenant", "Rent"], ["A1", "Cole", 950], ["A2", "Wu", 1100], ["A3", "Ng", 875]]
NEW = {"path": "a.xlsx", "mode": "append", "rows": [{"Unit": "A4", "Tenant": "Fox", "Rent": 1000}]}


def save(act, rows, **formats):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, format_ in formats.items():
        book.active[cell].number_format = format_
    book.save(act.folder / "a.xlsx")


def column(act, name, **params):
    return [row[name] for row in act("table.read", path="a.xlsx", **params)]


def cells(act):
    return [
        [cell for cell in row if cell is not None]
        for row in openpyxl.load_workbook(act.folder / "a.xlsx").active.values
    ]


def beside(box, gap=(None,)):
    return [[*row, *gap, *(box[at] if at < len(box) else ())] for at, row in enumerate([HEAD, *REPAIRS])]


OWNERS = [["Owner", "Spent"], ["Patel", 200.5], ["Oak", 200], ["Hill", 85]]


@pytest.mark.parametrize(
    "rows",
    [
        beside([*OWNERS, ["Total", "=SUM(G2:G4)"]]),
        beside([*OWNERS, [None, "=SUM(G2:G4)"]]),
        [*beside([*OWNERS, ["Total", 485.5]]), [None, None, "Total", 485.5]],
        beside([["Summary"], ["Budget", 1000], ["Total spent", "=SUM(D2:D6)"], ["Left", "=G2-G3"]]),
        [*beside([*OWNERS, ["Ng", 0], ["Wu", 0]]), [*[None] * 5, "Fox", 0], [*[None] * 5, "Lee", 0]],
        beside([["Notes"], [], ["paid"], [], [], ["Total for month 485.50"]], gap=()),
    ],
)
def test_a_total_beside_a_record_does_not_take_it_away(act, rows):
    save(act, rows)
    assert column(act, "Cost") == COSTS


def test_a_box_is_read_by_its_headings(act):
    save(act, beside([*OWNERS, ["Total", 485.5]]))
    assert column(act, "Spent", columns=["Owner", "Spent"]) == [200.5, 200, 85]


def test_two_lists_with_totals_of_their_own_are_asked_about(act):
    save(act, [["Income", "In", None, "Expense", "Out"], ["Rent", 900, None, "Tap", 30], ["Fees", 55, None, "Fan", 61],
               ["Total", 955, None, "Roof", 400], [None, None, None, "Total", 491]])  # fmt: skip
    assert column(act, "Out", answers={"side by side": "D"}) == [30, 61, 400]
    assert act.question("table.read", path="a.xlsx").topic == "side by side"


@pytest.mark.parametrize(
    "periods",
    [
        "Nov-25|Dec-25|Jan-26|Feb-26", "Dec 25|Jan 26|Feb 26|Apr 26", "12 Jan|9 Feb|2 Mar|1 Apr",
        "Jan 12|Feb 9|Mar 2|Apr 1",
        "Mon|Tues|Thursday|Fri", "January|February|March|April", "Q3 25|Q4 25|Q1 26|Q2 26", "P1|P2|P10|P12",
        "Week 8|Week 9|Week 10|Week 11", "Week 52 2025|Week 1 2026|Week 9 2026|Week 10 2026", "April|Bob|Jan|May",
    ],
)  # fmt: skip
def test_periods_are_in_the_order_of_the_calendar(act, periods):
    expected = periods.split("|")
    rows = [{"When": expected[at]} for at in (2, 0, 3, 1)]
    assert [row["When"] for row in act("table.sort", rows=rows, by=["When"])] == expected
    assert [
        row["w"] for row in act("table.query", rows=rows, sql='SELECT "When" AS w FROM rows ORDER BY w')
    ] == expected
    found = act("table.query", rows=rows, sql='SELECT MIN("When") AS a, MAX("When") AS z FROM rows')
    assert found == [{"a": expected[0], "z": expected[-1]}]


@pytest.mark.parametrize(("test", "count"), [(">= '2026-03-01'", 2), ("< 'Feb-26'", 1), ("= '2026-03'", 1)])
def test_months_are_compared_with_dates(act, test, count):
    rows = [{"Period": month} for month in ("Dec-25", "Feb-26", "Mar-26", "Apr-26")]
    assert len(act("table.query", rows=rows, sql=f"SELECT * FROM rows WHERE Period {test}")) == count


@pytest.mark.parametrize("days", ["29 Dec|2 Jan|14 Jan", "Jan 28|Feb 14|Mar 20", "Jan-26|Feb-26|tbc"])
def test_an_order_that_is_not_known_fails(act, days):
    rows = [{"Day": day} for day in days.split("|")]
    with pytest.raises(DataError, match=r"year|no place"):
        act("table.sort", rows=rows, by=["Day"])
    with pytest.raises(DataError, match=r"year|no place"):
        act("table.query", rows=rows, sql="SELECT MAX(Day) FROM rows")


@pytest.mark.parametrize("mark", ['"', "”", "do.", "ditto"])
def test_a_ditto_mark_repeats_a_flat(act, mark):
    save(act, [HEAD, *REPAIRS[:2], [date(2026, 3, 20), mark, "Locks", 85]])
    assert column(act, "Unit") == ["A1", "B1", "B1"]


def test_a_word_that_may_be_a_ditto_mark_is_asked_about(act):
    save(act, [HEAD, *REPAIRS[:2], [date(2026, 3, 20), "same", "Locks", 85]])
    above, keep = act.question("table.read", path="a.xlsx").choices
    assert column(act, "Unit", **above.params) == ["A1", "B1", "B1"]
    assert column(act, "Unit", **keep.params) == ["A1", "B1", "same"]


def test_ditto_marks_across_months_are_asked_about(act):
    save(act, [["Unit", "Jan", "Feb", "Mar"], ["A1", 950, 950, 950], ["A2", 1100, '"', '"'], ["A3", 875, 875, 875]])
    above, left = act.question("table.read", path="a.xlsx").choices
    assert column(act, "Mar", **left.params) == [950, 1100, 875]
    assert column(act, "Mar", **above.params) == [950, 950, 875]


@pytest.mark.parametrize(("answer", "figures"), [("follow", [3925, 4]), ("keep", [2925, 3])])
def test_figures_that_equal_the_sum_or_count_are_asked_about(act, answer, figures):
    save(act, [["Rent to date", 2925], ["Lets", 3], ["Flat 3"], [], *RENTS])
    act.question("table.write", **NEW)
    act("table.write", **NEW, answers={"figure Rent to date": answer, "figure Lets": answer})
    assert [row[1] for row in cells(act)[:2]] == figures


@pytest.mark.parametrize("is_above", [True, False])
def test_a_total_within_a_text_follows(act, is_above):
    line = ["Total due: £2,925.00"]
    save(act, [line, [], *RENTS] if is_above else [*RENTS, [], line])
    act("table.write", **NEW)
    expected, line = [*RENTS, ["A4", "Fox", 1000]], ["Total due: £3,925.00"]
    assert list(filter(None, cells(act))) == ([line, *expected] if is_above else [*expected, line])


@pytest.mark.parametrize("format_", ["\\-#,##0.00", "(#,##0.00)", '"- "0', "0.00-"])
def test_a_minus_that_only_the_format_shows_is_asked_about(act, format_):
    save(act, RENTS, C4=format_, C3="_(#,##0.00_);(#,##0.00)")
    shown, stored = act.question("table.read", path="a.xlsx").choices
    assert column(act, "Rent", **shown.params) == [950, 1100, -875]
    assert column(act, "Rent", **stored.params) == [950, 1100, 875]


def test_a_new_row_does_not_get_the_minus_of_the_row_above(act):
    save(act, RENTS, C4="\\-0.00")
    act("table.write", **NEW)
    assert column(act, "Rent", answers={"shown signs in Rent": "shown"}) == [950, 1100, -875, 1000]


def test_a_total_within_a_title_of_a_text_file_follows(act):
    (act.folder / "a.csv").write_text("Total due: 2925.00\n\nUnit,Tenant,Rent\nA1,Cole,950\nA2,Wu,1100\nA3,Ng,875\n")
    act("table.write", **NEW | {"path": "a.csv"})
    assert (act.folder / "a.csv").read_text().startswith("Total due: 3925.00\n")


@pytest.mark.parametrize("total", ["=SUM(F2:F4)", 485.5])
def test_a_box_that_touches_the_list_is_asked_about(act, total):
    save(act, beside([*OWNERS, ["Total", total]], gap=()))
    _, data = act.question("table.read", path="a.xlsx").choices
    assert column(act, "Cost", **data.params) == COSTS


FIRST_BLOCK = [["Mrs Patel"], ["Unit", "Rent", "Paid"], ["A1", 950, 900], ["A2", 1100, 1000], [], ["Oak Estates"]]


def test_blocks_with_their_headings_in_another_order_are_one_list(act):
    save(act, [*FIRST_BLOCK, ["Unit", "Paid", "Rent"], ["B1", 1200, 1250], ["B2", 1000, 1300]])
    assert column(act, "Rent") == [950, 1100, 1250, 1300]
    assert column(act, "Group") == ["Mrs Patel"] * 2 + ["Oak Estates"] * 2


def test_a_block_with_one_more_column_can_be_read_with_the_others(act):
    save(act, [*FIRST_BLOCK, ["Unit", "Rent", "Service", "Paid"], ["B1", 1250, 50, 1200], ["B2", 1300, 60, 1000]])
    stack, _ = act.question("table.read", path="a.xlsx").choices
    assert column(act, "Paid", **stack.params) == [900, 1000, 1200, 1000]
    assert column(act, "Service", **stack.params) == [None, None, 50, 60]


@pytest.mark.parametrize("months", [["Nov", "Dec", "Jan", "Nov"], ["11/25", "12/25", "01/26", "11/25"]])
def test_months_that_run_over_the_new_year_keep_their_order(act, months):
    found = act("table.query", sql="SELECT Month FROM rows ORDER BY Month DESC", rows=[{"Month": m} for m in months])
    assert [row["Month"] for row in found] == [months[2], months[1], months[0], months[0]]
