"""A ledger that is appended to at night, partly fails, and is put right."""

import pytest

from tests.support.sample_runs import COPY, LETTERS, add, run, write_invoices
from tipeline.core.requests import RunRequest
from tipeline.schedules.shapes import ScheduleRequest, Timing

LEDGER = LETTERS.replace("ONCE", "false").replace('"{{ invoice.Number }}.txt"', "ledger.txt")


@pytest.fixture
def retried(core):
    """A scheduled run in which one item failed, and the retry that did it."""
    write_invoices(core, 1, 500, 3)
    schedule = core.schedules.save(ScheduleRequest(add(core, LEDGER), Timing(cron="0 2 * * *"), inputs={"limit": 90}))
    first = core.pipelines.wait(core.schedules.run_now(schedule.identifier).identifier).identifier
    write_invoices(core, 1, 2, 3)
    return core.pipelines.wait(core.pipelines.retry(first).identifier).identifier


def test_a_file_that_is_added_to_counts_once(user, core):
    write_invoices(core, 1, 2, 3)
    user.open("run", run=run(core, add(core, LEDGER)))

    user.see("1 file written")
    user.tab("Changes")
    user.wait(lambda: [cells[0] for cells in user.rows("Changes")] == ["Created", "Added to", "Added to"])
    assert core.pipelines.get("last").change_counts == {"create": 1, "replace": 2}


def test_the_files_written_are_not_passed_off_as_all_after_many_changes(user, core):
    write_invoices(core, *[1] * 101)
    user.open("run", run=run(core, add(core, LEDGER)))
    user.see("The rest are under Changes.")


def test_warnings_that_do_not_fit_are_one_click_away(user, core):
    loop = {"iterable": list("ABCD"), "currentItem": "x", "itemLabel": "{{ x | plus: 1 }}", "actions": []}
    steps = [{"group": "flow", "name": "forEachLoop", "params": loop}]
    user.open("run", run=run(core, core.tasks.create({"name": "Read", "pipeline": {"actions": steps}}).identifier))
    warnings = core.pipelines.get("last").warnings
    assert warnings[3] not in user.text()

    user.click("All warnings (4)")

    user.see(warnings[3])


def test_run_again_after_a_retry_offers_the_schedules_inputs(user, retried):
    user.open("run", run=retried)
    user.click("Run again")
    assert user.find("Highest amount").text() == "90"


@pytest.mark.parametrize(("name", "offered"), [("note.txt", "note.txt"), ("ann@example.com.txt", "")])
def test_run_again_offers_the_runs_files_unless_the_history_hides_them(user, core, name, offered):
    (core.home.files / name).write_text("Hello")
    user.open("run", run=run(core, add(core, COPY), note=name))
    user.click("Run again")
    assert user.find("Note").text() == offered


def test_the_lists_show_that_a_retry_made_it_good_until_that_is_undone(user, core, retried):
    user.open("runs")
    user.see("Partly done | Retried · 2 of 3 items done")
    user.open("schedules")
    user.see("Done on retry")

    core.pipelines.undo(retried)

    user.see("Partly done")


def test_undoing_a_retry_leads_on_to_the_earlier_run(user, core, retried):
    ledger = core.home.files / "ledger.txt"
    user.open("run", run=retried)

    user.click("Undo file changes")
    user.see("This run is a retry.")
    user.click("Undo")
    user.see("Only the retry is undone")
    assert ledger.read_text() == "PayPay"
    user.click("Open the earlier run")
    user.click("Undo file changes")
    user.click("Undo")
    user.see("file changes undone")
    user.click("Open the retry")

    user.see("3 of 3 items done")
    assert "Only the retry is undone" not in user.text()
    assert not ledger.exists()


def test_a_folder_made_on_the_way_is_not_among_the_files_written(user, core):
    write_invoices(core, 1)
    user.open("run", run=run(core, add(core, LEDGER.replace("ledger.txt", "books/ledger.txt"))))
    assert [cells[0] for cells in user.wait(lambda: user.rows("Files written"))] == ["ledger.txt"]


def test_a_workflow_whose_last_run_was_undone_says_so(user, core):
    write_invoices(core, 1, 2, 3)
    core.pipelines.undo(run(core, add(core, LEDGER)))
    user.open("workflows")
    user.wait(lambda: any("Undone" in cells for cells in user.rows("Workflows")))
    assert core.tasks.list().rows[0].last_run.undone is True


def test_the_list_of_runs_says_for_which_worker_one_waits(user, core):
    core.settings.set("temporalAddress", "never-asked")
    core.pipelines.start(RunRequest(task=core.tasks.create({"name": "Post", "workerLabel": "sap"}).identifier))
    user.open("runs")
    user.wait(lambda: any("Waiting for a worker with the label “sap”" in cells for cells in user.rows("Runs")))
