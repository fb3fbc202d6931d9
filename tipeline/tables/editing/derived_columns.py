"""Columns of typed numbers that follow from others: a row's total, Qty times Price, a running balance."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from functools import cache, cached_property

from tipeline.sdk import Value
from tipeline.sdk.durations import clock_seconds
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import is_adjustment, subject_of
from tipeline.tables.editing.column_kinds import Cells
from tipeline.tables.editing.column_rules import ColumnRule, Numbers, RuleFinder, is_balance, is_result, is_tax
from tipeline.tables.editing.exact_numbers import CellFigures, rounded_like, rounds_to
from tipeline.tables.reading.reader import FoundTable

_SAMPLE_ROWS = 30
_OWN_FIGURE = re.compile("cost|kosten|fee|freight|budget|salary|gehalt", re.IGNORECASE)


class DerivedColumns:
    def __init__(self, table: FoundTable, ask: Asker, with_formulas: Collection[int] = ()) -> None:
        self._table, self._ask, self._with_formulas = table, ask, with_formulas
        self._figures = CellFigures(table)
        self._names = {at: name for name, at in table.positions.items()}
        self._rule = cache(lambda column: self._finder.find(column, self._opening(column)))
        self._balances: dict[int, Decimal | None] = {}
        """Where each running balance stands after the rows that were added."""

    def running(self, step: int = 1) -> set[int]:
        """With a `step` of -1, the balances that have the newest row first."""
        likely = [at for at in self._targets if step > 0 or is_balance(self._names[at])]
        return {at for at in likely if (found := self._rule(at)) and found[0].step == step}

    def calculated(self) -> set[int]:
        """The columns whose typed figures follow from the other columns."""
        return set(filter(self._rule, self._targets))

    def used(self) -> set[int]:
        """The columns from which later rows go on."""
        return set(self._balances)

    def complete(self, rows: Sequence[dict[int, Value]], *, anew: bool = False) -> None:
        """Gives new rows the figures that they lack. `anew` says that none of the old rows stay."""
        for column in self._targets if rows else ():
            is_given = any(row.get(column) is not None for row in rows)
            if not anew and self._finder.is_share(column) and self._rule(column) is None:
                self._confirm_unexplained(self._table.layout.body[-1], column, self._finder.columns)
            if is_given and column not in self._balances:
                continue
            if (found := self._rule(column)) is None or not (found[1] or is_result(self._names[column])):
                continue
            in_order = rows[:: found[0].step or 1]
            if is_given:
                self._balances[column] = self._figures.number(in_order[-1].get(column))
                continue
            rule = self._finder.widened(column, found[0], list(map(self._numbers, rows)))
            if all(rule.result(self._numbers(row)) is None for row in rows):
                continue
            if not (found[1] and rule == found[0]) and not self._is_to_follow(
                self._table.layout.body[-1], column, rule
            ):
                continue
            balance = self._start(column, rule, anew) if rule.step else None
            for row in in_order if not rule.step or balance is not None else ():
                result = rule.result(self._numbers(row))
                if result is not None and balance is not None:
                    result = balance = self._balances[column] = balance + result
                if result is not None:
                    row[column] = self._value(column, rule, result)

    def following(self, row: int, values: Cells, results: Cells) -> dict[int, dict[int, Value]]:
        """By row, all that changes when one gets these values, those included. `results` are its formulas'."""
        changes, old = {row: dict(values)}, self._numbers_at(row)
        for column in self._targets:
            new = old | self._numbers({**results, **changes[row]})
            if column in values or new == old or old[column] is None:
                continue
            if (found := self._rule(column)) is None:
                self._confirm_unexplained(row, column, [at for at in old if at < column and old[at] != new[at]])
                continue
            rule = self._finder.widened(column, found[0], [new])
            is_sure = found[1] and rule == found[0]
            before, after = rule.result(old), rule.result(new)
            if before == after or before is None:
                continue
            fits = bool(rule.step) or rounds_to(before, old[column] or Decimal(0))
            if not (is_sure and fits) and not self._is_to_follow(row, column, rule):
                continue
            if not rule.step:
                changes[row][column] = None if after is None else self._value(column, rule, after)
            for later in self._table.layout.body if rule.step else ():
                if (later - row) * rule.step >= 0 and (figure := self._figures.at(later, column)) is not None:
                    changes.setdefault(later, {})[column] = self._value(column, rule, figure + (after or 0) - before)
        return changes

    @cached_property
    def _finder(self) -> RuleFinder:
        pairs = zip(self._table.positions.items(), self._table.values, strict=True)
        cells = {at: values[:_SAMPLE_ROWS] for (name, at), values in pairs if subject_of(name) not in ("code", "date")}
        durations = {at for at in cells if any(clock_seconds(cell) is not None for cell in cells[at])}
        columns = [at for at in cells if at in durations or any(type(cell) in (int, float) for cell in cells[at])]
        sample = list(map(self._numbers_at, self._table.layout.body[:_SAMPLE_ROWS]))
        return RuleFinder(self._names, columns, sample, durations)

    @cached_property
    def _targets(self) -> list[int]:
        return [at for at in self._finder.columns if at not in self._with_formulas]

    def _numbers_at(self, row: int) -> dict[int, Decimal | None]:
        return {at: self._figures.at(row, at) for at in self._names}

    def _numbers(self, cells: Cells) -> dict[int, Decimal | None]:
        return {at: self._figures.number(value) for at, value in cells.items() if at in self._names}

    def _value(self, column: int, rule: ColumnRule, exact: Decimal) -> Value:
        """A product, or a number of hours, gets no more places than the column has."""
        rows: Sequence[Numbers] = self._finder.sample
        model = next(at for at, row in zip(self._table.layout.body, rows, strict=False) if row[column] is not None)
        if column not in self._finder.durations and (rule.factors or rule.is_shift):
            figures = (figure for row in rows if (figure := row[column]) is not None)
            exact = rounded_like(exact, min(figures, key=lambda figure: int(figure.as_tuple().exponent)))
        return self._figures.like(model, column, exact)

    def _opening(self, column: int, step: int = 1) -> Decimal | None:
        """On the nearest line before the oldest row."""
        layout = self._table.layout
        lines = [row for row in layout.totals[::-step] if (row - layout.body[min(step, 0)]) * step < 0]
        return next((figure for row in lines if (figure := self._figures.at(row, column)) is not None), None)

    def _start(self, column: int, rule: ColumnRule, anew: bool) -> Decimal | None:
        body = self._table.layout.body[:: rule.step]
        if not anew:
            return self._balances.get(column, self._figures.at(body[-1], column))
        oldest, opening = self._numbers_at(body[0]), self._opening(column, rule.step)
        change = rule.result(oldest) or 0
        starts = (start for start in (opening, Decimal(0)) if start is not None and start + change == oldest[column])
        return next(starts, opening if rule.step > 0 else None)

    def _is_to_follow(self, row: int, column: int, rule: ColumnRule) -> bool:
        name = self._names[column]
        message = (
            f"“{name}” in {self._table.grid.name} has typed numbers that look like {rule.described(self._names)}. "
            "Do they change too?"
        )
        choices = {"follow": "Yes, work them out again", "keep": "No, leave them"}
        return self._ask(f"figures under “{name}”", message, choices, [row]) == "follow"

    def _confirm_unexplained(self, row: int, column: int, changed: Sequence[int]) -> None:
        """An amount beside a quantity and a price depends on them, even if no rule shows how. So does a tax."""
        name, finder = self._names[column], self._finder
        left = {at: self._names[at] for at in finder.columns if at < column}
        inputs = [at for at in left if at in finder.durations or subject_of(left[at]) in ("count", "measure")]
        causes = [*inputs, *(at for at in left if is_adjustment(left[at]))] if len(inputs) > 1 else []
        causes += [at for at in left if is_tax(name) and subject_of(left[at]) == "money"]
        is_own = not is_tax(name) and (is_adjustment(name) or _OWN_FIGURE.search(name))
        causes = list(left)[-1:] if finder.is_share(column) else causes if is_result(name) and not is_own else []
        if (cause := next((at for at in changed if at in causes), None)) is not None:
            message = (
                f"“{name}” in {self._table.grid.name} has typed numbers that may depend on “{left[cause]}”, and it is "
                "not clear how. To change them, give the new values in the step."
            )
            self._ask(f"figures under “{name}”", message, {"keep": "Leave it as it is"}, [row])
