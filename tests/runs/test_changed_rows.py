"""A row comes again: without its mark, corrected after its send, or under the key of a done item."""

import pytest

from tests.runs.steps import append, approval, call, each, group, inputs, put, read, step, steps, when
from tests.runs.test_approvals import decide
from tests.runs.test_half_done_items import ITS_SCAN, MARK, OPEN, by_name
from tests.runs.test_items import NEXT, READ, rows, scan

NAME = "{{ x.Name }}"


def marking(*body):
    return steps(READ, OPEN, by_name(*body, is_once=False))


@pytest.mark.parametrize("first_run", ["waits", "asks", "canceled", "goes on"])
def test_a_row_whose_mark_was_wiped_is_not_paid_again_unasked(flows, inbox, first_run):
    rows(flows, "Alder,1,", "Birch,2,")
    first = flows.run(marking(approval("Pay?", more="when: x.Invoice == 2"), inbox.post(NAME), MARK))
    rows(flows, "Alder,1,", "Birch,2,")
    if first_run != "waits":
        first = decide(flows)
        first = flows.resume(first, answer="skip") if first.summary.question.kind == "stale" else first
        assert "no longer has what this run wrote" in first.summary.question.message
    if first_run == "canceled":
        flows.services.runs.cancel(first.identifier)
        flows.wait(first.identifier)
    if first_run == "goes on":
        assert flows.resume(first, choice="go").status == "success"
    for _ in range(2):
        asking = flows.again()
        assert f"Alder was done by the run {first.run_id}" in asking.summary.question.message
        flows.resume(asking, choice="skip")
    assert inbox.received.count("Alder") == 1


def test_marks_that_are_wiped_while_a_failed_row_is_mended_are_asked_about(flows, inbox):
    rows(flows, "Alder,1,", "Birch,2,")
    scan(flows, "Alder")
    assert flows.run(marking(ITS_SCAN, inbox.post(NAME), MARK)).status == "partial"
    rows(flows, "Alder,1,", "Birch,3,")
    scan(flows, "Birch")
    assert (flows.resume(flows.again(), choice="skip").status, inbox.received) == ("success", ["Alder", "Birch"])


@pytest.mark.parametrize("case", ["tested inside", "never marked", "next invoice"])
def test_a_row_that_has_lost_no_mark_is_not_asked_about(flows, inbox, case):
    rows(flows, "Alder,1,", "Birch,2,")
    scan(flows, "Alder")
    body = [ITS_SCAN, inbox.post(NAME), MARK[:-1] + ", when: x.Invoice > 1}" if case == "never marked" else MARK]
    if case == "tested inside":
        flows.run(steps(READ, by_name(step("flow.next", more="when: x.State == 'Sent'"), *body, is_once=False)))
    else:
        flows.run(marking(*body))
        rows(flows, f"Alder,{7 if case == 'next invoice' else 1},", "Birch,2,")
    scan(flows, "Birch")
    assert (flows.again().status, inbox.received.count("Alder")) == ("success", 1 if case == "tested inside" else 2)


def bills(flows, *lines):
    (flows.folder / "rows.csv").write_text("\n".join(["Name,Amount,Centre,State", *lines]))


def half_paid(flows, inbox, kind="plain", pay=None):
    bills(flows, "Alder,10,K1,")
    body = [
        put("gross", "{= x.Amount | times: 2 =}"),
        put("total", "{= total | plus: gross =}"),
        pay or inbox.post("{{ gross }}"),
        ITS_SCAN,
        append("{{ x.Amount }} {{ gross }} {{ x.Centre }};"),
        step("file.read", "src: last.scan"),
    ]
    loop = by_name(*body, *[MARK] * (kind == "marking"), is_once=kind == "once")
    first = flows.run(steps(READ, OPEN, put("total", "0"), loop, step("file.write", 'src: sum, data: "{{ total }}"')))
    scan(flows, "Alder")
    return first


