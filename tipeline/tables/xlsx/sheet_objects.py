"""What has a place on a sheet (cells, merges, rules, filters, tables, notes, charts) follows a change of its rows."""

import re
from collections.abc import Iterator

from lxml import etree

from tipeline.sdk import DataError
from tipeline.tables.common.addresses import Area, find_area, parse_area
from tipeline.tables.xlsx import formulas
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.package import Element, add_child, detach
from tipeline.tables.xlsx.row_change import RowChange
from tipeline.tables.xlsx.rows import is_full_width
from tipeline.tables.xlsx.sheet import Sheet

_GO_ON_TO_NEW_ROWS = ("conditionalFormatting", "dataValidation", "ignoredError", "protectedRange")
_FILTERS = ("autoFilter", "sortState", "sortCondition")
_NEVER_EMPTY = {
    "mergeCells", "hyperlinks", "dataValidations", "conditionalFormattings", "ignoredErrors", "protectedRanges",
    "sparklines", "sparklineGroup", "sparklineGroups", "ext", "extLst",
}  # fmt: skip
_NOTES = ("comments", "threadedComment")


def check(sheet: Sheet, change: RowChange) -> None:
    """Refuses to cut through what can only move as a whole."""
    if not change.down:
        return
    merged = {area for areas in sheet.merged.values() for area in areas}
    pivots = [parse_area(place.get("ref", "")) for _, place in _pivot_places(sheet)]
    tables = [table.area for table in sheet.tables if not table.area.overlaps(_with_heading(change))]
    blocks = [block.area for block in sheet.blocks if not _is_column(block.area, change)]
    for what, areas in (("merged cells", merged), ("table", tables + pivots), ("array formula", blocks)):
        for area in areas:
            moved = change.follow(area, grows=False)
            is_cut = moved is not None and moved.bottom - moved.top != area.bottom - area.top
            if change.tears(area) or (is_cut and what != "merged cells"):
                raise DataError(
                    f"The rows on the sheet “{sheet.title}” cannot move without cutting through the {what} in {area}.",
                    fix="Move that away from the table in Excel, or write the rows to a sheet of their own.",
                )


def follow(book: Book, sheet: Sheet, change: RowChange) -> None:
    _cells(book, sheet, change)
    for element, attribute in list(_ranged(sheet)):
        _ranges(element, attribute, change)
    _copy_merges(sheet, change)
    for table in sheet.tables:
        if table.area.overlaps(_with_heading(change)):
            is_full = table.area.bottom - table.has_totals <= change.table.bottom
            bottom = change.new_last if is_full else max(change.new_last, table.area.bottom - table.has_totals)
            table.cover(table.area._replace(bottom=bottom + table.has_totals))
        else:
            table.cover(change.follow(table.area, grows=False) or table.area)
    if change.down:
        _pivots_and_notes(sheet, change)
        _drawings(sheet, change)


def remove(element: Element) -> None:
    """With the lists that would be left empty, which Excel does not accept."""
    parent = element.getparent()
    detach(element)
    if parent is not None and etree.QName(parent).localname in _NEVER_EMPTY:
        if parent.get("count"):
            parent.set("count", str(len(parent)))
        if not len(parent) or etree.QName(element).localname == "sparklines":
            remove(parent)


def _with_heading(change: RowChange) -> Area:
    return change.table._replace(top=change.table.top - 1)


def _is_column(block: Area, change: RowChange) -> bool:
    """Whether an array formula gives a value for each row of the table."""
    return (block.top, block.bottom) == (change.table.top, change.table.bottom) and block.overlaps(change.table)


def _cells(book: Book, sheet: Sheet, change: RowChange) -> None:
    columns = [block for block in sheet.blocks if _is_column(block.area, change)]
    book.expire([(sheet, block) for block in columns])
    for block in columns:
        sheet.refit(block, block.area._replace(bottom=block.area.top))
    lost = change.table._replace(top=change.new_last + 1)
    if lost.top <= lost.bottom and (change.down or change.end == lost.bottom):
        lost = lost._replace(left=change.under.left, right=change.under.right) if change.down else lost
        sheet.clear(lost)
        sheet.rows.drop(lost)
    if change.down:
        counting = [sheet.formulas[cell] for cell in sheet.rows.within(change.under) if cell in sheet.formulas]
        book.expire([(sheet, formula) for formula in counting if "ROW(" in formula.text.upper()])
        sheet.move(change.under, change.down)
    for block in columns:
        if not block.is_dynamic:
            sheet.refit(block, block.area._replace(bottom=change.new_last))


