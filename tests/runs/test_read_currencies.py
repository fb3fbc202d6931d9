"""Amounts keep the currency in which they were read, also in a resumed run."""

import pytest

from tests.runs.steps import approval, say, step, steps
from tests.runs.test_approvals import decide
from tipeline.sdk import DataError
from tipeline.workflow.templates import render

BOTH = "tables: {eur: '{= eur =}', usd: '{= usd =}'}"
COMBINE = step("table.combine", "tables: ['{= eur =}', '{= usd =}']", "destination: both")


@pytest.fixture
def run(flows):
    (flows.folder / "eur.csv").write_text("Who,Qty,Amount\na,1,€100.00\nb,2,€20.50\n", encoding="utf-8")
    (flows.folder / "usd.csv").write_text("Who,Qty,Amount\na,3,$50.00\nc,4,$8.00\n", encoding="utf-8")
    (flows.folder / "bare.csv").write_text("Who,Qty,Amount\nd,1,7\n", encoding="utf-8")
    reads = [step("table.read", f"path: {name}.csv", f"destination: {name}") for name in ("eur", "usd", "bare")]
    return lambda *more: flows.run(steps(*reads, *more))


def query(sql):
    return step("table.query", f"sql: '{sql}', {BOTH}", "destination: t")


@pytest.mark.parametrize(
    "making",
    [
        step("variable.set", "name: t, value: '{= eur =}'"),
        step("table.summarize", "rows: '{= eur =}', by: [Who], sum: [Amount]", "destination: t"),
        step("table.readFolder", "folder: ., pattern: eur.csv", "destination: t"),
        query("SELECT * FROM eur"), query("SELECT round(AVG(x), 2) AS Amount FROM (SELECT Amount * Qty x FROM eur)"),
        query("SELECT Amount FROM eur UNION ALL SELECT Amount FROM usd"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("pauses", [False, True])
def test_euros_are_not_added_to_dollars(flows, run, making, pauses):
    result = run(making, *[approval("Go on?")] * pauses, say("{{ t | sum: 'Amount' | plus: (usd | sum: 'Amount') }}"))
    if pauses:
        result = decide(flows)
    assert "another currency" in result.failures[0].message


def test_converted_and_bare_amounts_are_added(flows, run):
    result = run(
        query("SELECT SUM(Amount * 0.5) AS Amount FROM usd"),
        say("{{ usd | sum: 'Amount' | times: 0.5 | plus: (eur | sum: 'Amount') | money: 'EUR' }}"),
        say("{{ t[0].Amount | plus: eur[0].Amount }} {{ eur | concat: bare | sum: 'Amount' }}"),
    )
    assert flows.said(result) == ["€149.50", "129 127.5"]


@pytest.mark.parametrize(("choice", "expected"), [("separate", "120.5 58"), ("ignore", "178.5")])
def test_stacked_tables_show_their_currencies(flows, run, choice, expected):
    paused = run(
        COMBINE,
        step("table.write", "rows: '{= both =}', path: both.csv"),
        step("table.summarize", "rows: '{= both =}', sum: [Amount]", "destination: t"),
        say("{{ t | map: 'Amount' | join }}"),
    )
    assert "EUR" in paused.summary.question.message
    assert flows.text("both.csv").splitlines()[1:] == ["a,1,100,EUR", "b,2,20.5,EUR", "a,3,50,USD", "c,4,8,USD"]
    assert flows.said(flows.resume(paused, choice=choice)) == [expected]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT SUM(Amount) FROM (SELECT * FROM eur UNION ALL SELECT * FROM usd)",
        "SELECT (SELECT SUM(Amount) FROM eur) + (SELECT SUM(Amount) FROM usd)",
        "SELECT e.Amount - u.Amount FROM eur e JOIN usd u USING (Who)",
    ],
)
def test_a_query_asks(run, sql):
    assert "would add up" in run(query(sql)).summary.question.message


def test_a_query_that_keeps_them_apart_does_not(flows, run):
    apart = query("SELECT SUM(e.Amount) AS e, SUM(u.Amount) AS u FROM eur e JOIN usd u USING (Who)")
    assert flows.said(run(apart, say("{{ t[0].e }} {{ t[0].u }}"))) == ["100 50"]


def test_one_amount_with_a_currency_is_not_added_to_bare_ones():
    with pytest.raises(DataError, match="Item 3: “€55” names its currency"):
        render("{{ all | sum }}", {"all": [100, "200", "€55"]})
    assert render("{{ all | sum }}", {"all": [100, "€200", "€55", 0, None]}) == "355"


def test_nor_in_a_query(run):
    rows = "rows: [{Amount: 100}, {Amount: 200}, {Amount: €55}]"
    (failure,) = run(step("table.query", f"sql: SELECT SUM(Amount) FROM rows, {rows}")).failures
    assert "Row 3, column “Amount”: “€55” names its currency" in failure.message


def test_a_whole_amount_reaches_a_database_as_a_whole_number(flows, run):
    (flows.folder / "a.db").touch()
    connect = step(
        "database.connect", "configuration: {client: sqlite3, connection: {filename: a.db}}", "destination: c"
    )
    ask = "connection: '{= c =}', sql: 'SELECT CAST(? AS TEXT) AS t', bindings: ['{= eur[0].Amount =}']"
    assert flows.said(run(connect, step("database.query", ask, "destination: t"), say("{{ t[0].t }}"))) == ["100"]
