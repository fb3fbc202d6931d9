"""Gives a table on a sheet another length. What is under it moves, and all that refers to either follows."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from lxml import etree

from tipeline.sdk import DataError
from tipeline.tables.common.addresses import MAX_SHEET_ROWS, Area, address, find_area
from tipeline.tables.common.questions import Asker
from tipeline.tables.xlsx import formulas, sheet_objects
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.cell_formula import Formula
from tipeline.tables.xlsx.last_row import LastRow
from tipeline.tables.xlsx.paired_ranges import equally_long
from tipeline.tables.xlsx.references import Reference, references
from tipeline.tables.xlsx.row_change import RowChange
from tipeline.tables.xlsx.sheet import Sheet

_RUNNING = re.compile(r"\$\d+:\$?[A-Z]+\d+$")
"""B$2:B9, whose end goes along as it is copied down."""
_RULES = ("conditionalFormatting", "dataValidation")


def resize(
    book: Book,
    sheet: Sheet,
    change: RowChange,
    totals: set[int],
    ask: Asker | None,
    *,
    any_range: bool = False,
    running: Collection[int] = (),
    closed: Collection[Formula] = (),
) -> None:
    """`any_range` extends every range of a total that ends on the last row, wherever it begins.

    `running` are the columns with a running balance. The `closed` formulas take in no new rows.
    Without `ask`, all that was on the sheet is given up.
    """
    follower = _Follower(
        book, sheet, change, totals, any_range, LastRow(book, sheet, change, running, ask), ask, closed
    )
    others = [(each, follower.reference(each)) for each in references(book.package)]
    cells = [
        (home, formula, follower.formula(home, formula))
        for home in book.sheets
        for formula in home.formulas.values()
        if formula.lowest_row >= change.highest_row
    ]
    sheet_objects.check(sheet, change)
    for reference, text in others:
        if text != reference.text:
            reference.change(text)
            reference.forget_values()
    reworded = [(home, formula, text) for home, formula, text in cells if text != formula.text]
    for home, formula, text in reworded:
        home.reword(formula, text)
    book.expire([(home, formula) for home, formula, _ in reworded])
    sheet_objects.follow(book, sheet, change)


def begins_with_rows(sheet: Sheet, area: Area, first: int) -> bool:
    """A range that begins further down, such as the last quarter's, only happens to end on the last row."""
    if area.top == first + 1 and area.top < area.bottom:  # Such as the changes from the row before.
        return not any(sheet.filled(Area(first, area.left, first, area.right)))
    return area.top <= first


