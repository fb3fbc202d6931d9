"""Everything but the formulas in cells that refers to cells: names, charts, rules, links, controls, pivot tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote, unquote

from lxml import etree

from tipeline.tables.xlsx import formulas
from tipeline.tables.xlsx.package import Element, XlsxPackage, detach, link_id, links_part

_IN_TEXT = {
    "definedName", "f", "formula", "formula1", "formula2", "calculatedColumnFormula", "totalsRowFormula",
    "FmlaLink", "FmlaRange", "FmlaTxbx", "FmlaGroup", "FmlaPict",
}  # fmt: skip
_IN_ATTRIBUTES = {
    "hyperlink": ("location",),
    "cfvo": ("val",),
    "sp": ("textlink",),
    "cameraTool": ("cellRange",),
    "controlPr": ("linkedCell", "listFillRange"),
    "formControlPr": ("fmlaLink", "fmlaRange", "fmlaTxbx", "fmlaGroup"),
}
_WITH_SHEET_AND_REF = ("worksheetSource", "rangeSet", "dataRef")
_TAGS = [f"{{*}}{tag}" for tag in (*_IN_TEXT, *_IN_ATTRIBUTES, *_WITH_SHEET_AND_REF)]
_PIVOT_CACHE = re.compile(r"CacheDefinition[^/]*\.xml$")
_KINDS = {
    "dataValidation": "the drop-down",
    "conditionalFormatting": "the conditional format",
    "sparkline": "the sparkline",
    "hyperlink": "the link",
    "Relationship": "a link",
    "chartSpace": "a chart",
    "wsDr": "a text box or picture",
    "table": "an Excel table",
    "pivotCacheDefinition": "a pivot table",
    "definedName": "a name",
}


@dataclass
class Reference:
    package: XlsxPackage
    part: str
    element: Element
    attribute: str | None = None
    """None for the element's text."""
    home: str = ""
    """The sheet that is meant where it names none."""

    @property
    def text(self) -> str:
        """As a formula."""
        return (self.element.get(self.attribute) if self.attribute else self.element.text) or ""

    @property
    def kind(self) -> str:
        """The XML name of what it is part of, such as dataValidation."""
        return etree.QName(self._owner).localname

    def change(self, text: str) -> None:
        self.package.edit(self.part)
        if self.attribute:
            self.element.set(self.attribute, text)
        else:
            self.element.text = text

    def forget_values(self) -> None:
        """A chart keeps a copy of what its cells held."""
        for copy in list(self.element.itersiblings("{*}numCache", "{*}strCache", "{*}multiLvlStrCache")):
            detach(copy)

    def described(self) -> str:
        owner, what = self._owner, _KINDS.get(self.kind, "a control")
        if what.startswith("the"):
            return f"{what} in {self.home}!{owner.get('sqref') or owner.get('ref') or owner.findtext('{*}sqref')}"
        if self.kind == "definedName":
            return f"the name “{owner.get('name')}”"
        return f"{what} on the sheet “{self.home}”" if self.home else what

    @property
    def _owner(self) -> Element:
        chain = (self.element, *self.element.iterancestors())
        return next((each for each in chain if etree.QName(each).localname in _KINDS), self.element)


class _Source(Reference):
    """A pivot table's data, with the sheet and the cells in attributes of their own."""

    @property
    def text(self) -> str:
        sheet = self.element.get("sheet", "").replace("'", "''")
        target = self.element.get("ref") or self.element.get("name", "")
        return f"'{sheet}'!{target}" if sheet else target

    def change(self, text: str) -> None:
        self.package.edit(self.part)
        token = next(formulas.tokens(text))
        for attribute, value in (("sheet", "".join(formulas.sheets_in(token))), ("ref", token["area"])):
            if value:
                self.element.set(attribute, value)


class _Link(Reference):
    """Where a click on a shape or picture leads: #Lists!A1."""

    @property
    def text(self) -> str:
        return unquote(self.element.get("Target", "")[1:])

    def change(self, text: str) -> None:
        super().change("#" + quote(text, safe="'!$:&(),+"))


class _PivotChart(Reference):
    """[Book.xlsx]Sales 2026!PivotTable1, which has no quotes."""

    @property
    def text(self) -> str:
        sheet, _, pivot = super().text.partition("]")[2].rpartition("!")
        return "'" + sheet.strip("'").replace("'", "''") + f"'!{pivot}"

    def change(self, text: str) -> None:
        (sheet,) = formulas.sheets_in(next(formulas.tokens(text)))
        super().change(f"{super().text.partition(']')[0]}]{sheet}!{text.rpartition('!')[2]}")


def references(package: XlsxPackage) -> Iterator[Reference]:
    yield from _in(package, package.main, "")
    yield from pivot_sources(package)
    known = set(package.parts())
    for title, part in package.sheet_parts().items():
        if part not in known:
            continue
        if any(package.may_hold(part, sign) for sign in (b"sqref", b"hyperlink", b"controlPr", b"dataRef")):
            yield from _in(package, part, title)
        for other in sorted(_attached(package, part) & known):
            if not other.endswith(".vml") or package.may_hold(other, b"Fmla"):  # VML is not always well-formed.
                yield from _in(package, other, title)
            if (links := links_part(other)) in known:
                inward = (link for link in package.tree(links) if link.get("Target", "").startswith("#"))
                yield from (_Link(package, links, link, "Target", title) for link in inward)


def pivot_sources(package: XlsxPackage) -> Iterator[Reference]:
    for part in filter(_PIVOT_CACHE.search, package.parts()):
        yield from _in(package, part, "")


def _attached(package: XlsxPackage, sheet: str) -> set[str]:
    kinds = ("drawing", "vmlDrawing", "table", "ctrlProp", "chart", "chartEx", "chartUserShapes")
    return package.reachable(sheet, kinds) - {sheet}


def _in(package: XlsxPackage, part: str, home: str) -> Iterator[Reference]:
    root = package.tree(part)
    for name in root.iterfind("{*}pivotSource/{*}name"):
        yield _PivotChart(package, part, name, None, home)
    for top in (root, *root.iterchildren("{*}*")):
        if etree.QName(top).localname == "sheetData":
            continue
        for element in [root] if top is root else top.iter(*_TAGS):
            tag = etree.QName(element).localname
            if tag in _WITH_SHEET_AND_REF and link_id(element) is None:  # One with a link is in another workbook.
                yield _Source(package, part, element, None, home)
            elif tag in _IN_TEXT and (element.text or "").strip():
                yield Reference(package, part, element, None, home)
            for attribute in filter(element.get, _IN_ATTRIBUTES.get(tag, ())):
                if link_id(element) is None or tag != "hyperlink":
                    yield Reference(package, part, element, attribute, home)
