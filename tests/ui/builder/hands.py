"""Works the builder and its fields with the mouse and the keyboard."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QListView, QListWidget, QTextEdit, QToolButton

from tests.ui.driver import Driver

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier


class Hands(Driver):
    @property
    def document(self):
        return self.window.page.editor_state.document

    def activate(self):
        """There is no window manager to give the keyboard back after a dialog."""
        QApplication.processEvents()
        top = QApplication.activeModalWidget() or self.window
        if not top.isActiveWindow() and not QApplication.activePopupWidget():
            top.activateWindow()
            self.qtbot.waitUntil(top.isActiveWindow)
        return top

    def find(self, *what):
        self.activate()
        return super().find(*what)

    def press(self, keys):
        top = self.activate()
        QTest.keySequence(top.focusWidget() or top, QKeySequence(keys))

    def write(self, name, text):
        """At the end of what the field holds."""
        editor = self.find(name)
        editor.setFocus()
        QTest.keyClick(editor, Qt.Key.Key_End, Qt.KeyboardModifier.ControlModifier)
        QTest.keyClicks(editor, text)

    def select(self, name, text):
        """From a drop-down list."""
        box = self.find(name, QComboBox)
        QTest.mouseClick(box, LEFT)
        assert box.findText(text) >= 0, [box.itemText(place) for place in range(box.count())]
        box.view().setCurrentIndex(box.model().index(box.findText(text), 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)

    def click_inside(self, name, button):
        (found,) = (b for b in self.find(name, QTextEdit).findChildren(QToolButton) if b.accessibleName() == button)
        QTest.mouseClick(found, LEFT)

    def suggestions(self):
        return {suggestion.text: suggestion.note for suggestion in self.find("Suggestions").offered}

    def take(self, text):
        self._click_item(self.find("Suggestions", QListWidget), text)

    def insert(self, name, variable):
        self.click_inside(name, "Insert a variable")
        self.take(variable)

    def add(self, title):
        """From the palette, by searching for it."""
        count, palette = len(self.window.page.editor_state.outline.nodes), self.find("Steps to add", QListWidget)
        self.type("Find a step", title)
        self.wait(lambda: palette.entries and palette.entries[0].kind == "found" and self.window.session.idle)
        self._click_item(palette, title)
        assert len(self.window.page.editor_state.outline.nodes) == count + 1

    def lines(self):
        model = self.find("Steps", QListView).model()
        return [model.index(row).data() for row in range(model.rowCount())]

    def see_line(self, text):
        return self.wait(lambda: [row for row, line in enumerate(self.lines()) if text in line])[0]

    def point(self, text, x=250, down=0.5):
        """In the first line of the steps that has this text; `down` is the share of its height."""
        steps = self.find("Steps", QListView)
        steps.scrollTo(index := steps.model().index(self.see_line(text)))
        box = steps.visualRect(index)
        return QPoint(x % box.width(), box.top() + round(box.height() * down))

    def click_line(self, text, modifier=PLAIN, x=250):
        QTest.mouseClick(self.find("Steps", QListView).viewport(), LEFT, modifier, self.point(text, x))

    def drop(self, data, point):
        viewport, actions = (
            self.find("Steps", QListView).viewport(),
            Qt.DropAction.CopyAction | Qt.DropAction.MoveAction,
        )
        QApplication.sendEvent(viewport, QDragEnterEvent(QPointF(point), actions, data, LEFT, PLAIN))
        QApplication.sendEvent(viewport, over := QDragMoveEvent(QPointF(point), actions, data, LEFT, PLAIN))
        if over.isAccepted():
            QApplication.sendEvent(viewport, QDropEvent(QPointF(point), actions, data, LEFT, PLAIN))
        return over.isAccepted()

    def drag_selection(self, point):
        steps = self.find("Steps", QListView)
        return self.drop(steps.model().mimeData(steps.selectionModel().selectedIndexes()), point)

    def _click_item(self, view, text):
        found = view.findItems(text, Qt.MatchFlag.MatchExactly)
        assert found, [view.item(row).text() for row in range(view.count())]
        view.scrollToItem(found[0])
        QTest.mouseClick(view.viewport(), LEFT, pos=view.visualItemRect(found[0]).center())
