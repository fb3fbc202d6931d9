"""Cell styles. A style is never altered, since other cells may share it: a variant of it is added."""

import re
from collections.abc import Callable
from copy import deepcopy
from datetime import date, datetime, timedelta
from functools import cache, cached_property

from lxml import etree

from tipeline.sdk import Value
from tipeline.tables.common.number_formats import BUILT_IN
from tipeline.tables.common.stored_values import DATE_FORMAT, DATE_TIME_FORMAT, DURATION_FORMAT
from tipeline.tables.xlsx.package import MAIN, Element, XlsxPackage, add_child, add_in_order

_FIRST_CUSTOM_FORMAT = 164
_BUILT_IN_DATES = {*range(14, 18), 22, *range(27, 32), 36, *range(50, 59)}
_BUILT_IN_TIMES = {*range(18, 22), *range(45, 48)}
_BUILT_IN_ELAPSED = 46
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general', re.IGNORECASE)
_ORDER = "numFmts fonts fills borders cellStyleXfs cellXfs cellStyles dxfs tableStyles colors extLst"
_PLAIN_STYLE = '<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'
_DEFAULTS = {
    "fonts": '<font><sz val="11"/><name val="Calibri"/></font>',
    "fills": '<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>',
    "borders": "<border/>",
    "cellStyleXfs": _PLAIN_STYLE,
    "cellXfs": _PLAIN_STYLE,
    "cellStyles": '<cellStyle name="Normal" xfId="0" builtinId="0"/>',
}


class Styles:
    def __init__(self, package: XlsxPackage) -> None:
        self._package = package
        self._for_kind: Callable[[int, type, bool], int] = cache(self._derive_for_kind)
        self.format_of: Callable[[int], str] = cache(self._format_of)

    def suited(self, style: int, value: Value) -> int:
        """The style, or a variant of it, in which a date is shown as a date and a number as a number."""
        return self._for_kind(style, type(value), type(value) is timedelta and value.days > 0)

    def with_format(self, style: int, code: str) -> int:
        variant = self._entry("cellXfs", style)
        variant.attrib.update({"numFmtId": str(self._format_number(code)), "applyNumberFormat": "1"})
        return self._index_of(variant, "cellXfs")

    def bold(self, style: int) -> int:
        variant = self._entry("cellXfs", style)
        font = self._entry("fonts", int(variant.get("fontId", 0)))
        if font.find("{*}b") is not None:
            return style
        font.insert(0, add_child(font, "b"))
        variant.attrib.update({"fontId": str(self._index_of(font, "fonts")), "applyFont": "1"})
        return self._index_of(variant, "cellXfs")

    @cached_property
    def _part(self) -> str:
        """Some programs write none, or one that lacks the lists which every style draws on."""
        found = self._package.related(self._package.main, "styles")
        bare = etree.fromstring(f'<styleSheet xmlns="{MAIN}"/>')
        part = found[0] if found else self._package.add("styles", "xl/styles{}.xml", bare)[0]
        root = self._package.tree(part)
        for tag, default in _DEFAULTS.items():
            entries = root.find(f"{{*}}{tag}")
            if entries is None or not len(entries):
                self._package.edit(part)
                entries = add_in_order(root, tag, _ORDER) if entries is None else entries
                entries.extend(etree.fromstring(f'<list xmlns="{etree.QName(root).namespace}">{default}</list>'))
                entries.set("count", str(len(entries)))
        return part

    def _derive_for_kind(self, style: int, kind: type, is_over_a_day: bool) -> int:
        if kind not in (int, float, date, datetime, timedelta):
            return style
        variant = self._entry("cellXfs", style)
        number = int(variant.get("numFmtId", 0))
        code = _LITERALS.sub("", self._formats().get(number, "")).lower()
        shows_date = number in _BUILT_IN_DATES or "y" in code or "d" in code
        if kind in (int, float):
            # A number in a cell with a time format is a duration, and meant as one.
            if not shows_date:
                return style
            number = 0
        elif kind is timedelta:
            shows_time = number in _BUILT_IN_TIMES or ("h" in code and not shows_date)
            if number == _BUILT_IN_ELAPSED or "[" in code or (shows_time and not is_over_a_day):
                return style
            number = self._format_number(DURATION_FORMAT)
        elif shows_date:
            return style
        else:
            number = self._format_number(DATE_FORMAT if kind is date else DATE_TIME_FORMAT)
        variant.attrib.update({"numFmtId": str(number), "applyNumberFormat": "1"})
        return self._index_of(variant, "cellXfs")

    def _format_of(self, style: int) -> str:
        """Empty for a built-in one that shows no currency."""
        return {**BUILT_IN, **self._formats()}.get(int(self._entry("cellXfs", style).get("numFmtId", 0)), "")

    def _formats(self) -> dict[int, str]:
        listed = self._package.tree(self._part).iterfind("{*}numFmts/{*}numFmt")
        return {int(entry.get("numFmtId", 0)): entry.get("formatCode", "") for entry in listed}

    def _format_number(self, code: str) -> int:
        formats = self._formats()
        if code in formats.values():
            return next(number for number, known in formats.items() if known == code)
        root = self._package.edit(self._part)
        if root.find("{*}numFmts") is None:
            root.insert(0, add_child(root, "numFmts"))
        number = max([_FIRST_CUSTOM_FORMAT - 1, *(int(e.get("numFmtId", 0)) for e in root.iter("{*}numFmt"))]) + 1
        add_child(self._list("numFmts"), "numFmt", numFmtId=str(number), formatCode=code)
        self._list("numFmts").set("count", str(len(formats) + 1))
        return number

    def _list(self, tag: str) -> Element:
        return next(self._package.tree(self._part).iterfind(f"{{*}}{tag}"))

    def _entry(self, tag: str, index: int) -> Element:
        """A copy."""
        entries = self._list(tag)
        return deepcopy(entries[index if index < len(entries) else 0])

    def _index_of(self, entry: Element, tag: str) -> int:
        """Adds it, unless an equal one is there: a workbook that is written every day must not grow by it."""
        entries = self._list(tag)
        for index, known in enumerate(entries):
            if _content(known) == _content(entry):
                return index
        self._package.edit(self._part)
        entries.append(entry)
        entries.set("count", str(len(entries)))
        return len(entries) - 1


def _content(element: Element) -> list[tuple[object, dict[str, str]]]:
    return [(each.tag, dict(each.attrib)) for each in element.iter()]
