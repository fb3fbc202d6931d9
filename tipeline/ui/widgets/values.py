"""Any value, shown the way that suits it."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QPlainTextEdit, QStackedWidget

from tipeline.redaction.cut_lists import count_cut_off
from tipeline.sdk import display
from tipeline.ui.text import brief, counted, tr
from tipeline.ui.widgets.cells import PADDING, Cell, Column
from tipeline.ui.widgets.labels import Label
from tipeline.ui.widgets.layouts import column, holding
from tipeline.ui.widgets.table import Table

_MEASURED_ROWS = 30


def value_cell(value: Any) -> Cell:
    return Cell(text) if (text := brief(value)) else Cell(tr("empty"), token="muted", italic=True)


class ValueView(QStackedWidget):
    """A table as a table, a list as numbered lines, an object as names and values, and anything else as text."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.table: Table[Any] = Table(name, [], row_height=32)
        self.text = QPlainTextEdit(readOnly=True)
        self.text.setAccessibleName(name)
        self.text.setProperty("flat", True)
        self._cut = Label("", "small", wrap=True)
        self._cut.setContentsMargins(PADDING, 4, PADDING, 0)
        self._listed = holding(column(self.table, self._cut, spacing=0))
        self.addWidget(self.text)
        self.addWidget(self._listed)

    def set_value(self, value: Any) -> None:
        if not value or not isinstance(value, list | dict):
            self.text.setPlainText(display(value) if isinstance(value, str) else brief(value))
            self.text.setPlaceholderText(tr("empty"))
            self.setCurrentWidget(self.text)
            return
        self.table.set_rows([])
        is_table = isinstance(value, list) and isinstance(value[0], dict)
        if is_table:
            rows = [row for row in value if isinstance(row, dict)]
            names = dict.fromkeys(name for row in rows[:_MEASURED_ROWS] for name in row)
            self.table.set_columns([self._column(name, rows[:_MEASURED_ROWS]) for name in names])
            self.table.set_rows(rows)
        else:
            title, width = (tr("Name"), 140) if isinstance(value, dict) else ("#", 64)
            key: Column[Any] = Column(title, lambda pair: Cell(str(pair[0]), token="muted"), width)
            self.table.set_columns([key, Column(tr("Value"), lambda pair: value_cell(pair[1]))])
            self.table.set_rows(list(value.items() if isinstance(value, dict) else enumerate(value, 1)))
        self.table.horizontalHeader().setStretchLastSection(is_table)
        rest = count_cut_off(list(value)) if is_table else 0
        self._cut.say(counted(rest, tr("{} more row is not shown."), tr("{} more rows are not shown.")) if rest else "")
        self.setCurrentWidget(self._listed)

    def _column(self, name: str, rows: list[dict[str, Any]]) -> Column[Any]:
        texts = [str(name), *(brief(row.get(name)) for row in rows)]
        width = max(map(self.fontMetrics().horizontalAdvance, texts)) + 2 * PADDING + 10
        return Column(str(name), partial(_text_of, name), min(width, 320))


def _text_of(name: str, row: dict[str, Any]) -> str:
    return brief(row.get(name))
