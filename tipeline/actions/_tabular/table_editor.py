"""Adds, replaces and changes the rows of a table on a sheet, so that its formulas, formats and totals still fit."""

from collections.abc import Collection, Mapping, Sequence

from tipeline.actions._tabular.addresses import Area, address
from tipeline.actions._tabular.changing import asker_for, find_row, place_columns
from tipeline.actions._tabular.column_kinds import ColumnKinds
from tipeline.actions._tabular.grid import listed
from tipeline.actions._tabular.options import Options
from tipeline.actions._tabular.sheet_table import SheetTable
from tipeline.actions._tabular.table_room import add_heading, forget_old_rows, set_length
from tipeline.actions._tabular.typed_totals import TypedTotal, TypedTotals, as_number
from tipeline.actions._tabular.xlsx import formulas
from tipeline.actions._tabular.xlsx.book import Book
from tipeline.actions._tabular.xlsx.filling import ColumnFormula, column_formula
from tipeline.actions._tabular.xlsx.sheet import Sheet
from tipeline.sdk import Context, DataError, Row, Value

Cells = Mapping[int, Value]
"""A row's values by column."""


class TableEditor:
    def __init__(self, run: Context, book: Book, sheet: Sheet, table: SheetTable, options: Options) -> None:
        self._run, self._book, self._sheet, self.table = run, book, sheet, table
        self.ask = asker_for(run, table.found, options)
        self._kinds = ColumnKinds(sheet, table, self.ask)
        under = (formula for (row, _), formula in sheet.formulas.items() if row in table.totals)
        used = [area for formula in under for area in formulas.areas_on(formula.text, sheet.title)]
        inputs = {(row, at) for row in table.totals for at in self.ask.names if any(a.holds(row, at) for a in used)}
        self._totals = TypedTotals(table.found, self.ask, sheet.formulas, inputs)

    def use(self, run: Context) -> None:
        """For a later step than the one that found the table."""
        self._run, self.ask.ask = run, run.ask

    def totalled_columns(self) -> set[int]:
        """Those with a typed total."""
        return {total.column for total in self._totals.found}

    def columns(self, names: Sequence[str]) -> tuple[dict[str, int], list[str]]:
        """Where each is, and which of them have been added."""
        places, added = place_columns(self.table.found, names, self.ask)
        return places | {name: add_heading(self._sheet, self.table, name) for name in added}, added

    def append(self, rows: Sequence[Cells], filling: Collection[int] | None = None) -> None:
        """`filling` limits the columns that get the formula of the rows above."""
        table, rows = self.table, [self._kinds.suited(row) for row in rows]
        last, end = max(table.data.bottom, table.data.top - 1), table.end
        spare = enumerate(rows[: max(end - last, 0)], last + 1)
        given = [(at, column) for at, row in spare for column in row if row[column] is not None]
        kept = self._kept([cell for cell in given if cell in self._sheet.formulas])
        self._sum_by_formula(self.models(end))
        totals = self._totals.after_adding(last, rows)
        self._set_length(last + len(rows))
        models = {at: model for at, model in self.models(end).items() if filling is None or at in filling}
        self._fill(last + 1, rows, last, kept, models)
        self._write_totals(totals)

    def replace(self, rows: Sequence[Cells]) -> None:
        table, sheet, rows = self.table, self._sheet, [self._kinds.suited(row) for row in rows]
        first, last, end = table.data.top, table.data.bottom, table.end
        if between := sorted(row for row in table.totals if first < row < last):
            raise DataError(
                f"{table.found.grid.name} has subtotals on {table.found.grid.where(*between)}, and it is not known "
                "which of the new rows they should add up.",
                fix="Write the rows to a sheet of their own, and have the subtotals refer to that.",
            )
        models = self.models(end)
        given = {column for row in rows for column in row if row[column] is not None}
        kept = self._empty(models, given)
        models = {at: model for at, model in models.items() if at not in given - kept}
        # A formula that differs in the first row, as a running balance does, needs a second row to survive in.
        starts = {at: sheet.formulas.get((first, at)) for at in models}
        differs = any(
            models[at].uses_row_above(sheet, at) or (f and not models[at].fits(f)) for at, f in starts.items()
        )
        self._sum_by_formula(models)
        totals = self._totals.after_replacing(rows)
        self._set_length(first + max(len(rows), 1 + differs) - 1)
        models |= {at: model for at, model in self.models(min(end, table.end)).items() if at in models}
        self._fill(first, rows, max(min(last, table.data.bottom), first), kept, models)
        self._write_totals(totals)

    def update(self, key: Row, values: Row) -> None:
        row = find_row(self.table.found, key)
        places, _ = self.columns(list(values))
        cells = self._kinds.suited({places[name]: value for name, value in values.items()})
        kept = self._kept([(row, column) for column in cells if (row, column) in self._sheet.formulas])
        cells = {column: value for column, value in cells.items() if column not in kept}
        if self._totals.found:
            reached = self._book.dependents((self._sheet, row, column) for column in cells)
            self._sum_by_formula({formula.area.left for sheet, formula in reached if sheet is self._sheet})
        totals = self._totals.after_changing(row, cells)
        self._sheet.write_all([(row, column, value) for column, value in cells.items()])
        self._write_totals(totals)

    def models(self, last: int) -> dict[int, ColumnFormula]:
        """The formula of each column that has one, judged by the rows up to `last`."""
        data = self.table.data
        found = {at: column_formula(self._sheet, at, data.top, last) for at in range(data.left, data.right + 1)}
        return {at: model for at, model in found.items() if model}

    def _empty(self, models: Mapping[int, ColumnFormula], given: set[int]) -> set[int]:
        """Takes away what belongs to the old rows. Returns the given columns that keep their formulas."""
        table, sheet, first = self.table, self._sheet, self.table.data.top
        area = table.data._replace(bottom=table.end)
        old = {cell: formula for cell, formula in sheet.formulas.items() if area.holds(*cell)}
        single = {
            (row, at)
            for (row, at), formula in old.items()
            if not formula.is_block and not (at in models and (row == first or models[at].fits(formula)))
        }
        if single:
            self._confirm(
                "single formulas", single, "belong to old rows and would be lost", {"replace": "Replace them"}
            )
        kept = self._kept([cell for cell in old if cell[1] in given and cell not in single])
        for column in given - kept:
            sheet.clear(area._replace(left=column, right=column))
            if table.excel:
                table.excel.forget_formula(column)
        forget_old_rows(sheet, table, given)
        # A typed balance in the first row is where its column's formulas start from.
        opening = {(first, at) for at, model in models.items() if model.uses_row_above(sheet, at)}
        typed = [cell for cell in sheet.filled(area) if not sheet.formula_over(*cell) and cell not in opening]
        sheet.write_all([(*cell, None) for cell in (*typed, *single)])
        return kept

    def _set_length(self, new_last: int) -> None:
        end = self.table.end
        down = set_length(self._book, self._sheet, self.table, new_last, self.ask)
        for total in self._totals.found:
            total.place += down * (total.place > end)

    def _fill(
        self, top: int, rows: Sequence[Cells], model: int, kept: set[int], models: Mapping[int, ColumnFormula]
    ) -> None:
        """Cells without a style of their own get that of the row `model`."""
        sheet, data = self._sheet, self.table.data
        for column in sorted({*range(data.left, data.right + 1), *(at for row in rows[:1] for at in row)}):
            self._run.check()
            style = sheet.style(model, column) if model >= data.top else None
            for at, row in enumerate(rows, top):
                value = None if column in kept else row.get(column)
                own = (sheet.style(at, column) if sheet.cell(at, column) is not None else 0) or style
                if value is not None:
                    sheet.write(at, column, value, own)
                elif sheet.formula_over(at, column) or sheet.is_filled(at, column):
                    continue
                elif column in models:
                    models[column].fill(sheet, at, column, own)
                else:
                    sheet.write(at, column, None, own)

    def _sum_by_formula(self, columns: Collection[int]) -> None:
        """What a column of formulas will come to is not known yet, so its typed total becomes a formula too."""
        for total in [total for total in self._totals.found if total.column in columns]:
            self._totals.found.remove(total)
            if self._totals.is_plain_sum(total):
                rows = Area(min(total.figures), total.column, max(total.figures), total.column)
                self._sheet.write_formula(total.place, total.cell[1], f"SUM({rows})")
            else:
                self._totals.leave(total)

    def _write_totals(self, totals: list[TypedTotal]) -> None:
        for total in totals:
            self._sheet.write(total.place, total.cell[1], as_number(total.value))

    def _kept(self, cells: list[tuple[int, int]]) -> set[int]:
        """The columns whose formulas stay, although the step has values for them."""
        choices = {"keep": "Keep the formulas", "replace": "Write the values over them"}
        is_kept = cells and self._confirm("formulas", cells, "would be replaced by values", choices) == "keep"
        return {column for _, column in cells} if is_kept else set()

    def _confirm(self, topic: str, cells: Collection[tuple[int, int]], fate: str, choices: Mapping[str, str]) -> str:
        cells, grid = sorted(cells), self.table.found.grid
        names = listed([address(*cell) for cell in cells])
        message = (
            f"{grid.name} has formulas that {fate}, in {names}. The first is ={self._sheet.formulas[cells[0]].text}."
        )
        return self.ask(topic, message, choices, sorted({row for row, _ in cells if row < len(grid.rows)}))
