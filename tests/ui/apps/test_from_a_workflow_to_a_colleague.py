from contextlib import closing

from PySide6.QtCore import QEvent

from tests.ui.apps.hands import drag_from_palette
from tests.ui.driver import Driver
from tipeline.app_document.document import Box
from tipeline.db.home import Home
from tipeline.services import Services
from tipeline.ui.apps.window import AppWindow
from tipeline.ui.session import Session
from tipeline.ui.window import MainWindow


def test_an_app_is_made_given_a_chart_published_and_used_in_a_second_home(user, services, sales, tmp_path, qtbot, qapp):
    (hub := tmp_path / "hub").mkdir()
    document = services.workflows.get(sales).document
    document["pipeline"]["variables"] = [v for v in document["pipeline"]["variables"] if not v.get("secret")]
    services.workflows.save(sales, document)
    services.hubs.add("Office", str(hub))
    user.open("workflows")
    user.click_row("Workflows", "Regional sales", -1)
    user.choose("Make an app")
    user.see("What to work on")
    drag_from_palette(user, "Chart", box := Box(5, 19, 6, 28))
    assert user.window.page.stage.sheet.boxes["chart"] == box
    user.type("Label", "By region")
    user.click("Save")
    user.see("Saved")
    user.open("apps")
    user.click_row("Apps", "Regional sales", -1)
    user.choose("Publish…")
    user.wait(lambda: user.find("Version").text())
    user.click("Publish")
    user.see("“Regional sales” 1.0.0 is published.")

    with Services.open(Home(tmp_path / "second")) as second, closing(Session(second)) as session:
        second.hubs.remove("Starter")
        second.hubs.add("Office", str(hub))
        (window := MainWindow(session)).show()
        colleague = Driver(qtbot, window)
        colleague.open("hub")
        table = colleague.find("Catalog")
        colleague.wait(lambda: len(colleague.rows(table)) == 2)
        table.opened.emit(next(row for row in map(table.rows.row, (0, 1)) if row.type == "app"))
        colleague.see("the workflow “Regional sales”")
        colleague.click("Accept and install")
        colleague.click("Open")
        app = Driver(qtbot, colleague.wait(lambda: window.findChild(AppWindow)))
        app.type("Factor", "10")
        app.click("Run")
        app.see("1,300")
        app.see("North | 1000")
        app.wait(lambda: app.find("By region").accessibleDescription() == "North: Amount 1,000; South: Amount 300")
        assert [(run.trigger, run.status) for run in second.runs.list().rows] == [("app", "success")]
        session.close()
        window.deleteLater()
        qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
