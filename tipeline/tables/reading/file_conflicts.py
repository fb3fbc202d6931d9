"""What shows only when the files of a folder are held against each other."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from statistics import median

from tipeline.sdk import Row, display
from tipeline.sdk.currencies import currency_of
from tipeline.tables.columns.deductions import with_one_sign
from tipeline.tables.columns.missing_years import with_years
from tipeline.tables.columns.money import CURRENCY_CHOICES, CURRENCY_ENDING, unit_key
from tipeline.tables.columns.time_columns import in_one_notation, is_in_hours
from tipeline.tables.common.grid import listed
from tipeline.tables.common.measures import measure_in, measure_of
from tipeline.tables.common.names import find_column, folded
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.scales import scale_of
from tipeline.tables.common.words import subject_of

_COPY_MARKS = re.compile(r"\.\w+$|\(\d+\)|\b(copy( of)?( \d)?|kopie|copie|copia|v\d|final|corrected)\b|\W")
_MONTH = 31
_FEWEST_UNDATED_ROWS = 3


def without_copied_files(tables: Mapping[str, list[Row]], ask: Asker) -> dict[str, list[Row]]:
    """A file may be a copy if one has the other's rows, or some of them and a name such as "Leeds (1)"."""
    kept: dict[str, list[Row]] = {}
    contents: dict[str, frozenset[int]] = {}
    holders = defaultdict[int, list[str]](list)
    stems = {name: _COPY_MARKS.sub("", name.casefold().replace("_", " ")) for name in tables}
    for name in sorted(tables, key=len):
        rows = kept[name] = tables[name]
        columns = sorted(rows[0], key=folded) if rows else []
        own = contents[name] = frozenset(hash(repr([row[column] for column in columns])) for row in rows)
        is_dated = bool(_days(rows[:1]))
        for other, shared in Counter(other for row in own for other in holders.get(row, ())).most_common():
            changed = min(len(own), len(contents[other])) - shared
            is_within = not changed and (is_dated or min(len(rows), len(tables[other])) >= _FEWEST_UNDATED_ROWS)
            is_corrected = is_dated and changed == 1 and shared > 1
            if other not in kept or not (is_within or is_corrected or stems[name] == stems[other]):
                continue
            message = f"{name} has {'the same rows as' if own == contents[other] else 'some of the rows of'} {other}."
            choices = {"leave": f"Only {other}", "replace": f"Only {name}", "both": "Both"}
            if (answer := ask(f"copy “{name}”", f"{message} Which counts?", choices, ())) != "both":
                del kept[name if answer == "leave" else other]
            break
        for row in own:
            holders[row].append(name)
    return {name: kept[name] for name in tables if name in kept}


def part_currencies(tables: Mapping[str, list[Row]], signs: Mapping[str, Mapping[str, str]], ask: Asker) -> None:
    """As if the amounts stood in one file. `signs` has, by file and column, the one currency that is shown there."""
    for column in {folded(column): column for name in reversed(list(tables)) for column in signs[name]}.values():
        shown = {name: signs[name][own] for name in tables if (own := find_column(column, signs[name]))}
        firsts = {currency_of(sign): f"{sign} in {name}" for name, sign in reversed(shown.items())}
        unsplit = [name for name, rows in tables.items() if rows and not find_column(column + CURRENCY_ENDING, rows[0])]
        answer = "split"
        if len(unsplit) == sum(map(bool, tables.values())):
            if len(firsts) < 2:
                continue
            message = f"The amounts under “{column}” cannot be added up: they are {listed(sorted(firsts.values()))}."
            answer = ask(f"currencies in “{column}”", message, CURRENCY_CHOICES, ())
        for name in unsplit:
            own = find_column(column, tables[name][0]) or column
            for row in tables[name]:
                sign = shown.get(name) if type(row.get(own)) in (int, float) else None
                if answer == "split":
                    row[own + CURRENCY_ENDING] = sign
                elif sign:
                    row[own] = f"{display(row[own])} ({sign})"


