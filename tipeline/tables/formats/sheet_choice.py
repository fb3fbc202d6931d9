"""Which of a file's sheets or tables is meant, when the step names none."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from tipeline.sdk import Choice, Context, DataError, Question, Row, Value, display
from tipeline.tables.common.grid import is_blank, listed
from tipeline.tables.common.names import folded
from tipeline.tables.common.profile import is_typed

Rows: TypeAlias = Sequence[Sequence[Value]]

FIRST_ROWS = 40
"""As many as it takes to tell what a sheet is."""
_MOST_CHOICES = 12
_BY_HEADINGS = "Table with "


def choose_sheet(run: Context, name: str, sheets: Mapping[str, Rows], active: str, columns: Sequence[str]) -> str:
    """`sheets` has the first rows of each visible one. `active` is the one on which the book was saved."""
    filled = {title: rows for title, all_rows in sheets.items() if (rows := filled_rows(all_rows))}
    filled = having(columns, filled) or filled
    if len(filled) < 2:
        return next(iter(filled or sheets))
    first, *others = filled
    tables = [title for title, rows in filled.items() if is_table(rows)]
    if len(tables) == 1 and (active in tables or all(_is_prose(filled[t]) for t in filled if t not in tables)):
        return tables[0]  # The others are a cover or notes.
    if active in others:
        reason = f"{name} was saved on the sheet {active}, but its first sheet is {first}."
    elif alike := [title for title in others if _are_alike(first, title, filled)]:
        reason = f"{name} has the same columns on the sheets {listed([first, *alike])}."
    elif tables and (first not in tables or any(_is_cover(filled[first], filled[title]) for title in tables)):
        reason = f"The first sheet of {name}, {first}, does not look like a table."
    else:
        return first
    return ask_which(run, f"{reason} Which sheet is to be read?", filled, active)


def ask_which(run: Context, message: str, tables: Mapping[str, Rows], likely: str = "") -> str:
    def remembered(title: str) -> Row:
        """Table 2 is only a place, at which the next file may have another table."""
        if not re.fullmatch(r"Table \d+", title):
            return {"sheet": title}
        sheet = _BY_HEADINGS + _named(tables[title])
        return {"sheet": sheet} if _fitting(sheet, tables) == [title] else {}

    offered = [title for at, title in enumerate(tables) if at < _MOST_CHOICES or title == likely]
    if len(offered) < len(tables):
        message += " For one that is not listed, set the step's Sheet."
    choices = [Choice(title, f"Read {title}", remembered(title)) for title in offered]
    shown = [{"Name": title, "Headings": _named(tables[title])} for title in offered]
    return run.ask(Question("sheet", message, choices, shown))


def title_for(sheet: str, tables: Mapping[str, Rows], name: str) -> str:
    """A sheet such as "Table with Card and Limit" stands for the one table with those headings."""
    if sheet in tables or not sheet.startswith(_BY_HEADINGS):
        return sheet
    if len(fitting := _fitting(sheet, tables)) != 1:
        message = f"{name} has {'several tables' if fitting else 'no table'} with {sheet.removeprefix(_BY_HEADINGS)}."
        raise DataError(message, fix="Check the file, or empty the step's Sheet to be asked which table is meant.")
    return fitting[0]


def _fitting(sheet: str, tables: Mapping[str, Rows]) -> list[str]:
    return [title for title, rows in tables.items() if folded(_BY_HEADINGS + _named(rows)) == folded(sheet)]


def _named(rows: Rows) -> str:
    return listed(headings_of(filled_rows(rows)), 8)


def having(columns: Sequence[str], tables: Mapping[str, Rows]) -> dict[str, Rows]:
    """The tables with all the columns that the step names. None, if it names none."""
    wanted = set(map(folded, columns))
    return {
        title: rows
        for title, rows in tables.items()
        if wanted and any(wanted <= {folded(display(cell)) for cell in row} for row in rows[:FIRST_ROWS])
    }


def filled_rows(rows: Rows) -> Rows:
    return [row for row in rows if not all(map(is_blank, row))]


def is_table(rows: Rows) -> bool:
    return sum(_width(row) > 1 for row in rows[:FIRST_ROWS]) > 1


def headings_of(rows: Rows) -> list[str]:
    """Roughly: the first row that is about as full as any, and has a text."""
    widest = max(map(_width, rows[:FIRST_ROWS]), default=0)
    full = (row for row in rows[:FIRST_ROWS] if _width(row) > widest * 0.7)
    return [display(cell).strip() for cell in next(full, ()) if not is_blank(cell)]


def _is_prose(rows: Rows) -> bool:
    """As against a list of one column, such as addresses."""
    cells = [cell for row in rows[:FIRST_ROWS] for cell in row if not is_blank(cell)]
    return len(cells) < 2 or (len(cells) < 10 and any(len(display(cell).split()) > 4 for cell in cells))


def _is_cover(rows: Rows, other: Rows) -> bool:
    """A few lines such as "Period, March", in front of a larger table."""
    if _width(rows[0]) == 2 and all(any(map(is_typed, row)) for row in rows[1:]):
        return False
    return max(map(_width, rows)) <= 2 < max(map(_width, other)) and len(rows) < min(len(other) + 3, 15)


def _width(row: Sequence[Value]) -> int:
    return sum(not is_blank(cell) for cell in row)


def _are_alike(first: str, other: str, sheets: Mapping[str, Rows]) -> bool:
    """They have about the same headings, or the other has none and goes on with rows like those of the first."""
    ours, theirs = (_general_headings(title, sheets[title]) for title in (first, other))
    shared, larger = len(ours & theirs), max(len(ours), len(theirs))
    is_renamed = len(ours) == len(theirs) and shared >= max(3, 0.6 * larger)
    if is_renamed or shared >= 0.75 * larger or (shared == min(len(ours), len(theirs)) and shared > larger / 2):
        return True
    kinds = [[type(cell) for cell in row if not is_blank(cell)] for row in (sheets[first][-1], sheets[other][0])]
    return kinds[0] == kinds[1] and set(kinds[0]) != {str}


def _general_headings(title: str, rows: Rows) -> set[str]:
    """ "Jan sales" on the sheet Jan is the same as "Feb sales" on Feb, and "Plan 2025" as "Plan 2026"."""
    own_name = re.compile(rf"\b{re.escape(title)}\b|\d+", re.IGNORECASE)
    return {folded(own_name.sub("", heading)) for heading in headings_of(rows)}
