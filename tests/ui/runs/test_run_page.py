import socketserver
import threading
from contextlib import contextmanager

import openpyxl
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from tests.support.sample_runs import COPY, PAYMENT, SLOW, add, letters, run, write_invoices
from tipeline.features.runs.requests import RunRequest
from tipeline.features.schedules.schemas import ScheduleRequest, Timing


def names(user, table="Steps"):
    return [cells[0] for cells in user.rows(table)]


@pytest.mark.usefixtures("real_workers")
def test_order_totals_imported_and_run_by_clicks_gives_the_known_result(user, services, shared, tmp_path):
    user.open("workflows")
    user.click("Import")
    user.pick_path(shared / "examples" / "order-totals.yaml")
    user.click_row("Workflows", "Order totals", column=-2)
    user.click("Choose “Order lines”")
    user.pick_path(shared / "data" / "northwind" / "order-details.csv")
    user.type("Save the totals as", tmp_path / "totals.xlsx")
    user.click("Run")

    user.see("Retry 72 items")
    user.see("758 of 830 items done, 72 failed")
    user.see("Total: 1128462.1")
    user.see("The run went on with the next item.")
    user.see("Data problem")
    user.tab("Items")
    user.click("Only failed")
    user.wait(lambda: len(user.rows("Items")) == 72)
    assert [cells[1] for cells in user.rows("Items")[:3]] == ["10260", "10263", "10279"]
    totals = dict(list(openpyxl.load_workbook(tmp_path / "totals.xlsx").active.values)[1:])
    assert (len(totals), totals[10248], totals[10250]) == (758, 440, 1552.6)


def test_a_partly_done_run_opens_at_its_first_failure_with_the_good_items_folded(user, services):
    user.open("run", run=run(services, letters(services, 1, 2, 3, 500, 5, 6)))

    user.wait(lambda: names(user) == ["Read", "Each invoice", "N1 … N3", "N4", "Check", "N5 … N6"])
    assert user.find("Steps").currentIndex().row() == 4
    user.see("500 is too much.")
    assert user.rows("The item") == [["Number", "N4"], ["Amount", "500"]]

    user.click_row("Steps", "N1 … N3")
    user.wait(lambda: names(user)[2:6] == ["N1 … N3", "N1", "N2", "N3"])
    QTest.keyClick(user.find("Steps"), Qt.Key.Key_Left)
    user.wait(lambda: "N1" not in names(user))
    user.click("Fold items that went well")
    user.wait(lambda: names(user)[2:] == ["N1", "N2", "N3", "N4", "Check", "N5", "N6"])


def test_a_step_shows_the_rows_that_it_has_left_out(user, services, tmp_path):
    (tmp_path / "a.csv").write_text("Item,Amount\nPen,10\nCup,25\nTotal,35\n")
    step = {"label": "Read", "group": "table", "name": "read", "params": {"path": str(tmp_path / "a.csv")}}
    user.open(
        "run",
        run=run(services, services.workflows.create({"name": "Sales", "pipeline": {"actions": [step]}}).identifier),
    )

    user.click_row("Steps", "Read")
    user.see("Left out of a.csv: line 4 (total, balance or tax).")


def test_each_tab_shows_its_side_of_the_run(user, services):
    user.open("run", run=run(services, letters(services, 1, 500)))

    user.tab("Changes")
    user.wait(lambda: [(c[0], c[1][-6:], c[2]) for c in user.rows("Changes")] == [("Created", "N1.txt", "N1 · Write")])
    user.tab("Variables")
    user.wait(lambda: user.rows("Variables")[:1] == [["Letters written", "1"]])
    user.tab("Log")
    user.type("Find", "too much")
    user.wait(lambda: [cells[1:3] for cells in user.rows("Log")] == [["Check", "N2"]])
    user.click("Copy report")
    user.wait(lambda: "500 is too much." in QGuiApplication.clipboard().text())


def test_a_click_on_the_strip_goes_to_that_item(user, services):
    user.open("run", run=run(services, letters(services, 500, 2, 700)))
    user.see("Step 2.1 · item N1")

    QTest.mouseClick(user.find("How each item went"), Qt.MouseButton.LeftButton, pos=QPoint(66, 8))

    user.see("Step 2.1 · item N3")


def test_edit_this_step_opens_the_builder_at_the_step_that_failed(user, services, qtbot):
    task = letters(services, 500)
    user.open("run", run=run(services, task))
    check = services.workflows.get(task).document["pipeline"]["actions"][1]["params"]["actions"][0]

    with qtbot.waitSignal(user.window.session.page_wanted) as wanted:
        user.click("Edit this step")

    assert wanted.args == ["builder", {"task": task, "step": check["identifier"]}]


@pytest.mark.usefixtures("real_workers")
def test_a_run_is_followed_live_and_can_be_canceled(user, services):
    add(services, SLOW)
    user.open("workflows")
    user.click_row("Workflows", "Slow", column=-2)
    user.see("now at “Wait a long time”")
    user.wait(lambda: [cells[2] for cells in user.rows("Steps")] == ["Done", "Running"])

    user.click("Cancel the run")

    user.see("Canceled")
    assert services.runs.get("last").status == "canceled"


def test_resume_takes_a_corrected_value_and_repeats_nothing(user, services):
    (services.home.files / "note.txt").write_text("Hello")
    user.open("run", run=run(services, add(services, COPY), note="nose.txt"))
    user.see("The run stopped here.")

    user.click("Resume")
    user.type("Note", "note.txt")
    user.click("Resume")

    user.see("Run again")
    assert (services.home.files / "copy.txt").read_text() == "Hello"
    assert (services.home.files / "begun.txt").read_text() == "x"
    assert "The run stopped here." not in user.text()


