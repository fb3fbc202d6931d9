"""The rule by which a column of typed numbers follows from others."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import combinations, permutations, product
from typing import NamedTuple

from tipeline.sdk.durations import time_unit
from tipeline.tables.common.words import TAXES, is_adjustment, label_of, plain, subject_of
from tipeline.tables.editing.exact_numbers import rounds_to

_NEAREST_COLUMNS = 6
_USUAL = 0.75
_RUNNING = re.compile(r"running|cumul|kumul|laufend|bestand|to date|ytd")
_REMAINDER = re.compile(r"\b(open|outstanding|due|remaining|unpaid|owed|offen|rest|restbetrag|reste|pendiente)\b")
_RESULT = re.compile(r"\b(value|wert|pay|wages?|lohn|variance|difference|differenz|abweichung)\b")
_WITH_TAX = re.compile(r"gross|brutto|total|ttc")
_SHARE = re.compile(r"%|share|percent|anteil", re.IGNORECASE)
_START = re.compile(r"start|begin|\b(from|in|von|kommt|debut)\b")

Numbers = Mapping[int, Decimal | None]


class Factor(NamedTuple):
    """What a cell multiplies by: a discount of 10 has the base 1 and the scale -0.01."""

    base: int = 0
    scale: Decimal = Decimal(1)

    def of(self, figure: Decimal | None) -> Decimal | None:
        return None if figure is None and not self.base else self.base + self.scale * (figure or 0)

    def described(self, name: str) -> str:
        return f"(100% {'+' if self.scale > 0 else '-'} {name})" if self.base else name


@dataclass(frozen=True)
class ColumnRule:
    signs: Mapping[int, int] = field(default_factory=dict)
    """The columns that it adds or takes off."""
    factors: Mapping[int, Factor] = field(default_factory=dict)
    """Those that it multiplies first."""
    constant: Decimal = Decimal(1)
    divisor: int | None = None
    step: int = 0
    """A running balance goes on from the row before (1), or, with the newest first, from the row after (-1)."""
    is_shift: bool = False
    """Then it may go over midnight."""

    @property
    def columns(self) -> list[int]:
        return [*self.factors, *self.signs, *([] if self.divisor is None else [self.divisor])]

    def result(self, row: Numbers) -> Decimal | None:
        """For a running balance, by how much the row changes it."""
        terms = [figure * sign for at, sign in self.signs.items() if (figure := row.get(at)) is not None]
        if self.factors:
            parts = [part for at, factor in self.factors.items() if (part := factor.of(row.get(at))) is not None]
            divisor = 1 if self.divisor is None else row.get(self.divisor)
            is_whole = len(parts) == len(self.factors)
            return sum(terms, math.prod(parts, start=self.constant) / divisor) if is_whole and divisor else None
        if self.is_shift:
            is_whole = all(row.get(at) is not None for at in list(self.signs)[:2])
            return (sum(terms, Decimal(48)) % 24) if is_whole else None
        return sum(terms, Decimal(0)) if terms or self.step else None

    def described(self, names: Mapping[int, str]) -> str:
        factors = [factor.described(names[at]) for at, factor in self.factors.items()]
        start = " times ".join([*factors, *[f"{self.constant.normalize():f}"] * (self.constant != 1)])
        start += "" if self.divisor is None else f" divided by {names[self.divisor]}"
        terms = "".join(f" {'+' if sign > 0 else '-'} {names[at]}" for at, sign in self.signs.items())
        return f"{'the balance before' if self.step else start}{terms}".removeprefix(" + ")


def is_tax(name: str) -> bool:
    return not TAXES.isdisjoint(plain(name).split())


def is_balance(name: str) -> bool:
    label = label_of(name)
    return (label is not None and "balance" in label.meaning) or _RUNNING.search(plain(name)) is not None


def is_remainder(name: str) -> bool:
    return is_balance(name) or _REMAINDER.search(plain(name)) is not None


def is_result(name: str) -> bool:
    """Whether a heading speaks of something that is worked out."""
    if "%" in name or subject_of(name) == "measure":
        return time_unit(name) == "hours"
    if is_remainder(name) or is_tax(name) or label_of(name) or _RESULT.search(plain(name)):
        return True
    return subject_of(name) == "money" and "paid" not in plain(name)


@dataclass
class RuleFinder:
    names: Mapping[int, str]
    columns: Sequence[int]
    """Those with figures."""
    sample: Sequence[Numbers]
    durations: Collection[int]

    def find(self, column: int, opening: Decimal | None) -> tuple[ColumnRule, bool] | None:
        """With whether it is beyond doubt: it fits every row, and the heading speaks of a result."""
        name, usual = self.names[column], None
        is_named = is_result(name)
        for rule in self._candidates(column, is_named):
            fits = self._fits(column, rule, opening)
            if len(fits) > 1 and all(fits):
                is_plain = rule.constant == 1 or is_tax(name) or _WITH_TAX.search(plain(name)) is not None
                return rule, is_named and is_plain and not (rule.factors and min(rule.columns) > column)
            is_priced = {subject_of(self.names[at]) for at in rule.factors} == {"count", "measure"}
            if fits == [True] and is_named and (is_priced or (rule.step and is_balance(name))):
                return rule, is_priced
            if usual is None and ((is_named and fits == [True]) or (len(fits) > 2 and sum(fits) >= len(fits) * _USUAL)):
                usual = rule, False
        return usual

    def is_share(self, column: int) -> bool:
        """Whether it holds each row's share of a total."""
        whole = sum(float(row[column] or 0) for row in self.sample)
        return bool(_SHARE.search(self.names[column])) and any(abs(whole / full - 1) < 0.015 for full in (1, 100))

    def widened(self, column: int, rule: ColumnRule, rows: Sequence[Numbers]) -> ColumnRule:
        """With the columns that get their first figure, such as a cash book's first payment. That is a guess."""
        unused = [
            at for at in self.names if min(rule.columns) - 1 <= at < column and not any(r[at] for r in self.sample)
        ]
        new = {at: figure for row in rows for at in unused if (figure := row.get(at))}
        if not rule.factors:
            sign = -sum(rule.signs.values()) if rule.step and len(rule.signs) == 1 else 1
            sign = -1 if rule.is_shift or (not rule.step and is_remainder(self.names[column])) else sign
            return replace(rule, signs=dict(rule.signs) | dict.fromkeys(new, sign))
        for at in (at for at in new if is_adjustment(self.names[at])):
            sign = -1 if re.search("disc|rab|skonto|remise|descuento|sconto", plain(self.names[at])) else 1
            if new[at] < 1 or "%" in self.names[at]:
                scale = Decimal(sign) / (1 if new[at] < 1 else 100)
                rule = replace(rule, factors={**rule.factors, at: Factor(1, scale)})
            else:
                rule = replace(rule, signs={**rule.signs, at: sign})
        return rule

    def _candidates(self, column: int, is_named: bool) -> Iterator[ColumnRule]:
        left = [at for at in self.columns if at < column]
        near = left[-_NEAREST_COLUMNS:]
        for start in (at for at in near if at in self.durations and _START.search(plain(self.names[at]))):
            for end in (at for at in near if at > start and at in self.durations):
                yield ColumnRule({end: 1, start: -1}, is_shift=True)
                yield from (
                    ColumnRule({end: 1, start: -1, at: -1}, is_shift=True) for at in near if at not in (start, end)
                )
        for step in (1, -1):
            for at in near:
                yield from (ColumnRule({at: sign}, step=step) for sign in (1, -1))
            yield from (ColumnRule({plus: 1, minus: -1}, step=step) for plus, minus in permutations(near, 2))
            yield from (ColumnRule(dict.fromkeys(pair, 1), step=step) for pair in combinations(near, 2))
        yield from (ColumnRule(dict.fromkeys(left[start:], 1)) for start in range(len(left) - 1))
        for pair in combinations(near, 2):
            yield ColumnRule(factors=dict.fromkeys(pair, Factor()))
            yield ColumnRule(dict.fromkeys(pair, 1))
        yield from (ColumnRule({plus: 1, minus: -1}) for plus, minus in permutations(near, 2))
        for three in combinations(near, 3):
            yield from (
                ColumnRule(dict(zip(three, (1, *signs), strict=True))) for signs in ((1, -1), (-1, 1), (-1, -1))
            )
            yield ColumnRule(factors=dict.fromkeys(three, Factor()))
        right = self.columns[1:] if is_named and not left else []
        if len(right) > 1 and not any(is_remainder(self.names[at]) for at in right):
            yield ColumnRule(dict.fromkeys(right, 1))
            yield ColumnRule(factors=dict.fromkeys(right[:2], Factor()))
        yield from (ColumnRule({at: 1}) for at in near if is_remainder(self.names[column]))  # Nothing is paid yet.
        for (at, divisor), times in product(permutations(near, 2), (1, 100)):
            yield ColumnRule(factors={at: Factor()}, constant=Decimal(times), divisor=divisor)
        yield from self._adjusted(near, most=1 + is_named)
        for at in near if not self.is_share(column) else ():  # A tax, or a price with it.
            pairs = {(base, figure) for row in self.sample if (base := row[at]) and (figure := row[column])}
            is_enough = len(pairs) > 2 - is_tax(self.names[column])
            if is_enough and (constant := round(max(pairs)[1] / max(pairs)[0], 3)) not in (0, 1):
                yield ColumnRule(factors={at: Factor()}, constant=constant)

    def _adjusted(self, near: Sequence[int], most: int) -> Iterator[ColumnRule]:
        """An amount, or a quantity times a price, with discounts, taxes and charges."""
        adjusting = [at for at in near if is_adjustment(self.names[at]) or self._scale(at) == 1]
        ways = {at: self._ways(at) for at in near}
        for count in range(1, most + 1):
            for used in combinations(near if count == 1 else adjusting, count):
                others = [at for at in near if at not in used]
                for base in (*combinations(others, 1), *combinations(others, 2)):
                    for chosen in product(*map(ways.__getitem__, used)):
                        parts = dict(zip(used, chosen, strict=True))
                        factors = {at: way for at, way in parts.items() if isinstance(way, Factor)}
                        signs = {at: way for at, way in parts.items() if isinstance(way, int)}
                        yield ColumnRule(signs, dict.fromkeys(base, Factor()) | factors)

    def _scale(self, column: int) -> Decimal | None:
        """If the column can hold percentages: as 0.1, or as 10."""
        largest = max(abs(row[column] or Decimal(0)) for row in self.sample)
        return None if not 0 < largest <= 100 else Decimal(1) if largest <= 1 else Decimal("0.01")

    def _ways(self, column: int) -> list[Factor | int]:
        scale = self._scale(column)
        return [*((Factor(1, -scale), Factor(1, scale), Factor(0, scale)) if scale else ()), -1, 1]

    def _fits(self, column: int, rule: ColumnRule, opening: Decimal | None) -> list[bool]:
        """For each row that can tell."""
        rows = self.sample[:: rule.step or 1]
        before = opening if rule.step > 0 else None if rule.step else Decimal(0)
        fits, used = [], set()
        for row in rows:
            figure, result = row[column], rule.result(row)
            if figure is not None and before is not None and (result or figure != before):
                fits.append(result is not None and rounds_to(before + result, figure))
                used |= {at for at in rule.columns if row[at]}
                if fits.count(False) > len(rows) * (1 - _USUAL):
                    return []
            before = figure if rule.step else before
        return fits if len(used) >= min(len(rule.columns), 2) else []
