"""A workbook in memory: its sheets, and the promise that no formula keeps a value that is out of date."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from lxml import etree

from tipeline.actions._tabular.xlsx import formulas
from tipeline.actions._tabular.xlsx.dependents import Dependents
from tipeline.actions._tabular.xlsx.package import (
    CONTENT_TYPES,
    MAIN,
    RELATIONS,
    Element,
    Package,
    add_child,
    detach,
    sheet_named,
)
from tipeline.actions._tabular.xlsx.scanning import CLOCK, asks_for_calculation, has_value
from tipeline.actions._tabular.xlsx.sheet import Formula, Sheet
from tipeline.actions._tabular.xlsx.styles import Styles
from tipeline.actions._tabular.xlsx.titles import check_title, same_title
from tipeline.sdk import DataError

_CONTENT_TYPES = {
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml",
    ".xlsm": "application/vnd.ms-excel.sheet.macroEnabled.main+xml",
}
_FORMULA_TAGS = ("f", "formula", "formula1", "formula2", "definedName", "calculatedColumnFormula", "totalsRowFormula")
_PARTS_WITH_REFERENCES = re.compile(r"(workbook|sheets/[^/]+|charts/chart[^/]+|tables/[^/]+|Definition\d*)\.xml$")
_AFTER_CALCULATION_SETTINGS = (
    "oleSize customWorkbookViews pivotCaches smartTagPr smartTagTypes webPublishing fileRecoveryPr "
    "webPublishObjects extLst"
)


class Book:
    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self.package = Package(name, content)
        self._styles = Styles(self.package)
        worksheets = self.package.related(self.package.main, "worksheet")
        self.sheets = [
            Sheet(self.package, self._styles, title, part)
            for title, part in self.package.sheet_parts().items()
            if part in worksheets
        ]
        self._distrusted = asks_for_calculation(self.package)

    def titles(self) -> list[str]:
        return list(self.package.sheet_parts())

    def sheet(self, title: str = "") -> Sheet:
        """The first visible one, unless one is named."""
        sheets = {sheet.title: sheet for sheet in self.sheets}
        return sheets[sheet_named(title or next((t for t in self._visible() if t in sheets), ""), sheets, self.name)]

    def add_sheet(self, title: str) -> Sheet:
        check_title(title, self.titles())
        root = self.package.edit(self.package.main)
        if etree.QName(root).namespace != MAIN:
            raise DataError(f"{self.name} is in Strict Open XML.", fix="Save it as an ordinary Excel Workbook first.")
        tree = etree.fromstring(f'<worksheet xmlns="{MAIN}"><dimension ref="A1"/><sheetData/></worksheet>')
        part, link = self.package.add("worksheet", "xl/worksheets/sheet{}.xml", tree)
        number = max(int(entry.get("sheetId", 0)) for entry in self._entries()) + 1
        entry = add_child(next(root.iterfind("{*}sheets")), "sheet", name=title, sheetId=str(number))
        entry.set(f"{{{RELATIONS}}}id", link)
        self.sheets.append(Sheet(self.package, self._styles, title, part))
        return self.sheets[-1]

    def rename_sheet(self, title: str, new_title: str) -> None:
        """Formulas, names, charts, links and pivot tables follow."""
        sheet = self.sheet(title)
        check_title(new_title, [other for other in self.titles() if other != sheet.title])
        for part, element, attribute in list(self._references(sheet.title)):
            self.package.edit(part)
            if attribute is None:
                element.text = formulas.renamed(element.text or "", sheet.title, new_title)
            else:
                old = element.get(attribute, "")
                element.set(
                    attribute, new_title if attribute == "sheet" else formulas.renamed(old, sheet.title, new_title)
                )
        for _, formula in self.formulas():
            formula.text = formulas.renamed(formula.text, sheet.title, new_title)
        self.package.edit(self.package.main)
        self._entries()[self.titles().index(sheet.title)].set("name", new_title)
        sheet.title = new_title
        self.expire([found for found in self.formulas() if "INDIRECT(" in found[1].text.upper()])

    def delete_sheet(self, title: str) -> None:
        sheet = self.sheet(title)
        if self._visible() == [sheet.title]:
            raise DataError(f"“{sheet.title}” is the only visible sheet of {self.name}.", fix="Add another one first.")
        self.settle()
        index = self.titles().index(sheet.title)
        names = [
            name
            for name in self.package.tree(self.package.main).iter("{*}definedName")
            if name.get("localSheetId") == str(index) or formulas.mentions(name.text or "", sheet.title)
        ]
        self._check_unused(sheet, names)
        root = self.package.edit(self.package.main)
        for element in (*names, self._entries()[index]):
            detach(element)
        for holder in root.findall("{*}definedNames"):
            if not len(holder):
                detach(holder)
        for name in root.iterfind("{*}definedNames/{*}definedName[@localSheetId]"):
            place = int(name.get("localSheetId", 0))
            name.set("localSheetId", str(place - (place > index)))
        for view in root.iter("{*}workbookView"):
            active = int(view.get("activeTab", 0))
            shown = self.titles().index(self._visible()[0]) if active == index else active - (active > index)
            view.attrib.update({"activeTab": str(shown), "firstSheet": "0"})
        self.package.remove(sheet.part)
        self.sheets.remove(sheet)
        self._ask_excel_to_calculate()
        self.expire(self.dependents([]))  # Those that can reach any cell, such as a sum across sheets.

    def formulas(self) -> list[tuple[Sheet, Formula]]:
        return [(sheet, formula) for sheet in self.sheets for formula in sheet.formulas.values()]

    def uncalculated(self) -> list[tuple[Sheet, Formula]]:
        self.settle()
        return [(sheet, formula) for sheet, formula in self.formulas() if not has_value(formula.cell)]

    def on_the_clock(self) -> list[tuple[Sheet, Formula]]:
        return [(sheet, formula) for sheet, formula in self.formulas() if CLOCK.search(formula.text.encode())]

    def dependents(self, cells: Iterable[tuple[Sheet, int, int]]) -> list[tuple[Sheet, Formula]]:
        names: dict[str, list[str]] = {}
        for name in self.package.tree(self.package.main).iter("{*}definedName"):
            names.setdefault(name.get("name", "").casefold(), []).append(name.text or "")
        return Dependents(self.sheets, names).of(cells)

    def expire(self, stale: list[tuple[Sheet, Formula]]) -> None:
        """Take away the values of these formulas. Those that depend on them follow at the next `settle`."""
        for sheet, formula in stale:
            sheet.changed.update(formula.area.cells())
        self._blank(stale)

    def settle(self) -> None:
        """Take away every stored value that the changes so far have put in doubt."""
        changed = [sheet for sheet in self.sheets if sheet.changed]
        if self._distrusted:
            self._blank(self.formulas())
        elif changed:
            self._blank(self.dependents((sheet, *cell) for sheet in changed for cell in sheet.changed))
        if changed or self._distrusted:
            self._ask_excel_to_calculate()
        self._distrusted = False
        for sheet in changed:
            sheet.update_extent()
            sheet.changed.clear()

    def to_bytes(self) -> bytes:
        self.settle()
        return self.package.to_bytes()

    def prepare_for(self, path: PurePath) -> None:
        """Refuses a file that would lose something. Excel also rejects one whose content and extension disagree."""
        suffix = path.suffix.lower()
        if suffix not in _CONTENT_TYPES:
            raise DataError(
                f"A workbook cannot be saved as {path.name}.",
                fix="End the name with .xlsx or .xlsm. For CSV, use “Write a table”.",
            )
        if suffix == ".xlsx" and self.package.related(self.package.main, "vbaProject"):
            raise DataError(f"{self.name} has macros, which {path.name} cannot hold.", fix="End the name with .xlsm.")
        if self.package.related("", "origin"):
            raise DataError(
                f"{self.name} is digitally signed, and a change would break the signature.",
                fix="Work on a copy without the signature.",
            )
        for entry in self.package.tree(CONTENT_TYPES):
            declared = entry.get("ContentType", "")
            if declared.endswith(".main+xml") and declared != _CONTENT_TYPES[suffix]:
                self.package.edit(CONTENT_TYPES)
                entry.set("ContentType", _CONTENT_TYPES[suffix])

    def _blank(self, stale: list[tuple[Sheet, Formula]]) -> None:
        for sheet, formula in stale:
            for row, column in formula.area.cells():
                sheet.store(row, column, None, None)

    def _ask_excel_to_calculate(self) -> None:
        """Excel calculates a file afresh when an older version of it seems to have done so last."""
        for chain in self.package.related(self.package.main, "calcChain"):
            self.package.remove(chain)
        root = self.package.edit(self.package.main)
        settings = root.find("{*}calcPr")
        if settings is None:
            following = next(root.iterchildren(*(f"{{*}}{tag}" for tag in _AFTER_CALCULATION_SETTINGS.split())), None)
            settings = add_child(root, "calcPr")
            if following is not None:
                following.addprevious(settings)
        settings.set("calcId", "0")
        for warning in ("fullCalcOnLoad", "calcCompleted", "calcOnSave"):  # Every value that is left can be trusted.
            settings.attrib.pop(warning, None)

    def _check_unused(self, sheet: Sheet, names: list[Element]) -> None:
        own = self.package.reachable(sheet.part)
        users = [
            p
            for p, element, how in self._references(sheet.title)
            if p not in own and element not in names and how != "location"
        ]
        words = {n.get("name", "").casefold() for n in names if n.get("localSheetId") is None}
        words |= {table.name.casefold() for table in sheet.tables}
        users += [
            other.part
            for other, formula in (self.formulas() if words else ())
            if other is not sheet
            and any((t["name"] or t["table"] or "").casefold() in words for t in formulas.tokens(formula.text))
        ]
        if users:
            user = next((f"the sheet “{s.title}”" for s in self.sheets if s.part == users[0]), "a chart or pivot table")
            raise DataError(
                f"The sheet “{sheet.title}” cannot be deleted, because {user} uses its cells.",
                fix="Remove what refers to it first, or clear its cells instead.",
            )

    def _references(self, title: str) -> Iterator[tuple[str, Element, str | None]]:
        """Each place that names a sheet: its part, its element, and the attribute unless it is the text."""
        for part in filter(_PARTS_WITH_REFERENCES.search, self.package.parts()):
            tree = self.package.tree(part)
            for element in tree.iter(*(f"{{*}}{tag}" for tag in _FORMULA_TAGS)):
                if formulas.mentions(element.text or "", title):
                    yield part, element, None
            for element in tree.iter("{*}hyperlink", "{*}worksheetSource"):
                if formulas.mentions(element.get("location", ""), title):
                    yield part, element, "location"
                elif same_title(element.get("sheet", ""), title):
                    yield part, element, "sheet"

    def _entries(self) -> list[Element]:
        return self.package.tree(self.package.main).findall("{*}sheets/{*}sheet")

    def _visible(self) -> list[str]:
        return [entry.get("name", "") for entry in self._entries() if entry.get("state", "visible") == "visible"]
