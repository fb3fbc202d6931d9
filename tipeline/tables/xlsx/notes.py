"""The links and notes on a sheet's cells."""

import re
from collections.abc import Callable, Iterator

from tipeline.tables.common.addresses import Area, parse_area
from tipeline.tables.xlsx import sheet_objects
from tipeline.tables.xlsx.package import Element, detach
from tipeline.tables.xlsx.sheet import Sheet


def cells_of(sheet: Sheet) -> set[tuple[int, int]]:
    return {area[:2] for _, _, area in _attached(sheet)}


def move(sheet: Sheet, new_row: Callable[[int, int], int | None]) -> None:
    """Each goes to the row that is given for its cell, or with None away."""
    package = sheet.package
    for part, element, area in list(_attached(sheet)):
        if (row := new_row(*area[:2])) != area.top:
            package.edit(part)
            if row is None:
                sheet_objects.remove(element)
            else:
                element.set("ref", area._replace(top=row, bottom=row).short())
    for part in package.related(sheet.part, "vmlDrawing"):
        for box in list(package.tree(part).iter("{*}ClientData")):
            place, anchor = box.find("{*}Row"), box.find("{*}Anchor")
            if (
                place is None
                or (row := new_row(old := int(place.text or 0), int(box.findtext("{*}Column", "0")))) == old
            ):
                continue
            package.edit(part)
            if row is None:
                detach(next(box.iterancestors()))
                continue
            place.text = str(row)
            if anchor is not None:  # Its corners are listed as column, offset, row, offset.
                corners = enumerate(map(int, re.findall(r"\d+", anchor.text or "")))
                anchor.text = ", ".join(str(max(n + (row - old) * (at % 4 == 2), 0)) for at, n in corners)


def _attached(sheet: Sheet) -> Iterator[tuple[str, Element, Area]]:
    package = sheet.package
    found = [(sheet.part, link) for link in package.tree(sheet.part).iterfind("{*}hyperlinks/{*}hyperlink")]
    for part in (*package.related(sheet.part, "comments"), *package.related(sheet.part, "threadedComment")):
        found += [(part, note) for note in package.tree(part).iter("{*}comment", "{*}threadedComment")]
    return ((part, element, parse_area(element.get("ref", ""))) for part, element in found)
