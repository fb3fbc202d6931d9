"""The unit that a row of units or a title gives a column. Those lines are left out, so later steps cannot see it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal

from tipeline.sdk import Value, arithmetic, display
from tipeline.tables.columns.directions import SAMPLE_ROWS, Columns, is_number
from tipeline.tables.common.grid import Grid, listed
from tipeline.tables.common.profile import cell_at
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.scales import scale_in, scale_of
from tipeline.tables.common.words import plain, subject_of, words_of

_NEVER_SCALED = frozenset(("year", "month", "week", "day", "days", "hours", "percent", "margin", "share"))


def stated_units(grid: Grid, columns: Columns, places: Mapping[str, int], titles: str) -> dict[str, str]:
    """Of the columns of numbers that have one."""
    row = next((grid.rows[at] for at, reason in grid.left_out.items() if reason == "units"), [])
    overall = scale_in(titles)
    units = {}
    for name, values in columns.items() if row or overall else ():
        unit = display(cell_at(row, places[name])).strip(" ()[]-=")
        if not unit and overall and _may_be_money(grid, name, places[name], overall):
            unit = overall
        if unit and any(map(is_number, values)):
            units[name] = unit
    return units


def _may_be_money(grid: Grid, name: str, place: int, unit: str) -> bool:
    if "%" in name or place in grid.percents or _NEVER_SCALED.intersection(plain(name).split()) or scale_in(name):
        return False
    if any(type(cell := cell_at(row, place)) is str and cell.endswith("%") for row in grid.rows[:SAMPLE_ROWS]):
        return False
    is_small = (scale_of(unit) or 1) < 1
    return subject_of(name) in ("money", None, *["measure"] * is_small) or "value" in words_of(name)


def in_whole_units(columns: Columns, units: Mapping[str, str], rows: Sequence[int], ask: Asker) -> Columns:
    """The columns that the user wants converted. The answer names the unit, so that another unit asks again."""
    scaled = defaultdict[tuple[str, Decimal], list[str]](list)
    for name, unit in units.items():
        if factor := scale_of(unit):
            scaled[unit.removeprefix("in "), factor].append(name)
    converted: dict[str, list[Value]] = {}
    for (unit, factor), names in scaled.items():
        figure = next(filter(is_number, columns[names[0]]))
        message = (
            f"{ask.grid.name} gives {listed([f'“{name}”' for name in names])} in {unit}. "
            "Later steps see only the numbers. Which should they get?"
        )
        choices = {
            "convert": f"Whole units: {display(figure)} becomes {display(_times(figure, factor))}",
            "keep": f"The figures as they are: {display(figure)}",
        }
        if ask(f"figures in “{unit}”", message, choices, rows) == "convert":
            converted |= {name: [_times(v, factor) if is_number(v) else v for v in columns[name]] for name in names}
    return converted


def _times(number: Value, factor: Decimal) -> Value:
    return arithmetic.from_exact(arithmetic.exact(number) * factor)
