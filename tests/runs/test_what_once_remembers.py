"""An item counts as done only for the work that was done for it, and goes into one run's total."""

from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from tests.runs.steps import append, approval, each, fail, inputs, put, read, step, steps, when
from tests.runs.test_approvals import decide
from tests.runs.test_items import SCAN, once, scan

STATE, PAY = read("{{ x }}.txt", "state"), append("{{ x }};")
ON_HOLD = "when: state == 'hold'"
COUNT = put("n", "{= n | plus: 1 =}")


def states(flows, **of_items):
    for name, state in of_items.items():
        (flows.folder / f"{name}.txt").write_text(state)


@pytest.mark.parametrize(
    "body",
    [
        [step("flow.next", more=ON_HOLD), PAY],
        [when("{{ state }}", "neq", "hold", PAY)],
        [append("{{ x }};", more="when: state != 'hold'")],
    ],
)
def test_an_item_that_was_passed_over_is_done_later(flows, body):
    states(flows, A="hold", B="free")
    flows.run(steps(once(STATE, *body, values="[A, B]")))
    states(flows, A="free")
    flows.again()
    last = flows.again()
    assert (flows.text("out.txt"), last.items.total, last.items.skipped) == ("B;A;", 0, 2)


def test_a_loop_that_only_collects_remembers_what_it_has_collected(flows):
    states(flows, A="hold", B="free")
    loop = once(STATE, step("flow.next", more=ON_HOLD), put("all", "{{ all }}{{ x }}"), values="[A, B]")
    flows.run(steps(put("all", "-"), loop, append("{{ all }}")))
    states(flows, A="free")
    flows.again()
    assert flows.text("out.txt") == "-B-A"


@pytest.mark.parametrize(("answer", "paid"), [("later", "1A;0"), ("done", "10")])
def test_an_item_that_only_went_into_a_report_is_asked_about(flows, answer, paid):
    states(flows, A="hold")
    loop = once(STATE, when("{{ state }}", "eq", "hold", COUNT, step("flow.next")), PAY)
    flows.resume(flows.run(steps(put("n", "0"), loop, append("{{ n }}"))), choice=answer)
    states(flows, A="free")
    assert (flows.again().status, flows.text("out.txt")) == ("success", paid)


def test_a_rejected_item_is_not_asked_about_again(flows):
    flows.run(
        steps(once(approval("Pay?", "onReject: continue", "destination: ok"), append("A", more="when: ok.approved")))
    )
    assert (decide(flows, False).status, flows.again().items.skipped) == ("success", 1)


@pytest.mark.parametrize("key", ["", ', onceKey: "{{ x }}"'])
@pytest.mark.parametrize(("answer", "paid"), [("do", "A Oct;B Oct;A Nov;B Nov;"), ("skip", "A Oct;B Oct;")])
def test_another_month_asks_once(flows, key, answer, paid):
    loop = each("[A, B]", put("text", "{{ x }} {{ month }}"), append("{{ text }};"), params=f"once: true{key}")
    flows.run(steps(loop), variables=inputs(month="string"), inputs={"month": "Oct"})
    asking = flows.again(inputs={"month": "Nov"})
    assert "another value of “month”" in asking.summary.question.message
    assert flows.resume(asking, choice=answer, for_all=True).status == "success"
    for month in ("Nov", "Oct") if answer == "do" else ("Nov",):
        assert flows.again(inputs={"month": month}).status == "success"
    assert flows.text("out.txt") == paid


def test_the_time_the_run_and_the_source_of_the_list_make_no_new_item(flows):
    variables = inputs(names="array", day="date")[:-1] + ', {name: id, type: string, value: "{{ _run.id }}"}]'
    loop = once(append("{{ x }}{{ now }}{{ day }}{{ id }}{{ _run.id }};"), values="names")
    flows.run(steps(loop), variables=variables, inputs={"names": ["A"]})
    assert (flows.again(inputs={"names": ["A", "B"]}).status, flows.text("out.txt").count(";")) == ("success", 2)


