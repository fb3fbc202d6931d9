"""The panel on the right: the form of the selected step."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame, QWidget

from tipeline.ui.builder.commands import StepCommands
from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.step_form import StepForm
from tipeline.ui.text import counted, tr
from tipeline.ui.widgets import Button, EmptyState, clear, column, scrolling


class Inspector(QFrame):
    def __init__(self, editor_state: EditorState, commands: StepCommands) -> None:
        super().__init__()
        self._state, self._commands = editor_state, commands
        self.form: StepForm | None = None
        self._count: int | None = None
        self.setObjectName("inspector")
        self._content = column(margins=16)
        self._area = scrolling(self._content)
        self._area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self._area))
        for signal in (editor_state.opened, editor_state.changed, editor_state.selected):
            signal.connect(self._follow)
        editor_state.settling.connect(lambda: self.form and self.form.commit())
        editor_state.sampled.connect(lambda: self.form and self.form.refresh())
        editor_state.marked.connect(lambda: self.form and self.form.show_findings())
        self._follow()

    def focus_form(self) -> None:
        if self.form and not self.form.focus_first_gap():
            self.form.setFocus()
            self.form.focusNextChild()

    def _follow(self) -> None:
        node, form = self._state.current, self.form
        count = sum(key in self._state.outline.nodes for key in self._state.selection)
        is_same = bool(node and form and form.identifier == node.identifier)
        if (node and form and is_same and (form.writing or form.shown is node.step)) or (
            not node and count == self._count
        ):
            return
        focused, position = QApplication.focusWidget(), self._area.verticalScrollBar().value()
        name = focused.accessibleName() if form and is_same and focused and form.isAncestorOf(focused) else ""
        was_open = bool(form and is_same and form.more_is_open)
        self.form = None
        if form:
            form.retire()
        clear(self._content)
        self._count = None if node else count
        if node is None:
            self._content.addWidget(self._several(count) if count else _hint())
            return
        self.form = StepForm(self._state, node, self._commands.preview_wanted.emit)
        self.form.focus_moved.connect(self._area.ensureWidgetVisible)
        self.form.replaced.connect(self.focus_form)
        self._content.addWidget(self.form)
        self.form.show()
        if was_open:
            self.form.open_more()
        self._area.verticalScrollBar().setValue(position if is_same else 0)
        for widget in self.form.findChildren(QWidget) if name else ():
            if widget.accessibleName() == name:  # After an undo, typing goes on where it was.
                widget.setFocus()

    def _several(self, count: int) -> QWidget:
        commands = self._commands
        buttons = (
            Button(tr("Copy"), "content-copy", on_click=commands.copy, icon_only=True),
            Button(tr("Duplicate"), "content-duplicate", on_click=commands.duplicate, icon_only=True),
            Button(tr("Turn off or on"), "toggle-switch-outline", on_click=commands.toggle_off, icon_only=True),
            Button(tr("Delete"), "trash-can-outline", on_click=commands.delete, icon_only=True),
        )
        title = counted(count, tr("{} step selected"), tr("{} steps selected"))
        return EmptyState("select-group", title, tr("Drag them to move them together."), *buttons)


def _hint() -> QWidget:
    text = tr("Click a step to fill it in. Right-click it to copy, move or delete it.")
    return EmptyState("cursor-default-click-outline", tr("No step selected"), text)