def test_a_run_that_stopped_shows_no_results(user, services):
    task = letters(services, 1)
    (services.home.files / "invoices.csv").unlink()
    user.open("run", run=run(services, task))
    user.see("The run stopped here.")
    assert "Letters written" not in user.text()


def test_a_scheduled_run_lists_its_files_and_is_run_again_with_the_schedules_inputs(user, services):
    schedule = services.schedules.save(
        ScheduleRequest(letters(services, 1, 500), Timing(cron="0 2 * * *"), inputs={"limit": 700})
    )
    user.open("run", run=services.schedules.run_now(schedule.identifier).identifier)
    user.wait(lambda: names(user, "Files written") == ["N1.txt", "N2.txt"])

    user.click("Run again")

    assert user.find("Highest amount").text() == "700"


def test_retry_shows_new_items_first_and_then_does_only_what_is_left(user, services):
    user.open("run", run=run(services, letters(services, 1, 500)))
    write_invoices(services, 1, 50, 3)

    user.click("Retry 1 item")
    user.click("Retry")
    user.see("The items are not the same as before")
    assert not (services.home.files / "N2.txt").exists()
    user.click("Go on with these")

    user.see("3 of 3 items done")
    user.see("Letters written: 3")
    assert [(services.home.files / f"N{number}.txt").read_text() for number in (1, 2, 3)] == ["Pay"] * 3


def test_undo_lists_the_changes_first_and_names_what_it_left(user, services):
    user.open("run", run=run(services, letters(services, 1, 2)))
    (services.home.files / "N2.txt").write_text("Changed by hand")

    user.click("Undo file changes")
    user.wait(lambda: len(user.rows("Changes to undo")) == 2)
    assert (services.home.files / "N1.txt").exists()
    user.click("Undo")

    user.see("1 was left as it is")
    assert ["N2.txt" in cells[1] for cells in user.rows("Changes to undo")] == [True]
    assert not (services.home.files / "N1.txt").exists()
    user.click("Close")
    user.see("Undone")


def test_a_preview_says_what_would_change_and_leads_to_the_real_run(user, services):
    letters(services, 1, 500)
    user.open("workflows")
    user.click_row("Workflows", "Letters", column=-2)
    user.type("Highest amount", "1,000")
    user.click("Preview")

    user.see("Nothing was changed.")
    user.see("A real run would write 2 files.")
    user.wait(lambda: names(user, "Changes") == ["Create", "Create"])
    assert not list(services.home.files.glob("*.txt"))
    user.click("Run for real")
    user.see("2 files written")


def test_approving_lets_the_run_go_on(user, services):
    user.open("run", run=run(services, add(services, PAYMENT)))
    user.see("Pay 12 EUR?")

    user.click("Approve")
    user.type("Comment", "Fine")
    user.click("Approve")

    user.see("1 file written")
    assert "Approval is needed" not in user.text()


@contextmanager
def server_that_hangs_up(received):
    class HangUp(socketserver.BaseRequestHandler):
        def handle(self):
            received.append(self.request.recv(65536))

    with socketserver.TCPServer(("127.0.0.1", 0), HangUp) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/"
        finally:
            server.shutdown()


def test_an_unknown_outcome_is_asked_about_and_a_skipped_step_is_not_sent_again(user, services):
    with server_that_hangs_up(received := []) as url:
        post = {
            "group": "http",
            "name": "request",
            "params": {"url": url, "method": "post", "allowPrivateNetwork": True},
        }
        task = services.workflows.create({"name": "Post", "pipeline": {"actions": [post]}}).identifier
        user.open("run", run=run(services, task))

        user.click("Resume")
        user.see("Did this step get through?")
        user.click("Skip it")

        user.see("Run again")
    assert len(received) == 1


def test_a_wrong_input_is_named_and_the_form_keeps_what_was_typed(user, services):
    letters(services, 1)
    user.open("workflows")
    user.click_row("Workflows", "Letters", column=-2)

    user.type("Highest amount", "12,5o")
    user.click("Run")

    user.see("“12,5o” is not a number")
    assert user.find("Highest amount").text() == "12,5o"
    assert services.runs.list().total == 0


def test_a_double_click_starts_one_run(user, services):
    add(services, PAYMENT)
    user.open("workflows")
    table = user.find("Workflows")
    user.wait(lambda: user.rows(table))
    for _ in range(2):
        table.clicked.emit(table.model().index(0, 3))

    user.see("Approval is needed")
    assert services.runs.list().total == 1


def test_the_list_of_runs_is_filtered_and_leads_to_a_run(user, services):
    user.open("runs")
    user.see("No runs yet")
    run(services, letters(services, 500))
    services.runs.create(RunRequest(task=add(services, SLOW)))
    user.wait(lambda: names(user, "Runs") == ["Slow", "Letters"])

    user.find("Status").setCurrentText("Partly done")
    user.wait(lambda: names(user, "Runs") == ["Letters"])
    user.click_row("Runs", "Letters")

    user.see("500 is too much.")


def test_a_run_that_is_gone_says_so_and_goes_back_to_the_list(user):
    user.open("run", run="nothing")

    user.see("No runs yet")
    assert "nothing" in user.window.toast.text.text()
