"""A row of units, a title or a number format may give figures a unit, which later steps cannot see."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal

from tipeline.sdk import Value, arithmetic, display, number_parser
from tipeline.sdk.currencies import codes_of
from tipeline.tables.columns.directions import SAMPLE_ROWS, Columns, is_number
from tipeline.tables.columns.percentages import may_be_share
from tipeline.tables.common.cell_values import native
from tipeline.tables.common.grid import Grid, listed
from tipeline.tables.common.measures import bulk_in, measure_in, measure_of, units_stated_in
from tipeline.tables.common.profile import Cells, cell_at
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.scales import scale_in, scale_of
from tipeline.tables.common.words import plain, subject_of, words_of

_NEVER_SCALED = frozenset(("year", "month", "week", "day", "days", "hours", "percent", "margin", "share"))
_REMARKS = ("above the headings", "note", "title or note")
_LONGEST_REMARK = 500
_PERCENT = "%"
_PRICED = re.compile(r"\b(rate|price|cost|preis|tariff?)s?\b", re.IGNORECASE)
_IN_PERCENT = re.compile(r"\bin (?:%|per ?cent|prozent)|\(%\)", re.IGNORECASE)
_IN_CURRENCY = re.compile(r"\b(?:amounts|figures|prices|values|costs|beträge)(?: are)? in ([^\s).,]+)", re.IGNORECASE)


def with_shown_units(grid: Grid, body: Sequence[int], place: int, heading: str, cells: Cells) -> Cells:
    """A number becomes the text that its format shows, such as 45 min or 85p, if that unit is not its column's."""
    if not (signs := grid.signs.get(place)):
        return cells
    own, common = measure_in(heading), _common_unit(grid, body, place)

    def is_foreign(unit: str) -> bool:
        if measure := measure_of(unit, own):
            return own is not None and measure != own
        if bulk_in(unit):
            return bulk_in(unit) not in (bulk_in(common), bulk_in(heading))
        return scale_of(unit) not in (None, scale_of(common), _scale_in_heading(heading))

    if not (foreign := set(filter(is_foreign, set(signs.values())))):
        return cells
    return [
        f"{display(native(cell))}{' ' * (signs[at] != 'p')}{signs[at]}"
        if signs.get(at) in foreign and is_number(cell) and cell
        else cell
        for at, cell in zip(body, cells, strict=True)
    ]


def _scale_in_heading(heading: str) -> Decimal | None:
    return scale_of(scale_in(heading)) or scale_of(heading.rpartition(" ")[2])


def _common_unit(grid: Grid, body: Sequence[int], place: int) -> str:
    """This gives the unit that the formats show beside every figure of a column, if there is one."""
    signs = grid.signs.get(place, {})
    if not any(scale_of(sign) or measure_of(sign) or bulk_in(sign) for sign in set(signs.values())):
        return ""
    shown = {signs.get(at, "") for at in body if is_number(cell := cell_at(grid.rows[at], place)) and cell}
    return min(shown) if len({scale_of(unit) or measure_of(unit) or bulk_in(unit) for unit in shown}) == 1 else ""


def stated_units(
    grid: Grid, body: Sequence[int], columns: Columns, places: Mapping[str, int], titles: str
) -> dict[str, str]:
    """This gives the unit of each column of numbers that has one."""
    row = next((grid.rows[at] for at, reason in grid.left_out.items() if reason == "units"), [])
    overall = scale_in(titles)
    units, remarked = {}, _units_in_remarks(grid, list(columns))
    remarked = _bulk_in_remarks(grid, list(columns)) | remarked
    if _IN_PERCENT.search(titles):
        remarked = dict.fromkeys(filter(may_be_share, columns), _PERCENT) | remarked
    for name, values in columns.items() if row or overall or grid.signs or grid.typed_units or remarked else ():
        unit = display(cell_at(row, places[name])).strip(" ()[]-=")
        unit = unit or grid.typed_units.get(places[name]) or remarked.get(name, "")
        if not (unit or measure_in(name) or _scale_in_heading(name) or bulk_in(name)):
            unit = _common_unit(grid, body, places[name])
        if not unit and overall and _may_be_money(grid, name, places[name], overall):
            unit = overall
        if unit == _PERCENT and not _lacks_percent_signs(grid, body, name, places[name], values):
            continue
        if unit and any(map(is_number, values)):
            units[name] = unit
    return units


def _bulk_in_remarks(grid: Grid, names: Sequence[str]) -> dict[str, str]:
    """The rates that a title or a note gives per 100 or per 1,000, while their headings do not."""
    rows = [grid.rows[at] for at, reason in grid.left_out.items() if reason in _REMARKS][:SAMPLE_ROWS]
    bulk = next(filter(None, (bulk_in(" ".join(map(display, row))[:_LONGEST_REMARK]) for row in rows)), None)
    return {name: f"per {bulk}" for name in names if bulk and _PRICED.search(name) and not bulk_in(name)}


def _factor_of(unit: str) -> Decimal | None:
    """What makes a figure in that unit a plain one."""
    if bulk := 100 if unit == _PERCENT else bulk_in(unit):
        return (scale_of(unit.partition(" per ")[0]) or Decimal(1)) / bulk
    return scale_of(unit)


def _lacks_percent_signs(grid: Grid, body: Sequence[int], name: str, place: int, values: list[Value]) -> bool:
    """Whether 5 stands for 5%, and neither the cells nor the heading tell that to whoever calculates with it."""
    is_typed = any("%" in display(cell_at(grid.rows[at], place)) for at in body[:SAMPLE_ROWS])
    is_shown = is_typed or _PERCENT in name or place in grid.percents
    return not is_shown and any(is_number(value) and abs(value) >= 1 for value in values)


