"""What stands beside an amount, as text or in its number format: CR, DR, or a currency."""

import re
from collections.abc import Callable, Sequence
from typing import get_args

from tipeline.sdk import Value, display, number_parser
from tipeline.sdk.currencies import codes_of, currency_of, sign_of
from tipeline.tables.columns.text_column import TextColumn
from tipeline.tables.common.grid import listed
from tipeline.tables.common.measures import measure_in, measure_of
from tipeline.tables.common.number_formats import CountrySign
from tipeline.tables.common.options import Credit
from tipeline.tables.common.prices import period_of
from tipeline.tables.common.profile import cell_at, kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.scales import scale_of
from tipeline.tables.common.words import plain

_LETTERS_OR_SYMBOLS = re.compile(r"[^\d\s.,'()%+eE-]")
CURRENCY_CHOICES = {"split": "Put the currency in a column of its own", "text": "Keep them as text"}
_SAMPLE_ROWS = 200
_HALF_CENT = 0.005
CURRENCY_ENDING = " currency"
_SPELLED_UNITS = {
    "mile": "mi", "kilometre": "km", "kilometer": "km", "hour": "h", "hr": "h", "day": "d", "tage": "tag", "litre": "l",
    "liter": "l", "piece": "pc", "boxe": "box",
}  # fmt: skip
_STATED = re.compile(r"\b(?:in|currency|währung|devise)\b[ :]*([^\s).,]+)", re.IGNORECASE)


def marks_of(column: TextColumn, values: list[Value]) -> list[str] | None:
    """For each number, its text or what its format shows. None if no number has more than digits and signs."""
    formats = column.grid.signs.get(column.place, {})
    if not formats and not _LETTERS_OR_SYMBOLS.search("".join(column.texts)):
        return None
    spelled = dict(zip(column.texts, number_parser.with_sides_spelled_out(column.texts), strict=True))
    texts = (
        spelled.get(column.spellings[cell], "") if type(cell) is str else formats.get(at, "")
        for at, cell in zip(column.body, column.cells, strict=True)
    )
    return [text if type(value) in (int, float) else "" for text, value in zip(texts, values, strict=True)]


def with_sides(
    column: TextColumn, values: list[Value], marks: list[str], credit: Credit | None, totals: list[float], ask: Asker
) -> list[Value]:
    """Where only one side is marked, the unmarked amounts are the other side, unless they have signs of their own."""
    by_mark = {mark: number_parser.side_of(mark) for mark in set(marks)}
    if not (marked := set(by_mark.values()) - {0}):
        return values
    sides = list(map(by_mark.__getitem__, marks))
    rows = list(zip(column.body, values, sides, strict=True))
    unmarked = {at: value for at, value, side in rows if not side and type(value) in (int, float) and value}
    if len(marked) == 2 and unmarked and credit is None:
        fitting = [each for each in get_args(Credit) if adds_up(_signed(values, sides, each), totals)]
        credit = fitting[0] if len(fitting) == 1 else _side_of_unmarked(column, list(unmarked), ask)
    if len(marked) == 1 and unmarked and min(unmarked.values()) > 0:
        if marked == {1} and credit is None:
            answer = ask(
                "sign of credits",
                f"Some amounts under “{column.name}” in {column.grid.name} are marked as credits, so those without a "
                "mark are debits. Which of the two are negative?",
                {"negative": "The credits, as on a credit card bill", "positive": "The debits, as on a bank statement"},
                sorted([*[at for at, _, side in rows if side][:3], *list(unmarked)[:3]]),
                lambda key: {"credit": key},
            )
            credit = "negative" if answer == "negative" else "positive"
        other = -marked.pop()
        sides = [other if at in unmarked else side for at, _, side in rows]
    return _signed(values, sides, credit)


def _side_of_unmarked(column: TextColumn, rows: list[int], ask: Asker) -> Credit:
    message = (
        f"“{column.name}” in {column.grid.name} has credits, debits and, on {column.grid.where(*rows)}, amounts "
        "without a mark. Which are those?"
    )
    choices = {"negative": "Debits, so credits are negative", "positive": "Credits, so debits are negative"}
    answer = ask("sign of credits", message, choices, column.body, lambda key: {"credit": key})
    return "negative" if answer == "negative" else "positive"


def _signed(values: list[Value], sides: list[int], credit: Credit | None) -> list[Value]:
    sign = -1 if credit == "negative" else 1
    return [abs(value) * side * sign if side else value for value, side in zip(values, sides, strict=True)]


def adds_up(values: list[Value], totals: list[float]) -> bool:
    """Whether one of the totals that the file states takes in the values as they are."""
    whole = abs(sum(value for value in values if type(value) in (int, float)))
    return any(abs(whole - abs(total)) < _HALF_CENT for total in totals if total)


def mixed_units(
    column: TextColumn, values: list[Value], marks: list[str], totals: list[float], ask: Asker
) -> tuple[str, list[Value]] | None:
    """As `mixed_currencies`, for what stands beside the numbers, such as km and mi, or per week and per month."""
    shown = set(column.grid.signs.get(column.place, {}).values())
    units = {mark: period_of(mark) or (unit_key(mark) if mark in shown else "") for mark in set(marks)}
    names = {mark: f"per {unit}" if period_of(mark) else mark for mark, unit in units.items() if unit}
    choices = CURRENCY_CHOICES | {"split": "Put the unit in a column of its own"}
    if len(set(units.values()) - {""}) > 1:
        return _asked("units", column, list(map(names.get, marks)), choices, ask)
    mark = min(names, default="")
    has_bare = any(each not in names and value for each, value in zip(marks, values, strict=True))
    if not (mark and has_bare) or _heading_explains(column, mark) or adds_up(values, totals):
        return None
    unit = names[mark] if period_of(mark) else f"in {mark}"
    rows = [at for at, mark in zip(column.body, marks, strict=True) if mark in names]
    message = (
        f"“{column.name}” in {column.grid.name} is {unit} on {column.grid.where(*rows)}. "
        f"Are the other amounts {unit} too?"
    )
    answer = ask(f"units in “{column.name}”", message, {"same": "Yes"} | choices, rows)
    return (
        None if answer == "same" else (answer, [names.get(mark, "?" if answer == "split" else None) for mark in marks])
    )


