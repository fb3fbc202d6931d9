"""Percentages whose sign only the format shows, or that were typed without one."""

from decimal import Decimal

from tipeline.sdk import Value, display, number_parser
from tipeline.tables.columns.text_column import TextColumn
from tipeline.tables.common.questions import Asker


def as_fractions(column: TextColumn, values: list[Value], ask: Asker) -> list[Value]:
    """What shows 8% is 0.08, also where the cell holds 8."""
    formats = column.grid.percents.get(column.place, {})
    if not formats and "%" not in "".join(column.texts):
        return values
    values = list(values)
    shares, bare = list[int](), list[int]()
    for at, (row, cell) in enumerate(zip(column.body, column.cells, strict=True)):
        if type(values[at]) in (int, float) and values[at]:
            if formats.get(row) == "literal":
                values[at] = shifted(values[at], -2)
            (shares if row in formats or (type(cell) is str and "%" in cell) else bare).append(at)
    if not shares or column.subject == "count":  # A list of settings has all kinds under "Value".
        return values
    largest = min(2 * max(abs(values[at]) for at in shares), 1)
    doubtful = [at for at in bare if largest < abs(values[at]) <= 100]
    if doubtful and (len(shares) >= len(bare) or all(abs(values[at]) <= 100 for at in bare)):
        first, rows = display(values[doubtful[0]]), [column.body[at] for at in (*doubtful[:7], *shares[:3])]
        place = f"{first} under “{column.name}” on {column.grid.where(rows[0])} of {column.grid.name}"
        message = f"{place} has no % sign, as others there do. What does it mean?"
        choices = {"percent": f"{first}%", "number": f"The number {first}"}
        if ask(f"percent in “{column.name}”", message, choices, sorted(rows)) == "percent":
            for at in doubtful:
                values[at] = shifted(values[at], -2)
    return values


def shifted(number: float, places: int) -> float:
    return number_parser.whole_if_possible(float(Decimal(repr(number)).scaleb(places)))
