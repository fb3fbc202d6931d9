"""Release 0.1.0 kept neither the progress of a half-done item, nor the inputs of a done one."""

import sqlite3
from contextlib import closing
from importlib import import_module

import pytest

from tests.runs.steps import append, each, fail, inputs, put, steps
from tests.runs.test_half_done_items import ITS_SCAN, MARK, OPEN, by_name
from tests.runs.test_items import NEXT, READ, SCAN, rows, scan

AS_IN_THE_OLD_RELEASE = """
DELETE FROM done_item WHERE NOT finished;
UPDATE done_item SET key = name, loop = NULL, fields = NULL, marks = NULL;
"""


def upgrade(flows, more=""):
    """Leaves the rows that the old release would have left, and migrates them."""
    with closing(sqlite3.connect(flows.services.home.database)) as database:
        database.executescript(
            AS_IN_THE_OLD_RELEASE + more + import_module("tipeline.migrations.0021_half_done").SCHEMA
        )


def fail_b(flows, *body, params="once: true"):
    scan(flows, "A")
    first = flows.run(steps(each("[A, B]", *body, params=params, more=NEXT)))
    assert first.status == "partial"
    scan(flows, "B")
    return first


def test_a_new_run_asks_until_the_half_done_item_s_run_is_retried(flows, inbox):
    first = fail_b(flows, inbox.post("{{ x }}"), SCAN)
    upgrade(flows)
    for _ in range(2):
        asking = flows.again()
        assert f"retry {first.run_id}" in asking.summary.question.message
        flows.services.runs.cancel(asking.identifier)
    assert (flows.retry(first).status, flows.again().status, inbox.received) == ("success", "success", ["A", "B"])


def test_going_on_does_the_half_done_item_again_and_ends_the_asking(flows):
    fail_b(flows, append("{{ x }}"), SCAN)
    upgrade(flows)
    asking = flows.again()
    assert (asking.status, flows.text("out.txt")) == ("paused", "AB")
    assert flows.resume(asking, answer="skip").status == "success"
    assert (flows.again().status, flows.text("out.txt")) == ("success", "ABB")


@pytest.mark.parametrize("case", ["nothing sent", "done since", "without once"])
def test_nothing_is_asked_where_nothing_would_be_repeated_by_mistake(flows, case):
    body = [SCAN, append("{{ x }}")] if case == "nothing sent" else [append("{{ x }}"), SCAN]
    fail_b(flows, *body, params="" if case == "without once" else "once: true")
    if case == "done since":
        flows.again()
    upgrade(flows)
    assert flows.again().status == "success"


def bill_october(flows, month="month"):
    loop = each("[A, B]", append(f"{{{{ x }}}}{{{{ {month} }}}} "), params="once: true")
    flows.run(steps(loop), variables=inputs(month="string"), inputs={"month": "Oct"})


@pytest.mark.parametrize("is_known", [True, False])
@pytest.mark.parametrize(("answer", "billed"), [("do", "AOct BOct ANov BNov "), ("skip", "AOct BOct ")])
def test_another_month_than_that_of_the_old_run_asks_once(flows, is_known, answer, billed):
    bill_october(flows)
    upgrade(flows, "" if is_known else "DELETE FROM pipeline_variable;")
    asking = flows.again(inputs={"month": "Nov"})
    assert "another value of “month”" in asking.summary.question.message
    assert flows.resume(asking, choice=answer, for_all=True).status == "success"
    assert (flows.again(inputs={"month": "Nov"}).status, flows.text("out.txt")) == ("success", billed)


@pytest.mark.parametrize("month", ["month", "_global.month"])
@pytest.mark.parametrize(("now", "status"), [("Oct", "success"), ("Nov", "paused")])
def test_only_a_value_that_has_changed_since_the_old_run_is_asked_about(flows, month, now, status):
    flows.services.variables.set("month", "Oct")
    bill_october(flows, month)
    upgrade(flows)
    if now != "Oct":
        flows.services.variables.set("month", now)
    assert (flows.again(inputs={"month": now}).status, flows.text("out.txt")) == (status, "AOct BOct ")


def test_a_loop_that_marks_its_rows_asks_about_a_half_done_row_too(flows, inbox):
    rows(flows, "Alder,1,")
    first = flows.run(steps(READ, OPEN, by_name(inbox.post("a"), ITS_SCAN, MARK, is_once=False)))
    upgrade(flows)
    assert (f"retry {first.run_id}" in flows.again().summary.question.message, inbox.received) == (True, ["a"])


