"""Totals that are typed numbers rather than formulas. They follow the rows by the rule that explains them."""

import re
from collections.abc import Collection, Container, Mapping, Sequence
from decimal import Decimal
from itertools import accumulate, permutations

from tipeline.sdk import Value, display
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.names import match_key
from tipeline.tables.common.profile import cell_at
from tipeline.tables.common.questions import Asker
from tipeline.tables.editing import footer_lines
from tipeline.tables.editing.amounts import written_like
from tipeline.tables.editing.column_kinds import Cells
from tipeline.tables.editing.exact_numbers import CellFigures, as_number, rounded_like, rounds_to
from tipeline.tables.editing.footer_lines import FooterLine
from tipeline.tables.editing.stated_figures import stated_totals
from tipeline.tables.editing.total_rows import says_total
from tipeline.tables.editing.typed_total import Cell, Rule, TypedTotal
from tipeline.tables.reading.reader import FoundTable


class TypedTotals:
    def __init__(
        self,
        table: FoundTable,
        ask: Asker,
        whole: Grid,
        newest_first: Collection[int],
        formulas: Container[Cell] = (),
        inputs: Container[Cell] = (),
        sums: Container[Cell] = (),
    ) -> None:
        """`whole` also has what stands beside the table, and `newest_first` the balances that run upwards.

        `inputs` are the cells that formulas under the table use, such as a typed charge for shipping. `sums` are the
        formulas that add up a whole column, whose results the file may not hold.
        """
        self._table, self._ask = table, ask
        self._figures, self._step = CellFigures(table, whole), -1 if newest_first else 1
        self.mark, figure = self._figures.mark, self._figures.at
        self.found: list[TypedTotal] = []
        body, totals = table.layout.body, table.layout.totals
        above = [row for row in totals if body and row < body[0]]
        in_title = [cell for cell in _labelled_totals(table) if cell not in formulas]
        for column in dict.fromkeys(table.positions.values()) if totals or in_title else ():
            figures = {row: figure(row, column) for row in body}
            openings = [opening for row in above if (opening := figure(row, column)) is not None]
            lines: list[TypedTotal] = []
            exact = sum(_numbers(figures.values()), Decimal(0))
            for row in totals:
                if (value := exact if (row, column) in sums else figure(row, column)) is None:
                    continue
                if column in newest_first:  # The closing balance follows, and the opening one stays.
                    if value == figures[body[0]] and (row, column) not in formulas:
                        oldest_first = dict(reversed(figures.items()))
                        self.found.append(TypedTotal((row, column), column, value, "last", oldest_first, row))
                    continue
                rule, rows = _explained(value, row, figures, openings, totals)
                total = TypedTotal((row, column), column, value, rule, {at: figures[at] for at in rows}, row)
                total.is_formula = total.cell in formulas
                if row > max(body, default=-1):
                    self._explain_by_lines(total, lines, len(rows) == len(body))
                    if total.rule is None or (total.rule == "lines" and not self._line(total).rates):
                        self._explain_as_rest(total, lines, exact)
                    if total.rule is None and openings:
                        self._explain_by_columns(total, openings[-1])
                    lines = [*lines, total]
                # An opening balance stays as it is, and so does a charge that a formula adds.
                is_fixed = row in above or (total.cell in inputs and not self._line(total).rates)
                if total.rule in ("sum", "lines") or not (is_fixed or total.is_formula):
                    self.found.append(total)
            for cell in [c for c in in_title if exact and rounds_to(exact, figure(*c) or Decimal(0))]:
                in_title.remove(cell)
                self.found.append(TypedTotal(cell, column, figure(*cell) or exact, "sum", figures, cell[0]))
        typed = {total.column for total in self.found if not total.is_formula}
        self.found = [total for total in self.found if total.column in typed]
        known = {total.cell for total in self.found}
        self.found += [each for each in stated_totals(table, whole, self._figures, formulas) if each.cell not in known]

    def written(self, total: TypedTotal) -> Value:
        value = self._figures.like(*total.cell, total.value)
        if total.spelled:
            value = "-" * (total.value < 0) + total.currency + written_like(total.spelled, abs(total.value), self.mark)
        return display(value).join(total.around) if total.around else value

    def after_adding(self, last: int, rows: Sequence[Cells]) -> list[TypedTotal]:
        """Those that change when rows, with values by column, are added after `last`."""
        changed = []
        for total in self.found:
            if total.place > last or last in total.figures:
                new = {at: self._share(total, row) for at, row in enumerate(rows, max([last, *total.figures]) + 1)}
                changed += self._followed(total, total.figures | new)
        return changed

    def after_replacing(self, rows: Sequence[Cells]) -> list[TypedTotal]:
        changed = []
        for total in self.found:
            changed += self._followed(
                total, {at: self._share(total, row) for at, row in enumerate(rows[:: self._step])}
            )
        return changed

    def after_changing(self, changes: Mapping[int, Cells]) -> list[TypedTotal]:
        changed = []
        for total in self.found:
            new = {
                row: self._share(total, cells, row)
                for row, cells in changes.items()
                if row in total.figures and (total.only or not cells.keys().isdisjoint(total.sources))
            }
            if new or total.rule == "lines":
                changed += self._followed(total, total.figures | new)
        return changed

    def is_plain_sum(self, total: TypedTotal) -> bool:
        """Of rows that have no other total between them."""
        rows, exact = list(total.figures), sum(_numbers(total.figures.values()), Decimal(0))
        is_unbroken = bool(rows) and not any(rows[0] < row < rows[-1] for row in self._table.layout.totals)
        return (
            total.rule == "sum"
            and not (total.signs or total.around or total.only)
            and is_unbroken
            and rounds_to(exact, total.value)
        )

    def leave(self, total: TypedTotal) -> None:
        """Of one that cannot follow: asks whether it may stay."""
        self._asked(total, {})

    def _line(self, total: TypedTotal) -> FooterLine:
        return FooterLine(total.value, self._table.grid.rows[total.cell[0]])

    def _explain_by_lines(self, total: TypedTotal, above: list[TypedTotal], takes_all_rows: bool) -> None:
        line, lines = self._line(total), list(map(self._line, above))
        has_shares = any(each.rates or each.is_tax for each in (line, *lines[1:]))
        if not above or (total.rule == "sum" and not has_shares) or (total.rule == "sum" and not takes_all_rows):
            return
        likely = footer_lines.likely_share(line, lines)
        sure = footer_lines.stated_share(line, lines) if line.value or (line.rates and len(lines) == 1) else None
        sure = sure or footer_lines.combination(line, lines) or (likely if line.is_tax and not line.rates else None)
        total.above, total.factors = above, sure or likely
        if sure or (has_shares and total.rule == "sum"):
            total.rule = "lines" if sure else None

    def _explain_as_rest(self, total: TypedTotal, above: list[TypedTotal], spent: Decimal) -> None:
        """What the rows leave of a figure such as a budget, which stays as it is."""
        given = (line for line in above if line.rule is None and not says_total(self._line(line).cells))
        if spent and (start := next((line for line in given if rounds_to(line.value - spent, total.value)), None)):
            self.found = [each for each in self.found if each is not start]
            total.rule, total.signs = "sum", {total.column: -1}
            total.figures = {row: self._share(total, {}, row) for row in self._table.layout.body}

    def _explain_by_columns(self, total: TypedTotal, opening: Decimal) -> None:
        """A closing balance in a column of its own is the opening one, plus what came in, less what went out."""
        body, others = self._table.layout.body, set(self._table.positions.values()) - {total.column}
        sums = {at: sum(_numbers([self._figures.at(row, at) for row in body])) for at in sorted(others)}
        used = [at for at in sums if sums[at]]
        choices = [{at: sign} for at in used for sign in (1, -1)] + [{a: 1, b: -1} for a, b in permutations(used, 2)]
        fitting = [s for s in choices if rounds_to(opening + sum(sums[at] * s[at] for at in s), total.value)]
        if len(fitting) == 1:
            total.rule, total.signs = "sum", fitting[0]
            total.figures = {row: self._share(total, {}, row) for row in body}

    def _share(self, total: TypedTotal, cells: Cells, row: int | None = None) -> Decimal | None:
        """What a row gives to it. Cells that are not given are those that `row` has."""
        if total.only:
            key = cells.get(at) if (at := total.only[0]) in cells or row is None else self._table.grid.rows[row][at]
            if match_key(key) != total.only[1]:
                return None
        shares = []
        for at, sign in total.sources.items():
            figure = self._figures.number(cells.get(at)) if at in cells or row is None else self._figures.at(row, at)
            shares += [] if figure is None else [figure * sign]
        return sum(shares, Decimal(0)) if shares else None

    def _followed(self, total: TypedTotal, figures: dict[int, Decimal | None]) -> list[TypedTotal]:
        old, new = _numbers(total.figures.values()), _numbers(figures.values())
        rule, value = total.rule, total.value
        if rule is None and old != new:
            rule = self._chosen_rule(total)
        if rule == "lines":
            parts = (total.above[at].value * factor for at, factor in (total.factors or {}).items())
            value = rounded_like(sum(parts, Decimal(0)), value)
        elif rule == "count":
            value = Decimal(len(figures))
        elif rule == "average":
            value = _average(new, total.value)
        elif rule == "last" and (last := next(reversed(figures.values()), None)) is not None:
            value = last
        elif rule == "sum":
            value += sum(new) - sum(old)
        elif rule == "last" or (not old and not new and figures.keys() != total.figures.keys()):
            self.leave(total)
        if total.label and value != total.value and not self._follows_rows(total, value):
            value = total.value
        total.figures = figures
        is_changed, total.value = value != total.value, value
        return [total] if is_changed and not total.is_formula else []

    def _follows_rows(self, total: TypedTotal, new: Decimal) -> bool:
        grid, row = self._table.grid, total.cell[0]
        what = "number of rows" if total.rule == "count" else f"{total.rule} of “{self._ask.names.get(total.column)}”"
        what = f"rest after the {what}" if total.signs else what
        message = (
            f"{display(as_number(total.value))} on {grid.where(row)} of {grid.name} is the {what}. Does it follow?"
        )
        choices = {"follow": f"Yes: make it {display(as_number(new))}", "keep": "No: it does not depend on the rows"}
        return self._ask(f"figure “{total.label}”", message, choices, [row]) == "follow"

    def _chosen_rule(self, total: TypedTotal) -> Rule | None:
        """Only a first total can change by as much as its column. What comes after it may include a tax."""
        line = self._line(total)
        choices = {"share": f"Keep it at {sum(total.factors.values()):.1%} of the line above"} if total.factors else {}
        if not (total.above or line.rates or line.is_tax):
            choices["add"] = "Change it by as much as its column changes"
        rules: dict[str, Rule] = {"share": "lines", "add": "sum"}
        return rules.get(self._asked(total, choices))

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
        choices = {**choices, "keep": "Leave it as it is: it does not depend on the rows"}
        return self._ask(f"total “{topic}”", message, choices, [*self._table.layout.body[-4:], total.cell[0]])


def _labelled_totals(table: FoundTable) -> list[Cell]:
    """The cells of such rows above the headings."""
    rows = enumerate(table.grid.rows[: table.layout.header or 0])
    return [(at, column) for at, row in rows if says_total(row) for column in range(len(row))]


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
        if any(rounds_to(opening + sums[-1] - sums[start], value) for opening in (Decimal(0), *openings)):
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
        if group and rounds_to(sum(_numbers([figures[at] for at in group]), Decimal(0)), value):
            return "sum", group
    return None, rows


def _numbers(figures: Collection[Decimal | None]) -> list[Decimal]:
    return [figure for figure in figures if figure is not None]


def _average(numbers: Sequence[Decimal], like: Decimal) -> Decimal:
    return rounded_like(sum(numbers, Decimal(0)) / max(len(numbers), 1), like)