def _units_in_remarks(grid: Grid, names: Sequence[str]) -> dict[str, str]:
    """By column, the unit of a title or a note that names the column, or that no heading has and this one's belies."""
    rows = [grid.rows[at] for at, reason in grid.left_out.items() if reason in _REMARKS][:SAMPLE_ROWS]
    units = {}
    for text in (" ".join(map(display, row))[:_LONGEST_REMARK] for row in rows):
        if not (stated := units_stated_in(text)):
            continue
        words, measures = _stems(text) - _stems(" ".join(stated)), list(map(measure_of, stated))
        named = [name for name in names if (own := _stems(name)) and own <= words]
        for unit, measure in zip(stated, measures, strict=True):
            if measure is None or measure in map(measure_in, names) or scale_of(unit):
                continue
            akin = [name for name in names if (its := measure_in(name)) and its.kind == measure.kind]
            unitless = [name for name in named if not measure_in(name) and subject_of(name) in (None, "measure")]
            if unitless and len(stated) == 1 and (measure.kind == "time" or not akin):
                units[unitless[0]] = unit
            elif measure.kind != "time" or measure.size or set(akin) & set(named):
                units |= {name: unit for name in akin if measure_in(name) not in measures}
    return units


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in plain(text).split()}


def confirm_currencies(columns: Columns, titles: str, rows: Sequence[int], ask: Asker) -> None:
    """This asks about a title such as "Amounts in EUR" over headings that name only another currency."""
    if not (stated := [sign for sign in _IN_CURRENCY.findall(titles) if number_parser.CURRENCY.fullmatch(sign)]):
        return
    signs = {name: found[0] for name in columns if (found := number_parser.CURRENCY.search(name))}
    if signs and all(set(codes_of(sign)).isdisjoint(codes_of(each)) for sign in signs.values() for each in stated):
        name = next(iter(signs))
        message = (
            f"{ask.grid.name} gives its amounts in {stated[0]}, which the heading “{name}” contradicts. "
            "If the heading is wrong, correct the file."
        )
        ask(f"{stated[0]} under “{name}”", message, {"keep": "The heading is right: keep the figures"}, rows)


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
        if factor := _factor_of(unit):
            scaled[unit.removeprefix("in "), factor].append(name)
    converted: dict[str, list[Value]] = {}
    for (unit, factor), names in scaled.items():
        figure = next(filter(is_number, columns[names[0]]))
        message = (
            f"{ask.grid.name} gives {listed([f'“{name}”' for name in names])} in {unit}. "
            "Later steps see only the numbers. Which should they get?"
        )
        whole = "Fractions" if unit == _PERCENT else "Per one" if bulk_in(unit) else "Whole units"
        choices = {
            "convert": f"{whole}: {display(figure)} becomes {display(_times(figure, factor))}",
            "keep": f"The figures as they are: {display(figure)}",
        }
        if ask(f"figures in “{unit}”", message, choices, rows) == "convert":
            converted |= {name: [_times(v, factor) if is_number(v) else v for v in columns[name]] for name in names}
    return converted


def in_units_of_headings(columns: Columns, units: Mapping[str, str], rows: Sequence[int], ask: Asker) -> Columns:
    """This asks about a unit such as km under the heading Miles, and gives each such column as it is meant."""
    settled: dict[str, list[Value]] = {}
    for name, unit in units.items():
        own = measure_in(name)
        if not own or not (stated := measure_of(unit, own)) or stated == own or stated.kind != own.kind:
            continue
        values, choices = columns[name], {}
        figure = next(filter(is_number, values))
        factor = stated.size / own.size if stated.size and own.size else Decimal(1)
        if factor != 1:
            choices["convert"] = f"Convert them: {display(figure)} becomes {display(_converted(figure, factor))}"
        choices |= {"keep": "The heading is right: keep the figures", "text": "Keep them as text, with their unit"}
        message = f"{ask.grid.name} gives “{name}” in {unit}, which the heading contradicts."
        answer = ask(f"{unit} under “{name}”", message, choices, rows)
        if answer == "convert":
            values = [_converted(value, factor) if is_number(value) else value for value in values]
        elif answer == "text":
            values = [f"{display(value)} ({unit})" if is_number(value) else value for value in values]
        settled[name] = list(values)
    return settled


def in_one_unit(columns: Columns, units: Mapping[str, str], rows: Sequence[int], ask: Asker) -> Columns:
    """This asks about weights in kg beside weights in tonnes, where the headings do not tell later steps of that."""
    firsts: dict[str, tuple[str, Decimal]] = {}
    settled: dict[str, list[Value]] = {}
    for name, unit in units.items():
        if measure_in(name) or not (measure := measure_of(unit)) or not measure.size or measure.kind == "time":
            continue
        first, size = firsts.setdefault(measure.kind, (name, measure.size))
        if (factor := measure.size / size) != 1:
            figure = next(filter(is_number, columns[name]))
            message = (
                f"{ask.grid.name} gives “{first}” in {units[first]} and “{name}” in {unit}. Later steps see only the "
                f"numbers. Which should they get for “{name}”?"
            )
            choices = {
                "convert": f"In {units[first]}: {display(figure)} becomes {display(_converted(figure, factor))}",
                "keep": f"The figures as they are: {display(figure)}",
            }
            if ask(f"{unit} beside {units[first]}", message, choices, rows) == "convert":
                settled[name] = [_converted(value, factor) if is_number(value) else value for value in columns[name]]
    return settled


def _converted(number: Value, factor: Decimal) -> Value:
    return native(float(f"{arithmetic.exact(number) * factor:.15g}"))


def _times(number: Value, factor: Decimal) -> Value:
    return arithmetic.from_exact(arithmetic.exact(number) * factor)
