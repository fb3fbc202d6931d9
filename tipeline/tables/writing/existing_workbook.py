"""Puts a table into a workbook that exists. Everything else in the file stays as it is."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from tipeline.sdk import Context, DataError, Row
from tipeline.tables.common.addresses import address
from tipeline.tables.common.grid import Grid, is_blank, listed
from tipeline.tables.common.names import find_column, folded
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.common.questions import Asker
from tipeline.tables.editing.changes import confirm_addition, resembling
from tipeline.tables.editing.derived_columns import DerivedColumns
from tipeline.tables.formats.passwords import kept_password, locked, unlocked
from tipeline.tables.formats.sheets import stored_sheet
from tipeline.tables.reading.reader import FoundTable
from tipeline.tables.writing.new_workbook import FIRST_SHEET
from tipeline.tables.writing.sheet_table import SheetTable, find_sheet_table
from tipeline.tables.writing.table_editor import TableEditor
from tipeline.tables.writing.whole_sheet import write_sheet
from tipeline.tables.xlsx import notes
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.calculation import calculated, can_calculate
from tipeline.tables.xlsx.origin import is_own, is_untouched
from tipeline.tables.xlsx.package import is_xlsx
from tipeline.tables.xlsx.sheet import Sheet
from tipeline.tables.xlsx.titles import same_title
from tipeline.tables.xlsx.usage import user_of

_MOST_SHEETS_OFFERED = 5
_HEADING_ROWS = 30


def finished(run: Context, book: Book, path: Path, *, calculate: bool = True) -> bytes:
    """The workbook as it is to be saved there."""
    book.check_new_formulas()
    result = calculated(run, book) if calculate else book
    result = Book(book.name, result.to_bytes())  # The extension must not change the book that is still open.
    result.prepare_for(path)
    if calculate and (missing := result.uncalculated()):
        cells = listed([f"{sheet.title}!{address(*formula.area[:2])}" for sheet, formula in missing])
        advice = "" if can_calculate() else " With LibreOffice installed, this step would."
        run.warn(f"The formulas in {cells} have no value until Excel opens {path.name} and calculates them.{advice}")
    return result.to_bytes()


class WorkbookFile:
    def __init__(self, run: Context, path: Path, options: ReadOptions, *, calculate: bool) -> None:
        self._run = run
        self._path = path
        self._options = options
        self._calculate = calculate
        stored = run.files.read_bytes(path)
        self._content = unlocked(path.name, stored, options.password)
        self._password = options.password if self._content == stored else kept_password(options.password)
        if not is_xlsx(path.name, self._content):
            raise DataError(
                f"{path.name} is not in a format that can be changed without loss.",
                fix="Save it as .xlsx in Excel or LibreOffice, or write to another file.",
            )
        self._book = Book(path.name, self._content)
        self._book.prepare_for(path)

    def replace(self, names: Sequence[str], rows: list[Row]) -> None:
        sheet = self._sheet(names, replacing=True)
        if sheet.package.related(sheet.part, "pivotTable") and not sheet.tables:
            raise _cannot_keep(sheet, "a pivot table", "Write to the sheet that it takes its data from.")
        if any(sheet.filled()):
            self._replace_filled(sheet, names, rows)
        else:
            write_sheet(self._run, self._book, sheet, (), names, rows)
        self._save()

    def append(self, names: Sequence[str], rows: list[Row]) -> None:
        sheet = self._sheet(names, replacing=False)
        if not any(sheet.filled()):
            write_sheet(self._run, self._book, sheet, (), names, rows)
        elif rows:
            editor = self._editor(sheet, names)
            places, added = editor.columns(names)
            confirm_addition(editor.table.found, places.keys() - set(added), added, editor.ask)
            editor.append([{at: row.get(name) for name, at in places.items()} for row in rows])
        self._save()

    def update(self, key: Row, values: Row) -> None:
        self._editor(self._book.sheet(self._options.sheet), [*key, *values]).update(key, values)
        self._save()

    def _save(self) -> None:
        content = finished(self._run, self._book, self._path, calculate=self._calculate)
        self._run.files.write_bytes(self._path, locked(content, self._password))

    def _replace_filled(self, sheet: Sheet, names: Sequence[str], rows: list[Row]) -> None:
        grid, user = self._grid(sheet), user_of(sheet, self._book.sheets, on_it=True)
        noted = notes.cells_of(sheet)
        is_bare = not (sheet.formulas or sheet.tables or user or noted)
        is_result = is_untouched(self._book.package) and bool(names) and not (sheet.tables or user or noted)
        table = None if is_result and is_bare else find_sheet_table(self._run, sheet, grid, names, self._options)
        if is_result and (table is None or self._drops_total(sheet, table)):
            write_sheet(self._run, self._book, sheet, grid.rows[0] if grid.rows else (), names, rows)
            return
        headings = table.found.positions if table else {}
        if table and rows:
            rows = _without_double_total(sheet, table, rows)
        is_plain = table is None or _is_all_there_is(table, grid)
        fits = not names or any(find_column(name, headings) or resembling(name, headings) for name in names)
        has_other_columns = bool(names) and set(map(folded, names)) != set(map(folded, headings))
        if table and fits and names and not is_untouched(self._book.package):
            self._confirm_emptying(sheet, table.found, names, rows)
        if table and fits and not (is_bare and is_plain and has_other_columns):
            editor = TableEditor(self._run, self._book, sheet, table, self._options)
            places, _ = editor.columns(names)
            editor.replace([{at: row.get(name) for name, at in places.items()} for row in rows])
            return
        if sheet.tables:
            fix = f"Give rows with its columns ({', '.join(sheet.tables[0].columns)}), or write to another sheet."
            raise _cannot_keep(sheet, f"the Excel table “{sheet.tables[0].name}”", fix)
        if not (is_bare and is_plain):
            loss = f"{user} uses its cells" if user else "it has a title, totals, links or notes"
            if sheet.formulas:
                loss = f"it has formulas in {listed([address(*cell) for cell in sheet.formulas])}"
            message = (
                f"The rows have none of the columns on the sheet “{sheet.title}” of {self._path.name}, and {loss}."
            )
            self._ask(grid)("whole sheet", message, {"replace": "Replace all that is on it"}, range(len(grid.rows)))
        write_sheet(self._run, self._book, sheet, grid.rows[0] if grid.rows else (), names, rows)

    def _confirm_emptying(self, sheet: Sheet, found: FoundTable, names: Sequence[str], rows: list[Row]) -> None:
        """Ask before a column is lost that someone has typed beside records which are written again."""
        columns = dict(zip(found.positions, found.values, strict=True))
        given = {
            heading: name for name in names if (heading := find_column(name, columns) or resembling(name, columns))
        }
        if not (key := next((heading for heading in columns if heading in given), None)):
            return
        again = {folded(row.get(given[key])) for row in rows} - {""}
        with_formulas = {at for _, at in sheet.formulas}
        others = {name: at for name, at in found.positions.items() if name not in given and at not in with_formulas}
        derived = DerivedColumns(found, self._ask(found.grid), with_formulas).calculated() if others else set()
        for name in (name for name, at in others.items() if at not in derived):
            cells = zip(found.layout.body, columns[key], columns[name], strict=False)
            if typed := [row for row, own, value in cells if value is not None and folded(own) in again]:
                message = (
                    f"The rows have no column “{name}”, so what stands under it on the sheet “{sheet.title}” of "
                    f"{self._path.name} would be lost. To keep it, write to another sheet or file."
                )
                self._ask(found.grid)("other columns", message, {"empty": "Replace that column too"}, typed)
                return

    def _drops_total(self, sheet: Sheet, table: SheetTable) -> bool:
        """A total that a workflow put under its own report is about to be put there again, and must not count twice."""
        rows = sorted({row for row, _ in sheet.formulas if row in table.totals})
        if not rows or not self._options.sheet:
            return bool(rows)
        grid = table.found.grid
        message = f"A workflow has put a total on {grid.where(*rows)} of {grid.name}. Does a later step add it again?"
        choices = {"remove": "Yes, remove it with the old rows", "keep": "No, keep it under the new rows"}
        return self._ask(grid)("old total", message, choices, rows) == "remove"

    def _sheet(self, names: Sequence[str], *, replacing: bool) -> Sheet:
        title = self._options.sheet or self._unnamed_sheet(names, replacing)
        is_new = not any(same_title(title, other) for other in self._book.titles())
        return self._book.add_sheet(title) if is_new else self._book.sheet(title)

    def _unnamed_sheet(self, names: Sequence[str], replacing: bool) -> str:
        """The first, if it is empty, or an earlier run wrote it, or its columns show that it is meant."""
        book = self._book
        first = book.sheet()
        others = [sheet.title for sheet in book.sheets if sheet is not first and sheet.title in book.visible()]
        is_result = is_own(book.package) and first.title == FIRST_SHEET
        if is_result or not (replacing or (others and names)) or not any(first.filled()):
            return first.title
        grid = stored_sheet(book.name, self._content, first.title)[0]
        share = _share_of_columns(grid, names)
        rivals = [_share_of_columns(stored_sheet(book.name, self._content, other)[0], names) for other in others]
        is_ahead = share > max(rivals, default=0) or (
            share == max(rivals, default=0) and not replacing and book.opens_on(first)
        )
        if is_ahead and share > (0.5 if replacing else 0):
            return first.title
        new = next(
            title for number in count(1) if not any(same_title(title := f"Sheet{number}", t) for t in book.titles())
        )
        by_key = {str(number): title for number, title in enumerate([first.title, *others[:_MOST_SHEETS_OFFERED]], 1)}
        choices = {key: f"{'Replace' if replacing else 'Add to'} “{title}”" for key, title in by_key.items()}
        by_key["new"], choices["new"] = new, f"Add the sheet “{new}”"
        fate = "replace what is on" if replacing else "be added to"
        message = f"The step names no sheet, so its rows would {fate} “{first.title}” in {book.name}. Which is meant?"
        ask = self._ask(grid)
        return by_key[ask("sheet", message, choices, range(len(grid.rows)), lambda key: {"sheet": by_key[key]})]

    def _editor(self, sheet: Sheet, names: Sequence[str]) -> TableEditor:
        table = find_sheet_table(self._run, sheet, self._grid(sheet), names, self._options)
        if table is None:
            raise DataError(
                f"The sheet “{sheet.title}” of {self._path.name} has no headings.",
                fix="Give each column a heading, or set Header row.",
            )
        return TableEditor(self._run, self._book, sheet, table, self._options)

    def _grid(self, sheet: Sheet) -> Grid:
        grid, findings = stored_sheet(self._path.name, self._content, sheet.title)
        if findings.uncalculated and self._calculate:
            grid, _ = stored_sheet(self._path.name, calculated(self._run, self._book).to_bytes(), sheet.title)
        return grid

    def _ask(self, grid: Grid) -> Asker:
        return Asker(grid, self._run.ask, self._options.answers, signs_of=self._run.signs_of)


def _share_of_columns(grid: Grid, names: Sequence[str]) -> float:
    """How many of the names are headings, from 0 to 1."""
    wanted = set(map(folded, names))
    most = max((len(wanted.intersection(map(folded, row))) for row in grid.rows[:_HEADING_ROWS]), default=0)
    return most / max(len(wanted), 1)


def _is_all_there_is(table: SheetTable, grid: Grid) -> bool:
    """Whether the sheet has no title, total or note, and nothing beside the table."""
    filled = [row for row in grid.rows if not all(map(is_blank, row))]
    beside = (cell for row in filled for cell in (*row[: table.data.left], *row[table.data.right + 1 :]))
    return table.data.top == 1 and len(table.found.layout.body) + 1 == len(filled) and all(map(is_blank, beside))


def _without_double_total(sheet: Sheet, table: SheetTable, rows: list[Row]) -> list[Row]:
    """Rows that end in a total of their own replace a typed one, and give way to a formula."""
    found, below = table.found, sorted(row for row in table.totals if row >= table.data.top)
    if not below:
        return rows
    labels = {folded(cell) for row in below for cell in found.grid.rows[row] if type(cell) is str and cell.strip()}
    numbers = [name for name, value in rows[-1].items() if type(value) in (int, float) and value]
    sums = {name: math.fsum(row[name] for row in rows[:-1] if type(row.get(name)) in (int, float)) for name in numbers}
    adds_up = bool(numbers) and all(math.isclose(rows[-1][name], sums[name], abs_tol=0.005) for name in numbers)
    starts = {label[:5] for label in labels}  # "Total March" may have become "Total April".
    texts = [folded(value) for value in rows[-1].values() if type(value) is str and value.strip()]
    if not (labels.intersection(texts) or (adds_up and len(rows) > 2 and all(text[:5] in starts for text in texts))):
        return rows
    if any(row in below for row, _ in sheet.formulas):
        return rows[:-1]
    table.data = table.data._replace(bottom=below[-1])
    table.end, table.totals = below[-1], table.totals - set(below)
    layout = replace(found.layout, body=sorted({*found.layout.body, *below}), totals=sorted(table.totals))
    table.found = replace(found, layout=layout)
    return rows


def _cannot_keep(sheet: Sheet, what: str, fix: str) -> DataError:
    return DataError(f"The sheet “{sheet.title}” has {what}, which these rows would destroy.", fix=fix)
