"""Each item takes the register's last number plus one, sends it, and then adds its row."""

import pytest

from tests.runs.steps import call, each, inputs, put, step, steps
from tests.runs.test_items import NEXT, READ, rows
from tests.support.runs import until

DRAW = [step("table.read", "path: register.csv", "destination: register"), put("n", "{= register.last.No | plus: 1 =}")]
ENTER = step("table.write", 'path: register.csv, mode: append, rows: [{No: "{= n =}", Name: "{{ x }}"}]')


@pytest.fixture
def register(flows, inbox):
    path = flows.folder / "register.csv"
    path.write_text("No,Name\n100,Old\n")
    loop = each("names", *DRAW, inbox.post("{{ n }},{{ x }}"), ENTER, more=NEXT)
    flows.write(steps(loop), variables=inputs(names="array"))
    return path


@pytest.mark.parametrize("recover", ["resume", "retry"])
def test_an_item_that_may_have_sent_its_number_holds_up_the_next(flows, inbox, register, recover):
    inbox.answer = lambda body: None if body == "102,B" else 200
    failed = flows.again(inputs={"names": ["A", "B", "C"]})
    assert (failed.status, inbox.received) == ("failed", ["101,A", "102,B"])
    asking = getattr(flows, recover)(failed)
    assert "data: 102,B" in asking.summary.question.lines
    assert flows.resume(asking, answer="skip").status == "success"
    assert register.read_text().split()[2:] == inbox.received == ["101,A", "102,B", "103,C"]


def test_an_item_that_was_refused_leaves_its_number_to_the_next(flows, inbox, register):
    inbox.answer = lambda body: 422 if body.endswith("B") else 200
    assert (flows.again(inputs={"names": ["B", "C"]}).status, inbox.received) == ("partial", ["101,C"])


def test_two_runs_take_turns(flows, inbox, register):
    second = []

    def start_another(body):
        if not second:
            second.append(flows.start(inputs={"names": ["B"]}))
            until(lambda: flows.services.runs.summary(second[0]).current_step)
        return 200

    inbox.answer = start_another
    assert (flows.again(inputs={"names": ["A"]}).status, flows.wait(second[0]).status) == ("success", "success")
    assert register.read_text().split()[2:] == inbox.received == ["101,A", "102,B"]


def test_a_number_that_a_colleague_has_taken_meanwhile_is_not_entered(flows, inbox, register):
    inbox.answer = lambda body: register.write_text("No,Name\n100,Old\n101,Hand\n") and 200
    (failure,) = flows.again(inputs={"names": ["A"]}).failures
    assert ("since the last number was read" in failure.message, register.read_text().count("101")) == (True, 1)


def test_the_question_of_an_unknown_outcome_shows_what_has_been_corrected_since(flows, inbox):
    rows(flows, "Alder,20,")
    inbox.answer = lambda body: 500
    first = flows.run(steps(READ, each("rows", inbox.post("{{ x.Invoice }}"), label="{{ x.Name }}", more=NEXT)))
    rows(flows, "Alder,25,")
    question = flows.retry(first).summary.question
    assert ("other values then" in question.message, question.lines[0]) == (True, "data: 20 before, 25 now")


def test_a_retry_writes_a_corrected_row_under_the_number_that_it_had(flows, register):
    workflow = steps(*DRAW, ENTER, step("file.read", "src: A.scan"))
    first = flows.run(workflow, variables=inputs(x="string"), inputs={"x": "A"})
    (flows.folder / "A.scan").touch()
    assert (flows.retry(first, inputs={"x": "B"}).status, register.read_text().split()[2:]) == ("success", ["101,B"])


def test_a_new_run_does_not_give_out_a_number_that_a_stopped_run_has_sent(flows, inbox, register):
    inbox.answer = lambda body: None if body == "101,A" else 200
    failed = flows.again(inputs={"names": ["A"]})
    second = flows.again(inputs={"names": ["B"]})
    assert (failed.run_id in second.failures[0].message, inbox.received) == (True, ["101,A"])
    assert (flows.resume(flows.resume(failed), answer="skip").status, flows.retry(second).status) == ("success",) * 2
    assert register.read_text().split()[2:] == inbox.received == ["101,A", "102,B"]


def test_a_number_that_was_refused_is_free_for_the_next_run(flows, inbox, register):
    inbox.answer = lambda body: 422 if body.endswith("A") else 200
    flows.again(inputs={"names": ["A"]})
    assert (flows.again(inputs={"names": ["B"]}).status, inbox.received) == ("success", ["101,B"])


