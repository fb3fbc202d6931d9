"""Every way to calculate with a column or to order it treats the same cells alike."""

from datetime import date

import pytest

from tipeline.sdk import DataError
from tipeline.workflow.templates import compile_condition, compile_value, render

OVER = {"key": "x", "compareAs": "number", "operator": "gt", "value": 1000}


def _cells(rows):
    return [row["x"] for row in rows]


def _template(text):
    return lambda _, rows: compile_value(f"{{= rows | {text} =}}").evaluate({"rows": rows})


def _query(sql):
    return lambda act, rows: _cells(act("table.query", rows=rows, sql=sql))


TOTALS = {
    "summarize": lambda act, rows: act("table.summarize", rows=rows, sum="x")[0]["x"],
    "pivot": lambda act, rows: act("table.pivot", rows=rows, by="g", across="h", value="x")[0]["h"],
    "math": lambda act, rows: act("math.sum", array=_cells(rows)),
    "filter": _template("sum: 'x'"),
    "query": lambda act, rows: _query("SELECT SUM(x) AS x FROM rows")(act, rows)[0],
}
ORDERS = {
    "table": lambda act, rows: _cells(act("table.sort", rows=rows, by="x")),
    "array": lambda act, rows: _cells(act("array.sort", array=rows, keys="x")),
    "filter": _template("sort: 'x' | map: 'x'"),
    "natural": _template("sort_natural: 'x' | map: 'x'"),
    "query": _query("SELECT x FROM rows ORDER BY x"),
}
SELECTIONS = {
    "table": lambda act, rows: _cells(
        act("table.filter", rows=rows, where=compile_condition("row.x != empty and row.x > 1000").evaluate)
    ),
    "array": lambda act, rows: _cells(act("array.filter", array=rows, **OVER)),
    "query": _query("SELECT x FROM rows WHERE x > 1000"),
}
OTHERS = [
    lambda act, rows: act(
        "table.addColumn", rows=rows, name="y", value=compile_value("{= row.x | plus: 1 =}").evaluate
    ),
    lambda act, rows: act("table.compare", left=rows, right=rows, amounts="x"),
    lambda act, rows: act("table.summarize", rows=rows, max="x"),
    _template("where: 'x', 100"),
]


def each(ways):
    return pytest.mark.parametrize("way", ways.values(), ids=ways)


def table(*cells):
    return [{"g": "g", "h": "h", "x": cell} for cell in cells]


@each(TOTALS)
@pytest.mark.parametrize(
    ("cells", "total"),
    [
        ((0.1, None, "0,2", " ", "1,200.00", "(0.50)"), 1199.8),
        (("2.500", "1.250,00", "800"), 4550),
        (("1,200", "12.50", "1.125"), 1213.625),
        (("08:30", None, "37:00"), "45:30"),
        (("37:30:15", "-0:30", 0), "37:00:15"),
    ],
)
def test_a_total(act, way, cells, total):
    assert way(act, table(*cells)) == total


@each(ORDERS)
@pytest.mark.parametrize(
    "cells",
    [
        [-20, "9,25", 9.5, 100, "1,200.00", None],
        ["800", "1.250,00", "2.500"],
        ["9:15", "10:00", "100:30", None],
        [date(2026, 1, 2), "2026-01-02 09:00", "2026-01-03"],
    ],
)
def test_an_order(act, way, cells):
    assert way(act, table(*reversed(cells))) == cells


@each(SELECTIONS)
def test_a_selection(act, way):
    found = way(act, table("2.500", None, "800", "1.250,00"))
    assert (found, set(map(type, found))) == (["2.500", "1.250,00"], {str})


