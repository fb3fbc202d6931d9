"""Approvals, alerts and the cache."""

import os

import pytest

from tests.runs.steps import append, call, each, inputs, say, step, steps
from tests.support.runs import until
from tipeline.services import Services
from tipeline.workflow.problems import UserError


def asks(params=""):
    return step("approval.request", f'title: "Pay?"{params and ", "}{params}', "destination: d")


def test_an_approval_pauses_with_no_process_held_and_survives_a_restart(flows):
    body = steps(append("a;"), asks("details: Much"), append("{{ d.approved }} {{ d.comment }};"))
    paused = flows.run(body, finally_=steps(append("end")))
    assert (paused.status, flows.services.processes.active(), flows.text("out.txt")) == ("paused", [], "a;")
    with Services.open() as restarted:
        assert [(row.title, row.details) for row in restarted.approvals.list()] == [("Pay?", "Much")]
        restarted.approvals.decide(paused.run_id, True, "fine")
        assert restarted.runs.wait(paused.identifier).status == "success"
        assert restarted.approvals.list() == []
    assert flows.text("out.txt") == "a;true fine;end"


def test_each_pass_of_a_loop_asks_for_itself(flows):
    run = flows.run(steps(each("[A, B]", asks("onReject: continue"), append("{{ x }}{{ d.approved }};")))).identifier
    for approved in (False, True):
        flows.services.approvals.decide(run, approved)
        result = flows.wait(run)
    assert (result.status, flows.text("out.txt")) == ("success", "Afalse;Btrue;")


def test_a_rejection_cancels_the_run_and_a_resume_asks_again(flows):
    run = flows.run(steps(asks(), append("paid")), finally_=steps(say("end"))).identifier
    flows.services.approvals.decide(run, False)
    rejected = flows.wait(run)
    assert (rejected.status, flows.said(rejected)) == ("canceled", ["end"])
    assert flows.resume(rejected).summary.question.kind == "approval"


def test_canceling_a_paused_run_runs_finally(flows):
    run = flows.run(steps(asks()), finally_=steps(append("end"))).identifier
    flows.services.runs.cancel(run)
    assert (flows.wait(run).status, flows.text("out.txt"), flows.services.approvals.list()) == ("canceled", "end", [])


@pytest.mark.parametrize(("rule", "status"), [("approve", "success"), ("reject", "canceled")])
def test_an_approval_times_out_as_set(flows, rule, status):
    run = flows.run(steps(asks(f"timeout: 300ms, onTimeout: {rule}"))).identifier
    until(lambda: flows.services.approvals.resume_overdue() or flows.wait(run).status != "paused")
    assert flows.wait(run).status == status


@pytest.mark.parametrize(
    ("rule", "message"), [("approvers: [auditor]", "Only auditor"), ("allowSelfApproval: false", "someone else")]
)
def test_only_those_who_may_can_approve(flows, rule, message):
    run = flows.run(steps(asks(rule))).identifier
    with pytest.raises(UserError, match=message):
        flows.services.approvals.decide(run, True)


def test_an_alert_counts_up_until_it_is_resolved(flows):
    raised = step("alert.raise", "title: Low stock, key: stock", "destination: a")
    result = flows.run(steps(each("[1, 2]", raised, say("{{ a.count }} {{ a.isNew }}"))))
    assert flows.said(result) == ["1 true", "2 false"]
    assert [(row.title, row.count, row.workflow) for row in flows.services.alerts.list()] == [("Low stock", 2, "flow")]
    flows.run(steps(step("alert.resolve", "key: stock"), step("alert.resolve", "key: unknown")))
    assert flows.services.alerts.list() == []


def random_number(ttl="1h"):
    return steps(step("math.random", "min: 0, max: 1000000000", f"destination: v, cache: {{ttl: {ttl}}}"))


def test_a_cached_step_gives_its_stored_result_until_it_is_refreshed_or_cleared(flows):
    first = flows.run(random_number(), variables=inputs(v="string")).outputs
    assert flows.again().outputs == first
    assert flows.again(cache="off").outputs != first
    assert flows.again().outputs == first
    assert [row.hits for row in flows.services.cache.list().rows] == [2]
    refreshed = flows.again(cache="refresh").outputs
    assert first != refreshed == flows.again().outputs
    assert flows.services.cache.clear() == 1
    assert flows.again().outputs != refreshed


def test_a_cached_result_expires(flows):
    first = flows.run(random_number("1s"), variables=inputs(v="string")).outputs
    until(lambda: flows.again().outputs != first)
    assert flows.services.cache.list().total == 1


def test_a_cached_file_counts_by_size_and_time_and_is_not_stored_in_clear(flows):
    path = flows.folder / "in.txt"
    path.write_text("first-content")
    body = steps(step("file.read", "src: in.txt", "destination: password, cache: {ttl: 1h}"), append("{{ password }};"))
    flows.run(body)
    path.write_text("other-content")
    os.utime(path, (1, 1))
    flows.again()
    assert flows.text("out.txt") == "first-content;other-content;"
    assert not any(
        b"first-content" in file.read_bytes() for file in flows.services.home.root.rglob("*") if file.is_file()
    )


def test_the_cache_keeps_to_its_size(flows):
    flows.services.settings.set("cacheSizeMb", 1)
    for name in "abc":
        (flows.folder / name).write_text(name * 300_000)
    flows.run(steps(each("[a, b, c]", step("file.read", 'src: "{{ x }}", encoding: utf-8', "cache: {ttl: 1h}"))))
    assert flows.services.cache.list().total == 2


def test_a_cached_workflow_is_reused_for_the_same_inputs(flows):
    variables = "[{name: n, type: number, visibility: public}, {name: v, type: string, output: true}]"
    flows.write(
        steps(step("math.random", "min: 0, max: 1000000000", "destination: v")),
        name="inner",
        variables=variables,
        top="cache: {ttl: 1h}",
    )
    body = steps(each("[1, 2, 1]", call("inner", 'props: {n: "{= x =}"}, outputs: {v: v}'), say("{{ v }}")))
    one, two, one_again = flows.said(flows.run(body))
    assert one == one_again != two