def corrected(flows, first, way):
    bills(flows, "Alder,15,K2,")
    asking = flows.retry(first) if way == "retry" else flows.resume(flows.again(), choice="same")
    assert [row["Amount"] for row in asking.summary.question.rows] == [10, 15]
    return asking


WAYS = [("plain", "retry"), ("once", "retry"), ("marking", "retry"), ("once", "new run"), ("marking", "new run")]


@pytest.mark.parametrize(("kind", "way"), WAYS)
@pytest.mark.parametrize("fails_again", [False, True])
def test_the_register_and_the_total_say_what_was_sent(flows, inbox, kind, way, fails_again):
    asking = corrected(flows, half_paid(flows, inbox, kind), way)
    if not fails_again:
        scan(flows, "last")
    result = flows.resume(asking, choice="sent")
    if fails_again:
        scan(flows, "last")
        result = flows.retry(result)
        result = flows.resume(result, choice="sent") if result.status == "paused" else result
    assert (result.status, inbox.received, flows.text("out.txt")) == ("success", ["20"], "10 20 K2;")
    assert flows.text("sum") == ("20" if way == "retry" else "0")  # The first run has counted it.


@pytest.mark.parametrize(("kind", "way"), WAYS)
def test_the_corrected_row_can_be_sent_instead(flows, inbox, kind, way):
    asking = corrected(flows, half_paid(flows, inbox, kind), way)
    scan(flows, "last")
    assert flows.resume(flows.resume(asking, choice="new"), answer="retry").status == "success"
    assert (inbox.received, flows.text("out.txt")) == (["20", "30"], "15 30 K2;")


def test_a_resume_keeps_the_values_that_a_sub_workflow_has_sent(flows, inbox):
    flows.write(steps(inbox.post("{{ n }}")), name="pay", variables=inputs(n="number"))
    first = half_paid(flows, inbox, "once", call("pay", 'props: {n: "{= gross =}"}'))
    (flows.folder / "flow.yaml").write_text(flows.text("flow.yaml").replace(ITS_SCAN, approval("Go?")))
    assert flows.resume(corrected(flows, first, "retry"), choice="sent").status == "paused"
    scan(flows, "last")
    assert (decide(flows).status, inbox.received, flows.text("out.txt")) == ("success", ["20"], "10 20 K2;")


def test_a_correction_of_what_was_not_sent_is_not_asked_about(flows, inbox):
    first = half_paid(flows, inbox)
    bills(flows, "Alder,10,K2,")
    scan(flows, "last")
    assert (flows.retry(first).status, inbox.received, flows.text("out.txt")) == ("success", ["20"], "10 20 K2;")


def test_a_cancel_at_the_question_leaves_the_item_to_the_next_run(flows, inbox):
    asking = corrected(flows, half_paid(flows, inbox, "once"), "new run")
    flows.services.runs.cancel(asking.identifier)
    assert flows.wait(asking.identifier).status == "canceled"
    scan(flows, "last")
    assert flows.resume(flows.again(), choice="sent").status == "success"
    assert (inbox.received, flows.text("out.txt")) == (["20"], "10 20 K2;")


def by_key(flows, *lines, params="", writes="{{ x.Supplier }} {{ x.Amount }} {{ x.Status }};"):
    (flows.folder / "rows.csv").write_text("\n".join(["Number,Supplier,Amount,Note,Status", *lines]))
    params = f'once: true, onceKey: "{{{{ x.Number }}}}"{params}'
    return flows.run(steps(READ, each("rows", append(writes), label="{{ x.Supplier }}", params=params, more=NEXT)))


