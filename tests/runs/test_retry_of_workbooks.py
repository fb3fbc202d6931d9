"""Rows that are added to an open workbook end up in its file once, whoever has saved it in between."""

import pytest

from tests.runs.steps import approval, each, step, steps
from tests.runs.test_no_write_is_lost import OPEN, SAVE, add_row, names, new_book

NEXT = "onError: nextItem"
GATE = step("file.read", "src: mended.txt", "when: x == 'B'")
ADD = add_row("{{ x }}")


def layouts(*body, params=""):
    def loop(*around):
        return each("[A, B, C]", *around, params=params, more=NEXT)

    return [steps(OPEN, loop(*body), SAVE), steps(OPEN, loop(*body, SAVE)), steps(loop(OPEN, *body, SAVE))]


def mend(flows):
    (flows.folder / "mended.txt").touch()


@pytest.mark.parametrize("workflow", layouts(GATE, ADD) + layouts(ADD, GATE))
@pytest.mark.parametrize("colleague", [[], ["theirs"]])
def test_a_retry_adds_each_row_once_and_keeps_a_colleagues(flows, workflow, colleague):
    new_book(flows)
    first = flows.run(workflow)
    if colleague:
        new_book(flows, *names(flows), *colleague)
    second = flows.retry(first)
    mend(flows)
    assert (flows.retry(second).status, sorted(names(flows))) == ("success", ["A", "B", "C", *colleague])


@pytest.mark.parametrize("workflow", layouts(ADD, GATE, params="once: true") + layouts(GATE, ADD, params="once: true"))
def test_the_next_run_does_not_add_the_row_of_a_failed_item_again(flows, workflow):
    new_book(flows)
    assert [flows.run(workflow).status, flows.again().status] == ["partial"] * 2
    mend(flows)
    assert (flows.again().status, sorted(names(flows))) == ("success", ["A", "B", "C"])


def test_a_row_that_finally_has_saved_is_not_added_again(flows):
    new_book(flows)
    flows.run(steps(OPEN, each("[A, B, C]", ADD, GATE, params="once: true")), finally_=steps(SAVE))
    mend(flows)
    assert (flows.again().status, names(flows)) == ("success", ["A", "B", "C"])


def test_an_undo_lets_the_next_run_add_the_row_again(flows):
    new_book(flows)
    flows.services.runs.undo(flows.run(layouts(ADD, GATE, params="once: true")[0]).identifier)
    mend(flows)
    assert (flows.again().status, names(flows)) == ("success", ["A", "B", "C"])


def test_a_rejection_that_leaves_the_rows_of_done_items_unsaved_fails_the_run(flows):
    new_book(flows)
    loop = each("[A, B]", approval("Pay?", more="when: x == 'B'"), ADD, params="once: true")
    run = flows.run(steps(OPEN, loop, SAVE)).identifier
    stopped = flows.wait(flows.services.approvals.decide(run, False).identifier)
    assert (stopped.status, "lacks the changes for 1 done item" in stopped.summary.error) == ("failed", True)
    flows.resume(stopped)
    flows.services.approvals.decide(run, True)
    assert (flows.wait(run).status, names(flows)) == ("success", ["A", "B"])
