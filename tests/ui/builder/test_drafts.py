import subprocess
import sys

from tests.ui.builder.documents import say, shape, step, workflow
from tipeline.features.schedules.schemas import ScheduleRequest

EDITOR = """
import sys
from PySide6.QtWidgets import QApplication
from tipeline.services import Services
from tipeline.ui.builder.palette import StepPalette
from tipeline.ui.session import Session
from tipeline.ui.window import MainWindow

app = QApplication([])
window = MainWindow(Session(Services.open()))
window.show()
window.session.open("builder", task=sys.argv[1], step=None)
while not window.session.idle:
    app.processEvents()
for action in ("flow.wait", "flow.wait", "flow.stop"):
    window.findChild(StepPalette).chosen.emit(action)
app.exec()
"""


def test_steps_outlive_a_killed_editor_in_a_draft_that_no_schedule_runs_and_that_can_be_discarded(hands, services):
    task = services.workflows.create(workflow(say("saved"))).identifier
    schedule = services.schedules.save(
        ScheduleRequest(task=task, when=services.schedules.read_words("every day at 3:00"))
    )
    with subprocess.Popen([sys.executable, "-c", EDITOR, task]) as editor:
        try:
            hands.wait(lambda: (draft := services.workflows.get(task).draft) and len(draft["pipeline"]["actions"]) == 4)
        finally:
            editor.kill()

    hands.open("builder", task=task, step=None)
    assert [line.partition(":")[0] for line in hands.lines()[:4]] == ["1 saved", "2 Wait", "3 Wait", "4 Stop here"]
    hands.tab("Schedule")
    hands.see("Schedules run version 1, not your draft")
    hands.see(schedule.description)
    ran = services.runs.wait(services.schedules.run_now(schedule.identifier).identifier)
    assert (ran.status, ran.summary.step_count) == ("success", 1)

    hands.click("More")
    hands.choose("Discard the draft")
    hands.see("Saved · version 1")
    hands.settle()
    assert (shape(hands.document), services.workflows.get(task).draft) == ("saved", None)


def test_the_last_keys_before_leaving_are_kept_and_a_discard_can_be_undone(hands, build, services):
    task = build(say("greet"))
    hands.click_line("greet")
    hands.write("Text", " you")
    hands.open("workflows")
    assert services.workflows.get(task).draft["pipeline"]["actions"][0]["params"] == {"text": "Hello you"}
    hands.open("builder", task=task, step=None)
    hands.click("More")
    hands.choose("Discard the draft")
    hands.see("The draft is discarded.")
    hands.click("Undo")
    hands.wait(lambda: hands.window.session.idle and services.workflows.get(task).draft == hands.document)
    hands.see_line("Hello you")


def test_an_edit_of_one_workflow_never_lands_in_the_next(hands, build, services):
    first = build(step("table.read", "read", keys={"destination": "rows"}, path="a.csv"))
    hands.click_line("Read a table")
    hands.type("Call the result", "lines")
    second = build(step("table.read", "read", keys={"destination": "rows"}, path="b.csv"))
    assert services.workflows.get(first).draft["pipeline"]["actions"][0]["destination"] == "lines"
    assert (services.workflows.get(second).draft, hands.window.page.editor_state.history.can_undo) == (None, False)


def test_a_version_saved_elsewhere_appears_in_an_open_builder(hands, build, services):
    task = build(say("old"))
    services.workflows.save(task, workflow(say("new")))
    hands.see_line("1 new")
    hands.see("Saved · version 2")


def test_a_draft_that_cannot_be_kept_says_so(hands, build, services):
    task = build(say("greet"))
    hands.click_line("greet")
    services.workflows.trash(task)
    hands.write("Text", "!")
    hands.see("The draft could not be kept")
    hands.see_line("Hello!")


def test_a_long_text_is_compared_from_where_it_differs(hands, services):
    task = services.workflows.create(workflow(say("a", "Please pay the amount within 14 days"))).identifier
    services.workflows.save(task, workflow(say("a", "Please pay the amount within 30 days")))
    hands.open("builder", task=task, step=None)
    hands.tab("Versions")
    hands.see("Changed | a | … within 14 days → … within 30 days")


def test_versions_are_compared_step_by_step(hands, services):
    task = services.workflows.create(workflow(say("a"), say("b"), say("c"), say("d"))).identifier
    services.workflows.save(task, workflow(say("c"), say("a", "Hi {{ _run.today }}"), say("b"), say("e")))
    hands.open("builder", task=task, step=None)
    hands.tab("Versions")
    assert hands.wait(lambda: hands.rows("Differences")) == [
        ["Moved", "c", ""],
        ["Changed", "a", "Hello → Hi today"],
        ["Added", "e", ""],
        ["Removed", "d", ""],
    ]
