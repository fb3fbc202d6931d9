"""A retry of a middle item, where items count on from each other."""

import pytest

from tests.runs.steps import append, each, fail, inputs, put, read, say, step, steps
from tests.runs.test_half_done_items import ADD, BOOK, SAVE, book
from tests.runs.test_items import NEXT, READ, SCAN, rows, scan

COUNT = put("n", "{= n | plus: 1 =}")


def batch(*body, params=""):
    return each("[A, B, C]", *body, more=NEXT, params=params)


def fail_b_then_retry(flows, workflow, between=lambda: None, **parts):
    scan(flows, "A")
    scan(flows, "C")
    first = flows.run(workflow, **parts)
    assert [failure.item for failure in first.failures] == ["B"]
    scan(flows, "B")
    between()
    return flows.retry(first)


@pytest.mark.parametrize("once", ["", "once: true"])
@pytest.mark.parametrize(("order", "numbers"), [([SCAN, COUNT], "A1 C2 B3"), ([COUNT, SCAN], "A1 C3 B2")])
def test_a_number_that_is_counted_in_a_variable_is_given_once(flows, inbox, once, order, numbers):
    flows.services.variables.set("last", 0, type="number")
    loop = batch(*order, inbox.post("{{ x }}{{ n }}"), append("{{ x }}{{ n }} "), params=once)
    result = fail_b_then_retry(flows, steps(put("n", "{= _global.last =}"), loop, put("_global.last", "{= n =}")))
    assert (result.status, inbox.received) == ("success", numbers.split())
    assert sorted(flows.text("out.txt").split()) == sorted(inbox.received)
    assert flows.sql("SELECT value FROM global_variable") == [("3",)]


def test_a_retry_asks_if_another_run_has_counted_on_meanwhile(flows, inbox):
    flows.services.variables.set("last", 0, type="number")
    loop = batch(SCAN, COUNT, inbox.post("{{ x }}{{ n }}"))
    workflow = steps(put("n", "{= _global.last =}"), loop, put("_global.last", "{= n =}"))
    asking = fail_b_then_retry(flows, workflow, lambda: flows.services.variables.set("last", 7, type="number"))
    assert (asking.summary.question.kind, inbox.received) == ("stale", ["A1", "C2"])


def test_an_item_that_needs_more_numbers_than_it_took_asks_before_it_sends(flows, inbox):
    inner = each("[1, 2]", fail("when: x == 'B' and y == 2 and broken"), COUNT, inbox.post("{{ x }}{{ n }}"),
                 name="y", label="{{ y }}", more=NEXT)  # fmt: skip
    first = flows.run(steps(put("n", "0"), batch(inner)), variables=inputs(broken="boolean"), inputs={"broken": True})
    asking = flows.retry(first, inputs={"broken": False})
    assert ("“n” is 4" in asking.summary.question.message, inbox.received) == (True, ["A1", "A2", "B3", "C4", "C5"])


def test_a_limit_counts_the_items_that_were_paid_meanwhile(flows, inbox):
    loop = batch(SCAN, fail("when: n >= 2", "Over the limit"), inbox.post("{{ x }}"), COUNT)
    result = fail_b_then_retry(flows, steps(put("n", "0"), loop))
    assert ([failure.item for failure in result.failures], inbox.received) == (["B"], ["A", "C"])


def test_each_item_keeps_its_index(flows, inbox):
    loop = batch(SCAN, COUNT, inbox.post("{{ n }}"), put("all", "{{ all }}{{ x }}{{ i }}"), params="indexVariable: i")
    result = fail_b_then_retry(flows, steps(put("n", "0"), put("all", ":"), loop, say("{{ all }}")))
    assert flows.said(result) == [":A0C2B1"]


@pytest.mark.parametrize("failing_step", [0, 1, 2])
def test_a_number_that_is_kept_in_a_file_is_given_once(flows, inbox, failing_step):
    (flows.folder / "last.txt").write_text("0")
    body = [read("last.txt", "n"), step("file.write", 'src: last.txt, data: "{{ n | plus: 1 }}"')]
    body.insert(failing_step, SCAN)
    loop = batch(*body, inbox.post("{{ n | plus: 1 }}{{ x }}"), append("{{ n | plus: 1 }}{{ x }} "))
    assert (fail_b_then_retry(flows, steps(loop)).status, flows.text("last.txt")) == ("success", "3")
    assert sorted(flows.text("out.txt").split()) == sorted(inbox.received)
    assert sorted(sent[0] for sent in inbox.received) == ["1", "2", "3"]


def test_a_balance_in_a_table_has_every_item_s_share(flows, inbox):
    (flows.folder / "budget.csv").write_text("Dept,Left\nOps,100\nIT,500\n")
    spend = step("table.update", 'path: budget.csv, key: {Dept: Ops}, values: {Left: "{= b[0].Left | minus: 10 =}"}')
    loop = batch(step("table.read", "path: budget.csv", "destination: b"), SCAN, inbox.post("{{ x }}"), spend)
    assert fail_b_then_retry(flows, steps(loop)).status == "success"
    assert flows.text("budget.csv").split() == ["Dept,Left", "Ops,70", "IT,500"]


