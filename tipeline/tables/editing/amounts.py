"""A new amount is shown the way that its column shows others, so that it reads back as the same value."""

import re
from collections import Counter
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from tipeline.sdk import DataError, Value, display, number_parser
from tipeline.sdk.currencies import codes_of, currency_of
from tipeline.tables.common.grid import listed
from tipeline.tables.common.profile import cell_at
from tipeline.tables.common.questions import Asker
from tipeline.tables.reading.reader import FoundTable

_DIGITS = re.compile(r"\d(?:[\d.,'’ \u00a0\u202f]*\d)?")
_ROWS_LOOKED_AT = 200
SIDES = {1: " CR", -1: " DR", 0: ""}


class AmountMarks(NamedTuple):
    side: int
    """1 for a credit, -1 for a debit, 0 for neither."""
    currency: str

    @classmethod
    def of(cls, text: str) -> "AmountMarks":
        return cls(number_parser.side_of(text), currency_of(text))


class Amounts:
    """Those of one column."""

    def __init__(self, table: FoundTable, column: int, ask: Asker) -> None:
        self._table, self._column, self._ask = table, column, ask
        cells = {row: cell_at(table.grid.rows[row], column) for row in table.layout.body}
        self._texts = {row: cell.strip() for row, cell in cells.items() if type(cell) is str and _DIGITS.search(cell)}
        spelled = dict(zip(self._texts, number_parser.with_sides_spelled_out(list(self._texts.values())), strict=True))
        signs = table.grid.signs.get(column, {})
        self._marks: dict[int, AmountMarks] = {}
        self._bare: list[bool] = []
        """For each amount that is neither credit nor debit, whether it is negative."""
        self._signs: dict[int, str] = {}
        """By row, what shows the amount's sign."""
        for row, cell in cells.items():
            text = spelled.get(row) or signs.get(row, "")
            marks = AmountMarks.of(text) if re.search(r"[^\d.,-]", text) else AmountMarks(0, "")
            if row in spelled and (marks == (0, "") or number_parser.looks_like_number(text)):
                is_zero, is_negative = not re.search("[1-9]", text), bool(re.search("[-−(]", text))
            elif type(cell) in (int, float):
                is_zero, is_negative = cell == 0, cell < 0
            else:
                continue
            self._marks[row] = marks
            self._signs[row] = _sign_shown(0 if is_zero else -1 if is_negative else 1, marks)
            if not (marks.side or is_zero):
                self._bare.append(is_negative)
        self._counts, self._is_confirmed = Counter(self._signs.values()), False
        self.models = {marks: row for row, marks in self._marks.items()}
        """The last row with each kind of marks."""
        self.are_marked = any(marks != (0, "") for marks in self.models)

    def shown(
        self, number: float, given: Value, row: int | None = None, *, anew: bool = False
    ) -> tuple[float, AmountMarks]:
        """The figure and what stands beside it. `given` is what the step gave, and `row` the one that it changes.

        `anew` says that none of the old rows stay.
        """
        figure, marks = self._shown(number, given, row, anew=anew)
        if row is not None:
            self.note_change(row, _sign_shown(figure, marks))
        return figure, marks

    def note_change(self, row: int, sign: str = "") -> None:
        """Fails if the amounts without a mark would then read as the other side. No `sign` is for an emptied cell."""
        were_debits = self._bare_are_debits()
        self._counts[self._signs.get(row, "")] -= 1
        self._signs[row] = sign
        self._counts[sign] += 1
        if not self._counts["+"] or were_debits == self._bare_are_debits():
            return
        if not were_debits or self._sign_of_credits() == 1:
            grid = self._table.grid
            raise DataError(
                f"Changing “{self._ask.names.get(self._column, '')}” on {grid.where(row)} of {grid.name} would turn "
                "the sign of its unmarked amounts, as only this cell shows whether they are credits or debits.",
                fix="Mark every amount in the column with CR or DR, or give the negative ones a minus.",
            )

    def _bare_are_debits(self) -> bool:
        return bool(self._counts["CR"]) and not (self._counts["DR"] or self._counts["-"])

    def _shown(self, number: float, given: Value, row: int | None, *, anew: bool) -> tuple[float, AmountMarks]:
        own = AmountMarks.of(given) if type(given) is str else AmountMarks(0, "")
        currency = own.currency or (self._marks[row].currency if row in self._marks else self._currency())
        if currency and not own.currency and not anew:
            self._confirm_currency(number, currency)
        marked = {marks.side for marks in self.models} - {0}
        if not marked or (len(marked) == 1 and any(self._bare)):
            return number, AmountMarks(0, currency)
        side = -1 if number < 0 else 1
        if len(marked) == 2 and self._bare:
            return abs(number), AmountMarks(own.side or side * self._sign_of_credits(), currency)
        if not self._bare:
            return abs(number), AmountMarks(side, currency)
        # The amounts without a mark are the other side.
        credit = self._sign_of_credits() if marked == {1} else 1
        side = own.side or side * credit
        needs_mark = side in marked or (anew and side == -1 and credit == 1)
        return abs(number), AmountMarks(side if needs_mark else 0, currency)

    def text(self, number: float, marks: AmountMarks, mark: number_parser.Mark) -> str:
        """With the decimals, grouping and signs of the column's texts."""
        places, gap, is_percent = self._looks[mark]
        value = Decimal(repr(number)).scaleb(2 * is_percent)
        digits = _digits(value, places, gap, mark)
        alike = [text for text in self._patterns.get(marks, ()) if ("%" in text) == is_percent]
        for text in alike:
            new = _DIGITS.sub(digits, text, count=1)
            if marks.side or (new == digits and number >= 0) or number_parser.parse(new, mark) == number:
                return new.lstrip("-+") if marks.side else new
        if marks.side and (
            lettered := next(filter(None, map(number_parser.LETTERED.fullmatch, self._last.values())), None)
        ):
            return f"{digits} {('CD' if lettered[2] in 'CD' else 'HS')[marks.side < 0]}"
        bare = _DIGITS.sub(digits, re.sub(r"[-−+()]", "", alike[0]), count=1) if alike else ""
        return "-" * (number < 0) + (bare or f"{digits}{'%' * is_percent} {marks.currency}".strip() + SIDES[marks.side])

    @cached_property
    def _last(self) -> dict[int, str]:
        rows = sorted({*list(self._marks)[-_ROWS_LOOKED_AT:], *self.models.values()}, reverse=True)
        texts = {row: self._texts[row] for row in rows if row in self._texts}
        return {
            row: t
            for row, t in texts.items()
            if number_parser.looks_like_number(number_parser.with_side_spelled_out(t))
        }

    @cached_property
    def _patterns(self) -> dict[AmountMarks, list[str]]:
        """What stands around the digits, latest first."""
        patterns: dict[AmountMarks, dict[str, None]] = {}
        for row, text in self._last.items():
            patterns.setdefault(self._marks[row], {})[_DIGITS.sub("0", text, count=1)] = None
        return {marks: list(texts) for marks, texts in patterns.items()}

    @cached_property
    def _looks(self) -> dict[number_parser.Mark, tuple[int, str, bool]]:
        looks = {}
        for mark in number_parser.MARKS:
            parts = [found[0].partition(mark) for text in self._last.values() if (found := _DIGITS.search(text))]
            gap = next((letter for whole, _, _ in parts for letter in whole if not letter.isdigit()), "")
            places = {len(decimals) for _, _, decimals in parts}
            is_percent = bool(parts) and all("%" in text for text in self._last.values())
            looks[mark] = (places.pop() if len(places) == 1 else 0, gap, is_percent)
        return looks

    def _currency(self) -> str:
        currencies = sorted({marks.currency for marks in self.models} - {""})
        if len(currencies) < 2:
            return "".join(currencies) if all(marks.currency for marks in self.models) else ""
        name = self._ask.names.get(self._column, "")
        message = f"“{name}” in {self._table.grid.name} has amounts in {listed(currencies)}. Which have the new ones?"
        choices = {currency: currency for currency in currencies} | {"none": "Write them without a currency"}
        answer = self._ask(f"currency of “{name}”", message, choices, sorted(self.models.values()))
        return answer if answer in currencies else ""

    def _confirm_currency(self, number: float, currency: str) -> None:
        signs = [] if self._is_confirmed else self._ask.signs_of(number)
        if not signs or any(currency in codes_of(sign) for sign in signs):
            return
        name = self._ask.names.get(self._column, "")
        message = (
            f"{display(number)} was read as an amount in {signs[0]}, but “{name}” in {self._table.grid.name} is in "
            f"{currency}. If it has to be converted, cancel the run."
        )
        self._ask(f"other currency in “{name}”", message, {"same": f"Write the figures as {currency}"}, ())
        self._is_confirmed = True

    def _sign_of_credits(self) -> int:
        message = (
            f"Some amounts under “{self._ask.names.get(self._column, '')}” in {self._table.grid.name} are marked as "
            "credits, and some have no mark. Are credits or debits negative in the new values?"
        )
        choices = {
            "negative": "The credits, as on a credit card bill",
            "positive": "The debits, as on a bank statement",
        }
        return -1 if self._ask("sign of credits", message, choices, sorted(self.models.values())) == "negative" else 1


