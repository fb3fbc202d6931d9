"""No item gets another's data, and none is sent twice."""

import threading

import pytest

from tests.runs.steps import append, approval, each, fail, group, inputs, put, read, say, step, steps, when
from tests.support.apps import parsed
from tipeline.features.runs.requests import ResumeRequest

READ = step("table.read", "path: rows.csv", "destination: rows")
NEXT = "onError: nextItem"
SCAN = step("file.read", 'src: "{{ x }}.scan"')


def rows(flows, *lines):
    (flows.folder / "rows.csv").write_text("\n".join(["Name,Invoice,State", *lines]))


def billing(*body, params=""):
    body = body or [append("{{ x.Invoice }};")]
    return steps(READ, each("rows", *body, label="{{ x.Name }}", params=f"once: true{params}", more=NEXT))


def once(*body, values="[A]", more=NEXT):
    return each(values, *body, params="once: true", more=more)


def scan(flows, name="A"):
    (flows.folder / f"{name}.scan").touch()


@pytest.mark.parametrize("label", ["{{ x }}", ""])
@pytest.mark.parametrize(
    "sets",
    [
        put("v", "{{ x }}", "when: x == 'A'"),
        when("{{ x }}", "eq", "A", put("v", "A")),
        step("file.read", 'src: "{{ x }}.txt"', "destination: v, onError: continue"),
        each("[1]", put("v", "A", "when: x == 'A'"), name="y", label=""),
    ],
)
def test_what_is_set_only_inside_a_loop_starts_each_item_unset(flows, sets, label):
    (flows.folder / "A.txt").write_text("A")
    loop = each("[A, B]", sets, say("{{ v | default: 'none' }}"), label=label)
    assert flows.said(flows.run(steps(loop, loop, say("last {{ v }}")))) == ["A", "none", "A", "none", "last A"]


def test_an_item_that_lacks_a_value_fails_and_names_it(flows):
    result = flows.run(steps(each("[A, B]", put("number", "1", "when: x == 'A'"), append("{{ number }}"), more=NEXT)))
    assert [(failure.item, "number" in failure.message) for failure in result.failures] == [("B", True)]


@pytest.mark.parametrize(("start", "variables"), [([put("sum", "0")], "[]"), ([], inputs(sum="number")), ([], "[]")])
def test_totals_go_on_from_item_to_item(flows, start, variables):
    loop = each("[1, 2, 4]", put("sum", "{= sum | default: 0 | plus: x =}"))
    assert flows.said(flows.run(steps(*start, loop, say("{{ sum }}")), variables=variables)) == ["7"]


def test_a_subtotal_of_an_inner_loop_starts_anew_for_each_outer_item(flows):
    inner = each("[1, 2]", put("sum", "{= sum | default: 0 | plus: y =}"), name="y", label="")
    assert flows.said(flows.run(steps(each("[A, B]", inner, say("{{ sum }}"))))) == ["3", "3"]


def test_a_while_loop_keeps_what_steers_it(flows):
    body = [say("{{ page | default: 0 }}"), put("page", "{= i | plus: 1 =}"), put("more", "{{ i }}")]
    test = 'firstOperand: "{{ more }}", compareAs: string, operator: neq, secondOperand: "2", indexVariable: i'
    loop = step("flow.conditionalLoop", f"{test}, actions: {steps(*body)}")
    assert flows.said(flows.run(steps(put("more", "0"), loop))) == ["0", "1", "2"]


def test_a_value_that_is_meant_to_come_from_the_pass_before_is_pointed_out(flows):
    flows.write(steps(each("[A, B]", say("{{ last | default: '' }}"), put("last", "{{ x }}"))))
    (problem,) = flows.services.workflows.validate(parsed(flows.text("flow.yaml")))
    assert "“last” is used before it is set" in problem.message


def test_an_item_does_not_see_the_error_of_the_one_before(flows):
    loop = each("[A, B]", fail("when: x == 'A', onError: continue"), say("{{ _error.message | default: 'fine' }}"))
    assert flows.said(flows.run(steps(loop, say("{{ _error.item }}")))) == ["No", "fine", "A"]


