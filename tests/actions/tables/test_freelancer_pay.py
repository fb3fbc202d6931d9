"""Jobs, rates and advances, with names that people have shortened and rates that are given in bulk."""

from datetime import date

import pytest

FEES = [{"Name": "Marta Kovac", "Fee": 400}, {"Name": "Tom Reid", "Fee": 170}, {"Name": "Jonas Weber", "Fee": 900}]
DUE = "SELECT Fee - COALESCE(Advance, 0) AS Due FROM rows LEFT JOIN advances USING (Name)"


@pytest.mark.parametrize(
    "name", ["Tom Ried", "Tom Red", "M. Kovac", "KOVAC M", "Marta J. Kovac", "Kovac", "MK", "Jonas Weber (2nd)"]
)
def test_a_shortened_or_mistyped_name_asks(act, name):
    tables = {"advances": [{"Name": name, "Advance": 40}]}
    assert name in act.question("table.query", rows=FEES, tables=tables, sql=DUE).message


@pytest.mark.parametrize("name", ["Tim Reid", "P. Kovac", "Jonas Meyer"])
def test_another_person_does_not_ask(act, name):
    due = act("table.query", rows=FEES, tables={"advances": [{"Name": name, "Advance": 40}]}, sql=DUE)
    assert [row["Due"] for row in due] == [400, 170, 900]


@pytest.mark.parametrize(
    ("head", "bulk"),
    [
        ("Rates in £ per 1000 words\n\nName,Rate", 1000),
        ("Name,Rate\n,per 1000 words", 1000),
        ("Name,Rate\n,£ per 100", 100),
    ],
)
def test_a_rate_in_bulk_asks(act, head, bulk):
    (act.folder / "t.csv").write_text(f"{head}\nMarta,95\nTom,40", encoding="utf-8")
    act.answers[act.question("table.read", path="t.csv").topic] = "convert"
    assert act("table.read", path="t.csv")[0]["Rate"] == 95 / bulk


def test_a_column_that_says_per_1000_asks_unless_the_query_divides(act):
    rows = [{"Words": 2000, "Rate": 95, "Per": "1000 words"}]
    assert "1000 words" in act.question("table.query", rows=rows, sql="SELECT Words * Rate FROM rows").message
    assert act("table.query", rows=rows, sql="SELECT Words * Rate / 1000 AS n FROM rows") == [{"n": 190}]


def jobs(*days):
    return [{"Job": f"T-{at}", "Delivered": date(2026, *day), "Words": 100} for at, day in enumerate(days)]


MARCH = "SELECT SUM(Words) FROM rows WHERE Delivered BETWEEN '2026-03-01' AND '2026-03-31'"


def test_a_swapped_date_at_the_turn_of_the_month_asks(act):
    rows = jobs((2, 24), (2, 26), (2, 3), (3, 4), (3, 6), (3, 9), (3, 12))
    assert "the right way round" in act.question("table.query", rows=rows, sql=MARCH).message


def test_a_second_line_with_only_a_figure_asks(act):
    rows = [*jobs((3, 4), (3, 6), (3, 9), (3, 12), (3, 13)), {"Job": None, "Delivered": None, "Words": 4040}]
    assert act.question("table.query", rows=rows, sql=MARCH).topic == "empty “Delivered”"


def test_a_point_among_whole_counts_asks_although_another_column_has_decimals(read):
    text = "Job,Words,Rush\nT-1,900,0.25\nT-2,2.450,0\nT-3,1830,0.5\nT-4,5200,0"
    assert [row["Words"] for row in read(text, answers={"marks in Words": "thousands"})] == [900, 2450, 1830, 5200]
