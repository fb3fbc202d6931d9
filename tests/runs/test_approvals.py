"""An approval covers exactly what the person saw."""

import pytest

from tests.runs.steps import append, approval, call, each, fail, inputs, put, step, steps, when
from tests.support.runs import until
from tipeline.db.models.journal import ApprovalRecord
from tipeline.features.runs.requests import ResumeRequest, RunRequest
from tipeline.workflow.problems import UserError

VARIABLES = inputs(amount="number", broken="boolean")
PAY, BREAK = append("paid {{ amount }};"), fail("when: broken")
EACH_PAYMENT = steps(each("[10, 90000]", approval("Pay {{ x }}?"), append("{{ x }};")))


def waiting(flows):
    (request,) = flows.services.approvals.list()
    return request


def decide(flows, approved=True, actor=None):
    request = waiting(flows)
    return flows.wait(
        flows.services.approvals.decide(request.run, approved, request=request.request, actor=actor).identifier
    )


def nothing_paid(flows):
    return not (flows.folder / "out.txt").exists()


def test_an_answer_to_a_settled_request_does_not_approve_the_next(flows):
    run = flows.run(EACH_PAYMENT).identifier
    seen = waiting(flows)
    decide(flows)
    with pytest.raises(UserError, match=r"“Pay 10\?” has already been answered .* now asks “Pay 90000\?”"):
        flows.services.approvals.decide(run, True, request=seen.request)
    assert flows.text("out.txt") == "10;"


def test_an_answer_without_a_key_is_refused_when_someone_else_has_moved_the_run_on(flows):
    run = flows.run(EACH_PAYMENT).identifier
    decide(flows, actor="colleague")
    with pytest.raises(UserError, match=f"--request {waiting(flows).request[:8]}"):
        flows.services.approvals.decide(run, True)
    flows.services.approvals.decide(run, True, request=waiting(flows).request[:8])
    assert (flows.wait(run).status, flows.text("out.txt")) == ("success", "10;90000;")


def test_a_second_approver_needs_no_key_for_the_only_request_that_is_theirs(flows):
    run = flows.run(steps(approval("Pay?", "approvers: [a]"), approval("Really?", "approvers: [b]"))).identifier
    for person in "ab":
        result = flows.wait(flows.services.approvals.decide(run, True, actor=person).identifier)
    assert result.status == "success"


def test_a_correction_voids_the_open_request(flows):
    paused = flows.run(steps(approval("Pay {{ amount }}"), PAY), variables=VARIABLES, inputs={"amount": 120})
    seen = waiting(flows)
    flows.resume(paused, variables={"amount": 77000})
    for key in (seen.request, None):
        with pytest.raises(UserError, match="now asks “Pay 77000”"):
            flows.services.approvals.decide(paused.identifier, True, request=key)
    assert nothing_paid(flows)
    assert (decide(flows).status, flows.text("out.txt")) == ("success", "paid 77000;")


def test_the_new_request_says_what_was_changed_even_if_its_title_does_not(flows):
    body = steps(put("total", "{= amount | times: 2 =}"), approval("Pay {{ total }}", "details: Rent"), PAY)
    flows.resume(flows.run(body, variables=VARIABLES, inputs={"amount": 120}), variables={"amount": 77000})
    assert waiting(flows).details == "Rent\nChanged during the run: amount was 120, and is now 77000."


def test_a_corrected_secret_is_not_shown_to_the_approver(flows):
    paused = flows.run(steps(approval("Go?")), variables=inputs(password="string"), inputs={"password": "old-horse"})
    asking = flows.resume(paused, variables={"password": "new-horse"})
    assert "horse" not in f"{waiting(flows)}{asking.summary.question}"


@pytest.mark.parametrize("place", ["plain", "branch", "sub-workflow", "earlier loop"])
def test_a_correction_voids_an_approval_that_was_given(flows, place):
    ask = approval("Pay?", more="destination: ok")
    flows.write(steps(ask), name="inner")
    ask = {"plain": ask, "branch": when("a", "eq", "a", ask), "sub-workflow": call("inner")}.get(
        place, each("[A]", ask)
    )
    flows.run(steps(ask, BREAK, PAY), variables=VARIABLES, inputs={"amount": 120, "broken": True})
    asking = flows.resume(decide(flows), variables={"amount": 77000, "broken": False})
    assert (asking.status, nothing_paid(flows), "is now 77000" in waiting(flows).details) == ("paused", True, True)
    assert (decide(flows).status, flows.text("out.txt")) == ("success", "paid 77000;")


def test_items_that_were_approved_and_paid_are_not_asked_about_again(flows):
    body = steps(each("[A, B]", approval("Pay {{ x }}?"), fail("when: x == 'B' and broken"), append("{{ x }};")))
    flows.run(body, variables=VARIABLES, inputs={"broken": True})
    decide(flows)
    flows.resume(decide(flows), variables={"broken": False})
    assert waiting(flows).title == "Pay B?"
    assert (decide(flows).status, flows.text("out.txt")) == ("success", "A;B;")


