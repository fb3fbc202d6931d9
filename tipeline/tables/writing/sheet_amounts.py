"""A number format can change what a cell means: 40 reads as -40 under 0.00" DR", and 99 as the code 00099."""

import re
from collections.abc import Sequence
from functools import cache

from tipeline.sdk import Value, number_parser
from tipeline.tables.common.number_formats import reverses_sign, section_for
from tipeline.tables.common.profile import cell_at
from tipeline.tables.common.questions import Asker
from tipeline.tables.editing.amounts import SIDES, AmountMarks, Amounts
from tipeline.tables.editing.column_kinds import Cells
from tipeline.tables.reading.reader import FoundTable
from tipeline.tables.xlsx.sheet import Sheet

Shown = list[tuple[int, int, float, AmountMarks]]
"""For each amount: the place of its row among the new ones, its column, its figure and its marks."""


class SheetAmounts:
    def __init__(self, sheet: Sheet, table: FoundTable, ask: Asker) -> None:
        self._sheet, self._table = sheet, table
        self._amounts = cache(lambda column: Amounts(table, column, ask))
        self._styles = cache(self._model_styles)

    def plan(
        self, rows: Sequence[Cells], given: Sequence[Cells], row: int | None = None, *, anew: bool = False
    ) -> Shown:
        """Asks what it has to, before the sheet is changed. `given` are the rows before their texts became numbers."""
        shown: Shown = []
        for at, (cells, raw) in enumerate(zip(rows, given, strict=True)):
            for column, value in cells.items():
                if type(value) in (int, float):
                    amounts, text = self._amounts(column), raw.get(column)
                    if amounts.are_marked or (type(text) is str and AmountMarks.of(text).currency):
                        self._styles(column)
                        shown.append((at, column, *amounts.shown(value, text, row, anew=anew)))
                elif row is not None:
                    self._amounts(column).note_change(row)
        return shown

    def show(self, top: int, rows: Sequence[Cells], shown: Shown) -> None:
        """After the rows were written from `top` on."""
        for at, column, figure, marks in shown:
            if (top + at, column) not in self._sheet.formulas:
                self._write(top + at, column, figure, marks)
        self._store_codes(top, rows)
        self._show_own_signs(top, rows)

    def _show_own_signs(self, top: int, rows: Sequence[Cells]) -> None:
        """A new row does not take over the minus from the format of a refund above it."""
        sheet, body = self._sheet, self._table.layout.body
        for column, marked in self._table.grid.reversed_signs.items():
            plain = next((row for row in body if row not in marked and row < top), None)
            for at, row in enumerate(rows, top) if plain is not None and top > body[-1] else ():
                value, format_ = row.get(column, ""), sheet.styles.format_of(sheet.style(at, column))
                if type(value) in (int, float) and (at, column) not in sheet.formulas and reverses_sign(format_, value):
                    sheet.write(at, column, value, sheet.style(plain or 0, column))

    def _write(self, row: int, column: int, figure: float, marks: AmountMarks) -> None:
        sheet, amounts = self._sheet, self._amounts(column)
        model = cell_at(self._table.grid.rows[amounts.models[marks]], column) if marks in amounts.models else None
        if type(model) is str and marks != (0, ""):
            sheet.write(row, column, amounts.text(figure, marks, self._table.conventions.mark or "."))
            return
        # A format may show debits by their minus, or show every number as a debit.
        is_negative = isinstance(model, int | float) and model < 0
        figures = [figure] if not marks.side else [-figure, figure] if is_negative else [figure, -figure]
        own = sheet.style(row, column)
        for style in (own, *self._styles(column)):
            for stored in figures:
                if not stored or AmountMarks.of(section_for(sheet.styles.format_of(style), stored).sign) == marks:
                    sheet.write(row, column, stored, style)
                    return
        signs = f" {marks.currency}".rstrip() + SIDES[marks.side]
        sheet.write(row, column, figure, sheet.styles.with_format(own, "#,##0.00" + (signs and f'"{signs}"')))

    def write_total(self, row: int, column: int, value: float) -> None:
        format_ = self._sheet.styles.format_of(self._sheet.style(row, column))
        marks = AmountMarks.of(section_for(format_, value).sign)
        if marks.side:
            self._write(row, column, abs(value), marks._replace(side=-1 if value < 0 else 1))
        else:
            self._sheet.write(row, column, value)

    def _store_codes(self, top: int, rows: Sequence[Cells]) -> None:
        """Where codes are numbers that their format fills up with zeros, a lookup finds only numbers."""
        for column in self._table.grid.codes:
            for at, row in enumerate(rows, top):
                if (at, column) not in self._sheet.formulas and (code := self._code(at, column, row.get(column))):
                    self._sheet.write(at, column, code)

    def _code(self, row: int, column: int, text: Value) -> int | None:
        digits = re.sub("[^0-9]", "", text) if type(text) is str else ""
        if not 0 < len(digits) <= number_parser.MAX_DIGITS:
            return None
        number = int(digits)
        section = section_for(self._sheet.styles.format_of(self._sheet.style(row, column)), number)
        return number if section.code and text in (section.shown(number), str(number)) else None

    def _model_styles(self, column: int) -> list[int]:
        return [self._sheet.style(row, column) for row in self._amounts(column).models.values()]
