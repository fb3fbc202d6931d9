import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPlainTextEdit

from tests.assistant.conftest import model, reminders, server
from tests.support.models import SILENCE

__all__ = ["model", "reminders", "server"]


def ask(user, words):
    user.open("assistant")
    user.type("Your request", words)
    QTest.keyClick(user.find("Your request"), Qt.Key.Key_Return)


def test_a_request_from_the_search_box_is_corrected_confirmed_and_kept(services, user, reminders):
    user.window.session.search_wanted.emit()
    user.type("Search everything", "Send the April reminders")
    QTest.keyClick(user.find("Search everything"), Qt.Key.Key_Return)
    user.see("Run “Send reminders”?")
    user.type("Copy to", "Ann")
    assert not services.runs.list().rows

    user.click("Run")
    user.see("Reminders sent | 7")
    assert "Ann" in (services.home.files / "April.csv").read_text()
    user.tab("History")
    user.see("Send the April reminders | Answered")


@pytest.mark.parametrize("from_its_page", [True, False])
def test_what_was_previewed_is_run_and_not_a_version_saved_since(services, user, reminders, from_its_page):
    ask(user, "Send the April reminders")
    user.type("Copy to", "Ann")
    user.click("Preview")
    user.see("A real run would")
    task = services.workflows.get("Send reminders")
    services.workflows.save(task.identifier, task.document | {"pipeline": task.document["pipeline"] | {"actions": []}})

    if from_its_page:
        user.click("Run for real")
        user.see("1 file written")
    user.open("assistant")
    user.click("Run")

    user.see("run for real already" if from_its_page else "Reminders sent | 7")
    assert "Ann" in (services.home.files / "April.csv").read_text()
    assert services.runs.list().total == 1


def test_a_model_is_set_up_and_a_slow_one_is_canceled(services, user, server):
    user.open("assistant")
    user.see("No model is set up")
    user.click("Model")
    QTest.keyClicks(user.find("Provider"), "ll")
    user.type("Address", server.url)
    user.click("Save")
    user.see("on this computer. It gets only redacted text.")

    server.say(SILENCE)
    ask(user, "Sort the scans")
    user.wait(lambda: server.calls)
    user.click("Cancel")
    user.see("Canceled. Nothing was changed.")
    user.click("What was sent to the model")
    user.wait(lambda: any("Sort the scans" in view.toPlainText() for view in user.visible(QPlainTextEdit)))


def test_a_failure_is_explained_and_found_again_by_a_question(user, flows):
    run = flows.run("[{label: Check, group: flow, name: fail, params: {message: Out of stock}}]")
    user.open("run", run=run.identifier)
    user.click("Explain")
    user.see("“Check” failed: Out of stock")
    ask(user, "What failed today?")
    user.click_row("The rows behind the answer", "Out of stock")
    user.see("Technical details")


def test_a_draft_opens_in_the_builder_with_its_preview_and_is_marked_ready(services, user, model, flows):
    yaml = "name: Greet\npipeline:\n  actions:\n  - {group: table, name: write, params: {path: hi.csv, rows: [{a: 1}]}}"
    model.say({"workflow": "None of these"}, {"yaml": yaml})
    ask(user, "Write a greeting")
    user.click("Save and preview")
    user.wait(lambda: flows.sql("SELECT 1 FROM pipeline WHERE preview AND state = 'success'"))
    assert not (services.home.files / "hi.csv").exists()

    user.open("assistant")
    user.click("Mark as ready")
    user.wait(lambda: services.workflows.get("Greet").tags == [])


def test_a_workflow_is_opened_to_other_programs(services, user, reminders):
    user.open("assistant")
    user.tab("Other programs")
    user.click_row("Workflows", "Send reminders", column=-1)
    user.see("May be run")
    assert services.mcp_access.workflows()[0].can_run
