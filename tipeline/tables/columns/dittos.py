"""A ditto mark stands for the cell above it. So may an empty cell under the name of its group."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import accumulate, compress, pairwise, starmap

from tipeline.sdk import Value, display
from tipeline.sdk.periods import keys_of
from tipeline.tables.columns.text_column import TextColumn
from tipeline.tables.common.gaps import names_a_party
from tipeline.tables.common.grid import Grid, is_blank, listed
from tipeline.tables.common.profile import Cells, filled, is_typed, kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.titles import is_total_of
from tipeline.tables.common.words import DITTO_MARKS, is_adjustment, labels_among, plain, subject_of, words_of
from tipeline.tables.layout.body import Layout

MAY_BE_WORDS = frozenset(("Do", "DO", "same", "Same", "SAME"))
_BESIDE_THURSDAY = frozenset(("mo", "mo.", "di", "di.", "mi", "mi.", "fr.", "plan", "re"))
"""Among these, "do" is a word."""
_UNITS = frozenset(("unit", "units", "uom", "einheit", "unite"))
_LENGTHS = frozenset(("mm", "cm", "m", "ft", "yd", "'", "’", "′"))
_SYMBOLS = frozenset(("symbol", "character"))
_OVER_DAYS = frozenset((
    "date", "day", "datum", "tag", "buchungstag", "buchungsdatum", "fecha", "data", "dato", "tarih", "booking",
    "posting", "transaction", "entry", "order", "invoice",
))  # fmt: skip
"""Under another heading, such as "Paid on", an empty cell may mean not yet."""
_SAMPLE_ROWS = 200
_FILL_OR_KEEP = {"fill": "Yes: repeat the value above", "keep": "No: it is empty"}


def without_dittos(column: TextColumn, left: TextColumn | None, ask: Asker) -> Cells | None:
    """None if the column has no such marks."""
    marks = {text for text, tidy in column.spellings.items() if tidy in DITTO_MARKS or text in DITTO_MARKS}
    marks |= MAY_BE_WORDS.intersection(column.spellings)
    if not marks:
        return None
    if not _BESIDE_THURSDAY.isdisjoint(map(str.casefold, column.texts)):
        marks -= {"do", "do.", "Do.", "DO.", "Do", "DO"}
    rows = [at for at, cell in enumerate(column.cells) if type(cell) is str and cell in marks]
    if not rows:
        return None

    def meant(above: Value, cell: Value) -> Value:
        return above if type(cell) is str and cell in marks and not is_blank(above) else cell

    down, choices = list(accumulate(column.cells, meant)), {"above": "The value above it"}
    if left and _are_alike(left, column) and any(left.cells[at] not in ("", down[at]) for at in rows):
        choices["left"] = "The value to its left"
    may_be_inches = words_of(column.name) & _UNITS and not _LENGTHS.isdisjoint(map(str.casefold, column.texts))
    if (may_be_inches or words_of(column.name) & _SYMBOLS) and not any(map(str.isalpha, "".join(marks))):
        choices["keep"] = "Itself, as for inches"
    elif not marks.isdisjoint(MAY_BE_WORDS):
        choices["keep"] = "Itself: it is a word"
    if len(choices) == 1:
        return down
    message = f"What does {column.where(column.spellings[column.cells[rows[0]]])} stand for?"
    answer = ask(
        "ditto marks" if "left" in choices else f"ditto marks in “{column.name}”",
        message,
        choices,
        column.body[max(rows[0] - 1, 0) :],
    )
    if answer == "left" and left:
        return [
            other if type(cell) is str and cell in marks else cell
            for other, cell in zip(left.cells, column.cells, strict=True)
        ]
    return down if answer == "above" else None


def _are_alike(left: TextColumn, column: TextColumn) -> bool:
    """As the columns of months or weeks are, or two that often have the same value."""
    names = (left.name, column.name)
    if keys_of(names) or len({re.sub(r"\d+", "", name) for name in names}) == 1:
        return True
    pairs = list(zip(left.cells[:_SAMPLE_ROWS], column.cells, strict=False))
    return sum(one == other != "" for one, other in pairs) * 2 >= len(pairs)


def filled_down(
    columns: Mapping[str, list[Value]], places: Mapping[str, int], cells: Sequence[Cells], layout: Layout, ask: Asker
) -> dict[str, list[Value]]:
    """The first columns, if a name or a date stands in them only on the first row of its group."""
    first = min(ask.names, default=0)
    if ask.grid.unit == "item" or len(cells) < first + 2 or "" not in cells[first]:
        return {}
    empty = [is_blank(cell) for cell in cells[first]]
    lone = (row for at in compress(layout.body, empty) if len(filled(row := ask.grid.rows[at])) == 1)
    if not all(any(map(is_typed, row)) for row in lone):
        return {}
    leading = [first] if _names_groups(cells[first], empty, ask.names.get(first, "")) else []
    while leading and (place := leading[-1] + 1) < len(cells) - 1:
        if not _names_groups(cells[place], empty, ask.names.get(place, "")):
            break
        leading.append(place)
    if not (names := [name for name, place in places.items() if place in leading]):
        return {}
    is_closed = _end_with_totals(cells[first], layout, ask.grid) or _are_set_apart(empty, layout.body, ask.grid)
    runs = sum(is_empty and not before for before, is_empty in pairwise(empty))
    said = [cell for cell in cells[first] if not is_blank(cell)]
    is_diary = places[names[0]] == first and _OVER_DAYS.issuperset(plain(names[0]).split())
    is_diary = is_diary and _are_days_in_order(columns[names[0]])
    is_statement = is_diary and any(label.meaning == "balance" for label in labels_among(columns).values())
    is_rare = runs < 2 or sum(empty) * 3 < len(empty) or len(set(said)) * 4 < len(said) * 3
    if is_rare and not is_closed:
        if is_statement and not empty[-1]:
            del names[1:]
        else:
            names, is_diary = _left_to_first_line(places, cells, empty, layout, ask), False
            if len(names) < 2:
                return {}
    if not is_closed and not is_diary:
        message = (
            f"{ask.grid.name} has nothing under {listed([f'“{name}”' for name in names])} on "
            f"{ask.grid.where(*compress(layout.body, empty))}. "
            "Does such a cell mean the same as the one above it?"
        )
        start = empty.index(True) - 1
        if ask("empty first cells", message, _FILL_OR_KEEP, layout.body[start : start + 6]) == "keep":
            return {}
    return {
        name: list(accumulate(columns[name], lambda above, value: above if value is None else value)) for name in names
    }


def names_filled_down(columns: Mapping[str, list[Value]], layout: Layout, ask: Asker) -> dict[str, list[Value]]:
    """The columns such as Employee, wherever they stand, that have each name only on the first of its rows."""
    grid, meant = ask.grid, dict[str, list[Value]]()
    for name, values in columns.items() if grid.unit != "item" else ():
        if not names_a_party(name) or not values or values[0] is None:
            continue
        empty, said = [value is None for value in values], [display(value) for value in values if value is not None]
        runs = sum(is_empty and not before for before, is_empty in pairwise(empty))
        if sum(empty) * 3 < len(empty) or len(set(said)) * 4 < len(said) * 3 or (runs < 2 and len(said) > 1):
            continue
        rows = list(compress(layout.body, empty))
        if not all(any(map(is_typed, grid.rows[at])) for at in rows):
            continue
        is_own_file = len(said) == 1 and bool(words := words_of(said[0])) and words <= words_of(grid.name)
        is_closed = _end_with_totals(["" if value is None else value for value in values], layout, grid)
        if not (is_own_file or is_closed or _are_set_apart(empty, layout.body, grid)):
            message = (
                f"{grid.name} has nothing under “{name}” on {grid.where(*rows)}. "
                "Does such a cell mean the same as the one above it?"
            )
            start = empty.index(True) - 1
            if ask("empty first cells", message, _FILL_OR_KEEP, layout.body[start : start + 6]) == "keep":
                continue
        meant[name] = list(accumulate(values, lambda above, value: above if value is None else value))
    return meant


def _left_to_first_line(
    places: Mapping[str, int], cells: Sequence[Cells], empty: list[bool], layout: Layout, ask: Asker
) -> list[str]:
    """Such as the date and the key, which only the second line of a job lacks. It has its own text and figure."""
    body, rows = layout.body, ask.grid.rows
    lines = list(compress(range(len(body)), empty))
    if not all(
        body[at] == body[at - 1] + 1 and {"number", "text"} <= set(map(kind_of, rows[body[at]])) for at in lines
    ):
        return []
    if empty[-1] and any(is_adjustment(cell) for cell in rows[body[-1]] if type(cell) is str):
        return []
    named = {name: cells[at] for name, at in places.items() if _names_groups(cells[at], empty, name)}
    return [name for name, column in named.items() if all(is_blank(column[at]) for at in lines)]


def _names_groups(cells: Cells, empty: list[bool], heading: str) -> bool:
    """Whether it is filled where each group starts, has gaps, and holds no amounts."""
    blanks = list(map(is_blank, cells))
    if (
        blanks[0]
        or not any(blanks)
        or any(blank and not is_empty for blank, is_empty in zip(blanks, empty, strict=True))
    ):
        return False
    return kind_of(cells[0]) != "number" or subject_of(heading) in ("code", "date")


def _end_with_totals(names: Cells, layout: Layout, grid: Grid) -> bool:
    """Whether there are several groups, and totals stand between them all, or name each that has empty cells."""
    starts, body = [row for row, name in enumerate(names) if not is_blank(name)], layout.body

    def sums_before(row: int) -> list[Cells]:
        end = body[row] if row < len(body) else max(layout.totals, default=0) + 1
        return [cells for cells in grid.rows[body[row - 1] + 1 : end] if any(map(is_typed, cells))]

    def is_named(start: int, end: int) -> bool:
        return any(is_total_of(display(cell), display(names[start])) for cells in sums_before(end) for cell in cells)

    starts[1:] = [row for before, row in pairwise(starts) if names[row] != names[before] or sums_before(row)]
    groups = [(start, end) for start, end in pairwise([*starts, len(body)]) if any(map(is_blank, names[start:end]))]
    if len(starts) < 2 or not layout.totals:
        return False
    return all(map(sums_before, starts[1:])) or all(starmap(is_named, groups))


def _are_set_apart(empty: list[bool], body: list[int], grid: Grid) -> bool:
    """Whether each name but the first stands under an empty row, and no other row does."""
    gaps = [at > before + 1 and all(map(is_blank, grid.rows[at - 1])) for before, at in pairwise(body)]
    return any(gaps) and all(gap != is_empty for gap, is_empty in zip(gaps, empty[1:], strict=True))


def _are_days_in_order(values: list[Value]) -> bool:
    days = [value for value in values if value is not None]
    if not all(type(day) is date for day in days):
        return False
    return all(a < b for a, b in pairwise(days)) or all(a > b for a, b in pairwise(days))
