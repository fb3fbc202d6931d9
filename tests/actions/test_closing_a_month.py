"""Queries, conditions and letters as a clerk types them."""

from datetime import date, datetime

import pytest

from tests.actions.test_document import filled, template_of
from tipeline.sdk import DataError
from tipeline.workflow.templates import TemplateSyntaxError, compile_condition, render

ROWS = [
    dict(zip(("No", "Customer", "Date", "Net", "Status"), row, strict=True))
    for row in [
        ("R-1", "Müller", date(2026, 3, 1), 1000.1, "Paid"),
        ("R-2", "müller ", datetime(2026, 3, 31, 17, 5), 250.25, "open"),
        ("R-10", "Ärzte", date(2026, 2, 28), -100, "OPEN"),
        ("R-3", "Zeta", date(2026, 4, 1), 80, None),
    ]
]
TERMS = [{"Customer": "Müller", "Days": 30, "Vip": True}, {"Customer": "MÜLLER", "Days": 14, "Vip": True}]


def select(act, sql):
    found = act(
        "table.query", sql=f"SELECT {sql}", rows=ROWS, tables={"terms": TERMS}, answers={"empty Status": "skip"}
    )
    return [next(iter(row.values())) for row in found]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("No FROM rows WHERE strftime('%m', Date) = '3'", ["R-1", "R-2"]),
        ("No FROM rows WHERE Date IN ('2026-02', '2026-04')", ["R-10", "R-3"]),
        ("COUNT(Status = 'open') FROM rows", [2]), ("No FROM rows WHERE Status = NULL", ["R-3"]),
        ("(SELECT Vip FROM terms t WHERE t.Customer = rows.Customer) FROM rows ORDER BY No", [True, True, None, None]),
        ("(SELECT Days FROM terms ORDER BY Days)", [14]), ("(SELECT Customer FROM terms)", ["Müller"]),
        ("Net FROM (SELECT Net, MAX(Date) FROM rows GROUP BY Customer) ORDER BY 1", [-100, 80, 250.25]),
        ("Net > 0 AS k, COUNT(*) FROM rows GROUP BY k", [0, 1]),
        ("Net, COUNT(*) FROM rows GROUP BY Customer HAVING COUNT(*) = 1 ORDER BY 1", [-100, 80]),
    ],
)  # fmt: skip
def test_a_query(act, sql, expected):
    assert select(act, sql) == expected


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("(SELECT Days FROM terms t WHERE t.Customer = rows.Customer) FROM rows", "values of “Days”: “30” and “14”"),
        ("Net, COUNT(*) FROM rows GROUP BY Customer", "“Net” is neither grouped by nor totalled.*“1000.1” and"),
        ("Customer, SUM(Net) FROM rows", "“Customer” is neither grouped by nor totalled"),
        ("No FROM rows WHERE 'Status' = 'open'", "is a text, and not the column"),
        ("strftime('%Y-%M', Date) FROM rows", "%m is the month"),
    ],
)
def test_a_query_that_would_mislead_fails(act, sql, message):
    with pytest.raises(DataError, match=message):
        select(act, sql)


@pytest.mark.parametrize("condition", ['row.Status == "open" or "paid"', "row.Net == 1 or 2"])
def test_a_value_alone_is_no_test(condition):
    with pytest.raises(TemplateSyntaxError, match="Repeat the name"):
        compile_condition(condition)


def test_texts_are_in_the_order_in_which_they_sort(act):
    where = compile_condition('row.Customer < "N" and row.No > "R-1"').evaluate
    assert [row["No"] for row in act("table.filter", rows=ROWS, where=where)] == ["R-2", "R-10"]


def test_no_is_not_true_in_a_tag():
    assert (
        render(
            "{% if a %}1{% endif %}{% if a or b %}2{% endif %}{% if c %}3{% endif %}",
            {"a": "No", "b": "FALSE", "c": "x"},
        )
        == "3"
    )


def test_a_column_is_replaced_in_any_letter_case(act):
    assert act("table.addColumn", rows=[{"AMOUNT": 1}], name="Amount", value=lambda _: 2) == [{"AMOUNT": 2}]


def test_a_list_is_grouped_in_any_letter_case(act):
    assert act("array.groupBy", array=ROWS[:3], key="Status") == {"Paid": ROWS[:1], "open": ROWS[1:3]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{ Net * 1.19 | number(1) }} {{ Net * 0.075 | round(2) }}", "119.0 7.5"),
        ('{{ 1 + Net * 0.075 | round(2) | money("EUR") }}', "€8.50"),
        ("{{ Net * (0.075 | round(2)) }} {{ 0.4 | round + 0.4 | round }} {{ (Net + 1) * 2 }}", "8 0 202"),
        ('{{ Due + 14 }} {{ Due - rows[0].Date }} {{ "a" ~ Note ~ Net }}', "2026-04-14 30 a100"),
        ('{% if Paid %}paid{% elif not (Paid or Note) %}open{% endif %}{{ "!" if Paid }}', "open"),
        ('{{ rows | sort(attribute="No") | map(attribute="No") | join }}', "R-1 R-2 R-3 R-10"),
        ('{{ (rows | max(attribute="Date")).No }} {{ ["9,50", "100,00"] | max }} {{ [3, Note, 2] | min }}',
         "R-3 100,00 2"),
        ('{% for k, g in rows | groupby("Customer") %}{{ k }} {{ g | sum("Net") }};{% endfor %}',
         "Ärzte -100;Müller 1250.35;Zeta 80;"),
        ('{{ rows | unique(attribute="Customer") | length }} {{ (rows | groupby("No") | first).list | length }}',
         "3 1"),
    ],
)  # fmt: skip
def test_a_letter(act, text, expected):
    data = {"rows": ROWS, "Net": 100, "Due": date(2026, 3, 31), "Paid": "no", "Note": None}
    assert filled(act, template_of(text), data).paragraphs[0].text == expected


def test_a_letter_adds_up_one_currency_only(act):
    rows = [{"Currency": "EUR", "Net": 1}, {"Currency": "USD", "Net": 2}]
    with pytest.raises(DataError, match="would add up EUR and USD"):
        filled(act, template_of('{{ rows | sum("Net") }}'), {"rows": rows})
