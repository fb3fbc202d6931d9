"""Release 0.1.0 kept neither the progress of a half-done item, nor the inputs of a done one."""

import sqlite3
from contextlib import closing
from importlib import import_module

import pytest

from tests.runs.steps import append, each, inputs, steps
from tests.runs.test_items import NEXT, SCAN, scan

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
