"""A browser's steps build on each other, so resume and retry treat them as a whole."""

import io
import json
from pathlib import Path

import openpyxl
import pytest

from tests.runs.steps import each, fail, group, inputs, put, read, step, steps
from tests.support.servers.mail import letter
from tests.support.site import PASSWORD, Portal, need_browser


def browse(name, params="", more=""):
    return step(f"browser.{name}", f'browser: "{{= b =}}"{params and ", "}{params}', more)


def type_(label, text):
    return browse("typeInElement", f'selector: "label={label}", text: "{text}"')


def click(label):
    return browse("clickElement", f'selector: "label={label}", waitFor: {{type: navigation}}', f"label: {label}")


def sign_in(*body, more=""):
    return step("browser.signIn", f"actions: {steps(*body)}", more)


@pytest.fixture
def portal(web, services):
    need_browser()
    portal = Portal(web)
    services.variables.set("portal", PASSWORD, secret=True)
    portal.signing_in = [
        browse("goTo", f'url: "{web.url}/login"'),
        type_("User", "clerk"),
        type_("Password", "{{ _global.portal }}"),
        click("Log in"),
    ]
    portal.log_in = [
        step("browser.launch", more="destination: b"),
        sign_in(*portal.signing_in),
    ]
    portal.form = browse("goTo", f'url: "{web.url}/order"')
    return portal


CONFIRMATION = browse("getElement", 'selector: "#confirmation"', "destination: confirmation")


def test_a_resume_logs_in_and_types_again_and_asks_before_it_repeats_a_click(flows, portal):
    before, after = (fail(f"when: x == 'B' and stage == {stage}") for stage in (0, 1))
    item = [
        portal.form,
        type_("Customer", "{{ x }}"),
        type_("Amount", "1"),
        before,
        click("Submit"),
        after,
        CONFIRMATION,
    ]
    failed = flows.run(steps(*portal.log_in, each("[A, B]", *item)), variables=inputs(stage="number"))
    failed = flows.resume(failed, variables={"stage": 1})
    assert (failed.status, portal.logins, portal.orders) == ("failed", 2, [("A", "1"), ("B", "1")])
    asking = flows.resume(failed, variables={"stage": 2})
    assert (asking.summary.question.lines, len(portal.orders)) == (
        ["flow > For each item > Submit: Click label=Submit"],
        2,
    )
    assert (flows.resume(asking, answer="retry").status, len(portal.orders)) == ("success", 3)


def test_a_retry_asks_when_the_failed_item_had_been_submitted_and_the_failure_has_a_picture(flows, portal):
    portal.confirms = lambda order: False
    look = browse("wait", 'type: selector, selector: "#confirmation", timeout: 300')
    item = [portal.form, type_("Customer", "{{ x }}"), type_("Amount", "1"), click("Submit"), look]
    first = flows.run(steps(*portal.log_in, each("[A]", *item, more="onError: nextItem")))
    assert Path(first.failures[0].details.screenshot).read_bytes().startswith(b"\x89PNG")
    asking = flows.retry(first)
    assert (asking.summary.question.step, portal.logins, len(portal.orders)) == ("Submit", 2, 1)


def test_a_preview_signs_in_and_goes_as_far_as_the_first_other_click(flows, portal):
    result = flows.run(steps(*portal.log_in, portal.form, *order("A"), portal.form, *order("B")), preview=True)
    assert ([change.step for change in result.changes], portal.logins, portal.orders) == (["Submit"] * 2, 1, [])


def order(customer, between=()):
    return [type_("Customer", customer), type_("Amount", "1"), *between, click("Submit")]


@pytest.mark.parametrize("again", ["resume", "retry"])
def test_a_click_before_the_loop_is_not_repeated_unasked_and_the_item_is_whole_without_it(flows, portal, again):
    batch = [portal.form, *order("Batch"), browse("hoverElement", 'selector: "#confirmation"'), CONFIRMATION]
    item = each("[A]", portal.form, *order("{{ x }} in {{ confirmation }}", [read("later.txt", "later")]))
    failed = flows.run(steps(*portal.log_in, *batch, item))
    (flows.folder / "later.txt").write_text("here")
    result = getattr(flows, again)(failed)
    assert (result.summary.question.kind, portal.orders) == ("changed", [("Batch", "1")])
    result = flows.resume(result, answer="skip")
    assert (result.status, portal.orders) == ("success", [("Batch", "1"), ("A in C-1", "1")])


