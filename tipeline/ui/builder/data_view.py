"""The Data tab: a sample of the selected step's result or, if there is none, of the data that the step works on."""

from typing import Any

from PySide6.QtWidgets import QWidget

from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.model.names import read_by
from tipeline.ui.builder.model.outline import Node
from tipeline.ui.fields.descriptions import size_label
from tipeline.ui.fields.scope import UNKNOWN, Name
from tipeline.ui.text import number, tr
from tipeline.ui.widgets import Label, ValueView, column, row


class DataView(QWidget):
    def __init__(self, editor_state: EditorState) -> None:
        super().__init__()
        self._state = editor_state
        self._shown: Any = UNKNOWN
        self._name, self._about = Label("", "strong"), Label("", "muted", wrap=True)
        self._value = ValueView(tr("Data"))
        head = row(self._name, self._about, margins=(16, 10, 16, 2))
        head.setStretch(1, 1)
        layout = column(head, self._value, None, spacing=0)
        layout.setStretch(1, 1000)
        self.setLayout(layout)
        for signal in (editor_state.opened, editor_state.changed, editor_state.selected, editor_state.sampled):
            signal.connect(self._show)

    def _show(self) -> None:
        editor_state, node = self._state, self._state.current
        if node and (asked := editor_state.asked_by(node.identifier)) and asked.question.rows:
            self._name.say(tr("The rows that the question is about"))
            self._about.setText("")
            self._value.show()
            self._show_value(asked.question.rows)
            return
        name = self._subject(node) if node else None
        self._name.say(str(name.path[0]) if name else "")
        self._value.setHidden(name is None)
        if node is None or name is None:
            self._about.setText(self._why_not(node))
            return
        notes, is_rough = [], node.identifier in editor_state.rough and bool(node.step.get("destination"))
        if isinstance(name.sample, list) and not is_rough:
            notes.append(size_label(name.sample, name.size))
            if name.size and name.size > len(name.sample):
                notes.append(tr("the first {} are shown").format(number(len(name.sample))))
        if node.in_loop:
            notes.append(tr("for the first item"))
        elif is_rough:
            notes.append(tr("a sample; Preview shows the real result"))
        self._about.setText(" · ".join(notes))
        self._show_value(name.sample)

    def _show_value(self, value: Any) -> None:
        if value is not self._shown:
            self._shown = value
            self._value.set_value(value)

    def _subject(self, node: Node) -> Name | None:
        editor_state = self._state
        destination, result = node.step.get("destination"), editor_state.samples.results.get(node.identifier)
        if destination and result:
            return Name((destination,), result.value, size=result.size)
        if node.identifier in editor_state.unread and destination:
            return None
        used = [path[0] for _, path in read_by(node, editor_state.actions)]
        used += [str(outer.params.get("currentItem")) for outer in node.lineage()]
        known = {name.path[0]: name for name in editor_state.scope(node.identifier).names if not name.path[1:]}
        found = (known[root] for root in used if root in known and known[root].sample is not UNKNOWN)
        return next((name for name in found if isinstance(name.sample, list | dict)), None)

    def _why_not(self, node: Node | None) -> str:
        if node is None:
            return tr("Choose a step to see its data here.")
        return self._state.unread.get(node.identifier) or tr("“Preview this step” shows its data here.")
