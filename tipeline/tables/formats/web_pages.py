"""The table of a web page, which is what many programs hand out as an .xls file."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tipeline.connectors.html.page import parsed
from tipeline.connectors.html.tables import cells_of, is_heading, placed_cells, prepare, rows_of, shown_text
from tipeline.sdk import Context, DataError, Value
from tipeline.tables.common import limits
from tipeline.tables.common.addresses import Area
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.number_formats import has_meaning
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.formats import sheet_choice
from tipeline.tables.formats.sheet_details import Findings
from tipeline.tables.xlsx.package import sheet_named

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_FORMAT = re.compile(r"""mso-number-format:\s*(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|((?:\\.|[^;}\\])*))""", re.I)
_CLASS = re.compile(r"\.([\w-]+)\s*\{([^{}]*)\}")
_LINE_THROUGH = re.compile(r"text-decoration[\w-]*\s*:[^;]*line-through|text-line-through\s*:\s*(single|double)", re.I)
_ESCAPE = re.compile(r"\\([0-9A-Fa-f]{4})|\\(.)")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,2})?")
_ERROR = re.compile(r"#(?:NULL!|DIV/0!|VALUE!|REF!|NAME\?|NUM!|N/A)")


@dataclass
class _Table:
    """One table of a page, or several that are parts of one."""

    source: tuple[int, str]
    """The number of its page in the file, and its caption."""
    has_headings: bool
    rows: list[list[Value]] = field(default_factory=list)
    found: Findings = field(default_factory=Findings)

    def extend(self, other: "_Table", skipped: int) -> None:
        """Add the other's rows, less its first ones."""
        down, found = len(self.rows) - skipped, other.found
        self.rows += other.rows[skipped:]
        self.found.merged += [
            a._replace(top=a.top + down, bottom=a.bottom + down) for a in found.merged if a.top >= skipped
        ]
        self.found.errors |= {(row + down, column): text for (row, column), text in found.errors.items()}
        self.found.formats |= {(row + down, column): text for (row, column), text in found.formats.items()}
        self.found.struck |= {(row + down, column) for row, column in found.struck if row >= skipped}


def read_web_table(run: Context, name: str, pages: list[str], options: ReadOptions) -> Grid:
    """A web archive has a page for each sheet, after one that names them."""
    tables = _joined([table for number, page in enumerate(pages) for table in _tables(name, number, page)])
    if not tables:
        raise DataError(
            f"{name} is a web page without a table.",
            fix="Check that the download worked. If Excel saved it with a folder beside it, save it as .xlsx instead.",
        )
    titles = re.findall(r"<x:ExcelWorksheet>\s*<x:Name>([^<]*)", pages[0])
    if len(set(titles)) != len(tables):
        titles = [f"Table {number}" for number in range(1, len(tables) + 1)]
    named = dict(zip(titles, tables, strict=False))
    sheet = sheet_choice.title_for(options.sheet, {title: table.rows for title, table in named.items()}, name)
    if len(named) == 1:
        title = titles[0]
    elif sheet:
        title = sheet_named(sheet, titles, name)
    else:
        title = _choose(run, name, named, options)
    table = named[title]
    width = max(map(len, table.rows))
    limits.check_cells(name, len(table.rows), width)
    rows = [row + [""] * (width - len(row)) for row in table.rows]
    return table.found.apply(Grid(f"{name} ({title})" if len(named) > 1 else name, rows))


def _choose(run: Context, name: str, tables: dict[str, _Table], options: ReadOptions) -> str:
    rows = {title: sheet_choice.filled_rows(table.rows) for title, table in tables.items()}
    widest = max(len(table.rows[0]) for table in tables.values())
    likely = sheet_choice.having(options.columns, rows) or {
        title: rows[title]
        for title, table in tables.items()
        if table.has_headings or (sheet_choice.is_table(rows[title]) and not _is_box(table, widest))
    }
    if len(likely) == 1:
        return next(iter(likely))
    return sheet_choice.ask_which(run, f"{name} has several tables. Which one is to be read?", likely or rows)


def _is_box(table: _Table, widest: int) -> bool:
    """A few labels with their values, such as an account's number and owner."""
    labelled = all(str(row[0]).endswith(":") for row in sheet_choice.filled_rows(table.rows))
    return labelled or (len(table.rows[0]) <= 2 < widest and len(table.rows) <= 10)


def _joined(parts: list[_Table]) -> list[_Table]:
    """A long table is often split for printing, and its headings are often a table of their own."""
    tables: list[_Table] = []
    by_headings: dict[object, _Table] = {}
    for part in parts:
        top = next((at for at, row in enumerate(part.rows) if sum(cell != "" for cell in row) > 1), 0)
        title = re.sub(r"\d", "", str(part.rows[:top]))  # Without the number of the page.
        first = by_headings.setdefault((part.source, title, *map(str, part.rows[top])), part)
        if first is not part:
            has_two_rows = any(area.top == top for area in part.found.merged)
            first.extend(
                part, top + 1 + (has_two_rows and first.rows[top + 1 : top + 2] == part.rows[top + 1 : top + 2])
            )
        elif tables and _goes_on(tables[-1], part):
            tables[-1].extend(part, 0)
        else:
            tables.append(part)
    return tables