def test_a_new_try_of_a_group_signs_in_again_but_asks_before_any_other_click(flows, portal):
    launch, signing_in = portal.log_in
    body = [signing_in, portal.form, *order("A"), fail(kind="technical")]
    asking = flows.run(steps(launch, group(*body, more="retry: {times: 1, wait: 0}")))
    assert (asking.summary.question.step, portal.logins, len(portal.orders)) == ("Submit", 2, 1)


def test_a_login_outside_the_block_is_repeated_once_the_user_agrees(flows, portal):
    item = each("[A]", portal.form, *order("{{ x }}", [fail("when: stage == 0")]))
    failed = flows.run(steps(portal.log_in[0], *portal.signing_in, item), variables=inputs(stage="number"))
    asking = flows.resume(failed, variables={"stage": 1})
    assert (asking.summary.question.lines, portal.logins) == (["flow > Log in: Click label=Log in"], 1)
    assert (flows.resume(asking, answer="retry").status, portal.logins, portal.orders) == ("success", 2, [("A", "1")])


def test_a_typed_password_is_in_no_file_of_the_home(flows, portal):
    """It comes from a column with a plain name, or is written into a step whose selector gives nothing away."""
    launch, to_login = portal.log_in[0], portal.signing_in[0]
    (flows.folder / "users.csv").write_text("Name,Word\nclerk,grey-otter\n")
    from_table = [step("table.read", "path: users.csv", "destination: rows"), launch, to_login]
    keys = browse("keyboardType", 'selector: "label=Password", text: "{{ x.Word }}\\n"')
    assert flows.run(steps(*from_table, each("rows", keys, label="{{ x.Name }}"))).status == "success"
    written = browse("typeInElement", 'selector: "[name=p]", text: blue-heron')
    assert "password field" in flows.run(steps(launch, to_login, written)).failures[0].message
    kept = b"".join(path.read_bytes() for path in flows.services.home.database.parent.rglob("*") if path.is_file())
    assert (b"clerk" in kept, b"grey-otter" in kept, b"blue-heron" in kept) == (True, False, False)


def workbook(*rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [("Customer", "Amount"), *rows]:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.usefixtures("mail_account")
def test_a_whole_nightly_job_with_two_rows_corrected_and_retried(processes, portal, mailbox, smtp, postgres):
    mailbox.receive(letter(**{"orders.xlsx": workbook(("A", 10), ("B", "n/a"), ("C", 30), ("D", "?"))}))
    on_db, bindings = 'connection: "{= db =}"', 'bindings: ["{{ x.Customer }}", "{{ confirmation }}"]'
    body = steps(
        step("email.search", "account: office", "destination: mails"),
        step(
            "email.saveAttachments", 'account: office, message: "{= mails.first =}", folder: in', "destination: files"
        ),
        step("table.read", 'path: "{{ files.first }}"', "destination: rows"),
        step("database.connect", f"configuration: {json.dumps(postgres)}", "destination: db"),
        step("database.query", f'{on_db}, sql: "CREATE TABLE confirmed (customer TEXT, code TEXT)"'),
        *portal.log_in,
        each(
            "rows",
            portal.form,
            type_("Customer", "{{ x.Customer }}"),
            type_("Amount", "{{ x.Amount | round: 2 }}"),
            click("Submit"),
            CONFIRMATION,
            step("database.query", f'{on_db}, sql: "INSERT INTO confirmed VALUES (?, ?)", {bindings}'),
            put("total", "{= total | plus: x.Amount =}"),
            label="{{ x.Customer }}",
            more="onError: nextItem",
        ),
        step("database.query", f'{on_db}, sql: "SELECT * FROM confirmed ORDER BY 1"', "destination: confirmed"),
        step("email.send", 'account: office, to: anna@example.com, subject: "Total {{ total }}", text: Done'),
    )
    first = processes.run(body, variables=inputs(total="number", confirmed="array"))
    assert (first.status, [failure.item for failure in first.failures]) == ("partial", ["B", "D"])

    (processes.folder / "in/orders.xlsx").write_bytes(workbook(("A", 10), ("B", 20), ("C", 30), ("D", 40)))
    asking = processes.retry(first)
    assert (asking.summary.question.kind, len(smtp.mails)) == ("changed", 1)  # The report differs from the one sent.
    second = processes.resume(asking, answer="retry")
    assert (second.status, second.items.done) == ("success", 4)
    assert portal.orders == [("A", "10"), ("C", "30"), ("B", "20"), ("D", "40")]
    assert [row["code"] for row in second.outputs["confirmed"]] == ["C-1", "C-3", "C-2", "C-4"]
    assert [mail.message["Subject"] for mail in smtp.mails] == ["Total 40", "Total 100"]
    logs = b"".join(path.read_bytes() for path in processes.services.home.logs.rglob("*.json*"))
    assert PASSWORD.encode() not in logs