def _heading_explains(column: TextColumn, mark: str) -> bool:
    """The heading may name the unit too, or show that the column holds codes or a list of settings."""
    if period := period_of(mark):
        return period in column.name.casefold() or period == period_of(column.name.rstrip(")"))
    words = set(map(unit_key, plain(column.name).split()))
    is_named = unit_key(mark) in words or ((own := measure_in(column.name)) and measure_of(mark, own) == own)
    is_scale = scale_of(mark) is not None and scale_of(mark) in map(scale_of, column.name.split())
    return bool(is_named) or is_scale or column.subject == "code" or words <= {"value", "wert"}


def unit_key(shown: str) -> str:
    """What the spellings of a unit share."""
    unit = (
        "" if number_parser.side_of(shown) else plain(number_parser.CURRENCY.sub("", shown)).strip().removesuffix("s")
    )
    return _SPELLED_UNITS.get(unit, unit)


def stated_currency(column: TextColumn, titles: str) -> str:
    """That in a row of units, or in a title such as "Amounts in EUR"."""
    top = column.body[0] if column.body else 0
    said = [display(cell_at(row, column.place)).strip(" ()[]") for row in column.grid.rows[max(top - 1, 0) : top]]
    said += _STATED.findall(titles) if column.subject == "money" else []
    return next(filter(number_parser.CURRENCY.fullmatch, said), "")


def usual_currencies(column: TextColumn, stated: str, totals: Sequence[int], titles: str) -> set[str]:
    """Those that the titles, the totals and the other columns show, or else the region's."""
    if stated:
        return {currency_of(stated)}
    from babel.numbers import get_territory_currencies

    grid = column.grid
    texts = {sign for place, signs in grid.signs.items() if place != column.place for sign in signs.values()}
    texts |= {grid.signs.get(column.place, {}).get(at, "") for at in totals}
    cells = [
        cell for at in column.body[:_SAMPLE_ROWS] for place, cell in enumerate(grid.rows[at]) if place != column.place
    ]
    cells += [cell_at(grid.rows[at], column.place) for at in totals]
    texts |= {
        cell
        for cell in cells
        if type(cell) is str and (kind_of(cell) == "number" or number_parser.CURRENCY.fullmatch(cell))
    }
    return set(map(currency_of, {*texts, *re.findall("[£€$¥₹]", titles)})) - {""} or set(
        get_territory_currencies(grid.region.upper().replace("UK", "GB"))[:1]
    )


def mixed_currencies(column: TextColumn, marks: list[str], ask: Asker) -> tuple[str, list[Value]] | None:
    """If the column has several: what the user wants done, and each cell's currency."""
    by_mark = {mark: sign_of(mark) or None for mark in set(marks)}
    if len({mark.currency for mark in marks if type(mark) is CountrySign}) > 1:
        codes = [mark.currency if type(mark) is CountrySign else by_mark[mark] for mark in marks]
        return _asked("currencies", column, codes, CURRENCY_CHOICES, ask)
    if len({currency_of(sign) for sign in by_mark.values() if sign}) < 2:
        return None
    return _asked("currencies", column, list(map(by_mark.__getitem__, marks)), CURRENCY_CHOICES, ask)


def _asked(
    what: str, column: TextColumn, signs: list[Value], choices: dict[str, str], ask: Asker
) -> tuple[str, list[Value]]:
    firsts = dict(reversed(list(zip(signs, column.body, strict=True))))
    names = sorted(filter(None, firsts), key=firsts.__getitem__)
    answer = ask(
        f"{what} in “{column.name}”",
        f"The column “{column.name}” of {column.grid.name} has amounts in {listed(names)}, which cannot be added up.",
        choices,
        [firsts[name] for name in names],
    )
    return answer, signs


def lone_currency(
    column: TextColumn, values: list[Value], marks: list[str], usual: Callable[[], set[str]], ask: Asker
) -> tuple[str, list[Value]] | None:
    """A few amounts name a currency, so the others may be in another. Accounts have the sign on the first row only.

    `usual` gives the currencies that are likely for the others.
    """
    by_mark = {mark: sign_of(mark) for mark in set(marks)}
    amounts = [(at, by_mark[mark]) for at, mark, value in zip(column.body, marks, values, strict=True) if value]
    marked = [(at, sign) for at, sign in amounts if sign]
    if not marked or 2 * len(marked) >= len(amounts) or marked == amounts[:1]:
        return None
    sign = marked[0][1]
    if currency_of(sign) == currency_of(column.name) or (
        len(likely := usual()) == 1 and not likely.isdisjoint(codes_of(sign))
    ):
        return None
    answer = ask(
        f"bare amounts in “{column.name}”",
        f"A few amounts under “{column.name}” in {column.grid.name} are marked {sign}. Are the others in {sign} too?",
        {"same": "Yes", "split": "No: put the currency in a column of its own"},
        [at for at, _ in marked[:5]],
    )
    return None if answer == "same" else (answer, [by_mark[mark] or "?" for mark in marks])
