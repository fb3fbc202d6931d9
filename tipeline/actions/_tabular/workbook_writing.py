"""Puts a table into a workbook that exists. Everything else in the file stays as it is."""

from collections.abc import Sequence
from pathlib import Path

from tipeline.actions._tabular.addresses import Area, address
from tipeline.actions._tabular.cells import fitted_widths
from tipeline.actions._tabular.changing import find_row, place_columns
from tipeline.actions._tabular.grid import is_blank, listed
from tipeline.actions._tabular.names import find_column, folded
from tipeline.actions._tabular.options import Options
from tipeline.actions._tabular.reading import FoundTable, existing_table
from tipeline.actions._tabular.sheets import stored_sheet
from tipeline.actions._tabular.xlsx import formulas
from tipeline.actions._tabular.xlsx.book import Book
from tipeline.actions._tabular.xlsx.calculation import calculated, can_calculate
from tipeline.actions._tabular.xlsx.package import add_child, is_xlsx
from tipeline.actions._tabular.xlsx.sheet import Sheet
from tipeline.actions._tabular.xlsx.titles import same_title
from tipeline.sdk import Context, DataError, Row


def save(run: Context, book: Book, path: Path, *, calculate: bool = True) -> None:
    result = calculated(run, book) if calculate else book
    result = Book(book.name, result.to_bytes())  # The extension must not change the book that is still open.
    result.prepare_for(path)
    if missing := result.uncalculated():
        cells = listed([f"{sheet.title}!{address(*formula.area[:2])}" for sheet, formula in missing])
        advice = "" if can_calculate() else " With LibreOffice installed, this step would."
        run.warn(f"The formulas in {cells} have no value until Excel opens {path.name} and calculates them.{advice}")
    run.files.write_bytes(path, result.to_bytes())


