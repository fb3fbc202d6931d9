"""A run asks before it sends a changed file, sends twice, drops a row, or uses another item's value."""

import base64

import pytest

from tests.runs.steps import append, approval, call, each, fail, put, read, say, step, steps
from tests.runs.test_approvals import decide
from tipeline.cli.outcome import outcome_text

READ = step("table.read", "path: rows.csv", "destination: rows")
WRITE = step("file.write", "src: in/a.txt, data: pay 100")
LIST = step("folder.getFiles", "src: in, fullPaths: true", "destination: found")
ASK = approval("Send?")


def upload(inbox, file="in/a.txt"):
    return step("http.request", f'url: "{inbox.url}", method: post, allowPrivateNetwork: true, files: {{f: "{file}"}}')


def change(flows, text):
    (flows.folder / "in").mkdir(exist_ok=True)
    (flows.folder / "in/a.txt").write_text(text)


def rows(flows, *lines):
    (flows.folder / "rows.csv").write_text("\n".join(["Date,Name,Amount,Status", *lines]))


def claims(params="", label="{{ x.Name }}"):
    return steps(READ, each("rows", append("{{ x.Name }}{{ x.Amount }};"), label=label, params=f"once: true{params}"))


FILE_FLOWS = {
    "written": lambda inbox: [WRITE, ASK, upload(inbox)],
    "named": lambda inbox: [ASK, upload(inbox)],
    "added to": lambda inbox: [WRITE, ASK, append("end", "in/a.txt"), upload(inbox)],
    "copied": lambda inbox: [WRITE, ASK, step("file.copy", "src: in/a.txt, dest: b.txt"), upload(inbox, "b.txt")],
    "item": lambda inbox: [LIST, each("found", ASK, upload(inbox, "{{ x }}"), params="once: true")],
    "item, read": lambda inbox: [LIST, each("found", ASK, read("{{ x }}", "t"), inbox.post("{{ t }}"))],
    "listed": lambda inbox: [LIST, ASK, each("found", upload(inbox, "{{ x }}"))],
}


@pytest.mark.parametrize("name", FILE_FLOWS)
def test_a_file_that_changed_during_an_approval_is_not_sent_unasked(flows, inbox, name):
    change(flows, "pay 100")
    flows.run(steps(*FILE_FLOWS[name](inbox)))
    change(flows, "pay 900")
    asking = decide(flows, True)
    assert ("a.txt has been changed since “Send?”" in asking.summary.question.message, inbox.attempts) == (True, [])
    assert (flows.resume(asking, choice="go").status, "pay 900" in inbox.received[0]) == ("success", True)


@pytest.mark.parametrize("name", FILE_FLOWS)
def test_an_unchanged_file_is_sent_after_the_approval(flows, inbox, name):
    change(flows, "pay 100")
    flows.run(steps(*FILE_FLOWS[name](inbox)))
    assert (decide(flows, True).status, len(inbox.received)) == ("success", 1)


def test_a_retry_does_not_send_the_changed_file_and_a_restored_file_needs_no_answer(flows, inbox):
    change(flows, "pay 100")
    flows.run(steps(ASK, upload(inbox)))
    change(flows, "pay 900")
    asking = flows.retry(decide(flows, True))
    assert (asking.status, inbox.attempts) == ("paused", [])
    change(flows, "pay 100")
    assert (flows.resume(asking).status, "pay 100" in inbox.received[0]) == ("success", True)


def test_others_may_add_to_a_register_during_an_approval(flows):
    flows.run(steps(append("a;"), ASK, read("out.txt", "t"), append("c;")))
    (flows.folder / "out.txt").write_text("a;b;")
    assert (decide(flows, True).status, flows.text("out.txt")) == ("success", "a;b;c;")


@pytest.mark.parametrize("is_inside", [False, True])
@pytest.mark.parametrize(("choice", "status", "sent"), [("fallback", "success", ["backup"]), ("fail", "failed", [])])
def test_a_fallback_that_sends_asks_after_a_send_in_doubt(flows, inbox, is_inside, choice, status, sent):
    inbox.answer = lambda body: 502 if body == "pay" else 200
    fallback = f"fallback: [{inbox.post('backup')}]"
    flows.write(steps(inbox.post("pay")), name="pay")
    asking = flows.run(steps(call("pay", more=fallback) if is_inside else inbox.post("pay", fallback)))
    assert ("may have got through" in asking.summary.question.message, inbox.attempts) == (True, ["pay"])
    ended = flows.resume(asking, choice=choice)
    assert (ended.status, inbox.attempts) == (status, ["pay", *sent])
    assert ("The fallback steps took over" in outcome_text(ended)) == bool(sent)
    if not sent:
        assert (flows.resume(flows.resume(ended), answer="skip").status, inbox.attempts) == ("success", ["pay"])


def test_an_answer_about_a_fallback_covers_one_failure(flows, inbox):
    inbox.answer = lambda body: 502 if body == "pay" else 200
    asking = flows.run(steps(each("[1, 2]", inbox.post("pay", f"fallback: [{inbox.post('backup')}]"), label="")))
    assert (flows.resume(asking, choice="fallback").status, inbox.attempts) == ("paused", ["pay", "backup", "pay"])


