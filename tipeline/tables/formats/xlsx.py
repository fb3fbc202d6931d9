"""What calamine does not tell about an .xlsx file.

Parsing a sheet's XML takes many times the time and memory of searching its bytes, so the bytes are searched.
"""

import html
import re
from collections.abc import Collection, Iterable

from tipeline.tables.common import limits, number_formats
from tipeline.tables.common.addresses import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS, Area, column_number, find_area, letters
from tipeline.tables.common.void_marks import is_void_mark
from tipeline.tables.formats.rich_text import shown_texts
from tipeline.tables.formats.sheet_details import Cell, Findings
from tipeline.tables.formats.sums import may_be_sum
from tipeline.tables.formats.xlsx_markup import attribute, regular
from tipeline.tables.xlsx.cached_values import CLOCK, asks_for_calculation
from tipeline.tables.xlsx.formulas import shifted
from tipeline.tables.xlsx.package import XlsxPackage

_CELL = rb'<c r="([A-Z]+)([0-9]+)"'
_ERROR = re.compile(_CELL + rb'[^>]* t="e"[^>]*(?<!/)>(.*?)</c>', re.DOTALL)
_FORMULA = re.compile(_CELL + rb"([^>]*+)>\s*<f\b([^>]*?)(?:/>|>(.*?)</f>)\s*(<v\b[^>]*>[^<]?|<is\b)?", re.DOTALL)
_HIDDEN_ROW = re.compile(rb'<row r="([0-9]+)"[^>]* hidden="(?:1|true)"')
_FILTER = re.compile(rb"<autoFilter\b([^>]*+)(?<!/)>(.*?)</autoFilter>", re.DOTALL)
_CONDITION = re.compile(rb"<(?:filters|customFilters|top10|dynamicFilter|colorFilter|iconFilter|extLst)\b")
_TABLE_COLUMN = re.compile(r"([\w.]+)\[\[?([^\[\]]+)\]?\]")


class XlsxDetails:
    def __init__(self, package: XlsxPackage) -> None:
        self._package = package
        self.epoch = package.epoch
        view = package.tree(package.main).find("{*}bookViews/{*}workbookView")
        self.active = 0 if view is None else int(view.get("activeTab", 0))

    def findings(self, index: int) -> Findings:
        package, found = self._package, Findings()
        parts = list(package.sheet_parts().values())
        xml = regular(package.read(parts[index]))
        _check_extent(package.name, xml)
        columns = self._add_tables(parts[index], found)
        if re.search(rb"<f[\s>]", xml):
            found.uses_clock = any(CLOCK.search(package.read(part)) for part in parts if part)
            _add_formulas(xml, found, columns, distrusted=asks_for_calculation(package))
        if b't="e"' in xml:
            _add_errors(xml, found)
        formats, struck = self._styles()
        found.formats = {_cell(cell): formats[int(cell[3])] for cell in _styled(xml, formats)}
        found.struck = set(map(_cell, _styled(xml, struck))) | self._noted_as_void(parts[index])
        for place, text in shown_texts(package, xml).items():
            if area := find_area(place):
                found.struck |= {(area.top, area.left)} if text is None else set()
                found.texts |= {(area.top, area.left): text} if text else {}
        found.filters += _filters(xml[xml.rfind(b"</sheetData>") :].partition(b"<customSheetViews")[0])
        if not found.filters and re.search(rb'<sheetPr\b[^>]* filterMode="(?:1|true)"', xml[:5000]):
            found.filters.append(range(MAX_SHEET_ROWS))  # An advanced filter.
        if found.filters:
            found.hidden = {int(row) - 1 for row in _HIDDEN_ROW.findall(xml)}
        return found

    def _noted_as_void(self, part: str) -> set[Cell]:
        package = self._package
        parts = set(package.related(part, "comments")) & set(package.parts())
        notes = (note for each in parts for note in package.tree(each).iter("{*}comment"))
        void = (note for note in notes if is_void_mark("".join(map(str, note.itertext())), in_margin=False))
        return {(area.top, area.left) for note in void if (area := find_area(note.get("ref", "")))}

    def _styles(self) -> tuple[dict[int, str], list[int]]:
        """The number formats with a meaning, and the styles that strike their text out."""
        package = self._package
        for part in package.related(package.main, "styles"):
            if part in package.parts() and package.read(part).strip():
                sheet = package.tree(part)
                own = sheet.iterfind("{*}numFmts/{*}numFmt")
                formats = {int(each.get("numFmtId", 0)): each.get("formatCode", "") for each in own}
                styles, fonts = sheet.findall("{*}cellXfs/{*}xf"), enumerate(sheet.iterfind("{*}fonts/{*}font"))
                numbers = [int(style.get("numFmtId", 0)) for style in styles]
                lines = ((str(at), line) for at, font in fonts for line in font.iterfind("{*}strike"))
                crossed = {at for at, line in lines if line.get("val") not in ("0", "false")}
                struck = [at for at, style in enumerate(styles) if style.get("fontId") in crossed]
                return number_formats.by_style(numbers, number_formats.BUILT_IN | formats), struck
        return {}, []

    def _add_tables(self, part: str, found: Findings) -> dict[tuple[str, str], str]:
        """Gives the cells of each column, by the names of its table and itself."""
        columns = {}
        for table_part in set(self._package.related(part, "table")) & set(self._package.parts()):
            table = self._package.tree(table_part)
            if area := find_area(table.get("ref", "")):
                if table.get("totalsRowCount", "0") != "0":
                    found.total_rows.add(area.bottom)
                found.filters += _filters(regular(self._package.read(table_part)))
                for at, column in enumerate(table.iterfind("{*}tableColumns/{*}tableColumn"), area.left):
                    key = table.get("displayName", "").lower(), column.get("name", "").lower()
                    columns[key] = f"{letters(at)}{area.top + 1}:{letters(at)}{area.bottom + 1}"
        return columns


