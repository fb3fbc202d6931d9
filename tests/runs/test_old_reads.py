"""A run does not go on unasked from what it has read, once it has changed that itself or has read something else."""

import json

import pytest
from openpyxl import Workbook

from tests.runs.steps import append, approval, call, each, fail, group, inputs, put, read, step, steps
from tests.runs.test_approvals import decide
from tests.runs.test_items import NEXT
from tests.support.servers.web import Web

READ = step("table.read", "path: t.csv", "destination: t")
FIND = put("c", "{= t | find: 'Name', x.who =}")
REFUNDS = "[{id: R1, who: Alder, sum: 100}, {id: R2, who: Birch, sum: 200}, {id: R3, who: Alder, sum: 100}]"
START = ["1,Alder,1000,", "2,Birch,1000,"]


def refunds(*body):
    return each(REFUNDS, *body, label="{{ x.id }}")


def update(column, value, name="{{ x.who }}"):
    return step("table.update", f'path: t.csv, key: {{Name: "{name}"}}, values: {{{column}: "{value}"}}')


def add(number, column="No"):
    return step("table.write", f'path: t.csv, mode: append, rows: [{{{column}: "{number}", Name: "{{{{ x.id }}}}"}}]')


def write(rows):
    return step("table.write", f'path: t.csv, rows: "{{= {rows} =}}"')


DEDUCT, NEXT_NUMBER = update("Credit", "{= c.Credit | minus: x.sum =}"), "{= t.last.No | plus: 1 =}"
MARK = update("Status", "Paid")
NUMBERED = [*START, "3,R1,,", "4,R2,,", "5,R3,,"]


@pytest.fixture
def table(flows):
    (flows.folder / "t.csv").write_text("\n".join(["No,Name,Credit,Status", *START, ""]))
    return lambda: flows.text("t.csv").split()[1:]


@pytest.mark.parametrize(
    ("workflow", "harm", "rows"),
    [
        ([refunds(FIND, DEDUCT)], "is now 900, and would be 900", ["1,Alder,900,", "2,Birch,800,"]),
        ([refunds(add(NEXT_NUMBER))], "“No” would be 3", NUMBERED[:3]),
        ([refunds(put("n", "{= t.size | plus: 1 =}"), add("{= n =}"))], "“No” would be 3", NUMBERED[:3]),
        ([put("n", NEXT_NUMBER), refunds(add("{= n =}"))], "“No” would be 3", NUMBERED[:3]),
        ([refunds(add("{= t.last.Credit | minus: x.sum =}", "Credit"))], "would be 800", [*START, ",R1,900,"]),
        ([refunds(MARK), write("t")], "would be lost", ["1,Alder,1000,Paid", "2,Birch,1000,Paid"]),
        (
            [put("old", "{= t =}"), refunds(add("9")), READ, write("old")],
            "lost",
            [*START, "9,R1,,", "9,R2,,", "9,R3,,"],
        ),
        ([write("t | slice: 0, 1"), write("t | reverse")], "would be lost", START[:1]),
    ],
)
def test_a_write_from_a_read_that_the_run_has_outdated_asks(flows, table, workflow, harm, rows):
    asking = flows.run(steps(READ, *workflow))
    assert harm in asking.summary.question.message
    assert table() == rows
    assert flows.resume(asking).status == "paused"
    after = flows.resume(asking, choice="go", for_all=True)
    assert after.status == "success" or "may have a total" in after.summary.question.message


@pytest.mark.parametrize(
    ("workflow", "rows"),
    [
        ([refunds(READ, FIND, DEDUCT)], ["1,Alder,800,", "2,Birch,800,"]),
        ([refunds(READ, add(NEXT_NUMBER))], NUMBERED),
        ([put("n", "{= t.last.No =}"), refunds(put("n", "{= n | plus: 1 =}"), add("{= n =}"))], NUMBERED),
        ([each(REFUNDS, add("{= t.last.No | plus: i | plus: 1 =}"), label="", params="indexVariable: i")], NUMBERED),
        (
            [put("left", "{= t.first.Credit =}"),
             refunds(put("left", "{= left | minus: x.sum =}"), update("Credit", "{= left =}", "Alder"))],
            ["1,Alder,600,", START[1]],
        ),
        ([refunds(FIND, MARK, update("Status", "Sent{{ c.No }}"))], ["1,Alder,1000,Sent1", "2,Birch,1000,Sent2"]),
        ([refunds(MARK), READ, write("t | reverse")], ["2,Birch,1000,Paid", "1,Alder,1000,Paid"]),
        ([put("t", "{= t | reverse =}"), write("t"), write("t | slice: 0, 1")], START[1:]),
        (
            [refunds(READ, put("n", NEXT_NUMBER), each("[1, 2]", add("{= n =}"), name="line", label=""))],
            [*START, *(row for row in NUMBERED[2:] for _ in "12")],
        ),
    ],
)  # fmt: skip
def test_a_workflow_that_keeps_step_with_its_table_does_not_ask(flows, table, workflow, rows):
    assert (flows.run(steps(READ, *workflow)).status, table()) == ("success", rows)


