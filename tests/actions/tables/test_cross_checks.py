"""A row's shape, and the total under the rows, as checks on what is read."""

import pytest

HEAD = "Date,Invoice,Supplier,Net"
BOUGHT = (
    "2026-11-02,P101,Brakes,120.50|2026-11-09,P102,Bidfood,310|2026-11-16,P103,Booker,88.20|2026-11-23,P104,Brakes,45"
)
NET = [120.5, 310, 88.2, 45]
STOCK = "Site,Item,Net|Leeds,Coffee,174|Leeds,Cups,160|York,Coffee,116|York,Cups,128|Hull,Coffee,43.5|Hull,Cups,64"


def lines(*parts):
    return "|".join(filter(None, parts)).replace("|", "\n") + "\n"


def sums_by_answer(act, *parts):
    (act.folder / "a.csv").write_text(lines(*parts), "utf-8")
    choices = act.question("table.read", path="a.csv").choices
    return {c.key: round(sum(row["Net"] for row in act("table.read", path="a.csv", **c.params)), 2) for c in choices}


@pytest.mark.parametrize("day", ["16th Dec", "16/12", "16 Dec", "Dec 16", "Wed 16/12"])
@pytest.mark.parametrize("has_numbers", [True, False])
def test_a_purchase_dated_without_a_year_is_no_total(read, day, has_numbers):
    rows = [
        ("2026-12-02", "Brakes", 50),
        ("2026-12-09", "Bidfood", 25),
        (day, "Booker", 75),
        ("2026-12-23", "Makro", 41),
    ]
    body = [f"{date},{f'P10{at}' * has_numbers},{name},{net}" for at, (date, name, net) in enumerate(rows)]
    assert [row["Net"] for row in read(lines(HEAD, *body))] == [50, 25, 75, 41]


@pytest.mark.parametrize("date", ["", "mid Dec"])
def test_a_row_with_its_own_number_is_not_left_out_unasked(act, date):
    last = f"{date},P105,Makro,563.70"
    assert sums_by_answer(act, HEAD, BOUGHT, last) == {"total": 563.7, "data": 1127.4}


@pytest.mark.parametrize(
    "foot",
    [
        "Total,Coffee,333.5|Total,Cups,352",
        "Total,Coffee,333.5|Total,Cups,352|Total,,685.5",
        "|All sites,Coffee,333.5|All sites,Cups,352|Total,,685.5",
    ],
)
def test_totals_per_item_are_left_out(read, foot):
    assert [row["Net"] for row in read(lines(STOCK, foot))] == [174, 160, 116, 128, 43.5, 64]


@pytest.mark.parametrize(
    ("foot", "both"), [("Company,Coffee,333.5|Company,Cups,352", 1371), ("Total,Coffee,300|Total,Cups,350", 1335.5)]
)
def test_totals_per_item_without_a_label_or_out_of_date_are_asked_about(act, foot, both):
    assert sums_by_answer(act, STOCK, foot) == {"total": 685.5, "data": both}


@pytest.mark.parametrize(
    ("above", "below"),
    [
        (",,B/f from October,4100", ",,Total,4663.70"),
        ("2026-11-01,,October b/f,4100", ""),
        ("2026-11-01,,B/f from October,4100", "2026-11-30,,Month to date,563.70|2026-11-30,,C/f to December,4663.70"),
        (",,Year to date b/f,4100", ",,This month,563.70|,,Year to date,4663.70"),
        ("", "2026-11-30,,Month to date,563.70|2026-11-30,,Year to date,4663.70"),
        ("", "2026-11-30,,Total,563.70|2026-11-30,,Budget,600|2026-11-30,,Variance,36.30"),
        ("", ",,Total,563.70|,,Last month,498.10|,,Difference,65.60"),
        ("", ",,Total,563.70||,,Brakes,165.50|,,Bidfood,310|,,Booker,88.20"),
        ("", "|,,Lines counted,4"),
    ],
)
def test_lines_around_the_purchases_are_left_out(read, above, below):
    assert [row["Net"] for row in read(lines(HEAD, above, BOUGHT, below))] == NET


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("2026-11-01,,From the old book,100", ""),
        ("", "2026-11-30,,Allowed,100"),
        ("", "2026-11-30,,Total,563.70|2026-11-30,,Allowed,100"),
    ],
)
def test_a_row_without_a_number_at_either_end_is_asked_about(act, above, below):
    assert sums_by_answer(act, HEAD, above, BOUGHT, below) == {"total": 563.7, "data": 663.7}


def test_rows_without_a_number_are_read_where_they_are_common(read):
    more = "2026-11-24,,Market,7|2026-11-25,,Kiosk,9|2026-11-26,P105,Makro,31|2026-11-27,,Market,12"
    assert [row["Net"] for row in read(lines(HEAD, BOUGHT, more))] == [*NET, 7, 9, 31, 12]


def test_a_known_supplier_needs_no_number(read):
    assert [row["Net"] for row in read(lines(HEAD, BOUGHT, "2026-11-30,,Booker,12"))] == [*NET, 12]


def test_the_rows_must_add_up_to_their_total(act):
    text = "Item,Net|Last year,4100|Rent,120.50|Power,310|Water,88.20|Total,518.70"
    assert sums_by_answer(act, text) == {"read": 4618.7, "leave": 518.7}
    assert "The difference is on line 2." in act.question("table.read", path="a.csv").message
