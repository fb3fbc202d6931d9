"""Each item takes its amount off a balance. Birch does so and fails, and Cedar goes on from Birch's balance."""

from itertools import product

import pytest

from tests.runs.steps import append, approval, each, put, read, step, steps
from tests.runs.test_approvals import decide
from tests.runs.test_half_done_items import ITS_SCAN, MARK, OPEN, by_name
from tests.runs.test_items import READ, rows, scan

FRESH = step("table.read", "path: float.csv", "destination: float")
NUMBER, TEXT = "{= float[0].Balance | minus: x.Invoice =}", "{{ float[0].Balance | minus: x.Invoice }}"


def balance(flows, bank, cash=5):
    (flows.folder / "float.csv").write_text(f"Name,Balance\nBank,{bank}\nCash,{cash}\n")


def bank(flows):
    return float(flows.text("float.csv").splitlines()[1].split(",")[1])


def half_done(flows, *, is_once=False, value=NUMBER, start=1000):
    rows(flows, "Alder,48,", "Birch,118,", "Cedar,78,")
    balance(flows, start)
    for name in ("Alder", "Cedar", "Dogwood"):
        scan(flows, name)
    deduct = step("table.update", f'path: float.csv, key: {{Name: Bank}}, values: {{Balance: "{value}"}}')
    first = flows.run(steps(READ, OPEN, by_name(FRESH, deduct, ITS_SCAN, MARK, is_once=is_once)))
    assert (first.status, bank(flows)) == ("partial", start - 244)
    return first


@pytest.mark.parametrize("is_once", [False, True])
@pytest.mark.parametrize("meanwhile", ["nothing", "another cell", "a later run", "an item before it"])
def test_a_new_run_finishes_the_item_without_a_question(flows, is_once, meanwhile):
    half_done(flows, is_once=is_once)
    if meanwhile == "another cell":
        balance(flows, 756, cash=7)
    elif meanwhile != "nothing":
        rows(flows, "Dogwood,6,", "Alder,48,Sent", "Birch,118,", "Cedar,78,Sent")
    if meanwhile == "a later run":
        assert flows.again().status == "partial"
    scan(flows, "Birch")
    assert (flows.again().status, bank(flows)) == ("success", 756 if meanwhile in ("nothing", "another cell") else 750)


@pytest.mark.parametrize("value", [NUMBER, TEXT])
@pytest.mark.parametrize("now", [1000.5, 1756.5])
def test_a_balance_that_someone_else_has_changed_is_asked_about_once(flows, value, now):
    half_done(flows, value=value, start=1000.5)
    balance(flows, now)
    scan(flows, "Birch")
    asking = flows.again()
    assert "which set “Balance” to 834.5. Someone has changed that in float.csv" in asking.summary.question.message
    assert (flows.resume(asking, choice="go").status, bank(flows)) == ("success", now)


def test_later_updates_of_an_older_copy_do_not_hide_the_loss(flows):
    half_done(flows)
    balance(flows, 1000)
    rows(flows, "Dogwood,6,", "Birch,118,")
    scan(flows, "Birch")
    assert "older copy" in flows.again().summary.question.message


def test_a_balance_that_is_as_before_the_step_can_be_updated_again(flows):
    half_done(flows)
    balance(flows, 952)
    scan(flows, "Birch")
    asking = flows.again()
    assert "no longer in the file" in asking.summary.question.message
    assert (flows.resume(asking, answer="retry").status, bank(flows)) == ("success", 834)


def test_a_retry_after_a_top_up_says_that_the_amount_would_count_twice(flows):
    first = half_done(flows)
    balance(flows, 1756)
    scan(flows, "Birch")
    asking = flows.retry(first)
    assert "counts this item twice" in asking.summary.question.message
    assert (flows.resume(asking, answer="skip").status, bank(flows)) == ("success", 1756)