def test_a_retry_with_a_second_read_comes_to_the_right_balance(flows, table):
    deduct = DEDUCT[:-1] + ", identifier: deduct}"

    def loop(*body):
        return each(REFUNDS, *body, label="{{ x.id }}", more="identifier: loop")

    asking = flows.run(steps(READ, loop(FIND, deduct)))
    flows.write(steps(READ, loop(READ, FIND, deduct)))
    assert (flows.retry(asking).status, table()) == ("success", ["1,Alder,800,", "2,Birch,800,"])


def test_a_number_is_not_sent_twice_even_through_a_sub_workflow(flows, table, inbox):
    flows.write(steps(inbox.post("{{ n }}")), name="send", variables=inputs(n="number"))
    asking = flows.run(steps(READ, refunds(call("send", f'props: {{n: "{NEXT_NUMBER}"}}'), add(NEXT_NUMBER))))
    assert (asking.status, inbox.received) == ("paused", ["3"])


def test_a_preview_asks_too(flows, table):
    assert (flows.run(steps(READ, refunds(FIND, DEDUCT)), preview=True).status, table()) == ("paused", START)


def test_a_write_that_another_try_has_taken_back_does_not_count(flows, table, inbox):
    inbox.answer = lambda _: 503 if len(inbox.attempts) == 1 else 200
    deduct = update("Credit", "{= t.first.Credit | minus: 1 =}", "Alder")
    result = flows.run(steps(READ, group(deduct, inbox.post("A"), more="retry: {times: 1, wait: 0}")))
    assert (result.status, table()) == ("success", ["1,Alder,999,", START[1]])


def test_a_counter_in_a_text_file_is_guarded_too(flows):
    (flows.folder / "n.txt").write_text("7")
    count = step("file.write", 'src: n.txt, data: "{{ n | plus: 1 }}"')
    assert (flows.run(steps(read("n.txt", "n"), refunds(count))).status, flows.text("n.txt")) == ("paused", "8")


class Customers(Web):
    def __init__(self):
        super().__init__()
        self.customer = {"account": "ACC-B", "visits": 1}

    def reply_to(self, request):
        return 200, {"Content-Type": "application/json"}, json.dumps(self.customer)


@pytest.fixture
def customers():
    with Customers() as customers:
        customers.get = step("http.request", f'url: "{customers.url}", allowPrivateNetwork: true', "destination: c")
        yield customers


@pytest.mark.parametrize("paid", ["{{ c.data.account }}", "{{ c.data }}"])
def test_a_second_read_does_not_replace_what_was_approved(flows, inbox, customers, paid):
    flows.write(steps(customers.get, inbox.post(paid)), name="pay")
    flows.run(steps(customers.get, approval("Pay?", 'details: "To {{ c.data.account }}"'), call("pay")))
    customers.customer["account"] = "ACC-X"
    failed = decide(flows, True)
    assert "“account” was ACC-B" in failed.summary.error
    assert (flows.resume(failed).status, inbox.received) == ("failed", [])
    assert flows.retry(failed).summary.question.lines == ["To ACC-X"]
    assert (decide(flows, True).status, "ACC-X" in inbox.received[0]) == ("success", True)


def test_a_change_to_what_the_approval_did_not_show_is_no_obstacle(flows, inbox, customers):
    pay = inbox.post("{{ c.data.account }} {{ c.data.visits }}")
    flows.run(steps(customers.get, approval("Pay {{ c.data.account }}?"), customers.get, pay))
    customers.customer["visits"] = 2
    assert (decide(flows, True).status, inbox.received) == ("success", ["ACC-B 2"])


