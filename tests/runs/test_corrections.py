"""After a correction, nothing is sent or written with a value that came from the old one."""

import pytest

from tests.runs.steps import append, approval, call, each, fail, inputs, put, read, step, steps, when
from tests.runs.test_approvals import decide, waiting
from tipeline.workflow.problems import UserError

RATE = inputs(rate="number", broken="boolean")
AMOUNT, PAY = put("amount", "{= x | times: rate =}"), append("{{ amount }};")
BREAK = fail("when: broken")
BREAK_AT_20 = fail("when: broken and x == 20")


def corrected(flows, *body, variables=RATE, rate=3):
    failed = flows.run(steps(*body), variables=variables, inputs={"rate": 2, "broken": True})
    assert failed.summary.error == "No"
    return flows.resume(failed, variables={"rate": rate, "broken": False})


def test_a_list_that_was_read_from_the_old_path_is_not_paid(flows):
    (flows.folder / "old.csv").write_text("Id,Sum\nA,1\n")
    (flows.folder / "new.csv").write_text("Id,Sum\nA,7\n")
    rows = step("table.read", 'path: "{{ src }}"', "destination: rows")
    body = steps(rows, approval("Pay {{ src }}?"), each("rows", append("{{ x.Sum }};"), label="{{ x.Id }}"))
    paused = flows.run(body, variables=inputs(src="string"), inputs={"src": "old.csv"})
    stopped = flows.resume(paused, variables={"src": "new.csv"})
    assert stopped.summary.error == "“rows” still comes from the old value of “src”."
    flows.retry(stopped)
    assert (waiting(flows).title, decide(flows).status, flows.text("out.txt")) == ("Pay new.csv?", "success", "7;")


def test_an_open_sub_workflow_gets_the_corrected_value(flows, inbox):
    inbox.answer = lambda body: 422 if "WRONG" in body else 200
    flows.write(steps(inbox.post("{{ who }} {{ n }}")), name="inner", variables=inputs(who="string", n="number"))
    body = steps(each("[1, 2]", call("inner", 'props: {who: "{{ payer }}", n: "{= x =}"}')))
    failed = flows.run(body, variables=inputs(payer="string"), inputs={"payer": "WRONG"})
    assert flows.resume(failed, variables={"payer": "RIGHT"}).status == "success"
    assert inbox.received == ["RIGHT 1", "RIGHT 2"]


def test_an_amount_is_calculated_anew_and_the_total_keeps_what_was_paid(flows):
    add = put("total", "{= total | plus: amount =}")
    loop = each("[10, 20, 30]", AMOUNT, put("amount", "{= amount | plus: 1 =}"), add, BREAK_AT_20, PAY)
    asking = corrected(flows, put("total", "0"), loop, append("{{ total }}"))
    assert "To do the finished items again" in asking.summary.question.message
    assert flows.resume(asking, choice="keep").status == "success"
    assert flows.text("out.txt") == "21;61;91;173"


def test_the_approver_sees_the_new_amount(flows):
    body = steps(each("[10]", AMOUNT, approval("Pay {{ amount }}?"), PAY))
    paused = flows.resume(flows.run(body, variables=RATE, inputs={"rate": 2}), variables={"rate": 3})
    with pytest.raises(UserError, match=r"have been corrected, so it now asks “Pay 30\?”"):
        flows.services.approvals.decide(paused.identifier, True)
    assert (decide(flows).status, flows.text("out.txt")) == ("success", "30;")


@pytest.mark.parametrize("more", ["", "{{ _global.who }}", "{{ _today }}", "file"])
def test_an_open_request_is_renewed_whatever_its_step_has_read(flows, more):
    flows.services.variables.set("who", "Ann")
    ask = approval("Pay {{ rate }}?", f'details: "{more}"')
    body = steps(*[append("a", "list.txt"), read("list.txt", "text")] * (more == "file"), ask, append("{{ rate }}"))
    paused = flows.resume(flows.run(body, variables=RATE, inputs={"rate": 2}), variables={"rate": 3})
    assert (paused.summary.question.message, waiting(flows).title) == ("Pay 3?", "Pay 3?")
    assert (decide(flows).status, flows.text("out.txt")) == ("success", "3")


def test_a_first_value_is_calculated_anew(flows):
    variables = RATE[:-1] + ', {name: amount, type: number, value: "{= rate | times: 10 =}"}]'
    assert (corrected(flows, BREAK, PAY, variables=variables).status, flows.text("out.txt")) == ("success", "30;")