def test_a_resume_that_changes_nothing_keeps_the_approval(flows):
    body = steps(approval("Pay?"), step("file.read", "src: in.txt"), PAY)
    flows.run(body, variables=VARIABLES, inputs={"amount": 120})
    failed = decide(flows)
    (flows.folder / "in.txt").touch()
    assert flows.resume(failed, variables={"amount": 120}).status == "success"


@pytest.mark.parametrize("ending", ["reject", "cancel"])
def test_finally_gets_the_approved_values_when_the_correction_is_not_approved(flows, ending):
    given = {"amount": 120, "broken": True}
    flows.run(steps(approval("Pay?"), BREAK), finally_=steps(PAY), variables=VARIABLES, inputs=given)
    run = flows.resume(decide(flows), variables={"amount": 77000, "broken": False}).identifier
    decide(flows, False) if ending == "reject" else flows.services.runs.cancel(run)
    assert (flows.wait(run).status, flows.text("out.txt")) == ("canceled", "paid 120;")


@pytest.mark.parametrize("test", ["when", "branch", "sub-workflow"])
def test_a_correction_does_not_get_around_an_approval_that_small_amounts_do_not_need(flows, test):
    ask = approval("Pay {{ amount }}?", more="when: amount > 1000")
    flows.write(steps(ask), name="inner", variables=VARIABLES)
    asks = {
        "when": [ask],
        "branch": [put("size", "{{ amount }}"), when("{{ size }}", "eq", "77000", approval("Pay?"))],
        "sub-workflow": [call("inner", 'props: {amount: "{= amount =}"}')],
    }
    failed = flows.run(steps(*asks[test], BREAK, PAY), variables=VARIABLES, inputs={"amount": 120, "broken": True})
    stopped = flows.resume(failed, variables={"amount": 77000, "broken": False})
    assert ("without asking" in stopped.summary.error, nothing_paid(flows)) == (True, True)
    assert flows.retry(stopped).summary.question.kind == "approval"


def test_a_correction_that_has_no_bearing_on_a_skipped_approval_goes_through(flows):
    body = steps(approval("Pay?", more="when: amount > 1000"), BREAK, PAY)
    failed = flows.run(body, variables=VARIABLES, inputs={"amount": 120, "broken": True})
    assert flows.resume(failed, variables={"broken": False}).status == "success"


@pytest.mark.parametrize(("change", "status"), [("nothing", "success"), ("input", "paused"), ("step", "paused")])
def test_a_retry_keeps_an_approval_only_if_nothing_has_changed(flows, change, status):
    before = [approval("Pay the rent?"), step("file.read", "src: in.txt")]
    flows.run(steps(*before, PAY), variables=VARIABLES, inputs={"amount": 120})
    failed = decide(flows)
    (flows.folder / "in.txt").touch()
    if change == "step":
        flows.write(steps(*before, append("paid 77000;")), variables=VARIABLES)
    assert flows.retry(failed, inputs={"amount": 77000} if change == "input" else {}).status == status


def test_whoever_corrected_the_run_cannot_be_its_second_person(flows):
    paused = flows.run(steps(approval("Pay?", "allowSelfApproval: false"), PAY), variables=VARIABLES)
    flows.services.runs.resume(paused.identifier, ResumeRequest(variables={"amount": 77000}), actor="approver")
    flows.wait(paused.identifier)
    with pytest.raises(UserError, match="You changed this run's variables"):
        decide(flows, actor="approver")


def test_whoever_started_or_corrected_a_run_is_no_second_person_for_a_run_that_it_starts(flows):
    runs = flows.services.runs
    flows.write(steps(approval("Pay?", "allowSelfApproval: false")), name="inner")
    path = flows.write(steps(BREAK, call("inner", "async: true")), variables=VARIABLES)
    parent = runs.start(RunRequest(file=str(path), inputs={"broken": True}), actor="ann").identifier
    flows.wait(parent)
    runs.resume(parent, ResumeRequest(variables={"broken": False}), actor="bob")
    until(flows.services.approvals.list)
    for person, reason in (("ann", "You started this run"), ("bob", "You changed this run's variables")):
        with pytest.raises(UserError, match=reason):
            decide(flows, actor=person)
    assert decide(flows, actor="cy").status == "success"


@pytest.mark.parametrize(("approved", "status"), [(True, "success"), (False, "canceled")])
def test_the_answer_counts_for_a_run_that_0_1_0_paused_with_an_empty_journal(flows, monkeypatch, approved, status):
    with monkeypatch.context() as old:
        old.setattr("tipeline.engine.variables.approvals.ApprovalSteps.begin", lambda _: None)
        flows.run(steps(approval("Pay 900?"), append("paid;")))
    with flows.services.store.writing():
        flows.services.store.database.execute_sql("DELETE FROM journal")
    assert (decide(flows, approved).status, (flows.folder / "out.txt").exists()) == (status, approved)


