"""Excel 2003's XML format, which many programs save as .xls."""

import re
from datetime import datetime, time, timedelta

from lxml import etree

from tipeline.sdk import Context, Value
from tipeline.tables.common import limits
from tipeline.tables.common.addresses import Area, letters
from tipeline.tables.common.grid import EPOCH_1900, EPOCH_1904, Grid
from tipeline.tables.common.number_formats import has_meaning
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.formats.sheet_choice import FIRST_ROWS, choose_sheet
from tipeline.tables.formats.sheet_details import Cell, Findings
from tipeline.tables.xlsx.package import Element, damaged, sheet_named

_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"
_REFERENCE = re.compile(r"(?<![\w.])R(\[-?\d+\]|\d*)C(\[-?\d+\]|\d*)(?![\w(])")
_NAMED_FORMATS = {"Euro Currency": '"€"0', "Currency": '"¤"0', "Percent": "0%"}
_NAMED_DATES = ("General Date", "Long Date", "Medium Date", "Short Date")
_TIME_BASE = datetime(1899, 12, 31)


def read_xml_sheet(run: Context, name: str, text: str, options: ReadOptions) -> tuple[Grid, Findings, str]:
    """With the title of the sheet."""
    # Programs that paste such a file together leave a lone & in texts.
    text = re.sub(r"&(?!#?\w+;)", "&amp;", text) if "<![CDATA[" not in text else text
    try:
        parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, huge_tree=True)
        book = _Book(name, etree.fromstring(text[text.index("<") :].encode(), parser))
        if not (title := options.sheet):
            beginnings = {title: book.read(title, FIRST_ROWS)[0].rows for title in book.visible or book.sheets}
            title = choose_sheet(run, name, beginnings, book.active, options.columns)
        title = sheet_named(title, book.sheets, name)
        grid, found = book.read(title)
    except (etree.XMLSyntaxError, ValueError) as error:
        raise damaged(name, error) from error
    return found.apply(grid), found, title