def _cell(match: re.Match[bytes]) -> Cell:
    return int(match[2]) - 1, column_number(match[1].decode())


def _styled(xml: bytes, styles: Collection[int]) -> Iterable[re.Match[bytes]]:
    """The filled cells that have one of them."""
    return re.finditer(_CELL + rb'[^>]*? s="(%b)"[^>/]*>' % "|".join(map(str, styles)).encode(), xml) if styles else ()


def _add_formulas(xml: bytes, found: Findings, columns: dict[tuple[str, str], str], *, distrusted: bool) -> None:
    shared: dict[str, tuple[Cell, str]] = {}
    for match in _FORMULA.finditer(xml):
        row, column = cell = _cell(match)
        attributes, own, written, value = match.groups(b"")[2:]
        if distrusted or not value or (value.endswith(b">") and b't="str"' not in attributes):
            found.uncalculated.append(cell)
        text = html.unescape(written.decode(errors="replace"))
        if columns and "[" in text:
            text = _TABLE_COLUMN.sub(lambda name: columns.get((name[1].lower(), name[2].lower()), name[0]), text)
        group = attribute(own, "si") if own else ""
        if may_be_sum(text, column):
            found.formulas[cell] = text
            if group:
                shared[group] = cell, text
        elif not text and group in shared:
            (top, left), text = shared[group]
            found.formulas[cell] = shifted(text, row - top, column - left)


def _add_errors(xml: bytes, found: Findings) -> None:
    untrusted = set(found.uncalculated)
    for match in _ERROR.finditer(xml):
        if _cell(match) not in untrusted:
            value = re.search(rb"<v\b[^>]*>([^<]+)", match[3])
            found.errors[_cell(match)] = value[1].decode(errors="replace") if value else "#N/A"


def _filters(xml: bytes) -> list[range]:
    areas = [find_area(attribute(tag, "ref")) for tag, inside in _FILTER.findall(xml) if _CONDITION.search(inside)]
    return [_rows_under(area) for area in areas if area]


def _rows_under(area: Area) -> range:
    """Some programs give a filter only the row of its headings."""
    return range(area.top + 1, area.bottom + 1 if area.bottom > area.top else MAX_SHEET_ROWS)


def _check_extent(name: str, xml: bytes) -> None:
    last_value = max(xml.rfind(b"</v>"), xml.rfind(b"</is>"), 0)
    last = re.compile(_CELL).match(xml, max(xml.rfind(b"<c ", 0, last_value), 0))
    rows = int(last[2]) if last else 0
    if rows * MAX_SHEET_COLUMNS > limits.MAX_SPARSE_CELLS:
        # Noting every cell's column takes time, and up to Z they matter only in a very long sheet.
        fewest = 1 if rows * 26 > limits.MAX_SPARSE_CELLS else 2
        names = set(re.findall(rb'<c r="([A-Z]{%d,3})[0-9]+"[^>]*+(?<!/)>' % fewest, xml))
        columns = max((column_number(column.decode()) + 1 for column in names), default=1)
        limits.check_sheet(name, rows, columns, xml.count(b"</c>"))