@pytest.mark.parametrize(("row", "written"), [("R1,Alder,99,a,new", "Alder 99"), ("R1,Birch,10,a,new", "Birch 10")])
@pytest.mark.parametrize("choice", ["do", "skip"])
@pytest.mark.parametrize("old", [[], ["R1,Alder,10,a,paid"]])
def test_another_row_with_the_key_of_a_done_item_is_asked_about_once(flows, row, written, choice, old):
    by_key(flows, "R1,Alder,10,a,new")
    asking = by_key(flows, *old, row)
    assert "R1" in asking.summary.question.message
    assert (flows.resume(asking, choice=choice).status, flows.again().status) == ("success", "success")
    assert flows.text("out.txt") == "Alder 10 new;" + f"{written} new;" * (choice == "do")


@pytest.mark.parametrize("row", ["R1,Alder,10,a,paid", "R1,Alder,10.00,checked,new", "R1,Alder,10,,"])
def test_a_row_that_has_gained_a_mark_or_a_note_is_the_same_item(flows, row):
    by_key(flows, "R1,Alder,10,a,new")
    assert (by_key(flows, row).status, flows.text("out.txt")) == ("success", "Alder 10 new;")


def test_a_loop_can_say_that_the_key_alone_counts(flows):
    by_key(flows, "R1,Alder,10,a,new")
    result = by_key(flows, "R1,Birch,99,a,new", params=", ifChanged: skip")
    assert (result.status, flows.text("out.txt")) == ("success", "Alder 10 new;")


@pytest.mark.parametrize("way", ["retry", "new run"])
@pytest.mark.parametrize("fails_again", [False, True])
def test_an_item_is_finished_with_the_input_that_it_has_sent(flows, inbox, way, fails_again):
    rows(flows, "Alder,3,", "Birch,4,")
    due, total = put("due", "{= x.Invoice | times: fee =}"), put("total", "{= total | plus: due =}")
    body = [due, append("{{ due }};"), inbox.post("{{ due }}"), ITS_SCAN, total]
    loop = each("rows", *body, label=NAME, params="once: true")
    actions = steps(READ, put("total", "0"), loop, append("total {{ total }}"))
    first = flows.run(actions, variables=inputs(fee="number"), inputs={"fee": 5})
    scan(flows, "Birch")
    if not fails_again:
        scan(flows, "Alder")
    asking = flows.retry(first, inputs={"fee": 7}) if way == "retry" else flows.again(inputs={"fee": 7})
    assert ([row["fee"] for row in asking.summary.question.rows], flows.text("out.txt")) == ([5, 7], "15;")
    result = flows.resume(asking, choice="sent")
    if fails_again:
        scan(flows, "Alder")
        result = flows.resume(result)
    assert (result.status, inbox.received, flows.text("out.txt")) == ("success", ["15", "28"], "15;28;total 43")


@pytest.mark.parametrize("test", ["when", "if", "else", "variable"])
def test_a_corrected_cell_that_decided_the_amount_counts_as_sent(flows, inbox, test):
    extra = put("due", "{= due | plus: 50 =}")
    deciding = {
        "when": [put("due", "{= due | plus: 50 =}", "when: x.Centre == 'K1'")],
        "if": [when("{{ x.Centre }}", "eq", "K1", extra)],
        "else": [
            when("{{ x.Centre }}", "eq", "K2", put("other", "1")),
            step("flow.elseConditional", f"actions: [{extra}]"),
        ],
        "variable": [put("centre", "{{ x.Centre }}"), when("{{ centre }}", "eq", "K1", extra)],
    }[test]
    bills(flows, "Alder,10,K1,")
    body = [put("due", "{= x.Amount =}"), *deciding, inbox.post("{{ due }}"), ITS_SCAN, append("{{ due }};")]
    first = flows.run(steps(READ, by_name(*body, is_once=False)))
    bills(flows, "Alder,10,K2,")
    scan(flows, "Alder")
    result = flows.resume(flows.retry(first), choice="sent")
    assert (result.status, inbox.received, flows.text("out.txt")) == ("success", ["60"], "60;")