def test_a_test_that_comes_out_the_same_is_no_obstacle(flows):
    body = when("{{ rate }}", "neq", "0", each("[10]", AMOUNT, fail("when: amount > 99"), BREAK, PAY))
    assert (corrected(flows, body).status, flows.text("out.txt")) == ("success", "30;")


STALE = {
    "paid already": ([each("[10]", AMOUNT, append("{{ amount }}", "paid.txt"), BREAK, PAY)], "“amount” still"),
    "set under a test": ([put("amount", "1"), put("amount", "5", "when: rate > 2"), BREAK, PAY], "has gone by"),
    "open branch": ([when("{{ rate }}", "eq", "2", BREAK, append("cheap"))], "has gone by"),
    "passed check": ([fail("when: rate > 2"), BREAK, append("{{ rate }}")], "has gone by"),
    "summed up before": (
        [each("[1, 2]", put("amount", "{= amount | default: 0 | plus: rate =}")), BREAK, PAY],
        "“amount” still",
    ),
}


@pytest.mark.parametrize("case", STALE)
def test_what_cannot_be_calculated_anew_stops_the_run(flows, case):
    body, message = STALE[case]
    stopped = corrected(flows, *body)
    assert (stopped.status, (flows.folder / "out.txt").exists()) == ("failed", False)
    assert message in stopped.summary.error


BILL = step("file.write", 'src: bills/bill.txt, data: "{{ rate }}"')


@pytest.mark.parametrize(("answer", "bill", "paid"), [("keep", "2", "3"), ("retry", "3", "3"), ("take back", "2", "2")])
@pytest.mark.parametrize("is_in_item", [False, True])
def test_a_file_that_has_the_old_value_is_asked_about_before_the_next_step(flows, answer, bill, paid, is_in_item):
    body = [BILL, BREAK, append("{{ rate }}")]
    asking = corrected(flows, *([each("[A]", *body)] if is_in_item else body))
    assert "has written bill.txt with the old value of “rate”" in asking.summary.question.message
    assert not (flows.folder / "out.txt").exists()
    request = {"choice": "keep"} if answer == "keep" else {"variables": {"rate": 2}}
    result = flows.retry(asking) if answer == "retry" else flows.resume(asking, **request)
    assert (result.status, flows.text("bills/bill.txt"), flows.text("out.txt")) == ("success", bill, paid)


def test_a_file_that_is_kept_with_the_old_value_is_not_passed_on(flows):
    stopped = flows.resume(corrected(flows, BILL, BREAK, read("bills/bill.txt", "amount"), PAY), choice="keep")
    assert "bill.txt was written with the old value of “rate”" in stopped.summary.error


def test_a_file_without_the_corrected_value_is_not_asked_about(flows):
    assert corrected(flows, each("[A]", append("{{ x }}")), BREAK, BILL).status == "success"


def test_a_correction_can_be_taken_back(flows):
    stopped = corrected(flows, *STALE["paid already"][0])
    assert (flows.resume(stopped, variables={"rate": 2}).status, flows.text("out.txt")) == ("success", "20;")


def test_an_amount_that_may_have_been_sent_is_not_calculated_anew(flows, inbox):
    inbox.answer = lambda body: None
    failed = flows.run(steps(each("[10]", AMOUNT, inbox.post("{{ amount }}"), PAY)), variables=RATE, inputs={"rate": 2})
    stopped = flows.resume(flows.resume(failed), variables={"rate": 3}, answer="skip")
    assert ("“amount” still" in stopped.summary.error, inbox.received) == (True, ["20"])


@pytest.mark.parametrize("more", ["", "when: _today"])
def test_a_step_that_is_sent_again_has_the_corrected_value(flows, inbox, more):
    inbox.answer = lambda body: None if body == "2" else 200
    failed = flows.run(steps(inbox.post("{{ rate }}", more)), variables=RATE, inputs={"rate": 2})
    assert flows.resume(flows.resume(failed), variables={"rate": 3}, answer="retry").status == "success"
    assert inbox.received == ["2", "3"]


def test_a_step_that_needs_the_reply_of_a_skipped_one_says_so_and_can_be_given_it(flows, inbox):
    inbox.answer = lambda body: None
    body = steps(put("r", "older"), inbox.post("a", "destination: r, label: Pay"), append("{{ r.data.number }}"))
    failed = flows.resume(flows.resume(flows.run(body)), answer="skip")
    assert "needs “r”, the result of “Pay”. That step was skipped" in failed.summary.error
    assert flows.resume(failed, variables={"r": {"data": {"number": 7}}}).status == "success"
    assert (flows.text("out.txt"), inbox.received) == ("7", ["a"])
