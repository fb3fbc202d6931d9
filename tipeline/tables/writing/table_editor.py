"""Adds, replaces and changes the rows of a table on a sheet, so that its formulas, formats and totals still fit."""

from collections.abc import Collection, Mapping, Sequence

from tipeline.sdk import Context, DataError, Row
from tipeline.tables.common.addresses import Area, address
from tipeline.tables.common.grid import listed
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.editing.changes import asker_for, confirm_group, find_row, place_columns, subtotals
from tipeline.tables.editing.column_kinds import Cells, ColumnKinds
from tipeline.tables.editing.derived_columns import DerivedColumns
from tipeline.tables.editing.newest_first import order_on_top
from tipeline.tables.editing.typed_total import TypedTotal
from tipeline.tables.editing.typed_totals import TypedTotals
from tipeline.tables.writing.attachments import new_places
from tipeline.tables.writing.column_formulas import ColumnFormulas, Models
from tipeline.tables.writing.formula_results import Cell
from tipeline.tables.writing.period_totals import PeriodTotals
from tipeline.tables.writing.sheet_amounts import SheetAmounts
from tipeline.tables.writing.sheet_table import SheetTable
from tipeline.tables.writing.table_space import add_heading, forget_old_rows, set_length
from tipeline.tables.writing.varying_formulas import VaryingFormulas
from tipeline.tables.xlsx import formulas, notes
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.cell_formula import Formula
from tipeline.tables.xlsx.filled_columns import ColumnFormula
from tipeline.tables.xlsx.rows_to_top import raise_rows
from tipeline.tables.xlsx.sheet import Sheet