def test_a_retry_asks_again_for_what_was_rejected_but_not_for_done_items(flows):
    flows.run(EACH_PAYMENT, variables=VARIABLES, inputs={"amount": 1})
    flows.resume(flows.wait(waiting(flows).run), variables={"amount": 2})
    decide(flows)
    flows.retry(decide(flows, False))
    assert waiting(flows).title == "Pay 90000?"
    assert (decide(flows).status, flows.text("out.txt")) == ("success", "10;90000;")


@pytest.mark.parametrize("marks_rows", [False, True])
def test_an_approval_does_not_lead_to_paying_from_a_table_that_was_corrected_meanwhile(flows, marks_rows):
    table = flows.folder / "rows.csv"
    table.write_text("Id,Amount,State\nA,1,\nB,2,\nC,300,\n")
    mark = [step("table.update", 'path: rows.csv, key: {Id: "{{ x.Id }}"}, values: {State: paid}')] * marks_rows
    body = [approval("Pay {{ x.Id }}?", more="when: x.Id != 'C'"), append("{{ x.Amount }};"), *mark]
    flows.run(steps(step("table.read", "path: rows.csv", "destination: rows"), each("rows", *body, label="{{ x.Id }}")))
    assert decide(flows).summary.question.kind == "approval"
    table.write_text(table.read_text().replace("300", "30"))
    asking = decide(flows)
    assert ("rows.csv has been changed" in asking.summary.question.message, flows.text("out.txt")) == (True, "1;")
    flows.retry(asking)
    assert (decide(flows).status, flows.text("out.txt")) == ("success", "1;2;30;")


@pytest.mark.parametrize("shown", ["_global.account", "account"])
def test_a_global_that_the_request_showed_is_not_used_with_another_value(flows, shown):
    flows.services.variables.set("account", "ONE")
    copy = put("account", "{{ _global.account }}")
    flows.run(steps(copy, approval(f"Pay from {{{{ {shown} }}}}?"), append("{{ _global.account }}")))
    flows.services.variables.set("account", "TWO")
    failed = decide(flows)
    assert ("“account” has been changed" in failed.summary.error, nothing_paid(flows)) == (True, True)
    flows.retry(failed)
    assert (waiting(flows).title, decide(flows).status, flows.text("out.txt")) == ("Pay from TWO?", "success", "TWO")


def test_the_key_of_a_canceled_request_does_not_fit_that_of_its_retry(flows):
    paused = flows.run(steps(approval("Pay {{ amount }}?"), PAY), variables=VARIABLES, inputs={"amount": 2000})
    seen = waiting(flows)
    flows.services.runs.cancel(paused.identifier)
    retried = flows.retry(flows.wait(paused.identifier), inputs={"amount": 9000})
    with pytest.raises(UserError, match="no such request"):
        flows.services.approvals.decide(retried.identifier, True, request=seen.request)
    assert (decide(flows).status, flows.text("out.txt")) == ("success", "paid 9000;")


def test_the_key_of_another_run_s_request_is_refused(flows):
    seen = flows.run(steps(approval("Pay {{ amount }}?")), variables=inputs(amount="number"), inputs={"amount": 10})
    other = flows.again(inputs={"amount": 90000})
    with pytest.raises(UserError):
        flows.services.approvals.decide(other.identifier, True, request=seen.summary.question.key)


def as_an_older_version_showed_it(flows, title):
    with flows.services.store.writing():
        ApprovalRecord.update(title=title).execute()


@pytest.mark.parametrize(
    ("approved", "status", "paid"), [(True, "success", "paid 600;end"), (False, "canceled", "end")]
)
def test_a_request_that_showed_another_figure_before_an_upgrade_is_asked_again(flows, approved, status, paid):
    actions = steps(approval("Pay {{ amount }}?"), PAY)
    flows.run(actions, variables=VARIABLES, inputs={"amount": 600}, finally_=steps(append("end")))
    as_an_older_version_showed_it(flows, "Pay 400?")
    assert (decide(flows).status, waiting(flows).title, nothing_paid(flows)) == ("paused", "Pay 600?", True)
    assert (decide(flows, approved).status, flows.text("out.txt")) == (status, paid)


def test_after_an_upgrade_only_an_approval_with_work_ahead_is_asked_again(flows):
    read = step("file.read", 'src: "{{ x }}.txt"')
    (flows.folder / "10.txt").touch()
    flows.run(steps(each("[10, 20]", approval("Pay {{ x }}?"), read, append("{{ x }};"))))
    decide(flows)
    failed = decide(flows)
    as_an_older_version_showed_it(flows, "Pay 5?")
    (flows.folder / "20.txt").touch()
    assert (flows.resume(failed).status, waiting(flows).title, flows.text("out.txt")) == ("paused", "Pay 20?", "10;")
    assert (decide(flows).status, flows.text("out.txt")) == ("success", "10;20;")
