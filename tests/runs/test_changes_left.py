"""A file change that cannot be taken back must not be built on unnoticed."""

import random

import pytest

from tests.runs.steps import append, each, fail, group, say, steps
from tests.runs.test_properties import Saboteur
from tests.support.doubts import add, enable_doubts
from tipeline.workflow.problems import UserError


class Lock:
    """While it holds, no append can be taken back, as when Excel has opened the file meanwhile."""

    holds = True


@pytest.fixture
def lock(flows, monkeypatch):
    from tipeline.engine.files.filesystem import Disk

    lock, truncate = Lock(), Disk.truncate

    def unless_locked(*arguments):
        if lock.holds:
            raise PermissionError(13, "Permission denied")
        truncate(*arguments)

    monkeypatch.setattr(Disk, "truncate", unless_locked)
    (flows.folder / "out.txt").write_text("old;")
    return lock


@pytest.mark.parametrize("handling", ["onError: continue", f"fallback: {steps(say('mended'))}"])
def test_a_try_that_cannot_be_rewound_fails_the_run_whatever_would_handle_it(flows, lock, handling):
    tried = group(append("a;"), fail(kind="technical"), more="retry: {times: 3, wait: 0}")
    result = flows.run(steps(group(tried, more=handling), append("later;")), finally_=steps(say("tidied")))
    assert (result.status, flows.text("out.txt"), flows.said(result)) == ("failed", "old;a;", ["tidied"])
    assert result.summary.error.endswith("out.txt could not be taken back. Permission denied.")


@pytest.fixture
def half_written(flows, lock):
    """The step has appended, and then asked."""
    enable_doubts(flows.services)
    failed = flows.run(steps(each("[1]", add(action="note", params="path: out.txt"), more="onError: nextItem")))
    assert (failed.status, flows.text("out.txt")) == ("failed", "old;sum=")
    return failed


def test_a_resume_asks_until_the_change_can_be_taken_back(flows, lock, half_written):
    question = flows.resume(half_written).summary.question
    assert (question.kind, len(question.lines)) == ("stale", 1)
    assert "out.txt was left as it is. Permission denied." in question.lines[0]
    assert flows.resume(half_written).summary.question == question
    lock.holds = False
    assert flows.resume(flows.resume(half_written), choice="drop").warnings == []
    assert flows.text("out.txt") == "old;sum=3;"


def test_the_user_can_go_on_all_the_same_or_cancel(flows, lock, half_written):
    flows.services.runs.cancel(flows.resume(half_written).identifier)
    assert flows.wait(half_written.identifier).status == "canceled"
    assert flows.resume(half_written).summary.question.kind == "stale"
    (flows.folder / "out.txt").write_text("put right by hand;")
    lock.holds = False
    done = flows.resume(flows.resume(half_written, answer="skip"), choice="keep")
    assert (done.status, flows.text("out.txt")) == ("success", "put right by hand;sum=6;")
    assert "out.txt was left as it is" in done.warnings[0]


@pytest.mark.parametrize("ending", ["interrupted = 1", "status = 'canceled'"])
def test_a_run_that_was_cut_off_is_not_retried_on_a_half_written_file(flows, lock, half_written, ending):
    with flows.services.store.writing():
        flows.services.store.database.execute_sql(f"UPDATE pipeline SET {ending}")
    with pytest.raises(UserError, match=r"out\.txt could not be put back"):
        flows.retry(half_written)
    lock.holds = False
    flows.resume(flows.retry(half_written), choice="drop")
    assert flows.text("out.txt") == "old;sum=3;"


def test_a_cancel_does_not_free_an_item_whose_cut_off_line_has_stayed(flows, lock, monkeypatch):
    saboteur = Saboteur(monkeypatch, random.Random(0))
    saboteur.strike_at = 5  # Two steps begin, the barrier is passed, and the line is written.
    cut_off = flows.run(steps(each("[A]", append("line;"), params="once: true")))
    assert (cut_off.status, flows.text("out.txt")) == ("interrupted", "old;line;")
    flows.services.runs.cancel(flows.resume(cut_off).identifier)
    assert flows.wait(cut_off.identifier).status == "canceled"
    flows.again()
    assert flows.text("out.txt") == "old;line;"
