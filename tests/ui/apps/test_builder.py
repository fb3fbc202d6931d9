from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox

from tests.support.apps import app_on
from tests.ui.apps.hands import drag
from tipeline.app_document.document import Box
from tipeline.app_document.kinds import KINDS
from tipeline.ui.fields.suggestions import Suggestions


def test_moving_and_resizing_are_undone_and_an_unknown_type_survives_saving(user, services, sales):
    unknown = "{id: map, type: worldMap, theirOwn: [1], props: {zoom: '{{ x'}, layout: {x: 0, y: 0, w: 4, h: 10}}"
    app = services.apps.create(
        app_on(sales, f"components: [{unknown}, {{id: k, type: kpi, layout: {{x: 4, w: 3, h: 10}}}}]")
    )
    page = user.open("app_builder", app=app.identifier)
    sheet, canvas = page.stage.sheet, page.stage.canvas
    step = QPoint(round(sheet.column_width()), 0)
    middle = sheet.views["k"].geometry().center()
    drag(canvas, middle, middle - step * 4)
    assert sheet.boxes == {"k": Box(0, 0, 3, 10), "map": Box(0, 10, 4, 10)}
    corner = sheet.views["k"].geometry().bottomRight()
    drag(canvas, corner, corner + step * 2 + QPoint(0, 30))
    QTest.keyClick(canvas, Qt.Key.Key_Right)
    assert sheet.boxes["k"] == Box(1, 0, 5, 13)
    QTest.keyClick(canvas, Qt.Key.Key_Delete)
    for _ in range(3):
        user.click("Undo")
    user.open("apps")
    assert services.apps.get(app.identifier).document == app.document, "only the draft has changed"
    assert services.apps.get(app.identifier).has_draft
    user.open("app_builder", app=app.identifier)
    user.click("Save")
    user.see("Saved")
    kept = services.apps.get(app.identifier).document["pages"][0]["components"][0]
    assert kept == app.document["pages"][0]["components"][0] | {"layout": {"x": 0, "y": 10, "w": 4, "h": 10}}


def test_an_app_is_built_from_nothing_with_completion_problems_and_a_live_preview(user, services, sales):
    user.open("apps")
    user.click("Empty app")
    user.click("Use a workflow")
    user.click_row("Workflows", "Regional sales")
    user.type("Factor", "4")
    user.click("Add Button")
    user.click("Add to When it is clicked")
    choice = user.find("When it is clicked 1", QComboBox)
    QTest.keyClick(choice, Qt.Key.Key_Down)
    user.click("Add Message")
    user.type("Message", "{{ totl }}")
    user.see("There is no “totl”")
    user.type("Message", "Sum {{ tot")
    assert [found.text for found in user.visible(Suggestions)[0].offered] == ["regionalSales › total"]
    QTest.keyClick(user.find("Message"), Qt.Key.Key_Return)
    user.wait(lambda: "problem" not in user.text())
    user.click("Try it")
    user.click("Run")
    user.see("Sum 520")
    assert services.runs.list().total == 0


def test_every_kind_can_be_added_and_has_no_problem_as_it_comes(user, services, sales):
    page = user.open("app_builder", app=services.apps.make(sales).identifier)
    for kind in KINDS.values():
        user.click(f"Add {kind.title}")
    user.click("Save")
    user.see("Saved")
    assert {view.problem.text() for view in page.stage.sheet.views.values()} == {""}
    assert services.apps.get("Regional sales").checked.problems == []
    user.click("Add a page")
    user.click("Add Text")
    assert len(page.draft.app.pages[1].components) == 1
    user.click("Back to the page")
    user.click("Remove")
    assert [each.id for each in page.draft.app.pages] == ["main"]
