"""Moves the rows that were added under a table to its top."""

import re
from collections.abc import Collection

from tipeline.sdk import DataError
from tipeline.tables.common.addresses import Area
from tipeline.tables.xlsx import formulas, notes
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.cell_formula import Formula
from tipeline.tables.xlsx.sheet import Sheet


def raise_rows(book: Book, sheet: Sheet, data: Area, count: int, balances: Collection[int]) -> None:
    """The last `count` rows of `data` go first. What uses the first of the `balances` goes on to use the first."""
    merged = (area for areas in sheet.merged.values() for area in areas if area.top < area.bottom)
    if area := next(filter(data.overlaps, (*merged, *(block.area for block in sheet.blocks))), None):
        raise DataError(
            f"The sheet “{sheet.title}” has its newest row first, but the cells {area} keep its rows from moving down.",
            fix="Insert the rows in Excel, or write them to a sheet of their own.",
        )
    old, new = data._replace(bottom=data.bottom - count), data._replace(top=data.bottom - count + 1)
    for home, formula in book.formulas():
        if (text := _lowered(home, formula, sheet, old, count, balances)) != formula.text:
            home.reword(formula, text)
    aside = sheet.rows.numbers[-1] + 1 - new.top
    parked = new._replace(top=new.top + aside, bottom=new.bottom + aside)
    sheet.move(new, aside)
    sheet.move(old, count)
    sheet.move(parked, data.top - parked.top)
    sheet.rows.drop(parked)
    notes.move(sheet, lambda row, column: row + count * old.holds(row, column))
    for column in range(data.left, data.right + 1):
        _fill_up(sheet, column, range(data.top, data.top + count))
    sheet.changed.update(sheet.rows.within(data))


def _lowered(home: Sheet, formula: Formula, sheet: Sheet, old: Area, count: int, balances: Collection[int]) -> str:
    """It follows the old rows down. A range over all rows has been made longer already."""
    is_old = home is sheet and old.holds(*formula.area[:2])
    used = old._replace(bottom=old.bottom + is_old)  # The oldest balance may build on the empty cell under it.

    def follow(token: re.Match[str]) -> str:
        areas = formulas.areas_on(token[0], sheet.title) if token["sheet"] or home is sheet else []
        written, is_single = token["area"], ":" not in token["area"]
        if not areas or not areas[0].overlaps(used):
            return written
        if not is_old and (not is_single or (areas[0].top == old.top and areas[0].left in balances)):
            return written
        if is_single:
            return formulas.with_rows(written, areas[0].top + count, areas[0].top + count)
        is_own = areas[0].bottom <= old.bottom or "$" in written.partition(":")[2][1:]
        return formulas.shifted(written, count, 0) if is_own else written

    return formulas.with_areas(formula.text, follow)


def _fill_up(sheet: Sheet, column: int, rows: range) -> None:
    """With the formula of the row under them, if it has one."""
    first, second = (sheet.formulas.get((rows.stop + step, column)) for step in (0, 1))
    for row in rows:
        if first and ((row, column) in sheet.formulas or not sheet.is_filled(row, column)):
            text = formulas.continued(second.text if second else "", first.text, row - rows.stop)
            sheet.write_formula(row, column, text, array=first.is_array, mark=first.cell.get("cm"))
