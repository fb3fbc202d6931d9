"""The editor of a condition: tests joined by “and” or by “or”."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame

from tipeline.sdk import display
from tipeline.ui.fields.calculation import operand_edit
from tipeline.ui.fields.completion import GetScope
from tipeline.ui.fields.conditions import Check, Condition, read_condition
from tipeline.ui.fields.descriptions import operator_labels
from tipeline.ui.fields.editor import Editor, ValueChoice
from tipeline.ui.fields.expressions import read_path, to_operand
from tipeline.ui.fields.rows import remove_button
from tipeline.ui.fields.simple import LineEditor
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, clear, column, row


class ConditionEditor(Editor):
    """Edits a condition as rows of tests, or as text if rows cannot show it, as with parentheses."""

    def __init__(self, scope: GetScope, *, required: bool = False) -> None:
        super().__init__()
        self._scope, self._required = scope, required
        self._rows: list[_CheckRow] = []
        self._written = LineEditor()
        self._written.edited.connect(self.edited)
        self._joint = ValueChoice(tr("And or or"), [("and", tr("All of these (and)")), ("or", tr("Any of these (or)"))])
        self._joint.activated.connect(self.edited)
        self._list = column(spacing=6)
        self._add = Button(tr("Add a condition"), "plus", "text", lambda: self._append(Check()).left.pick())
        self.setLayout(column(self._written, self._joint, self._list, row(self._add, None), spacing=6))

    def value(self) -> Any:
        if not self._written.isHidden():
            return self._written.value()
        return str(Condition(tuple(line.check() for line in self._rows), self._joint.value())) or None

    def set_value(self, value: Any) -> None:
        clear(self._list)
        self._rows = []
        condition = read_condition(display(value))
        self._written.set_value(value)
        self._written.setHidden(condition is not None)
        self._add.setHidden(condition is None)
        if condition:
            self._joint.set_value(condition.joint)
            for check in condition.checks or [Check()] * self._required:
                self._append(check)
        self._renumber()

    def set_name(self, name: str) -> None:
        self._written.set_name(name)

    def _append(self, check: Check) -> "_CheckRow":
        line = _CheckRow(self._scope, check)
        line.edited.connect(self.edited)
        line.removed.connect(partial(self._remove, line))
        self._rows.append(line)
        self._list.addWidget(line)
        self._renumber()
        line.show()
        return line

    def _remove(self, line: "_CheckRow") -> None:
        self._rows.remove(line)
        line.hide()
        line.deleteLater()
        self._renumber()
        self.edited.emit()

    def _renumber(self) -> None:
        self._joint.setHidden(len(self._rows) < 2)
        for number, line in enumerate(self._rows, 1):
            line.set_number(number)
        emptiest_first = sorted((line.left for line in self._rows), key=lambda left: bool(left.parts()))
        self.setFocusProxy(next(iter(emptiest_first), self._written if self._add.isHidden() else self._add))


class _CheckRow(QFrame):
    edited = Signal()
    removed = Signal()

    def __init__(self, scope: GetScope, check: Check) -> None:
        super().__init__()
        self.setProperty("role", "entry")
        self.left = operand_edit(scope, "", check.left, calculates=True)
        self.left.set_prompt(tr("Choose a column or variable"))
        self._operator = ValueChoice("", operator_labels().items())
        self._operator.set_value(check.operator)
        self._right = operand_edit(scope, "", check.right, calculates=True)
        self._right.set_prompt(tr("Type or choose a value"))
        self._right.values = lambda: dict(scope().texts_of(read_path(self.check().left)))
        self._remove = remove_button("", self.removed.emit)
        layout = row(column(self.left, self._operator, self._right, spacing=4), self._remove, spacing=2)
        layout.setContentsMargins(6, 6, 2, 6)
        layout.setAlignment(self._remove, Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)
        self._right.setHidden(check.unary)
        for signal in (self.left.edited, self._operator.activated, self._right.edited):
            signal.connect(self._changed)

    def check(self) -> Check:
        return Check(to_operand(self.left.parts()), self._operator.value(), to_operand(self._right.parts()))

    def set_number(self, number: int) -> None:
        self.left.setAccessibleName(tr("Condition {}").format(number))
        self._operator.setAccessibleName(tr("Test {}").format(number))
        self._right.setAccessibleName(tr("Compared with {}").format(number))
        self._remove.set_text(tr("Remove condition {}").format(number))

    def _changed(self) -> None:
        self._right.setHidden(self.check().unary)
        self.edited.emit()