def test_on_error_does_not_get_the_values_of_the_item_before(flows):
    loop = each("[A, B]", fail("when: x == 'B'"), put("v", "{{ x }}"))
    assert flows.said(flows.run(steps(loop), on_error=steps(say("{{ v | default: 'none' }}")))) == ["none"]


def test_different_items_with_one_label_are_each_done_once(flows):
    rows(flows, "Alder,1,", "Alder,2,", "Birch,3,", "Alder,2,")
    assert flows.run(billing(), preview=True).items.total == 3
    flows.again()
    rows(flows, "Alder,2,Sent", "Alder,4,", "Birch,3,Sent", "Alder,1,")
    assert (flows.again().status, flows.text("out.txt")) == ("success", "1;2;3;4;")


@pytest.mark.parametrize(("answer", "billed"), [("do", "1;2;3;"), ("skip", "1;")])
def test_a_done_label_with_other_values_asks_once_and_can_be_remembered(flows, answer, billed):
    rows(flows, "Alder,1,")
    flows.run(billing())
    rows(flows, "Alder,2,")
    asking = flows.again()
    assert (asking.summary.question.rows[0]["Invoice"], flows.text("out.txt")) == (2, "1;")
    flows.wait(flows.services.runs.resume_and_remember(asking.identifier, ResumeRequest(choice=answer)).identifier)
    for invoice in "23":
        rows(flows, f"Alder,{invoice},")
        assert flows.again().status == "success"
    assert flows.text("out.txt") == billed


def test_a_row_that_is_passed_on_whole_is_the_same_after_its_state_is_filled_in(flows):
    rows(flows, "Alder,1,")
    flows.run(billing(step("table.write", 'path: log.csv, mode: append, rows: ["{= x =}"]')))
    rows(flows, "Alder,1,Sent")
    assert (flows.again().status, len(flows.text("log.csv").split())) == ("success", 2)


def test_a_key_recognises_items_whatever_their_labels(flows):
    rows(flows, "Alder,1,")
    flows.run(billing(params=', onceKey: "{{ x.Invoice }}"'))
    rows(flows, "Alder Ltd,1,", "Alder,2,")
    assert (flows.again().status, flows.text("out.txt")) == ("success", "1;2;")


def test_two_loops_remember_their_items_apart_and_a_renamed_loop_keeps_its_own(flows):
    flows.run(steps(once(append("mail;"), more="label: Mail"), once(append("file;"), more="label: File")))
    flows.run(steps(once(append("mail;"), more="label: Post"), once(append("file;"), more="label: File")))
    assert flows.text("out.txt") == "mail;file;"


@pytest.mark.parametrize("more", [NEXT, ""])
def test_an_item_that_failed_after_sending_goes_on_from_there_in_later_runs(flows, inbox, more):
    flows.services.variables.set("n", 0, type="number")
    draw, post = put("_global.n", "{= _global.n | plus: 1 =}"), inbox.post("{{ x }}{{ _global.n }}", "destination: r")
    flows.write(steps(once(draw, post, append("row;"), SCAN, append("{{ r.data.number }};"), more=more)))
    for _ in range(3):
        assert flows.again().status in ("partial", "failed")
    assert "not repeated" in flows.again(preview=True).changes[0].note
    scan(flows)
    assert (flows.again().status, flows.again().items.total) == ("success", 0)
    assert (inbox.received, flows.text("out.txt"), flows.sql("SELECT value FROM global_variable")) == (
        ["A1"],
        "row;1;",
        [("1",)],
    )


def test_an_item_that_has_moved_its_file_goes_on_without_it(flows, inbox):
    (flows.folder / "A.txt").write_text("text")
    move = step("file.move", "src: A.txt, dest: done/")
    flows.run(steps(once(read("A.txt", "t"), move, SCAN, inbox.post("{{ t }}"))))
    scan(flows)
    assert (flows.again().status, inbox.received) == ("success", ["text"])


