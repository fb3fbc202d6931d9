"""Percentages whose sign only the format shows, or that were typed without one."""

import re
from decimal import Decimal
from statistics import median

from tipeline.sdk import Value, display, number_parser
from tipeline.tables.columns.text_column import TextColumn
from tipeline.tables.common.measures import per_unit
from tipeline.tables.common.questions import Asker

_SHARE = re.compile(
    r"%|percent|\bpct\b|discount|\bdisc\b|commission|margin|mark.?up|uplift|surcharge|rebate|retention|interest|share"
    r"|\b(vat|tax|gst|mwst|ust|tva|iva|btw)\b|rabatt|skonto|provision|prozent|remise|descuento|sconto|korting",
    re.IGNORECASE,
)
_RATE = re.compile(r"\brate\b|satz\b|\btaux\b", re.IGNORECASE)
_LARGEST_SHARE = 0.5


def may_be_share(heading: str) -> bool:
    return bool(_SHARE.search(heading) or _RATE.search(heading))


def as_fractions(column: TextColumn, values: list[Value], ask: Asker) -> list[Value]:
    """What shows 8% is 0.08, also where the cell holds 8."""
    formats = column.grid.percents.get(column.place, {})
    if not formats and "%" not in "".join(column.texts):
        if _RATE.search(column.name) and per_unit(column.name):
            return _in_pounds(column, values, ask)
        return _on_one_scale(column, values, ask)
    values = list(values)
    shares, bare = list[int](), list[int]()
    for at, (row, cell) in enumerate(zip(column.body, column.cells, strict=True)):
        if type(values[at]) in (int, float) and values[at]:
            if formats.get(row) == "literal":
                values[at] = shifted(values[at], -2)
            (shares if row in formats or (type(cell) is str and "%" in cell) else bare).append(at)
    if not shares or column.subject == "count":  # A list of settings has all kinds under "Value".
        return values
    if may_be_share(column.name):
        values = _without_hundredfold(column, values, shares, ask)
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


def _without_hundredfold(column: TextColumn, values: list[Value], shares: list[int], ask: Asker) -> list[Value]:
    """Excel shows 400% where someone has pasted 4 among 5% and 3%."""
    usual, large = [values[at] for at in shares if 0 < values[at] < 1], [at for at in shares if values[at] > 1]
    large = [at for at in large if usual and min(usual) / 2 <= values[at] / 100 <= max(usual) * 2]
    if not large or len(large) * 2 > len(usual):
        return values
    first, rows = values[large[0]], sorted(column.body[at] for at in {*large[:7], *shares[:3]})
    shown = f"{display(shifted(first, 2))}%"
    place = f"{shown} under “{column.name}” on {column.grid.where(column.body[large[0]])} of {column.grid.name}"
    message = f"{place} stands among figures such as {display(shifted(usual[0], 2))}%. What does it mean?"
    choices = {"percent": f"{display(first)}%", "number": shown}
    changed = set(large if ask(f"percent in “{column.name}”", message, choices, rows) == "percent" else ())
    return [shifted(value, -2) if at in changed else value for at, value in enumerate(values)]


def _on_one_scale(column: TextColumn, values: list[Value], ask: Asker) -> list[Value]:
    """Under a heading such as Discount, 10 and 0.1 may both mean ten percent. The fewer kind is asked about."""
    is_share = _SHARE.search(column.name) is not None
    if not (is_share or _RATE.search(column.name)) or column.subject in ("money", "code", "count"):
        return values
    figures = {at: abs(value) for at, value in enumerate(values) if type(value) in (int, float) and value}
    small, large = [at for at in figures if figures[at] < 1], [at for at in figures if figures[at] > 1]
    if not (small and large) or max(figures.values()) > 100 or column.place in column.grid.signs:
        return values
    usual = median(figures[at] for at in small)
    if usual > _LARGEST_SHARE or number_parser.CURRENCY.search(" ".join([column.name, *column.texts])):
        return values
    if any(figures[at] * 2 % 1 for at in large):  # Percentages are round, and sums of money are not.
        return values
    if len(small) >= len(large) * (1 if is_share else 3):
        doubtful, others, places = [at for at in large if figures[at] >= usual * 10], small, -2
    else:
        least, most = min(figures[at] for at in large), max(figures[at] for at in large)
        doubtful = [at for at in small if is_share and least / 2 <= figures[at] * 100 <= min(most * 2, 40)]
        others, places = large, 2
    if not doubtful:
        return values
    first = values[doubtful[0]]
    rows = [column.body[at] for at in (*doubtful[:7], *others[:3])]
    message = (
        f"{display(first)} under “{column.name}” on {column.grid.where(rows[0])} of {column.grid.name} stands among "
        f"figures such as {display(values[others[0]])}. What does it mean?"
    )
    percent = f"{display(first if places < 0 else shifted(first, 2))}%, which the others write as"
    choices = {"percent": f"{percent} {display(shifted(first, places))}", "number": f"The number {display(first)}"}
    topic = f"{'percent' if places < 0 else 'fractions'} in “{column.name}”"
    changed = set(doubtful if ask(topic, message, choices, sorted(rows)) == "percent" else ())
    return [shifted(value, places) if at in changed else value for at, value in enumerate(values)]


def _in_pounds(column: TextColumn, values: list[Value], ask: Asker) -> list[Value]:
    """Among rates such as 0.45 and 0.2, a rate of 60 may have been typed in pence or cents."""
    figures = {at: value for at, value in enumerate(values) if type(value) in (int, float) and value > 0}
    small, large = [at for at in figures if figures[at] < 1], [at for at in figures if 10 <= figures[at] < 100]
    if not large or len(small) < len(large) or len(small) + len(large) < len(figures):
        return values
    first, rows = values[large[0]], sorted(column.body[at] for at in (*large[:7], *small[:3]))
    message = f"{column.where(first)} stands among rates such as {display(values[small[0]])}. What does it mean?"
    choices = {"convert": f"{display(shifted(first, -2))}: it is in pence or cents", "keep": display(first)}
    changed = set(large if ask(f"pence in “{column.name}”", message, choices, rows) == "convert" else ())
    return [shifted(value, -2) if at in changed else value for at, value in enumerate(values)]


def shifted(number: float, places: int) -> float:
    return number_parser.whole_if_possible(float(Decimal(repr(number)).scaleb(places)))