def part_units(tables: Mapping[str, list[Row]], units: Mapping[str, Mapping[str, str]], ask: Asker) -> None:
    """Such as kg in one file and lb in another. A file that states no unit differs from one in pence or thousands."""
    for column in {folded(column): column for name in reversed(list(tables)) for column in units[name]}.values():
        stated = {name: units[name].get(find_column(column, units[name]) or "", "") for name in tables if tables[name]}
        unstated = "whole units"
        if not any(map(scale_of, stated.values())):
            unstated = "in no stated unit"
            named = {name: unit for name, unit in stated.items() if unit and not currency_of(unit)}
            stated = named | dict.fromkeys(_of_another_size(tables, column, named), "")
        firsts = {
            scale_of(unit) or measure_of(unit) or unit_key(unit): f"{unit or unstated} in {name}"
            for name, unit in reversed(stated.items())
        }
        if len(firsts) < 2:
            continue
        message = f"The figures under “{column}” cannot be added up: they are {listed(sorted(firsts.values()))}."
        choices = CURRENCY_CHOICES | {"split": "Put the unit in a column of its own", "same": "The units are the same"}
        answer = ask(f"units in “{column}”", message, choices, ())
        for name, unit in stated.items():
            own = find_column(column, tables[name][0]) or column
            for row in tables[name]:
                if answer == "split":
                    row.setdefault(f"{own} unit", unit or None)
                elif answer == "text" and unit and type(row.get(own)) in (int, float):
                    row[own] = f"{display(row[own])} ({unit})"


def _of_another_size(tables: Mapping[str, list[Row]], column: str, units: Mapping[str, str]) -> list[str]:
    """This gives the files that state no unit, and whose figures are far from those of the files that state one."""
    if measure_in(column) or not any(map(measure_of, units.values())):
        return []
    sizes = {}
    for name, rows in tables.items():
        own = find_column(column, rows[0]) if rows else None
        if figures := [abs(cell) for row in rows if own and type(cell := row.get(own)) in (int, float) and cell]:
            sizes[name] = median(figures)
    known = [size for name, size in sizes.items() if name in units]
    return [name for name, size in sizes.items() if known and not min(known) / 10 < size < max(known) * 10]


def settle_columns(rows: list[Row], homes: Sequence[str], ask: Asker) -> None:
    """One file may show the year that another leaves out, or give its returns another sign. `homes` are by row."""
    for name in list(rows[0]) if rows else ():
        cells = [row[name] for row in rows]
        settled = with_one_sign(name, cells, lambda at: f"in {homes[at]}", ask)
        if is_in_hours(name):
            settled = in_one_notation(settled, homes)
        if {str, date} <= set(map(type, cells)) and subject_of(name) == "date":
            settled = with_years(settled, None)
        for row, cell in zip(rows, settled, strict=True) if settled is not cells else ():
            row[name] = cell


def fits_better_swapped(rows: Sequence[Row], spans: Sequence[tuple[int, int]]) -> bool:
    """Whether, with day and month swapped, its dates are much more like the `spans` of the other files."""
    days = _days(rows)
    if not spans or not (swapped := [d.replace(month=d.day, day=d.month) if d.day <= 12 else d for d in days]):
        return False
    start, end, widest = min(a for a, _ in spans), max(b for _, b in spans), max(b - a for a, b in spans)

    def oddness(days: Sequence[date]) -> int:
        first, last = min(days).toordinal(), max(days).toordinal()
        return max(last - first - widest, 0) + max(start - first, last - end, 0)

    return oddness(days) > oddness(swapped) + _MONTH


def span_of(rows: Sequence[Row]) -> list[tuple[int, int]]:
    """The numbers of its first and last day, if it has dates."""
    return [(min(days).toordinal(), max(days).toordinal())] if (days := _days(rows)) else []


def _days(rows: Sequence[Row]) -> list[date]:
    """Those in the first column that has any."""
    column = next((name for row in rows[:20] for name, cell in row.items() if isinstance(cell, date)), "")
    cells = (row.get(column) for row in rows)
    return [date(cell.year, cell.month, cell.day) for cell in cells if isinstance(cell, date)]
