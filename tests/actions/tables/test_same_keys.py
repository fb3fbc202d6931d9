"""What a reader takes for one name, one heading or one number is one in every step."""

import pytest

from tipeline.sdk import StepError
from tipeline.workflow.templates import compile_condition, compile_value

NAME = "Zoë O'Neill-Li"
SPELLINGS = ["Zoë O’Neill-Li", "Zoë  O'Neill-Li", "Zoë\u00a0O'Neill–Li ", "Zoe\u0308 O'Nei\u200bll-Li"]
REPS = [{"Rep": "0101", "Amount": 10}, {"Rep": "101", "Amount": 20}, {"Rep": "0102", "Amount": 5}]
INVOICES = [{"No": 1, "Amount": 10, "Due": "2026-03-01"}, {"No": 2, "Amount": 20, "Due": "2026-04-01"}]


def holds(condition, **names):
    return compile_condition(condition).evaluate(names)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_name_is_the_same_however_it_was_typed(act, spelling):
    rows = [{"Rep": spelling, "Amount": 500}, {"Rep": NAME, "Amount": 600}, {"Rep": "Zoe ONeill", "Amount": 1}]
    teams = [{"Rep": NAME, "Team": "North"}]
    assert [row["Amount"] for row in act("table.summarize", rows=rows, by="Rep", sum="Amount")] == [1100, 1]
    assert [row["Team"] for row in act("table.join", rows=rows, lookup=teams, keys="Rep")] == ["North", "North", None]
    for condition in (f'row.Rep == "{NAME}"', '''row.Rep contains "zoë o'neill"'''):
        assert [holds(condition, row=row) for row in rows] == [True, True, False]
    assert holds("a == b", a=spelling, b=NAME)
    assert holds('rows | where: "Rep", name | sum: "Amount" == 1100', rows=rows, name=NAME)
    assert act("array.filter", array=[spelling, "Li"], compareAs="string", operator="eq", value=NAME) == [spelling]
    for rest in ("GROUP BY Rep ORDER BY 1 DESC", "JOIN teams USING (Rep)", "WHERE Rep = 'Zoë O''Neill-Li'",
                 "WHERE Rep LIKE 'zoë o''neill-%'"):  # fmt: skip
        found = act("table.query", sql=f"SELECT SUM(Amount) AS n FROM rows {rest}", rows=rows, tables={"teams": teams})
        assert found[0] == {"n": 1100}, rest


def test_a_search_for_spaces_or_signs_means_just_those(act):
    assert not holds('text contains "  "', text="a b")
    assert not holds('text contains "–"', text="a-b")
    rows = [{"Name": "a b"}, {"Name": "a  b"}]
    assert act("table.query", sql="SELECT * FROM rows WHERE Name LIKE '%  %'", rows=rows) == rows[1:]


def test_a_heading_is_found_in_another_letter_case():
    assert holds("row.Amount == 5", row={"AMOUNT": 5})
    assert holds("rows[at].Amount == 5", rows=[{"AMOUNT": 5}], at=0)
    assert holds('rows | sum: "Amount" == 7', rows=[{"AMOUNT": 5}, {"AMOUNT": 2}])
    with pytest.raises(StepError, match="has no “Amount”"):
        holds("row.Amount == 5", row={"AMOUNT": 5, "amount": 6})
    assert holds("counts[code] | default: 0 == 0", counts={"aB1": 3}, code="Ab1")
    tagged = compile_value("{% if counts[code] %}found{% else %}new{% endif %}")
    assert tagged.evaluate({"counts": {"aB1": 3}, "code": "Ab1"}) == "new"


@pytest.mark.parametrize(
    ("step", "params"),
    [
        ("summarize", {"by": "Rep", "sum": "Amount"}),
        ("group", {"by": "Rep"}),
        ("dedupe", {"by": "Rep"}),
        ("pivot", {"by": "Rep", "across": "Amount"}),
        ("query", {"sql": "SELECT Rep, SUM(Amount) FROM rows GROUP BY Rep"}),
        ("query", {"sql": "SELECT Rep FROM rows GROUP BY 1"}),
        ("query", {"sql": "SELECT DISTINCT Rep FROM rows"}),
    ],
)
def test_groups_that_differ_by_a_leading_zero_are_asked_about(act, step, params):
    def reps(rows=REPS, **more):
        return sorted(row["Rep"] for row in act(f"table.{step}", rows=rows, **params, **more))

    assert "key 101, and another row has 0101" in act.question(f"table.{step}", rows=REPS, **params).message
    assert reps(leadingZeros="count") == ["0101", "0102", "101"]
    assert reps(REPS[1:]) == ["0102", "101"]
    act.answers["leading zeros"] = "ignore"
    assert reps() == ["0101", "0102"]


def test_a_lost_zero_is_made_up_for_in_totals_and_lookups(act):
    act.answers["leading zeros"] = "ignore"
    assert act("table.summarize", rows=REPS, by="Rep", sum="Amount")[0] == {"Rep": "0101", "Count": 2, "Amount": 30}
    joined = act("table.join", rows=REPS, lookup=[{"Rep": "0101", "Name": "Ann"}], keys="Rep")
    assert [row["Name"] for row in joined] == ["Ann", "Ann", None]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT Amount - Paid FROM rows r LEFT JOIN paid p ON p.Invoice = r.No", [10, 20]),
        ("SELECT Amount FROM rows LEFT JOIN paid ON Invoice = No WHERE Paid IS NULL", [10, 20]),
        ("SELECT Amount FROM rows LEFT JOIN paid USING (No) LEFT JOIN notes USING (No) WHERE Text IS NULL", [10, 20]),
        ("SELECT Amount FROM paid JOIN rows ON paid.No = rows.No", []),
        ("SELECT Amount FROM rows WHERE No NOT IN (SELECT No FROM paid)", [10, 20]),
        ("SELECT substr(Due, 6, 2) AS m FROM rows LEFT JOIN paid ON Invoice = No GROUP BY m", ["03", "04"]),
        ("WITH p AS (SELECT * FROM paid WHERE Paid > 0) SELECT Amount FROM rows LEFT JOIN p ON Invoice = No", [10, 20]),
        ("SELECT Amount FROM (SELECT * FROM paid UNION ALL SELECT * FROM rows)", [10, 20]),
        ("SELECT count(*) FROM paid", [0]),
    ],
)
def test_a_query_takes_an_empty_table(act, sql, expected):
    found = act("table.query", sql=sql, rows=INVOICES, tables={"paid": [], "notes": []})
    assert [cell for row in found for cell in row.values()] == expected
