"""Totals that are typed numbers rather than formulas. They follow the rows by the rule that explains them."""

import re
from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal
from itertools import accumulate
from typing import Literal, TypeAlias

from tipeline.actions._tabular.asking import Asker
from tipeline.actions._tabular.profile import cell_at
from tipeline.actions._tabular.reading import FoundTable
from tipeline.actions._tabular.words import label_of
from tipeline.sdk import Value, display, numerals

Rule: TypeAlias = Literal["sum", "count", "average", "last"]
Cell: TypeAlias = tuple[int, int]


@dataclass
class TypedTotal:
    cell: Cell
    """Where it was found."""
    column: int
    """The one that it adds up."""
    value: Decimal
    rule: Rule | None
    """None if nothing explains it."""
    figures: dict[int, Decimal | None]
    """What it is made of, by row."""
    place: int
    """The row that it is on by now."""


class TypedTotals:
    def __init__(
        self, table: FoundTable, ask: Asker, formulas: Container[Cell] = (), inputs: Container[Cell] = ()
    ) -> None:
        """`inputs` are the cells that formulas under the table use, such as a typed charge for shipping."""
        self._table, self._ask = table, ask
        self.mark: numerals.Mark = table.conventions.mark or _mark_of(table)
        self.found: list[TypedTotal] = []
        body, totals = table.layout.body, table.layout.totals
        above = [row for row in totals if body and row < body[0]]
        in_title = [cell for cell in _labelled_totals(table) if cell not in formulas]
        for column in dict.fromkeys(table.positions.values()) if totals or in_title else ():
            figures = {row: self._figure(row, column) for row in body}
            openings = [figure for row in above if (figure := self._figure(row, column)) is not None]
            for row in totals:
                value = self._figure(row, column)
                if value is None or (row, column) in formulas:
                    continue
                rule, rows = _explained(value, row, figures, openings, totals)
                # An opening balance stays as it is.
                if rule == "sum" or (row not in above and (row, column) not in inputs):
                    self.found.append(
                        TypedTotal((row, column), column, value, rule, {at: figures[at] for at in rows}, row)
                    )
            whole = sum(_numbers(figures.values()), Decimal(0))
            for cell in [c for c in in_title if whole and _rounds_to(whole, self._figure(*c) or Decimal(0))]:
                in_title.remove(cell)
                self.found.append(TypedTotal(cell, column, self._figure(*cell) or whole, "sum", figures, cell[0]))

    def after_adding(self, last: int, rows: Sequence[Mapping[int, Value]]) -> list[TypedTotal]:
        """Those that change when rows, with values by column, are added after `last`."""
        changed = []
        for total in self.found:
            if total.place > last or last in total.figures:
                new = {at: self.number(row.get(total.column)) for at, row in enumerate(rows, last + 1)}
                changed += self._followed(total, total.figures | new)
        return changed

    def after_replacing(self, rows: Sequence[Mapping[int, Value]]) -> list[TypedTotal]:
        changed = []
        for total in self.found:
            changed += self._followed(total, {at: self.number(row.get(total.column)) for at, row in enumerate(rows)})
        return changed

    def after_changing(self, row: int, values: Mapping[int, Value]) -> list[TypedTotal]:
        changed = []
        for total in self.found:
            if row in total.figures and total.column in values:
                changed += self._followed(total, total.figures | {row: self.number(values[total.column])})
        return changed

    def is_plain_sum(self, total: TypedTotal) -> bool:
        """Of rows that have no other total between them."""
        rows, exact = list(total.figures), sum(_numbers(total.figures.values()), Decimal(0))
        is_unbroken = bool(rows) and not any(rows[0] < row < rows[-1] for row in self._table.layout.totals)
        return total.rule == "sum" and is_unbroken and _rounds_to(exact, total.value)

    def leave(self, total: TypedTotal) -> None:
        """Of one that cannot follow: asks whether it may stay."""
        self._asked(total, {"keep": "Leave it as it is"})

    def number(self, value: Value) -> Decimal | None:
        if isinstance(value, str):
            other: numerals.Mark = "," if self.mark == "." else "."
            value = next(
                (n for mark in (self.mark, other) if (n := numerals.parse(value.strip(), mark)) is not None), ""
            )
        return Decimal(f"{value:.15g}") if type(value) in (int, float) else None

    def _figure(self, row: int, column: int) -> Decimal | None:
        rows = self._table.grid.rows
        return self.number(cell_at(rows[row], column)) if row < len(rows) else None

    def _followed(self, total: TypedTotal, figures: dict[int, Decimal | None]) -> list[TypedTotal]:
        old, new = _numbers(total.figures.values()), _numbers(figures.values())
        value = total.value
        if total.rule == "count":
            value = Decimal(len(figures))
        elif total.rule == "average":
            value = _average(new, total.value)
        elif total.rule == "last" and (last := next(reversed(figures.values()), None)) is not None:
            value = last
        elif total.rule == "sum" or (old != new and self._is_added_to(total)):
            value += sum(new) - sum(old)
        elif total.rule == "last" or (not old and not new and figures.keys() != total.figures.keys()):
            self.leave(total)
        total.figures = figures
        is_changed, total.value = value != total.value, value
        return [total] if is_changed else []

    def _is_added_to(self, total: TypedTotal) -> bool:
        choices = {"add": "Change it by as much as its column changes", "keep": "Leave it as it is"}
        return self._asked(total, choices) == "add"

    def _asked(self, total: TypedTotal, choices: Mapping[str, str]) -> str:
        grid, name = self._table.grid, self._ask.names.get(total.column, "")
        label = next(
            (cell.strip() for cell in grid.rows[total.cell[0]] if type(cell) is str and re.search(r"[^\W\d]", cell)), ""
        )
        message = (
            f"{grid.name} has {display(cell_at(grid.rows[total.cell[0]], total.column))} under “{name}” on "
            f"{grid.where(total.cell[0])}, and it is not clear how that follows from the rows. What becomes of it?"
        )
        topic = " ".join(re.sub(r"\d[\d./-]*", "", f"{label} under {name}").split())
        return self._ask(f"total “{topic}”", message, choices, [*self._table.layout.body[-4:], total.cell[0]])


