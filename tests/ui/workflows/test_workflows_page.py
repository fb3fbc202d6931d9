from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from tests.support.sample_runs import COPY, PAYMENT, add, letters


def names(user, table="Workflows"):
    return [cells[0] for cells in user.rows(table)]


def pick(user, name, command):
    user.click_row("Workflows", name, column=-1)
    user.choose(command)


def drop(window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    how = (QPointF(600, 400), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    for event in (QDragEnterEvent(*how), QDropEvent(*how)):
        QApplication.sendEvent(window, event)


def test_a_file_dropped_anywhere_on_the_window_is_imported(user, tmp_path):
    (tmp_path / "copy.yaml").write_text(COPY)
    user.open("runs")

    drop(user.window, tmp_path / "copy.yaml")

    user.wait(lambda: names(user) == ["Copy a note"])


def test_a_broken_file_is_refused_with_its_line(user, services, tmp_path):
    (tmp_path / "broken.yaml").write_text(COPY.replace("name: read", "name: raed"))

    drop(user.window, tmp_path / "broken.yaml")

    user.see("“broken.yaml” was not imported")
    user.see("broken.yaml:8")
    assert services.workflows.list().total == 0


def test_a_new_workflow_opens_in_the_builder(user, services, qtbot):
    user.open("workflows")
    user.see("No workflows yet")

    with qtbot.waitSignal(user.window.session.page_wanted) as wanted:
        user.click("New workflow")

    assert wanted.args == ["builder", {"task": services.workflows.get("New workflow").identifier, "step": None}]


def test_workflows_are_found_by_words_project_and_tag(user, services):
    letters(services)
    add(services, PAYMENT)
    user.open("workflows")
    user.click("New project")
    user.type("Name", "Finance")
    user.click("Save")
    pick(user, "Payment", "Name, project and tags…")
    user.type("Name", "Bills")
    user.find("Project").setCurrentText("Finance")
    user.click("Save")
    user.wait(lambda: names(user) == ["Bills", "Letters"])

    user.find("Project").setCurrentText("Finance")
    user.wait(lambda: names(user) == ["Bills"])
    user.find("Tag").setCurrentText("Post")
    user.see("No workflow matches")
    user.click("Edit project")
    user.click("Delete")
    user.click("Delete")
    user.wait(lambda: names(user) == ["Letters"])
    user.find("Tag").setCurrentText("All tags")
    user.type("Search workflows", "bil")
    user.wait(lambda: names(user) == ["Bills"])


def test_a_workflow_is_duplicated_and_exported(user, services, tmp_path):
    add(services, PAYMENT)
    user.open("workflows")

    pick(user, "Payment", "Duplicate")
    pick(user, "Payment (copy)", "Export…")
    user.pick_path(tmp_path / "out.yaml")

    user.see("Saved as out.yaml.")
    assert services.workflows.from_yaml((tmp_path / "out.yaml").read_text())["name"] == "Payment (copy)"


def test_a_deleted_workflow_comes_back_by_undo_or_from_the_trash_until_that_is_emptied(user, services):
    add(services, PAYMENT)
    user.open("workflows")

    pick(user, "Payment", "Move to the Trash")
    user.see("No workflows yet")
    user.click("Undo")
    pick(user, "Payment", "Move to the Trash")
    user.tab("Trash")
    user.click_row("Trash", "Payment", column=-2)
    user.see("Nothing in the Trash")
    assert services.workflows.list().total == 1

    services.workflows.trash("Payment")
    user.click("Empty the Trash")
    user.click("Delete for good")
    user.see("Nothing in the Trash")
    assert services.workflows.list(trashed=True).total == services.workflows.list().total == 0


def test_trying_a_template_twice_adds_it_once(user, services):
    name = services.gallery.list()[0].name
    for _ in range(2):
        user.open("workflows", templates=True)
        user.click(f"Try “{name}”")
        user.see("Copy report")

    assert (services.workflows.list().total, services.runs.list().total) == (1, 2)


def test_running_a_workflow_with_a_draft_says_that_the_draft_is_not_what_runs(user, services):
    task = services.workflows.create({"name": "Edited"})
    services.workflows.save_draft(task.identifier, task.document | {"description": "Not saved"})
    user.open("workflows")

    pick(user, "Edited", "Run")

    user.see("“Edited” has unsaved changes")
    assert services.runs.list().rows == []
    user.click("Run the saved version")
    user.wait(lambda: services.runs.list().rows)
