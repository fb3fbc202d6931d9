"""Currencies, decimal marks and minutes are not guessed, however a calculation is put."""

import pytest

from tests.runs.steps import each, put, say, step, steps
from tipeline.app_document.bindings import Values
from tipeline.sdk import DataError, arithmetic, tags
from tipeline.sdk.currencies import UNITS, unit_of
from tipeline.workflow.templates import compile_value, render

SALES = [
    {"Who": "a", "Currency": "EUR", "Amount": 100, "Qty": 1, "Rate": 1},
    {"Who": "a", "Currency": "€", "Amount": 20, "Qty": 2, "Rate": 1},
    {"Who": "b", "Currency": "USD", "Amount": 50, "Qty": 3, "Rate": 0.9},
    {"Who": "b", "Currency": "GBP", "Amount": 8, "Qty": 4, "Rate": 1.25},
]
PRICES = [{"Price": "$5", "Qty": 2, "Rate": 0.9}, {"Price": "€7", "Qty": 3, "Rate": 1}]


def value(expression, **names):
    return compile_value(f"{{= {expression} =}}").evaluate(names)


def query(act, sql, rows=SALES):
    return [next(iter(row.values())) for row in act("table.query", sql=sql, rows=rows)]


@pytest.mark.parametrize(
    "expression",
    [
        "0 | plus: '$5' | plus: '€7'", "'$5' | times: 2 | minus: '€7'", "2 | times: '$5' | round | abs | plus: '€7'",
        "'$5' | times: 1.19 | plus: ('€7' | times: 1.19)", "'$5,$6' | split: ',' | sum | plus: '€7'",
        "'$10' | divided_by: 2 | money: 'EUR'", "'$5' | plus: 1 | at_least: '€7'", "'$5' | plus: '5 CAD'",
        "'08:30' | times: '$20' | plus: '€7'",
    ],
)  # fmt: skip
def test_an_amount_keeps_its_currency_through_a_calculation(expression):
    with pytest.raises(DataError, match="another currency"):
        value(expression)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("'$5' | times: 0.9 | plus: '€7' | plus: '€1'", 12.5), ("'$5' | plus: 1 | plus: '4 USD'", 10),
        ("'$5' | to_number | times: 150 | plus: '¥50'", 800), ("'$10' | divided_by: '$5' | plus: '€1'", 3),
        ("'$10' | times: 0.9 | money: 'EUR'", "€9.00"), ("'$5' | times: 2 | money: 'CAD'", "CA$10.00"),
    ],
)  # fmt: skip
def test_converted_amounts_go_together(expression, expected):
    assert value(expression) == expected


@pytest.mark.parametrize(
    "adding",
    [
        put("total", "{= total | plus: x =}"),
        step("math.add", "augend: '{= total =}', addend: '{= x =}'", "destination: total"),
    ],
)
def test_a_running_total_fails_on_the_second_currency(flows, adding):
    variables = "[{name: total, type: number, output: true}]"
    assert flows.run(steps(each("['$5', '$1.50']", adding)), variables=variables).outputs == {"total": 6.5}
    (failure,) = flows.run(steps(each("['$5', '€7']", adding)), variables=variables).failures
    assert "is in another currency than “5 $”" in failure.message


def test_a_calculated_column_is_not_added_up_across_currencies(act):
    def with_total(formula):
        return act("table.addColumn", rows=PRICES, name="Total", value=compile_value(formula).evaluate)

    rows = with_total("{= row.Price | times: row.Qty =}")
    with pytest.raises(DataError, match="Row 2, column “Total”: “21 €” is in another currency than “10 \\$”"):
        act("table.summarize", rows=rows, sum=["Total"])
    assert act.question("table.query", sql="SELECT SUM(Total) FROM rows", rows=rows).topic == "currencies"
    assert act.question("table.query", sql="SELECT SUM(Price * Qty) FROM rows", rows=PRICES).topic == "currencies"
    converted = with_total("{= row.Price | times: row.Qty | times: row.Rate =}")
    assert act("table.summarize", rows=converted, sum=["Total"])[0]["Total"] == 30
    assert query(act, "SELECT SUM(Price * Qty * Rate) FROM rows", PRICES) == [30]


def test_a_long_loop_keeps_the_currencies_of_only_the_amounts_in_use(flows, monkeypatch):
    monkeypatch.setattr(tags, "FEWEST_TO_SWEEP", 20)
    monkeypatch.setattr(tags, "MOST_OUTSIDE_REGIONS", 5)
    sizes, sweep = [], tags.TagRegion.sweep
    monkeypatch.setattr(tags.TagRegion, "sweep", lambda *given: sweep(*given) or sizes.append(len(UNITS.entries)))
    body = steps(
        step("variable.set", "name: kept, value: []"),
        each(
            str(list(range(200))),
            put("price", "{= '10 €' | plus: x =}"),
            step("array.push", 'array: "{= kept =}", value: ["{= price =}"]', 'destination: kept, when: "x == 3"'),
            label="",
        ),
        put("sum", "{= kept[0][0] | plus: '5 $' =}"),
    )
    assert "“5 $” is in another currency than “13 €”" in flows.run(body).failures[0].message
    assert max(sizes) - min(sizes) < 150  # Of 400 that were made.


def test_an_open_app_keeps_the_currencies_of_only_the_amounts_in_use():
    page = Values({"prices": [f"{number} €" for number in range(1, 1001)]}, {})
    page.put(("state", "first"), page.evaluate("{{ '10 €' | plus: 1 }}"))
    before = len(UNITS.entries)
    for _ in range(20):
        page.evaluate("{% for price in state.prices %}{{ price | plus: 1 }}{% endfor %}")
    assert len(UNITS.entries) - before < 20_000  # Of 40,000 that were made.
    with pytest.raises(DataError, match="another currency"):
        page.evaluate("{{ state.first | plus: '5 $' }}")


