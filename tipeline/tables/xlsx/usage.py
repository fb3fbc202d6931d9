"""What uses the cells of a sheet, directly or by way of a name or an Excel table."""

from collections.abc import Iterable

from tipeline.tables.common.addresses import address
from tipeline.tables.xlsx import formulas
from tipeline.tables.xlsx.package import Element
from tipeline.tables.xlsx.references import pivot_sources, references
from tipeline.tables.xlsx.sheet import Sheet


def user_of(sheet: Sheet, sheets: Iterable[Sheet], *, on_it: bool = False) -> str | None:
    """Something on another sheet, in words. `on_it` counts the sheet's own charts and rules too."""
    names, own = names_of(sheet), sheet.package.reachable(sheet.part)
    words = _words_for(sheet, names)

    def uses(text: str) -> bool:
        return formulas.mentions(text, sheet.title) or bool(words and words & formulas.words(text))

    for other in sheets:
        for formula in other.formulas.values() if other is not sheet else ():
            if uses(formula.text):
                return f"the formula in {other.title}!{address(*formula.area[:2])}"
    for each in references(sheet.package):
        is_own = each.home == sheet.title or each.part in own
        if (on_it or not is_own) and each.element not in names and uses(each.text):
            return each.described()
    return None


def names_of(sheet: Sheet) -> list[Element]:
    """The defined names that mean nothing without the sheet."""
    package = sheet.package
    index = str(list(package.sheet_parts()).index(sheet.title))
    names = list(package.tree(package.main).iter("{*}definedName"))
    found = [n for n in names if n.get("localSheetId") == index or formulas.mentions(n.text or "", sheet.title)]
    while True:
        words = _words_for(sheet, found)
        more = [name for name in names if name not in found and words & formulas.words(name.text or "")]
        if not more:
            return found
        found += more


def have_pivots_refreshed(sheet: Sheet) -> None:
    """A pivot table keeps a copy of its data, which only Excel can renew."""
    for source in pivot_sources(sheet.package):
        if formulas.mentions(source.text, sheet.title) or source.text.casefold() in _words_for(sheet, names_of(sheet)):
            sheet.package.edit(source.part).set("refreshOnLoad", "1")


def _words_for(sheet: Sheet, names: list[Element]) -> set[str]:
    """By which other sheets can reach a sheet without naming it."""
    shared = {name.get("name", "").casefold() for name in names if name.get("localSheetId") is None}
    return shared | {table.name.casefold() for table in sheet.tables}
