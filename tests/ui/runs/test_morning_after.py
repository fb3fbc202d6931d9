"""A ledger that is appended to at night, partly fails, and is put right."""

import pytest

from tests.support.sample_runs import COPY, LETTERS, add, run, write_invoices
from tipeline.features.runs.requests import RunRequest
from tipeline.features.schedules.schemas import ScheduleRequest, Timing

LEDGER = LETTERS.replace("ONCE", "false").replace('"{{ invoice.Number }}.txt"', "ledger.txt")


@pytest.fixture
def retried(services):
    """A scheduled run in which one item failed, and the retry that did it."""
    write_invoices(services, 1, 500, 3)
    schedule = services.schedules.save(
        ScheduleRequest(add(services, LEDGER), Timing(cron="0 2 * * *"), inputs={"limit": 90})
    )
    first = services.runs.wait(services.schedules.run_now(schedule.identifier).identifier).identifier
    write_invoices(services, 1, 2, 3)
    return services.runs.wait(services.runs.retry(first).identifier).identifier


def test_a_file_that_is_added_to_counts_once(user, services):
    write_invoices(services, 1, 2, 3)
    user.open("run", run=run(services, add(services, LEDGER)))

    user.see("1 file written")
    user.tab("Changes")
    user.wait(lambda: [cells[0] for cells in user.rows("Changes")] == ["Created", "Added to", "Added to"])
    assert services.runs.get("last").change_counts == {"create": 1, "replace": 2}


def test_the_files_written_are_not_passed_off_as_all_after_many_changes(user, services):
    write_invoices(services, *[1] * 101)
    user.open("run", run=run(services, add(services, LEDGER)))
    user.see("The rest are under Changes.")


def test_warnings_that_do_not_fit_are_one_click_away(user, services):
    loop = {"iterable": list("ABCD"), "currentItem": "x", "itemLabel": "{{ x | plus: 1 }}", "actions": []}
    steps = [{"group": "flow", "name": "forEachLoop", "params": loop}]
    user.open(
        "run", run=run(services, services.workflows.create({"name": "Read", "pipeline": {"actions": steps}}).identifier)
    )
    warnings = services.runs.get("last").warnings
    assert warnings[3] not in user.text()

    user.click("All warnings (4)")

    user.see(warnings[3])


def test_run_again_after_a_retry_offers_the_schedules_inputs(user, retried):
    user.open("run", run=retried)
    user.click("Run again")
    assert user.find("Highest amount").text() == "90"


@pytest.mark.parametrize(("name", "offered"), [("note.txt", "note.txt"), ("ann@example.com.txt", "")])
def test_run_again_offers_the_runs_files_unless_the_history_hides_them(user, services, name, offered):
    (services.home.files / name).write_text("Hello")
    user.open("run", run=run(services, add(services, COPY), note=name))
    user.click("Run again")
    assert user.find("Note").text() == offered


def test_the_lists_show_that_a_retry_made_it_good_until_that_is_undone(user, services, retried):
    user.open("runs")
    user.see("Partly done | Retried · 2 of 3 items done")
    user.open("schedules")
    user.see("Done on retry")

    services.runs.undo(retried)

    user.see("Partly done")


def test_undoing_a_retry_leads_on_to_the_earlier_run(user, services, retried):
    ledger = services.home.files / "ledger.txt"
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


def test_a_folder_made_on_the_way_is_not_among_the_files_written(user, services):
    write_invoices(services, 1)
    user.open("run", run=run(services, add(services, LEDGER.replace("ledger.txt", "books/ledger.txt"))))
    assert [cells[0] for cells in user.wait(lambda: user.rows("Files written"))] == ["ledger.txt"]


def test_a_workflow_whose_last_run_was_undone_says_so(user, services):
    write_invoices(services, 1, 2, 3)
    services.runs.undo(run(services, add(services, LEDGER)))
    user.open("workflows")
    user.wait(lambda: any("Undone" in cells for cells in user.rows("Workflows")))
    assert services.workflows.list().rows[0].last_run.undone is True


def test_the_list_of_runs_says_for_which_worker_one_waits(user, services):
    services.settings.set("temporalAddress", "never-asked")
    services.runs.start(RunRequest(task=services.workflows.create({"name": "Post", "workerLabel": "sap"}).identifier))
    user.open("runs")
    user.wait(lambda: any("Waiting for a worker with the label “sap”" in cells for cells in user.rows("Runs")))
