"""An editor for each type of variable. Each gives what was typed; the service converts it, or says why it cannot."""

from collections.abc import Callable
from datetime import date
from typing import Any, NamedTuple

from PySide6.QtCore import QDate, QLocale
from PySide6.QtWidgets import (
    QCalendarWidget,
    QCheckBox,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
    QWidgetAction,
)

from tipeline.sdk import display, same, to_json
from tipeline.ui.text import brief, tr
from tipeline.ui.widgets.controls import Button, menu
from tipeline.ui.widgets.dialogs import choose_path
from tipeline.ui.widgets.layouts import holding, row
from tipeline.workflow.variables import Variable


class VariableEditor(NamedTuple):
    widget: QWidget
    read: Callable[[], Any]


def editor_for(variable: Variable, value: Any, folder: str = "") -> VariableEditor:
    """Returns a variable's editor, whose file pickers open in `folder`.

    Until the user edits it, the editor returns `value` itself, so that showing a value never changes it.
    """
    widget, read = _editor(variable, value, folder)
    shown = read()
    return VariableEditor(widget, lambda: value if (typed := read()) == shown else typed)


def _editor(variable: Variable, value: Any, folder: str) -> VariableEditor:
    if variable.secret:
        line = QLineEdit(display(value), echoMode=QLineEdit.EchoMode.Password)
        return VariableEditor(line, line.text)
    if variable.choices:
        return _choice(variable.choices, value)
    if variable.type == "boolean":
        box = QCheckBox(tr("Yes"))
        box.setChecked(value is True)
        return VariableEditor(box, box.isChecked)
    if variable.type == "number":
        line = QLineEdit(brief(value))
        return VariableEditor(line, lambda: _number(line.text().strip()))
    if variable.type == "date":
        return _date(value)
    if variable.type != "string":
        return _collection(variable.type == "array", value)
    if variable.format in ("file", "folder"):
        return _path(variable, display(value), folder)
    if variable.format == "multiline" or "\n" in display(value):
        return _text_box(display(value))
    line = QLineEdit(display(value))
    return VariableEditor(line, line.text)


def _choice(choices: list[Any], value: Any) -> VariableEditor:
    box = QComboBox(placeholderText=tr("Choose…"))
    box.addItems([brief(choice) for choice in choices])
    box.setCurrentIndex(next((place for place, choice in enumerate(choices) if same(choice, value)), -1))
    return VariableEditor(box, lambda: choices[box.currentIndex()] if box.currentIndex() >= 0 else None)


def _number(text: str) -> Any:
    whole, is_whole = QLocale().toLongLong(text)
    fraction, is_number = QLocale().toDouble(text)
    return whole if is_whole else fraction if is_number else text


def _date(value: Any) -> VariableEditor:
    pattern = QLocale().dateFormat(QLocale.FormatType.ShortFormat).replace("yyyy", "yy").replace("yy", "yyyy")
    bare = QDate.fromString(display(value), "yyyy-MM-dd")
    line = QLineEdit(QLocale().toString(bare, pattern) if bare.isValid() else display(value))
    line.setPlaceholderText(QLocale().toString(QDate(date.today().year, 12, 31), pattern))

    def typed() -> QDate:
        return QLocale().toDate(line.text().strip(), pattern.replace("dd", "d").replace("MM", "M"))

    def pick() -> None:
        popup, calendar = menu(line), QCalendarWidget()
        calendar.setSelectedDate(typed() if typed().isValid() else QDate.currentDate())
        for chosen in (calendar.clicked, calendar.activated):
            chosen.connect(lambda day: line.setText(QLocale().toString(day, pattern)))
            chosen.connect(popup.close)
        action = QWidgetAction(popup)
        action.setDefaultWidget(calendar)
        popup.addAction(action)
        popup.popup(line.mapToGlobal(line.rect().bottomLeft()))

    widget = _with_button(line, Button(tr("Pick a date"), "calendar-outline", on_click=pick, icon_only=True))
    return VariableEditor(widget, lambda: typed().toString("yyyy-MM-dd") if typed().isValid() else line.text().strip())


def _path(variable: Variable, text: str, folder: str) -> VariableEditor:
    line = QLineEdit(text)
    title = tr("Choose “{}”").format(variable.title)

    def pick() -> None:
        choose_path(line, title, line.setText, "folder" if variable.format == "folder" else "any", start=folder)

    widget = _with_button(line, Button(title, "folder-outline", on_click=pick, icon_only=True))
    return VariableEditor(widget, lambda: line.text().strip().strip('"'))  # Windows quotes a path that it copies.


def _with_button(line: QLineEdit, button: Button) -> QWidget:
    widget = holding(row(line, button, spacing=6))
    widget.setFocusProxy(line)
    return widget


def _text_box(text: str, prompt: str = "") -> VariableEditor:
    box = QPlainTextEdit(text, tabChangesFocus=True, placeholderText=prompt)
    box.setFixedHeight(96)
    return VariableEditor(box, box.toPlainText)


def _collection(is_list: bool, value: Any) -> VariableEditor:
    """Returns an editor for a list or an object: lines or rows for texts, and otherwise JSON, which keeps types."""
    if not value or not isinstance(value, list if is_list else dict):
        value = [] if is_list else {}
    if not all(isinstance(part, str) and "\n" not in part for part in (value if is_list else value.values())):
        return _text_box(to_json(value, indent=2))
    if not is_list:
        return _pairs(value)
    box, read = _text_box("\n".join(value), tr("One on each line"))
    return VariableEditor(box, lambda: [line.strip() for line in read().splitlines() if line.strip()])


def _pairs(value: dict[str, str]) -> VariableEditor:
    grid = QTableWidget(len(value) + 1, 2)
    grid.setTabKeyNavigation(False)
    grid.setProperty("boxed", True)
    grid.setFixedHeight(150)
    grid.setHorizontalHeaderLabels([tr("Name"), tr("Value")])
    grid.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    grid.verticalHeader().hide()
    for place, pair in enumerate(value.items()):
        for side, text in enumerate(pair):
            grid.setItem(place, side, QTableWidgetItem(text))
    grid.cellChanged.connect(lambda place, _: grid.setRowCount(max(grid.rowCount(), place + 2)))

    def cell(place: int, side: int) -> str:
        return item.text() if (item := grid.item(place, side)) else ""

    return VariableEditor(
        grid, lambda: {cell(n, 0).strip(): cell(n, 1) for n in range(grid.rowCount()) if cell(n, 0).strip()}
    )