@pytest.mark.parametrize("way", [*TOTALS.values(), *ORDERS.values(), *SELECTIONS.values(), *OTHERS])
@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ((9.5, "n/a", 100), "“n/a” is not a number"),
        (("9.5", "#DIV/0!", "100"), "“#DIV/0!” is not a number"),
        (("800", "1.234"), "“1.234” could be 1.234 or 1234"),
    ],
)
def test_a_cell_that_is_no_sure_number_fails_on_its_row(act, way, cells, message):
    with pytest.raises(DataError, match=f"(Row 2, column “x”|Item 2): {message}"):
        way(act, table(*cells))


@each(TOTALS)
@pytest.mark.parametrize(("cells", "message"), [(("$5", "€7"), "another currency"), (("8:00", 8), "are durations")])
def test_unlike_things_are_not_added_up(act, way, cells, message):
    with pytest.raises(DataError, match=f"(Row|Item) 2.*{message}"):
        way(act, table(*cells))


@each(ORDERS)
@pytest.mark.parametrize("cells", [(date(2026, 1, 2), "n/a"), ("02/01/2026", "01/03/2026")])
def test_what_is_no_sure_date_is_not_ordered_as_text(act, way, cells):
    with pytest.raises(DataError, match="is not a date"):
        way(act, table(*cells))


def test_the_row_with_the_text_can_be_left_out_first(act):
    rows = table(9.5, "n/a", 100)
    assert _cells(act("table.filter", rows=rows, where=compile_condition("row.x != 'n/a'").evaluate)) == [9.5, 100]
    assert render("{{ rows | reject: 'x', 'n/a' | sum: 'x' }}", {"rows": rows}) == "109.5"


def test_each_currency_can_be_added_up_by_itself(act):
    rows = [{"g": text[0], "x": text} for text in ("$5.10", "€7", "$1")]
    assert _cells(act("table.summarize", rows=rows, by="g", sum="x")) == [6.1, 7]
    assert _cells(act("table.query", rows=rows, sql="SELECT SUM(x) AS x FROM rows GROUP BY g")) == [6.1, 7]


def test_a_tag_compares_as_a_condition_does():
    assert render("{% if x != 'n/a' %}{{ x }}{% endif %}", {"x": 5}) == "5"
    with pytest.raises(DataError, match="“n/a” is not a number"):
        render("{% if x != 0 %}due{% endif %}", {"x": "n/a"})


def test_durations_have_an_average_and_a_largest(act):
    [row] = act("table.summarize", rows=table("9:00", "10:01", None), average="x", max="x", count="")
    assert row == {"Average x": "09:30:30", "Max x": "10:01"}
    assert render("{{ a | plus: b }} {{ a | minus: b }}", {"a": "08:30", "b": "37:00"}) == "45:30 -28:30"


def test_an_empty_cell_stays_empty_and_a_locale_settles_a_number():
    assert render("[{{ x | slice: 0, 9 }}] {{ '1,200' | to_number: 'en-US' | plus: 1 }}", {"x": None}) == "[] 1201"


def test_a_resumed_run_has_the_same_dates_and_texts(flows, tmp_path):
    gate, out = (tmp_path / "gate.txt").as_posix(), tmp_path / "out.csv"
    failed = flows.run(f"""
        - {{group: script, name: runScript, params: {{code: "return new Date(2026, 11, 1)"}}, destination: day}}
        - {{group: table, name: addColumn, params: {{rows: [{{x: "2.500"}}, {{x: "1,50"}}], name: y, value: "{{= row.x =}}"}}}}
        - {{group: table, name: query, params: {{rows: "{{= _previous =}}", bindings: ["{{= day =}}"],
            sql: "SELECT SUM(y) AS Total, date(?) AS Day FROM rows"}}, destination: totals}}
        - {{group: file, name: read, params: {{src: "{gate}"}}}}
        - {{group: table, name: write, params: {{path: "{out.as_posix()}", rows: "{{= totals =}}"}}}}
    """)  # noqa: E501
    (tmp_path / "gate.txt").write_text("open")
    assert (failed.status, flows.resume(failed).status) == ("failed", "success")
    assert out.read_text(encoding="utf-8-sig").split() == ["Total,Day", "2501.5,2026-12-01"]