def test_a_number_from_the_rows_of_an_open_workbook_is_given_once(flows, inbox):
    book(flows)
    number = step("spreadsheet.getRowCount", 'workbook: "{= book =}", sheet: Sheet', "destination: n")
    result = fail_b_then_retry(flows, steps(BOOK, batch(SCAN, number, inbox.post("{{ x }}{{ n }}"), ADD), SAVE))
    assert (result.status, inbox.received) == ("success", ["A2", "C3", "B4"])


def test_a_corrected_step_leaves_the_rows_of_done_items_as_they_were_sent(flows, inbox):
    def paying(amount):
        return steps(batch(SCAN, put("v", amount), inbox.post("{{ x }}{{ v }}"), append("{{ x }}{{ v }} ")))

    assert fail_b_then_retry(flows, paying("2"), lambda: flows.write(paying("3"))).status == "success"
    assert flows.text("out.txt").split() == inbox.received == ["A2", "C2", "B3"]


def test_a_corrected_step_asks_before_a_total_shows_other_values_than_were_sent(flows, inbox):
    def paying(amount):
        loop = batch(SCAN, put("v", amount), inbox.post("{{ v }}"), put("sum", "{= sum | plus: v =}"))
        return steps(put("sum", "0"), loop, append("{{ sum }}"))

    asking = fail_b_then_retry(flows, paying("2"), lambda: flows.write(paying("3")))
    assert "may show the new values" in asking.summary.question.message
    assert (flows.resume(asking, choice="go").status, inbox.received) == ("success", ["2", "2", "3"])


def test_items_of_one_name_are_told_apart_by_their_values_in_any_order(flows, inbox):
    loop = each("rows", fail("when: x.Invoice == 1 and broken"), inbox.post("{{ x.Invoice }}"), label="Ann", more=NEXT)
    rows(flows, "Ann,1,", "Ann,2,", "Ann,3,")
    first = flows.run(steps(READ, loop), variables=inputs(broken="boolean"), inputs={"broken": True})
    rows(flows, "Ann,3,", "Ann,2,", "Ann,1,")
    assert (flows.retry(first, inputs={"broken": False}).status, inbox.received) == ("success", ["2", "3", "1"])


def test_rows_that_are_appended_together_are_not_added_again_after_a_colleague_s_row(flows):
    register = flows.folder / "register.csv"
    register.write_text("Name,State\n")
    collect = step("array.push", 'array: "{= done =}", value: {Name: "{{ x }}", State: paid}', "destination: done")
    write = step("table.write", 'path: register.csv, mode: append, rows: "{= done =}"')
    scan(flows)
    result = flows.run(steps(batch(SCAN, collect), write), variables=inputs(done="array"))
    register.write_text(register.read_text() + "Hand,typed\n")
    for name in "BC":
        scan(flows, name)
        result = flows.retry(result)
    assert (result.status, register.read_text().split()[1:]) == (
        "success",
        ["A,paid", "Hand,typed", "B,paid", "C,paid"],
    )


BUDGET = step("table.read", "path: budget.csv", "destination: b")
SPEND = step("table.update", 'path: budget.csv, key: {Dept: Ops}, values: {Left: "{= b[0].Left | minus: cost =}"}')


def budget(flows, left=None, other=500):
    if left is not None:
        (flows.folder / "budget.csv").write_text(f"Dept,Left\nOps,{left}\nIT,{other}\n")
    return flows.text("budget.csv").split()[1:]


@pytest.mark.parametrize(("typed", "failures", "left"), [((200, 500), 1, "Ops,190"), ((100, 600), 0, "Ops,90")])
def test_an_update_does_not_write_over_a_cell_that_was_changed_after_it_was_read(flows, inbox, typed, failures, left):
    budget(flows, 100)
    inbox.answer = lambda body: budget(flows, *typed) and 200
    result = flows.run(steps(put("cost", "10"), each("[A]", BUDGET, inbox.post("A"), SPEND, more=NEXT)))
    assert len(result.failures) == failures
    result = flows.retry(result) if failures else result
    assert (result.status, budget(flows), inbox.received) == ("success", [left, f"IT,{typed[1]}"], ["A"])


@pytest.mark.parametrize("second", ["run", "retry"])
def test_a_corrected_booking_that_is_done_again_does_not_wipe_a_later_item_s(flows, second):
    budget(flows, 100)
    scan(flows, "A")
    scan(flows, "C")
    workflow = steps(batch(BUDGET, SPEND, SCAN, params="once: true"))
    first = flows.run(workflow, variables=inputs(cost="number"), inputs={"cost": 10})
    scan(flows, "B")
    asking = flows.again(inputs={"cost": 15}) if second == "run" else flows.retry(first, inputs={"cost": 15})
    asking = flows.resume(asking, choice="skip", for_all=True) if second == "run" else asking
    (failure,) = flows.resume(asking, answer="retry").failures
    assert ("from 80 to 70" in failure.message, budget(flows)[0]) == (True, "Ops,70")


