"""After a run that ended well, its rows come again just as they were before it marked them."""

import sqlite3
from contextlib import closing

import pytest

from tests.runs.steps import append, approval, each, step, steps
from tests.runs.test_approvals import decide
from tests.runs.test_changed_rows import NAME, marking
from tests.runs.test_half_done_items import MARK, OPEN, by_name
from tests.runs.test_items import READ, rows
from tests.runs.test_remembered_answers import remember

PASS_OVER = step("flow.next", more="when: x.State == 'Sent'")
ENTER = step("table.write", f'path: register.csv, mode: append, rows: [{{Who: "{NAME}", No: "{{= x.Invoice =}}"}}]')


def names_in(asking):
    return [row["Name"] for row in asking.summary.question.rows]


@pytest.mark.parametrize("is_tested_inside", [False, True])
@pytest.mark.parametrize(("choice", "again"), [("skip", []), ("do", ["Alder", "Birch"])])
def test_an_older_copy_is_asked_about_once_and_before_any_row(flows, inbox, is_tested_inside, choice, again):
    rows(flows, "Alder,1,", "Birch,2,")
    body = [approval("Pay?", more="when: x.Invoice == 4"), inbox.post(NAME), MARK]
    flows.run(steps(READ, by_name(PASS_OVER, *body, is_once=False)) if is_tested_inside else marking(*body))
    assert flows.again().status == "success"
    rows(flows, "Cedar,3,", "Alder,1,", "Dogwood,4,", "Birch,2,")
    asking = flows.again()
    assert (names_in(asking), inbox.received) == (["Alder", "Birch"], ["Alder", "Birch"])
    flows.resume(asking, choice=choice)
    assert (decide(flows).status, sorted(inbox.received[2:])) == ("success", [*again, "Cedar", "Dogwood"])


def test_a_skipped_row_is_asked_about_until_it_is_marked(flows, inbox):
    rows(flows, "Alder,1,")
    flows.run(marking(inbox.post(NAME), MARK))
    rows(flows, "Alder,1,")
    for _ in range(2):
        assert flows.resume(flows.again(), choice="skip").status == "success"
    rows(flows, "Alder,1,Sent")
    assert (flows.again().status, inbox.received) == ("success", ["Alder"])


def test_a_monthly_reset_is_asked_about_once_only(flows, inbox):
    rows(flows, "Alder,1,", "Birch,2,")
    flows.run(marking(inbox.post(NAME), MARK))
    rows(flows, "Alder,1,", "Birch,2,")
    assert remember(flows, flows.again(), "do").status == "success"
    rows(flows, "Alder,1,", "Birch,2,")
    assert (flows.again().status, inbox.received) == ("success", ["Alder", "Birch"] * 3)


@pytest.mark.parametrize(
    ("effect", "status"),
    [
        (append("x"), "paused"),
        (ENTER, "paused"),
        (step("table.update", "path: sum.csv, key: {Name: Bank}, values: {Sum: 1}"), "paused"),
        (step("file.write", f'src: "{NAME}.txt", data: x'), "success"),
        (MARK.replace("State: Sent", "Note: seen"), "success"),
    ],
)
def test_only_work_that_would_count_twice_is_asked_about(flows, effect, status):
    (flows.folder / "sum.csv").write_text("Name,Sum\nBank,0\n")
    rows(flows, "Alder,1,")
    assert flows.run(marking(effect, MARK)).status == "success"
    rows(flows, "Alder,1,")
    assert flows.again().status == status


@pytest.mark.parametrize(
    ("table", "test", "mark"),
    [
        ("Name,Invoice\nAlder,1\n", "x contains 'State'", "Sent"),
        ("Name,State\nAlder,false\n", "x.State == true", "true"),
    ],
)
def test_a_mark_may_be_a_new_column_or_a_flag(flows, inbox, table, test, mark):
    (flows.folder / "rows.csv").write_text(table)
    body = [step("flow.next", more=f"when: {test}"), inbox.post(NAME), MARK.replace("Sent", mark)]
    assert (flows.run(steps(READ, by_name(*body, is_once=False))).status, flows.again().status) == ("success",) * 2
    (flows.folder / "rows.csv").write_text(table)
    assert (names_in(flows.again()), inbox.received) == (["Alder"], ["Alder"])


@pytest.mark.parametrize("old", ["", "Old,9\n"])
def test_an_older_copy_of_a_register_is_asked_about(flows, inbox, old):
    rows(flows, "Alder,1,", "Birch,2,")
    (register := flows.folder / "register.csv").write_text(f"Who,No\n{old}")
    known = step("table.read", "path: register.csv", "destination: known")
    names = step("variable.set", """name: names, value: '{= known | map: "Who" =}'""")
    loop = by_name(step("flow.next", more="when: names contains x.Name"), inbox.post(NAME), ENTER, is_once=False)
    assert [flows.run(steps(READ, known, names, loop)).status, flows.again().status, flows.again().status] == [
        "success"
    ] * 3
    register.write_text(f"Who,No\n{old}Alder,1\n")
    asking = flows.again()
    assert (names_in(asking), flows.resume(asking, choice="skip").status) == (["Birch"], "success")
    assert inbox.received == ["Alder", "Birch"]


def test_a_row_is_known_after_its_run_has_left_the_history(flows, inbox):
    rows(flows, "Alder,1,")
    first = flows.run(steps(READ, OPEN, by_name(inbox.post(NAME), MARK, is_once=False)))
    assert flows.again().status == "success"
    with closing(sqlite3.connect(flows.services.home.database)) as database, database:
        database.execute("PRAGMA foreign_keys = ON")
        database.execute("DELETE FROM pipeline WHERE identifier = ?", (first.identifier,))
    rows(flows, "Alder,1,")
    assert (names_in(flows.again()), inbox.received) == (["Alder"], ["Alder"])


@pytest.mark.parametrize(
    "mark",
    [
        each("rows", MARK[:-1] + ", when: x.Invoice == 1}", label=""),
        step(
            "table.write", "path: rows.csv, rows: [{Name: Alder, Invoice: 1, State: Sent}, {Name: Birch, Invoice: 2}]"
        ),
        step("table.write", "path: rows.csv, rows: [{Name: Birch, Invoice: 2, State: ''}]"),
    ],
)
def test_a_mark_from_after_the_loop_counts_for_the_rows_that_it_has_changed(flows, inbox, mark):
    rows(flows, "Alder,1,", "Birch,2,")
    assert flows.run(steps(READ, OPEN, by_name(inbox.post(NAME), is_once=False), mark)).status == "success"
    assert (flows.again().status, inbox.received) == ("success", ["Alder", "Birch", "Birch"])
    rows(flows, "Alder,1,", "Birch,2,")
    assert names_in(flows.again()) == ["Alder"]
