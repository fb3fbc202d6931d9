"""The one reader: from a file to a grid, from the grid to a table, from the table to rows."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress, pairwise, repeat, zip_longest
from pathlib import Path

from tipeline.sdk import Context, DataError, Question, Row, Value, display
from tipeline.tables.columns.column_types import Typist
from tipeline.tables.columns.debit_credit import with_side_columns
from tipeline.tables.columns.deductions import with_one_sign
from tipeline.tables.columns.directions import stated_figures
from tipeline.tables.columns.dittos import MAY_BE_WORDS, filled_down, names_filled_down, without_dittos
from tipeline.tables.columns.stray_figures import move_stray_figures
from tipeline.tables.columns.text_column import TextColumn
from tipeline.tables.columns.time_columns import with_times
from tipeline.tables.columns.twin_columns import with_twins_settled
from tipeline.tables.columns.typed_units import settle_typed_units
from tipeline.tables.columns.units import (
    confirm_currencies,
    in_one_unit,
    in_units_of_headings,
    in_whole_units,
    stated_units,
    with_shown_units,
)
from tipeline.tables.columns.void_rows import remarked_rows, void_rows
from tipeline.tables.common.addresses import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS, address, letters, parse_area
from tipeline.tables.common.cell_values import native
from tipeline.tables.common.file_locale import Conventions
from tipeline.tables.common.gc_pause import without_collector
from tipeline.tables.common.grid import ANOTHER_TABLE, Blocks, Grid, is_blank, listed
from tipeline.tables.common.looks import look_of
from tipeline.tables.common.measures import ANY_RATE, per_unit, unit_note
from tipeline.tables.common.names import column_named, folded
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.common.profile import Cells, cell_at, is_typed
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import DITTO_MARKS
from tipeline.tables.formats.loader import load_grid
from tipeline.tables.layout.blocks import with_block_titles, without_copies, without_repeats
from tipeline.tables.layout.body import Layout, columns_in, find_layout, rows_under
from tipeline.tables.layout.field_counts import check_short_lines, join_split_amounts, refuse_long_lines
from tipeline.tables.layout.groups import GROUP
from tipeline.tables.layout.headings import column_names, find_header, heading_rows, headings_of, is_headless, rows_from
from tipeline.tables.layout.margins import records_among, without_frame
from tipeline.tables.layout.merged_cells import fill_down
from tipeline.tables.layout.prefilled_rows import without_prefilled
from tipeline.tables.layout.samples import without_samples
from tipeline.tables.layout.several_tables import align_blocks, chosen_table, continued_sideways, first_block
from tipeline.tables.layout.side_boxes import drop_side_boxes
from tipeline.tables.reading.incomplete import confirm_complete
from tipeline.tables.reading.left_out import account_of, tell


@dataclass
class FoundTable:
    grid: Grid
    layout: Layout
    positions: dict[str, int]
    """Where each column is in the grid."""
    values: list[list[Value]]
    """Column by column."""
    conventions: Conventions
    currencies: dict[str, str] = field(default_factory=dict)
    """The sign of each column that shows just one."""
    units: dict[str, str] = field(default_factory=dict)
    """Of the columns for which a row of units or a title states one."""

    def note_currencies(self, run: Context) -> None:
        for name, values in zip(self.positions, self.values, strict=True):
            is_numeric = any(type(value) in (int, float) for value in values[:200])
            if is_numeric and (
                look := look_of(self.grid, self.layout.body, self.positions[name], self.currencies.get(name, ""))
            ):
                run.note_look(name, look.spelled(), values)
            if name in self.units:
                run.note_look(unit_note(name), self.units[name], values)
                if per_unit(self.units[name]):
                    run.note_look(unit_note(ANY_RATE), self.units[name], values)
            if name in self.currencies:
                run.note_amounts(self.currencies[name], values)

    def rows(self) -> list[Row]:
        with without_collector():
            return list(map(dict, map(zip, repeat(list(self.positions)), zip(*self.values, strict=True))))


def read_table(run: Context, path: Path, options: ReadOptions) -> list[Row]:
    with without_collector():
        grid = load_grid(run, path, options)
        run.check()
        table = find_table(grid, options, run.ask)
    table.note_currencies(run)
    tell(run, [account_of(grid)])
    return table.rows()


def find_table(grid: Grid, options: ReadOptions, ask: Callable[[Question], str]) -> FoundTable:
    asker = Asker(grid, ask, options.answers)
    header = None if options.range or grid.unit == "item" else _header(grid, options)
    _settle_shown_signs(grid, header, options, asker)
    if header is not None and (blocks := continued_sideways(grid, header, asker)):
        tables = [find_table(block, options, ask) for block in blocks]
        grid.leave_out(range(header), "above the headings")
        grid.left_out |= {at: reason for block in blocks for at, reason in block.left_out.items() if at > header}
        return replace(_stacked(tables), grid=grid)
    if header is not None and not options.keep_all_rows:
        drop_side_boxes(grid, header, options.columns, asker)
    layout, headings = _locate(grid, options, asker, reading=True)
    if not headings and not layout.body and grid.unit != "item":
        message = f"{grid.name} is empty: it has not even headings. What made it may have failed, or not finished."
        asker("empty file", message, {"accept": "Go on with no rows"}, [])
    if not options.range:
        confirm_complete(grid, len(layout.body), asker)
    kept = _without_struck(grid, _without_filtered(grid, layout.body, asker), asker)
    sources = _copied_from(grid, layout.body, set(kept)) if len(kept) < len(layout.body) else set()
    layout.body = sorted([*kept, *sources]) if sources else kept
    table = _typed(grid, layout, headings, options, asker)
    return _without_rows(table, sources, headings) if sources else table


def _copied_from(grid: Grid, body: list[int], kept: set[int]) -> set[int]:
    """The rows left out that a ditto mark, or an empty first cell, in a kept row refers to."""
    needed = set(kept)
    first = min((place for at in body[:20] for place, cell in enumerate(grid.rows[at]) if cell != ""), default=0)
    for at, above in pairwise(reversed(body)):
        if at in needed and above not in needed:
            texts = {cell.strip() for cell in grid.rows[at] if type(cell) is str}
            if is_blank(cell_at(grid.rows[at], first)) or texts & (DITTO_MARKS | MAY_BE_WORDS):
                needed.add(above)
    return needed - kept


def existing_table(run: Context, grid: Grid, options: ReadOptions) -> FoundTable:
    """For a step that changes the table. It is asked where the rows are, but not what their cells mean."""
    layout, headings = _locate(grid, options, Asker(grid, run.ask, options.answers), reading=False)
    return _typed(grid, layout, headings, options, None)


def text_rows(
    run: Context, grid: Grid, keep_all_rows: bool = False, answers: Mapping[str, str] | None = None
) -> list[Row]:
    """The data under the headings that a grid starts with. Nothing is converted."""
    options = ReadOptions(keep_all_rows=keep_all_rows, answers=answers or {})
    header = next(iter(rows_from(grid, 0, 1)), None)
    if header is None:
        return []
    asker = Asker(grid, run.ask, options.answers)
    layout, headings = _lay_out(grid, heading_rows(grid, header, confirmed=False), None, options, asker, reading=True)
    layout.body = _without_struck(grid, layout.body, asker)
    headings, cells = _with_groups(grid, layout, headings)
    positions = _positions(headings, cells)
    tell(run, [account_of(grid)])
    return [{name: cells[at][row] for name, at in positions.items()} for row in range(len(layout.body))]


def rows_as_they_are(grid: Grid) -> list[Row]:
    """The rows under the first one that is not empty. Nothing is left out and nothing is converted."""
    header, *body = rows_under(grid, None) or [-1]
    if not body:
        return []
    positions = _positions(headings_of(grid, range(header, header + 1)), columns_in(grid, body))
    return [{name: native(grid.rows[row][at]) for name, at in positions.items()} for row in body]


def _stacked(blocks: Sequence[FoundTable]) -> FoundTable:
    first, rows = blocks[0], [row for block in blocks for row in block.rows()]
    positions = {name: at for block in blocks for name, at in block.positions.items()} | first.positions
    layout = Layout(first.layout.header, [at for block in blocks for at in block.layout.body])
    values = [[row.get(name) for row in rows] for name in positions]
    return FoundTable(first.grid, layout, positions, values, first.conventions, first.currencies, first.units)


def _locate(grid: Grid, options: ReadOptions, ask: Asker, *, reading: bool) -> tuple[Layout, list[str]]:
    if options.range and _crop(grid, options.range):
        options = replace(options, keep_all_rows=True)
    if grid.unit == "item":
        return Layout(0, rows_under(grid, 0)), headings_of(grid, range(1)) if grid.rows else []
    header = _header(grid, options)
    is_confirmed = bool(options.header_row or (header is not None and _has_columns(grid, header, options.columns)))
    if header is not None and not is_confirmed and is_headless(grid, header):
        header = header if _has_headings(grid, header, ask, reading) else None
    if header is None:
        return Layout(None, rows_under(grid, None)), []
    rows, end = heading_rows(grid, header, confirmed=is_confirmed), None
    if reading and not options.keep_all_rows and len(rows) == 1:
        first = header if options.header_row else first_block(grid, header)
        rows = range(first, first + 1) if align_blocks(grid, first, ask) else rows
    if not options.keep_all_rows and (table := chosen_table(grid, rows, ask, is_named=is_confirmed)):
        rows, end = heading_rows(grid, table.start, confirmed=is_confirmed), table.stop
    if not reading:
        options = replace(options, fill_merged=False)
    else:
        as_text = {folded(name) for name, kind in options.types.items() if kind != "number"}
        named = {at: name for at, name in enumerate(headings_of(grid, rows)) if name and folded(name) not in as_text}
        settle_typed_units(grid, range(rows.stop, end or len(grid.rows)), named, options.empty_values)
    return _lay_out(grid, rows, end, options, ask, reading=reading)


def _lay_out(
    grid: Grid, rows: range, end: int | None, options: ReadOptions, ask: Asker, *, reading: bool
) -> tuple[Layout, list[str]]:
    headings = headings_of(grid, rows)
    ask.names = {at: name for at, name in enumerate(column_names(headings)) if headings[at]}
    if options.fill_merged:
        grid.fill_merged()
    elif options.fill_merged is None:
        fill_down(grid, rows.stop, ask)
    grid.leave_out(range(rows[0]), "above the headings")
    body = rows_under(grid, rows[-1])
    if end is not None:
        body = grid.narrowed(body, [at for at in body if at < end], ANOTHER_TABLE)
    blocks: Blocks = {}
    notes: list[int] = []
    if not options.keep_all_rows:
        rest, blocks = without_repeats(grid, rows, body, ask if reading else None)
        body = grid.narrowed(body, rest, "repeated headings and their titles")
        if reading:
            body = grid.narrowed(body, without_copies(grid, body, blocks, ask), "a copy")
            body = grid.narrowed(body, without_samples(grid, body, ask), "an example")
        body, notes = without_frame(grid, body, ask.names)
        if reading:
            body = grid.narrowed(body, without_prefilled(grid, body, ask.names), "no entry")
    refuse_long_lines(grid, body, len(headings))
    if reading:
        join_split_amounts(grid, body, headings, ask)
    layout = Layout(rows[-1], body)
    if not options.keep_all_rows:
        layout = find_layout(grid, rows[-1], body, ask, reading=reading)
        if reading and layout.body and (records := records_among(notes, body, ask)):
            layout.extend(records)
            grid.left_out = {at: reason for at, reason in grid.left_out.items() if at not in records}
        layout.levels = with_block_titles(layout.levels, blocks, layout.body) if reading else []
    check_short_lines(grid, layout.body, ask)
    return layout, headings


def _typed(
    grid: Grid, layout: Layout, stated_headings: list[str], options: ReadOptions, ask: Asker | None
) -> FoundTable:
    headings, cells = _with_groups(grid, layout, stated_headings)
    positions = _positions(_without_side_note(headings, cells) if ask else headings, cells)
    if not positions:
        return FoundTable(grid, layout, {}, [], Conventions())
    if ask and not (options.keep_all_rows or options.columns):
        positions = with_twins_settled(positions, headings, cells, layout.body, ask)
    chosen = {name: column_named(name, positions) for name in options.columns or positions}
    empty = {"", *(text.strip() for text in options.empty_values)}
    if ask:
        empty |= _emptied_errors(grid, layout.body, {positions[heading] for heading in chosen.values()}, empty, ask)
        as_they_are = {column_named(name, positions) for name, kind in options.types.items() if kind != "number"}
        for name, at in positions.items():
            if name not in as_they_are:
                cells[at] = with_shown_units(grid, layout.body, at, name, cells[at])
    columns = {name: TextColumn(grid, layout.body, at, name, cells[at], empty) for name, at in positions.items()}
    is_typed_by_hand = grid.unit != "item" and not options.keep_all_rows
    if ask and is_typed_by_hand and move_stray_figures(list(columns.values()), ask):
        return _typed(grid, layout, stated_headings, options, ask)
    for left, name in pairwise(["", *columns]):
        if ask and (meant := without_dittos(columns[name], columns.get(left), ask)):
            columns[name] = TextColumn(grid, layout.body, positions[name], name, meant, empty)
    void = void_rows(list(columns.values()), layout.body, ask) if ask and is_typed_by_hand else set()
    if ask and is_typed_by_hand and options.columns:
        unread = [column for name, column in columns.items() if name not in chosen.values()]
        void |= remarked_rows(unread, [columns[name] for name in chosen.values()], layout.body, ask)
    for name, kind in options.types.items():
        columns[column_named(name, positions)].wanted = kind
    titles = " ".join(display(cell) for row in grid.rows[: min(layout.header or 0, 50)] for cell in row)
    typist = Typist(list(columns.values()), titles, options, ask, layout.totals)
    parts = [
        (name + ending, positions[heading], values)
        for name, heading in chosen.items()
        for ending, values in typist.typed(columns[heading]).items()
    ]
    places = dict(zip(column_names([name for name, _, _ in parts]), (at for _, at, _ in parts), strict=True))
    typed = dict(zip(places, (values for _, _, values in parts), strict=True))
    if ask:
        typed |= with_times(typed, {name: columns[heading] for name, heading in chosen.items()}, ask)
        unlisted = {name: column for name, column in columns.items() if name not in chosen.values()}
        mark = typist.conventions.mark or "."
        others = {name: column.plain_values(mark) for name, column in unlisted.items() if name not in typed}
        stated = stated_figures(grid, layout.totals, {name: positions[name] for name in others} | places, mark)
        for name, values in typed.items():
            typed[name] = with_one_sign(name, values, partial(_place, grid, layout.body), ask, layout.body)
        typed = with_side_columns(typed, others, stated, layout.body, options.credit, ask)
        if not options.keep_all_rows and options.fill_merged is not False:
            typed |= filled_down(typed, places, cells, layout, ask)
            typed |= names_filled_down(typed, layout, ask)
    units = stated_units(grid, layout.body, typed, places, titles) if ask else {}
    if ask:
        confirm_currencies(typed, titles, layout.body, ask)
    for settle in (in_whole_units, in_units_of_headings, in_one_unit):
        if ask and (settled := settle(typed, units, layout.body, ask)):
            typed, units = {**typed, **settled}, {name: unit for name, unit in units.items() if name not in settled}
    signs = {name: sign for name, heading in chosen.items() if (sign := typist.currencies.get(columns[heading]))}
    table = FoundTable(grid, layout, places, list(typed.values()), typist.conventions, signs, units)
    grid.leave_out(sorted(void), "cancelled")
    return _without_rows(table, void, headings) if void else table


def _place(grid: Grid, body: list[int], at: int) -> str:
    return f"on {grid.where(body[at])} of {grid.name}"


def _without_rows(table: FoundTable, void: set[int], headings: Sequence[str]) -> FoundTable:
    """They go last, since the next row may take a name or a date from one. A column of only their marks goes too."""
    kept = [at not in void for at in table.layout.body]
    body = list(compress(table.layout.body, kept))
    columns = {name: list(compress(values, kept)) for name, values in zip(table.positions, table.values, strict=True)}
    positions = {
        name: at
        for name, at in table.positions.items()
        if cell_at(headings, at) or any(value is not None for value in columns[name])
    }
    values = [columns[name] for name in positions]
    return replace(table, layout=replace(table.layout, body=body), positions=positions, values=values)


def _with_groups(grid: Grid, layout: Layout, headings: list[str]) -> tuple[list[str], list[Cells]]:
    """The headings and the columns. The names of groups go into their own column, or else into new ones."""
    cells = columns_in(grid, layout.body, len(headings))
    for place, names in [*layout.groups.items(), *enumerate(layout.levels, len(cells))]:
        cells[place : place + 1] = [[names.get(at, "") for at in layout.body]]
        headings = [*headings, *[""] * (len(cells) - len(headings))]
        headings[place] = headings[place] or GROUP
    return headings, cells


def _crop(grid: Grid, text: str) -> bool:
    """Empty what is outside the range. Returns whether it names its last row."""
    area = parse_area(text)
    if ":" not in text:
        area = area._replace(bottom=MAX_SHEET_ROWS - 1, right=MAX_SHEET_COLUMNS - 1)
    closed = area.bottom < MAX_SHEET_ROWS - 1
    grid.rows = [
        [""] * min(area.left, len(row)) + row[area.left : area.right + 1] if at >= area.top else []
        for at, row in enumerate(grid.rows[: area.bottom + 1] if closed else grid.rows)
    ]
    return closed


def _header(grid: Grid, options: ReadOptions) -> int | None:
    if options.header_row is None:
        return find_header(grid, options.columns)
    if options.header_row == 0:
        return None
    header = bisect_right(grid.numbers, options.header_row) - 1 if grid.numbers else options.header_row - 1
    if header >= len(grid.rows) or all(map(is_blank, grid.rows[header])):
        raise DataError(
            f"There are no headings on {grid.unit} {options.header_row} of {grid.name}.",
            fix="Correct Header row, or leave it empty to have the headings found.",
        )
    return header


def _has_columns(grid: Grid, header: int, columns: Sequence[str]) -> bool:
    return bool(columns) and set(map(folded, columns)) <= set(map(folded, grid.rows[header]))


def _has_headings(grid: Grid, header: int, ask: Asker, reading: bool) -> bool:
    """Rows can only be added or changed under headings."""
    choices = ({"data": "Data: there are no headings"} if reading else {}) | {"headings": "Headings"}
    message = f"{grid.where(header).capitalize()} of {grid.name} looks like data, not like headings. Which is it?"
    return (
        ask(
            "first row",
            message,
            choices,
            rows_from(grid, header, 4),
            # Not by the row's number, which a longer title in the next file would change.
            lambda key: {"answers": {"first row": key}} if key == "headings" else {"headerRow": 0},
        )
        == "headings"
    )


def _settle_shown_signs(grid: Grid, header: int | None, options: ReadOptions, ask: Asker) -> None:
    marked, grid.reversed_signs = grid.reversed_signs, {}
    for place, rows in sorted(marked.items()):
        name = "" if header is None else display(cell_at(grid.rows[header], place)).strip()
        rows = {at for at in rows if (header is None or at > header) and type(grid.rows[at][place]) in (int, float)}
        if options.range and ":" in options.range:
            rows = {at for at in rows if parse_area(options.range).holds(at, place)}
        if not rows:
            continue
        number = grid.rows[min(rows)][place]
        message = (
            f"{address(min(rows), place)} of {grid.name} holds {display(number)}, but its format shows it as "
            f"{'negative' if number > 0 else 'positive'}. Which counts in such cells?"
        )
        choices = {"shown": f"What is shown: {display(-number)}", "stored": f"What Excel adds up: {display(number)}"}
        if ask(f"shown signs in “{name or letters(place)}”", message, choices, sorted(rows)) == "shown":
            for at in rows:
                grid.rows[at][place] *= -1


def _without_filtered(grid: Grid, body: list[int], ask: Asker) -> list[int]:
    if grid.filtered.isdisjoint(body) if grid.filtered else True:
        return body
    visible = [at for at in body if at not in grid.filtered]
    answer = ask(
        "filter",
        f"A filter in {grid.name} shows {len(visible):,} of {len(body):,} rows, and hides those below. Which count?",
        {"all": f"All {len(body):,} rows", "visible": f"Only the {len(visible):,} shown"},
        [at for at in body if at in grid.filtered],
    )
    return body if answer == "all" else grid.narrowed(body, visible, "hidden by the filter")


def _without_struck(grid: Grid, body: list[int], ask: Asker) -> list[int]:
    struck = {row for row, at in grid.struck if row < len(grid.rows) and not is_blank(cell_at(grid.rows[row], at))}
    if not struck or not (rows := [at for at in body if at in struck]):
        return body
    message = (
        f"{grid.name} has cells that are struck out or noted as cancelled, on {grid.where(*rows)}. Do such rows count?"
    )
    answer = ask("struck out", message, {"leave": "No: leave them out", "read": "Yes: read them"}, rows)
    return body if answer == "read" else grid.narrowed(body, [at for at in body if at not in struck], "struck out")


def _emptied_errors(grid: Grid, body: list[int], places: set[int], empty: set[str], ask: Asker) -> set[str]:
    """The texts of the error cells, if they are to be read as empty."""
    rows = set(body) if grid.errors else set()
    errors = {cell: text for cell, text in grid.errors.items() if cell[0] in rows and cell[1] in places}
    if not (errors := {cell: text for cell, text in sorted(errors.items()) if text not in empty}):
        return set()
    answer = ask(
        "error cells",
        f"{grid.name} has errors in place of values: {listed([f'{e} in {address(*at)}' for at, e in errors.items()])}.",
        {"text": "Keep them as text, so that calculating with one fails", "empty": "Read them as empty cells"},
        list(dict.fromkeys(row for row, _ in errors)),
    )
    return set(errors.values()) if answer == "empty" else set()


def _without_side_note(headings: list[str], cells: Sequence[Cells]) -> list[str]:
    """Such as "Rate" and 0.45 beside the headings, beyond an empty column and with nothing under them."""
    if "" not in headings or not cells[0]:
        return headings
    used = max((at for at, column in enumerate(cells) if not all(map(is_blank, column))), default=0)
    end = next((at for at in range(used + 1, len(headings)) if not headings[at]), len(headings))
    return headings[:end] if any(map(is_typed, headings[end:])) else headings


def _positions(headings: Sequence[str], cells: Sequence[Cells]) -> dict[str, int]:
    """Of the columns that have a heading or a value."""
    pairs = enumerate(zip_longest(headings, cells, fillvalue=""))
    names = {at: heading for at, (heading, column) in pairs if heading or not all(map(is_blank, column))}
    return dict(zip(column_names(list(names.values()), list(names)), names, strict=True))