def test_after_an_effect_of_the_run_a_change_is_asked_about(flows, inbox, customers):
    ask, pay = approval("Pay {{ c.data.account }}?"), inbox.post("{{ c.data.account }}")
    flows.run(steps(customers.get, ask, inbox.post("first"), customers.get, pay))
    customers.customer["account"] = "ACC-X"
    assert (decide(flows, True).status, inbox.received) == ("paused", ["first"])


@pytest.mark.parametrize(
    ("written", "used"),
    [
        (put("_global.fee", "{= rate | times: 2 =}"), [put("fee", "{= _global.fee =}")]),
        (append("{{ rate }}", "fees.txt"), [read("fees.txt", "fee")]),
        (step("table.write", 'path: t.csv, mode: append, rows: [{No: "{= rate =}"}]'), [READ, put("fee", "{= t =}")]),
    ],
)
def test_what_was_written_from_a_value_is_not_used_after_its_correction(flows, table, inbox, written, used):
    (flows.folder / "fees.txt").write_text("Fees: ")
    workflow = steps(written, read("gate.txt", "gate"), *used, inbox.post("{{ fee }}"))
    failed = flows.run(workflow, variables=inputs(rate="number"), inputs={"rate": 5})
    (flows.folder / "gate.txt").write_text("open")
    stopped = flows.resume(flows.resume(failed, variables={"rate": 6}), choice="keep")
    assert ("the old value of “rate”" in stopped.summary.error, inbox.received) == (True, [])


def test_a_month_in_a_global_asks_in_the_next_month(flows):
    def run_in(month):
        flows.write(steps(put("_global.month", month)), name="month")
        flows.again("month")
        return flows.again()

    flows.write(steps(each("[A]", append("{{ x }} {{ _global.month }};"), params="once: true")))
    assert (run_in("Oct").status, run_in("Oct").items.skipped) == ("success", 1)
    flows.resume(run_in("Nov"), choice="do")
    assert flows.text("out.txt") == "A Oct;A Nov;"


@pytest.mark.parametrize(
    ("first", "count", "totals"),
    [
        ("{= 0 =}", put("n", "{= n | plus: 1 =}"), "1;1;"),
        ("{= '' | split: ',' =}", step("array.push", 'array: "{= n =}", value: "{{ x }}"', "destination: n"), "A;B;"),
    ],
)
def test_an_item_whose_payment_is_refused_can_be_taken_out_of_the_total(flows, inbox, first, count, totals):
    inbox.answer = lambda body: 422 if body == "B" else 200
    loop = each("[A, B]", count, inbox.post("{{ x }}"), params="once: true", more=NEXT)
    asking = flows.run(steps(put("n", first), loop, append("{{ n }};")))
    assert flows.resume(asking, choice="out").status == "partial"
    inbox.answer = lambda _: 200
    assert (flows.again().status, flows.text("out.txt"), inbox.received) == ("success", totals, ["A", "B"])


def test_a_retry_keeps_what_done_items_have_set_in_an_object(flows):
    note = step("object.setProperty", 'object: "{= seen =}", property: "{{ x }}", value: 1')
    loop = each("[A, B, C]", note, fail("when: x == 'C' and broken"), append("{{ x }}", "done.txt"))
    report = append("{% for pair in seen %}{{ pair[0] }}{% endfor %}")
    failed = flows.run(steps(loop, report), variables=inputs(seen="object", broken="boolean"), inputs={"broken": True})
    assert flows.retry(failed, inputs={"broken": False}).summary.error is None
    assert flows.text("out.txt") == "ABC"


def test_the_step_that_has_changed_an_open_workbook_is_named(flows):
    book = Workbook()
    for row in (["Name", "Status"], ["Alder", "Open"]):
        book.active.append(row)
    book.save(flows.folder / "r.xlsx")
    mark = step("table.update", "path: r.xlsx, key: {Name: Alder}, values: {Status: Paid}", "label: Mark")
    opened = step("spreadsheet.open", "path: r.xlsx", "destination: book")
    asking = flows.run(steps(opened, mark, step("spreadsheet.save", 'workbook: "{= book =}", path: r.xlsx')))
    assert "r.xlsx has been changed by the step “Mark”" in asking.summary.question.message
