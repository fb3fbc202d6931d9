"""Columns of typed numbers that follow from others: a row's total, Qty times Price, a running balance."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache, cached_property
from itertools import combinations, permutations

from tipeline.actions._tabular.asking import Asker
from tipeline.actions._tabular.column_kinds import Cells
from tipeline.actions._tabular.figures import Figures, as_number, rounded_like, rounds_to
from tipeline.actions._tabular.reading import FoundTable
from tipeline.actions._tabular.words import label_of, plain, subject_of
from tipeline.sdk import Value

_SAMPLE_ROWS = 30
_NEAREST_COLUMNS = 6
_USUAL = 0.75

Numbers = Mapping[int, Decimal | None]


@dataclass(frozen=True)
class Rule:
    signs: Mapping[int, int]
    """The columns that it uses, each added or taken off."""
    is_product: bool = False
    factor: Decimal = Decimal(1)
    step: int = 0
    """A running balance goes on from the row before (1), or, with the newest first, from the row after (-1)."""

    def result(self, row: Numbers) -> Decimal | None:
        """For a running balance, by how much the row changes it."""
        figures = [figure * sign for at, sign in self.signs.items() if (figure := row.get(at)) is not None]
        if self.is_product:
            return math.prod(figures, start=self.factor) if len(figures) == len(self.signs) else None
        return sum(figures, Decimal(0)) if figures or self.step else None

    def described(self, names: Mapping[int, str]) -> str:
        if self.is_product:
            factor = [f"{self.factor.normalize():f}"] * (self.factor != 1)
            return " times ".join([*(names[at] for at in self.signs), *factor])
        terms = " ".join(f"{'+' if sign > 0 else '-'} {names[at]}" for at, sign in self.signs.items())
        return f"the balance before {terms}" if self.step else terms.removeprefix("+ ")


class DerivedColumns:
    def __init__(self, table: FoundTable, ask: Asker, with_formulas: Collection[int] = ()) -> None:
        self._table, self._ask, self._with_formulas = table, ask, with_formulas
        self._figures = Figures(table)
        self._names = {at: name for name, at in table.positions.items()}
        self._rule = cache(self._find_rule)
        self._balances: dict[int, Decimal | None] = {}
        """Where each running balance stands after the rows that were added."""

    def running(self) -> set[int]:
        return {at for at in self._targets if (found := self._rule(at)) and found[0].step > 0}

    def used(self) -> set[int]:
        """The columns from which later rows go on."""
        return set(self._balances)

    def complete(self, rows: Sequence[dict[int, Value]], *, anew: bool = False) -> None:
        """Gives new rows the figures that they lack. `anew` says that none of the old rows stay."""
        for column in self._targets:
            lacking = all(row.get(column) is None for row in rows)
            if not lacking and column in self._balances:
                self._balances[column] = self._figures.number(rows[-1].get(column))
            if not rows or not lacking or (found := self._rule(column)) is None or not found[1]:
                continue
            rule = self._widened(column, found[0], rows)
            if rule != found[0] and not self._is_to_follow(self._table.layout.body[-1], column, rule):
                continue
            balance = self._start(column, rule, anew) if rule.step > 0 else None
            for row in rows if not rule.step or balance is not None else ():
                result = rule.result({at: self._figures.number(row.get(at)) for at in rule.signs})
                if result is not None and balance is not None:
                    result = balance = self._balances[column] = balance + result
                if result is not None:
                    row[column] = self._number(column, rule, result)

    def following(self, row: int, values: Cells, results: Cells) -> dict[int, dict[int, Value]]:
        """By row, all that changes when one gets these values, those included. `results` are its formulas'."""
        changes, old = {row: dict(values)}, self._numbers(row)
        for column in self._targets:
            new = old | {
                at: self._figures.number(value) for at, value in {**results, **changes[row]}.items() if at in old
            }
            if column in values or new == old or old[column] is None or (found := self._rule(column)) is None:
                continue
            rule = self._widened(column, found[0], [values])
            is_sure = found[1] and rule == found[0]
            before, after = rule.result(old), rule.result(new)
            if before == after or before is None:
                continue
            fits = bool(rule.step) or rounds_to(before, old[column] or Decimal(0))
            if not (is_sure and fits) and not self._is_to_follow(row, column, rule):
                continue
            if not rule.step:
                changes[row][column] = None if after is None else self._number(column, rule, after)
            for later in self._table.layout.body if rule.step else ():
                if (later - row) * rule.step >= 0 and (figure := self._figures.at(later, column)) is not None:
                    changes.setdefault(later, {})[column] = as_number(figure + (after or 0) - before)
        return changes

    @cached_property
    def _columns(self) -> list[int]:
        """Those with numbers."""
        pairs = zip(self._table.positions.items(), self._table.values, strict=True)
        return [
            at
            for (name, at), values in pairs
            if subject_of(name) not in ("code", "date") and any(type(v) in (int, float) for v in values[:_SAMPLE_ROWS])
        ]

    @cached_property
    def _targets(self) -> list[int]:
        return [at for at in self._columns if at not in self._with_formulas]

    @cached_property
    def _sample(self) -> list[Numbers]:
        return [self._numbers(row) for row in self._table.layout.body[:_SAMPLE_ROWS]]

    def _numbers(self, row: int) -> dict[int, Decimal | None]:
        return {at: self._figures.at(row, at) for at in self._names}

    def _number(self, column: int, rule: Rule, exact: Decimal) -> float:
        """A product gets no more places than the column has."""
        finest = min((f for row in self._sample if (f := row[column])), key=lambda f: int(f.as_tuple().exponent))
        return as_number(rounded_like(exact, finest) if rule.is_product else exact)

    def _widened(self, column: int, rule: Rule, rows: Sequence[Cells]) -> Rule:
        """With the columns that get their first figure, such as a cash book's first payment. That is a guess."""
        unused = [
            at for at in self._names if min(rule.signs) - 1 <= at < column and not any(r[at] for r in self._sample)
        ]
        new = [at for at in unused if any(type(row.get(at)) in (int, float) and row[at] for row in rows)]
        if rule.is_product or not new:
            return rule
        sign = -sum(rule.signs.values()) if rule.step and len(rule.signs) == 1 else 1
        return replace(rule, signs=dict(rule.signs) | dict.fromkeys(new, sign))

    def _opening(self, column: int) -> Decimal | None:
        layout = self._table.layout
        above = (self._figures.at(row, column) for row in reversed(layout.totals) if row < layout.body[0])
        return next((figure for figure in above if figure is not None), None)

    def _start(self, column: int, rule: Rule, anew: bool) -> Decimal | None:
        if not anew:
            return self._balances.get(column, self._figures.at(self._table.layout.body[-1], column))
        if (opening := self._opening(column)) is not None:
            return opening
        return Decimal(0) if rule.result(self._sample[0]) == self._sample[0][column] else None

    def _find_rule(self, column: int) -> tuple[Rule, bool] | None:
        """With whether it is beyond doubt: it fits every row, and the heading speaks of a result."""
        name = self._names[column]
        is_named = label_of(name) is not None or (subject_of(name) == "money" and not re.search("paid", plain(name)))
        usual = None
        for rule in self._candidates(column, is_named):
            fits = self._fits(column, rule)
            if len(fits) >= 2 - is_named and all(fits):
                return rule, is_named and len(fits) > 1 and rule.factor == 1
            if usual is None and len(fits) > 2 and sum(fits) >= len(fits) * _USUAL:
                usual = rule, False
        return usual

    def _candidates(self, column: int, is_named: bool) -> Iterator[Rule]:
        left = [at for at in self._columns if at < column]
        near = left[-_NEAREST_COLUMNS:]
        for step in (1, -1):
            for at in near:
                yield from (Rule({at: sign}, step=step) for sign in (1, -1))
            yield from (Rule({plus: 1, minus: -1}, step=step) for plus, minus in permutations(near, 2))
            yield from (Rule(dict.fromkeys(pair, 1), step=step) for pair in combinations(near, 2))
        yield from (Rule(dict.fromkeys(left[start:], 1)) for start in range(len(left) - 1))
        for pair in combinations(near, 2):
            yield Rule(dict.fromkeys(pair, 1), is_product=True)
            yield Rule(dict.fromkeys(pair, 1))
        yield from (Rule({plus: 1, minus: -1}) for plus, minus in permutations(near, 2))
        for three in combinations(near, 3):
            yield from (Rule(dict(zip(three, (1, *signs), strict=True))) for signs in ((1, -1), (-1, 1), (-1, -1)))
            yield Rule(dict.fromkeys(three, 1), is_product=True)
        if is_named and not left and len(self._columns) > 2:
            yield Rule(dict.fromkeys(self._columns[1:], 1))
        for at in near:  # A tax, or a price with it.
            pairs = {(base, figure) for row in self._sample if (base := row[at]) and (figure := row[column])}
            if len(pairs) > 2 and (factor := round(max(pairs)[1] / max(pairs)[0], 3)) not in (0, 1):
                yield Rule({at: 1}, is_product=True, factor=factor)

    def _fits(self, column: int, rule: Rule) -> list[bool]:
        """For each row that can tell."""
        rows = self._sample[:: rule.step or 1]
        before = self._opening(column) if rule.step > 0 else None if rule.step else Decimal(0)
        fits, used = [], set()
        for row in rows:
            figure, result = row[column], rule.result(row)
            if figure is not None and before is not None and (result or figure != before):
                fits.append(result is not None and rounds_to(before + result, figure))
                used |= {at for at in rule.signs if row[at]}
                if fits.count(False) > len(rows) * (1 - _USUAL):
                    return []
            before = figure if rule.step else before
        return fits if len(used) >= min(len(rule.signs), 2) else []

    def _is_to_follow(self, row: int, column: int, rule: Rule) -> bool:
        name = self._names[column]
        message = (
            f"“{name}” in {self._table.grid.name} has typed numbers that look like {rule.described(self._names)}. "
            "Do they change too?"
        )
        choices = {"follow": "Yes, work them out again", "keep": "No, leave them"}
        return self._ask(f"figures under “{name}”", message, choices, [row]) == "follow"
