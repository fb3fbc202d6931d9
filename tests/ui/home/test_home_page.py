from datetime import date

from PIL import Image
from PySide6.QtGui import QFont, QFontMetrics

from tests.runs.steps import append, approval, each, steps
from tests.support.sample_runs import COPY, LETTERS, PAYMENT, add, letters, run, tidy, write_invoices
from tipeline.features.schedules.schemas import ScheduleRequest, Timing
from tipeline.ui import theme


def test_the_first_start_offers_a_sample_that_runs_with_one_click(user):
    user.open("home")

    user.click("Run the sample")

    user.see("10 of 12 items done, 2 failed")


def test_a_failed_run_is_explained_counted_and_resumed_from_home(user, services):
    run(services, add(services, COPY), note="note.txt")
    user.open("home")
    user.see("Today: 1 run, 1 failed")
    user.see("stopped at “Read the note”")
    user.wait(lambda: user.window.side_bar.links["home"].count.text() == "1")

    (services.home.files / "note.txt").write_text("Hello")
    user.click("Resume")
    assert user.find("Note").text() == "note.txt"
    user.click("Resume")

    user.see("Run again")
    user.wait(user.window.side_bar.links["home"].count.isHidden)
    assert (services.home.files / "copy.txt").read_text() == "Hello"


def test_failed_items_are_named_and_retried_from_home(user, services):
    run(services, letters(services, 500, 2, 500))
    user.open("home")
    user.see("N1, N3: 500 is too much.")
    write_invoices(services, 1, 2, 3)

    user.click("Retry 2 items")
    user.click("Retry")

    user.see("3 of 3 items done")
    user.open("home")
    user.see("Nothing needs you")
    user.see("3 items processed")


def test_a_run_that_stopped_says_that_items_failed_too_and_that_resuming_leaves_them(user, services):
    write_invoices(services, 500, 2, 700)
    last = "    - {label: Read the targets, group: file, name: read, params: {src: targets.txt}}\n"
    run(services, add(services, LETTERS.replace("ONCE", "false") + last))
    user.open("home")
    user.see("2 items failed too")
    (services.home.files / "targets.txt").write_text("1")

    user.click("Resume")
    user.see("Items that failed earlier in the run are left for a retry.")
    user.click("Resume")

    user.find("Retry 2 items")
    user.open("home")
    user.see("N1: 500 is too much. Open the run for the others.")


def test_the_item_that_stopped_a_run_is_not_said_to_be_left_for_a_retry(user, services):
    write_invoices(services, 1, 500)
    run(services, add(services, LETTERS.replace("ONCE", "false").replace("nextItem", "throw")))
    user.open("home")
    user.see("stopped at “Check”")
    assert "failed too" not in user.text()

    user.click("Resume")

    user.see("won’t run again")
    assert "left for a retry" not in user.text()


def test_a_date_in_another_year_has_room_under_coming_up(user, services):
    year = date.today().year + 1
    services.schedules.save(ScheduleRequest(letters(services, 1), services.schedules.read_words(f"28 May {year} at 9")))
    user.open("home")
    user.see(f"28 May {year} | Letters")

    table = user.find("Next runs")
    bold = QFontMetrics(theme.font(13, QFont.Weight.DemiBold))
    assert table.columnWidth(0) >= bold.horizontalAdvance(f"28 May {year}") + 28


def test_runs_that_failed_alike_share_a_line_and_are_dismissed_together(user, services):
    task = add(services, COPY)
    for note in ("other.txt", "note.txt", "note.txt", "note.txt"):
        run(services, task, note=note)
    user.open("home")
    user.see(" · 3 runs")
    assert services.overview.count_needs() == 2

    user.click("Dismiss")
    user.wait(lambda: "other.txt" not in user.text())
    user.click("Dismiss")

    user.see("Nothing needs you")


def test_after_the_workflow_is_changed_a_retry_is_offered_since_a_resume_would_not_use_that(user, services):
    run(services, task := add(services, COPY), note="note.txt")
    user.open("home")
    user.find("Resume")

    services.workflows.set_tags(task, ["Mended"])

    user.find("Retry")
    user.click("Open")
    user.see("The workflow has been changed since this run.")
    assert user.find("Retry").property("kind") == "primary"


def test_rejecting_an_approval_from_home_stops_the_run(user, services):
    run(services, add(services, PAYMENT.replace("To the baker", r'"Baker: 7\nButcher: 5"')))
    user.open("home")

    user.click("Reject")
    user.see("Baker: 7\nButcher: 5")
    user.click("Reject")

    user.wait(lambda: services.runs.get("last").status == "canceled")
    user.see("Nothing needs you")
    assert not (services.home.files / "paid.txt").exists()


def test_a_dialog_that_was_left_open_does_not_approve_the_next_request(user, services, flows):
    run = flows.run(steps(each("[10, 90000]", approval("Pay {{ x }}?"), append("{{ x }};")))).identifier
    user.open("home")
    user.click("Approve")
    user.see("Comment")
    flows.wait(services.approvals.decide(run, True).identifier)

    user.click("Approve")

    user.see("“Pay 10?” has already been answered")
    assert (flows.wait(run).status, flows.text("out.txt")) == ("paused", "10;")


def test_an_alert_stays_text_and_can_be_dismissed(user, services):
    user.open("home")
    services.alerts.raise_("stock", "<h1>Low stock</h1>", "Order more")

    user.see("&lt;h1&gt;Low stock")
    user.click("Dismiss")

    user.wait(lambda: not services.alerts.list())


def test_home_shows_what_is_coming_up(user, services):
    services.schedules.save(ScheduleRequest(add(services, PAYMENT), Timing(cron="0 2 * * *")))

    user.open("home")

    assert [cells[1] for cells in user.rows("Next runs")] == ["Payment"]
    assert user.rows("Recent workflows") == [["Payment", "", "Never", "Every day at 02:00", "Run"]]
    services.schedules.pause("Payment")
    user.see("Never | Paused")
    services.alerts.raise_("missed", "It missed a run", workflow="Payment")
    user.click("See the schedule")
    user.see("Not yet")


def test_warnings_share_a_line_for_each_workflow_and_are_not_counted_as_needs(user, services):
    task = tidy(services)
    for _ in range(2):
        run(services, task)
    user.open("home")
    user.see("Today: 2 runs, 2 with warnings")
    user.see(" finished with 1 warning")
    user.see("Tidy up: Nothing was deleted")
    assert services.overview.count_needs() == 0

    user.click("Dismiss")

    user.see("Nothing needs you")


def test_a_question_about_data_is_told_everywhere_and_leads_to_its_run(user, services):
    Image.new("L", (1, 1)).save(services.home.files / "scan.tif", save_all=True, append_images=[Image.new("L", (1, 1))])
    step = {"group": "image", "name": "load", "params": {"path": "scan.tif"}}
    waiting = run(services, services.workflows.create({"name": "Scans", "pipeline": {"actions": [step]}}).identifier)
    asked, news = "scan.tif has 2 pages or frames", services.background.news()
    assert (news.title, asked in news.text, news.run) == ("“Scans” waits for your answer", True, waiting)
    assert asked in services.insights.digest("today")
    user.open("home")
    user.see(asked)

    user.click("Answer")
    user.click("Open only the first")

    user.wait(lambda: services.runs.get(waiting).status == "success")
