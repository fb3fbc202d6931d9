"""Where on a sheet the table is that a step means: its columns, its rows, its totals and its room to grow."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from tipeline.sdk import Context
from tipeline.tables.common.addresses import MAX_SHEET_ROWS, Area
from tipeline.tables.common.grid import Grid, is_blank
from tipeline.tables.common.names import folded
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.common.profile import cell_at
from tipeline.tables.editing.changes import blocks_of, cropped
from tipeline.tables.editing.total_rows import with_all_totals
from tipeline.tables.layout.body import Layout
from tipeline.tables.reading.reader import FoundTable, existing_table
from tipeline.tables.xlsx import formulas
from tipeline.tables.xlsx.sheet import Sheet
from tipeline.tables.xlsx.tables import ExcelTable

_ROWS_SEARCHED = 200
_MOST_FOOTER_ROWS = 10


@dataclass
class SheetTable:
    found: FoundTable
    """As the sheet was when it was found."""
    data: Area
    """Without rows, its bottom is the row of headings."""
    end: int
    """The last row that is meant for data. A form has empty ones above its total."""
    totals: set[int]
    excel: ExcelTable | None
    whole: Grid
    """With what stands beside the table."""


def find_sheet_table(
    run: Context, sheet: Sheet, grid: Grid, names: Sequence[str], options: ReadOptions
) -> SheetTable | None:
    """The one with those columns, where there are several. None if the sheet has no headings."""
    wanted = set(map(folded, names))
    if excel := _excel_table(sheet, wanted, options):
        header, left, right = excel.area.top, excel.area.left, excel.area.right
        beside = [at for at, cell in enumerate(_row(grid, header)) if folded(cell) in wanted]
        left, right = min([left, *beside]), max([right, *beside])
        while sheet.is_filled(header, right + 1) and not any(t.area.holds(header, right + 1) for t in sheet.tables):
            right += 1
        found = existing_table(run, cropped(grid, left, right), replace(options, header_row=header + 1))
    else:
        # Until its columns are known, the total of a box beside the table must not be asked about.
        is_parted = len(blocks_of(grid)) > 1
        found = _plain_table(run, sheet, grid, wanted, replace(options, keep_all_rows=is_parted))
        if found.layout.header is None or not found.positions:
            return None
        header, (left, right) = found.layout.header, _columns(sheet, found, wanted)
        iscropped = any(not left <= at <= right for at in found.positions.values())
        if iscropped or is_parted:
            is_one_row = any(folded(name) == folded(cell_at(grid.rows[header], left)) for name in found.positions)
            again = replace(options, header_row=header + 1) if is_one_row else options
            own = cropped(grid, left, right)
            own.sums = grid.sums & _sums(sheet, Area(header + 1, left, MAX_SHEET_ROWS - 1, right)).keys()
            found = existing_table(run, own, again)
    found = with_all_totals(found)
    named = [at for name, at in found.positions.items() if folded(name) in wanted]
    body, totals = _rows(sheet, found, Area(header + 1, left, MAX_SHEET_ROWS - 1, right), excel, named)
    opening = [row for row in totals if body and row < body[0]]
    data = Area(max([header, *opening]) + 1, left, body[-1] if body else header, right)
    return SheetTable(
        _with_rows(found, header, body, totals), data, _end(sheet, data, totals, excel), totals, excel, grid
    )


def _excel_table(sheet: Sheet, wanted: set[str], options: ReadOptions) -> ExcelTable | None:
    tables = [t for t in sheet.tables if t.has_headings and options.header_row in (None, t.area.top + 1)]
    best = max(tables, key=lambda table: len(wanted.intersection(map(folded, table.columns))), default=None)
    if best is None or (not wanted and len(tables) == 1) or not wanted.isdisjoint(map(folded, best.columns)):
        return best
    is_alone = all(best.area.left <= column <= best.area.right or row < best.area.top for row, column in sheet.filled())
    return best if is_alone else None


def _plain_table(run: Context, sheet: Sheet, grid: Grid, wanted: set[str], options: ReadOptions) -> FoundTable:
    counts = [len(wanted.intersection(map(folded, row))) for row in grid.rows[:_ROWS_SEARCHED]]
    most = max(counts, default=0)
    if options.header_row is not None or not most:
        return existing_table(run, cropped(grid), options)
    by_names = replace(options, header_row=counts.index(most) + 1)
    if most == len(wanted) and not any(area.bottom > area.top for area in sheet.merged.get(counts.index(most), ())):
        return existing_table(run, cropped(grid), by_names)
    found = existing_table(run, cropped(grid), options)
    is_better = len(wanted.intersection(map(folded, found.positions))) >= most
    return found if is_better else existing_table(run, cropped(grid), by_names)


def _columns(sheet: Sheet, found: FoundTable, wanted: set[str]) -> tuple[int, int]:
    """The first and last. What stands apart, beyond an empty column, is something else, unless it works on the rows."""
    header = found.layout.header or 0
    merged = {column for area in sheet.merged.get(header, ()) for column in range(area.left, area.right + 1)}
    used = sorted({*found.positions.values(), *merged})
    blocks = [[at for _, at in run] for _, run in groupby(enumerate(used), lambda pair: pair[1] - pair[0])]
    named = {at for name, at in found.positions.items() if folded(name) in wanted}
    rows = found.layout.body[:2]

    def works_on_rows(block: list[int]) -> bool:
        cells = [(row, sheet.formulas.get((row, block[0]))) for row in rows]
        return bool(cells) and all(
            formula and any(area.top == area.bottom == row for area in formulas.areas_on(formula.text, sheet.title))
            for row, formula in cells
        )

    own = [block for block in blocks if not named.isdisjoint(block)] or [max(blocks, key=lambda block: len(block) > 1)]
    own += filter(works_on_rows, blocks)
    return min(block[0] for block in own), max(block[-1] for block in own)


def _rows(
    sheet: Sheet, found: FoundTable, area: Area, excel: ExcelTable | None, named: Collection[int]
) -> tuple[list[int], set[int]]:
    body, totals = found.layout.body, set(found.layout.totals)
    if excel:
        last = excel.area.bottom - excel.has_totals
        listed = set(body)
        while not excel.has_totals and last + 1 in listed:  # Another program may have added rows without growing it.
            last += 1
        filled = sorted({row for row, _ in sheet.filled(area._replace(bottom=last))})
        totals = {row for row in totals if row > last} | ({last + 1} if excel.has_totals else set())
        body = filled
    sums = _sums(sheet, area)
    last = max(body, default=area.top)
    sums = {row: cells for row, cells in sums.items() if cells.top <= last or cells.top in sums}  # Not a later table's.
    if len(found.layout.body) > 2:  # The user has said that these are data.
        sums = {row: cells for row, cells in sums.items() if row not in found.grid.sums or row not in found.layout.body}
    totals |= sums.keys()
    if sums and _starts_footer(sheet, sums, body, totals):
        totals |= {row for row in body if row > min(sums)}
    body = [row for row in body if row not in totals]
    while body and _is_prepared(sheet, area._replace(top=body[-1], bottom=body[-1]), named):
        body.pop()
    return body, totals


def _sums(sheet: Sheet, area: Area) -> dict[int, Area]:
    """The rows with a formula that adds up cells above it in its own column, each with those cells."""
    found: dict[int, Area] = {}
    for (row, column), formula in sheet.formulas.items():
        if not area.holds(row, column) or formula.is_block:
            continue
        used = formulas.areas_on(formula.text, sheet.title)
        above = [
            a for a in used if a.left == a.right == column and area.top - 1 <= a.top and area.top <= a.bottom < row
        ]
        if len(above) == len(used) and (len(above) > 1 or (above and ":" in formula.text)):
            neighbours = (sheet.formulas.get((row + step, column)) for step in (-1, 1))
            if not any(
                other and formulas.shifted(other.text, row - other.area.top, 0) == formula.text for other in neighbours
            ):
                found[row] = Area(min(a.top for a in above), column, max(a.bottom for a in above), column)
    return found


def _starts_footer(sheet: Sheet, sums: dict[int, Area], body: list[int], totals: set[int]) -> bool:
    """Whether the first sum is that of all data, and what follows builds on it, as shipping and tax do."""
    first, last = min(sums), max([*body, *totals])
    if last > first + _MOST_FOOTER_ROWS or not all(
        cells.bottom < first or cells.top in totals for cells in sums.values()
    ):
        return False
    closing = (formula for (row, _), formula in sheet.formulas.items() if row == last)
    return any(first <= area.top < last for formula in closing for area in formulas.areas_on(formula.text, sheet.title))


def _is_prepared(sheet: Sheet, row: Area, named: Collection[int]) -> bool:
    """Whether a row has only formulas that wait for its values."""
    cells = list(sheet.filled(row))
    is_waiting = not named or any(not sheet.is_filled(row.top, column) for column in named)
    return is_waiting and len(cells) <= row.right - row.left and all(cell in sheet.formulas for cell in cells)


def _end(sheet: Sheet, data: Area, totals: set[int], excel: ExcelTable | None) -> int:
    end = max(data.bottom, excel.area.bottom - excel.has_totals) if excel else data.bottom
    while end + 1 not in totals and any(sheet.filled(spare := data._replace(top=end + 1, bottom=end + 1))):
        above = [sheet.formulas.get((end, column)) for _, column in sheet.filled(spare)]
        if not _is_prepared(sheet, spare, ()) or (end > data.top and not all(above)):
            break
        end += 1
    under = data._replace(top=end + 1, bottom=MAX_SHEET_ROWS - 1)
    following = min((row for row, _ in sheet.filled(under)), default=end)
    for (row, _), formula in sheet.formulas.items() if totals else ():
        for area in formulas.areas_on(formula.text, sheet.title) if row in totals and row >= following else ():
            if area.top <= max(data.bottom, data.top) and area.bottom < following and not excel:
                end = max(end, area.bottom)
    return end


def _with_rows(found: FoundTable, header: int, body: list[int], totals: set[int]) -> FoundTable:
    grid, values = found.grid, found.values
    grid.rows += [[] for _ in range(max([header, *body[-1:], *totals]) + 1 - len(grid.rows))]
    if body != found.layout.body:
        known = {row: at for at, row in enumerate(found.layout.body)}
        values = [
            [cells[known[row]] if row in known else _raw(grid, row, column) for row in body]
            for cells, column in zip(values, found.positions.values(), strict=True)
        ]
    return replace(found, layout=Layout(header, body, sorted(totals)), values=values)


def _raw(grid: Grid, row: int, column: int) -> object:
    return None if is_blank(cell := cell_at(grid.rows[row], column)) else cell


def _row(grid: Grid, row: int) -> list[object]:
    return grid.rows[row] if row < len(grid.rows) else []