@pytest.mark.parametrize("is_sent_first", [True, False])
def test_a_register_that_is_read_before_the_loop_is_watched_to_its_end(flows, inbox, register, is_sent_first):
    def enter_by_hand(body):
        return register.write_text(register.read_text() + "103,Hand\n") and 200 if body == "102,B" else 200

    body = [inbox.post("{{ n }},{{ x }}"), ENTER]
    loop = each("names", put("n", "{= n | plus: 1 =}"), *(body if is_sent_first else body[::-1]), more=NEXT)
    workflow = steps(DRAW[0], put("n", "{= register.last.No =}"), loop)
    inbox.answer = enter_by_hand
    result = flows.run(workflow, variables=inputs(names="array"), inputs={"names": ["A", "B", "C"]})
    assert (result.failures[-1].item, inbox.received) == ("C", ["101,A", "102,B"])
    assert flows.again(inputs={"names": ["D"]}).status == "success"


def test_a_global_that_is_saved_after_the_send_is_not_given_out_again(flows, inbox):
    flows.services.variables.set("last", 100, type="number")
    inbox.answer = lambda body: None if body == "101,A" else 200
    body = [put("n", "{= _global.last | plus: 1 =}"), inbox.post("{{ n }},{{ x }}"), put("_global.last", "{= n =}")]
    failed = flows.run(
        steps(each("names", *body, more=NEXT)), variables=inputs(names="array"), inputs={"names": ["A", "B"]}
    )
    assert (flows.again(inputs={"names": ["C"]}).status, inbox.received) == ("partial", ["101,A"])
    assert (flows.resume(flows.retry(failed), answer="skip").status, inbox.received) == ("success", ["101,A", "102,B"])


@pytest.mark.parametrize("is_entered_first", [False, True])
def test_after_an_undo_a_run_asks_before_it_gives_out_a_number_that_was_sent(flows, inbox, register, is_entered_first):
    if is_entered_first:
        flows.write(steps(each("names", *DRAW, ENTER, inbox.post("{{ n }},{{ x }}"))), variables=inputs(names="array"))
    flows.services.runs.undo(flows.again(inputs={"names": ["A"]}).identifier)
    assert "have sent numbers" in flows.again(inputs={"names": ["B"]}).summary.question.message
    register.write_text("No,Name\n100,Old\n101,A\n")
    assert (flows.again(inputs={"names": ["B"]}).status, inbox.received) == ("success", ["101,A", "102,B"])


@pytest.mark.parametrize("kind", ["sub-workflow", "row count", "steps"])
def test_other_ways_of_taking_the_next_number_hold_up_the_next_item_too(flows, inbox, register, kind):
    flows.write(
        steps(DRAW[0], put("next", "{= register.last.No | plus: 1 =}")), name="draw", variables=inputs(next="number")
    )
    draw = (
        [call("draw", "outputs: {n: next}")]
        if kind == "sub-workflow"
        else [DRAW[0], put("n", "{= register.size | plus: 100 =}")]
    )
    if kind == "steps":
        count = step("array.length", 'array: "{= register =}"', "destination: count")
        draw = [DRAW[0], count, step("math.add", 'augend: "{= count =}", addend: 100', "destination: n")]
    inbox.answer = lambda body: None
    assert flows.run(steps(each("[A, B]", *draw, inbox.post("{{ n }},{{ x }}"), ENTER, more=NEXT))).status == "failed"
    assert inbox.received == ["101,A"]


def test_going_on_with_a_changed_register_names_the_number_clash(flows, inbox, register):
    inbox.answer = lambda body: 422
    failed = flows.run(steps(*DRAW, inbox.post("{{ n }}"), ENTER), variables=inputs(x="string"), inputs={"x": "A"})
    inbox.answer = lambda body: 200
    register.write_text("No,Name\n100,Old\n101,Colleague\n")
    asking = flows.resume(flows.resume(failed), answer="skip")
    assert ("may have taken the same number" in asking.summary.question.message, inbox.received) == (True, [])
    assert (flows.retry(asking).status, inbox.received) == ("success", ["102"])


def test_a_half_done_item_keeps_the_number_that_it_has_sent_and_entered(flows, inbox, register):
    inbox.answer = lambda body: 422 if body in ("101,A", "note 102") else 200
    loop = each("[A, B, C, D]", *DRAW, inbox.post("{{ n }},{{ x }}"), ENTER, inbox.post("note {{ n }}"), more=NEXT)
    first = flows.run(steps(loop))
    inbox.answer = lambda body: 200
    result = flows.retry(first)
    result = flows.resume(result, choice="sent") if result.status == "paused" else result
    assert (result.status, sorted(register.read_text().split()[2:])) == (
        "success",
        ["101,B", "102,C", "103,D", "104,A"],
    )
    assert sorted(inbox.received)[4:] == [f"note {number}" for number in range(101, 105)]