def paid_with_a_fee(flows, inbox, *after):
    rows(flows, "Alder,3,", "Birch,4,")
    loop = each("rows", inbox.post("{{ x.Invoice | times: fee }}"), ITS_SCAN, *after, label=NAME)
    first = flows.run(steps(READ, loop), variables=inputs(fee="number"), inputs={"fee": 5})
    scan(flows, "Alder")
    scan(flows, "Birch")
    return flows.resume(first, variables={"fee": 7})


@pytest.mark.parametrize(("way", "register"), [("retry", "15;28;"), ("resume", "21;28;")])
def test_a_resume_asks_before_an_item_records_an_input_that_it_has_not_sent(flows, inbox, way, register):
    asking = paid_with_a_fee(flows, inbox, append("{{ x.Invoice | times: fee }};"))
    assert asking.summary.question.rows == [{"Variable": "fee", "Sent with": 5, "Now": 7}]
    result = flows.resume(flows.retry(asking), choice="sent") if way == "retry" else flows.resume(asking, choice="new")
    assert (result.status, inbox.received, flows.text("out.txt")) == ("success", ["15", "28"], register)


def test_a_corrected_input_that_only_later_items_use_is_not_asked_about(flows, inbox):
    assert (paid_with_a_fee(flows, inbox, append(NAME)).status, inbox.received) == ("success", ["15", "28"])


PRICES = {
    "global": ([], "_global.price"),
    "object": (
        [step("variable.set", 'name: prices, value: {Alder: "{= _global.price =}", Birch: 7}')],
        "prices[x.Name]",
    ),
    "list": ([step("table.read", "path: price.csv", "destination: prices")], "prices.first.Price"),
}


def set_price(flows, price, note="a"):
    flows.services.variables.set("price", price, type="number")
    (flows.folder / "price.csv").write_text(f"Price,Note\n{price},{note}\n")


def priced(flows, inbox, source, use):
    """Alder is paid 3 times 5, and fails before it is entered."""
    rows(flows, "Alder,3,", "Birch,4,")
    set_price(flows, 5)
    before, price = PRICES[source]
    due = f"x.Invoice | times: {price}"
    paid, entered = {"variable": ("due", "due"), "inline": (due, due), "mixed": ("due", due)}.get(use, ("due", "due"))
    body = [put("due", f"{{= {due} =}}")] * (use != "inline")
    body += [put("total", "{= total | plus: due =}")] * (use != "inline")
    body += [
        inbox.post(f"{{{{ {paid} }}}}"),
        ITS_SCAN,
        append(f"{{{{ {entered} }}}};"),
        step("file.read", "src: last.scan"),
    ]
    if use == "read by the item":
        before, body = [], before + body
    loop = each("rows", *body, label=NAME, params="once: true")
    first = flows.run(
        steps(READ, *before, put("total", "0"), loop, append("total {{ total }}"), read("end.scan", "end"))
    )
    scan(flows, "Alder")
    scan(flows, "Birch")
    return first


@pytest.mark.parametrize("source", PRICES)
@pytest.mark.parametrize("use", ["variable", "inline", "mixed", "read by the item"])
@pytest.mark.parametrize("goes_on", ["at once", "by a resume", "by a retry"])
def test_an_item_is_finished_with_the_price_that_it_has_looked_up_and_sent(flows, inbox, source, use, goes_on):
    first = priced(flows, inbox, source, use)
    set_price(flows, 7)
    asking = flows.retry(first)
    assert "sent something for Alder" in asking.summary.question.message
    if goes_on != "by a resume":
        scan(flows, "last")
    if goes_on != "by a retry":
        scan(flows, "end")
    result = flows.resume(asking, choice="sent")
    scan(flows, "last")
    scan(flows, "end")
    if goes_on != "at once":
        result = flows.resume(result) if goes_on == "by a resume" else flows.retry(result)
    total = 0 if use == "inline" else 43
    assert (result.status, inbox.received, flows.text("out.txt")) == ("success", ["15", "28"], f"15;28;total {total}")


