"""Makes room on a sheet for a table's new rows and columns, or gives it back."""

import re
from collections.abc import Collection

from tipeline.tables.common.addresses import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS, Area, address, find_area
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import label_of
from tipeline.tables.editing.total_rows import says_total
from tipeline.tables.writing.sheet_table import SheetTable
from tipeline.tables.xlsx import formulas, sheet_objects
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.cell_formula import Formula
from tipeline.tables.xlsx.references import references
from tipeline.tables.xlsx.row_change import RowChange
from tipeline.tables.xlsx.sheet import Sheet
from tipeline.tables.xlsx.table_length import begins_with_rows, resize

_DIVISOR = re.compile(r"/\s*(\d+)(?=\s*(?:[,)]|$))")
_ADDITION = re.compile(r"\+?\$?[A-Z]+\$?\d+(\s*\+\s*\$?[A-Z]+\$?\d+)*")


def set_length(
    book: Book,
    sheet: Sheet,
    table: SheetTable,
    new_last: int,
    ask: Asker,
    running: Collection[int],
    closed: Collection[Formula],
) -> int:
    """Has the data end on this row. Returns how far that moved what is under it.

    What uses the last cell of a `running` balance goes on to use the new last one. The `closed` totals stay.
    """
    data, end = table.data, table.end
    address(new_last, 0)  # Refuses a table that is longer than a sheet.
    if new_last == data.bottom:
        return 0
    group = max((row + 1 for row in table.totals if data.top < row < data.bottom), default=data.top)
    under = Area(end + 1, data.left, MAX_SHEET_ROWS - 1, data.right)
    is_open = not any(sheet.filled(under)) and not any(other.area.overlaps(under) for other in sheet.tables)
    down = 0 if is_open or (end > data.bottom and new_last <= end) else new_last - end
    if down:
        under = _with_surroundings(sheet, data, under, min(new_last, end))
    _settle_divisors(book, sheet, table, ask)
    any_range = _settle_totals(book, sheet, table, data._replace(top=group), ask, running, closed)
    change = RowChange(data._replace(top=group), end, new_last, under, down)
    resize(book, sheet, change, table.totals, ask, any_range=any_range, running=running, closed=closed)
    table.data = data._replace(bottom=new_last)
    table.end = new_last if down or end == data.bottom else max(end, new_last)
    table.totals = {row + down * (row > end) for row in table.totals}
    return down


def add_heading(sheet: Sheet, table: SheetTable, name: str) -> int:
    """In the first column to the right that is empty beside the table. Returns that column."""
    data, header = table.data, table.found.layout.header or 0
    column = data.right + 1
    while any(sheet.filled(Area(header, column, max(table.end, header), column))):
        column += 1
    sheet.write(header, column, name, sheet.style(header, data.right))
    if column == data.right + 1:
        table.data = data._replace(right=column)
        if table.excel and table.excel.area.right == data.right:
            table.excel.add_column(name)
        _widen_filter(sheet, header, column)
    return column


def forget_old_rows(sheet: Sheet, table: SheetTable, given: set[int]) -> None:
    """New rows do not get the old ones' merges down a column, or what a filter made of them."""
    data, root = table.data, sheet.package.edit(sheet.part)
    for merge in root.findall("{*}mergeCells/{*}mergeCell"):
        area = find_area(merge.get("ref", ""))
        if (
            area
            and data.holds(*area[:2])
            and (area.top < area.bottom or any(area.left < at <= area.right for at in given))
        ):
            sheet_objects.remove(merge)
    sheet.forget_merged()
    for row in sheet.rows.between(data.top, data.bottom):
        sheet.rows.elements[row].attrib.pop("hidden", None)
    filters = root if table.excel is None else sheet.package.tree(table.excel.part)
    for condition in filters.findall("{*}autoFilter/{*}filterColumn"):
        sheet.package.edit(table.excel.part if table.excel else sheet.part)
        sheet_objects.remove(condition)


def _with_surroundings(sheet: Sheet, data: Area, under: Area, cut: int) -> Area:
    """Whole rows move, unless that would tear something that stands beside the table."""
    beside = {
        (row, column)
        for row, column in sheet.filled(Area(max(data.top - 1, cut - 50), 0, under.top + 50, MAX_SHEET_COLUMNS - 1))
        if not data.left <= column <= data.right
    }
    above = {column for row, column in beside if row < under.top}
    if not any(row > cut and column in above for row, column in beside):
        return under._replace(left=0, right=MAX_SHEET_COLUMNS - 1)
    left = max((column + 1 for column in above if column < data.left), default=0)
    return under._replace(
        left=left, right=min((at - 1 for at in above if at > data.right), default=MAX_SHEET_COLUMNS - 1)
    )