def test_a_row_is_not_rewritten_unasked_with_values_that_were_never_sent(flows, inbox):
    loop = each("[A]", inbox.post("{{ fee }}"), append("{{ fee }};"), SCAN, more=NEXT)
    first = flows.run(steps(loop), variables=inputs(fee="number"), inputs={"fee": 1})
    scan(flows)
    asking = flows.resume(flows.resume(flows.retry(first, inputs={"fee": 2}), choice="new"), answer="skip")
    assert asking.summary.question.lines == ["data: 1; before, 2; now"]
    assert (flows.resume(asking, answer="skip").status, flows.text("out.txt"), inbox.received) == (
        "success",
        "1;",
        ["1"],
    )


def test_a_balance_that_is_read_anew_does_not_have_the_done_items_taken_off_again(flows):
    ledger = flows.folder / "ledger.csv"
    ledger.write_text("Name,Left\nStart,1000\n")
    enter = step("table.write", 'path: ledger.csv, mode: append, rows: [{Name: "{{ x }}", Left: "{= n =}"}]')
    start = [step("table.read", "path: ledger.csv", "destination: lines"), put("n", "{= lines.last.Left =}")]
    workflow = steps(*start, batch(SCAN, put("n", "{= n | minus: 100 =}"), enter))
    result = fail_b_then_retry(flows, workflow, lambda: ledger.write_text(ledger.read_text() + "Hand,793\n"))
    assert (result.status, ledger.read_text().split()[2:]) == ("success", ["A,900", "C,800", "Hand,793", "B,693"])


@pytest.mark.parametrize("once", ["", "once: true"])
@pytest.mark.parametrize(("failing_step", "ledger"), [(0, "A10 C20 B30"), (1, "A10 B20 C30"), (2, "A10 B20 C30")])
def test_a_ledger_is_in_the_order_of_a_balance_in_a_global(flows, once, failing_step, ledger):
    flows.services.variables.set("balance", 0, type="number")
    body = [put("_global.balance", "{= _global.balance | plus: 10 =}"), append("{{ x }}{{ _global.balance }} ")]
    body.insert(failing_step, SCAN)
    assert fail_b_then_retry(flows, steps(batch(*body, params=once))).status == "success"
    assert (flows.text("out.txt").split(), flows.sql("SELECT value FROM global_variable")) == (
        ledger.split(),
        [("30",)],
    )


def test_a_global_that_only_counts_the_items_leaves_them_in_the_order_of_the_list(flows):
    flows.services.variables.set("count", 0, type="number")
    loop = batch(SCAN, put("_global.count", "{= _global.count | plus: 1 =}"), append("{{ x }}"))
    assert (fail_b_then_retry(flows, steps(loop)).status, flows.text("out.txt")) == ("success", "ABC")


@pytest.mark.parametrize(("good", "order"), [("A", "ABCD"), ("", "ABCD"), ("B", "BACD"), ("AC", "ACBD"), ("D", "DABC")])
def test_failed_items_keep_their_order_among_themselves(flows, good, order):
    for name in good:
        scan(flows, name)
    first = flows.run(steps(put("n", "0"), each("[A, B, C, D]", SCAN, COUNT, append("{{ x }}{{ n }} "), more=NEXT)))
    for name in "ABCD":
        scan(flows, name)
    assert flows.retry(first).status == "success"
    assert flows.text("out.txt").split() == [f"{name}{number}" for number, name in enumerate(order, 1)]


@pytest.mark.parametrize("is_set", [False, True])
@pytest.mark.parametrize("stored", ["by each item", "after the loop"])
def test_a_counter_that_starts_from_a_global_is_not_given_out_again(flows, inbox, is_set, stored):
    if is_set:
        flows.services.variables.set("last", 0, type="number")
    keep = put("_global.last", "{= n =}")
    flows.services.variables.set("fee", 2, type="number")
    others = put("due", "{= _global.fee | times: n =}"), put("seen", "{= _global.last | default: 0 =}")
    loop = batch(SCAN, *others, COUNT, *[keep] * (stored == "by each item"), inbox.post("{{ x }}{{ n }}"))
    workflow = steps(loop, *[keep] * (stored == "after the loop"))
    variables = "[{name: n, type: number, valueFromGlobal: last, value: 0}]"
    asking = fail_b_then_retry(
        flows, workflow, lambda: flows.services.variables.set("last", 7, type="number"), variables=variables
    )
    assert (asking.status, inbox.received) == ("paused", ["A1", "C2"])
    assert "in a new one" in asking.summary.question.message
