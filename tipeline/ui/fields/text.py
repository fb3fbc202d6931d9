"""Editors of one value that may hold variables: texts, numbers, dates and columns."""

import re
from typing import Any

from PySide6.QtCore import QDate, QLocale, Qt
from PySide6.QtWidgets import QCalendarWidget

from tipeline.features.workflows.actions import ParameterInfo
from tipeline.sdk import display
from tipeline.ui.fields.calculation import calculate
from tipeline.ui.fields.completion import GetScope, VariableEdit
from tipeline.ui.fields.editor import Editor
from tipeline.ui.fields.expressions import Chip, join, plain_value, split
from tipeline.ui.fields.scope import UNKNOWN, Name
from tipeline.ui.text import brief, tr
from tipeline.ui.widgets import Label, column

_PROSE = ("multiline", "html", "secret", "inputFile", "outputFile", "folder", "path", "column", "element")
_PLAIN = ("", "string", "number", "boolean", "date")
_SUITED = {
    "list": ("", "array"),
    "table": ("", "array"),
    "mapping": ("", "object"),
    "options": ("", "object"),
    "number": ("", "number", "string"),
    "integer": ("", "number", "string"),
    "date": ("", "date", "string"),
    "boolean": ("", "boolean", "string"),
    "text": (*_PLAIN, "array", "object"),  # Some actions take a list of addresses, or a mail, in a text field.
}


class TextEditor(Editor):
    """A field for text with variables. A line under the field shows the result for the sample data."""

    def __init__(self, parameter: ParameterInfo, scope: GetScope) -> None:
        super().__init__()
        self._kind = kind = parameter.editor
        self._scope = scope
        lines, is_literal = 4 if kind in ("multiline", "html") else 1, parameter.literal
        self.edit = VariableEdit(scope, lines, None if is_literal else calculate, offers=not is_literal)
        self.edit.single = kind in ("list", "table", "mapping", "options", "handle", "column", "boolean")
        self.edit.arithmetic = kind in ("any", "number", "integer", "formula")
        self.edit.suits = lambda name: not is_literal and self._suits(name)
        self.edit.set_prompt(self._prompt(parameter))
        if kind in ("column", "text"):
            self.edit.values = lambda: dict(scope().columns if kind == "column" else scope().words)
        self.edit.may_be_empty = parameter.required and kind in ("text", "multiline", "any")
        self._sample = Label("", "small", elide=True)
        self._sample.hide()
        self.setLayout(column(self.edit, self._sample, spacing=4))
        self.setFocusProxy(self.edit)
        self.edit.edited.connect(self.refresh)
        self.edit.edited.connect(self.edited)

    def value(self) -> Any:
        text = join(self.edit.parts(), typed=self._kind not in _PROSE)
        if self._kind in ("number", "integer"):
            return read_number(text.strip()) if text.strip() else None
        return (plain_value(text) if self._kind in ("any", "formula") else text) if text else None

    def set_value(self, value: Any) -> None:
        is_number = isinstance(value, float) and self._kind in ("number", "integer")
        self.edit.set_parts(split(brief(value) if is_number else display(value)))
        self.refresh()

    def refresh(self) -> None:
        has_chips = any(isinstance(part, Chip) for part in self.edit.parts())
        sample = self._scope().sample(self.value()) if has_chips else UNKNOWN
        if isinstance(sample, list) and sample and isinstance(sample[0], dict):
            self._sample.say(tr("Columns: {}").format(", ".join(map(str, sample[0]))))
        else:
            self._sample.say(
                "" if sample is UNKNOWN or not brief(sample) else tr("For example: {}").format(brief(sample))
            )

    def _prompt(self, parameter: ParameterInfo) -> str:
        if self.edit.single:
            return tr("Choose a column") if self._kind == "column" else tr("Choose a variable")
        if self._kind == "formula" and parameter.provides:
            return tr("Type = to calculate")
        return brief(parameter.default) or ("" if parameter.required else parameter.help.partition(". ")[0].rstrip("."))

    def _suits(self, name: Name) -> bool:
        if self._kind == "handle":
            return len(name.path) == 1 and name.kind not in (*_PLAIN[1:], "array", "object")
        return self._kind in ("any", "formula") or name.kind in _SUITED.get(self._kind, (*_PLAIN, "array"))


def read_number(text: str) -> Any:
    """Reads a number in the user's locale, or else with a decimal point. Other text stays text, and is reported."""
    number, understood = QLocale().toDouble(text)
    if understood and re.fullmatch(r"[-+]?[\d.,'\s]+", text) and abs(number) < 1e15:
        return int(number) if number.is_integer() else number
    return plain_value(text)


class DateEditor(TextEditor):
    def __init__(self, parameter: ParameterInfo, scope: GetScope) -> None:
        super().__init__(parameter, scope)
        self.edit.set_prompt(tr("yyyy-mm-dd"))
        self.edit.add_button(tr("Choose a date"), "calendar-blank-outline", self._open_calendar)

    def _open_calendar(self) -> None:
        calendar = QCalendarWidget(self)
        calendar.setWindowFlag(Qt.WindowType.Popup)
        calendar.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        calendar.setVerticalHeaderFormat(QCalendarWidget.VerticalHeaderFormat.NoVerticalHeader)
        if (current := QDate.fromString(self.edit.toPlainText(), Qt.DateFormat.ISODate)).isValid():
            calendar.setSelectedDate(current)
        for signal in (calendar.clicked, calendar.activated):
            signal.connect(self._take)
            signal.connect(calendar.close)
        room, size = self.screen().availableGeometry(), calendar.sizeHint()
        corner = self.edit.mapToGlobal(self.edit.rect().bottomRight())
        calendar.move(max(corner.x() - size.width(), room.left()), min(corner.y() + 4, room.bottom() - size.height()))
        calendar.show()
        calendar.setFocus()

    def _take(self, day: QDate) -> None:
        self.edit.selectAll()
        self.edit.put([day.toString(Qt.DateFormat.ISODate)])