def _settle_divisors(book: Book, sheet: Sheet, table: SheetTable, ask: Asker) -> None:
    """An average such as =B5/3 has the number of rows typed into it. From now on it counts them."""
    data, grid = table.data, table.whole
    count = data.bottom - data.top + 1
    for (row, column), formula in list(sheet.formulas.items()) if count > 1 else ():
        found = None if data.holds(row, column) else _DIVISOR.search(formula.text)
        if not found or int(found[1]) != count:
            continue
        used = formulas.areas_on(formula.text[: found.start()], sheet.title)
        sums = [
            a
            for a in used
            if data.left <= a.left <= data.right and (a.top in table.totals or (a.overlaps(data) and a.top < a.bottom))
        ]
        if not sums:
            continue
        shown = [row] if row < len(grid.rows) else []
        labels = (label_of(cell) for at in shown for cell in grid.rows[at] if type(cell) is str)
        message = (
            f"{address(row, column)} of {grid.name}, ={formula.text}, divides by {count}. Is that the number of rows?"
        )
        choices = {"rows": "Yes: have it count the rows", "keep": f"No: leave it at {count}"}
        is_average = any(label and label.meaning == "statistic" for label in labels)
        if is_average or ask("divisor", message, choices, [at for at in shown if at < len(ask.grid.rows)]) == "rows":
            rows = data._replace(left=sums[0].left, right=sums[0].left)
            sheet.reword(formula, f"{formula.text[: found.start()]}/ROWS({rows}){formula.text[found.end() :]}")
            book.expire([(sheet, formula)])


def _settle_totals(
    book: Book,
    sheet: Sheet,
    table: SheetTable,
    data: Area,
    ask: Asker,
    running: Collection[int],
    closed: Collection[Formula],
) -> bool:
    """Asks about totals that take in only some rows. Returns whether those take in the new rows too."""
    extended = False
    for row in sorted(row for row in table.totals if row > data.bottom):
        for cell in list(sheet.rows.within(data._replace(top=row, bottom=row))):
            formula = sheet.formulas.get(cell)
            used = [a for a in formulas.areas_on(formula.text, sheet.title) if a.overlaps(data)] if formula else []
            is_balance = len(used) == 1 and used[0].top == data.bottom and used[0].left in running
            if formula is None or formula in closed or is_balance or _is_clear(sheet, formula, used, data):
                continue
            column = data._replace(left=used[0].left, right=used[0].left)
            is_sum = "+" in formula.text[1:] or any(map(says_total, table.found.grid.rows[row : row + 1]))
            if (
                is_sum
                and _ADDITION.fullmatch(formula.text)
                and sorted(area[:2] for area in used) == list(column.cells())
            ):
                others = [a.short() for a in formulas.areas_on(formula.text, sheet.title) if a not in used]
                sheet.reword(formula, "+".join([*others, f"SUM({column})"]))
                book.expire([(sheet, formula)])
                continue
            choices = {"keep": "Leave it as it is"}
            if all(area.top < area.bottom == data.bottom for area in used):
                choices = {"add": "Have it take in the new rows", **choices}
            grid = table.found.grid
            message = f"The total in {address(*cell)} of {grid.name}, ={formula.text}, takes in only some of the rows."
            extended |= ask("partial total", message, choices, [at for at in (row,) if at < len(grid.rows)]) == "add"
    return extended


def _is_clear(sheet: Sheet, formula: Formula, used: list[Area], data: Area) -> bool:
    """Whether it takes in all rows, perhaps with a starting value in the first, or repeats the last one's balance."""
    if data.top == data.bottom:
        return not used or "(" in formula.text or used[0].left != formula.area.left
    is_whole = [begins_with_rows(sheet, area, data.top) and area.bottom >= data.bottom for area in used]
    if len(used) == 1 and used[0].top == data.bottom == used[0].bottom:
        return True
    rest = [area for area, whole in zip(used, is_whole, strict=True) if not whole]
    return not rest or (any(is_whole) and all(area.bottom == data.top for area in rest))


def _widen_filter(sheet: Sheet, header: int, column: int) -> None:
    """Sorting by a filter that left the column out would part it from its rows."""
    for element in sheet.package.tree(sheet.part).iterfind("{*}autoFilter"):
        area = find_area(element.get("ref", ""))
        if area and (area.top, area.right) == (header, column - 1):
            wider = area._replace(right=column)
            element.set("ref", str(wider))
            for name in references(sheet.package):
                if name.element.get("name") == "_xlnm._FilterDatabase" and formulas.mentions(name.text, sheet.title):
                    name.change(name.text.rpartition("!")[0] + "!" + re.sub(r"[A-Z]+|\d+", r"$\g<0>", str(wider)))
