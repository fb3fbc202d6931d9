"""A send that the user has skipped, because it may have got through, is not made by a later retry."""

import pytest

from tests.runs.steps import append, each, group, inputs, step, steps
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


def test_the_question_tells_how_to_finish_an_item_with_the_input_that_was_sent(flows, inbox):
    body = each("[A]", inbox.post("{{ fee }}"), step("file.read", "src: gate.txt"), append("{{ fee }}"))
    failed = flows.run(steps(body), variables=inputs(fee="number"), inputs={"fee": 2})
    (flows.folder / "gate.txt").write_text("open")
    asking = flows.retry(failed, inputs={"fee": 3})
    assert "may record what was not sent" in asking.summary.question.message
    flows.services.runs.cancel(asking.identifier)
    result = flows.retry(flows.wait(asking.identifier), inputs={"fee": 2})
    assert (result.status, inbox.received, flows.text("out.txt")) == ("success", ["2"], "2")
