"""Rows that a test, a join on several keys or a union would miss or repeat."""

from datetime import date

import pytest

from tipeline.workflow.templates import compile_condition


def table(names, *lines):
    return [dict(zip(names.split(), line, strict=True)) for line in lines]


def sales(odd):
    return table("Customer Amount", ("Alder", 1), ("Birch Inn", 2), (odd, 4), ("Cedar", 8), ("Birch Inn", 16))


def value(act, sql, **params):
    [row] = act("table.query", sql=sql, **params)
    return next(iter(row.values()))


def keeping(rows, condition):
    return {"rows": rows, "where": compile_condition(condition).evaluate}


SUM = "SELECT SUM(Amount) FROM rows WHERE "


@pytest.mark.parametrize("odd", ["Birch Inn Ltd", "Brich Inn", "Birch-Inn"])
@pytest.mark.parametrize(
    ("test", "condition", "same", "different"),
    [
        ("Customer = 'Birch Inn'", 'row.Customer == "Birch Inn"', 22, 18),
        ("lower(Customer) IN ('birch inn', 'alder')", 'row.customer == "Birch Inn" or "Alder" == row.Customer', 23, 19),
        ("Customer <> 'Birch Inn'", 'row.Customer != "Birch Inn"', 9, 13),
    ],
)
def test_another_spelling_of_a_sought_name_asks(act, odd, test, condition, same, different):
    question = act.question("table.query", sql=SUM + test, rows=sales(odd))
    assert f"row 3 has “{odd}”" in question.message
    for choice, expected in zip(question.choices, (same, different, different), strict=True):
        assert value(act, SUM + test, rows=sales(odd), **choice.params) == expected
        kept = act("table.filter", **keeping(sales(odd), condition), **choice.params)
        assert sum(row["Amount"] for row in kept) == expected
    assert odd in act.question("table.filter", **keeping(sales(odd), condition)).message


def test_a_forgotten_name_asks(act):
    asked = act.question("table.query", sql=SUM + "Customer = ?", bindings=["Birch Inn"], rows=sales(None))
    assert asked == act.question("table.filter", **keeping(sales(None), 'row.Customer == "Birch Inn"'))
    assert value(act, SUM + "Customer = 'Birch Inn'", rows=sales(None), **asked.choices[0].params) == 18


@pytest.mark.parametrize(
    ("odd", "test", "condition", "expected"),
    [
        ("Birch Inn Ltd", "Customer = 'Alder'", 'row.Customer == "Alder"', 1),
        ("Alder East", "Customer = 'Alder'", 'row.Customer == "Alder"', 1),
        ("Brich Inn", "Customer = 'Birch Inn' AND Amount > 5", 'row.Customer == "Birch Inn" and row.Amount > 5', 16),
        ("Alders", "Customer IN ('Alder', 'Alders')", 'row.Customer == "Alder" or row.Customer == "Alders"', 5),
        (None, "Customer <> 'Alder'", 'row.Customer != "Alder"', 30),
        (None, "Customer = 'Alder' OR Customer IS NULL", 'row.Customer == "Alder" or row.Customer == empty', 5),
    ],
)
def test_a_row_that_cannot_be_meant_does_not_ask(act, odd, test, condition, expected):
    assert value(act, SUM + test, rows=sales(odd)) == expected
    assert sum(row["Amount"] for row in act("table.filter", **keeping(sales(odd), condition))) == expected


MARCH, APRIL = date(2026, 3, 1), date(2026, 4, 1)
RATES = table(
    "Site Start Rate", ("Birch Inn", MARCH, 1), ("Birch Inn", APRIL, 2), ("Alder", MARCH, 4), ("Alder", APRIL, 8)
)
JOINS = [
    "SELECT SUM(Hours) FROM rows JOIN rates USING (Site, Start)",
    "SELECT SUM(Hours) FROM rows r JOIN rates p ON r.Site = p.Site AND p.Start = r.Start",
]


def visits(site, start=APRIL):
    return table(
        "Site Start Hours", ("Birch Inn", MARCH, 1), ("Alder", MARCH, 2), ("Alder", APRIL, 4), (site, start, 8)
    )


def test_a_lookup_on_several_keys_asks_about_a_similar_or_forgotten_part(act):
    params = {"lookup": RATES, "keys": ["Site", "Start"]}
    same = act.question("table.join", rows=visits("Birch Inn Ltd"), **params).choices[0].params
    assert same == {"answers": {"“Birch Inn” and “Birch Inn Ltd”": "same"}}
    assert [row["Rate"] for row in act("table.join", rows=visits("Birch Inn Ltd"), **params, **same)] == [1, 4, 8, 2]
    assert act.question("table.join", rows=visits(None), **params).topic == "empty “Site”"
    assert act.question("table.join", rows=visits("Birch Inn Ltd", date(2026, 5, 1)), **params).topic == "no price"
    params["lookup"] = [*RATES, RATES[0] | {"Rate": 9}]
    assert act.question("table.join", rows=visits("Birch Inn"), **params).topic == "several matches"


@pytest.mark.parametrize("sql", JOINS)
def test_a_query_on_several_keys_asks_as_on_one(act, sql):
    def topic(rows, rates=RATES):
        return act.question("table.query", sql=sql, rows=rows, tables={"rates": rates}).topic

    assert value(act, sql, rows=visits("Birch Inn"), tables={"rates": RATES}) == 15
    assert topic(visits("Birch Inn Ltd")) == "“Birch Inn” and “Birch Inn Ltd”"
    assert topic(visits(None)) == "empty “Site”"
    assert topic(visits("Birch Inn", date(2026, 5, 1))) == "rows without a match in rates"
    assert topic(visits("Birch Inn"), [*RATES, RATES[0] | {"Rate": 9}]) == "repeated rows"


EXPORTS = {
    "jan": table("Invoice Customer Amount", ("I-1", "Alder", 10), ("I-2", "Birch", 20), ("I-3", "Cedar", 40)),
    "feb": table("Invoice Customer Amount", ("I-4", "Alder", 10), ("I-5", "Birch", 80)),
}
OVERLAPPING = EXPORTS | {"feb": [EXPORTS["jan"][2], *EXPORTS["feb"]]}


def union(columns, kind, total="SUM(Amount)"):
    return f"SELECT {total} FROM (SELECT {columns} FROM jan {kind} SELECT {columns} FROM feb)"


@pytest.mark.parametrize(
    ("sql", "tables", "expected"),
    [
        (union("Customer, Amount", "UNION"), EXPORTS, {"all": 160, "once": 150}),
        (union("*", "UNION ALL"), OVERLAPPING, {"once": 160, "all": 200}),
        (union("Amount", "UNION ALL"), OVERLAPPING, {"once": 160, "all": 200}),
    ],
)
def test_a_union_asks_before_it_drops_or_repeats_a_sale(act, sql, tables, expected):
    choices = act.question("table.query", sql=sql, tables=tables).choices
    assert {choice.key: value(act, sql, tables=tables, **choice.params) for choice in choices} == expected


@pytest.mark.parametrize(
    ("sql", "tables", "expected"),
    [
        (union("*", "UNION"), OVERLAPPING, 160),
        (union("Customer, Amount", "UNION ALL"), EXPORTS, 160),
        (union("Customer", "UNION", "COUNT(*)"), EXPORTS, 3),
        (union("*", "UNION ALL", "Invoice") + " GROUP BY Invoice HAVING COUNT(*) > 1", OVERLAPPING, "I-3"),
    ],
)
def test_a_union_that_is_plainly_meant_does_not(act, sql, tables, expected):
    assert value(act, sql, tables=tables) == expected