def test_a_status_that_the_item_itself_has_moved_on_is_not_asked_about(flows, inbox):
    rows(flows, "Alder,1,")
    body = [MARK.replace("Sent", "Sending"), inbox.post("a"), MARK, ITS_SCAN]
    flows.run(steps(READ, by_name(*body)))
    scan(flows, "Alder")
    result = flows.again()
    assert (result.summary.question, result.status, inbox.received) == (None, "success", ["a"])


@pytest.mark.parametrize("is_once", [False, True])
def test_a_balance_that_is_carried_in_a_variable_does_not_take_the_item_twice(flows, is_once):
    rows(flows, "Alder,48,", "Birch,118,", "Cedar,78,")
    balance(flows, 1000)
    for name in ("Alder", "Cedar", "Dogwood"):
        scan(flows, name)
    write = step("table.update", 'path: float.csv, key: {Name: Bank}, values: {Balance: "{= left =}"}')
    body = [approval("Go?", more="when: x.Invoice == 6"), put("left", "{= left | minus: x.Invoice =}"), write]
    loop = by_name(*body, ITS_SCAN, MARK, is_once=is_once)
    flows.run(steps(READ, OPEN, FRESH, put("left", "{= float[0].Balance =}"), loop))
    rows(flows, "Alder,48,Sent", "Birch,118,", "Cedar,78,Sent", "Dogwood,6,")
    scan(flows, "Birch")
    flows.resume(flows.again(), answer="skip")
    assert (decide(flows).status, bank(flows)) == ("success", 750)


@pytest.mark.parametrize("cash", [None, 900, 1000])
def test_a_retry_tells_a_later_balance_from_a_lost_one(flows, cash):
    rows(flows, "Alder,100,", "Birch,200,", "Cedar,50,")
    balance(flows, 1000, cash=1000)
    scan(flows, "Birch")
    scan(flows, "Cedar")
    account = put("a", "{% if x.Invoice == 100 %}Bank{% else %}Cash{% endif %}")
    line, left = put("line", "{= float | find: 'Name', a =}"), "{= line.Balance | minus: x.Invoice =}"
    deduct = step("table.update", f'path: float.csv, key: {{Name: "{{{{ a }}}}"}}, values: {{Balance: "{left}"}}')
    first = flows.run(steps(READ, by_name(FRESH, account, line, ITS_SCAN, deduct, is_once=False)))
    if cash:
        balance(flows, 1000, cash=cash)
    scan(flows, "Alder")
    result = flows.retry(first)
    if cash == 1000:
        assert "older copy" in result.summary.question.message
    else:
        assert (result.status, flows.text("float.csv").split()[1:]) == ("success", ["Bank,900", f"Cash,{cash or 750}"])


def test_an_inner_item_reads_afresh_what_it_had_only_read_when_its_outer_item_failed(flows):
    balance(flows, 1000)
    (flows.folder / "10.scan").touch()
    (flows.folder / "5.scan").touch()
    deduct = step(
        "table.update", 'path: float.csv, key: {Name: Bank}, values: {Balance: "{= float[0].Balance | minus: x =}"}'
    )
    inner = each("d", FRESH, step("file.read", 'src: "{{ x }}.scan"'), deduct)
    outer = each(
        "[[10, 20], [5]]", inner, name="d", label="{{ d.first }}", params="once: true", more="onError: nextItem"
    )
    assert (flows.run(steps(outer)).status, bank(flows)) == ("partial", 985)
    (flows.folder / "20.scan").touch()
    assert (flows.again().status, bank(flows)) == ("success", 965)