def test_a_file_that_was_cleared_away_is_made_again_for_the_rest_of_the_item(flows, inbox):
    loop = once(step("file.write", "src: tmp, data: x"), SCAN, read("tmp", "t"), inbox.post("{{ t }}"))
    flows.run(steps(loop), finally_=steps(step("file.remove", "src: tmp")))
    scan(flows)
    assert (flows.again().status, inbox.received) == ("success", ["x"])


@pytest.mark.parametrize(("answer", "sent"), [("skip", ["1"]), ("retry", ["1", "2"])])
def test_a_corrected_item_asks_before_it_sends_other_values(flows, inbox, answer, sent):
    rows(flows, "Alder,1,")
    flows.run(billing(inbox.post("{{ x.Invoice }}"), fail("when: x.Invoice == 1")))
    rows(flows, "Alder,2,")
    asking = flows.resume(flows.again(), choice="same")
    assert (asking.summary.question.kind, inbox.received) == ("changed", ["1"])
    assert asking.summary.question.lines == ["data: 1 before, 2 now"]
    assert (flows.resume(asking, answer=answer).status, inbox.received) == ("success", sent)


def test_what_may_have_got_through_is_asked_about_by_the_next_run(flows, inbox):
    inbox.answer = lambda body: 500
    flows.run(steps(once(inbox.post("A", params="idempotencyKey: true"))))
    inbox.answer = lambda body: 200
    asking = flows.again()
    assert (asking.summary.question.kind, inbox.attempts) == ("unknown", ["A"])
    assert flows.resume(asking, answer="retry").status == "success"
    assert inbox.keys[0] == inbox.keys[1] is not None


def test_a_resume_knows_how_far_a_later_run_has_taken_its_item(flows, inbox):
    first = flows.run(steps(once(inbox.post("one"), SCAN, inbox.post("two"), read("B.scan", "b"), more="")))
    scan(flows)
    flows.again()
    scan(flows, "B")
    assert (flows.resume(first).status, inbox.received) == ("success", ["one", "two"])


def test_a_retry_keeps_the_row_of_an_item_that_a_later_run_has_finished(flows):
    loop = once(fail("when: x == 'B' and broken"), append("{{ x }};"), SCAN, values="[B, A]")
    first = flows.run(steps(loop), variables=inputs(broken="boolean"), inputs={"broken": True})
    scan(flows)
    scan(flows, "B")
    flows.again(inputs={"broken": True})
    assert (flows.retry(first, inputs={"broken": False}).status, flows.text("out.txt")) == ("success", "A;B;")


def test_after_an_undo_an_item_writes_its_files_again_but_sends_nothing_again(flows, inbox):
    first = flows.run(steps(once(inbox.post("A"), append("before;"), SCAN, append("after;"))))
    flows.services.runs.undo(first.identifier)
    scan(flows)
    flows.services.runs.undo(flows.again().identifier)
    assert (flows.again().status, flows.text("out.txt"), inbox.received) == ("success", "before;after;", ["A"])


def test_an_item_of_an_abandoned_try_is_not_sent_again_by_the_next_run(flows, inbox):
    inbox.answer = lambda body: 503 if body == "gate" and len(inbox.attempts) == 3 else 200
    gate = step("http.request", f'url: "{inbox.url}", allowPrivateNetwork: true, data: gate')
    loop = once(inbox.post("{{ x }}"), append("{{ x }};"))
    flows.run(steps(group(gate, loop, fail("when: broken", kind="technical"), more="retry: {times: 1}")),
              variables=inputs(broken="boolean"), inputs={"broken": True})  # fmt: skip
    assert (flows.again().status, inbox.received.count("A"), flows.text("out.txt")) == ("success", 1, "A;")


@pytest.mark.parametrize("status", [500, 501, 502, 504, 507])
def test_a_post_that_met_a_server_error_may_have_been_done(flows, inbox, status):
    inbox.answer = lambda body: status
    failed = flows.run(steps(inbox.post("pay", "retry: {times: 2}")))
    assert (flows.resume(failed).summary.question.kind, inbox.attempts) == ("unknown", ["pay"])