def test_outside_a_run_only_the_newest_currencies_are_kept(monkeypatch):
    monkeypatch.setattr(tags, "MOST_OUTSIDE_REGIONS", 10)
    amounts = [arithmetic.absolute(f"{number} €") for number in range(1, 101)]
    assert (unit_of(amounts[0]), unit_of(amounts[-1]).currency) == (None, "EUR")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT SUM(Amount), Currency FROM rows", "SELECT SUM(Amount) FROM rows WHERE Currency <> 'GBP'",
        "SELECT SUM(Amount), COUNT(DISTINCT Currency) FROM rows GROUP BY Who",
        "SELECT SUM(t) FROM (SELECT Currency, SUM(Amount) t FROM rows GROUP BY Currency)",
        "SELECT SUM(Amount) FROM (SELECT Currency, SUM(Amount) Amount FROM rows GROUP BY Currency)",
        "SELECT SUM(Amount * 1.19) FROM rows ORDER BY Currency",
        "SELECT SUM(Qty * Rate) FROM rows", "SELECT SUM(Amount) OVER (ORDER BY Currency) FROM rows",
        "SELECT AVG(CASE WHEN Currency IN ('USD', 'GBP') THEN Amount END) FROM rows",
    ],
)  # fmt: skip
def test_naming_the_currency_column_does_not_excuse_a_mixed_total(act, sql):
    assert act.question("table.query", sql=sql, rows=SALES).topic == "currencies"


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT SUM(Amount) FROM rows WHERE Who = 'a'", [120]), ("SELECT SUM(Amount * Rate) FROM rows", [175]),
        ("SELECT SUM(Amount) FILTER (WHERE Currency = 'USD') FROM rows", [50]), ("SELECT SUM(Qty) FROM rows", [10]),
        ("SELECT SUM(IIF(Currency = 'GBP', Amount, 0)) FROM rows", [8]), ("SELECT SUM(Amount > 10) FROM rows", [3]),
        ("SELECT SUM(CASE Currency WHEN 'USD' THEN Amount / 2 ELSE Amount END) FROM rows", [153]),
        ("SELECT SUM(Amount), upper(Currency) FROM rows GROUP BY 2 ORDER BY 1", [8, 20, 50, 100]),
        ("WITH e AS (SELECT Amount * Rate AS x FROM rows) SELECT SUM(x) FROM e", [175]),
        ("WITH u AS (SELECT Amount x FROM rows WHERE Currency = 'USD') SELECT SUM(x) FROM u", [50]),
    ],
)  # fmt: skip
def test_a_total_in_one_currency_needs_no_question(act, sql, expected):
    assert query(act, sql) == expected


def test_a_lone_text_with_two_readings_is_refused_unless_it_was_typed_or_printed(flows):
    def doubled(*before, number="{{ n }}"):
        double = step("math.multiply", f"multiplier: '{number}', multiplicand: 2", "destination: r")
        result = flows.run(steps(*before, double, say("{{ r }}")))
        return result.failures[0].message if result.failures else flows.said(result)[0]

    found = step("string.after", "string: 'Summe 1.234', search: Summe", "destination: n")
    assert "could be 1.234 or 1234" in doubled(found)
    assert (
        doubled(put("n", "{{ 9 | divided_by: 8 }}")) == doubled(number="1.125") == doubled(put("n", "1.125")) == "2.25"
    )


@pytest.mark.parametrize(
    ("name", "number", "expected"),
    [
        ("Break (min)", 10, "08:20"), ("BreakMinutes", 45, "07:45"), ("Planned", 5, "03:30"),
        ("Hours off", 10, "-01:30"),
        ("Break", 0.5, "08:00"), ("Break", 0, "08:30"), ("Break", 10, None), ("Late", 3, None), ("Planned", 480, None),
        ("Admin", 7, None),
    ],
)  # fmt: skip
def test_a_number_beside_a_duration_counts_what_its_column_says(act, name, number, expected):
    row = {"Worked": "08:30", name: number}
    for calculate in (
        lambda: value(f"row.Worked | minus: row['{name}']", row=row),
        lambda: render(f"{{% assign left = row.Worked | minus: row['{name}'] %}}{{{{ left }}}}", {"row": row}),
        lambda: query(act, f'SELECT Worked - "{name}" FROM rows', [row])[0],
    ):
        if expected:
            assert calculate() == expected
        else:
            with pytest.raises(DataError, match="hours or minutes"):
                calculate()


def test_a_typed_number_is_hours_unless_minutes_are_written_so(act):
    assert value("'08:30' | minus: 8") == value("'02:30' | minus: (m | divided_by: 60)", m=120) == "00:30"
    for calculate in (lambda: value("'08:30' | minus: 10"), lambda: query(act, "SELECT '08:30' + 5")):
        with pytest.raises(DataError, match="hours or minutes"):
            calculate()


@pytest.mark.parametrize(
    ("calculation", "expected"),
    [
        ("Shipped + 30", None), ("Shipped + Terms", None), ("30 + Shipped", None), ("Paid + 14", None),
        ('"Due date" + Amount', None), ("Amount - Paid", 80), ("Shipped + Amount", 80), ("Fee + 5", 5),
    ],
)  # fmt: skip
def test_a_column_without_any_date_gives_no_date(act, calculation, expected):
    row = dict.fromkeys(["Shipped", "Paid", "Due date", "Fee"]) | {"Terms": 30, "Amount": 80}
    assert query(act, f"SELECT {calculation} FROM rows", [row]) == [expected]