class _Book:
    def __init__(self, name: str, root: Element) -> None:
        self._name = name
        self.sheets = {_get(sheet, "Name"): sheet for sheet in root.iterfind("{*}Worksheet")}
        if not self.sheets:
            raise damaged(name, "It has no sheets.")
        self.visible = [title for title, sheet in self.sheets.items() if not _is_hidden(sheet)]
        active = int(root.findtext("{*}ExcelWorkbook/{*}ActiveSheet") or 0)
        self.active = dict(enumerate(self.sheets)).get(active, "")
        self._epoch = EPOCH_1900 if root.find("{*}ExcelWorkbook/{*}Date1904") is None else EPOCH_1904
        self._formats: dict[str, str] = {}
        self._struck: set[str] = set()
        for style in root.iterfind("{*}Styles/{*}Style"):
            if any(_get(font, "StrikeThrough") == "1" for font in style.iterfind("{*}Font")):
                self._struck.add(_get(style, "ID"))
            own = style.find("{*}NumberFormat")
            format_ = self._formats.get(_get(style, "Parent"), "") if own is None else _get(own, "Format")
            self._formats[_get(style, "ID")] = format_

    def read(self, title: str, most_rows: int | None = None) -> tuple[Grid, Findings]:
        sheet, found = self.sheets[title], Findings()
        grid = Grid(f"{self._name} (sheet {title})" if len(self.sheets) > 1 else self._name, [], epoch=self._epoch)
        by_column, width, top = _column_styles(sheet), 0, -1
        for row in sheet.findall("{*}Table/{*}Row")[:most_rows]:
            top, left = int(_get(row, "Index") or top + 2) - 1, -1
            last = top + int(_get(row, "Span") or 0)
            for cell in row.iterfind("{*}Cell"):
                left = int(_get(cell, "Index") or left + 2) - 1
                style = _get(cell, "StyleID") or _get(row, "StyleID") or by_column.get(left, "")
                if (value := self._value(cell, (top, left), self._formats.get(style, ""), found)) != "":
                    limits.check_cells(self._name, top + 1, width := max(width, left + 1))
                    grid.rows += [[] for _ in range(top + 1 - len(grid.rows))]
                    grid.rows[top] += [""] * (left - len(grid.rows[top])) + [value]
                if style in self._struck:
                    found.struck.add((top, left))
                down, across = int(_get(cell, "MergeDown") or 0), int(_get(cell, "MergeAcross") or 0)
                if down or across:
                    found.merged.append(Area(top, left, top + down, left + across))
                left += across
            if _get(row, "Hidden") == "1":
                found.hidden.add(top)
            top = last
        for cells in grid.rows:
            cells += [""] * (width - len(cells))
        for active in sheet.iterfind("{*}AutoFilter/{*}AutoFilterColumn/.."):
            first, *_, end = map(int, re.findall(r"R(\d+)", " ".join(active.values())) * 2 or ("0", "0"))
            found.filters.append(range(first, end if end > first else len(grid.rows)))
        return grid, found

    def _value(self, cell: Element, place: Cell, format_: str, found: Findings) -> Value:
        data = cell.find("{*}Data")
        kind, text = ("", "") if data is None else (_get(data, "Type"), "".join(data.itertext()))
        if formula := _get(cell, "Formula"):
            found.formulas[place] = _REFERENCE.sub(lambda reference: _in_a1(reference, place), formula)
            if not text and kind != "String":
                found.uncalculated.append(place)
        try:
            if kind == "Number" and text:
                if format_ in _NAMED_DATES or re.fullmatch(r"(?i)(?:\[[^\]]*\])?[dmy]+[dmyhs\\/.:, -]*(;@)?", format_):
                    return _moment(self._epoch + timedelta(seconds=round(float(text) * 86400)))
                # Other named formats, such as Fixed, have no digits and so no meaning.
                if has_meaning(format_ := _NAMED_FORMATS.get(format_, format_)):
                    found.formats[place] = format_
                return (
                    float(text) if re.fullmatch(r"\s*[-+]?[\d.]{1,17}(?:[Ee][-+]?\d\d?)?\s*|-?\d*\.\d+", text) else text
                )
            if kind == "DateTime":
                moment = datetime.fromisoformat(text.strip()).replace(tzinfo=None)
                return moment - _TIME_BASE if "[h" in format_.lower() and moment.year < 1901 else _moment(moment)
        except (ValueError, OverflowError):
            return text  # The type was given wrongly.
        if kind == "Error":
            found.errors[place] = text
        return text.strip().lower() in ("1", "true") if kind == "Boolean" else text


def _get(element: Element, name: str) -> str:
    return element.get(_SS + name) or element.get(name, "")


def _is_hidden(sheet: Element) -> bool:
    return "Hidden" in sheet.findtext("{*}WorksheetOptions/{*}Visible", "")


def _column_styles(sheet: Element) -> dict[int, str]:
    styles: dict[int, str] = {}
    right = 0
    for column in sheet.iterfind("{*}Table/{*}Column"):
        left = int(_get(column, "Index") or right + 1) - 1
        right = min(left + 1 + int(_get(column, "Span") or 0), limits.MAX_COLUMNS)
        styles |= dict.fromkeys(range(left, right), _get(column, "StyleID"))
    return styles


def _moment(moment: datetime) -> Value:
    return moment.time() if moment.year < 1900 else moment.date() if moment.time() == time() else moment


def _in_a1(reference: re.Match[str], place: Cell) -> str:
    """R[-2]C is two rows up, and R2C3 is C2."""
    row, column = (
        own + int(part[1:-1]) if part.startswith("[") else int(part) - 1 if part else own
        for part, own in zip(reference.groups(), place, strict=True)
    )
    return f"{letters(max(column, 0))}{row + 1}"
