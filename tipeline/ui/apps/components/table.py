"""The table. Searching and sorting happen off the GUI thread, and only the rows on screen are ever formatted."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout

from tipeline.app_document import data
from tipeline.features.insights.queries import QueryResult
from tipeline.sdk import Row, StepError, display, to_json
from tipeline.sdk.by_meaning import is_true
from tipeline.services import Services
from tipeline.ui.apps.components.base import View
from tipeline.ui.apps.components.formats import formatted
from tipeline.ui.insights.export_button import ExportButton
from tipeline.ui.text import counted, number, tr
from tipeline.ui.widgets import Column, Label, SearchBox, Table, column, holding, row
from tipeline.ui.widgets.cells import PADDING

_MEASURED_ROWS = 30
_NARROW = 480
_NUMBERS = ("number", "integer", "currency", "percent")


class _Arranged(NamedTuple):
    specs: list[Row]
    rows: list[Row]
    total: int
    fault: str = ""


def _arrange(props: Row, words: str, order: tuple[str, bool] | None) -> _Arranged:
    try:
        rows, specs = data.as_rows(props.get("data")), data.entries(props.get("columns"), "key")
        names = data.column_names(rows, [spec["key"] for spec in specs])
    except StepError as error:
        return _Arranged([], [], 0, error.message)
    specs = specs or [{"key": name} for name in names]
    found = data.search(rows, [spec["key"] for spec in specs], words)
    return _Arranged(specs, data.sort(found, *order) if order else found, len(rows))


class TableView(View):
    margins = (0, 0, 0, 4)

    def build(self) -> QLayout:
        self._shown = _Arranged([], [], 0)
        self._data: object = None
        self._columns: list[Column[Row]] = []
        self._order: tuple[str, bool] | None = None
        self._heading, self._count = Label("", "strong", elide=True), Label("", "small")
        self._search = SearchBox(tr("Search"))
        self._search.setMaximumWidth(180)
        self._search.searched.connect(self._load)
        name = display(self.component.props.get("label") or self.component.name)
        self._export = ExportButton(self.session, name if name and "{" not in name else tr("Table"), self._answer)
        self.table: Table[Row] = Table("", [], row_height=32)
        self.table.horizontalHeader().setSectionsClickable(True)
        self.table.horizontalHeader().setHighlightSections(False)
        self.table.horizontalHeader().sectionClicked.connect(self._sort_by)
        self.table.opened.connect(self._pick)
        self.table.menu_for = lambda _: [
            (tr("Sort by {}").format(_heading(spec)), "sort", partial(self._sort_by, place))
            for place, spec in enumerate(self._shown.specs)
        ]
        self._nothing = Label("", "muted")
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.table.set_empty(self._nothing)
        top = holding(
            row(self._heading, self._count, None, self._search, self._export, margins=(16, 0, 8, 0)), "card_top"
        )
        top.setFixedHeight(48)
        return column(top, self.table, spacing=0)

    def present(self) -> None:
        self._heading.say(self.heading)
        self.table.setAccessibleName(self.title)
        self._search.setAccessibleName(tr("Search {}").format(self.title))
        self._search.setVisible(is_true(self.props.get("searchable")))
        self._export.setVisible(is_true(self.props.get("exportable")))
        if self._data != (rows := self.props.get("data")):
            self._data = rows
            self.give(None)
        self._load()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        narrow, name = self.width() < _NARROW - 160 * self._search.isHidden(), self._export.accessibleName()
        self._export.set_text(tr("Export"))
        self._export.set_icon_only(narrow)
        self._export.setAccessibleName(name)
        self._count.setHidden(narrow)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Columns that do not all fit scroll sideways, rather than cut every cell short."""
        fit = sum(each.share for each in self._columns) <= self.width() - 12
        self.table.set_columns([replace(each, width=None if fit else each.share) for each in self._columns])

    def _load(self) -> None:
        props, words, order = self.props, self._search.text(), self._order
        self.session.load(self, lambda _: _arrange(props, words, order), self._show)

    def _show(self, arranged: _Arranged) -> None:
        self._shown = arranged
        self.table.set_rows([])
        self._columns = [self._column(spec) for spec in arranged.specs]
        self._fit_columns()
        self._nothing.setText(tr("No row matches") if arranged.total else tr("Nothing to show yet"))
        if arranged.total == 0 and self.props.get("data") is not None:
            self._nothing.setText("" if arranged.fault else tr("No rows"))
        self.table.set_rows(arranged.rows)
        self._export.setEnabled(bool(arranged.rows))
        total = counted(arranged.total, tr("{} row"), tr("{} rows")) if arranged.total else ""
        narrowed = len(arranged.rows) < arranged.total
        self._count.setText(tr("{} of {}").format(number(len(arranged.rows)), total) if narrowed else total)
        if arranged.fault:
            self.show_fault(arranged.fault)

    def _column(self, spec: Row) -> Column[Row]:
        """Returns the column for `spec`. The column's `share` is the width that its first cells need."""
        key, form, sign, title = spec["key"], spec.get("format"), display(spec.get("currency")), _heading(spec)
        if self._order and self._order[0] == key:
            title += " ↓" if self._order[1] else " ↑"
        texts = [
            f"{_heading(spec)} ↑",
            *(formatted(row.get(key), form, sign) for row in self._shown.rows[:_MEASURED_ROWS]),
        ]
        need = min(max(map(self.fontMetrics().horizontalAdvance, texts)) + 2 * PADDING + 8, 320)
        right = form in _NUMBERS or bool(sign) or data.holds_numbers(self._shown.rows, key)
        return Column(title, lambda row: formatted(row.get(key), form, sign), right=right, share=need)

    def _sort_by(self, place: int) -> None:
        key = self._shown.specs[place]["key"]
        self._order = (key, self._order == (key, False))
        self._load()

    def _pick(self, picked: Row) -> None:
        self.give(picked)
        self.fire()

    def _answer(self) -> Callable[[Services], QueryResult]:
        specs, rows, *_ = self._shown

        def cells(row: Row) -> list[object]:
            values = (row.get(spec["key"]) for spec in specs)
            return [to_json(value) if isinstance(value, list | dict) else value for value in values]

        return lambda _: QueryResult([_heading(spec) for spec in specs], [cells(row) for row in rows])


def _heading(spec: Row) -> str:
    return display(spec.get("header") or spec["key"])