def test_an_idempotency_key_is_the_same_for_each_repeat_of_a_request_and_for_no_other(flows, inbox):
    inbox.answer = lambda body: 500 if 1 < len(inbox.attempts) < 6 else 200
    post = inbox.post("pay", "retry: {times: 1, evenIfSent: true}", "idempotencyKey: true")
    failed = flows.resume(flows.run(steps(each("[A, B]", post))), answer="retry")
    assert flows.resume(flows.retry(failed), answer="retry").status == "success"
    flows.again()
    first, *repeats, third, fourth = inbox.keys
    assert (len(repeats), len(set(repeats)), len({first, repeats[0], third, fourth})) == (5, 1, 4)


def test_a_send_that_a_cancel_has_cut_off_is_asked_about_by_the_next_run(flows, inbox):
    arrived, released = threading.Event(), threading.Event()
    inbox.answer = lambda body: arrived.set() or (released.wait(30) and 500)
    flows.write(steps(once(inbox.post("A", "retry: {times: 1, evenIfSent: true}"))))
    run = flows.start()
    arrived.wait(30)
    flows.services.runs.cancel(run)
    released.set()
    assert flows.wait(run).status in ("canceled", "partial")
    assert flows.again().summary.question.kind == "unknown"


def test_done_items_keep_the_values_that_they_were_sent_with_when_a_retry_corrects_them(flows, inbox):
    body = [SCAN, inbox.post("{{ x }}{{ fee }}"), append("{{ x }}{{ fee }};"), put("sum", "{= sum | plus: fee =}")]
    loop = each("[A, B]", *body, more=NEXT)
    scan(flows, "B")
    workflow = steps(put("sum", "0"), put("fee", "{= rate | times: 2 =}"), loop, say("{{ sum }} {{ fee }}"))
    first = flows.run(workflow, variables=inputs(rate="number"), inputs={"rate": 1})
    scan(flows)
    second = flows.retry(first, inputs={"rate": 4})
    assert (inbox.received, flows.text("out.txt"), flows.said(second)) == (["B2", "A8"], "A8;B2;", ["10 8"])


def test_a_retry_knows_what_was_sent_in_a_later_try_of_a_step(flows, inbox):
    inbox.answer = lambda body: 503 if len(inbox.attempts) == 1 else 200
    loop = each("[A]", group(inbox.post("{{ n }}"), more="retry: {times: 1}"), SCAN, more=NEXT)
    first = flows.run(steps(loop), variables=inputs(n="number"), inputs={"n": 1})
    assert (flows.retry(first, inputs={"n": 2}).summary.question.kind, inbox.received) == ("changed", ["1"])


def test_a_done_item_that_needed_two_tries_is_gone_through_alike_by_each_retry(flows, inbox):
    inbox.answer = lambda body: 503 if len(inbox.attempts) == 1 else 200
    tries = group(inbox.post("{{ x }}"), append("{{ x }};"), more="retry: {times: 1}")
    scan(flows)
    third = flows.retry(flows.retry(flows.run(steps(each("[A, B]", SCAN, tries, more=NEXT)))))
    assert (third.status, inbox.received, flows.text("out.txt")) == ("partial", ["A"], "A;")


def test_an_item_stays_with_a_retry_that_has_not_got_as_far_as_the_run_before_it(flows, inbox):
    scan(flows)
    write = step("file.write", "src: A.scan, data: x")
    paused = flows.run(steps(once(SCAN, inbox.post("A"), approval("File it?"), write)))
    (flows.folder / "A.scan").write_text("changed")
    asking = flows.wait(flows.services.approvals.decide(paused.identifier, True).identifier)
    (flows.folder / "A.scan").unlink()
    assert flows.retry(asking).status == "partial"
    scan(flows)
    skipping = flows.again()
    assert ("A was skipped. Another run has begun it" in skipping.warnings[0], inbox.received) == (True, ["A"])
    assert "It may have sent something for the item" in skipping.warnings[0]


