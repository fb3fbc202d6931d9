"""The questions of a query, combined with preview, resume, retry, undo and remembering."""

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
NOTE = append("{{ found[0].n }};")

pytestmark = pytest.mark.parametrize(
    ("params", "choice", "remembered", "result"),
    [
        (ZEROS, "ignore", "leadingZeros: ignore", "2;"),
        (ZEROS, "count", "leadingZeros: count", "1;"),
        (MIXED, "ignore", "currencies: ignore", "12;"),
        (REPEATED, "count", "repeatedRows: count", "10;"),
    ],
    ids=["zeros ignored", "zeros counted", "currencies", "repeated rows"],
)


def query(params, more=""):
    return step("table.query", params, f"destination: found{more and ', '}{more}")


def test_it_waits_before_later_steps_and_the_resumed_run_can_be_undone(flows, params, choice, remembered, result):
    flows.write(steps(append("first;"), query(params, "onError: continue, retry: {times: 2, wait: 0}"), NOTE))
    before = contents(flows.folder)
    paused = flows.again()
    assert (paused.status, flows.text("out.txt")) == ("paused", "first;")
    done = flows.resume(paused, choice=choice)
    assert (done.status, flows.text("out.txt")) == ("success", f"first;{result}")
    flows.services.runs.undo(done.identifier)
    assert contents(flows.folder) == before


def test_a_preview_asks_the_same_and_hands_its_answer_on(flows, params, choice, remembered, result):
    paused = flows.run(steps(query(params), NOTE), preview=True)
    assert paused.summary.question.message == flows.again().summary.question.message
    previewed = flows.resume(paused, choice=choice)
    assert (previewed.status, (flows.folder / "out.txt").exists()) == ("success", False)
    assert (flows.again(answered_in=previewed.identifier).status, flows.text("out.txt")) == ("success", result)


def test_a_retry_does_not_ask_again(flows, params, choice, remembered, result):
    failed = flows.resume(flows.run(steps(each("[1]", query(params), fail(), NOTE))), choice=choice)
    assert failed.status == "failed"
    flows.write(steps(each("[1]", query(params), fail("disabled: true"), NOTE)))
    assert (flows.retry(failed).status, flows.text("out.txt")) == ("success", result)


def test_a_remembered_answer_is_written_into_the_step(flows, params, choice, remembered, result):
    paused = flows.run(steps(query(params), NOTE))
    flows.wait(flows.services.runs.resume_and_remember(paused.identifier, ResumeRequest(choice=choice)).identifier)
    assert remembered in flows.text("flow.yaml")
    assert (flows.again().status, flows.text("out.txt")) == ("success", result * 2)