@pytest.mark.parametrize("source", PRICES)
@pytest.mark.parametrize("choice", ["sent", "new"])
def test_the_next_run_asks_about_a_changed_price_too(flows, inbox, source, choice):
    priced(flows, inbox, source, "variable")
    set_price(flows, 7)
    scan(flows, "last")
    scan(flows, "end")
    result = flows.resume(flows.again(), choice=choice)
    result = flows.resume(result, answer="retry") if choice == "new" else result
    paid, register = (["15", "28"], "15;28;") if choice == "sent" else (["15", "21", "28"], "21;28;")
    assert (result.status, inbox.received, flows.text("out.txt")[:6]) == ("success", paid, register)


@pytest.mark.parametrize("use", ["variable", "read by the item"])
def test_a_change_elsewhere_in_the_price_list_is_not_asked_about(flows, inbox, use):
    first = priced(flows, inbox, "list", use)
    set_price(flows, 5, note="b")
    scan(flows, "last")
    scan(flows, "end")
    assert (flows.retry(first).status, inbox.received) == ("success", ["15", "20"])


@pytest.mark.parametrize("first_change", ["fee", "row"])
def test_a_correction_at_the_question_counts_from_the_next_item(flows, inbox, first_change):
    rows(flows, "Alder,3,", "Birch,4,")
    due = "{{ x.Invoice | times: fee }}"
    loop = each("rows", inbox.post(due), ITS_SCAN, append(f"{due};"), label=NAME)
    first = flows.run(steps(READ, loop), variables=inputs(fee="number"), inputs={"fee": 5})
    rows(flows, f"Alder,{3 if first_change == 'fee' else 6},", "Birch,4,")
    scan(flows, "Alder")
    scan(flows, "Birch")
    asking = flows.retry(first, inputs={"fee": 7 if first_change == "fee" else 5})
    result = flows.resume(asking, choice="sent", variables={"fee": 9})
    assert "has written out.txt with the old value" in result.summary.question.message
    result = flows.resume(result, choice="keep")
    assert (result.status, inbox.received, flows.text("out.txt")) == ("success", ["15", "36"], "15;36;")


def test_a_question_about_sent_values_does_not_hand_on_an_item_that_has_got_further(flows, inbox):
    body = [
        inbox.post("first {{ fee }}"),
        read("last.scan", "text"),
        inbox.post("second"),
        approval("Go?"),
        append("{{ fee }}"),
    ]
    first = flows.run(steps(each("[A]", *body, params="once: true")), variables=inputs(fee="number"), inputs={"fee": 5})
    scan(flows, "last")
    waiting = flows.retry(first)
    flows.services.runs.cancel(waiting.identifier, at_once=True)
    asking = flows.retry(flows.wait(waiting.identifier), inputs={"fee": 7})
    assert "sent something for A" in asking.summary.question.message
    flows.again(inputs={"fee": 5})
    assert inbox.received == ["first 5", "second"]


def test_a_row_that_a_retry_met_in_another_try_stays_once_another_run_has_built_on_it(flows, inbox):
    refusals = iter([503])
    inbox.answer = lambda body: next(refusals, 200) if body == "B" else 200
    sending = group(inbox.post("{{ x }}"), append("{{ x }};"), more="retry: {times: 1, wait: 0}")
    body = [read("early-{{ x }}.scan", "text"), sending, read("{{ x }}.scan", "text")]
    scan(flows, "early-B")
    first = flows.run(steps(each("[A, B]", *body, params="once: true", more="onError: nextItem")))
    retry = flows.retry(first)
    scan(flows, "B")
    assert (flows.again().items.done, flows.text("out.txt")) == (1, "B;")
    scan(flows, "early-A")
    scan(flows, "A")
    assert (flows.retry(retry).status, sorted(flows.text("out.txt").split(";"))) == ("success", ["", "A", "B"])