def _ranged(sheet: Sheet) -> Iterator[tuple[Element, str | None]]:
    for top in sheet.package.edit(sheet.part).iterchildren("{*}*"):
        if etree.QName(top).localname not in ("sheetData", "dimension", "sheetViews", "dataConsolidate"):
            for element in top.iter("{*}*"):
                if etree.QName(element).localname == "sqref":
                    yield element, None
                yield from ((element, attribute) for attribute in ("ref", "sqref") if element.get(attribute))


def _ranges(element: Element, attribute: str | None, change: RowChange) -> None:
    owner = element if attribute else next(element.iterancestors())
    tag, kept = etree.QName(owner).localname, []
    for written in ((element.get(attribute) if attribute else element.text) or "").split():
        area = find_area(written)
        if area is None:
            kept.append(written)
            continue
        grows = tag in _GO_ON_TO_NEW_ROWS or (tag in _FILTERS and area.top <= change.table.top)
        if moved := change.follow(area, grows=grows, from_heading=tag == "autoFilter"):
            kept.append(formulas.with_rows(written, moved.top, moved.bottom))
    if not kept:
        remove(owner)
    elif attribute:
        element.set(attribute, " ".join(kept))
    else:
        element.text = " ".join(kept)


def _copy_merges(sheet: Sheet, change: RowChange) -> None:
    """New rows are merged across columns as the last one is."""
    sheet.forget_merged()
    model, holder = change.end, sheet.package.edit(sheet.part).find("{*}mergeCells")
    if holder is None or model < change.table.top:
        return
    for area in sheet.merged.get(model, ()):
        if area.top == area.bottom and change.table.left <= area.left <= change.table.right:
            for row in range(model + 1, change.new_last + 1):
                if not any(area._replace(top=row, bottom=row).overlaps(other) for other in sheet.merged.get(row, ())):
                    add_child(holder, "mergeCell", ref=str(area._replace(top=row, bottom=row)))
    holder.set("count", str(len(holder)))
    sheet.forget_merged()


def _pivot_places(sheet: Sheet) -> list[tuple[str, Element]]:
    parts = sheet.package.related(sheet.part, "pivotTable")
    return [(part, place) for part in parts for place in sheet.package.tree(part).iterfind("{*}location")]


def _pivots_and_notes(sheet: Sheet, change: RowChange) -> None:
    package = sheet.package
    parts = [part for kind in _NOTES for part in package.related(sheet.part, kind)]
    notes = [(part, note) for part in parts for note in package.tree(part).iter("{*}comment", "{*}threadedComment")]
    for part, element in (*_pivot_places(sheet), *notes):
        area = parse_area(element.get("ref", ""))
        if (moved := change.follow(area, grows=False)) != area:
            package.edit(part)
            if moved is None:
                detach(element)
            else:
                element.set("ref", moved.short())


def _drawings(sheet: Sheet, change: RowChange) -> None:
    package, under = sheet.package, change.under
    for part in (sheet.part, *package.related(sheet.part, "drawing")):
        for top in package.tree(part).iterchildren("{*}*"):
            for start in top.iter("{*}from") if etree.QName(top).localname != "sheetData" else ():
                if under.holds(int(start.findtext("{*}row", "0")), int(start.findtext("{*}col", "0"))):
                    package.edit(part)
                    for row in (
                        row for corner in (start, *start.itersiblings("{*}to")) for row in corner.iter("{*}row")
                    ):
                        row.text = str(int(row.text or 0) + change.down)
    for part in package.related(sheet.part, "vmlDrawing"):
        for shape in list(package.tree(part).iter("{*}ClientData")):
            _old_drawing(sheet, part, shape, change)
    for page_break in package.tree(sheet.part).iterfind("{*}rowBreaks/{*}brk") if is_full_width(under) else ():
        if int(page_break.get("id", 0)) > change.end:
            page_break.set("id", str(int(page_break.get("id", 0)) + change.down))


def _old_drawing(sheet: Sheet, part: str, shape: Element, change: RowChange) -> None:
    """The box of a note, or a button. Its corners are listed as column, offset, row, offset."""
    anchor, row = shape.find("{*}Anchor"), shape.find("{*}Row")
    corners = [int(number) for number in re.findall(r"\d+", shape.findtext("{*}Anchor", ""))]
    if row is None and len(corners) < 8:
        return
    cell = (corners[2], corners[0]) if row is None else (int(row.text or 0), int(shape.findtext("{*}Column", "0")))
    if change.under.holds(*cell):
        sheet.package.edit(part)
        if anchor is not None:
            anchor.text = ", ".join(str(max(n + change.down * (at % 4 == 2), 0)) for at, n in enumerate(corners))
        if row is not None:
            row.text = str(cell[0] + change.down)
    elif row is not None and change.follow(Area(*cell, *cell), grows=False) is None:
        sheet.package.edit(part)
        detach(next(shape.iterancestors()))