def test_a_send_is_asked_about_by_the_next_run_when_its_own_question_was_canceled(flows, inbox):
    inbox.answer = lambda body: 500
    asking = flows.resume(flows.run(steps(once(inbox.post("A"), more=""))))
    flows.services.runs.cancel(asking.identifier)
    assert flows.wait(asking.identifier).status == "canceled"
    assert (flows.again().summary.question.kind, inbox.attempts) == ("unknown", ["A"])


@pytest.mark.parametrize(
    ("lists", "path"),
    [(step("file.find", "folder: in", "destination: files"), "{{ x }}"),
     (step("folder.getFiles", "src: in", "destination: files"), "in/{{ x }}")],
)  # fmt: skip
def test_another_file_of_a_done_name_is_not_taken_for_it(flows, inbox, lists, path):
    (flows.folder / "in").mkdir()
    stamp = step("file.write", f'src: "{path}", data: "{{{{ text }}}} paid"')
    flows.write(steps(lists, once(read(path, "text"), inbox.post("{{ text }}"), stamp, values="files")))
    (flows.folder / "in/invoice.txt").write_text("1")
    assert [flows.again().items.total, flows.again().items.total] == [1, 0]
    (flows.folder / "in/invoice.txt").write_text("2")
    assert (flows.resume(flows.again(), choice="do").status, inbox.received) == ("success", ["1", "2"])
    assert flows.again().items.total == 0


@pytest.mark.parametrize("change", ["label", "key", "letter case", "zeros", "file name"])
@pytest.mark.parametrize(("answer", "times"), [("skip", 1), ("do", 2)])
def test_a_done_item_that_comes_under_another_name_is_asked_about_once(flows, change, answer, times):
    def bill(name="inv-07", label="{{ x.Name }}", params=""):
        rows(flows, f"{name},1,")
        flows.write(steps(READ, each("rows", append("{{ x.Invoice }};"), label=label, params=f"once: true{params}")))

    bill()
    flows.again()
    changes = {"label": {"label": "Bill {{ x.Name }}"}, "key": {"params": ', onceKey: "{{ x.Invoice }}"'}}
    bill(**{**changes, "letter case": {"name": "INV-07"}, "zeros": {"name": "inv7"}}.get(change, {}))
    name = "renamed" if change == "file name" else "flow"
    (flows.folder / "flow.yaml").rename(flows.folder / f"{name}.yaml")
    asking = flows.again(name)
    assert (" as inv-07, " in asking.summary.question.message) == (change not in ("key", "file name"))
    assert "may have been done" in asking.summary.question.message
    assert flows.resume(asking, choice=answer).status == "success"
    assert (flows.again(name).status, flows.text("out.txt")) == ("success", "1;" * times)


def test_items_that_only_resemble_done_ones_are_not_asked_about(flows):
    flows.write(steps(each("codes", append("{{ x }};"), label="{{ month }} {{ x }}", params="once: true")),
                variables=inputs(codes="array", month="string"))  # fmt: skip
    for month, codes in [("May", ["aB"]), ("May", ["aB", "Ab"]), ("June", ["aB"])]:
        assert flows.again(inputs={"codes": codes, "month": month}).status == "success"
    assert flows.text("out.txt") == "aB;Ab;aB;"


@pytest.mark.parametrize("second", ["run", "retry"])
def test_a_half_done_item_that_its_own_mark_lets_pass_is_not_called_done_unasked(flows, second):
    rows(flows, "Alder,1,")
    mark = step("table.update", "path: rows.csv, key: {Invoice: 1}, values: {State: Sent}")
    first = flows.run(billing(step("flow.next", more="when: x.State == 'Sent'"), mark, read("missing", "text")))
    rows(flows, "Alder,1,Sent", "", "")
    asking = flows.again() if second == "run" else flows.retry(first)
    assert "failed in the middle of Alder" in asking.summary.question.message
    flows.services.runs.cancel(asking.identifier)
    assert flows.wait(asking.identifier).status == "canceled"
    assert flows.resume(flows.resume(asking), answer="skip").status == "success"
    assert flows.again().items.total == 0


