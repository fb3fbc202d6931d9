import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QApplication, QComboBox, QLineEdit, QTabBar, QTableView

from tests.support.sample_runs import SLOW, add, letters, run
from tipeline.features.runs.requests import RunRequest
from tipeline.ui.navigation import PAGES


@pytest.mark.parametrize("entry", [entry for entry in PAGES if not entry.under], ids=lambda entry: entry.name)
def test_every_page_opens_from_the_side_bar_fits_a_small_screen_and_names_its_controls(user, services, entry):
    letters(services)
    user.window.resize(user.window.minimumSize())

    user.click(entry.title)
    user.settle()

    assert user.window.page.header.title.text() == entry.title
    assert user.window.page.minimumSizeHint().width() <= user.window.page.width()
    for kind in (QAbstractButton, QComboBox, QLineEdit, QAbstractSpinBox, QTableView):
        for control in user.visible(kind):
            is_part = isinstance(control.parent(), QLineEdit | QAbstractSpinBox | QTabBar | QComboBox)
            assert is_part or control.accessibleName() or (kind is QAbstractButton and control.text()), control


def test_the_side_bar_folds_to_its_icons_in_a_narrow_window(user):
    link = user.window.side_bar.links["runs"]
    user.window.resize(user.window.minimumSize())
    user.click("Machines")
    user.see("Add a connection")
    assert (link.text(), link.toolTip()) == ("", "Runs")

    user.window.resize(1360, 850)
    user.find("This computer")
    assert link.text().strip() == "Runs"


@pytest.mark.parametrize("page", ["run", "builder"])
def test_no_tab_is_cut_off_in_the_smallest_window(user, services, page):
    task = letters(services)
    arguments = {"run": run(services, task)} if page == "run" else {"task": task}
    user.window.resize(user.window.minimumSize())

    user.open(page, **arguments)

    for bar in user.visible(QTabBar):
        assert bar.visibleRegion().boundingRect().width() >= bar.sizeHint().width()


def test_a_long_table_in_a_record_says_how_many_rows_it_really_had(user, services):
    (services.home.files / "many.csv").write_text("\n".join(["Number", *map(str, range(1200))]))
    steps = "[{group: table, name: read, params: {path: many.csv}, destination: many}]"
    user.open("run", run=run(services, add(services, f"name: Many\npipeline: {{actions: {steps}}}")))

    user.tab("Variables")
    user.see("many | 1,200 rows")
    user.click_row("Variables", "many")
    user.see("1,180 more rows are not shown.")


def search(user, text):
    user.window.activateWindow()
    user.wait(user.window.isActiveWindow)
    QTest.keyClick(user.window, Qt.Key.Key_K, Qt.KeyboardModifier.ControlModifier)
    user.type("Search everything", text)
    return user.find("Search everything")


def test_ctrl_k_finds_things_of_every_kind_and_opens_them_by_keyboard(user, services):
    run(services, letters(services, 500))
    services.variables.set("letterhead", "Example Ltd")
    user.open("runs")

    box = search(user, "letter")
    user.wait(lambda: {cells[2] for cells in user.rows("Results")} >= {"Workflow", "Run", "Variable", "Step"})
    user.settle()
    QTest.keyClick(box, Qt.Key.Key_Down)
    QTest.keyClick(box, Qt.Key.Key_Return)
    user.see("Retry 1 item")

    QTest.keyClick(search(user, "letterhead"), Qt.Key.Key_Return)
    assert user.find("Value").text() == "Example Ltd"


@pytest.mark.usefixtures("real_workers")
def test_closing_while_a_run_is_under_way_asks_first(user, services, qtbot):
    services.runs.start(RunRequest(task=add(services, SLOW)))

    user.window.close()
    user.see("1 run is under way")
    user.click("Cancel")
    assert user.window.isVisible()

    user.window.close()
    with qtbot.waitSignal(user.window.ended):
        user.click("Close anyway")


def test_with_a_tray_closing_only_hides_the_window(user, qtbot):
    user.window.stays_in_tray = lambda: True

    with qtbot.assertNotEmitted(user.window.ended):
        user.window.close()
        user.settle()

    assert user.window.isHidden()
    assert QApplication.activeModalWidget() is None