def test_a_fallback_needs_no_answer_if_it_cannot_double_anything(flows, inbox):
    inbox.answer = lambda body: {"doubt": 502, "refused": 400}.get(body, 200)
    sends = f"fallback: [{inbox.post('backup')}]"
    notes = inbox.post("doubt", f"fallback: {steps(append('by hand'), say('By hand'))}")
    repeats = inbox.post("doubt", f"{sends}, retry: {{times: 1, wait: 0, evenIfSent: true}}")
    assert flows.run(steps(notes, inbox.post("refused", sends), repeats)).status == "success"
    assert inbox.received == ["backup", "backup"]


@pytest.mark.parametrize(
    "login", ['auth: {username: u, password: "{{ _global.t }}"}', 'headers: {Authorization: "Bearer {{ _global.t }}"}']
)
def test_errors_hold_no_secret_for_later_steps(flows, inbox, login):
    flows.services.variables.set("t", "hunter2-SECRET", secret=True)
    inbox.reply_to = lambda request: (401, {}, f"Refused {request.headers['Authorization'].split()[1]} for a@b.de")
    fallback = f"fallback: [{append('{{ _error | json }}')}]"
    flows.run(steps(inbox.post("pay", fallback, login), append("{{ _run.failures | json }}")))
    text = flows.text("out.txt")
    assert text.count("for a@b.de") >= 2
    assert not any(secret in text for secret in ("hunter2", base64.b64encode(b"u:hunter2-SECRET").decode()))


@pytest.mark.parametrize("key", ["", ', onceKey: "{{ x.Name }}"'])
@pytest.mark.parametrize(("choice", "paid"), [("do", "Ann5;Bob20;Bob20;"), ("skip", "Ann5;Bob20;")])
def test_different_rows_that_look_like_one_item_ask_before_the_first_item(flows, key, choice, paid):
    lines = ["2026-12-01,Ann,5,open", "2026-12-01,Bob,20,open", "2026-12-04,Bob,20,open"]
    rows(flows, *lines)
    asking = flows.run(claims(key))
    assert (len(asking.summary.question.rows), (flows.folder / "out.txt").exists()) == (2, False)
    assert (flows.resume(asking, choice=choice).status, flows.text("out.txt")) == ("success", paid)
    rows(flows, *(line.replace("open", "paid") for line in reversed(lines)))
    assert (flows.again().status, flows.again().status, flows.text("out.txt")) == ("success", "success", paid)


@pytest.mark.parametrize("old", [[], ["2026-12-01,Bob,20,"]])
@pytest.mark.parametrize(("choice", "paid"), [("do", "Bob20;Bob20;"), ("skip", "Bob20;")])
def test_a_later_row_with_a_new_date_is_asked_about_once(flows, old, choice, paid):
    rows(flows, "2026-12-01,Bob,20,")
    flows.run(claims())
    rows(flows, "2026-12-20,Bob,20,", *old)
    assert flows.resume(flows.again(), choice=choice).status == "success"
    assert (flows.again().status, flows.text("out.txt")) == ("success", paid)


def test_a_partly_skipped_list_says_so(flows):
    rows(flows, "2026-12-01,Bob,20,")
    flows.run(claims())
    rows(flows, "2026-12-01,Bob,20,", "2026-12-02,Ann,5,")
    assert "1 of 1 items done; 1 skipped" in outcome_text(flows.again())


OWN = put("acc", "{{ x }}", "when: x != '-'")
PAYROLL = "[{name: acc, type: string, value: PAYROLL}]"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ([OWN, say("{{ acc }}")], "A PAYROLL B PAYROLL B"),
        ([each("[1]", OWN, say("{{ acc }}"), name="y")], "A PAYROLL B PAYROLL B"),
        ([put("acc", "{{ x | remove: '-' | default: acc }}"), say("{{ acc }}")], "A A B B B"),
    ],
)
def test_each_item_starts_with_the_declared_value_unless_it_is_a_running_value(flows, body, said):
    result = flows.run(steps(each("[A, '-', B, '-']", *body), say("{{ acc }}")), variables=PAYROLL)
    assert " ".join(flows.said(result)) == said


@pytest.mark.parametrize(("choice", "paid"), [("first", "A;PAYROLL;PAYROLL;"), ("carry", "A;A;A;")])
def test_a_value_that_may_be_meant_to_carry_down_is_asked_about(flows, choice, paid):
    asking = flows.run(steps(put("acc", "PAYROLL"), each("[A, '-', '-']", OWN, append("{{ acc }};"))))
    assert flows.text("out.txt") == "A;"
    assert (flows.resume(asking, choice=choice).status, flows.text("out.txt")) == ("success", paid)


def test_a_heading_asks_and_a_variable_that_each_item_sets_does_not(flows):
    heading = [OWN, step("flow.next", more="when: x != '-'"), say("{{ acc }}")]
    assert flows.run(steps(each("[A, '-']", *heading)), variables=PAYROLL).status == "paused"
    both = each("[A, '-']", OWN, put("acc", "none", "when: x == '-'"), say("{{ acc }}"))
    assert flows.said(flows.run(steps(put("acc", "PAYROLL"), both))) == ["A", "none"]


def test_a_key_of_a_reply_may_be_missing_in_a_test_for_empty_but_a_column_may_not(flows, inbox):
    ask = inbox.post("A", "destination: r")
    tests = [fail("when: r.data.acc != empty"), fail("""when: 'r.acc | default: "" != empty'""")]
    assert flows.run(steps(ask, *tests)).status == "success"
    assert "has no “acc”" in flows.run(steps(ask, fail("when: r.acc == empty"))).failures[0].message
