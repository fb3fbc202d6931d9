import openpyxl
import pytest
from PySide6.QtWidgets import QComboBox

from tests.support.history import add_run
from tipeline.db.models.runs import ROW_SPAN
from tipeline.ui import theme


@pytest.fixture
def failed(services):
    add_run(services, "Rates", seconds=3, minutes_saved=90)
    add_run(services, "Sales", hours_ago=200, seconds=40)
    steps = [("Read", 0.5, 1), ("Save", 4, 1)]
    return add_run(services, "Sales", "failed", steps=steps, failures=[("Save", None, "<b>sales.xlsx</b> is open.")])


@pytest.fixture
def opened(user, session, failed, monkeypatch):
    """Where the page leads."""
    user.open("insights")
    visits = []
    monkeypatch.setattr(session, "open", lambda page, **arguments: visits.append((page, arguments)))
    return visits


def test_an_empty_history_says_what_the_page_is_for(user):
    user.open("insights")
    user.see("No finished runs in this period")
    user.tab("Failures")
    user.see("Nothing failed in this period")


def test_the_overview_follows_the_period_the_workflow_and_new_runs(services, user, failed):
    user.open("insights")
    user.see("66.7%")
    user.see("1.5 h")
    assert user.rows("Workflows")[0][:5] == ["Sales", "2", "1 done, 0 partly done, 1 failed", "50.0%", "40 s"]
    user.find("Period", QComboBox).setCurrentText("Last 7 days")
    user.see("Sales | 1 |")
    user.click_row("Workflows", "Sales", column=-1)
    user.wait(lambda: len(user.rows("Workflows")) == 1)
    add_run(services, "Sales")
    user.see("Sales | 2 |")


def test_the_charts_are_drawn_and_can_be_read_aloud(user, failed):
    user.open("insights")
    for name, token, words in (("Runs", "bad_solid", "1 failed"), ("Duration", "accent_solid", "40 s on average")):
        chart = user.find(f"{name} over time")
        image = chart.grab().toImage()
        pixels = {image.pixel(x, y) for x in range(image.width()) for y in range(image.height())}
        assert theme.color(token).rgba() in pixels
        assert words in chart.accessibleDescription()


def test_every_row_leads_to_its_run_and_step(user, failed, opened):
    user.click_row("Workflows", "Sales")
    user.tab("Failures")
    user.see("<b>sales.xlsx</b> is open.")
    user.click_row("Failures", "Run stopped")
    user.tab("SQL")
    user.type("Question", "SELECT step_name, execution_id, step_result_id FROM v_steps")
    user.click("Ask")
    user.click_row("Answer", "Save")
    user.tab("Steps")
    user.click_row("Steps that fail most", "Save")
    user.click_row("Slowest steps", "Save")
    user.settle()
    step = ("run", {"run": failed.identifier, "step_result": failed.id * ROW_SPAN + 1})
    assert opened == [("run", {"run": failed.identifier}), step, step, step, step]


def test_a_question_is_asked_saved_and_deleted(services, user, opened):
    user.tab("SQL")
    user.type("Question", "DELETE FROM failures")
    user.click("Ask")
    user.see("A query can only read")
    user.type("Question", "SELECT flow_name, run_count FROM v_flows")
    user.click("Ask")
    user.see("Sales | 2")
    user.click("Save…")
    user.type("Name", "Counts")
    user.click("Save")
    user.find("Delete the question")
    assert services.insights.questions()[0].name == "Counts"
    user.click("Delete the question")
    user.see("Deleted “Counts”")
    assert not services.insights.questions()[0].saved
    user.click("Undo")
    user.wait(lambda: services.insights.questions()[0].saved)


def test_tables_are_exported_as_a_workbook_or_csv(user, opened, tmp_path):
    user.click("Export Workflows")
    user.choose("CSV file")
    user.pick_path(tmp_path / "flows")
    user.see("Exported 2 rows")
    assert (tmp_path / "flows.csv").read_text("utf-8-sig").splitlines()[2] == "Rates,1,1,0,0,1,3,0,1.5"
    user.tab("Failures")
    user.click("Export Failures")
    user.choose("Excel workbook")
    user.pick_path(tmp_path / "failures.xlsx")
    user.see("Exported 1 row")
    names, values = openpyxl.load_workbook(tmp_path / "failures.xlsx").active.values
    assert dict(zip(names, values, strict=True))["step_name"] == "Save"
