"""The questions of the table steps, combined with preview, resume, retry, undo and remembering."""

import pytest

from tests.runs.steps import append, each, fail, step, steps
from tests.support.runs import contents
from tipeline.features.runs.requests import ResumeRequest

ZEROS = (
    "sql: 'SELECT COUNT(*) AS n FROM rows JOIN stock USING (Code)', rows: [{Code: 742}, {Code: 9}], "
    "tables: {stock: [{Code: '00742'}, {Code: 9}]}"
)
MIXED = "sql: 'SELECT SUM(Amount) AS n FROM rows', rows: [{Currency: EUR, Amount: 5}, {Currency: USD, Amount: 7}]"
REPEATED = (
    "sql: 'SELECT SUM(Amount) AS n FROM rows JOIN paid USING (Id)', rows: [{Id: 1, Amount: 5}], "
    "tables: {paid: [{Id: 1}, {Id: 1}]}"
)
PASTED = "rows: [{Job: J-1, n: 1}, {Job: J-2, n: 2}, {Job: J-3, n: 4}, {Job: J-3, n: 4}]"
NAMES = "[{Name: Birch Inn, Qty: 2}]", "[{Name: Birch Inn Ltd, n: 80}]"
SIMILAR = f"sql: 'SELECT SUM(n) AS n FROM rows JOIN paid USING (Name)', rows: {NAMES[0]}, tables: {{paid: {NAMES[1]}}}"
UNPRICED = (
    "sql: 'SELECT SUM(Qty * Price) AS n FROM rows JOIN prices USING (Id)', rows: [{Id: 1, Qty: 2}, {Id: 2, Qty: 3}], "
    "tables: {prices: [{Id: 1, Price: 4}]}"
)
NO_AMOUNT = (
    "sql: 'SELECT SUM(Amount) AS n FROM rows', "
    "rows: [{Qty: 2, Price: 3, Amount: 6}, {Qty: 4, Price: 5, Amount: 20}, {Qty: 1, Price: 7, Amount: null}]"
)
MINUS = "sql: 'SELECT SUM(Qty - Returned) AS n FROM rows', rows: [{Qty: 9, Returned: -2}]"
FILES = {
    "swapped": "Date,n\n2026-11-02,1\n2026-11-03,2\n2026-04-11,4\n2026-11-05,8\n2026-11-16,32\n",
    "year": "Date,n\n02/11/2026,1\n03/11/2026,2\n04/11/2025,4\n05/11/2026,8\n16/11/2026,32\n",
    "undated": "Date,Name,n\n02/11/2026,A,1\n03/11/2026,B,2\n,C,4\n05/11/2026,D,8\n16/11/2026,E,32\n",
}
NOVEMBER = """rows: '{= jobs =}', sql: "SELECT SUM(n) AS n FROM rows WHERE Date = '2026-11'\""""
THIRD = """rows: '{= jobs =}', where: "row.n == 4 and row.Date >= '2026-11-01'\""""
NOTE = append("{{ found[0].n }};")

CASES = {
    "zeros ignored": (("query", ZEROS), "ignore", "leadingZeros: ignore", "2;"),
    "zeros counted": (("query", ZEROS), "count", "leadingZeros: count", "1;"),
    "currencies": (("query", MIXED), "ignore", "currencies: ignore", "12;"),
    "repeated rows": (("query", REPEATED), "count", "repeatedRows: count", "10;"),
    "similar keys": (("query", SIMILAR), "same", ": same", "80;"),
    "similar keys in a join": (("join", f"rows: {NAMES[0]}, lookup: {NAMES[1]}, keys: Name"), "same", ": same", "80;"),
    "no price": (("query", UNPRICED), "skip", ": skip", "8;"),
    "no amount": (("query", NO_AMOUNT), "calculate", ": calculate", "33;"),
    "minus": (("query", MINUS), "positive", ": positive", "7;"),
    "pasted": (("query", f"sql: 'SELECT SUM(n) AS n FROM rows', {PASTED}"), "once", ": once", "7;"),
    "pasted in a summary": (("summarize", f"sum: [n], {PASTED}"), "once", ": once", "7;"),
    "pasted in groups": (("group", f"by: [n], {PASTED}"), "once", ": once", "1;"),
    "swapped date": (("query", NOVEMBER, "swapped"), "correct", ": correct", "47;"),
    "year in a filter": (("filter", THIRD, "year"), "correct", ": correct", "4;"),
    "no date in a filter": (("filter", THIRD, "undated"), "above", ": above", "4;"),
}
pytestmark = pytest.mark.parametrize(("params", "choice", "remembered", "result"), CASES.values(), ids=CASES)


@pytest.fixture(autouse=True)
def files(flows):
    for name, text in FILES.items():
        (flows.folder / f"{name}.csv").write_text(text)


def query(params, more=""):
    """This gives the step that asks, after the step that reads its file if it has one."""
    action, given, *names = params
    reads = [step("table.read", f"path: {name}.csv", "destination: jobs") for name in names]
    return [*reads, step(f"table.{action}", given, f"destination: found{more and ', '}{more}")]


def test_it_waits_before_later_steps_and_the_resumed_run_can_be_undone(flows, params, choice, remembered, result):
    flows.write(steps(append("first;"), *query(params, "onError: continue, retry: {times: 2, wait: 0}"), NOTE))
    before = contents(flows.folder)
    paused = flows.again()
    assert (paused.status, flows.text("out.txt")) == ("paused", "first;")
    done = flows.resume(paused, choice=choice)
    assert (done.status, flows.text("out.txt")) == ("success", f"first;{result}")
    flows.services.runs.undo(done.identifier)
    assert contents(flows.folder) == before


def test_a_preview_asks_the_same_and_hands_its_answer_on(flows, params, choice, remembered, result):
    paused = flows.run(steps(*query(params), NOTE), preview=True)
    assert paused.summary.question.message == flows.again().summary.question.message
    previewed = flows.resume(paused, choice=choice)
    assert (previewed.status, (flows.folder / "out.txt").exists()) == ("success", False)
    assert (flows.again(answered_in=previewed.identifier).status, flows.text("out.txt")) == ("success", result)


def test_a_retry_does_not_ask_again(flows, params, choice, remembered, result):
    failed = flows.resume(flows.run(steps(each("[1]", *query(params), fail(), NOTE))), choice=choice)
    assert failed.status == "failed"
    flows.write(steps(each("[1]", *query(params), fail("disabled: true"), NOTE)))
    assert (flows.retry(failed).status, flows.text("out.txt")) == ("success", result)


def test_a_remembered_answer_is_written_into_the_step(flows, params, choice, remembered, result):
    paused = flows.run(steps(*query(params), NOTE))
    flows.wait(flows.services.runs.resume_and_remember(paused.identifier, ResumeRequest(choice=choice)).identifier)
    assert remembered in flows.text("flow.yaml")
    assert (flows.again().status, flows.text("out.txt")) == ("success", result * 2)