@dataclass
class _Follower:
    book: Book
    sheet: Sheet
    change: RowChange
    totals: set[int]
    any_range: bool
    last_row: LastRow
    ask: Asker | None
    closed: Collection[Formula]

    def formula(self, home: Sheet, formula: Formula) -> str:
        row, column = formula.area[:2]
        is_here = home is self.sheet and self.change.table.left <= column <= self.change.table.right
        if is_here and self.change.loses(row):
            return formula.text
        where = f"the formula in {home.title}!{address(row, column)}"
        self._check_quoted(formula.text, home.title, where)

        def follow(token: re.Match[str]) -> str:
            area = self._area(token, home.title, where)
            if area is None:
                return token["area"]
            if formula in self.closed:
                return self._followed(token["area"], area, where, grows=False)
            is_total = is_here and row in self.totals and row > self.change.table.bottom
            if is_total:
                grows = self._in_total(token, area, formula)
            elif ":" not in token["area"]:
                grows = False
            elif is_here and self.change.table.top <= row <= self.change.end:
                grows = self._in_row(token, area, formula)
            else:
                grows = self._covers_rows(area) and not self._is_one_of_a_series(token, home, formula)
            is_in_rows = is_here and self.change.table.top <= row <= self.change.end
            is_single = not (
                grows or is_in_rows or ":" in token["area"] or self._is_one_of_a_series(token, home, formula)
            )
            if (is_total and not grows and self._is_last_balance(area, formula)) or (
                is_single and self.last_row.is_meant(area, where, asks=not is_total)
            ):
                return formulas.with_rows(token["area"], self.change.new_last, self.change.new_last)
            return self._followed(token["area"], area, where, grows=grows)

        text = formulas.with_areas(formula.text, follow)
        return text if text == formula.text else equally_long(self.book, home, formula.text, text, where, self.ask)

    def reference(self, reference: Reference) -> str:
        def follow(token: re.Match[str]) -> str:
            area = self._area(token, reference.home, reference.described())
            if area is None:
                return token["area"]
            is_range, name = ":" in token["area"], reference.element.get("name", "")
            if name in ("_xlnm._FilterDatabase", "_xlnm.Print_Area"):
                moved = self.change.follow(area, grows=area.top <= self.change.table.top, from_heading=True) or area
                return formulas.with_rows(token["area"], moved.top, moved.bottom)
            if reference.kind == "chartSpace" and not is_range:  # A series of one point, but not a title.
                holders = reference.element.iterancestors("{*}val", "{*}cat", "{*}xVal", "{*}yVal")
                is_range = next(holders, None) is not None
            if (
                etree.QName(reference.element).localname == "definedName"
                and not is_range
                and self.last_row.is_meant(area, reference.described())
            ):
                return formulas.with_rows(token["area"], self.change.new_last, self.change.new_last)
            is_running = _RUNNING.search(token["area"]) and reference.kind in (*_RULES, "table")
            grows = is_range and self._covers_rows(area) and not is_running
            if self.change.follow(area, grows=grows) is None and reference.kind in (*_RULES, "hyperlink", "table"):
                return token["area"]  # It goes with its own cell, or merely leads to another row.
            return self._followed(token["area"], area, reference.described(), grows=grows)

        return formulas.with_areas(reference.text, follow)

    def _area(self, token: re.Match[str], home: str, where: str) -> Area | None:
        """Of a reference to this sheet that has rows."""
        area = find_area(token["area"])
        if area is None or area.bottom < self.change.highest_row or not re.search(r"\d", token["area"]):
            return None
        names, title = [name.casefold() for name in formulas.sheets_in(token) or [home]], self.sheet.title.casefold()
        if len(names) == 1:
            return area if names == [title] else None
        order = [each.casefold() for each in self.book.titles()]
        ends = sorted(order.index(name) for name in names if name in order)
        is_among = len(ends) == 2 and ends[0] <= order.index(title) <= ends[1]
        if is_among and self.change.follow(area, grows=self._covers_rows(area) and area.top < area.bottom) != area:
            raise self._refusal(f"{where} takes the same cells from several sheets")
        return None

    def _followed(self, written: str, area: Area, where: str, *, grows: bool) -> str:
        if self.change.tears(area):
            raise self._refusal(f"{where} uses {area}, of which only a part would move")
        moved = self.change.follow(area, grows=grows and re.search("[A-Za-z]", written) is not None)
        if moved is None:
            raise self._refusal(f"{where} uses {area.short()}, which would be gone")
        return formulas.with_rows(written, moved.top, moved.bottom)

    def _covers_rows(self, area: Area) -> bool:
        return begins_with_rows(self.sheet, area, self.change.table.top)

    def _in_total(self, token: re.Match[str], area: Area, formula: Formula) -> bool:
        if ":" in token["area"]:
            return self._covers_rows(area) or self.any_range
        is_summed = re.search(r"(?i)(SUM\(|SUBTOTAL\(\d+,)$", formula.text[: token.start()]) is not None
        return is_summed and area.top == self.change.table.top == self.change.table.bottom

    def _is_last_balance(self, area: Area, formula: Formula) -> bool:
        """Such as =D9 under a running balance. The formulas of spare rows carry it on to the last of those."""
        table = self.change.table._replace(bottom=self.change.end)
        used = [each for each in formulas.areas_on(formula.text, self.sheet.title) if each.overlaps(table)]
        last = table.bottom if self.change.down and area.top == table.bottom else self.change.table.bottom
        return used == [area] and table.top < last == area.top == area.bottom

    def _in_row(self, token: re.Match[str], area: Area, formula: Formula) -> bool:
        """A row's share of SUM(B$2:B$9) takes in the new rows. Its running total, SUM(B$2:B9), does not."""
        if re.search(r"\$\d+$", token["area"]):
            return self._covers_rows(area) or area.top >= formula.area.top
        row, column = formula.area[:2]
        neighbours = [other for step in (-1, 1) if (other := self.sheet.formulas.get((row + step, column)))]
        is_repeated = any(token[0] in [each[0] for each in formulas.tokens(other.text)] for other in neighbours)
        is_alone = row < area.bottom and all(
            formulas.pattern(n.text) != formulas.pattern(formula.text) for n in neighbours
        )
        return self._covers_rows(area) and area.top < area.bottom and (is_repeated or is_alone)

    def _is_one_of_a_series(self, token: re.Match[str], home: Sheet, formula: Formula) -> bool:
        """Such as a running total on another sheet, which has reached the last row."""
        above = home.formulas.get((formula.area.top - 1, formula.area.left))
        is_copy = above is not None and formulas.shifted(above.text, 1, 0) == formula.text
        return is_copy and not re.search(r"\$\d+$", token["area"])

    def _check_quoted(self, text: str, home: str, where: str) -> None:
        for quoted in formulas.quoted_references(text) if self.change.down and "INDIRECT" in text.upper() else ():
            sheet, mark, cells = quoted.rpartition("!")
            area = find_area(cells) if re.search(r"[A-Z]\$?\d", cells) else None
            is_here = (sheet.strip("'") if mark else home).casefold() in ("", self.sheet.title.casefold())
            if area and is_here and area.bottom < MAX_SHEET_ROWS - 1 and self.change.follow(area, grows=False) != area:
                raise self._refusal(f"{where} names {cells} in a text, which cannot follow")

    def _refusal(self, cause: str) -> DataError:
        return DataError(
            f"The number of rows on the sheet “{self.sheet.title}” cannot be changed, because {cause}.",
            fix="Change that in Excel, or write the rows to a sheet of their own.",
        )