class WorkbookFile:
    def __init__(self, run: Context, path: Path, options: Options, *, calculate: bool) -> None:
        self._run = run
        self._path = path
        self._options = options
        self._calculate = calculate
        self._content = run.files.read_bytes(path)
        if not is_xlsx(path.name, self._content):
            raise DataError(
                f"{path.name} is not in a format that can be changed without loss, or it has a password.",
                fix="Save it as .xlsx in Excel or LibreOffice, or write to another file.",
            )
        self._book = Book(path.name, self._content)
        self._book.prepare_for(path)

    def replace(self, names: Sequence[str], rows: list[Row]) -> None:
        sheet = self._sheet()
        if not self._options.sheet and len(self._book.sheets) > 1:
            self._run.warn(f"No sheet was named, so the rows replace those of the first one, “{sheet.title}”.")
        if sheet.package.related(sheet.part, "pivotTable"):
            raise _cannot_keep(sheet, "a pivot table", "Write to the sheet that it takes its data from.")
        formula_count = len(sheet.formulas)
        if sheet.tables:
            self._replace_excel_table(sheet, names, rows)
        else:
            self._replace_cells(sheet, names, rows)
        if lost := formula_count - len(sheet.formulas):
            self._run.warn(f"The rows took the place of {lost:,} formulas on the sheet “{sheet.title}”.")
        self._save()

    def append(self, names: Sequence[str], rows: list[Row]) -> None:
        sheet = self._sheet()
        table = self._table(sheet) if any(sheet.filled()) else None
        if table is None or not table.positions or table.layout.header is None:
            self._replace_cells(sheet, names, rows)
        elif rows:
            self._append_under(sheet, table, table.layout.header, names, rows)
        self._save()

    def update(self, key: Row, values: Row) -> None:
        sheet = self._book.sheet(self._options.sheet)
        table = self._table(sheet)
        row = find_row(table, key)
        for name, column in self._columns(sheet, table, list(values)).items():
            if (row, column) in sheet.formulas:
                self._run.warn(f"The formula in {address(row, column)} was replaced by a value.")
            sheet.write(row, column, values[name])
        self._save()

    def _save(self) -> None:
        save(self._run, self._book, self._path, calculate=self._calculate)

    def _sheet(self) -> Sheet:
        title = self._options.sheet
        is_new = title and not any(same_title(title, other) for other in self._book.titles())
        return self._book.add_sheet(title) if is_new else self._book.sheet(title)

    def _table(self, sheet: Sheet) -> FoundTable:
        grid, findings = stored_sheet(self._path.name, self._content, sheet.title)
        if findings.uncalculated and self._calculate:
            grid, _ = stored_sheet(self._path.name, calculated(self._run, self._book).to_bytes(), sheet.title)
        return existing_table(self._run, grid, self._options)

    def _columns(self, sheet: Sheet, table: FoundTable, names: Sequence[str]) -> dict[str, int]:
        places, added = place_columns(table, names, self._run.warn)
        header = table.layout.header or 0
        for name in added:
            sheet.write(header, places[name], name, sheet.style(header, places[name] - 1))
        return places

    def _append_under(
        self, sheet: Sheet, table: FoundTable, header: int, names: Sequence[str], rows: list[Row]
    ) -> None:
        last = max([header, *table.layout.body[-1:]])
        below = table.grid.rows[last + 1 : last + 1 + len(rows)]
        if in_the_way := [at for at, row in enumerate(below, last + 1) if not all(map(is_blank, row))]:
            raise DataError(
                f"{table.grid.name} has a total or notes on {table.grid.where(*in_the_way)}, where new rows belong.",
                fix="Move that above the table or to another sheet.",
            )
        places = self._columns(sheet, table, names)
        for excel_table in sheet.tables:
            if excel_table.area.top == header and excel_table.area.bottom - excel_table.has_totals < last + len(rows):
                excel_table.end_at(last + len(rows))
        named = {column: name for name, column in places.items()}
        for column in sorted({*table.positions.values(), *named}):
            self._run.check()
            style = sheet.style(last, column) if last > header else None
            model = sheet.formulas.get((last, column)) if last > header else None
            for at, row in enumerate(rows, last + 1):
                value, kept = row.get(named.get(column, "")), sheet.style(at, column) or style
                if value is None and (at, column) in sheet.formulas:
                    continue
                if value is None and model:
                    sheet.write_formula(at, column, formulas.shifted(model.text, at - last, 0), kept)
                else:
                    sheet.write(at, column, value, kept)

    def _replace_cells(self, sheet: Sheet, names: Sequence[str], rows: list[Row]) -> None:
        address(len(rows), max(len(names) - 1, 0))  # Refuses a table that is larger than a sheet.
        was_empty = not any(sheet.filled())
        old = [] if was_empty else stored_sheet(self._path.name, self._content, sheet.title)[0].rows[:1]
        headings = dict(enumerate(old[0] if old else ()))
        sheet.reset()
        _lay_out(sheet, fitted_widths(names, rows))
        for column, name in enumerate(names):
            self._run.check()
            # The percent format of what used to be in this column would misrepresent another column's numbers.
            same = was_empty or folded(headings.get(column, "")) == folded(name)
            sheet.write(0, column, name, sheet.styles.bold(sheet.style(0, column) if same else 0))
            self._fill(sheet, 1, column, [row.get(name) for row in rows], keep_styles=same)

    def _replace_excel_table(self, sheet: Sheet, names: Sequence[str], rows: list[Row]) -> None:
        table = sheet.tables[0]
        columns = {find_column(name, table.columns): name for name in names}
        if len(sheet.tables) > 1 or not table.has_headings or None in columns or len(columns) < len(names):
            fix = f"Give rows with its columns ({', '.join(table.columns)}), or write to another sheet."
            raise _cannot_keep(sheet, f"the Excel table “{table.name}”", fix)
        top, left, bottom, right = table.area
        end = top + max(len(rows), 1) + table.has_totals
        if any(Area(bottom + 1, left, end, right).holds(*cell) for cell in sheet.filled()):
            raise _cannot_keep(sheet, f"cells under the Excel table “{table.name}”", "Move them out of its way.")
        table.end_at(end)
        models = [sheet.formulas.get((top + 1, column)) for column in range(left, right + 1)]
        sheet.clear(Area(top + 1, left, bottom - table.has_totals, right))
        for column, (heading, model) in enumerate(zip(table.columns, models, strict=True), left):
            self._run.check()
            if heading in columns:
                self._fill(sheet, top + 1, column, [row.get(columns[heading]) for row in rows], keep_styles=True)
            elif model:
                for down in range(max(len(rows), 1)):
                    text = formulas.shifted(model.text, down, 0)
                    sheet.write_formula(top + 1 + down, column, text, sheet.style(top + 1, column))

    @staticmethod
    def _fill(sheet: Sheet, top: int, column: int, values: list[object], *, keep_styles: bool) -> None:
        first = sheet.style(top, column)
        for row, value in enumerate(values, top):
            sheet.write(row, column, value, (sheet.style(row, column) or first) if keep_styles else 0)


def _lay_out(sheet: Sheet, widths: list[int]) -> None:
    """A frozen heading and fitted widths, where the sheet has no view or widths of its own."""
    root = sheet.package.edit(sheet.part)
    data = next(root.iterfind("{*}sheetData"))
    if widths and root.find("{*}cols") is None:
        data.addprevious(columns := add_child(root, "cols"))
        for number, width in enumerate(widths, 1):
            add_child(columns, "col", min=str(number), max=str(number), width=str(width), customWidth="1")
    if widths and root.find("{*}sheetViews") is None:
        following = next(root.iterchildren("{*}sheetFormatPr", "{*}cols"))
        following.addprevious(views := add_child(root, "sheetViews"))
        view = add_child(views, "sheetView", workbookViewId="0")
        add_child(view, "pane", ySplit="1", topLeftCell="A2", activePane="bottomLeft", state="frozen")


def _cannot_keep(sheet: Sheet, what: str, fix: str) -> DataError:
    return DataError(f"The sheet “{sheet.title}” has {what}, which these rows would destroy.", fix=fix)
