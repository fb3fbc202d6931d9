"""A retry keeps the variables that were corrected when the earlier run was resumed, or asks."""

import pytest

from tests.runs.steps import append, approval, each, fail, put, step, steps
from tipeline.features.runs.requests import ResumeRequest
from tipeline.workflow.problems import UserError

GATE = step("file.read", "src: gate.txt")
LOOP = each(
    "[A, B]", fail("when: x == 'B' and _run.trigger != 'retry'"), append("{{ x }}{{ rate }};"), more="onError: nextItem"
)


def corrected(flows, *first, **parts):
    """A run that was resumed with the rate 4, and whose item B has failed."""
    failed = flows.run(steps(*first, GATE, LOOP), **parts)
    (flows.folder / "gate.txt").write_text("open")
    partial = flows.resume(failed, variables={"rate": 4})
    assert (partial.status, flows.text("out.txt")) == ("partial", "A4;")
    return partial


def test_a_private_variable_keeps_its_correction(flows):
    partial = corrected(flows, variables="[{name: rate, type: number, value: 3}]")
    assert (flows.retry(partial).status, flows.text("out.txt")) == ("success", "A4;B4;")


def test_a_value_that_the_workflow_has_been_given_since_comes_first(flows):
    partial = corrected(flows, variables="[{name: rate, type: number, value: 3}]")
    flows.write(steps(GATE, LOOP), variables="[{name: rate, type: number, value: 5}]")
    assert (flows.retry(partial).status, flows.text("out.txt")) == ("success", "A4;B5;")


def test_a_retry_asks_before_a_step_sets_the_variable_anew(flows):
    asking = flows.retry(corrected(flows, put("rate", "{= 3 =}")))
    assert "corrected “rate”" in asking.summary.question.message
    flows.write(steps(put("rate", "{= 4 =}"), GATE, LOOP))
    asking = flows.retry(asking)
    assert (asking.status, flows.text("out.txt")) == ("paused", "A4;")
    assert (flows.resume(asking, answer="skip").status, flows.text("out.txt")) == ("success", "A4;B4;")


def test_whoever_corrected_the_run_is_no_second_person_for_its_retry(flows):
    asks = approval("Pay?", "allowSelfApproval: false")
    failed = flows.run(steps(GATE, asks), variables="[{name: rate, type: number, value: 3}]")
    flows.services.runs.resume(failed.identifier, ResumeRequest({"rate": 4}), actor="bob")
    flows.wait(failed.identifier)
    (flows.folder / "gate.txt").write_text("open")
    with pytest.raises(UserError, match="You changed this run's variables"):
        flows.services.approvals.decide(flows.retry(failed).identifier, True, actor="bob")