def _sign_shown(figure: float, marks: AmountMarks) -> str:
    """CR, DR, + or -, and nothing for a bare zero."""
    return SIDES[marks.side].strip() or ("" if not figure else "-" if figure < 0 else "+")


def written_like(old: str, value: Decimal, mark: number_parser.Mark) -> str:
    """With the decimals, grouping and signs that a total had."""
    found = _DIGITS.search(old)
    if found is None:
        return _digits(value, 0, "", mark, signed=True)
    whole, _, decimals = found[0].partition(mark)
    gap = next((letter for letter in whole if not letter.isdigit()), "")
    text = _digits(value.scaleb(2 * ("%" in old)), len(decimals), gap, mark)
    before, after = old[: found.start()], old[found.end() :]
    if ((number_parser.parse(old.strip(), mark) or 0) < 0) != (value < 0):
        if number_parser.side_of(old):
            return f"{text} {currency_of(old)}".strip() + SIDES[-1 if value < 0 else 1]
        before, after = (re.sub(r"[-−+()]", "", part) for part in (before, after))
        before = "-" * (value < 0) + before
    return before + text + after


def _digits(value: Decimal, places: int, gap: str, mark: number_parser.Mark, *, signed: bool = False) -> str:
    """With more places where the value has more: nothing is rounded."""
    places = max(places, -int(value.normalize().as_tuple().exponent))
    return f"{value if signed else abs(value):,.{places}f}".translate({ord(","): gap, ord("."): mark})
