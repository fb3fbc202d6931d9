"""All ways of comparing agree on letter case and leading zeros."""

import pytest

from tests.runs.steps import say, step, steps, when
from tipeline.sdk import DataError, comparison
from tipeline.workflow.templates import compile_condition, render

PAIRS = [
    ("PAID ", "Paid", True), ("inv-7", "INV-7", True), ("101", "0101", True), ("0101", "101", True),
    (101, "0101", True), ("0101", 101, True), ("aB1", "Ab1", False), ("1010", "101", False), ("1.10", "1.1", False),
]  # fmt: skip
REPS = [{"Rep": "101", "Id": "a"}, {"Rep": "0101", "Id": "b"}, {"Rep": "0102", "Id": "c"}]


def where(condition, **names):
    return lambda row: compile_condition(condition).evaluate(names | row)


@pytest.mark.parametrize(("cell", "wanted", "equal"), PAIRS)
def test_conditions_filters_and_list_steps_agree(act, cell, wanted, equal):
    rows = [{"A": cell}]
    names = {"row": rows[0], "rows": rows, "wanted": wanted, "cells": [cell]}
    for test in ("row.A == wanted", f"row.A == {wanted!r}", "cells contains wanted"):
        assert compile_condition(test).evaluate(names) is equal
        assert render(f"{{% if {test} %}}1{{% endif %}}", names) == "1" * equal
    assert render("{{ rows | where: 'A', wanted | size }}", names) == str(int(equal))
    assert len(act("table.filter", rows=rows, where=where("row.A == wanted", wanted=wanted))) == equal
    assert act("array.count", array=[cell], compareAs="string", operator="eq", value=wanted) == equal
    assert act("array.contains", array=[cell], value=wanted) is equal
    assert act("array.indexOf", array=[cell], value=wanted) == equal - 1
    assert act("array.difference", array=[cell], exclude=[wanted]) == [cell] * (not equal)
    assert act("array.intersection", arrays=[[cell], [wanted]]) == [cell] * equal


def test_the_if_step_and_a_choice_agree(flows):
    lines = []
    for at, (cell, wanted, _) in enumerate(PAIRS):
        lines += [
            when(cell, "eq", wanted, say(f"if {at}")),
            step("flow.switchConditional", f"expression: '{cell}'"),
            step("flow.caseConditional", f"match: '{wanted}', actions: [{say(f'case {at}')}]"),
        ]
    expected = [f"{kind} {at}" for at, (*_, equal) in enumerate(PAIRS) if equal for kind in ("if", "case")]
    assert flows.said(flows.run(steps(*lines))) == expected


@pytest.mark.parametrize(("cell", "wanted"), [("PAID", "Paid"), ("101", "0101")])
def test_an_if_step_can_be_exact(flows, cell, wanted):
    test = f"firstOperand: '{cell}', compareAs: string, operator: eq, secondOperand: '{wanted}', ignoreCase: false"
    result = flows.run(steps(step("flow.ifConditional", f"{test}, actions: [{say('same')}]"), say("end")))
    assert flows.said(result) == ["end"]


@pytest.mark.parametrize(
    ("text", "sought", "found"),
    [
        ("INVOICES 7", "invoice", True), ("Schlussrechnung", "Rechnung", True), ("for joanna", "Ann", False),
        ("pay it.", "IT", False), ("scan.pdf", "PDF", True), ("Re: inv-7", "INV", True), ("A.PDF", ".pdf", True),
    ],
)  # fmt: skip
def test_a_part_in_another_letter_case(text, sought, found):
    assert compile_condition("text contains sought").evaluate({"text": text, "sought": sought}) is found
    assert comparison("string", "contains", sought)(text) is found


def test_letter_case_can_count_in_a_filter(act):
    assert act("table.filter", rows=[{"A": "PAID"}], where=where("row.A == 'Paid'"), matchCase=True) == []


@pytest.mark.parametrize(
    ("action", "params"),
    [
        ("table.filter", {"rows": REPS, "where": where("row.Rep == '0101'")}),
        ("array.filter", {"array": REPS, "key": "Rep", "compareAs": "string", "operator": "eq", "value": "0101"}),
        ("table.query", {"rows": REPS, "sql": "SELECT Id FROM rows WHERE Rep = '0101'"}),
    ],
)
def test_a_column_with_both_spellings_asks(act, action, params):
    question = act.question(action, **params)
    assert question.rows == REPS[:1]
    found = [[row["Id"] for row in act(action, **params, **choice.params)] for choice in question.choices]
    assert found == [["a", "b"], ["b"]]


def test_a_template_cannot_ask_and_fails():
    with pytest.raises(DataError, match="“Rep” has both 101 and 0101"):
        render("{{ rows | where: 'Rep', '101' | size }}", {"rows": REPS})
    assert render("{% assign r = rows | find: 'Rep', '0101' %}{{ r.Id }}", {"rows": REPS}) == "b"


def test_a_list_with_both_spellings_keeps_both(act):
    assert act("array.union", arrays=[["7", "007", "Ann", "aB1"], ["ANN", "Ab1"]]) == ["7", "007", "Ann", "aB1", "Ab1"]


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("Rep = '0101'", "a"), ("Rep = 102", "c"), ("'102' = Rep", "c"), ("Rep <> ?", "cd"),
        ("Rep IN ('0101', '102')", "ac"), ("Rep NOT IN (102, 7)", "ad"), ("Rep = '0101' COLLATE BINARY", ""),
    ],
)  # fmt: skip
def test_a_query_finds_the_one_spelling_that_is_there(act, test, expected):
    rows = [{"Rep": 101, "Id": "a"}, REPS[2], {"Rep": None, "Id": "d"}]
    found = act("table.query", sql=f"SELECT Id FROM rows WHERE {test}", rows=rows, bindings=["0101"] * test.count("?"))
    assert "".join(row["Id"] for row in found) == expected