class TableEditor:
    def __init__(self, run: Context, book: Book, sheet: Sheet, table: SheetTable, options: ReadOptions) -> None:
        self._run, self._book, self._sheet, self.table = run, book, sheet, table
        self.ask = asker_for(run, table.found, options)
        under = [formula for (row, _), formula in sheet.formulas.items() if row in table.totals]
        summed = {formula.area.left for formula in under if "SUM(" in formula.text}
        used = [area for formula in under for area in formulas.areas_on(formula.text, sheet.title)]
        inputs = {(row, at) for row in table.totals for at in self.ask.names if any(a.holds(row, at) for a in used)}
        calculated = {at for row, at in sheet.formulas if table.data.holds(row, at)}
        self._kinds = ColumnKinds(table.found, self.ask, options.locale, summed)
        self._derived = DerivedColumns(table.found, self.ask, calculated)
        self._amounts = SheetAmounts(sheet, table.found, self.ask)
        self.formulas = ColumnFormulas(sheet, table, self.ask)
        self._varying = VaryingFormulas(sheet, table, self.ask)
        self._periods = PeriodTotals(table.found, self.ask)
        self._newest_first = self._derived.running(-1) | self.formulas.newest_first()
        sums = {
            f.area[:2] for f in under if f.text == f"SUM({table.data._replace(left=f.area.left, right=f.area.left)})"
        }
        sums = sums if not subtotals(table.found.layout) else set()
        self._totals = TypedTotals(table.found, self.ask, table.whole, self._newest_first, sheet.formulas, inputs, sums)

    def use(self, run: Context) -> None:
        """For a later step than the one that found the table."""
        self._run, self.ask.ask = run, run.ask

    def totalled_columns(self) -> set[int]:
        """Those on which a typed total or balance builds."""
        return {at for total in self._totals.found for at in total.sources} | self._derived.used()

    def columns(self, names: Sequence[str]) -> tuple[dict[str, int], list[str]]:
        """Where each is, and which of them have been added."""
        places, added = place_columns(self.table.found, names, self.ask)
        return places | {name: add_heading(self._sheet, self.table, name) for name in added}, added

    def append(self, given: Sequence[Cells], filling: Collection[int] | None = None) -> None:
        """`filling` limits the columns that get the formula of the rows above."""
        table, rows = self.table, self._kinds.suited(given)
        last, end = max(table.data.bottom, table.data.top - 1), table.end
        confirm_group(table.found, rows, self.ask)
        if order := order_on_top(table.found, rows, self._newest_first, self.ask):
            rows, given = [rows[at] for at in order], [given[at] for at in order]
        self._derived.complete(rows)
        shown = self._amounts.plan(rows, given)
        self.formulas.settle_lone_row(grows=last + len(rows) > table.data.top, filling=filling)

        def models() -> Models:
            return {at: model for at, model in self.formulas.models(end).items() if filling is None or at in filling}

        running = self._running()
        sources = self._varying.sources(last + 1, rows, models())
        planned, own = self.formulas.planned(last + 1, rows, models()), self._varying.copies(sources)
        planned = {cell: text for cell, text in planned.items() if cell not in own}
        planned |= {cell: formula.text for cell, formula in own.items() if formula}
        kept = self._kept(last + 1, rows, planned)
        self._periods.note(rows)
        closed = self._periods.closed_formulas(self._book, self._sheet, table)
        self._totals.found = self._periods.open_ones(self._totals.found, table.whole.rows)
        self._sum_by_formula(self.formulas.models(end))
        totals = self._totals.after_adding(last, rows[::-1] if order else rows)
        self._set_length(last + len(rows), {}, running, closed)
        self._fill(last + 1, rows, last, kept, models(), self._varying.copies(sources))
        self._amounts.show(last + 1, rows, shown)
        if order:
            raise_rows(self._book, self._sheet, table.data, len(rows), self._newest_first)
        self._write_totals(totals)

    def replace(self, given: Sequence[Cells]) -> None:
        table, sheet, rows = self.table, self._sheet, self._kinds.suited(given)
        if closing := subtotals(table.found.layout):
            raise DataError(
                f"{table.found.grid.name} has subtotals on {table.found.grid.where(*closing)}, and it is not known "
                "which of the new rows they should add up.",
                fix="Write the rows to a sheet of their own, and have the subtotals refer to that.",
            )
        self.formulas.settle_lone_row(grows=len(rows) > 1)
        models = self.formulas.models(table.end)
        models = {at: model for at, model in models.items() if self._varying.is_for_all_rows(at, model)}
        running = self._running()
        starts, has_opening = self.formulas.starts(models, rows)
        table.data = table.data._replace(top=table.data.top + has_opening)
        first, last, end = table.data.top, table.data.bottom, table.end
        places = new_places(sheet, table, rows, self.ask)
        self._derived.complete(rows, anew=True)
        shown = self._amounts.plan(rows, given, anew=True)
        for at, start in starts.items():
            if isinstance(start, ColumnFormula):
                start.fill(sheet, first, at, None)
        typed = {at: start for at, start in starts.items() if not isinstance(start, ColumnFormula)}
        valued = {column for row in rows for column in row if row[column] is not None}
        kept = self._empty(models, rows, valued, typed)
        models = {at: model for at, model in models.items() if at not in valued - kept}
        self._sum_by_formula(models)
        totals = self._totals.after_replacing(rows)
        self._set_length(first + max(len(rows), 1) - 1, places, running)
        if len(rows) > 1:
            models |= {at: model for at, model in self.formulas.models(min(end, table.end)).items() if at in models}
        self._fill(first, rows, max(min(last, table.data.bottom), first), kept, models, {})
        self._amounts.show(first, rows, shown)
        if table.end == first:
            self.formulas.join_in_lone_row(models, typed)
        self._write_totals(totals)

    def update(self, key: Row, values: Row) -> None:
        sheet, row = self._sheet, find_row(self.table.found, key)
        places, _ = self.columns(list(values))
        given = {places[name]: value for name, value in values.items()}
        (cells,) = self._kinds.suited([given])
        texts = {(row, at): sheet.formulas[row, at].text for at in cells if (row, at) in sheet.formulas}
        kept = self._kept(row, [cells], texts, lost=[cell for cell in texts if cells[cell[1]] is None])
        cells = {column: value for column, value in cells.items() if column not in kept}
        if self._totals.found:
            reached = self._book.dependents((sheet, row, column) for column in cells)
            self._sum_by_formula(
                {f.area.left for home, f in reached if home is sheet and self.table.data.overlaps(f.area)}
            )
        changes = self._derived.following(row, cells, self.formulas.results(row, cells))
        totals = self._totals.after_changing(changes)
        for at, changed in changes.items():
            shown = self._amounts.plan([changed], [given if at == row else {}], at)
            sheet.write_all([(at, column, value) for column, value in changed.items()])
            self._amounts.show(at, [changed], shown)
        self._write_totals(totals)

    def _empty(self, models: Models, rows: Sequence[Cells], valued: set[int], starts: Cells) -> set[int]:
        """Takes away what belongs to the old rows. Returns the columns that keep their formulas in spite of values."""
        table, sheet, first = self.table, self._sheet, self.table.data.top
        area = table.data._replace(bottom=table.end)
        old = {cell: formula for cell, formula in sheet.formulas.items() if area.holds(*cell)}
        single = {
            (row, at): formula.text
            for (row, at), formula in old.items()
            if not formula.is_block and not (at in models and (row == first or models[at].fits(formula)))
        }
        if single:
            self._confirm(
                "single formulas", single, "belong to old rows and would be lost", {"replace": "Replace them"}
            )
        sheet.write_all([(*cell, None) for cell in single])
        texts = self.formulas.planned(first, rows, models)
        blocks = {cell: formula.text for cell, formula in old.items() if formula.is_block and cell[1] in valued}
        planned = {(row, at): text for (row, at), text in texts.items() if row > first or at not in starts}
        kept = self._kept(first, rows, planned | blocks, lost=blocks)
        kept |= starts.keys() - {at for row, at in texts if row > first}
        for column in valued - kept:
            sheet.clear(area._replace(left=column, right=column))
            if table.excel:
                table.excel.forget_formula(column)
        forget_old_rows(sheet, table, valued)
        sheet.write_all([(*cell, None) for cell in sheet.filled(area) if not sheet.formula_over(*cell)])
        sheet.write_all([(first, at, start) for at, start in starts.items()])
        return kept

    def _running(self) -> set[int]:
        """The columns with a running balance."""
        return self.formulas.running() | self._derived.running()

    def _set_length(
        self,
        new_last: int,
        places: Mapping[int, int | None],
        running: Collection[int],
        closed: Collection[Formula] = (),
    ) -> None:
        """`places` are the new rows of the old ones that have links or notes."""
        data, end = self.table.data, self.table.end

        def move_notes() -> None:
            if places:
                notes.move(self._sheet, lambda row, at: places.get(row, row) if data.holds(row, at) else row)

        if new_last < data.bottom:
            move_notes()
        down = set_length(self._book, self._sheet, self.table, new_last, self.ask, running, closed)
        if new_last >= data.bottom:
            move_notes()
        for total in self._totals.found:
            total.place += down * (total.place > end)

    def _fill(
        self,
        top: int,
        rows: Sequence[Cells],
        model: int,
        kept: set[int],
        models: Models,
        others: Mapping[Cell, ColumnFormula | None],
    ) -> None:
        """Cells without a style of their own get that of the row `model`. `others` go before the column's formula."""
        sheet, data = self._sheet, self.table.data
        for column in sorted({*range(data.left, data.right + 1), *(at for row in rows[:1] for at in row)}):
            self._run.check()
            style = sheet.style(model, column) if model >= data.top else None
            for at, row in enumerate(rows, top):
                formula = others.get((at, column), models.get(column))
                value = None if column in kept and others.get((at, column), True) else row.get(column)
                own = (sheet.style(at, column) if sheet.cell(at, column) is not None else 0) or style
                if value is not None:
                    sheet.write(at, column, value, own)
                elif sheet.formula_over(at, column) or sheet.is_filled(at, column):
                    continue
                elif formula:
                    formula.fill(sheet, at, column, own)
                else:
                    sheet.write(at, column, None, own)

    def _sum_by_formula(self, columns: Collection[int]) -> None:
        """What a column of formulas will come to is not known yet, so its typed total becomes a formula too."""
        for total in [total for total in self._totals.found if total.follows(columns)]:
            self._totals.found.remove(total)
            if total.is_formula:
                continue
            if self._totals.is_plain_sum(total):
                rows = Area(min(total.figures), total.column, max(total.figures), total.column)
                self._sheet.write_formula(total.place, total.cell[1], f"SUM({rows})")
            elif total.rule == "lines" and total.factors:
                cells = {address(total.above[at].place, total.column): f for at, f in total.factors.items()}
                terms = (cell if factor == 1 else f"{cell}*{float(factor)}" for cell, factor in cells.items())
                self._sheet.write_formula(total.place, total.column, f"ROUND({'+'.join(terms)},2)")
            else:
                self._totals.leave(total)

    def _write_totals(self, totals: list[TypedTotal]) -> None:
        for total in totals:
            value = self._totals.written(total)
            write = self._amounts.write_total if type(value) in (int, float) else self._sheet.write
            write(total.place, total.cell[1], value)

    def _kept(
        self, top: int, rows: Sequence[Cells], texts: Mapping[Cell, str], lost: Collection[Cell] = ()
    ) -> set[int]:
        """The columns that keep the formulas in `texts`, although the step has values for them.

        The `lost` ones are asked about whatever they give.
        """
        columns = {column for _, column in texts}
        differing = {cell: texts[cell] for cell in (*self.formulas.differing(top, rows, texts), *lost)}
        choices = {"keep": "Keep the formulas", "replace": "Write the values over them"}
        if differing and self._confirm("formulas", differing, "would be replaced by values", choices) == "replace":
            return columns - {column for _, column in differing}
        return columns

    def _confirm(self, topic: str, texts: Mapping[Cell, str], fate: str, choices: Mapping[str, str]) -> str:
        cells, grid = sorted(texts), self.table.found.grid
        names = listed([address(*cell) for cell in cells])
        message = f"{grid.name} has formulas that {fate}, in {names}. The first is ={texts[cells[0]]}."
        shown = sorted({row for row, _ in cells if row in self.table.found.layout.body})
        return self.ask(topic, message, choices, shown or self.table.found.layout.body[-3:])
