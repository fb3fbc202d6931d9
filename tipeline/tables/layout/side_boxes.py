"""A box or a second list beside a table, beyond an empty column. Its total says nothing about the table's row."""

from collections.abc import Sequence
from itertools import groupby

from tipeline.sdk import display
from tipeline.tables.common.addresses import letters
from tipeline.tables.common.grid import Grid, is_blank, listed
from tipeline.tables.common.names import folded
from tipeline.tables.common.profile import Cells, filled, is_typed, kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import label_of
from tipeline.tables.layout.headings import rows_from

_ROWS_LOOKED_AT = 500


def drop_side_boxes(grid: Grid, header: int, wanted: Sequence[str], ask: Asker) -> None:
    """Empties all but the table that is meant, if one's total stands beside a record of another, or it is longer."""
    rows = grid.rows[header : header + _ROWS_LOOKED_AT]
    used = sorted({at for row in rows for at in filled(row)})
    runs = [[at for _, at in run] for _, run in groupby(enumerate(used), lambda pair: pair[1] - pair[0])]
    if len(runs) < 2:
        return
    parts = {span: [row[span.start : span.stop] for row in rows] for span in (range(r[0], r[-1] + 1) for r in runs)}
    lists = [span for span, part in parts.items() if len(filled(part[0])) > 1 and any(map(_is_record, part[1:]))]
    if not lists:
        return
    main = max(lists, key=lambda span: sum(len(filled(row)) for row in parts[span]))
    totals = {span: _totals(grid, header, span, part) for span, part in parts.items()}

    end = max(at for at, row in enumerate(parts[main]) if filled(row))

    def is_beside(one: range, other: range) -> bool:
        if other == main and sum(map(_is_record, parts[one][end + 1 :])) > 1:
            return True  # It goes on where the table has ended.
        return any(_is_record(parts[other][at]) for at in totals[one] - totals[other])

    others = [
        s for s in parts if s != main and (is_beside(s, main) or (s in lists and totals[s] and is_beside(main, s)))
    ]
    if not others or any(parts[span][0] == parts[main][0] for span in others):  # Those have been asked about.
        return
    spans, names = sorted([main, *others], key=min), set(map(folded, wanted))
    if names:
        named = [span for span in spans if not names.isdisjoint(map(folded, parts[span][0]))]
        if len(named) == 1:
            main = named[0]
    if not (names and len(named) == 1) and (names or not all(_is_box(parts[s], len(main)) for s in others)):
        headings = ([display(cell) for cell in parts[span][0] if not is_blank(cell)] for span in spans)
        choices = {
            letters(s.start): f"{_where(s).capitalize()[0]}{_where(s)[1:]}: {listed(h, 3)}"
            for s, h in zip(spans, headings, strict=True)
        }
        message = f"{grid.name} seems to have {len(spans)} tables side by side. Which one is meant?"
        answer = ask("side by side", message, choices | {"all": "They are one table"}, rows_from(grid, header, 8))
        if answer == "all":
            return
        main = spans[list(choices).index(answer)]
    spans.remove(main)
    gone = {at for span in spans for at in span}
    for row in grid.rows[header:]:
        for at in gone:
            row[at : at + 1] = [""] * (at < len(row))
    grid.struck = {cell for cell in grid.struck if cell[1] not in gone}
    grid.sums -= {row for row, _ in grid.sum_cells} - {row for row, at in grid.sum_cells if at not in gone}
    grid.beside = listed(list(map(_where, spans)))


def _where(span: range) -> str:
    return f"columns {letters(span[0])} to {letters(span[-1])}" if len(span) > 1 else f"column {letters(span[0])}"


def _is_record(cells: Cells) -> bool:
    return (
        len(filled(cells)) > 1 and any(map(is_typed, cells)) and not all(kind_of(c) in ("number", None) for c in cells)
    )


def _totals(grid: Grid, header: int, span: range, part: Sequence[Cells]) -> set[int]:
    """By their formula, or by a label with a figure to its right or under it."""
    found = {row - header for row, at in grid.sum_cells if at in span and 0 < row - header < len(part)}
    for row, cells in enumerate(part[1:], 1):
        for at, cell in enumerate(cells):
            if type(cell) is str and (label := label_of(cell)) and (label.meaning == "total" or not label.rest):
                under = part[row + 1][at : at + 1] if row + 1 < len(part) else []
                if "number" in map(kind_of, (*cells[at + 1 :], *under)):
                    found.add(row)
    return found


def _is_box(part: Sequence[Cells], width: int) -> bool:
    """It is narrower than the table, and has only labels and their figures."""
    kinds = [[kind_of(row[at]) for at in filled(row)] for row in part[1:]]
    is_narrow = max(map(len, part)) < width
    return is_narrow and all("text" not in row[1:] and "date" not in row[:1] for row in kinds)