@pytest.mark.parametrize("way", ["retry", "new run"])
@pytest.mark.parametrize("store", ["row", "figure", "text file", "global"])
def test_a_balance_that_a_send_has_shown_is_not_written_over_a_later_one(flows, inbox, way, store):
    balance(flows, 1000)
    (flows.folder / "left.txt").write_text("1000")
    flows.services.variables.set("left", 1000, type="number")
    update = step("table.update", 'path: float.csv, key: {Name: Bank}, values: {Balance: "{= LEFT =}"}')
    reading, left, writing = {
        "row": ([FRESH, put("a", "{= float.first =}")], "a.Balance | minus: x", update),
        "figure": ([FRESH, put("a", "{= float.first.Balance | minus: x =}")], "a", update),
        "text file": ([read("left.txt", "a")], "a | minus: x", step("file.write", 'src: left.txt, data: "{{ LEFT }}"')),
        "global": ([put("a", "{= _global.left | minus: x =}")], "a", put("_global.left", "{= LEFT =}")),
    }[store]
    inbox.answer = lambda body: None if body == "900" else 200
    body = [*reading, inbox.post(f"{{{{ {left} }}}}"), writing.replace("LEFT", left), append(f"{{{{ {left} }}}};")]
    first = flows.run(steps(each("[100, 300]", *body, params="once: true", more="onError: nextItem")))
    asking = flows.retry(first) if way == "retry" else flows.again()
    assert flows.resume(asking, answer="skip").status == "success"
    assert sorted(flows.text("out.txt").split(";")) == ["", "600", "700"]


@pytest.mark.parametrize(("stop", "way"), [*product(["bill 40", "note 240"], ["retry", "new run"]), ("waiting", "")])
def test_an_item_waits_for_the_one_that_has_yet_to_set_its_last_reading(flows, inbox, stop, way):
    balance(flows, 200, cash=0)
    rows(flows, "Bank,240,", "Cash,7,", "Bank,260,")
    last = put("last", "{= float | find: 'Name', x.Name =}")
    sends = [inbox.post("bill {{ x.Invoice | minus: last.Balance }}"), inbox.post("note {{ x.Invoice }}")]
    waits = [approval("Go?", more="when: x.Invoice == 240")] * (stop == "waiting")
    update = step("table.update", 'path: float.csv, key: {Name: "{{ x.Name }}"}, values: {Balance: "{= x.Invoice =}"}')
    loop = each(
        "rows",
        FRESH,
        last,
        *waits,
        *sends,
        update,
        label="{{ x.Invoice }}",
        params="once: true",
        more="onError: nextItem",
    )
    inbox.answer = lambda body: 422 if body == stop else 200
    result = flows.run(steps(READ, loop))
    if stop == "waiting":
        assert "240 comes before this item" in flows.again().failures[0].message
        result = flows.retry(decide(flows))
        result = decide(flows) if result.status == "paused" else result
    else:
        assert [failure.item for failure in result.failures] == ["240", "260"]
        inbox.answer = lambda body: 200
        result = flows.retry(result) if way == "retry" else flows.again()
    bills = sorted(body for body in inbox.received if body.startswith("bill"))
    assert (result.status, bills, bank(flows)) == ("success", ["bill 20", "bill 40", "bill 7"], 260)


@pytest.mark.parametrize("way", ["retry", "new run"])
def test_an_item_waits_for_the_one_that_was_paid_from_its_allowance_and_is_not_booked(flows, inbox, way):
    balance(flows, 500, cash=500)
    rows(flows, "Bank,320,", "Cash,7,", "Bank,240,")
    left = put("left", "{= float | find: 'Name', x.Name =}")
    amount = put("amount", "{= x.Invoice | at_most: left.Balance =}")
    rest = 'values: {Balance: "{= left.Balance | minus: amount =}"}'
    update = step("table.update", f'path: float.csv, key: {{Name: "{{{{ x.Name }}}}"}}, {rest}')
    body = [FRESH, left, amount, inbox.post("pay {{ amount }}"), inbox.post("note {{ amount }}"), update]
    inbox.answer = lambda body: 422 if body == "note 320" else 200
    loop = each("rows", *body, label="{{ x.Invoice }}", params="once: true", more="onError: nextItem")
    result = flows.run(steps(READ, loop))
    inbox.answer = lambda body: 200
    result = flows.retry(result) if way == "retry" else flows.again()
    paid = [body for body in inbox.received if body.startswith("pay")]
    assert (result.status, paid, bank(flows)) == ("success", ["pay 320", "pay 7", "pay 180"], 0)