@pytest.mark.parametrize(
    ("body", "totals"),
    [([PAY, COUNT, SCAN], "2;0;0;"), ([COUNT, PAY, SCAN], "2;0;0;"), ([PAY, SCAN, COUNT], "1;0;1;")],
)
def test_a_half_done_item_is_in_the_total_of_one_run(flows, body, totals):
    scan(flows, "A")
    flows.run(steps(put("n", "0"), once(*body, values="[A, B]"), append("{{ n }};", "totals.txt")))
    flows.again()
    scan(flows, "B")
    assert (flows.again().status, flows.text("out.txt"), flows.text("totals.txt")) == ("success", "A;B;", totals)


@pytest.mark.parametrize("second", ["retry", "run after a stop"])
def test_a_half_done_item_is_counted_if_no_other_total_has_it(flows, second):
    loop = once(PAY, COUNT, SCAN, more="onError: nextItem" if second == "retry" else "")
    first = flows.run(steps(put("n", "0"), loop, step("file.write", 'src: total.txt, data: "{{ n }}"')))
    scan(flows)
    assert (flows.retry(first) if second == "retry" else flows.again()).status == "success"
    assert flows.text("total.txt") == "1"


def test_a_resume_and_a_retry_of_the_finishing_run_do_not_count_it_either(flows):
    total = step("file.write", 'src: total.txt, data: "{{ n }}"')
    flows.run(
        steps(put("n", "0"), once(PAY, COUNT, SCAN), fail("when: broken"), total), variables=inputs(broken="boolean")
    )
    scan(flows)
    failed = flows.resume(flows.again(inputs={"broken": True}))
    assert (flows.retry(failed, inputs={"broken": False}).status, flows.text("total.txt")) == ("success", "0")


@pytest.mark.parametrize(("choice", "total"), [("out", "0"), ("in", "200")])
def test_a_total_that_an_undone_run_has_sent_is_asked_about(flows, inbox, choice, total):
    body = [inbox.post("{{ x }}"), put("total", "{= total | plus: x =}"), append("{{ x }};"), read("gate", "gate")]
    loop = each("[200]", *body, params="once: true", more="onError: nextItem")
    first = flows.run(steps(put("total", "0"), loop, inbox.post("total {{ total }}")))
    flows.services.runs.undo(first.identifier)
    (flows.folder / "gate").touch()
    assert flows.resume(flows.again(), choice=choice).status == "success"
    assert (inbox.received, flows.text("out.txt")) == (["200", "total 200", f"total {total}"], "200;")


@pytest.mark.parametrize("remembers", ["once", "nothing done"])
def test_a_department_s_total_does_not_lose_the_items_of_a_partly_done_run(flows, inbox, remembers):
    inbox.answer = lambda body: 422 if body == ("90" if remembers == "once" else "20") else 200
    inner = each("[20, 90]", inbox.post("{{ x }}"), put("total", "{= total | plus: x =}"), params="once: true")
    body = [put("total", "0"), inner, inbox.post("total {{ total }}")]
    first = flows.run(steps(each("[Sales]", *body, name="d", label="{{ d }}", more="onError: nextItem")))
    inbox.answer = lambda body: 200
    result = flows.again()
    if remembers == "once":
        assert f"The run {first.run_id} did some of the items within Sales" in result.summary.question.message
        flows.services.runs.cancel(result.identifier)
        flows.wait(result.identifier)
        result = flows.retry(first)
    assert (result.status, inbox.received) == ("success", ["20", "90", "total 110"])


@pytest.mark.parametrize(
    ("before", "sent", "changed"),
    [
        ([], "{{ today | date: '%Y' }}", "the year"),
        ([put("period", "{{ today | date: '%B %Y' }}")], "{{ period }}", "the month"),
        ([], "{{ today | date: '%d %B %Y' }}", None),
    ],
)
def test_a_done_item_is_asked_about_when_the_period_that_it_sent_has_passed(
    flows, inbox, monkeypatch, before, sent, changed
):
    flows.run(steps(*before, each("[A]", inbox.post(sent), params="once: true")))
    next_year = date.today() + timedelta(days=366)
    monkeypatch.setattr("tipeline.engine.items.once.date", SimpleNamespace(today=lambda: next_year))
    result = flows.again()
    if changed:
        assert f"another value of “{changed}”" in result.summary.question.message
        flows.resume(result, choice="skip")
    assert (flows.again().status, len(inbox.received)) == ("success", 1)