def with_old_journal(flows, *, is_killed=False):
    """Takes out of the journal what the old release did not keep."""
    vault = flows.services.store.vault
    kept = {"item": {"value"}, "global": {"name"}}
    with closing(sqlite3.connect(flows.services.home.database)) as database, database:
        for row, kind, state, sealed in database.execute("SELECT id, kind, state, data FROM journal").fetchall():
            data = vault.unseal(sealed)
            if "is half done" in data or (is_killed and (kind, state) == ("item", "failed")):
                database.execute("DELETE FROM journal WHERE id = ?", (row,))
            elif kind != "plan":
                data = {name: data[name] for name in kept.get(kind, data.keys() - {"shown", "within", "items"})}
                database.execute("UPDATE journal SET data = ? WHERE id = ?", (vault.seal(data), row))
    upgrade(flows)


@pytest.mark.parametrize("n", ["n", "_global.n"])
@pytest.mark.parametrize("failing", [SCAN, fail("when: x == bad")])
@pytest.mark.parametrize(("has_number", "numbered"), [(False, "A101;C102;B103;"), (True, "A101;B102;C103;")])
def test_a_retry_gives_no_number_twice_and_keeps_the_rows_in_their_order(flows, n, failing, has_number, numbered):
    flows.services.variables.set("n", 100, type="number")
    scan(flows, "A")
    scan(flows, "C")
    count = put(n, f"{{= {n} | plus: 1 =}}")
    body = [*([count, failing] if has_number else [failing, count]), append(f"{{{{ x }}}}{{{{ {n} }}}};")]
    loop = each("[A, B, C]", *body, more=NEXT)
    first = flows.run(steps(put("n", "{= 100 =}"), loop), variables=inputs(bad="string"), inputs={"bad": "B"})
    with_old_journal(flows)
    scan(flows, "B")
    result = flows.retry(first, inputs={"bad": ""})
    if n == "n" and failing != SCAN:  # Such a failure is not in the journal.
        result = flows.resume(result, choice="yes" if has_number else "no")
    assert (result.status, flows.text("out.txt")) == ("success", numbered)


def test_a_retry_finishes_an_item_whose_inner_items_have_taken_it_off_the_list(flows, inbox):
    rows(flows, "Alder,1,")
    inner = each("[1]", inbox.post("a"), MARK, name="y", label="{{ y }}")
    first = flows.run(steps(READ, OPEN, by_name(inner, ITS_SCAN, append("filed"), is_once=False)))
    with_old_journal(flows)
    rows(flows, "Alder,1,Sent", "Birch,2,Sent")
    scan(flows, "Alder")
    asking = flows.retry(first, accept_labels=True)
    assert "middle of Alder" in asking.summary.question.message
    assert flows.resume(asking, choice="finish").status == "success"
    assert (flows.text("out.txt"), inbox.received) == ("filed", ["a"])


def test_a_retry_names_an_item_that_a_killed_run_had_begun_and_that_is_gone(flows, inbox):
    rows(flows, "Alder,1,")
    first = flows.run(steps(READ, by_name(inbox.post("a"), ITS_SCAN, is_once=False)))
    with_old_journal(flows, is_killed=True)
    rows(flows, "Birch,2,")
    scan(flows, "Birch")
    asking = flows.retry(first, accept_labels=True)
    assert "middle of Alder" in asking.summary.question.message
    assert flows.resume(asking, choice="leave").status == "success"


def charge(flows, label):
    actions = steps(each("labels", append("{{ x }};"), params="once: true"))
    return flows.run(actions, variables=inputs(labels="array"), inputs={"labels": [label]})


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ("742", "000742"),
        ("1.1", "1.10"),
        ("Ann 20260314", "Ann 2026-03-14"),
        ("Ann 46095", "Ann 2026-03-14"),
        ("MÃ¼ller 7", "Müller 7"),
        ("Ann 100 DR", "Ann -100"),
        ("12", "North 12"),
    ],
)
def test_an_item_whose_label_the_old_release_read_differently_is_asked_about_once(flows, then, now):
    charge(flows, then)
    upgrade(flows)
    asking = charge(flows, now)
    assert f"as {then}, before an upgrade" in asking.summary.question.message
    assert flows.resume(asking, choice="skip").status == "success"
    assert (charge(flows, now).status, flows.text("out.txt")) == ("success", f"{then};")


@pytest.mark.parametrize(("then", "now"), [("742", "7420"), ("Ann 46095", "Ann 2026-03-15"), ("北京", "上海")])
def test_another_label_is_a_new_item_after_the_upgrade(flows, then, now):
    charge(flows, then)
    upgrade(flows)
    assert (charge(flows, now).status, flows.text("out.txt")) == ("success", f"{then};{now};")
