"""What stands beside an amount, as text or in its number format: CR, DR, or a currency."""

import re

from tipeline.actions._tabular.asking import Asker
from tipeline.actions._tabular.grid import listed
from tipeline.actions._tabular.options import Credit
from tipeline.actions._tabular.profile import cell_at
from tipeline.actions._tabular.text_column import TextColumn
from tipeline.actions._tabular.words import plain
from tipeline.sdk import Value, display, numerals
from tipeline.sdk.currencies import currency_of, sign_of

_LETTERS_OR_SYMBOLS = re.compile(r"[^\d\s.,'()%+eE-]")
CURRENCY_CHOICES = {"split": "Put the currency in a column of its own", "text": "Keep them as text"}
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
    spelled = dict(zip(column.texts, numerals.with_sides_spelled_out(column.texts), strict=True))
    texts = (
        spelled.get(column.spellings[cell], "") if type(cell) is str else formats.get(at, "")
        for at, cell in zip(column.body, column.cells, strict=True)
    )
    return [text if type(value) in (int, float) else "" for text, value in zip(texts, values, strict=True)]


def with_sides(
    column: TextColumn, values: list[Value], marks: list[str], credit: Credit | None, ask: Asker
) -> list[Value]:
    """Where only one side is marked, the unmarked amounts are the other side, unless they have signs of their own."""
    by_mark = {mark: numerals.side_of(mark) for mark in set(marks)}
    if not (marked := set(by_mark.values()) - {0}):
        return values
    sides = list(map(by_mark.__getitem__, marks))
    rows = list(zip(column.body, values, sides, strict=True))
    unmarked = {at: value for at, value, side in rows if not side and type(value) in (int, float) and value}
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
    sign = -1 if credit == "negative" else 1
    return [abs(value) * side * sign if side else value for value, side in zip(values, sides, strict=True)]


def mixed_units(column: TextColumn, marks: list[str], ask: Asker) -> tuple[str, list[Value]] | None:
    """As `mixed_currencies`, for what number formats show beside the numbers, such as km and mi."""
    shown = set(column.grid.signs.get(column.place, {}).values()).intersection(marks)
    units = {
        mark: plain(mark).strip().removesuffix("s") for mark in shown if not (sign_of(mark) or numerals.side_of(mark))
    }
    if len({_SPELLED_UNITS.get(unit, unit) for unit in units.values()} - {""}) < 2:
        return None
    choices = CURRENCY_CHOICES | {"split": "Put the unit in a column of its own"}
    return _asked("units", column, [mark if mark in units else None for mark in marks], choices, ask)


def stated_currency(column: TextColumn, titles: str) -> str:
    """That in a row of units, or in a title such as "Amounts in EUR"."""
    top = column.body[0] if column.body else 0
    said = [display(cell_at(row, column.place)).strip(" ()[]") for row in column.grid.rows[max(top - 1, 0) : top]]
    said += _STATED.findall(titles) if column.subject == "money" else []
    return next(filter(numerals.CURRENCY.fullmatch, said), "")


def mixed_currencies(column: TextColumn, marks: list[str], ask: Asker) -> tuple[str, list[Value]] | None:
    """If the column has several: what the user wants done, and each cell's currency."""
    by_mark = {mark: sign_of(mark) or None for mark in set(marks)}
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
    column: TextColumn, values: list[Value], marks: list[str], stated: str, ask: Asker
) -> tuple[str, list[Value]] | None:
    """A few amounts name a currency, so the others may be in another. Accounts have the sign on the first row only."""
    by_mark = {mark: sign_of(mark) for mark in set(marks)}
    amounts = [(at, by_mark[mark]) for at, mark, value in zip(column.body, marks, values, strict=True) if value]
    marked = [(at, sign) for at, sign in amounts if sign]
    if not marked or 2 * len(marked) >= len(amounts) or marked == amounts[:1]:
        return None
    sign = marked[0][1]
    if currency_of(sign) in (currency_of(stated), currency_of(column.name)):
        return None
    answer = ask(
        f"bare amounts in “{column.name}”",
        f"A few amounts under “{column.name}” in {column.grid.name} are marked {sign}. Are the others in {sign} too?",
        {"same": "Yes", "split": "No: put the currency in a column of its own"},
        [at for at, _ in marked[:5]],
    )
    return None if answer == "same" else (answer, [by_mark[mark] or "?" for mark in marks])
