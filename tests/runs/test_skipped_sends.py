"""A send that the user has skipped, because it may have got through, is not made by a later retry."""

import pytest

from tests.runs.steps import append, each, group, step, steps
from tests.support.inbox import Inbox


@pytest.mark.parametrize("skipped_in", ["resume", "retry"])
@pytest.mark.parametrize("amount", [10, 20])
def test_also_when_an_earlier_try_of_its_block_was_refused(flows, skipped_in, amount):
    with Inbox() as inbox:
        answers = iter([503, None])
        inbox.answer = lambda _: next(answers, 200)
        paying = group(inbox.post("{{ x }} {{ amount }}"), more="retry: {times: 1, wait: 0}")
        variables = "[{name: amount, type: number, visibility: public, value: 10}]"
        failed = flows.run(steps(each("[A]", paying, step("file.read", "src: gate.txt"))), variables=variables)
        asking = getattr(flows, skipped_in)(failed)
        assert asking.summary.question.kind == "unknown"
        failed = flows.resume(asking, answer="skip")
        (flows.folder / "gate.txt").write_text("open")
        retried = flows.retry(failed, inputs={"amount": amount})
        assert (retried.status, inbox.received) == ("success" if amount == 10 else "paused", ["A 10"])


def test_outside_a_loop_the_question_tells_how_to_finish_with_the_global_that_was_sent(flows, inbox):
    fee = "{{ _global.fee }}"
    flows.services.variables.set("fee", 2)
    failed = flows.run(steps(inbox.post(fee), step("file.read", "src: gate.txt"), append(fee)))
    (flows.folder / "gate.txt").write_text("open")
    flows.services.variables.set("fee", 3)
    asking = flows.retry(failed)
    assert "may record what was not sent" in asking.summary.question.message
    flows.services.runs.cancel(asking.identifier)
    flows.services.variables.set("fee", 2)
    result = flows.retry(flows.wait(asking.identifier))
    assert (result.status, inbox.received, flows.text("out.txt")) == ("success", ["2"], "2")
