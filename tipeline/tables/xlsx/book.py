"""A workbook in memory: its sheets, and the promise that no formula keeps a value that is out of date."""

from collections.abc import Iterable
from pathlib import PurePath

from lxml import etree

from tipeline.sdk import DataError
from tipeline.tables.common.addresses import address
from tipeline.tables.xlsx import formulas
from tipeline.tables.xlsx.cached_values import CLOCK, asks_for_calculation, has_value
from tipeline.tables.xlsx.cell_formula import Formula
from tipeline.tables.xlsx.dependents import Dependents
from tipeline.tables.xlsx.package import (
    CONTENT_TYPES,
    MAIN,
    RELATIONS,
    Element,
    XlsxPackage,
    add_child,
    add_in_order,
    detach,
    sheet_named,
)
from tipeline.tables.xlsx.references import references
from tipeline.tables.xlsx.sheet import Sheet
from tipeline.tables.xlsx.styles import Styles
from tipeline.tables.xlsx.titles import check_title
from tipeline.tables.xlsx.usage import have_pivots_refreshed, names_of, user_of

_CONTENT_TYPES = {
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml",
    ".xlsm": "application/vnd.ms-excel.sheet.macroEnabled.main+xml",
}
_FROM_CALCULATION_SETTINGS = (
    "calcPr oleSize customWorkbookViews pivotCaches smartTagPr smartTagTypes webPublishing fileRecoveryPr "
    "webPublishObjects extLst"
)


class Book:
    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self.package = XlsxPackage(name, content)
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

    def opens_on(self, sheet: Sheet) -> bool:
        view = self.package.tree(self.package.main).find("{*}bookViews/{*}workbookView")
        return self.titles().index(sheet.title) == (0 if view is None else int(view.get("activeTab", 0)))

    def has_macros(self) -> bool:
        return bool(self.package.related(self.package.main, "vbaProject"))

    def sheet(self, title: str = "") -> Sheet:
        """The first visible one, unless one is named."""
        sheets = {sheet.title: sheet for sheet in self.sheets}
        return sheets[sheet_named(title or next((t for t in self.visible() if t in sheets), ""), sheets, self.name)]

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
        for reference in list(references(self.package)):
            if formulas.mentions(reference.text, sheet.title):
                reference.change(formulas.renamed(reference.text, sheet.title, new_title))
        for other, formula in self.formulas():
            if formulas.mentions(formula.text, sheet.title):
                other.reword(formula, formulas.renamed(formula.text, sheet.title, new_title))
        self.package.edit(self.package.main)
        self._entries()[self.titles().index(sheet.title)].set("name", new_title)
        sheet.title = new_title
        self.expire([(s, f) for s, f in self.formulas() if "INDIRECT(" in f.text.upper() or "CELL(" in f.text.upper()])

    def delete_sheet(self, title: str) -> None:
        sheet = self.sheet(title)
        if self.visible() == [sheet.title]:
            raise DataError(f"“{sheet.title}” is the only visible sheet of {self.name}.", fix="Add another one first.")
        self.settle()
        index = self.titles().index(sheet.title)
        names = names_of(sheet)
        if user := user_of(sheet, self.sheets):
            raise DataError(
                f"The sheet “{sheet.title}” cannot be deleted, because {user} uses its cells.",
                fix="Remove what refers to it first, or clear its cells instead.",
            )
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
            shown = self.titles().index(self.visible()[0]) if active == index else active - (active > index)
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
        return Dependents(self.sheets, self.defined_names()).of(cells)

    def defined_names(self) -> dict[str, list[str]]:
        """What each name, in small letters, stands for. Sheets may each have their own meaning for it."""
        names: dict[str, list[str]] = {}
        for name in self.package.tree(self.package.main).iter("{*}definedName"):
            names.setdefault(name.get("name", "").casefold(), []).append(name.text or "")
        return names

    def expire(self, stale: list[tuple[Sheet, Formula]]) -> None:
        """Take away the values of these formulas. Those that depend on them follow at the next `settle`."""
        for sheet, formula in stale:
            sheet.changed.update(formula.area.cells())
        self.blank(stale)

    def settle(self) -> None:
        """Take away every stored value that the changes so far have put in doubt."""
        changed = [sheet for sheet in self.sheets if sheet.changed]
        if self._distrusted:
            self.blank(self.formulas())
        elif changed:
            self.blank(self.dependents((sheet, *cell) for sheet in changed for cell in sheet.changed))
        if changed or self._distrusted:
            self._ask_excel_to_calculate()
        self._distrusted = False
        for sheet in changed:
            have_pivots_refreshed(sheet)
            sheet.update_extent()
            sheet.changed.clear()

    def to_bytes(self) -> bytes:
        self.settle()
        return self.package.to_bytes()

    def check_new_formulas(self) -> None:
        """A formula may be set before the sheet that it uses is added, but not be saved without it."""
        titles = {title.casefold() for title in self.titles()}
        for sheet, formula in self.formulas():
            if "!" in formula.text and formula.area[:2] in sheet.written:
                named = (name for token in formulas.tokens(formula.text) for name in formulas.sheets_in(token))
                if missing := next((n for n in named if n.casefold() not in titles and "[" not in n), None):
                    raise DataError(
                        f"The formula in {sheet.title}!{address(*formula.area[:2])} uses the sheet “{missing}”, "
                        f"which {self.name} does not have.",
                        fix="Correct the name, or add that sheet before saving.",
                    )

    def prepare_for(self, path: PurePath) -> None:
        """Refuses a file that would lose something. Excel also rejects one whose content and extension disagree."""
        suffix = path.suffix.lower()
        if suffix not in _CONTENT_TYPES:
            raise DataError(
                f"A workbook cannot be saved as {path.name}.",
                fix="End the name with .xlsx or .xlsm. For CSV, use “Write a table”.",
            )
        if suffix == ".xlsx" and self.has_macros():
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

    def blank(self, stale: list[tuple[Sheet, Formula]]) -> None:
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
            settings = add_in_order(root, "calcPr", _FROM_CALCULATION_SETTINGS)
        settings.set("calcId", "0")
        for warning in ("fullCalcOnLoad", "calcCompleted", "calcOnSave"):  # Every value that is left can be trusted.
            settings.attrib.pop(warning, None)

    def _entries(self) -> list[Element]:
        return self.package.tree(self.package.main).findall("{*}sheets/{*}sheet")

    def visible(self) -> list[str]:
        return [entry.get("name", "") for entry in self._entries() if entry.get("state", "visible") == "visible"]