def _goes_on(table: _Table, part: _Table) -> bool:
    if part.has_headings or part.source != table.source or len(part.rows[0]) != len(table.rows[0]):
        return False
    if len(table.rows) == 1 and table.has_headings:
        return True
    head, last, following = (
        [_has_digit(cell) for cell in row] for row in (table.rows[0], table.rows[-1], part.rows[0])
    )
    has_headings = table.has_headings or not any(head)
    return has_headings and any(following) and (len(table.rows) == 1 or any(map(min, last, following)))


def _has_digit(cell: Value) -> bool:
    return not isinstance(cell, str) or re.search(r"\d", cell) is not None


def _tables(name: str, number: int, text: str) -> list[_Table]:
    """Without those that only lay out other tables, or lay out a cell."""
    page = parsed(text)
    styles = " ".join(style.text() for style in page.css("style"))
    classes = {key: format_ for key, rule in _CLASS.findall(styles) if (format_ := _format_in(rule))}
    if page.body is None:
        return []
    prepare(page.body)
    tables, taken, struck = [], set(), _struck_cells(page.body, styles)
    for node in page.css("table"):
        rows, inner = rows_of(node), node.css("table")[1:] if node.mem_id not in taken else []
        if node.mem_id in taken or (inner and not _holds_data(rows, inner)):
            continue
        taken |= {table.mem_id for table in inner}
        caption = next((shown_text(child) for child in node.iter() if child.tag == "caption"), "")
        table = _Table((number, caption), any(len(cells_of(row)) > 1 and is_heading(row) for row in rows[:5]))
        _fill(name, table, rows, classes, struck, is_filtered="<x:FilterOn" in text)
        if sheet_choice.filled_rows(table.rows):
            tables.append(table)
    return tables


def _struck_cells(body: "LexborNode", styles: str) -> set[int]:
    """The cells that are struck out, wholly or in part, or whose row is."""
    classes = {key for key, rule in _CLASS.findall(styles) if _LINE_THROUGH.search(rule)}
    styled = body.css("[style*='line-through' i]" + ", [class]" * bool(classes))
    cells: set[int] = set()
    for node in [*body.css("s, strike, del"), *(node for node in styled if _has_line(node, classes))]:
        if node.tag == "tr":
            cells.update(cell.mem_id for cell in cells_of(node))
        elif shown_text(node):
            while node.tag not in ("td", "th") and node.parent is not None:
                node = node.parent
            cells.add(node.mem_id)
    return cells


def _has_line(node: "LexborNode", classes: set[str]) -> bool:
    style, own = (node.attributes.get(name) or "" for name in ("style", "class"))
    return bool(_LINE_THROUGH.search(style)) or not classes.isdisjoint(own.split())


def _holds_data(rows: list["LexborNode"], inner: list["LexborNode"]) -> bool:
    full = [row for row in rows if len(cells_of(row)) > 1]
    return len(full) > 1 and (is_heading(full[0]) or len(full) > max(len(rows_of(table)) for table in inner))


def _fill(
    name: str, table: _Table, rows: list["LexborNode"], classes: dict[str, str], struck: set[int], *, is_filtered: bool
) -> None:
    table.rows, found, width = [[] for _ in rows], table.found, 0
    for node, top, left, below, beyond in placed_cells(rows):
        value: Value = shown_text(node)
        if value:  # A title may claim more columns than there are.
            limits.check_cells(name, len(rows), width := max(width, left + 1))
            if node.mem_id in struck:
                found.struck.add((top, left))
            if attributes := node.attributes:
                format_ = _format_in(attributes.get("style") or "") or classes.get(attributes.get("class") or "")
                # Excel shows such a number with its format, unless the page has done so already.
                if format_ and _PLAIN_NUMBER.fullmatch(value) and has_meaning(format_):
                    value, found.formats[top, left] = float(value), format_
                if formula := attributes.get("x:fmla"):
                    found.formulas[top, left] = formula
            if isinstance(value, str) and _ERROR.fullmatch(value):
                found.errors[top, left] = value
            table.rows[top] += [""] * (left - len(table.rows[top])) + [value]
        if (below - top) * (beyond - left) > 1:
            found.merged.append(Area(top, left, below - 1, beyond - 1))
    for cells in table.rows:
        cells += [""] * (width - len(cells))
    found.merged = [area._replace(right=min(area.right, width - 1)) for area in found.merged if area.left < width]
    if is_filtered:
        found.filters = [range(len(rows))]
        found.hidden = {at for at, row in enumerate(rows) if "display:none" in (row.attributes.get("style") or "")}


def _format_in(style: str) -> str:
    found = _FORMAT.search(style)
    written = "".join(found.groups("")) if found else ""
    return _ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), written)
