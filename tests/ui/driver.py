"""Works the window as a person would: by what is written on it."""

import time

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QTabBar,
    QTableView,
    QWidget,
)

PATIENCE_SECONDS = 40


class Driver:
    """Each method waits for what it needs, and looks only at the dialog on top if there is one."""

    def __init__(self, qtbot, window):
        self.qtbot = qtbot
        self.window = window

    def wait(self, condition):
        """The first true value of the condition."""
        give_up, pause = time.monotonic() + PATIENCE_SECONDS, 2
        while not (found := condition()):
            assert time.monotonic() < give_up, f"Still waiting. On screen:\n{self.text()}"
            self.qtbot.wait(pause := min(2 * pause, 50))
        return found

    def settle(self):
        self.wait(lambda: QApplication.processEvents() or self.window.session.idle)

    def open(self, page, **arguments):
        self.window.session.open(page, **arguments)
        self.settle()
        return self.window.page

    def visible(self, kind=QWidget):
        top = QApplication.activeModalWidget() or self.window
        return [widget for widget in top.findChildren(kind) if widget.isVisible()]

    def find(self, name, kind=QWidget):
        def named(widget):
            return name == (widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text()))

        return self.wait(lambda: [w for w in self.visible(kind) if w.isEnabled() and named(w)])[-1]

    def click(self, name):
        button = self.find(name, QAbstractButton)
        spot = button.rect().center()
        spot.setX(min(spot.x(), 10))
        QTest.mouseClick(button, Qt.MouseButton.LeftButton, pos=spot)

    def type(self, name, text):
        editor = self.find(name)
        editor = editor.focusProxy() or editor
        editor.setFocus()
        QTest.keyClick(editor, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        QTest.keyClick(editor, Qt.Key.Key_Delete)
        QTest.keyClicks(editor, str(text))

    def tab(self, title):
        ((bar, place),) = self.wait(
            lambda: [(b, n) for b in self.visible(QTabBar) for n in range(b.count()) if b.tabText(n).startswith(title)]
        )
        QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(place).center())

    def choose(self, text):
        """From the menu that is open."""
        menu = self.wait(lambda: isinstance(popup := QApplication.activePopupWidget(), QMenu) and popup)
        (action,) = (action for action in menu.actions() if action.text() == text)
        QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())

    def pick_path(self, path):
        dialog = self.wait(lambda: isinstance(top := QApplication.activeModalWidget(), QFileDialog) and top)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def rows(self, table):
        """The texts of a table's first 200 rows."""
        model = (self.find(table, QTableView) if isinstance(table, str) else table).model()
        columns = range(model.columnCount())
        return [[model.index(row, column).data() for column in columns] for row in range(min(model.rowCount(), 200))]

    def click_row(self, table, text, column=0):
        """In the first row that has a cell with this text."""
        view = self.find(table, QTableView)
        place = self.wait(lambda: [number for number, cells in enumerate(self.rows(view)) if text in cells])[0]
        index = view.model().index(place, column % view.model().columnCount())
        view.scrollTo(index)
        QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=view.visualRect(index).center())

    def text(self):
        """Every label, button, badge and table row that is shown."""
        lines = [w.text() if isinstance(w, QLabel) else w.accessibleName() for w in self.visible()]
        lines += [" | ".join(map(str, cells)) for table in self.visible(QTableView) for cells in self.rows(table)]
        return "\n".join(filter(None, lines))

    def see(self, text):
        self.wait(lambda: text in self.text())