def test_a_retry_asks_about_a_file_of_a_failed_item_that_is_gone(flows):
    first = flows.run(steps(each("[A]", step("file.write", "src: letter.txt, data: Dear"), SCAN, more=NEXT)))
    (flows.folder / "letter.txt").unlink()
    scan(flows)
    asking = flows.retry(first)
    assert "letter.txt is gone" in asking.summary.question.message
    assert (flows.resume(asking, answer="retry").status, flows.text("letter.txt")) == ("success", "Dear")


def test_a_row_that_another_run_has_built_on_stays_known_through_a_resume_and_a_retry(flows):
    first = flows.run(steps(once(append("row;"), SCAN, more="")))
    flows.again()
    failed = flows.resume(first)
    scan(flows)
    assert (flows.retry(failed).status, flows.text("out.txt")) == ("success", "row;")


def test_an_undo_leaves_the_file_of_an_item_that_a_later_run_has_finished(flows, inbox):
    loop = once(step("file.write", 'src: "{{ x }}.txt", data: x'), SCAN, inbox.post("{{ x }}"), values="[A, B]")
    first = flows.run(steps(loop))
    scan(flows)
    flows.again()
    (left,) = flows.services.runs.undo(first.identifier).left
    assert ("later run" in left.note, [path.name for path in flows.folder.glob("*.txt")]) == (True, ["A.txt"])


@pytest.mark.parametrize("retries", [1, 2])
def test_an_undo_forgets_the_items_that_a_retry_finished_without_changing_a_file(flows, retries):
    scan(flows)
    last = first = flows.run(steps(once(append("{{ x }};"), SCAN, values="[A, B]")))
    for _ in range(retries - 1):
        last = flows.retry(last)
    scan(flows, "B")
    assert flows.retry(last).status == "success"
    assert flows.services.runs.undo(first.identifier).left == []
    assert (flows.again().status, flows.text("out.txt")) == ("success", "A;B;")


def test_an_undo_names_what_such_a_retry_has_sent_and_the_next_run_asks(flows, inbox):
    first = flows.run(steps(once(append("{{ x }};"), SCAN, inbox.post("{{ x }}"))))
    scan(flows)
    flows.retry(first)
    assert [row.kind for row in flows.services.runs.undo(first.identifier).left] == ["external"]
    assert (flows.again().status, inbox.received) == ("paused", ["A"])


def test_a_declared_variable_that_only_the_loop_sets_starts_each_item_empty(flows):
    loop = each("[A, B]", put("v", "{{ x }}", "when: x == 'A'"), say("{{ x }}:{{ v }}"))
    result = flows.run(steps(loop, say("last {{ v }}")), variables="[{name: v, type: string}]")
    assert flows.said(result) == ["A:A", "B:", "last A"]


def test_done_items_of_an_inner_loop_keep_a_long_list_as_it_was(flows):
    def prices(price):
        (flows.folder / "prices.csv").write_text("Code,Price\n" + "".join(f"P{n},{price}\n" for n in range(300)))

    inner = each("[A, B]", SCAN, put("sum", "{= sum | plus: prices[0].Price =}"), more=NEXT)
    reading = step("table.read", "path: prices.csv", "destination: prices")
    prices(1)
    scan(flows)
    first = flows.run(steps(reading, put("sum", "0"), each("[1]", inner, name="o", label="{{ o }}"), say("{{ sum }}")))
    prices(10)
    scan(flows, "B")
    assert flows.said(flows.retry(first)) == ["11"]


def test_the_values_that_a_question_compares_are_redacted(flows, inbox):
    flows.services.variables.set("code", "first-hidden-value", secret=True)
    flows.run(steps(once(inbox.post("{{ _global.code }} 1"), SCAN)))
    flows.services.variables.set("code", "second-hidden-value", secret=True)
    asking = flows.run(steps(once(inbox.post("{{ _global.code }} 2"), SCAN)))
    assert asking.summary.question.lines == ["data: **** 1 before, **** 2 now"]