def with_lone_total(table: FoundTable) -> FoundTable:
    """A form without rows has "Total 0" under its headings, which has no rows to be told apart from."""
    body = table.layout.body
    if len(body) != 1 or not _says_total(table.grid.rows[body[0]]):
        return table
    if any(type(cells[0]) in (int, float) and cells[0] for cells in table.values):
        return table
    return replace(table, layout=replace(table.layout, body=[], totals=body), values=[[] for _ in table.values])


def as_number(value: Decimal) -> float:
    return numerals.whole_if_possible(float(value))


def written_like(old: str, value: Decimal, mark: numerals.Mark) -> str:
    """With the decimals, grouping and currency sign that the total had."""
    digits = re.search(r"\d(?:[\d.,' \u00a0\u202f]*\d)?", old)
    if digits is None or "%" in old:
        return display(as_number(value)).replace(".", mark)
    whole, _, decimals = digits[0].partition(mark)
    gap = next((letter for letter in whole if not letter.isdigit()), "")
    places = max(len(decimals), -int(value.normalize().as_tuple().exponent))
    text = f"{abs(value):,.{places}f}".translate({ord(","): gap, ord("."): mark})
    before, after = old[: digits.start()], old[digits.end() :]
    if ((numerals.parse(old.strip(), mark) or 0) < 0) != (value < 0):
        before, after = (re.sub(r"(?i)[-−+()]|\s*\b[CD]R\b", "", part) for part in (before, after))
        before = "-" * (value < 0) + before
    return before + text + after


def _says_total(row: Sequence[Value]) -> bool:
    labels = (label_of(cell) for cell in row if type(cell) is str)
    return any(label is not None and label.meaning == "total" for label in labels)


def _labelled_totals(table: FoundTable) -> list[Cell]:
    """The cells of such rows above the headings."""
    rows = enumerate(table.grid.rows[: table.layout.header or 0])
    return [(at, column) for at, row in rows if _says_total(row) for column in range(len(row))]


def _mark_of(table: FoundTable) -> numerals.Mark:
    """Where the rows have no decimals, a total such as 3,00 tells."""
    cells = (cell for at in table.layout.totals for cell in table.grid.rows[at] if type(cell) is str)
    return "," if any(re.search(r"\d,\d\d?(?!\d)", cell) for cell in cells) else "."


def _explained(
    value: Decimal, row: int, figures: Mapping[int, Decimal | None], openings: list[Decimal], totals: Sequence[int]
) -> tuple[Rule | None, list[int]]:
    """The rule, and the rows that it takes in: all above it, or those since an earlier total, or those under it."""
    rows = [at for at in figures if at < row]
    sums = [Decimal(0), *accumulate(figures[at] or Decimal(0) for at in rows)]
    after_total = set(totals)
    starts = [
        0,
        *(place for place, at in enumerate(rows) if place and not after_total.isdisjoint(range(rows[place - 1], at))),
    ]
    for start in starts if rows or not figures else ():
        if any(_rounds_to(opening + sums[-1] - sums[start], value) for opening in (Decimal(0), *openings)):
            return "sum", rows[start:]
    numbers = _numbers([figures[at] for at in rows])
    if rows and value == len(rows):
        return "count", rows
    if len(numbers) > 1 and openings and value == numbers[-1]:
        return "last", rows
    if len(numbers) > 1 and _average(numbers, value) == value:
        return "average", rows
    following = next((at for at in totals if at > row), None)
    under = [at for at in figures if at > row]
    for group in ([at for at in under if following is None or at < following], under):
        if group and _rounds_to(sum(_numbers([figures[at] for at in group]), Decimal(0)), value):
            return "sum", group
    return None, rows


def _numbers(figures: Collection[Decimal | None]) -> list[Decimal]:
    return [figure for figure in figures if figure is not None]


def _rounds_to(exact: Decimal, shown: Decimal) -> bool:
    return abs(exact - shown) <= Decimal("0.005")


def _average(numbers: Sequence[Decimal], like: Decimal) -> Decimal:
    step = Decimal(1).scaleb(min(int(like.as_tuple().exponent), -2))
    return (sum(numbers, Decimal(0)) / max(len(numbers), 1)).quantize(step, ROUND_HALF_UP)
