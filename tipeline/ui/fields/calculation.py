"""The calculation editor: a value, then one operation to a line, with the result for the sample data."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from itertools import pairwise

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tipeline.sdk import StepError
from tipeline.ui.fields.completion import GetScope, VariableEdit
from tipeline.ui.fields.descriptions import chip_label, operations
from tipeline.ui.fields.editor import ValueChoice
from tipeline.ui.fields.expressions import (
    Calculation,
    Chip,
    Filter,
    bracketed,
    from_operand,
    paths_in,
    quote,
    to_operand,
    unbracketed,
)
from tipeline.ui.fields.scope import UNKNOWN, first_item
from tipeline.ui.text import brief, tr
from tipeline.ui.widgets import Button, Dialog, Label, Notice, column, row
from tipeline.workflow.templates import compile_value

_DATE_PATTERNS = ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y-%m-%d", "%d %B %Y", "%B %Y", "%Y-%m", "%A", "%H:%M")
_FIRST_WIDTH = 200


def calculate(field: VariableEdit, source: str, then: Callable[[str], object]) -> None:
    CalculationDialog(field, field.scope, source, then).open()


def operand_edit(scope: GetScope, name: str, source: str, *, calculates: bool = False) -> VariableEdit:
    edit = VariableEdit(scope, calculate=calculate if calculates else None)
    edit.single, edit.arithmetic = True, calculates
    edit.setAccessibleName(name)
    edit.set_parts(from_operand(source))
    return edit


class CalculationDialog(Dialog):
    def __init__(self, parent: QWidget, scope: GetScope, source: str, then: Callable[[str], object]) -> None:
        super().__init__(parent, tr("Calculate"), tr("Each line works on the result of the line above it."), 560)
        self._scope, self._then = scope, then
        calculation = Calculation.read(source)
        self._start = operand_edit(scope, tr("Start with"), calculation.start)
        self._start.edited.connect(self._show_result)
        self._start.after_sign = partial(self._go_on, None)
        self._lines: list[_Line] = []
        self._list = column()
        self._result = Notice("accent")
        caption = Label(tr("Start with"), "strong")
        caption.setFixedWidth(_FIRST_WIDTH)
        self._more = Button(tr("Add a line"), "plus", "text", lambda: self._add(Filter("times")).operation.setFocus())
        lines = column(row(caption, self._start, 41), self._list, row(self._more, None))
        self.body.addLayout(column(lines, None, self._result))
        self._use = self.add_button(tr("Use"), self._finish)
        self.setMinimumHeight(420)
        for used in calculation.filters or (Filter("times"),):
            self._add(used)
        (self._lines[-1].argument if calculation.start else self._start).setFocus()

    def _source(self) -> str:
        filters = (line.filter() for line in self._lines)
        return str(Calculation(to_operand(self._start.parts()), tuple(used for used in filters if used)))

    def _add(self, used: Filter) -> "_Line":
        line = _Line(self._scope, used, len(self._lines) + 1, self._columns)
        line.edited.connect(self._show_result)
        line.removed.connect(partial(self._remove, line))
        line.argument.after_sign = lambda name: self._go_on(line, name)
        self._lines.append(line)
        self._list.addWidget(line)
        for one, following in pairwise([self._start, *(w for each in self._lines for w in each.stops), self._more]):
            self.setTabOrder(one, following)
        self._show_result()
        return line

    def _go_on(self, after: "_Line | None", operation: str) -> None:
        """Handles a typed operator as a spreadsheet does: moves to the next value, with products before sums."""
        if after and after.operation.value() in ("plus", "minus") and operation in ("times", "divided_by"):
            field = after.argument
            calculate(field, f"{to_operand(field.parts())} | {operation}", lambda new: field.put([Chip(new)], 0))
            return
        later = self._lines[self._lines.index(after) + 1 :] if after else self._lines
        line = later[0] if later else self._add(Filter(operation))
        line.choose(operation)
        line.show()
        line.argument.setFocus()

    def _remove(self, line: "_Line") -> None:
        self._lines.remove(line)
        line.hide()
        line.deleteLater()
        self._show_result()

    def _columns(self) -> dict[str, object]:
        first = first_item(self._scope().sample(f"{{= {to_operand(self._start.parts())} =}}"))
        return first if isinstance(first, dict) else {}

    def _show_result(self) -> None:
        source, scope = self._source(), self._scope()
        self._use.setEnabled(False)
        self.error.say("")
        self._result.say("")
        if not to_operand(self._start.parts()):
            return
        try:
            compile_value(f"{{= {source} =}}")
            self._use.setEnabled(True)
            sampled = {name.path[0]: name for name in scope.names if name.sample is not UNKNOWN}
            used = [sampled.get(path[0]) for path in paths_in(source)]
            # The sample of a long table is only its first rows, whose total would mislead.
            if all(name and not (name.size and name.size > len(name.sample)) for name in used):
                self._result.say(f"{chip_label(source)}  =  {brief(scope.evaluate(f'{{= {source} =}}'))}")
            else:
                self._result.say(chip_label(source))
        except StepError as error:
            self.error.say(error.message)

    def _finish(self) -> None:
        source = self._source()
        self.accept()
        self._then(source)


class _Line(QWidget):
    edited = Signal()
    removed = Signal()

    def __init__(self, scope: GetScope, used: Filter, number: int, columns: Callable[[], dict[str, object]]) -> None:
        super().__init__()
        self._known = operations()
        self._more = used.arguments[1:]
        self.operation = ValueChoice(tr("Operation {}").format(number), ((k, v.title) for k, v in self._known.items()))
        self.operation.set_value(used.name)
        self.operation.setFixedWidth(_FIRST_WIDTH)
        self.argument = operand_edit(scope, tr("Value {}").format(number), "", calculates=True)
        self.argument.set_prompt(tr("A value, or ( for a bracket"))
        self.argument.values = lambda: columns() if self.operation.value() in ("sum", "map") else {}
        self._preset = ValueChoice(tr("Value {}").format(number))
        self._filler = QWidget()
        remove = Button(tr("Remove line {}").format(number), "close", "quiet", self.removed.emit, icon_only=True)
        layout = row(self.operation, self.argument, self._preset, self._filler, remove)
        for place in (1, 2, 3):
            layout.setStretch(place, 1)
        self.setLayout(layout)
        self.stops: list[QWidget] = [self.operation, self.argument, self._preset, remove]
        self._show(used.arguments[0] if used.arguments else None)
        self.operation.activated.connect(self._operation_chosen)
        self.argument.edited.connect(self.edited)
        self._preset.activated.connect(self.edited)

    def filter(self) -> Filter | None:
        """Returns the line's filter, or None while a required value is empty."""
        name = self.operation.value()
        argument = self._preset.value() if self._preset.count() else bracketed(to_operand(self.argument.parts()))
        if argument:
            return Filter(name, (argument, *self._more))
        return None if name in self._known and self._known[name].argument == "" and name != "sum" else Filter(name)

    def choose(self, operation: str) -> None:
        self.operation.set_value(operation)
        self._operation_chosen()

    def _operation_chosen(self) -> None:
        known, typed = self._known.get(self.operation.value()), to_operand(self.argument.parts())
        self._more = ()
        self._show(typed if known is None or known.argument == "" else known.argument)
        self.edited.emit()

    def _show(self, argument: str | None) -> None:
        name = self.operation.value()
        periods = {"day": tr("day"), "week": tr("week"), "month": tr("month"), "quarter": tr("quarter")}
        presets = periods | {"year": tr("year")} if name in ("start_of", "end_of") else {}
        if name == "date":
            presets = {pattern: datetime.now().strftime(pattern) for pattern in _DATE_PATTERNS}
        self._preset.set_choices((quote(value), label) for value, label in presets.items())
        if presets:
            self._preset.set_value(argument)
        self.argument.set_parts([] if presets else from_operand(unbracketed(argument or "")))
        takes_one = argument is not None or name not in self._known or self._known[name].argument is not None
        self._preset.setHidden(not presets)
        self.argument.setHidden(bool(presets) or not takes_one)
        self._filler.setHidden(takes_one)
