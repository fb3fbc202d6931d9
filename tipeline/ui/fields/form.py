"""The form of an action, made from its declaration alone."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tipeline.features.workflows.actions import ParameterInfo
from tipeline.ui.fields.comparison import ComparisonEditor
from tipeline.ui.fields.completion import GetScope
from tipeline.ui.fields.editor import Editor
from tipeline.ui.fields.factory import has_three_states, make_editor, parameter_of
from tipeline.ui.fields.mode_switch import SwitchingEditor
from tipeline.ui.fields.scope import UNKNOWN, FieldScope, first_item, item_of
from tipeline.ui.text import tooltip, tr
from tipeline.ui.widgets import Label, Notice, column, row

_COMPARED = ("secondOperand", "value")
_TESTED = ("firstOperand", "key")


class FormField(QWidget):
    """An editor under its title, with room for a problem."""

    def __init__(
        self, title: str, editor: Editor, value: Any, help: str = "", *, titled: bool = True, explained: bool = False
    ) -> None:
        """With `explained`, the help shows under the editor, and not only as a tool tip."""
        super().__init__()
        self.title, self.editor = title, editor
        self._problem, self._warning = Label("", "error", wrap=True), Notice("warn")
        editor.set_value(value)
        editor.set_name(title)
        self.setToolTip(tooltip(help))
        self.setAccessibleDescription(help)
        links = [editor.links] if isinstance(editor, SwitchingEditor) else []
        head = [row(Label(title, "caption", elide=True), None, *links)] if titled else []
        note = [Label(help.replace("`", ""), "small", wrap=True)] if explained and help else []
        self.setLayout(column(*head, editor, *note, self._problem, self._warning, spacing=5))
        self._problem.hide()
        for link in links if titled else ():
            link.show()

    def report(self, problem: str, *, blocks: bool = True) -> None:
        self._problem.say(problem if blocks else "")
        self._warning.say("" if blocks else problem)


class ParameterForm(QWidget):
    """The form of an action's everyday parameters. The owner places the `advanced` ones, using `make_fields`."""

    edited = Signal(object)
    """Carries only the changed values, by name. None means that a value was removed."""

    def __init__(self, parameters: Sequence[ParameterInfo], values: Mapping[str, Any], scope: GetScope) -> None:
        super().__init__()
        self.hints: dict[str, dict[str, Any]] = {}
        """Overrides of each parameter's `FieldScope`, for what only the form's owner knows."""
        self._parameters = [parameter for parameter in parameters if parameter.editor != "steps"]
        self._values = dict(values)
        self._scope = scope
        self._comparison: ComparisonEditor | None = None
        self.fields: dict[str, FormField] = {}
        self.setLayout(layout := column(spacing=14))
        ordered = self._in_order()
        self.advanced = [parameter for parameter in ordered if parameter.advanced and not parameter.required]
        for field in self.make_fields([parameter for parameter in ordered if parameter not in self.advanced]):
            layout.addWidget(field)
        self._hide_unused()

    def make_fields(self, parameters: Sequence[ParameterInfo]) -> list[FormField]:
        self.fields |= {parameter.name: self._field(parameter) for parameter in parameters}
        return [self.fields[parameter.name] for parameter in parameters]

    def follow(self, values: Mapping[str, Any]) -> None:
        """Updates the fields whose values were changed elsewhere."""
        old, self._values = self._values, dict(values)
        for name, field in self.fields.items():
            if values.get(name) != old.get(name):
                field.editor.set_value(values if field.editor is self._comparison else values.get(name))

    def focus_first_gap(self) -> bool:
        """Focuses the first required field that is empty, and returns whether there was one."""
        for parameter in self._parameters:
            if parameter.required and parameter.name in self.fields and parameter.name not in self._values:
                self.fields[parameter.name].editor.setFocus()
                return True
        return False

    def _in_order(self) -> list[ParameterInfo]:
        """Returns the parameters in display order, in which a test reads: tested value, operator, compared value.

        A parameter that the action does not declare is included, so that the user can empty it.
        """
        declared = {parameter.name for parameter in self._parameters} | {"actions"}
        strays = [parameter_of(name, name, "any") for name in self._values if name not in declared]
        ordered = [*self._parameters, *strays]
        if {"compareAs", "operator"} <= declared:
            ordered = [parameter for parameter in ordered if parameter.name != "compareAs"]
            if key := next((parameter for parameter in ordered if parameter.name == "key"), None):
                ordered.remove(key)
                ordered.insert([parameter.name for parameter in ordered].index("operator"), key)
        return ordered

    def _field(self, parameter: ParameterInfo) -> FormField:
        scope, value = partial(self._scope_of, parameter), self._values.get(parameter.name)
        if parameter.editor == "operator":
            self._comparison = ComparisonEditor(scope)
            self._comparison.edited.connect(self._comparison_changed)
            return FormField(tr("Comparison"), self._comparison, self._values, titled=False)
        if parameter.name == "key" and parameter.editor == "text" and self._table_of(parameter):
            editor = make_editor(parameter_of("key", parameter.label, "column"), scope)
        else:
            # An advanced parameter's help shows in full under the field, not cut short as a placeholder.
            plain = replace(parameter, help="") if parameter in self.advanced else parameter
            editor = make_editor(plain, scope, nested=parameter.name in ("firstOperand", "secondOperand"))
        if parameter.editor == "list" and isinstance(value, str | int | float) and "{" not in str(value):
            value = [value]  # People write a single column or file without the brackets.
        editor.edited.connect(partial(self._changed, parameter.name))
        titled = parameter.editor != "boolean" or has_three_states(parameter) or "{" in str(value)
        return FormField(
            parameter.label, editor, value, parameter.help, titled=titled, explained=parameter in self.advanced
        )

    def _table_of(self, parameter: ParameterInfo) -> list[ParameterInfo]:
        """Returns the table parameters whose columns `parameter` may name: the table that it is named after, or all."""
        tables = [
            other
            for other in self._parameters
            if other.editor == "table" or (other.editor == "list" and other.item and other.item.editor == "any")
        ]
        return [table for table in tables if parameter.name.startswith(table.name)] or tables

    def _scope_of(self, parameter: ParameterInfo) -> FieldScope:
        scope = dataclasses.replace(self._scope(), **self.hints.get(parameter.name, {}))
        tables = [scope.sample(self._values.get(table.name)) for table in self._table_of(parameter)] or [UNKNOWN]
        rows = map(first_item, tables)
        columns = {key: cell for first in rows if isinstance(first, dict) for key, cell in first.items()}
        own = [item_of(name, tables[0], tr("each row")) for name in parameter.provides]
        if parameter.editor == "formula" and isinstance(item := self._values.get("currentItem"), str):
            own.append(item_of(item, tables[0], tr("each item")))
        outer = [name for name in scope.names if name.path not in [mine.path for mine in own]]
        return dataclasses.replace(scope, names=own + outer, columns=columns if parameter.editor != "any" else {})

    def _changed(self, name: str) -> None:
        value = self.fields[name].editor.value()
        self._report({name: value})
        if self._comparison and name in _TESTED and value is not None:
            scope = self._scope_of(next(parameter for parameter in self._parameters if parameter.name == name))
            if name == "key" or "{" in str(value):
                self._comparison.suit(scope.columns.get(value, UNKNOWN) if name == "key" else scope.sample(value))

    def _comparison_changed(self) -> None:
        if self._comparison:
            self._report(self._comparison.value())
            self._hide_unused()

    def _hide_unused(self) -> None:
        for name in _COMPARED:
            if self._comparison and name in self.fields:
                self.fields[name].setHidden(self._comparison.unary)

    def _report(self, changes: dict[str, Any]) -> None:
        self._values = {name: value for name, value in (self._values | changes).items() if value is not None}
        self.edited.emit(changes)
