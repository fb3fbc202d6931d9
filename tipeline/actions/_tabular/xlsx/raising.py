"""Moves the rows that were added under a table to its top."""

import re
from collections.abc import Collection

from tipeline.actions._tabular.addresses import Area
from tipeline.actions._tabular.xlsx import formulas, notes
from tipeline.actions._tabular.xlsx.book import Book
from tipeline.actions._tabular.xlsx.sheet import Sheet

_ROW = re.compile(r"(\$?)(\d+)")


def raise_rows(book: Book, sheet: Sheet, data: Area, count: int, balances: Collection[int]) -> None:
    """The last `count` rows of `data` go first. What uses the first of the `balances` goes on to use the first."""
    old, new = data._replace(bottom=data.bottom - count), data._replace(top=data.bottom - count + 1)
    aside = sheet.rows.numbers[-1] + 1 - new.top
    parked = new._replace(top=new.top + aside, bottom=new.bottom + aside)
    for home, formula in book.formulas():
        is_old = home is sheet and old.holds(*formula.area[:2])

        def lowered(token: re.Match[str], home: Sheet = home, is_old: bool = is_old) -> str:
            areas = formulas.areas_on(token[0], sheet.title) if token["sheet"] or home is sheet else []
            if not areas or not areas[0].overlaps(data):
                return token["area"]
            cell, is_single = areas[0], ":" not in token["area"]
            if not is_old and (not is_single or (cell.top == old.top and cell.left in balances)):
                return token["area"]
            # The oldest balance builds on the empty cell under it.
            rows = range(old.top + 1, old.bottom + 2 + is_old)
            return _ROW.sub(
                lambda row: f"{row[1]}{int(row[2]) + count * (int(row[2]) in rows and (is_single or not row[1]))}",
                token["area"],
            )

        if (text := formulas.with_areas(formula.text, lowered)) != formula.text:
            home.reword(formula, text)
    sheet.move(new, aside)
    sheet.move(old, count)
    sheet.move(parked, data.top - parked.top)
    sheet.rows.drop(parked)
    notes.move(sheet, lambda row, column: row + count * old.holds(row, column))
    sheet.changed.update(sheet.rows.within(data))
